#include "harness/link_case.h"

namespace accdoctor {
namespace {

std::vector<LinkCase> gpu_cases() {
  return {
      {.name = "older_machine_code",
       .build = "nvcc -gencode arch=compute_80,code=sm_80 -c launcher.cu",
       .link = "nvcc  launcher.o -o app",
       .rules = "no-code-for-gpu",
       .mentions = {"sm_80", "code=sm_90", "_Z4fillv"},
       .also_finished = true,
       .options = "--gpu sm_90"},
      {.name = "newer_gpu",
       .build = "nvcc -arch=sm_100 -c launcher.cu",
       .link = "nvcc  launcher.o -o app",
       .rules = "no-code-for-gpu",
       .also_finished = true,
       .options = "--gpu sm_90"},
      {.name = "specific_ptx_on_a_later_gpu",
       .build = "nvcc -gencode arch=compute_90a,code=compute_90a -c launcher.cu",
       .link = "nvcc  launcher.o -o app",
       .rules = "no-code-for-gpu",
       .also_finished = true,
       .options = "--gpu 10.0"},
      {.name = "one_of_two_gpus",
       .build = "nvcc -gencode arch=compute_90,code=sm_90 -c launcher.cu",
       .link = "nvcc  launcher.o -o app",
       .rules = "no-code-for-gpu",
       .mentions = {"sm_80"},
       .also_finished = true,
       .options = "--gpu cc90 --gpu sm_80"},
      {.name = "relocatable_code_for_another_gpu",
       .build = "nvcc -gencode arch=compute_80,code=sm_80 -dc -DCALLS=damp launcher.cu damp.cu",
       .link = "nvcc -arch=sm_90 launcher.o damp.o -o app",
       .rules = "no-code-for-gpu",
       .also_finished = true,
       .options = "--gpu sm_90"},
      {.name = "relocatable_ptx_for_a_later_gpu",
       .build = "nvcc -arch=sm_100 -dc -DCALLS=damp launcher.cu damp.cu",
       .link = "nvcc -arch=sm_90 launcher.o damp.o -o app",
       .rules = "no-code-for-gpu",
       .also_finished = true,
       .options = "--gpu sm_90"},
      {.name = "callee_for_another_gpu",
       .build = "nvcc -gencode arch=compute_90,code=sm_90 -dc -DCALLS=damp launcher.cu; nvcc -gencode "
                "arch=compute_80,code=sm_80 -dc damp.cu",
       .link = "nvcc launcher.o damp.o -o app",
       .rules = "no-code-for-gpu",
       .also_finished = true,
       .options = "--gpu sm_90"},
      {.name = "healthy_unused_function_for_another_gpu",
       .build = "nvcc -arch=sm_90 -dc launcher.cu; nvcc -gencode arch=compute_80,code=sm_80 -dc damp.cu",
       .link = "nvcc -arch=sm_90 launcher.o damp.o -o app",
       .options = "--gpu sm_90"},
      {.name = "ptx_for_an_older_driver",
       .build = "nvcc -arch=compute_80 -c launcher.cu",
       .link = "nvcc  launcher.o -o app",
       .rules = "ptx-too-new",
       .mentions = {"CUDA 11.8"},
       .also_finished = true,
       .options = "--gpu sm_90 --driver-version 520.61.05"},
      {.name = "ptx_alone_without_a_gpu",
       .build = "nvcc -arch=compute_80 -c launcher.cu",
       .link = "nvcc  launcher.o -o app",
       .rules = "ptx-too-new",
       .also_finished = true,
       .options = "--driver-version 11.8"},
      {.name = "healthy_older_ptx",
       .build = "nvcc -arch=sm_80 -c launcher.cu",
       .link = "nvcc  launcher.o -o app",
       .options = "--gpu sm_90"},
      {.name = "healthy_specific_code",
       .build = "nvcc -gencode arch=compute_90a,code=sm_90a -c launcher.cu",
       .link = "nvcc  launcher.o -o app",
       .options = "--gpu sm_90"},
      {.name = "healthy_specific_ptx",
       .build = "nvcc -gencode arch=compute_90a,code=compute_90a -c launcher.cu",
       .link = "nvcc  launcher.o -o app",
       .options = "--gpu sm_90"},
      {.name = "healthy_later_gpu_of_the_family",
       .build = "nvcc -gencode arch=compute_80,code=sm_80 -c launcher.cu",
       .link = "nvcc  launcher.o -o app",
       .options = "--gpu 8.9"},
      {.name = "runtime_too_new_for_the_driver",
       .build = "nvcc -arch=sm_90 -c launcher.cu",
       .link = "nvcc  launcher.o -o app",
       .rules = "toolkit-mismatch",
       .mentions = {"cuda-compat"},
       .also_finished = true,
       .options = "--gpu sm_90 --driver-version 11.8"},
      {.name = "healthy_linked_at_load_time",
       .build = "nvcc -gencode arch=compute_90,code=sm_90 -dc -DCALLS=damp launcher.cu damp.cu",
       .link = "nvcc  launcher.o damp.o -o app",
       .options = "--gpu sm_90"},
      {.name = "ptx_compiled_by_nvlink_is_not_too_new",
       .build = "nvcc -arch=compute_80 -dc -DCALLS=damp launcher.cu damp.cu",
       .link = "nvcc -arch=sm_90 launcher.o damp.o -o app",
       .rules = "toolkit-mismatch",
       .options = "--gpu sm_90 --driver-version 11.8"},
      {.name = "healthy_file_without_kernels",
       .build = "nvcc -arch=sm_90 -c launcher.cu; nvcc -gencode arch=compute_80,code=sm_80 -c damp.cu",
       .link = "nvcc launcher.o damp.o -o app",
       .options = "--gpu sm_90"},
      {.name = "library_for_another_gpu",
       .build = "program advance; nvcc -gencode arch=compute_80,code=sm_80 -shared -Xcompiler -fPIC "
                "kernel.cu -o libk.so",
       .link = "gcc main.o -lk -L. -Wl,-rpath,$PWD -o app",
       .rules = "no-code-for-gpu",
       .mentions = {"libk.so"},
       .also_finished = true,
       .options = "--gpu sm_90"},
      {.name = "gcc_target_above_the_gpu",
       .build = "program advance; gcc -c -fopenacc -foffload-options=-misa=sm_80 loop.c",
       .link = "gcc -fopenacc -foffload-options=-misa=sm_80 main.o loop.o -o app",
       .rules = "no-code-for-gpu",
       .also_finished = true,
       .options = "--gpu sm_70"},
      {.name = "offload_switched_off",
       .build = "program advance; gcc -c -fopenacc -foffload-options=-misa=sm_80 loop.c",
       .link = "gcc -fopenacc -foffload-options=-misa=sm_80 -foffload=disable main.o loop.o -o app",
       .rules = "no-offload-image",
       .relinks = true,
       .also_finished = true,
       .options = "--gpu sm_90"},
      {.name = "offload_lost_to_mold",
       .build = "program advance; gcc -c -fopenacc -foffload-options=-misa=sm_80 loop.c",
       .link = "gcc -fopenacc -foffload-options=-misa=sm_80 -fuse-ld=mold main.o loop.o -o app",
       .rules = "no-offload-image",
       .relinks = true,
       .also_finished = true,
       .options = "--gpu sm_90"},
      {.name = "static_offload",
       .build = "program advance; gcc -c -fopenacc -foffload-options=-misa=sm_80 loop.c",
       .link = "gcc -static -fopenacc -foffload-options=-misa=sm_80 main.o loop.o -o app",
       .rules = "static-link",
       .relinks = true,
       .options = "--gpu sm_90"},
      {.name = "healthy_lto_switched_on_again",
       .build = "program advance; gcc -c -fopenacc loop.c",
       .link = "gcc -fopenacc -foffload-options=-misa=sm_80 -fno-lto -flto main.o loop.o -o app",
       .options = "--gpu sm_90"},
      {.name = "healthy_host_build",
       .build = "program advance; gcc -c -fopenacc loop.c",
       .link = "gcc -fopenacc -foffload=disable main.o loop.o -o app",
       .mentions = {"meant for the host"}},
      {.name = "offload_data_alone",
       .build = "program a; object a -; compile d.c $'int n;\\n#pragma acc declare create(n)' -fopenacc "
                "-foffload-options=-misa=sm_80",
       .link = "gcc -fopenacc -foffload-options=-misa=sm_80 -Wl,--as-needed main.o a.o d.o -o app",
       .real = Real::link_fails,
       .complaint = "GOMP_offload_register_ver",
       .rules = "link-order",
       .relinks = true},
      {.name = "offload_table_in_read_only_data",
       .build = "program advance; gcc -c -fopenacc -foffload-options=-misa=sm_80 loop.c",
       .link = "gcc -fopenacc -foffload-options=-misa=sm_80 -Wl,-z,text main.o loop.o -o app",
       .real = Real::link_fails,
       .complaint = "read-only segment",
       .rules = "not-pic",
       .relinks = true},
  };
}

INSTANTIATE_TEST_SUITE_P(Gpu, RealLink, testing::ValuesIn(gpu_cases()), case_name);

using GpuOptions = Sandbox;

TEST_F(GpuOptions, ObjectsAreJudgedAloneAndALinkedFileAsAWhole) {
  REQUIRE_NVCC();
  run("nvcc -arch=sm_90 -c launcher.cu; nvcc -gencode arch=compute_80,code=sm_80 -c kernel.cu; nvcc "
      "launcher.o kernel.o -o app");
  const Json objects = check("--gpu sm_90 launcher.o kernel.o");
  EXPECT_EQ(objects.at("findings").at(0).at("files"), Json{"kernel.o"});
  EXPECT_EQ(loud_rules(objects), "no-code-for-gpu");
  const Json program = check("--gpu sm_90 app");
  EXPECT_EQ(loud_rules(program), "no-code-for-gpu");
  EXPECT_EQ(program.at("findings").at(0).at("symbols"), objects.at("findings").at(0).at("symbols"));
}

TEST_F(GpuOptions, ALibraryThatChoosesByGpuIsNormal) {
  REQUIRE_NVCC();
  run("for n in 75 80 89 90 90a; do echo \"__global__ void k$n() {}\" >k$n.cu; nvcc -gencode "
      "arch=compute_$n,code=sm_$n "
      "-Xcompiler -fPIC -c k$n.cu; done; nvcc -shared k75.o k80.o k89.o k90.o -o libmany.so; "
      "nvcc -shared k80.o k90a.o -o libspecial.so");
  for (const std::string library : {"libmany.so", "libspecial.so"}) {
    EXPECT_EQ(check("--gpu sm_80 " + library).at("findings"), Json::array());
    EXPECT_THAT(check("--verbose --gpu sm_80 " + library).dump(),
                HasSubstr("some device code that does not run"));
  }
}

TEST_F(GpuOptions, NoFixAsksForWhatNvccCannotBuild) {
  REQUIRE_NVCC();
  run("nvcc -gencode arch=compute_80,code=sm_80 -c kernel.cu");
  for (const auto& [gpu, toolkit] : {std::pair("sm_35", "an older"), std::pair("sm_250", "a newer")}) {
    const Json fixes = check(std::string("kernel.o --gpu ") + gpu).at("findings").at(0).at("fixes");
    ASSERT_EQ(fixes.size(), 1);
    EXPECT_EQ(fixes.at(0).at("kind"), "environment");
    EXPECT_THAT(fixes.at(0).at("description"), HasSubstr(toolkit));
  }
}

TEST_F(GpuOptions, InspectShowsTheImageThatEachGpuTakes) {
  REQUIRE_NVCC();
  run("nvcc -arch=sm_80 -c kernel.cu");
  const Json file = inspect("--gpu sm_75,sm_86,sm_90 kernel.o");
  ASSERT_EQ(file.at("images").size(), 2);
  for (const Json& image : file.at("images")) {
    EXPECT_EQ(image.at("taken_by"), Json{image.at("format") == "cubin" ? "sm_86" : "sm_90"});
  }
}

TEST_F(GpuOptions, NonsenseIsRefused) {
  run("object a -");
  for (const std::string option : {"--gpu H100", "--gpu sm_", "--gpu 9", "--driver-version new",
                                   "--driver-version 200.1", "--no-exec --gpu native"}) {
    const Outcome outcome = shell("accdoctor a.o " + option);
    EXPECT_EQ(outcome.status, 2) << option;
    EXPECT_THAT(outcome.err, HasSubstr(option.substr(option.rfind("--"))));
  }
}

}  // namespace

}  // namespace accdoctor
