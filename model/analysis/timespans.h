#pragma once

#include "model/core/types.h"

#include <algorithm>
#include <vector>

namespace skewscope {

/// Sorted, and apart from each other.
using TimeSpans = std::vector<TimeSpan>;

/// From the earlier start to the later end.
constexpr TimeSpan hullOf(TimeSpan first, TimeSpan second)
{
    return {std::min(first.startMs, second.startMs), std::max(first.endMs, second.endMs)};
}

/// Joins spans that overlap, and drops empty ones.
TimeSpans united(std::vector<TimeSpan> spans);
/// Widens the last span where the two touch, which keeps a list that is made about in order of time short.
void appendJoined(std::vector<TimeSpan>& spans, TimeSpan span);
TimeSpans intersection(const TimeSpans& first, const TimeSpans& second);
TimeSpans difference(const TimeSpans& kept, const TimeSpans& removed);
std::int64_t totalMs(const std::vector<TimeSpan>& spans);

} // namespace skewscope
