#include "formats/debug/signatures.h"

#include <llvm/Support/LEB128.h>
#include <llvm/Support/MathExtras.h>

#include "abi/identifiers.h"
#include "formats/debug/debug_info.h"

namespace accdoctor {
namespace {

using namespace llvm::dwarf;
using llvm::DWARFDie;
using Kind = Type::Kind;

std::string name_of(const DWARFDie& die) { return toString(die.findRecursively(DW_AT_name), ""); }

uint64_t number(const DWARFDie& die, Attribute attribute) { return toUnsigned(die.find(attribute), 0); }

Type integer_of(uint64_t size, bool is_signed) {
  for (const std::string name : {"char", "short", "int", "long", "__int128"}) {
    if (size_of(builtin_type(name)) != size) continue;
    return builtin_type(is_signed ? (size == 1 ? "signed " : "") + name : "unsigned " + name);
  }
  return {};
}

Type base_type(const DWARFDie& die) {
  const uint64_t size = number(die, DW_AT_byte_size);
  if (Type named = builtin_type(name_of(die)); size_of(named) == size) return named;
  const auto sized = [&](std::initializer_list<const char*> names) {
    const auto* name =
        std::ranges::find(names, size, [](const char* one) { return size_of(builtin_type(one)); });
    return name == names.end() ? Type{} : builtin_type(*name);
  };
  switch (number(die, DW_AT_encoding)) {
    case DW_ATE_float:
      return sized({"float", "double"});
    case DW_ATE_complex_float:
      return sized({"float _Complex", "double _Complex"});
    case DW_ATE_boolean:
      return sized({"bool", "int"});
    case DW_ATE_signed:
    case DW_ATE_signed_char:
      return integer_of(size, true);
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
      return integer_of(size, false);
    default:
      return {};
  }
}

/// Without its underlying type, it is unsigned if a value needs that.
Type enumeration(const DWARFDie& die) {
  const uint64_t size = number(die, DW_AT_byte_size);
  const bool needs_top_bit = size > 0 && size < 8 &&
                             llvm::any_of(
                                 die.children(),
                                 [&](const DWARFDie& value) {
                                   const auto constant = value.find(DW_AT_const_value);
                                   return constant && constant->getRawUValue() >> ((8 * size) - 1) == 1;
                                 });
  return integer_of(size, !needs_top_bit);
}

/// DWARF 2, which nvcc writes, gives it as an expression.
std::optional<uint64_t> offset_of(const DWARFDie& member) {
  const auto location = member.find(DW_AT_data_member_location);
  const auto block = toBlock(location);
  if (!block) return toUnsigned(location);
  if (block->size() < 2 || block->front() != DW_OP_plus_uconst) return std::nullopt;
  return llvm::decodeULEB128(block->data() + 1, nullptr, block->end());
}

class TypeReader {
 public:
  /// The type that `owner` has; void if it names none.
  Type type_of(const DWARFDie& owner, bool behind_member = false) {
    const auto attribute = owner.findRecursively(DW_AT_type);
    if (!attribute) return {.kind = Kind::none};
    return convert(owner.getAttributeValueAsReferencedDie(*attribute), behind_member);
  }

  std::vector<Type> parameters_of(const DWARFDie& function) {
    std::vector<Type> parameters;
    for (const DWARFDie& child : function.children()) {
      if (child.getTag() != DW_TAG_formal_parameter) continue;
      parameters.push_back(type_of(child));
      parameters.back().label = name_of(child);
    }
    return parameters;
  }

 private:
  Type convert(const DWARFDie& die, bool behind_member) {
    // Damaged information may refer to itself.
    constexpr size_t kMostTypes = 2000;
    if (!die.isValid() || ++types_ > kMostTypes) return {};
    switch (die.getTag()) {
      case DW_TAG_base_type:
        return base_type(die);
      case DW_TAG_unspecified_type:
        return builtin_type(name_of(die));
      case DW_TAG_enumeration_type:
        return die.find(DW_AT_type) ? type_of(die) : enumeration(die);
      case DW_TAG_pointer_type:
      case DW_TAG_reference_type:
      case DW_TAG_rvalue_reference_type:
        return address(die, behind_member);
      case DW_TAG_const_type:
      case DW_TAG_volatile_type:
      case DW_TAG_restrict_type:
      case DW_TAG_typedef:
        return alias(die, behind_member);
      case DW_TAG_array_type:
        return array(die, behind_member);
      case DW_TAG_structure_type:
      case DW_TAG_class_type:
      case DW_TAG_union_type:
        return record(die);
      case DW_TAG_subroutine_type:
        return function(die);
      default:
        return {};
    }
  }

