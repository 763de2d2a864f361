#include "toolchains/nvhpc/printed_link.h"

#include <gmock/gmock.h>

#include "support/error.h"
#include "support/lists.h"

namespace accdoctor {
namespace {

// Replicas of the two shapes that public logs show, with made-up folders.
constexpr const char* kOldShape = R"(Reading rcfile /pgi/bin/.pgfortranrc
    /pgi/bin/pgacclnk -nvidia /pgi/bin/pgnvd -cuda8000 -cudaroot /cuda -computecap=60 /usr/bin/ld
      crt1.o crti.o /pgi/lib/trace_init.o /usr/lib/gcc/x86_64-linux-gnu/5/crtbegin.o /pgi/lib/initmp.o /pgi/lib/f90main.o
      --eh-frame-hdr -m elf_x86_64 -dynamic-linker
      /lib64/ld-linux-x86-64.so.2 /pgi/lib/pgi.ld
      -L/pgi/lib -L/usr/lib64 -L/usr/lib/gcc/x86_64-linux-gnu/5 x.o -rpath /pgi/lib -rpath
      /cuda/lib64 /pgi/lib/acc_init_link_cuda.o
      -laccapi -laccg -ldl -lcudadevice -lpgf90rtl -lpgf90 -lpgf90rtl --start-group -lpgm -lpgc --end-group
      -lm -lgcc -lc -lgcc -lgcc_s /usr/lib/gcc/x86_64-linux-gnu/5/crtend.o crtn.o
)";

constexpr const char* kRecentShape =
    "Export PGI_CURR_CUDA_HOME=/sdk/cuda/12.0\nExport NVCOMPILER=/sdk\n\n"
    "/sdk/bin/tools/acclnk -nvidia /sdk/bin/tools/nvdd -cuda12000 -computecap=80 /usr/bin/ld "
    "/usr/lib64/crt1.o "
    "/usr/lib64/crti.o /sdk/lib/trace_init.o --eh-frame-hdr -T /sdk/lib/nvhpc.ld -L/sdk/lib -L/sdk/lib "
    "/tmp/nvcAbC.o "
    "-rpath /sdk/lib -o a.out /sdk/lib/acc_init_link_cuda.o -lacchost -laccdevice --as-needed -lnvhpcatm "
    "--no-as-needed -lnvc -lgcc -lc /sdk/lib/cuda_init_register_end.o /usr/lib64/crtn.o\n"
    "Unlinking /tmp/nvcAbC.o\n";

std::string kept(const std::string& text) {
  const VendorLink link = read_printed_link(text, "saved.txt");
  Words words = link.first_objects;
  words.emplace_back("|");
  for (const Argument& argument : link.rest) append(words, argument.words);
  return join(words, " ");
}

std::string refusal(const std::string& text) {
  try {
    return kept(text);
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(PrintedLink, ReadsTheOldShapeAsAForumWrapsIt) {
  EXPECT_EQ(kept(kOldShape),
            "/pgi/lib/trace_init.o /pgi/lib/initmp.o /pgi/lib/f90main.o | -L/pgi/lib -rpath /pgi/lib -rpath "
            "/cuda/lib64 /pgi/lib/acc_init_link_cuda.o -laccapi -laccg -ldl -lcudadevice -lpgf90rtl -lpgf90 "
            "-lpgf90rtl --start-group -lpgm -lpgc --end-group -lm");
  EXPECT_FALSE(read_printed_link(kOldShape, "").is_position_independent);
}

TEST(PrintedLink, ReadsTheRecentShape) {
  EXPECT_EQ(kept(kRecentShape),
            "/sdk/lib/trace_init.o | -L/sdk/lib -rpath /sdk/lib /sdk/lib/acc_init_link_cuda.o -lacchost "
            "-laccdevice --as-needed -lnvhpcatm --no-as-needed -lnvc /sdk/lib/cuda_init_register_end.o");
}

TEST(PrintedLink, ASavedCopyReadsLikeTheCleanOne) {
  std::string windows = "\ufeff\x1b[32m$\x1b[0m pgfortran -dryrun x.o\r\n";
  for (const std::string& line : split(kOldShape, '\n')) windows += line + "\r\n";
  EXPECT_EQ(kept(windows + "pgacclnk: child process exit status 1: /usr/bin/ld\r\n$ "), kept(kOldShape));
  EXPECT_EQ(kept(join(split(kRecentShape, ' '), " \\\n  ")), kept(kRecentShape));
  EXPECT_EQ(kept(join(split(kRecentShape, ' '), "\u00a0")), kept(kRecentShape));
}

TEST(PrintedLink, RefusesWhatHoldsNoWholeLink) {
  EXPECT_THAT(refusal(""), testing::StartsWith("saved.txt: holds no link command"));
  EXPECT_THAT(refusal("/usr/bin/ld: cannot find -lacchost\n"), testing::HasSubstr("holds no link command"));
  const std::string whole = kRecentShape;
  EXPECT_EQ(refusal(whole.substr(0, whole.find("-laccdevice"))), "saved.txt: its link command is cut short");
}

}  // namespace

}  // namespace accdoctor
