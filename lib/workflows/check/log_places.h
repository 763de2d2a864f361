#pragma once

#include "workflows/check/placed_link.h"

namespace accdoctor {

/// Finds the links and files of a log on this machine.
class LogPlaces {
 public:
  LogPlaces(const Log& log, const Words& command, const Checker& checker);

  /// Those that may have drawn the complaint, and whose inputs are all here; the likeliest first.
  std::vector<PlacedLink> links_for(const Symptom& symptom);
  /// The programs and libraries that it may be about.
  [[nodiscard]] Words files_for(const Symptom& symptom) const;

 private:
  [[nodiscard]] Words folders_for(const Words& entered, const std::string& last) const;
  /// Null if the folder is in none, or it cannot be read.
  const Build* build_at(const std::string& folder);
  std::optional<PlacedLink> place(const Words& command, const Words& folders);
  std::optional<PlacedLink> failed_target(const Symptom& failure);
  [[nodiscard]] bool is_here(const PlacedLink& link) const;

  const Log& log_;
  const Checker& checker_;
  Words command_;
  /// Where the log may have started.
  Words starts_;
  std::map<std::string, std::optional<Build>> builds_;
  std::map<const LoggedLink*, std::optional<PlacedLink>> placed_;
};

}  // namespace accdoctor
