#include <utility>

#include "toolchains/options.h"

namespace accdoctor {

std::string usual_spelling(const std::string& word) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kAliases{{
      {"-coverage", "--coverage"},
      {"--library-directory", "-L"},
      {"--output", "-o"},
      {"--for-linker", "-Xlinker"},
      {"--force-link", "-u"},
      {"--prefix", "-B"},
      {"--profile", "-pg"},
      {"--no-standard-libraries", "-nostdlib"},
  }};
  for (const auto& [alias, usual] : kAliases) {
    if (word == alias) return std::string(usual);
    if (word.starts_with(std::string(alias) + "="))
      return std::string(usual == "-Xlinker" ? "-Wl," : usual) + word.substr(alias.size() + 1);
  }
  if (matches("--shared --static --static-pie --pie", word)) return word.substr(1);
  return matches("--openmp --openacc --offload=* --lto* --no-lto --sanitize=* --use-ld=* --profile-*", word)
             ? "-f" + word.substr(2)
             : word;
}

}  // namespace accdoctor
