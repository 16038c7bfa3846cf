#pragma once

#include <cstddef>
#include <functional>

namespace skewscope {

/// Calls work(first, end) on slices of 0 to count, and waits. Uses all cores where the cost, in tasks or pixels
/// visited, repays waking them.
void forEachSlice(std::size_t count, std::size_t cost, const std::function<void(std::size_t, std::size_t)>& work);

/// Calls work(item) for each, in the same way. Unlike QtConcurrent::blockingMap, it can be called from the pool's own
/// threads, where that deadlocks.
template <typename Items, typename Work>
void forEachInParallel(Items& items, std::size_t cost, Work work)
{
    forEachSlice(items.size(), cost, [&](std::size_t first, std::size_t end) {
        for (std::size_t at = first; at < end; ++at)
            work(items[at]);
    });
}

} // namespace skewscope
