#include "harness/sandbox.h"
#include "output/ci.h"
#include "rules/rules.h"

namespace accdoctor {
namespace {

class CommandLine : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    run("gcc -g -c -DCALLS=advance main.c; gcc -c -DNAME=advance function.c");
  }

  void expect_refusal(const std::string& arguments, const std::string& message) const {
    const Outcome outcome = shell("accdoctor " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  }
};

TEST_F(CommandLine, BadFilesGetOneLineThatNamesThem) {
  run(": >empty.o; head -c 300 main.o >cut.o; ar rcs whole.a main.o function.o; head -c -200 whole.a >cut.a; "
      "cp main.c text.o;"
      "mkfifo pipe.o; mkdir folder.o; echo nop >a.s; llvm-mc -filetype=obj -triple=i386-windows a.s -o "
      "pe.o;"
      "llvm-mc -filetype=obj -triple=x86_64-apple-macos a.s -o mac.o; llvm-mc -filetype=obj "
      "-triple=i386-linux a.s -o old.o");
  for (const auto& [file, cause] :
       std::vector<std::pair<std::string, std::string>>{{"absent.o", "absent.o: No such file"},
                                                        {"empty.o", "empty.o: the file is empty"},
                                                        {"cut.o", "cut.o: cut short"},
                                                        {"cut.a", "cut short"},
                                                        {"text.o", "text.o: a text file"},
                                                        {"pipe.o", "pipe.o: not a regular file"},
                                                        {"folder.o", "directory"},
                                                        {"pe.o", "pe.o: a Windows"},
                                                        {"mac.o", "mac.o: a macOS"},
                                                        {"old.o", "old.o: a 32-bit"}}) {
    for (const std::string command : {"inspect ", "check ", "-- gcc main.o "})
      expect_refusal(command + file, cause);
  }
}

TEST_F(CommandLine, ArchivesThatNoLinkerTakes) {
  run("ar rcS bare.a function.o; cp function.o gone.o; ar rcsT thin.a gone.o; rm gone.o; echo nop >a.s;"
      "llvm-mc -filetype=obj -triple=x86_64-apple-macos a.s -o mac.o; ar rcS mac.a mac.o");
  EXPECT_THAT(shell("gcc main.o bare.a").err, HasSubstr("no index"));
  expect_refusal("-- gcc main.o bare.a", "bare.a: an archive with no index");
  expect_refusal("thin.a", "thin.a: a thin archive whose member");
  expect_refusal("mac.a", "mac.a(mac.o): a macOS");
}

TEST_F(CommandLine, NothingJudgedIsNeverGreen) {
  expect_refusal("check", "nothing to check");
  expect_refusal("-- h5pfc main.o", "--driver-as");
  expect_refusal("-- gcc -c main.c", "does not link");
  expect_refusal("-- gcc -o app", "no input files");
  expect_refusal("-- gcc main.o -o", "needs a value");
  expect_refusal("--ignore missing-runtme main.o", "the nearest is missing-runtime");
}

TEST_F(CommandLine, HelpIsAlsoASubcommand) {
  for (const auto& [typed, meant] : {std::pair("help", "--help"), std::pair("help fix", "fix --help"),
                                     std::pair("explain suggest-bind", "suggest-bind --help"),
                                     std::pair("help not-pic", "explain not-pic")}) {
    const Outcome outcome = shell(std::string("accdoctor ") + typed);
    EXPECT_EQ(outcome.status, 0) << typed;
    EXPECT_EQ(outcome.out, shell(std::string("accdoctor ") + meant).out);
  }
  expect_refusal("help chek", "the nearest is check");
}

TEST_F(CommandLine, FilesMayHaveTheNamesOfCommands) {
  run("cp function.o help; cp function.o make; cp function.o gcc");
  for (const std::string arguments : {"./help", "check help", "make", "gcc"})
    EXPECT_THAT(shell("accdoctor " + arguments).out, HasSubstr("Sound")) << arguments;
}

TEST_F(CommandLine, BuildToolsArePointedToRun) {
  expect_refusal("make", "accdoctor run -- make\n");
  for (const std::string arguments :
       {"make -j8", "-- make -j8", "-- 'make -j8'", "fix -- make -j8", "run make -j8"})
    expect_refusal(arguments, "accdoctor run -- make -j8\n");
  expect_refusal("--gpu sm_90 ninja -C b", "accdoctor run -- ninja -C b\n");
  run("mkdir -p cmake");
  expect_refusal("cmake --build b -- -k", "accdoctor run -- cmake --build b -- -k\n");
}

TEST_F(CommandLine, MissingDashesAreShown) {
  expect_refusal("g++ main.o -o app",
                 "-- is missing before the command; use: accdoctor -- g++ main.o -o app\n");
  expect_refusal("g++ main.o", "accdoctor -- g++ main.o\n");
  expect_refusal("/opt/bin/g++ main.o -o app", "accdoctor -- /opt/bin/g++ main.o -o app\n");
  expect_refusal("fix --apply g++ main.o -o app", "accdoctor fix --apply -- g++ main.o -o app\n");
  expect_refusal("--driver-as gcc mpicc main.o", "accdoctor --driver-as gcc -- mpicc main.o\n");
  expect_refusal("run ./app input", "accdoctor run -- ./app input\n");
}

TEST_F(CommandLine, ExplainTakesASymbol) {
  for (const auto& [symbol, rule] :
       {std::pair("__cudaRegisterLinkedBinary_0a1b_k_cu", "missing-device-link"),
        std::pair("__pgi_uacc_enter", "missing-runtime"), std::pair("GOMP_parallel", "missing-runtime"),
        std::pair("solve_", "fortran-name-mismatch"), std::pair("'solve(int)'", "cxx-name-mismatch")}) {
    const Outcome outcome = shell(std::string("accdoctor explain ") + symbol);
    EXPECT_EQ(outcome.status, 0) << symbol;
    EXPECT_THAT(outcome.out, testing::StartsWith(fmt::format("# {}\n", rule)));
  }
  expect_refusal("explain missing-runtme", "the nearest is missing-runtime");
  expect_refusal("explain link_order", "the nearest is link-order");
}

TEST_F(CommandLine, FilesThatNameThemselvesAreRefused) {
  run("echo @loop.rsp >loop.rsp; echo 'INPUT(loop.ld)' >loop.ld; echo '-optf loop.optf' >loop.optf");
  expect_refusal("-- gcc @loop.rsp", "loop.rsp");
  expect_refusal("-- gcc main.o loop.ld", "loop.ld");
  expect_refusal("-- nvcc -optf loop.optf", "loop.optf");
}

TEST_F(CommandLine, ErrorsAreJsonToo) {
  EXPECT_EQ(Json::parse(shell("accdoctor --format json absent.o").out).at("error").at("file"), "absent.o");
  EXPECT_EQ(Json::parse(shell("accdoctor --format=json --no-such-option").out).at("schema"), 1);
}

TEST_F(CommandLine, FindingSaysWhere) {
  const Json place =
      check("-- gcc main.o").at("findings").at(0).at("symbols").at(0).at("referenced_by").at(0);
  EXPECT_EQ(place, Json({{"file", "main.o"}, {"function", "main"}, {"source", "main.c"}, {"line", 6}}));
  EXPECT_THAT(shell("accdoctor -- gcc main.o").out, HasSubstr("advance, used by main.o in main at main.c:6"));
}

TEST_F(CommandLine, StatusFollowsTheOptions) {
  EXPECT_EQ(shell("accdoctor -- gcc main.o").status, 1);
  EXPECT_EQ(shell("accdoctor --fail-on never -- gcc main.o").status, 0);
  EXPECT_EQ(shell("accdoctor --ignore undefined-symbol -- gcc main.o").status, 0);
  run("gcc -shared main.o -o lib.so");
  EXPECT_EQ(shell("accdoctor lib.so").status, 1);
  EXPECT_EQ(shell("accdoctor --fail-on error lib.so").status, 0);
}

TEST_F(CommandLine, LongListsAreAbridgedOnlyInText) {
  write("many.s", ".data\n.quad s1, s2, s3, s4, s5, s6, s7\n");
  run("gcc -c many.s");
  EXPECT_THAT(shell("accdoctor many.o").out, testing::AllOf(HasSubstr("and 4 more"), Not(HasSubstr("s7"))));
  EXPECT_THAT(shell("accdoctor --verbose many.o").out, HasSubstr("s7"));
  EXPECT_EQ(check("many.o").at("findings").at(0).at("symbols").size(), 7);
}

TEST_F(CommandLine, ColourIsForTerminals) {
  const std::string on_terminal = "TERM=xterm script -qec 'accdoctor -- gcc main.o' /dev/null";
  EXPECT_THAT(shell("accdoctor -- gcc main.o").out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(shell("accdoctor --color always -- gcc main.o").out, HasSubstr("\x1b[1;31merror:"));
  EXPECT_THAT(shell(on_terminal).out, HasSubstr("\x1b[1;31merror:"));
  EXPECT_THAT(shell("NO_COLOR=1 " + on_terminal).out,
              testing::AllOf(HasSubstr("error:"), Not(HasSubstr("\x1b"))));
}

TEST_F(CommandLine, OddNamesStayTextAndThePrintedCommandRuns) {
  const std::string name = shell_join({"it's $(touch hit) \x1b[2J\xff\n.a"});
  run("ar rcs " + name + " function.o");
  const std::string text = shell("accdoctor -- gcc " + name + " main.o -o app").out;
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  const size_t start = text.find("  gcc ");
  run(text.substr(start, text.find('\n', start) - start) + "; ./app; test ! -e hit");
  EXPECT_EQ(loud_rules(check("-- gcc " + name + " main.o")), "link-order");
}

TEST_F(CommandLine, OutputNeverReplacesAnInput) {
  const std::string object = read("main.o");
  expect_refusal("--output main.o main.o", "will not replace");
  expect_refusal("--output function.o main.o", "will not replace");
  expect_refusal("--output absent/report.txt main.o", "cannot be written");
  expect_refusal("main.o >/dev/full", "cannot be written");
  EXPECT_EQ(read("main.o"), object);
  run("accdoctor --format json --output report.json main.o");
  EXPECT_EQ(Json::parse(read("report.json")).at("schema"), 1);
}

TEST_F(CommandLine, DriverNeverSeesTheUsersWords) {
  write("gcc", "#!/bin/sh\necho \"$@\" >>asked.txt\nexec /usr/bin/env gcc \"$@\"\n");
  run("chmod +x gcc");
  const std::string link = " -- ./gcc -pthread -Wl,-Map,map.txt -DSECRET main.o function.o -o app";
  EXPECT_EQ(check("--no-exec" + link).at("complete"), false);
  EXPECT_EQ(read("asked.txt"), "");
  EXPECT_EQ(check(link).at("complete"), true);
  EXPECT_EQ(read("asked.txt"), "-pthread -### /dev/null\n");
}

TEST_F(CommandLine, HostCompilerOfNvccIsNotStarted) {
  write("g++", "#!/bin/sh\ntouch started\n");
  run("chmod +x g++");
  EXPECT_EQ(loud_rules(check("-- nvcc -ccbin ./g++ main.o function.o")), "");
  run("NVCC_APPEND_FLAGS='-ccbin ./g++' accdoctor -- nvcc main.o function.o; test ! -e started");
}

TEST_F(CommandLine, UnknownWrapperIsKeptInTheRepair) {
  run("ar rcs liba.a function.o");
  EXPECT_THAT(link_commands(check("--driver-as gcc -- h5cc liba.a main.o")),
              testing::ElementsAre("h5cc main.o liba.a"));
}

TEST_F(CommandLine, SearchFindsLibraries) {
  run("mkdir far; ar rcs far/libmesh.a function.o");
  EXPECT_THAT(link_commands(check("--search far -- gcc main.o")),
              testing::ElementsAre("gcc main.o -Lfar -lmesh"));
}

TEST_F(CommandLine, EveryRuleHasItsPage) {
  Words pages;
  for (const RulePage& page : rule_pages()) pages.emplace_back(page.rule);
  Words ids;
  for (const Rule* rule : kRules) ids.emplace_back(rule->id);
  EXPECT_THAT(pages, testing::UnorderedElementsAreArray(ids));
  for (const std::string& rule : pages)
    EXPECT_THAT(shell("accdoctor explain " + rule).out, testing::StartsWith("# " + rule + "\n"));
}

TEST_F(CommandLine, ASlipOrALogGetsTheRightCommand) {
  EXPECT_THAT(shell("accdoctor chekc a.o").err, HasSubstr("is the subcommand check meant?"));
  EXPECT_THAT(shell("accdoctor $LOGS/maths.log").err, HasSubstr("use: accdoctor --log "));
}

}  // namespace
}  // namespace accdoctor
