#include "harness/sandbox.h"
#include "logs/messages.h"
#include "toolchains/cuda/cuda.h"

namespace accdoctor {
namespace {

using Logs = Sandbox;

TEST_F(Logs, AProgramIsNoLog) {
  EXPECT_THAT(json_of("check", "--log $(command -v accdoctor)", 2).dump(), HasSubstr("not a log"));
}

TEST_F(Logs, APipeOfManyRanksGivesOneFinding) {
  const Outcome outcome = shell(
      "(seq 50000; head -c 8000000 /dev/zero | tr '\\0' x; echo; seq -f '%g: libgomp: TODO' 64) | "
      "accdoctor");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("line 50002 of standard input"));
  EXPECT_THAT(outcome.out, HasSubstr("1 error."));
}

TEST_F(Logs, TheReportDoesNotReplaceTheLog) {
  write("log", "libgomp: TODO\n");
  EXPECT_EQ(shell("accdoctor --log log --output log").status, 2);
  EXPECT_EQ(shell("accdoctor --output log <log").status, 2);
  EXPECT_EQ(read("log"), "libgomp: TODO\n");
}

TEST(LogCues, AreLongEnoughForTheFilter) {
  for (const Words& cues : {message_cues(), gpu_error_cues()}) {
    for (const std::string& cue : cues) {
      EXPECT_GE(cue.size(), 7) << cue;
      EXPECT_GE(cue.find('\''), 7) << cue;
    }
  }
}

}  // namespace
}  // namespace accdoctor
