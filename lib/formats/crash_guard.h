#pragma once

#include <functional>

namespace accdoctor {

/// LLVM's readers of bitcode and DWARF trust their input. False if `read` crashed or gave up in one; what it
/// held is then lost. For one thread at a time.
bool survives(const std::function<void()>& read);

}  // namespace accdoctor
