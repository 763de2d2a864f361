#include <algorithm>

#include "harness/case_file.h"
#include "harness/file_tests.h"

namespace accdoctor {
namespace {

struct LogCase {
  std::string text;
  /// Exactly the errors and warnings, sorted; or "not recognised".
  std::string rules;
  Words mentions;
};

constexpr const char* kNotRecognised = "not recognised";

std::string each_line(const std::string& text, const std::string& before, const std::string& after = "") {
  std::string result;
  for (const std::string& line : split(text, '\n')) result += join({before, line, after, "\n"}, "");
  return result;
}

/// The same log as editors, terminals, CI services, MPI launchers and web pages leave it.
Words other_savings(const std::string& text) {
  return {text.substr(0, text.find_last_not_of('\n') + 1),
          "\ufeff" + each_line(text, "", "\r"),
          each_line(replaced(text, "error", "\x1b[01;31m\x1b[Kerror\x1b[m\x1b[K"), "\x1b[1m", "\x1b[0m"),
          each_line(text, "2026-03-04T05:06:07.1234567Z "),
          each_line(text, "[12:30:45] "),
          each_line(text, "#8 41.27 "),
          each_line(text, "[1,3]<stderr>:"),
          each_line(text, "12: "),
          each_line(text, "", "\n[ 40%] Building C object CMakeFiles/x.dir/x.c.o"),
          each_line(text, "", " \xff"),
          replaced(replaced(replaced(text, "`", "\u2018"), "'", "\u2019"), " ", "\u00a0")};
}

class SavedLog : public Sandbox {
 public:
  explicit SavedLog(LogCase test) : test_(std::move(test)) {}

 private:
  void TestBody() override {
    if (test_.rules == kNotRecognised) {
      write("log", test_.text);
      EXPECT_THAT(json_of("check", "--log log", 2).dump(), HasSubstr("recognised"));
      return;
    }
    const Json clean = findings_of(test_.text);
    for (const std::string& words : test_.mentions) EXPECT_THAT(clean.dump(), HasSubstr(words));
    for (const std::string& variant : other_savings(test_.text))
      EXPECT_EQ(findings_of(variant), clean) << variant;
  }

  /// The findings, without where in the log they are.
  [[nodiscard]] Json findings_of(const std::string& text) const {
    write("log", text);
    Json report = json_of("check", "--log log", 1);
    EXPECT_EQ(loud_rules(report), test_.rules) << text;
    for (Json& finding : report.at("findings")) {
      finding.erase("log_line");
      finding.erase("location");
    }
    return report.at("findings");
  }

  LogCase test_;
};

}  // namespace

void add_log_test(const std::string& path, const std::string& name) {
  const std::string expectation = path.substr(0, path.rfind('.')) + ".expect";
  LogCase test{.text = contents_of(path)};
  for (const Entry& entry : read_entries(expectation, {"expect", "mentions"})) {
    if (entry.key == "mentions") {
      test.mentions.push_back(entry.text());
      continue;
    }
    if (!test.rules.empty()) throw entry.error("this key is there twice");
    Words rules = entry.items();
    std::ranges::sort(rules);
    test.rules = join(rules, " ");
  }
  if (test.rules.empty()) throw std::runtime_error(expectation + ": no 'expect:'");
  if (test.rules == kNotRecognised && !test.mentions.empty())
    throw std::runtime_error(expectation +
                             ": a log that is not recognised has no finding to mention anything");
  add_test<SavedLog>("SavedLog", name, path, test);
}

}  // namespace accdoctor
