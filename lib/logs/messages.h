#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/text.h"

namespace accdoctor {

/// What a compiler, a linker or the loader can complain of.
enum class Complaint : uint8_t {
  undefined,
  undefined_at_load,
  hidden,
  hidden_from_library,
  library_not_named,  // only a library's own dependency defines the symbol
  duplicate,
  not_pic,
  text_relocation,
  thread_local_mismatch,
  lto_mismatch,
  no_library,
  no_needed_library,
  no_library_at_load,
  not_found_by_ldd,
  other_processor,
  no_version,
  no_module_entry,
  device_undefined,
  device_duplicate,
  device_mismatch,
  gcc_device_undefined,
  newer_than_toolkit,
  arch_skipped,
  library_skipped,
  refused_word,
  // From here on, no link or load need be at fault.
  unsupported_arch,
  ptx_newer_than_ptxas,
  extern_without_rdc,
  template_stub,
  no_routine,
  module_variable,
  region_ignored,
  compiler_crash,
  not_exported,  // dlsym fails in a library that has loaded
  gpu_error,
  // These add to the lines around them.
  in_function,
  further_file,
  compiled_for,
  step_failed,
  target_failed,  // after its messages
  edge_failed,    // ninja says it before them
  entering,
  leaving,
};

struct Message {
  Complaint kind = Complaint::undefined;
  std::string name;  // a symbol, a library, a target or a folder
  std::string file;
  std::string other;
  /// What stands before and after the message in its line.
  std::string before;
  std::string after;
};

/// The first message that is known in a line, which is in the form of sources/log_text.h. Whatever stands
/// before it, such as a time stamp or a rank, makes no difference.
std::optional<Message> read_message(std::string_view line);

/// Each line that has a message holds one of these.
Words message_cues();

}  // namespace accdoctor
