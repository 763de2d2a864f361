#include "formats/crash_guard.h"

#include <cstdlib>
#include <exception>

#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/ErrorHandling.h>
#ifdef ACCDOCTOR_SANITIZE
#include <sanitizer/lsan_interface.h>
#endif

namespace accdoctor {

bool survives(const std::function<void()>& read) {
#ifdef ACCDOCTOR_SANITIZE
  const __lsan::ScopedDisabler leaks_allowed;
#endif
  const llvm::ScopedFatalErrorHandler silence([](void*, const char*, bool) { std::abort(); });
  std::exception_ptr failure;
  llvm::CrashRecoveryContext::Enable();
  const bool survived = llvm::CrashRecoveryContext().RunSafely([&] {
    try {
      read();
    } catch (...) {
      failure = std::current_exception();
    }
  });
  llvm::CrashRecoveryContext::Disable();
  if (failure) std::rethrow_exception(failure);
  return survived;
}

}  // namespace accdoctor
