#pragma once

#include "model/core/metric.h"

#include <span>

namespace skewscope {

struct Stage;

/// By Spark's rank rule. All are unknown where no task has the metric.
struct Percentiles {
    std::int64_t min = unknown;
    std::int64_t p25 = unknown;
    std::int64_t median = unknown;
    std::int64_t p75 = unknown;
    std::int64_t p99 = unknown;
    std::int64_t max = unknown;

    bool operator==(const Percentiles&) const = default;
};

/// Spark's "Summary Metrics": each metric ranked on its own, over the successful tasks.
struct TaskSummary {
    Row successfulTasks = 0;
    PerMetric<Percentiles> metrics;
};

/// O(tasks).
TaskSummary summarizeTasks(const Stage& stage);

/// O(n), for values that are all known.
Percentiles percentilesOf(std::span<const std::int64_t> values);

} // namespace skewscope
