#include "rules/diagnosis.h"

namespace accdoctor {
namespace {

void callee_not_rdc(Diagnosis& diagnosis) {
  if (!diagnosis.sees_device_code()) return;
  const auto definer = [](const DeviceSymbolInLink& symbol) { return symbol.definer(Reach::not_rdc); };
  for (const auto& [file, symbols] : take_groups(diagnosis.device, definer)) {
    Finding& finding = diagnosis.add(symbols);
    finding.message = says("uses {} on the device, but {} was compiled without relocatable device code",
                           symbol_listing(finding), file->name());
    finding.details.emplace_back(
        "No other file can call its device code. What nm shows under that name is only a host stub.");
    add_files(finding, {file});
    const bool by_nvhpc = identify_producer(*file).family == Family::nvhpc;
    finding.fixes.push_back(
        {.kind = FixKind::compile,
         .description = fmt::format("compile {} again {}", file->name(),
                                    by_nvhpc ? "without nordc" : "with nvcc -dc in place of -c"),
         .remedies = {recompile({CompileNeed::Kind::rdc}, {file})}});
  }
}

}  // namespace

const Rule kCalleeNotRdc{.id = "callee-not-rdc", .from_files = callee_not_rdc};

}  // namespace accdoctor
