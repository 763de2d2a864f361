#include "gpu/recipe.h"

#include "harness/probe_reports.h"

namespace accdoctor {
namespace {

class Recipe : public WithStandInDriver {
 protected:
  static std::string commands_of(const Json& report) {
    Words lines;
    for (const Json& run : report.at("runs")) lines.push_back(shell_join(run.at("arguments").get<Words>()));
    return join(lines, "\n");
  }
};

constexpr const char* kBuilt =
    "build:pass build:pass region:skipped pointer:skipped saxpy:skipped sort:skipped";

TEST_F(Recipe, BuildsOnALoginNodeAndRunsElsewhere) {
  REQUIRE_NVCC();
  const Json built =
      json_of("probe", "--recipe --lang fortran --gpu sm_90 --build-only 'my recipe'", 0, kNoGpu);
  EXPECT_EQ(statuses(built), kBuilt);
  run("mv 'my recipe' moved");
  EXPECT_EQ(loud_rules(check("--gpu sm_90 moved/recipe moved/librecipe.so")), "");
  EXPECT_TRUE(inspect("moved/librecipe.so").at("device_linked"));
  EXPECT_EQ(statuses(json_of("probe", "--run moved", 3, kNoGpu)),
            "region:skipped pointer:skipped saxpy:skipped sort:skipped");
}

TEST_F(Recipe, FixTriesItWithTheFlagsThatItProposes) {
  REQUIRE_NVCC();
  run("gcc -fopenacc -foffload-options=-misa=sm_80 -fPIC -c loop.c; nvcc -arch=sm_86 -Xcompiler -fPIC -dc "
      "-DENTRY=launch kernel.cu");
  const Json probed =
      json_of("fix", "--probe --build-only r -- g++ -shared loop.o kernel.o -o libboth.so", 0, kNoGpu)
          .at("probe");
  EXPECT_EQ(statuses(probed), kBuilt);
  EXPECT_THAT(commands_of(probed), testing::ContainsRegex("nvcc [^\n]*-arch=sm_86 [^\n]*kernels.cu"));
  EXPECT_THAT(commands_of(probed), testing::ContainsRegex("g\\+\\+ [^\n]*-fopenacc [^\n]*region.cpp"));
  EXPECT_TRUE(probed.at("notes").empty());
  EXPECT_EQ(load_errors("r/librecipe.so"), "");
}

// With the real libgomp, which has no GPU here and so gets the right numbers on the host.
TEST_F(Recipe, RightNumbersFromTheHostAreAFailure) {
  run("program advance; gcc -fopenacc -foffload-options=-misa=sm_80 -c loop.c");
  const Json fixed =
      json_of("fix", "--probe --gpu sm_90 --build-only r -- gcc main.o loop.o -o app", 0, kNoGpu);
  EXPECT_EQ(detail_of(fixed.at("probe"), "sort"), "the link has no CUDA");
  const Json report = probe("--run r", 1, "ACC_DEVICE_TYPE=host");
  EXPECT_EQ(statuses(report),
            "region:fail pointer:skipped saxpy:pass sort:skipped region:fail pointer:skipped saxpy:pass "
            "sort:skipped");
  EXPECT_EQ(report.at("findings").size(), 1);
  EXPECT_EQ(loud_rules(report), "host-fallback");
}

TEST_F(Recipe, FlagsThatLoseTheGpuCodeFailTheBuild) {
  REQUIRE_NVCC();
  const Json probed = json_of("probe", "--build-only r -- gcc -fopenacc -fuse-ld=lld main.o", 1, kNoGpu);
  EXPECT_EQ(loud_rules(probed), "no-offload-image");
  EXPECT_THAT(probe("--run r", 2).at("error").at("message"), HasSubstr("failed to build"));
}

// The stand-in is GCC behind NVHPC's flags, so this shows only which flags are given.
TEST_F(Recipe, GivesNvhpcItsOwnFlags) {
  write("nvc",
        "#!/bin/bash\nfor w; do [[ $w == -acc* || $w == -gpu=* ]] || words+=(\"$w\"); done; exec gcc "
        "\"${words[@]}\" -lgomp\n");
  run("chmod +x nvc; object a -");
  const Json probed =
      json_of("fix", "--probe --build-only r -- ./nvc -acc=gpu -gpu=cc80,managed -shared a.o -o liba.so", 0,
              kNoGpu)
          .at("probe");
  EXPECT_THAT(commands_of(probed), HasSubstr("./nvc -O2 -fPIC -acc=gpu -gpu=cc80,managed -c r/region.c"));
  EXPECT_THAT(commands_of(probed),
              HasSubstr("./nvc -shared -acc=gpu -gpu=cc80,managed r/recipe.o r/region.o"));
}

TEST_F(Recipe, AProbeMeansThatAGpuIsWanted) {
  run("program advance; gcc -fopenacc -foffload-options=-misa=sm_80 -c loop.c");
  const Json fixed = json_of("fix", "--probe -- gcc -fopenacc -fuse-ld=lld main.o loop.o", 3, kNoGpu);
  EXPECT_THAT(link_commands(fixed), testing::ElementsAre("gcc -fopenacc main.o loop.o"));
  EXPECT_THAT(probe("--recipe -- gfortran loop.o -lgomp", 2).at("error").at("message"),
              HasSubstr("-fopenacc"));
}

TEST_F(Recipe, LeavesOtherFoldersAlone) {
  run("mkdir mine empty damaged later; echo keep >mine/recipe.c; echo '{' >damaged/recipe.json; echo "
      "'{\"accdoctor_recipe\": 2}' >later/recipe.json");
  for (const char* arguments : {"--build-only mine", "--build-only damaged", "--build-only main.c",
                                "--run empty", "--run damaged", "--run later", "--run absent"})
    EXPECT_FALSE(probe(arguments, 2).at("error").at("file").is_null()) << arguments;
  EXPECT_EQ(read("mine/recipe.c"), "keep\n");
}

TEST(RecipeLink, KeepsTheToolchainsPartOfACommand) {
  const auto link = [](const std::string& given, bool shared) {
    return shell_join(
        link_with_flags_of(parse_command(shell_split(given), ""), {"r.o"}, shared, "out").words());
  };
  EXPECT_EQ(link("g++ -shared -pg -fopenacc a.o libb.a -lmine -L/c -lcudart "
                 "-Wl,-soname,x,-rpath,/c,--version-script=v -o x",
                 false),
            "g++ -fopenacc r.o -L/c -lcudart -Wl,-rpath,/c -o out");
  EXPECT_EQ(
      link("gcc -no-pie /n/acc_init_link_cuda.o a.c -u own /n/libacchost.so -Xlinker -rpath -Xlinker /n",
           true),
      "gcc -shared /n/acc_init_link_cuda.o r.o /n/libacchost.so -Xlinker -rpath -Xlinker /n -o out");
  EXPECT_EQ(link("nvcc -arch=sm_80 -Xcompiler -fopenacc,-shared a.o -lmine,cublas", false),
            "nvcc -arch=sm_80 -Xcompiler '\"-fopenacc\"' r.o -lcublas -o out");
}

}  // namespace

}  // namespace accdoctor
