#include <utility>

#include "gpu/recipe.h"
#include "support/response_files.h"
#include "support/system.h"

namespace accdoctor {
namespace {

// Instrumentation would write files, or keep the shared object from loading.
constexpr std::string_view kOwnOptions =
    "-shared -x -Werror* -dc -rdc* -include -p -pg --coverage -fprofile* -fsanitize*";
constexpr std::string_view kProgramOptions =
    "-static -static-pie -pie -no-pie -fPIE -fpie -fno-pie -fno-PIE -fno-pic";
constexpr std::string_view kLinkerOptions =
    "-rpath* --rpath* -R* -L* --as-needed --no-as-needed -Bstatic -Bdynamic --start-group --end-group -( -) "
    "--*-new-dtags -z* --gc-sections --no-undefined --push-state --pop-state";
constexpr std::string_view kWithValue = "-rpath --rpath -rpath-link --rpath-link -R -L -z";
constexpr std::string_view kNvhpcStartUp =
    "acc_init_link_*.o cuda_init_register_end.o trace_init.o initmp.o nvhpc.ld pgi.ld";

bool is_toolchains_file(const std::string& path) {
  return matches(kNvhpcStartUp, file_name(path)) ||
         (matches("lib*", file_name(path)) && !path.ends_with(".o") && is_compiler_library(path) &&
          !is_interposer(path));
}

bool is_toolchains_library(const std::string& name) {
  return is_toolchains_file(name.starts_with(':') ? name.substr(1) : "lib" + name + ".so");
}

class Filter {
 public:
  Filter(Tool syntax, bool shared) : syntax_(syntax), shared_(shared) {}

  Words keep(const Argument& argument) {
    switch (argument.role) {
      case Role::input:
        return is_toolchains_file(argument.values.front()) ? argument.words : Words{};
      case Role::library:
        return keep_libraries(argument);
      case Role::linker:
        return keep_for_linker(argument);
      case Role::host_options:
        return keep_for_host_compiler(argument);
      case Role::library_folder:
        return argument.words;
      case Role::option:
        return keeps_option(argument.name) ? argument.words : Words{};
      case Role::source:
      case Role::output:
        break;
    }
    return {};
  }

 private:
  [[nodiscard]] bool keeps_option(const std::string& name) const {
    return name.starts_with('-') && !matches(kOwnOptions, name) &&
           !(shared_ && matches(kProgramOptions, name));
  }

  static Words keep_libraries(const Argument& argument) {
    Words words;
    for (const std::string& name : argument.values) {
      if (is_toolchains_library(name)) words.push_back("-l" + name);
    }
    return words;
  }

  Words keep_for_linker(const Argument& argument) {
    Words values;
    for (const std::string& value : expand_linker_words(argument.values)) {
      const bool is_value = std::exchange(awaits_value_, matches(kWithValue, value));
      const bool is_kept = value.starts_with("-l")
                               ? is_toolchains_library(value.substr(2))
                               : matches(kLinkerOptions, value) || is_toolchains_file(value);
      if (is_value || is_kept) values.push_back(value);
    }
    if (values == argument.values) return argument.words;
    return values.empty() ? values : spell_for_linker(syntax_, values);
  }

  [[nodiscard]] Words keep_for_host_compiler(const Argument& argument) const {
    Filter inner(Tool::compiler, shared_);
    Words kept;
    for (const Argument& passed : parse_arguments(Tool::compiler, argument.values))
      append(kept, inner.keep(passed));
    if (kept == argument.values) return argument.words;
    Words words;
    for (const std::string& word : kept) append(words, Words{"-Xcompiler", "\"" + word + "\""});
    return words;
  }

  Tool syntax_;
  bool shared_;
  bool awaits_value_ = false;
};

}  // namespace

Command link_with_flags_of(const Command& given, const Words& objects, bool shared,
                           const std::string& output) {
  Filter filter(given.driver.kind->syntax, shared);
  Words before;
  Words after;
  bool is_past_first_file = false;
  for (const Argument& argument : given.arguments) {
    const Words kept = filter.keep(argument);
    // The objects take the place of the user's first, so that the libraries keep their order to them.
    is_past_first_file |= argument.role == Role::source || argument.role == Role::library ||
                          (argument.role == Role::input && kept.empty());
    append(is_past_first_file ? after : before, kept);
  }
  Words words = given.program;
  if (shared) words.emplace_back("-shared");
  for (const Words& part : {before, objects, after, Words{"-o", output}}) append(words, part);
  return parse_command(words, given.unknown_wrapper ? given.driver.program : "");
}

Words added_words(const Command& before, const Command& after) {
  Words words;
  for (const Argument& argument : after.arguments) {
    if (argument.role != Role::input && !contains(before.arguments, argument.words, &Argument::words))
      append(words, argument.words);
  }
  return words;
}

}  // namespace accdoctor
