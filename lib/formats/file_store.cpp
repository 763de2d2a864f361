#include "formats/file_store.h"

#include <llvm/BinaryFormat/Magic.h>

#include "formats/coff/coff.h"
#include "formats/elf/elf.h"
#include "formats/file_kinds.h"
#include "support/jobs.h"
#include "support/system.h"

namespace accdoctor {

FileStore::FileStore(FileStore* lender) : lender_(lender) {
  if (lender != nullptr) substitutes_ = lender->substitutes_;
}

void FileStore::substitute(const std::string& path, const std::string& replacement) {
  const std::string real = real_path(path);
  if (std::exchange(substitutes_[real], replacement) == replacement) return;
  for (auto entry = files_.begin(); entry != files_.end();) {
    const auto known = entry++;
    const bool may_be_it =
        file_name(known->first) == file_name(path) || file_name(known->first) == file_name(real);
    if (may_be_it && real_path(known->first) == real) replaced_.push_back(files_.extract(known));
  }
}

bool FileStore::has_substitute(const std::string& path) const {
  return !substitutes_.empty() && substitutes_.contains(real_path(path));
}

std::string_view FileStore::map(const std::string& path) {
  if (has_substitute(path)) return map(substitutes_.at(real_path(path)));
  auto known = buffers_.find(path);
  if (known == buffers_.end()) known = buffers_.emplace(path, std::make_unique<MappedFile>(path)).first;
  return known->second->bytes();
}

void FileStore::preload(const Words& paths) {
  // For fewer, starting a thread takes longer than it saves.
  constexpr size_t kFewest = 32;
  if (paths.size() < kFewest) return;
  std::vector<std::pair<std::unique_ptr<MappedFile>, Binary>> loaded(paths.size());
  in_parallel(paths.size(), [&](size_t index) {
    const std::string& path = paths[index];
    if (buffers_.contains(path) || has_substitute(path) || is_borrowed(path)) return;
    try {
      auto mapped = std::make_unique<MappedFile>(path);
      Binary file{.path = path, .bytes = mapped->bytes()};
      if (!file.bytes.starts_with("\177ELF")) return;
      read_elf(file);
      loaded[index] = {std::move(mapped), std::move(file)};
    } catch (const InputError&) {
      return;
    }
  });
  for (auto& [mapped, file] : loaded) {
    const std::string path = file.path;
    if (mapped && buffers_.try_emplace(path, std::move(mapped)).second) files_.emplace(path, std::move(file));
  }
}

/// Objects serve one link each, and would add up.
bool FileStore::is_borrowed(const std::string& path) const {
  return lender_ != nullptr && substitutes_.empty() && matches("*.a *.so *.so.* /*/*crt*.o", path);
}

const Binary& FileStore::lend(const std::string& path) {
  const auto read = [&] {
    auto store = std::make_unique<FileStore>();
    store->open_linker_input(path);
    return store;
  };
  return lent_.get({path.starts_with('/') ? path : absolute_path(path), path}, read)->files_.at(path);
}

const Binary& FileStore::open_linker_input(const std::string& path) {
  if (const auto known = files_.find(path); known != files_.end()) {
    if (known->second.is_coff) refuse_foreign(known->second);
    return known->second;
  }
  if (is_borrowed(path)) return lender_->lend(path);
  Binary file{.path = path, .bytes = map(path), .skips_symbols = skips_linked_symbols_};
  if (llvm::identify_magic(file.bytes) == llvm::file_magic::archive) {
    read_archive(file);
  } else {
    read_part(file, *this);
    if (file.kind == FileKind::other && !is_text(file.bytes)) refuse_foreign(file);
  }
  return files_.emplace(path, std::move(file)).first->second;
}

const Binary& FileStore::open(const std::string& path) {
  const Binary& file = open_linker_input(path);
  if (file.kind == FileKind::other || file.kind == FileKind::bitcode) refuse_foreign(file);
  return file;
}

const Binary& FileStore::open_any(const std::string& path) {
  if (const auto known = files_.find(path); known != files_.end() && known->second.is_coff)
    return known->second;
  try {
    return open(path);
  } catch (const WindowsFileError&) {
    // Text that starts with MZ, which was kept as a linker script.
    if (files_.contains(path)) throw;
    Binary file{.path = path, .bytes = map(path), .is_coff = true};
    if (starts_as_coff(file.bytes)) {
      read_coff(file);
    } else {
      read_archive(file);
    }
    return files_.emplace(path, std::move(file)).first->second;
  }
}

const Binary* FileStore::try_open_any(const std::string& path) {
  if (const Binary* file = try_open(path); file != nullptr || !is_file(path)) return file;
  try {
    return &open_any(path);
  } catch (const InputError&) {
    return nullptr;
  }
}

const Binary* FileStore::try_open(const std::string& path) {
  if (!is_file(path)) return nullptr;
  try {
    return &open_linker_input(path);
  } catch (const InputError&) {
    return nullptr;
  }
}

void FileStore::forget_all() {
  files_.clear();
  replaced_.clear();
  adopted_.clear();
  substitutes_.clear();
  buffers_.clear();
  lent_.clear();
}

const Binary& FileStore::adopt(Binary file) { return adopted_.emplace_back(std::move(file)); }

std::string_view FileStore::intern(std::string text) { return texts_.emplace_back(std::move(text)); }

}  // namespace accdoctor
