#include "harness/link_case.h"

namespace accdoctor {
namespace {

std::vector<LinkCase> near_misses_cases() {
  return {
      {.name = "swapped_letters",
       .build = "program abc; object acb -",
       .link = "gcc main.o acb.o -o app",
       .real = Real::link_fails,
       .complaint = "abc",
       .rules = "undefined-symbol",
       .mentions = {"Nearest to abc: acb in acb.o"}},
      {.name = "other_case",
       .build = "program Go; object go -",
       .link = "gcc main.o go.o -o app",
       .real = Real::link_fails,
       .complaint = "Go",
       .rules = "undefined-symbol",
       .mentions = {"Nearest to Go: go"}},
      {.name = "one_edit_from_libc",
       .build = "program prinf",
       .link = "gcc main.o -o app",
       .real = Real::link_fails,
       .complaint = "prinf",
       .rules = "undefined-symbol",
       .mentions = {"printf in"}},
      {.name = "own_local_function",
       .build = "compile u.c 'static int step(void) { return 1; } int stepp(void); int main(void) { return "
                "step() + stepp(); }' ; :",
       .link = "gcc u.o -o app",
       .real = Real::link_fails,
       .complaint = "stepp",
       .rules = "undefined-symbol",
       .mentions = {"step in u.o"}},
      {.name = "libc_without_extern_c",
       .build = "CC=g++ program getpid",
       .link = "g++ main.o -o app",
       .real = Real::link_fails,
       .complaint = "getpid",
       .rules = "undefined-symbol",
       .mentions = {"extern \"C\""}},
      {.name = "variable_in_another_namespace",
       .build = "compile u.cpp 'namespace a { extern int n; } int main() { return a::n; }'; compile d.cpp "
                "'int n;'",
       .link = "g++ u.o d.o -o app",
       .real = Real::link_fails,
       .rules = "cxx-name-mismatch",
       .mentions = {"uses a::n", "different namespaces"}},
      {.name = "abi_tag",
       .build = "CC=g++ program a; compile t.cpp '[[gnu::abi_tag(\"v2\")]] int a() { return 1; }' ; :",
       .link = "g++ main.o t.o -o app",
       .real = Real::link_fails,
       .complaint = "undefined",
       .rules = "cxx-name-mismatch",
       .mentions = {"ABI tag", "a[abi:v2]()"}},
      {.name = "function_template",
       .build =
           "compile t.cpp 'template <class T> T twice(T x) { return x + x; } template float twice(float);' ; "
           "compile u.cpp 'template <class T> T twice(T); int main() { return twice(0); }' ; :",
       .link = "g++ u.o t.o -o app",
       .real = Real::link_fails,
       .complaint = "twice",
       .rules = "undefined-symbol",
       .mentions = {"twice<float>(float) in t.o", "template int twice<int>(int);"}},
      {.name = "class_template",
       .build = "compile u.cpp 'template <class T> struct Grid { T sum(); }; int main() { return "
                "Grid<int>().sum(); }' ; :",
       .link = "g++ u.o -o app",
       .real = Real::link_fails,
       .complaint = "Grid",
       .rules = "undefined-symbol",
       .mentions = {"template class Grid<int>;"}},
      {.name = "key_function",
       .build = "compile u.cpp 'struct Shape { virtual int area(); }; int main() { Shape shape; }' ; :",
       .link = "g++ u.o -o app",
       .real = Real::link_fails,
       .complaint = "vtable",
       .rules = "undefined-symbol",
       .mentions = {"key function"}},
      {.name = "base_without_rtti",
       .build = "compile b.cpp 'struct B { virtual int f(); }; int B::f() { return 0; }' -fno-rtti; compile "
                "u.cpp 'struct B { virtual int f(); }; struct D : B {}; int main() { D d; }' ; :",
       .link = "g++ u.o b.o -o app",
       .real = Real::link_fails,
       .complaint = "typeinfo",
       .rules = "undefined-symbol",
       .mentions = {"-fno-rtti"}},
  };
}

INSTANTIATE_TEST_SUITE_P(NearMisses, RealLink, testing::ValuesIn(near_misses_cases()), case_name);

}  // namespace

}  // namespace accdoctor
