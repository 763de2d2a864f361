#include "builds/automake/automake.h"

#include <filesystem>

#include <llvm/ADT/StringExtras.h>

#include "builds/make/edits.h"
#include "builds/make/patch.h"
#include "builds/text_layout.h"
#include "support/error.h"
#include "support/source_names.h"
#include "support/system.h"
#include "toolchains/driver.h"

namespace accdoctor::automake {
namespace {

using make::Span, make::Unit, make::WordChange;

/// libx.la or app, as the makefile names it.
std::string product_of(const BuildStep& step) {
  const Words words = make::typed_command(step).words;
  const auto flag = std::ranges::find(words, "-o");
  return flag != words.end() && flag + 1 != words.end()
             ? flag[1]
             : path_within(step.output, folder_of(step.build_file));
}

/// How its variables start: libx_la.
std::string canonical(std::string name) {
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c) && c != '@'; }, '_');
  return name;
}

struct Definition {
  Span line;
  Span value;
  bool is_conditional = false;
};

std::vector<Definition> definitions_of(const std::string& name, const std::string& text) {
  std::vector<Definition> found;
  int depth = 0;
  for (const Span line : make::logical_lines(text)) {
    const Span code = make::code_of(text, line);
    if (text[line.begin] == '\t') continue;
    if (matches("if[[:blank:]]*", code.in(text))) ++depth;
    if (matches("endif endif[[:blank:]]*", code.in(text))) --depth;
    const std::optional<make::Assignment> assignment = make::parse_assignment(text, code);
    if (assignment && assignment->name == name) found.push_back({line, assignment->value, depth > 0});
  }
  return found;
}

class Editor {
 public:
  Editor(const BuildStep& step, std::string source, const Build& build, BuildFiles& files)
      : build_(build),
        folder_(folder_of(step.build_file)),
        source_(std::move(source)),
        text_(files.text(source_)),
        generated_(make::read_makefile({.folder = folder_, .files = {step.build_file}}, {})) {}

  /// False for a step of one of the project's own rules.
  bool patch(const StepChange& change) {
    const BuildStep& step = *change.step;
    if (step.kind == BuildStep::Kind::compile) return patch_compile(change);
    const std::string target = canonical(product_of(step));
    if (step.kind != BuildStep::Kind::link || !is_set(target + "_OBJECTS") || has_own_rule(step))
      return false;
    if (!change.device_link.empty()) add_device_link(change, target);
    for (const WordChange& part : make::word_changes(step.command, change.words))
      patch_link(change, part, target);
    return true;
  }

 private:
  [[nodiscard]] bool is_set(const std::string& name) const {
    return generated_.variables.find(name) != nullptr;
  }

  bool has_own_rule(const BuildStep& step) {
    make::Makefile own = make::read_makefile({.folder = folder_, .files = {source_}}, {});
    const std::string product = product_of(step);
    return any_of(std::views::iota(size_t{0}, own.rules.size()), [&](size_t i) {
      const make::MakeRule& rule = own.rules[i];
      const bool has_source =
          step.kind != BuildStep::Kind::compile || !matches("*%*", join(rule.targets, "")) ||
          any_of(step.command.words, [&](const std::string& word) {
            return !rule.prerequisites.empty() && make::stem_of(rule.prerequisites[0], word);
          });
      return !rule.is_built_in && has_source && !make::recipes_of(own, i, product).empty();
    });
  }

  static std::string libraries_of(const std::string& target) {
    return target + (target.ends_with("_la") ? "_LIBADD" : "_LDADD");
  }

  /// The variable that a target uses until it has its own of this name.
  static std::string fallback_of(const std::string& name) {
    std::string kind = name.substr(name.rfind('_') + 1);
    if (kind == "LDADD") return kind;
    return kind.ends_with("FLAGS") && !name.starts_with("AM_") ? "AM_" + kind : "";
  }

