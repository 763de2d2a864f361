#include <llvm/Object/OffloadBinary.h>

#include "abi/symbol_name.h"
#include "support/jobs.h"
#include "support/system.h"
#include "toolchains/cuda/device_names.h"
#include "toolchains/cuda/nvlink.h"
#include "toolchains/installations.h"
#include "toolchains/llvm/offload.h"

namespace accdoctor {
namespace {

constexpr int kLastToMergeBitcodeItself = 19;

/// An image on offer to the wrapper.
struct Offer {
  const Binary* file = nullptr;
  Image image;
  bool is_lazy = false;  // it is linked only if something else asks for its target
};

bool is_openmp_runtime(const Binary& file) {
  return matches("omptarget.devicertl ompdevice", library_stem(file.path));
}

bool serves(const Image& image, const Image& target) {
  return (image.triple == target.triple && image.processor == target.processor) ||
         llvm::object::areTargetsCompatible({image.triple, image.processor},
                                            {target.triple, target.processor});
}

void add_offers(const Binary& file, bool whole_archive, std::vector<Offer>& offers) {
  for (const Binary* part : file.parts()) {
    for (const Image& image : find_unlinked_offload_images(*part))
      offers.push_back({part, image, file.kind == FileKind::archive && !whole_archive});
  }
}

/// The wrapper searches only the folders of -L, and takes libx.so before libx.a even under -Bstatic.
std::string find_for_wrapper(const std::string& name, const LinkerLine& line) {
  for (const std::string& folder : line.library_folders) {
    for (const std::string& file :
         name.starts_with(':') ? Words{name.substr(1)} : library_file_names(name, false)) {
      if (std::string path = in_folder(line.rooted(folder), file); is_file(path)) return path;
    }
  }
  return "";
}

/// Each mention of an archive counts.
std::vector<Offer> offers_on_line(LinkInProgress& progress) {
  Link& link = progress.link;
  std::multimap<std::optional<size_t>, const Input*> by_argument;
  for (const Input& input : link.inputs) by_argument.emplace(input.argument, &input);
  std::vector<Offer> offers;
  for (const LinkerItem& item : progress.line.items) {
    const bool is_library = item.kind == LinkerItem::Kind::library;
    if (!is_library && item.kind != LinkerItem::Kind::file) continue;
    const std::string path = is_library ? find_for_wrapper(item.name, progress.line) : item.name;
    const Binary* file =
        path.empty() || matches("*.so", path) ? nullptr : progress.workspace.files.try_open(path);
    if (file != nullptr) add_offers(*file, item.mode.whole_archive, offers);
    if (file != nullptr || !is_library || !item.argument) continue;
    for (auto [at, end] = by_argument.equal_range(item.argument); at != end; ++at) {
      const Binary& found = *at->second->file;
      if (library_stem(found.path) != item.name) continue;
      if (path.empty() && link.plan.derived) {
        link.missing_libraries.push_back(
            {.name = "-l" + item.name, .stops_link = true, .found_at = found.path});
        add_offers(found, item.mode.whole_archive, offers);
      } else if (path.empty()) {
        add_offers(found, item.mode.whole_archive, offers);
      } else if (found.kind == FileKind::archive) {
        link.extras.edit<OffloadOutcome>().hidden_archives.push_back(&found);
      }
      break;
    }
  }
  return offers;
}

std::vector<Image> targets_among(const std::vector<Offer>& offers, const Words& requested) {
  std::vector<Image> targets;
  for (const Offer& offer : offers) {
    const auto is_same = [&](const Image& known) {
      return known.triple == offer.image.triple && known.processor == offer.image.processor;
    };
    if ((!offer.is_lazy || contains(requested, offer.image.processor)) && none_of(targets, is_same))
      targets.push_back(offer.image);
  }
  return targets;
}

bool defines_globally(const DeviceCode& code, const std::string& name) {
  return any_of(code.symbols,
                [&](const DeviceSymbol& symbol) { return symbol.is_definition() && symbol.name == name; });
}

/// The compiler copies parts of the device runtime into each object.
void weaken(DeviceCode& runtime) {
  for (DeviceSymbol& symbol : runtime.symbols) {
    if (symbol.binding == Binding::global) symbol.binding = Binding::weak;
  }
}

/// The wrapper's device links, one for each target, as one DeviceLink.
class WrapperLink {
 public:
  WrapperLink(Link& link, std::vector<Offer> offers, Workspace& workspace)
      : link_(link), clang_(clang_plan(link.plan)), workspace_(workspace), offers_(std::move(offers)) {}

