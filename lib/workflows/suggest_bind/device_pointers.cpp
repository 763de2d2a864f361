#include <llvm/ADT/StringExtras.h>

#include "abi/mangled_signature.h"
#include "formats/elf/references.h"
#include "support/reading.h"
#include "support/system.h"
#include "support/tokens.h"
#include "workflows/suggest_bind/steps.h"

namespace accdoctor {
namespace {

enum class Use : uint8_t { unknown, one_value, on_host, on_device };

/// The words of the body that starts at that line.
Words body_at(const std::string& source, uint32_t line) {
  const std::string text = line == 0 ? "" : read_source(source);
  llvm::StringRef rest = text;
  for (uint32_t number = 1; number < line && !rest.empty(); ++number) rest = rest.split('\n').second;
  // Room to look back from any word.
  Words body(4, ";");
  int depth = 0;
  for (Tokens tokens(rest, "(){}[];,=+-<>!|:*&/?.", "//"); !tokens.done();) {
    const std::string_view token = tokens.next();
    if (token == "{") ++depth;
    if (depth > 0) body.emplace_back(token);
    if (token == "}" && --depth == 0) break;
  }
  return body;
}

/// What the innermost call around that word does with an address.
Use use_as_argument(const Words& body, size_t at) {
  const auto own_statement = std::find(body.rend() - static_cast<ptrdiff_t>(at), body.rend(), ";").base();
  const std::string lead = join({own_statement, body.begin() + static_cast<ptrdiff_t>(at)}, "");
  // As a launch's stream.
  if (matches("*<<<*", lead) && !matches("*>>>*", lead)) return Use::on_host;
  size_t place = 0;
  size_t start = at;
  for (int depth = 0; start > 3 && (body[--start] != "(" || depth-- != 0);) {
    if (body[start] == ";") return Use::unknown;
    if (body[start] == ")") ++depth;
    if (body[start] == "," && depth == 0) ++place;
  }
  if (start <= 3 || body[start] != "(") return Use::unknown;
  const auto first = body.begin() + static_cast<ptrdiff_t>(start);
  const auto statement = std::find(std::make_reverse_iterator(first), body.rend(), ";").base();
  const std::string& callee = body[start - 1];
  const std::string before = join({statement, first}, "");
  const std::string arguments = join({first, std::find(first, body.end(), ";")}, "");
  if (before.ends_with(">>>") ||
      matches("*device_ptr<*>* *device_pointer_cast *cufftExec??? *cudaMemset*", before) ||
      matches("(thrust::device,* (thrust::cuda::par*", arguments))
    return Use::on_device;
  if (!matches("cudaMemcpy cudaMemcpyAsync", callee) || place > 1) return Use::unknown;
  if (matches(place == 0 ? "*ToDevice*" : "*cudaMemcpyDeviceTo*", arguments)) return Use::on_device;
  return matches("*cudaMemcpyDefault*", arguments) ? Use::unknown : Use::on_host;
}

Use use_in(const Words& body, const std::string& name) {
  Use strongest = Use::unknown;
  bool is_one_value = true;
  for (size_t at = 2; at + 2 < body.size(); ++at) {
    if (body[at] != name || body[at - 1] == "." || (body[at - 1] == ">" && body[at - 2] == "-")) continue;
    const bool is_read = body[at - 1] == "*" || (body[at + 1] == "-" && body[at + 2] == ">");
    const bool is_indexed = body[at + 1] == "[" && body[at - 1] != "&";
    is_one_value &= is_read;
    strongest = std::max(strongest, is_read || is_indexed ? Use::on_host : use_as_argument(body, at));
  }
  return strongest == Use::on_host && is_one_value ? Use::one_value : strongest;
}

/// What these allocate and copy is their own.
bool is_of_template_library(std::string_view symbol) {
  return matches("_ZN*6thrust* _ZN3cub* [?]*@thrust@@* [?]*@cub@@*", symbol);
}

/// Whether one of its file's own kernels may take such an address.
bool suits_a_kernel(const Type& pointer, const Entry& function, const Catalogue& catalogue) {
  return any_of(catalogue.entries, [&](const Entry& entry) {
    if (entry.obstacle != Obstacle::kernel || entry.file != function.file ||
        is_of_template_library(entry.name.symbol))
      return false;
    const std::optional<MangledSignature> kernel =
        read_mangled_signature(entry.name.symbol, entry.file->is_coff);
    return !kernel || any_of(kernel->signature.parameters, [&](const Type& parameter) {
      return parameter.is_address() && (parameter.innermost().name == pointer.innermost().name ||
                                        pointer.innermost().is(Type::Kind::none));
    });
  });
}

}  // namespace

DevicePointers find_device_pointers(const Entry& function, const Side* known, const Catalogue& catalogue,
                                    Signature& signature) {
  const Binary& file = *function.file;
  const std::set<std::string_view> reached =
      file.is_linked() ? std::set<std::string_view>{}
                       : symbols_reached_from(file, function.name.symbol, is_of_template_library);
  const auto reaches = [&](std::string_view patterns) {
    return any_of(reached, [&](std::string_view symbol) { return matches(patterns, symbol); });
  };
  // No relocation shows a call in a library, or of a static function.
  const bool may_launch = function.producer.family == Family::nvcc;
  const bool copies =
      reaches("cudaMemcpy* cudaMalloc* _Z*cudaMalloc* [?]*cudaMalloc* *13device_vector* *$device_vector@*");
  const bool uses_templates = any_of(reached, is_of_template_library);
  DevicePointers found{.launches = uses_templates || reaches("__cudaPushCallConfiguration *cudaLaunch*")};
  const Words body = known == nullptr || known->is_fortran || is_newer_than(known->source, file.path)
                         ? Words{}
                         : body_at(known->source, known->line);
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    Type& parameter = signature.parameters[i];
    if (!parameter.is(Type::Kind::pointer)) continue;
    const Use use =
        known == nullptr || body.empty() ? Use::unknown : use_in(body, known->signature.parameters[i].label);
    if (use == Use::one_value) parameter.kind = Type::Kind::reference;
    const Type& target = parameter.parts.front();
    // A stream or a handle is an address that means nothing to the caller.
    const bool is_data = target.is(Type::Kind::scalar) || target.is(Type::Kind::none) || target.size != 0;
    const bool may_be_launched =
        is_data && (uses_templates ||
                    ((found.launches || may_launch) && suits_a_kernel(parameter, function, catalogue)));
    if (use == Use::on_device || (use == Use::unknown && may_be_launched))
      (use == Use::on_device || (found.launches && !copies && !target.is(Type::Kind::none)) ? found.certain
                                                                                            : found.possible)
          .push_back(parameter.label);
  }
  found.launches |= !found.certain.empty();
  return found;
}

}  // namespace accdoctor
