#include "toolchains/nvhpc/printed_link.h"

#include <filesystem>
#include <iterator>

#include <llvm/ADT/StringExtras.h>

#include "support/error.h"
#include "support/system.h"
#include "toolchains/driver.h"
#include "toolchains/installations.h"
#include "toolchains/runtimes.h"

namespace accdoctor {
namespace {

constexpr std::string_view kVendorObjects =
    "acc_init_link_*.o cuda_init_*.o trace_init.o initmp.o f90main.o nonuma.o init_pgpf.o";
constexpr std::string_view kScripts = "pgi.ld nvhpc.ld";
// These say how the libraries after them are linked.
constexpr std::string_view kModes =
    "--as-needed --no-as-needed --start-group --end-group -Bstatic -Bdynamic --whole-archive "
    "--no-whole-archive --push-state --pop-state";

/// The words of each line. A backslash at the end of a line continues it.
std::vector<Words> read_lines(std::string_view saved) {
  std::string text = without_terminal_codes(saved);
  for (size_t at = text.find("\\\n"); at != std::string::npos; at = text.find("\\\n", at))
    text.replace(at, 2, " ");
  std::vector<Words> lines;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    lines.push_back(shell_split(line));
    // A driver's own response files are gone, and no other file is to be opened on a paste's word.
    std::erase_if(lines.back(), [](const std::string& word) { return word.starts_with('@'); });
  }
  return lines;
}

struct PrintedLine {
  std::string program;
  Tool syntax = Tool::linker;
  Words words;
};

/// The linker may stand behind a wrapper, such as acclnk. nvcc prints a command of GCC's instead.
std::optional<PrintedLine> link_in(const Words& line) {
  const auto linker = find_if(line, is_linker_program);
  if (linker != line.end()) return PrintedLine{*linker, Tool::linker, {linker + 1, line.end()}};
  if (line.size() < 2 || line.front() != "#$" || contains(line, "-c") || contains(line, "-E"))
    return std::nullopt;
  const std::optional<Driver> driver = identify_driver(line[1]);
  if (!driver || driver->kind->runs_no_linker) return std::nullopt;
  return PrintedLine{line[1], Tool::compiler, {line.begin() + 2, line.end()}};
}

/// Mail and forums wrap the line. What follows it otherwise starts with a program or a word of prose.
bool continues(const Words& so_far, const Words& line) {
  if (line.empty()) return false;
  const std::string last = so_far.empty() ? "" : so_far.back();
  const bool awaits_value = matches("-?*", last) && read_option(Tool::linker, last).takes_next_word();
  return awaits_value || matches("-?* *.o *.a *.so *.so.[0-9]* *.ld", line.front());
}

std::optional<PrintedLine> find_last_link(const std::vector<Words>& lines) {
  std::optional<PrintedLine> last;
  for (size_t i = 0; i < lines.size(); ++i) {
    std::optional<PrintedLine> link = link_in(lines[i]);
    if (!link) continue;
    while (i + 1 < lines.size() && continues(link->words, lines[i + 1])) append(link->words, lines[++i]);
    if (any_of(link->words, [](const std::string& word) { return matches("-[lL]?*", word); })) last = link;
  }
  return last;
}

bool names(const Words& words, std::string_view patterns) {
  return any_of(words, [&](const std::string& word) { return matches(patterns, file_name(word)); });
}

Arguments as_linker_arguments(const PrintedLine& line) {
  if (line.syntax == Tool::linker) return parse_arguments(Tool::linker, line.words);
  Words words;
  for (const Argument& argument : parse_arguments(line.syntax, line.words)) {
    if (argument.role == Role::linker) {
      append(words, argument.values);
    } else if (argument.role != Role::option) {
      append(words, argument.words);
    }
  }
  return parse_arguments(Tool::linker, words);
}

std::string tidy(const std::string& folder) {
  return folder_of((std::filesystem::path(folder) / "x").lexically_normal().string());
}

/// Tells the vendor's words from the system's and the user's.
class Sieve {
 public:
  Sieve(const Arguments& arguments, bool by_gcc) : by_gcc_(by_gcc) {
    for (const Argument& argument : arguments) {
      for (const std::string& value : argument.values) {
        if (matches(kVendorObjects, file_name(value)) || matches(kScripts, file_name(value)))
          add_unique(own_folders_, folder_of(value));
      }
    }
    std::erase(own_folders_, ".");
  }

