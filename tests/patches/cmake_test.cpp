#include "builds/cmake/cmake.h"

#include "builds/target_changes.h"
#include "harness/sandbox.h"
#include "patches/marked_text.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using Kind = BuildChange::Kind;

struct CMakeEdit {
  std::string name;
  std::vector<BuildChange> changes;
  std::string text;
  bool is_made = true;
};

class CMakeText : public Sandbox, public testing::WithParamInterface<CMakeEdit> {};

TEST_P(CMakeText, IsEditedOnceInItsOwnStyle) {
  run("mkdir -p src/b; touch src/b/CMakeCache.txt");
  const std::string lists = real_path(path("src/CMakeLists.txt"));
  write("src/CMakeLists.txt", before_edits(GetParam().text));
  Build build{.root = real_path(path("src/b")), .languages = {"C"}, .source_folder = folder_of(lists)};
  build.targets = {
      {"app", build.root + "/app", build.root + "/app.dir", lists, std::nullopt, PlacedCommand{}},
      {"wave", build.root + "/libwave.a", build.root + "/wave.dir", lists}};
  BuildRepair repair{build.targets.data(), GetParam().changes};
  for (BuildChange& change : repair.changes) change.target = repair.target;
  BuildFiles files;
  for (int time = 0; time < 2; ++time) {
    const PatchOutcome outcome = patch_cmake(repair, build, files);
    EXPECT_EQ(outcome.is_made, GetParam().is_made) << outcome.advice;
    EXPECT_EQ(outcome.lines.empty(), outcome.is_made);
    EXPECT_EQ(files.text(lists), after_edits(GetParam().text));
  }
}

std::vector<CMakeEdit> cmake_edits() {
  const BuildChange libm{Kind::library, nullptr, {"m"}};
  const BuildChange pic{Kind::pic};
  const BuildChange cudart{Kind::toolkit_library, nullptr, {"cudart"}};
  return {
      {"Plain", {libm}, "add_executable(app a.c)\ntarget_link_libraries(app ${LIBS}<+ m+>) # all\n"},
      {"OneALine",
       {libm},
       "add_executable(app a.c)\ntarget_link_libraries(app\n\tPRIVATE\n\t\tz # zip\n<+\t\tm\n+>)\n"},
      {"OtherScope",
       {libm},
       "add_library(app a.c)\ntarget_link_libraries(app\n  PUBLIC z<+\n  PRIVATE m+>)\n"},
      {"Capitals",
       {libm},
       "\ufeffPROJECT (app)\r\nADD_EXECUTABLE ( ${PROJECT_NAME} a.c )<+\r\nTARGET_LINK_LIBRARIES ( "
       "${PROJECT_NAME} PRIVATE m )+>\r\n"},
      {"NotInAnotherBranch", {libm}, R"(set(name app)
if(A)
  add_executable(${name} a.c)
<+  target_link_libraries(${name} m)
+>  if(B)
    target_link_libraries(${name} z)
  endif()
endif()
)"},
      {"SignatureOfEachBranch", {libm}, R"(add_executable(app a.c)
<+set_property(TARGET app APPEND PROPERTY LINK_LIBRARIES m)
+>if(A)
  target_link_libraries(app PRIVATE y)
else()
  target_link_libraries(app z)
endif()
)"},
      {"AfterTheListIsSetAnew", {libm}, R"(add_executable(app a.c)
target_link_libraries(app y)
set_target_properties(app PROPERTIES LINK_LIBRARIES z)
<+target_link_libraries(app m)
+>)"},
      {"NotAfterAReturn", {libm}, R"(add_executable(app a.c)
<+target_link_libraries(app m)
+>if(A)
  return()
endif()
target_link_libraries(app z)
)"},
      {"NotInAComment", {libm}, R"(add_executable(app "a).c" [=[b]])]=])
<+target_link_libraries(app PRIVATE m)
+>#[[
target_link_libraries(app z)
]]
)"},
      {"EachDefinition", {pic}, R"(if(A)
  add_library(app a.c)
<+  set_target_properties(app PROPERTIES POSITION_INDEPENDENT_CODE ON)
+>elseif(B)
  add_library(app INTERFACE)
else()
  add_library(app b.c)
  set_target_properties(app PROPERTIES
    VERSION 1<+
    POSITION_INDEPENDENT_CODE ON+>)
endif()
)"},
      {"OwnValue",
       {pic},
       "add_library(app a.c)\nset_property(TARGET app PROPERTY POSITION_INDEPENDENT_CODE <-OFF-><+ON+>)"},
      {"AfterWhatWouldUndoIt", {pic}, R"(add_library(app a.c)
if(A)
  set_target_properties(app wave PROPERTIES POSITION_INDEPENDENT_CODE OFF)
endif()
<+set_target_properties(app PROPERTIES POSITION_INDEPENDENT_CODE ON)
+>)"},
      {"AfterAFunction", {libm}, R"(function(program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} z)
endfunction()
program(app a.c)
<+target_link_libraries(app m)
+>program(other b.c)
)"},
      {"AfterALoop", {libm}, R"(foreach(name app other)
  if(A)
    add_executable(${name} a.c)
  endif()
endforeach()
<+if(TARGET app)
  target_link_libraries(app PRIVATE m)
endif()
+>)"},
      {"Hidden", {libm, {Kind::own_library, nullptr, {"wave"}}}, R"(foreign_add_module(app a.c)
<+if(TARGET app)
  set_property(TARGET app APPEND PROPERTY LINK_LIBRARIES m wave)
endif()
+>)"},
      {"HiddenBeforeAReturn", {libm}, "foreign_add_module(app a.c)\nif(A)\n  return()\nendif()\n", false},
      {"Cycle",
       {libm, {Kind::own_library, nullptr, {"wave"}}},
       "add_library(app SHARED a.c)\nadd_library(wave STATIC w.c)\ntarget_link_libraries(wave app)\n",
       false},
      {"PackageAndLanguage", {cudart, {Kind::cxx_linker}}, R"(project(p C)
<+enable_language(CXX)
+>if(A)
  find_package(CUDAToolkit)
endif()
<+find_package(CUDAToolkit REQUIRED)
+>add_executable(app a.c)
<+set_target_properties(app PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(app PRIVATE CUDA::cudart)
+>)"},
      {"KnownPackages", {cudart, {Kind::library, nullptr, {"z"}}}, R"(find_package(CUDAToolkit)
find_package(ZLIB REQUIRED)
add_executable(app a.c)
target_link_libraries(app PUBLIC wave<+ CUDA::cudart ZLIB::ZLIB+>)
)"},
      {"TextStaysText", {{Kind::library_folder, nullptr, {"/a b/${c}\")"}}}, R"x(add_executable(app a.c)
<+target_link_directories(app PRIVATE "/a b/\${c}\")")
+>)x"},
  };
}

