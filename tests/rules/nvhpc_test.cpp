// NVHPC cannot be installed here. These tests use replicas that GCC builds, and a stand-in driver.
#include "harness/sandbox.h"

namespace accdoctor {
namespace {

class NvhpcReplica : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    if (shell("command -v nvc pgcc").status == 0)
      GTEST_SKIP() << "these tests are about a machine without the SDK";
    run("gcc -c -DCALLS=advance main.c; mkdir sdk; gcc -fPIC -shared runtime.c -o sdk/libacchost.so;"
        "gcc -fPIC -c -DSTART_UP runtime.c -o sdk/acc_init_link_cuda.o");
  }

  void compile(const std::string& stamp, const std::string& also = "") const {
    run("gcc -fPIC -c region.c" + (stamp.empty() ? "" : " '-DSTAMP=\"" + stamp + "\"'") +
        (also.empty() ? "" : " -DALSO=" + also));
  }

  /// The proposed link, after showing that the real linker refuses the given one.
  [[nodiscard]] std::string repair_of(const std::string& link) const {
    EXPECT_THAT(shell(link).err, HasSubstr("undefined reference"));
    const Json report = check("-- " + link);
    EXPECT_EQ(loud_rules(report), "missing-runtime");
    return join(link_commands(report), "; ");
  }
};

TEST_F(NvhpcReplica, FlagsAreSpelledForTheRelease) {
  const std::string link = "gcc main.o region.o -o app";
  compile("NVC++ 23.1-0");
  EXPECT_EQ(repair_of(link), "nvc -acc main.o region.o -o app");
  compile("PGC 18.10-1");
  EXPECT_EQ(repair_of(link), "pgcc -acc -ta=tesla main.o region.o -o app");
  compile("PGC 13.9-0");
  EXPECT_EQ(repair_of(link), "pgcc -acc -ta=nvidia main.o region.o -o app");
  compile("PGC 17.4-0", "malloc_managed");
  EXPECT_EQ(repair_of(link), "pgcc -acc -ta=tesla:managed main.o region.o -o app");
}

TEST_F(NvhpcReplica, AllOfItsRuntimesAreOneFinding) {
  compile("NVFORTRAN 24.1-0", "pgf90_dev_alloc04");
  EXPECT_EQ(repair_of("gcc main.o region.o -o app"), "nvfortran -acc -cuda -Mnomain main.o region.o -o app");
  EXPECT_EQ(check("-- gcc main.o region.o -o app").at("findings").size(), 1);
}

TEST_F(NvhpcReplica, NewDriverKeepsTheMpiLibraries) {
  compile("NVC++ 23.1-0");
  EXPECT_THAT(repair_of("mpicc main.o region.o -o app"),
              testing::MatchesRegex("nvc -acc main.o region.o .*-lmpi.* -o app"));
}

TEST_F(NvhpcReplica, NvccGetsAHostCompilerForTheCRuntime) {
  REQUIRE_NVCC();
  run("gcc -c -DCALLS=__c_mzero8 main.c");
  EXPECT_EQ(repair_of("nvcc main.o -o app"), "nvcc -ccbin nvc++ main.o -o app");
}

TEST_F(NvhpcReplica, FaultThatAnAbsentDriverHidesIsNotCalledRepaired) {
  compile("NVC++ 23.1-0", "defined_nowhere");
  const Json report = check("-- gcc main.o region.o -o app");
  EXPECT_EQ(loud_rules(report), "missing-runtime undefined-symbol");
  EXPECT_THAT(link_commands(report), testing::IsEmpty());
}

TEST_F(NvhpcReplica, AbsentDriverIsUnderstoodByItsFlags) {
  compile("NVC++ 23.1-0");
  for (const std::string flags : {"-acc", "-acc=gpu -gpu=cc80", "-ta=tesla:cc60", "-mp=gpu", "-noacc -acc"}) {
    const Json report = check("-- nvc " + flags + " main.o region.o -o app");
    EXPECT_EQ(loud_rules(report), "") << flags;
    EXPECT_EQ(report.at("complete"), false);
  }
  for (const std::string flags : {"", "-gpu=cc80", "-cuda", "-acc -noacc"}) {
    EXPECT_EQ(loud_rules(check("-- nvc " + flags + " main.o region.o -o app")), "missing-runtime") << flags;
  }
}