  /// Returns the runtimes that the linked images are for.
  std::set<OffloadModel> run(const DeviceLinker& linker) && {
    const std::vector<Image> targets = targets_among(offers_, clang_.requested);
    device_.linker = &linker;
    for (const Image& target : targets) link_for(target);
    if (targets.empty()) return {};
    if (!link_.plan.device_link_only && link_.subject == Subject::command) note_tools(targets);
    link_.device_links.push_back(std::move(device_));
    return models_;
  }

 private:
  [[nodiscard]] OffloadOutcome& outcome() const { return link_.extras.edit<OffloadOutcome>(); }

  void add_gap(Gap gap) {
    const auto is_same = [&](const Gap& known) {
      return known.file == gap.file && known.message == gap.message;
    };
    if (none_of(link_.gaps, is_same)) link_.gaps.push_back(std::move(gap));
  }

  std::vector<ReadModule> read_modules(const Image& target) {
    const std::vector<Offer> taken =
        those_of(offers_, [&](const Offer& offer) { return serves(offer.image, target); });
    std::vector<std::optional<DeviceCode>> codes(taken.size());
    in_parallel(taken.size(), [&](size_t index) {
      const Offer& offer = taken[index];
      codes[index] = read_device_code(*offer.file, offer.image,
                                      is_openmp_runtime(*offer.file) ? Detail::names : Detail::all);
    });
    std::vector<ReadModule> modules;
    for (size_t index = 0; index < taken.size(); ++index) {
      const auto& [file, image, is_lazy] = taken[index];
      std::optional<DeviceCode>& code = codes[index];
      if (is_openmp_runtime(*file)) {
        has_unread_runtime_ |= !code;
        if (code) weaken(*code);
      } else {
        if (outcome().linked[file].empty()) device_.modules.push_back(file);
        outcome().linked[file].push_back(image);
        models_.insert(image.model);
        if (!code) add_gap({GapKind::device_code, file->name(), "has an offload image that cannot be read"});
      }
      if (code) modules.push_back({file, std::move(*code), image.format == ImageFormat::bitcode});
    }
    return modules;
  }

  void link_for(const Image& target) {
    std::vector<ReadModule> modules = read_modules(target);
    DeviceLink one{.linker = device_.linker};
    const bool is_gpu = target.arch != Arch{};
    if (is_gpu) device_.archs.push_back(target.arch);
    if (target.format == ImageFormat::host && link_.subject == Subject::command) find_clashes_on_cpu(modules);
    const std::vector<DeviceReference> unsure = open_names_of_unread_code(modules);
    // AMD's images go through lld, which refuses what the wrapper and nvlink's own let pass.
    const bool keeps_first = !target.arch.is_amd() || clang_.release <= kLastToMergeBitcodeItself;
    resolve_read_modules(one, std::move(modules), keeps_first);
    add_unsure(one, unsure, target);
    std::erase_if(one.undefined,
                  [&](const DeviceReference& reference) { return is_supplied(reference.name); });
    if (link_.subject == Subject::loose_files) {
      // Members of archives may well be alternatives.
      std::erase_if(one.duplicates, [](const DeviceConflict& conflict) {
        return any_of(conflict.files, [](const Binary* file) { return !file->member.empty(); });
      });
    }
    if (is_gpu) add_other_targets(one, target);
    merge(one);
  }

  void find_clashes_on_cpu(const std::vector<ReadModule>& modules) {
    std::set<std::string_view> defined;
    for (const ReadModule& module : modules) {
      for (const DeviceSymbol& symbol : module.code.symbols) {
        if (symbol.defined && symbol.binding == Binding::global) defined.insert(symbol.name);
      }
    }
    for (const Input& input : link_.inputs) {
      if (!input.mode.whole_archive) continue;
      for (const Binary& member : input.file->members) {
        for (const Symbol& symbol : member.symbols) {
          if (symbol.defined && symbol.binding == Binding::global && !symbol.common &&
              defined.contains(symbol.name))
            outcome().clashes_on_cpu[&member].emplace_back(symbol.name);
        }
      }
    }
  }

