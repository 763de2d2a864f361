#include <filesystem>

#include <glob.h>

#include "builds/make/variables.h"
#include "support/system.h"

namespace accdoctor::make {
namespace {

/// What a function that takes its last argument word by word makes of one; unset for any other function.
std::optional<std::string> of_one_word(const std::string& name, const Words& arguments,
                                       const std::string& word, const std::string& folder) {
  const size_t file = word.rfind('/') + 1;
  const size_t dot = std::min(word.rfind('.') < file ? word.size() : word.rfind('.'), word.size());
  const std::string first = llvm::StringRef(arguments[0]).trim().str();
  if (name == "strip") return word;
  if (name == "addprefix") return first + word;
  if (name == "addsuffix") return word + first;
  if (name == "notdir") return word.substr(file);
  if (name == "basename") return word.substr(0, dot);
  if (name == "suffix") return word.substr(dot);
  if (name == "patsubst" && arguments.size() == 3) {
    const std::optional<std::string> stem = stem_of(first, word);
    return stem ? with_stem(arguments[1], *stem) : word;
  }
  if (word.find(kUnknown) != std::string::npos) return std::string{kUnknown};
  if (name == "dir") return file == 0 ? "./" : word.substr(0, file);
  if (name == "wildcard") return join(files_matching(word, folder), " ");
  if (name == "realpath") return exists(in_folder(folder, word)) ? real_path(in_folder(folder, word)) : "";
  if (name == "abspath")
    return llvm::StringRef((std::filesystem::path(folder) / word).lexically_normal().string())
        .rtrim('/')
        .str();
  return std::nullopt;
}

/// The first argument of filter and filter-out, which may list thousands of files.
class Patterns {
 public:
  explicit Patterns(std::string_view list) {
    for (std::string& pattern : blank_separated(list))
      (contains(pattern, '%') ? with_stems_ : plain_).insert(std::move(pattern));
  }

  [[nodiscard]] bool has(const std::string& word) const {
    return plain_.contains(word) || any_of(with_stems_, [&](const std::string& pattern) {
             return stem_of(pattern, word).has_value();
           });
  }

 private:
  std::set<std::string> plain_;
  std::set<std::string> with_stems_;
};

std::optional<Words> word_by_word(const std::string& name, const Words& arguments, const Words& words,
                                  const std::string& folder) {
  const bool filters = name == "filter" || name == "filter-out";
  const Patterns patterns(filters ? arguments[0] : "");
  Words results;
  size_t size = 0;
  for (const std::string& word : words) {
    std::optional<std::string> result = std::string{kUnknown};
    if (!filters) {
      result = of_one_word(name, arguments, word, folder);
    } else if (!contains(word, kUnknown)) {
      result = patterns.has(word) == (name == "filter") ? word : "";
    }
    if (!result) return std::nullopt;
    require_expandable(size += result->size());
    if (!result->empty()) results.push_back(std::move(*result));
  }
  return results;
}

/// The same for a function of a whole list.
std::optional<Words> of_all_words(const std::string& name, const Words& arguments, Words words) {
  const auto number = [&](size_t index) {
    return static_cast<size_t>(leading_number(squeezed(arguments[std::min(index, arguments.size() - 1)])));
  };
  const auto part = [&](size_t first, size_t last) {
    Words chosen;
    for (size_t i = std::max<size_t>(first, 1); i <= std::min(last, words.size()); ++i)
      chosen.push_back(words[i - 1]);
    return chosen;
  };
  if (name == "firstword") return part(1, 1);
  if (name == "lastword") return part(words.size(), words.size());
  if (name == "word") return part(number(0), number(0));
  if (name == "wordlist") return part(number(0), number(1));
  if (name == "words") return Words{std::to_string(words.size())};
  if (name != "sort") return std::nullopt;
  std::ranges::sort(words);
  return without_repeats(words);
}

}  // namespace

std::optional<std::string> stem_of(std::string_view pattern, std::string_view word) {
  const size_t percent = pattern.find('%');
  if (percent == std::string_view::npos)
    return pattern == word ? std::optional<std::string>("") : std::nullopt;
  llvm::StringRef stem = word;
  if (!stem.consume_front(pattern.substr(0, percent)) || !stem.consume_back(pattern.substr(percent + 1)))
    return std::nullopt;
  return stem.str();
}

std::string with_stem(std::string pattern, std::string_view stem) {
  if (const size_t percent = pattern.find('%'); percent != std::string::npos)
    pattern.replace(percent, 1, stem);
  return pattern;
}

Words files_matching(const std::string& pattern, const std::string& folder) {
  const std::string start = pattern.starts_with('/') ? "" : folder + "/";
  std::string escaped;
  for (const char c : start)
    escaped += llvm::StringRef("*?[\\").contains(c) ? std::string{'\\', c} : std::string{c};
  glob_t found{};
  Words paths;
  if (glob((escaped + pattern).c_str(), 0, nullptr, &found) == 0) {
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc))
      paths.emplace_back(path + start.size());
  }
  globfree(&found);
  return paths;
}

std::string text_function(const std::string& name, Words arguments, const std::string& folder) {
  if (name == "shell") return squeezed(arguments[0]) == "pwd" ? folder : std::string{kUnknown};
  if (name == "subst" && arguments.size() >= 3) {
    const std::string text = join({arguments.begin() + 2, arguments.end()}, ",");
    require_expandable(llvm::StringRef(text).count(arguments[0]) * arguments[1].size());
    return replaced(text, arguments[0], arguments[1]);
  }
  if (matches("filter filter-out addprefix addsuffix", name) && arguments.size() > 2)
    arguments = {arguments[0], join({arguments.begin() + 1, arguments.end()}, ",")};
  const std::string all = name == "strip" ? join(arguments, ",") : arguments.back();
  // An empty result must still show that it rests on a guess.
  const std::string doubt = is_uncertain(all) ? std::string{kUnset} : "";
  if (name == "findstring") return all.find(arguments[0]) == std::string::npos ? doubt : arguments[0];
  const Words words = blank_separated(matches("strip filter-out", name) ? all : without_unset(all));
  std::optional<Words> results = of_all_words(name, arguments, words);
  if (!results) results = word_by_word(name, arguments, words, folder);
  if (!results) return {kUnknown};
  return results->empty() ? doubt : join(*results, " ");
}

}  // namespace accdoctor::make
