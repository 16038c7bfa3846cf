#pragma once

#include "model/core/metric.h"

namespace skewscope {

inline constexpr std::int64_t nsPerMs = 1'000'000;

/// What a task spends its wall time on, in the order in which a bar shows it.
enum class Phase : std::uint8_t { Scheduling, Deserializing, FetchWait, Compute, Waiting, Gc, ShuffleWrite };
inline constexpr std::array allPhases{Phase::Scheduling,  Phase::Deserializing, Phase::FetchWait,
                                      Phase::Compute,     Phase::Waiting,       Phase::Gc,
                                      Phase::ShuffleWrite};

/// Where task time went. The phases do not overlap; scheduling includes handing back the result. Compute is the time
/// on the JVM's CPU, and Waiting the rest of the run time that Spark does not name.
struct TaskTime {
    std::array<std::int64_t, allPhases.size()> phaseMs{};
    /// The part of Compute that may also be waiting. Spark measures no CPU time before 2.1, nor for a failed attempt.
    std::int64_t unmeasuredMs = 0;
    bool mayBePython = false; ///< Spark does not count the CPU time of Python workers, so theirs is in Waiting

    std::int64_t operator[](Phase phase) const { return phaseMs[static_cast<std::size_t>(phase)]; }
    std::int64_t totalMs() const;
    Phase largest() const;
    bool lacksCpuTime() const { return 10 * unmeasuredMs > (*this)[Phase::Compute]; }
    /// Moves this much of Waiting to the unmeasured part of Compute.
    void countAsUnmeasured(std::int64_t ms);
    TaskTime& operator+=(const TaskTime& other);
};

/// "fetch wait", "CPU", "Python or waiting": as much as is known of this time.
const char* phaseLabel(Phase phase, const TaskTime& time = {.mayBePython = true});

/// From one task's metrics or from sums of them. An unknown metric counts as no time.
TaskTime taskTimeOf(const MetricValues& metrics);

} // namespace skewscope
