#include "harness/sandbox.h"

namespace accdoctor {
namespace {

using Bitcode = Sandbox;

TEST_F(Bitcode, IsInspected) {
  run("CC=clang-19 object a b -flto");
  const Json file = inspect("a.o");
  EXPECT_EQ(file.at("producer").at("family"), "clang");
  EXPECT_THAT(file.at("symbols").dump(), HasSubstr(R"("defined":false,"name":"b")"));
}

TEST_F(Bitcode, DamageNeverCrashes) {
  run("CC=clang-19 object a b -flto -g");
  const std::string whole = read("a.o");
  for (size_t at = 8; at < whole.size(); at += whole.size() / 40) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(~damaged[at]);
    write("flipped.o", damaged);
    const Outcome outcome = shell("accdoctor inspect --symbols flipped.o");
    EXPECT_THAT(outcome.status, testing::AnyOf(0, 2)) << at;
    EXPECT_EQ(split(outcome.err, '\n').size(), outcome.status / 2) << outcome.err;
  }
  write("cut.o", whole.substr(0, whole.size() / 2));
  EXPECT_EQ(shell("accdoctor -- clang-19 -flto cut.o").status, 2);
}

}  // namespace

}  // namespace accdoctor
