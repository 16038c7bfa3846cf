#include "model/analysis/tasktime.h"

#include <algorithm>
#include <numeric>

namespace skewscope {

const char* phaseLabel(Phase phase)
{
    constexpr std::array labels{"scheduling", "deserialising", "fetch wait", "compute", "GC", "shuffle write"};
    return labels[static_cast<std::size_t>(phase)];
}

std::int64_t TaskTime::totalMs() const
{
    return std::accumulate(phaseMs.begin(), phaseMs.end(), std::int64_t{0});
}

TaskTime& TaskTime::operator+=(const TaskTime& other)
{
    std::ranges::transform(phaseMs, other.phaseMs, phaseMs.begin(), std::plus());
    return *this;
}

TaskTime taskTimeOf(const MetricValues& metrics)
{
    const auto known = [&](Metric metric) { return std::max<std::int64_t>(0, metrics[metric]); };

    // Spark times these apart, and a collection can fall into a wait, so together they may exceed the run time.
    std::int64_t computeMs = known(Metric::RunTime);
    const auto takeFromCompute = [&](std::int64_t ms) {
        const std::int64_t takenMs = std::min(ms, computeMs);
        computeMs -= takenMs;
        return takenMs;
    };
    const std::int64_t fetchMs = takeFromCompute(known(Metric::FetchWaitTime));
    const std::int64_t writeMs = takeFromCompute(known(Metric::ShuffleWriteTime) / nsPerMs);
    const std::int64_t gcMs = takeFromCompute(known(Metric::GcTime));
    const std::int64_t schedulingMs =
        known(Metric::SchedulerDelay) + known(Metric::ResultSerializationTime) + known(Metric::GettingResultTime);
    return {{schedulingMs, known(Metric::DeserializeTime), fetchMs, computeMs, gcMs, writeMs}};
}

} // namespace skewscope
