#include "harness/link_case.h"

namespace accdoctor {
namespace {

// A copy of the C library in a sysroot, whose script has absolute names that exist only below it.
constexpr const char* kSysroot =
    "program a; object a -; mkdir -p root/own root/usr/lib; cp $(gcc -print-file-name=libc.so.6) root/own; "
    "for file in Scrt1.o crti.o crtn.o; do cp $(gcc -print-file-name=$file) root/usr/lib; done; "
    "echo 'GROUP ( /own/libc.so.6 )' >root/usr/lib/libown.so; ar rcs root/own/liba.a a.o";

std::vector<LinkCase> default_cases() {
  const auto works = [](const std::string& name, const std::string& build, const std::string& words) {
    return LinkCase{.name = name, .build = build, .link = "gcc main.o " + words + " -o app"};
  };
  const std::string plain = "program a; object a -; archive a a.o";
  return {
      works("script_below_a_sysroot", kSysroot, "--sysroot=$PWD/root -L=/own -la -lown"),
      {.name = "folder_outside_a_sysroot",
       .build = std::string(kSysroot) + "; rm a.o",
       .link = "gcc main.o --sysroot=$PWD/root -lown -o app",
       .real = Real::link_fails,
       .rules = "undefined-symbol"},
      {.name = "used_assignment_under_gc",
       .build = "program old; object a gone",
       .link = "gcc main.o a.o -Wl,--gc-sections,--defsym=old=a -o app",
       .real = Real::link_fails,
       .rules = "undefined-symbol"},
      works("word_with_an_at_sign", plain, "a.o -Wl,-rpath,@loader_path"),
      works("abbreviations", plain + "; object b -; object c b; archive b b.o; archive c c.o",
            "-Wl,--whole libc.a -Wl,--no-whole liba.a libb.a"),
      works("abbreviated_group", "program a; object a b; object b -; archive a a.o; archive b b.o",
            "-Wl,--start libb.a liba.a -Wl,--end"),
      works("default_folder_option", plain, "-Wl,-Y,. -la"),
      works("excused_symbol", "compile main.c 'int main(void) {}'; object b a",
            "b.o -Wl,--ignore-unresolved-symbol=a"),
      works("addresses_of_another_program", "program a; object a -; gcc -no-pie main.o a.o -o other",
            "-no-pie -Wl,-R,a.o"),
      works("script_with_a_rare_command", plain + "; echo 'FORCE_COMMON_ALLOCATION INPUT(a.o)' >s.ld",
            "s.ld"),
      {.name = "all_reported_in_a_shared_object",
       .build = "object a absent",
       .link = "gcc -shared a.o -Wl,--unresolved-symbols=report-all -o libout.so",
       .real = Real::link_fails,
       .rules = "undefined-symbol"},
      {.name = "object_beside_the_inputs",
       .build = "program a; object a b; object b -",
       .link = "gcc main.o -o app",
       .real = Real::link_fails,
       .rules = "undefined-symbol",
       .mentions = {"which a.o defines"},
       .relinks = true},
      {.name = "two_objects_beside_the_inputs",
       .build = "program a; object a -; cp a.o other.o",
       .link = "gcc main.o -o app",
       .real = Real::link_fails,
       .rules = "undefined-symbol"},
      {.name = "absent_library_by_its_path",
       .build = "program a",
       .link = "gcc main.o /absent/liba.so -o app",
       .real = Real::link_fails,
       .rules = "library-not-found"},
      {.name = "order_beside_an_absent_library",
       .build = plain,
       .link = "gcc liba.a main.o -lhdf5_absent -o app",
       .real = Real::link_fails,
       .rules = "library-not-found link-order"},
      {.name = "order_beside_an_unknown_library",
       .build = plain,
       .link = "gcc liba.a main.o -labsent -o app",
       .real = Real::link_fails,
       .rules = "library-not-found"},
  };
}

INSTANTIATE_TEST_SUITE_P(Defaults, RealLink, testing::ValuesIn(default_cases()), case_name);

using OwnTools = Sandbox;

TEST_F(OwnTools, TellWhetherARunPathServesALibrarysLibraries) {
  run("mkdir bin lib; program a; object a b; object b -; gcc -shared b.o -o lib/libb.so; "
      "gcc -shared a.o -Llib -lb -o lib/liba.so");
  const std::string link = "gcc main.o -Llib -la -Wl,-rpath,$PWD/lib -o app";
  for (const std::string tags : {"disable", "enable"}) {
    write("bin/ld", "#!/bin/sh\nexec ld.bfd --" + tags + "-new-dtags \"$@\"\n");
    const bool starts = shell("chmod +x bin/ld; PATH=$PWD/bin:$PATH; " + link + "; ./app").status == 0;
    EXPECT_EQ(shell("PATH=$PWD/bin:$PATH accdoctor --predict -- " + link).status, starts ? 0 : 1) << tags;
  }
}

TEST_F(OwnTools, DifferOnLdRunPath) {
  run("mkdir lib; program a; object a -; gcc -shared a.o -o lib/liba.so");
  for (const std::string linker : {"bfd", "gold", "lld", "mold"}) {
    const std::string link = "gcc -fuse-ld=" + linker + " main.o -Llib -la -o app";
    const bool starts = shell("LD_RUN_PATH=$PWD/lib " + link + "; ./app").status == 0;
    EXPECT_EQ(shell("LD_RUN_PATH=$PWD/lib accdoctor --predict -- " + link).status, starts ? 0 : 1) << linker;
  }
}

TEST_F(OwnTools, TellWhichTargetsNvccTakes) {
  REQUIRE_NVCC();
  run("program a; object a -");
  for (const std::string target : {"sm_90", "compute_70", "sm_101", "compute_990"}) {
    const std::string link = "nvcc -arch=" + target + " main.o a.o";
    EXPECT_EQ(loud_rules(check("-- " + link)), shell(link).status == 0 ? "" : "toolkit-mismatch") << target;
  }
}

TEST_F(OwnTools, MayBeNewerThanTheTables) {
  REQUIRE_NVCC();
  run("nvcc -gencode arch=compute_80,code=compute_80 -c kernel.cu");
  for (const std::string options : {"--driver-version 620.10", "--driver-version 615.1", "--gpu sm_140"})
    EXPECT_EQ(loud_rules(check("kernel.o " + options)), "") << options;
}

TEST_F(OwnTools, LinkForAnotherTargetWithItsOwnSysroot) {
  write("a.s", ".globl a\na: bl b\n");
  write("b.s", ".globl b\nb: ret\n");
  run("for name in a b; do llvm-mc -filetype=obj -triple=aarch64-linux-gnu $name.s -o $name.o; done; "
      "mkdir -p root/usr/lib; ld.lld -shared b.o -o root/usr/lib/libb.so; rm b.o");
  const std::string link =
      "clang-19 --target=aarch64-linux-gnu --sysroot=root -fuse-ld=lld -shared -nostdlib -Wl,-z,defs a.o";
  run(link + " -lb; ! " + link);
  EXPECT_EQ(check("-- " + link + " -lb").at("verdict"), "sound");
  EXPECT_THAT(link_commands(check("-- " + link)), testing::ElementsAre(link + " -lb"));
}

TEST_F(OwnTools, ReadOnlyTheBytecodeOfTheirOwnRelease) {
  run("compile main.c 'int main(void) {}' -flto");
  EXPECT_EQ(loud_rules(check("-- gcc main.o")), "");
  // A replica: only the stamp is another release's.
  run("printf 'GCC: (GNU) 99.1.0\\0' >stamp; objcopy --update-section .comment=stamp main.o");
  EXPECT_EQ(loud_rules(check("-- gcc main.o")), "lto-mismatch");
}

TEST_F(OwnTools, AreNamedByTheirStamps) {
  for (const auto& [stamp, family] : {std::pair{"Cray Fortran : Version 12.0.3", "cray"},
                                      {"IBM XL C/C++ for Linux, V13.1.6", "ibm"},
                                      {"Intel(R) oneAPI DPC++/C++ Compiler 2023.2.0", "intel"}}) {
    run(std::string(R"(compile main.c '__asm__(".ident \")") + stamp +
        R"sh(\""); int main(void) {}'; gcc main.o -o app)sh");
    EXPECT_EQ(inspect("app").at("producer").at("family"), family);
  }
}

}  // namespace

}  // namespace accdoctor
