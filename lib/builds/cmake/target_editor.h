#pragma once

#include "builds/cmake/outline.h"

namespace accdoctor {

/// Edits the commands about one definition of a target. It makes one edit, which outdates its outline.
/// Each function may throw UncertainPlace.
class TargetEditor {
 public:
  TargetEditor(const ListsOutline& outline, const BuildTarget& target, const Statement& definition,
               BuildFiles& files);

  /// As the last command that sets it spells it; empty if none does.
  [[nodiscard]] std::string property(const std::string& name) const;
  void set_property(const std::string& name, const std::string& value);

  /// How many of the target's commands' arguments are spelt so.
  [[nodiscard]] size_t count(const std::string& item) const;
  /// Whether those of its commands have a word that matches.
  [[nodiscard]] bool has_word(std::string_view commands, std::string_view patterns) const;
  /// `must_be_last` is for one that has to follow those in later branches too.
  void add_library(const std::string& item, bool must_be_last);
  /// For target_link_options and target_link_directories.
  void add_item(const std::string& command, const std::string& scope, const std::string& item);
  /// Takes it out of the target's link commands. False if they do not have it.
  bool drop(const std::string& word);

  /// The find_package that is sure to have run before the item is listed; null if there is none.
  [[nodiscard]] const Statement* finder_of(const std::string& package, const std::string& item) const;
  /// Adds one before the command that lists the item.
  void find_package(const std::string& package, const std::string& item);
  /// Unless the target's folder has it. `is_in_build` tells whether any folder has.
  void enable_language(const std::string& language, bool is_in_build);

 private:
  using Statements = std::vector<const Statement*>;
  enum class Signature : uint8_t { keyword, plain, unknown };

  [[nodiscard]] bool names_target(const Statement& statement) const;
  [[nodiscard]] bool may_name_target(const Statement& statement) const;
  [[nodiscard]] Statements own_calls(std::string_view commands) const;
  [[nodiscard]] Statements setters_of(const std::string& name) const;
  /// The last command that sets this list property anew, or else the definition.
  [[nodiscard]] const Statement& start_of(const std::string& list) const;
  [[nodiscard]] bool is_condition(const Frame& frame) const;
  [[nodiscard]] bool runs_with(const Statement& statement, const Statement& other) const;
  [[nodiscard]] bool is_editable(const Statement& statement) const;
  [[nodiscard]] const Statement* last_editable(const Statements& statements) const;
  [[nodiscard]] const Statement& user_of(const std::string& item) const;
  [[nodiscard]] Signature signature() const;

  [[nodiscard]] std::string spelling(const Statement& statement, size_t first, size_t last) const;
  [[nodiscard]] std::string styled(const std::string& command, const std::string& arguments) const;
  void extend(const Statement& statement, const std::string& scope, const std::string& item);
  void add_call(const Statement& after, const std::string& command, const std::string& before_name,
                const std::string& after_name);

  const ListsOutline& outline_;
  const BuildTarget& target_;
  const Statement& definition_;
  BuildFiles& files_;
  /// All that may run after the definition.
  Statements later_;
};

}  // namespace accdoctor
