#include <filesystem>

#include <llvm/Support/MemAlloc.h>

#include "builds/make/makefile.h"
#include "builds/python/script.h"
#include "formats/crash_guard.h"
#include "formats/debug/module_file.h"
#include "formats/device/image.h"
#include "formats/file_store.h"
#include "harness/sandbox.h"
#include "support/error.h"
#include "support/mapped_file.h"

namespace accdoctor {
namespace {

using Limits = Sandbox;

#ifdef ACCDOCTOR_SANITIZE
// ASan itself reserves terabytes.
constexpr std::string_view kCapped = "timeout 60 ";
#else
constexpr std::string_view kCapped = "ulimit -v 1000000; timeout 60 ";
#endif

TEST_F(Limits, WhatIsPastOneIsRefusedInOneLine) {
  run("./build_refused >cases");
  const Words cases = split(read("cases"), '\n');
  ASSERT_GT(cases.size(), 30);
  for (const std::string& line : cases) {
    const Words fields = split(line, '\t');
    const Outcome outcome = shell(std::string(kCapped) + "accdoctor " + fields.at(0));
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_THAT(outcome.err, HasSubstr(fields.at(1))) << line;
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << line;
  }
}

TEST_F(Limits, TheSearchOfTheMachineFitsUnderTheCap) {
  run("program absent");
  EXPECT_EQ(shell(std::string(kCapped) + "accdoctor -- gcc main.o").status, 1);
}

TEST_F(Limits, WhatACrashLeavesInAFolderIsNoted) {
  run("cmake -S . -B build -G 'Unix Makefiles' -DWITH_CUDA=OFF; make -C build gauge; : "
      ">build/CMakeFiles/print.dir/link.txt;"
      "mkdir t; cp build/gauge t; head -c 4096 /dev/zero >t/libzero.so");
  EXPECT_THAT(check("build").dump(), HasSubstr("print.dir: was not checked: link.txt"));
  EXPECT_THAT(check("t").dump(), HasSubstr("libzero.so: cannot be read: zeros"));
}

TEST_F(Limits, ALoopOfFoldersIsWalkedOnce) {
  run("mkdir -p t/deep; ln -s .. t/deep/up; ln -s self.so t/self.so; object work absent;"
      "gcc -shared work.o -o t/deep/libwork.so");
  const Json findings = check("t").at("findings");
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings.at(0).at("files").at(0), "t/deep/libwork.so");
}

TEST_F(Limits, ArchivesNestAsTheLinkerTakesThem) {
  run("program work; object work -; object other -; mkdir sub; ar rcs sub/inner.a other.o work.o;"
      "(cd sub; ar rcsT thin.a inner.a); gcc main.o sub/thin.a; ar rcs outer.a other.o sub/inner.a");
  EXPECT_EQ(loud_rules(check("-- gcc main.o sub/thin.a")), "");
  EXPECT_NE(shell("gcc main.o outer.a").status, 0);
  EXPECT_EQ(loud_rules(check("-- gcc main.o outer.a")), "undefined-symbol");
  run("cp sub/thin.a sub/inner.a");
  EXPECT_THAT(json_of("check", "sub/inner.a", 2).dump(), HasSubstr("inner.a has changed"));
}

TEST_F(Limits, LibrariesThatNeedEachOtherLoad) {
  run("object a b; object b a; shared a a.o; shared b b.o -la; shared c a.o -lb; mv libc.so liba.so");
  EXPECT_EQ(loud_rules(check("liba.so")), "");
}

TEST_F(Limits, AFileThatShrinksIsNamed) {
  run("compile big.c 'char data[1 << 20] = {1};'");
  const auto read_while_it_shrinks = [&] {
    FileStore store;
    const Binary& file = store.open(path("big.o"));
    std::filesystem::resize_file(path("big.o"), 100);
    try {
      find_images(file);
      require_whole_files();
    } catch (const InputError& error) {
      std::cerr << error.what();
      std::_Exit(2);
    }
  };
  // The loss is remembered until the process ends.
  EXPECT_EXIT(read_while_it_shrinks(), testing::ExitedWithCode(2), "big.o: the file shrank");
}

TEST_F(Limits, ADriverThatHangsIsStoppedWithItsChildren) {
  write("gcc", "#!/bin/sh\nsleep 200 &\necho $! >>children\nwait\n");
  run("chmod +x gcc; program rand");
  const Json report = check("-- ./gcc main.o");
  EXPECT_EQ(loud_rules(report), "");
  EXPECT_THAT(report.dump(), HasSubstr("did not answer within 10 seconds"));
  EXPECT_EQ(split(read("children"), '\n').size(), 1);
  EXPECT_THAT(shell("grep State: /proc/$(cat children)/status").out, Not(HasSubstr("sleeping")));
}

TEST_F(Limits, AClosedPipeEndsItQuietly) {
  run("compile many.s \"$(seq -f 'symbol%.0f:' 100000)\"");
  const std::string command = "accdoctor inspect --symbols many.o | head -c 1; exit ${PIPESTATUS[0]}";
  const Outcome outcome = shell("env --default-signal=PIPE " + command);
  EXPECT_EQ(outcome.status, 128 + SIGPIPE);
  EXPECT_EQ(outcome.err, "");
  const Outcome ignored = shell("trap '' PIPE; " + command);
  EXPECT_EQ(ignored.status, 2);
  EXPECT_EQ(ignored.err, "accdoctor: standard output: cannot be written: Broken pipe\n");
}

TEST_F(Limits, AFullDiskLeavesTheOldReport) {
  run("program absent; mkdir out; accdoctor --format json --output out/report main.o");
  const std::string before = read("out/report");
  for (const char* option : {"--output", "--update-baseline --baseline"}) {
    // With this limit a write to a file fails, as on a full disk.
    const Outcome outcome = shell(std::string("(ulimit -f 0; accdoctor ") + option +
                                  " out/report -- gcc main.o) 2>&1 | cat; exit ${PIPESTATUS[0]}");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.out, HasSubstr("out/report: cannot be written"));
    EXPECT_EQ(shell("ls out").out, "report\n");
    EXPECT_EQ(read("out/report"), before);
  }
  EXPECT_EQ(shell("accdoctor --help >/dev/full").status, 2);
  EXPECT_THAT(shell("accdoctor --output /dev/full main.o").err, HasSubstr("No space left on device"));
}

