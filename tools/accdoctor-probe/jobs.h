#pragma once

namespace accdoctor {

/// Runs the built-in saxpy and sort on the current GPU.
void test_gpu();

/// Loads the images that a job file lists into the current GPU, and looks up their kernels.
void load_images(const char* job_file);

/// Loads a shared object and, unless `entry` is null, calls that function. Returns the exit status.
int load_library(const char* path, const char* entry);

}  // namespace accdoctor
