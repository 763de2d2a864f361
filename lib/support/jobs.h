#pragma once

#include <cstddef>
#include <functional>

namespace accdoctor {

using Work = std::function<void(size_t index)>;

/// How many threads may work at once. By default there is one for each core, up to 16.
void set_jobs(unsigned count);

/// Does the work for each index below `count`. If some throw, the exception is that of the lowest index, as
/// in a loop. Within such work it is a plain loop.
void in_parallel(size_t count, const Work& work);
/// Calls `prepare` for each item, so that a loop which follows finds its answers remembered. It does nothing
/// for a few, where starting a thread takes longer than it saves.
template <class Items, class Prepare>
void prepare_on_all_cores(const Items& items, const Prepare& prepare) {
  constexpr size_t kFewest = 32;
  if (items.size() >= kFewest) in_parallel(items.size(), [&](size_t index) { prepare(items[index]); });
}
/// As in_parallel for `make`, and calls `take` for each index in turn once it is made. Few are made ahead of
/// that.
void in_order(size_t count, const Work& make, const Work& take);
/// The same for large pieces of work, which may in turn use the cores that the others leave.
void in_turns(size_t count, const Work& make, const Work& take);
/// Within the `make` of that, waits until all lower indices are taken. The rest of this `make` may then use
/// what they share, as in a loop. Elsewhere it does nothing.
void await_turn();

}  // namespace accdoctor
