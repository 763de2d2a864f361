#include <llvm/Support/MathExtras.h>

#include "formats/elf/stack.h"
#include "formats/elf/thread_storage.h"
#include "resolver/loader/symbol_lookup.h"
#include "resolver/plugins/plugin.h"
#include "support/system.h"
#include "toolchains/installations.h"

namespace accdoctor {
namespace {

/// What the loader's own file says. Empty if it is not on this machine.
std::string_view loader_texts(const Binary& file, Workspace& workspace) {
  const std::string& named = file.dynamic.interpreter;
  const Binary* loader = open_library(is_file(named) ? named : usual_loader(), file.machine, workspace.files);
  return loader == nullptr ? "" : loader->bytes;
}

uint64_t tunable(std::string_view name, uint64_t usual) {
  for (const std::string& setting : split(environment_variable("GLIBC_TUNABLES"), ':')) {
    const auto [key, text] = llvm::StringRef(setting).split('=');
    if (uint32_t value = 0; std::string_view(key) == name && !text.getAsInteger(0, value)) usual = value;
  }
  return usual;
}

/// Those that came in through dlopen. Any program has the C library before that.
Files opened_in(const Host& host) {
  return those_of(host.process.libraries, [&](const Binary* file) {
    return !contains(host.started, file) && !matches("c ld-linux* ld64", library_stem(file->dynamic.soname));
  });
}

uint64_t end_after(uint64_t start, const Files& files) {
  for (const Binary* file : files) {
    const ThreadStorage storage = thread_storage_of(*file);
    start = llvm::alignTo(start + storage.size, storage.alignment);
  }
  return start;
}

void find_static_tls(const OpenedPlugin& plugin, const Files& opened, Opening& opening,
                     Workspace& workspace) {
  // From glibc's elf/dl-tls.c. By default 1664 bytes are kept free.
  constexpr uint64_t kRoomForNamespace = 288;
  constexpr uint64_t kThreadAlignment = 64;
  const Host& host = plugin.host;
  Files owners;
  for (const Binary* file : opened) {
    for (const Symbol* symbol : find_static_tls_uses(*file)) {
      const Binary* owner = symbol->name.empty() ? file : find_binding(*symbol, host.process.libraries);
      if (contains(opened, owner) && thread_storage_of(*owner).size != 0) add_unique(owners, owner);
    }
  }
  if (none_of(owners, [&](const Binary* owner) { return contains(plugin.files, owner); })) return;

  Files first = host.started;
  append_unique(
      first, those_of(host.process.libraries, [&](const Binary* file) { return !contains(opened, file); }));
  uint64_t alignment = kThreadAlignment;
  for (const Binary* file : first) alignment = std::max(alignment, thread_storage_of(*file).alignment);
  const std::string_view texts = loader_texts(*host.process.root, workspace);
  const bool has_tunable = texts.find("optional_static_tls") != std::string_view::npos;
  const uint64_t optional = has_tunable ? tunable("glibc.rtld.optional_static_tls", 512) : 512;
  const uint64_t room = (kRoomForNamespace * tunable("glibc.rtld.nns", 4)) + optional;
  const uint64_t used = end_after(0, first);
  // An unknown program may leave up to a whole unit of alignment more.
  const uint64_t left =
      host.program == nullptr ? room + alignment - 1 : llvm::alignTo(used + room, alignment) - used;
  const uint64_t needed = end_after(used, owners) - used;
  const Files misaligned =
      those_of(owners, [&](const Binary* owner) { return thread_storage_of(*owner).alignment > alignment; });
  if ((needed <= left && misaligned.empty()) || !glibc_release(*host.process.root, workspace)) return;

  std::ranges::stable_sort(owners, std::greater(),
                           [](const Binary* owner) { return thread_storage_of(*owner).size; });
  opening.with_static_tls = misaligned.empty() ? owners : misaligned;
  opening.tls_left = left;
  if (!misaligned.empty()) opening.tls_alignment = alignment;
  if (has_tunable && misaligned.empty()) opening.tls_tunable = llvm::alignTo(needed + optional, 1024);
}

void find_executable_stack(const OpenedPlugin& plugin, const Files& opened, Opening& opening,
                           Workspace& workspace) {
  constexpr Version kFirstToRefuse{2, 41};
  const Host& host = plugin.host;
  const auto asks = [](const Binary* file) { return wants_executable_stack(*file); };
  const Files asking =
      those_of(opened, [&](const Binary* file) { return contains(plugin.files, file) && asks(file); });
  if (asking.empty() || any_of(host.started, asks) ||
      glibc_release(*host.process.root, workspace).value_or(Version{}) < kFirstToRefuse)
    return;
  // The value 2 came with glibc 2.42, and with later builds of 2.41.
  opening.has_stack_tunable =
      loader_texts(*host.process.root, workspace).find("stack as tunable requires") != std::string_view::npos;
  if (!opening.has_stack_tunable || tunable("glibc.rtld.execstack", 1) != 2)
    opening.with_executable_stack = asking;
}

}  // namespace

std::optional<Version> glibc_release(const Binary& file, Workspace& workspace) {
  const llvm::StringRef texts = loader_texts(file, workspace);
  if (const std::optional<Version> release = parse_version(texts.split("release version ").second))
    return release;
  // Before 2.33 the loader has no --version, and the C library's newest symbol version tells.
  if (!texts.contains("GLIBC_")) return std::nullopt;
  std::optional<Version> newest;
  for (const std::string& path : loader_of(file, workspace).cached_paths("libc.so.6")) {
    const Binary* library = open_library(path, file.machine, workspace.files);
    if (library == nullptr) continue;
    for (const std::string& version : library->dynamic.versions_defined)
      newest = std::max(newest, parse_version(llvm::StringRef(version).split("GLIBC_").second));
  }
  return newest;
}

void find_dlopen_refusals(const OpenedPlugin& plugin, Opening& opening, Workspace& workspace) {
  const Files opened = opened_in(plugin.host);
  // Allocators and sanitizers have static TLS by design, and are linked or preloaded.
  if (opening.is_certain) find_static_tls(plugin, opened, opening, workspace);
  find_executable_stack(plugin, opened, opening, workspace);
}

}  // namespace accdoctor
