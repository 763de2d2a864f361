#include "toolchains/resolution.h"

#include <algorithm>

#include "support/lists.h"

namespace accdoctor {

Files Link::loaded() const {
  Files all = objects;
  append(all, libraries);
  return all;
}

const Runtime* Link::runtime_of(const Unresolved& symbol) const {
  const Runtime* for_nvhpc = accdoctor::runtime_of(symbol.name, true);
  const Runtime* for_others = accdoctor::runtime_of(symbol.name, false);
  if (for_nvhpc == for_others || plan.nvhpc) return for_nvhpc;
  const auto by_nvhpc = [](const Binary* file) { return identify_producer(*file).family == Family::nvhpc; };
  return std::ranges::any_of(symbol.users, by_nvhpc) ? for_nvhpc : for_others;
}

void note_unread_inputs(Link& link) {
  for (const Input& input : link.inputs) {
    for (const Binary* part : input.file->parts()) {
      if (part->section(".llvm.offloading") != nullptr) {
        link.gaps.push_back({GapKind::device_code, part->name(),
                             "holds Clang's offload code, whose device link is not judged"});
      }
      if (part->kind != FileKind::bitcode) continue;
      link.gaps.push_back(
          {GapKind::unread_input, part->name(), "is LLVM bitcode whose symbols cannot be read"});
    }
  }
}

bool has_unread_device_code(const Binary& file) {
  return file.section(".llvm.offloading") != nullptr || file.section(".hip_fatbin") != nullptr;
}

std::optional<Version> nvhpc_release(const Files& files) {
  std::optional<Version> newest;
  for (const Binary* file : files) {
    const Producer producer = identify_producer(*file);
    if (producer.family == Family::nvhpc) newest = std::max(newest, producer.version);
  }
  return newest;
}

}  // namespace accdoctor
