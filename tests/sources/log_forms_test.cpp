#include "harness/sandbox.h"
#include "logs/saved_log.h"

namespace accdoctor {
namespace {

constexpr const char* kLog =
    R"(g++ -O2 -std=c++17 main.o pool_fill.o solver.o mesh.o -L/opt/site/lib -lsite -o app && echo linked
/usr/bin/ld: pool_fill.o: in function `__sti____cudaRegisterAll()':
tmpxft_000045ad_00000000-6_pool_fill.cudafe1.cpp:(.text+0x38f): undefined reference to `__cudaRegisterLinkedBinary_1fe87472_12_pool_fill_cu_9a6b51f5'
/usr/bin/ld: solver.o: in function `solve_':
/home/user/project/src/solver.f90:120: undefined reference to `__pgi_uacc_dataenterstart2'
/usr/bin/ld: mesh.o: in function `main':
mesh.cpp:(.text+0x1f): undefined reference to `mesh::refine(std::vector<double, std::allocator<double> > const&, unsigned long)'
collect2: error: ld returned 1 exit status
ImportError: /home/user/project/venv/lib/site-packages/flow.so: undefined symbol: _ZN4flow6Solver7advanceEdRKNS_8SettingsE
./app: error while loading shared libraries: libcusolver_of_the_site.so.11: cannot open shared object file: No such file or directory
)";

class LogForms : public Sandbox {
 protected:
  /// The findings of what a command prints, without where in the log they are.
  [[nodiscard]] Json findings_of(const std::string& command) const {
    run("{ " + command + "; } >log");
    Json findings = json_of("check", "--log log", 1).at("findings");
    for (Json& finding : findings) {
      finding.erase("log_line");
      finding.erase("location");
    }
    return findings;
  }

  void expect_same(const Words& filters) const {
    write("plain", kLog);
    const Json plain = findings_of("cat plain");
    for (const std::string& filter : filters)
      EXPECT_EQ(findings_of("{ " + filter + "; } <plain"), plain) << read("log");
  }

