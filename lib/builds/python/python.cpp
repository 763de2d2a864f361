#include "builds/python/python.h"

#include "builds/make/word_changes.h"
#include "builds/python/script.h"
#include "builds/text_layout.h"
#include "support/error.h"
#include "support/reading.h"
#include "support/source_names.h"
#include "support/system.h"
#include "toolchains/driver.h"

namespace accdoctor::python {
namespace {

using make::Unit, make::WordChange;

const Item* find_item(const std::vector<Item>& items, std::string_view key) {
  const auto item = std::ranges::find(items, key, &Item::key);
  return item == items.end() ? nullptr : &*item;
}

/// Its place among the script's Extension(...)s. One that has no literal name counts if it is the only one.
std::optional<size_t> extension_of(const std::string& text, const std::string& output) {
  const std::string module =
      in_folder(folder_of(output), llvm::StringRef(file_name(output)).split('.').first.str());
  const std::vector<Token> calls = calls_of(text, "Extension");
  std::vector<size_t> best;
  size_t longest = 0;
  for (size_t i = 0; i < calls.size(); ++i) {
    const std::vector<Item> items = items_in(text, calls[i]);
    if (items.empty()) continue;
    const Item* named = find_item(items, "name");
    const std::optional<std::string> name = string_in(text, (named == nullptr ? items[0] : *named).value);
    if (calls.size() == 1 && (!name || name->ends_with('*'))) return i;
    if (!name || name->size() < longest || !module.ends_with("/" + replaced(*name, ".", "/"))) continue;
    if (std::exchange(longest, name->size()) < name->size()) best.clear();
    best.push_back(i);
  }
  return best.size() == 1 ? std::optional(best[0]) : std::nullopt;
}

class Extension {
 public:
  Extension(std::string& text, size_t index, std::string folder, const Build& build)
      : text_(text), index_(index), folder_(std::move(folder)), build_(build) {
    const size_t mark = text.find_first_of("'\"", call().begin);
    quote_ = mark == std::string::npos ? '"' : text[mark];
  }

  void patch(const StepChange& change) {
    if (!change.device_link.empty()) throw InputError("", "setuptools has no device link");
    const bool is_compile = change.step->kind == BuildStep::Kind::compile;
    tool_ = file_name(change.step->command.words[0]);
    for (const WordChange& part : make::word_changes(change.step->command, change.words)) {
      if (part.kind == WordChange::Kind::add) {
        for (const Unit& unit : part.units) {
          if (is_compile) {
            add("extra_compile_args", unit.words);
          } else {
            add_to_link(unit, part.is_move, change.step->command);
          }
        }
      } else if (part.kind == WordChange::Kind::driver) {
        link_as_cxx(part.words()[0]);
      } else if (part.kind == WordChange::Kind::drop && !drop(part.units[0], is_compile)) {
        throw InputError("", "its Extension(...) does not give " + shell_join(part.words()));
      }
    }
  }

 private:
  [[nodiscard]] Token call() const { return calls_of(text_, "Extension").at(index_); }

  /// The value of a keyword. A dictionary has one for each compiler.
  [[nodiscard]] std::optional<Item> argument(const std::string& key) const {
    std::vector<Item> items = items_in(text_, call());
    const Item* item = find_item(items, key);
    if (matches(fmt::format("*.{0}[[:blank:]]=* *.{0}=*", key), text_))
      throw InputError("", "the script sets " + key + " later");
    if (item == nullptr &&
        (find_item(items, "**") != nullptr || std::ranges::count(items, "", &Item::key) > 2))
      throw InputError("", "its Extension(...) takes its arguments from elsewhere");
    if (item == nullptr || item->start != '{') return item == nullptr ? std::nullopt : std::optional(*item);
    items = items_in(text_, item->value);
    std::erase_if(items, [&](const Item& one) { return (one.key == "nvcc") != (tool_ == "nvcc"); });
    if (items.size() != 1) throw InputError("", key + " has no one list for " + tool_);
    return items[0];
  }

