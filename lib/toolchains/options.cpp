#include "toolchains/options.h"

#include <mutex>

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include "toolchains/toolchain.h"

namespace accdoctor {
namespace {

struct Entry {
  const OptionRow* row = nullptr;
  llvm::StringRef name;
  llvm::StringRef usual_name;  // empty unless it has several spellings
};

/// A table, sorted by how its names are matched.
struct OptionIndex {
  explicit OptionIndex(Tool tool) {
    for (const Toolchain* toolchain : all_toolchains()) {
      if (tool == Tool::compiler || tool == Tool::preprocessor) add(toolchain->options);
    }
    add(options_of(tool));
    if (tool == Tool::nvlink) add(options_of(Tool::nvcc));
    if (tool == Tool::preprocessor) add(options_of(Tool::compiler));
  }

  void add(std::span<const OptionRow> rows) {
    for (const OptionRow& row : rows) {
      for (const llvm::StringRef spellings : llvm::split(row.names, ' ')) {
        for (const llvm::StringRef name : llvm::split(spellings, '|'))
          add({&row, name, spellings.contains('|') ? spellings.split('|').first : ""});
      }
    }
  }

  void add(const Entry& entry) {
    if (entry.name.contains('=')) {
      whole_words.push_back(entry);
    } else if (entry.name.find_first_of("*[") != llvm::StringRef::npos) {
      families.push_back(entry);
    } else {
      exact.try_emplace(entry.name, entry);
      if (entry.row->arity == Arity::attached && !entry.name.starts_with("--")) prefixes.push_back(entry);
    }
  }

  std::vector<Entry> whole_words;
  llvm::StringMap<Entry> exact;
  std::vector<Entry> families;
  std::vector<Entry> prefixes;
};

const OptionIndex& index_of(Tool tool) {
  constexpr size_t kTools = static_cast<size_t>(Tool::backend) + 1;
  static std::array<std::once_flag, kTools> are_made;
  static std::array<std::unique_ptr<OptionIndex>, kTools> indexes;
  std::unique_ptr<OptionIndex>& index = indexes.at(static_cast<size_t>(tool));
  std::call_once(are_made.at(static_cast<size_t>(tool)),
                 [&] { index = std::make_unique<OptionIndex>(tool); });
  return *index;
}

const Entry* first_match(const std::vector<Entry>& patterns, llvm::StringRef text) {
  const auto found = find_if(patterns, [&](const Entry& entry) { return matches(entry.name, text); });
  return found == patterns.end() ? nullptr : &*found;
}

/// GNU ld takes any start of a name that no other has. Of several, one that writes is the safe guess.
std::optional<Entry> abbreviated(const OptionIndex& index, llvm::StringRef name, bool has_two_dashes) {
  std::vector<Entry> fitting;
  for (const auto& [known, entry] : index.exact) {
    if (name.size() < 2 || !known.starts_with(name)) continue;
    if (entry.row->effect == Effect::writes || entry.row->effect == Effect::sets_output) return entry;
    // The other is lld's.
    if (!known.ends_with("-lib")) fitting.push_back({entry.row, entry.name, entry.name});
  }
  const bool is_clear = fitting.size() == 1 && has_two_dashes && name.size() > 2;
  return is_clear ? std::optional(fitting.front()) : std::nullopt;
}

/// nvcc splits a list at commas that are neither quoted nor escaped, and hands the parts to a shell.
Words split_nvcc_list(std::string line) {
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '\\') {
      ++i;
    } else if (line[i] == '"') {
      quoted = !quoted;
    } else if (line[i] == ',' && !quoted) {
      line[i] = ' ';
    }
  }
  return shell_split(line);
}

}  // namespace

OptionWord read_option(Tool tool, const std::string& word) {
  const OptionIndex& index = index_of(tool);
  const bool has_two_dashes = word.starts_with("--");
  const size_t dashes = tool != Tool::linker ? 0 : std::min<size_t>(word.find_first_not_of('-'), 2);
  const llvm::StringRef text = llvm::StringRef(word).substr(dashes);
  llvm::StringRef name = text.split('=').first;
  std::optional<std::string> value;
  if (name != text) value = text.split('=').second;

  // To GNU ld, -omagic is -o magic.
  if (dashes == 1 && text.size() > 1 && text.starts_with("o"))
    return {index.exact.at("o").row, "-o", "", text.substr(1).str()};
  const Entry* entry = first_match(index.whole_words, text);
  if (const auto known = index.exact.find(name); entry == nullptr && known != index.exact.end()) {
    entry = &known->second;
    // In -L=DIR the = stands for the sysroot.
    if (value && entry->row->arity == Arity::attached && !has_two_dashes && !has_list_values(tool))
      value = text.substr(name.size());
  }
  if (entry == nullptr) entry = first_match(index.families, name);
  std::optional<Entry> in_full;
  if (entry == nullptr && tool == Tool::linker && !word.starts_with("-l"))
    in_full = abbreviated(index, name, has_two_dashes);
  if (in_full) entry = &*in_full;
  for (const Entry& prefix : index.prefixes) {
    if (entry != nullptr || has_two_dashes || !text.starts_with(prefix.name)) continue;
    entry = &prefix;
    name = prefix.name;
    value = text.substr(name.size());
  }
  // -march and -threads start as nvcc's -m64 and -t8 do.
  if (tool == Tool::nvcc && matches("-[mt][!0-9=]*", word) && name.size() == 2) return {.name = word};
  if (entry != nullptr && entry->row->arity == Arity::separate) return {entry->row, word};
  return {entry == nullptr ? nullptr : entry->row, word.substr(0, dashes + name.size()),
          entry == nullptr ? "" : entry->usual_name.str(), value};
}

Words passed_words(Tool tool, const OptionWord& option, const std::string& value) {
  if (has_list_values(tool)) return split_nvcc_list(value);
  if (option.name.ends_with(',')) return split(value, ',');
  if (!option.name.starts_with("-foffload")) return {value};
  // [TARGETS=]OPTIONS
  const size_t start = value.starts_with('-') ? 0 : std::min(value.find('='), value.size() - 1) + 1;
  return split(value.substr(start), ' ');
}

}  // namespace accdoctor
