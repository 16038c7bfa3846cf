#pragma once

#include "model/core/types.h"
#include "model/text/format.h"

#include <array>
#include <cstddef>

namespace skewscope {

/// The per-task figures of Spark's stage page, in Spark's units (see MetricInfo::unit).
enum class Metric : std::uint8_t {
    WallTime, ///< finish minus launch; "duration" in the REST API
    RunTime,  ///< executorRunTime; "Duration" on the stage page
    CpuTime,
    GcTime,
    SchedulerDelay,
    DeserializeTime,
    DeserializeCpuTime,
    ResultSerializationTime,
    GettingResultTime,
    ResultSize,
    PeakExecutionMemory,
    MemorySpilled,
    DiskSpilled,
    InputBytes,
    InputRecords,
    OutputBytes,
    OutputRecords,
    ShuffleReadBytes,
    ShuffleReadRecords,
    ShuffleRemoteBytes,
    FetchWaitTime,
    ShuffleWriteBytes,
    ShuffleWriteRecords,
    ShuffleWriteTime,
};
inline constexpr std::size_t metricCount = static_cast<std::size_t>(Metric::ShuffleWriteTime) + 1;

inline constexpr auto allMetrics = [] {
    std::array<Metric, metricCount> metrics{};
    for (std::size_t i = 0; i < metricCount; ++i)
        metrics[i] = static_cast<Metric>(i);
    return metrics;
}();

template <typename T>
struct PerMetric {
    std::array<T, metricCount> values{};

    constexpr T& operator[](Metric metric) { return values[static_cast<std::size_t>(metric)]; }
    constexpr const T& operator[](Metric metric) const { return values[static_cast<std::size_t>(metric)]; }
    bool operator==(const PerMetric&) const = default;
};

using MetricValues = PerMetric<std::int64_t>;

inline constexpr MetricValues unknownMetrics = [] {
    MetricValues metrics;
    metrics.values.fill(unknown);
    return metrics;
}();

/// Where to read how much was spilled. Before Spark 2.3, a sort logs its spill only as the size that it had in memory.
constexpr Metric spillMetricOf(const auto& totals)
{
    return totals[Metric::DiskSpilled] <= 0 && totals[Metric::MemorySpilled] > 0 ? Metric::MemorySpilled
                                                                                 : Metric::DiskSpilled;
}

constexpr std::int64_t spilledBytesOf(const auto& totals)
{
    return totals[spillMetricOf(totals)];
}

struct MetricInfo {
    const char* label; ///< as on Spark's stage page
    Unit unit;
    const char* totalField;   ///< in a stage of the REST API; null where it has no such total
    const char* summaryGroup; ///< the object within taskSummary; null for its top level
    const char* summaryField;
    const char* meaning; ///< one sentence, for tooltips
};

const MetricInfo& metricInfo(Metric metric);

} // namespace skewscope
