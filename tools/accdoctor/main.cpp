#include <algorithm>
#include <cstdio>
#include <exception>

#include <llvm/Support/ErrorHandling.h>

#include "command_line.h"
#include "output/ci.h"
#include "output/json.h"
#include "subcommands.h"
#include "support/mapped_file.h"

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

/// A file that shrank explains whatever went wrong after that.
InputError cause_of(const std::exception_ptr& failure) {
  try {
    require_whole_files();
    std::rethrow_exception(failure);
  } catch (const InputError& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {"", "out of memory"};
  } catch (const std::exception& error) {
    return {"", std::string("internal error: ") + error.what()};
  }
}

}  // namespace
}  // namespace accdoctor

int main(int argc, char** argv) {
  const accdoctor::Words words(argv + 1, argv + argc);
  accdoctor::OutputOptions output;
  // LLVM would abort.
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
  try {
    return accdoctor::run_command_line(words, output);
  } catch (const std::exception&) {
    return accdoctor::fail(accdoctor::cause_of(std::current_exception()), words, output);
  }
}
