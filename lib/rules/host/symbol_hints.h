#pragma once

#include "abi/symbol_name.h"
#include "rules/diagnosis.h"

namespace accdoctor {

/// What is most likely behind a symbol that nothing defines. Both parts may be empty.
struct Hint {
  std::string text;
  std::optional<Fix> fix;
};

Hint hint_for(Diagnosis& diagnosis, const Unresolved& symbol);

inline bool is_template(const Symptom* symptom) { return matches("*>(*", demangle(symptom->name)); }

inline constexpr const char* kKernelTemplate =
    "since CUDA 13 the stub of a __global__ template is local to the file that instantiates it";

inline constexpr const char* kKernelTemplateFix =
    "define the kernel in its header, or compile both files with -rdc=true or "
    "-static-global-template-stub=false";

/// What the name alone suggests, for a symbol in a log.
std::vector<LikelyCause> causes_by_name(const Symptom& symptom);

}  // namespace accdoctor
