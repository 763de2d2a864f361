#include <algorithm>
#include <cstdio>
#include <exception>

#include "command_line.h"
#include "report/json.h"
#include "subcommands.h"

namespace accdoctor {
namespace {

/// Usage errors are reported in JSON too, although the options did not parse.
bool asks_for_json(const Words& words) {
  const Words option{"--format", "json"};
  const auto end = std::ranges::find(words, "--");
  return std::find(words.begin(), end, "--format=json") != end ||
         std::search(words.begin(), end, option.begin(), option.end()) != end;
}

int fail(const InputError& error, const Words& words) {
  print_aside("accdoctor: " + printable(error.what()) + "\n");
  if (asks_for_json(words)) static_cast<void>(std::fputs(to_json(error).c_str(), stdout));
  return kCouldNotJudge;
}

}  // namespace
}  // namespace accdoctor

int main(int argc, char** argv) {
  const accdoctor::Words words(argv + 1, argv + argc);
  try {
    return accdoctor::run_command_line(words);
  } catch (const accdoctor::InputError& error) {
    return accdoctor::fail(error, words);
  } catch (const std::exception& error) {
    return accdoctor::fail({"", std::string("internal error: ") + error.what()}, words);
  }
}
