#include "check/ignores.h"

#include <algorithm>

#include <fnmatch.h>

#include "names/symbol_name.h"
#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

bool fits(const std::string& pattern, const std::string& text, int flags = 0) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), flags) == 0;
}

bool has_symbol(const Words& patterns, const std::string& symbol) {
  const std::string readable = demangle(symbol);
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fits(pattern, symbol) || fits(pattern, readable) ||
           fits(pattern, readable.substr(0, readable.find('(')));
  });
}

bool has_file(const Words& patterns, const std::string& given) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    if (pattern.find('/') == std::string::npos) {
      return std::ranges::any_of(split(path_within(given, "."), '/'),
                                 [&](const std::string& part) { return fits(pattern, part); });
    }
    const std::string whole = pattern.starts_with('*') ? pattern : real_path(pattern);
    return fits(whole.ends_with('/') ? whole.substr(0, whole.size() - 1) : whole, real_path(given),
                FNM_LEADING_DIR);
  });
}

/// Its file, or the source of each use.
bool has_path(const Words& patterns, const Finding& finding) {
  const auto has = [&](const std::string& file) {
    return !file.empty() && has_file(patterns, in_folder(finding.origin.folder, file));
  };
  const auto is_used_there = [&](const FindingSymbol& symbol) {
    return !symbol.referenced_by.empty() && std::ranges::all_of(symbol.referenced_by, has, &Place::source);
  };
  return has(without_member(finding.files.front())) ||
         (!finding.symbols.empty() && std::ranges::all_of(finding.symbols, is_used_there));
}

}  // namespace

void drop_ignored(Report& report, const Ignores& ignores) {
  std::erase_if(report.findings, [&](const Finding& finding) {
    const auto is_ignored = [&](const FindingSymbol& symbol) {
      return has_symbol(ignores.symbols, symbol.name);
    };
    return contains(ignores.rules, finding.rule) || has_path(ignores.paths, finding) ||
           (!finding.symbols.empty() && !ignores.symbols.empty() &&
            std::ranges::all_of(finding.symbols, is_ignored));
  });
}

}  // namespace accdoctor