  [[nodiscard]] bool is_plain_list(const Item& item) const {
    return item.start == '[' &&
           none_of(tokens_in(text_, {item.value.begin + 1, item.value.end - 1}),
                   [&](Token token) { return text_.substr(token.begin, token.end - token.begin) == "for"; });
  }

  void add(const std::string& key, const Words& values, bool is_move = false) {
    Words literals;
    for (const std::string& value : values) literals.push_back(literal(value, quote_));
    const std::string added = join(literals, ", ");
    const std::optional<Item> item = argument(key);
    if (!item) {
      text_ = with_item(text_, call(), fmt::format("{}=[{}]", key, added));
      return;
    }
    const std::string old = text_.substr(item->value.begin, item->value.end - item->value.begin);
    const size_t place = old.rfind(added);
    if (place != std::string::npos &&
        (!is_move || old.find_first_not_of(", \r\n]", place + added.size()) == std::string::npos))
      return;
    if (is_plain_list(*item)) {
      text_ = with_item(text_, item->value, added);
    } else if (matches("*[{]* None", old) ||
               (key == "extra_compile_args" &&
                text_.find(literal("nvcc", quote_) + ":") != std::string::npos)) {
      throw InputError("", key + " may be no list");
    } else {
      const bool is_name = !matches("*[!A-Za-z0-9_.]*", old) || item->start != 0;
      text_.replace(item->value.begin, old.size(),
                    fmt::format("[*{}, {}]", is_name ? old : "(" + old + ")", added));
    }
  }

  /// setuptools writes extra_objects, library_dirs, runtime_library_dirs, libraries, -o and extra_link_args.
  void add_to_link(const Unit& unit, bool is_move, const PlacedCommand& recorded) {
    const std::vector<Unit> units = make::units_of(recorded);
    const auto output = find_if(units, [](const Unit& one) { return one.words[0] == "-o"; });
    const auto is_library = [](const Unit& one) { return one.kind == Unit::Kind::library; };
    ends_in_libraries_ |= std::any_of(output, units.end(), is_library);
    const auto [start, path] = make::split_at_path(join(unit.words, ""));
    const std::string near = make::project_path(path, folder_, build_);
    if (unit.kind == Unit::Kind::folder) {
      add("library_dirs", {near.empty() ? path : near});
    } else if (matches("-Wl,-rpath[,=]", start) && !matches("*,*", path)) {
      add("runtime_library_dirs", {path});
    } else if (unit.key.starts_with("-l") && is_library(unit) && !ends_in_libraries_) {
      add("libraries", {unit.key.substr(2)}, is_move);
    } else if (unit.kind == Unit::Kind::object) {
      add("extra_objects", {near.empty() ? path : near});
    } else {
      ends_in_libraries_ |= unit.kind != Unit::Kind::option;
      add("extra_link_args", start.empty() && !near.empty() ? Words{near} : unit.words, is_move);
    }
  }

  void link_as_cxx(const std::string& program) {
    const Driver driver = identify_driver(program).value_or(Driver{});
    if (driver.language != Language::cxx || driver.kind->syntax != Tool::compiler || driver.kind->is_wrapper)
      throw InputError("", "setuptools cannot link with " + program);
    // Cython would compile its C as C++ for language="c++".
    if (text_.find(".pyx") != std::string::npos) {
      add("libraries", {"stdc++"});
    } else if (const std::optional<Item> item = argument("language")) {
      text_.replace(item->value.begin, item->value.end - item->value.begin, literal("c++", quote_));
    } else {
      text_ = with_item(text_, call(), "language=" + literal("c++", quote_));
    }
  }

