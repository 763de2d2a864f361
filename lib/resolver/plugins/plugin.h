#pragma once

#include "resolver/loader/loader.h"

namespace accdoctor {

inline constexpr std::string_view kPythonApi = "Py[A-Z_]* _Py[A-Z_]*";

/// A running process that opens plugins.
struct Host {
  /// `program` has started. Without one, this is a program of which nothing is known.
  Host(const Binary* started_program, const Binary& plugin, const Words& library_path, Workspace& workspace);

  /// Opens a library as dlopen does, with RTLD_GLOBAL or without. Returns it and all that it needs.
  Files open(const Binary& library, bool is_global, Workspace& workspace);

  const Binary* program = nullptr;
  Process process;
  /// What was there before main, the program first.
  Files started;
  /// Where any plugin's symbols are looked for first: those, and what was opened with RTLD_GLOBAL.
  Files scope;
};

/// What the rules are told of a plugin, among a link's extras.
struct Opening {
  const Binary* program = nullptr;  // null where it is not known
  /// It is known to be opened, and not linked.
  bool is_certain = false;
  /// The host has Python's C API, so what it lacks of that is lacking.
  bool is_in_python = false;
  /// False for an installed package, whose declarations are not the user's to mend.
  bool has_own_calls = true;

  /// The files whose thread-local variables do not fit in the static TLS that is left, the largest first.
  Files with_static_tls;
  uint64_t tls_left = 0;
  /// Where it is their alignment that the loader refuses: the most that it gives.
  uint64_t tls_alignment = 0;
  /// The value of glibc.rtld.optional_static_tls that makes room; 0 if that will not do.
  uint64_t tls_tunable = 0;

  /// The files that ask for an executable stack, which this loader's dlopen refuses.
  Files with_executable_stack;
  bool has_stack_tunable = false;
};

/// What comes of opening one plugin in a host.
struct OpenedPlugin {
  OpenedPlugin(const Binary& plugin, Host before, Workspace& workspace);

  Host host;
  /// The plugin, and then all that it needs.
  Files files;
  std::vector<MissingLibrary> missing;
  std::vector<Unresolved> unresolved;
  /// How many of each, but for those that a GPU driver or an unknown host would supply.
  std::pair<size_t, size_t> faults;
  Opening opening;

  [[nodiscard]] bool loads() const { return faults.first == 0 && faults.second == 0; }
  /// For where something else is said in their place.
  void forget_faults();
};

/// Fills in what dlopen refuses although it finds every library and symbol.
void find_dlopen_refusals(const OpenedPlugin& plugin, Opening& opening, Workspace& workspace);

/// The release of glibc whose loader would run this file; none for another C library.
std::optional<Version> glibc_release(const Binary& file, Workspace& workspace);

Link resolve_plugin(const OpenedPlugin& plugin, Workspace& workspace);

}  // namespace accdoctor
