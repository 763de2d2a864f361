#include "support/permissions.h"
#include "support/system.h"
#include "toolchains/host_driver.h"

namespace accdoctor {
namespace {

/// Empty unless it is a -B.
std::string prefix_folder(const Argument& argument) {
  if (argument.role != Role::option || !argument.name.starts_with("-B")) return "";
  return argument.values.empty() ? argument.name.substr(2) : argument.values.front();
}

}  // namespace

bool only_chooses_linker(const Argument& argument) {
  const std::string folder = prefix_folder(argument);
  return is_folder(folder) && !list_folder(folder, "ld ld.*").empty() &&
         list_folder(folder, "lib* *crt*.o specs collect2").empty();
}

Linker choose_linker(const Arguments& arguments, const std::string& printed, const Words& own_folders) {
  const auto value_of = [](const Argument* option) {
    return option->name.substr(option->name.find('=') + 1);
  };
  if (const Argument* path = find_option(arguments, "--ld-path=* -fuse-ld=/*"))
    return identify_linker(value_of(path));
  const Argument* flavour = find_option(arguments, "-fuse-ld=*");
  const std::string name = flavour == nullptr ? "ld" : "ld." + value_of(flavour);
  for (const Argument& argument : arguments) {
    const std::string folder = prefix_folder(argument);
    if (!folder.empty() && is_file(in_folder(folder, name))) return identify_linker(in_folder(folder, name));
  }
  // GCC prints collect2, which looks in the compiler's own folders, and then on PATH.
  std::string program = matches(name + " *-" + name, file_name(printed)) ? printed : "";
  for (const std::string& folder : own_folders) {
    if (program.empty() && is_file(in_folder(folder, name))) program = in_folder(folder, name);
  }
  // It is the driver's own choice, and no data.
  if (!program.empty()) permit_program(program);
  return identify_linker(program.empty() ? name : program);
}

}  // namespace accdoctor
