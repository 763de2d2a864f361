#include "harness/sandbox.h"

namespace accdoctor {
namespace {

class Promises : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    write("trap", "#!/bin/sh\ntouch " + shell_join({path("ran")}) + "\n");
    run("chmod +x trap; mkdir .git own; program a; object a -; compile root.c 'double cbrt(double); int "
        "main(int n) "
        "{ return cbrt(n); }'");
  }

  [[nodiscard]] bool has_run() const { return shell("test -e ran").status == 0; }
};

TEST_F(Promises, AConfigurationStartsNothing) {
  run("cp trap own/gcc; cp trap own/nvcc; cp trap own/h5cc");
  for (const char* text : {"driver-as = 'own/gcc'", "driver-as = 'gcc'", "gpu = 'native'"}) {
    write(".accdoctor.toml", text);
    for (const char* command : {"-- h5cc main.o a.o", "-- own/h5cc main.o a.o", "main.o"})
      std::ignore = shell(std::string("PATH=own:$PATH accdoctor ") + command);
    EXPECT_FALSE(has_run()) << text;
  }
  std::ignore = shell("accdoctor --no-config --driver-as own/gcc -- h5cc main.o a.o");
  EXPECT_TRUE(has_run());
}

TEST_F(Promises, AFoundCompileDatabaseStartsNothing) {
  run("cp trap own/gcc; cp trap own/cc1; gcc -fno-pic -c counter.c");
  for (const char* start : {"own/gcc", "gcc -Bown", "gcc -wrapper ./trap"}) {
    write("compile_commands.json", Json::array({{{"directory", path(".")},
                                                 {"file", "counter.c"},
                                                 {"command", start + std::string(" -c counter.c")}}})
                                       .dump());
    EXPECT_THAT(json_of("fix", "-- gcc -shared counter.o", 1).at("notes").dump(),
                HasSubstr("not compiled again"));
    EXPECT_FALSE(has_run()) << start;
  }
}

TEST_F(Promises, CheckStartsNoToolOfTheProject) {
  run("cp trap own/ld; mkdir linked; ln -s $(type -P ld.gold) linked/ld");
  EXPECT_EQ(confirm("-- gcc -Bown main.o a.o").at("witness"), "model");
  EXPECT_FALSE(has_run());
  EXPECT_EQ(confirm("-- gcc -Blinked main.o a.o").at("witness"), "linker");
}

TEST_F(Promises, DriverAsLeavesAKnownDriverAlone) {
  run("g++ -fPIC -c banner.cpp");
  write(".accdoctor.toml", "driver-as = 'gfortran'");
  EXPECT_EQ(check("-- g++ -shared banner.o").at("verdict"), "sound");
}

