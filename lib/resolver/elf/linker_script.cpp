#include "resolver/elf/scripts.h"
#include "support/error.h"
#include "support/tokens.h"

namespace accdoctor {
namespace {

constexpr std::string_view kCommands =
    "INPUT GROUP OUTPUT OUTPUT_FORMAT OUTPUT_ARCH SEARCH_DIR SECTIONS MEMORY PHDRS VERSION ENTRY EXTERN "
    "PROVIDE "
    "PROVIDE_HIDDEN HIDDEN INCLUDE TARGET STARTUP ASSERT *_COMMON_ALLOCATION FORCE_GROUP_ALLOCATION "
    "NOCROSSREFS* INSERT REGION_ALIAS LD_FEATURE";

/// Returns whether the list ends.
bool read_inputs(Tokens& tokens, bool grouped, LinkerScript& script) {
  int depth = 0;
  do {
    const std::string_view token = tokens.next();
    if (token == "(") ++depth;
    if (token == ")") --depth;
    if (!matches("( ) , AS_NEEDED", token) && !token.empty()) {
      script.inputs.push_back(
          {.name = std::string(unquoted(token)), .as_needed = depth > 1, .grouped = grouped});
    }
  } while (depth > 0 && !tokens.done());
  return depth <= 0;
}

}  // namespace

LinkerScript read_linker_script(const Binary& file) {
  Tokens tokens(file.bytes, "(){};,=", "#");
  Tokens start = tokens;
  if (!start.done() && !matches(kCommands, start.next()) && start.next() != "=") {
    throw InputError(file.name(), "a text file, not an object, a library or a linker script");
  }
  LinkerScript script;
  for (std::string_view previous; !tokens.done();) {
    const std::string_view token = tokens.next();
    if ((token == "INPUT" || token == "GROUP") && !read_inputs(tokens, token == "GROUP", script))
      throw InputError(file.name(), "cut short (a linker script ends inside a list of inputs)");
    script.has_versions |= token == "VERSION";
    if (token == "INCLUDE") script.inputs.push_back({.name = std::string(unquoted(tokens.next()))});
    if (token == "(" && previous == "SEARCH_DIR") script.search_folders.emplace_back(unquoted(tokens.next()));
    if (token == "=" && previous != ".") script.assigned_symbols.emplace_back(unquoted(previous));
    previous = token;
  }
  return script;
}

}  // namespace accdoctor
