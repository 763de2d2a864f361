#include "abi/arch.h"

#include "support/text.h"

namespace accdoctor {

std::optional<Arch> parse_arch(std::string_view text) {
  llvm::StringRef rest = text;
  Arch arch;
  const bool prefixed = rest.consume_front("sm_") || rest.consume_front("compute_") ||
                        rest.consume_front("lto_") || rest.consume_front("cc");
  if (!prefixed || rest.consumeInteger(10, arch.number) || arch.number < 10) return std::nullopt;
  if (rest == "a" || rest == "f") return Arch{arch.number, rest.front()};
  return rest.empty() ? std::optional(arch) : std::nullopt;
}

std::string to_string(Arch arch, std::string_view prefix) {
  std::string text = std::string(prefix) + std::to_string(arch.number);
  if (arch.suffix != '\0') text += arch.suffix;
  return text;
}

}  // namespace accdoctor
