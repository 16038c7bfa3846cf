#pragma once

#include "model/core/metric.h"

#include <memory>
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

/// The percentiles of each of a stage's metrics. Those of a few tasks are worked out when asked for, since storing them
/// would take more room than the tasks do. So the stage must outlive this.
class MetricPercentiles {
public:
    MetricPercentiles() = default;
    MetricPercentiles(const Stage& stage, Row successfulTasks);

    Percentiles operator[](Metric metric) const;
    bool operator==(const MetricPercentiles& other) const;

private:
    const Stage* m_stage = nullptr;
    std::shared_ptr<const PerMetric<Percentiles>> m_stored;
    Row m_successfulTasks = 0;
};

/// Spark's "Summary Metrics": each metric ranked on its own, over the successful tasks.
struct TaskSummary {
    [[no_unique_address]] MetricPercentiles metrics;
    Row successfulTasks = 0;

    /// Of wall time, or of run time where the driver's clock gave none.
    Percentiles times() const;
};

/// O(tasks).
TaskSummary summarizeTasks(const Stage& stage);

/// O(n), for values that are all known.
Percentiles percentilesOf(std::span<const std::int64_t> values);

} // namespace skewscope
