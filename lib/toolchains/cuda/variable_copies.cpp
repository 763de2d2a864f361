#include "toolchains/cuda/variable_copies.h"

#include <unordered_set>

#include "support/jobs.h"
#include "toolchains/cuda/host_shadows.h"
#include "toolchains/cuda/nvlink.h"
#include "toolchains/cuda/source_name.h"

namespace accdoctor {
namespace {

using Names = std::set<std::string, std::less<>>;
using Copies = std::map<std::string, std::vector<VariableCopy>>;

/// A file, with as much as has been read of it.
struct Holder {
  const Binary* file = nullptr;
  std::unique_ptr<HostShadows> host;
  HostActivity activity;

  /// The file whose device link holds its RDC; null for the one that is being linked.
  [[nodiscard]] const Binary* device_link() const { return file->is_linked() ? file : nullptr; }
  [[nodiscard]] std::span<const Shadow> shadows() const {
    return host ? host->shadows() : std::span<const Shadow>{};
  }
};

struct DeviceModule {
  const Holder* holder = nullptr;
  std::span<const Image> fatbin;
  std::optional<VariableUses> code;

  [[nodiscard]] bool is_rdc() const { return fatbin.front().section == kRdcSection; }
  [[nodiscard]] bool is_idle(std::string_view kernel) const {
    const auto idle = holder->activity.idle_kernels.find(fatbin.front().fatbin);
    return idle != holder->activity.idle_kernels.end() && idle->second.contains(source_name(kernel));
  }
};

bool is_users_file(const Binary& file) {
  // A larger one is a vendor's, and its symbols would take longer than the link.
  constexpr size_t kLargestLinkedFile = size_t{256} << 20;
  return file.machine == Machine::x86_64 && !file.sections.empty() && !file.needs_lto() &&
         (!file.is_linked() || file.bytes.size() <= kLargestLinkedFile) && !is_compiler_library(file.path);
}

Names repeated_names(const std::vector<Holder>& holders) {
  std::map<std::string_view, std::set<const void*>> places;
  for (const Holder& holder : holders) {
    for (const Shadow& shadow : holder.shadows()) {
      // The objects' global shadows become one, as their variables do with RDC.
      const bool is_merged = has_rdc(*holder.file) && !holder.file->is_linked() &&
                             shadow.symbol->binding != Binding::local && !shadow.name.starts_with('(');
      places[shadow.name].insert(is_merged ? nullptr : shadow.symbol);
    }
  }
  Names names;
  for (const auto& [name, shadows] : places) {
    if (shadows.size() > 1) names.emplace(name);
  }
  return names;
}

/// Reads the host code of the files that have one of those shadows, or name another file's.
void read_activities(const Link& link, std::vector<Holder>& holders, const Names& repeated) {
  std::unordered_set<std::string_view> shadows;
  std::unordered_set<std::string_view> imported;
  std::unordered_map<std::string_view, const Binary*> first_definer;
  for (const Holder& holder : holders) {
    for (const Shadow& shadow : holder.shadows()) {
      if (repeated.contains(shadow.name) && shadow.symbol->binding != Binding::local)
        shadows.insert(shadow.symbol->name);
    }
    for (const Symbol& symbol :
         is_system_library(holder.file->path) ? std::span<const Symbol>{} : holder.file->symbols) {
      if (symbol.is_reference()) imported.insert(symbol.name);
      if (symbol.is_definition() && !symbol.is_hidden()) first_definer.try_emplace(symbol.name, holder.file);
    }
  }
  in_parallel(holders.size(), [&](size_t i) {
    Holder& holder = holders[i];
    const Binary& file = *holder.file;
    const bool is_involved =
        any_of(holder.shadows(), [&](const Shadow& shadow) { return repeated.contains(shadow.name); }) ||
        (!shadows.empty() && any_of(file.symbols, [&](const Symbol& symbol) {
          return symbol.is_reference() && shadows.contains(symbol.name);
        }));
    if (!is_involved || !is_users_file(file)) return;
    if (!holder.host) holder.host = std::make_unique<HostShadows>(file);
    const auto replaces = [&](std::string_view name) {
      const auto first = first_definer.find(name);
      return file.is_linked() && first != first_definer.end() && first->second != &file;
    };
    const auto refers_to = [&](std::string_view name) {
      return imported.contains(name) ||
             (link.output_kind != OutputKind::executable && first_definer.contains(name));
    };
    holder.activity = holder.host->activity({refers_to, replaces});
  });
}

/// The names for which the host's side leaves a fault possible: one copy may be set, and one may not.
Names suspect_names(const std::vector<Holder>& holders, const Names& repeated) {
  Names maybe_set;
  Names maybe_unset;
  for (const Holder& holder : holders) {
    for (const Shadow& shadow : holder.shadows()) {
      if (!repeated.contains(shadow.name)) continue;
      const auto access = holder.activity.accesses.find(shadow.symbol);
      const bool is_set = access != holder.activity.accesses.end() && access->second.writes;
      if (is_set || !shadow.is_constant || shadow.is_extern || shadow.symbol->binding != Binding::local)
        maybe_set.insert(shadow.name);
      if (!is_set) maybe_unset.insert(shadow.name);
    }
  }
  std::erase_if(maybe_set, [&](const std::string& name) { return !maybe_unset.contains(name); });
  return maybe_set;
}

/// The modules that hold one of the names, and all that share a device link with such a one.
std::vector<DeviceModule> read_modules(const std::vector<Holder>& holders, const Names& repeated) {
  std::set<const char*> fatbins;

  std::set<const Binary*> device_links;
  for (const Holder& holder : holders) {
    for (const Shadow& shadow : holder.shadows()) {
      if (!repeated.contains(shadow.name)) continue;
      fatbins.insert(shadow.fatbin);

      if (has_rdc(*holder.file)) device_links.insert(holder.device_link());
    }
  }
  std::vector<DeviceModule> modules;
  for (const Holder& holder : holders) {
    const bool shares_link = has_rdc(*holder.file) && device_links.contains(holder.device_link());
    const auto is_wanted = [&](const Shadow& shadow) { return repeated.contains(shadow.name); };
    if ((none_of(holder.shadows(), is_wanted) && !shares_link) || !is_users_file(*holder.file)) continue;
    for (const std::span<const Image> fatbin : by_fatbin(find_images(*holder.file))) {
      const DeviceModule module{&holder, fatbin};
      // The outcome of a device link is among a linked file's other fatbins.
      if (module.is_rdc() ? shares_link : fatbins.contains(fatbin.front().fatbin)) modules.push_back(module);
    }
  }
  in_parallel(modules.size(), [&](size_t i) {
    modules[i].code = read_variable_uses(*modules[i].holder->file, modules[i].fatbin);
  });
  return modules;
}

/// Modules that see each other's global names: those of one device link, or one without RDC.
class DeviceProgram {
 public:
  explicit DeviceProgram(const std::vector<const DeviceModule*>& modules) {
    for (const DeviceModule* module : modules) {
      if (!module->code) continue;
      for (const auto& [name, entity] : module->code->definitions) {
        Node& node = nodes_[{entity.binding == Binding::local ? module : nullptr, name}];
        node.definitions.emplace_back(module, &entity);
      }
    }
    follow_live_code();
  }

