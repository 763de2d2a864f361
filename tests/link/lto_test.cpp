#include "harness/link_case.h"

namespace accdoctor {
namespace {

std::vector<LinkCase> lto_cases() {
  return {
      {.name = "gcc_live_call",
       .build = "program a -O2 -flto; object a gone -O2 -flto",
       .link = "gcc -O2 main.o a.o -o app",
       .real = Real::link_fails,
       .complaint = "gone",
       .rules = "undefined-symbol"},
      {.name = "gcc_dead_call_without_optimisation",
       .build = "program a -flto; object a - -flto; object b gone -flto",
       .link = "gcc main.o a.o b.o -o app",
       .real = Real::link_fails,
       .complaint = "gone",
       .rules = "undefined-symbol"},
      {.name = "gcc_exported_call",
       .build = "program a -O2 -flto; object a - -O2 -flto; object b gone -O2 -flto",
       .link = "gcc -rdynamic main.o a.o b.o -o app",
       .real = Real::link_fails,
       .complaint = "gone",
       .rules = "undefined-symbol"},
      {.name = "gcc_code_for_an_indirect_library",
       .build = "program a; object b c; shared b b.o; object a b; shared a a.o -lb; object c - -flto",
       .link = "gcc main.o c.o -L. -la -Wl,-rpath,$PWD -o app",
       .real = Real::load_fails,
       .complaint = "undefined symbol",
       .rules = "hidden-symbol",
       .relinks = true},
      {.name = "gcc_code_for_an_indirect_library_and_an_object",
       .build =
           "program a; object b c; shared b b.o; object a b; shared a a.o -lb; object c - -flto; object d c",
       .link = "gcc main.o c.o d.o -L. -la -Wl,-rpath,$PWD -o app"},
      {.name = "gcc_code_for_an_indirect_library_kept_by_option",
       .build = "program a; object b c; shared b b.o; object a b; shared a a.o -lb; object c - -flto",
       .link = "gcc main.o c.o -Wl,-u,c -L. -la -Wl,-rpath,$PWD -o app"},
      {.name = "gcc_name_mismatch",
       .build = "program a -O2 -flto; CC=g++ object a - -O2 -flto",
       .link = "g++ main.o a.o -o app",
       .real = Real::link_fails,
       .complaint = "undefined",
       .rules = "cxx-name-mismatch"},
      {.name = "gcc_plugin_switched_off",
       .build = "program a; object a - -flto",
       .link = "gcc -fno-lto main.o a.o -o app",
       .real = Real::link_fails,
       .complaint = "undefined",
       .rules = "lto-mismatch",
       .relinks = true},
      {.name = "gcc_object_for_clang",
       .build = "program a; object a - -flto",
       .link = "clang-19 main.o a.o -o app",
       .real = Real::link_fails,
       .complaint = "undefined",
       .rules = "lto-mismatch",
       .mentions = {"link with gcc"}},
      {.name = "gcc_archive_indexed_without_plugin",
       .build = "program a; object a - -flto; ar --plugin $LLVM/../lib/LLVMgold.so rcs liba.a a.o",
       .link = "gcc main.o liba.a -o app",
       .real = Real::link_fails,
       .complaint = "undefined",
       .rules = "lto-mismatch",
       .mentions = {"gcc-ranlib"}},
      {.name = "llvm_live_call",
       .build = "export CC=clang-19; program a -O2 -flto; object a gone -O2 -flto",
       .link = "clang-19 -flto main.o a.o -o app",
       .real = Real::link_fails,
       .complaint = "gone",
       .rules = "undefined-symbol"},
      {.name = "llvm_thin_archive_order",
       .build =
           "export CC=clang-19; program a -flto=thin; object a - -flto=thin; $LLVM/llvm-ar rcs liba.a a.o",
       .link = "clang-19 -flto=thin liba.a main.o -o app",
       .real = Real::link_fails,
       .complaint = "undefined",
       .rules = "link-order",
       .relinks = true},
      {.name = "llvm_duplicate",
       .build = "export CC=clang-19; program a -flto; object a - -flto; cp a.o b.o",
       .link = "clang-19 -fuse-ld=lld main.o a.o b.o -o app",
       .real = Real::link_fails,
       .complaint = "duplicate",
       .rules = "duplicate-symbol"},
      {.name = "llvm_without_plugin",
       .build = "export CC=clang-19; program a -flto; object a - -flto",
       .link = "clang-19 main.o a.o -o app",
       .real = Real::link_fails,
       .complaint = "not recognized",
       .rules = "lto-mismatch",
       .relinks = true},
      {.name = "llvm_for_gcc",
       .build = "export CC=clang-19; program a -flto; object a - -flto",
       .link = "gcc main.o a.o -o app",
       .real = Real::link_fails,
       .complaint = "not recognized",
       .rules = "lto-mismatch"},
      {.name = "gcc_object_and_an_option_only_for_lld",
       .build = "program a -flto; object a - -flto",
       .link = "gcc -fuse-ld=lld -Wl,--icf=all main.o a.o -o app",
       .real = Real::link_fails,
       .rules = "lto-mismatch",
       .mentions = {"such as --icf=all"}},
      {.name = "healthy_gcc_archive_with_debug_information",
       .build = "program a -g -flto; object a - -g -flto; gcc-ar rcs liba.a a.o",
       .link = "gcc main.o liba.a -o app"},
      {.name = "healthy_archive_searched_again",
       .build = "program a -flto; object a b -flto; object b -; archive b b.o",
       .link = "gcc main.o libb.a a.o -o app"},
      {.name = "archive_before_all_lto_code",
       .build = "program a -flto; object a b -flto; object b -; archive b b.o",
       .link = "gcc libb.a main.o a.o -o app",
       .real = Real::link_fails,
       .rules = "link-order",
       .relinks = true},
      {.name = "member_wanted_after_the_compilation",
       .build = "echo 'V1 { global: *; };' > v.map; program a -flto; object a b; shared a a.o "
                "-Wl,--version-script=v.map; object b - -flto; gcc-ar rcs libb.a b.o",
       .link = "gcc main.o -Wl,--as-needed -L. -la -lb -Wl,-rpath,$PWD -o app",
       .real = Real::link_fails,
       .rules = "link-order",
       .mentions = {"--undefined=b"},
       .relinks = true},
      {.name = "healthy_member_for_an_unversioned_library",
       .build = "program a -flto; object a b; shared a a.o; object b - -flto; gcc-ar rcs libb.a b.o",
       .link = "gcc main.o -Wl,--as-needed -L. -la -lb -Wl,-rpath,$PWD -o app"},
      {.name = "healthy_gcc_without_pic",
       .build = "gcc -flto -fno-pic -c -DNAME=a function.c",
       .link = "gcc -shared function.o -o libout.so",
       .mentions = {"without -fPIC"}},
      {.name = "weak_declaration_prevails",
       .build = "echo 'V1 { global: *; };' > v.map; gcc -flto -c weak_hook.c; object a hook -flto; object "
                "hook -; shared hook hook.o -Wl,--version-script=v.map",
       .link = "gcc weak_hook.o a.o -Wl,--as-needed -L. -lhook -Wl,-rpath,$PWD -o app",
       .real = Real::link_fails,
       .rules = "link-order",
       .relinks = true},
      {.name = "healthy_gcc_dead_function",
       .build = "program a -O2 -flto; compile two.c 'int gone(void); int dead(void) { return gone(); } int "
                "a(void) { return 1; }' -O2 -flto",
       .link = "gcc main.o two.o -o app",
       .mentions = {"link-time optimisation may remove"}},
      {.name = "healthy_gcc_dead_runtime_call",
       .build = "program a -O2 -flto; object a - -O2 -flto; object b GOMP_barrier -O2 -flto",
       .link = "gcc main.o a.o b.o -o app"},
      {.name = "healthy_gcc_fat_under_lld",
       .build = "program a -flto -ffat-lto-objects; object a - -flto -ffat-lto-objects",
       .link = "gcc -fuse-ld=lld main.o a.o -o app"},
      {.name = "healthy_llvm_dead_function",
       .build = "export CC=clang-19; program a -O2 -flto; compile two.c 'int gone(void); int dead(void) { "
                "return gone(); } int a(void) { return 1; }' -O2 -flto",
       .link = "clang-19 -flto main.o two.o -o app"},
      {.name = "healthy_llvm_under_lld",
       .build = "export CC=clang-19; program a -flto; object a - -flto; archive a a.o",
       .link = "clang-19 -fuse-ld=lld main.o liba.a -o app"},
  };
}

INSTANTIATE_TEST_SUITE_P(Lto, RealLink, testing::ValuesIn(lto_cases()), case_name);

using Bitcode = Sandbox;

TEST_F(Bitcode, IsInspected) {
  run("CC=clang-19 object a b -flto");
  const Json file = inspect("a.o");
  EXPECT_EQ(file.at("producer").at("family"), "clang");
  EXPECT_THAT(file.at("symbols").dump(), HasSubstr(R"("defined":false,"name":"b")"));
}

TEST_F(Bitcode, DamageNeverCrashes) {
  run("CC=clang-19 object a b -flto -g");
  const std::string whole = read("a.o");
  for (size_t at = 8; at < whole.size(); at += whole.size() / 40) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(~damaged[at]);
    write("flipped.o", damaged);
    const Outcome outcome = shell("accdoctor inspect --symbols flipped.o");
    EXPECT_THAT(outcome.status, testing::AnyOf(0, 2)) << at;
    EXPECT_EQ(split(outcome.err, '\n').size(), outcome.status / 2) << outcome.err;
  }
  write("cut.o", whole.substr(0, whole.size() / 2));
  EXPECT_EQ(shell("accdoctor -- clang-19 -flto cut.o").status, 2);
}

}  // namespace

}  // namespace accdoctor