TEST_F(NvhpcReplica, FortranDriverBringsItsOwnMain) {
  compile("NVFORTRAN 23.1-0");
  EXPECT_THAT(link_commands(check("-- nvfortran -acc main.o region.o -o app")),
              testing::ElementsAre("nvfortran -Mnomain -acc main.o region.o -o app"));
}

TEST_F(NvhpcReplica, FortranMainProgramNeedsTheFortranDriver) {
  run(R"(gcc -c -Dadvance=MAIN_ '-DSTAMP="NVFORTRAN 23.1-0"' region.c)");
  EXPECT_EQ(repair_of("gcc region.o -o app"), "nvfortran -acc region.o -o app");
  const Json report = check("-- nvc -acc -gpu=cc80 region.o -o app");
  EXPECT_THAT(report.at("findings").at(0).at("message").get<std::string>(),
              testing::StartsWith("region.o: "));
  EXPECT_THAT(link_commands(report), testing::ElementsAre("nvfortran -acc -gpu=cc80 region.o -o app"));
}

TEST_F(NvhpcReplica, InstalledDriverIsAskedWithoutTheUsersFiles) {
  compile("NVC++ 23.1-0");
  run("stand_in sdk");
  const Json report = check("-- sdk/nvc main.o region.o -o app");
  EXPECT_EQ(report.at("complete"), true);
  EXPECT_THAT(read("sdk/asked.txt"), Not(HasSubstr("region.o")));
  ASSERT_THAT(link_commands(report), testing::ElementsAre("sdk/nvc -acc main.o region.o -o app"));
  EXPECT_NE(shell("sdk/nvc main.o region.o -o app").status, 0);
  run(link_commands(report).front() + "; ./app go");
}

TEST_F(NvhpcReplica, StartUpObjectIsNeededWithAnotherDriver) {
  compile("NVC++ 23.1-0");
  const std::string link = "gcc main.o region.o -Lsdk -lacchost -Wl,-rpath,$PWD/sdk -o app";
  const Json report = check("-- " + link);
  EXPECT_EQ(loud_rules(report), "missing-cuda-init");
  run(link);
  EXPECT_EQ(check("app").at("findings").at(0).at("severity"), "error");
  run(link_commands(report).at(0));
  EXPECT_EQ(loud_rules(check("app")), "");
}

TEST_F(NvhpcReplica, StartUpIsAWarningForALibraryAndNoFaultBefore1610) {
  const std::string link = "gcc -shared region.o -Lsdk -lacchost -Wl,-rpath,$PWD/sdk -o libout.so";
  compile("PGC 16.10-0");
  run(link);
  EXPECT_EQ(check("libout.so").at("findings").at(0).at("severity"), "warning");
  compile("PGC 15.7-0");
  run(link);
  EXPECT_EQ(loud_rules(check("libout.so")), "");
}

TEST_F(NvhpcReplica, KernelNameBugBelongsToItsReleases) {
  const std::string link = "-- gcc -shared region.o sdk/acc_init_link_cuda.o sdk/libacchost.so -o libout.so";
  for (const std::string stamp : {"PGF90 18.1-1", "PGF90 18.4-0", ""}) {
    compile(stamp, "mesh_advance_");
    EXPECT_EQ(loud_rules(check(link)), "bind-c-kernel-name") << stamp;
  }
  for (const std::string stamp : {"PGF90 17.10-0", "PGF90 18.5-0", "PGF90 18.10-1"}) {
    compile(stamp, "mesh_advance_");
    EXPECT_EQ(loud_rules(check(link)), "undefined-symbol") << stamp;
  }
}

TEST_F(NvhpcReplica, OnlyCompilerLibrariesMayBeAbsentForAMissingRuntime) {
  compile("NVFORTRAN 23.1-0");
  const auto rules_without = [&](const std::string& library) {
    run("gcc -shared -xc /dev/null -Wl,-soname," + library +
        " -o gone.so;"
        "gcc -shared region.o sdk/acc_init_link_cuda.o -Wl,--no-as-needed gone.so -o libout.so");
    return loud_rules(check("libout.so"));
  };
  EXPECT_EQ(rules_without("libnvf.so"), "library-not-found missing-runtime");
  EXPECT_EQ(rules_without("libacchost.so"), "library-not-found");
  EXPECT_EQ(rules_without("libsolver.so"), "library-not-found");
}