  void add_copies(const Names& repeated, const std::vector<Holder>& holders, Copies& copies) const {
    for (const auto& [key, node] : nodes_) {
      const auto& [module, entity] = node.definitions.front();
      if (entity->kind != DeviceKind::variable) continue;
      const std::string name = source_name(key.second);
      if (!repeated.contains(name)) continue;
      VariableCopy copy = node.copy;
      copy.file = module->holder->file;
      if (module->is_rdc())
        copy.scope =
            key.first == nullptr ? VariableCopy::Scope::device_link : VariableCopy::Scope::static_with_rdc;
      copy.is_constant = entity->is_constant;
      copy.size = entity->size;
      copy.initialiser = entity->initialiser;
      // A kernel cannot write constant memory.
      if (copy.is_constant) copy.by_device = {.reads = copy.by_device != Access{}};
      if (add_host_side(copy, name, *module, holders)) copies[name].push_back(std::move(copy));
    }
  }

 private:
  struct Node {
    /// Several, if it is weak.
    std::vector<std::pair<const DeviceModule*, const VariableUses::Entity*>> definitions;
    bool is_live = false;
    VariableCopy copy;
  };
  using Nodes = std::map<std::pair<const DeviceModule*, std::string_view>, Node>;

  void follow_live_code() {
    std::vector<Nodes::iterator> open;
    for (auto node = nodes_.begin(); node != nodes_.end(); ++node) {
      node->second.is_live = any_of(node->second.definitions, [&](const auto& definition) {
        const DeviceKind kind = definition.second->kind;
        return kind == DeviceKind::variable ||
               (kind == DeviceKind::kernel && !definition.first->is_idle(node->first.second));
      });
      if (node->second.is_live) open.push_back(node);
    }
    for (size_t next = 0; next < open.size(); ++next) {
      const Nodes::iterator user = open[next];
      for (const auto& [module, entity] : user->second.definitions) {
        for (const auto& [name, access] : entity->uses) {
          auto used = nodes_.find({module, name});
          if (used == nodes_.end()) used = nodes_.find({nullptr, name});
          if (used == nodes_.end()) continue;
          note_use(used->second.copy, access, entity->kind == DeviceKind::variable ? "" : user->first.second);
          if (!std::exchange(used->second.is_live, true)) open.push_back(used);
        }
      }
    }
  }

