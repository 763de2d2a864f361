#include "formats/python/distribution.h"

#include <llvm/ADT/StringExtras.h>

#include "support/reading.h"
#include "support/system.h"

namespace accdoctor::python {
namespace {

/// Lower case, with - for _ and for dots.
std::string comparable_name(std::string_view name) {
  return replaced(replaced(lower(name), "_", "-"), ".", "-");
}

}  // namespace

std::vector<Requirement> Distribution::requirements() const {
  return read_requirements(read_source(in_folder(folder, "METADATA")));
}

bool Distribution::is_from_index() const {
  return read_source(in_folder(folder, "INSTALLER")).starts_with("pip") &&
         !exists(in_folder(folder, "direct_url.json"));
}

std::string Distribution::record() const { return read_source(in_folder(folder, "RECORD")); }

std::vector<Requirement> read_requirements(std::string_view metadata) {
  std::vector<Requirement> requirements;
  for (llvm::StringRef line : llvm::split(metadata, '\n')) {
    // The description follows the first empty line.
    if (line.rtrim('\r').empty()) break;
    if (!line.consume_front_insensitive("Requires-Dist:")) continue;
    const auto [text, marker] = line.trim().split(';');
    const llvm::StringRef name = text.take_front(text.find_first_of(" ([<>=!~@"));
    const bool is_optional =
        marker.contains("extra") || (!marker.empty() && !marker.contains_insensitive("linux"));
    if (!name.empty()) requirements.push_back({comparable_name(name), text.trim().str(), is_optional});
  }
  return requirements;
}

std::vector<Distribution> distributions_in(const std::string& folder) {
  std::vector<Distribution> found;
  for (const std::string& path : list_folder(folder, "*-*.dist-info")) {
    const std::string entry = file_name(path);
    const auto [name, version] = llvm::StringRef(entry).rsplit('.').first.split('-');
    found.push_back({comparable_name(name), version.str(), path});
  }
  return found;
}

}  // namespace accdoctor::python