  bool patch_compile(const StepChange& change) {
    const BuildStep& step = *change.step;
    const auto source =
        find_if(step.command.words, [](const std::string& word) { return is_source_name(word); });
    if (source == step.command.words.end() || has_own_rule(step)) return false;
    std::string flags = matches("*.cc *.cpp *.cxx *.c++ *.C", *source) ? "CXXFLAGS" : "";
    if (source->ends_with(".c")) flags = "CFLAGS";
    if (is_fortran_name(*source)) flags = matches("*.[fF] *.for", *source) ? "FFLAGS" : "FCFLAGS";
    Words targets;
    for (const auto& [name, variable] : generated_.variables.globals) {
      if (matches("*_OBJECTS", name) && is_set("am_" + name) &&
          contains(generated_.variables.words_of("am_" + name), product_of(step)))
        targets.push_back(llvm::StringRef(name).rsplit('_').first.str());
    }
    if (flags.empty() || targets.empty()) return false;
    for (const std::string& target : targets) {
      const std::string name = fmt::format("{}_{}", target, flags);
      for (const WordChange& part : make::word_changes(step.command, change.words)) {
        if (part.kind == WordChange::Kind::add) {
          add(name, target, make::recipe_text(part.words()));
        } else if (part.kind != WordChange::Kind::tidy && !drop({name}, part)) {
          throw InputError("", "Makefile.am does not give " + shell_join(part.words()));
        }
      }
    }
    return true;
  }

  void patch_link(const StepChange& change, const WordChange& part, const std::string& target) {
    const std::string libraries = libraries_of(target);
    const std::string flags = target + "_LDFLAGS";
    if (!definitions_of(target + "_LINK", text_).empty() && part.kind != WordChange::Kind::tidy &&
        (part.kind != WordChange::Kind::add || part.has(Unit::Kind::option)))
      throw InputError("", target + "_LINK replaces Automake's link");
    if (part.kind == WordChange::Kind::driver) {
      const Driver driver = identify_driver(part.words()[0]).value_or(Driver{});
      if (driver.language != Language::cxx || driver.kind->syntax != Tool::compiler ||
          generated_.variables.words_of("CXX").empty())
        throw InputError("", "Automake cannot link with " + part.words()[0]);
      // The manual's way to choose the C++ linker.
      add("nodist_EXTRA_" + target + "_SOURCES", target, "dummy.cxx");
    } else if (part.kind == WordChange::Kind::drop) {
      if (!drop({libraries, flags}, part))
        throw InputError("", "Makefile.am does not give " + shell_join(part.words()));
    } else if (part.kind == WordChange::Kind::tidy) {
      drop({flags}, part);
    } else if (part.has(Unit::Kind::library) || part.has(Unit::Kind::object)) {
      if (any_of(generated_.variables.words_of("LIBS"),
                 [](const std::string& word) { return word.ends_with(".a"); }))
        throw InputError("", "the archives in configure's LIBS come after every variable of Makefile.am");
      add_libraries(change, part, target);
    } else {
      if (part.has(Unit::Kind::folder)) name_libtool_libraries(change, target);
      add(flags, target, spell(change, part.units));
    }
  }

  /// libx.la takes the place of -lx and its folder.
  void name_libtool_libraries(const StepChange& change, const std::string& target) {
    for (const Unit& unit : make::units_of({folder_, change.words})) {
      const BuildStep* maker = make::maker_of(unit, {folder_, change.words}, build_);
      if (!unit.key.starts_with("-l") || maker == nullptr || maker->outer_command.empty()) continue;
      if (!drop({libraries_of(target), target + "_LDFLAGS"}, {.units = {unit}}))
        throw InputError("", "Makefile.am does not give " + unit.key);
      add(libraries_of(target), target, spell(change, {unit}));
    }
  }

