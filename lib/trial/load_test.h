#pragma once

#include "toolchains/resolution.h"
#include "trial/scratch.h"

namespace accdoctor {

/// A second name for the file that a try has written, among links to all that lies around the real output.
/// The loader takes $ORIGIN from it.
std::string among_neighbours(const Link& finished, const std::string& written, Scratch& scratch);

struct LoadResult {
  /// Why the loader could not be asked, if so. It reads on from "since ".
  std::string obstacle;
  Words complaints;
};

/// Has the real loader find every library and symbol of the file at `path`, which runs none of their code.
/// What is absent by design, the GPU driver and a host program's symbols, is excused in `notes`, and so are
/// the `ignored_names`.
LoadResult ask_loader(const Link& finished, const std::string& path, bool keeps_library_path,
                      const Words& ignored_names, Scratch& scratch, Words& notes);

}  // namespace accdoctor
