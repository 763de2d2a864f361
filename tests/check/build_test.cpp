#include <tuple>

#include "harness/sandbox.h"

namespace accdoctor {
namespace {

struct Fault {
  std::string name;
  std::string rule;
  std::string target;
  std::string words;
  bool needs_cuda = false;
};

class Project : public Sandbox {
 protected:
  void configure(const std::string& options) const { run("cmake -S . -B build " + options); }
  [[nodiscard]] int build(const std::string& target = "all") const {
    return shell("cmake --build build --target " + target).status;
  }
};

class BrokenProject : public Project, public testing::WithParamInterface<std::tuple<Fault, std::string>> {};

TEST_P(BrokenProject, IsRepairedInCMakesWords) {
  const auto& [fault, generator] = GetParam();
  if (fault.needs_cuda) {
    REQUIRE_NVCC();
  }
  configure(shell_join(
      {"-G", generator, "-DFAULT=" + fault.name, fault.needs_cuda ? "-DWITH_CUDA=ON" : "-DWITH_CUDA=OFF"}));
  ASSERT_NE(build(fault.target), 0);

  const Json report = check("build");
  ASSERT_EQ(loud_rules(report), fault.rule) << report.dump(1);
  const Json& finding = report.at("findings").at(0);
  EXPECT_EQ(finding.at("targets"), Json({fault.target}));
  EXPECT_EQ(finding.at("location").at("path"), "CMakeLists.txt");
  const std::string snippet = finding.at("fixes").at(0).at("snippet");
  EXPECT_THAT(snippet, HasSubstr(fault.words));
  // Whether or not the build shows its commands, its output leads to the same repair.
  EXPECT_THAT(shell("accdoctor run -- cmake --build build --target " + fault.target).err,
              HasSubstr(split(snippet, '\n').back()));

  write("CMakeLists.txt", replaced(read("CMakeLists.txt"), "if(NOT WITH_CUDA)",
                                   (fault.needs_cuda ? "" : snippet + "\n") + "if(NOT WITH_CUDA)") +
                              (fault.needs_cuda ? snippet + "\n" : ""));
  configure("");
  const bool cleans = matches("*--clean-first*", finding.at("fixes").dump());
  EXPECT_EQ(build(fault.target + (cleans ? " --clean-first" : "")), 0) << snippet;
  EXPECT_EQ(loud_rules(check("build")), "");
}

INSTANTIATE_TEST_SUITE_P(
    Faults, BrokenProject,
    testing::Combine(
        testing::Values(
            Fault{"order", "link-order", "gauge", "target_link_libraries(thermo PRIVATE units)"},
            Fault{"pic", "not-pic", "census", "(tally PROPERTIES POSITION_INDEPENDENT_CODE ON)"},
            Fault{"language", "missing-runtime", "print", "(print PROPERTIES LINKER_LANGUAGE CXX)"},
            Fault{"openacc", "missing-runtime", "surf", "(surf PRIVATE OpenACC::OpenACC_Fortran)"},
            Fault{"separable", "callee-not-rdc", "launch", "(damp PROPERTIES CUDA_SEPARABLE_COMPILATION ON)",
                  true},
            Fault{"architecture", "arch-mismatch", "launch",
                  "(damp PROPERTIES CUDA_ARCHITECTURES \"75-real;80-real\")", true},
            Fault{"device_link", "rdc-in-shared-object", "step",
                  "(step PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS ON)", true},
            Fault{"cudart", "missing-runtime", "query", "(query PRIVATE CUDA::cudart)", true}),
        testing::Values("Unix Makefiles", "Ninja")),
    [](const auto& tested) {
      return std::get<0>(tested.param).name + "_" + squeezed(std::get<1>(tested.param));
    });

class EachGenerator : public Project, public testing::WithParamInterface<std::string> {
 protected:
  void configure_host(const std::string& options = "") const {
    configure("-DWITH_CUDA=OFF " + options + " -G '" + GetParam() + "'");
  }
  void describe(const std::string& targets) const {
    write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p C)\n" + targets);
  }
};

TEST_P(EachGenerator, AHealthyProjectDrawsNothing) {
  REQUIRE_NVCC();
  configure("-G '" + GetParam() + "'");
  ASSERT_EQ(build(), 0);
  const Json report = check("build");
  EXPECT_EQ(loud_rules(report), "");
  EXPECT_EQ(report.at("complete"), true);
  EXPECT_EQ(report.at("links").size(), 7);

  const Json on_gpu = check("--gpu sm_90 --ignore no-offload-image build");
  EXPECT_EQ(loud_rules(on_gpu), "no-code-for-gpu");
  EXPECT_THAT(on_gpu.dump(), HasSubstr(R"(CUDA_ARCHITECTURES \"80-real;90-real\")"));
}

TEST_P(EachGenerator, WhatIsNotBuiltIsSkipped) {
  configure_host();
  EXPECT_THAT(json_of("check", "build", 2).dump(), HasSubstr("nothing is built yet"));
  ASSERT_EQ(build("gauge"), 0);
  run("mv build moved");
  const Json report = check("moved");
  EXPECT_EQ(report.at("complete"), false);
  ASSERT_EQ(report.at("findings").size(), 1);
  EXPECT_EQ(report.at("findings").at(0).at("targets"), Json({"census", "print", "surf"}));
}

TEST_P(EachGenerator, ResponseFilesAndSubfoldersAreRead) {
  describe(
      "set(CMAKE_C_USE_RESPONSE_FILE_FOR_OBJECTS ON)\nset(CMAKE_NINJA_FORCE_RESPONSE_FILE "
      "ON)\nadd_subdirectory(\"sub dir\")\n");
  run("mkdir 'sub dir'");
  write("z.c", "int zlibVersion(void); int main(void) { return zlibVersion(); }");
  write("sub dir/CMakeLists.txt", "\nadd_executable(a+b ../z.c)\ntarget_link_libraries(a+b m)\n");
  configure_host();
  ASSERT_NE(build(), 0);
  for (const char* folder : {"build", "'build/sub dir'", "."}) {
    const Json finding = check(folder).at("findings").at(0);
    EXPECT_EQ(finding.at("location"), Json({{"path", "sub dir/CMakeLists.txt"}, {"line", 2}}));
    EXPECT_EQ(finding.at("fixes").at(0).at("snippet"), "target_link_libraries(a+b z)");
  }
}

TEST_P(EachGenerator, OneComplaintMayHaveTwoCauses) {
  run("object work leaf; object leaf -; archive work work.o; archive leaf leaf.o");
  describe(R"(add_compile_definitions(CALLS=work)
link_directories(.)
add_executable(early main.c)
target_link_libraries(early leaf work)
add_executable(lacks main.c)
target_link_libraries(lacks work))");
  configure_host();
  run("cd build; (if [ -f Makefile ]; then make -k; else ninja -j1 -k0; fi) >log 2>&1 || true");
  EXPECT_EQ(loud_rules(check("--log build/log")), "link-order missing-library");
}

TEST_P(EachGenerator, ADeviceCallIntoASharedTargetHasOneCause) {
  REQUIRE_NVCC();
  write("callee.cu", "__device__ int f() { return 1; }");
  write("caller.cu",
        "__device__ int f(); __global__ void g(int* x) { *x = f(); } int main() { g<<<1, 1>>>(0); }");
  describe(R"(set(CMAKE_CUDA_ARCHITECTURES 80)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
enable_language(CUDA)
add_library(callee SHARED callee.cu)
add_executable(app caller.cu)
target_link_libraries(app callee))");
  configure_host();
  run("! cmake --build build >log 2>&1");
  for (const char* subject : {"build", "--log log"})
    EXPECT_EQ(loud_rules(check(subject)), "callee-in-shared-object") << subject;
}

TEST_P(EachGenerator, ALibraryMayHaveATargetsName) {
  describe("add_executable(z main.c)\ntarget_compile_definitions(z PRIVATE CALLS=zlibVersion)\n");
  configure_host();
  ASSERT_NE(build(), 0);
  const std::string snippet = check("build").at("findings").at(0).at("fixes").at(0).at("snippet");
  write("CMakeLists.txt", read("CMakeLists.txt") + snippet);
  EXPECT_EQ(build(), 0) << snippet;
}

TEST_P(EachGenerator, WhatAStaticLibraryNeedsFollowsItHoweverItIsLinked) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"app work", "set_property(TARGET work APPEND PROPERTY INTERFACE_LINK_LIBRARIES z)"},
      {"app $<TARGET_FILE:work>", "target_link_libraries(app z)"},
      {"app -L. -lwork", "target_link_libraries(app z)"},
      {"middle PUBLIC ${CMAKE_BINARY_DIR}/libwork.a", "target_link_libraries(middle PRIVATE z)"},
      {"app ${FILE}",
       "set_property(TARGET work APPEND PROPERTY INTERFACE_LINK_LIBRARIES z)\ntarget_link_libraries(app z)"}};
  for (const auto& [linking, expected] : cases) {
    SCOPED_TRACE(linking);
    describe(R"(add_library(work STATIC function.c)
target_compile_definitions(work PRIVATE NAME=work CALLS=zlibVersion)
add_library(middle STATIC counter.c)
add_dependencies(middle work)
add_executable(app main.c)
target_compile_definitions(app PRIVATE CALLS=work)
target_link_libraries(app middle)
set(FILE $<TARGET_FILE:work>)
target_link_libraries()" +
             linking + ")\n");
    configure_host();
    ASSERT_NE(build(), 0);
    const std::string snippet = check("build").at("findings").at(0).at("fixes").at(0).at("snippet");
    EXPECT_EQ(snippet, expected);
    write("CMakeLists.txt", read("CMakeLists.txt") + snippet);
    EXPECT_EQ(build(), 0);
  }
}