INSTANTIATE_TEST_SUITE_P(Edits, CMakeText, testing::ValuesIn(cmake_edits()),
                         [](const auto& tested) { return tested.param.name; });

class CMakePatch : public Sandbox, public testing::WithParamInterface<std::string> {
 protected:
  void start(const std::string& languages, const std::string& targets) const {
    write("src/CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.20)\nproject(cube " + languages + ")\n" + targets);
  }

  /// Returns the patch.
  [[nodiscard]] std::string repair() const {
    run("cmake -S src -B 'the build' -G '" + GetParam() + "'");
    EXPECT_NE(shell("cmake --build 'the build'").status, 0);
    run("find src 'the build' -printf '%p %T@\\n' >before");
    const Outcome outcome = shell("accdoctor fix --diff 'the build' >repair.patch");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    run("find src 'the build' -printf '%p %T@\\n' | cmp - before");
    run("patch -d src -p1 <repair.patch && cmake --build 'the build' && 'the build/cube'");
    return read("repair.patch");
  }
};

TEST_P(CMakePatch, IsNotSoundWhileASourceIsNewerThanItsObject) {
  write("src/main.c", "int main(void) {}");
  start("C", "add_executable(cube main.c)\n");
  run("cmake -S src -B b -G '" + GetParam() + "' && cmake --build b && accdoctor b");
  run("echo wrong >>src/main.c; touch -d '+2 seconds' src/main.c; ! cmake --build b");
  for (const char* subcommand : {"check", "fix"})
    EXPECT_THAT(json_of(subcommand, "b", 4).dump(), HasSubstr("is older than src/main.c"));
  EXPECT_THAT(shell("accdoctor fix .").err, HasSubstr("name the one in it: "));
}

TEST_P(CMakePatch, ReachesWhatTheBuildNeverDid) {
  run("mkdir -p src/lib");
  write("src/lib/count.c", "int count; int next(void) { return count += STEP; }");
  write("src/side.c", "double cbrt(double); int next(void); double side(void) { return cbrt(next()); }");
  write("src/main.c", "double side(void); int main(void) { return side() != 1; }");
  write("src/lib/CMakeLists.txt", "include(count.cmake)\n");
  write("src/lib/count.cmake",
        "add_library(count count.c)\ntarget_compile_definitions(count PRIVATE \"STEP=(2 - 1)\")\n");
  start("C", R"(add_subdirectory(lib)
add_library(side SHARED side.c)
target_link_libraries(side PRIVATE count)
add_executable(${PROJECT_NAME} main.c)
target_link_libraries(${PROJECT_NAME} PRIVATE side)
)");
  const std::string patch = repair();
  EXPECT_THAT(patch, HasSubstr("+++ b/lib/count.cmake"));
  EXPECT_THAT(patch, HasSubstr("+target_link_libraries(side PRIVATE count m)\n"));
}

