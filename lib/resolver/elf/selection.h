#pragma once

#include <span>

#include "resolver/elf/symbol_table.h"

namespace accdoctor {

// Each enters into `table` the objects, archive members and shared libraries that its linker would take.

/// GNU ld and gold: an archive serves only what is missing when it is reached.
void select_in_order(std::span<Input> inputs, SymbolTable& table);
/// lld: an archive's symbols stay on offer to all later files.
void select_lazily(std::span<Input> inputs, SymbolTable& table);
/// mold: each name goes to its best definition on the whole line, and the files that are reached from the
/// objects stay.
void select_by_rank(std::span<Input> inputs, SymbolTable& table);

}  // namespace accdoctor
