#include "formats/crash_guard.h"

#include <cstdlib>
#include <exception>
#include <mutex>

#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/SaveAndRestore.h>
#ifdef ACCDOCTOR_SANITIZE
#include <sanitizer/lsan_interface.h>
#endif

namespace accdoctor {
namespace {

std::mutex guards_mutex;
size_t guards = 0;
/// A damaged count makes LLVM fill a table of many gigabytes. No section that it reads is so large.
constexpr size_t kLargestBlockOfReader = (size_t{1} << 30) + 1;
thread_local size_t largest_block = SIZE_MAX;

}  // namespace

CrashGuard::CrashGuard() {
  const std::scoped_lock lock(guards_mutex);
  if (guards++ != 0) return;
  llvm::install_fatal_error_handler([](void*, const char*, bool) { std::abort(); });
  llvm::CrashRecoveryContext::Enable();
}

CrashGuard::~CrashGuard() {
  const std::scoped_lock lock(guards_mutex);
  if (--guards != 0) return;
  llvm::CrashRecoveryContext::Disable();
  llvm::remove_fatal_error_handler();
}

bool survives(const std::function<void()>& read) {
#ifdef ACCDOCTOR_SANITIZE
  const __lsan::ScopedDisabler leaks_allowed;
#endif
  const CrashGuard guard;
  const llvm::SaveAndRestore limit(largest_block, kLargestBlockOfReader);
  std::exception_ptr failure;
  bool had_memory = true;
  const bool survived = llvm::CrashRecoveryContext().RunSafely([&] {
    try {
      read();
    } catch (const std::bad_alloc&) {
      had_memory = false;
    } catch (const std::length_error&) {
      had_memory = false;
    } catch (...) {
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
  return survived && had_memory;
}

}  // namespace accdoctor

// The link has --wrap=malloc. LLVM's own vectors do not go through operator new.
void* real_malloc(size_t size) asm("__real_malloc");
void* limited_malloc(size_t size) asm("__wrap_malloc");  // NOLINT(misc-use-internal-linkage)
void* limited_malloc(size_t size) { return size > accdoctor::largest_block ? nullptr : real_malloc(size); }
