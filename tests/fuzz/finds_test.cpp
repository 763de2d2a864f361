#include <llvm/BinaryFormat/ELF.h>

#include "harness/sandbox.h"
#include "names/declaration.h"
#include "names/mangled_signature.h"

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

TEST_F(Finds, AnArrayPassedByValue) {
  const MangledSignature mangled = read_mangled_signature("_Z4workA3_f").value_or(MangledSignature{});
  ASSERT_EQ(mangled.signature.parameters.size(), 1);
  EXPECT_THAT(declare_in_fortran({"work", "_Z4workA3_f", mangled.signature}).code, HasSubstr("value ::"));
}

}  // namespace
}  // namespace accdoctor
