#include "rules/finding.h"

#include <array>

namespace accdoctor {

std::string_view to_string(Severity severity) {
  return std::array{"note", "warning", "error"}.at(static_cast<size_t>(severity));
}

std::string_view to_string(Stage stage) {
  return std::array{"", "link", "load", "run"}.at(static_cast<size_t>(stage));
}

std::string_view to_string(FixKind kind) {
  return std::array{"link", "compile", "source", "environment"}.at(static_cast<size_t>(kind));
}

std::string_view to_string(Confidence confidence) {
  return std::array{"documented", "derived", "verified"}.at(static_cast<size_t>(confidence));
}

}  // namespace accdoctor