  void add_libraries(const StepChange& change, const WordChange& part, const std::string& target) {
    // Automake refuses other linker options among the libraries.
    const auto is_flag = [](const Unit& unit) { return unit.kind == Unit::Kind::linker_option; };
    std::vector<Unit> libraries = part.units;
    std::erase_if(libraries, is_flag);
    const std::vector<Unit> flags = those_of(part.units, is_flag);
    if (any_of(flags, [](const Unit& unit) { return !matches("*-rpath*", unit.key); }))
      throw InputError("", "Automake has no place for linker options between libraries");
    add(libraries_of(target), target, spell(change, libraries), part.has(Unit::Kind::object), part.is_move);
    add(target + "_LDFLAGS", target, spell(change, flags));
  }

  std::string spell(const StepChange& change, const std::vector<Unit>& units) {
    const bool uses_libtool = !change.step->outer_command.empty();
    const auto maker_of = [&](const Unit& unit) {
      return make::maker_of(unit, {folder_, change.words}, build_);
    };
    const auto is_only_for_own_libraries = [&](const Unit& folder) {
      return folder.kind == Unit::Kind::folder && contains(units, Unit::Kind::library, &Unit::kind) &&
             all_of(units, [&](const Unit& unit) {
               return unit.kind != Unit::Kind::library ||
                      (maker_of(unit) != nullptr && maker_of(unit)->kind == BuildStep::Kind::archive);
             });
    };
    Words words;
    for (const Unit& unit : units) {
      const BuildStep* maker = maker_of(unit);
      if (maker != nullptr && !maker->outer_command.empty()) {
        const std::filesystem::path product = in_folder(maker->command.folder, product_of(*maker));
        words.push_back(product.lexically_normal().lexically_relative(folder_));
      } else if (maker != nullptr && maker->kind == BuildStep::Kind::archive) {
        words.push_back(maker->output);
      } else if (uses_libtool && unit.kind == Unit::Kind::option && !matches("-pthread -fopenmp", unit.key)) {
        // libtool drops the options that it does not know.
        for (const std::string& word : unit.words) append(words, Words{"-XCClinker", word});
      } else if (!(uses_libtool && matches("-*/.libs", unit.key)) && !is_only_for_own_libraries(unit)) {
        append(words, unit.words);
      }
    }
    return replaced(make::spelled(words, generated_.variables, folder_, build_), "#", "\\#");
  }

  void add_device_link(const StepChange& change, const std::string& target) {
    const std::string object = make::device_link_object(change.device_link);
    if (text_.find("\n" + object + ":") != std::string::npos) return;
    Words needs{"$(" + target + "_OBJECTS)"};
    const Words objects = generated_.variables.words_of(target + "_OBJECTS");
    for (const Unit& unit : make::units_of(make::typed_command(*change.step))) {
      const bool is_file = matches("[!-]*.o [!-]*.lo [!-]*.a [!-]*.la", unit.words[0]);
      if (is_file && !contains(objects, unit.words[0])) needs.push_back(make::recipe_text(unit.words));
    }
    if (!is_plain_path(object)) throw InputError("", "make cannot name " + object);
    text_ = make::with_lines_at(
        text_, text_.size(),
        fmt::format("\n{}: {}\n\t{}", object, join(needs, " "),
                    make::spelled(change.device_link, generated_.variables, folder_, build_)));
    add("CLEANFILES", target, object);
    // A list of the project's own replaces the one that Automake derives from the libraries.
    if (!definitions_of(target + "_DEPENDENCIES", text_).empty())
      add(target + "_DEPENDENCIES", target, object);
  }

