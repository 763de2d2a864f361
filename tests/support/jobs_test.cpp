#include "support/jobs.h"

#include <numeric>

#include "harness/sandbox.h"

namespace accdoctor {
namespace {

class Jobs : public Sandbox {
 protected:
  Jobs() { set_jobs(4); }
  ~Jobs() override { set_jobs(0); }
};

TEST_F(Jobs, ResultsAreTakenInOrder) {
  std::vector<size_t> made(5000);
  std::vector<size_t> taken;
  in_order(
      made.size(), [&](size_t index) { made[index] = index; },
      [&](size_t index) { taken.push_back(made[index]); });
  std::vector<size_t> wanted(made.size());
  std::iota(wanted.begin(), wanted.end(), 0);
  EXPECT_EQ(taken, wanted);
}

TEST_F(Jobs, TheFailureIsThatOfALoop) {
  const auto work = [](size_t index) {
    if (index >= 70) throw std::runtime_error(std::to_string(index));
  };
  EXPECT_THAT([&] { in_parallel(5000, work); },
              testing::ThrowsMessage<std::runtime_error>(testing::StrEq("70")));
}

TEST_F(Jobs, TheirNumberChangesNoReport) {
  run("program f1; for i in $(seq 20); do object f$i g$i; done");
  for (const std::string command : {"check -j$n -- gcc main.o f*.o", "inspect -j$n --symbols f*.o"}) {
    const std::string alone = shell("n=1; accdoctor " + command).out;
    EXPECT_THAT(alone, HasSubstr("g1"));
    EXPECT_EQ(shell("n=7; accdoctor " + command).out, alone);
  }
  EXPECT_EQ(shell("accdoctor check --jobs 0 main.o").status, 2);
}

}  // namespace
}  // namespace accdoctor
