
#include <fmt/format.h>

#include "harness/sandbox.h"
#include "toolchains/cuda/gpu_errors.h"
#include "logs/messages.h"

namespace accdoctor {
namespace {

/// NVHPC's and PGI's texts are replicas, in the formats that public reports show.
struct Sample {
  std::string name;
  std::string text;
  std::string rules;
  Words mentions;
};

class LogText : public Sandbox, public testing::WithParamInterface<Sample> {
 protected:
  /// The findings, without where in the log they are.
  [[nodiscard]] Json findings_of(const std::string& text) const {
    write("log", text);
    Json report = json_of("check", "--log log", 1);
    EXPECT_EQ(loud_rules(report), GetParam().rules) << text;
    for (Json& finding : report.at("findings")) {
      finding.erase("log_line");
      finding.erase("location");
    }
    return report.at("findings");
  }
};

std::string each_line(const std::string& text, const std::string& before, const std::string& after = "") {
  std::string result;
  for (const std::string& line : split(text, '\n')) result += fmt::format("{}{}{}\n", before, line, after);
  return result;
}

TEST_P(LogText, GivesItsCauseHoweverItWasSaved) {
  const std::string& text = GetParam().text;
  const Json clean = findings_of(text);
  for (const std::string& words : GetParam().mentions) EXPECT_THAT(clean.dump(), HasSubstr(words));
  for (const std::string& variant :
       {"\ufeff" + each_line(text, "", "\r"),
        each_line(replaced(text, "error", "\x1b[01;31m\x1b[Kerror\x1b[m\x1b[K"), "\x1b[1m", "\x1b[0m"),
        each_line(text, "2026-03-04T05:06:07.1234567Z "), each_line(text, "[12:30:45] "),
        each_line(text, "#8 41.27 "), each_line(text, "[1,3]<stderr>:"), each_line(text, "12: "),
        each_line(text, "", "\n[ 40%] Building C object CMakeFiles/x.dir/x.c.o"),
        each_line(text, "", " \xff"),
        replaced(replaced(replaced(text, "`", "\u2018"), "'", "\u2019"), " ", "\u00a0")})
    EXPECT_EQ(findings_of(variant), clean) << variant;
}

INSTANTIATE_TEST_SUITE_P(
    Samples, LogText,
    testing::Values(
        Sample{"openacc_runtime",
               "libsum.so: undefined reference to `__pgi_uacc_enter'\nlibsum.so: undefined reference to "
               "`__pgi_uacc_launch'",
               "missing-runtime",
               {"libsum.so again", "-acc", "-dryrun"}},
        Sample{"run_together",
               "libsum.so: undefined reference to __pgi_uacc_enter' libsum.so: undefined reference to "
               "__pgi_uacc_launch'",
               "missing-runtime",
               {"__pgi_uacc_enter", "__pgi_uacc_launch"}},
        Sample{"bind_c",
               "libsum.so: undefined reference to `test_add_nf_'",
               "undefined-symbol",
               {"bind-c-kernel-name", "accdoctor libsum.so"}},
        Sample{"nordc",
               "ptxas fatal   : Unresolved extern function 'subw'",
               "external-call-without-rdc",
               {"subw"}},
        Sample{"host_pointer",
               "what():  radix_sort: failed on 2nd step: cudaErrorIllegalAddress: an illegal memory access "
               "was encountered",
               "gpu-error",
               {"missing-cuda-init"}},
        Sample{"pgi_support",
               "a.o: In function `main':\n/src/a.cpp:12: undefined reference to `__c_mcopy8'",
               "missing-runtime",
               {"-ccbin", R"("line":12)"}},
        Sample{"cudart",
               "pgc++ a.o -o app\na.o:(.text+0x1): undefined reference to `cudaMalloc'",
               "missing-runtime",
               {"-Mcuda"}},
        Sample{"old_cudart", "a.o:(.text+0x1): undefined reference to `__cudaPopCallConfiguration'",
               "toolkit-mismatch"},
        Sample{"not_pic",
               "/usr/bin/ld: k.o: relocation R_X86_64_32 against `.bss' can not be used when making a shared "
               "object; recompile with -fPIC",
               "not-pic",
               {"-Xcompiler -fPIC", "k.o"}},
        Sample{"npp",
               "nvlink error   : Undefined reference to 'nppiMulC_32f_C1R' in 'a.o'",
               "no-device-version",
               {"host_data"}},
        Sample{"acc_malloc",
               "nvlink error   : Undefined reference to 'acc_malloc' in 'libx.a:a.o' (target: sm_80)",
               "no-device-version",
               {"libx.a(a.o)", "deviceptr"}},
        Sample{
            "illegal_address",
            "Failing in Thread:1\nAccelerator Fatal Error: call to cuStreamSynchronize returned error 700: "
            "Illegal address during kernel execution\n File: /src/a.cpp\n Function: _Z4stepPf:30\n Line: 41",
            "gpu-error",
            {"step(float*)", "/src/a.cpp:41", "compute-sanitizer"}},
        Sample{"other_gpu",
               "Accelerator Fatal Error: This file was compiled: -acc=gpu -gpu=cc70\nRebuild this file with "
               "-gpu=cc90 to use NVIDIA Tesla GPU 0",
               "no-code-for-gpu",
               {"with -gpu=cc90"}},
        Sample{"never_registered",
               "Current file:     /src/a.cpp\n        function: _Z4stepPf\n        line:     41\nThis file "
               "was compiled: -acc=gpu -gpu=cc70 -gpu=cc80\nRebuild the application with -gpu=cc80 to use "
               "NVIDIA Tesla GPU 0",
               "missing-device-link",
               {"step(float*)", "will not help"}},
        Sample{"no_routine",
               "NVFORTRAN-S-1000-Call in OpenACC region to procedure 'flux' which has no acc routine "
               "information (a.f90: 7)\nNVFORTRAN-S-0155-Accelerator region ignored; see -Minfo messages  "
               "(a.f90)",
               "no-device-version",
               {"a.f90: calls flux", R"("line":7)"}},
        Sample{"must_have",
               "NVC++-S-1061-Procedures called in a compute region must have acc routine information - flux "
               "(a.c: 9)",
               "no-device-version",
               {"calls flux"}},
        Sample{"compiler_crash",
               "NVC++-F-0155-Compiler failed to translate accelerator region (see -Minfo messages): Device "
               "compiler exited with error status code (a.cpp: 1)",
               "compiler-failure"},
        Sample{
            "unknown_gpu", "nvc++-Error-Switch -ta with unknown keyword cc89", "toolkit-mismatch", {"cc89"}},
        Sample{"gcc_target",
               "ptxas fatal   : Value 'sm_35' is not defined for option 'gpu-name'",
               "toolkit-mismatch",
               {"-misa=sm_75"}},
        Sample{"gcc_maths", "unresolved symbol erff", "missing-library", {"-foffload-options=-lm"}},
        Sample{"newer_object", "nvlink fatal   : Input file 'libx.a:a.o' newer than toolkit (129 vs 120)",
               "toolkit-mismatch"},
        Sample{"arch",
               "nvlink warning : SM Arch ('sm_75') not found in 'b.o'\nnvlink error   : Undefined reference "
               "to '_Z1ff' in 'a.o'",
               "arch-mismatch",
               {"b.o: has no code for sm_75"}},
        Sample{"sdk_library",
               "./app: error while loading shared libraries: libacchost.so: cannot open shared object file: "
               "No such file or directory",
               "library-not-found",
               {"./app: needs libacchost.so", "compilers/lib"}},
        Sample{
            "version",
            "ImportError: /lib/libstdc++.so.6: version `GLIBCXX_3.4.32' not found (required by /env/ext.so)",
            "library-not-found",
            {"/env/ext.so: needs version GLIBCXX_3.4.32"}},
        Sample{"sdk_openmp",
               "ImportError: /sdk/compilers/lib/libgomp.so.1: undefined symbol: __pgi_nvomp_drain_async",
               "mixed-runtimes"},
        Sample{"ctypes",
               "AttributeError: ./libadd.so: undefined symbol: add",
               "undefined-symbol",
               {"does not export add", "extern"}},
        Sample{
            "no_plugin", "libgomp: device type nvidia not supported", "gpu-error", {"libgomp-plugin-nvptx"}},
        Sample{"no_code", "No CUDA device code available", "no-offload-image", {"No CUDA device code"}},
        Sample{"maths",
               "ld: /tmp/ccEnyxn0.o:(.text+0x1): undefined reference to `cos'",
               "undefined-symbol",
               {"add -lm", "with -c"}},
        Sample{"fortran_runtime",
               "ld: a.o: undefined reference to `pgf90_alloc04'",
               "missing-runtime",
               {"-fortranlibs"}},
        Sample{"cxx_routine",
               "NVC++-S-1061-Procedures called in a compute region must have acc routine information - "
               "bar(int, float) (a.cpp: 3)",
               "no-device-version",
               {"calls bar(int, float) in"}},
        Sample{"after_ptxas",
               "ptxas fatal   : Unresolved extern function 'subw'\nPGF90-F-0155-Compiler failed to translate "
               "accelerator region (see -Minfo messages): Device compiler exited with error status code "
               "(t.f90: 1)",
               "external-call-without-rdc"},
        Sample{"libgomp", "libgomp: TODO", "mixed-runtimes"},
        Sample{"string_abi",
               "OSError: ./ext.so: undefined symbol: _ZN4core3addERKSs",
               "undefined-symbol",
               {"_GLIBCXX_USE_CXX11_ABI"}},
        Sample{"rdc_at_load",
               "OSError: ./libk.so: undefined symbol: __cudaRegisterLinkedBinary_1fe87472_4_k_cu_ea01a57a",
               "rdc-in-shared-object"},
        Sample{"stale",
               "ld: dlink.o: in function `f':\nlink.stub:(.text+0xb2): undefined reference to "
               "`__fatbinwrap_1fe87472_4_k_cu_ea01a57a'",
               "missing-device-link",
               {"out of date"}},
        Sample{"archive_member",
               "ld.lld: error: undefined symbol: _gfortran_st_write\n>>> referenced by io.f90:3 "
               "(/src/io.f90:3)\n>>>               io.o:(report_) in archive libio.a",
               "missing-runtime",
               {"libio.a(io.o)", "/src/io.f90"}}),
    [](const auto& tested) { return tested.param.name; });

using Logs = Sandbox;

TEST_F(Logs, WhatIsNotRecognisedIsNotCalledHealthy) {
  for (const char* text :
       {"", "gcc main.o -o app\n[100%] Built target app\n",
        "a.c:3:1: error: expected ';'\nmake: *** [Makefile:2: a.o] Error 1\n",
        "a.cu:9:5: warning: unused\n    9 |   if (status == cudaErrorNoDevice) return\n   "
        " case cudaErrorIllegalAddress:\n",
        "[ RUN      ] Errors.cudaErrorIllegalAddress\n[       OK ] Errors.cudaErrorIllegalAddress (0 ms)\n",
        "ld: t.o: warning: relocation against `__offload_vars_end' in read-only section "
        "`.rodata'\nSegmentation fault\n",
        "unable to open mca_btl_x: libx.so.1: cannot open shared object file: No such "
        "file or directory (ignored)\n"}) {
    write("log", text);
    EXPECT_THAT(json_of("check", "--log log", 2).dump(), HasSubstr("recognised")) << text;
  }
  EXPECT_THAT(json_of("check", "--log $(command -v accdoctor)", 2).dump(), HasSubstr("not a log"));
}

TEST_F(Logs, APipeOfManyRanksGivesOneFinding) {
  const Outcome outcome = shell(
      "(seq 50000; head -c 8000000 /dev/zero | tr '\\0' x; echo; seq -f '%g: libgomp: TODO' 64) | "
      "accdoctor");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("line 50002 of standard input"));
  EXPECT_THAT(outcome.out, HasSubstr("1 error."));
}

TEST_F(Logs, TheReportDoesNotReplaceTheLog) {
  write("log", "libgomp: TODO\n");
  EXPECT_EQ(shell("accdoctor --log log --output log").status, 2);
  EXPECT_EQ(shell("accdoctor --output log <log").status, 2);
  EXPECT_EQ(read("log"), "libgomp: TODO\n");
}

TEST(LogCues, AreLongEnoughForTheFilter) {
  for (const Words& cues : {message_cues(), gpu_error_cues()}) {
    for (const std::string& cue : cues) {
      EXPECT_GE(cue.size(), 7) << cue;
      EXPECT_GE(cue.find('\''), 7) << cue;
    }
  }
}

}  // namespace
}  // namespace accdoctor
