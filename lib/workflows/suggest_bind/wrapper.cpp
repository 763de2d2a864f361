#include "workflows/suggest_bind/wrapper.h"

#include "abi/identifiers.h"

namespace accdoctor {
namespace {

bool is_floating(const Type& type) {
  return type.is(Type::Kind::scalar) && matches("float double", type.name);
}

/// GCC's device linker knows what a file defines only from a comment. And it passes a float as .f32 where
/// nvcc has .b32, which the GPU driver refuses when it loads the program.
std::string edit_for_gcc(const Routine& routine) {
  const Signature& signature = routine.signature;
  std::string script =
      fmt::format(R"(/^\.visible \.func.* {0}\b/{{{1}s|^|// BEGIN GLOBAL FUNCTION DEF: {0}\n|}})",
                  routine.symbol, is_floating(signature.result) ? R"(s/\.b/.f/;)" : "");
  Words floating;
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    if (is_floating(signature.parameters[i])) floating.push_back(std::to_string(i));
  }
  if (!floating.empty())
    script += fmt::format(R"(;s/\.b(.. {}_param_({})\b)/.f\1/)", routine.symbol, join(floating, "|"));
  return script;
}

}  // namespace

Wrapper wrap(Routine& routine, Words& notes) {
  const bool by_reference = passes_structures(routine.signature);
  const bool needs_source = routine.local_name != routine.symbol || by_reference;
  const bool is_complete = routine.signature.is_complete();
  if (needs_source && !is_complete) {
    notes.emplace_back("A wrapper cannot be written while a type is unknown.");
    return {};
  }
  if (by_reference)
    notes.emplace_back(
        "The wrapper passes structures by reference, since compilers pass them by value in different ways.");
  if (by_reference && routine.local_name == routine.symbol)
    routine.local_name = to_identifier("call " + routine.symbol);
  Wrapper wrapper{.source = needs_source ? write_wrapper(routine) : ""};
  routine = {routine.local_name, routine.local_name, wrapper_signature(routine.signature), false};
  if (is_complete) wrapper.ptx_edit = edit_for_gcc(routine);
  return wrapper;
}

Instructions steps_without_bind(const Wrapper& wrapper, const std::string& name) {
  if (wrapper.ptx_edit.empty()) return {};
  const bool is_wrapped = !wrapper.source.empty();
  return {fmt::format("GCC links device code only as PTX, and needs a host version of {} too. With the "
                      "function in source.cu:",
                      name),
          {fmt::format("nvcc -rdc=true -ptx {}source.cu", is_wrapped ? "wrapper.cu " : ""),
           shell_join({"sed", "-E", "-i", wrapper.ptx_edit, is_wrapped ? "wrapper.ptx" : "source.ptx"}),
           fmt::format("gcc -fopenacc -foffload-options=-Wl,{}source.ptx OBJECTS  # not where it compiles",
                       is_wrapped ? "wrapper.ptx," : "")}};
}

}  // namespace accdoctor
