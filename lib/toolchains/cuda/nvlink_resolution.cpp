#include <unordered_map>

#include "support/jobs.h"
#include "toolchains/cuda/device_names.h"
#include "toolchains/cuda/nvlink_limits.h"

namespace accdoctor {
namespace {

using Module = NvlinkModule;
using Entity = NvlinkEntity;

/// nvlink itself reads it, and so checks its declarations and its unused names.
bool is_nvlinks(const Module& module) { return !module.is_bitcode && !module.code.has_only_names; }

struct Reading {
  bool has_images = false;
  std::optional<Image> image;  // the one for the target
  std::optional<DeviceCode> code;
};

Reading read_module(const Binary& file, std::optional<Arch> target) {
  const std::vector<Image> images = find_relocatable_images(file);
  const Image* image = choose_image(images, target);
  if (image == nullptr) return {.has_images = !images.empty()};
  return {true, *image, read_device_code(file, *image)};
}

/// The kernels that the host code launches, or that an option names.
class LaunchedKernels {
 public:
  explicit LaunchedKernels(const Words& patterns) : is_empty_(patterns.empty()) {
    for (const std::string& pattern : patterns) {
      if (pattern.find_first_of("*?[\\ ") == std::string::npos) {
        names_.insert(pattern);
      } else {
        patterns_.push_back(pattern);
      }
    }
  }

  /// Without a list, each may be.
  [[nodiscard]] bool includes(const std::string& kernel) const {
    return is_empty_ || names_.contains(kernel) ||
           any_of(patterns_, [&](const std::string& pattern) { return matches(pattern, kernel); });
  }

 private:
  bool is_empty_;
  std::set<std::string> names_;
  Words patterns_;
};

/// One run of nvlink: one target, one image from each module.
class Resolution {
 public:
  Resolution(DeviceLink& link, const NvlinkStep& step, std::optional<Arch> target, std::vector<Gap>& gaps)
      : link_(link), step_(step) {
    std::vector<Reading> readings(link.modules.size());
    in_parallel(readings.size(),
                [&](size_t index) { readings[index] = read_module(*link.modules[index], target); });
    for (size_t index = 0; index < readings.size(); ++index)
      add_module(*link.modules[index], std::move(readings[index]), target, gaps);
    enter_modules();
  }

  Resolution(DeviceLink& link, const NvlinkStep& step, std::vector<ReadModule> modules, bool keeps_first)
      : link_(link), step_(step), keeps_first_(keeps_first) {
    for (ReadModule& module : modules) keep(std::move(module));
    enter_modules();
  }

  /// nvlink drops the functions that no kernel reaches, and their undefined calls with them. Undefined
  /// variables are never forgiven.
  void find_undefined(bool uses_host_references) {
    const Words patterns =
        step_.kernels_used.empty() && uses_host_references ? launched_kernels() : step_.kernels_used;
    const LaunchedKernels launched(patterns);
    drops_variables_ = !patterns.empty() && !step_.keeps_all_functions;
    for (const Module& module : modules_) {
      if (is_device_runtime(module.file)) continue;
      const Section* internal = module.file->section(".nvHRKI");
      const bool keeps_internal =
          step_.kernels_used.empty() && internal != nullptr && internal->data.size() > 1;
      for (const DeviceSymbol& symbol : module.code.symbols) {
        const bool is_root = symbol.kind == DeviceKind::kernel
                                 ? (keeps_internal && is_internal(symbol)) || launched.includes(symbol.name)
                                 : step_.keeps_all_functions;
        const bool is_exported =
            module.is_bitcode && symbol.kind == DeviceKind::variable && symbol.binding == Binding::global;
        if (symbol.defined && (is_root || is_exported)) visit(module, {.name = symbol.name}, {});
      }
      for (const std::string& name : module.code.address_taken) visit(module, {.name = name}, {});
    }
    for (; !pending_.empty(); pending_.pop_front()) {
      const Entity caller = pending_.front();
      for (const DeviceUse& use : caller.symbol->uses) visit(*caller.module, use, caller);
    }
    for (const Module& module : modules_) {
      if (is_nvlinks(module)) check_variables(module);
    }
  }

  /// nvlink compares every declaration with the definition, or else with the first declaration, reachable or
  /// not.
  void find_mismatches() {
    std::unordered_map<std::string_view, Entity> first = globals_;
    for (const Module& module : modules_) {
      for (const DeviceSymbol& symbol : module.code.symbols) {
        if (symbol.defined || symbol.binding == Binding::local) continue;
        link_.has_open_names |= symbol.binding == Binding::global && symbol.space != DeviceSpace::shared &&
                                !globals_.contains(symbol.name) && !is_device_builtin(symbol.name);
        const Entity known = first.try_emplace(symbol.name, Entity{&module, &symbol}).first->second;
        if (is_nvlinks(module) && is_nvlinks(*known.module) && disagree(symbol, *known.symbol))
          add_conflict(link_.mismatches, {&module, &symbol}, known);
      }
    }
  }