  [[nodiscard]] bool keeps(const Argument& argument) const {
    const std::string value = argument.values.empty() ? "" : argument.values.back();
    if (argument.role == Role::library) return !matches("c gcc gcc_s gcc_eh", value);
    if (argument.role == Role::library_folder) return keeps_folder(tidy(value));
    if (argument.role == Role::input)
      return matches(kVendorObjects, file_name(value)) ||
             (matches("*.o *.a *.so", value) && !is_start_up_file(value) &&
              contains(own_folders_, folder_of(value)));
    if (matches("-rpath --rpath -rpath=* --rpath=*", argument.name))
      return keeps_folder(tidy(value.substr(value.find('=') + 1)));
    return matches(kModes, argument.name);
  }

 private:
  /// Another GCC's folder would take the place of the linking driver's own.
  [[nodiscard]] bool keeps_folder(const std::string& folder) const {
    return !contains(system_library_folders(this_machine()), folder) &&
           (by_gcc_ || !matches("*/lib/gcc/*/[0-9]* */lib64/gcc/*/[0-9]*", folder));
  }

  bool by_gcc_;
  Words own_folders_;
};

/// A mode that governs no library any more only lengthens the line.
void drop_idle_modes(Arguments& arguments) {
  const auto is_opening = [](const Argument& argument) {
    return matches("--push-state --start-group", argument.name);
  };
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!matches("--pop-state --end-group", arguments[i].name)) continue;
    size_t start = i;
    while (start > 0 && matches("--*as-needed", arguments[start - 1].name)) --start;
    if (start == 0 || !is_opening(arguments[start - 1])) continue;
    arguments.erase(arguments.begin() + static_cast<ptrdiff_t>(start - 1),
                    arguments.begin() + static_cast<ptrdiff_t>(i + 1));
    i = 0;
  }
  while (!arguments.empty() && matches("--*as-needed", arguments.back().name)) arguments.pop_back();
}

}  // namespace

Words VendorLink::values(Role role) const {
  Words all;
  for (const Argument& argument : rest) {
    if (argument.role == role) append(all, argument.values);
  }
  return all;
}

Words VendorLink::objects() const {
  Words all = first_objects;
  append(all, values(Role::input));
  return all;
}

VendorLink read_printed_link(std::string_view text, const std::string& origin) {
  const std::optional<PrintedLine> line = find_last_link(read_lines(text));
  if (!line)
    throw InputError(
        origin,
        "holds no link command. Drivers print it on standard error, so save it with 2>&1, and without -c");
  const bool is_whole = line->syntax == Tool::compiler
                            ? names(line->words, "-o -Wl,--end-group")
                            : names(line->words, "crtn.o -lc") || !names(line->words, "crti.o");
  if (!is_whole || !names(line->words, "-l?*") || matches("-[oLl] -rpath", line->words.back()))
    throw InputError(origin, "its link command is cut short");

  const Arguments arguments = as_linker_arguments(*line);
  const Sieve sieve(arguments, file_name(line->program) == "collect2");
  VendorLink link{.is_position_independent =
                      line->syntax == Tool::compiler || names(line->words, "-pie -shared")};
  for (const Argument& argument : arguments) {
    const bool repeats_folder = argument.role == Role::library_folder &&
                                contains(link.values(Role::library_folder), argument.values.front());
    if (!sieve.keeps(argument) || repeats_folder) continue;
    if (argument.role == Role::input && link.values(Role::library_folder).empty() &&
        link.values(Role::library).empty() &&
        !matches("acc_init_* cuda_init_*_end.o", file_name(argument.values.front()))) {
      link.first_objects.push_back(argument.values.front());
    } else {
      link.rest.push_back(argument);
    }
  }
  drop_idle_modes(link.rest);
  return link;
}

}  // namespace accdoctor
