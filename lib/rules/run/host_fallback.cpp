#include "rules/rules.h"

namespace accdoctor {

Finding explain_host_fallback(const std::string& file, const Fallback& facts) {
  Finding finding{.rule = &kHostFallback,
                  .fails_at = Stage::none,
                  .message = facts.has_regions ? says("runs its OpenACC regions on the host")
                                               : says("runs no kernel on the GPU"),
                  .files = {file}};
  const auto fix = [&](std::string description) {
    propose(finding, FixKind::environment, std::move(description));
  };
  if (!facts.variable.empty()) {
    finding.details.push_back(fmt::format("{} asks for that.", facts.variable));
    fix("unset " + facts.variable.substr(0, facts.variable.find('=')));
  }
  if (!facts.runtime_without_plugin.empty()) {
    finding.details.push_back(
        fmt::format("{} cannot load its GPU plugin ({}), and then silently uses the host.",
                    facts.runtime_without_plugin, facts.plugin_complaint));
    fix(facts.plugin_folder.empty() ? "install the plugin of that libgomp (Debian: libgomp-plugin-nvptx1), "
                                      "or add its directory to LD_LIBRARY_PATH"
                                    : fmt::format("add {} to LD_LIBRARY_PATH", facts.plugin_folder));
  }
  if (!finding.details.empty()) return finding;
  if (facts.has_regions) {
    finding.details.emplace_back(
        "Either its runtime finds no GPU that it can use, or it was built for the host, selects the host "
        "itself, or has a false `if` clause on each region.");
  } else {
    finding.details.push_back(
        fmt::format("It {}. Either this run never reaches its GPU code, or that was compiled without the "
                    "flags for offloading.",
                    facts.started_driver ? "starts the GPU driver, and launches nothing"
                                         : "never starts the GPU driver"));
  }
  return finding;
}

const Rule kHostFallback{.id = "host-fallback"};

}  // namespace accdoctor
