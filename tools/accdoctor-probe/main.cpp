// The child process in which accdoctor loads a file, so that a crash or a hang there is not its own.
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <dlfcn.h>

int main(int argc, char** argv) {
  if (argc != 3 || std::string_view(argv[1]) != "load") {
    static_cast<void>(std::fputs("usage: accdoctor-probe load SHARED-OBJECT\n", stderr));
    return 2;
  }
  const bool loaded = dlopen(argv[2], RTLD_NOW) != nullptr;
  static_cast<void>(std::fputs(loaded ? "loaded\n" : dlerror(), stderr));
  // The question is whether it loads, so its destructors do not run.
  std::_Exit(loaded ? 0 : 1);
}
