#pragma once

#include "model/core/intcolumn.h"
#include "model/core/metric.h"

#include <algorithm>
#include <string_view>
#include <vector>

namespace skewscope {

enum class TaskStatus : std::uint8_t {
    Running,
    Success,
    Failed,
    Killed,
    NoEnd, ///< its stage or job is over, but its end was never reported: the duration is unknown
};

enum class Locality : std::uint8_t { Unknown, ProcessLocal, NodeLocal, NoPreference, RackLocal, Any };

/// From Spark's word, such as "NODE_LOCAL".
Locality parseLocality(std::string_view name);
/// Spark's word, or the empty text.
std::string_view localityName(Locality locality);

struct TaskState {
    TaskStatus status = TaskStatus::Running;
    Locality locality = Locality::Unknown;
    bool speculative = false;

    bool operator==(const TaskState&) const = default;
};

/// One row for each task attempt, in the order in which the source told of them: mostly, not always, launch order.
/// Any metric can be unknown. Metric::WallTime is known once the task has ended, unless it ended before its launch.
struct TaskTable {
    IntColumn taskId;
    IntColumn index;
    IntColumn attempt;
    IntColumn partition; ///< unknown before Spark 3.3
    IntColumn launchMs;  ///< always known
    IntColumn executor;  ///< position in Application::executors
    std::vector<TaskState> state;
    PerMetric<IntColumn> metrics;

    Row size() const { return static_cast<Row>(state.size()); }
    TaskStatus status(Row row) const { return state[row].status; }
    std::int64_t value(Metric metric, Row row) const { return metrics[metric][row]; }

    /// Wall time; so far for a running task, and 0 for one with no end. Where the driver's clock gave none, the
    /// executor's own timing stands in.
    std::int64_t elapsedMs(Row row, TimeMs nowMs) const
    {
        const bool isRunning = status(row) == TaskStatus::Running;
        const std::int64_t wallMs = isRunning ? nowMs - launchMs[row] : value(Metric::WallTime, row);
        return std::max<std::int64_t>(0, isRunning || isKnown(wallMs) ? wallMs : value(Metric::RunTime, row));
    }
    TimeMs endMs(Row row, TimeMs nowMs) const { return launchMs[row] + elapsedMs(row, nowMs); }
};

} // namespace skewscope