  void add(const std::string& name, const std::string& target, const std::string& words,
           bool comes_first = false, bool is_move = false) {
    if (words.empty()) return;
    std::vector<Definition> definitions = definitions_of(name, text_);
    const auto has_words = [&](const Definition& one) {
      const std::string value = " " + join(make::blank_separated(one.value.in(text_)), " ") + " ";
      return !one.is_conditional && (is_move ? value.ends_with(" " + words + " ")
                                             : value.find(" " + words + " ") != std::string::npos);
    };
    if (any_of(definitions, has_words)) return;
    if (definitions.empty()) {
      define(name, target, words, comes_first);
    } else if (const auto plain = std::ranges::find(definitions, false, &Definition::is_conditional);
               plain == definitions.end()) {
      // Automake refuses a += unless every condition has a =.
      for (const Definition& one : std::views::reverse(definitions))
        text_ = make::with_word_at(text_, comes_first ? one.value.begin : one.value.end, words);
    } else if (comes_first || !definitions.back().is_conditional) {
      text_ =
          make::with_word_at(text_, comes_first ? plain->value.begin : definitions.back().value.end, words);
    } else {
      text_ = make::with_lines_at(text_, text_.size(), name + " += " + words);
    }
  }

  void define(const std::string& name, const std::string& target, const std::string& words,
              bool comes_first) {
    // Automake itself sets an empty _LIBADD, and an _LDADD that is LDADD.
    if (is_set(name) && !matches("$(LDADD)", generated_.variables.find(name)->value) &&
        !generated_.variables.find(name)->value.empty())
      throw InputError("", name + " is set in a file that Makefile.am includes");
    Words parts{words};
    if (const std::string shared = fallback_of(name); !shared.empty() && is_set(shared))
      parts.insert(comes_first ? parts.end() : parts.begin(), "$(" + shared + ")");
    size_t at = text_.size();
    for (const char* kind : {"_SOURCES", "_CFLAGS", "_CXXFLAGS", "_LDFLAGS", "_LDADD", "_LIBADD"}) {
      for (const Definition& one : definitions_of(target + kind, text_)) {
        const size_t after = make::next_line(text_, one.line.end);
        if (!one.is_conditional && (at == text_.size() || after > at)) at = after;
      }
    }
    text_ = make::with_lines_at(text_, at, name + " = " + join(parts, " "));
  }

  /// Only from the target's own variables, which no other shares.
  bool drop(const Words& names, const WordChange& part) {
    const std::string words = make::recipe_text(part.words());
    const auto place_in = [&](const std::string& text, const std::string& name) -> std::optional<Span> {
      for (const Definition& one : definitions_of(name, text)) {
        const std::vector<Span> written = make::written_words(text, one.value);
        for (size_t i = 0, last = part.words().size() - 1; i + last < written.size(); ++i) {
          if (const Span span{written[i].begin, written[i + last].end}; span.in(text) == words) return span;
        }
      }
      return std::nullopt;
    };
    bool is_gone = false;
    for (const std::string& name : names) {
      is_gone |= place_in(make::text_of({}, source_), name).has_value();
      while (const std::optional<Span> place = place_in(text_, name))
        text_ = make::without_words(text_, *place);
    }
    return is_gone;
  }

  const Build& build_;
  std::string folder_;
  std::string source_;
  std::string& text_;
  make::Makefile generated_;
};

}  // namespace

void patch_makefile_am(const std::vector<StepChange>& changes, const std::string& source, const Build& build,
                       BuildFiles& files) {
  Editor editor(*changes.front().step, source, build, files);
  std::vector<StepChange> by_hand;
  for (const StepChange& change : changes) {
    if (!editor.patch(change)) by_hand.push_back(change);
  }
  if (!by_hand.empty()) make::patch_makefiles(by_hand, build, files);
}

size_t line_in_makefile_am(const BuildTarget& target) {
  const std::string text = make::text_of({}, target.build_file);
  std::string product = file_name(target.output);
  if (matches("*/.libs/*.so* */.libs/*.a", target.output))
    product = product.substr(0, product.ends_with(".a") ? product.size() - 2 : product.find(".so")) + ".la";
  const size_t at = std::min(text.find(canonical(product) + "_"), text.find("\n" + product + ":"));
  return at == std::string::npos ? 0 : line_number_at(text, at + 1);
}

}  // namespace accdoctor::automake