TEST_F(Promises, NoLibrarysCodeRunsOutsideProbe) {
  run(R"(compile eager.c '__attribute__((constructor)) void start(void) { creat("ran", 0600); }
    unsigned la_version(unsigned v) { return v; }'; gcc -shared a.o -o liba.so; shared audit eager.o)");
  for (const char* subcommand : {"check", "fix", "fix --apply"}) {
    run(std::string("accdoctor ") + subcommand +
        " -- gcc -shared eager.o -Wl,--no-as-needed ./liba.so -o libout.so");
    run(std::string("accdoctor ") + subcommand +
        " --allow-undecided -- gcc main.o a.o -Wl,--audit,$PWD/libaudit.so");
    EXPECT_FALSE(has_run()) << subcommand;
  }
}

TEST_F(Promises, AReportReplacesNothingOfTheUsers) {
  run("echo main.o a.o >all.rsp; echo @all.rsp >outer.rsp; echo '{ local: *; };' >v.map; ln -s main.c link; "
      "ln all.rsp twin;"
      "echo all: >Makefile; echo old >app; echo 'ignore = []' >own.toml");
  const std::string before = shell("cksum * 2>&1 || true").out;
  for (const std::string subcommand : {"check", "fix"}) {
    for (const char* file : {"main.c", "link", "recipe.h", "all.rsp", "twin", "v.map", "Makefile", "app",
                             "a.o", "own.toml", "fresh.map"}) {
      write("recipe.h", "");
      const Outcome outcome = shell("accdoctor " + subcommand + " --config own.toml --output " + file +
                                    " -- gcc @outer.rsp -Wl,--version-script=v.map,-Map,fresh.map -o app");
      EXPECT_EQ(outcome.status, 2) << file;
      run("rm recipe.h");
    }
  }
  EXPECT_EQ(shell("cksum * 2>&1 || true").out, before);
  run("for n in 1 2; do accdoctor --format json --output report -- gcc main.o a.o; done");
}

TEST_F(Promises, ApplyLeavesAllThatTheRealCommandWould) {
  write("w.f90", "module w\ninteger, parameter :: n = 2\nend module\nuse w\nprint *, erf(rand())\nend\n");
  run("mkdir -p fixed/mods real/mods; cp w.f90 root.c fixed; cp w.f90 root.c real");
  const std::string side_files = " -g -gsplit-dwarf --coverage -MD -Wl,-Map=app.map -o app";
  run("cd fixed; accdoctor fix --apply -- gcc root.c" + side_files +
      "; ./app || true; accdoctor fix --apply -- gfortran -Jmods w.f90");
  run("cd real; gcc root.c -lm" + side_files + "; ./app || true; gfortran -Jmods w.f90");
  EXPECT_EQ(shell("cd fixed; find . | sort; cksum mods/*").out,
            shell("cd real; find . | sort; cksum mods/*").out);
}

TEST_F(Promises, AnApplyThatFailsLeavesTheOldOutput) {
  write("own/gcc", "#!/bin/bash\n[[ ${*: -1} == app ]] && { echo part >app; exit 1; }\nexec gcc \"$@\"\n");
  run("chmod +x own/gcc; echo old >app");
  EXPECT_EQ(json_of("fix", "--apply -- own/gcc main.o a.o -o app", 1).at("applied"), false);
  EXPECT_EQ(read("app"), "old\n");
  EXPECT_NE(shell("ls -d .accdoctor*").status, 0);
}

TEST_F(Promises, AnIgnoredFileHidesNoOtherFilesFault) {
  run("mkdir vendor; object theirs absent; object ours absent; gcc -fno-pic -c counter.c; mv theirs.o vendor;"
      "cp counter.o vendor/other.o; objcopy --prefix-symbols=v vendor/other.o");
  for (const char* files : {"vendor/theirs.o ours.o", "ours.o vendor/theirs.o", "vendor/other.o counter.o"}) {
    const Json findings =
        confirm(std::string("--ignore-path vendor -- gcc -shared -Wl,-z,defs ") + files).at("findings");
    ASSERT_EQ(findings.size(), 1) << files;
    EXPECT_THAT(findings.at(0).at("files").dump(), Not(HasSubstr("vendor")));
  }
  EXPECT_EQ(confirm("--ignore-path vendor -- gcc main.o a.o vendor/theirs.o").at("verdict"), "sound");
  run("gcc main.o a.o vendor/theirs.o ours.o 2>log || true; rm ours.o");
  EXPECT_EQ(confirm("--ignore-path vendor --log log").at("findings").at(0).at("files"), Json{"ours.o"});
}

TEST_F(Promises, ABaselineHasNoCommand) {
  for (const std::string link :
       {"gcc -DKEY=hush root.o", "gcc main.o a.o --key=hush", "gcc main.o a.o -Wl,--hash-style=hush"}) {
    run("rm -f known.json; accdoctor --baseline known.json --update-baseline -- " + link);
    EXPECT_THAT(read("known.json"), Not(HasSubstr("hush")));
    EXPECT_EQ(confirm("--baseline known.json -- " + link).at("accepted"), 1) << link;
  }
}

TEST_F(Promises, ANewDriverKeepsTheFlagsOrNamesThem) {
  run(R"(program advance; gcc -c '-DSTAMP="NVC 24.1-0"' region.c)");
  const Json report =
      check("-- gcc main.o region.o -rdynamic -pthread -fopenmp -fsanitize=address -DN=1 -o app");
  EXPECT_EQ(link_commands(report),
            Words{"nvc -acc main.o region.o -Wl,--export-dynamic -lpthread -mp -DN=1 -o app"});
  EXPECT_THAT(report.at("findings").at(0).at("fixes").at(0).at("description"),
              HasSubstr("without -fsanitize=address"));
}

}  // namespace
}  // namespace accdoctor
