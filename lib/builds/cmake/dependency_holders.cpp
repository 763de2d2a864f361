#include "builds/cmake/cmake.h"
#include "support/system.h"
#include "toolchains/linker.h"

namespace accdoctor {
namespace {

bool names_file_of(const std::string& word, const BuildTarget& library) {
  const std::string file = file_name(library.output);
  return file_name(word) == file ||
         (word.starts_with("-l") &&
          contains(library_file_names(word.substr(2), /*static_only=*/true), file)) ||
         word.ends_with("_FILE:" + library.name + ">");
}

}  // namespace

std::vector<const BuildTarget*> dependency_holders(const Build& build, const BuildTarget& linked,
                                                   const BuildTarget& library) {
  std::vector<const BuildTarget*> reached{&linked};
  std::vector<const BuildTarget*> holders;
  for (size_t i = 0; i < reached.size(); ++i) {
    const BuildTarget* target = reached[i];
    for (const std::string& word : read_lists_facts(*target).libraries) {
      const auto named = std::ranges::find(build.targets, word, &BuildTarget::name);
      if (word == library.name) {
        add_unique(holders, &library);
      } else if (names_file_of(word, library)) {
        add_unique(holders, target);
      } else if (named != build.targets.end() && !named->link) {
        add_unique(reached, &*named);
      }
    }
  }
  // A variable or an alias hides which way it is linked.
  if (holders.empty()) return {&library, &linked};
  return holders;
}

}  // namespace accdoctor
