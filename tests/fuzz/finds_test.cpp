#include <llvm/BinaryFormat/ELF.h>

#include "abi/declaration.h"
#include "abi/mangled_signature.h"
#include "harness/sandbox.h"

namespace accdoctor {
namespace {

/// What the fuzzer has found, each made from a fixture.
class Finds : public Sandbox {
 protected:
  template <class Record>
  static Record record_at(const std::string& bytes, size_t at) {
    Record record{};
    bytes.copy(reinterpret_cast<char*>(&record), sizeof record, at);
    return record;
  }
};

TEST_F(Finds, ADynamicSegmentPastTheEnd) {
  using namespace llvm::ELF;
  run("object work -; shared work work.o");
  std::string bytes = read("libwork.so");
  size_t at = record_at<Elf64_Ehdr>(bytes, 0).e_phoff;
  while (record_at<Elf64_Phdr>(bytes, at).p_type != PT_DYNAMIC) at += sizeof(Elf64_Phdr);
  write("libwork.so", bytes.replace(at + offsetof(Elf64_Phdr, p_offset), 7, 7, '\x70'));
  EXPECT_THAT(json_of("inspect", "libwork.so", 2).dump(), HasSubstr("damaged"));
}

TEST_F(Finds, DamagedDebugInformationCostsOnlyTheLine) {
  using namespace llvm::ELF;
  run("program absent -g; objcopy --dump-section .debug_info=info main.o");
  const std::string whole = read("main.o");
  const auto header = record_at<Elf64_Ehdr>(whole, 0);
  std::string unlinked = whole;
  // The first relocations are those of the code.
  for (size_t index = 3; index < header.e_shnum; ++index) {
    const size_t at = header.e_shoff + (index * sizeof(Elf64_Shdr));
    if (record_at<Elf64_Shdr>(whole, at).sh_type == SHT_RELA)
      unlinked[at + offsetof(Elf64_Shdr, sh_link)] = '\x7f';
  }
  Words damaged{unlinked};
  const std::string info = read("info");
  for (size_t at = 0; at < info.size(); at += 3)
    damaged.push_back(std::string(whole).replace(whole.find(info) + at, 1, 1, '\x7f'));
  for (const std::string& bytes : damaged) {
    write("main.o", bytes);
    const Outcome outcome = shell("accdoctor --no-exec main.o");
    EXPECT_THAT(outcome.out, HasSubstr("absent, used by main.o in main"));
    EXPECT_EQ(outcome.err, "");
  }
}

TEST_F(Finds, ARecordWithANumberOutOfRange) {
  run("mkdir .accdoctor");
  write(".accdoctor/record.json", R"({"format": 1e85, "root": "/a", "steps": []})");
  EXPECT_THAT(json_of("check", ".", 2).dump(), HasSubstr("a number is not whole"));
}

TEST_F(Finds, ACountOfCoffSymbolsThatWrapsRound) {
  run("echo 'work: ret' >a.s; llvm-mc -filetype=obj -triple=x86_64-windows a.s -o a.obj");
  constexpr size_t kHighByteOfCount = 15;
  write("a.obj", read("a.obj").replace(kHighByteOfCount, 1, 1, '\x80'));
  EXPECT_THAT(json_of("inspect", "a.obj", 2).dump(), HasSubstr("its symbols pass its end"));
}

TEST_F(Finds, AnArrayPassedByValue) {
  const MangledSignature mangled = read_mangled_signature("_Z4workA3_f").value_or(MangledSignature{});
  ASSERT_EQ(mangled.signature.parameters.size(), 1);
  EXPECT_THAT(declare_in_fortran({"work", "_Z4workA3_f", mangled.signature}).code, HasSubstr("value ::"));
}

}  // namespace
}  // namespace accdoctor
