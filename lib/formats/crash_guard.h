#pragma once

#include <functional>

namespace accdoctor {

/// LLVM's readers of bitcode and DWARF trust their input. False if `read` crashed, gave up or ran out of
/// memory in one; what it held is then lost.
bool survives(const std::function<void()>& read);

/// Keeps the handlers for that in place while it lives, which spares many such reads their system calls.
class CrashGuard {
 public:
  CrashGuard();
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;
  ~CrashGuard();
};

}  // namespace accdoctor
