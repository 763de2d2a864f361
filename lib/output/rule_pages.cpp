#include "output/ci.h"

namespace accdoctor {
namespace {

constexpr std::array kPages{
#include "rule_pages.inc"

};

}  // namespace

std::string_view RulePage::summary() const {
  return llvm::StringRef(text).split("\n\n").second.split("\n\n").first;
}

std::string RulePage::without_example() const {
  const auto [before, rest] = llvm::StringRef(text).split("\n## Example");
  return before.str() + rest.substr(rest.find("\n## ")).str();
}

std::span<const RulePage> rule_pages() { return kPages; }

const RulePage& rule_page(const std::string& rule) {
  const auto* page = std::ranges::find(kPages, rule, &RulePage::rule);
  if (page != kPages.end()) return *page;
  Words rules;
  for (const RulePage& one : kPages) rules.emplace_back(one.rule);
  throw InputError("", "there is no rule " + rule + "; the nearest is " + nearest_name(rules, rule));
}

}  // namespace accdoctor
