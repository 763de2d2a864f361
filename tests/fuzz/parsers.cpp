#include "fuzz/parsers.h"

#include <array>

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/FileSystem.h>

#include "abi/comparison.h"
#include "abi/declaration.h"
#include "abi/mangled_signature.h"
#include "abi/relation.h"
#include "builds/make/recipes.h"
#include "builds/python/script.h"
#include "builds/record/merge.h"
#include "formats/archive/zip.h"
#include "formats/bitcode_symbols.h"
#include "formats/coff/coff.h"
#include "formats/debug/module_file.h"
#include "formats/debug/tree_dump.h"
#include "formats/debug/units.h"
#include "formats/device/bundle.h"
#include "formats/device/device_code.h"
#include "formats/device/linked_code.h"
#include "formats/device/offload_binary.h"
#include "formats/elf/elf.h"
#include "formats/elf/gcc_sections.h"
#include "formats/elf/references.h"
#include "formats/elf/stack.h"
#include "formats/elf/thread_storage.h"
#include "formats/inspection.h"
#include "formats/python/distribution.h"
#include "formats/python/source.h"
#include "gpu/host_list.h"
#include "logs/message_table.h"
#include "logs/saved_log.h"
#include "logs/shell_line.h"
#include "output/ci.h"
#include "output/identity.h"
#include "output/snapshot_file.h"
#include "output/snapshot_views.h"
#include "resolver/elf/scripts.h"
#include "resolver/loader/symbol_lookup.h"
#include "rules/rules.h"
#include "support/error.h"
#include "support/permissions.h"
#include "support/system.h"
#include "toolchains/cuda/host_shadows.h"
#include "toolchains/host_driver.h"
#include "toolchains/linker_line.h"
#include "toolchains/nvhpc/printed_link.h"

