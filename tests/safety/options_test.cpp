#include "toolchains/options.h"

#include <random>

#include "harness/sandbox.h"
#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

/// Whatever options a link has, check and plain fix leave the folder as it was.
class AnyOptions : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    run(R"(mkdir -p ../tmp job/mods; cd job; echo 'int main(void) { return 0; }' >m.c; gcc -c m.c
      printf 'module w\nend module\nuse w\nend\n' >w.f90; gcc -flto -c m.c -o lto.o; clang-19 -flto=thin -c m.c -o thin.o
      for name in kept kept.txt app app.map app.d m.d m.s m.i m.su m.gcno m.dwo app-m.gcno mods/w.mod; do echo old >$name; done)");
    before_ = state();
  }

  [[nodiscard]] std::string state() const {
    return shell("find job ../tmp -printf '%p %y %s\\n' | sort; find job -type f -exec cksum {} + | sort")
        .out;
  }

  /// Returns whether the link really ran.
  bool expect_no_change(const std::string& subcommand, const Words& command) const {  // NOLINT(*-nodiscard)
    const Outcome outcome = shell("cd job; TMPDIR=$PWD/../../tmp accdoctor " + subcommand +
                                  " --format json -- " + shell_join(command));
    EXPECT_EQ(state(), before_) << subcommand << " -- " << shell_join(command);
    EXPECT_THAT(outcome.status, testing::AnyOf(0, 1, 2, 4)) << shell_join(command) << outcome.err;
    EXPECT_THAT(outcome.err, Not(HasSubstr("internal error"))) << shell_join(command);
    return matches("linker loader", Json::parse(outcome.out).value("witness", ""));
  }

 private:
  std::string before_;
};

class OptionDrawer {
 public:
  explicit OptionDrawer(unsigned seed) : random_(seed) {}

  template <class List>
  auto one_of(const List& list) {
    return list[random_() % list.size()];
  }

  /// An option of the tool's table, more often one that writes, with a value that names a file.
  Words option(Tool tool, int depth = 0) {
    OptionRow row = one_of(options_of(tool));
    if (row.effect == Effect::none || row.effect == Effect::reads) row = one_of(options_of(tool));
    std::string name = one_of(split(replaced(row.names, "|", " "), ' '));
    name = replaced(name.substr(0, name.find('[')), "*", one_of(Words{"", "all", "tree-all"}));
    if (tool == Tool::linker) name.insert(0, name.size() == 1 || random_() % 3 == 0 ? "-" : "--");
    if (row.effect == Effect::passes_on && depth < 2) {
      Words words;
      const bool is_joined = name.ends_with(',') || row.arity == Arity::flag;
      const std::string start = name.ends_with(',') ? name : name + "=";
      for (const std::string& word : option(row.receiver, depth + 1))
        append(words, is_joined ? Words{start + word} : Words{name, word});
      return words;
    }
    const std::string value =
        one_of(Words{"kept", "kept.txt", "fresh", "fresh.txt", "mods", "mods/fresh", "."});
    const bool is_joined = random_() % 2 == 0;
    if (row.arity == Arity::flag) return {is_joined ? name + "=" + value : name};
    return is_joined ? Words{name + (row.arity == Arity::attached ? "" : "=") + value} : Words{name, value};
  }

 private:
  std::mt19937 random_;
};

TEST_F(AnyOptions, OfTheTablesLeaveTheFolderAsItWas) {
  const std::string wanted = environment_variable("ACCDOCTOR_OPTION_TRIALS");
  const int64_t trials = wanted.empty() ? 150 : leading_number(wanted);
  Words starts{"gcc m.o",
               "gcc m.c",
               "gcc -flto lto.o",
               "gfortran w.f90",
               "clang-19 m.c",
               "gcc -fuse-ld=gold m.o",
               "gcc -fuse-ld=mold m.o",
               "clang-19 -fuse-ld=lld -flto=thin thin.o",
               "ld -shared m.o"};
  if (!lacks_nvcc()) starts.emplace_back("nvcc m.c");
  OptionDrawer drawer(12);
  int64_t linked = 0;
  for (int64_t trial = 0; trial < trials && !HasFailure(); ++trial) {
    Words command = split(drawer.one_of(starts), ' ');
    const Tool driver = command.front() == "nvcc" ? Tool::nvcc : Tool::compiler;
    const Tool tool = command.front() == "ld" ? Tool::linker : driver;
    append(command, drawer.option(tool));
    if (tool != Tool::linker && trial % 2 == 0) {
      for (const std::string& word : drawer.option(Tool::linker)) append(command, Words{"-Xlinker", word});
    }
    append(command, Words{"-o", "app"});
    linked += expect_no_change(trial % 4 < 2 ? "check" : "fix", command) ? 1 : 0;
  }
  // Otherwise the property would hold only because nothing ran.
  EXPECT_GT(linked, trials / 3);
}

TEST_F(AnyOptions, ThatTheLinkersListLeaveTheFolderAsItWas) {
  for (const auto& [program, link] :
       {std::pair("ld.bfd", "gcc m.o"), std::pair("ld.gold", "gcc -fuse-ld=gold m.o"),
        std::pair("mold", "gcc -fuse-ld=mold m.o"),
        std::pair("ld.lld-19", "clang-19 -fuse-ld=lld -flto=thin thin.o")}) {
    const Words names = split(
        shell(
            std::string(program) +
            R"( --help | grep -E '^ +-' | sed -E 's/^ +//; s/  .*//' | grep -iE '[ =].*(file|dir|path|<value>)' |
          grep -oE -- '(^| )--?[A-Za-z][A-Za-z0-9-]+' | tr -d ' ' | sort -u)")
            .out,
        '\n');
    ASSERT_GT(names.size(), 5) << program;
    for (const std::string& name : names)
      expect_no_change("check", split(std::string(link) + " -Wl," + name + "=fresh -o app", ' '));
  }
}

TEST_F(AnyOptions, ThatAreNotKnownAndNameAPathStopTheTry) {
  for (const char* options :
       {"-Wl,--ctf-share-types=kept", "-fexec-charset=fresh.txt", "-finput-charset=mods/fresh",
        "-wrapper touch,fresh", "-Wl,-ofresh", "-Wl,--outp=fresh"}) {
    for (const char* subcommand : {"check", "fix"})
      EXPECT_FALSE(expect_no_change(subcommand, split(std::string("gcc m.o -o app ") + options, ' ')))
          << options;
  }
  // The tools refuse most of these, which they can say without a link.
  for (const char* options : {"-Wl,--new=3", "-Wl,--new=kept", "-Wl,--new,mods/fresh", "-fnew=mods/fresh",
                              "-fnew-report=fresh", "-Wl,--Ma,kept", "-Wl,--dependency-f=kept"})
    EXPECT_TRUE(expect_no_change("check", split(std::string("gcc m.o -o app ") + options, ' '))) << options;
}

TEST_F(AnyOptions, OfTheEnvironmentWriteNothing) {
  const std::string before = state();
  run("cd job; DEPENDENCIES_OUTPUT=kept accdoctor -- gcc m.c; LLD_REPRODUCE=fresh accdoctor -- gcc "
      "-fuse-ld=lld m.o;"
      "OMPI_LDFLAGS=-Wl,-Map=kept accdoctor --fail-on never -- mpicc m.o");
  if (!lacks_nvcc()) run("cd job; NVCC_APPEND_FLAGS='-keep -Xlinker -Map=kept' accdoctor -- nvcc m.c");
  EXPECT_EQ(state(), before);
}

}  // namespace
}  // namespace accdoctor
