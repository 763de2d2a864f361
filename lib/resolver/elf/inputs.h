#pragma once

#include "formats/file_store.h"
#include "toolchains/linker_line.h"

namespace accdoctor {

struct MissingInput {
  MissingLibrary library;
  bool implicit = false;  // the driver named it, not the user
};

struct LocatedInputs {
  std::vector<Input> files;
  std::vector<MissingInput> missing;
};

/// Finds each item as GNU ld does and replaces scripts by what they name, adding their folders and symbols to
/// `line`. `planned` stands for a file that an earlier command would make. Throws InputError for a named file
/// that is absent, unreadable or for another processor.
LocatedInputs locate_inputs(LinkerLine& line, Machine machine, FileStore& store,
                            const Binary* planned = nullptr);

/// The folders that -l searches: those of the line, then the linker's own.
Words linker_search_folders(const LinkerLine& line);

/// Adds a gap for each input that cannot be read.
void note_unread_inputs(Link& link);

}  // namespace accdoctor
