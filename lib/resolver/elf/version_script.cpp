#include <fnmatch.h>

#include "abi/symbol_name.h"
#include "resolver/elf/scripts.h"
#include "support/error.h"
#include "support/tokens.h"

namespace accdoctor {

void VersionScript::read(const Binary& file, const Linker& linker) {
  if (file.kind != FileKind::other) throw InputError(file.name(), "not a version script or a dynamic list");
  Entry scope{.file = &file};
  int depth = 0;
  std::string_view previous;
  for (Tokens tokens(file.bytes, "{};", "#"); !tokens.done();) {
    llvm::StringRef token = tokens.next();
    if (token == "}" && depth == 0 && linker.has(Habit::stops_at_stray_brace)) return;
    if (token == "{" && depth == 0) {
      if (!matches("; }", previous) && !previous.empty()) versions_.emplace_back(previous);
      scope.local = false;
    }
    depth += static_cast<int>(token == "{") - static_cast<int>(token == "}");
    if (token == "}") scope.demangled = false;
    previous = token;
    if (depth == 0 || matches("{ } ; :", token)) continue;
    // The colon may stand apart, or touch the next name.
    if (matches("global local global:* local:*", token) && !token.contains("::")) {
      scope.local = token.starts_with("local");
      token = token.split(':').second;
    }
    if (token == "extern") {
      scope.demangled = unquoted(tokens.next()) == "C++";
    } else if (!token.empty()) {
      scope.pattern = unquoted(token);
      scope.exact = token.starts_with("\"") || token.find_first_of("*?[") == llvm::StringRef::npos;
      add(scope);
    }
  }
  if (depth != 0) throw InputError(file.name(), "a version script whose braces do not match");
}

void VersionScript::add(Entry entry) {
  demangles_ |= entry.demangled;
  if (!entry.exact) {
    patterns_.push_back(entries_.size());
  } else if (const auto [known, is_new] = by_name_.try_emplace(entry.pattern, entries_.size());
             !entry.local) {
    known->second = entries_.size();
  }
  entries_.push_back(std::move(entry));
}

const VersionScript::Entry* VersionScript::find(std::string_view symbol) const {
  if (entries_.empty()) return nullptr;
  const std::string plain(symbol);
  const std::string readable = demangles_ && symbol.starts_with("_Z") ? demangle(symbol) : plain;
  for (const std::string& name : {plain, readable}) {
    if (const auto exact = by_name_.find(name); exact != by_name_.end()) return &entries_[exact->second];
  }
  const auto rank = [](const Entry& entry) { return std::pair(entry.pattern != "*", !entry.local); };
  const Entry* best = nullptr;
  for (const size_t index : patterns_) {
    const Entry& entry = entries_[index];
    if (fnmatch(entry.pattern.c_str(), (entry.demangled ? readable : plain).c_str(), 0) != 0) continue;
    if (best == nullptr || rank(entry) > rank(*best)) best = &entry;
  }
  return best;
}

}  // namespace accdoctor
