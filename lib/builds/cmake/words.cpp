#include "builds/cmake/cmake.h"
#include "builds/ninja/ninja.h"
#include "builds/target_changes.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using Kind = BuildChange::Kind;

/// CMake's 80 is machine code and PTX.
std::string cmake_architectures(const Words& archs) {
  Words list;
  for (const std::string& arch : archs) {
    const std::string number = arch.substr(arch.find('_') + 1);
    const bool is_real = contains(archs, "sm_" + number);
    const bool is_virtual = contains(archs, "compute_" + number);
    if (is_real && is_virtual) add_unique(list, number);
    if (is_real != is_virtual) add_unique(list, number + (is_real ? "-real" : "-virtual"));
  }
  return "\"" + join(list, ";") + "\"";
}

std::string cmake_link(const BuildTarget& target, const std::string& item) {
  constexpr std::array<std::string_view, 3> kForms{
      "target_link_libraries({} PRIVATE {})", "target_link_libraries({} {})",
      "set_property(TARGET {0} APPEND PROPERTY LINK_LIBRARIES {1})"};
  const auto signature = read_lists_facts(target).signature;
  std::string line =
      fmt::format(fmt::runtime(kForms.at(static_cast<size_t>(signature))), target.name, cmake_word(item));
  // A static library is not linked itself; what it needs must reach the targets that are.
  if (signature == ListsFacts::Signature::unknown && target.output.ends_with(".a"))
    line = replaced(line, " LINK_LIBRARIES ", " INTERFACE_LINK_LIBRARIES ");
  return line;
}

Words cmake_lines(const BuildChange& change, const Build& build) {
  const BuildTarget& target = *change.target;
  const std::string value = change.values.empty() ? "" : change.values.front();
  Words lines;
  if (const std::string language = language_for(change);
      !language.empty() && !contains(build.languages, language))
    lines.push_back("enable_language(" + language + ")");
  if (const auto property = property_for(change)) {
    lines.push_back(fmt::format("set_target_properties({} PROPERTIES {} {})", target.name, property->first,
                                property->second));
  } else if (const auto imported = imported_target_for(change)) {
    lines = {"find_package(" + imported->first + " REQUIRED)", cmake_link(target, imported->second)};
  } else if (change.kind == Kind::library_folder) {
    lines = {fmt::format("target_link_directories({} {} {})", target.name,
                         target.output.ends_with(".a") ? "PUBLIC" : "PRIVATE", cmake_word(value))};
  } else if (change.kind == Kind::link_option) {
    lines = {fmt::format("target_link_options({} PRIVATE {})", target.name, link_option_word(change.values))};
  } else if (change.kind == Kind::compile_option) {
    lines = {fmt::format("target_compile_options({} PRIVATE {})", target.name, cmake_word(value))};
  } else if (change.kind == Kind::hip_option) {
    lines = {
        fmt::format("target_compile_options({} PRIVATE {})", target.name, hip_option_word(value, build))};
  } else {
    lines = {cmake_link(target, value)};
  }
  return lines;
}

}  // namespace

std::string cmake_word(const std::string& word) {
  if (!matches("*[!A-Za-z0-9_+=/.,:-]*", word)) return word;
  std::string quoted = word;
  for (const char* special : {"\\", "\"", "$", ";"})
    quoted = replaced(quoted, special, std::string("\\") + special);
  return "\"" + quoted + "\"";
}

std::string link_option_word(const Words& options) {
  return cmake_word(options.size() == 1 ? options.front() : "SHELL:" + shell_join(options));
}

std::string hip_option_word(const std::string& option, const Build& build) {
  // Without the language HIP, a project has hipcc or Clang for its C++ compiler.
  return fmt::format("$<$<COMPILE_LANGUAGE:{}>:{}>", contains(build.languages, "HIP") ? "HIP" : "CXX",
                     option);
}

std::string language_for(const BuildChange& change) {
  if (change.kind == Kind::device_link) return "CUDA";
  return change.kind == Kind::cxx_linker ? "CXX" : "";
}

std::optional<std::pair<std::string, std::string>> property_for(const BuildChange& change) {
  switch (change.kind) {
    case Kind::pic:
      return {{"POSITION_INDEPENDENT_CODE", "ON"}};
    case Kind::rdc:
      return {{"CUDA_SEPARABLE_COMPILATION", "ON"}};
    case Kind::archs:
      return {{"CUDA_ARCHITECTURES", cmake_architectures(change.values)}};
    case Kind::device_link:
      return {{"CUDA_RESOLVE_DEVICE_SYMBOLS", "ON"}};
    case Kind::no_device_link:
      return {{"CUDA_RESOLVE_DEVICE_SYMBOLS", "OFF"}};
    case Kind::cxx_linker:
      return {{"LINKER_LANGUAGE", "CXX"}};
    default:
      return std::nullopt;
  }
}

std::optional<std::pair<std::string, std::string>> imported_target_for(const BuildChange& change) {
  if (change.kind != Kind::openacc && change.kind != Kind::toolkit_library) return std::nullopt;
  const std::string& value = change.values.front();
  if (change.kind == Kind::openacc) return {{"OpenACC", "OpenACC::OpenACC_" + value}};
  return {{"CUDAToolkit", "CUDA::" + (value == "cuda" ? "cuda_driver" : value)}};
}

bool stays_stale(const std::vector<BuildChange>& changes, const Build& build) {
  // The makefiles compile again when flags.make changes, and -dc is not in that file.
  return !has_ninja_manifest(build.root) && contains(changes, Kind::rdc, &BuildChange::kind);
}

std::optional<Fix> cmake_fix(const std::vector<BuildChange>& changes, const Build& build) {
  Words lines;
  Words targets;
  bool is_set_already = false;
  for (const BuildChange& change : changes) {
    // A custom command's link is no target of CMake's.
    if (change.target->object_folder.empty() || !survives_generator(change)) return std::nullopt;
    const Words set = read_lists_facts(*change.target).properties;
    for (const std::string& line : cmake_lines(change, build)) {
      add_unique(lines, line);
      is_set_already |= line.starts_with("set_target_properties(") && contains(set, split(line, ' ').at(2));
    }
    add_unique(targets, change.target->name);
  }
  return Fix{.description = fmt::format("in CMake, add this below what defines {}{}{}", listing(targets),
                                        is_set_already ? " and what sets that property" : "",
                                        stays_stale(changes, build) ? ", and build with --clean-first" : ""),
             .snippet = join(lines, "\n")};
}

}  // namespace accdoctor
