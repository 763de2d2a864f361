#include <llvm/BinaryFormat/ELF.h>

#include "abi/symbol_name.h"
#include "support/jobs.h"
#include "support/system.h"
#include "toolchains/cuda/nvlink.h"
#include "toolchains/hip/hip.h"
#include "toolchains/hip/offers.h"
#include "toolchains/host_driver.h"

namespace accdoctor {
namespace {

using Cause = HipFault::Cause;

/// Files with one cause share a fault, but each archive has its own.
HipFault& add_fault(HipOutcome& outcome, Cause cause, const Binary* file) {
  auto fault = find_if(outcome.faults, [&](const HipFault& known) {
    return known.cause == cause && (!known.is_of_archive() || known.files.front()->path == file->path);
  });
  if (fault == outcome.faults.end()) fault = outcome.faults.insert(fault, {cause});
  if (file != nullptr) add_unique(fault->files, file);
  return *fault;
}

/// The device links, one for each target, as one DeviceLink.
class HipLink {
 public:
  HipLink(Link& link, HipOutcome& outcome, const std::vector<HipOffer>& offers, Workspace& workspace)
      : link_(link),
        outcome_(outcome),
        release_(outcome.release),
        offers_(offers),
        workspace_(workspace),
        in_output_(link.objects.begin(), link.objects.end()) {}

  DeviceLink run(const DeviceLinker& linker) && {
    device_.linker = &linker;
    device_.archs = outcome_.targets;
    for (const Arch target : outcome_.targets) link_for(target);
    if (!device_.undefined.empty()) add_definitions_in_final_code();
    return std::move(device_);
  }

 private:
  struct Candidate {
    const Binary* file = nullptr;
    DeviceCode code;
    /// Why lld does not get it, or does not take it.
    std::optional<Cause> left_out;
  };

  [[nodiscard]] bool serves(Arch built, Arch target) const {
    const auto agree = [](GpuFeature own, GpuFeature wanted) {
      return own == wanted || own == GpuFeature::any;
    };
    return built == target || (release_.matches_features() && built.processor() == target.processor() &&
                               agree(built.xnack, target.xnack) && agree(built.sramecc, target.sramecc));
  }

  /// Clang 19 still finds the device's part under a short ID, but then loses the host's.
  [[nodiscard]] bool knows_form(const HipOffer& offer, const Image& image) const {
    const bool is_long = !matches("*amdhsa-gfx*", image.section);
    if (release_.number == 0 || release_.number == clang_release_of(*offer.file) ||
        is_long == release_.has_long_ids())
      return true;
    // The bundler reads the bitcode of an archive, whatever its sections are called.
    return is_long ? offer.is_in_archive : release_.is_before(20);
  }

  [[nodiscard]] Candidate read_offer(const HipOffer& offer, const std::vector<Image>& images,
                                     Arch target) const {
    Candidate candidate{offer.file};
    auto image = find_if(images, [&](const Image& one) { return serves(one.arch, target); });
    if (offer.is_in_archive && !release_.takes_whole_archives()) candidate.left_out = Cause::unneeded_member;
    if (image == images.end()) candidate.left_out = Cause::other_target;
    if (images.empty()) return candidate;
    if (image == images.end()) image = images.begin();
    if (!knows_form(offer, *image)) candidate.left_out = Cause::other_release;
    if (!offer.is_read) candidate.left_out = Cause::unread_archive;
    candidate.code = read_device_code(*offer.file, *image).value_or(DeviceCode{.has_only_names = true});
    return candidate;
  }

  /// Like the host's lld, it takes a member for any reference, be it earlier or later on the line.
  static void take_needed_members(std::vector<Candidate>& candidates) {
    std::set<std::string_view> defined;
    std::map<std::string_view, Candidate*> on_offer;
    std::deque<std::string_view> wanted;
    const auto enter = [&](Candidate& candidate) {
      for (const DeviceSymbol& symbol : candidate.code.symbols) {
        if (candidate.left_out) {
          if (symbol.is_definition()) on_offer.try_emplace(symbol.name, &candidate);
        } else if (symbol.is_definition()) {
          defined.insert(symbol.name);
        } else if (!symbol.defined && symbol.binding == Binding::global) {
          wanted.push_back(symbol.name);
        }
      }
    };
    for (Candidate& candidate : candidates) {
      if (candidate.left_out.value_or(Cause::unneeded_member) == Cause::unneeded_member) enter(candidate);
    }
    for (; !wanted.empty(); wanted.pop_front()) {
      const auto member = on_offer.find(wanted.front());
      if (defined.contains(wanted.front()) || member == on_offer.end()) continue;
      member->second->left_out.reset();
      enter(*member->second);
    }
  }

