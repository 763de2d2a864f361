#include "resolver/elf/host_link.h"

#include "resolver/elf/symbol_table.h"
#include "support/system.h"

namespace accdoctor {
namespace {

constexpr std::string_view kLinkerDefined =
    "_GLOBAL_OFFSET_TABLE_ _DYNAMIC _PROCEDURE_LINKAGE_TABLE_ _TLS_MODULE_BASE_ .TOC. __ehdr_start _end end "
    "__executable_start __GNU_EH_FRAME_HDR __bss_start* __bss_end__ _bss_end__ __end__ __data_start _edata "
    "edata _etext __etext etext __tdata_start __preinit_array_* __init_array_* __fini_array_* __rela_iplt_* "
    "__start_* __stop_* __tls_get_addr _save[gfv]* _rest[gfv]*";

constexpr SymbolState kUnknown;

}  // namespace

std::string_view HostLink::target_of(const Symbol& symbol) const {
  if (renamed.empty() || (symbol.defined && !renames_definitions)) return symbol.name;
  const auto other = renamed.find(symbol.name);
  return other == renamed.end() ? symbol.name : other->second;
}

HashedName HostLink::key_of_target(const Symbol& symbol) const {
  return renamed.empty() ? symbol.key() : hashed(target_of(symbol));
}

const SymbolState& HostLink::state(HashedName name) const {
  const auto* found = symbols.find(name);
  return found == symbols.end() ? kUnknown : found->second;
}

const SymbolState& HostLink::state_of(const Symbol& symbol) const {
  if (symbol.version.empty() || (symbol.defined && !symbol.old_version)) return state(key_of_target(symbol));
  const auto found = versioned.find({symbol.name, symbol.version});
  return found == versioned.end() ? kUnknown : found->second;
}

bool HostLink::is_discarded(const Binary& object, uint32_t section) const {
  if (section >= object.sections.size()) return false;
  return object.sections[section].is_in_group() && comdats.lookup(object.sections[section].comdat) != &object;
}

HostLink resolve_host_symbols(std::vector<Input>& inputs, const LinkerLine& line, FileStore& store,
                              LinkInProgress::PluginObjects offload) {
  SymbolTable table(inputs, line, store, offload);
  if (line.linker.kind == LinkerKind::lld) {
    select_lazily(inputs, table);
  } else if (line.linker.kind == LinkerKind::mold) {
    select_by_rank(inputs, table);
  } else {
    select_in_order(inputs, table);
  }
  return std::move(table).finish();
}

bool is_linker_defined(std::string_view name, const LinkerLine& line) {
  return (!name.starts_with("_Z") && matches(kLinkerDefined, name)) ||
         any_of(line.provided, [&](const std::string& pattern) { return matches(pattern, name); });
}

std::string needed_name(const Input& library) {
  if (!library.file->dynamic.soname.empty()) return library.file->dynamic.soname;
  return library.searched ? file_name(library.file->path) : library.file->path;
}

}  // namespace accdoctor
