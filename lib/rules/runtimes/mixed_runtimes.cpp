#include "resolver/loader/symbol_lookup.h"
#include "rules/diagnosis.h"
#include "toolchains/nvhpc/nvhpc.h"

namespace accdoctor {
namespace {

struct Model {
  std::string_view name;
  std::string_view regions;
  /// The calls whose answer depends on which runtime runs the regions.
  std::string_view calls;
  std::string_view effect;
};

constexpr std::array kModels{
    Model{"OpenMP", "__kmpc_fork_call GOMP_parallel* _mp_penter* __nvomp_*",
          "omp_get_thread_num* omp_get_num_threads* omp_set_num_threads* omp_get_max_threads* "
          "omp_in_parallel* omp_get_level* omp_set_default_device* omp_target_*",
          "Each runtime knows only its own threads: omp_get_thread_num gives 0 in all of the other's, and "
          "omp_set_num_threads does not reach them."},
    Model{"OpenACC", "__pgi_uacc_* GOACC_*", "acc_*",
          "Each runtime has its own devices and its own table of present data. Beside NVHPC's, libgomp may "
          "also stop with \"libgomp: TODO\"."},
};

/// Calls of `user` that go to `winner`, although `loser` runs its regions.
struct Clash {
  const Binary* user = nullptr;
  const Binary* winner = nullptr;
  const Binary* loser = nullptr;
  Words symbols;
};

enum class Vendor : uint8_t { none, gcc, llvm, nvidia };

/// Whose OpenMP or OpenACC runtime a library is, by its soname.
Vendor parallel_runtime_vendor(std::string_view soname) {
  // Python's wheels add a hash to the name of each library that they bring.
  if (matches("gomp gomp-*", library_stem(soname))) return Vendor::gcc;
  if (matches("omp omp-* iomp5 iomp5-*", library_stem(soname))) return Vendor::llvm;
  return is_library_of(runtime(runtime_ids::nvhpc_openmp), soname) ||
                 is_library_of(runtime(runtime_ids::nvhpc_openacc), soname)
             ? Vendor::nvidia
             : Vendor::none;
}

Vendor vendor_of(const Binary* library) {
  if (library == nullptr) return Vendor::none;
  return parallel_runtime_vendor(library->dynamic.soname.empty() ? library->path : library->dynamic.soname);
}

class Process {
 public:
  explicit Process(const Link& link) : link_(link), files_{link.linked} { append(files_, link.libraries); }

  [[nodiscard]] std::optional<Clash> find_clash(const Binary& user, const Model& model) const {
    Files runners;
    for (const Symbol& symbol : user.symbols) {
      const Binary* runtime =
          symbol.is_reference() && matches(model.regions, symbol.name) ? bind(user, symbol) : nullptr;
      if (vendor_of(runtime) != Vendor::none) add_unique(runners, runtime);
    }
    Clash clash{.user = &user};
    for (const Symbol& symbol : user.symbols) {
      const Binary* winner =
          symbol.is_reference() && matches(model.calls, symbol.name) ? bind(user, symbol) : nullptr;
      if (winner == nullptr || vendor_of(winner) == Vendor::none) continue;
      const Binary* loser = rightful_definer(user, runners, *winner, symbol.name);
      if (loser == nullptr) continue;
      clash.winner = winner;
      clash.loser = loser;
      clash.symbols.emplace_back(symbol.name);
    }
    return clash.symbols.empty() ? std::nullopt : std::optional(clash);
  }

  /// NVHPC's runtime calls the OpenACC API itself, and other runtimes have only stubs for GCC's regions.
  [[nodiscard]] std::optional<Clash> find_shadowed_runtime(const Binary& user) const {
    const bool by_nvhpc = user.imports(kOpenAccRegionSymbols);
    if (!by_nvhpc && !user.imports("GOACC_parallel*")) return std::nullopt;
    const Vendor own = by_nvhpc ? Vendor::nvidia : Vendor::gcc;
    for (const Binary* library : link_.libraries) {
      if (vendor_of(library) != own) continue;
      for (const Symbol& symbol : library->symbols) {
        if (!symbol.is_definition() ||
            !matches(by_nvhpc ? "acc_init acc_get_num_devices acc_malloc" : "GOACC_parallel_keyed",
                     symbol.name))
          continue;
        const Binary* winner = find_binding({.name = symbol.name, .version = symbol.version}, files_);
        if (vendor_of(winner) != Vendor::none && vendor_of(winner) != own)
          return Clash{&user, winner, library, {std::string(symbol.name)}};
      }
    }
    return std::nullopt;
  }

 private:
  /// An object's reference gets its version in the link.
  [[nodiscard]] const Binary* bind(const Binary& user, const Symbol& reference) const {
    const auto linked = std::ranges::find(link_.linked->symbols, reference.name, &Symbol::name);
    return find_binding(user.is_linked() || linked == link_.linked->symbols.end() ? reference : *linked,
                        files_);
  }

