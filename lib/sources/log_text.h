#pragma once

#include <bitset>
#include <functional>
#include <string>
#include <string_view>

namespace accdoctor {

/// Cuts a stream into lines at each line feed or carriage return, whatever pieces it comes in.
class LineSplitter {
 public:
  /// A longer line is cut off there.
  static constexpr size_t kLongestLine = size_t{8} << 20;
  using Take = std::function<void(std::string_view line, size_t number)>;

  explicit LineSplitter(Take take) : take_(std::move(take)) {}
  void feed(std::string_view bytes);
  void finish() { end_line({}); }

 private:
  void end_line(std::string_view rest);

  Take take_;
  std::string started_;
  size_t number_ = 0;
};

/// Tells at little cost that a line holds none of some texts. It may let other lines through.
class CueFilter {
 public:
  /// A cue has at least 7 characters.
  void add(std::string_view cue);
  /// Also true for a line with escape codes or other than ASCII, which may hide a cue.
  [[nodiscard]] bool may_match(std::string_view line) const;

 private:
  std::bitset<size_t{1} << 18> pieces_;
};

/// Without colours, and with the straight quotes that a forum has curled.
std::string plain_line(std::string_view line);
/// A plain line with one kind of quote, single spaces, and only UTF-8.
std::string message_form(std::string_view plain);

}  // namespace accdoctor
