#pragma once

#include "support/text.h"

namespace accdoctor {

/// The names in one of Slurm's lists: n01, n02 and gpu7 for "n[01-02],gpu7". At most 100,000.
Words expand_host_list(std::string_view list);

}  // namespace accdoctor
