#include "harness/sandbox.h"

namespace accdoctor {
namespace {

class Cray : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    run("mkdir pe; cp stand_in_cray_wrapper pe/ftn; ln -s ftn pe/cc; object dgemm_ -; ar rcs pe/libsci.a "
        "dgemm_.o");
  }

  [[nodiscard]] Json check_under(const std::string& environment, const std::string& link) const {
    return Json::parse(shell(environment + " accdoctor --format json -- " + link).out);
  }

  static constexpr const char* kGnu = "PATH=$PWD/pe:$PATH PE_ENV=GNU CRAYPE_VERSION=2.7.30";
};

TEST_F(Cray, WrapperBringsItsLibraries) {
  run("program dgemm_; pe/cc main.o -o app");
  for (const char* link : {"ftn main.o -o app", "cc main.o -o app"}) {
    const Json report = check_under(kGnu, link);
    EXPECT_EQ(loud_rules(report), "");
    EXPECT_THAT(report.dump(), Not(HasSubstr("dgemm_")));
  }
}

TEST_F(Cray, RepairKeepsTheWrapper) {
  run("program a; object a -; archive a a.o");
  const Words repair = link_commands(check_under(kGnu, "ftn liba.a main.o -o app"));
  ASSERT_EQ(repair, Words{"ftn main.o liba.a -o app"});
  run("pe/" + repair.front());
}

TEST_F(Cray, UnknownCompilerMayBringAnyRuntime) {
  run("program a; object a _FWF; object b omp_get_thread_num; object c cudaMalloc");
  const Json report = check_under("PE_ENV=CRAY", "ftn -h omp -hacc -e Z main.o a.o b.o c.o -o app");
  EXPECT_EQ(loud_rules(report), "");
  EXPECT_EQ(report.at("complete"), false);
}

TEST_F(Cray, AbsentWrapperStillShowsAMismatch) {
  run("program advance; gfortran -c procedure.F90");
  EXPECT_EQ(loud_rules(check("-- CC main.o procedure.o -o app")), "fortran-name-mismatch");
}

TEST_F(Cray, NvidiaEnvironmentNeedsItsFlag) {
  run("program advance; gcc -c region.c");
  EXPECT_EQ(loud_rules(check_under("PE_ENV=NVIDIA", "CC main.o region.o -o app")), "missing-runtime");
  EXPECT_EQ(loud_rules(check_under("PE_ENV=NVIDIA", "CC -acc main.o region.o -o app")), "");
}

using Sdk = Sandbox;

TEST_F(Sdk, LibrariesOfAStandInAreSearched) {
  run("program mesh_split; object mesh_split -; mkdir -p sdk/compilers/lib sdk/math_libs/lib64;"
      "ar rcs sdk/math_libs/lib64/libmesh.a mesh_split.o; rm mesh_split.o");
  const Json report =
      Json::parse(shell("NVHPC_ROOT=$PWD/sdk accdoctor --format json -- gcc main.o -o app").out);
  EXPECT_EQ(loud_rules(report), "missing-library");
  run(link_commands(report).at(0));
}

}  // namespace

}  // namespace accdoctor
