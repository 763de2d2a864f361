#include "support/system.h"
#include "toolchains/intel/intel.h"

namespace accdoctor {
namespace {

/// "ifx (IFX) 2026.2.0 20261001", "Intel(R) oneAPI DPC++/C++ Compiler 2025.3.2 (2025.3.2.20260112)".
std::optional<Version> intel_release(const Driver& driver, DriverQueries& queries) {
  for (const std::string& word : split(queries.ask(driver.program, {"--version"}).value_or(""), ' ')) {
    if (matches("20[0-9][0-9].*", word)) return parse_version(word);
  }
  return std::nullopt;
}

/// Under -ipo the classic compilers leave an ELF file with only this symbol, and their own form of the code.
bool is_mock_object(const Binary& object) {
  constexpr size_t kMostSymbols = 32;  // with those of its sections
  return object.symbols.size() <= kMostSymbols &&
         contains(object.symbols, std::string_view("__ildata_included"), &Symbol::name);
}

}  // namespace

bool is_intel_bitcode(const Binary& object) {
  return object.lto == Lto::bitcode && identify_producer(object).family == Family::intel;
}

Words index_intel_archive(const Binary& member) {
  // Intel keeps it off PATH.
  const std::string driver =
      find_program(oneapi_driver(identify_producer(member).language).program).value_or("");
  for (const char* folder : {"compiler", "../bin-llvm"}) {
    const std::string tool = in_folder(in_folder(folder_of(real_path(driver)), folder), "llvm-ranlib");
    if (!driver.empty() && is_file(tool)) return {tool, member.path};
  }
  return {"llvm-ranlib", member.path};
}

void note_ipo_objects(LinkInProgress& progress) {
  Link& link = progress.link;
  const Driver& driver = link.plan.host_driver;
  for (const Input& input : link.inputs) {
    // The runtimes are large, and hold none.
    if (!input.argument || input.file->is_linked()) continue;
    for (const Binary* part : input.file->parts()) {
      if (is_mock_object(*part)) {
        link.gaps.push_back({GapKind::unread_input, part->name(),
                             "was built with -ipo by ifort or icc, and its symbols cannot be read",
                             "Only those drivers and xild link it."});
      }
      if (!is_intel_bitcode(*part) || !progress.line.compiles(*part)) continue;
      const std::optional<Version> release = identify_producer(*part).version;
      if (is_by_intel(link.plan) && intel_release(driver, progress.workspace.queries) >= release) continue;
      link.gaps.push_back({GapKind::doubt, part->name(),
                           fmt::format("is bitcode of Intel's compiler {}, which {} may not be able to read",
                                       to_string(release.value_or(Version{})), file_name(driver.program))});
      break;
    }
  }
}

}  // namespace accdoctor
