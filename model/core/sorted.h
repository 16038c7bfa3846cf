#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

namespace skewscope {

/// The first item with this key, or null. O(log n).
template <typename Item, typename Key, typename KeyOf = std::identity>
const Item* findSorted(const std::vector<Item>& sorted, const Key& key, KeyOf keyOf = {})
{
    const auto found = std::ranges::lower_bound(sorted, key, {}, keyOf);
    return found != sorted.end() && std::invoke(keyOf, *found) == key ? &*found : nullptr;
}

/// A stable sort that is O(n) where the items are in order already, or in two ordered runs, as a log's mostly are.
template <typename Item, typename KeyOf = std::identity>
void sortMostlySorted(std::vector<Item>& items, KeyOf keyOf = {})
{
    const auto rest = std::ranges::is_sorted_until(items, {}, keyOf);
    if (!std::ranges::is_sorted(rest, items.end(), {}, keyOf))
        std::ranges::stable_sort(rest, items.end(), {}, keyOf);
    std::ranges::inplace_merge(items, rest, {}, keyOf);
}

// These two stand in for std::ranges::equal_range and unique, whose subrange clang 14 cannot compile with libstdc++.

template <typename Item, typename Key, typename KeyOf = std::identity>
std::span<const Item> equalRange(const std::vector<Item>& sorted, const Key& key, KeyOf keyOf = {})
{
    return {std::ranges::lower_bound(sorted, key, {}, keyOf), std::ranges::upper_bound(sorted, key, {}, keyOf)};
}

/// Keeps the first of each run of equal keys.
template <typename Item, typename KeyOf = std::identity>
void eraseRepeats(std::vector<Item>& sorted, KeyOf keyOf = {})
{
    const auto isRepeat = [&](const Item& first, const Item& next) {
        return std::invoke(keyOf, first) == std::invoke(keyOf, next);
    };
    sorted.erase(std::unique(sorted.begin(), sorted.end(), isRepeat), sorted.end());
}

} // namespace skewscope
