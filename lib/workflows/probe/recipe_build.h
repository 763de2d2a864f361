#pragma once

#include <string>

#include "gpu/child.h"
#include "gpu/recipe_folder.h"
#include "gpu/report.h"
#include "gpu/recipe_plan.h"

namespace accdoctor {

/// Writes the recipe's sources into `folder`, and builds them as a program and as a shared object. Adds a
/// `build` check for each to the report.
RecipeManifest build_recipe(const RecipeRequest& request, const RecipePlan& plan, const std::string& folder,
                            const ProbeSettings& settings, ProbeReport& report);

}  // namespace accdoctor