TEST_P(EachGenerator, AFixGoesBelowWhatWouldOverruleIt) {
  describe(
      "add_library(app SHARED counter.c)\nset_property(TARGET app PROPERTY POSITION_INDEPENDENT_CODE OFF)\n");
  configure_host();
  ASSERT_NE(build(), 0);
  EXPECT_THAT(check("build").dump(), HasSubstr("defines app and what sets that property"));
}

TEST_P(EachGenerator, ALibraryIsJudgedWithItsPrograms) {
  describe(R"(add_library(lib SHARED function.c)
target_compile_definitions(lib PRIVATE NAME=work CALLS=callback)
add_executable(app main.c ${HOOK})
set_source_files_properties(main.c PROPERTIES COMPILE_DEFINITIONS CALLS=work)
target_link_libraries(app lib))");
  write("hook.c", "int callback(void) { return 1; }");
  configure_host("-DHOOK=hook.c");
  ASSERT_EQ(build(), 0);
  EXPECT_EQ(loud_rules(check("build")), "");

  configure_host("-DHOOK=");
  ASSERT_NE(build(), 0);
  const Json findings = check("build").at("findings");
  ASSERT_EQ(findings.size(), 1) << findings.dump(1);
  EXPECT_EQ(findings.at(0).at("severity"), "error");
  EXPECT_EQ(findings.at(0).at("targets"), Json({"lib", "app"}));
}

