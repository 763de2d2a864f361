#include "harness/sandbox.h"

namespace accdoctor {
namespace {

using Exported = Sandbox;

TEST_F(Exported, ProgramMissesAVariableThatItCopies) {
  run("compile d.c 'int n = 1;'; shared d d.o; compile u.c 'extern int n; int main(void) { return n; }' "
      "-fno-pic;"
      "gcc -no-pie u.o -L. -ld -Wl,-rpath,$PWD -o app; object a -; shared d a.o");
  EXPECT_THAT(shell("./app").err, HasSubstr("undefined symbol: n"));
  EXPECT_EQ(loud_rules(check("app")), "undefined-symbol");
}

TEST_F(Exported, BadVersionScriptIsRefused) {
  run("object a -; echo '{ global: a;' > open.map");
  for (const std::string name : {"open.map", "absent.map", "a.o"}) {
    const Outcome outcome = shell("accdoctor -- gcc -shared a.o -Wl,--version-script=" + name);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(name + ": "));
  }
}

}  // namespace

}  // namespace accdoctor
