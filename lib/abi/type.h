#pragma once

#include "support/text.h"

namespace accdoctor {

/// A C or C++ type, as far as a call depends on it.
struct Type {
  enum class Kind : uint8_t { unknown, none, scalar, pointer, reference, array, function, record };

  Kind kind = Kind::unknown;
  std::string name;  // a scalar's in C, a record's in C++
  bool is_const = false;
  uint64_t size = 0;       // a record's bytes or an array's elements; 0 where it is not known
  uint64_t alignment = 0;  // of a record, where the device code or the toolkit sets it
  /// What it points to or holds; a function's result and then its parameters; a record's members, if known.
  std::vector<Type> parts;
  /// Of a template's instance that can be declared on its own: "class" or "auto" for each argument.
  Words template_kinds;
  std::string label;  // its name as a parameter or a member

  bool operator==(const Type&) const = default;

  [[nodiscard]] bool is(Kind other) const { return kind == other; }
  [[nodiscard]] bool is_address() const { return is(Kind::pointer) || is(Kind::reference); }
  /// What is left behind all pointers, references and arrays.
  [[nodiscard]] const Type& innermost() const;
  Type& innermost();
};

/// The only member of a record that stands in for one whose members are not known.
inline constexpr const char* kOpaqueMember = "opaque";

struct Signature {
  Type result;
  std::vector<Type> parameters;

  [[nodiscard]] bool is_complete() const;
};

struct Scalar {
  std::string_view name;
  uint64_t size;
  std::string_view fortran;  // empty where there is no such kind
};

/// By its name in C, or null.
const Scalar* find_scalar(std::string_view name);
/// Unknown for a name that is neither void nor a scalar's.
Type builtin_type(std::string_view name);
Type pointer_to(Type target, Type::Kind kind = Type::Kind::pointer);
Type array_of(Type element, uint64_t count);
/// float2, uint4, dim3 and the rest of CUDA's vector_types.h, with their members.
std::optional<Type> cuda_vector(std::string_view name);
/// Reads a scalar type, or a pointer, as C spells it.
std::optional<Type> parse_c_type(std::string_view text);

/// As a C compiler lays it out. 0 where a part is not known.
uint64_t size_of(const Type& type);
/// What the members alone ask for, whatever `alignment` says.
uint64_t natural_alignment(const Type& type);
uint64_t alignment_of(const Type& type);

}  // namespace accdoctor