TEST_P(EachGenerator, ADriverThatIsNotOnPathIsNotRun) {
  describe("add_executable(app main.c)\ntarget_compile_definitions(app PRIVATE CALLS=rand)\n");
  run("mkdir own; printf '#!/bin/sh\\ntouch %s/ran\\nexec gcc \"$@\"\\n' \"$PWD\" >own/gcc; chmod +x "
      "own/gcc");
  configure_host("-DCMAKE_C_COMPILER=$PWD/own/gcc");
  ASSERT_EQ(build(), 0);
  run("rm ran");
  EXPECT_EQ(check("build").at("witness"), "linker");
  run("rm build/app");
  EXPECT_THAT(check("build").at("summary"),
              testing::AllOf(HasSubstr("Undecided"), HasSubstr("--trust-build")));
  EXPECT_NE(shell("test -e ran").status, 0);
  EXPECT_THAT(check("--trust-build build").at("summary"), HasSubstr("Undecided: app is not linked"));
  EXPECT_EQ(shell("test -e ran").status, 0);
}

INSTANTIATE_TEST_SUITE_P(CMake, EachGenerator, testing::Values("Unix Makefiles", "Ninja"),
                         [](const auto& tested) { return squeezed(tested.param); });

TEST_F(Project, EachConfigurationThatIsBuiltIsJudged) {
  configure("-DWITH_CUDA=OFF -DFAULT=order -G 'Ninja Multi-Config'");
  ASSERT_NE(build("gauge --config Release"), 0);
  EXPECT_EQ(loud_rules(check("build")), "link-order");
}

TEST_F(Project, ARelativeLibraryPathIsTheBuildsOwn) {
  run("mkdir -p job/lib; program a; object a -; archive a a.o; mv liba.a job/lib; mv main.o job; rm a.o");
  write("job/build.ninja", "rule link\n  command = gcc $in -la -o $out\nbuild app: link main.o\n");
  run("LIBRARY_PATH=lib ninja -C job");
  EXPECT_EQ(json_of("check", "job", 0, "LIBRARY_PATH=lib").at("verdict"), "sound");
}

TEST_F(Project, MesonIsReadThroughNinja) {
  run("meson setup build; ninja -C build -k 0 || true");
  const Json report = check("build");
  EXPECT_EQ(loud_rules(report), "missing-library");
  EXPECT_EQ(report.at("findings").at(0).at("targets"), Json({"gauge"}));
  EXPECT_THAT(report.at("findings").at(0).at("fixes").at(0).at("snippet"), HasSubstr("link_with"));
  EXPECT_EQ(report.at("links").size(), 2);
  EXPECT_THAT(json_of("check", "--no-exec build", 2).dump(), HasSubstr("(--no-exec)"));
}

}  // namespace
}  // namespace accdoctor
