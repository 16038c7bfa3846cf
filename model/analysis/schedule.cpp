#include "model/analysis/schedule.h"

#include "model/analysis/slots.h"
#include "model/analysis/volume.h"
#include "model/core/application.h"
#include "model/core/idsearch.h"
#include "model/core/parallel.h"
#include "model/core/sorted.h"

#include <cmath>
#include <numeric>

namespace skewscope {
namespace {

/// Calls visit(span) for each task, within the run. One more span stands for the tasks that have no row.
template <typename Visit>
void forEachTaskSpan(const StageActivity& activity, TimeSpan run, Visit visit)
{
    const TaskTable& tasks = activity.stage->tasks;
    const TimeSpan whole = activity.stage->span(run.endMs);
    const auto visitWithinRun = [&](TimeMs startMs, TimeMs endMs) {
        if (const TimeSpan span{std::max(startMs, run.startMs), std::min(endMs, run.endMs)}; span.durationMs() > 0)
            visit(span);
    };
    if (activity.unseenTasks > 0)
        visitWithinRun(whole.startMs, whole.endMs);
    for (Row row = 0; row < tasks.size(); ++row)
        visitWithinRun(tasks.launchMs[row],
                       tasks.status(row) == TaskStatus::NoEnd ? whole.endMs : tasks.endMs(row, run.endMs));
}

void traceTasks(const Application& application, StageActivity& activity)
{
    const Stage& stage = *activity.stage;
    std::int64_t successes = 0;
    for (Row row = 0; row < stage.tasks.size(); ++row) {
        successes += stage.tasks.status(row) == TaskStatus::Success ? 1 : 0;
        activity.taskMs += stage.tasks.elapsedMs(row, application.nowMs);
        activity.lastLaunchMs = std::max(activity.lastLaunchMs, stage.tasks.launchMs[row]);
    }
    // Tasks of an earlier attempt can complete a later one.
    const bool ranAll = stage.abandoned || (stage.status == StageStatus::Complete && stage.key.attempt == 0);
    activity.unseenTasks = std::max<std::int64_t>(0, (ranAll ? stage.numTasks : stage.numCompleteTasks) - successes);
    if (activity.unseenTasks > 0) {
        const std::int64_t reportedMs = stage.totals[Metric::RunTime] + stage.totals[Metric::DeserializeTime];
        activity.taskMs = std::max(activity.taskMs, reportedMs);
    }
    activity.usedCoreMs = activity.taskMs * application.taskCpus(stage);

    std::vector<TimeSpan> runs;
    forEachTaskSpan(activity, application.span(), [&](TimeSpan task) { appendJoined(runs, task); });
    activity.spans = united(std::move(runs));
    activity.wallMs = totalMs(activity.spans);
}

/// A launch or a finish.
struct TaskEdge {
    std::int64_t offsetMs = 0;
    std::uint32_t stage = 0;
    int step = 0; ///< in the number of running tasks
};

/// A radix sort, since comparing millions of edges would take longer than the rest of the analysis.
void sortByTime(std::vector<TaskEdge>& edges, std::int64_t lastOffsetMs)
{
    constexpr int digitBits = 11;
    constexpr std::size_t digitCount = std::size_t{1} << digitBits;
    if (edges.size() < digitCount / 8) {
        std::ranges::sort(edges, {}, &TaskEdge::offsetMs);
        return;
    }
    std::vector<TaskEdge> sorted(edges.size());
    for (int shift = 0; (lastOffsetMs >> shift) > 0; shift += digitBits) {
        const auto digitOf = [shift](const TaskEdge& edge) {
            return static_cast<std::size_t>(edge.offsetMs >> shift) % digitCount;
        };
        std::array<std::size_t, digitCount> places{};
        for (const TaskEdge& edge : edges)
            ++places[digitOf(edge)];
        std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
        for (const TaskEdge& edge : edges)
            sorted[places[digitOf(edge)]++] = edge;
        edges.swap(sorted);
    }
}

void shareTime(std::span<StageActivity* const> stages, TimeSpan hull, TimeSpan run)
{
    std::size_t taskCount = 0;
    for (const StageActivity* activity : stages)
        taskCount += activity->stage->tasks.size() + 1;
    std::vector<TaskEdge> edges;
    edges.reserve(2 * taskCount);
    for (std::uint32_t stage = 0; stage < stages.size(); ++stage) {
        forEachTaskSpan(*stages[stage], run, [&](TimeSpan task) {
            edges.push_back({task.startMs - hull.startMs, stage, 1});
            edges.push_back({task.endMs - hull.startMs, stage, -1});
        });
    }
    sortByTime(edges, hull.durationMs());

    // A task's part is what a task that ran throughout would have at its finish, less what it had at its launch.
    std::vector<double> sharesMs(stages.size());
    double throughoutMs = 0;
    std::int64_t lastMs = 0;
    int running = 0;
    for (const TaskEdge& edge : edges) {
        if (running > 0)
            throughoutMs += static_cast<double>(edge.offsetMs - lastMs) / running;
        sharesMs[edge.stage] -= edge.step * throughoutMs;
        running += edge.step;
        lastMs = edge.offsetMs;
    }
    // Rounding the running sum keeps the total exact.
    double sumMs = 0;
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
        const std::int64_t beforeMs = std::llround(sumMs);
        sumMs += std::max(0.0, sharesMs[stage]);
        stages[stage]->wallMs = std::llround(sumMs) - beforeMs;
    }
}

void shareTimeOfOverlappingStages(Schedule& schedule)
{
    std::vector<StageActivity*> byStart;
    for (StageActivity& activity : schedule.stages) {
        if (!activity.spans.empty())
            byStart.push_back(&activity);
    }
    sortMostlySorted(byStart, [](const StageActivity* activity) { return activity->spans.front().startMs; });
    for (auto first = byStart.begin(); first != byStart.end();) {
        TimeSpan hull{(*first)->spans.front().startMs, (*first)->spans.back().endMs};
        auto end = std::next(first);
        for (; end != byStart.end() && (*end)->spans.front().startMs < hull.endMs; ++end)
            hull.endMs = std::max(hull.endMs, (*end)->spans.back().endMs);
        if (end - first > 1)
            shareTime({first, end}, hull, schedule.span);
        first = end;
    }
}

} // namespace

