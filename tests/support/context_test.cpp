#include "support/context.h"

#include <latch>
#include <thread>

#include "harness/sandbox.h"
#include "support/jobs.h"
#include "support/system.h"
#include "workflows/check/checker.h"

namespace accdoctor {
namespace {

using Contexts = Sandbox;

TEST_F(Contexts, LetLinksBeCheckedSideBySideEachInItsOwn) {
  run("program a; object a -; archive a a.o; mkdir one two far; cp main.o one; cp main.o two; mv liba.a far; "
      "rm a.o");
  const std::string here = real_path(".");
  std::latch both_inside(2);
  const auto check_in = [&](const std::string& folder, const Words& variables, Verdict& verdict) {
    Words all{"PATH=" + environment_variable("PATH")};
    all.insert(all.end(), variables.begin(), variables.end());
    const InContext there({path(folder), all});
    both_inside.arrive_and_wait();
    Checker checker;
    verdict = verdict_of(check_command(parse_command({"gcc", "main.o", "-la"}, ""), checker));
  };
  Verdict with = Verdict::undecided;
  Verdict without = Verdict::undecided;
  {
    const std::jthread other([&] { check_in("one", {"LIBRARY_PATH=../far"}, with); });
    check_in("two", {}, without);
  }
  EXPECT_EQ(with, Verdict::sound);
  EXPECT_EQ(without, Verdict::broken);
  EXPECT_EQ(real_path("."), here);
}

TEST_F(Contexts, PassToTheThreadsThatHelp) {
  const InContext there({path("."), Words{"NAME=value"}});
  std::array<bool, 64> sees_it{};
  in_parallel(sees_it.size(), [&](size_t index) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    sees_it.at(index) = is_file("steps.sh") && environment_variable("NAME") == "value";
  });
  EXPECT_THAT(sees_it, testing::Each(true));
}

}  // namespace
}  // namespace accdoctor
