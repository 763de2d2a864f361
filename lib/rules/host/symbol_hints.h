#pragma once

#include "rules/diagnosis.h"

namespace accdoctor {

/// What is most likely behind a symbol that nothing defines. Both parts may be empty.
struct Hint {
  std::string text;
  std::optional<Fix> fix;
};

Hint hint_for(Diagnosis& diagnosis, const Unresolved& symbol);

}  // namespace accdoctor
