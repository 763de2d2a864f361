#include "logs/run_output.h"

#include <gmock/gmock.h>

namespace accdoctor {
namespace {

using testing::ElementsAre;

// NVHPC's lines are replicas, after the formats in public reports.
TEST(RunOutput, ReadsNvhpcsTraceAndErrors) {
  const RunOutput output = read_run_output(
      "launch CUDA kernel  file=/src/heat.f90 function=step line=12 device=0 threadid=1 num_gangs=8\n"
      "Accelerator Fatal Error: call to cuStreamSynchronize returned error 700: Illegal address during "
      "kernel execution\n"
      " File: /src/tree.cpp\n Function: _Z5buildi:40\n Line: 52\n",
      false);
  EXPECT_THAT(output.kernels, ElementsAre("step_12_gpu"));
  ASSERT_EQ(output.errors.size(), 1);
  EXPECT_EQ(output.errors[0].cause(), ErrorCause::kernel_fault);
  EXPECT_EQ(output.errors[0].kernel, "_Z5buildi");
  EXPECT_EQ(output.errors[0].place, "/src/tree.cpp:52");
  EXPECT_THAT(output.own_text, testing::StartsWith("Accelerator"));
}

TEST(RunOutput, TakesLibgompsTraceOut) {
  const RunOutput output = read_run_output(
      "GOACC_parallel_keyed: mapnum=1\nLoading:\n---\n.version 7.0\nret;\n---\nLinking\nstep 1\n"
      "  nvptx_exec: kernel advance$_omp_fn$0: launch gangs=1, workers=1, vectors=32\n---\n",
      true);
  EXPECT_THAT(output.kernels, ElementsAre("advance$_omp_fn$0"));
  EXPECT_EQ(output.own_text, "step 1\n---\n");
}

TEST(RunOutput, KnowsEachCauseByItsWords) {
  for (const auto& [line, cause] :
       {std::pair{"libgomp: target function wasn't mapped", ErrorCause::no_offload_image},
        {"libgomp: TODO", ErrorCause::mixed_runtimes},
        {"Rebuild this file with -gpu=cc90 to use NVIDIA Tesla GPU 0", ErrorCause::no_code},
        {"\x1b[31mcudaErrorUnsupportedPtxVersion\x1b[0m\r", ErrorCause::ptx_too_new},
        {"libgomp: cuCtxCreate error: out of memory", ErrorCause::busy}}) {
    const RunOutput output = read_run_output(line, false);
    ASSERT_EQ(output.errors.size(), 1) << line;
    EXPECT_EQ(output.errors[0].cause(), cause) << line;
  }
  EXPECT_TRUE(read_run_output("call to H5Fopen returned error 2\nmesh reader: out of memory\nopen: invalid "
                              "argument\nunknown error",
                              false)
                  .errors.empty());
}

}  // namespace

}  // namespace accdoctor
