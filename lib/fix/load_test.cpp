#include "fix/load_test.h"

#include <algorithm>

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include "support/lists.h"
#include "support/system.h"
#include "toolchain/runtimes.h"

namespace accdoctor {
namespace {

/// One line of `ldd -r`.
struct Complaint {
  std::string line;
  std::string library;  // one that is not found
  std::string symbol;   // one that is not defined
};

std::vector<Complaint> read_complaints(const std::string& output) {
  std::vector<Complaint> complaints;
  for (const std::string& text : split(output, '\n')) {
    llvm::StringRef line = llvm::StringRef(text).trim();
    Complaint complaint{.line = line.str()};
    if (line.consume_back(" => not found")) {
      complaint.library = line;
    } else if (line.consume_front("undefined symbol: ")) {
      complaint.symbol = line.substr(0, line.find_first_of(",\t"));
    } else if (!line.contains("' not found") && !line.contains("not defined in file") &&
               !line.contains("error while loading")) {
      continue;
    }
    if (!line.contains("weak version")) complaints.push_back(std::move(complaint));
  }
  return complaints;
}

/// Removes the complaints that `is_excused` accepts, and returns what they name.
template <class Predicate>
Words excuse(std::vector<Complaint>& complaints, const Predicate& is_excused) {
  Words names;
  std::erase_if(complaints, [&](const Complaint& complaint) {
    if (!is_excused(complaint)) return false;
    add_unique(names, complaint.library + complaint.symbol);
    return true;
  });
  return names;
}

void excuse_gpu_driver(std::vector<Complaint>& complaints, Words& notes) {
  for (const std::string& library :
       excuse(complaints, [](const Complaint& one) { return !gpu_driver_symbols(one.library).empty(); })) {
    excuse(complaints,
           [&](const Complaint& one) { return matches(gpu_driver_symbols(library), one.symbol); });
    notes.push_back(fmt::format(
        "It needs {}, which comes with the GPU driver and is not on this machine. All else was found.",
        library));
  }
}

void excuse_host_program(std::vector<Complaint>& complaints, Words& notes) {
  for (const HostProgram& program : host_programs()) {
    Words names =
        excuse(complaints, [&](const Complaint& one) { return matches(program.symbols, one.symbol); });
    if (names.empty()) continue;
    append(names, excuse(complaints, [&](const Complaint& one) {
             return matches(program.more_symbols, one.symbol) && runtime_of(one.symbol, false) == nullptr;
           }));
    notes.push_back(fmt::format("It leaves {} to the program that loads it.", listing(names)));
  }
}

bool has_relative_library(const std::string& listed) {
  return std::ranges::any_of(split(listed, '\n'), [](const std::string& line) {
    return matches("*=>?[!/]* \t[!/]*/*(0x*", line) && !matches("*=>?/*", line);
  });
}

/// Constructors may write files, so they run in the scratch folder unless the libraries need the current one.
bool opens(const std::string& probe, const std::string& path, bool needs_folder, const std::string& hidden,
           Scratch& scratch) {
  scratch.run({needs_folder ? "" : scratch.folder(), {probe, "load", path}}, hidden);
  Run& run = scratch.runs().back();
  // A constructor that calls exit(0) has not loaded, and -z nodlopen is no fault.
  const bool loaded = run.output.ends_with("loaded\n") || run.output.ends_with("cannot be dlopen()ed");
  if (run.ending != Ending::timed_out) run.ending = loaded ? Ending::succeeded : Ending::failed;
  return run.succeeded();
}

}  // namespace

bool loads(const Binary& file, const std::string& path, const LoadSettings& settings, Scratch& scratch,
           Words& notes) {
  const bool is_shared = file.kind == FileKind::shared;
  if (file.dynamic.needed.empty() && !is_shared) return true;
  const std::string hidden = settings.keeps_library_path ? "" : "LD_LIBRARY_PATH LD_PRELOAD";
  const std::string named = path.starts_with('/') ? path : "./" + path;
  if (!scratch.run({.words = {"ldd", "-r", named}}, hidden).succeeded()) return false;

  // ldd succeeds whatever is missing, and lists much that is not.
  Run& listed = scratch.runs().back();
  std::vector<Complaint> complaints = read_complaints(listed.output);
  const bool is_whole = complaints.empty();
  excuse_gpu_driver(complaints, notes);
  if (is_shared) excuse_host_program(complaints, notes);
  const Words ignored = excuse(complaints, [&](const Complaint& one) {
    return contains(settings.ignored_names, one.library + one.symbol);
  });
  if (!ignored.empty())
    notes.push_back(fmt::format("The loader misses {}, which --ignore excuses.", listing(ignored)));
  if (!complaints.empty()) {
    listed.ending = Ending::failed;
    listed.output.clear();
    for (const Complaint& complaint : complaints)
      listed.output += join(split(complaint.line, '\t'), " ") + "\n";
    return false;
  }

  // A sanitizer's runtime must be loaded with the program.
  if (!is_shared || !is_whole || std::ranges::any_of(file.dynamic.needed, is_interposer)) return true;
  if (!settings.probe.empty())
    return opens(settings.probe, real_path(path), has_relative_library(listed.output), hidden, scratch);
  notes.emplace_back("Its constructors were not run, since accdoctor-probe is missing.");
  return true;
}

}  // namespace accdoctor