TEST_P(CMakePatch, FindsALibraryThatIsNotBuiltYet) {
  run("mkdir src");
  write("src/main.c", "int side(void); int main(void) { return side(); }");
  write("src/side.c", "int side(void) { return 0; }");
  start("C", "add_executable(cube main.c)\nadd_library(side SHARED EXCLUDE_FROM_ALL side.c)\n");
  EXPECT_THAT(repair(), testing::AllOf(HasSubstr("+target_link_libraries(cube PRIVATE side)\n"),
                                       testing::Not(HasSubstr("rpath"))));
}

TEST_P(CMakePatch, LinksAnObjectLibrary) {
  run("mkdir src");
  write("src/main.c", "int side(void); int main(void) { return side(); }");
  write("src/side.c", "int side(void) { return 0; }");
  start("C", "add_library(side OBJECT side.c)\nadd_executable(cube main.c)\nadd_dependencies(cube side)\n");
  EXPECT_THAT(repair(), HasSubstr("+target_link_libraries(cube PRIVATE side)\n"));
}

INSTANTIATE_TEST_SUITE_P(Generators, CMakePatch, testing::Values("Unix Makefiles", "Ninja"),
                         [](const auto& tested) { return squeezed(tested.param); });

class CMakeNinjaPatch : public CMakePatch {};

TEST_P(CMakeNinjaPatch, CompilesFortranFromItsSourceAndAsksTheFileApi) {
  run("mkdir -p src 'the build/.cmake/api/v1/query'; touch 'the build/.cmake/api/v1/query/codemodel-v2'");
  write("src/count.F90",
        "module counts\ninteger :: n = START\ncontains\nsubroutine up\nn = n + 1\nend\nend\n");
  write("src/side.f90", "subroutine side\nuse counts\ncall up\nend\n");
  write("src/main.f90", "call side\nend\n");
  start("Fortran", R"(string(TOLOWER COUNT name)
add_library(${name} count.F90)
target_compile_definitions(count PRIVATE START=1)
add_library(side SHARED side.f90)
target_link_libraries(side count)
add_executable(cube main.f90)
target_link_libraries(cube side)
)");
  EXPECT_THAT(
      repair(),
      HasSubstr("count.F90)\n+set_target_properties(count PROPERTIES POSITION_INDEPENDENT_CODE ON)\n"));
}

TEST_P(CMakeNinjaPatch, GivesDeviceCodeItsOptionAndItsLibrary) {
  REQUIRE_NVCC();
  run("mkdir src");
  write("src/weight.cu", "__host__ __device__ float weight(float x) { return 2 * x; }");
  write("src/main.cu", R"(extern __host__ __device__ float weight(float);
__global__ void smooth(float* p) { *p = weight(*p); }
int main(int argc, char**) { if (argc > 9) smooth<<<1, 1>>>(nullptr); return weight(0) != 0; })");
  start("CUDA",
        "add_library(weight weight.cu)\nadd_executable(cube main.cu)\ntarget_link_libraries(cube weight)\n");
  const std::string patch = repair();
  EXPECT_THAT(patch, HasSubstr("+set_target_properties(weight PROPERTIES CUDA_SEPARABLE_COMPILATION ON"));
  EXPECT_THAT(patch, HasSubstr("+set_target_properties(cube PROPERTIES CUDA_SEPARABLE_COMPILATION ON"));
  run("sed -i /target_link_libraries/d src/CMakeLists.txt");
  EXPECT_THAT(repair(), HasSubstr("+target_link_libraries(cube PRIVATE weight)"));
}

INSTANTIATE_TEST_SUITE_P(Generators, CMakeNinjaPatch, testing::Values("Ninja"),
                         [](const auto& tested) { return tested.param; });

TEST(Generators, AreGivenNoWordThatTheyWouldChange) {
  for (const char* folder : {"/a$<COMMA>b", "/a$(x)b", "/a;b", "/a,b", "/a\\b", "/a\nb"})
    EXPECT_FALSE(survives_generator({Kind::library_folder, nullptr, {folder}})) << folder;
  EXPECT_TRUE(survives_generator({Kind::library_folder, nullptr, {"/a b#${c}"}}));
  EXPECT_TRUE(survives_generator({Kind::link_option, nullptr, {"-Wl,-rpath,$ORIGIN"}}));
}

}  // namespace
}  // namespace accdoctor
