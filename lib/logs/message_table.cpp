#include "logs/message_table.h"

#include <deque>

#include <llvm/ADT/StringExtras.h>

#include "logs/form.h"
#include "logs/log_text.h"
#include "support/error.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {
namespace {

struct MessageTable {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kBuiltInTables{
#include "message_tables.inc"
};

template <class Value>
using Names = std::initializer_list<std::pair<std::string_view, Value>>;

const Names<Complaint> kComplaintNames{{"undefined", Complaint::undefined},
                                       {"undefined-at-load", Complaint::undefined_at_load},
                                       {"undefined-on-device", Complaint::device_undefined},
                                       {"undefined-on-gcc-device", Complaint::gcc_device_undefined},
                                       {"unresolved-extern", Complaint::extern_without_rdc},
                                       {"duplicate", Complaint::duplicate},
                                       {"duplicate-on-device", Complaint::device_duplicate},
                                       {"not-pic", Complaint::not_pic},
                                       {"no-library", Complaint::no_library},
                                       {"no-needed-library", Complaint::no_needed_library},
                                       {"no-library-at-load", Complaint::no_library_at_load},
                                       {"no-version", Complaint::no_version},
                                       {"not-exported", Complaint::not_exported},
                                       {"refused-option", Complaint::refused_word},
                                       {"unsupported-arch", Complaint::unsupported_arch},
                                       {"no-routine", Complaint::no_routine},
                                       {"region-ignored", Complaint::region_ignored},
                                       {"compiler-crash", Complaint::compiler_crash},
                                       {"gpu-error", Complaint::gpu_error},
                                       {"line", Complaint::listed}};
const Names<FixKind> kFixKindNames{{"link", FixKind::link},
                                   {"compile", FixKind::compile},
                                   {"source", FixKind::source},
                                   {"env", FixKind::environment}};
const Names<Clue::Role> kRoleNames{
    {"see", Clue::Role::see}, {"need", Clue::Role::need}, {"not", Clue::Role::refuse}};
const Names<Wording::Part> kPartNames{{"says", Wording::Part::says},
                                      {"detail", Wording::Part::detail},
                                      {"fix", Wording::Part::fix},
                                      {"run", Wording::Part::run},
                                      {"check", Wording::Part::check}};

class TableReader {
 public:
  TableReader(std::string_view name, std::string_view text) : name_(name), rest_(text) {}

  std::vector<MessageRow> read() && {
    while (!rest_.empty()) {
      const llvm::StringRef entry = next_entry();
      if (entry.empty() || entry.starts_with("#")) continue;
      if (entry.starts_with("[") && entry.ends_with("]")) {
        end_row();
        row_ = {.id = entry.drop_front().drop_back(), .table = name_, .clues = shared_};
      } else if (entry.contains(':')) {
        read_entry(entry.split(':').first, entry.split(':').second);
      } else {
        fail("expected KEY: VALUE or [NAME]");
      }
    }
    end_row();
    return std::move(rows_);
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(std::string(name_), fmt::format("line {}: {}", number_, cause));
  }

  /// A line, with the indented ones below it.
  llvm::StringRef next_entry() {
    number_ = next_number_;
    size_t end = rest_.find('\n');
    for (++next_number_; end < rest_.size() - 1 && rest_[end + 1] == ' '; ++next_number_)
      end = rest_.find('\n', end + 1);
    const llvm::StringRef entry = rest_.take_front(end).rtrim();
    rest_ = end == llvm::StringRef::npos ? "" : rest_.substr(end + 1);
    return entry;
  }

  template <class Value>
  [[nodiscard]] Value named(Names<Value> names, std::string_view name) const {
    for (const auto& [known, value] : names) {
      if (known == name) return value;
    }
    Words known;
    for (const auto& entry : names) known.emplace_back(entry.first);
    fail(fmt::format("'{}' is none of {}", name, join(known, ", ")));
  }

  void read_entry(llvm::StringRef key, llvm::StringRef whole) {
    const llvm::StringRef value = whole.trim();
    const auto [word, more] = key.split(' ');
    if (value.empty()) fail("this key has no value");
    if (word == "see" || word == "need" || word == "not") {
      const auto [place, field] = more.split(" as ");
      if (place.empty()) fail("say where to look, as in 'need log:'");
      (row_.id.empty() ? shared_ : row_.clues).push_back({named(kRoleNames, word), place, field, value});
    } else if (row_.id.empty()) {
      fail("only see, need and not may stand before the first row");
    } else if (key == "line") {
      if (cue_of(value).empty()) fail("a line needs 7 characters in a row that are no gap");
      row_.forms.emplace_back(value);
    } else if (key == "on" || key == "covers") {
      for (const llvm::StringRef name : llvm::split(value, ' '))
        (key == "on" ? row_.complaints : row_.covers).push_back(named(kComplaintNames, name));
    } else if (key == "rule") {
      row_.rule = value;
    } else if (key == "is") {
      read_trait(value);
    } else if (key == "sample") {
      row_.samples.push_back({whole});
    } else if (key == "shows" && !row_.samples.empty()) {
      row_.samples.back().shows.emplace_back(value);
    } else {
      read_wording(word, more, value);
    }
  }

