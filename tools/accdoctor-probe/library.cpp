#include <cstdio>
#include <cstdlib>

#include <dlfcn.h>

#include "events.h"
#include "jobs.h"

namespace accdoctor {

int load_library(const char* path, const char* entry) {
  void* library = dlopen(path, RTLD_NOW);
  if (library == nullptr) {
    const std::string complaint = text(dlerror());
    emit({"not-loaded", complaint});
    static_cast<void>(std::fputs(complaint.c_str(), stderr));
    return 1;
  }
  emit({"loaded"});
  if (entry == nullptr) {
    static_cast<void>(std::fputs("loaded\n", stderr));
    // The question is whether it loads, so its destructors do not run.
    std::_Exit(0);
  }
  auto* function = reinterpret_cast<int (*)()>(dlsym(library, entry));
  if (function == nullptr) {
    static_cast<void>(std::fputs(text(dlerror()).c_str(), stderr));
    return 1;
  }
  // For a function without a result this is whatever the register held; the parent knows which it is.
  emit({"returned", std::to_string(function())});
  return 0;
}

}  // namespace accdoctor
