#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include "support/lists.h"

namespace accdoctor {

/// An argument vector, or any other list of words.
using Words = std::vector<std::string>;

/// A release such as CUDA 13.0 or NVHPC 23.1.
struct Version {
  int major = 0;
  int minor = 0;
  auto operator<=>(const Version&) const = default;
};

/// Reads the `MAJOR.MINOR` that `text` starts with.
std::optional<Version> parse_version(std::string_view text);
std::string to_string(Version version);

/// Whether `name` matches one of the space-separated shell patterns.
bool matches(std::string_view patterns, std::string_view name);

/// Splits at `separator` and drops empty parts.
Words split(std::string_view text, char separator);
std::string join(const Words& words, std::string_view separator);
std::string lower(std::string_view text);
std::string replaced(std::string_view text, std::string_view part, std::string_view by);
/// Without its spaces.
std::string squeezed(std::string_view text);

/// "a", "a and b", "a, b, c and 4 more".
std::string listing(const Words& names);
/// The one of `names`, which must not be empty, that the fewest edits make of `wanted`.
std::string nearest_name(const Words& names, std::string_view wanted);

/// The decimal number that `text` starts with; 0 if there is none.
int64_t leading_number(std::string_view text);

/// "1 symbol", "2 symbols".
std::string counted(size_t count, std::string_view noun);

/// Splits a command line by its quotes and backslashes, and expands nothing.
Words shell_split(std::string_view line);
/// A line that a shell turns back into exactly these words.
std::string shell_join(const Words& words);

/// Takes colours, carriage returns, a byte order mark and no-break spaces out of saved or pasted output.
std::string without_terminal_codes(std::string_view text);
/// Escapes what a terminal would act on, and bytes that are not UTF-8.
std::string printable(std::string_view text);

}  // namespace accdoctor
