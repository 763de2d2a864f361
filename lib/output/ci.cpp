#include "output/ci.h"

#include "output/text_writer.h"

namespace accdoctor {

std::string headline(const Finding& finding) {
  const Words& targets = finding.origin.targets;
  return printable(finding.files.front() + ": " + finding.message.text +
                   (targets.empty() ? "" : " (target " + listing(targets) + ")"));
}

std::string explanation(const Finding& finding) {
  TextWriter writer({});
  writer.finding(finding);
  for (const Fix& fix : finding.fixes) {
    if (fix.commands.empty() || !finding.origin.targets.empty()) continue;
    writer.commands("Link with:", fix.commands, finding.origin.folder);
    break;
  }
  return llvm::StringRef(std::move(writer).finish()).split('\n').second.rtrim().str();
}

}  // namespace accdoctor
