#include "toolchain/arguments.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>
#include <utility>

#include "support/error.h"
#include "support/lists.h"
#include "support/reading.h"
#include "support/system.h"
#include "toolchain/gnu_aliases.h"
#include "toolchain/linker.h"

namespace accdoctor {
namespace {

constexpr std::string_view kSources =
    "*.c *.i *.cc *.cp *.cpp *.cxx *.c++ *.C *.ii *.cu *.cuf *.CUF *.[fF] *.for *.FOR *.ftn *.fpp *.[sS] "
    "*.sx "
    "*.[fF][0-9][0-9]";
// $^ puts these on many a line, and they add nothing to the link.
constexpr std::string_view kHeaders = "*.h *.hh *.hp *.hpp *.hxx *.h++ *.H *.tcc";
constexpr std::string_view kBinaries = "*.o *.obj *.a *.so *.so.* *.cubin *.fatbin *.ptx";

constexpr std::string_view kGnuWithValue =
    "-I -D -U -J -B -x -MF -MJ -MT -MQ -include -imacros -isystem -iquote -idirafter -isysroot -iprefix -tp "
    "-gpu "
    "-Xassembler -Xpreprocessor -Xclang -mllvm -target --param --sysroot -specs -wrapper -dumpbase -dumpdir "
    "-dumpbase-ext -aux-info -module -fintrinsic-modules-path -Xoffload-linker* -Xopenmp-target* -Xcuda-* "
    "-Xarch_*";
constexpr std::string_view kGnuForLinker = "-u -T -z -e -rpath -R -soname";

struct NvccOption {
  std::string_view name;
  std::string_view long_name;
  Role role = Role::option;
  bool has_value = true;
};

constexpr std::array kNvccOptions{
    NvccOption{"-o", "--output-file", Role::output},
    NvccOption{"-l", "--library", Role::library},
    NvccOption{"-L", "--library-path", Role::library_folder},
    NvccOption{"-Xlinker", "--linker-options", Role::linker},
    NvccOption{"-Xcompiler", "--compiler-options", Role::host_options},
    NvccOption{"-Xnvlink", "--nvlink-options"},
    NvccOption{"-dlto", "--dlink-time-opt", Role::option, false},
    NvccOption{"-ccbin", "--compiler-bindir"},
    NvccOption{"-cudart", "--cudart"},
    NvccOption{"-cudadevrt", "--cudadevrt"},
    NvccOption{"-arch", "--gpu-architecture"},
    NvccOption{"-code", "--gpu-code"},
    NvccOption{"-gencode", "--generate-code"},
    NvccOption{"-optf", "--options-file"},
    NvccOption{"-x", "--x"},
    NvccOption{"-arbin", "--archiver-binary"},
    NvccOption{"-shared", "--shared", Role::option, false},
    NvccOption{"-dlink", "--device-link", Role::option, false},
    NvccOption{"-nodlink", "--no-device-link", Role::option, false},
    NvccOption{"-G", "--device-debug", Role::option, false},
    NvccOption{"-c", "--compile", Role::option, false},
    NvccOption{"-dc", "--device-c", Role::option, false},
    NvccOption{"-lib", "--lib", Role::option, false},
    NvccOption{"-r", "--relocatable-link", Role::option, false},
};
// nvlink's own; it shares the rest with nvcc.
constexpr std::array kNvlinkOptions{
    NvccOption{"-arch", "--arch"},
    NvccOption{"-host-ccbin", "--host-ccbin"},
    NvccOption{"-nvvmpath", "--nvvmpath"},
    NvccOption{"-kernels-used", "--kernels-used"},
    NvccOption{"-ignore-host-info", "--ignore-host-info", Role::option, false},
    NvccOption{"-Werror", "--warning-as-error", Role::option, false},
    NvccOption{"-dlto", "--dlto", Role::option, false},
    NvccOption{"-lto", "--link-time-opt", Role::option, false},
    NvccOption{"-register-link-binaries", "--register-link-binaries"},
};
constexpr std::string_view kOtherNvccWithValue =
    "-I -D -U -O -m -t -e -MF -MT -std -rdc -odir -arbin -ldir -include -isystem -Xptxas -Xarchive -Xcudafe "
    "-Xfatbin "
    "-maxrregcount -Werror -ftz -fmad -prec-div -prec-sqrt -dopt -default-stream -keep-dir -target-dir -time "
    "-split-compile -diag-* -compress-mode -static-global-template-stub -device-entity-has-hidden-visibility "
    "--time -fdevice-time-trace --fdevice-time-trace --output-directory --std --threads --optimize --machine "
    "--include-path --system-include --define-macro --pre-include "
    "--ptxas-options --relocatable-device-code --maxrregcount --Werror --default-stream --keep-dir --diag-*";
// These start like -lNAME.
constexpr std::string_view kNvccNotLibraries = "-lineinfo -link -lto -ltoir -ldir -ldir=*";

/// nvcc splits a list at commas that are neither quoted nor escaped, and hands the parts to a shell.
Words split_nvcc_list(const std::string& list) {
  std::string line = list;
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

class Parser {
 public:
  explicit Parser(const Words& words) : words_(expand_response_files(words)) {}

  Arguments parse(DriverKind syntax) && {
    while (next_ < words_.size()) {
      const size_t start = next_;
      const std::string word = words_[next_++];
      Argument argument;
      if (!word.starts_with('-') || word == "-") {
        argument = file(word);
      } else {
        argument = any_option(syntax, word);
      }
      argument.words.assign(words_.begin() + static_cast<ptrdiff_t>(start),
                            words_.begin() + static_cast<ptrdiff_t>(next_));
      add(std::move(argument));
    }
    return std::move(arguments_);
  }

 private:
  void add(Argument argument) {
    if (argument.name == "-x" && !argument.values.empty())
      language_forced_ = argument.values.front() != "none";
    if (argument.name == "-optf") {
      splice_options_files(argument.values);
    } else if (is_value_of_last_option(argument)) {
      append(arguments_.back().words, argument.words);
    } else {
      arguments_.push_back(std::move(argument));
    }
  }

  /// An option that is not in the tables may take a value, which must not be mistaken for a missing file.
  [[nodiscard]] bool is_value_of_last_option(const Argument& argument) const {
    if (argument.role != Role::input || arguments_.empty()) return false;
    const Argument& last = arguments_.back();
    const std::string& path = argument.values.front();
    const bool is_option =
        last.role == Role::option || (last.role == Role::linker && last.values == Words{last.name});
    return is_option && last.words.size() == 1 && !matches("*=* -shared -g -O? [!-]*", last.name) &&
           !matches(kBinaries, path) && !is_file(path);
  }

  void splice_options_files(const Words& paths) {
    constexpr int kMostOptionsFiles = 100;
    for (const std::string& path : std::views::reverse(paths)) {
      if (++options_files_ > kMostOptionsFiles)
        throw InputError(path, "more than 100 options files; does it name itself?");
      const Words more = expand_response_files({"@" + path});
      words_.insert(words_.begin() + static_cast<ptrdiff_t>(next_), more.begin(), more.end());
    }
  }

  std::string take_value(const std::string& option) {
    if (next_ == words_.size())
      throw InputError("", "the link command ends at " + option + ", which needs a value");
    return words_[next_++];
  }

  [[nodiscard]] Argument file(const std::string& path) const {
    if (matches(kHeaders, path) && !language_forced_) return {.name = path};
    const bool source = language_forced_ || matches(kSources, path);
    return {.role = source ? Role::source : Role::input, .values = {path}};
  }

  Argument any_option(DriverKind syntax, const std::string& word) {
    if (syntax == DriverKind::linker) return linker_option(word);
    if (syntax == DriverKind::nvlink) {
      if (std::optional<Argument> own = listed_option(kNvlinkOptions, word)) return *own;
    }
    return syntax == DriverKind::nvcc || syntax == DriverKind::nvlink ? nvcc_option(word)
                                                                      : gnu_option(usual_spelling(word));
  }

  Argument linker_option(const std::string& word) {
    if (matches("-[lL]* -o", word)) return gnu_option(word);
    if (word == "--output") return gnu_option("-o");
    if (word.starts_with("--output=")) return {Role::output, "-o", {word.substr(word.find('=') + 1)}};
    Argument argument{Role::linker, word, {word}};
    if (linker_option_takes_value(word.substr(word.starts_with("--") ? 2 : 1)))
      argument.values.push_back(take_value(word));
    return argument;
  }

  Argument gnu_option(const std::string& word) {
    constexpr std::array<std::pair<std::string_view, Role>, 3> kJoinable{
        {{"-l", Role::library}, {"-L", Role::library_folder}, {"-o", Role::output}}};
    for (const auto& [name, role] : kJoinable) {
      if (word.starts_with(name))
        return {role, std::string(name), {word == name ? take_value(word) : word.substr(2)}};
    }
    if (word.starts_with("-Wl,")) return {Role::linker, "-Wl", split(word.substr(4), ',')};
    if (word == "-Xlinker") return {Role::linker, word, {take_value(word)}};
    if (matches(kGnuForLinker, word)) return {Role::linker, word, {word, take_value(word)}};
    if (matches("-[TzR]?* -u?* -Bstatic -Bdynamic -export-dynamic", word) &&
        !matches("-undef -unwindlib* -R[a-z]*", word))
      return {Role::linker, word, {word}};
    if (matches(kGnuWithValue, word)) return {Role::option, word, {take_value(word)}};
    if (word.starts_with("-x")) return {Role::option, "-x", {word.substr(2)}};
    return {.name = word};
  }

  std::optional<Argument> listed_option(std::span<const NvccOption> table, const std::string& word) {
    const std::string name = word.substr(0, word.find('='));
    for (const NvccOption& option : table) {
      if (name != option.name && name != option.long_name) continue;
      Argument argument{.role = option.role, .name = std::string(option.name)};
      if (!option.has_value) return argument;
      const std::string value = name == word ? take_value(word) : word.substr(name.size() + 1);
      const bool is_list =
          option.role == Role::linker || option.role == Role::host_options || option.name == "-Xnvlink";
      argument.values = is_list ? split_nvcc_list(value) : split(value, ',');
      if (option.role == Role::output || argument.values.empty()) argument.values = {value};
      return argument;
    }
    return std::nullopt;
  }

  Argument nvcc_option(const std::string& word) {
    if (std::optional<Argument> listed = listed_option(kNvccOptions, word)) return *listed;
    if (matches(kOtherNvccWithValue, word) && !matches("*=*", word))
      return {Role::option, word, {take_value(word)}};
    if (matches("-[lL]?*", word) && !matches(kNvccNotLibraries, word)) {
      return {word[1] == 'l' ? Role::library : Role::library_folder, word.substr(0, 2),
              split(word.substr(2), ',')};
    }
    // -forward-unknown-to-host-compiler hands the rest to GCC.
    return word.starts_with("-Wl,") ? gnu_option(word) : Argument{.name = word};
  }

  Words words_;
  size_t next_ = 0;
  Arguments arguments_;
  bool language_forced_ = false;
  int options_files_ = 0;
};

}  // namespace

Arguments parse_arguments(DriverKind syntax, const Words& words) { return Parser(words).parse(syntax); }

bool is_source_name(std::string_view path) { return matches(kSources, path) || matches(kHeaders, path); }

const Argument* find_option(const Arguments& arguments, std::string_view patterns) {
  for (const Argument& argument : std::views::reverse(arguments)) {
    if (matches(patterns, argument.name)) return &argument;
  }
  return nullptr;
}

Words spell_for_linker(DriverKind syntax, const Words& options) {
  if (syntax == DriverKind::linker) return options;
  if (syntax == DriverKind::nvcc) {
    // nvcc builds a shell command from these, so what a shell would act on is escaped.
    Words escaped;
    for (const std::string& option : options) {
      const std::string quoted = shell_join({option});
      escaped.push_back(quoted == option ? option : "\"" + option + "\"");
    }
    return {"-Xlinker", join(escaped, ",")};
  }
  if (!matches("*,*", join(options, ""))) return {"-Wl," + join(options, ",")};
  Words words;
  for (const std::string& option : options) append(words, Words{"-Xlinker", option});
  return words;
}

Words spell_file(DriverKind syntax, const std::string& path) {
  const std::string word = matches("[-@]*", path) ? "./" + path : path;
  const bool refused = syntax == DriverKind::nvcc && !matches("*.o *.a *.so *.cubin *.fatbin *.ptx", path);
  return refused ? spell_for_linker(syntax, {word}) : Words{word};
}

Words spell_for_host_compiler(DriverKind syntax, const std::string& option) {
  return syntax == DriverKind::nvcc ? Words{"-Xcompiler", option} : Words{option};
}

}  // namespace accdoctor
