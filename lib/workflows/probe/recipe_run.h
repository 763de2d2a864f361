#pragma once

#include <string>

#include "gpu/child.h"
#include "gpu/recipe_folder.h"
#include "gpu/report.h"

namespace accdoctor {

/// Runs the recipe that was built in `folder`, as a program and through dlopen, on the first GPU of `report`.
void run_recipe(const std::string& folder, Children& children, ProbeReport& report);

/// Adds the checks of a run that does not take place.
void skip_recipe(const RecipeManifest& manifest, const std::string& reason, ProbeReport& report);

}  // namespace accdoctor
