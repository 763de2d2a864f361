#include "line/file_order.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "support/lists.h"
#include "support/system.h"
#include "toolchain/arguments.h"

namespace accdoctor {
namespace {

/// For each library, the others that it needs, directly or not.
using Reached = std::vector<std::set<size_t>>;

std::unordered_set<std::string_view> names_in(const Binary& file, bool (Symbol::*wanted)() const) {
  std::unordered_set<std::string_view> names;
  for (const Binary* part : file.parts()) {
    for (const Symbol& symbol : part->symbols) {
      if ((symbol.*wanted)()) names.insert(symbol.name);
    }
  }
  return names;
}

Reached find_reached(const Files& libraries) {
  // Of two definitions the one that the user named first is meant. A weak one may be in many libraries.
  std::unordered_map<std::string_view, size_t> definer;
  std::vector<std::unordered_set<std::string_view>> defined;
  for (const Binary* library : libraries) {
    defined.push_back(names_in(*library, &Symbol::is_definition));
    for (const std::string_view name : defined.back()) definer.try_emplace(name, defined.size() - 1);
  }
  Reached reached(libraries.size());
  for (size_t i = 0; i < libraries.size(); ++i) {
    for (const std::string_view name : names_in(*libraries[i], &Symbol::is_reference)) {
      const auto found = definer.find(name);
      if (found != definer.end() && !defined[i].contains(name)) reached[i].insert(found->second);
    }
  }
  for (size_t through = 0; through < libraries.size(); ++through) {
    for (size_t i = 0; i < libraries.size(); ++i) {
      if (i != through && reached[i].contains(through))
        reached[i].insert(reached[through].begin(), reached[through].end());
    }
  }
  return reached;
}

/// nvcc wants a plain input, and would link it twice if --whole-archive named it too.
Words take_every_member(const Binary& archive) {
  Words options;
  for (const Binary& member : archive.members) {
    auto symbol = std::ranges::find_if(
        member.symbols, [](const Symbol& one) { return one.defined && one.binding == Binding::global; });
    if (symbol == member.symbols.end()) symbol = std::ranges::find_if(member.symbols, &Symbol::is_definition);
    if (symbol != member.symbols.end()) options.push_back("--undefined=" + std::string(symbol->name));
  }
  return options.empty() ? options : spell_for_linker(DriverKind::nvcc, options);
}

Words words_of_group(const Files& group, DriverKind syntax, bool whole) {
  Words words;
  for (const Binary* file : group) {
    if (whole && file->kind == FileKind::archive && syntax == DriverKind::nvcc) {
      append(words, spell_file(syntax, file->path));
      append(words, take_every_member(*file));
    } else if (whole && file->kind == FileKind::archive) {
      append(words,
             spell_for_linker(syntax, {"--whole-archive", spell_file(DriverKind::gnu, file->path).front(),
                                       "--no-whole-archive"}));
    } else {
      // The output records the path of a library without a soname, and would load from this folder alone.
      const bool is_recorded =
          file->kind == FileKind::shared && file->dynamic.soname.empty() && matches("[!/]*/* -*", file->path);
      append(words, spell_file(syntax, is_recorded ? in_folder(real_path(folder_of(file->path)),
                                                               file_name(file->path))
                                                   : file->path));
    }
  }
  // nvcc puts its whole line into a group.
  if (group.size() == 1 || whole || syntax == DriverKind::nvcc) return words;
  words.insert(words.begin(), "-Wl,--start-group");
  words.emplace_back("-Wl,--end-group");
  return words;
}

}  // namespace

Words ordered_file_words(const Files& files, DriverKind syntax, bool exports_archives) {
  Words words;
  Files libraries;
  for (const Binary* file : files) {
    if (file->kind == FileKind::archive || file->kind == FileKind::shared) {
      libraries.push_back(file);
    } else {
      append(words, spell_file(syntax, file->path));
    }
  }
  const Reached reached = find_reached(libraries);
  const auto stands_before = [&](size_t user, size_t used) {
    return reached[user].contains(used) && !reached[used].contains(user);
  };
  std::vector<size_t> all(libraries.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = i;
  const auto has_no_user = [&](const std::vector<size_t>& among, size_t library) {
    return std::ranges::none_of(among, [&](size_t other) { return stands_before(other, library); });
  };
  for (std::vector<size_t> open = all; !open.empty();) {
    const size_t next =
        *std::ranges::find_if(open, [&](size_t library) { return has_no_user(open, library); });
    Files group;
    std::erase_if(open, [&](size_t other) {
      const bool belongs = other == next || (reached[next].contains(other) && reached[other].contains(next));
      if (belongs) group.push_back(libraries[other]);
      return belongs;
    });
    append(words, words_of_group(group, syntax, exports_archives && has_no_user(all, next)));
  }
  return words;
}

}  // namespace accdoctor
