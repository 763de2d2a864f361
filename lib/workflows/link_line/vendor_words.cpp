#include "resolver/elf/inputs.h"
#include "support/system.h"
#include "toolchains/installations.h"
#include "workflows/link_line/needs.h"

namespace accdoctor {
namespace {

bool are_here(const VendorLink& link) {
  Words folders = link.values(Role::library_folder);
  append(folders, gcc_library_folders(this_machine()));
  append(folders, system_library_folders(this_machine()));
  const auto is_found = [&](const std::string& library) {
    return any_of(folders, [&](const std::string& folder) {
      return any_of(library_file_names(library, false),
                    [&](const std::string& name) { return is_file(in_folder(folder, name)); });
    });
  };
  return all_of(link.objects(), is_file) && all_of(link.values(Role::library), is_found);
}

/// A vendor's libraries need each other without saying so, and the other driver may add --as-needed.
Words spell_libraries(const VendorLink& link, Tool syntax) {
  Words words;
  Words for_linker{"--push-state", "--no-as-needed"};
  const auto flush = [&] {
    if (!for_linker.empty()) append(words, spell_for_linker(syntax, std::exchange(for_linker, {})));
  };
  for (const std::string& folder : link.values(Role::library_folder)) words.push_back("-L" + folder);
  for (const Argument& argument : link.rest) {
    if (argument.role == Role::library_folder) continue;
    const Words own =
        argument.role == Role::library ? Words{"-l" + argument.values.front()} : argument.values;
    // nvcc reorders its line, and keeps the order only within one list.
    if (argument.role == Role::linker || syntax == Tool::nvcc) {
      const bool is_second_group = syntax == Tool::nvcc && matches("--*-group", argument.name);
      if (!is_second_group) append(for_linker, own);
    } else {
      flush();
      append(words, own);
    }
    if (argument.name.find("rpath") != std::string::npos && syntax != Tool::nvcc) flush();
  }
  for_linker.emplace_back("--pop-state");
  flush();
  return words;
}

}  // namespace

VendorWords spell_vendor_link(VendorLink link, Tool syntax, const Needs& needs, bool shared) {
  const auto is_unwanted = [&](const std::string& path) {
    return file_name(path) == "f90main.o" && (shared || !needs.nvhpc_fortran_main);
  };
  std::erase_if(link.first_objects, is_unwanted);
  std::erase_if(link.rest, [&](const Argument& argument) {
    return argument.role == Role::input && is_unwanted(argument.values.front());
  });

  VendorWords words{.after_files = spell_libraries(link, syntax), .are_here = are_here(link)};
  // Its objects may be built for a fixed address.
  if (!shared && !link.is_position_independent)
    words.before_files = spell_for_host_compiler(syntax, "-no-pie");
  append(words.before_files, link.first_objects);
  words.has_start_up_object = any_of(
      link.objects(), [](const std::string& path) { return matches("acc_init_link_*", file_name(path)); });
  for (const Runtime& row : all_runtimes()) {
    const auto is_its = [&](const std::string& library) { return matches(row.libraries, library); };
    if (any_of(link.values(Role::library), is_its)) words.runtimes.push_back(row.id);
  }
  return words;
}

}  // namespace accdoctor
