#include "builds/cmake/cmake.h"
#include "support/reading.h"
#include "support/system.h"
#include "support/tokens.h"

namespace accdoctor {
namespace {

Words rest_of_command(Tokens& tokens) {
  Words words;
  for (std::string_view word = tokens.next(); word != ")" && !tokens.done(); word = tokens.next())
    words.emplace_back(unquoted(word));
  return words;
}

}  // namespace

ListsFacts read_lists_facts(const BuildTarget& target) {
  using Signature = ListsFacts::Signature;
  const std::string text = is_file(target.build_file) ? read_text_file(target.build_file) : "";
  ListsFacts facts;
  bool is_declared = false;
  std::optional<Signature> own;
  bool has_plain = false;
  Tokens tokens(text, "()", "#");
  for (std::string_view command; !tokens.done();) {
    const std::string_view token = tokens.next();
    if (token != "(") {
      command = token;
      continue;
    }
    const std::string_view name = unquoted(tokens.next());
    if (matches("add_executable add_library", lower(command)) && name == target.name && !is_declared) {
      facts.line = 1 + std::count(text.data(), std::to_address(command.begin()), '\n');
      is_declared = true;
    } else if (matches("set_target_properties set_property", lower(command))) {
      Words words = rest_of_command(tokens);
      words.emplace(words.begin(), name);
      if (contains(words, target.name)) append(facts.properties, words);
    } else if (lower(command) == "target_link_libraries") {
      const Words words = rest_of_command(tokens);
      const bool is_plain =
          words.empty() || !matches("PRIVATE PUBLIC INTERFACE LINK_PRIVATE LINK_PUBLIC", words.front());
      has_plain |= is_plain;
      if (name != target.name) continue;
      own = is_plain ? Signature::plain : Signature::keyword;
      append(facts.libraries, words);
    }
  }
  facts.signature = own.value_or(has_plain || !is_declared ? Signature::unknown : Signature::keyword);
  return facts;
}

}  // namespace accdoctor
