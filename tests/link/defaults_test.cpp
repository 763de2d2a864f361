#include "harness/sandbox.h"

namespace accdoctor {
namespace {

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
