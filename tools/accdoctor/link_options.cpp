#include "report/rule_pages.h"
#include "subcommands.h"
#include "support/error.h"
#include "support/system.h"

namespace accdoctor {

void require_search_folders(const Words& folders) {
  for (const std::string& folder : folders) {
    if (!is_folder(folder)) throw InputError(folder, "--search needs a folder that exists");
  }
}

void LinkOptions::validate() const {
  for (const std::string& rule : ignored) rule_page(rule);
  require_search_folders(search_folders);
}

Command LinkOptions::parse() const {
  // A command may also come as one quoted word.
  return parse_command(command.size() == 1 ? shell_split(command.front()) : command, driver_as);
}

}  // namespace accdoctor
