#include "rules/library_fixes.h"

#include <fmt/format.h>

#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {

Words library_words(const Diagnosis& diagnosis, const Provider& provider) {
  const std::string stem(library_stem(provider.path));
  const bool name_is_taken = std::ranges::any_of(diagnosis.link.inputs, [&](const Input& input) {
    return input.searched && library_stem(input.file->path) == stem;
  });
  // A -L of that folder would put its C library before the one of the compiler's sysroot.
  const bool is_other_systems = provider.needs_folder &&
                                is_file(in_folder(folder_of(provider.path), "libc.so")) &&
                                diagnosis.link.plan.derived && diagnosis.syntax() != DriverKind::linker;
  if (name_is_taken || is_other_systems || !matches("lib*.so lib*.a", file_name(provider.path)))
    return spell_file(diagnosis.syntax(), provider.path);
  Words words;
  if (provider.needs_folder) words.push_back("-L" + folder_of(provider.path));
  words.push_back("-l" + stem);
  return words;
}

bool names_one_file(const Link& link, const Input& input) {
  if (!link.command || !input.argument) return false;
  const Argument& argument = link.command->arguments.at(*input.argument);
  return argument.role != Role::linker && argument.role != Role::host_options && argument.values.size() == 1;
}

Words keep_library_words(const Diagnosis& diagnosis, const std::string& spelling) {
  return spell_for_linker(diagnosis.syntax(), {"--push-state", "--no-as-needed", spelling, "--pop-state"});
}

std::optional<Fix> take_off_link(const Diagnosis& diagnosis, std::string_view patterns) {
  if (!diagnosis.link.command) return std::nullopt;
  LinkEdit edit;
  Words words;
  for (const Argument& argument : diagnosis.link.command->arguments) {
    const bool is_passed_on = argument.role == Role::host_options && argument.values.size() == 1;
    if (!argument.index || !matches(patterns, is_passed_on ? argument.values.front() : argument.name))
      continue;
    edit.removed.push_back(*argument.index);
    append(words, argument.words);
  }
  if (words.empty()) return std::nullopt;
  Fix fix{.description = fmt::format("take {} off the link", shell_join(words)), .edit = edit};
  if (!matches("*-fuse-ld=*", join(words, " "))) return fix;
  for (const LinkerWord& word : diagnosis.link.plan.linker_words) {
    if (!word.argument || (is_known_to_gnu_ld(word.text) && !word.text.starts_with('@'))) continue;
    return Fix{.description = fmt::format("{}, and whatever GNU ld does not know, such as {}",
                                          fix.description, word.text)};
  }
  return fix;
}

std::vector<Fix> add_to_link(const Diagnosis& diagnosis, const Files& users, const LinkEdit& edit,
                             Confidence confidence) {
  Words words = edit.flags;
  for (const Words& library : edit.libraries) append(words, library);
  Files finished;
  std::ranges::copy_if(users, std::back_inserter(finished),
                       [](const Binary* file) { return file->is_linked(); });

  std::vector<Fix> fixes;
  if (!finished.empty()) {
    fixes.push_back({.description = fmt::format("link {} again, with {} after its objects",
                                                listing(names_of(finished)), shell_join(words)),
                     .confidence = confidence});
  }
  if (diagnosis.link.subject != Subject::finished_file) {
    fixes.push_back({.description = fmt::format("add {} to {} link", shell_join(words),
                                                finished.empty() ? "the" : "this"),
                     .confidence = confidence,
                     .edit = edit});
  }
  return fixes;
}

}  // namespace accdoctor
