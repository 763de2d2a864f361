#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/DebugInfo/DWARF/DWARFDie.h>

#include "abi/layout.h"

namespace accdoctor {

/// Turns the DWARF types of one unit into Types.
class TypeReader {
 public:
  /// With a pool a record gets its layout, to be compared; without one its members, to be declared.
  TypeReader(bool is_fortran, LayoutPool* pool) : is_fortran_(is_fortran), pool_(pool) {}

  /// The type that `owner` has; void if it names none.
  Type type_of(const llvm::DWARFDie& owner);
  /// The type that this entry is.
  Type read(const llvm::DWARFDie& die);

 private:
  Type referenced(const llvm::DWARFDie& owner, bool behind_member);
  Type convert(const llvm::DWARFDie& die, bool behind_member);
  Type address(const llvm::DWARFDie& die, bool behind_member);
  Type alias(const llvm::DWARFDie& die, bool behind_member);
  Type array(const llvm::DWARFDie& die, bool behind_member);
  Type function(const llvm::DWARFDie& die);
  Type record(const llvm::DWARFDie& die);
  void add_members(const llvm::DWARFDie& die, Type& type);
  RecordLayout lay_out(const llvm::DWARFDie& die);

  bool is_fortran_;
  LayoutPool* pool_;
  /// Damaged information may refer to itself.
  size_t depth_ = 0;
  size_t steps_ = 0;
  std::map<uint64_t, Type> scalars_;
  llvm::DenseMap<uint64_t, std::shared_ptr<const RecordLayout>> layouts_;
};

const char* name_of(const llvm::DWARFDie& die);
/// With the namespaces and classes around it.
std::string qualified_name(const llvm::DWARFDie& die);

}  // namespace accdoctor
