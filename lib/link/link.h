#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "link/device_link.h"
#include "toolchain/link_plan.h"

namespace accdoctor {

enum class Subject : uint8_t { command, finished_file, loose_files };
enum class OutputKind : uint8_t { executable, shared, partial };

/// What the options before a file say about it.
struct InputMode {
  bool as_needed = false;
  bool whole_archive = false;
  bool static_only = false;
  int group = 0;  // files of one group are searched again and again; 0 for none
};

/// A file on the linker's line.
struct Input {
  const Binary* file = nullptr;
  std::optional<size_t> argument;  // of the user's command; none for a file that the driver adds
  InputMode mode;
  bool searched = false;  // found through -l
  bool used = false;
};

/// A host symbol that is needed, and defined nowhere in reach.
struct Unresolved {
  std::string_view name;
  Files users;
  bool hidden = false;  // no shared library may supply it
};

struct Duplicate {
  std::string_view name;
  Files definers;
};

/// The first relocation of an object that its output cannot hold.
struct NonPic {
  const Binary* file = nullptr;
  std::string relocation;
  std::string symbol;
};

struct MissingLibrary {
  std::string name;                   // "-lfoo", or a DT_NEEDED entry
  const Binary* needed_by = nullptr;  // null for -l
  bool stops_link = false;
  Words searched;
  std::string rejected;      // why a file of that name would not do
  bool only_shared = false;  // it is there, but -static or -Bstatic asks for an archive
  std::string found_at;      // a file that would do, in a place that is not searched
};

/// A library on this machine that defines an unresolved symbol.
struct Provider {
  std::string path;
  bool nearby = false;       // in one of the user's own folders, as opposed to the system's or the toolkit's
  bool needs_folder = true;  // the linker does not search its folder yet
  bool operator==(const Provider&) const = default;
};

/// A link, resolved as the real tools would resolve it. The rules' only input.
struct Link {
  Subject subject = Subject::command;
  OutputKind output_kind = OutputKind::executable;
  std::string output;  // the file that it makes, or the finished file
  Machine machine = Machine::none;
  std::optional<Command> command;
  LinkPlan plan;  // of a command only

  std::vector<Input> inputs;
  /// What goes into the output: objects and extracted members, or the finished file itself.
  Files objects;
  /// The shared libraries that would be loaded with it.
  Files libraries;
  Words run_path;
  /// A shared object links with symbols undefined, unless it is told not to.
  bool leaves_symbols_to_loader = false;

  std::vector<Unresolved> unresolved;
  std::vector<Duplicate> duplicates;
  std::vector<NonPic> non_pic;
  std::vector<MissingLibrary> missing_libraries;

  std::vector<DeviceLink> device_links;
  /// Files whose NVHPC device code no device link covers. nvcc's shows as unresolved registration symbols.
  Files unlinked_nvhpc_code;

  /// For unresolved symbols, best first.
  std::map<std::string_view, std::vector<Provider>> providers;
  /// The runtimes whose library is on this machine, so that `providers` tells what it defines.
  std::vector<RuntimeId> installed_runtimes;
  /// NVHPC's acc_init_link_cuda.o, where it lies beside the OpenACC runtime.
  std::string start_up_object;

  std::vector<Gap> gaps;

  /// The objects, then the libraries.
  [[nodiscard]] Files loaded() const;
  /// The runtime that owns the symbol, given who refers to it.
  [[nodiscard]] const Runtime* runtime_of(const Unresolved& symbol) const;
};

/// Adds a gap for each input that is LLVM bitcode.
void note_bitcode_inputs(Link& link);

/// The newest PGI or NVHPC release among these files.
std::optional<Version> nvhpc_release(const Files& files);

}  // namespace accdoctor
