#include <array>

#include "harness/link_case.h"

namespace accdoctor {
namespace {

struct Expected {
  Real real = Real::works;
  std::string_view rules;
  bool relinks = false;
};

constexpr Expected kWorks;
constexpr Expected kWrongAddress{Real::works, "thread-local-mismatch"};
constexpr Expected kNullCall{Real::works, "undefined-symbol"};
constexpr Expected kReorder{Real::link_fails, "link-order", true};
constexpr Expected kKeep{Real::load_fails, "link-order", true};
constexpr Expected kUndefined{Real::link_fails, "undefined-symbol"};
constexpr Expected kUndefinedAtLoad{Real::load_fails, "undefined-symbol"};
constexpr Expected kDrop{Real::link_fails, "undefined-symbol", true};
constexpr Expected kDuplicate{Real::link_fails, "duplicate-symbol"};
constexpr Expected kTwice{Real::link_fails, "duplicate-symbol", true};
constexpr Expected kExport{Real::load_fails, "hidden-symbol", true};
constexpr Expected kNotPic{Real::link_fails, "not-pic"};
constexpr Expected kTls{Real::link_fails, "thread-local-mismatch"};
constexpr Expected kOtherLinker{Real::link_fails, "lto-mismatch", true};
constexpr Expected kNotFound{Real::link_fails, "library-not-found", true};
constexpr Expected kAddLibrary{Real::link_fails, "missing-library", true};

constexpr std::array kLinkers{"bfd", "gold", "lld", "mold"};

/// One link on which the linkers differ.
struct Difference {
  std::string name;
  std::string build;
  std::string words;
  std::array<Expected, kLinkers.size()> verdicts;
};

std::vector<Difference> differences() {
  return {
      {"archive_before_its_user",
       "program a; object a -; archive a a.o",
       "liba.a main.o",
       {kReorder, kReorder, kWorks, kWorks}},
      {"library_before_its_user",
       "program a; object a -; shared a a.o",
       "-Wl,--as-needed -la main.o",
       {kReorder, kWorks, kWorks, kWorks}},
      {"library_needed_only_by_a_library",
       "program a; object a b; object b -; shared a a.o; shared b b.o",
       "-Wl,--as-needed main.o -la -lb",
       {kWorks, kKeep, kKeep, kKeep}},
      {"broken_library_that_nothing_needs",
       "program a; object a -; object b gone; shared b b.o",
       "-Wl,--as-needed main.o a.o -lb",
       {kWorks, kDrop, kDrop, kWorks}},
      {"underlinked_library",
       "program a; object a gone; shared a a.o",
       "main.o -la",
       {kUndefined, kUndefined, kUndefined, kUndefinedAtLoad}},
      {"underlinked_library_allowed",
       "program a; object a gone; shared a a.o",
       "main.o -la -Wl,--allow-shlib-undefined",
       {kUndefinedAtLoad, kUndefinedAtLoad, kUndefinedAtLoad, kUndefinedAtLoad}},
      {"archive_then_object",
       "program a; object a -; archive a a.o",
       "main.o liba.a a.o",
       {kDuplicate, kDuplicate, kDuplicate, kWorks}},
      {"archive_first_then_object",
       "program a; object a -; archive a a.o",
       "liba.a main.o a.o",
       {kWorks, kWorks, kDuplicate, kWorks}},
      {"whole_archive_twice",
       "program a; object a -; archive a a.o",
       "main.o -Wl,--whole-archive liba.a liba.a -Wl,--no-whole-archive",
       {kTwice, kTwice, kTwice, kWorks}},
      {"unused_assignment_under_gc",
       "compile main.c 'int main(void) {}'; object a gone",
       "main.o a.o -Wl,--gc-sections,--defsym=old=a",
       {kWorks, kUndefined, kUndefined, kWorks}},
      {"weak_member_before_strong_one",
       "program a; object a gone; archive a a.o; compile w.c '__attribute__((weak)) int a(void) { return 1; "
       "}'; archive w w.o",
       "main.o libw.a liba.a",
       {kWorks, kWorks, kWorks, kUndefined}},
      {"callback_for_an_indirect_library",
       "program a; object a b; object b c; object c -; shared b b.o; shared a a.o -lb",
       "main.o c.o -la",
       {kWorks, kExport, kExport, kExport}},
      {"own_function_wrapped",
       "compile own.c 'int a(void) { return 0; } int main(void) { return a(); }'",
       "own.o -Wl,--wrap=a",
       {kWorks, kWorks, kUndefined, kWorks}},
      {"text_relocation",
       "object a -; compile t.c 'int a(void); int (*const table[])(void) = {a};' -fno-pic",
       "-shared t.o a.o",
       {kWorks, kWorks, kNotPic, kWorks}},
      {"plain_use_of_thread_local",
       "compile t.c '__thread int n;'; compile u.c 'extern int n; int main(void) { return n; }'",
       "u.o t.o",
       {kTls, kTls, kWrongAddress, kWrongAddress}},
      {"thread_local_use_of_plain",
       "compile t.c 'int n = 1;'; compile u.c 'extern __thread int n; int main(void) { return n; }'",
       "u.o t.o",
       {kTls, kTls, kTls, kWrongAddress}},
      {"gcc_lto", "program a -flto; object a - -flto", "main.o a.o", {kWorks, kWorks, kOtherLinker, kWorks}},
      {"dependency_in_origin",
       "mkdir lib; program a; object a b; object b -; gcc -shared b.o -o lib/libb.so; gcc -shared a.o -Llib "
       "-lb -o lib/liba.so",
       "main.o -Llib -la -Wl,--disable-new-dtags,-rpath,'$ORIGIN/lib'",
       {kNotFound, kWorks, kWorks, kWorks}},
      {"common_of_an_indirect_library",
       "compile d.c 'int n = 1;'; shared d d.o; object a -; shared a a.o -Wl,--no-as-needed -ld; compile u.c "
       "'int n; int a(void); int main(void) { return a() + n; }' -fcommon",
       "u.o -la",
       {kAddLibrary, kWorks, kWorks, kWorks}},
      {"duplicate_in_dead_code",
       "program a; object a -; cp a.o b.o",
       "main.o a.o b.o -Wl,--gc-sections",
       {kDuplicate, kDuplicate, kDuplicate, kWorks}},
      {"version_script_for_a_program",
       "program a; object a -; object b gone; echo '{ global: b; };' > v.map",
       "main.o a.o b.o -Wl,--gc-sections,--version-script=v.map",
       {kWorks, kWorks, kWorks, kUndefined}},
      {"indirect_callback_when_nothing_is_checked",
       "program a; object a b; object b c; object c -; shared b b.o; shared a a.o -lb",
       "main.o c.o -la -Wl,--allow-shlib-undefined",
       {kExport, kExport, kExport, kExport}},
      {"dead_call_into_an_indirect_library",
       "program a; object a b; object b -; shared b b.o; shared a a.o -lb; object c b",
       "main.o c.o -la -Wl,--gc-sections",
       {kAddLibrary, kWorks, kWorks, kWorks}},
      {"weak_use_comes_first",
       "gcc -fPIC -c weak_hook.c; object a hook",
       "-shared weak_hook.o a.o",
       {kUndefinedAtLoad, kUndefinedAtLoad, kUndefinedAtLoad, kNullCall}},
      {"defsym_after_its_archive",
       "program a; object b -; archive b b.o",
       "main.o libb.a -Wl,--defsym,a=b",
       {kReorder, kWorks, kWorks, kWorks}},
  };
}

std::vector<LinkCase> linkers_cases() {
  std::vector<LinkCase> all;
  for (const Difference& difference : differences()) {
    const std::string output = difference.words.starts_with("-shared") ? "libout.so" : "app";
    for (size_t i = 0; i < kLinkers.size(); ++i) {
      const Expected& verdict = difference.verdicts.at(i);
      all.push_back({.name = difference.name + "_" + kLinkers.at(i),
                     .build = difference.build,
                     .link = join({"gcc", std::string("-fuse-ld=") + kLinkers.at(i), difference.words,
                                   "-L. -Wl,-rpath,$PWD -o", output},
                                  " "),
                     .real = verdict.real,
                     .rules = std::string(verdict.rules),
                     .relinks = verdict.relinks});
    }
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(Linkers, RealLink, testing::ValuesIn(linkers_cases()), case_name);

}  // namespace

}  // namespace accdoctor
