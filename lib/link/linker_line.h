#pragma once

#include <optional>
#include <string>
#include <vector>

#include "link/link.h"

namespace accdoctor {

/// A file or a -l on the linker's line, before it is looked for.
struct LinkerItem {
  std::string name;
  bool is_library = false;
  std::optional<size_t> argument;
  InputMode mode;
};

/// The options of GNU ld that decide whether a link succeeds and its output loads.
struct LinkerLine {
  std::vector<LinkerItem> items;
  Words library_folders;
  Words run_path;
  Words link_path;  // -rpath-link
  OutputKind output_kind = OutputKind::executable;
  bool pie = false;
  bool new_dtags = true;      // -rpath makes DT_RUNPATH rather than DT_RPATH
  bool order_matters = true;  // lld and mold find a symbol in an earlier library too
  bool gc_sections = false;
  bool export_all = false;
  bool restricts_exports = false;  // a version script or --exclude-libs
  bool binds_locally = false;      // -Bsymbolic and its kin
  bool allow_duplicates = false;
  bool allow_undefined = false;
  bool no_undefined = false;  // -z defs
  Words required;             // -u, -e
  Words provided;             // patterns: --defsym and assignments in scripts
  Words wrapped;
};

LinkerLine parse_linker_line(const std::vector<LinkerWord>& words);

}  // namespace accdoctor
