#include "harness/link_case.h"

namespace accdoctor {
namespace {

std::vector<LinkCase> spellings_cases() {
  return {
      {.name = "healthy_long_shared",
       .build = "program a; object a -; :",
       .link = "gcc --shared a.o -o libout.so"},
      {.name = "healthy_long_static",
       .build =
           "program a; object a -; mkdir lib; gcc -shared a.o -o lib/liba.so; mkdir st; ar rcs st/liba.a a.o",
       .link = "gcc --static main.o -Llib -Lst -la -o app"},
      {.name = "healthy_coverage",
       .build = "program a --coverage; object a -",
       .link = "gcc -coverage main.o a.o -o app"},
      {.name = "healthy_long_openmp", .build = "program GOMP_barrier", .link = "gcc --openmp main.o -o app"},
      {.name = "healthy_joined_run_path",
       .build = "program a; object a -; mkdir lib; gcc -shared a.o -o lib/liba.so; :",
       .link = "gcc main.o -Llib -la '-Wl,-R$ORIGIN/lib' -o app"},
      {.name = "healthy_joined_undefined",
       .build = "program a; object a -; mkdir st; ar rcs st/liba.a a.o",
       .link = "gcc -ua -Lst -la main.o -o app"},
      {.name = "healthy_joined_keyword",
       .build = "program a; object a -; cp a.o b.o",
       .link = "gcc -zmuldefs main.o a.o b.o -o app"},
      {.name = "healthy_long_folder",
       .build = "program a; object a -; mkdir st; ar rcs st/liba.a a.o",
       .link = "gcc main.o --library-directory=st -la --output app"},
      {.name = "healthy_folder_in_sysroot",
       .build = "program a; object a -; mkdir st; ar rcs st/liba.a a.o",
       .link = "gcc main.o -L=$PWD/st -la -o app"},
      {.name = "healthy_folder_by_prefix",
       .build = "program a; object a -; mkdir st; ar rcs st/liba.a a.o",
       .link = "gcc main.o -Bst -la -o app"},
      {.name = "healthy_for_linker",
       .build = "program a; object a -; :",
       .link = "gcc main.o --for-linker=a.o -o app"},
      {.name = "healthy_driver_mode",
       .build = "g++ -c -DLIBRARY label.cpp -o l.o; g++ -c label.cpp",
       .link = "clang-19 --driver-mode=g++ label.o l.o -o app"},
      {.name = "healthy_value_in_its_own_word",
       .build = "program a; object a -; :",
       .link = "gcc main.o a.o -Wl,--hash-size -Wl,31 -o app"},
      {.name = "healthy_source_and_header",
       .build = "echo 'int main(void) { return 0; }' > e.c; echo \"int f(void);\" > e.h; gcc -c e.h",
       .link = "gcc e.c e.h -o app"},
      {.name = "healthy_source_without_its_library",
       .build = "program a; object a -; mkdir lib; gcc -shared a.o -o lib/liba.so; echo 'int main(void) { "
                "return 0; }' > e.c",
       .link = "gcc -Wl,--as-needed e.c -Llib -la -o app",
       .mentions = {"may need liba.so"}},
      {.name = "healthy_source_replaces_a_member",
       .build = "program a; object a __cxa_guard_acquire; archive a a.o",
       .link = "gcc -DNAME=a function.c main.o liba.a -o app"},
      {.name = "healthy_source_behind_a_version_script",
       .build = "echo '{ global: a; };' > v.map",
       .link =
           "gcc -shared -DNAME=a function.c -Wl,--no-undefined-version,--version-script=v.map -o libout.so"},
      {.name = "source_meets_a_library_without_its_runtime",
       .build = "gcc -fPIC -c region.c; shared r region.o",
       .link = "gcc -DCALLS=advance main.c ./libr.so -o app",
       .real = Real::link_fails,
       .rules = "missing-runtime"},
      {.name = "clang_without_its_openmp_flag",
       .build = "clang -fopenmp -c threads.c",
       .link = "clang threads.o -o app",
       .real = Real::link_fails,
       .rules = "missing-runtime",
       .mentions = {"add -fopenmp"},
       .relinks = true},
      {.name = "clang_for_openmp_of_gcc",
       .build = "gcc -fopenmp -c threads.c",
       .link = "clang-19 -fuse-ld=lld -Wl,--icf=all threads.o -o app",
       .real = Real::link_fails,
       .rules = "missing-runtime",
       .mentions = {"-lgomp"},
       .relinks = true},
  };
}

INSTANTIATE_TEST_SUITE_P(Spellings, RealLink, testing::ValuesIn(spellings_cases()), case_name);

using Sources = Sandbox;

TEST_F(Sources, AbsentOneIsRefused) {
  const Outcome outcome = shell("accdoctor -- gcc absent.c -o app");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("absent.c: No such file"));
}

}  // namespace

}  // namespace accdoctor
