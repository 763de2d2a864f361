#pragma once

#include <initializer_list>

#include "findings/symptom.h"

namespace accdoctor {

class Diagnosis;
struct TextDiagnosis;

/// What the probe can see that shows a predicted fault to be none.
enum class Observation : uint8_t { nothing, images_load, regions_run, clean_run };

/// One cause of failure. Other code asks for its traits, and never compares its id.
struct Rule {
  std::string_view id;
  /// Each takes the symptoms that it explains, from a resolved link or from a tool's words alone.
  void (*from_files)(Diagnosis&) = nullptr;
  void (*from_text)(TextDiagnosis&) = nullptr;
  /// The same for what is so certain that it goes before all rules.
  void (*first_from_files)(Diagnosis&) = nullptr;
  void (*first_from_text)(TextDiagnosis&) = nullptr;

  /// The complaints and the GPU's error codes that any finding of it accounts for.
  std::initializer_list<Complaint> answers;
  std::initializer_list<int> answers_errors;
  Observation refuted_by = Observation::nothing;
  bool leaves_gpu_no_image = false;
  /// The program that loads a library may define what this finds missing.
  bool host_may_supply = false;
  bool shows_in_one_object = false;
  /// Its repair adds what the files need, and leaves the user's choices as they are.
  bool only_adds = false;

  /// The device code is there, but for another GPU or driver.
  [[nodiscard]] bool is_about_targets() const { return refuted_by == Observation::images_load; }
};

}  // namespace accdoctor
