#pragma once

#include "formats/binary.h"

namespace accdoctor {

class FileStore;

bool is_text(std::string_view bytes);
/// Fills in `file` from its bytes, for every kind but archives: no linker looks into one that is a member.
void read_part(Binary& file, FileStore& store);
/// Throws the InputError that says what it is instead.
[[noreturn]] void refuse_foreign(const Binary& file);

}  // namespace accdoctor
