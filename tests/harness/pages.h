#pragma once

#include <string>
#include <vector>

#include "support/text.h"

namespace accdoctor {

/// A fenced block right below a line `<!-- example: NAME -->` or `<!-- example: NAME#PART -->`.
struct MarkedBlock {
  std::string example;
  std::string part;
  /// Where the text between the fences lies in the page.
  size_t start = 0;
  size_t size = 0;
};

/// The paths of README.md, the pages below docs/, and the snapshots.
Words pages_with_examples();

/// In the order of the page. Throws at a marker that is misspelt or has no block.
std::vector<MarkedBlock> marked_blocks(const std::string& page);

}  // namespace accdoctor
