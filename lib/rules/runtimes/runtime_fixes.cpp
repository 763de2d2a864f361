#include "rules/runtimes/runtime_fixes.h"

#include <algorithm>

#include <fmt/format.h>

#include "formats/elf/gcc_sections.h"
#include "rules/library_fixes.h"
#include "toolchains/nvhpc/remedies.h"
#include "support/lists.h"

namespace accdoctor {
namespace {

using enum RuntimeId;

Fix link_with_gcc(const Link& link, const std::string& flag) {
  const std::string driver = gnu_driver(link.plan.host_driver.language).program;
  Fix fix{.description =
              fmt::format("link with {} {}: only GCC's own driver can link its offload code", driver, flag)};
  // Clang has options that GCC lacks.
  const auto carries_over = [](const Argument& argument) {
    if (argument.role == Role::linker) return std::ranges::all_of(argument.values, is_known_to_gnu_ld);
    return argument.role != Role::option ||
           matches(
               "-shared -g* -O* -W* -D* -I* -std=* -fPIC -fpic -fopenacc -rdynamic -pthread -pie -no-pie -s",
               argument.name);
  };
  if (std::ranges::all_of(link.plan.host_arguments, carries_over)) {
    fix.edit = LinkEdit{.flags = {flag}, .libraries = {link.plan.wrapper_words}, .driver = driver};
  }
  return fix;
}

}  // namespace

const Provider* provider_within(const Diagnosis& diagnosis, const Unresolved& symbol, const Runtime& owner) {
  const std::vector<Provider>& providers = diagnosis.providers_of(symbol);
  const auto found = std::ranges::find_if(
      providers, [&](const Provider& provider) { return is_library_of(owner, provider.path); });
  return found == providers.end() ? nullptr : &*found;
}

std::vector<Fix> runtime_fixes(const Diagnosis& diagnosis, const Runtime& owner, const HostSymbols& symbols) {
  const Files users = users_of(symbols);
  LinkEdit edit;
  const Provider* provider = provider_within(diagnosis, *symbols.front(), owner);
  if (diagnosis.link.plan.nvhpc && owner.supplier != Supplier::gcc_flag && !owner.flag.empty()) {
    for (const std::string& flag : spelling_for(diagnosis.link, users).flags(owner))
      append(edit.flags, spell_for_host_compiler(diagnosis.syntax(), flag));
    return add_to_link(diagnosis, users, edit, Confidence::documented);
  }
  const LinkPlan& plan = diagnosis.link.plan;
  if (owner.id == llvm_offload) {
    return {{.description = "link with clang -fopenmp and the --offload-arch that it was compiled with, "
                            "which also links the device code",
             .confidence = Confidence::documented}};
  }
  if (owner.id == llvm_openmp && is_clang(plan.host_driver)) {
    return add_to_link(diagnosis, users, {.flags = spell_for_host_compiler(diagnosis.syntax(), "-fopenmp")},
                       Confidence::derived);
  }
  const bool clang_for_gomp = owner.libraries == "gomp" && is_clang(plan.host_driver);
  if (clang_for_gomp && std::ranges::any_of(diagnosis.link.objects,
                                            [](const Binary* file) { return has_gcc_offload(*file); })) {
    return {link_with_gcc(diagnosis.link, std::string(owner.flag))};
  }

  if (owner.supplier == Supplier::gcc_flag && !plan.nvhpc && !clang_for_gomp &&
      diagnosis.syntax() != DriverKind::linker) {
    edit.flags = spell_for_host_compiler(diagnosis.syntax(), std::string(owner.flag));
    std::vector<Fix> fixes = add_to_link(
        diagnosis, users, edit, diagnosis.link.plan.derived ? Confidence::derived : Confidence::documented);
    // A library's offload tables must be its own; the program's would describe other code.
    const auto lacks_tables = [](const Binary* file) {
      return file->is_linked() && file->imports(kOffloadTables);
    };
    if (std::ranges::any_of(users, lacks_tables)) fixes.resize(1);
    return fixes;
  }
  if (provider == nullptr) {
    edit.libraries = {{"-l" + split(owner.libraries, ' ').front()}};
    std::vector<Fix> fixes = add_to_link(diagnosis, users, edit, Confidence::documented);
    if (diagnosis.link.subject == Subject::loose_files) return fixes;
    fixes.front().description += ", and -L with its folder: the library was not found on this machine";
    for (Fix& fix : fixes) fix.edit.reset();
    return fixes;
  }
  edit.libraries = {library_words(diagnosis, *provider)};
  return add_to_link(diagnosis, users, edit, Confidence::derived);
}

}  // namespace accdoctor
