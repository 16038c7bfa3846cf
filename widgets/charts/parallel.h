#pragma once

#include <cstddef>
#include <functional>

namespace skewscope {

/// Calls work(first, end) on slices of 0 to count, and waits. Uses all cores where the cost, in tasks or pixels
/// visited, repays waking them.
void forEachSlice(std::size_t count, std::size_t cost, const std::function<void(std::size_t, std::size_t)>& work);

} // namespace skewscope
