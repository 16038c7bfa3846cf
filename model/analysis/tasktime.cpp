#include "model/analysis/tasktime.h"

#include <algorithm>
#include <numeric>

namespace skewscope {

const char* phaseLabel(Phase phase, const TaskTime& time)
{
    if (phase == Phase::Compute && time.lacksCpuTime())
        return "CPU or waiting";
    if (phase == Phase::Waiting && time.mayBePython)
        return "Python or waiting";
    constexpr std::array labels{"scheduling", "deserialising", "fetch wait", "CPU", "waiting", "GC", "shuffle write"};
    return labels[static_cast<std::size_t>(phase)];
}

std::int64_t TaskTime::totalMs() const
{
    return std::accumulate(phaseMs.begin(), phaseMs.end(), std::int64_t{0});
}

Phase TaskTime::largest() const
{
    return std::ranges::max(allPhases, {}, [this](Phase phase) { return (*this)[phase]; });
}

void TaskTime::countAsUnmeasured(std::int64_t ms)
{
    ms = std::min(ms, (*this)[Phase::Waiting]);
    phaseMs[static_cast<std::size_t>(Phase::Waiting)] -= ms;
    phaseMs[static_cast<std::size_t>(Phase::Compute)] += ms;
    unmeasuredMs += ms;
}

TaskTime& TaskTime::operator+=(const TaskTime& other)
{
    std::ranges::transform(phaseMs, other.phaseMs, phaseMs.begin(), std::plus());
    unmeasuredMs += other.unmeasuredMs;
    mayBePython = mayBePython || other.mayBePython;
    return *this;
}

TaskTime taskTimeOf(const MetricValues& metrics)
{
    const auto known = [&](Metric metric) { return std::max<std::int64_t>(0, metrics[metric]); };

    // Spark times these apart, and a collection can fall into a wait, so together they may exceed the run time.
    std::int64_t restMs = known(Metric::RunTime);
    const auto takeFromRest = [&](std::int64_t ms) {
        const std::int64_t takenMs = std::min(ms, restMs);
        restMs -= takenMs;
        return takenMs;
    };
    const std::int64_t fetchMs = takeFromRest(known(Metric::FetchWaitTime));
    const std::int64_t writeMs = takeFromRest(known(Metric::ShuffleWriteTime) / nsPerMs);
    const std::int64_t gcMs = takeFromRest(known(Metric::GcTime));
    const std::int64_t schedulingMs =
        known(Metric::SchedulerDelay) + known(Metric::ResultSerializationTime) + known(Metric::GettingResultTime);
    const std::int64_t cpuMs = takeFromRest(known(Metric::CpuTime) / nsPerMs);
    TaskTime time{.phaseMs = {schedulingMs, known(Metric::DeserializeTime), fetchMs, cpuMs, restMs, gcMs, writeMs},
                  .mayBePython = true};
    if (metrics[Metric::CpuTime] <= 0)
        time.countAsUnmeasured(restMs);
    return time;
}

} // namespace skewscope
