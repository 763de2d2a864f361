#include "rules/finding.h"

#include <array>

namespace accdoctor {

Finding unchecked(const std::string& file, std::string message) {
  return {.rule = "not-checked",
          .severity = Severity::note,
          .fails_at = Stage::none,
          .message = std::move(message),
          .files = {file}};
}

std::string without_member(const std::string& file) {
  return file.ends_with(')') ? file.substr(0, file.rfind('(')) : file;
}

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
