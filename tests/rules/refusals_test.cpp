#include "harness/sandbox.h"

namespace accdoctor {
namespace {

using RefusedOption = Sandbox;

using CrashAfterLink = Sandbox;

TEST_F(CrashAfterLink, OfAStaticFortranProgramWithThreadsIsRepaired) {
  write("main.f90", "!$omp parallel\nprint *, 1\n!$omp end parallel\nend\n");
  const std::string link = "gfortran -static -fopenmp main.o -o app";
  run("gfortran -fopenmp -c main.f90; " + link);
  if (shell("./app").status == 0) GTEST_SKIP() << "this libgfortran refers to the thread functions strongly";
  EXPECT_EQ(loud_rules(check("app")), "static-link");
  const Json report = check("-- " + link);
  EXPECT_EQ(loud_rules(report), "static-link");
  run(link_commands(report).at(0) + "; ./app");
  EXPECT_EQ(loud_rules(check("app")), "");
  run("gfortran -c main.f90; gfortran -static main.o -o app; ./app");
  EXPECT_EQ(loud_rules(confirm("-- gfortran -static main.o -o app")), "");
}

TEST_F(CrashAfterLink, OfAStaticProgramWithASharedLibraryIsRepaired) {
  run("compile main.c 'int a(void); int main(void) { return a(); }'; compile a.c 'int a(void) { return 0; }' "
      "-fPIC; shared a a.o");
  const std::string link = "gcc -static -fuse-ld=mold main.o ./liba.so -o app";
  run(link + "; ! ./app");
  EXPECT_EQ(loud_rules(check("app")), "static-link");
  const Json report = check("-- " + link);
  EXPECT_EQ(loud_rules(report), "static-link");
  run(link_commands(report).at(0));
  EXPECT_EQ(load_errors("app"), "");
}

// On an H100, the OpenACC program ends with SIGSEGV, and the OpenMP one runs its kernel.
TEST_F(CrashAfterLink, OfOpenAccWithLibgompFromAnArchiveIsNamed) {
  const std::string options = " -no-pie -foffload-options=-misa=sm_80 -Wl,--as-needed offload_main.c -o app ";
  for (const auto& [code, rules] :
       {std::pair("-fopenacc loop.c", "static-link"), {"-fopenmp target_region.c", ""}}) {
    const std::string link = "gcc" + options + code + " -l:libgomp.a";
    EXPECT_EQ(loud_rules(confirm("-- " + link)), rules);
    run(link);
    EXPECT_EQ(loud_rules(check("app")), rules);
  }
}

TEST_F(CrashAfterLink, IsNotForeseenForANullCallInAnObjectThatNothingUses) {
  run("compile alone.c 'int main(void) { return 0; }'; object idle absent");
  EXPECT_EQ(loud_rules(check("-- gcc alone.o idle.o -no-pie -Wl,--unresolved-symbols=ignore-all")), "");
  run("program idle");
  EXPECT_EQ(loud_rules(check("-- gcc main.o idle.o -no-pie -Wl,--unresolved-symbols=ignore-all")),
            "undefined-symbol");
}

TEST_F(CrashAfterLink, IsNotForeseenForASharedObjectThatNamesALoader) {
  run("object a -");
  EXPECT_EQ(loud_rules(confirm("-- gcc -shared -fuse-ld=mold a.o -Wl,--dynamic-linker=/absent/ld.so")), "");
}

TEST_F(CrashAfterLink, OfAStaticPieWithARunPathIsRepaired) {
  const std::string link = "gcc -static-pie main.o -Wl,-rpath,/absent -o app";
  run("compile main.c 'int main(void) {}'; " + link);
  if (shell("./app").status == 0) GTEST_SKIP() << "this linker or C library passes over the run path";
  EXPECT_EQ(loud_rules(check("app")), "static-link");
  run(link_commands(check("-- " + link)).at(0) + "; ./app");
}

TEST_F(CrashAfterLink, OfADynamicProgramWithAStaticLibcIsRepaired) {
  run("compile main.c 'int puts(const char*); int main(void) { puts(\"x\"); }'");
  for (const std::string options : {"-pie", "-no-pie", "-no-pie -fuse-ld=lld"}) {
    const std::string link = "gcc " + options + " main.o -static-libgcc -Wl,-Bstatic -lm -o app";
    run(link);
    const bool crashes = shell("./app").status != 0;
    const Json report = check("-- " + link);
    EXPECT_EQ(loud_rules(report), crashes ? "static-link" : "") << options;
    EXPECT_EQ(loud_rules(check("app")), loud_rules(report)) << options;
    if (crashes) run(link_commands(report).at(0) + "; ./app");
  }
}

TEST_F(CrashAfterLink, OfAddressesThatCannotBeMappedIsNamed) {
  run("compile main.c 'const char* text = \"x\"; int main(void) { return *text - 120; }'");
  for (const std::string options :
       {"-fuse-ld=mold -Wl,--section-start=.text=0x10000,--section-start=.rodata=0x10000",
        "-Wl,-Ttext-segment=0"}) {
    const std::string link = "gcc -no-pie main.o -o app " + options;
    run(link);
    // With CAP_SYS_RAWIO the address 0 can be mapped.
    if (shell("./app").status == 0) continue;
    EXPECT_EQ(loud_rules(confirm("-- " + link)), "bad-layout") << options;
  }
  EXPECT_EQ(loud_rules(confirm("-- gcc -no-pie main.o -Wl,-Ttext-segment=0x800000")), "");
}

TEST_F(RefusedOption, StrayBraceOfAVersionScriptIsForEachLinkerToJudge) {
  run("object a -; echo 'V1 { global: *; } };' >a.map");
  for (const std::string linker : {"bfd", "gold", "lld", "mold"}) {
    const std::string link = "gcc -shared -fuse-ld=" + linker + " a.o -Wl,--version-script=a.map";
    EXPECT_EQ(shell("accdoctor -- " + link).status == 0, shell(link).status == 0) << linker;
  }
}

TEST_F(RefusedOption, OfEachLinkerIsNamedForACommandAndALog) {
  run("program a; object a -");
  for (const std::string linker : {"bfd", "gold", "lld", "mold"}) {
    const std::string link = "gcc -fuse-ld=" + linker + " main.o a.o -Wl,--whole-archiv3";
    run("! " + link + " 2>log");
    for (const std::string& subject : {"-- " + link, std::string("--log log")}) {
      const Json report = confirm(subject);
      EXPECT_EQ(loud_rules(report), "refused-option") << linker;
      EXPECT_THAT(report.at("findings").at(0).at("message"), HasSubstr("refuses --whole-archiv3"));
    }
  }
}

TEST_F(RefusedOption, ThatOnlyNvccItselfNamesIsRepaired) {
  REQUIRE_NVCC();
  run("program a; object a -");
  EXPECT_EQ(link_commands(confirm("-- nvcc main.o a.o -fno-plt")),
            Words{"nvcc main.o a.o -Xcompiler -fno-plt"});
}

}  // namespace
}  // namespace accdoctor