  /// A layout does not depend on the structures that its members point to, and a list points to its own.
  Type address(const DWARFDie& die, bool behind_member) {
    if (!behind_member)
      return pointer_to(type_of(die), die.getTag() == DW_TAG_pointer_type ? Kind::pointer : Kind::reference);
    const DWARFDie target = die.getAttributeValueAsReferencedDie(DW_AT_type);
    return pointer_to(target.isValid() && target.getTag() == DW_TAG_base_type ? base_type(target) : Type{});
  }

  Type alias(const DWARFDie& die, bool behind_member) {
    Type type = type_of(die, behind_member);
    type.is_const |= die.getTag() == DW_TAG_const_type;
    if (type.is(Kind::record) && type.name.empty()) type.name = name_of(die);
    return type;
  }

  Type array(const DWARFDie& die, bool behind_member) {
    Type type = type_of(die, behind_member);
    for (const DWARFDie& range : llvm::reverse(die.children())) {
      if (range.getTag() != DW_TAG_subrange_type) continue;
      const std::optional<uint64_t> last = toUnsigned(range.find(DW_AT_upper_bound));
      type = array_of(type, last ? *last + 1 : number(range, DW_AT_count));
    }
    return type;
  }

  Type function(const DWARFDie& die) {
    Type type{.kind = Kind::function, .parts = parameters_of(die)};
    type.parts.insert(type.parts.begin(), type_of(die));
    for (Type& part : type.parts) part.label.clear();
    return any_of(type.parts, [](const Type& part) { return part.is(Kind::unknown); }) ? Type{} : type;
  }

  /// Keeps the members only where writing them down in order gives the same layout.
  Type record(const DWARFDie& die) {
    if (std::optional<Type> vector = cuda_vector(name_of(die));
        vector && vector->size == number(die, DW_AT_byte_size))
      return *vector;
    Type type{.kind = Kind::record,
              .name = name_of(die),
              .size = number(die, DW_AT_byte_size),
              .alignment = number(die, DW_AT_alignment)};
    bool plain = die.getTag() != DW_TAG_union_type;
    uint64_t end = 0;
    UniqueNames labels;
    for (const DWARFDie& child : die.children()) {
      plain &= child.getTag() != DW_TAG_inheritance;
      if (!plain || child.getTag() != DW_TAG_member || child.find(DW_AT_declaration)) continue;
      Type member = type_of(child, true);
      member.label = labels.take(name_of(child));
      const bool is_anonymous = member.innermost().is(Kind::record) && member.innermost().name.empty();
      plain = size_of(member) != 0 && natural_alignment(member) != 0 && !is_anonymous &&
              !child.find(DW_AT_bit_size) && offset_of(child) == llvm::alignTo(end, alignment_of(member));
      end = offset_of(child).value_or(0) + size_of(member);
      type.parts.push_back(std::move(member));
    }
    if (!plain || type.parts.empty() || llvm::alignTo(end, alignment_of(type)) != type.size)
      type.parts.clear();
    return type;
  }

  size_t types_ = 0;
};

/// A unit with line tables only names its functions too, as if each were void(void).
bool has_types(llvm::DWARFUnit& unit) {
  return llvm::any_of(unit.dies(), [](const llvm::DWARFDebugInfoEntry& entry) {
    return entry.getTag() == DW_TAG_formal_parameter || entry.getTag() == DW_TAG_base_type;
  });
}

bool is_fortran(llvm::DWARFUnit& unit) {
  const auto language = static_cast<unsigned>(number(unit.getUnitDIE(), DW_AT_language));
  return LanguageString(language).contains("Fortran");
}

}  // namespace

std::map<std::string, DebugSignature> read_debug_signatures(const Binary& file,
                                                            const std::set<std::string>& symbols) {
  std::map<std::string, DebugSignature> signatures;
  if (file.section(".debug_info") == nullptr) return signatures;
  with_dwarf(file, [&](llvm::DWARFContext& dwarf) {
    for (const auto& unit : dwarf.compile_units()) {
      if (!has_types(*unit)) continue;
      for (const llvm::DWARFDebugInfoEntry& entry : unit->dies()) {
        const DWARFDie die(unit.get(), &entry);
        if (die.getTag() != DW_TAG_subprogram || die.find(DW_AT_declaration) ||
            die.find(DW_AT_abstract_origin))
          continue;
        const char* linkage_name = die.getLinkageName();
        const std::string symbol = linkage_name != nullptr ? linkage_name : name_of(die);
        if (!symbols.contains(symbol)) continue;
        TypeReader types;
        signatures.try_emplace(
            symbol, DebugSignature{{types.type_of(die), types.parameters_of(die)}, is_fortran(*unit)});
      }
    }
  });
  return signatures;
}

}  // namespace accdoctor
