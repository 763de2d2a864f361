#include <algorithm>
#include <cstdint>

#include "fuzz/parsers.h"
#include "support/error.h"
#include "support/system.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using accdoctor::all_parsers;
  static const auto parser = std::ranges::find(
      all_parsers(), accdoctor::environment_variable("ACCDOCTOR_PARSER"), &accdoctor::Parser::name);
  if (parser == all_parsers().end()) throw std::invalid_argument("ACCDOCTOR_PARSER names no parser");
  try {
    parser->read({reinterpret_cast<const char*>(data), size});
  } catch (const accdoctor::InputError&) {
    return 0;
  }
  return 0;
}
