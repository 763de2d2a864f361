#include "builds/cmake/cmake.h"
#include "builds/cmake/syntax.h"
#include "builds/text_layout.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {

ListsFacts read_lists_facts(const BuildTarget& target) {
  using Signature = ListsFacts::Signature;
  const std::string text = is_file(target.build_file) ? read_build_file(target.build_file) : "";
  ListsFacts facts;
  bool is_declared = false;
  std::optional<Signature> own;
  bool has_plain = false;
  for (const CMakeCall& call : parse_cmake(text)) {
    Words words;
    for (const CMakeArgument& argument : call.arguments) words.push_back(argument.text);
    const std::string name = words.empty() ? "" : words.front();
    if (matches("add_executable add_library", call.name) && name == target.name && !is_declared) {
      facts.line = line_number_at(text, call.begin);
      is_declared = true;
    } else if (matches("set_target_properties set_property", call.name)) {
      if (contains(words, target.name)) append(facts.properties, words);
    } else if (call.name == "target_link_libraries" && !words.empty()) {
      words.erase(words.begin());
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