namespace accdoctor {
namespace {

void read_images(const Binary& file) {
  for (const ImageFacts& facts : inspect(file, true).images) {
    names_in(facts);
    read_device_code(file, facts.image);
    read_variable_uses(file, {&facts.image, 1});
    if (facts.image.format == ImageFormat::cubin)
      static_cast<void>(LinkedCode(file, facts.image).compare(file, facts.image));
  }
}

/// Each is held against the next, and declared.
void use_sides(const Sides& sides) {
  for (size_t i = 0; i < sides.size(); ++i) {
    const Side& next = sides[(i + 1) % sides.size()];
    (sides[i].is_variable ? compare_variables : compare_calls)(sides[i], next, {});
    const Routine routine{"work", "work", declarable(corrected(sides[i], next, {}))};
    declare_in_c(routine);
    declare_in_fortran(routine);
  }
}

void read_debug_information(const Binary& file) {
  LayoutPool pool;
  for (LayoutPool* layouts : {&pool, static_cast<LayoutPool*>(nullptr)}) {
    for (const Unit& unit : read_units(file, {[](std::string_view, bool) { return true; }, layouts})) {
      use_sides(unit.declared);
      use_sides(unit.defined);
    }
  }
}

void read_module(std::string_view bytes) {
  use_sides(read_gfortran_module(bytes).procedures);
  use_sides(read_nvfortran_module(bytes).procedures);
}

void read_dump(std::string_view bytes) { use_sides(read_tree_dump(bytes).calls); }

/// ELF, with GCC's offload and LTO tables.
void read_object(std::string_view bytes) {
  Binary file{.path = "input", .bytes = bytes};
  read_elf(file);
  read_images(file);
  read_gcc_offload_options(file);
  read_gimple_options(file);
  read_debug_information(file);
  read_static_symbols(file);
  device_function_stubs(file);
  wants_executable_stack(file);
  thread_storage_of(file);
  find_static_tls_uses(file);
  find_unresolved_in_process({&file}, {&file});
  find_trampoline_builders(file);
  const auto never = [](std::string_view) { return false; };
  if (file.lto == Lto::none) static_cast<void>(HostShadows(file).activity({never, never}));
  find_host_uses(file, {"work", "rand"});
  if (file.kind == FileKind::object) find_unwind_uses(file, read_relocations(file));
}

void read_windows_file(std::string_view bytes) {
  if (!starts_as_coff(bytes)) return;
  Binary file{.path = "input", .bytes = bytes};
  read_coff(file);
  read_images(file);
  read_debug_information(file);
  for (const Symbol& symbol : read_static_symbols(file)) demangle(symbol.name);
  read_relocations(file);
  find_host_uses(file, {"work", "rand"});
  if (file.is_linked()) read_dll_imports(file);
}
/// The same bytes serve as the table and as its strings.
void read_symbols_of_bitcode(std::string_view bytes) { read_symbol_table(bytes, bytes); }

void read_fatbin(std::string_view bytes) {
  read_images({.path = "input", .kind = FileKind::fatbin, .machine = Machine::gpu, .bytes = bytes});
}

void read_offload_section(std::string_view input) {
  // LLVM's reader of bitcode reads past damaged input, and a sanitizer stops that before the crash guard can.
  const std::string text = replaced(std::string(input), "BC\xC0\xDE", "BC..");
  const std::string_view bytes = text;
  for (const FileKind kind : {FileKind::object, FileKind::executable}) {
    const Binary file{.path = "input",
                      .kind = kind,
                      .bytes = bytes,
                      .sections = {{.name = kOffloadSection, .data = bytes},
                                   {.name = kEntrySection, .data = bytes},
                                   {.name = ".rodata", .data = bytes}}};
    has_offload_entries(file, OffloadModel::cuda);
    find_region_names(file);
    read_images(file);
  }
}

void read_bundle_file(std::string_view bytes) {
  read_images({.path = "input",
               .kind = FileKind::object,
               .machine = Machine::x86_64,
               .bytes = bytes,
               .sections = {{.name = kHipSection, .data = bytes}}});
}

void read_cubin_file(std::string_view bytes) {
  read_cubin({.path = "input"}, bytes, Detail::all);
  read_object(bytes);
}

void read_ptx_file(std::string_view bytes) {
  read_images({.path = "input", .kind = FileKind::ptx, .machine = Machine::gpu, .bytes = bytes});
}

void read_script(std::string_view bytes) {
  const Binary file{.path = "input", .bytes = bytes};
  try {
    read_linker_script(file);
  } catch (const InputError&) {
    VersionScript script;
    script.read(file, {});
    static_cast<void>(script.find("_Z4workv"));
  }
}

void read_command(std::string_view bytes) {
  forbid_programs();
  DriverQueries queries;
  for (const PlacedCommand& link : links_in_line(bytes)) {
    const LinkPlan plan = plan_link(parse_command(link.words, ""), {}, queries);
    parse_linker_line(plan.linker_words, plan.linker);
  }
}

void read_log_text(std::string_view bytes) {
  SavedLogReader reader("input");
  reader.feed(bytes.substr(0, bytes.size() / 2));
  reader.feed(bytes.substr(bytes.size() / 2));
  const Log log = std::move(reader).finish();
  Symptoms symptoms;
  for (const Symptom& symptom : log.symptoms) symptoms.push_back(&symptom);
  if (to_text(Report{.findings = diagnose_text(log, symptoms)}, {}).find('\x1b') != std::string::npos)
    throw std::logic_error("an escape code reaches the terminal");
  read_run_output(bytes, true);
}

void read_messages(std::string_view bytes) { read_message_table("input", bytes); }

void read_printed(std::string_view bytes) {
  const std::string text(bytes);
  printed_archs(text);
  find_printed_command(text, "main.o");
  static_cast<void>(read_printed_link(bytes, "input").objects());
}

void read_mangling(std::string_view bytes) {
  const std::string symbol(llvm::StringRef(bytes).take_until([](char c) { return c == '\0' || c == '\n'; }));
  relate(parse_symbol_name(symbol, {"waves"}), parse_symbol_name("_Z4workv"));
  without_abi(symbol);
  if (const std::optional<MangledSignature> mangled = read_mangled_signature(symbol)) {
    for (const auto declare : {declare_in_c, declare_in_cxx, declare_in_fortran})
      declare({"work", symbol, mangled->signature});
  }
}

void read_record_text(std::string_view bytes) { parse_record(bytes, "/moved"); }

void read_notes(std::string_view bytes) {
  const BuildRun run{.root = "/moved", .has_failed = true, .notes = parse_notes(bytes)};
  merged_steps({}, lasting_steps(run), run);
}

void read_makefile_text(std::string_view bytes) {
  // It could name any file of this machine.
  if (llvm::StringRef(bytes).contains("include") || llvm::StringRef(bytes).contains("wildcard")) return;
  const std::string path = "/moved/Makefile";
  make::Makefile makefile =
      make::read_makefile({.folder = "/moved", .files = {path}}, {{path, std::string(bytes)}});
  make::find_recipe(makefile, "/moved",
                    {.command = {"/moved", {"gcc", "a.o", "-o", "app"}}, .output = "/moved/app"});
}

void read_setup_script(std::string_view bytes) {
  for (const python::Token call : python::calls_of(bytes, "Extension")) {
    python::with_item(std::string(bytes), call, "a");
    if (!python::items_in(bytes, call).empty()) python::without_item(std::string(bytes), call, 0);
  }
}

void read_python(std::string_view bytes) {
  static_cast<void>(python::read_python_source(bytes).names_library("libwork.so"));
  python::read_requirements(bytes);
}

void read_wheel(std::string_view bytes) {
  // A TemporaryFolder would take the fuzzer's alarm for an interruption.
  llvm::SmallString<128> made;
  if (llvm::sys::fs::createUniqueDirectory("wheel", made)) throw std::runtime_error("no temporary directory");
  const auto remover = llvm::make_scope_exit([&] { llvm::sys::fs::remove_directories(made).clear(); });
  const std::string folder(made);
  write_file(folder + "/input.whl", bytes);
  unpack_zip(folder + "/input.whl", folder + "/members", [](const std::string& name) { return name; });
}

void read_hosts(std::string_view bytes) {
  const auto [list, counts] = llvm::StringRef(bytes).split(' ');
  hosts_of_tasks(list, counts);
}

void read_snapshot_text(std::string_view bytes) {
  const Snapshot snapshot = parse_snapshot(bytes, "input");
  const GpuTargets targets{{{70}, {90}}, Version{12, 2}};
  Report report = report_for(snapshot, targets);
  identify_findings(report);
  const Snapshot other{.paths = {"app"}, .surroundings = Surroundings{}};
  const std::string shown = to_text(report, {}) + to_text(snapshot, {}) + to_junit(report) +
                            to_text(make_gpu_table(snapshot.files, targets, {}), {}) +
                            to_text(find_drift(snapshot, other, {}), {}) +
                            to_text(find_drift(other, snapshot, {}), {});
  if (contains(shown, '\x1b')) throw std::logic_error("an escape code reaches the terminal");
}

constexpr std::array kParsers{Parser{"object", read_object},
                              Parser{"fatbin", read_fatbin},
                              Parser{"cubin", read_cubin_file},
                              Parser{"ptx", read_ptx_file},
                              Parser{"script", read_script},
                              Parser{"command", read_command},
                              Parser{"log", read_log_text},
                              Parser{"printed", read_printed},
                              Parser{"mangling", read_mangling},
                              Parser{"module", read_module},
                              Parser{"dump", read_dump},
                              Parser{"record", read_record_text},
                              Parser{"notes", read_notes},
                              Parser{"makefile", read_makefile_text},
                              Parser{"setup", read_setup_script},
                              Parser{"snapshot", read_snapshot_text},
                              Parser{"messages", read_messages},
                              Parser{"python", read_python},
                              Parser{"wheel", read_wheel},
                              Parser{"offload", read_offload_section},
                              Parser{"bundle", read_bundle_file},
                              Parser{"coff", read_windows_file},
                              Parser{"symtab", read_symbols_of_bitcode},
                              Parser{"hosts", read_hosts}};

}  // namespace

std::span<const Parser> all_parsers() { return kParsers; }

}  // namespace accdoctor
