#pragma once

#include <optional>
#include <string>
#include <vector>

#include "toolchains/command.h"
#include "findings/gap.h"
#include "toolchains/linker.h"
#include "toolchains/nvhpc/flags.h"
#include "toolchains/queries.h"

namespace accdoctor {

struct LinkerWord {
  std::string text;
  std::optional<size_t> argument;  // the argument of the user's command that it came from
};

/// A run of nvlink, by nvcc or by NVHPC's driver.
struct NvlinkStep {
  Arguments arguments;  // nvlink sees their files, -l and -L, but nothing passed with -Xlinker
  /// Empty when the command leaves the targets to the machine that links.
  std::vector<Arch> archs;
  bool keeps_all_functions = false;  // -G
  bool resolves_symbols = true;      // false for a PTX-only target, which the GPU driver links later
  bool by_nvhpc = false;
  bool registers_modules = true;  // false for a bare nvlink
  bool optimises = false;         // -dlto
  bool fails_on_warning = false;
  bool ignores_host_info = false;
  Words kernels_used;  // patterns; the other kernels are dropped
};

/// GCC's link compiles the objects' offload code for the GPU, and links it against libraries of its own.
struct GccOffloadStep {
  std::string library_folder;
  Words options;    // the -foffload* options of the link
  int release = 0;  // GCC's major version
};

/// A word of the command at which a tool stops.
struct Refusal {
  std::string tool;
  std::string word;
  std::optional<size_t> argument;  // none for a response file
  /// The words to write in its place, which may be none. Unset if only the user can tell what was meant.
  std::optional<Words> instead;
  bool is_nvhpc_option = false;
};

/// What a command would run, once its wrappers and drivers have added their parts.
struct LinkPlan {
  Driver host_driver;  // the one that starts the linker
  Arguments host_arguments;
  Words wrapper_words;  // the libraries that an MPI wrapper adds
  Linker linker;
  Words library_path;  // what nvcc puts on LD_LIBRARY_PATH for it
  std::vector<LinkerWord> linker_words;
  /// `host_driver` only stands in for a compiler that is not known, and so is not asked.
  bool stand_in = false;
  /// The driver printed that line. Otherwise it comes from built-in knowledge, without start-up files, and
  /// `assumed_runtimes` stand in for the libraries that are not known.
  bool derived = false;
  std::vector<RuntimeId> assumed_runtimes;
  std::optional<NvhpcMode> nvhpc;
  std::optional<NvlinkStep> nvlink;
  std::optional<GccOffloadStep> gcc_offload;
  /// The command asks for GCC's offload code, or gets it unasked, but its link would not compile that.
  bool loses_gcc_offload = false;
  std::optional<Version> gcc_release;
  std::optional<Version> toolkit;   // of the nvcc that links
  std::vector<Arch> unknown_archs;  // the command names them, and that nvcc does not list them
  bool device_link_only = false;    // nvcc -dlink, or a bare nvlink
  std::vector<Refusal> refusals;
  std::vector<Gap> gaps;
};

/// What the inputs say about the machine and the compiler, for when no driver can be asked.
struct InputFacts {
  Machine machine = Machine::x86_64;
  /// The files are for another processor than this machine's drivers build for.
  bool foreign = false;
  std::optional<Version> nvhpc_release;
};

LinkPlan plan_link(const Command& command, const InputFacts& facts, DriverQueries& queries);

}  // namespace accdoctor
