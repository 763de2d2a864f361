// Runs an example, and holds its transcript against each block of the pages that names it.
#include <array>
#include <map>
#include <ranges>
#include <regex>

#include "harness/case_file.h"
#include "harness/file_tests.h"
#include "harness/pages.h"
#include "support/system.h"

namespace accdoctor {
namespace {

/// By the name of the part. The whole has the empty name.
using Transcripts = std::map<std::string, std::string>;

/// What differs between machines or runs, and what the pages have for it.
struct Varying {
  const char* pattern;
  const char* by;
};

constexpr std::array kVarying{
    // nvcc hashes the source's path into a module's id.
    Varying{"(__cudaRegisterLinkedBinary|__fatbinwrap)_[0-9a-f]{8}_", "$1_xxxxxxxx_"},
    Varying{R"((/usr)?/lib(64)?/(gcc/)?\w+-linux-gnu(/[\w.+-]+)*/)", "/usr/lib/"},
    Varying{R"((/[\w.-]+)*/cc\w{6}\.o\b)", "/tmp/ccXXXXXX.o"},
    Varying{R"((/[\w.-]+)*/\.accdoctor-\w{6})", "/tmp/.accdoctor-xxxxxx"},
    Varying{R"(\(0x[0-9a-f]{16}\))", "(ADDRESS)"},
    // Editors strip these.
    Varying{" +\n", "\n"}};

class Example : public Sandbox {
 public:
  Example(std::string name, std::vector<Entry> steps) : name_(std::move(name)), steps_(std::move(steps)) {}

 private:
  void TestBody() override {
    if (const std::string absent = first_absent(needs_of(steps_)); !absent.empty())
      GTEST_SKIP() << "needs " << absent;
    cuda_folder_ = shell("printf %s \"$CUDA\"").out;
    const Transcripts transcripts = perform_all();
    size_t uses = 0;
    for (const std::string& page : pages_with_examples()) uses += hold_against(page, transcripts);
    EXPECT_GT(uses, 0) << "no page has a block below <!-- example: " << name_ << " -->";
  }

  Transcripts perform_all() {
    Transcripts transcripts;
    std::string part;
    for (const Entry& step : steps_) {
      if (step.key == "part") part = step.value;
      const std::string shown = perform(step);
      transcripts[""] += shown;
      if (!part.empty()) transcripts[part] += shown;
    }
    return transcripts;
  }

  /// What the reader sees of it.
  std::string perform(const Entry& step) {
    if (step.key == "say") return "# " + step.value + "\n";
    if (step.key == "file") {
      write(step.subject, step.value);
      return "$ cat " + step.subject + "\n" + step.value;
    }
    if (step.key == "environment") variables_ += "export " + step.value + "; ";
    if (!matches("build works fails", step.key)) return "";
    const Outcome outcome = shell("exec 2>&1; CUDA_HOME=${CUDA%/*}; " + variables_ + step.value);
    if ((outcome.status != 0) != (step.key == "fails"))
      throw step.error("ended with status " + std::to_string(outcome.status) + "\n" + outcome.out);
    return step.key == "build" ? "" : "$ " + step.value + "\n" + for_any_machine(outcome.out);
  }

  [[nodiscard]] std::string for_any_machine(std::string text) const {
    text = replaced(replaced(text, real_path(path(".")), "$PWD"), folder_of(path("file")), "$PWD");
    if (!cuda_folder_.empty()) {
      for (const std::string& folder : {cuda_folder_, real_path(cuda_folder_)})
        text = replaced(text, folder, "$CUDA_HOME/lib64");
      text = replaced(text, folder_of(cuda_folder_), "$CUDA_HOME");
    }
    for (const auto& [pattern, by] : kVarying) text = std::regex_replace(text, std::regex(pattern), by);
    return text;
  }

  /// How many blocks of the page show this example.
  [[nodiscard]] size_t hold_against(const std::string& page, const Transcripts& transcripts) const {
    const std::string before = contents_of(page);
    if (before.find(name_) == std::string::npos) return 0;
    std::vector<MarkedBlock> blocks = marked_blocks(before);
    std::erase_if(blocks, [&](const MarkedBlock& block) { return block.example != name_; });
    const bool renews = !environment_variable("ACCDOCTOR_RENEW").empty();
    std::string after = before;
    for (const MarkedBlock& block : std::views::reverse(blocks)) {
      if (!transcripts.contains(block.part)) throw std::runtime_error(page + ": no part " + block.part);
      const std::string& now = transcripts.at(block.part);
      after.replace(block.start, block.size, now);
      if (renews) continue;
      EXPECT_EQ(before.substr(block.start, block.size), now) << page << ": tools/test --renew rewrites it";
    }
    if (renews && after != before) write_file(page, after);
    return blocks.size();
  }

  std::string name_;
  std::vector<Entry> steps_;
  std::string variables_;
  std::string cuda_folder_;
};

}  // namespace

void add_example_test(const std::string& path, const std::string& name) {
  add_test<Example>(
      "Example", name, path, name,
      read_entries(path, {"needs", "environment", "build", "file *", "say", "works", "fails", "part"}));
}

}  // namespace accdoctor
