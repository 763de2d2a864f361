#include "toolchains/hip/offers.h"

#include <llvm/BinaryFormat/ELF.h>

#include "support/system.h"
#include "toolchains/hip/hip.h"
#include "toolchains/host_driver.h"

// Which files the driver gives to its device link.
namespace accdoctor {
namespace {

bool has_rdc_part(const Binary& file) {
  return any_of(file.parts(), [](const Binary* part) { return has_hip_rdc(*part); });
}

/// Before ROCm 5.5, hipcc extracts such members from an archive that is named by its path, and links them
/// all.
void extract_like_hipcc(Link& link) {
  std::vector<Input> inputs;
  for (const Input& input : link.inputs) {
    const Argument* argument = link.argument_of(input);
    if (argument != nullptr && argument->role == Role::input && input.file->kind == FileKind::archive &&
        input.file->path.ends_with(".a") && !input.file->bytes.starts_with("!<thin>")) {
      for (const Binary& member : input.file->members) {
        if (has_hip_rdc(member) || !input.is_searched())
          inputs.push_back({&member, input.argument, input.mode});
      }
      if (!input.is_searched()) continue;
    }
    inputs.push_back(input);
  }
  link.inputs = std::move(inputs);
}

/// The driver looks for libNAME.a on its own, also where the linker takes libNAME.so.
const Binary* find_device_library(const std::string& name, const Arguments& arguments, FileStore& store) {
  Words folders = split(environment_variable("LIBRARY_PATH"), ':');
  for (const Argument& argument : arguments) {
    if (argument.role == Role::library_folder) append(folders, argument.values);
  }
  for (const std::string& folder : folders) {
    if (const Binary* file = store.try_open(in_folder(folder, library_file_names(name, true).front())))
      return file;
  }
  return nullptr;
}

std::multimap<size_t, const Binary*> files_by_argument(const Link& link) {
  std::multimap<size_t, const Binary*> files;
  for (const Input& input : link.inputs) {
    if (input.argument) files.emplace(*input.argument, input.file);
  }
  return files;
}

std::vector<HipOffer> find_offers(const Link& link, const HipRelease& release, FileStore& store) {
  const std::multimap<size_t, const Binary*> by_argument = files_by_argument(link);
  std::set<const Binary*> offered;
  std::vector<HipOffer> offers;
  const auto offer = [&](const Binary& file, bool is_read, bool is_scanned) {
    const bool is_in_archive = file.kind == FileKind::archive;
    for (const Binary* part : file.parts()) {
      // hipcc may have taken it out already.
      const bool is_extracted = is_in_archive && !is_read && offered.contains(part);
      if (!has_hip_rdc(*part) || is_extracted) continue;
      offers.push_back({part, is_read, is_in_archive, is_scanned});
      offered.insert(part);
    }
  };
  std::set<Words> archives;
  for (const Argument& argument : link.plan.host_arguments) {
    if (argument.role == Role::library && archives.insert({"-l", argument.values.front()}).second) {
      const std::string& name = argument.values.front();
      if (const Binary* archive = find_device_library(name, link.plan.host_arguments, store))
        offer(*archive, !name.starts_with(':') || release.reads_named_archives(),
              release.collects_from_libraries());
    }
    if (!argument.index || argument.role == Role::library) continue;
    for (auto [at, end] = by_argument.equal_range(*argument.index); at != end; ++at) {
      const Binary& file = *at->second;
      if (argument.role == Role::linker) {
        offer(file, false, argument.values.front() == file.path);
      } else if (file.kind != FileKind::archive) {
        offer(file, true, true);
      } else if (archives.insert({file.path}).second) {
        offer(file, release.reads_named_archives() && file.path.ends_with(".a"), true);
      }
    }
  }
  // Such as an archive in the linker's own folders, or behind a linker script.
  for (const Input& input : link.inputs) offer(*input.file, false, false);
  std::set<const Binary*> seen;
  std::erase_if(offers, [&](const HipOffer& one) { return !seen.insert(one.file).second && !one.is_read; });
  return offers;
}

/// The object with the bundle, which stands for each object's own.
const Binary& bundle_object(const Link& link, const HipRelease& release, const std::vector<HipOffer>& offers,
                            FileStore& store) {
  std::set<std::string_view> names;
  if (!release.collects_symbols()) names.insert("__hip_fatbin");
  for (const HipOffer& offer : offers) {
    for (const Symbol& symbol : offer.file->symbols) {
      if (release.collects_symbols() && offer.is_scanned && symbol.is_reference() &&
          matches(kHipLinkSymbols, symbol.name))
        names.insert(symbol.name);
    }
  }
  Binary object{.path = "HIP's device link", .kind = FileKind::object, .machine = link.machine};
  // Weak, since the driver leaves out what an earlier device link among its inputs defines.
  for (const std::string_view name : names)
    object.symbols.push_back(
        {.name = name, .binding = Binding::weak, .type = llvm::ELF::STT_OBJECT, .defined = true});
  return store.adopt(std::move(object));
}

}  // namespace

void plan_hip_link(LinkInProgress& progress) {
  Link& link = progress.link;
  LinkPlan& plan = link.plan;
  // Whatever would be asked about HIP brings its runtime.
  if (!plan.derived && !hip_question(plan).empty()) plan.assumed_runtimes.push_back(runtime_ids::hip);
  const auto is_rdc_archive = [](const Input& input) {
    return input.file->kind == FileKind::archive && has_rdc_part(*input.file);
  };
  const bool may_extract = is_by_hipcc(plan) && any_of(link.inputs, is_rdc_archive);
  if (!links_hip_code(plan) && !may_extract) return;
  HipOutcome outcome{.release = ask_hip_release(plan, progress.workspace.queries)};
  const HipRelease& release = outcome.release;
  if (may_extract && !release.reads_named_archives()) extract_like_hipcc(link);
  if (!links_hip_code(plan)) return;

  const std::vector<HipOffer> offers = find_offers(link, release, progress.workspace.files);
  // The driver starts its device link from an object that it is given as such.
  const bool has_object = any_of(plan.host_arguments, [](const Argument& argument) {
    return argument.role == Role::source ||
           (argument.role == Role::input && !matches("*.a *.so *.so.*", argument.values.front()));
  });
  if (!has_object &&
      none_of(offers, [](const HipOffer& offer) { return offer.is_read && !offer.is_in_archive; }))
    return;
  const std::optional<std::vector<Arch>> named = named_hip_targets(plan.host_arguments);
  outcome.names_targets = named != std::vector<Arch>{};
  outcome.targets =
      outcome.names_targets ? named.value_or(std::vector<Arch>{}) : std::vector{release.default_target()};
  if (!named)
    link.gaps.push_back({GapKind::device_code, link.output,
                         "is linked for a GPU target that is not known, so its device link is not checked"});
  if (!release.folder.empty()) {
    const std::string lld = find_device_lld(plan, release);
    outcome.lld = identify_linker(lld);
    if (lld.empty())
      link.gaps.push_back({GapKind::doubt, link.output, "needs lld for its device link, which was not found",
                           "Install the lld of this Clang's release."});
  }
  if (release.is_amds && release.number < 17 && any_of(offers, &HipOffer::is_in_archive))
    link.gaps.push_back({GapKind::doubt, link.output,
                         "has relocatable device code in an archive, which ROCm before 5.7 may leave out"});
  progress.added.push_back(&bundle_object(link, release, offers, progress.workspace.files));
  link.extras.edit<HipOutcome>() = std::move(outcome);
  link.extras.edit<HipOffers>().all = offers;
}

}  // namespace accdoctor
