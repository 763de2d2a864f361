#include "toolchains/installations.h"

#include "support/system.h"

namespace accdoctor {
namespace {

std::string processor(Machine machine) {
  return machine == Machine::ppc64le ? "powerpc64le" : std::string(to_string(machine));
}

}  // namespace

Machine this_machine() {
#ifdef __aarch64__
  return Machine::aarch64;
#elif defined(__powerpc64__)
  return Machine::ppc64le;
#else
  return Machine::x86_64;
#endif
}

Words system_library_folders(Machine machine) {
  const std::string triple = processor(machine) + "-linux-gnu";
  return {"/lib/" + triple, "/usr/lib/" + triple, "/lib64", "/usr/lib64", "/lib", "/usr/lib"};
}

Words gcc_library_folders(Machine machine) {
  Words releases;
  for (const std::string& target :
       list_folder("/usr/lib/gcc", processor(machine) + "-* " + std::string(to_string(machine)) + "-*")) {
    for (const std::string& release : list_folder(target, "[0-9]*")) {
      if (is_file(in_folder(release, "libgcc.a"))) releases.push_back(release);
    }
  }
  if (releases.empty()) return {};
  return {std::ranges::max(
      releases, {}, [](const std::string& folder) { return parse_version(file_name(folder) + ".0"); })};
}

}  // namespace accdoctor
