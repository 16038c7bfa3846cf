#include "model/analysis/slots.h"

#include "model/analysis/volume.h"
#include "model/core/application.h"

#include <limits>

namespace skewscope {
namespace {

/// From arrivals (+1) and departures (-1). At equal times, departures come first.
int mostAtOnce(std::vector<std::pair<TimeMs, int>> changes)
{
    std::ranges::sort(changes);
    int present = 0;
    int most = 0;
    for (const auto& change : changes)
        most = std::max(most, present += change.second);
    return most;
}

/// A finish is logged after the next launch, so the ends of each task do not count as overlap.
int mostOverlappingTasks(const TaskTable& tasks, TimeMs nowMs)
{
    constexpr std::int64_t longestLoggingDelayMs = 200;
    std::vector<std::pair<TimeMs, int>> changes;
    changes.reserve(2 * std::size_t{tasks.size()});
    for (Row row = 0; row < tasks.size(); ++row) {
        const std::int64_t marginMs = std::min(tasks.elapsedMs(row, nowMs) / 4, longestLoggingDelayMs);
        changes.emplace_back(tasks.launchMs[row] + marginMs, 1);
        changes.emplace_back(tasks.endMs(row, nowMs) - marginMs, -1);
    }
    return std::max(1, mostAtOnce(std::move(changes)));
}

} // namespace

TimeSpan lifetimeOf(const Executor& executor)
{
    const TimeMs addedMs = std::max<TimeMs>(0, executor.addedMs);
    return {addedMs,
            isKnown(executor.removedMs) ? std::max(addedMs, executor.removedMs) : std::numeric_limits<TimeMs>::max()};
}

int mostExecutors(const Application& application)
{
    std::vector<std::pair<TimeMs, int>> changes;
    for (const Executor& executor : application.executors) {
        const bool neverArrived = !isKnown(executor.addedMs) && isKnown(executor.removedMs);
        if (neverArrived || (application.executors.size() > 1 && application.isDriver(executor)))
            continue;
        changes.emplace_back(executor.addedMs, 1);
        if (isKnown(executor.removedMs))
            changes.emplace_back(executor.removedMs, -1);
    }
    return mostAtOnce(std::move(changes));
}

Cluster::Cluster(const Application& application, std::span<const TimeMs> endsMs)
{
    for (std::size_t position = 0; position < application.executors.size(); ++position) {
        const Executor& executor = application.executors[position];
        if (!isPlausibleCoreCount(executor.cores)) {
            if (application.text.view(executor.id) != "driver") {
                m_hidesCores.resize(application.executors.size());
                m_hidesCores[position] = true;
            }
            continue;
        }
        TimeSpan lifetime = lifetimeOf(executor);
        if (position < endsMs.size() && isKnown(endsMs[position]))
            lifetime.endMs = std::clamp(endsMs[position], lifetime.startMs, lifetime.endMs);
        m_steps.push_back({lifetime.startMs, executor.cores});
        m_steps.push_back({lifetime.endMs, -executor.cores});
    }
    std::ranges::sort(m_steps, {}, [](const Step& step) { return std::pair(step.timeMs, step.cores); });
    Step last;
    for (Step& step : m_steps) {
        step.cores += last.cores;
        step.coreMsBefore = last.coreMsBefore + last.cores * static_cast<double>(step.timeMs - last.timeMs);
        last = step;
    }
}

Cluster::Step Cluster::stepAt(TimeMs timeMs) const
{
    const auto next = std::ranges::upper_bound(m_steps, timeMs, {}, &Step::timeMs);
    const Step last = next == m_steps.begin() ? Step() : *std::prev(next);
    return {timeMs, last.cores, last.coreMsBefore + last.cores * static_cast<double>(timeMs - last.timeMs)};
}

std::vector<Cluster::Step> Cluster::stepsIn(TimeSpan span) const
{
    std::vector<Step> steps{stepAt(span.startMs)};
    for (auto step = std::ranges::upper_bound(m_steps, span.startMs, {}, &Step::timeMs);
         step != m_steps.end() && step->timeMs < span.endMs; ++step)
        steps.push_back(*step);
    return steps;
}

int Cluster::mostCores(TimeSpan span) const
{
    auto step = std::ranges::upper_bound(m_steps, span.startMs, {}, &Step::timeMs);
    int most = step == m_steps.begin() ? 0 : std::prev(step)->cores;
    for (; step != m_steps.end() && step->timeMs < span.endMs; ++step)
        most = std::max(most, step->cores);
    return most > 0 ? most : unknown;
}

std::int64_t Cluster::coreMs(TimeSpan span) const
{
    return scaled(1, stepAt(span.endMs).coreMsBefore - stepAt(span.startMs).coreMsBefore);
}

int Cluster::coresFor(const Stage& stage, TimeMs nowMs) const
{
    for (Row row = 0; !m_hidesCores.empty() && row < stage.tasks.size(); ++row) {
        if (m_hidesCores[stage.tasks.executor[row]])
            return unknown;
    }
    return mostCores(stage.span(nowMs));
}

Slots slotsOf(const Application& application, const Cluster& cluster, const Stage& stage)
{
    const int coresPerTask = application.taskCpus(stage);
    const int cores = cluster.coresFor(stage, application.nowMs);
    if (!isKnown(cores))
        return {mostOverlappingTasks(stage.tasks, application.nowMs), unknown, coresPerTask};
    return {std::max(1, cores / coresPerTask), cores, coresPerTask};
}

} // namespace skewscope
