#pragma once

#include "support/text.h"

namespace accdoctor {

/// Where a command runs. Each thread has a present one, from which all of support takes relative paths and
/// variables, so links can be judged side by side and each in its own.
struct Context {
  std::string folder;  // absolute; empty for the process's own
  /// NAME=VALUE; unset for the process's own.
  std::optional<Words> environment;
};

const Context& present_context();
/// The present one in another folder; an empty name changes nothing. Throws InputError if there is no such
/// folder.
Context context_in(const std::string& folder);

/// Makes a context this thread's present one while it lives.
class InContext {
 public:
  explicit InContext(Context context);
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext();

 private:
  Context context_;
  const Context* previous_;
};

/// The name under which the system finds a path of the present context.
std::string located(std::string_view path);
Words environment();
std::optional<std::string> find_variable(std::string_view name);
/// Empty when the variable is not set.
inline std::string environment_variable(std::string_view name) { return find_variable(name).value_or(""); }

}  // namespace accdoctor
