#pragma once

#include "findings/finding.h"
#include "formats/file_store.h"
#include "toolchains/resolution.h"

namespace accdoctor {

/// What puts this library on the user's line: its name where -l would find it, else its path.
Remedy add_library(const Link& link, const Provider& provider);
/// Keeps a shared library in the output, although --as-needed would drop it.
AddOptions keep_library(const std::string& spelling, bool after_files);
Recompile recompile(CompileNeed need, const Files& objects);
/// Those of its objects that can be read.
Files objects_of(const Recompile& remedy, FileStore& store);

/// Whether the argument that brings this input holds nothing else, and so can be removed.
bool names_one_file(const Link& link, const Input& input);

/// The fix that removes the user's options of these names, if the command has any that stand alone.
std::optional<Fix> take_off_link(const Link& link, std::string_view patterns);

/// The fixes that add to a link: to that of each shared library among `users`, which is where it belongs, and
/// to the command that is checked.
std::vector<Fix> add_to_link(const Link& link, const Files& users, const Remedies& remedies,
                             Confidence confidence = Confidence::derived);

/// The fixes that bring a runtime which needs no driver of its own. `provider` is its library on this
/// machine, or null.
std::vector<Fix> link_runtime(const Link& link, const Runtime& owner, const Files& users,
                              const Provider* provider);

}  // namespace accdoctor
