#pragma once

#include <memory>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "formats/hashed_name.h"
#include "support/memo.h"
#include "support/text.h"

namespace accdoctor {

enum class FileKind : uint8_t {
  object,
  archive,
  shared,
  executable,
  cubin,
  fatbin,
  ptx,
  bitcode,  // LLVM bitcode that cannot be read; readable bitcode is an object
  other,    // a linker script, or an archive member that is no object
};

enum class Machine : uint8_t { none, x86_64, aarch64, ppc64le, gpu };
enum class Binding : uint8_t { local, global, weak };

/// What -flto leaves in an object for the link to compile.
enum class Lto : uint8_t {
  none,
  gimple,      // GCC's form, and nothing else
  fat_gimple,  // the same, beside machine code
  bitcode,     // LLVM's form
};

/// Whether the segments of a linked file can be mapped where it asks.
enum class Layout : uint8_t { sound, overlapping, at_address_zero };

struct Section {
  std::string_view name;
  std::string_view data;
  HashedName comdat{"", 0};  // the signature of its group
  uint64_t flags = 0;
  uint32_t type = 0;
  uint32_t link = 0;
  uint64_t size = 0;  // in memory, also where the file has no data for it

  [[nodiscard]] bool is_in_group() const { return comdat.size() != 0; }
};

struct Symbol {
  std::string_view name;
  std::string_view version;  // the V of name@V; empty for none
  uint64_t value = 0;
  uint64_t size = 0;
  uint32_t section = 0;  // 0 when it lies in none
  Binding binding = Binding::global;
  uint8_t type = 0;   // STT_*
  uint8_t other = 0;  // st_other
  bool defined = false;
  bool common = false;
  bool large_common = false;  // -mcmodel=medium
  bool old_version = false;   // foo@V rather than foo@@V: the loader sees it, a new link does not
  bool is_dllimport = false;  // of COFF: it is asked for, or offered, through a DLL's table of imports
  uint32_t name_hash = 0;     // 0 where the reader has left it to `key`

  [[nodiscard]] HashedName key() const { return name_hash == 0 ? hashed(name) : HashedName(name, name_hash); }
  [[nodiscard]] bool is_definition() const { return defined && binding != Binding::local; }
  /// A definition that a new link can use without naming its version.
  [[nodiscard]] bool is_offered() const { return is_definition() && !old_version; }
  [[nodiscard]] bool is_reference() const { return !defined && binding != Binding::local; }
  [[nodiscard]] bool is_hidden() const;
  [[nodiscard]] bool is_data() const;
  /// A function or a variable, as opposed to a file name, a section or the null entry.
  [[nodiscard]] bool is_entity() const;
};

struct Relocation {
  uint64_t offset = 0;
  uint32_t section = 0;  // the one that is patched; 0 in a linked file
  uint32_t type = 0;
  uint32_t symbol = 0;  // index into Binary::symbols
};

struct VersionNeed {
  std::string library;
  std::string version;
};

/// What the loader reads in a linked file.
struct DynamicFacts {
  std::string interpreter;
  std::string soname;
  Words needed;
  Words filtered;  // DT_FILTER: they must load too
  Words rpath;
  Words runpath;
  Words versions_defined;
  std::vector<VersionNeed> versions_needed;
  /// DT_AUDIT or DT_DEPAUDIT: the loader runs that library even where it is only to list the others.
  bool names_auditor = false;
  bool has_empty_runpath = false;     // which hides DT_RPATH all the same
  bool skips_system_folders = false;  // -z nodefaultlib
  int processor_level = 0;            // the x86-64 level that it demands
  bool has_debug_entry = false;       // DT_DEBUG, which only a program has
  bool imports_without_loader = false;
};

/// A C++ object has hundreds of sections and references. These are the places of the few that toolchains and
/// rules ask for by name.
struct Outline {
  std::vector<uint32_t> sections;    // all but those of one function or variable, such as .text.f
  std::vector<uint32_t> references;  // all but C++'s
};

struct Image;
struct Producer;

/// One file or archive member. Its views point into memory that a FileStore owns.
struct Binary {
  std::string path;
  std::string member;
  FileKind kind = FileKind::other;
  Machine machine = Machine::none;
  std::string_view bytes;
  std::vector<Section> sections;
  /// What a link sees, in table order: .symtab of an object, .dynsym of a linked file.
  std::vector<Symbol> symbols;
  DynamicFacts dynamic;
  std::vector<Binary> members;
  /// Of an archive: it has an index. Of an LTO member: that index lists its symbols.
  bool indexed = false;
  Lto lto = Lto::none;
  /// An output that is judged as if it stood at `path`, where it would replace a symbolic link.
  bool is_unwritten = false;
  /// Of a linked file: `symbols` was left empty, to save the time.
  bool skips_symbols = false;
  Layout layout = Layout::sound;
  /// A Windows file, which only FileStore::open_any gives.
  bool is_coff = false;
  /// LLVM bitcode has a section for each function and variable, and these for what they use.
  std::vector<Relocation> bitcode_uses;
  /// For a file that has no bytes: what find_images and identify_producer are to find.
  std::shared_ptr<const std::vector<Image>> known_images;
  std::shared_ptr<const Producer> known_producer;
  /// Only an object has one; see draw_outline.
  std::optional<Outline> outline;
  /// What holds of it in every link, for all links and threads that have it.
  Derived derived;

  /// "a.o" or "libx.a(a.o)".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_linked() const { return kind == FileKind::shared || kind == FileKind::executable; }
  /// Only a linker that compiles it can use it.
  [[nodiscard]] bool needs_lto() const { return lto == Lto::gimple || lto == Lto::bitcode; }
  [[nodiscard]] const Section* section(std::string_view wanted) const;
  /// The first that passes. It need not be asked about the sections that an Outline leaves out.
  [[nodiscard]] const Section* find_section(llvm::function_ref<bool(const Section&)> passes) const;
  [[nodiscard]] bool defines(std::string_view symbol) const;
  /// Whether it refers to an undefined symbol that matches one of the patterns.
  [[nodiscard]] bool imports(std::string_view patterns) const;
  /// An archive's members, or the file itself.
  [[nodiscard]] std::vector<const Binary*> parts() const;
};

using Files = std::vector<const Binary*>;

/// For an object whose sections and symbols will not change again.
void draw_outline(Binary& object);

std::string_view to_string(FileKind kind);
std::string_view to_string(Machine machine);
Words names_of(const Files& files);
/// The few lines that Git leaves in place of a large file until it is fetched.
inline bool is_lfs_pointer(const Binary& file) { return file.bytes.starts_with("version https://git-lfs"); }

}  // namespace accdoctor
