#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "toolchains/cuda/cuda.h"
#include "toolchains/gnu/gnu.h"
#include "toolchains/host_driver.h"
#include "toolchains/llvm/llvm.h"
#include "toolchains/nvhpc/flags.h"
#include "toolchains/nvhpc/nvhpc.h"
#include "toolchains/wrappers/wrappers.h"

namespace accdoctor {
namespace {

using namespace runtime_ids;

TEST(Toolchain, DriversByName) {
  for (const auto& [program, kind] : {std::pair{"/usr/bin/x86_64-linux-gnu-g++-12", &drivers::gcc},
                                      {"flang-new-19", &drivers::clang},
                                      {"mpif90.mpich", &drivers::mpi},
                                      {"pgf90", &drivers::nvhpc},
                                      {"bin/nvcc", &drivers::nvcc}}) {
    EXPECT_EQ(identify_driver(program).value_or(Driver{}).program, program);
    EXPECT_EQ(identify_driver(program).value_or(Driver{}).kind, kind);
  }
  for (const char* program : {"h5pfc", "gcc-ar", "not-gcc", "-", ""})
    EXPECT_FALSE(identify_driver(program)) << program;
}

TEST(Toolchain, SharedNamesFollowTheCompiler) {
  EXPECT_EQ(runtime_of("acc_init", false), &runtime(gcc_openacc));
  EXPECT_EQ(runtime_of("acc_init", true), &runtime(nvhpc_openacc));
  for (const char* own : {"__c_mesh_MOD_read", "__fd_solver_MOD_step_2", "ftn_helper", "acc_forces"})
    EXPECT_EQ(runtime_of(own, false), nullptr) << own;
}

TEST(Toolchain, TargetsAreSpelledForTheRelease) {
  const std::vector<Arch> archs{{60}, {70}};
  EXPECT_EQ(join(NvhpcSpelling(Version{20, 7}).flags({nvhpc_openacc, nvhpc_cuda}, archs), " "),
            "-acc -cuda -gpu=cc60,cc70");
  EXPECT_EQ(join(NvhpcSpelling(Version{20, 1}).flags({nvhpc_openacc, nvhpc_cuda}, archs), " "),
            "-acc -ta=tesla:cc60,cc70 -Mcuda");
  EXPECT_EQ(join(NvhpcSpelling(Version{19, 10}).flags({nvhpc_cuda}, archs), " "), "-Mcuda=cc60,cc70");
}

TEST(Toolchain, NvccTargets) {
  const auto targets = [](const std::string& options) {
    return read_nvlink_step(parse_arguments(Tool::nvcc, split(options, ' '))).archs;
  };
  EXPECT_THAT(targets("-arch sm_80 --gpu-architecture=sm_90a"), testing::ElementsAre(Arch{90, 'a'}));
  EXPECT_THAT(
      targets("--generate-code=arch=compute_80,code=[compute_80,sm_80] -gencode arch=compute_86,code=sm_89"),
      testing::ElementsAre(Arch{80}, Arch{89}));
  EXPECT_THAT(targets("-arch=native"), testing::IsEmpty());
}

}  // namespace
}  // namespace accdoctor
