#include "builds/fixes.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "builds/changes.h"
#include "builds/cmake/lists.h"
#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using Kind = BuildChange::Kind;

std::string cmake_word(const std::string& word) {
  if (!matches("*[!A-Za-z0-9_+=/.,:-]*", word)) return word;
  std::string quoted = word;
  for (const char* special : {"\\", "\"", "$", ";"})
    quoted = replaced(quoted, special, std::string("\\") + special);
  return "\"" + quoted + "\"";
}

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
  const auto property = [&](std::string_view name, std::string_view setting) {
    return fmt::format("set_target_properties({} PROPERTIES {} {})", target.name, name, setting);
  };
  const auto in_language = [&](const std::string& language, std::string line) {
    return contains(build.languages, language) ? Words{std::move(line)}
                                               : Words{"enable_language(" + language + ")", std::move(line)};
  };
  switch (change.kind) {
    case Kind::pic:
      return {property("POSITION_INDEPENDENT_CODE", "ON")};
    case Kind::rdc:
      return {property("CUDA_SEPARABLE_COMPILATION", "ON")};
    case Kind::archs:
      return {property("CUDA_ARCHITECTURES", cmake_architectures(change.values))};
    case Kind::device_link:
      return in_language("CUDA", property("CUDA_RESOLVE_DEVICE_SYMBOLS", "ON"));
    case Kind::no_device_link:
      return {property("CUDA_RESOLVE_DEVICE_SYMBOLS", "OFF")};
    case Kind::cxx_linker:
      return in_language("CXX", property("LINKER_LANGUAGE", "CXX"));
    case Kind::openacc:
      return {"find_package(OpenACC REQUIRED)", cmake_link(target, "OpenACC::OpenACC_" + value)};
    case Kind::toolkit_library:
      return {"find_package(CUDAToolkit REQUIRED)",
              cmake_link(target, "CUDA::" + (value == "cuda" ? "cuda_driver" : value))};
    case Kind::own_library:
    case Kind::library:
      return {cmake_link(target, value)};
    case Kind::library_folder:
      return {fmt::format("target_link_directories({} {} {})", target.name,
                          target.output.ends_with(".a") ? "PUBLIC" : "PRIVATE", cmake_word(value))};
    case Kind::link_option:
      return {
          fmt::format("target_link_options({} PRIVATE {})", target.name,
                      cmake_word(change.values.size() == 1 ? value : "SHELL:" + shell_join(change.values)))};
  }
  return {};
}

std::optional<Fix> cmake_fix(const std::vector<BuildChange>& changes, const Build& build) {
  Words lines;
  Words targets;
  bool is_set_already = false;
  for (const BuildChange& change : changes) {
    // A custom command's link is no target of CMake's.
    if (change.target->object_folder.empty()) return std::nullopt;
    const Words set = read_lists_facts(*change.target).properties;
    for (const std::string& line : cmake_lines(change, build)) {
      add_unique(lines, line);
      is_set_already |= line.starts_with("set_target_properties(") && contains(set, split(line, ' ').at(2));
    }
    add_unique(targets, change.target->name);
  }
  // The makefiles compile again when flags.make changes, and -dc is not in that file.
  const bool stays_stale = !is_file(in_folder(build.root, "build.ninja")) &&
                           std::ranges::find(changes, Kind::rdc, &BuildChange::kind) != changes.end();
  return Fix{.description = fmt::format("in CMake, add this below what defines {}{}{}", listing(targets),
                                        is_set_already ? " and what sets that property" : "",
                                        stays_stale ? ", and build with --clean-first" : ""),
             .snippet = join(lines, "\n")};
}

std::string meson_list(const Words& words, const std::string& prefix = "") {
  Words quoted;
  for (const std::string& word : words)
    quoted.push_back("'" + replaced(replaced(prefix + word, "\\", "\\\\"), "'", "\\'") + "'");
  return "[" + join(quoted, ", ") + "]";
}

/// Empty where Meson has no word for it.
std::string meson_argument(const BuildChange& change) {
  const std::string value = change.values.empty() ? "" : change.values.front();
  switch (change.kind) {
    case Kind::pic:
      return change.target->output.ends_with(".a") ? "pic: true" : "pie: true";
    case Kind::rdc:
      return "cuda_args: ['-rdc=true']";
    case Kind::device_link:
      return "link_language: 'cuda'";
    case Kind::cxx_linker:
      return "link_language: 'cpp'";
    case Kind::toolkit_library:
      return fmt::format("dependencies: dependency('cuda', modules: {})", meson_list(change.values));
    case Kind::own_library:
      return fmt::format("link_with: <the target that makes {}>", value);
    case Kind::library:
      return "link_args: " + meson_list(change.values, matches("-* /*", value) ? "" : "-l");
    case Kind::library_folder:
      return "link_args: " + meson_list(change.values, "-L");
    case Kind::link_option:
      return "link_args: " + meson_list(change.values);
    default:
      return "";
  }
}

std::optional<Fix> meson_fix(const std::vector<BuildChange>& changes) {
  Words lines;
  for (const BuildChange& change : changes) {
    const std::string argument = meson_argument(change);
    if (argument.empty() || change.target != changes.front().target) return std::nullopt;
    const bool joins =
        !lines.empty() && lines.back().starts_with("link_args: [") && argument.starts_with("link_args: [");
    if (joins)
      lines.back() =
          lines.back().substr(0, lines.back().size() - 1) + ", " + argument.substr(argument.find('[') + 1);
    if (!joins) lines.push_back(argument);
  }
  return Fix{.description = fmt::format("in meson.build, add this to the target that makes {}",
                                        changes.front().target->name),
             .snippet = join(lines, ",\n")};
}

}  // namespace

void add_build_fix(Finding& finding, const Link& link, const Build& build, const BuildTarget& target) {
  const BuildTarget* changed = &target;
  // Of -no-pie and -fPIC, a project wants the second.
  std::vector<Fix> fixes = finding.fixes;
  if (finding.rule == "not-pic")
    std::ranges::stable_partition(fixes, [](const Fix& fix) { return fix.recompile.has_value(); });
  for (const Fix& fix : fixes) {
    const std::vector<BuildChange> changes = changes_for(finding, fix, link, build, target);
    if (changes.empty() || build.system == BuildSystem::ninja) continue;
    const std::optional<Fix> worded =
        build.system == BuildSystem::cmake ? cmake_fix(changes, build) : meson_fix(changes);
    if (!worded) continue;
    finding.fixes.insert(finding.fixes.begin(), *worded)->kind = fix.kind;
    changed = changes.front().target;
    break;
  }
  if (!is_file(changed->build_file)) return;
  finding.origin.build_file = changed->build_file;
  finding.origin.build_line = read_lists_facts(*changed).line;
}

}  // namespace accdoctor
