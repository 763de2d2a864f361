#include "report/rule_pages.h"

#include <algorithm>
#include <array>

#include <llvm/ADT/StringRef.h>

#include "support/error.h"

namespace accdoctor {
namespace {

constexpr std::array kPages{
#include "rule_pages.inc"
};

}  // namespace

std::string_view RulePage::summary() const {
  return llvm::StringRef(text).split("\n\n").second.split("\n\n").first;
}

std::span<const RulePage> rule_pages() { return kPages; }

const RulePage& rule_page(const std::string& rule) {
  const RulePage& nearest = *std::ranges::min_element(
      kPages, {}, [&](const RulePage& page) { return llvm::StringRef(page.rule).edit_distance(rule); });
  if (nearest.rule == rule) return nearest;
  throw InputError("", "there is no rule " + rule + "; the nearest is " + std::string(nearest.rule));
}

}  // namespace accdoctor
