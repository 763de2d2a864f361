#pragma once

#include "formats/device/image.h"

namespace accdoctor {

/// The machines that a build is to run on: --gpu and --driver-version.
struct GpuTargets {
  std::vector<Arch> gpus;
  std::optional<Version> driver;  // the CUDA release that the GPU driver supports
  std::string unknown_driver;     // its number, if that release is not known
  bool wants_gpu = false;         // even if none is named
};

bool machine_code_fits(Arch built, Arch gpu);

/// The image that nvlink would take from a module, or null. Without a target any will do.
const Image* choose_image(std::span<const Image> images, std::optional<Arch> target);

/// The image of a fatbin that the GPU driver would run, or null. Without a GPU, only the driver is judged.
const Image* choose_image_to_run(std::span<const Image> fatbin, std::optional<Arch> gpu,
                                 std::optional<Version> driver);

/// The oldest CUDA release whose driver compiles PTX of this version.
Version driver_for_ptx(Version ptx);

}  // namespace accdoctor
