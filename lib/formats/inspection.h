#pragma once

#include "formats/device/compatibility.h"
#include "formats/device/device_code.h"
#include "formats/producer.h"

namespace accdoctor {

struct ImageFacts {
  Image image;
  const Binary* part = nullptr;  // the file, or its member

  std::vector<Arch> chosen_by;  // the GPUs, of those asked about, that would take it from its fatbin
};

struct HostSymbolFacts {
  Symbol symbol;
  std::string member;
};

/// What `inspect` shows of a file. An archive has the symbols and images of all its members.
struct Inspection {
  const Binary* file = nullptr;
  Producer producer;
  bool rdc = false;
  bool device_linked = false;
  bool has_symbols = false;
  std::vector<HostSymbolFacts> symbols;
  std::vector<ImageFacts> images;
  Words notes;  // what could not be read
};

/// Only the images that settle the producer and `device_linked` are decompressed.
Inspection inspect(const Binary& file, bool with_symbols, const GpuTargets& targets = {});

/// An image's symbols, which are read as they are needed: a library may have millions.
DeviceCode names_in(const ImageFacts& facts);

}  // namespace accdoctor