  /// A library with this symbol, from a vendor other than the winner's who runs the file's regions or
  /// compiled it.
  [[nodiscard]] const Binary* rightful_definer(const Binary& user, const Files& runners, const Binary& winner,
                                               std::string_view name) const {
    const auto is_rightful = [&](const Binary* library) {
      const Vendor vendor = vendor_of(library);
      if (vendor == Vendor::none || vendor == vendor_of(&winner) || !library->defines(name)) return false;
      if (runners.empty()) return vendor == Vendor::nvidia && identify_producer(user).family == Family::nvhpc;
      return std::ranges::find(runners, vendor, vendor_of) != runners.end();
    };
    const auto found = find_if(link_.libraries, is_rightful);
    return found == link_.libraries.end() ? nullptr : *found;
  }

  const Link& link_;
  Files files_;
};

Fix put_first(const Diagnosis& diagnosis, const Binary& runtime) {
  const Link& link = diagnosis.link;
  if (!link.command)
    return {.description =
                fmt::format("link {} again, with {} before all other libraries", link.output, runtime.path)};
  const auto input =
      find_if(link.inputs, [&](const Input& one) { return is_same_file(one.file->path, runtime.path); });
  const std::string spelling = input == link.inputs.end() ? runtime.path : diagnosis.link.spelling_of(*input);
  return {.description = fmt::format("put {} before all other libraries", spelling),
          .remedies = {keep_library(spelling, false)}};
}

void report(Diagnosis& diagnosis, const Model& model, const std::vector<Clash>& clashes) {
  const Clash& first = clashes.front();
  const std::string winner = file_name(first.winner->path);
  const std::string loser = file_name(first.loser->path);
  Finding finding{
      .severity = Severity::warning,
      .fails_at = Stage::run,
      .message =
          says("has {} code for {}, but {} answers calls that are meant for it", model.name, loser, winner),
      .details = {
          fmt::format("Both are in the process, and {} comes first in the search for a symbol.", winner),
          std::string(model.effect)}};
  for (const Clash& clash : clashes) {
    add_files(finding, {clash.user});
    for (const std::string& name : clash.symbols) {
      auto known = std::ranges::find(finding.symbols, name, &FindingSymbol::name);
      if (known == finding.symbols.end()) known = finding.symbols.insert(known, {.name = name});
      if (clash.user->imports(name)) known->referenced_by.push_back({.file = clash.user->name()});
    }
  }
  for (const Binary* library : diagnosis.link.loaded()) {
    if (contains(library->dynamic.needed, winner))
      finding.details.push_back(fmt::format("{} needs {}.", library->name(), winner));
  }
  add_files(finding, {first.winner, first.loser});
  finding.fixes.push_back(put_first(diagnosis, *first.loser));
  advise(finding, FixKind::compile,
         fmt::format("keep {} out of the process: build what needs it with the compiler of {}", winner,
                     first.user->name()));
  diagnosis.findings.push_back(std::move(finding));
}

void mixed_runtimes(Diagnosis& diagnosis) {
  const Link& link = diagnosis.link;
  std::set<Vendor> vendors{Vendor::none};
  for (const Binary* library : link.libraries) vendors.insert(vendor_of(library));
  if (link.linked == nullptr || vendors.size() < 3) return;
  const Process process(link);
  for (const Model& model : kModels) {
    std::vector<Clash> clashes;
    for (const Binary* user : link.loaded()) {
      if (vendor_of(user) != Vendor::none) continue;
      std::optional<Clash> clash = process.find_clash(*user, model);
      if (!clash && model.name == "OpenACC") clash = process.find_shadowed_runtime(*user);
      if (clash) clashes.push_back(std::move(*clash));
    }
    const auto cause = [](const Clash& clash) {
      return std::optional(std::pair(clash.winner, vendor_of(clash.loser)));
    };
    for (const auto& group : take_groups(clashes, cause)) report(diagnosis, model, group.symptoms);
  }
}

void mixed_runtimes(TextDiagnosis& diagnosis) {
  const Symptoms symptoms = take(diagnosis.open, [](const Symptom* symptom) {
    return is_undefined(*symptom) && symptom->name.starts_with("__pgi_") && !symptom->files.empty() &&
           matches("gomp omp", library_stem(symptom->files.front()));
  });
  if (symptoms.empty()) return;
  Finding& finding = diagnosis.add(symptoms);
  finding.message = says("is the HPC SDK's OpenMP runtime, and was loaded in place of GCC's or LLVM's");
  finding.details.emplace_back(
      "The SDK has libraries of those names, which work only beside its OpenACC runtime.");
  advise(finding, FixKind::environment,
         fmt::format("take {} off LD_LIBRARY_PATH for programs of other compilers",
                     folder_of(finding.files.front())));
}

}  // namespace

const Rule kMixedRuntimes{.id = "mixed-runtimes",
                          .from_files = mixed_runtimes,
                          .first_from_text = mixed_runtimes,
                          .refuted_by = Observation::clean_run};

}  // namespace accdoctor