  /// Of code whose calls are not known: all that it names, and that no module defines.
  static std::vector<DeviceReference> open_names_of_unread_code(const std::vector<ReadModule>& modules) {
    std::vector<DeviceReference> open;
    if (none_of(modules, [](const ReadModule& module) { return module.code.has_only_names; })) return open;
    std::set<std::string_view> defined;
    for (const ReadModule& module : modules) {
      for (const DeviceSymbol& symbol : module.code.symbols) {
        if (symbol.is_definition()) defined.insert(symbol.name);
      }
    }
    std::map<std::string_view, size_t> places;
    // The unread code may call the other modules' functions too.
    for (const ReadModule& module : modules) {
      for (const DeviceSymbol& symbol : module.code.symbols) {
        if (symbol.defined || symbol.binding != Binding::global || symbol.space == DeviceSpace::shared ||
            defined.contains(symbol.name) || is_device_builtin(symbol.name) ||
            is_openmp_runtime(*module.file))
          continue;
        const auto [place, is_new] = places.try_emplace(symbol.name, open.size());
        if (is_new) open.push_back({.name = symbol.name, .kind = symbol.kind});
        open[place->second].users.push_back(module.file);
        open[place->second].places.push_back({.file = module.file->name()});
      }
    }
    return open;
  }

  /// A CPU's image is linked with the host's libraries, but not with its objects.
  [[nodiscard]] bool is_only_in_host_objects(const std::string& name) const {
    const Files definers = those_of(files_on_line(), [&](const Binary* file) { return file->defines(name); });
    return !definers.empty() && all_of(definers, [](const Binary* file) {
      return file->kind == FileKind::object && file->member.empty();
    });
  }

  [[nodiscard]] Files files_on_line() const {
    Files files;
    for (const Input& input : link_.inputs) append(files, input.file->parts());
    return files;
  }

  void add_unsure(DeviceLink& one, const std::vector<DeviceReference>& unsure, const Image& target) {
    Words names;
    for (const DeviceReference& reference : unsure) {
      if (contains(one.undefined, reference.name, &DeviceReference::name) || is_supplied(reference.name))
        continue;
      const bool is_for_cpu = target.format == ImageFormat::host;
      if (is_for_cpu ? is_only_in_host_objects(reference.name)
                     : workspace_.missed_symbols.contains(comparable(reference.name))) {
        one.undefined.push_back(reference);
      } else if (!is_for_cpu && link_.subject == Subject::command) {
        names.push_back(demangle(reference.name));
      }
    }
    if (names.empty()) return;
    add_gap({GapKind::doubt, link_.output,
             fmt::format(
                 "lacks {} on the device; whether a kernel needs that is hidden in bitcode of a later LLVM",
                 listing(names))});
  }

  /// By the compiler itself, or by a runtime that is linked and was not read.
  [[nodiscard]] bool is_supplied(const std::string& name) const {
    if (name.starts_with("__nvvm_reflect")) return true;
    if (!is_openmp_device_symbol(name)) return false;
    const bool is_unseen =
        clang_.offloads_openmp &&
        (!link_.plan.derived || contains(link_.gaps, GapKind::missing_library, &Gap::kind));
    return link_.subject == Subject::loose_files || has_unread_runtime_ || is_unseen ||
           clang_.lacks_device_library || clang_.has_device_library;
  }

  /// The files that have no image for this target, and the open names that they define for others.
  void add_other_targets(DeviceLink& one, const Image& target) {
    std::set<const Binary*> seen;
    for (const Offer& offer : offers_) {
      if (serves(offer.image, target)) seen.insert(offer.file);
    }
    for (const Offer& offer : offers_) {
      if (is_openmp_runtime(*offer.file) || !seen.insert(offer.file).second) continue;
      const DeviceCode code =
          one.undefined.empty()
              ? DeviceCode{}
              : read_device_code(*offer.file, offer.image, Detail::names).value_or(DeviceCode{});
      bool is_needed = false;
      for (const DeviceReference& reference : one.undefined) {
        if (!defines_globally(code, reference.name)) continue;
        one.definitions.push_back({reference.name, reference.kind, offer.file, Reach::other_arch});
        is_needed = true;
      }
      one.skipped.push_back({offer.file, target.arch, is_needed});
    }
  }

