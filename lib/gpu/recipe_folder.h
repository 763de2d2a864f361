#pragma once

#include <string>

#include "support/text.h"

namespace accdoctor {

inline constexpr const char* kRecipeProgram = "recipe";
inline constexpr const char* kRecipeLibrary = "librecipe.so";

/// What `recipe.json` says of a folder in which the recipe was built.
struct RecipeManifest {
  bool openacc = true;
  bool cuda = true;
  Words built;  // of the two files above
};

void write_manifest(const std::string& folder, const RecipeManifest& manifest);

/// Throws InputError if the folder is not a recipe's.
RecipeManifest read_manifest(const std::string& folder);

/// Throws InputError unless it holds a recipe that can be run.
void require_built_recipe(const std::string& folder);

/// Throws InputError unless the folder is new, empty, or a recipe's.
void require_free_folder(const std::string& folder);

/// "the recipe's program".
std::string recipe_subject(const std::string& file);

}  // namespace accdoctor
