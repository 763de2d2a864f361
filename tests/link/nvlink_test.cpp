#include "harness/link_case.h"

namespace accdoctor {
namespace {

std::vector<LinkCase> nvlink_cases() {
  return {
      {.name = "other_result",
       .build = "program advance; nvcc -arch=sm_80 -dc -DCALLS=damp kernel.cu; compile d.cu '__device__ "
                "double damp(float x) { return x; }'",
       .link = "nvcc -arch=sm_80 main.o kernel.o d.o -o app",
       .real = Real::link_fails,
       .complaint = "Prototype doesn't match",
       .rules = "device-declaration-mismatch",
       .mentions = {"returns 4 bytes", "returns 8 bytes"}},
      {.name = "other_parameters_in_ptx",
       .build = "program advance; nvcc -arch=compute_80 -dc -DCALLS_C=damp kernel.cu; compile d.cu 'struct P "
                "{ float x, y, z; }; extern \"C\" __device__ float damp(P p) { return p.x; }'",
       .link = "nvcc -arch=sm_80 main.o kernel.o d.o -o app",
       .real = Real::link_fails,
       .complaint = "Prototype doesn't match",
       .rules = "device-declaration-mismatch",
       .mentions = {"a structure of 12 bytes"}},
      {.name = "other_memory_space",
       .build = "program advance; nvcc -arch=sm_80 -dc -DREADS=4 kernel.cu; compile d.cu '__constant__ float "
                "limits[4];'",
       .link = "nvcc -arch=sm_80 main.o kernel.o d.o -o app",
       .real = Real::link_fails,
       .complaint = "Memory space",
       .rules = "device-declaration-mismatch",
       .mentions = {"__constant__"}},
      {.name = "kernel_for_a_function",
       .build = "program advance; nvcc -arch=sm_80 -dc -DCALLS=damp kernel.cu; compile d.cu '__global__ void "
                "damp(float) {}'",
       .link = "nvcc -arch=sm_80 main.o kernel.o d.o -o app",
       .real = Real::link_fails,
       .complaint = "__global__",
       .rules = "device-declaration-mismatch",
       .mentions = {"not called"}},
      {.name = "device_runtime_switched_off",
       .build = "program advance; nvcc -arch=sm_80 -dc nested_launch.cu",
       .link = "nvcc -arch=sm_80 -cudadevrt none main.o nested_launch.o -o app",
       .real = Real::link_fails,
       .complaint = "__cudaCDP",
       .rules = "missing-runtime",
       .relinks = true},
      {.name = "dead_call_brings_the_device_runtime",
       .build = "program advance; nvcc -arch=sm_80 -dc  kernel.cu; nvcc -arch=sm_80 -dc dead_call.cu",
       .link = "g++ main.o kernel.o dead_call.o -L$CUDA -lcudart_static -o app",
       .real = Real::link_fails,
       .complaint = "__cudaRegisterLinkedBinary",
       .rules = "missing-device-link",
       .mentions = {"-lcudadevrt"},
       .relinks = true},
      {.name = "thin_archive_elsewhere",
       .build = "program advance; object advance -; mkdir lib; ar rcsT lib/liba.a advance.o",
       .link = "nvcc main.o lib/liba.a -o app",
       .real = Real::link_fails,
       .complaint = "nvlink fatal",
       .rules = "library-not-found",
       .mentions = {"thin archive"}},
      {.name = "device_link_names_thin_members",
       .build = "program advance; nvcc -arch=sm_80 -dc  kernel.cu; mkdir lib; ar rcsT lib/libk.a kernel.o",
       .link = "g++ main.o lib/libk.a -L$CUDA -lcudart_static -o app",
       .real = Real::link_fails,
       .complaint = "__cudaRegisterLinkedBinary",
       .rules = "missing-device-link",
       .relinks = true},
      {.name = "whole_archive_hidden_from_nvlink",
       .build = "program advance; nvcc -arch=sm_80 -dc -DCALLS=damp kernel.cu damp.cu; archive d damp.o",
       .link = "nvcc -arch=sm_80 main.o kernel.o -Xlinker --whole-archive,libd.a,--no-whole-archive -o app",
       .real = Real::link_fails,
       .rules = "missing-device-link",
       .relinks = true},
      {.name = "module_data_of_an_nvfortran_replica",
       .build = "program advance; nvcc -arch=sm_80 -dc -DREADS=4 -Dlimits=_grid_16 kernel.cu; object grid_ -",
       .link = "nvcc -arch=sm_80 main.o kernel.o grid_.o -o app",
       .real = Real::link_fails,
       .complaint = "_grid_16",
       .rules = "no-device-version",
       .mentions = {"!$acc declare create", "grid_.o"}},
      {.name = "plain_and_family_code",
       .build = "program advance; nvcc -arch=sm_100 -dc -DCALLS=damp kernel.cu; nvcc -gencode "
                "arch=compute_100f,code=sm_100f -dc damp.cu",
       .link = "g++ main.o kernel.o damp.o -L$CUDA -lcudart_static -o app",
       .real = Real::link_fails,
       .rules = "missing-device-link",
       .relinks = true},
      {.name = "copy_of_a_module",
       .build = "program advance; nvcc -arch=sm_80 -dc kernel.cu; compile e.cu 'static __global__ void k() "
                "{}'; cp e.o f.o; archive e e.o f.o",
       .link = "nvcc -arch=sm_80 main.o kernel.o libe.a -o app",
       .real = Real::link_fails,
       .complaint = "redefinition",
       .rules = "duplicate-device-symbol",
       .mentions = {"is a copy"}},
      {.name = "warning_as_error",
       .build = "program advance; nvcc -gencode arch=compute_80,code=sm_80 -dc kernel.cu",
       .link = "nvcc -arch=sm_90 -Xnvlink -Werror main.o kernel.o -o app",
       .real = Real::link_fails,
       .complaint = "SM Arch",
       .rules = "arch-mismatch",
       .mentions = {"if it need not run on"}},
      {.name = "every_target",
       .build =
           "program advance; nvcc -arch=compute_75 -dc -DCALLS=damp kernel.cu; nvcc -arch=sm_90 -dc damp.cu",
       .link = "nvcc -arch=all-major main.o kernel.o damp.o -o app",
       .real = Real::link_fails,
       .complaint = "Undefined reference",
       .rules = "arch-mismatch",
       .mentions = {"if it need not run on"}},
      {.name = "specific_ptx_for_the_plain_target",
       .build = "program advance; nvcc -arch=compute_75 -dc -DCALLS=damp kernel.cu; nvcc -gencode "
                "arch=compute_90a,code=compute_90a -dc damp.cu",
       .link = "nvcc -arch=sm_90 main.o kernel.o damp.o -o app",
       .real = Real::link_fails,
       .complaint = "Undefined reference",
       .rules = "arch-mismatch",
       .relinks = true},
      {.name = "specific_code_for_its_family",
       .build = "program advance; nvcc -arch=compute_75 -dc -DCALLS=damp kernel.cu; nvcc -gencode "
                "arch=compute_100a,code=sm_100a -dc damp.cu",
       .link = "nvcc -arch=sm_103 main.o kernel.o damp.o -o app",
       .real = Real::link_fails,
       .complaint = "Undefined reference",
       .rules = "arch-mismatch",
       .mentions = {"if it need not run on"}},
      {.name = "family_ptx_for_another_family",
       .build = "program advance; nvcc -arch=compute_75 -dc -DCALLS=damp kernel.cu; nvcc -gencode "
                "arch=compute_100f,code=compute_100f -dc damp.cu",
       .link = "nvcc -arch=sm_120 main.o kernel.o damp.o -o app",
       .real = Real::link_fails,
       .complaint = "Undefined reference",
       .rules = "arch-mismatch",
       .mentions = {"if it need not run on"}},
      {.name = "code_for_a_gpu_that_stands_alone",
       .build = "program advance; nvcc -arch=compute_75 -dc -DCALLS=damp kernel.cu; nvcc -gencode "
                "arch=compute_80,code=sm_80 -dc damp.cu",
       .link = "nvcc -arch=sm_88 main.o kernel.o damp.o -o app",
       .real = Real::link_fails,
       .complaint = "Undefined reference",
       .rules = "arch-mismatch",
       .mentions = {"if it need not run on"}},
      {.name = "healthy_specific_code_for_the_plain_target",
       .build = "program advance; nvcc -arch=compute_75 -dc -DCALLS=damp kernel.cu; nvcc -gencode "
                "arch=compute_90a,code=sm_90a -dc damp.cu",
       .link = "nvcc -arch=sm_90 main.o kernel.o damp.o -o app"},
      {.name = "healthy_family_code",
       .build = "program advance; nvcc -arch=compute_75 -dc -DCALLS=damp kernel.cu; nvcc -gencode "
                "arch=compute_100f,code=sm_100f -dc damp.cu",
       .link = "nvcc -arch=sm_103a main.o kernel.o damp.o -o app"},
      {.name = "healthy_same_sizes",
       .build = "program advance; nvcc -arch=sm_80 -dc -DCALLS_C=damp kernel.cu; compile d.cu 'extern \"C\" "
                "__device__ int damp(short x) { return x; }'",
       .link = "nvcc -arch=sm_80 main.o kernel.o d.o -o app"},
      {.name = "healthy_library_for_nvlink_alone",
       .build = "program advance; nvcc -arch=sm_80 -dc -DCALLS=damp kernel.cu; nvcc -arch=sm_80 -dc damp.cu; "
                "archive d damp.o",
       .link = "nvcc -arch=sm_80 main.o kernel.o -Xnvlink -L.,-ld -Xlinker libd.a -o app"},
      {.name = "healthy_kernel_left_out",
       .build = "program advance; nvcc -arch=sm_80 -dc -DCALLS=gone kernel.cu",
       .link = "nvcc -arch=sm_80 main.o kernel.o -Xnvlink -kernels-used=other -o app"},
      {.name = "healthy_lto_objects_with_ptx",
       .build = "program advance; nvcc -arch=sm_80 -dlto -dc -DCALLS=damp kernel.cu damp.cu",
       .link = "nvcc -arch=sm_80 main.o kernel.o damp.o -o app"},
  };
}

INSTANTIATE_TEST_SUITE_P(Nvlink, RealLink, testing::ValuesIn(nvlink_cases()), case_name);

class BareNvlink : public Sandbox {
 protected:
  /// The real nvlink must fail exactly if there are rules, and must accept the repair.
  void expect(const std::string& words, const std::string& rules, bool relinks = false) const {
    const Json report = check("-- nvlink " + words + " -o all.cubin");
    EXPECT_EQ(loud_rules(report), rules) << words;
    EXPECT_EQ(shell("nvlink " + words + " -o all.cubin").status == 0, rules.empty()) << words;
    ASSERT_EQ(link_commands(report).size(), relinks ? 1 : 0) << words;
    if (relinks) run(link_commands(report).front());
  }
};

TEST_F(BareNvlink, IsJudged) {
  REQUIRE_NVCC();
  run("nvcc -arch=sm_80 -dc -DCALLS=damp kernel.cu damp.cu nested_launch.cu; archive d damp.o;"
      "nvcc -arch=sm_80 -rdc=true -cubin damp.cu");
  expect("-arch=sm_80 kernel.o damp.cubin", "");
  expect("--arch sm_80 -m64 -cpu-arch X86_64 kernel.o --library-path . --library d -lnone", "");
  expect("-arch=sm_80 -r kernel.o --host-ccbin /usr/bin/gcc", "");
  EXPECT_EQ(loud_rules(check("--gpu sm_90 -- nvlink -arch=sm_80 kernel.o damp.o")), "no-code-for-gpu");
  expect("-arch=sm_80 kernel.o", "undefined-device-symbol");
  expect("-arch=sm_90 damp.cubin", "arch-mismatch");
  expect("-arch=sm_80 nested_launch.o", "missing-runtime", true);
}

TEST_F(BareNvlink, LtoCodeNeedsItsFlag) {
  REQUIRE_NVCC();
  // nvlink looks for the optimiser in a lib64 folder, which not every toolkit's layout has in its place.
  run("nvcc -arch=sm_80 -dc -DCALLS=damp kernel.cu; nvcc -gencode arch=compute_80,code=lto_80 -dc damp.cu;"
      "mkdir -p nvvm/lib64; ln -s $(find -L $CUDA $CUDA/../nvvm -name libnvvm.so | head -1) nvvm/lib64");
  expect("-arch=sm_80 kernel.o damp.o", "lto-mismatch");
  expect("-arch=sm_80 -nvvmpath=nvvm kernel.o damp.o", "lto-mismatch", true);
}

}  // namespace

}  // namespace accdoctor
