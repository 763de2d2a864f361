#include "harness/sandbox.h"

namespace accdoctor {
namespace {

using ForeignText = Sandbox;

Words odd_names() {
  return {"a b",        "it's",    "say \"so\"",        "$(touch hit)", "`touch hit`",
          "two\nlines", "\x1b[2J", "\xff\xfe",          "\xc2\x9b",     "*",
          "~",          "=gcc",    "a;b&c|d",           "back\\slash",  "!!",
          "{a,b}",      "#",       "gr\xc3\xbc\xc3\x9f"};
}

TEST_F(ForeignText, APrintedCommandHasTheSameArguments) {
  run("program work; object work -; archive work work.o");
  Words wanted;
  for (const std::string& name : odd_names()) {
    wanted.push_back(name + ".a");
    write(wanted.back(), read("libwork.a"));
  }
  const std::string text = shell("accdoctor -- gcc " + shell_join(wanted) + " main.o").out;
  const size_t start = text.find("\n  gcc ") + 1;
  ASSERT_NE(start, 0) << text;
  write("pasted", "gcc() { printf '%s\\0' \"$@\"; }\n" + text.substr(start, text.find('\n', start) - start));
  wanted.emplace_back("main.o");
  for (const char* program : {"bash", "zsh"}) {
    EXPECT_THAT(split(shell(std::string(program) + " pasted; test ! -e hit").out, '\0'),
                testing::UnorderedElementsAreArray(wanted))
        << program;
  }
}

TEST_F(ForeignText, EveryFormatStaysCleanText) {
  const std::string name = join(odd_names(), "");
  write("name", name);
  run("object odd plain -g; objcopy --redefine-sym \"plain=$(tr -d = <name)\" odd.o \"$(cat name).o\";"
      "gcc -shared \"$(cat name).o\" -o out.so; program odd; gcc main.o \"$(cat name).o\" 2>log || true");
  const std::string file = shell_join({name + ".o"});
  Words commands{"inspect --symbols " + file, "inspect --symbols --format json " + file,
                 "link-line main.o " + file, "fix -- gcc main.o " + file, shell_join({name})};
  for (const std::string format : {"text", "json", "sarif", "github", "gitlab", "junit"}) {
    for (const std::string& subject : {"-- gcc main.o " + file, std::string("--log log")})
      commands.push_back(join({"--format", format, subject}, " "));
  }
  for (const std::string& command : commands) {
    run("accdoctor " + command + " >report 2>&1 || true; iconv -f utf-8 -t utf-8 report; test ! -e hit");
    const std::string report = read("report");
    EXPECT_THAT(report, testing::AllOf(HasSubstr("a b"), Not(HasSubstr("\x1b")), Not(HasSubstr("\xc2\x9b"))))
        << command;
    if (matches("*json* *sarif* *gitlab*", command)) {
      EXPECT_TRUE(Json::accept(report)) << command;
    }
    if (matches("*junit*", command)) run("python3 -c 'import xml.dom.minidom as x; x.parse(\"report\")'");
  }
}

TEST_F(ForeignText, ALibrarysConstructorDoesNotRun) {
  run("compile eager.c '__attribute__((constructor)) void start(void) { creat(\"ran\", 0600); }';"
      "shared eager eager.o; program start; gcc main.o -L. -leager -Wl,-rpath,$PWD -o app;"
      "echo './app: error while loading shared libraries: libeager.so: cannot open shared object file' >log");
  for (const char* arguments : {"libeager.so", "app", ".", "inspect --symbols libeager.so", "--log log",
                                "link-line main.o libeager.so", "-- gcc main.o libeager.so"}) {
    EXPECT_LT(shell(std::string("accdoctor ") + arguments).status, 2) << arguments;
    ASSERT_NE(shell("test -e ran").status, 0) << arguments;
  }
  run("./app || true; test -e ran");
}

TEST_F(ForeignText, NoProgramOfALogOrALinkFileRuns) {
  write("trap", "#!/bin/sh\ntouch " + shell_join({path("ran")}) + "\n");
  write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p C)\nadd_executable(app main.c)\n");
  run("chmod +x trap; program absent; mkdir own; cmake . -G 'Unix Makefiles';"
      "for name in gcc g++ ld collect2 nvcc mpicc ccache; do cp trap own/$name; done;"
      "printf '*self_spec:\\n%%{!x:-wrapper ./trap}\\n\\n*linker:\\n./trap\\n' >trap.specs;"
      "echo '-wrapper ./trap' >trap.rsp; echo '-ccbin own/g++' >trap.optf");
  for (const std::string start :
       {"own/gcc", "own/nvcc", "own/mpicc", "own/ccache gcc", "./trap && gcc", "gcc $(./trap)",
        "gcc -wrapper ./trap", "gcc @trap.rsp", "gcc -specs=trap.specs", "gcc -Bown",
        "clang --ld-path=own/ld", "PATH=own gcc", "OMPI_CC=./trap mpicc", "nvcc -ccbin own/g++",
        "nvcc --compiler-bindir=own", "nvcc -optf trap.optf", "nvcc -Xcompiler -wrapper,./trap",
        "NVCC_CCBIN=own/g++ nvcc"}) {
    const std::string link = start + " main.o -o app\n";
    write("CMakeFiles/app.dir/link.txt", link);
    write("log", link + "ld: main.o: undefined reference to `absent'\n");
    EXPECT_THAT(shell("accdoctor --log log").out, HasSubstr("absent")) << link;
    EXPECT_THAT(shell("accdoctor --format json .").out, HasSubstr("app")) << link;
    ASSERT_NE(shell("test -e ran").status, 0) << link;
  }
  run("gcc -wrapper ./trap main.o; test -e ran");
}

}  // namespace
}  // namespace accdoctor
