#include "model/analysis/coreusage.h"

#include "model/analysis/slots.h"
#include "model/core/application.h"

#include <numeric>

namespace skewscope {
namespace {

/// Averages weighted intervals over slices, in O(1) for each interval.
class SliceAverage {
public:
    SliceAverage(TimeSpan span, int sliceCount)
        : m_span(span)
        , m_slicesPerMs(static_cast<double>(sliceCount) / static_cast<double>(span.durationMs()))
        , m_steps(sliceCount + 2)
    {
    }

    void add(TimeSpan interval, int weight)
    {
        step(interval.startMs, weight);
        step(interval.endMs, -weight);
    }

    std::vector<double> averages() const
    {
        std::vector<double> averages(m_steps.size() - 2);
        std::partial_sum(m_steps.begin(), m_steps.end() - 2, averages.begin());
        for (double& average : averages)
            average = std::max(0.0, average);
        return averages;
    }

private:
    /// A step within a slice counts there in part, and in full from the next slice on.
    void step(TimeMs timeMs, int change)
    {
        const double position =
            static_cast<double>(std::clamp(timeMs, m_span.startMs, m_span.endMs) - m_span.startMs) * m_slicesPerMs;
        const auto slice = static_cast<std::size_t>(position);
        const double late = position - static_cast<double>(slice);
        m_steps[slice] += change * (1 - late);
        m_steps[slice + 1] += change * late;
    }

    TimeSpan m_span;
    double m_slicesPerMs;
    std::vector<double> m_steps;
};

} // namespace

CoreUsage coreUsage(const Application& application, TimeSpan span, int sliceCount)
{
    CoreUsage usage{.span = span};
    if (sliceCount <= 0 || span.durationMs() <= 0)
        return usage;

    SliceAverage busy(span, sliceCount);
    for (const auto& stage : application.stages) {
        TimeSpan active = stage->span(application.nowMs);
        active.endMs = std::max(active.endMs, stage->lastTaskEventMs);
        if (!stage->ran() || !active.overlaps(span))
            continue;
        const int cpus = application.taskCpus(*stage);
        const TaskTable& tasks = stage->tasks;
        for (Row row = 0; row < tasks.size(); ++row)
            busy.add({tasks.launchMs[row], tasks.endMs(row, application.nowMs)}, cpus);
    }
    usage.busy = busy.averages();

    const Cluster cluster(application);
    if (!cluster.knowsCores())
        return usage;
    SliceAverage available(span, sliceCount);
    for (const Executor& executor : application.executors) {
        if (isKnown(executor.cores))
            available.add(lifetimeOf(executor), executor.cores);
    }
    usage.available = available.averages();
    // Spark logs a task's finish after the next one's launch, so full cores seem more than full.
    for (std::size_t slice = 0; slice < usage.busy.size(); ++slice) {
        if (usage.available[slice] > 0)
            usage.busy[slice] = std::min(usage.busy[slice], usage.available[slice]);
    }
    return usage;
}

} // namespace skewscope