  /// After find_undefined, which shows what the link keeps.
  void find_exceeded_limits(std::optional<Arch> target) {
    const auto keeps = [&](const DeviceSymbol& symbol) {
      return called_from_.contains(&symbol) || (symbol.kind == DeviceKind::variable && !drops_variables_);
    };
    check_nvlink_limits({modules_, globals_, keeps, target}, link_);
  }

  void list_definitions() {
    for (const Module& module : modules_) {
      for (const DeviceSymbol& symbol : module.code.symbols) {
        if (symbol.is_definition()) link_.definitions.push_back({symbol.name, symbol.kind, module.file});
      }
    }
  }

 private:
  void enter_modules() {
    for (size_t place = 0; place < link_.undefined.size(); ++place)
      undefined_[link_.undefined[place].name] = place;
    for (const auto* conflicts : {&link_.duplicates, &link_.mismatches}) {
      for (const DeviceConflict& conflict : *conflicts) in_conflict_.emplace(conflicts, conflict.name);
    }
    for (const Module& module : modules_) {
      for (const DeviceSymbol& symbol : module.code.symbols) {
        if (symbol.is_definition()) define(module, symbol);
      }
    }
  }

  void add_module(const Binary& file, Reading reading, std::optional<Arch> target, std::vector<Gap>& gaps) {
    const std::optional<Image>& image = reading.image;
    if (!image) {
      if (target && reading.has_images)
        link_.skipped.push_back(
            {&file, *target,
             step_.fails_on_warning || file.kind == FileKind::cubin || file.kind == FileKind::ptx});
      return;
    }
    std::optional<DeviceCode>& code = reading.code;
    if (!code) {
      if (!step_.optimises && link_.linker == &device_linkers::nvlink && !link_.hypothetical)
        add_unique(link_.unoptimised, &file);
      gaps.push_back({GapKind::device_code, file.name(),
                      "has its device code as LTO IR (" + arch_name(*image) + "), which cannot be read"});
      return;
    }
    if (link_.toolkit && code->toolkit && *code->toolkit > *link_.toolkit)
      link_.newer_than_toolkit.push_back({&file, *code->toolkit});
    keep({&file, std::move(*code)});
  }

  void keep(ReadModule read) {
    Module& module = modules_.emplace_back(
        Module{.file = read.file, .code = std::move(read.code), .is_bitcode = read.is_bitcode});
    for (const DeviceSymbol& symbol : module.code.symbols) module.by_name.emplace(symbol.name, &symbol);
  }

  void add_conflict(std::vector<DeviceConflict>& conflicts, Entity first, Entity second) {
    if (!in_conflict_.emplace(&conflicts, first.symbol->name).second) return;
    conflicts.push_back(
        {first.symbol->name, {first.module->file, second.module->file}, {*first.symbol, *second.symbol}});
  }

  [[nodiscard]] bool disagree(const DeviceSymbol& one, const DeviceSymbol& other) const {
    if (one.space == DeviceSpace::shared || other.space == DeviceSpace::shared) return false;
    if (one.kind != other.kind || one.space != other.space) return true;
    // The optimiser merges LTO code before nvlink could compare it.
    const bool has_prototypes = !one.prototype.empty() && !other.prototype.empty() && !step_.optimises;
    return (has_prototypes && one.prototype != other.prototype) ||
           (one.size != 0 && other.size != 0 && one.size != other.size);
  }

  void define(const Module& module, const DeviceSymbol& symbol) {
    const auto [entry, is_new] = globals_.try_emplace(symbol.name, Entity{&module, &symbol});
    if (is_new || symbol.binding == Binding::weak || symbol.space == DeviceSpace::shared) return;
    if (entry->second.symbol->binding == Binding::weak) {
      entry->second = {&module, &symbol};
    } else if (!keeps_first_ || !module.is_bitcode || !entry->second.module->is_bitcode) {
      add_conflict(link_.duplicates, entry->second, {&module, &symbol});
    }
  }

  /// nvcc lists the kernels that each object's host code launches, as patterns.
  [[nodiscard]] Words launched_kernels() const {
    Words patterns;
    for (const Module& module : modules_) {
      for (const char* name : {".nvHRKE", ".nvHRKI"}) {
        const Section* section = module.file->section(name);
        if (section != nullptr && !is_device_runtime(module.file))
          append(patterns, split(section->data, '\0'));
      }
    }
    return patterns;
  }

  static bool is_internal(const DeviceSymbol& kernel) {
    return kernel.binding == Binding::local || kernel.name.starts_with("__nv_static_");
  }

