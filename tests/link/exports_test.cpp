#include "harness/link_case.h"

namespace accdoctor {
namespace {

std::vector<LinkCase> exports_cases() {
  return {
      {.name = "version_script_hides_a_callback",
       .build =
           "program a; object a b; object b -; shared a a.o; echo '{ global: main; local: *; };' > v.map",
       .link = "gcc main.o b.o -la -L. -Wl,-rpath,$PWD -Wl,--version-script=v.map -o app",
       .real = Real::link_fails,
       .complaint = "local symbol",
       .rules = "hidden-symbol",
       .mentions = {"version script"}},
      {.name = "excluded_archive_hides_a_callback",
       .build = "program a; object a b; object b -; shared a a.o; archive b b.o",
       .link = "gcc main.o -la -lb -L. -Wl,-rpath,$PWD -Wl,--exclude-libs,ALL -o app",
       .real = Real::link_fails,
       .complaint = "hidden symbol",
       .rules = "hidden-symbol",
       .mentions = {"--exclude-libs"}},
      {.name = "exported_variable_of_pie_code",
       .build = "gcc -fPIE -c counter.c; echo '{ global: counter; local: *; };' > v.map",
       .link = "gcc -shared counter.o -Wl,--version-script=v.map -o libout.so",
       .real = Real::link_fails,
       .complaint = "-fPIC",
       .rules = "not-pic"},
      {.name = "symbolic_functions_leave_variables",
       .build = "gcc -fPIE -c counter.c",
       .link = "gcc -shared counter.o -Wl,-Bsymbolic-functions -o libout.so",
       .real = Real::link_fails,
       .complaint = "-fPIC",
       .rules = "not-pic"},
      {.name = "export_keeps_code_alive",
       .build = "object a gone; echo '{ global: a; local: *; };' > v.map",
       .link = "gcc -shared a.o -Wl,--gc-sections,-z,defs,--version-script=v.map -o libout.so",
       .real = Real::link_fails,
       .complaint = "gone",
       .rules = "undefined-symbol"},
      {.name = "cxx_pattern_keeps_code_alive",
       .build = "CC=g++ object a gone; printf '{\\r\\n global :\\r\\n extern \"C++\" { \"a()\"; }; # "
                "all\\r\\n local:*; };' > v.map",
       .link = "g++ -shared a.o -Wl,--gc-sections,-z,defs,--version-script=v.map -o libout.so",
       .real = Real::link_fails,
       .complaint = "gone",
       .rules = "undefined-symbol"},
      {.name = "script_names_an_absent_symbol",
       .build = "object a -; echo 'V1 { global: a; gone; };' > v.map",
       .link = "gcc -shared -B$LLVM -fuse-ld=lld a.o -Wl,--version-script=v.map -o libout.so",
       .real = Real::link_fails,
       .complaint = "symbol not defined",
       .rules = "version-script-mismatch",
       .mentions = {"gone"}},
      {.name = "version_without_a_script",
       .build = "compile v.c 'int old(void) { return 1; } __asm__(\".symver old,a@V1\");'",
       .link = "gcc -shared v.o -o libout.so",
       .real = Real::link_fails,
       .complaint = "version node",
       .rules = "version-script-mismatch",
       .mentions = {"V1"}},
      {.name = "only_an_old_version_is_left",
       .build = "echo 'V1 { global: *; };' > 1.map; program a; compile v.c 'int old(void) { return 1; } "
                "__asm__(\".symver old,a@V1\");'; shared v v.o -Wl,--version-script=1.map",
       .link = "gcc main.o -lv -L. -Wl,-rpath,$PWD -o app",
       .real = Real::link_fails,
       .complaint = "undefined reference",
       .rules = "undefined-symbol",
       .mentions = {"a@V1"}},
      {.name = "symbol_moved_to_another_version",
       .build = "echo 'V1 { global: *; };' > 1.map; program a; object a b; object b -; shared b b.o "
                "-Wl,--version-script=1.map; shared a a.o -lb; echo 'V1 { }; V2 { global: *; } V1;' > 2.map; "
                "shared b b.o -Wl,--version-script=2.map",
       .link = "gcc -fuse-ld=lld main.o -la -L. -Wl,-rpath,$PWD -o app",
       .real = Real::load_fails,
       .complaint = "version V1",
       .rules = "library-not-found",
       .mentions = {"version V1"},
       .also_finished = true},
      {.name = "loader_takes_an_older_copy",
       .build = "mkdir old; program a; object a -; object b -; shared a a.o; gcc -shared b.o -o old/liba.so",
       .link = "gcc main.o -L. -la -Wl,-rpath,$PWD/old -o app",
       .real = Real::load_fails,
       .complaint = "undefined symbol: a",
       .rules = "library-not-found",
       .mentions = {"old/liba.so"},
       .relinks = true},
      {.name = "older_copy_is_not_thread_local",
       .build = "mkdir old; compile main.c 'extern __thread int v; int main(void) { return v; }';"
                "compile a.c '__thread int v;'; shared a a.o; compile b.c 'int v;'; gcc -shared b.o -o "
                "old/liba.so",
       .link = "gcc main.o -L. -la -Wl,-rpath,$PWD/old -o app",
       .real = Real::load_fails,
       .rules = "library-not-found",
       .mentions = {"old/liba.so"},
       .relinks = true},
      {.name = "whole_archive_left_on",
       .build = "program a; object a -; archive a a.o",
       .link = "gcc main.o -Wl,--whole-archive liba.a -o app",
       .real = Real::link_fails,
       .complaint = "multiple definition",
       .rules = "duplicate-symbol",
       .mentions = {"left on"},
       .relinks = true},
      {.name = "dynamic_again_in_a_static_link",
       .build = "program a; object a -",
       .link = "gcc -static main.o a.o -Wl,-Bdynamic -o app",
       .real = Real::link_fails,
       .complaint = "static link of dynamic",
       .rules = "library-not-found"},
      {.name = "weak_use_hides_a_library_need_from_lld",
       .build = "gcc -c weak_hook.c; object a hook; shared a a.o; object hook -; archive hook hook.o",
       .link = "gcc -fuse-ld=lld weak_hook.o -Wl,--no-as-needed,--allow-shlib-undefined -L. -la -lhook "
               "-Wl,-rpath,$PWD -o app",
       .real = Real::load_fails,
       .rules = "link-order",
       .relinks = true},
      {.name = "required_symbol",
       .build = "program a; object a -",
       .link = "gcc main.o a.o -Wl,--require-defined=gone -o app",
       .real = Real::link_fails,
       .complaint = "gone",
       .rules = "undefined-symbol"},
      {.name = "shared_library_in_a_static_link",
       .build = "program a; object a -; shared a a.o",
       .link = "gcc -static main.o ./liba.so -o app",
       .real = Real::link_fails,
       .complaint = "static link of dynamic",
       .rules = "library-not-found"},
      {.name = "protected_variable",
       .build = "compile p.c '__attribute__((visibility(\"protected\"))) int n = 1;'; shared p p.o; compile "
                "u.c 'extern int n; int main(void) { return n; }' -fno-pic",
       .link = "gcc -no-pie u.o -lp -L. -Wl,-rpath,$PWD -o app",
       .real = Real::link_fails,
       .complaint = "protected",
       .rules = "not-pic",
       .mentions = {"protected"}},
      {.name = "personality_survives_collection",
       .build =
           "compile e.cpp 'struct G { ~G(); }; void f(); int main() { G g; f(); } G::~G() {} void f() { "
           "asm(\"\"); }' -ffunction-sections; compile g.cpp 'int h(int (*f)()) noexcept { return f(); }'",
       .link = "gcc e.o g.o -Wl,--gc-sections,-u,_Z1hPFivE -o app",
       .real = Real::link_fails,
       .complaint = "__gxx_personality_v0",
       .rules = "missing-runtime",
       .relinks = true},
      {.name = "healthy_local_variable_of_pie_code",
       .build = "gcc -fPIE -c counter.c; echo '{ global: where; local: *; };' > v.map",
       .link = "gcc -shared counter.o -Wl,--version-script=v.map -o libout.so"},
      {.name = "healthy_local_code_is_collected",
       .build = "object a -; object b gone; echo '{ global: a*; local: *; };' > v.map",
       .link = "gcc -shared a.o b.o -Wl,--gc-sections,-z,defs,--version-script=v.map -o libout.so"},
      {.name = "healthy_old_version_by_name",
       .build = "echo 'V1 { global: *; };' > 1.map; compile v.c 'int old(void) { return 1; } "
                "__asm__(\".symver old,a@V1\");'; shared v v.o -Wl,--version-script=1.map; compile u.c 'int "
                "a(void); __asm__(\".symver a,a@V1\"); int main(void) { return a(); }'",
       .link = "gcc u.o -lv -L. -Wl,-rpath,$PWD -o app"},
      {.name = "healthy_copied_dependencies",
       .build = "program b; object a b; object b -; shared b b.o; shared a a.o -lb",
       .link = "gcc main.o -Wl,--copy-dt-needed-entries,--no-as-needed -la -L. -Wl,-rpath,$PWD -o app"},
      {.name = "healthy_objects_as_an_archive",
       .build = "program a; object a -; object b gone",
       .link = "gcc -fuse-ld=lld main.o -Wl,--start-lib b.o a.o -Wl,--end-lib -o app"},
      {.name = "needed_object_of_such_an_archive",
       .build = "program b; object b gone",
       .link = "gcc -fuse-ld=lld main.o -Wl,--start-lib b.o -Wl,--end-lib -o app",
       .real = Real::link_fails,
       .complaint = "gone",
       .rules = "undefined-symbol"},
      {.name = "healthy_options_that_are_not_known",
       .build = "program a; object a -",
       .link = "gcc -fno-ident --param max-inline-insns-auto=9 main.o a.o "
               "-Wl,--sort-section,name,-z,separate-code,--spare-dynamic-tags,3 -o app"},
  };
}

INSTANTIATE_TEST_SUITE_P(Exports, RealLink, testing::ValuesIn(exports_cases()), case_name);

using Exported = Sandbox;

TEST_F(Exported, ProgramMissesAVariableThatItCopies) {
  run("compile d.c 'int n = 1;'; shared d d.o; compile u.c 'extern int n; int main(void) { return n; }' "
      "-fno-pic;"
      "gcc -no-pie u.o -L. -ld -Wl,-rpath,$PWD -o app; object a -; shared d a.o");
  EXPECT_THAT(shell("./app").err, HasSubstr("undefined symbol: n"));
  EXPECT_EQ(loud_rules(check("app")), "undefined-symbol");
}

TEST_F(Exported, BadVersionScriptIsRefused) {
  run("object a -; echo '{ global: a;' > open.map");
  for (const std::string name : {"open.map", "absent.map", "a.o"}) {
    const Outcome outcome = shell("accdoctor -- gcc -shared a.o -Wl,--version-script=" + name);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(name + ": "));
  }
}

}  // namespace

}  // namespace accdoctor