  [[nodiscard]] std::string refusal_of(const std::string& command) const {
    run("{ " + command + "; } >log");
    return json_of("check", "--log log", 2).dump();
  }
};

std::string by_python(const std::string& expression) {
  return "python3 -c 'import html, json, quopri, sys, textwrap\nfor line in sys.stdin: print(" + expression +
         ", end=\"\")'";
}

TEST_F(LogForms, WrappedAtAColumn) {
  Words filters{"fold -w 80 | sed 's/ *$//'", "fold -w 80 | sed 's/^/> /'", "fold -w 80 | sed 's/$/\r/'"};
  for (int width = 50; width <= 132; width += 3) filters.push_back("fold -w " + std::to_string(width));
  expect_same(filters);
}

TEST_F(LogForms, WrappedAtWords) {
  Words filters{"fold -s -w 72 | sed 's/^/2026-03-04T05:06:07.1234567Z /'"};
  for (const std::string width : {"60", "72", "78", "100"}) {
    filters.push_back("fold -s -w " + width);
    filters.push_back(by_python("textwrap.fill(line, " + width + R"(, break_long_words=False) + "\n")"));
  }
  expect_same(filters);
}

TEST_F(LogForms, WrappedOnlyAtTheEndOfALongLog) {
  expect_same(
      {"{ seq -f 'cc -c -O2 -I/opt/site/include -I/opt/site/include/detail -DSITE=1 -Wall -Wextra -fopenmp "
       "part%g.c' 3000; cat; } | fold -w 80"});
}

TEST_F(LogForms, LinesOfOneLengthAreNotJoined) {
  const Json findings = findings_of(
      R"(printf 'ImportError: /opt/site/lib/python/site-packages/flow/_core.so: undefined symbol: %s\n)"
      R"(done\n' grid_a)");
  EXPECT_EQ(findings.at(0).at("symbols").at(0).at("name"), "grid_a");
}

// Joining is many times slower than the plain scan.
TEST_F(LogForms, CommandsOfOneLengthAreNoWrapping) {
  std::vector<NumberedLine> lines;
  for (size_t unit = 100; unit < 400; ++unit) {
    lines.push_back({fmt::format("[{}/400] Building CXX object part{}.o", unit, unit)});
    lines.push_back(
        {fmt::format("cd build && g++ -O3 -I/opt/site/include -o part{0}.o -c /src/part{0}.cpp", unit)});
    if (unit % 5 == 0) lines.push_back({"part.h:88:10: warning: unused variable 'dt'"});
  }
  const LogReader reader("log");
  EXPECT_FALSE(LineJoiner(lines, reader.cues(), nullptr).is_wrapped());
}

TEST_F(LogForms, ACutNameIsNoFinding) {
  EXPECT_THAT(refusal_of("echo 'main.c:(.text+0x5): undefined reference to `'"), HasSubstr("recognised"));
}

TEST_F(LogForms, Escaped) {
  expect_same(
      {by_python("html.escape(line)"),
       by_python(R"("<span class=\"out\">" + html.escape(line[:-1]).replace(" ", "&nbsp;") + "</span><br>")"),
       "fold -w 80 | " + by_python("html.escape(line)"),
       by_python("quopri.encodestring(line.encode()).decode()")});
}

TEST_F(LogForms, JsonRecords) {
  expect_same(
      {by_python(R"(json.dumps({"log": line, "stream": "stderr"}) + "\n")"),
       by_python(
           R"("".join(json.dumps({"log": part, "stream": "stdout"}) + "\n" for part in (line[:30], line[30:])))"),
       by_python(R"(json.dumps({"_PID": "7", "MESSAGE": line[:-1]}) + "\n")")});
}

TEST_F(LogForms, PackedOrWide) {
  expect_same(
      {"gzip", "iconv -t UTF-16", "printf '\\376\\377'; iconv -t UTF-16BE", "iconv -t UTF-16 | gzip"});
  EXPECT_EQ(shell("gzip <plain | accdoctor").status, 1);
  EXPECT_THAT(refusal_of("gzip <plain | head -c 100"), HasSubstr("gzip file that is damaged"));
  EXPECT_THAT(refusal_of("iconv -t UTF-16 plain | head -c 101"), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal_of("printf '\\3757zXZ\\0'"), HasSubstr("xzcat"));
}

TEST_F(LogForms, SpacesInPaths) {
  for (const auto& [line, file] : std::map<std::string, std::string>{
           {"/usr/bin/ld: /home/me/My Big Project/a.o: in function `f':\na.c:(.text+0x5): undefined "
            "reference to `g'",
            "/home/me/My Big Project/a.o"},
           {"/usr/bin/ld: old build/libx.a(a.o): in function `f':\na.c:(.text+0x5): undefined reference to "
            "`g'",
            "old build/libx.a(a.o)"},
           {"ld.lld: error: undefined symbol: g\n>>> referenced by a.c\n>>>      old build/a.o:(f)",
            "old build/a.o"},
           {"./run 2/app: error while loading shared libraries: libg.so: cannot open shared object file",
            "./run 2/app"},
           {"12:30:45 step two a.o:a.c:(.text+0x5): undefined reference to `g'", "a.o"}}) {
    write("plain", line + "\n");
    EXPECT_EQ(findings_of("cat plain").at(0).at("files").at(0), file);
  }
}

// The linker that is here translates its own words.
TEST_F(LogForms, OtherLanguages) {
  write("a.c", "double cos(double); int twice = 1; int main(int c, char** v) { return cos(c); }");
  write("b.c", "int twice = 2;");
  run("gcc -c a.c b.c");
  size_t translated = 0;
  for (const std::string link : {"a.o", "a.o b.o -lm", "a.o -labsent"}) {
    const std::string command = "gcc " + link + " 2>&1 | tee said";
    const Json english = findings_of("LC_ALL=C " + command);
    const std::string in_english = read("said");
    for (const std::string language :
         {"fr", "es", "pt_BR", "ru", "uk", "bg", "sr", "sv", "it", "zh_CN", "ja"}) {
      EXPECT_EQ(findings_of(fmt::format("LC_ALL=C.UTF-8 LANGUAGE={} {}", language, command)), english)
          << read("said");
      translated += read("said") == in_english ? 0 : 1;
    }
  }
  if (translated == 0) GTEST_SKIP() << "the linker has no translations here";
}

TEST_F(LogForms, ARepeatedLineTakesTheCallerBeforeIt) {
  SavedLogReader reader("log");
  for (const std::string caller : {"a", "b", "a"})
    reader.feed(fmt::format(
        "/usr/bin/ld: {0}.o: in function `{0}':\n(.text+0x5): undefined reference to `halo'\n", caller));
  const Log log = std::move(reader).finish();
  Words found;
  for (const Symptom& symptom : log.symptoms)
    found.push_back(join(symptom.files, " ") + " " + symptom.function + " " + symptom.name);
  EXPECT_EQ(found, (Words{"a.o a halo", "b.o b halo"}));
}

}  // namespace
}  // namespace accdoctor
