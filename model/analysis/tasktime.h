#pragma once

#include "model/core/metric.h"

namespace skewscope {

inline constexpr std::int64_t nsPerMs = 1'000'000;

/// What a task spends its wall time on, in the order in which a bar shows it.
enum class Phase : std::uint8_t { Scheduling, Deserializing, FetchWait, Compute, Gc, ShuffleWrite };
inline constexpr std::array allPhases{Phase::Scheduling, Phase::Deserializing, Phase::FetchWait, Phase::Compute,
                                      Phase::Gc,         Phase::ShuffleWrite};

const char* phaseLabel(Phase phase); ///< "fetch wait"

/// Where task time went. The phases do not overlap; scheduling includes handing back the result.
struct TaskTime {
    std::array<std::int64_t, allPhases.size()> phaseMs{};

    std::int64_t operator[](Phase phase) const { return phaseMs[static_cast<std::size_t>(phase)]; }
    std::int64_t totalMs() const;
    TaskTime& operator+=(const TaskTime& other);
};

/// From one task's metrics or from sums of them. An unknown metric counts as no time.
TaskTime taskTimeOf(const MetricValues& metrics);

} // namespace skewscope