TEST_F(NvhpcReplica, AnAbsentLibraryDoesNotHideAMissingFlag) {
  compile("NVC++ 23.1-0");
  for (const std::string library : {"-lhdf5_absent", "-lsolver"})
    EXPECT_EQ(loud_rules(check("-- nvc main.o region.o " + library)), "missing-runtime") << library;
  EXPECT_THAT(loud_rules(check("-- nvc main.o region.o -L/absent -lacchost")),
              Not(HasSubstr("missing-runtime")));
}

TEST_F(NvhpcReplica, FlagsHaveTheSpellingOfTheRelease) {
  const auto link_for = [&](const std::string& release, const std::string& call, const std::string& flags) {
    run(R"(compile main.c '__asm__(".ident \"NVC++ )" + release + R"(-0\""); void )" + call +
        "(void); int main(void) { " + call + "(); }'");
    return join(link_commands(check("-- nvc main.o " + flags)), "");
  };
  EXPECT_EQ(link_for("23.1", "malloc_managed", "-acc"), "nvc -gpu=managed main.o -acc");
  EXPECT_EQ(link_for("25.3", "malloc_managed", "-acc -gpu=mem:separate"), "nvc -gpu=mem:managed main.o -acc");
  EXPECT_EQ(link_for("25.3", "__pgi_uacc_set_link_mp", "-mp"), "nvc -mp=gpu main.o -mp");
  EXPECT_EQ(link_for("25.3", "__pgi_uacc_set_link_mp", "-mp -target=gpu"), "");
  EXPECT_EQ(link_for("25.3", "pgf90_dev_alloc04", "-cudaforlibs"), "");
  EXPECT_EQ(link_for("25.3", "isamax_", ""), "nvc main.o -lblas");
}

TEST_F(NvhpcReplica, RelocatableCodeNeedsTheDriversDeviceLink) {
  REQUIRE_NVCC();
  compile("NVC++ 23.1-0");
  run("nvcc -arch=sm_80 -dc damp.cu; objcopy --dump-section __nv_relfatbin=code damp.o;"
      "objcopy --add-section __nv_relfatbin=code region.o");
  const std::string link = "gcc -shared region.o sdk/acc_init_link_cuda.o sdk/libacchost.so -o libout.so";
  const Json report = check("-- " + link);
  EXPECT_EQ(loud_rules(report), "rdc-in-shared-object");
  EXPECT_THAT(link_commands(report).at(0), testing::StartsWith("nvc -acc -gpu=cc80 -shared"));
  run(link);
  EXPECT_EQ(loud_rules(check("libout.so")), "rdc-in-shared-object");
  EXPECT_EQ(loud_rules(check("-- nvc -acc -shared region.o -o libout.so")), "");
}

TEST_F(NvhpcReplica, FinalImageMustHoldTheRelocatableKernels) {
  REQUIRE_NVCC();
  compile("NVC++ 23.1-0");
  run("nvcc -arch=sm_80 -dc nested_launch.cu; nvcc -arch=sm_80 -dlink nested_launch.o -o own.o; nvcc "
      "-arch=sm_80 -c kernel.cu -o other.o;"
      "objcopy --dump-section __nv_relfatbin=code nested_launch.o");
  const auto rules_with_image_of = [&](const std::string& object) {
    run("objcopy --dump-section .nv_fatbin=image " + object +
        "; objcopy --add-section __nv_relfatbin=code --add-section .nv_fatbin=image region.o both.o;"
        "gcc -shared both.o sdk/acc_init_link_cuda.o sdk/libacchost.so -o libout.so");
    return loud_rules(check("libout.so"));
  };
  EXPECT_EQ(rules_with_image_of("own.o"), "");
  EXPECT_EQ(rules_with_image_of("other.o"), "rdc-in-shared-object");
}

}  // namespace
}  // namespace accdoctor
