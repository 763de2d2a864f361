#include "abi/identifiers.h"
#include "workflows/suggest_bind/steps.h"

namespace accdoctor {
namespace {

/// By the name that C and Fortran would have.
using Layouts = std::map<std::string, std::vector<Type>>;

void tell_apart(Type& type, Layouts& layouts) {
  for (Type& part : type.parts) tell_apart(part, layouts);
  if (!type.is(Type::Kind::record) || type.parts.empty()) return;
  std::vector<Type>& known = layouts[lower(to_identifier(type.name))];
  auto same = find_if(known, [&](const Type& other) { return have_same_layout(type, other); });
  if (same == known.end()) same = known.insert(same, type);
  if (same != known.begin())
    type.name = to_identifier(type.name) + "_" + std::to_string(same - known.begin() + 1);
}

}  // namespace

bool have_same_layout(const Type& one, const Type& other) {
  return one.size == other.size && one.parts == other.parts;
}

void tell_records_apart(Signature& signature) {
  Layouts layouts;
  for (Type& parameter : signature.parameters) tell_apart(parameter, layouts);
  tell_apart(signature.result, layouts);
}

}  // namespace accdoctor
