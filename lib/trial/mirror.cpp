#include "trial/mirror.h"

#include <filesystem>

#include "support/error.h"
#include "support/response_files.h"
#include "support/system.h"

namespace accdoctor {
namespace {

namespace fs = std::filesystem;

void require_made(const std::error_code& error, const std::string& path) {
  if (error)
    throw InputError(path, "cannot be made in the temporary directory (see TMPDIR): " + error.message());
}

}  // namespace

Mirror::Mirror(std::string top, const Build& build) : top_(std::move(top)), root_(build.root) {
  for (const BuildStep& step : build.steps) {
    reflect(real_path(step.command.folder));
    reflect(folder_of(step.output));
  }
}

void Mirror::reflect(const std::string& folder) {
  if (!folders_.insert(folder).second) return;
  if (folder != "/") reflect(folder_of(folder));
  std::error_code error;
  fs::remove(inside(folder), error);
  fs::create_directory(inside(folder), error);
  require_made(error, folder);
  for (const std::string& entry : list_folder(folder, "* .*")) {
    // As libx.so does, a link may lead to a file that is made anew.
    const fs::path target = fs::read_symlink(entry, error);
    fs::create_symlink(!error && target.is_relative() ? target : fs::path(entry), inside(entry), error);
    require_made(error, entry);
  }
}

std::string Mirror::inward_word(const std::string& word) const {
  std::string result;
  for (size_t at = 0; at < word.size();) {
    const size_t end = std::min(word.find_first_of(",:=", at), word.size());
    const std::string part = word.substr(at, end - at);
    const size_t start = matches("-[A-Z]/*", part) ? 2 : 0;
    const std::string given = part.substr(start);
    std::string path;
    if (given.starts_with('/')) path = is_folder(given) ? real_path(given) : absolute_path(given);
    const bool is_of_build = path == root_ || path.starts_with(root_ + "/");
    result += (is_of_build ? part.substr(0, start) + inside(path) : part) + word.substr(end, 1);
    at = end + 1;
  }
  return result;
}

PlacedCommand Mirror::inward(const PlacedCommand& command) const {
  const InContext there(context_in(command.folder));
  PlacedCommand mirrored{inside(real_path(".")), expand_linker_words(command.words)};
  // The compiler stays the user's own.
  for (std::string& word : std::span(mirrored.words).subspan(1)) word = inward_word(word);
  return mirrored;
}

Words Mirror::outward(Words words) const {
  for (std::string& word : words) word = outward(word);
  return words;
}

void Mirror::put(const std::string& file, const std::string& path) {
  reflect(folder_of(path));
  std::error_code error;
  fs::remove(inside(path), error);
  fs::copy_file(file, inside(path), error);
  require_made(error, path);
  replaced_.insert(path);
  // A build makes libx.so.1 and libx.so only once libx.so.1.2 is linked.
  for (std::string name = path; matches("*.so.*", file_name(name));) {
    name.resize(name.rfind('.'));
    if (!exists(inside(name))) fs::create_symlink(file_name(path), inside(name), error);
  }
}

}  // namespace accdoctor
