#pragma once

#include <optional>
#include <string>

#include "toolchains/link_plan.h"

namespace accdoctor {

struct RecipeRequest {
  Language language = Language::unknown;
  std::string compiler;  // for OpenACC; empty for the link's, or else the best one here
  /// The link whose flags are to be tried. Without one, they are those that link-line proposes.
  std::optional<LinkSteps> link;
  /// Leave CUDA out too if that link does not use it, so that no fault is found that it cannot have.
  bool only_what_it_uses = false;
  std::vector<Arch> gpus;
};

/// How the recipe's sources are compiled.
struct RecipePlan {
  bool openacc = true;
  bool cuda = true;
  bool is_nvhpc = false;
  Language language = Language::c;
  /// The compilers with their flags.
  Words for_host;
  Words for_openacc;
  Words for_cuda;
};

/// Throws InputError if a compiler that it needs is not here, or the link's flags cannot be tried.
RecipePlan plan_recipe(const RecipeRequest& request, DriverQueries& queries);

}  // namespace accdoctor
