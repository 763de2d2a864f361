#pragma once

#include <memory>

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

#include "binary/binary.h"

namespace accdoctor {

/// The DWARF of a host object or a cubin, whose bytes must outlive it. Damaged parts read as absent.
class DebugInfo {
 public:
  explicit DebugInfo(const Binary& file);

  [[nodiscard]] llvm::DWARFContext& dwarf() const { return *dwarf_; }

 private:
  std::unique_ptr<llvm::object::ObjectFile> object_;
  std::unique_ptr<llvm::DWARFContext> dwarf_;
};

}  // namespace accdoctor
