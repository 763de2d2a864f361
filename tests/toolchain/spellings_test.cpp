#include "harness/sandbox.h"

namespace accdoctor {
namespace {

using Sources = Sandbox;

TEST_F(Sources, AbsentOneIsRefused) {
  const Outcome outcome = shell("accdoctor -- gcc absent.c -o app");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("absent.c: No such file"));
}

}  // namespace

}  // namespace accdoctor
