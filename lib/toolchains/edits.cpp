#include "toolchains/edits.h"

#include <llvm/ADT/STLExtras.h>

namespace accdoctor {
namespace {

/// The remedies of one fix, in a driver's own spelling.
struct LinkEdit {
  Words flags;                   // go right after the driver
  Words objects;                 // go before the first input
  std::vector<Words> libraries;  // go after the last input
  std::vector<size_t> removed;   // arguments of the command
  std::map<size_t, Words> replaced;
  std::string driver;
  Words device_link;
};

Words spell_options(const AddOptions& options, Tool syntax) {
  if (options.receiver == Receiver::linker) return spell_for_linker(syntax, options.words);
  if (options.receiver == Receiver::driver) return options.words;
  Words words;
  for (const std::string& option : options.words) append(words, spell_for_host_compiler(syntax, option));
  return words;
}

LinkEdit edit_for(const Remedies& remedies, Tool syntax) {
  LinkEdit edit;
  Words last;
  const auto add = llvm::makeVisitor(
      [&](const AddOptions& options) {
        append(options.after_files ? last : edit.flags, spell_options(options, syntax));
      },
      [&](const AddLibrary& library) {
        if (!library.folder.empty()) last.push_back("-L" + library.folder);
        last.push_back("-l" + library.name);
      },
      [&](const AddFolder& folder) { last.push_back("-L" + folder.path); },
      [&](const AddFile& file) {
        append(file.before_inputs ? edit.objects : last, spell_file(syntax, file.path));
      },
      [&](const DropArgument& argument) { edit.removed.push_back(argument.index); },
      [&](const ReplaceArgument& argument) {
        if (argument.index) edit.replaced[*argument.index] = argument.words;
      },
      [&](const UseDriver& driver) { edit.driver = driver.program; },
      [&](const LinkDeviceCode& link) {
        if (!link.command.empty()) edit.device_link = link.command;
      },
      [](const Recompile&) {});
  for (const Remedy& remedy : remedies) std::visit(add, remedy);
  if (!last.empty()) edit.libraries = {last};
  return edit;
}

/// The other edits are spelled for the old driver; only their files, -L and -l carry over to a new one.
LinkEdit with_plain_libraries(LinkEdit change_of_driver, const std::vector<LinkEdit>& edits) {
  const auto is_plain = [](const std::string& word) { return matches("-[lL]* [!-]*", word); };
  for (const LinkEdit& edit : edits) {
    for (const Words& library : edit.libraries) {
      if (all_of(library, is_plain)) add_unique(change_of_driver.libraries, library);
    }
  }
  return change_of_driver;
}

LinkEdit merge(const std::vector<LinkEdit>& edits) {
  LinkEdit merged;
  std::vector<Words> flags;
  for (const LinkEdit& edit : edits) {
    if (!edit.driver.empty()) return with_plain_libraries(edit, edits);
    add_unique(flags, edit.flags);
    append(merged.objects, edit.objects);
    for (const Words& library : edit.libraries) add_unique(merged.libraries, library);
    append(merged.removed, edit.removed);
    merged.replaced.insert(edit.replaced.begin(), edit.replaced.end());
    if (!edit.device_link.empty()) merged.device_link = edit.device_link;
  }
  for (const Words& group : flags) {
    const auto includes_it = [&](const Words& other) {
      return other.size() > group.size() &&
             all_of(group, [&](const std::string& word) { return contains(other, word); });
    };
    if (none_of(flags, includes_it)) append(merged.flags, group);
  }
  return merged;
}

bool is_linked_file(const Argument& argument) {
  return argument.role != Role::option && argument.role != Role::output &&
         argument.role != Role::host_options;
}

/// Leaves out each -L that the command has already.
Words without_known_folders(const std::vector<Words>& libraries, Words known) {
  Words words;
  for (const Words& library : libraries) {
    for (const std::string& word : library) {
      if (!word.starts_with("-L") || !contains(known, word)) words.push_back(word);
      known.push_back(word);
    }
  }
  return words;
}

}  // namespace

Words spell(const Remedies& remedies, Tool syntax) {
  const LinkEdit edit = edit_for(remedies, syntax);
  Words words = edit.flags;
  for (const Words& library : edit.libraries) append(words, library);
  return words;
}

LinkSteps apply_remedies(const LinkSteps& steps, const std::vector<Remedies>& fixes) {
  std::vector<LinkEdit> edits;
  edits.reserve(fixes.size());
  for (const Remedies& remedies : fixes) edits.push_back(edit_for(remedies, steps.link.driver.kind->syntax));
  const LinkEdit edit = merge(edits);
  const Command& old = steps.link;
  const std::optional<Driver> new_driver = identify_driver(edit.driver);
  LinkSteps result = steps;
  result.was_refused = false;
  Words words = edit.driver.empty() ? old.program : Words{edit.driver};
  append(words, edit.flags);
  if (!edit.device_link.empty()) {
    // A name that no build uses for anything else, beside the output, where writing is allowed.
    const std::string object = old.output() + ".dlink.o";
    Words device_link = edit.device_link;
    append(device_link, Words{"-o", object});
    result.device_link = parse_command(device_link, "");
    // It comes first, since it pulls members out of the archives and needs the CUDA runtime.
    words.push_back(object);
  }

  append(words, edit.objects);
  const auto backwards = std::views::reverse(old.arguments);
  const auto last_file = find_if(backwards, is_linked_file);
  for (size_t i = 0; i < old.arguments.size(); ++i) {
    const Argument& argument = old.arguments[i];
    if (edit.replaced.contains(i)) {
      append(words, edit.replaced.at(i));
    } else if (new_driver && !new_driver->kind->is_wrapper && !contains(edit.removed, i)) {
      for (const std::string& word :
           translate(argument, *old.driver.kind, *new_driver->kind).value_or(Words{})) {
        if (argument.role != Role::option || !contains(edit.flags, word)) words.push_back(word);
      }
    } else if (!contains(edit.removed, i)) {
      append(words, argument.words);
    }
    if (&argument == &*last_file) append(words, without_known_folders(edit.libraries, old.words()));
  }
  result.link = parse_command(words, old.driver_as);
  return result;
}

}  // namespace accdoctor
