#include "harness/case_file.h"

#include "harness/link_case.h"
#include "harness/sandbox.h"

namespace accdoctor {
namespace {

using CaseFiles = Sandbox;

TEST_F(CaseFiles, KeepTheTextOfSourcesAndMentions) {
  write("a.case",
        "# why\nfile a.c:\n  #define A\n\n    a: b\n\nlink: gcc -fuse-ld=$LINKER a.c\nmentions: \"a \"\n"
        "mentions: \"b\"\nexpect bfd: link fails, z, a, relinks\nexpect lld: works\n");
  const std::vector<LinkCase> cases = read_link_cases(path("a.case"));
  ASSERT_EQ(cases.size(), 2);
  EXPECT_EQ(cases[0].files.at("a.c"), "#define A\n\n  a: b\n");
  EXPECT_THAT(cases[0].mentions, testing::ElementsAre("a ", "\"b\""));
  EXPECT_EQ(cases[0].rules, "a z");
  EXPECT_EQ(cases[1].link, "gcc -fuse-ld=lld a.c");
  EXPECT_FALSE(cases[1].relinks);
}

TEST_F(CaseFiles, ThatAreMalformedAreRefused) {
  for (const auto& [text, why] :
       {std::pair{"link: gcc\nexpect: works\nmention: a\n", "a.case:3: unknown key"},
        {"link: gcc\n  -lm\nexpect: works\n", "a.case:2: not KEY: VALUE"},
        {"link: gcc\nlink: g++\nexpect: works\n", "twice"},
        {"link: gcc\nexpect: works\nmentions:\n", "no value"},
        {"link: gcc\nexpect: not-pic\n", "must start with"},
        {"link: gcc\nexpect lld: works\n", "go together"},
        {"link: nvcc\nexpect: works\n", "needs: nvcc"},
        {"link: gcc\n", "no 'expect:'"},
        {"", "no 'link:'"}}) {
    write("a.case", text);
    EXPECT_THAT([&] { read_link_cases(path("a.case")); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr(why)));
  }
}

TEST_F(CaseFiles, MayNeedAProgram) {
  EXPECT_EQ(first_absent({"gcc", "no-such-compiler"}), "no-such-compiler");
  EXPECT_EQ(first_absent({"gcc"}), "");
}

}  // namespace
}  // namespace accdoctor
