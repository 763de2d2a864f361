#include "harness/sandbox.h"

namespace accdoctor {
namespace {

class Configuration : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    run("mkdir -p .git vendor/lib; object work absent; gcc -shared work.o -o vendor/lib/libwork.so");
  }

  [[nodiscard]] Outcome with(const std::string& text, const std::string& options = "") const {
    write(".accdoctor.toml", text);
    return shell("cd vendor; accdoctor " + options + " lib/libwork.so");
  }
};

TEST_F(Configuration, IgnoresByRuleSymbolOrPath) {
  for (const char* text :
       {"ignore = [\"undefined-symbol\"]", "ignore-symbol = ['abs*']", "ignore-path = \"vendor/lib\"",
        "ignore-path = [\"libw*.so\"]", "ignore-path = ['*/lib/']", "[check]\nfail-on = \"error\"",
        "\ufeffignore-symbol = [  # known\r\n  \"f(int, #)\",  # first\r\n  \"absent\",\r\n]\r\n"})
    EXPECT_EQ(with(text).status, 0) << text;
  for (const char* text : {"", "ignore = []", "ignore-symbol = 'other'", "ignore-path = 'lib/libwork.so'",
                           "[run]\nignore = 'undefined-symbol'"})
    EXPECT_EQ(with(text).status, 1) << text;
}

TEST_F(Configuration, IsAnyToml) {
  for (const char* text :
       {R"(ignore-symbol = ["a\"#b", "abs\u0065nt"])", "check = {fail-on = 'error'}",
        R"(check.fail-on = """error""")", "gpu = 9.0\ndriver-version = 12.4\nfail-on = 'error'"})
    EXPECT_EQ(with(text).status, 0) << text;
}

TEST_F(Configuration, KeepsTheBareWordsThatTheFirstReleaseTook) {
  for (const char* text : {"fail-on = error  # why", "ignore = [not-pic, undefined-symbol]\nquiet = true",
                           "gpu = sm_90\nignore-symbol = ['abs*']"})
    EXPECT_EQ(with(text).status, 0) << text;
}

TEST_F(Configuration, TheCommandLineComesFirst) {
  EXPECT_EQ(with("fail-on = 'never'", "--fail-on warning").status, 1);
  EXPECT_EQ(with("fail-on = 'never'", "--no-config").status, 1);
  EXPECT_EQ(with("ignore = 'undefined-symbol'", "--ignore not-pic").status, 0);
  EXPECT_THAT(with("format = 'junit'").out, testing::StartsWith("<?xml"));
  EXPECT_EQ(with("format = 'junit'", "inspect").status, 0);
}

TEST_F(Configuration, WhatIsNotKnownIsAnError) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"ignore = ['undefined-symbols']", "the nearest is undefined-symbol"},
           {"fail_on = 'never'", "the nearest is fail-on"},
           {"[chek]\nverbose = true", "the nearest is [check]"},
           {"fail-on = 'often'", "often"},
           {"ignore = [", "line 1: "},
           {"trust-build = true", "only on the command line"},
           {"output = 'x'", "only on the command line"}}) {
    const Outcome outcome = with(text);
    EXPECT_EQ(outcome.status, 2) << text;
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr(".accdoctor.toml: "), HasSubstr(message)));
  }
  EXPECT_EQ(with("", "--config absent.toml").status, 2);
}

}  // namespace
}  // namespace accdoctor