  void visit(const Module& module, const DeviceUse& use, Entity caller) {
    const auto own = module.by_name.find(use.name);
    if (own == module.by_name.end()) return;
    Entity target{&module, own->second};
    if (const auto global = globals_.find(use.name);
        own->second->binding != Binding::local && global != globals_.end()) {
      target = global->second;
    }
    if (!target.symbol->defined) {
      report(module, *target.symbol, use, caller);
    } else if (!is_device_runtime(target.module->file) &&
               called_from_.try_emplace(target.symbol, caller).second) {
      pending_.push_back(target);
    }
  }

  void check_variables(const Module& module) {
    for (const DeviceSymbol& symbol : module.code.symbols) {
      if (symbol.defined || symbol.kind != DeviceKind::variable || symbol.space == DeviceSpace::shared)
        continue;
      if (!globals_.contains(symbol.name) && !reported_.contains(&symbol)) report(module, symbol, {}, {});
    }
  }

  void report(const Module& module, const DeviceSymbol& symbol, const DeviceUse& use, Entity caller) {
    if (symbol.binding != Binding::global || symbol.space == DeviceSpace::shared ||
        is_device_builtin(symbol.name))
      return;
    reported_.insert(&symbol);
    const auto [place, is_new] = undefined_.try_emplace(symbol.name, link_.undefined.size());
    if (is_new) link_.undefined.push_back({.name = symbol.name, .kind = symbol.kind});
    DeviceReference* reference = &link_.undefined[place->second];
    if (is_new) {
      for (Entity step = caller; step.symbol != nullptr; step = called_from_.at(step.symbol))
        reference->call_path.push_back(step.symbol->name);
      std::ranges::reverse(reference->call_path);
    }
    reference->users.push_back(module.file);
    reference->places.push_back(
        {module.file->name(), caller.symbol == nullptr ? "" : caller.symbol->name, use.source, use.line});
  }

  DeviceLink& link_;
  const NvlinkStep& step_;
  bool keeps_first_ = false;
  std::deque<Module> modules_;
  std::unordered_map<std::string_view, Entity> globals_;
  std::unordered_map<const DeviceSymbol*, Entity> called_from_;
  std::set<const DeviceSymbol*> reported_;
  std::unordered_map<std::string, size_t> undefined_;  // places in link_.undefined
  std::set<std::pair<const std::vector<DeviceConflict>*, std::string>> in_conflict_;
  std::deque<Entity> pending_;
  bool drops_variables_ = false;
};

/// Machine code has no line information that can be read here; the PTX beside it has.
class SourceLines {
 public:
  void add_to(DeviceReference& reference) {
    for (const Binary* user : reference.users) {
      if (read_.insert(user).second) read(*user);
    }
    for (Place& place : reference.places) {
      const auto use = uses_.find({place.file, place.function, reference.name});
      if (use != uses_.end()) place = {place.file, place.function, use->second.source, use->second.line};
    }
  }

 private:
  void read(const Binary& user) {
    const std::vector<Image> images = find_relocatable_images(user);
    const auto image = std::ranges::find(images, ImageFormat::ptx, &Image::format);
    if (image == images.end()) return;
    const DeviceCode code = read_device_code(user, *image).value_or(DeviceCode{});
    for (const DeviceSymbol& function : code.symbols) {
      for (const DeviceUse& use : function.uses)
        uses_.try_emplace({user.name(), function.name, use.name}, use);
    }
  }

  std::set<const Binary*> read_;
  std::map<Words, DeviceUse> uses_;  // by file, function and symbol
};

}  // namespace

void resolve_read_modules(DeviceLink& link, std::vector<ReadModule> modules, bool keeps_first) {
  const NvlinkStep step;
  Resolution resolution(link, step, std::move(modules), keeps_first);
  resolution.find_undefined(false);
  resolution.find_mismatches();
  if (!link.undefined.empty()) resolution.list_definitions();
  for (DeviceReference& reference : link.undefined) {
    reference.users = without_repeats(reference.users);
    reference.places = without_repeats(reference.places);
  }
}

void resolve_with_nvlink(DeviceLink& link, const NvlinkStep& step, bool uses_host_references,
                         std::vector<Gap>& gaps) {
  std::vector<std::optional<Arch>> targets(link.archs.begin(), link.archs.end());
  if (targets.empty()) targets.emplace_back();
  for (const std::optional<Arch>& target : targets) {
    Resolution resolution(link, step, target, gaps);
    resolution.find_undefined(uses_host_references);
    resolution.find_mismatches();
    // The optimiser makes the code anew, and NVHPC's driver may have nvlink drop more.
    if (!step.optimises && link.linker == &device_linkers::nvlink) resolution.find_exceeded_limits(target);
    if (!link.undefined.empty() && link.definitions.empty()) resolution.list_definitions();
  }
  SourceLines lines;
  for (DeviceReference& reference : link.undefined) {
    reference.users = without_repeats(reference.users);
    reference.places = without_repeats(reference.places);
    lines.add_to(reference);
  }
}

}  // namespace accdoctor