  void read_trait(llvm::StringRef trait) {
    if (trait == "last resort") {
      row_.is_last_resort = true;
    } else if (trait == "warning" || trait == "harmless") {
      row_.severity = trait == "warning" ? Severity::warning : Severity::note;
    } else {
      fail("a row is 'warning', 'harmless' or 'last resort'");
    }
  }

  void read_wording(llvm::StringRef word, llvm::StringRef more, llvm::StringRef text) {
    Wording wording{.part = named(kPartNames, word), .condition = more, .text = text};
    if (wording.part == Wording::Part::fix) {
      wording.fix_kind = named(kFixKindNames, more.split(' ').first);
      wording.condition = more.split(' ').second;
    }
    if (!wording.condition.empty() && !wording.condition.starts_with("if ") &&
        !wording.condition.starts_with("unless "))
      fail("a condition starts with 'if' or 'unless'");
    row_.wordings.push_back(wording);
  }

  void end_row() {
    if (row_.id.empty()) return;
    const auto require = [&](bool has, const char* key) {
      if (!has) throw InputError(std::string(name_), fmt::format("[{}] has no {}", row_.id, key));
    };
    require(!row_.forms.empty() || !row_.complaints.empty(), "'line' and no 'on'");
    require(!row_.samples.empty(), "sample");
    if (row_.severity != Severity::note) {
      require(!row_.rule.empty(), "rule");
      require(contains(row_.wordings, Wording::Part::says, &Wording::part), "'says'");
      require(contains(row_.wordings, Wording::Part::fix, &Wording::part), "fix");
    }
    rows_.push_back(std::move(row_));
  }

  std::string_view name_;
  llvm::StringRef rest_;
  size_t number_ = 0;
  size_t next_number_ = 1;
  std::vector<Clue> shared_;
  MessageRow row_;
  std::vector<MessageRow> rows_;
};

struct ListedForm {
  std::string_view form;
  std::string_view cue;
  const MessageRow* row;
};

const std::vector<ListedForm>& listed_forms() {
  static const std::vector<ListedForm> forms = [] {
    std::vector<ListedForm> all;
    for (const MessageRow& row : message_rows()) {
      for (const std::string_view form : row.forms) all.push_back({form, cue_of(form), &row});
    }
    return all;
  }();
  return forms;
}

}  // namespace

std::vector<MessageRow> read_message_table(std::string_view name, std::string_view text) {
  return TableReader(name, text).read();
}

const std::vector<MessageRow>& message_rows() {
  // The user's own tables, into which their rows point.
  static std::deque<std::string> texts;
  static const std::vector<MessageRow> rows = [] {
    std::map<std::string, MessageTable> tables;
    for (const MessageTable& table : kBuiltInTables) tables.emplace(table.name, table);
    if (const std::string folder = environment_variable("ACCDOCTOR_MESSAGES"); !folder.empty()) {
      if (!is_folder(folder)) throw InputError(folder, "not a directory, but ACCDOCTOR_MESSAGES names it");
      for (const std::string& path : list_folder(folder, "*.messages"))
        tables[file_name(path)] = {texts.emplace_back(path),
                                   texts.emplace_back(without_terminal_codes(read_text_file(path)))};
    }
    std::vector<MessageRow> all;
    for (const auto& [name, table] : tables)
      std::ranges::move(read_message_table(table.name, table.text), std::back_inserter(all));
    return all;
  }();
  return rows;
}

const Words& listed_cues() {
  static const Words cues = [] {
    Words all;
    for (const ListedForm& form : listed_forms()) all.emplace_back(form.cue);
    return without_repeats(all);
  }();
  return cues;
}

const MessageRow* row_with_form_of(std::string_view line) {
  static const CueFilter filter = [] {
    CueFilter all;
    for (const ListedForm& form : listed_forms()) all.add(form.cue);
    return all;
  }();
  for (const size_t place : filter.cues_in(line)) {
    if (match_form(listed_forms()[place].form, line)) return listed_forms()[place].row;
  }
  return nullptr;
}

}  // namespace accdoctor
