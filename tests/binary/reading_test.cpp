#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include "formats/device/image.h"
#include "harness/sandbox.h"

namespace accdoctor {
namespace {

using Reading = Sandbox;

constexpr std::string_view kPtx = R"(// Cuda compilation tools, release 12.4, V12.4.1
.version 8.4
.target sm_70
.extern .func (.param .b32 out) damp (.param .b32 in);
.visible .global .align 4 .f32 limits[2][3] = {{1, 2, 3}, {4, 5, 6}};
.visible .entry sweep(.param .u64 cells) .maxntid 32, 1, 1
{ /* } */ { call.uni (r), damp, (p); } ret; }
)";

std::string little_endian(uint64_t value, size_t bytes) {
  std::string text;
  for (size_t i = 0; i < bytes; ++i, value >>= 8U) text += static_cast<char>(value & 0xff);
  return text;
}

std::string packed_ptx(Compression compression) {
  std::string out(1024, '\0');
  uLongf size = out.size();
  if (compression == Compression::none) return std::string(kPtx);
  if (compression == Compression::zlib) {
    compress(reinterpret_cast<Bytef*>(out.data()), &size, reinterpret_cast<const Bytef*>(kPtx.data()),
             kPtx.size());
  } else if (compression == Compression::lz4) {
    size = LZ4_compress_default(kPtx.data(), out.data(), kPtx.size(), static_cast<int>(out.size()));
  } else {
    size = ZSTD_compress(out.data(), out.size(), kPtx.data(), kPtx.size(), 1);
  }
  return out.substr(0, size);
}

/// CUDA 13 no longer writes zlib, so the container is made here.
std::string fatbin_with_ptx(Compression compression) {
  const uint64_t flag = std::array{0, 0x1000, 0x2000, 0x8000}.at(static_cast<size_t>(compression));
  const std::string payload = packed_ptx(compression);
  const std::string padded = payload + std::string(8 - (payload.size() % 8), '\0');
  const std::string entry =
      little_endian(0x01010001, 4) + little_endian(64, 4) + little_endian(padded.size(), 8) +
      little_endian(flag > 0x1000 ? payload.size() : 0, 12) + little_endian(70, 12) +
      little_endian(0x11 | flag, 16) + little_endian(flag == 0 ? 0 : kPtx.size(), 8) + padded;
  return little_endian(0x00100001BA55ED50, 8) + little_endian(entry.size(), 8) + entry;
}

/// "kernel sweep, undefined function damp".
std::string device_symbols(const Json& image) {
  Words names;
  for (const Json& symbol : image.at("symbols")) {
    names.push_back((symbol.at("defined").get<bool>() ? "" : "undefined ") +
                    symbol.at("kind").get<std::string>() + " " + symbol.at("name").get<std::string>());
  }
  return join(names, ", ");
}

TEST_F(Reading, EveryCompressionUnalignedInData) {
  for (const Compression compression :
       {Compression::none, Compression::zlib, Compression::lz4, Compression::zstd}) {
    write("code.fatbin", fatbin_with_ptx(compression));
    write("holder.s", ".data\n.byte 1, 2, 3\n.incbin \"code.fatbin\"\n");
    run("gcc -c holder.s");
    const Json image = inspect("holder.o").at("images").at(0);
    EXPECT_EQ(image.at("arch"), "compute_70");
    EXPECT_EQ(image.at("compression"), to_string(compression));
    EXPECT_EQ(device_symbols(image), "undefined function damp, variable limits, kernel sweep");
  }
}

TEST_F(Reading, ImagesAreNotUnpackedWithoutNeed) {
  std::string fatbin = fatbin_with_ptx(Compression::zstd);
  fatbin.replace(80, 4, "junk");
  write("code.fatbin", fatbin);
  write("holder.s", ".data\n.incbin \"code.fatbin\"\n");
  run("gcc -c holder.s");
  EXPECT_EQ(shell("accdoctor inspect holder.o").status, 0);
  EXPECT_THAT(shell("accdoctor inspect --symbols holder.o").err, HasSubstr("holder.o: damaged"));
}

TEST_F(Reading, PtxAsAnEditorSavesIt) {
  write("code.ptx", "\xEF\xBB\xBF" + join(split(kPtx, '\n'), "\r\n"));
  const Json file = inspect("code.ptx");
  EXPECT_EQ(file.at("kind"), "ptx");
  EXPECT_EQ(file.at("producer").at("version"), "12.4");
  EXPECT_EQ(device_symbols(file.at("images").at(0)),
            "undefined function damp, variable limits, kernel sweep");
}

TEST_F(Reading, OtherProcessors) {
  write("a.s", ".globl advance\nadvance: bl elsewhere\n");
  for (const auto& [triple, machine] : {std::pair{"aarch64", "aarch64"}, {"powerpc64le", "ppc64le"}}) {
    run(std::string("llvm-mc -filetype=obj a.s -o a.o -triple=") + triple + "-linux-gnu");
    EXPECT_EQ(inspect("a.o").at("machine"), machine);
    EXPECT_THAT(check("a.o").dump(), HasSubstr("elsewhere"));
    EXPECT_EQ(loud_rules(check("-- gcc -shared a.o -o liba.so")), "");
  }
}

TEST_F(Reading, KindsOfHostFile) {
  run("gcc -fPIC -c -DCALLS=rand main.c; ar rcs fat.a main.o; ar rcsT thin.a main.o; gcc -shared -s main.o "
      "-o lib.so;"
      "gcc -s main.o -o app; llvm-objcopy --strip-sections lib.so bare.so");
  for (const auto& [file, kind] : {std::pair{"main.o", "object"},
                                   {"fat.a", "archive"},
                                   {"thin.a", "archive"},
                                   {"lib.so", "shared"},
                                   {"bare.so", "shared"},
                                   {"app", "executable"}}) {
    const Json facts = inspect(file);
    EXPECT_EQ(facts.at("kind"), kind);
    EXPECT_THAT(facts.at("symbols").dump(), HasSubstr(R"("name":"rand")")) << file;
  }
}

TEST_F(Reading, ProducerInCompressedDebugStrings) {
  write("a.s",
        ".section .debug_str,\"MS\",@progbits,1\n.string \" NVFORTRAN 22.11-0\"\n.fill 500,1,65\n.byte 0\n");
  run("gcc -c a.s; objcopy --compress-debug-sections=zlib a.o");
  EXPECT_EQ(read("a.o").find("NVFORTRAN 22.11-0"), std::string::npos);
  EXPECT_EQ(inspect("a.o").at("producer"), Json({{"family", "nvhpc"}, {"version", "22.11"}}));
}

TEST_F(Reading, GccOffloadCode) {
  run("gcc -fPIC -fopenacc -foffload-options=-misa=sm_80 -c loop.c; gcc -fopenacc -shared -s loop.o -o "
      "lib.so;"
      "gcc -fopenacc -DCALLS=damp -c loop.c");
  const Json object = inspect("loop.o");
  EXPECT_EQ(object.at("producer").at("family"), "gcc");
  EXPECT_EQ(device_symbols(object.at("images").at(0)), "undefined function damp, kernel advance._omp_fn.0");
  const Json linked = inspect("lib.so").at("images").at(0);
  EXPECT_EQ(linked.at("arch"), "compute_80");
  EXPECT_THAT(device_symbols(linked), HasSubstr("kernel advance$_omp_fn$0"));
}

TEST_F(Reading, NvccOutput) {
  REQUIRE_NVCC();
  run("nvcc -arch=sm_90a -dc damp.cu; nvcc -arch=sm_90a -dlink damp.o -o linked.o; nvcc -arch=sm_90a -cubin "
      "kernel.cu;"
      "nvcc -arch=sm_80 -fatbin kernel.cu; nvcc -gencode arch=compute_80,code=lto_80 -dc damp.cu -o lto.o");
  const Json object = inspect("damp.o");
  EXPECT_EQ(object.at("rdc"), true);
  EXPECT_EQ(object.at("device_linked"), false);
  EXPECT_THAT(shell("nvcc --version").out,
              HasSubstr("release " + object.at("producer").at("version").get<std::string>()));
  EXPECT_THAT(object.at("images").dump(), testing::AllOf(HasSubstr("sm_90a"), HasSubstr("_Z4dampf")));
  EXPECT_EQ(inspect("linked.o").at("device_linked"), true);
  EXPECT_EQ(inspect("kernel.cubin").at("images").at(0).at("arch"), "sm_90a");
  EXPECT_EQ(inspect("kernel.fatbin").at("kind"), "fatbin");
  const Json lto = inspect("lto.o");
  EXPECT_EQ(lto.at("images").at(0).at("arch"), "lto_80");
  EXPECT_EQ(lto.at("notes").size(), 1);
}

TEST_F(Reading, OlderCubinAbi) {
  REQUIRE_NVCC();
  run("nvcc -arch=sm_80 -cubin kernel.cu");
  // A replica of the header that toolkits before CUDA 13 write.
  write("old.cubin",
        read("kernel.cubin").replace(7, 2, "\x33\x07").replace(48, 4, little_endian(0x560556, 4)));
  EXPECT_EQ(inspect("old.cubin").at("images").at(0).at("arch"), "sm_86");
}

}  // namespace
}  // namespace accdoctor
