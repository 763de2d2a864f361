#include "built_in.h"

namespace accdoctor {

#ifdef KERNELS_FILE

asm(".pushsection .rodata\n"
    ".balign 16\n"
    "accdoctor_fatbin: .incbin \"" KERNELS_FILE
    ".fatbin\"\n"
    "accdoctor_ptx: .incbin \"" KERNELS_FILE
    ".ptx\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char accdoctor_fatbin[];
extern "C" [[gnu::visibility("hidden")]] const char accdoctor_ptx[];

const char* built_in_fatbin() { return accdoctor_fatbin; }
const char* built_in_ptx() { return accdoctor_ptx; }

#else

const char* built_in_fatbin() { return nullptr; }
const char* built_in_ptx() { return nullptr; }

#endif

}  // namespace accdoctor
