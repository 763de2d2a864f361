#include "builds/step_order.h"

#include "support/response_files.h"
#include "support/system.h"
#include "toolchains/linker.h"

namespace accdoctor {
namespace {

/// libx.so for libx.so.1.2, under which names one library goes.
std::string without_version(const std::string& path) {
  return matches("*.so.[0-9]*", file_name(path)) ? path.substr(0, path.rfind(".so.") + 3) : path;
}

class StepSorter {
 public:
  explicit StepSorter(const Build& build) {
    for (const BuildStep& step : build.steps) {
      by_output_.try_emplace(without_version(step.output), &step);
      by_name_.emplace(file_name(without_version(step.output)), &step);
    }
  }

  void add(const BuildStep& step) {
    if (step.kind == BuildStep::Kind::compile || !seen_.insert(&step).second) return;
    OrderedStep next{&step, needs_of(step)};
    for (const BuildStep* need : next.needs) add(*need);
    order.push_back(std::move(next));
  }

  std::vector<OrderedStep> order;

 private:
  [[nodiscard]] std::vector<const BuildStep*> needs_of(const BuildStep& step) const {
    std::vector<const BuildStep*> needs;
    if (!is_folder(step.command.folder)) return needs;
    const InContext there(context_in(step.command.folder));
    for (const std::string& word : expand_linker_words(step.command.words)) {
      for (const std::string& part : word.starts_with('-') ? split(word, ',') : Words{word}) {
        for (const std::string& name :
             part.starts_with("-l") ? library_file_names(part.substr(2), false) : Words{}) {
          for (auto [maker, end] = by_name_.equal_range(name); maker != end; ++maker)
            needs.push_back(maker->second);
        }
        const auto maker =
            part.starts_with('-') ? by_output_.end() : by_output_.find(without_version(real_path(part)));
        if (maker != by_output_.end()) needs.push_back(maker->second);
      }
    }
    std::erase(needs, &step);
    return without_repeats(needs);
  }

  std::map<std::string, const BuildStep*> by_output_;
  std::multimap<std::string, const BuildStep*> by_name_;
  std::set<const BuildStep*> seen_;
};

}  // namespace

std::vector<OrderedStep> order_steps(const Build& build) {
  StepSorter sorter(build);
  for (const BuildStep& step : build.steps) sorter.add(step);
  return std::move(sorter.order);
}

}  // namespace accdoctor
