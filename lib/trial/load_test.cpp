#include "trial/load_test.h"

#include <deque>
#include <filesystem>

#include "logs/log_symptom.h"
#include "support/system.h"
#include "trial/aside.h"

namespace accdoctor {
namespace {

/// One line of `ldd -r`.
struct LoaderComplaint {
  std::string line;
  std::string library;  // one that is not found
  std::string symbol;   // one that is not defined
};

std::vector<LoaderComplaint> read_complaints(const std::string& output) {
  std::vector<LoaderComplaint> complaints;
  for (const std::string& text : split(output, '\n')) {
    const std::optional<Symptom> symptom = symptom_in(text);
    if (!symptom || facts_of(symptom->kind).stage != Stage::load) continue;
    complaints.push_back({llvm::StringRef(text).trim().str(),
                          symptom->kind == Complaint::not_found_by_ldd ? symptom->name : "",
                          symptom->kind == Complaint::undefined_at_load ? symptom->name : ""});
  }
  return complaints;
}

/// Removes the complaints that `is_excused` accepts, and returns what they name.
template <class Predicate>
Words excuse(std::vector<LoaderComplaint>& complaints, const Predicate& is_excused) {
  Words names;
  std::erase_if(complaints, [&](const LoaderComplaint& complaint) {
    if (!is_excused(complaint)) return false;
    add_unique(names, complaint.library + complaint.symbol);
    return true;
  });
  return names;
}

void excuse_gpu_driver(std::vector<LoaderComplaint>& complaints, Words& notes) {
  for (const std::string& library : excuse(
           complaints, [](const LoaderComplaint& one) { return !gpu_driver_symbols(one.library).empty(); })) {
    excuse(complaints,
           [&](const LoaderComplaint& one) { return matches(gpu_driver_symbols(library), one.symbol); });
    add_unique(
        notes,
        fmt::format(
            "It needs {}, which comes with the GPU driver and is not on this machine. All else was found.",
            library));
  }
}

void excuse_host_program(std::vector<LoaderComplaint>& complaints, Words& notes) {
  Words lacked;
  for (const LoaderComplaint& complaint : complaints) lacked.push_back(complaint.symbol);
  const Words left = left_to_host_program(lacked);
  excuse(complaints, [&](const LoaderComplaint& one) { return contains(left, one.symbol); });
  if (!left.empty())
    add_unique(notes, fmt::format("It leaves {} to the program that loads it.", listing(left)));
}

/// How many folders above its own the file's run paths, and its libraries', can reach.
size_t reach_upwards(const Link& finished) {
  size_t most = 0;
  for (const Binary* file : finished.loaded()) {
    for (const Words* entries : {&file->dynamic.rpath, &file->dynamic.runpath, &file->dynamic.needed}) {
      for (const llvm::StringRef entry : *entries) most = std::max(most, entry.count(".."));
    }
  }
  return most;
}

}  // namespace

std::string among_neighbours(const Link& finished, const std::string& written, Scratch& scratch) {
  namespace fs = std::filesystem;
  const DynamicFacts& dynamic = finished.linked->dynamic;
  if (!matches("*ORIGIN*", join(dynamic.rpath, "") + join(dynamic.runpath, "") + join(dynamic.needed, "")))
    return written;
  std::deque<fs::path> levels{absolute_path(finished.output)};
  for (size_t left = reach_upwards(finished); left > 0 && levels.front().parent_path().has_relative_path();
       --left)
    levels.push_front(levels.front().parent_path());
  fs::path place = scratch.new_path("around");
  for (const fs::path& level : levels) {
    fs::create_directory(place);
    for (const std::string& entry : list_folder(level.parent_path().string(), "*")) {
      if (entry != level && !entry.ends_with(".o") && !is_source_name(entry))
        fs::create_symlink(entry, place / file_name(entry));
    }
    place /= level.filename();
  }
  fs::copy_file(written, place);
  return place;
}

LoadResult ask_loader(const Link& finished, const std::string& path, bool keeps_library_path,
                      const Words& ignored_names, Scratch& scratch, Words& notes) {
  const Binary& file = *finished.linked;
  const bool is_shared = file.kind == FileKind::shared;
  if (file.dynamic.needed.empty() && !is_shared) return {};
  if (file.dynamic.names_auditor) return {.obstacle = "it would run the code of the output's audit library"};
  const Run run =
      scratch.run({.words = {"ldd", "-r", path}},
                  writing_variables() + (keeps_library_path ? "" : " LD_LIBRARY_PATH LD_PRELOAD"));
  if (std::string why = run.succeeded() ? "" : why_inconclusive(run); !why.empty()) return {std::move(why)};

  // ldd succeeds whatever is missing, and lists much that is not.
  std::vector<LoaderComplaint> complaints = read_complaints(run.output);
  excuse_gpu_driver(complaints, notes);
  if (is_shared) excuse_host_program(complaints, notes);
  const Words ignored = excuse(complaints, [&](const LoaderComplaint& one) {
    return contains(ignored_names, one.library + one.symbol);
  });
  if (!ignored.empty())
    add_unique(notes, fmt::format("The loader misses {}, which --ignore allows.", listing(ignored)));
  LoadResult result;
  for (const LoaderComplaint& complaint : complaints)
    result.complaints.push_back(replaced(join(split(complaint.line, '\t'), " "), path, finished.output));
  if (complaints.empty() && !run.succeeded())
    result.complaints = {replaced(run.output, path, finished.output)};
  if (!result.complaints.empty()) {
    scratch.runs().back().ending = Ending::failed;
    scratch.runs().back().output = join(result.complaints, "\n");
  }
  return result;
}

}  // namespace accdoctor