  void merge(const DeviceLink& one) {
    for (const DeviceReference& reference : one.undefined) {
      const auto known = std::ranges::find(device_.undefined, reference.name, &DeviceReference::name);
      if (known == device_.undefined.end()) {
        device_.undefined.push_back(reference);
      } else {
        for (const Binary* user : reference.users) add_unique(known->users, user);
      }
    }
    for (const auto list : {&DeviceLink::duplicates, &DeviceLink::mismatches}) {
      append_if(device_.*list, one.*list, [&](const DeviceConflict& conflict) {
        return !contains(device_.*list, conflict.name, &DeviceConflict::name);
      });
    }
    append(device_.definitions, one.definitions);
    append(device_.skipped, one.skipped);
  }

  void note_tools(const std::vector<Image>& targets) {
    if (clang_.lacks_device_library && !device_.archs.empty()) {
      add_gap({GapKind::doubt, link_.output,
               "needs libompdevice.a, OpenMP's device runtime, which was not found beside Clang",
               "Use a build of LLVM that has the runtimes for your GPU."});
    }
    if (clang_.has_unread_libraries && !device_.undefined.empty())
      add_gap({GapKind::device_code, link_.output,
               "has further libraries in its device link, which are not read"});
    const auto is_nvidias = [](const Image& target) { return target.triple.starts_with("nvptx"); };
    const bool names_toolkit = find_option(link_.plan.host_arguments, "--cuda-path*") != nullptr;
    if (any_of(targets, is_nvidias) && link_.plan.derived && !names_toolkit && !find_program("nvlink") &&
        !is_file("/usr/local/cuda/bin/nvlink")) {
      add_gap({GapKind::doubt, link_.output, "needs nvlink for its device link, which is not on PATH",
               "Load the CUDA Toolkit's module, or give --cuda-path."});
    }
  }

  Link& link_;
  const ClangPlan& clang_;
  Workspace& workspace_;
  std::vector<Offer> offers_;
  DeviceLink device_;
  std::set<OffloadModel> models_;
  bool has_unread_runtime_ = false;
};

const Binary& registration_object(const std::set<OffloadModel>& models, Machine machine, FileStore& store) {
  constexpr std::array kNeeds{
      "__cudaRegisterFatBinary __cudaRegisterFatBinaryEnd __cudaUnregisterFatBinary __cudaRegisterFunction "
      "__cudaRegisterVar",
      "__tgt_register_lib __tgt_unregister_lib",
      "__hipRegisterFatBinary __hipUnregisterFatBinary __hipRegisterFunction __hipRegisterVar", ""};
  Binary object{.path = std::string(kWrapperObjectTitle), .kind = FileKind::object, .machine = machine};
  for (const OffloadModel model : models) {
    for (const std::string& name : split(kNeeds.at(static_cast<size_t>(model)), ' '))
      object.symbols.push_back({.name = store.intern(name)});
  }
  return store.adopt(std::move(object));
}

}  // namespace

bool is_openmp_device_symbol(std::string_view symbol) {
  return matches("__kmpc_* __llvm_omp_* llvm_omp_* ompx_* __assert_fail*", symbol) ||
         matches(kOpenMpApi, symbol);
}

void run_linker_wrapper(LinkInProgress& progress) {
  Link& link = progress.link;
  if (!clang_plan(link.plan).runs_wrapper) return;
  const std::set<OffloadModel> models =
      WrapperLink(link, offers_on_line(progress), progress.workspace).run(device_linkers::clang);
  if (!models.empty())
    progress.added.push_back(&registration_object(models, link.machine, progress.workspace.files));
}

void link_loose_offload_code(Link& link, Workspace& workspace) {
  std::vector<Offer> offers;
  for (const Input& input : link.inputs) add_offers(*input.file, !is_openmp_runtime(*input.file), offers);
  WrapperLink(link, std::move(offers), workspace).run(device_linkers::clang_for_loose_files);
}

}  // namespace accdoctor
