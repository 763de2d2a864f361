#include <fmt/format.h>

#include "harness/sandbox.h"

namespace accdoctor {
namespace {

class FixTest : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    run("mkdir tmp");
  }

  [[nodiscard]] std::string snapshot() const {
    return shell("find . ../work/tmp | sort; find . -type f -exec cksum {} + | sort").out;
  }

  /// Runs fix, which must leave every file as it was.
  [[nodiscard]] Json fix(const std::string& arguments, int status) const {
    const std::string before = snapshot();
    const Json trial = json_of("fix", arguments, status, "TMPDIR=$PWD/tmp");
    EXPECT_EQ(snapshot(), before);
    EXPECT_EQ(trial.value("verified", false), status == 0);
    return trial;
  }

  void add_database(const std::vector<std::pair<std::string, std::string>>& sources_and_commands,
                    const std::string& folder = ".") const {
    Json entries = Json::array();
    for (const auto& [source, command] : sources_and_commands)
      entries.push_back({{"directory", path(folder)}, {"file", source}, {"command", command}});
    write("compile_commands.json", entries.dump());
  }

  /// A stand-in for gcc that answers queries, and in a real link starts a child that writes for ever.
  void add_endless_driver() const {
    run("program a; object a -; echo old >app; mkdir bin");
    write("bin/gcc", R"sh(#!/bin/bash
[[ $* == *-###* ]] && exec gcc "$@"
(while :; do echo x >>"${*: -1}"; echo x >>"$TMPDIR/part"; sleep 0.02; done) &
echo $! >../started
wait
)sh");
    run("chmod +x bin/gcc");
  }
};

TEST_F(FixTest, RepairsOneFaultBehindAnother) {
  run("program a; object a b; object b -; archive a a.o; mkdir lib; gcc -shared b.o -o lib/libb.so; echo old "
      ">app");
  const std::string command = "-- gcc liba.a main.o -Llib -o app";
  const Json trial = fix(command, 0);
  EXPECT_EQ(loud_rules(trial), "library-not-found link-order missing-library");
  EXPECT_EQ(trial.at("link_commands"), check(command).at("link_commands"));
  EXPECT_EQ(trial.at("findings").at(0).at("fixes").at(0).at("confidence"), "verified");
  EXPECT_THAT(shell("accdoctor fix " + command).out,
              testing::AllOf(HasSubstr("added:   -lb -Wl,-rpath,"), HasSubstr("moved:   liba.a"),
                             HasSubstr("\nVerified: ")));
}

TEST_F(FixTest, ApplyReplacesOnlyTheOutputAndInOneStep) {
  run("program a; object a -; mkdir out; gcc -shared a.o -o out/liba.so; echo old >out/app; ln out/app twin");
  run("accdoctor fix --apply -- gcc main.o -Lout '-Wl,-rpath,$ORIGIN' -o out/app; out/app");
  EXPECT_EQ(read("twin"), "old\n");
  EXPECT_EQ(shell("ls -A out").out, "app\nliba.so\n");
}

TEST_F(FixTest, AHealthyLinkNeedsNoRepair) {
  run("program a; object a -; mkdir lib; gcc -shared a.o -o lib/liba.so");
  for (const std::string command :
       {"gcc main.o a.o", "gcc -static main.o a.o -o app", "gcc -r main.o a.o -o both.o",
        "gcc main.o a.o -o /dev/null", "ld -shared a.o -o libout.so"}) {
    EXPECT_EQ(fix("-- " + command, 0).at("link_commands"), Json::array()) << command;
  }
  EXPECT_EQ(json_of("fix", "-- gcc main.o -Llib -la", 0, "LD_LIBRARY_PATH=lib").at("link_commands"),
            Json::array());
}

TEST_F(FixTest, ClaimsNothingThatTheRealToolsRefuse) {
  run("program a; object a absent; compile cosine.c 'double cos(double); int main(int n) { return cos(n); "
      "}'; echo old >app");
  EXPECT_EQ(loud_rules(fix("--apply -- gcc main.o a.o -o app", 1)), "undefined-symbol");
  EXPECT_THAT(fix("--apply -- gcc -shared a.o -o libout.so", 1).at("summary"), HasSubstr("does not load"));
  const Json refused = fix("--apply -- gcc cosine.o -Wl,--no-such-option -o app", 1);
  EXPECT_EQ(refused.at("link_commands"), Json::array());
  EXPECT_THAT(refused.at("runs").back().at("output"), HasSubstr("no-such-option"));
}

TEST_F(FixTest, IsNotMisledByOldFilesOrByLdd) {
  run("object a -; shared a a.o; object b a; shared b b.o -la; object new b; program a; mv a.o a.kept");
  EXPECT_THAT(fix("--apply -- gcc -shared new.o -L. -lb -Wl,-rpath,$PWD -o liba.so", 1).at("summary"),
              HasSubstr("does not load"));
  EXPECT_THAT(fix("-- gcc main.o a.kept -Wl,--dynamic-linker=/absent/ld.so", 1).at("findings").dump(),
              HasSubstr("/absent/ld.so"));
  write("sizes.f90", "module sizes\ninteger, parameter :: n = 1\nend module\nuse sizes\nprint *, n\nend\n");
  run("gfortran -c sizes.f90");
  EXPECT_EQ(loud_rules(fix("-- gfortran sizes.f90", 0)), "");
  run("sed -i s/1/2/ sizes.f90");
  EXPECT_THAT(fix("--apply -- gfortran sizes.f90", 4).at("summary"), HasSubstr("sizes.mod is out of date"));
  run("mkdir e:f; mv liba.so e:f");
  EXPECT_EQ(fix("-- gcc main.o -Le:f -la", 1).at("tried_commands").dump(),
            R"([["gcc","main.o","-Le:f","-la"]])");
}

TEST_F(FixTest, VerifiesUnusualSoundCommands) {
  run(R"(object a -; program a; object b a; mkdir lib; gcc -shared a.o -o lib/liba.so; yes -- -Wl,--as-needed | head -20000 >long.rsp
    compile logs.c '__attribute__((constructor)) static void start(void) { creat("run.log", 0600); }')");
  for (const std::string command :
       {"clang-19 -Werror -DCALLS=a main.c a.o -rdynamic", "gcc -shared a.o -Wl,-z,nodlopen",
        "gcc -shared logs.o", "gcc -shared b.o lib/liba.so", "gcc main.o a.o @long.rsp",
        "gcc -DCALLS=a main.c a.o -Wa,-adhln=main.lst -Xpreprocessor -MD -Xpreprocessor main.d"}) {
    EXPECT_EQ(loud_rules(fix("-- " + command, 0)), "") << command;
  }
}

TEST_F(FixTest, NeverStartsTheProgram) {
  run(R"(compile marks.c 'int main(void) { return creat("ran", 0600) < 0; }')");
  EXPECT_EQ(fix("-- gcc marks.o -o app", 0).at("applied"), false);
}

TEST_F(FixTest, APluginMayLeaveSymbolsToItsHost) {
  run("object a PyModule_Create2; object b host_function");
  EXPECT_THAT(fix("-- gcc -shared a.o -o a.so", 0).at("notes").dump(), HasSubstr("PyModule_Create2"));
  EXPECT_THAT(fix("--ignore undefined-symbol -- gcc -shared b.o -o b.so", 0).at("notes").dump(),
              HasSubstr("--ignore"));
}

TEST_F(FixTest, TheRealLinkerSettlesADoubtUnderLto) {
  run("compile erf.c 'double erf(double); double rarely(double x) { return erf(x); } void unused(void) {}' "
      "-flto -O2; compile start.c 'double rarely(double); int main(int n) { return rarely(n); }' -flto -O2");
  EXPECT_THAT(link_commands(fix("-- gcc -flto -O2 start.o erf.o -o app", 0)),
              testing::ElementsAre(HasSubstr("-lm")));
}

TEST_F(FixTest, KeepsTheProposalOfADriverThatIsNotInstalled) {
  run(R"(program advance; gcc -c '-DSTAMP="NVC 24.1-0"' region.c)");
  const Json trial = fix("-- gcc main.o region.o -o app", 1);
  EXPECT_THAT(trial.at("summary"), HasSubstr("nvc is not installed"));
  EXPECT_EQ(link_commands(trial), Words{"nvc -acc main.o region.o -o app"});
}

TEST_F(FixTest, CompilesSourcesAsideAndWritesNoOtherFile) {
  write("erf.c", "double erf(double); int main(int n, char** v) { return erf(n); }");
  write("grid.f90", "module grid\ncontains\nsubroutine hello\nprint *, 1\nend subroutine\nend module\n");
  write("use.f90", "use grid\ncall hello\nend\n");
  run("echo old >app.map; echo old >app.d; mkdir mods");
  const std::string command =
      "gcc erf.c -MD -MF app.d -save-temps -Wl,-Map=app.map -Xlinker --dependency-file -Xlinker app.d";
  EXPECT_EQ(link_commands(fix("-- " + command + " -o app", 0)), Words{command + " -lm -o app"});
  EXPECT_THAT(link_commands(fix("-- gcc grid.f90 use.f90 -Jmods -o app", 0)),
              testing::ElementsAre(HasSubstr("-lgfortran")));
  write("bad.c", "int main(void) { return }");
  EXPECT_THAT(fix("-- gcc bad.c", 1).at("summary"), HasSubstr("bad.c does not compile"));
}

TEST_F(FixTest, AddsCompileOptionsForTheCommandsOwnSources) {
  EXPECT_THAT(link_commands(fix("-- gcc -shared counter.c -o libout.so", 0)),
              testing::ElementsAre(HasSubstr("-fPIC")));
  REQUIRE_NVCC();
  EXPECT_THAT(link_commands(fix("-- nvcc -arch=sm_80 -shared smooth.cu weight.cu -o libout.so", 0)),
              testing::ElementsAre(testing::AllOf(HasSubstr("-rdc=true"), HasSubstr("-fPIC"))));
}

TEST_F(FixTest, CompilesObjectsAndMembersAgainFromTheDatabase) {
  run("mkdir sub; cd sub; gcc -fno-pic -c ../counter.c; cd ..; archive counter sub/counter.o");
  EXPECT_THAT(fix("-- gcc -shared sub/counter.o -o libout.so", 1).at("notes").dump(),
              HasSubstr("compile_commands.json"));
  add_database({{"../counter.c", "gcc -fno-pic -MD -MF counter.d -c ../counter.c"}}, "sub");
  for (const std::string input : {"sub/counter.o", "-L. -Wl,--whole-archive -lcounter -Wl,--no-whole-archive",
                                  "-Wl,--whole-archive,libcounter.a,--no-whole-archive"}) {
    const Json trial = fix("-- gcc -shared " + input + " -o libout.so", 0);
    EXPECT_EQ(trial.at("link_commands"), Json::array());
    EXPECT_EQ(trial.at("compile_commands").at(0).at("arguments").back(), "-fPIC");
  }
  run(R"(accdoctor fix -- gcc -shared -Wl,--whole-archive,libcounter.a,--no-whole-archive -o libout.so |
    sed -n '/^Compile with/,/^$/s/^  //p' >recipe.sh; sh -e recipe.sh; test -e libout.so; cd sub; gcc -fno-pic -c ../counter.c)");
  add_database({{"../counter.c", "touch pwned ../counter.c"}}, "sub");
  EXPECT_THAT(fix("-- gcc -shared sub/counter.o -o libout.so", 1).at("notes").dump(),
              HasSubstr("not a compiler"));
  write("compile_commands.json", "[{");
  EXPECT_THAT(fix("-- gcc -shared sub/counter.o -o libout.so", 2).at("error").at("message"),
              HasSubstr("compile_commands.json: not a compilation database"));
}

TEST_F(FixTest, TriesRdcAnArchitectureAndTheDeviceLink) {
  REQUIRE_NVCC();
  run("nvcc -arch=sm_90 -Xcompiler -fPIC -dc smooth.cu");
  for (const auto& [options, added] : std::vector<std::pair<std::string, std::string>>{
           {"-arch=sm_90 -c", "-rdc=true"},
           {"-gencode arch=compute_80,code=sm_80 -dc", "arch=compute_90,code=sm_90"}}) {
    const std::string compile = "nvcc -Xcompiler -fPIC " + options + " weight.cu -o weight.o";
    run(compile);
    add_database({{"weight.cu", compile}});
    const Json trial = fix("-- g++ -shared smooth.o weight.o -o libout.so", 0);
    EXPECT_EQ(trial.at("compile_commands").at(0).at("arguments").back(), added);
    EXPECT_THAT(trial.at("tried_commands").at(0).dump(), HasSubstr("-dlink"));
  }
}

TEST_F(FixTest, AFaultAtRunTimeIsNoSuccess) {
  REQUIRE_NVCC();
  run("nvcc -gencode arch=compute_80,code=sm_80 -Xcompiler -fPIC -dc smooth.cu weight.cu");
  EXPECT_THAT(fix("--gpu sm_90 -- nvcc -arch=sm_80 -shared smooth.o weight.o -o libout.so", 1).at("summary"),
              HasSubstr("no-code-for-gpu"));
  EXPECT_THAT(fix("-- nvcc -arch=sm_90 -shared smooth.o weight.o -o libout.so", 1).at("summary"),
              HasSubstr("when it runs"));
}

TEST_F(FixTest, ATimeoutLeavesNothing) {
  add_endless_driver();
  EXPECT_EQ(fix("--apply --timeout 1 -- bin/gcc main.o a.o -o app", 4).at("runs").back().at("status"),
            "timed-out");
}

TEST_F(FixTest, ASignalLeavesNothing) {
  add_endless_driver();
  const std::string before = snapshot();
  for (const auto& [signal, status] : std::vector<std::pair<std::string, int>>{{"INT", 130},
                                                                               {"TERM", 143},
                                                                               {"HUP", 129},
                                                                               {"USR1", 138},
                                                                               {"USR2", 140},
                                                                               {"XCPU", 152},
                                                                               {"RTMIN", 162}}) {
    const Outcome outcome = shell(fmt::format(
        R"(ulimit -c 0; rm -f ../started; TMPDIR=$PWD/tmp env --default-signal accdoctor fix --apply -- bin/gcc main.o a.o -o app &
      until test -s ../started; do sleep 0.02; done; kill -{} $!; wait $!)",
        signal));
    EXPECT_EQ(outcome.status, status);
    EXPECT_EQ(snapshot(), before);
  }
}

TEST_F(FixTest, RefusesToPutAFileAtRisk) {
  run("program a; object a -");
  for (const std::string arguments :
       {"--apply -- gcc main.o a.o -o a.o", "--apply -- gcc main.o a.o -o main.c", "-- gcc main.o a.o -o tmp",
        "--output main.c -- gcc main.c a.o", "--apply -- gcc main.o a.o -Wl,-Map=main.c",
        "--apply -- gcc main.o a.o -o steps.sh -Wl,-Map,a.o",
        "--apply --output absent/report -- gcc main.o a.o", "-- gcc absent.o", "-- gcc -c main.c", ""}) {
    EXPECT_TRUE(fix(arguments, 2).contains("error")) << arguments;
  }
}

}  // namespace

}  // namespace accdoctor