const StageActivity* Schedule::findStage(StageKey key) const
{
    return findById(stages, key, [](const StageActivity& activity) { return activity.stage->key; });
}

Schedule scheduleOf(const Application& application, const Cluster& cluster)
{
    Schedule schedule{.span = application.span()};
    schedule.stages.reserve(application.stages.size());
    constexpr std::size_t tasksWorthOfAStage = 20;
    std::size_t taskCount = 0;
    for (const auto& stage : application.stages) {
        if (stage->ran())
            schedule.stages.push_back({.stage = stage.get()});
        taskCount += tasksWorthOfAStage + stage->tasks.size();
    }
    forEachInParallel(schedule.stages, taskCount, [&](StageActivity& activity) { traceTasks(application, activity); });
    shareTimeOfOverlappingStages(schedule);
    schedule.gaps = gapsOf(application, cluster, schedule.stages);

    for (StageActivity& activity : schedule.stages) {
        schedule.usedCoreMs += activity.usedCoreMs;
        schedule.untoldMs += activity.lacksTaskTime() ? activity.wallMs : 0;
        if (!cluster.knowsCores() || activity.lacksTaskTime())
            continue;
        std::int64_t coreMs = 0;
        for (const TimeSpan& span : activity.spans)
            coreMs += cluster.coreMs(span);
        activity.heldCoreMs = scaled(coreMs, ratioOf(activity.wallMs, totalMs(activity.spans)));
    }
    if (cluster.knowsCores() && 5 * schedule.untoldMs <= schedule.span.durationMs()) {
        schedule.heldCoreMs = cluster.coreMs(schedule.span);
        // Spark logs a task's finish after the next one's launch, so full cores seem more than full.
        schedule.usedCoreMs = std::min(schedule.usedCoreMs, schedule.heldCoreMs);
    }
    return schedule;
}

} // namespace skewscope
