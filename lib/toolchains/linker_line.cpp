#include "toolchains/linker_line.h"

#include "support/response_files.h"
#include "support/system.h"

namespace accdoctor {
namespace {

struct Switch {
  std::string_view names;
  bool LinkerLine::* field;
  bool value;
};

// Names are without their dashes, since ld takes one or two. An option with one value is spelled
// "NAME:VALUE".
constexpr std::array kSwitches{
    Switch{"pie pic-executable", &LinkerLine::pie, true},
    Switch{"z:nodefaultlib", &LinkerLine::skips_system_folders, true},
    Switch{"no-pie", &LinkerLine::pie, false},
    Switch{"gc-sections", &LinkerLine::gc_sections, true},
    Switch{"no-gc-sections", &LinkerLine::gc_sections, false},
    Switch{"z:text", &LinkerLine::refuses_text_relocations, true},
    Switch{"z:notext z:textoff", &LinkerLine::refuses_text_relocations, false},
    Switch{"plugin:*lto_plugin*", &LinkerLine::gimple_plugin, true},

    Switch{"E export-dynamic", &LinkerLine::export_all, true},
    Switch{"no-export-dynamic", &LinkerLine::export_all, false},
    Switch{"Bsymbolic Bsymbolic-non-weak", &LinkerLine::symbolic, true},
    Switch{"Bsymbolic-*functions", &LinkerLine::symbolic_functions, true},
    Switch{"dynamic-list-*", &LinkerLine::exports_unknown, true},
    Switch{"no-undefined-version", &LinkerLine::refuses_undefined_version, true},
    Switch{"undefined-version", &LinkerLine::refuses_undefined_version, false},
    Switch{"allow-multiple-definition z:muldefs noinhibit-exec", &LinkerLine::allow_duplicates, true},
    Switch{"warn-unresolved-symbols noinhibit-exec unresolved-symbols:ignore-all "
           "unresolved-symbols:ignore-in-object-files",
           &LinkerLine::allow_undefined, true},
    Switch{
        "no-undefined z:defs Bgroup unresolved-symbols:report-all unresolved-symbols:ignore-in-shared-libs",
        &LinkerLine::no_undefined, true},
    Switch{"z:undefs", &LinkerLine::no_undefined, false},
    Switch{"z:undefs", &LinkerLine::allow_undefined, true},
    Switch{"no-undefined z:defs unresolved-symbols:report-all", &LinkerLine::allow_undefined, false},
    Switch{"copy-dt-needed-entries add-needed", &LinkerLine::copy_needed, true},
};

struct List {
  std::string_view names;
  Words LinkerLine::* field;
  char separator = '\0';
};

constexpr std::array kLists{
    List{"L library-path", &LinkerLine::library_folders},
    List{"rpath R", &LinkerLine::run_path, ':'},
    List{"rpath-link", &LinkerLine::link_path, ':'},
    List{"u undefined require-defined e entry init fini", &LinkerLine::required},
    List{"ignore-unresolved-symbol", &LinkerLine::excused},
    List{"Y", &LinkerLine::library_folders, ':'},
    List{"wrap", &LinkerLine::wrapped},
    List{"version-script", &LinkerLine::version_scripts},
    List{"dynamic-list export-dynamic-symbol-list", &LinkerLine::dynamic_lists},
    List{"export-dynamic-symbol", &LinkerLine::exported},
    List{"exclude-libs", &LinkerLine::excluded_libraries, ','},
};

class LineParser {
 public:
  explicit LineParser(const Linker& linker)
      : line_{.linker = linker,
              .refuses_text_relocations = linker.has(Habit::refuses_text_relocations),
              .llvm_release = linker.kind == LinkerKind::lld ? linker.release : std::nullopt,
              .reads_stack_notes = linker.has(Habit::reads_stack_notes),
              .refuses_undefined_version = linker.has(Habit::refuses_undefined_version)} {}

  LinkerLine parse(const std::vector<LinkerWord>& words) && {
    bool after_unknown_option = false;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string& word = words[i].text;
      argument_ = words[i].argument;
      if (!word.starts_with('-')) {
        const bool may_be_value =
            after_unknown_option && !is_file(word) && !matches("*.o *.a *.so *.so.*", word);
        if (!may_be_value && !raw_data_) add_item(word, Kind::file);
        after_unknown_option = false;
        continue;
      }
      const OptionWord option = read_option(Tool::linker, word);
      std::string name = option.name.substr(option.name.starts_with("--") ? 2 : 1);
      if (!option.usual_name.empty()) name = option.usual_name;
      const std::string value =
          option.takes_next_word() && i + 1 < words.size() ? words[++i].text : option.value.value_or("");
      after_unknown_option = option.row == nullptr && !option.value;
      apply_switches(name, value);
      apply_mode(name);
      apply_value(name, value);
    }
    return std::move(line_);
  }

 private:
  using Kind = LinkerItem::Kind;

  void add_item(const std::string& name, Kind kind) { line_.items.push_back({name, kind, argument_, mode_}); }

