#include "link/linker_line.h"

#include <array>

#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

// Names are without their dashes: ld takes one or two before a long option.
constexpr std::string_view kWithValue =
    "L l o m T e u z h R I y Y F f a A b O G P c library library-path output script entry undefined "
    "require-defined "
    "soname rpath rpath-link dynamic-linker plugin plugin-opt defsym wrap version-script dynamic-list Map "
    "exclude-libs "
    "hash-style retain-symbols-file just-symbols section-start init fini export-dynamic-symbol "
    "unresolved-symbols "
    "dependency-file audit depaudit trace-symbol oformat format auxiliary filter orphan-handling sysroot "
    "compress-debug-sections Ttext Tdata Tbss Ttext-segment mllvm";

struct Switch {
  std::string_view names;
  bool LinkerLine::* field;
  bool value;
};

// A keyword of -z is spelled "z:KEYWORD" here.
constexpr std::array kSwitches{
    Switch{"pie pic-executable", &LinkerLine::pie, true},
    Switch{"no-pie", &LinkerLine::pie, false},
    Switch{"enable-new-dtags", &LinkerLine::new_dtags, true},
    Switch{"disable-new-dtags", &LinkerLine::new_dtags, false},
    Switch{"gc-sections", &LinkerLine::gc_sections, true},
    Switch{"no-gc-sections", &LinkerLine::gc_sections, false},
    Switch{"E export-dynamic", &LinkerLine::export_all, true},
    Switch{"version-script exclude-libs", &LinkerLine::restricts_exports, true},
    Switch{"Bsymbolic* dynamic-list* version-script exclude-libs", &LinkerLine::binds_locally, true},
    Switch{"allow-multiple-definition z:muldefs", &LinkerLine::allow_duplicates, true},
    Switch{"warn-unresolved-symbols noinhibit-exec unresolved-symbols:ignore-[ai]*[ls]",
           &LinkerLine::allow_undefined, true},
    // The objects after --start-lib count only if they are needed, which is not modelled.
    Switch{"start-lib", &LinkerLine::allow_duplicates, true},
    Switch{"start-lib", &LinkerLine::allow_undefined, true},
    Switch{"no-undefined z:defs", &LinkerLine::no_undefined, true},
    Switch{"z:undefs", &LinkerLine::no_undefined, false},
};

class Parser {
 public:
  LinkerLine parse(const std::vector<LinkerWord>& words) && {
    bool after_unknown_option = false;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string& word = words[i].text;
      argument_ = words[i].argument;
      if (!word.starts_with('-')) {
        const bool may_be_value =
            after_unknown_option && !is_file(word) && !matches("*.o *.a *.so *.so.*", word);
        if (!may_be_value && !raw_data_) add_item(word, false);
        after_unknown_option = false;
        continue;
      }
      std::string name = word.substr(word.starts_with("--") ? 2 : 1);
      std::string value;
      if (matches("-[lL]?* -z?* -R/*", word) || (matches("-T?*", word) && is_file(word.substr(2)))) {
        value = name.substr(1);
        name.resize(1);
      } else if (const size_t equals = name.find('='); equals != std::string::npos) {
        value = name.substr(equals + 1);
        name.resize(equals);
      } else if (matches(kWithValue, name) && i + 1 < words.size()) {
        value = words[++i].text;
      }
      after_unknown_option = value.empty() && argument_ == words[std::min(i + 1, words.size() - 1)].argument;
      apply_switches(name, value);
      apply_mode(name);
      apply_value(name, value);
    }
    return std::move(line_);
  }

 private:
  void add_item(const std::string& name, bool is_library) {
    line_.items.push_back({name, is_library, argument_, mode_});
  }

  void apply_switches(const std::string& name, const std::string& value) {
    const std::string with_value = name + ":" + value;
    for (const Switch& option : kSwitches) {
      if (matches(option.names, name) || matches(option.names, with_value))
        line_.*option.field = option.value;
    }
    if (matches("shared Bshareable", name)) line_.output_kind = OutputKind::shared;
    if (matches("r i Ur relocatable", name)) line_.output_kind = OutputKind::partial;
  }

  void apply_mode(const std::string& name) {
    if (matches("as-needed no-as-needed", name)) mode_.as_needed = !name.starts_with("no-");
    if (matches("whole-archive no-whole-archive", name)) mode_.whole_archive = !name.starts_with("no-");
    if (matches("Bstatic static dn non_shared", name)) mode_.static_only = true;
    if (matches("Bdynamic dy call_shared", name)) mode_.static_only = false;
    if (matches("start-group (", name) && group_depth_++ == 0) mode_.group = ++groups_;
    if (matches("end-group )", name) && group_depth_ > 0) --group_depth_;
    if (group_depth_ == 0) mode_.group = 0;
    if (name == "push-state") saved_modes_.push_back(mode_);
    if (name == "pop-state" && !saved_modes_.empty()) {
      saved_modes_.back().group = mode_.group;
      mode_ = saved_modes_.back();
      saved_modes_.pop_back();
    }
  }

  void apply_value(const std::string& name, const std::string& value) {
    if (matches("l library", name)) add_item(value, true);
    if (matches("T script", name)) add_item(value, false);
    if (matches("L library-path", name)) add_unique(line_.library_folders, value);
    if (matches("rpath R", name)) append(line_.run_path, split(value, ':'));
    if (name == "rpath-link") append(line_.link_path, split(value, ':'));
    if (matches("u undefined require-defined e entry init fini", name)) line_.required.push_back(value);
    if (name == "wrap") line_.wrapped.push_back(value);
    if (name == "defsym") line_.provided.push_back(value.substr(0, value.find('=')));
    if (name == "fuse-ld") line_.order_matters = !matches("lld mold", value);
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

LinkerLine parse_linker_line(const std::vector<LinkerWord>& words) {
  std::vector<LinkerWord> expanded;
  for (const LinkerWord& word : words) {
    for (std::string& text : expand_response_files({word.text}))
      expanded.push_back({std::move(text), word.argument});
  }
  return Parser().parse(expanded);
}

}  // namespace accdoctor
