#include "binary/debug_info.h"

#include "binary/expected.h"

namespace accdoctor {

DebugInfo::DebugInfo(const Binary& file)
    : object_(unwrap(llvm::object::ObjectFile::createObjectFile({file.bytes, file.path}), file)) {
  using Relocations = llvm::DWARFContext::ProcessDebugRelocations;
  const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
  // LLVM does not know a cubin's relocations, which patch only addresses.
  dwarf_ = llvm::DWARFContext::create(
      *object_, file.machine == Machine::cuda ? Relocations::Ignore : Relocations::Process, nullptr, "",
      ignore, ignore);
}

}  // namespace accdoctor