  void link_for(Arch target) {
    std::vector<std::vector<Image>> images;
    images.reserve(offers_.size());
    for (const HipOffer& offer : offers_) images.push_back(find_hip_rdc(*offer.file));
    std::vector<Candidate> candidates(offers_.size());
    in_parallel(offers_.size(),
                [&](size_t index) { candidates[index] = read_offer(offers_[index], images[index], target); });
    const auto is_given = [](const Candidate& one) {
      return one.left_out.value_or(Cause::unneeded_member) == Cause::unneeded_member;
    };
    const bool lacks_input = !release_.takes_whole_archives() && none_of(candidates, is_given) &&
                             !contains(link_.gaps, GapKind::unread_input, &Gap::kind);
    for (size_t index = 0; index < offers_.size(); ++index) {
      if (is_given(candidates[index])) judge_release(offers_[index], images[index].front());
    }
    take_needed_members(candidates);

    std::set<std::string> defined;
    for (const Candidate& candidate : candidates) {
      for (const DeviceSymbol& symbol : candidate.code.symbols) {
        if (!candidate.left_out && symbol.is_definition()) defined.insert(symbol.name);
      }
    }
    std::vector<ReadModule> modules;
    for (Candidate& candidate : candidates) {
      if (candidate.left_out) continue;
      if (candidate.code.has_only_names) doubt_open_names(candidate, defined);
      if (in_output_.contains(candidate.file) && !contains(device_.modules, candidate.file))
        device_.modules.push_back(candidate.file);
      modules.push_back({candidate.file, std::move(candidate.code), true});
    }
    resolve_read_modules(device_, std::move(modules), false);
    for (const Candidate& candidate : candidates) {
      if (candidate.left_out) judge_left_out(candidate, target, defined, lacks_input);
    }
    if (lacks_input && none_of(outcome_.faults, &HipFault::stops_link))
      add_fault(outcome_, Cause::no_input, nullptr).stops_link = true;
  }

  /// Of a later LLVM's bitcode only the names can be read, and not whether a kernel needs them.
  void doubt_open_names(Candidate& candidate, const std::set<std::string>& defined) {
    Words open;
    for (const DeviceSymbol& symbol : candidate.code.symbols) {
      if (symbol.defined || symbol.binding != Binding::global || defined.contains(symbol.name)) continue;
      if (workspace_.missed_symbols.contains(comparable(symbol.name))) {
        candidate.code.address_taken.push_back(symbol.name);
      } else {
        open.push_back(demangle(symbol.name));
      }
    }
    if (open.empty() || link_.subject != Subject::command) return;
    link_.gaps.push_back(
        {GapKind::doubt, candidate.file->name(),
         fmt::format(
             "lacks {} on the device; whether a kernel needs that is hidden in bitcode of a later LLVM",
             listing(open))});
  }

  void judge_release(const HipOffer& offer, const Image& image) {
    const int own = clang_release_of(*offer.file);
    const bool loses_host_part = !offer.is_in_archive && release_.number != 0 && release_.number != own &&
                                 release_.has_long_ids() && matches("*amdhsa-gfx*", image.section);
    if ((release_.number != 0 && own > release_.number) ||
        (loses_host_part && is_needed_on_host(*offer.file))) {
      add_fault(outcome_, Cause::other_release, offer.file).stops_link = true;
    } else if (outcome_.lld.release && own > outcome_.lld.release->major) {
      add_fault(outcome_, Cause::old_lld, offer.file).stops_link = true;
    }
  }

  /// gold refuses the empty file that is left of it, needed or not.
  [[nodiscard]] bool is_needed_on_host(const Binary& object) const {
    if (link_.plan.linker.kind == LinkerKind::gold) return true;
    std::set<std::string_view> own;
    for (const Symbol& symbol : object.symbols) {
      if (symbol.defined && symbol.binding == Binding::global) own.insert(symbol.name);
    }
    return any_of(link_.objects, [&](const Binary* user) {
      return any_of(user->symbols,
                    [&](const Symbol& symbol) { return symbol.is_reference() && own.contains(symbol.name); });
    });
  }

