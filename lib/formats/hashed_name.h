#pragma once

#include <llvm/ADT/CachedHashString.h>
#include <llvm/Support/xxhash.h>

namespace accdoctor {

/// A large link looks up a million names. With the hash at hand, few of their texts are read again.
using HashedName = llvm::CachedHashStringRef;

/// The hash is below the values that LLVM's sets of numbers keep for themselves.
inline HashedName hashed(llvm::StringRef name) {
  return {name, static_cast<uint32_t>(llvm::xxh3_64bits(name)) / 2};
}

}  // namespace accdoctor
