#include <llvm/ADT/StringExtras.h>

#include "formats/file_store.h"
#include "support/error.h"
#include "support/folders.h"
#include "support/permissions.h"
#include "support/system.h"
#include "toolchains/installations.h"

namespace accdoctor {
namespace {

/// No option prints it, so an empty library is linked in a scratch folder.
bool tries_runpath(const std::string& linker, const std::string& library, DriverQueries& queries) try {
  const TemporaryFolder scratch;
  const std::string output = in_folder(scratch.path(), "empty.so");
  queries.ask(linker, {"-shared", "-rpath", "/", library, "-o", output});
  FileStore store;
  const Binary* made = store.try_open(output);
  return made == nullptr || made->dynamic.rpath.empty();
} catch (const InputError&) {
  return true;
}

}  // namespace

void ask_release(Linker& linker, DriverQueries& queries) {
  if (linker.kind != LinkerKind::mold) return;
  const std::string banner = queries.ask(linker.program, {"--version"}).value_or("");
  linker.release = parse_version(llvm::StringRef(banner).split("mold ").second);
}

std::optional<Version> gnu_ld_release(const Linker& linker, DriverQueries& queries) {
  if (linker.kind != LinkerKind::bfd) return std::nullopt;
  const std::string banner = queries.ask(linker.program, {"--version"}).value_or("");
  return parse_version(llvm::StringRef(banner).split('\n').first.rsplit(' ').second);
}

Words default_library_folders(const Linker& linker, Machine machine, DriverQueries& queries) {
  Words folders;
  if (!linker.has(Habit::has_default_folders)) return folders;
  if (linker.kind == LinkerKind::bfd) {
    const std::string script = queries.ask(linker.program, {"--verbose"}).value_or("");
    for (const llvm::StringRef rest : llvm::drop_begin(llvm::split(script, "SEARCH_DIR(\"")))
      folders.push_back(rest.split('"').first.str());
    if (!script.empty()) return folders;
    folders = {"=/usr/local/lib64", "=/usr/local/lib"};
  }
  for (const std::string& folder : system_library_folders(machine)) folders.push_back("=" + folder);
  return folders;
}

std::string default_sysroot(const Linker& linker, DriverQueries& queries) {
  // The system's own has none, and most links use that one.
  if (linker.kind != LinkerKind::bfd ||
      matches("/usr/bin/ld /usr/bin/ld.bfd", permission_for(linker.program).file))
    return "";
  return llvm::StringRef(queries.ask(linker.program, {"--print-sysroot"}).value_or("")).trim().str();
}

bool writes_runpath(const Linker& linker, const std::string& library, DriverQueries& queries) {
  const std::string file = permission_for(linker.program).file;
  if (linker.kind != LinkerKind::bfd || file.empty()) return true;
  return queries.writes_runpath().get(file, [&] { return tries_runpath(linker.program, library, queries); });
}

}  // namespace accdoctor
