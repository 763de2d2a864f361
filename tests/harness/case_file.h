#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "support/text.h"

namespace accdoctor {

/// A line `KEY: VALUE` or `KEY SUBJECT: VALUE`. The value of `file NAME:` is the indented lines below it.
struct Entry {
  std::string key;
  std::string subject;
  std::string value;
  std::string place;  // FILE:LINE

  [[nodiscard]] std::runtime_error error(const std::string& what) const;
  /// The parts of the value between commas.
  [[nodiscard]] Words items() const;
  /// The value, without the double quotes that may keep spaces at its ends.
  [[nodiscard]] std::string text() const;
};

/// Throws at a line that is no entry, no comment and not blank, and at a key that is not one of `keys`.
/// There, "file *" is that key with any subject.
std::vector<Entry> read_entries(const std::string& path, const Words& keys);

/// The programs of the `needs` entries. Throws if nvcc is used and is not among them.
Words needs_of(const std::vector<Entry>& entries);

/// Throws if the file cannot be read.
std::string contents_of(const std::string& path);
/// Blank ones too.
Words lines_of(const std::string& text);
/// Sorted; none if there is no such folder.
Words files_below(const std::string& folder);

}  // namespace accdoctor
