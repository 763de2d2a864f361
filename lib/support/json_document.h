#pragma once

#include <sstream>

#include <nlohmann/json.hpp>

namespace accdoctor {

/// JSON of any size. To free a list, nlohmann::json allocates one as long, and so would end the program just
/// where memory has run out.
class JsonDocument {
 public:
  JsonDocument() = default;
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;
  ~JsonDocument() { empty(root_, 0); }  // NOLINT(bugprone-exception-escape): it walks only lists and objects

  /// Throws what nlohmann::json::parse does.
  void parse(std::string_view text) {
    // Only from a stream does it read into a value of ours. It then overlooks what follows that value.
    std::istringstream stream{std::string(text)};
    if (!(stream >> root_ >> std::ws).eof()) root_ = nlohmann::json::parse(text);
  }
  [[nodiscard]] const nlohmann::json& root() const { return root_; }

 private:
  static void empty(nlohmann::json& value, int depth) {
    constexpr int kDeepest = 100;
    if (!value.is_structured() || depth == kDeepest) return;
    for (nlohmann::json& part : value) empty(part, depth + 1);
    value.clear();
  }

  nlohmann::json root_;
};

}  // namespace accdoctor
