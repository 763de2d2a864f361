// The child process in which accdoctor loads files and uses the GPU, so that a crash or a hang there is not
// its own. It reports in events, which docs/architecture.md lists.
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include <sys/prctl.h>
#include <unistd.h>

#include "built_in.h"
#include "driver.h"
#include "events.h"
#include "jobs.h"

namespace accdoctor {
namespace {

constexpr const char* kUsage = R"(accdoctor runs this program; see accdoctor probe --help.
usage: accdoctor-probe devices
       accdoctor-probe machine FIRST-GPU
       accdoctor-probe images GPU JOB-FILE
       accdoctor-probe load SHARED-OBJECT [ENTRY]
       accdoctor-probe run PROGRAM [ARGUMENT...]
)";

void test_gpus_from(int first) {
  const bool has_kernels = built_in_fatbin() != nullptr;
  if (!has_kernels) emit({"no-kernels"});
  const int count = start_driver();
  for (int index = first; has_kernels && index < count; ++index) {
    emit({"gpu", std::to_string(index)});
    try {
      const OnGpu gpu(index);
      test_gpu();
    } catch (const DriverError& error) {
      emit_error(error);
    }
  }
}

int run(int count, char** words) {
  const std::string_view job = count > 1 ? words[1] : "";
  const int gpu = count > 2 ? static_cast<int>(std::strtol(words[2], nullptr, 10)) : 0;
  // A launcher may kill accdoctor outright, and nothing may then go on holding the GPU.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (job == "run" && count > 2) {
    execvp(words[2], words + 2);
    emit({"not-started", text(std::strerror(errno))});
    return 1;
  }
  if (job == "load" && (count == 3 || count == 4)) return load_library(words[2], words[3]);
  try {
    if (job == "devices" && count == 2) {
      start_driver();
    } else if (job == "machine" && count == 3) {
      test_gpus_from(gpu);
    } else if (job == "images" && count == 4) {
      start_driver();
      const OnGpu current(gpu);
      load_images(words[3]);
    } else {
      static_cast<void>(std::fputs(kUsage, stderr));
      return 2;
    }
  } catch (const DriverError& error) {
    emit_error(error);
  }
  emit({"done"});
  return 0;
}

}  // namespace
}  // namespace accdoctor

int main(int argc, char** argv) { return accdoctor::run(argc, argv); }
