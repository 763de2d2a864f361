#pragma once

#include "support/text.h"

namespace llvm::sys::fs {
class UniqueID;
}

// The one guard over the files that accdoctor replaces. It knows a file under any name or link.
namespace accdoctor {

/// Each reader tells it what it has opened.
void protect_read_file(const llvm::sys::fs::UniqueID& file);
bool was_read(const std::string& path);

/// What makes the file the user's own work: "a source file". Empty if it is none, or does not exist.
std::string why_precious(const std::string& path);

/// Throws InputError for a file whose suffix and contents are both not a report's.
void require_old_report(const std::string& path);
/// Throws InputError if a report may not take this file's place. Nor may `words` name it, whole or in a part
/// such as -Wl,-T,FILE or @FILE.
void require_replaceable(const std::string& path, const Words& words = {});

}  // namespace accdoctor
