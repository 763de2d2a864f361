#include "rules/diagnosis.h"

namespace accdoctor {
namespace {

/// "4 bytes (8, 4)" for the prototype "ili".
std::string describe_prototype(llvm::StringRef prototype) {
  Words sizes;
  while (!prototype.empty()) {
    const char code = prototype.front();
    const llvm::StringRef bytes =
        prototype.drop_front().take_while([](char c) { return c >= '0' && c <= '9'; });
    prototype = prototype.drop_front(1 + bytes.size());
    if (code == 'b') {
      sizes.push_back(fmt::format("a structure of {} bytes", bytes.str()));
    } else if (code == 'v') {
      sizes.emplace_back("nothing");
    } else {
      sizes.emplace_back(code == 'l' ? "8 bytes" : "4 bytes");
    }
  }
  return fmt::format("a function that takes {} and returns {}",
                     sizes.size() == 1 ? "nothing" : "(" + join({sizes.begin() + 1, sizes.end()}, ", ") + ")",
                     sizes.front());
}

/// Says of `symbol` what sets it apart from `rival`.
std::string describe(const DeviceSymbol& symbol, const DeviceSymbol& rival) {
  constexpr std::array kSpaces{"__device__", "__managed__", "__constant__", "__shared__"};
  if (symbol.kind != rival.kind) return "a " + std::string(to_string(symbol.kind));
  if (symbol.space != rival.space)
    return fmt::format("a {} variable", kSpaces.at(static_cast<size_t>(symbol.space)));
  if (symbol.kind == DeviceKind::variable) return fmt::format("a variable of {} bytes", symbol.size);
  return describe_prototype(symbol.prototype);
}

void device_declaration_mismatch(Diagnosis& diagnosis) {
  for (const DeviceLink& device : diagnosis.link.device_links) {
    for (const DeviceConflict& conflict : device.mismatches) {
      const DeviceSymbol& declared = conflict.symbols.front();
      const DeviceSymbol& other = conflict.symbols.back();
      Finding finding{
          .message = says("declares {} on the device as {}, but {} {} it as {}", demangle(conflict.name),
                          describe(declared, other), conflict.files.back()->name(),
                          other.defined ? "defines" : "declares", describe(other, declared)),
          .files = names_of(conflict.files),
          .symbols = {{conflict.name, true, {{.file = conflict.files.front()->name()}}}},
          .fixes = {
              {.kind = FixKind::source,
               .description =
                   "declare it once, in a header or module that both files use, and compile both again"}}};
      if (declared.kind == DeviceKind::function && other.kind == DeviceKind::kernel) {
        finding.details.emplace_back("A kernel can be launched, but not called, and no bind changes that.");
      } else if (declared.kind == DeviceKind::function &&
                 identify_producer(*conflict.files.front()).language == Language::fortran) {
        finding.details.emplace_back("Fortran passes an argument without `value` as an 8-byte pointer.");
      }
      diagnosis.findings.push_back(std::move(finding));
    }
  }
}

void device_declaration_mismatch(TextDiagnosis& diagnosis) {
  diagnosis.explain({Complaint::device_mismatch,
                     "has another prototype or size for {symbols} than an object that it is linked with",
                     "nvlink can name the wrong file for the first of the two.", FixKind::source,
                     "declare it in one header, and compile every file that uses it again"});
}

}  // namespace

const Rule kDeviceDeclarationMismatch{.id = "device-declaration-mismatch",
                                      .from_files = device_declaration_mismatch,
                                      .from_text = device_declaration_mismatch};

}  // namespace accdoctor
