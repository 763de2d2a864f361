#include <algorithm>
#include <cstdio>
#include <exception>

#include "command_line.h"
#include "report/ci.h"
#include "report/json.h"
#include "subcommands.h"

namespace accdoctor {
namespace {

/// Usage errors are reported in that format too, although the options did not parse.
bool asks_for(const std::string& format, const Words& words) {
  const Words option{"--format", format};
  const auto end = std::ranges::find(words, "--");
  return std::find(words.begin(), end, "--format=" + format) != end ||
         std::search(words.begin(), end, option.begin(), option.end()) != end;
}

int fail(const InputError& error, const Words& words, const OutputOptions& output) {
  print_aside("accdoctor: " + printable(error.what()) + "\n");
  if (output.json() || asks_for("json", words)) static_cast<void>(std::fputs(to_json(error).c_str(), stdout));
  if (output.format == "github" || asks_for("github", words))
    static_cast<void>(std::fputs(to_github(error).c_str(), stdout));
  return kCouldNotJudge;
}

}  // namespace
}  // namespace accdoctor

int main(int argc, char** argv) {
  const accdoctor::Words words(argv + 1, argv + argc);
  accdoctor::OutputOptions output;
  try {
    return accdoctor::run_command_line(words, output);
  } catch (const accdoctor::InputError& error) {
    return accdoctor::fail(error, words, output);
  } catch (const std::exception& error) {
    return accdoctor::fail({"", std::string("internal error: ") + error.what()}, words, output);
  }
}
