#include <fmt/format.h>

#include "output/ci.h"
#include "subcommands.h"

namespace accdoctor {

int run_explain(const std::string& rule) {
  if (!rule.empty()) {
    print(std::string(rule_page(rule).text));
    return kNothingFound;
  }
  for (const RulePage& page : rule_pages()) print(fmt::format("{:<28} {}\n", page.rule, page.summary()));
  return kNothingFound;
}

}  // namespace accdoctor
