#include "builds/folder_search.h"
#include "formats/elf/elf.h"
#include "resolver/coff/windows.h"
#include "resolver/plugins/hosts.h"
#include "rules/all.h"
#include "rules/rules.h"
#include "support/system.h"
#include "workflows/check/checker.h"

namespace accdoctor {
namespace {

/// The other rules take long over a library's open symbols. They are asked only for whether they explain a
/// finding better.
Report diagnose_alone(const Link& link) {
  const auto is_dropped = [](const Finding& finding) {
    return finding.severity == Severity::note || !finding.rule->shows_in_one_object;
  };
  std::vector<const Rule*> rules;
  append_if(rules, kRules, [](const Rule* rule) { return rule->shows_in_one_object; });
  Report report = diagnose_by(rules, link);
  if (!all_of(report.findings, is_dropped)) report = diagnose(link);
  std::erase_if(report.findings, is_dropped);
  return report;
}

class TreeCheck {
 public:
  TreeCheck(Checker& checker, Files programs)
      : checker_(checker), workspace_(checker.workspace), programs_(std::move(programs)) {}

  Report run(const std::string& folder) && {
    const FolderContents contents = search_folder(folder);
    for (const std::string& path : contents.closed) note(InputError(path, "Permission denied"));
    workspace_.files.preload(those_of(
        contents.binaries, [&](const std::string& path) { return !contents.archives.contains(path); }));
    Files finished;
    Words loose;
    for (const std::string& path : contents.binaries) {
      // An archive is read only when it is judged. An import loads neither those nor a package's programs.
      if (contents.archives.contains(path) && !checker_.python) {
        loose.push_back(path);
        continue;
      }
      const Binary* file = open(path, workspace_.files, contents);
      if (file == nullptr || (checker_.python && file->kind != FileKind::shared)) continue;
      if (file->is_linked()) {
        finished.push_back(file);
      } else {
        loose.push_back(path);
      }
    }
    all_ = finished.size() + loose.size();
    if (all_ == contents.archives.size() && contents.builds.empty() && !checker_.python) {
      judge_for_windows(contents, loose);
    } else if (!contents.windows_files.empty()) {
      // Many a package brings its files for every system.
      report_.findings.push_back(
          unchecked(folder,
                    fmt::format("has {}; name them to have them checked",
                                counted(contents.windows_files.size(), "Windows file")),
                    Bearing::routine));
    }
    const Words given = workspace_.search_folders;
    Words own;
    for (const Binary* file : finished) {
      if (file->kind == FileKind::shared) own.push_back(folder_of(file->path));
    }
    append_unique(workspace_.search_folders, own);
    judge_finished(finished);
    workspace_.search_folders = given;
    judge_loose(loose, contents);
    note_loose(folder);
    note_unlinked(find_unlinked_objects(objects_, archived_, finished, folder));
    checker_.progress(all_, all_, "");
    for (const std::string& build : checker_.python ? Words{} : contents.builds)
      attempt([&] { add(check_build(build, checker_)); });
    if (judged_ == 0 && first_error_.empty() && checker_.python && !list_folder(folder, "*.py").empty())
      return without_compiled_code(folder);
    if (judged_ == 0) {
      throw InputError(
          folder, "nothing in this directory can be checked: " +
                      (first_error_.empty() ? "it has no build, object, library or program" : first_error_));
    }
    return std::move(report_);
  }

 private:
  /// One damaged file must not keep the rest from being judged.
  template <class Work>
  void attempt(const Work& work) {
    try {
      work();
    } catch (const InputError& error) {
      note(error);
    }
  }

  const Binary* open(const std::string& path, FileStore& store, const FolderContents& contents) {
    try {
      return &store.open_any(path);
    } catch (const ForeignFileError& error) {
      note(error);
    } catch (const InputError& error) {
      if (!contains(contents.closed, path)) report_damage(path, error);
    }
    return nullptr;
  }

