#include "toolchains/toolchain.h"

namespace accdoctor {

const Toolchain& toolchain_of(const Runtime& runtime) {
  return **find_if(all_toolchains(), [&](const Toolchain* toolchain) {
    return contains(toolchain->runtimes, runtime.id, &Runtime::id);
  });
}

bool is_made_by_device_link(std::string_view symbol) {
  return any_of(all_toolchains(),
                [&](const Toolchain* toolchain) { return matches(toolchain->device_link_symbols, symbol); });
}

Words main_program_names() {
  Words names{"main"};
  for (const Runtime& row : all_runtimes()) {
    if (!row.main_program.empty()) names.emplace_back(row.main_program);
  }
  return names;
}

std::vector<LibraryFolder> with_rank(const Words& paths, LibraryFolder::Rank rank) {
  std::vector<LibraryFolder> folders;
  for (const std::string& path : paths) folders.push_back({path, rank});
  return folders;
}

bool has_main_program(const Files& files) {
  return any_of(main_program_names(), [&](const std::string& name) {
    return any_of(files, [&](const Binary* file) { return file->defines(name); });
  });
}

}  // namespace accdoctor
