#include "harness/sandbox.h"

namespace accdoctor {
namespace {

using LooseFiles = Sandbox;
using FinishedFiles = Sandbox;

TEST_F(LooseFiles, WhatIsMerelyUndefinedIsANote) {
  run("gcc -c -DCALLS=elsewhere main.c; gfortran -c procedure.F90");
  const Json report = check("main.o procedure.o");
  EXPECT_EQ(loud_rules(report), "");
  EXPECT_EQ(report.at("complete"), false);
  EXPECT_THAT(report.dump(), testing::AllOf(HasSubstr("elsewhere"), HasSubstr("-lgfortran")));
}

TEST_F(LooseFiles, WhatTheyProveIsAFinding) {
  run("gcc -c -DCALLS=advance main.c; gfortran -c procedure.F90; ar rcs libmesh.a procedure.o");
  EXPECT_EQ(loud_rules(check("libmesh.a main.o")), "fortran-name-mismatch");
}

TEST_F(LooseFiles, WrapperIsNoMismatch) {
  run("gcc -c -DNAME=__blas_MOD_dscal -DCALLS=dscal function.c");
  EXPECT_EQ(loud_rules(check("function.o")), "");
}

TEST_F(LooseFiles, DeviceCallsAreJudged) {
  REQUIRE_NVCC();
  run("nvcc -arch=sm_80 -dc -DCALLS_C=damp kernel.cu damp.cu; nvcc -arch=sm_80 -rdc=true -ptx damp.cu");
  EXPECT_EQ(loud_rules(check("kernel.o")), "");
  EXPECT_EQ(loud_rules(check("kernel.o damp.o")), "mangled-device-symbol");
  EXPECT_EQ(loud_rules(check("kernel.o damp.ptx")), "mangled-device-symbol");
}

TEST_F(LooseFiles, UnreadableDeviceCodeIsNoted) {
  REQUIRE_NVCC();
  run("nvcc -arch=sm_80 -dc -DCALLS=damp kernel.cu; nvcc -gencode arch=compute_80,code=lto_80 -dc damp.cu");
  const Json report = check("kernel.o damp.o");
  EXPECT_EQ(loud_rules(report), "");
  EXPECT_THAT(report.dump(), HasSubstr("LTO IR"));
}

TEST_F(FinishedFiles, LibraryPathIsHonoured) {
  run("mkdir sub; gcc -shared -fPIC -DNAME=a function.c -o sub/liba.so; gcc -DCALLS=a main.c -Lsub -la -o "
      "app");
  EXPECT_EQ(shell("accdoctor app").status, 1);
  EXPECT_EQ(shell("LD_LIBRARY_PATH=sub accdoctor app").status, 0);
}

TEST_F(FinishedFiles, PluginIsJudgedWithItsProgram) {
  run("gcc -shared -fPIC -DNAME=a -DCALLS=b function.c -o liba.so; gcc -DCALLS=a -c main.c; gcc -DNAME=b -c "
      "function.c;"
      "gcc main.o function.o ./liba.so -o app");
  EXPECT_EQ(loud_rules(check("liba.so")), "undefined-symbol");
  EXPECT_EQ(loud_rules(check("liba.so app")), "");
}

TEST_F(FinishedFiles, PythonSuppliesItsOwnSymbols) {
  run("gcc -shared -fPIC -DNAME=PyInit_mesh -DCALLS=PyErr_Occurred function.c -o mesh.so");
  EXPECT_EQ(loud_rules(check("mesh.so")), "");
}

TEST_F(FinishedFiles, AbsentDriverLibraryIsANote) {
  run("gcc -shared -fPIC -DNAME=nvmlShutdown function.c -Wl,-soname,libnvidia-ml.so.999 -o stub.so;"
      "gcc -DCALLS=nvmlShutdown main.c stub.so -o app");
  const Json report = check("app");
  EXPECT_EQ(loud_rules(report), "");
  EXPECT_THAT(report.dump(), HasSubstr("GPU driver"));
}

TEST_F(FinishedFiles, RunPathIntoStubsIsAWarning) {
  run("gcc -DCALLS=rand main.c -Wl,-rpath,/opt/cuda/lib64/stubs -o app");
  EXPECT_EQ(check("app").at("findings").at(0).at("severity"), "warning");
}

TEST_F(FinishedFiles, MissingSymbolVersion) {
  const std::string library = "gcc -shared -fPIC -DNAME=a function.c -Wl,--version-script=map -o liba.so";
  run("echo 'V2 { a; };' >map; " + library + "; gcc -DCALLS=a main.c ./liba.so -o app");
  EXPECT_EQ(loud_rules(check("app")), "");
  run("echo 'V1 { a; };' >map; " + library);
  EXPECT_THAT(shell("./app").err, HasSubstr("V2"));
  EXPECT_THAT(check("app").dump(), HasSubstr("lacks the symbol version V2"));
}

}  // namespace
}  // namespace accdoctor
