#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/rules.h"

namespace accdoctor {

void device_declaration_mismatch(Diagnosis& diagnosis) {
  for (const DeviceLink& device : diagnosis.link.device_links) {
    for (const DeviceConflict& conflict : device.size_conflicts) {
      const std::string user = conflict.files.front()->name();
      diagnosis.findings.push_back(
          {.message = fmt::format("declares the device variable {} with {} bytes, but {} defines it with {}",
                                  demangle(conflict.name), conflict.sizes.front(),
                                  conflict.files.back()->name(), conflict.sizes.back()),
           .files = names_of(conflict.files),
           .symbols = {{conflict.name, true, {{.file = user}}}},
           .fixes = {
               {.kind = FixKind::source,
                .description =
                    "declare it once, in a header or module that both files use, and compile both again"}}});
    }
  }
}

}  // namespace accdoctor
