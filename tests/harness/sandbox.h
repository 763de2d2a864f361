#pragma once

#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "support/text.h"

namespace accdoctor {

using Json = nlohmann::json;
using testing::HasSubstr;
using testing::Not;

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// A temporary folder with all the fixtures but the logs in it, and accdoctor on PATH. Commands have the
/// words of steps.sh; $CUDA is the toolkit's library folder, $LLVM the folder of LLVM's programs, and $LOGS
/// the logs'.
class Sandbox : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] Outcome shell(const std::string& command) const;
  /// Throws if the command fails.
  void run(const std::string& command) const;
  void write(const std::string& name, const std::string& bytes) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + "/" + name; }

  /// The first of these programs that is not on PATH, or nothing. For nvcc, see lacks_nvcc.
  [[nodiscard]] std::string first_absent(const Words& programs) const;

  /// The document that a subcommand prints, which must end with this status.
  [[nodiscard]] Json json_of(const std::string& subcommand, const std::string& arguments, int status,
                             const std::string& variables = "") const;
  /// The list that `accdoctor suggest-bind` prints.
  [[nodiscard]] Json suggest_bind(const std::string& arguments, int status = 0) const;
  /// What the loader complains of; empty if the file loads.
  [[nodiscard]] std::string load_errors(const std::string& file) const;
  /// The JSON report of `accdoctor check --predict`. The real linker would hide the model's errors.
  [[nodiscard]] Json check(const std::string& arguments) const;
  /// The same without --predict.
  [[nodiscard]] Json confirm(const std::string& arguments) const;
  /// The first file in the JSON of `accdoctor inspect --symbols`.
  [[nodiscard]] Json inspect(const std::string& file) const;

 private:
  std::string folder_;
};

/// The rules that fired as errors or warnings, sorted, with spaces between.
std::string loud_rules(const Json& report);
/// `link_commands` as shell lines.
Words link_commands(const Json& report);

/// Without nvcc: true, and a failure as well if ACCDOCTOR_REQUIRE_NVCC is set.
bool lacks_nvcc();

}  // namespace accdoctor

#define REQUIRE_NVCC() \
  if (accdoctor::lacks_nvcc()) GTEST_SKIP() << "needs nvcc"
