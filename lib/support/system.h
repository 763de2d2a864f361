#pragma once

#include "support/context.h"

namespace accdoctor {

std::string file_name(std::string_view path);
/// "." for a bare name.
std::string folder_of(std::string_view path);
std::string in_folder(std::string_view folder, std::string_view name);
/// It keeps a symbolic link as its last part, where the loader would take $ORIGIN from.
std::string absolute_path(std::string_view path);
/// Absolute, with symbolic links resolved as far as the path exists.
std::string real_path(std::string_view path);
/// From `folder` if it lies below that, and otherwise its real path.
std::string path_within(std::string_view path, std::string_view folder);
bool is_same_file(std::string_view one, std::string_view other);
bool exists(std::string_view path);
bool is_file(std::string_view path);
/// False unless both exist.
bool is_newer_than(std::string_view path, std::string_view other);
/// Whether it starts as an object, a library or another compiled file does.
bool has_binary_magic(std::string_view path);
bool is_folder(std::string_view path);
/// A device, a pipe or a folder: it exists, and no file can take its place.
bool is_irregular(std::string_view path);
/// The paths in `folder` whose names match one of `patterns`, sorted.
Words list_folder(std::string_view folder, std::string_view patterns);

/// The same for all that lies below it, in any order.
Words list_tree(std::string_view folder, std::string_view patterns);
/// The program that a shell would run for `name`.
std::optional<std::string> find_program(const std::string& name);

/// Makes or replaces a file. Throws InputError if it cannot be written.
void write_file(const std::string& path, std::string_view bytes);

std::string host_name();
/// accdoctor's own file.
std::string own_path();

}  // namespace accdoctor
