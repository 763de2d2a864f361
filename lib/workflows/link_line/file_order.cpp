#include <unordered_map>

#include <llvm/ADT/BitVector.h>

#include "support/system.h"
#include "workflows/link_line/needs.h"

namespace accdoctor {
namespace {

/// For each library, the others that it needs, directly or not.
using Reached = std::vector<llvm::BitVector>;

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
  Reached reached(libraries.size(), llvm::BitVector(libraries.size()));
  for (size_t i = 0; i < libraries.size(); ++i) {
    for (const std::string_view name : names_in(*libraries[i], &Symbol::is_reference)) {
      const auto found = definer.find(name);
      if (found != definer.end() && !defined[i].contains(name)) reached[i].set(found->second);
    }
  }
  for (size_t through = 0; through < libraries.size(); ++through) {
    for (size_t i = 0; i < libraries.size(); ++i) {
      if (i != through && reached[i].test(through)) reached[i] |= reached[through];
    }
  }
  return reached;
}

/// nvcc wants a plain input, and would link it twice if --whole-archive named it too.
Words take_every_member(const Binary& archive) {
  Words options;
  for (const Binary& member : archive.members) {
    auto symbol = find_if(member.symbols,
                          [](const Symbol& one) { return one.defined && one.binding == Binding::global; });
    if (symbol == member.symbols.end()) symbol = find_if(member.symbols, &Symbol::is_definition);
    if (symbol != member.symbols.end()) options.push_back("--undefined=" + std::string(symbol->name));
  }
  return options.empty() ? options : spell_for_linker(Tool::nvcc, options);
}

Words words_of_group(const Files& group, Tool syntax, bool whole) {
  Words words;
  for (const Binary* file : group) {
    if (whole && file->kind == FileKind::archive && syntax == Tool::nvcc) {
      append(words, spell_file(syntax, file->path));
      append(words, take_every_member(*file));
    } else if (whole && file->kind == FileKind::archive) {
      append(words,
             spell_for_linker(syntax, {"--whole-archive", spell_file(Tool::compiler, file->path).front(),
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
  if (group.size() == 1 || whole || syntax == Tool::nvcc) return words;
  words.insert(words.begin(), "-Wl,--start-group");
  words.emplace_back("-Wl,--end-group");
  return words;
}

}  // namespace

Words ordered_file_words(const Files& files, Tool syntax, bool exports_archives) {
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
    return reached[user].test(used) && !reached[used].test(user);
  };
  std::vector<size_t> all(libraries.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = i;
  std::vector<size_t> users(all.size());
  for (const size_t library : all)
    users[library] = std::ranges::count_if(all, [&](size_t other) { return stands_before(other, library); });
  std::vector<size_t> open_users = users;
  for (std::vector<size_t> open = all; !open.empty();) {
    const size_t next = *find_if(open, [&](size_t library) { return open_users[library] == 0; });
    Files group;
    std::erase_if(open, [&](size_t other) {
      if (other != next && (!reached[next].test(other) || !reached[other].test(next))) return false;
      group.push_back(libraries[other]);
      for (const size_t used : all) open_users[used] -= stands_before(other, used) ? 1 : 0;
      return true;
    });
    append(words, words_of_group(group, syntax, exports_archives && users[next] == 0));
  }
  return words;
}

}  // namespace accdoctor
