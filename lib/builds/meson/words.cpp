#include "builds/meson/meson.h"
#include "builds/meson/project.h"
#include "builds/target_changes.h"
#include "support/source_names.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using Kind = BuildChange::Kind;

/// A path in the project must hold in another copy of it too.
std::string meson_path(const std::string& prefix, const std::string& path, const Build& build) {
  if (build.source_folder.empty() || !path.starts_with(build.source_folder + "/") ||
      path.starts_with(build.root + "/"))
    return meson_string(prefix + path);
  return (prefix.empty() ? "" : meson_string(prefix) + " + ") + "meson.global_source_root() / " +
         meson_string(path.substr(build.source_folder.size() + 1));
}

/// Empty if its project does not show one.
std::string variable_for(const std::string& name, const BuildTarget& user, const Build& build) {
  const auto library = std::ranges::find(build.targets, name, &BuildTarget::name);
  if (!is_file(user.build_file) || library == build.targets.end()) return "";
  BuildFiles files;
  const MesonProject project(user.build_file, files);
  const std::vector<MesonCall> calls = project.calls_of(user);
  return calls.empty() ? "" : project.variable_of(*library, *calls.front().statement);
}

}  // namespace

std::optional<MesonArgument> meson_argument(const BuildChange& change, const Build& build) {
  const std::string value = change.values.empty() ? "" : change.values.front();
  switch (change.kind) {
    case Kind::pic:
      if (is_shared_library_name(change.target->output)) return std::nullopt;
      return {{change.target->output.ends_with(".a") ? "pic" : "pie", {"true"}, false}};
    case Kind::rdc:
      return {{"cuda_args", {"'-rdc=true'"}}};
    case Kind::device_link:
      return {{"link_language", {"'cuda'"}, false}};
    case Kind::cxx_linker:
      return {{"link_language", {"'cpp'"}, false}};
    case Kind::toolkit_library:
      return {{"dependencies", {"dependency('cuda', modules: [" + meson_string(value) + "])"}}};
    case Kind::own_library:
      return {{"link_with", {"<the target that makes " + value + ">"}}};
    case Kind::library:
      return {{"link_args", {meson_path(matches("-* /*", value) ? "" : "-l", value, build)}}};
    case Kind::library_folder:
      return {{"link_args", {meson_path("-L", value, build)}}};
    case Kind::link_option: {
      MesonArgument argument{"link_args"};
      for (const std::string& word : change.values) argument.values.push_back(meson_string(word));
      return argument;
    }
    default:
      return std::nullopt;
  }
}

std::optional<Fix> meson_fix(const std::vector<BuildChange>& changes, const Build& build) {
  // Meson keeps only the last of two keywords of one name.
  std::vector<MesonArgument> arguments;
  const BuildTarget& target = *changes.front().target;
  for (const BuildChange& change : changes) {
    std::optional<MesonArgument> argument = meson_argument(change, build);
    if (!argument || change.target != &target || !survives_generator(change)) return std::nullopt;
    if (change.kind == Kind::own_library) {
      if (const std::string name = variable_for(change.values.front(), target, build); !name.empty())
        argument->values = {name};
    }
    const auto same = std::ranges::find(arguments, argument->keyword, &MesonArgument::keyword);
    if (same == arguments.end()) {
      arguments.push_back(*argument);
    } else if (same->is_list) {
      append(same->values, argument->values);
    }
  }
  Words lines;
  for (const auto& [keyword, values, is_list] : arguments)
    lines.push_back(keyword + ": " + (is_list ? "[" + join(values, ", ") + "]" : values.front()));
  return Fix{
      .description = fmt::format(
          "in meson.build, add this to the target that makes {}, with each keyword only once", target.name),
      .snippet = join(lines, ",\n")};
}

}  // namespace accdoctor