  static void note_use(VariableCopy& copy, Access access, std::string_view user) {
    copy.by_device |= access;
    if (copy.reader.empty() && (access.reads || access.escapes)) copy.reader = user;
    if (copy.writer.empty() && access.writes) copy.writer = user;
  }

  /// False if its shadow was not found, so that the host may do anything to it.
  static bool add_host_side(VariableCopy& copy, const std::string& name, const DeviceModule& module,
                            const std::vector<Holder>& holders) {
    const Holder& own = *module.holder;
    const Symbol* global = nullptr;
    bool is_found = false;
    for (const Shadow& shadow : own.shadows()) {
      if (shadow.name != name || shadow.fatbin != module.fatbin.front().fatbin) continue;
      is_found = true;
      copy.is_extern |= shadow.is_extern;
      if (copy.file->is_linked()) copy.source = shadow.source;
      if (shadow.symbol->binding != Binding::local) global = shadow.symbol;
      if (const auto access = own.activity.accesses.find(shadow.symbol);
          access != own.activity.accesses.end())
        copy.by_host |= access->second;
    }
    for (const Holder& other : holders) {
      if (global == nullptr) break;
      for (const auto& [symbol, access] : other.activity.accesses) {
        if (symbol->name != global->name || symbol->binding == Binding::local) continue;
        if (other.device_link() == own.device_link()) {
          copy.by_host |= access;
        } else if (!global->is_hidden()) {
          copy.by_host.escapes |= (access.writes || access.escapes) && shares_runtime(*other.file, *own.file);
        }
      }
    }
    return is_found;
  }

  /// The loader makes one of two exported shadows, and a runtime that knows both takes it for either copy.
  static bool shares_runtime(const Binary& one, const Binary& other) {
    const auto has_own = [](const Binary& file) {
      return file.is_linked() && !file.imports("__cudaRegister*");
    };
    return !has_own(one) && !has_own(other);
  }

  Nodes nodes_;
};

}  // namespace

Copies find_variable_copies(const Link& link) {
  std::vector<Holder> holders;
  for (const Binary* file : link.loaded()) holders.push_back({file});
  if (none_of(holders,
              [](const Holder& holder) { return holder.file->section(".nvFatBinSegment") != nullptr; }))
    return {};
  in_parallel(holders.size(), [&](size_t i) {
    const Binary& file = *holders[i].file;
    if (may_have_shadows(file) && is_users_file(file)) holders[i].host = std::make_unique<HostShadows>(file);
  });
  const Names repeated = repeated_names(holders);
  if (repeated.empty()) return {};
  read_activities(link, holders, repeated);
  const Names suspects = suspect_names(holders, repeated);
  const std::vector<DeviceModule> modules = read_modules(holders, suspects);

  std::vector<std::vector<const DeviceModule*>> programs;
  std::map<const Binary*, size_t> by_device_link;
  for (const DeviceModule& module : modules) {
    const size_t index =
        module.is_rdc()
            ? by_device_link.try_emplace(module.holder->device_link(), programs.size()).first->second
            : programs.size();
    programs.resize(std::max(programs.size(), index + 1));
    programs[index].push_back(&module);
  }
  Copies copies;
  for (const std::vector<const DeviceModule*>& program : programs) {
    // A module that cannot be read may set any variable.
    if (all_of(program, [](const DeviceModule* module) { return module->code.has_value(); }))
      DeviceProgram(program).add_copies(suspects, holders, copies);
  }
  return copies;
}

}  // namespace accdoctor
