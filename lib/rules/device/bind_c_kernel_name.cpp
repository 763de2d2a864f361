#include "rules/diagnosis.h"
#include "toolchains/cuda/device_names.h"

namespace accdoctor {
namespace {

constexpr Version kFirstAffected{18, 1};
constexpr Version kLastAffected{18, 4};

bool may_have_the_bug(const Binary& file) {
  const Producer producer = identify_producer(file);
  if (!file.imports("__pgi_uacc_*")) return false;
  return !producer.version || (*producer.version >= kFirstAffected && *producer.version <= kLastAffected);
}

/// The bind(C) procedure in `file` whose Fortran name is `wanted`: add_nf for test_add_nf_ or add_nf_.
const Symbol* bound_twin(const Binary& file, std::string_view wanted) {
  const Symbol* best = nullptr;
  for (const Symbol& symbol : file.symbols) {
    if (!symbol.is_definition() || symbol.is_data() || symbol.name.ends_with('_')) continue;
    const std::string fortran = lower(symbol.name) + "_";
    if ((wanted == fortran || wanted.ends_with("_" + fortran)) &&
        (best == nullptr || symbol.name.size() > best->name.size()))
      best = &symbol;
  }
  return best;
}

bool calls_other_files(const Link& link, const Binary& file) {
  const auto is_undefined_call = [](const DeviceSymbol& symbol) {
    return !symbol.defined && symbol.binding == Binding::global && symbol.space != DeviceSpace::shared &&
           !is_device_builtin(symbol.name) && !is_nvhpc_device_symbol(symbol.name);
  };
  return link.subject != Subject::finished_file &&
         any_of(find_relocatable_images(file), [&](const Image& image) {
           return any_of(read_device_code(file, image).value_or(DeviceCode{}).symbols, is_undefined_call);
         });
}

void bind_c_kernel_name(Diagnosis& diagnosis) {
  if (diagnosis.lacks({GapKind::missing_library})) return;
  const auto owner = [&](const Unresolved* symbol) -> const Binary* {
    if (!matches("[a-z]*_", symbol->name) || diagnosis.link.runtime_of(*symbol) != nullptr ||
        !diagnosis.link.providers_of(*symbol).empty())
      return nullptr;
    const auto file = find_if(symbol->users, [&](const Binary* user) {
      return bound_twin(*user, symbol->name) != nullptr && may_have_the_bug(*user);
    });
    return file == symbol->users.end() ? nullptr : *file;
  };
  for (const auto& [file, symbols] : take_groups(diagnosis.host, owner)) {
    Finding& finding = diagnosis.add(symbols);
    const std::string_view wanted = symbols.front()->name;
    finding.message = says("refers to its own bind(C) procedure {} by the Fortran name {}",
                           bound_twin(*file, wanted)->name, wanted);
    finding.details.emplace_back(
        "PGI 18.1 to 18.4 registers the kernels of a bind(C) procedure under its Fortran name, which nothing "
        "defines (TPR 25570). The source is not at fault.");
    advise(finding, FixKind::compile,
           "compile it with PGI 18.5 or later, or with any release of the HPC SDK");
    if (calls_other_files(diagnosis.link, *file)) {
      finding.details.emplace_back(
          "Do not turn off relocatable device code: its kernels call into another file.");
    } else {
      advise(finding, FixKind::compile,
             "compile (not only link) that source with -ta=tesla:nordc, provided that its kernels call no "
             "routine in another file");
    }
  }
}

}  // namespace

const Rule kBindCKernelName{
    .id = "bind-c-kernel-name", .from_files = bind_c_kernel_name, .shows_in_one_object = true};

}  // namespace accdoctor
