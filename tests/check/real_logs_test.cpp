#include <tuple>

#include "harness/sandbox.h"

namespace accdoctor {
namespace {

struct Failure {
  std::string name;
  std::string build;
  /// It fails. $LD chooses the linker.
  std::string command;
  std::string from_files;
  std::string from_text;
};

class RealLog : public Sandbox {
 protected:
  void judge(const Failure& failure, const std::string& linker) const {
    const std::string command = replaced(failure.command, "$LD", "-fuse-ld=" + linker);
    run(failure.build);
    ASSERT_NE(shell("echo \"$ " + command + "\" >build.log; " + command + " >>build.log 2>&1").status, 0);
    const Json whole = check("--log build.log");
    EXPECT_EQ(loud_rules(whole), failure.from_files) << read("build.log");
    EXPECT_EQ(whole.at("findings").at(0).at("evidence"), "files") << read("build.log");

    const Json bare =
        json_of("check", "--log - <../build.log", 1, "rm -f *.so; mkdir elsewhere; cd elsewhere;");
    EXPECT_EQ(loud_rules(bare), failure.from_text) << read("build.log");
    const Json& finding = bare.at("findings").at(0);
    EXPECT_EQ(finding.at("evidence"), "text");
    if (failure.from_files == failure.from_text) return;
    EXPECT_THAT(finding.at("likely_causes").dump(), HasSubstr(failure.from_files));
    EXPECT_THAT(finding.at("settled_by"), testing::StartsWith("accdoctor "));
  }
};

class HostLog : public RealLog, public testing::WithParamInterface<std::tuple<Failure, std::string>> {};

TEST_P(HostLog, GivesItsCause) { judge(std::get<0>(GetParam()), std::get<1>(GetParam())); }

INSTANTIATE_TEST_SUITE_P(
    Linkers, HostLog,
    testing::Combine(
        testing::Values(Failure{"runtime", "g++ -c banner.cpp; program banner_width",
                                "gcc $LD main.o banner.o -o app", "missing-runtime", "missing-runtime"},
                        Failure{"name", "compile work_.f90 'subroutine work; end'; program work",
                                "gcc $LD main.o work_.o -o app", "fortran-name-mismatch", "undefined-symbol"},
                        Failure{"twice", "object work -; cp work.o twin.o; program work",
                                "gcc $LD main.o work.o twin.o -o app", "duplicate-symbol",
                                "duplicate-symbol"},
                        Failure{"pic", "gcc -fno-pic -c counter.c", "gcc $LD -shared counter.o -o libout.so",
                                "not-pic", "not-pic"},
                        Failure{"library", "program work", "gcc $LD main.o -labsent -o app",
                                "library-not-found", "library-not-found"}),
        testing::Values("bfd", "gold", "lld", "mold")),
    [](const auto& tested) { return std::get<0>(tested.param).name + "_" + std::get<1>(tested.param); });

class OtherLog : public RealLog, public testing::WithParamInterface<Failure> {};

TEST_P(OtherLog, GivesItsCause) {
  if (matches("*nvcc*", GetParam().build)) {
    REQUIRE_NVCC();
  }
  judge(GetParam(), "bfd");
}

INSTANTIATE_TEST_SUITE_P(
    Tools, OtherLog,
    testing::Values(
        Failure{"order",
                "object leaf -; object top leaf; archive leaf leaf.o; archive top top.o; program top",
                "gcc main.o -L. -lleaf -ltop -o app", "link-order", "undefined-symbol"},
        Failure{"unnamed",
                "object leaf -; object top leaf; shared leaf leaf.o; shared top top.o -lleaf; program leaf",
                "gcc main.o -L. -Wl,--no-as-needed -ltop -o app", "missing-library", "missing-library"},
        Failure{"loader", "object work -; shared work work.o; program work; gcc main.o -L. -lwork -o app",
                "./app", "library-not-found", "library-not-found"},
        Failure{"python", "g++ -fPIC -c banner.cpp; gcc -shared banner.o -o ext.so",
                "python3 -c 'import ext'", "missing-runtime", "missing-runtime"},
        Failure{"no_device_link", "nvcc -dc launcher.cu", "g++ launcher.o -L$CUDA -lcudart -o app",
                "missing-device-link", "missing-device-link"},
        Failure{"not_rdc", "nvcc -dc -DCALLS=damp launcher.cu; nvcc -c damp.cu",
                "nvcc launcher.o damp.o -o app", "callee-not-rdc", "undefined-device-symbol"},
        Failure{"device_twice",
                "nvcc -dc launcher.cu damp.cu; compile twin.cu '__device__ float limits[4];'  -arch=sm_75",
                "nvcc launcher.o damp.o twin.o -o app", "duplicate-device-symbol",
                "duplicate-device-symbol"}),
    [](const auto& tested) { return tested.param.name; });

TEST_F(RealLog, EachLinkOfAParallelMakeIsFoundInItsFolder) {
  // ld writes a line in pieces, which two of them would tear apart by chance.
  write("by_line", "#!/bin/bash\nsh \"$@\" 2>&1 | grep --line-buffered ''; exit ${PIPESTATUS[0]}\n");
  run("mkdir a b; program work; compile work_.f90 'subroutine work; end'; cp main.o work_.o a; g++ -c "
      "banner.cpp; program "
      "banner_width; cp main.o banner.o b;"
      "printf 'app:\\n\\tgcc *.o -o app\\n' >x; sed 's/[*].o/main.o work_.o/' x >a/Makefile; sed "
      "'s/[*].o/main.o banner.o/' x >b/Makefile;"
      "printf '.PHONY: a b\\nall: a b\\na b:\\n\\t$(MAKE) -C $@\\n' >Makefile; rm *.o; chmod +x by_line; "
      "make -k -j2 SHELL=$PWD/by_line >log 2>&1 "
      "|| true");
  const Json report = check("--log log");
  EXPECT_EQ(loud_rules(report), "fortran-name-mismatch missing-runtime") << read("log");
  EXPECT_EQ(report.at("directory"), "b");
  run("cd b; " + link_commands(report).at(0));
}

TEST_F(RealLog, FilesThatHaveChangedDoNotOverruleIt) {
  run("program work; object other -; (set -x; gcc main.o other.o -o app) 2>log || true; gcc -c -DNAME=work "
      "function.c -o other.o");
  const Json finding = check("--log log").at("findings").at(0);
  EXPECT_EQ(finding.at("rule"), "undefined-symbol");
  EXPECT_THAT(finding.at("details").dump(), HasSubstr("It may have missed one"));
}

TEST_F(RealLog, AVersionedSymbolLeadsToTheFiles) {
  run("program work; object work erf -w -fno-builtin; object other ilogb -w -fno-builtin; shared other "
      "other.o -lm;"
      "link='gcc main.o work.o -L. -Wl,--no-as-needed -lother -o app'; (echo $link; $link 2>&1) >log || "
      "true");
  ASSERT_THAT(read("log"), HasSubstr("erf@@"));
  EXPECT_THAT(link_commands(check("--log log")), testing::ElementsAre(HasSubstr("-lm")));
}

TEST_F(RealLog, ItsDriverIsData) {
  run("program work; mkdir own; printf '#!/bin/sh\\ntouch ran\\n' >own/gcc; chmod +x own/gcc;"
      "(echo 'own/gcc main.o -o app $(touch ran)'; echo 'own/gcc main.o -o app'; gcc main.o -o app 2>&1) "
      ">log || true");
  EXPECT_EQ(loud_rules(check("--log log")), "undefined-symbol");
  EXPECT_EQ(loud_rules(json_of("check", "--log log", 1, "PATH=own:$PATH")), "undefined-symbol");
  EXPECT_NE(shell("test -e ran").status, 0);
}

}  // namespace
}  // namespace accdoctor
