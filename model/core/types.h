#pragma once

#include <compare>
#include <cstdint>

namespace skewscope {

/// Stands for any time, id, count or metric that the source does not tell. Real values are never negative.
inline constexpr int unknown = -1;

constexpr bool isKnown(std::int64_t value)
{
    return value >= 0;
}

/// Milliseconds since the epoch, on the driver's clock.
using TimeMs = std::int64_t;

/// The time itself, or unknown for the 0, -1 and absurd values that logs use for "never".
constexpr TimeMs plausibleTime(TimeMs timeMs)
{
    constexpr TimeMs year3000Ms = 32'503'680'000'000;
    return timeMs > 0 && timeMs < year3000Ms ? timeMs : unknown;
}

/// Unknown, too, where clocks disagree so that it precedes its start.
constexpr TimeMs plausibleEnd(TimeMs endMs, TimeMs startMs)
{
    return endMs >= startMs ? plausibleTime(endMs) : unknown;
}

struct TimeSpan {
    TimeMs startMs = 0;
    TimeMs endMs = 0;

    std::int64_t durationMs() const { return endMs - startMs; }
    bool overlaps(const TimeSpan& other) const { return startMs <= other.endMs && other.startMs <= endMs; }
    bool operator==(const TimeSpan&) const = default;
};

/// A task attempt's position in its stage's TaskTable. Rows are only appended, so they stay valid across live updates.
using Row = std::uint32_t;

struct StageKey {
    int id = unknown;
    int attempt = 0;

    auto operator<=>(const StageKey&) const = default;
};

/// An entry of the application's TextPool. None reads as the empty text.
enum class TextId : std::uint32_t { None = 0 };

/// The value of a SQL metric, which Plan::accumulatorId() ties to its operator.
struct Accumulable {
    std::int64_t id = 0;
    std::int64_t value = 0;

    bool operator==(const Accumulable&) const = default;
};

} // namespace skewscope
