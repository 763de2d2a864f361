#include <array>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "driver.h"
#include "events.h"
#include "jobs.h"

namespace accdoctor {
namespace {

enum JitInput : uint8_t { kCubin = 0, kPtx = 1, kFatbin = 2 };
enum JitOption : uint8_t { kErrorLog = 5, kErrorLogSize = 6 };

/// Device code that loads as one module. A job file has a line for each member: `module` or `link`, and then
/// `piece PATH` and `kernel NAME`.
struct Unit {
  bool needs_link = false;
  std::vector<std::string> pieces;
  std::vector<std::string> kernels;
};

std::vector<Unit> read_job(const char* path) {
  std::vector<Unit> units;
  std::ifstream stream(path);
  for (std::string key, value; stream >> key && std::getline(stream, value);) {
    value.erase(0, 1);
    if (key == "module" || key == "link") {
      units.push_back({.needs_link = key == "link"});
    } else if (!units.empty()) {
      (key == "piece" ? units.back().pieces : units.back().kernels).push_back(value);
    }
  }
  return units;
}

std::string read_piece(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

JitInput kind_of(const std::string& piece) {
  if (piece.starts_with("\x50\xED\x55\xBA")) return kFatbin;
  return piece.starts_with("\177ELF") ? kCubin : kPtx;
}

/// Asks the driver's compiler and linker for their messages.
struct JitLog {
  std::array<char, 4096> text{};
  std::array<int, 2> options{kErrorLog, kErrorLogSize};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes a size in place of a pointer.
  std::array<void*, 2> values{text.data(), reinterpret_cast<void*>(text.size() - 1)};
};

Handle load(const void* image, JitLog& log) {
  Handle module = nullptr;
  driver("cuModuleLoadDataEx", &module, image, 2U, log.options.data(), log.values.data());
  return module;
}

Handle link_and_load(const Unit& unit, JitLog& log) {
  Handle link = nullptr;
  driver("cuLinkCreate_v2", 2U, log.options.data(), log.values.data(), &link);
  DriverError refusal;
  size_t taken = 0;
  for (const std::string& path : unit.pieces) {
    std::string piece = read_piece(path);
    const JitInput kind = kind_of(piece);
    const int code =
        try_driver("cuLinkAddData_v2", link, int{kind}, piece.data(), piece.size() + (kind == kPtx ? 1 : 0),
                   "", 0U, static_cast<int*>(nullptr), static_cast<void**>(nullptr));
    // A piece that does not fit matters only if another needs it.
    if (code != 0) refusal = {"cuLinkAddData", code};
    taken += code == 0 ? 1 : 0;
  }
  if (refusal.code != 0) emit_error(refusal);
  if (taken == 0) return nullptr;
  void* cubin = nullptr;
  size_t size = 0;
  driver("cuLinkComplete", link, &cubin, &size);
  Handle module = load(cubin, log);
  driver("cuLinkDestroy", link);
  return module;
}

void try_unit(const Unit& unit, JitLog& log) {
  Handle module =
      unit.needs_link ? link_and_load(unit, log) : load(read_piece(unit.pieces.front()).c_str(), log);
  if (module == nullptr) return;
  emit({"loaded"});
  for (const std::string& name : unit.kernels) {
    Handle kernel = nullptr;
    const int code = try_driver("cuModuleGetFunction", &kernel, module, name.c_str());
    code == 0 ? emit({"resolved", name}) : emit_error({"cuModuleGetFunction", code});
  }
  driver("cuModuleUnload", module);
}

}  // namespace

void load_images(const char* job_file) {
  for (const Unit& unit : read_job(job_file)) {
    emit({"unit"});
    JitLog log;
    try {
      try_unit(unit, log);
    } catch (const DriverError& error) {
      emit_error(error);
    }
    if (log.text.front() != '\0') emit({"log", log.text.data()});
  }
}

}  // namespace accdoctor
