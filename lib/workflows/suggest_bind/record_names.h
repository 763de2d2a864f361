#pragma once

#include "abi/type.h"

namespace accdoctor {

/// Debug information gives a structure only its last name. Numbers those of one name that differ.
void tell_records_apart(Signature& signature);

bool have_same_layout(const Type& one, const Type& other);

}  // namespace accdoctor
