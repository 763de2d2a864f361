#include "toolchains/loader_facts.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/DataExtractor.h>
#include <llvm/Support/MemoryBuffer.h>

#include "support/system.h"
#include "toolchains/installations.h"

namespace accdoctor {
namespace {

/// Empty where there is none.
std::string contents_of(const std::string& path) {
  if (!is_file(path)) return "";
  const auto file = llvm::MemoryBuffer::getFile(located(path));
  return file ? (*file)->getBuffer().str() : "";
}

Words names_in(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == ':' || llvm::isSpace(c); }, ' ');
  return split(text, ' ');
}

}  // namespace

LoaderFacts::LoaderFacts(const Binary* loader, Machine machine)
    : preloaded_(names_in(environment_variable("LD_PRELOAD"))) {
  const Section* texts = loader == nullptr ? nullptr : loader->section(".rodata");
  std::string cache_path = "/etc/ld.so.cache";
  bool has_levels = false;
  bool has_old_subfolders = false;
  bool is_past_folders = false;
  for (const llvm::StringRef text : llvm::split(texts == nullptr ? "" : texts->data, '\0')) {
    // Its folders are the first texts in a row that start and end with a slash.
    const bool is_folder_name = text.starts_with('/') && text.ends_with('/') && text.contains("lib");
    const bool is_next = !system_folders_.empty() && text.starts_with('/') && text.ends_with('/');
    if (!is_past_folders && (is_folder_name || is_next) && all_of(text, llvm::isPrint)) {
      system_folders_.push_back(text.drop_back().str());
    } else {
      is_past_folders = !system_folders_.empty();
    }
    if (text.ends_with("/ld.so.cache") && text.starts_with('/')) cache_path = text;
    if (text.ends_with("/ld.so.preload")) append(preloaded_, names_in(contents_of(text.str())));
    has_levels |= text.contains("glibc-hwcaps");
    has_old_subfolders |= text.contains("Legacy HWCAP");
  }
  if (system_folders_.empty()) {
    system_folders_ = system_library_folders(machine);
  } else if (const size_t start = system_folders_.front().rfind("/lib"); start != std::string::npos) {
    lib_ = system_folders_.front().substr(start + 1);
  }
  for (int level = has_levels ? processor_level() : 0; level > 1; --level)
    subfolders_.push_back(fmt::format("glibc-hwcaps/x86-64-v{}", level));
  // glibc 2.37 has dropped these.
  if (has_old_subfolders || !has_levels) {
    const std::string name(to_string(machine));
    append(subfolders_, Words{"tls/" + name, "tls", name});
  }
  // Before glibc 2.32 a table in the old format comes first.
  cache_ = contents_of(cache_path);
  cache_.erase(0, cache_.find("glibc-ld.so.cache1.1"));
}

Words LoaderFacts::cached_paths(const std::string& name) const {
  constexpr uint64_t kCountOffset = 20;
  constexpr uint64_t kHeaderSize = 48;
  // Flags, the offsets of the name and of the path, then hardware capabilities.
  constexpr uint64_t kEntrySize = 24;
  const llvm::DataExtractor table(cache_, true, 8);
  const auto number_at = [&](uint64_t offset) -> uint64_t { return table.getU32(&offset); };
  const auto text_at = [&](uint64_t offset) { return table.getCStrRef(&offset); };
  const uint64_t end = std::min(kHeaderSize + (number_at(kCountOffset) * kEntrySize), table.size());
  Words paths;
  for (uint64_t entry = kHeaderSize; entry < end; entry += kEntrySize) {
    if (text_at(number_at(entry + 4)) != name) continue;
    const llvm::StringRef path = text_at(number_at(entry + 8));
    const auto holds_it = [&](const std::string& subfolder) { return path.contains(subfolder + "/"); };
    if (!path.contains("glibc-hwcaps/x86-64") || any_of(subfolders_, holds_it)) paths.emplace_back(path);
  }
  return paths;
}

const Words& LoaderFacts::variants_of(const std::string& folder) {
  // A relative name means another folder in each of a build's links.
  Words& variants = variants_[folder];
  if (!variants.empty() && folder.starts_with('/')) return variants;
  variants.clear();
  for (const std::string& subfolder : subfolders_) {
    if (is_folder(in_folder(folder, subfolder))) variants.push_back(in_folder(folder, subfolder));
  }
  variants.push_back(folder);
  return variants;
}

int processor_level() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4")) return 4;
  if (__builtin_cpu_supports("x86-64-v3")) return 3;
  return __builtin_cpu_supports("x86-64-v2") ? 2 : 1;
#else
  return 0;
#endif
}

const std::string& usual_loader() {
  static const std::string path = [] {
    FileStore store;
    const Binary* shell = store.try_open("/bin/sh");
    return shell == nullptr ? "" : shell->dynamic.interpreter;
  }();
  return path;
}

const Binary* open_library(const std::string& path, Machine machine, FileStore& store) {
  const Binary* file = store.try_open(path);
  return file != nullptr && file->is_linked() && file->machine == machine ? file : nullptr;
}

}  // namespace accdoctor
