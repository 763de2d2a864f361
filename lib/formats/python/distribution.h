#pragma once

#include "support/text.h"

namespace accdoctor::python {

struct Requirement {
  std::string name;  // in its comparable form
  std::string text;  // "torch (==2.11.0)", without its marker
  /// It is for an extra, or under a condition other than Linux.
  bool is_optional = false;
};

/// What pip has installed under one name, as its NAME-VERSION.dist-info folder tells.
struct Distribution {
  std::string name;
  std::string version;
  std::string folder;

  /// "torch 2.11.0".
  [[nodiscard]] std::string title() const { return name + " " + version; }
  [[nodiscard]] std::vector<Requirement> requirements() const;
  /// Whether pip has installed it by its name, and not from a folder, a file or a URL.
  [[nodiscard]] bool is_from_index() const;
  /// The text of its RECORD, which has a line for each file.
  [[nodiscard]] std::string record() const;
};

std::vector<Requirement> read_requirements(std::string_view metadata);
std::vector<Distribution> distributions_in(const std::string& folder);

}  // namespace accdoctor::python
