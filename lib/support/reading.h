#pragma once

#include <functional>

#include "support/text.h"

namespace accdoctor {

/// Reads a file, a pipe or, for "-", standard input. Throws InputError for a folder, a device, and a pipe
/// that nothing writes to.
void read_in_pieces(const std::string& path, const std::function<void(std::string_view)>& take);
/// The same, but what gzip has packed comes unpacked.
void unpack_in_pieces(const std::string& path, const std::function<void(std::string_view)>& take);
/// All of it. Refuses more than 1 GiB.
std::string read_file(const std::string& path);
/// The same for text that a person saved. Refuses more than 16 MiB.
std::string read_text_file(const std::string& path);
/// The same for a makefile, a meson.build or their kin, whose tokens take a hundred times the memory. Refuses
/// more than 4 MiB.
std::string read_build_file(const std::string& path);

/// The same for a source that a file only names: empty where it is absent, no plain file, too large or
/// unreadable.
std::string read_source(const std::string& path);

/// Does the reading, and names the file if memory runs out.
void within_memory(const std::string& path, const std::function<void()>& read);

}  // namespace accdoctor