  void apply_switches(const std::string& name, const std::string& value) {
    const std::string with_value = name + ":" + value;
    for (const Switch& option : kSwitches) {
      if (matches(option.names, name) || matches(option.names, with_value))
        line_.*option.field = option.value;
    }
    if (matches("allow-shlib-undefined warn-unresolved-symbols noinhibit-exec", name) ||
        matches("unresolved-symbols:ignore-all unresolved-symbols:ignore-in-shared-libs", with_value)) {
      line_.allow_library_undefined = true;
    }
    if (matches("enable-new-dtags disable-new-dtags", name)) line_.new_dtags = name.starts_with("en");
    if (matches("no-allow-shlib-undefined Bgroup", name) ||
        matches("unresolved-symbols:report-all unresolved-symbols:ignore-in-object-files", with_value))
      line_.allow_library_undefined = false;
    if (with_value == "z:execstack") line_.executable_stack = true;
    if (with_value == "z:noexecstack")
      line_.executable_stack =
          line_.executable_stack == true && line_.linker.has(Habit::prefers_executable_stack);
    line_.reads_stack_notes |= with_value == "z:execstack-if-needed" && line_.linker.kind == LinkerKind::mold;
    line_.is_static |= name == "static" && line_.items.empty();
    if (matches("shared Bshareable", name)) line_.output_kind = OutputKind::shared;
    if (matches("r i Ur relocatable", name)) line_.output_kind = OutputKind::partial;
  }

  void apply_mode(const std::string& name) {
    if (matches("as-needed no-as-needed", name)) mode_.as_needed = !name.starts_with("no-");
    if (matches("whole-archive no-whole-archive", name)) mode_.whole_archive = !name.starts_with("no-");
    if (matches("Bstatic static dn non_shared", name)) mode_.static_only = true;
    if (matches("Bdynamic dy call_shared", name)) mode_.static_only = false;
    if (matches("start-lib end-lib", name)) mode_.lazy = name == "start-lib";
    if (matches("start-group ( start-lib", name) && group_depth_++ == 0) mode_.group = ++groups_;
    if (matches("end-group ) end-lib", name) && group_depth_ > 0) --group_depth_;
    if (group_depth_ == 0) mode_.group = 0;
    if (name == "push-state") saved_modes_.push_back(mode_);
    if (name == "pop-state" && !saved_modes_.empty()) {
      saved_modes_.back().group = mode_.group;
      mode_ = saved_modes_.back();
      saved_modes_.pop_back();
    }
  }

  void apply_value(const std::string& name, const std::string& value) {
    // It takes only the addresses of that file's symbols.
    if (name == "just-symbols" || (name == "R" && is_file(value))) {
      add_item(value, Kind::addresses);
      return;
    }
    if (matches("I dynamic-linker", name)) line_.interpreter = value;
    if (name == "sysroot") line_.sysroot = value;
    for (const List& list : kLists) {
      if (!matches(list.names, name)) continue;
      for (const std::string& word : split(value, list.separator)) add_unique(line_.*list.field, word);
    }
    if (matches("l library", name)) add_item(value, Kind::library);
    if (matches("T script", name)) add_item(value, Kind::file);
    if (matches("T script dT default-script Ttext", name)) line_.entry.clear();
    if (matches("e entry", name)) line_.entry = matches("[0-9]*", value) ? "" : value;
    if (name == "plugin" && matches("*LLVMgold* *icx-lto*", value) && is_file(value) &&
        line_.linker.kind != LinkerKind::lld) {
      line_.bitcode_plugin = true;
      line_.llvm_release =
          parse_version(llvm::StringRef(value).rsplit("/llvm-").second.split('/').first.str() + ".0");
    }
    if (name == "defsym") add_item(value, Kind::assignment);
    if (name == "require-defined") add_item(value, Kind::requirement);

    if (matches("b format", name)) raw_data_ = value == "binary";
    if (raw_data_) add_unique(line_.provided, "_binary_*");
  }

  LinkerLine line_;
  InputMode mode_;
  std::vector<InputMode> saved_modes_;
  std::optional<size_t> argument_;
  int group_depth_ = 0;
  int groups_ = 0;
  bool raw_data_ = false;
};

}  // namespace

std::string LinkerLine::rooted(const std::string& path) const {
  llvm::StringRef rest = path;
  if (!rest.consume_front("=") && !rest.consume_front("$SYSROOT")) return path;
  return llvm::StringRef(sysroot).rtrim('/').str() + rest.str();
}

bool LinkerLine::compiles(const Binary& object) const {
  if (object.lto != Lto::bitcode)
    return object.lto != Lto::none && gimple_plugin && !linker.has(Habit::reads_bitcode);
  if (!linker.has(Habit::reads_bitcode) && !bitcode_plugin) return false;
  // LLVM 15 changed how pointers are written, and earlier releases refuse that.
  constexpr Version kOpaquePointers{15, 0};
  return llvm_release.value_or(kOpaquePointers) >= kOpaquePointers ||
         identify_producer(object).version < kOpaquePointers;
}

bool LinkerLine::can_read(const Binary& object) const {
  if (!object.needs_lto()) return true;
  return compiles(object) &&
         (object.member.empty() || object.indexed || !linker.has(Habit::needs_archive_index));
}

LinkerLine parse_linker_line(const std::vector<LinkerWord>& words, const Linker& linker) {
  std::vector<LinkerWord> expanded;
  for (const LinkerWord& word : words) {
    for (std::string& text : expand_linker_words({word.text}))
      expanded.push_back({std::move(text), word.argument});
  }
  return LineParser(linker).parse(expanded);
}

}  // namespace accdoctor