  void note(const InputError& error) {
    if (first_error_.empty()) first_error_ = error.what();
    absorb(report_,
           {.complete = false,
            .findings = {unchecked(error.file(), "was not checked: " + error.cause(), Bearing::doubt)}});
  }

  void report_damage(const std::string& path, const InputError& error) {
    if (first_error_.empty()) first_error_ = error.what();
    absorb(report_, {.complete = false, .findings = {explain_damage(path, error.cause())}});
  }

  void add(Report part) {
    ++judged_;
    absorb(report_, std::move(part));
  }

  void judge_finished(const Files& files) {
    Imports imports(workspace_, checker_.python);
    Files company = programs_;
    append(company, files);
    Hosts hosts(company, Hosts::Company::found, imports, workspace_);
    const std::vector<Link> links = links_of_finished(files, [&](const Binary& file) {
      checker_.progress(done_++, all_, file.path);
      std::optional<Link> link;
      attempt([&] { link = hosts.resolve(file); });
      return link;
    });
    for (const Link& link : links) attempt([&] { add(diagnose(link, checker_.ignores)); });
  }

  /// A DLL of the same name in another folder may be another build's, so each folder is judged apart.
  void judge_for_windows(const FolderContents& contents, Words& loose) {
    std::map<std::string, Files> by_folder;
    for (const std::string& path : contents.windows_files) {
      const Binary* file = open(path, workspace_.files, contents);
      if (file == nullptr) continue;
      if (file->is_linked()) {
        by_folder[folder_of(path)].push_back(file);
      } else {
        loose.push_back(path);
      }
    }
    all_ = loose.size();
    for (const auto& entry : by_folder) attempt([&] { add(check_windows_files(entry.second, checker_)); });
  }

  /// Nothing says which of them belong together, so only what one file shows by itself counts.
  void judge_loose(const Words& paths, const FolderContents& contents) {
    for (const std::string& path : paths) {
      checker_.progress(done_++, all_, path);
      // The archives of an install add up to gigabytes, so each goes before the next comes.
      Workspace passing = workspace_.for_one_link(nullptr);
      const bool is_archive = contents.archives.contains(path);
      Workspace& workspace = is_archive ? passing : workspace_;
      const Binary* file = open(path, workspace.files, contents);
      if (file == nullptr) continue;
      ++loose_;
      if (!is_archive && !file->is_coff) objects_.push_back(file);
      for (const Binary& member : file->members) archived_.insert(file_name(member.member));
      const auto resolve = file->is_coff ? resolve_windows_objects : resolve_loose_files;
      attempt([&] { add(diagnose_alone(resolve({file}, workspace))); });
    }
  }

  void note_loose(const std::string& folder) {
    if (loose_ == 0) return;
    report_.findings.push_back(unchecked(
        folder,
        fmt::format("has {}, whose links are not known", counted(loose_, "loose object or archive file"))));
    report_.findings.back().details.emplace_back(
        "Each was checked alone. To check a link, give its command after --, or build with accdoctor "
        "record.");
  }

  void note_unlinked(const Files& objects) {
    if (objects.empty()) return;
    Finding note =
        unchecked(objects.front()->path,
                  fmt::format("is in no program or library here{}, so its link may have failed",
                              objects.size() == 1 ? "" : fmt::format(", like {} more", objects.size() - 1)),
                  Bearing::doubt);
    note.files = names_of(objects);
    note.details = {
        "`accdoctor run -- make` explains a link that fails, and `accdoctor record -- make` checks each "
        "link."};
    absorb(report_, {.complete = false, .findings = {std::move(note)}});
  }

  Checker& checker_;
  Workspace& workspace_;
  Files programs_;
  Report report_{.witness = Witness::linker};
  Files objects_;
  /// The names of the archives' members.
  std::set<std::string> archived_;
  size_t loose_ = 0;
  size_t done_ = 0;
  size_t all_ = 0;
  size_t judged_ = 0;
  std::string first_error_;
};

}  // namespace

Report check_tree(const std::string& folder, Checker& checker, const Files& programs) {
  return TreeCheck(checker, programs).run(folder);
}

}  // namespace accdoctor
