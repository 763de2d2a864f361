#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fix/aside.h"
#include "fix/scratch.h"
#include "rules/finding.h"
#include "sources/compile_database.h"

namespace accdoctor {

/// An object, and the command that builds it as the link needs it.
struct Recompilation {
  std::string object;
  PlacedCommand command;
  Words added;
  /// For a member: the command that then puts it into its archive.
  Words archive_command;
};

/// Compiles objects again into the scratch folder, with their own commands and further options.
class Recompiler {
 public:
  /// `database_path` is empty to look for the file.
  Recompiler(const std::string& database_path, Scratch& scratch);

  /// Returns whether it built anything anew. Says in `notes` why it could not.
  bool meet(const CompileNeed& need, const Binary& object, Words& notes);

  [[nodiscard]] const std::vector<Recompilation>& compiles() const { return compiles_; }
  [[nodiscard]] const StandIns& stand_ins() const { return stand_ins_; }

 private:
  std::optional<Recompilation> known_command(const Binary& object, Words& notes);
  void stand_in_for(const Binary& object, const std::string& built);

  Scratch& scratch_;
  std::optional<std::string> database_path_;
  std::optional<CompileDatabase> database_;
  std::vector<Recompilation> compiles_;
  StandIns stand_ins_;
};

}  // namespace accdoctor
