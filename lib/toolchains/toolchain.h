#pragma once

#include "findings/finding.h"
#include "toolchains/gpu_names.h"
#include "toolchains/linker_line.h"
#include "toolchains/workspace.h"

namespace accdoctor {

/// A tool's words for a complaint. {name}, {file} and {other} take the text up to the words that follow, or
/// else the rest of the line; {} drops it. At the start they take one word. Its first words have at least 7
/// characters.
struct MessageForm {
  Complaint kind;
  std::string_view text;
};

/// A folder of libraries that a toolchain has installed on this machine.
struct LibraryFolder {
  enum class Rank : uint8_t {
    first,  // it goes before the folders that the linker searches anyway
    system,
    last,
    runtimes_only,  // and holds much else that no link should take
  };
  std::string path;
  Rank rank = Rank::last;
};

std::vector<LibraryFolder> with_rank(const Words& paths, LibraryFolder::Rank rank);

/// A link command on its way through the resolver.
struct LinkInProgress {
  Link& link;
  const LinkSteps& steps;
  const LinkerLine& line;
  Workspace& workspace;

  /// What a device link makes, which the line may name before it exists.
  const Binary* planned = nullptr;
  /// Objects that the driver makes, which stand before the user's.
  Files added;
  /// The linker's plugin adds `table` at the first object that `has_code` accepts, and `image` when it
  /// compiles.
  struct PluginObjects {
    bool (*has_code)(const Binary&) = nullptr;
    const Binary* table = nullptr;
    const Binary* image = nullptr;
  } plugin_objects;

  // Once the host link is resolved.
  std::function<const Symbol*(std::string_view name)> definition_in_objects;
  bool has_shared_libraries = false;
  bool is_all_read = false;
};

/// One maker's compilers, runtimes and messages. Any part may be empty. all.cpp lists them.
struct Toolchain {
  std::initializer_list<const DriverKind*> drivers;
  Family producer = Family::unknown;
  /// Those that its compiler drivers have beyond GCC's.
  std::span<const OptionRow> options;
  /// The first that matches a symbol wins, so narrow families stand before wide ones.
  std::span<const Runtime> runtimes;
  /// Patterns for the host symbols that its device link defines, and no file that could be added.
  std::string_view device_link_symbols;
  std::span<const MessageForm> messages;
  std::span<const GpuErrorKind> gpu_errors;
  std::span<const GpuProducts> gpus;
  std::vector<LibraryFolder> (*library_folders)(Machine) = nullptr;

  /// What to add to the question for a driver's link line, whoever's driver it is.
  Words (*question_words)(const LinkPlan&) = nullptr;
  /// The words of a command at which every release of its driver stops. Wrappers are unwrapped by then.
  std::vector<Refusal> (*foresee_refusals)(const LinkPlan&, const Command&) = nullptr;
  /// The fixes that bring a runtime, of any toolchain, for `users`; none where the usual way will do.
  std::vector<Fix> (*link_runtime)(const Link&, const Runtime&, const Files& users) = nullptr;

  /// The option of its own that makes the linker want an archive for this -lNAME; null if none does.
  const Argument* (*option_for_archive)(const LinkPlan&, std::string_view library) = nullptr;

  /// Patterns for the options that change what a type is, or how it is passed.
  std::string_view layout_options;
  // Each gives nothing for a unit of another's. The module files that it has used, and how its source is
  // read.
  Words (*module_files)(const FortranUnit&) = nullptr;
  std::optional<SourceQuery> (*source_query)(const FortranUnit&) = nullptr;

  // Its part in resolving a command, in this order.
  void (*before_inputs)(LinkInProgress&) = nullptr;
  void (*before_host_link)(LinkInProgress&) = nullptr;
  void (*after_host_link)(LinkInProgress&) = nullptr;
  /// And last in resolving anything.
  void (*complete)(Link&, Workspace&) = nullptr;
};

std::span<const Toolchain* const> all_toolchains();

const Toolchain& toolchain_of(const Runtime& runtime);
bool is_made_by_device_link(std::string_view symbol);
/// "main", and what the Fortran compilers call a main program.
Words main_program_names();
bool has_main_program(const Files& files);

/// Calls that function of each toolchain which has one.
template <class Hook, class... Values>
void ask_toolchains(Hook Toolchain::* hook, Values&... values) {
  for (const Toolchain* toolchain : all_toolchains()) {
    if (toolchain->*hook != nullptr) (toolchain->*hook)(values...);
  }
}

/// The rows of one table, from all toolchains.
template <class Row>
std::vector<Row> rows_of_toolchains(std::span<const Row> Toolchain::* table) {
  std::vector<Row> rows;
  for (const Toolchain* toolchain : all_toolchains())
    rows.insert(rows.end(), (toolchain->*table).begin(), (toolchain->*table).end());
  return rows;
}

}  // namespace accdoctor
