#include "resolver/python/wheel.h"

#include <llvm/Support/FileSystem.h>

#include "formats/archive/zip.h"
#include "resolver/plugins/plugin.h"
#include "support/error.h"
#include "support/reading.h"
#include "support/source_names.h"
#include "support/system.h"

namespace accdoctor {
namespace {

/// Where pip installs a member that bears on an import; empty for the others.
std::string installed_place(const std::string& name) {
  if (!matches(kSharedObjects, file_name(name)) &&
      !matches("*.py *.dist-info/METADATA *.dist-info/RECORD", name))
    return "";
  const auto [top, below] = llvm::StringRef(name).split('/');
  if (!top.ends_with(".data")) return name;
  return matches("platlib/* purelib/*", below) ? below.split('/').second.str() : "";
}

/// The oldest glibc that a platform tag asks for.
std::optional<Version> glibc_of_tag(llvm::StringRef tag) {
  if (tag.consume_front("manylinux_")) return parse_version(replaced(tag, "_", "."));
  return tag.starts_with("manylinux2014") ? std::optional(Version{2, 17}) : std::nullopt;
}

bool suits_python(const std::string& tag, const std::string& abi, const Interpreter& python) {
  const std::optional<Version> release = python_release_in(tag);
  const std::string& suffix = python.suffixes.front();
  if (abi == "none") return !release ? !tag.starts_with("py2") : release == python.release;
  if (abi == "abi3") return release <= python.release && contains(python.suffixes, ".abi3.so");
  // cp313t is .cpython-313t-x86_64-linux-gnu.so, and pypy310_pp73 is .pypy310-pp73-x86_64-linux-gnu.so.
  return suffix.starts_with(abi.starts_with("cp") ? ".cpython-" + abi.substr(2) + "-"
                                                  : "." + replaced(abi, "_", "-"));
}

}  // namespace

std::optional<WheelMismatch> find_wheel_mismatch(const std::string& path, const Interpreter& python,
                                                 Workspace& workspace) {
  constexpr size_t kFewestParts = 5;
  const Words parts = split(llvm::StringRef(file_name(path)).rsplit('.').first.str(), '-');
  if (parts.size() < kFewestParts || !python.release || python.suffixes.empty()) return std::nullopt;
  const std::string& abi = parts[parts.size() - 2];
  const Words tags = split(parts[parts.size() - 3], '.');
  if (none_of(tags, [&](const std::string& tag) { return suits_python(tag, abi, python); })) {
    const std::optional<Version> release = tags.empty() ? std::nullopt : python_release_in(tags.front());
    return WheelMismatch{release && release != python.release ? "Python " + to_string(*release) : abi,
                         fmt::format("{} is Python {}", python.command, to_string(*python.release))};
  }
  const std::optional<Version> glibc = glibc_release(*python.program, workspace);
  const std::string_view machine = to_string(python.program->machine);
  const auto suits_system = [&](const std::string& tag) {
    if (tag == "any") return true;
    return tag.ends_with(machine) && matches(glibc ? "linux_* manylinux*" : "linux_* musllinux*", tag) &&
           glibc_of_tag(tag) <= glibc;
  };
  if (any_of(split(parts.back(), '.'), suits_system)) return std::nullopt;
  return WheelMismatch{parts.back(), fmt::format("This is Linux on {}{}", machine,
                                                 glibc ? ", with glibc " + to_string(*glibc) : "")};
}

UnpackedWheel::UnpackedWheel(std::string path, const Words& module_folders)
    : path_(std::move(path)), site_(in_folder(folder_.path(), "site-packages")) {
  unpack_zip(path_, site_, installed_place);
  const std::vector<python::Distribution> own = python::distributions_in(site_);
  if (own.empty()) throw InputError(path_, "not a wheel: it has no .dist-info directory");
  shared_objects_ = those_of(list_tree(site_, kSharedObjects), is_meant_to_load);
  std::ranges::sort(shared_objects_);

  Site installed(module_folders, {});
  for (const python::Requirement& requirement : own.front().requirements()) {
    if (!requirement.is_optional && installed.distribution_named(requirement.name) == nullptr)
      add_unique(absent_requirements_, requirement.name);
  }
  for (const std::string& folder : module_folders) {
    if (is_site_folder(folder) && file_name(folder) != "lib-dynload") link_packages(folder, site_);
  }
}

void UnpackedWheel::link_packages(const std::string& from, const std::string& into) {
  for (const std::string& package : list_folder(from, "*")) {
    const std::string link = in_folder(into, file_name(package));
    if (!is_folder(package) || package.ends_with("-info") || links_.contains(link)) continue;
    if (!exists(link)) {
      if (!llvm::sys::fs::create_link(package, link)) links_[link] = package;
    } else if (list_folder(link, kSharedObjects).empty() &&
               read_source(in_folder(link, "__init__.py")).empty()) {
      // Several wheels share a folder such as nvidia/. Any other that is installed is an earlier release.
      link_packages(package, link);
    }
  }
}

std::string UnpackedWheel::with_own_names(std::string text) const {
  if (text.find(folder_.path()) == std::string::npos) return text;
  for (const auto& [link, package] : links_)
    text = replaced(text, in_folder(link, ""), in_folder(package, ""));
  return replaced(text, site_, path_);
}

}  // namespace accdoctor
