#include "formats/bitcode.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

#include "formats/bitcode_symbols.h"
#include "formats/device/offload_binary.h"
#include "formats/llvm_module.h"

namespace accdoctor {
namespace {

using namespace llvm::ELF;

Machine machine_of(const llvm::Module& module) {
  switch (llvm::Triple(module.getTargetTriple()).getArch()) {
    case llvm::Triple::x86_64:
      return Machine::x86_64;
    case llvm::Triple::aarch64:
      return Machine::aarch64;
    case llvm::Triple::ppc64le:
      return Machine::ppc64le;
    default:
      return Machine::none;
  }
}

/// Gives a module the shape of an object built with -ffunction-sections -fdata-sections.
class Converter {
 public:
  Converter(const llvm::Module& module, Binary& file, FileStore& store)
      : module_(module), file_(file), store_(store) {}

  void convert() {
    file_.sections = {{}, {.name = ".comment", .data = store_.intern(producer())}};
    file_.symbols = {{.name = store_.intern(module_.getSourceFileName()),
                      .binding = Binding::local,
                      .type = STT_FILE,
                      .defined = true}};
    for (const llvm::GlobalValue& value : module_.global_values()) add_symbol(value);
    for (const llvm::GlobalValue& value : module_.global_values()) {
      if (!value.isDeclarationForLinker()) add_uses(value);
    }
    add_offload_images();
  }

 private:
  /// Under -flto they are the values of variables.
  void add_offload_images() {
    std::string images;
    for (const llvm::GlobalVariable& variable : module_.globals()) {
      if (std::string_view(variable.getSection()) != kOffloadSection || !variable.hasInitializer()) continue;
      if (const auto* bytes = llvm::dyn_cast<llvm::ConstantDataArray>(variable.getInitializer()))
        images += bytes->getRawDataValues();
    }
    if (!images.empty()) file_.sections.push_back({.name = kOffloadSection, .data = store_.intern(images)});
  }

  [[nodiscard]] std::string producer() const {
    const llvm::NamedMDNode* stamps = module_.getNamedMetadata("llvm.ident");
    if (stamps == nullptr || stamps->getNumOperands() == 0 || stamps->getOperand(0)->getNumOperands() == 0)
      return "";
    const auto* text = llvm::dyn_cast_or_null<llvm::MDString>(stamps->getOperand(0)->getOperand(0));
    return text == nullptr ? "" : text->getString().str();
  }

  void add_symbol(const llvm::GlobalValue& value) {
    // llvm.global_ctors and llvm.used list what is kept whatever happens; the others are intrinsics.
    const bool special = value.getName().starts_with("llvm.");
    Symbol symbol{.name = store_.intern(llvm::GlobalValue::dropLLVMManglingEscape(value.getName()).str()),
                  .size = 1,
                  .type = static_cast<uint8_t>(value.getValueType()->isFunctionTy() ? STT_FUNC : STT_OBJECT),
                  .other = static_cast<uint8_t>(value.hasHiddenVisibility() ? STV_HIDDEN : STV_DEFAULT),
                  .defined = !value.isDeclarationForLinker(),
                  .common = value.hasCommonLinkage()};
    symbol.is_dllimport = value.hasDLLImportStorageClass();
    if (value.isThreadLocal()) symbol.type = STT_TLS;
    if (value.isWeakForLinker() && !symbol.common) symbol.binding = Binding::weak;
    if (value.hasAvailableExternallyLinkage()) symbol.binding = Binding::weak;
    if (value.hasLocalLinkage() || special) symbol.binding = Binding::local;
    if (symbol.defined) {
      symbol.section = static_cast<uint32_t>(file_.sections.size());
      Section& section =
          file_.sections.emplace_back(Section{.flags = special ? SHF_ALLOC | SHF_GNU_RETAIN : SHF_ALLOC});
      if (const llvm::Comdat* group = value.getComdat())
        section.comdat = hashed(store_.intern(group->getName().str()));
    }
    index_[&value] = static_cast<uint32_t>(file_.symbols.size());
    file_.symbols.push_back(symbol);
  }

  void add_uses(const llvm::GlobalValue& value) {
    const uint32_t section = file_.symbols[index_.lookup(&value)].section;
    for (const llvm::GlobalValue* target : globals_used_by(value))
      file_.bitcode_uses.push_back({.section = section, .symbol = index_.lookup(target)});
  }

  const llvm::Module& module_;
  Binary& file_;
  FileStore& store_;
  llvm::DenseMap<const llvm::GlobalValue*, uint32_t> index_;
};

void convert_module(const llvm::Module& module, Binary& file, FileStore& store) {
  // Assembler text can define symbols, which only a back end could list.
  if (machine_of(module) == Machine::none || matches("*:* *.set* *.symver*", module.getModuleInlineAsm()))
    return;
  Binary object = file;
  Converter(module, object, store).convert();
  object.kind = FileKind::object;
  object.lto = Lto::bitcode;
  object.machine = machine_of(module);
  object.is_coff = llvm::Triple(module.getTargetTriple()).isOSWindows();
  file = std::move(object);
}

constexpr std::string_view kWholeModule = ".llvm.module";

/// Gives it the shape of an object with one section, which uses every undefined symbol.
void convert_table(const BitcodeSymbols& table, Binary& file) {
  file.sections = {{}, {}, {.name = kWholeModule, .flags = SHF_ALLOC}};
  const auto module = static_cast<uint32_t>(file.sections.size() - 1);
  file.symbols = {{.name = table.source, .binding = Binding::local, .type = STT_FILE, .defined = true}};
  for (Symbol symbol : table.symbols) {
    if (symbol.defined) {
      symbol.section = module;
    } else {
      if (symbol.type != STT_TLS) symbol.type = STT_NOTYPE;
      file.bitcode_uses.push_back({.section = module, .symbol = static_cast<uint32_t>(file.symbols.size())});
    }
    file.symbols.push_back(symbol);
  }
  file.kind = FileKind::object;
  file.lto = Lto::bitcode;
  file.machine = Machine::x86_64;
}

/// ifx stamps no module, and is often newer than the LLVM here. Other new bitcode stays unread, since it is
/// not known which linkers can take it.
void read_as_intels(Binary& file, FileStore& store) {
  const std::string writer =
      llvm::expectedToStdOptional(llvm::getBitcodeProducerString({file.bytes, file.path})).value_or("");
  if (!writer.starts_with("Intel.")) return;
  if (file.kind != FileKind::object) {
    const std::optional<BitcodeSymbols> table = read_bitcode_symbols(file, file.bytes);
    if (!table || !table->triple.starts_with("x86_64-")) return;
    convert_table(*table, file);
  }
  file.sections.at(1) = {.name = ".comment",
                         .data = store.intern("Intel(R) " + writer.substr(writer.rfind('_') + 1))};
}

}  // namespace

void read_bitcode(Binary& file, FileStore& store) {
  file.kind = FileKind::bitcode;
  visit_module(file, file.bytes, Bodies::read,
               [&](const llvm::Module& module) { convert_module(module, file, store); });
  read_as_intels(file, store);
}

bool has_only_symbol_table(const Binary& object) {
  return object.lto == Lto::bitcode && object.section(kWholeModule) != nullptr;
}

}  // namespace accdoctor
