#include "harness/link_case.h"

namespace accdoctor {
namespace {

/// What a driver would put around the user's words.
std::string bare(const std::string& linker, const std::string& words) {
  return linker + " $(gcc -print-file-name=crt1.o) $(gcc -print-file-name=crti.o) " + words +
         " -L$(dirname $(gcc -print-file-name=libc.so)) -lc $(gcc -print-file-name=crtn.o) -dynamic-linker "
         "$(ldd /bin/sh | grep -o \"/lib.*ld-[^ ]*\") -o app";
}

std::vector<LinkCase> drivers_cases() {
  return {
      {.name = "bare_ld_order",
       .build = "program a; object a -; archive a a.o",
       .link = bare("ld", "liba.a main.o"),
       .real = Real::link_fails,
       .complaint = "undefined",
       .rules = "link-order",
       .relinks = true},
      {.name = "bare_ld_runtime",
       .build = "program GOMP_barrier",
       .link = bare("ld", "main.o"),
       .real = Real::link_fails,
       .complaint = "undefined",
       .rules = "missing-runtime",
       .mentions = {"-lgomp"},
       .relinks = true},
      {.name = "bare_ld_run_path",
       .build = "program a; object a -; shared a a.o",
       .link = bare("ld", "main.o --library-path . -l a"),
       .real = Real::load_fails,
       .complaint = "not found",
       .rules = "library-not-found",
       .relinks = true},
      {.name = "bare_lld_has_no_folders_of_its_own",
       .build = "object a cos",
       .link = "ld.lld -shared a.o -lm -o libout.so",
       .real = Real::link_fails,
       .complaint = "unable to find",
       .rules = "library-not-found",
       .relinks = true},
      {.name = "healthy_bare_mold",
       .build = "program a; object a -; archive a a.o",
       .link = bare("mold", "-z now --sort-section name liba.a main.o")},
      {.name = "linker_by_prefix_folder",
       .build = "mkdir bin; ln -s $(command -v mold) bin/ld; program a; object a gone; archive a a.o",
       .link = "gcc -Bbin liba.a main.o -o app",
       .real = Real::link_fails,
       .complaint = "mold: ",
       .rules = "undefined-symbol",
       .mentions = {"gone"}},
      {.name = "healthy_linker_by_path",
       .build = "program a; object a -; archive a a.o",
       .link = "clang-19 --ld-path=$LLVM/ld.lld liba.a main.o -o app"},
      {.name = "healthy_clang_cuda",
       .build = "program advance; clang++-19 -w -fPIC -nocudainc -nocudalib --offload-arch=sm_80 "
                "--cuda-path=$CUDA/.. -fgpu-rdc --offload-new-driver -c bare_kernel.cu",
       .link = "clang++-19 main.o bare_kernel.o -L$CUDA -lcudart_static -o app",
       .mentions = {"Clang's offload code"}},
  };
}

INSTANTIATE_TEST_SUITE_P(Drivers, RealLink, testing::ValuesIn(drivers_cases()), case_name);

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
