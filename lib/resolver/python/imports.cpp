#include "resolver/python/imports.h"

#include "formats/elf/elf.h"
#include "resolver/python/import_order.h"
#include "support/source_names.h"
#include "support/system.h"
#include "toolchains/loader_facts.h"

namespace accdoctor {
namespace {

constexpr std::string_view kTaggedSuffixes = ".cpython-*.so .pypy*.so .graalpy*.so";

std::string suffix_of(const Binary& file) {
  const std::string name = file_name(file.path);
  return name.substr(std::min(name.find('.'), name.size()));
}

bool has_any_entry(const Binary& file) {
  return any_of(file.symbols, [](const Symbol& symbol) {
    return symbol.name.starts_with("Py") && symbol.is_definition() &&
           matches("PyInit_* PyInitU_* PyModExport*", symbol.name);
  });
}

/// NumPy 1's headers and old pybind11 fetch the C API from numpy.core, where NumPy 2 refuses them.
bool is_for_numpy_1(const Binary& file) {
  const Section* section = file.section(".rodata");
  const llvm::StringRef texts = section == nullptr ? "" : section->data;
  using namespace std::string_view_literals;
  return !texts.contains("numpy._core") &&
         (texts.contains("numpy.core._multiarray_umath\0"sv) ||
          texts.contains("numpy.core.multiarray\0"sv)) &&
         texts.contains("_ARRAY_API");
}

/// Packages bring libraries for transports and tools that few machines have.
bool is_optional(const OpenedPlugin& opened, const ModulePlace& place, Site& site) {
  const Binary& file = *opened.files.front();
  const auto is_other_release = [](const auto& lacked) { return !lacked.version.empty(); };
  if (!place.is_installed || !place.is_in_package() || has_any_entry(file) ||
      matches(kTaggedSuffixes, suffix_of(file)) || any_of(opened.missing, is_other_release) ||
      (opened.missing.empty() && any_of(opened.unresolved, is_other_release)))
    return false;
  return !is_imported_by_package(place, site) &&
         none_of(site.sources_of(place.top()),
                 [&](const std::string& path) { return site.source(path).names_library(file.path); });
}

std::string listing_of_lacks(const OpenedPlugin& opened) {
  Words lacked;
  for (const MissingLibrary& library : opened.missing) lacked.push_back(library.name);
  if (!lacked.empty()) return listing(lacked);
  for (const Unresolved& symbol : opened.unresolved) lacked.emplace_back(symbol.name);
  return listing(lacked);
}

bool is_extension_module(const Binary& file) {
  return matches(kTaggedSuffixes, suffix_of(file)) || has_any_entry(file);
}

/// One of several, such as MPI.mpich.abi3.so and MPI.openmpi.abi3.so, among which its package chooses.
bool is_variant(const Binary& file, const ModulePlace& place, Site& site) {
  return matches(".?*.cpython-*.so .?*.abi3.so", suffix_of(file)) && site.files_named(place.name).size() > 1;
}

/// Every Python has loaded libm, and many modules rely on that.
void offer_libm(Host& host, Workspace& workspace) {
  const Binary& root = *host.process.root;
  for (const SearchPlace& place : places_for("libm.so.6", root, host.process, workspace)) {
    if (const Binary* library = open_library(place.path, root.machine, workspace.files)) {
      add_unique(host.scope, library);
      return;
    }
  }
}

}  // namespace

bool Imports::takes(const Binary& file) const {
  if (python_ || is_extension_module(file)) return true;
  const ModulePlace place = place_of_module(file.path);
  return place.is_installed || place.is_in_package();
}

bool Imports::is_name(const std::string& word) const {
  return python_ && !exists(word) && is_module_name(word);
}

Imports::Environment& Imports::environment_of(const ModulePlace& place, const Binary* program) {
  const std::pair key(place.root, program);
  if (const auto known = environments_.find(key); known != environments_.end()) return known->second;
  if (!python_ && program == nullptr && place.is_installed)
    program = interpreter_beside(place.root, workspace_);
  const Interpreter python = python_ ? *python_ : interpreter_from(program);
  Words folders{place.root};
  append_if(folders, python.module_folders,
            [&](const std::string& folder) { return !is_same_file(folder, place.root); });
  return environments_.emplace(key, Environment{python, Site(folders, python.suffixes)}).first->second;
}

Imports::Role Imports::role_of(const Binary& file) const {
  const auto known = roles_.find(file.path);
  return known == roles_.end() ? Role::found : known->second;
}

BareInterpreter& Imports::started_for(const Binary& file, Environment& environment) {
  if (const auto known = environment.started.find(file.machine); known != environment.started.end())
    return known->second;
  const Interpreter& python = environment.python;
  const bool is_foreign = python.program != nullptr && python.program->machine != file.machine;
  if (is_foreign && python.was_asked) {
    throw InputError(file.path, fmt::format("built for {}, but {} is for {}", to_string(file.machine),
                                            python.command, to_string(python.program->machine)));
  }
  Host host(is_foreign ? nullptr : python.program, file, python.library_path, workspace_);
  if (host.program == nullptr) offer_libm(host, workspace_);
  return environment.started.emplace(file.machine, BareInterpreter{std::move(host)}).first->second;
}

/// The note that stands for the faults of a file which need not load.
std::optional<Gap> Imports::excuse(const OpenedPlugin& opened, const ModulePlace& place, Site& site) const {
  const Binary& file = *opened.files.front();
  const Role role = role_of(file);
  if (opened.loads() || role == Role::named_file || role == Role::named_module) return std::nullopt;
  const std::string start = "would not load without " + listing_of_lacks(opened);
  if (is_optional(opened, place, site))
    return Gap{GapKind::remark, file.path, start + ", but its package does not load it"};
  if (opened.faults.first == 0 ||
      any_of(opened.missing, [](const MissingLibrary& one) { return !one.rejected.empty(); }))
    return std::nullopt;
  if (is_variant(file, place, site))
    return Gap{GapKind::remark, file.path, start + ", but its package has other builds of it to choose from"};
  if (role != Role::not_imported || !is_extension_module(file)) return std::nullopt;
  return Gap{GapKind::doubt, file.path, start + ", and its package may import it only on demand",
             fmt::format("If you use it, check {} itself. If not, give --ignore-path.", place.name)};
}

bool Imports::lacks_entry(const Binary& file, const ModulePlace& place, Site& site) const {
  const std::string name = replaced(place.last(), "-", "_");
  if (file.defines("PyInit_" + name) || file.defines("PyModExport_" + name) ||
      any_of(name, [](unsigned char c) { return c > 127; }))
    return false;
  if (role_of(file) == Role::named_module) return true;
  // PyTorch's and ctypes' libraries are built as modules, and then opened by their paths.
  const std::string suffix = suffix_of(file);
  const bool is_tagged = matches(kTaggedSuffixes, suffix) || suffix == ".abi3.so";
  if (!is_tagged && (suffix != ".so" || name.starts_with("lib"))) return false;
  // A program's plugin that embeds Python has modules built in.
  if (!is_tagged && (file.imports("Py_Initialize* PyImport_AppendInittab PyImport_ExtendInittab") ||
                     (!place.is_in_package() && !python_ && role_of(file) == Role::found)))
    return false;
  const bool is_module =
      has_any_entry(file) || file.imports("PyModule_Create2 PyModuleDef_Init Py_InitModule4*");
  if (!place.is_in_package()) return is_module || (is_tagged && python_);
  if (is_imported_by_package(place, site)) return true;
  return is_module && none_of(site.sources_of(place.top()), [&](const std::string& path) {
           return site.source(path).opens_libraries && site.source(path).names_library(file.path);
         });
}

std::optional<Link> Imports::resolve(const Binary& file, const Binary* program) {
  const ModulePlace place = place_of_module(file.path);
  Environment& environment = environment_of(place, program);
  const Interpreter& python = environment.python;
  Site& site = environment.site;
  BareInterpreter& started = started_for(file, environment);
  PythonImport facts{.command = python.command,
                     .release = python.release,
                     .module = place.last(),
                     .is_installed = place.is_installed};
  const std::string suffix = suffix_of(file);
  if (python.release && matches(kTaggedSuffixes, suffix) && !matches(join(python.suffixes, " "), suffix)) {
    const Module* other = site.find(place.name);
    if (other != nullptr && other->is_compiled() &&
        is_same_file(folder_of(other->file), folder_of(file.path)))
      return std::nullopt;
    facts.foreign_suffix = suffix;
    facts.suffixes = python.suffixes;
  }

  OpenedPlugin opened(file, started.host, workspace_);
  if (!facts.foreign_suffix.empty()) opened.forget_faults();
  if (!opened.loads()) opened = open_after_earlier_imports(opened, started, place, site, workspace_);
  const bool is_module = is_extension_module(file) || role_of(file) == Role::named_module;
  opened.opening.is_certain = is_module || program != nullptr || (python_ && !place.is_in_package());
  opened.opening.has_own_calls = !place.is_installed;
  const std::optional<Gap> remark = excuse(opened, place, site);
  if (remark) opened.forget_faults();
  if (!opened.loads()) {
    find_packaged_libraries(facts, opened, started, site, workspace_);
    for (MissingLibrary& missing : opened.missing) {
      const auto copy = facts.unused_copies.find(missing.name);
      if (copy != facts.unused_copies.end() && missing.rejected.empty())
        missing.found_at = copy->second.file->path;
    }
  }
  facts.lacks_entry = facts.foreign_suffix.empty() && lacks_entry(file, place, site);
  const python::Distribution* numpy =
      is_module && facts.foreign_suffix.empty() ? site.distribution_named("numpy") : nullptr;
  if (numpy != nullptr && leading_number(numpy->version) >= 2 && place.top() != "numpy" &&
      is_for_numpy_1(file))
    facts.newer_numpy = numpy->title();
  if (!opened.loads() || facts.lacks_entry || !facts.foreign_suffix.empty() || !facts.newer_numpy.empty()) {
    const python::Distribution* owner = site.owner_of(file.path);
    if (owner != nullptr && owner->is_from_index()) facts.distribution = owner->name;
  }

  Link link = resolve_plugin(opened, workspace_);
  link.extras.edit<PythonImport>() = std::move(facts);
  if (remark) link.gaps.push_back(*remark);
  return link;
}

Words Imports::files_of_module(const std::string& name) {
  Environment& environment = environment_of({.root = "."}, nullptr);
  if (contains(environment.python.built_in_modules, name)) return {};
  Site& site = environment.site;
  const Module* module = site.find(name);
  Words files = module == nullptr || module->file.empty() ? site.files_named(name) : Words{};
  if (module == nullptr && files.empty()) {
    throw InputError(name, fmt::format("no such file, and no module of that name here or on the path of {}",
                                       environment.python.command));
  }
  if (module != nullptr && module->is_compiled()) roles_[module->file] = Role::named_module;
  bool imports_own = false;
  for (const Module* imported : modules_imported_with(name, site)) {
    if (!imported->is_compiled()) continue;
    files.push_back(imported->file);
    imports_own |= imported->name.starts_with(name + ".");
    // An earlier name may have set it aside.
    if (roles_[imported->file] == Role::not_imported) roles_[imported->file] = Role::found;
  }
  for (const std::string& folder : module == nullptr ? Words{} : module->folders) {
    Words below = list_tree(folder, kSharedObjects);
    std::ranges::sort(below);
    for (const std::string& path : imports_own ? below : Words{})
      roles_.try_emplace(path, Role::not_imported);
    append_if(files, below, is_meant_to_load);
  }
  return without_repeats(files);
}

}  // namespace accdoctor