  bool drop(const Unit& unit, bool is_compile) {
    std::vector<std::pair<std::string, Words>> places{
        {is_compile ? "extra_compile_args" : "extra_link_args", unit.words}};
    if (!is_compile) places.emplace_back("extra_objects", unit.words);
    if (matches("-[lL]?*", unit.words[0]))
      places.emplace_back(unit.words[0][1] == 'l' ? "libraries" : "library_dirs",
                          Words{unit.words[0].substr(2)});
    for (const auto& [key, values] : places) {
      std::optional<Item> list = argument(key);
      if (!list || !is_plain_list(*list)) continue;
      const std::vector<Item> items = items_in(text_, list->value);
      const auto found = std::ranges::search(
          items, values, {}, [&](const Item& item) { return string_in(text_, item.value).value_or(""); });
      if (found.empty()) continue;
      for (size_t i = 0; i < values.size() && list; ++i, list = argument(key))
        text_ = without_item(text_, list->value, found.begin() - items.begin());
      dropped_.push_back(unit.key);
    }
    return contains(dropped_, unit.key);
  }

  std::string& text_;
  size_t index_;
  std::string folder_;
  const Build& build_;
  char quote_ = '"';
  std::string tool_;
  bool ends_in_libraries_ = false;
  Words dropped_;
};

bool is_by_f2py(const BuildStep& step) {
  return !step.outer_command.empty() && !matches("*libtool", step.outer_command[0]);
}

/// The variable that gives a step its options.
std::string variable_for(const BuildStep& step) {
  if (step.kind != BuildStep::Kind::compile) return "LDFLAGS";
  if (any_of(step.command.words, [](const std::string& word) { return is_fortran_name(word); }))
    return "FFLAGS";
  const Driver driver = identify_driver(step.command.words[0]).value_or(Driver{});
  if (driver.kind->syntax == Tool::nvcc) return "NVCC_APPEND_FLAGS";
  // Unlike CFLAGS, setuptools adds it to Python's own options.
  return "CPPFLAGS";
}

}  // namespace

bool is_pythons(const BuildStep& step) { return step.build_file.ends_with(".py") || is_by_f2py(step); }

void patch_setup_script(const std::vector<StepChange>& changes, const BuildTarget& target, const Build& build,
                        BuildFiles& files) {
  const BuildStep& first = *changes.front().step;
  if (is_by_f2py(first)) throw InputError("", "f2py writes its build files anew each time");
  if (!is_file(first.build_file) || matches("*/.accdoctor/*", first.build_file))
    throw InputError("", "the project has no setup.py");
  std::string& text = files.text(first.build_file);
  const std::optional<size_t> index = extension_of(text, target.output);
  if (!index) throw InputError("", "no one Extension(...) names " + file_name(target.output));
  Extension extension(text, *index, folder_of(first.build_file), build);
  for (const StepChange& change : changes) {
    // A library of build_clib's has no Extension.
    const bool is_own = change.step->output == target.output || contains(target.objects, change.step->output);
    if (!is_own) throw InputError("", file_name(change.step->output) + " is no part of an Extension(...)");
    extension.patch(change);
  }
}

std::string as_variables(const std::vector<StepChange>& changes) {
  std::map<std::string, Words> values;
  for (const StepChange& change : changes) {
    if (!change.device_link.empty()) return "";
    for (const WordChange& part : make::word_changes(change.step->command, change.words)) {
      if (part.kind == WordChange::Kind::tidy) continue;
      const bool needs_place =
          part.is_move || any_of(part.units, [](const Unit& unit) { return matches("*.a", unit.key); });
      if (part.kind != WordChange::Kind::add || needs_place) return "";
      Words& words = values[variable_for(*change.step)];
      // LDFLAGS come before the objects, where --as-needed would drop a library.
      if (part.has(Unit::Kind::library)) add_unique(words, "-Wl,--no-as-needed");
      add_unique(words, shell_join(part.words()));
    }
  }
  Words lines;
  for (const auto& [name, words] : values)
    lines.push_back(fmt::format("export {0}=\"${0} \"{1}", name, shell_join({join(words, " ")})));
  return join(lines, "\n");
}

size_t line_in_setup_script(const BuildTarget& target) {
  const std::string text = read_build_file(target.build_file);
  const std::optional<size_t> index = extension_of(text, target.output);
  return index ? line_number_at(text, calls_of(text, "Extension")[*index].begin) : 0;
}

}  // namespace accdoctor::python
