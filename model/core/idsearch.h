#pragma once

#include "model/core/types.h"

#include <algorithm>
#include <functional>
#include <vector>

namespace skewscope {

constexpr std::int64_t idOf(std::int64_t id)
{
    return id;
}

constexpr std::int64_t idOf(StageKey key)
{
    return key.id;
}

/// As findSorted(), for Spark's ids, which are spread about evenly. It looks outward from where the id should stand,
/// which spares most of the cache misses of a binary search. O(log n) at worst.
template <typename Item, typename Key, typename KeyOf>
const Item* findById(const std::vector<Item>& sorted, Key key, KeyOf keyOf)
{
    const auto keyAt = [&](std::ptrdiff_t position) { return std::invoke(keyOf, sorted[position]); };
    const std::ptrdiff_t last = std::ssize(sorted) - 1;
    if (last < 0 || key < keyAt(0) || keyAt(last) < key)
        return nullptr;
    const auto distanceTo = [&](Key other) {
        return static_cast<double>(idOf(other)) - static_cast<double>(idOf(keyAt(0)));
    };
    const double share = distanceTo(key) / std::max(1.0, distanceTo(keyAt(last)));
    auto low = static_cast<std::ptrdiff_t>(share * static_cast<double>(last));
    std::ptrdiff_t high = low;
    for (std::ptrdiff_t stride = 1; key < keyAt(low); stride *= 2)
        low = std::max<std::ptrdiff_t>(0, low - stride);
    for (std::ptrdiff_t stride = 1; keyAt(high) < key; stride *= 2)
        high = std::min(last, high + stride);
    const auto found = std::ranges::lower_bound(sorted.begin() + low, sorted.begin() + high, key, {}, keyOf);
    return std::invoke(keyOf, *found) == key ? &*found : nullptr;
}

} // namespace skewscope
