#include "formats/debug/debug_info.h"

#include <llvm/Object/ObjectFile.h>

#include "formats/crash_guard.h"
#include "formats/expected.h"

namespace accdoctor {

void with_dwarf(const Binary& file, const std::function<void(llvm::DWARFContext&)>& read) {
  using Relocations = llvm::DWARFContext::ProcessDebugRelocations;
  const auto object = unwrap(llvm::object::ObjectFile::createObjectFile({file.bytes, file.path}), file);
  const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
  // LLVM does not know a cubin's relocations, which patch only addresses.
  const Relocations relocations = file.machine == Machine::gpu ? Relocations::Ignore : Relocations::Process;
  survives([&] { read(*llvm::DWARFContext::create(*object, relocations, nullptr, "", ignore, ignore)); });
}

}  // namespace accdoctor