TEST_F(Limits, JsonThatFillsTheMemoryIsRefused) {
  run(R"(mkdir .accdoctor; { echo '{"format": 1, "root": "/", "steps": ['; head -c 40000000 /dev/zero | sed 's/./0,/g'; echo '0]}'; } >.accdoctor/record.json)");
  for (const char* arguments : {"check .", "--baseline .accdoctor/record.json ."}) {
    const Outcome outcome = shell(std::string(kCapped) + "accdoctor " + arguments);
    EXPECT_EQ(outcome.status, 2) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("record.json: "));
  }
}

TEST_F(Limits, AReaderOfLlvmGetsNoHugeBlock) {
  const auto gets = [](size_t size) {
    return survives([&] {
      void* volatile block = llvm::safe_malloc(size);
      std::free(block);
    });
  };
  EXPECT_TRUE(gets(size_t{1} << 20));
  EXPECT_FALSE(gets(size_t{2} << 30));
}

TEST_F(Limits, ALargeBuildFileCostsOnlyThePatch) {
  write("p/main.c", "double cos(double); int main(int n) { return cos(n); }");
  write("p/Makefile", "app: main.o\n\t$(CC) main.o -o app\n" + std::string(size_t{5} << 20, '\n'));
  EXPECT_NE(shell("cd p; accdoctor record -- make").status, 0);
  EXPECT_EQ(loud_rules(check("p")), "missing-library");
  const Outcome outcome = shell("accdoctor fix --diff p");
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("4 MiB"), HasSubstr("-lm")));
}

TEST_F(Limits, MakesFunctionsStopAtTheLimit) {
  const auto words_of_b = [](const std::string& text) {
    return make::read_makefile({.folder = "/p", .files = {"/p/Makefile"}}, {{"/p/Makefile", text}})
        .variables.words_of("B");
  };
  EXPECT_EQ(
      words_of_b("A := a.o b.c\nA += c.o d.f\nB := $(filter-out %.c c.o,$(A)) $(filter b.c %.f,$(A))\n"),
      (Words{"a.o", "d.f", "b.c", "d.f"}));
  const std::string large = "A := " + std::string(40000, 'a') + "\nS := $(subst a,a ,$(A))\n";
  for (const char* line : {"B := $(subst a,$(A),$(A))\n", "B := $(addprefix $(A),$(S))\n"})
    EXPECT_THAT([&] { words_of_b(large + line); }, testing::ThrowsMessage<InputError>(HasSubstr("256 MiB")));
}

TEST_F(Limits, ACallInASetupScriptIsReadOnce) {
  EXPECT_EQ(python::calls_of("Extension(Extension(Extension())), Extension()", "Extension").size(), 2);
}

TEST_F(Limits, AModuleFileOfTooManyWordsIsNotRead) {
  write("m.f90", "module m\ncontains\nsubroutine s\nend\nend\n");
  run("gfortran -c m.f90; gzip -dc <m.mod >small.mod; { cat small.mod; head -c 4000000 /dev/zero | sed "
      "'s/./()/g'; } >large.mod");
  EXPECT_EQ(read_module_file(path("small.mod")).procedures.size(), 1);
  EXPECT_EQ(read_module_file(path("large.mod")).procedures.size(), 0);
}

}  // namespace
}  // namespace accdoctor
