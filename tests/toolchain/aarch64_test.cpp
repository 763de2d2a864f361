#include "harness/sandbox.h"
#include "support/system.h"
#include "toolchains/loader_facts.h"

namespace accdoctor {
namespace {

class Aarch64 : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    if (!first_absent({"with-aarch64"}).empty()) GTEST_SKIP() << "needs tests/other-releases aarch64";
  }
};

TEST_F(Aarch64, ACrossLinkGetsItsOwnRuntimes) {
  run("aarch64-linux-gnu-gfortran -fopenacc -c heat.F90");
  const Json sound = confirm("-- aarch64-linux-gnu-gfortran -fopenacc heat.o -o app");
  EXPECT_EQ(sound.at("verdict"), "sound");
  EXPECT_THAT(sound.at("findings").dump(), HasSubstr("check it where it is to run"));
  for (const std::string driver : {"aarch64-linux-gnu-gcc", "clang-19 --target=aarch64-linux-gnu"}) {
    EXPECT_EQ(loud_rules(check("-- " + driver + " heat.o -o app")), "missing-runtime") << driver;
    run("rm -f app; accdoctor fix --apply -- " + driver + " heat.o -o app");
    EXPECT_THAT(shell("qemu-aarch64 app").out, HasSubstr("total heat: 500500")) << driver;
  }
}

TEST_F(Aarch64, ACrossLinkedLibraryIsHeldAgainstWhatTheLinkRead) {
  run("aarch64-linux-gnu-gfortran -fopenacc -fPIC -c heat.F90");
  const std::string link = "-- aarch64-linux-gnu-gfortran -shared heat.o -o libheat.so";
  EXPECT_EQ(loud_rules(confirm(link)), "missing-runtime");
  EXPECT_EQ(confirm(link + " -fopenacc").at("verdict"), "sound");
  // The file alone does not tell which libraries were meant.
  run("accdoctor fix --apply " + link);
  EXPECT_EQ(confirm("libheat.so").at("verdict"), "undecided");
}

TEST_F(Aarch64, TheLoaderSearchesTheFoldersThatTheModelDoes) {
  const std::string loader =
      shell("printf %s $(realpath $(aarch64-linux-gnu-gcc -print-file-name=ld-linux-aarch64.so.1))").out;
  run("aarch64-linux-gnu-gcc -DNAME=main function.c -o app; qemu-aarch64 -cpu neoverse-n1 -E LD_DEBUG=libs " +
      loader + " --inhibit-cache --library-path $PWD/lib --list ./app 2>searched || true");
  const auto searched = [&](const std::string& kind) {
    return split(
        shell(R"(grep -m1 -oP 'search path=\K\S+(?=\s+.')" + shell_join({kind}) + "')' searched | tr '\\n' :")
            .out,
        ':');
  };
  const Words variants = searched("--library-path");
  run("mkdir -p " + shell_join(variants));

  FileStore store;
  LoaderFacts facts(store.try_open(loader), Machine::aarch64);
  EXPECT_EQ(facts.variants_of(path("lib")), variants);
  Words folders = searched("system");
  std::erase_if(folders,
                [](const std::string& folder) { return matches("*/tls */aarch64 */atomics", folder); });
  EXPECT_EQ(facts.system_folders(), folders);
}

}  // namespace
}  // namespace accdoctor
