#include "harness/probe_reports.h"

namespace accdoctor {
namespace {

class UsersCode : public WithStandInDriver {
 protected:
  void build_openacc() const {
    run("gcc -fopenacc -foffload-options=-misa=sm_80 -no-pie offload_main.c loop.c -o acc");
  }
};

TEST_F(UsersCode, LoadsASharedObjectEvenWithoutAGpu) {
  run("object a -; shared good a.o; object b missing; shared bad b.o");
  EXPECT_EQ(statuses(probe("libgood.so", 0)), "load:pass images:skipped static:pass");
  const Json report = probe("libbad.so", 1);
  EXPECT_EQ(statuses(report), "load:fail images:skipped static:fail");
  EXPECT_EQ(report.at("findings").size(), 1);
  EXPECT_EQ(loud_rules(report), "undefined-symbol");
  EXPECT_EQ(loud_rules(probe("libbad.so", 3, "STAND_IN_GPUS=0")), "undefined-symbol");
  EXPECT_EQ(statuses(probe("libgood.so --call a -- touch ran", 3, "STAND_IN_GPUS=0")),
            "load:pass call:skipped run:skipped images:skipped static:pass static:pass");
  EXPECT_NE(shell("test -e ran").status, 0);
}

TEST_F(UsersCode, APluginMayLeaveSymbolsToItsProgram) {
  run(R"(object a PyErr_Occurred; shared module a.o; object b c; shared plugin b.o; object c -; program b
    gcc main.o c.o -L. -lplugin -Wl,-rpath,$PWD -o app)");
  EXPECT_EQ(check_named(probe("libmodule.so", 0), "load").at("status"), "skipped");
  EXPECT_EQ(check_named(probe("libmodule.so --call a", 4), "call").at("status"), "skipped");
  EXPECT_EQ(check_named(probe("libplugin.so app", 0), "load").at("status"), "skipped");
  EXPECT_EQ(check_named(probe("libplugin.so", 1), "load").at("status"), "fail");
}

TEST_F(UsersCode, OriginIsTheFolderOfASymbolicLink) {
  run(R"(mkdir real view; object a -; gcc -shared a.o -o view/liba.so; object b a
    gcc -shared b.o -Lview -la '-Wl,-rpath,$ORIGIN' -o real/libb.so; ln -s ../real/libb.so view)");
  EXPECT_EQ(loud_rules(probe("view/libb.so", 0)), "");
  EXPECT_EQ(loud_rules(probe("real/libb.so", 1)), "library-not-found");
}

TEST_F(UsersCode, AProgramThatCannotStartIsBadInput) {
  run(R"(printf '#!/bin/sh\r\n' >dos.sh; chmod +x dos.sh)");
  EXPECT_THAT(probe("-- ./dos.sh", 2).at("error").at("message"), HasSubstr("#! line"));
}

TEST_F(UsersCode, TheProgramDiesWithAccdoctor) {
  EXPECT_EQ(
      shell(R"(TMPDIR=$PWD LD_LIBRARY_PATH=driver accdoctor probe -- sh -c 'echo $$ >pid; exec sleep 200' &
    until test -s pid; do sleep 0.1; done; kill -9 $!; while grep -s 'State:.[RS]' /proc/$(cat pid)/status; do
    sleep 0.1; ((++tries < 300)); done)")
          .status,
      0);
}

TEST_F(UsersCode, StartUpCodeThatCrashesOrHangsIsADiagnosis) {
  for (const auto& [body, words] :
       {std::pair{"abort()", "Aborted"}, {"pause()", "within 2 seconds"}, {"exit(0)", "status 0"}}) {
    run(std::string("compile s.c '__attribute__((constructor)) void s(void) { ") + body +
        "; }'; shared s s.o");
    EXPECT_THAT(detail_of(probe("--timeout 2 libs.so", 1), "load"), HasSubstr(words));
  }
}

TEST_F(UsersCode, ACallsResultCountsOnlyIfItIsAnInt) {
  write("e.cpp",
        R"(extern "C" { int cuInit(int); void stand_in_call(const char*, int, const char*); int data; }
    extern "C" int three() { cuInit(0); stand_in_call("cuLaunchKernel", 0, "k"); return 3; }
    namespace own { void nothing() { three(); } } int takes(int n) { return n; })");
  run("g++ -shared -fPIC e.cpp driver/libcuda.so.1 -o libplain.so; g++ -g -shared -fPIC e.cpp "
      "driver/libcuda.so.1 -o libdebug.so");
  const Json failed = probe("libdebug.so --call three", 1);
  EXPECT_EQ(detail_of(failed, "call"), "three returned 3");
  EXPECT_EQ(failed.at("runs").back().at("status"), "failed");
  EXPECT_EQ(statuses(probe("libdebug.so --call own::nothing", 0)),
            "load:pass call:pass kernels:pass images:skipped static:pass");
  EXPECT_EQ(check_named(probe("libplain.so --call three", 4), "call").at("status"), "skipped");
  EXPECT_EQ(check_named(probe("libplain.so --call three --returns int", 1), "call").at("status"), "fail");
  EXPECT_EQ(check_named(probe("libplain.so --call three --returns void", 0), "call").at("status"), "pass");
  for (const char* name : {"takes", "data", "absent", "puts"})
    EXPECT_TRUE(probe(std::string("libplain.so --call ") + name, 2).contains("error"));
}

TEST_F(UsersCode, TellsWhetherAKernelRan) {
  const Json ran = probe("-- ./user cudaLaunchKernel 0 _Z4fillv", 0);
  EXPECT_EQ(statuses(ran), "run:pass kernels:pass static:pass");
  EXPECT_EQ(check_named(ran, "kernels").at("kernels"), Json{"_Z4fillv"});
  EXPECT_EQ(loud_rules(probe("-- ./user", 1)), "host-fallback");
  EXPECT_EQ(loud_rules(probe("-- true", 1)), "host-fallback");
  EXPECT_EQ(check_named(probe("-- sh -c './user cuLaunchKernel 0 k'", 0), "kernels").at("status"), "pass");
}

TEST_F(UsersCode, SaysWhenThatCannotBeTold) {
  EXPECT_THAT(detail_of(probe("-- sh -c ./user", 4), "kernels"), HasSubstr("could not be told"));
  const Json blind =
      json_of("probe", "--cupti none -- ./user cudaLaunchKernel 0 k", 4, "LD_LIBRARY_PATH=$PWD/driver");
  EXPECT_THAT(detail_of(blind, "kernels"), HasSubstr("CUPTI"));
  EXPECT_EQ(blind.at("verdict"), "undecided");
  EXPECT_EQ(probe("--allow-undecided -- sh -c ./user", 0).at("verdict"), "undecided");
}

TEST_F(UsersCode, ACapturedKernelRunsOnlyWithItsGraph) {
  const std::string capture =
      "-- ./user cuStreamBeginCapture 0 - cudaLaunchKernel 0 k cuStreamEndCapture 0 -";
  EXPECT_EQ(loud_rules(probe(capture, 1)), "host-fallback");
  EXPECT_EQ(check_named(probe(capture + " cuGraphLaunch 0 -", 0), "kernels").at("kernels"), Json{"k"});
}

TEST_F(UsersCode, AnErrorIsAFindingEvenIfTheProgramIgnoresIt) {
  const Json stray = probe("-- ./user cudaLaunchKernel 0 _Z5strayPf cudaMemcpy 700 -", 1);
  EXPECT_EQ(loud_rules(stray), "gpu-error");
  EXPECT_EQ(stray.at("findings").at(0).at("symbols").at(0).at("demangled"), "stray(float*)");
  EXPECT_EQ(loud_rules(probe("-- ./user cudaLaunchKernel 0 k", 1, "STAND_IN_FAULT=700")), "gpu-error");
  EXPECT_EQ(loud_rules(probe("-- ./user cudaLaunchKernel 222 k", 1)), "ptx-too-new");
  EXPECT_EQ(loud_rules(probe("-- ./user cudaLaunchKernel 9 k", 1)), "gpu-error");
  const Json unforeseen = probe("-- ./user cudaLaunchKernel 209 k", 1);
  EXPECT_EQ(loud_rules(unforeseen), "no-code-for-gpu");
  EXPECT_THAT(unforeseen.at("disagreements").at(0), HasSubstr("does not predict"));
}

TEST_F(UsersCode, AnErrorThatWasHandledIsNone) {
  for (const char* call :
       {"cuModuleLoadData 209", "cudaMalloc 2", "cudaStreamQuery 600", "__cudaRegisterFatBinary 700"})
    EXPECT_EQ(loud_rules(probe(std::string("-- ./user ") + call + " - cudaLaunchKernel 0 k", 0)), "") << call;
  const Json own_failure = probe("-- ./user cudaLaunchKernel 0 k 127", 1);
  EXPECT_EQ(detail_of(own_failure, "run"), "ended with status 127");
  EXPECT_EQ(loud_rules(own_failure), "");
  EXPECT_EQ(detail_of(probe("-- ./user 7", 1, "env --ignore-signal=CHLD"), "run"), "ended with status 7");
}

TEST_F(UsersCode, ErrorsAmongKernelsThatRanAreWeighed) {
  const auto finding = [&](const std::string& calls, int status) {
    return probe("-- ./user " + calls, status).at("findings").at(0);
  };
  EXPECT_THAT(finding("cudaLaunchKernel 0 k cudaDeviceSynchronize 214 -", 1).at("message"), HasSubstr("ECC"));
  EXPECT_THAT(finding("cudaLaunchKernel 0 start cudaLaunchKernel 701 solve", 1).at("message"),
              HasSubstr("701"));
  EXPECT_EQ(finding("cudaLaunchKernel 701 k cudaLaunchKernel 0 k", 0).at("severity"), "warning");
  EXPECT_EQ(finding("cudaLaunchKernel 9 empty cudaLaunchKernel 0 k", 0).at("severity"), "warning");
  EXPECT_THAT(finding("cudaMalloc 2 - cudaMemcpy 1 - 1", 1).at("message"), HasSubstr("out of memory"));
  // libgomp asks for a variable that few programs have.
  EXPECT_EQ(loud_rules(probe("-- ./user cuModuleGetGlobal_v2 500 - 1", 1)), "");
}

TEST_F(UsersCode, AProgramThatNeverEndsIsStoppedWithItsChildren) {
  const Json report = probe("--timeout 2 -- bash -c 'trap \"\" TERM; sleep 500 & echo $! >pid; wait'", 1);
  EXPECT_EQ(loud_rules(report), "gpu-error");
  EXPECT_EQ(report.at("runs").at(0).at("status"), "timed-out");
  EXPECT_EQ(shell("grep -s 'State:.[RS]' /proc/$(cat pid)/status").out, "");
}

TEST_F(UsersCode, TheProgramGetsItsInputAndItsWordsUntouched) {
  const Json report = probe("-- sh -c 'cat; printf %s \"$1\"' - '$(touch no) --format' <<<fed", 4);
  EXPECT_EQ(report.at("runs").at(0).at("output"), "fed\n$(touch no) --format\n");
  EXPECT_THAT(shell("LD_LIBRARY_PATH=$PWD/driver accdoctor probe -v -- printf '\\033]0;x\\a'").out,
              Not(HasSubstr("\x1b")));
}

TEST_F(UsersCode, AMissingLibraryIsOneFinding) {
  run("object a -; shared a a.o; program a; gcc main.o -L. -la -o app");
  const Json report = probe("-- ./app", 1);
  EXPECT_EQ(report.at("findings").size(), 1);
  EXPECT_EQ(loud_rules(report), "library-not-found");
}

// These run GCC's real libgomp.
TEST_F(UsersCode, NamesTheCauseOfAHostFallback) {
  build_openacc();
  const Json asked = probe("-- env ACC_DEVICE_TYPE=host ./acc", 1);
  EXPECT_EQ(asked.at("findings").at(0).at("files"), Json{"./acc"});
  EXPECT_EQ(loud_rules(asked), "host-fallback");
  EXPECT_EQ(asked.at("findings").at(0).at("fixes").at(0).at("description"), "unset ACC_DEVICE_TYPE");
  // The loader stops at this file, wherever the real plugin is.
  run("mkdir own; : >own/libgomp-plugin-nvptx.so.1");
  const Json lacking = probe("-- ./acc", 1, "LD_LIBRARY_PATH=$PWD/own:$PWD/driver");
  EXPECT_EQ(loud_rules(lacking), "host-fallback");
  EXPECT_THAT(lacking.at("findings").at(0).at("details").dump(), HasSubstr("cannot load its GPU plugin"));
}

TEST_F(UsersCode, TheTraceLeavesAProgramWithLibgompAlone) {
  run("gcc -fopenmp -foffload-options=-misa=sm_80 -no-pie offload_main.c target_region.c -o omp");
  const Json report = probe("-- ./omp", 1, "OMP_TARGET_OFFLOAD=disabled");
  EXPECT_EQ(check_named(report, "run").at("status"), "pass");
  EXPECT_EQ(report.at("findings").at(0).at("fixes").at(0).at("description"), "unset OMP_TARGET_OFFLOAD");
}

TEST_F(UsersCode, HoldsThePredictionAgainstTheDevice) {
  REQUIRE_NVCC();
  run("nvcc -cudart shared -gencode arch=compute_80,code=sm_80 launcher.cu -o old; nvcc -arch=sm_90 -cubin "
      "launcher.cu -o fits.cubin");
  const Json agreed = probe("old", 1, "STAND_IN_LOAD=209");
  EXPECT_EQ(statuses(agreed), "images:fail static:fail");
  EXPECT_EQ(check_named(agreed, "images").at("missing_kernels"), Json{"_Z4fillv"});
  EXPECT_EQ(agreed.at("findings").size(), 1);
  EXPECT_TRUE(agreed.at("disagreements").empty());

  const Json refuted = probe("old", 0);
  EXPECT_EQ(loud_rules(refuted), "");
  EXPECT_THAT(refuted.at("disagreements").at(0), HasSubstr("predicts no-code-for-gpu"));
  EXPECT_THAT(probe("fits.cubin", 1, "STAND_IN_LOAD=209").at("disagreements").at(0),
              HasSubstr("does not predict"));
}

TEST_F(UsersCode, RelocatableCodeWithoutADeviceLinkDoesNotLoad) {
  REQUIRE_NVCC();
  run("nvcc -arch=sm_90 -Xcompiler -fPIC -dc kernel.cu; g++ -shared kernel.o -L$CUDA -lcudart "
      "-Wl,-rpath,$CUDA -o libk.so");
  const Json report = probe("libk.so --call advance", 1);
  EXPECT_EQ(statuses(report), "load:fail call:skipped images:skipped static:fail");
  EXPECT_EQ(loud_rules(report), "rdc-in-shared-object");
}

TEST_F(UsersCode, FixAppliesOnlyWhatTheProbeConfirms) {
  run(R"(compile e.c 'int entry(void) { cuInit(0); stand_in_call("cuLaunchKernel", 0, "k"); return cbrt(atof("0")); }'; echo old >libe.so)");
  const auto fix = [&](int status, const std::string& variables) {
    return json_of("fix",
                   "--probe --apply --cupti driver/libcuda.so.1 --call entry --returns int -- gcc -shared "
                   "e.o driver/libcuda.so.1 -Wl,-rpath,$PWD/driver -o libe.so",
                   status, "LD_LIBRARY_PATH=$PWD/driver " + variables);
  };
  EXPECT_EQ(fix(3, "STAND_IN_GPUS=0").at("probe").at("verdict"), "no-gpu");
  EXPECT_EQ(loud_rules(fix(1, "STAND_IN_FAULT=700").at("probe")), "gpu-error");
  EXPECT_EQ(read("libe.so"), "old\n");
  const Json confirmed = fix(0, "");
  EXPECT_EQ(statuses(confirmed.at("probe")),
            "build:skipped load:pass call:pass kernels:pass images:skipped static:pass");
  EXPECT_TRUE(confirmed.at("applied"));
  EXPECT_EQ(shell("ls -A | grep accdoctor").out, "");
}

}  // namespace

}  // namespace accdoctor
