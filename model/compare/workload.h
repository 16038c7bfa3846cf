#pragma once

#include "model/core/metric.h"

// The figures by which two runs, or two stages, are compared.
namespace skewscope {

struct Profile;
struct StageProfile;

/// The figures of one stage, or their sums over a run. A metric is unknown where no stage tells it.
struct Workload {
    std::int64_t durationMs = 0;
    std::int64_t taskCount = 0; ///< attempts that ended or are running
    std::int64_t failedTaskCount = 0;
    std::int64_t slowestTaskMs = unknown;
    MetricValues totals = unknownMetrics;

    Workload& operator+=(const Workload& other);
};

Workload workloadOf(const Profile& profile, const StageProfile& stage);
Workload workloadOf(const Profile& profile);

enum class Outcome : std::uint8_t { Finished, Failed, Unfinished };

/// Failed where any job failed; a cancelled one is no failure.
Outcome outcomeOf(const Profile& profile);
/// The source ends while a stage runs, so it lacks the rest of the run's work.
bool stopsWithinStage(const Profile& profile);

/// Saturates, since a damaged log can hold any figure.
std::int64_t sumOfKnown(std::int64_t first, std::int64_t second);

} // namespace skewscope
