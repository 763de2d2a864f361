#include "formats/elf/gcc_sections.h"
#include "support/system.h"
#include "toolchains/cuda/cuda.h"
#include "toolchains/cuda/device_names.h"
#include "toolchains/gnu/gnu.h"

namespace accdoctor {
namespace {

constexpr Arch kDefaultTarget{35};
// Later releases come with assemblers that may choose another target for their check.
constexpr int kLastMeasuredRelease = 12;
constexpr int kFirstToLinkMathItself = 14;

/// Whether GCC's offload compiler turns a call into instructions, and then needs no library.
enum class Inlining : uint8_t { never, perhaps, always };

Inlining gcc_inlining(std::string_view symbol, bool relaxed_math) {
  // Measured with GCC 12. The GPU has instructions for sin, cos and tanh, but only rough ones for float.
  if (matches("copysign* fabs* mem*", symbol)) return Inlining::always;
  if (!relaxed_math) return Inlining::never;
  if (matches("sqrt* floor* ceil* trunc* rint* nearbyint* fma* fmin*", symbol)) return Inlining::always;
  return matches("sinf cosf sincosf tanhf exp2f log2f pow powf", symbol) ? Inlining::perhaps
                                                                         : Inlining::never;
}

/// The options for the nvptx compiler in -foffload-options=[TARGETS=]OPTIONS and the older -foffload=.
Words nvptx_options(const Words& options) {
  Words result;
  for (const std::string& option : options) {
    if (!matches("-foffload=* -foffload-options=*", option)) continue;
    std::string value = option.substr(option.find('=') + 1);
    if (matches("*nvptx*=-*", value) && !value.starts_with('-')) value.erase(0, value.find('=') + 1);
    if (value.starts_with('-')) append(result, split(value, ' '));
  }
  return result;
}

std::optional<Arch> target_in(const Words& options) {
  std::optional<Arch> target;
  for (const std::string& option : options) {
    if (matches("-misa=* -march=* -march-map=*", option))
      target = parse_arch(option.substr(option.find('=') + 1));
  }
  return target;
}

/// The device libraries are archives of PTX.
std::set<std::string> definitions_in(const GccOffloadStep& step, const std::string& library,
                                     const std::set<std::string>& wanted, FileStore& store) {
  std::set<std::string> found;
  const Binary* archive = store.try_open(in_folder(step.library_folder, "lib" + library + ".a"));
  if (archive == nullptr) return found;
  for (const Binary& member : archive->members) {
    const auto mentioned = [&](const std::string& name) {
      return member.bytes.find(name) != std::string_view::npos;
    };
    if (member.kind != FileKind::ptx || none_of(wanted, mentioned)) continue;
    for (const DeviceSymbol& symbol :
         read_device_code(member, find_images(member).front()).value_or(DeviceCode{}).symbols) {
      if (symbol.is_definition() && wanted.contains(symbol.name)) found.insert(symbol.name);
    }
  }
  return found;
}

bool has_relaxed_math(const Binary& module) {
  const auto relaxes = [](const std::string& option) {
    return matches("-Ofast -ffast-math -fno-math-errno -funsafe-math-* -ffinite-math-only", option);
  };
  return identify_producer(module).language == Language::fortran ||
         any_of(read_gcc_offload_options(module), relaxes);
}

/// The table lists these, but the device's code never names them. It has no exceptions.
bool is_dropped_by_gcc(std::string_view symbol) { return matches("__builtin_* __g*_personality_*", symbol); }

std::vector<DeviceReference> unresolved_among(const Files& modules) {
  std::set<std::string_view> defined;
  for (const Binary* module : modules) {
    for (const Symbol& symbol : read_gcc_offload_symbols(*module)) {
      if (symbol.defined) defined.insert(symbol.name);
    }
  }
  std::vector<DeviceReference> result;
  for (const Binary* module : modules) {
    for (const Symbol& symbol : read_gcc_offload_symbols(*module)) {
      if (symbol.defined || symbol.binding != Binding::global || defined.contains(symbol.name) ||
          is_device_builtin(symbol.name) || is_dropped_by_gcc(symbol.name) ||
          gcc_inlining(symbol.name, has_relaxed_math(*module)) == Inlining::always) {
        continue;
      }
      auto reference = std::ranges::find(result, symbol.name, &DeviceReference::name);
      if (reference == result.end()) {
        reference = result.insert(reference,
                                  {.name = std::string(symbol.name),
                                   .kind = symbol.is_data() ? DeviceKind::variable : DeviceKind::function});
      }
      reference->users.push_back(module);
      // The host fallback of the region makes the same call, and has the line.
      append(reference->places, find_host_uses(*module, {reference->name}).at(reference->name));
    }
  }
  return result;
}

void resolve_in_libraries(DeviceLink& device, const GccOffloadStep& step, const Words& options,
                          FileStore& store) {
  const bool automatic = step.release >= kFirstToLinkMathItself;
  const std::map<std::string, bool> is_linked{{"c", true},
                                              {"gcc", true},
                                              {"gomp", true},
                                              {"gfortran", contains(options, "-lgfortran") || automatic},
                                              {"m", contains(options, "-lm") || automatic},
                                              {"atomic", contains(options, "-latomic")}};
  for (const bool linked : {true, false}) {
    for (const auto& [library, state] : is_linked) {
      if (state != linked || device.undefined.empty()) continue;
      std::set<std::string> wanted;
      for (const DeviceReference& reference : device.undefined) wanted.insert(reference.name);
      for (const std::string& name : definitions_in(step, library, wanted, store)) {
        if (linked)
          std::erase_if(device.undefined,
                        [&](const DeviceReference& reference) { return reference.name == name; });
        if (!linked) device.library_for_symbol.emplace(name, "-l" + library);
      }
    }
  }
}

/// The optimiser may or may not have turned these calls into instructions. Only the real link shows it.
void drop_doubtful_calls(Link& link, DeviceLink& device, const std::set<std::string>& missed) {
  const auto is_missed = [&](const DeviceReference& reference) { return missed.contains(reference.name); };
  const auto is_doubtful = [&](const DeviceReference& reference) {
    return !is_missed(reference) && all_of(reference.users, [&](const Binary* user) {
      return gcc_inlining(reference.name, has_relaxed_math(*user)) == Inlining::perhaps;
    });
  };
  Words names;
  std::erase_if(device.undefined, [&](const DeviceReference& reference) {
    if (is_doubtful(reference)) names.push_back(reference.name);
    return is_doubtful(reference);
  });
  if (names.empty()) return;
  link.gaps.push_back({GapKind::doubt, link.output,
                       "calls " + listing(names) + " on the device, which GCC may or may not inline",
                       "If the link fails on that, add -foffload-options=-lm."});
}

}  // namespace

void add_offload_objects(LinkInProgress& progress) {
  if (!gcc_plan(progress.link.plan).offload || progress.link.output_kind == OutputKind::partial) return;
  FileStore& store = progress.workspace.files;
  const auto object = [&](std::string_view title, std::string_view needs) {
    Binary made{.path = std::string(title), .kind = FileKind::object, .machine = progress.link.machine};
    for (const std::string& name : split(needs, ' ')) made.symbols.push_back({.name = store.intern(name)});
    return &store.adopt(std::move(made));
  };
  // The first needs the tables that -fopenacc brings, and the second libgomp.
  progress.plugin_objects = {
      has_gcc_offload,
      object(kOffloadTableTitle,
             "__offload_func_table __offload_funcs_end __offload_var_table __offload_vars_end"),
      object(kOffloadImageTitle, "GOMP_offload_register_ver GOMP_offload_unregister_ver")};
}

void add_offload_link(LinkInProgress& progress) {
  Link& link = progress.link;
  const std::optional<GccOffloadStep>& planned = gcc_plan(link.plan).offload;
  if (!planned) return;
  const GccOffloadStep& step = *planned;
  const LinkerLine& line = progress.line;
  Workspace& workspace = progress.workspace;
  DeviceLink device{.linker = &device_linkers::gcc};
  Words options = nvptx_options(step.options);
  const std::optional<Arch> of_link = target_in(options);
  std::optional<Arch> of_objects;
  for (const Binary* object : link.objects) {
    if (!has_gcc_offload(*object)) continue;
    device.modules.push_back(object);
    const Words own = nvptx_options(read_gcc_offload_options(*object));
    of_objects = std::max(of_objects, target_in(own));
    append(options, own);
  }
  if (device.modules.empty()) return;
  device.archs = {of_link.value_or(of_objects.value_or(kDefaultTarget))};
  // The offload assembler has its output verified by whichever ptxas is on PATH.
  if (step.release <= kLastMeasuredRelease && !contains(options, "-Wa,--no-verify"))
    device.toolkit = toolkit_beside(workspace.queries, "ptxas");
  // The driver compiles the table without -fPIC.
  const bool moves = line.pie || line.output_kind == OutputKind::shared;
  if (step.release <= kLastMeasuredRelease && moves && line.refuses_text_relocations) {
    const auto table = std::ranges::find(link.objects, kOffloadTableTitle, &Binary::path);
    if (table != link.objects.end()) link.non_pic.push_back({*table, "R_X86_64_64", "__offload_func_table"});
  }
  device.undefined = unresolved_among(device.modules);
  resolve_in_libraries(device, step, options, workspace.files);
  drop_doubtful_calls(link, device, workspace.missed_symbols);
  if (any_of(options, [](const std::string& option) {
        return matches("-L* -l* -Wl,* -Xlinker *.o *.a *.ptx", option) &&
               !matches("-lm -lgfortran -latomic", option);
      })) {
    link.gaps.push_back({GapKind::device_code, link.output,
                         "has files or libraries in -foffload-options, which are not read"});
  }
  link.device_links.push_back(std::move(device));
}

}  // namespace accdoctor