  /// It is a fault only if something needs the code.
  void judge_left_out(const Candidate& candidate, Arch target, const std::set<std::string>& defined,
                      bool lacks_input) {
    const std::vector<Arch>& gpus = link_.targets.gpus;
    // With --gpu a target counts if it is for one of them, or if the link has none that is.
    const auto counts = [&](Arch gpu) {
      const auto runs = [&](Arch one) { return machine_code_fits(one, gpu); };
      return runs(target) || none_of(outcome_.targets, runs);
    };
    const bool loses_kernels = in_output_.contains(candidate.file) &&
                               registers_hip_kernels(*candidate.file) &&
                               (gpus.empty() || any_of(gpus, counts));
    Words kernels;
    std::vector<DeviceReference> needed;
    for (const DeviceSymbol& symbol : candidate.code.symbols) {
      if (!symbol.defined || defined.contains(symbol.name)) continue;
      if (loses_kernels && symbol.kind == DeviceKind::kernel) kernels.push_back(symbol.name);
      if (symbol.binding == Binding::local) continue;
      const auto reference = std::ranges::find(device_.undefined, symbol.name, &DeviceReference::name);
      if (reference == device_.undefined.end()) {
        if (link_.subject == Subject::command)
          device_.definitions.push_back({symbol.name, symbol.kind, candidate.file, Reach::other_arch});
        continue;
      }
      needed.push_back(std::move(*reference));
      device_.undefined.erase(reference);
    }
    const bool stops_link = !needed.empty() || (lacks_input && in_output_.contains(candidate.file));
    if (!stops_link && kernels.empty() && !(loses_kernels && candidate.code.has_only_names)) return;
    HipFault& fault = add_fault(outcome_, candidate.left_out.value_or(Cause::other_target), candidate.file);
    fault.stops_link |= stops_link;
    add_unique(fault.targets, target);
    append_unique(fault.kernels, kernels);
    append_if(fault.undefined, needed, [&](const DeviceReference& one) {
      return !contains(fault.undefined, one.name, &DeviceReference::name);
    });
  }

  /// Finished code keeps its kernels and variables, and no other function.
  void add_definitions_in_final_code() {
    for (const Input& input : link_.inputs) {
      for (const Binary* part : is_compiler_library(input.file->path) ? Files{} : input.file->parts()) {
        if (part->section(kHipSection) == nullptr) continue;
        for (const std::span<const Image> bundle : by_fatbin(find_images(*part))) {
          for (const DeviceSymbol& symbol :
               read_device_code(*part, bundle.front(), Detail::names).value_or(DeviceCode{}).symbols) {
            if (symbol.defined)
              device_.definitions.push_back({symbol.name, symbol.kind, part,
                                             part->is_linked() ? Reach::shared_object : Reach::not_rdc});
          }
        }
      }
    }
  }

  Link& link_;
  HipOutcome& outcome_;
  const HipRelease& release_;
  const std::vector<HipOffer>& offers_;
  Workspace& workspace_;
  std::set<const Binary*> in_output_;
  DeviceLink device_;
};

/// For the objects whose symbols the device link does not define, although it runs.
void judge_unresolved_bundles(const Link& link, HipOutcome& outcome) {
  const auto add = [&](const Binary& user, bool stops_link) {
    const auto known = find_if(outcome.faults, [&](const HipFault& fault) {
      return (fault.cause == Cause::other_release || fault.cause == Cause::unread_archive) &&
             contains(fault.files, &user);
    });
    const bool is_later =
        !outcome.release.collects_symbols() && clang_release_of(user) != outcome.release.number;
    HipFault& fault =
        known != outcome.faults.end()
            ? *known
            : add_fault(outcome, is_later ? Cause::other_release : Cause::unscanned_archive, &user);
    fault.stops_link |= stops_link;
  };
  for (const Unresolved& symbol : link.unresolved) {
    for (const Binary* user : matches(kHipLinkSymbols, symbol.name) ? symbol.users : Files{}) {
      if (!user->is_linked()) add(*user, symbol.stops_link);
    }
  }
}

}  // namespace

std::vector<Arch> common_hip_targets(const Files& objects) {
  std::optional<std::vector<Arch>> common;
  for (const Binary* object : objects) {
    std::vector<Arch> own;
    for (const Image& image : find_hip_rdc(*object)) own.push_back(image.arch);
    if (!own.empty())
      common = those_of(common.value_or(own), [&](Arch target) { return contains(own, target); });
  }
  return common.value_or(std::vector<Arch>{});
}

void run_hip_link(LinkInProgress& progress) {
  Link& link = progress.link;
  if (link.extras.find<HipOffers>() == nullptr) return;
  auto& outcome = link.extras.edit<HipOutcome>();
  DeviceLink device =
      HipLink(link, outcome, link.extras.get<HipOffers>().all, progress.workspace).run(device_linkers::hip);
  if (!device.undefined.empty() && find_option(link.plan.host_arguments, "-Xoffload-linker*") != nullptr)
    link.gaps.push_back(
        {GapKind::device_code, link.output, "has further options for its device link, which are not read"});
  link.device_links.push_back(std::move(device));
  judge_unresolved_bundles(link, outcome);
}

void link_loose_hip_code(Link& link, Workspace& workspace) {
  std::vector<HipOffer> offers;
  const Files objects = those_of(link.objects, [](const Binary* object) { return has_hip_rdc(*object); });
  for (const Binary* object : objects) offers.push_back({object});
  HipOutcome outcome{.targets = common_hip_targets(objects)};
  if (outcome.targets.empty()) return;
  outcome.targets.resize(1);
  DeviceLink device = HipLink(link, outcome, offers, workspace).run(device_linkers::unknown);
  device.archs.clear();
  link.device_links.push_back(std::move(device));
}

}  // namespace accdoctor
