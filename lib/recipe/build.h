#pragma once

#include <string>

#include "probe/child.h"
#include "probe/recipe_folder.h"
#include "probe/report.h"
#include "recipe/plan.h"

namespace accdoctor {

/// Writes the recipe's sources into `folder`, and builds them as a program and as a shared object. Adds a
/// `build` check for each to the report.
RecipeManifest build_recipe(const RecipeRequest& request, const RecipePlan& plan, const std::string& folder,
                            const ProbeSettings& settings, ProbeReport& report);

}  // namespace accdoctor
