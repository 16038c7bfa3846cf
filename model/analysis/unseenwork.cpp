#include "model/analysis/unseenwork.h"

#include "model/analysis/schedule.h"
#include "model/analysis/stagegraph.h"

#include <limits>
#include <set>

namespace skewscope {
namespace {

/// Shorter times are not worth a search for missing tasks, and a job that short may have had none.
constexpr std::int64_t shortestUnseenWorkMs = 2000;

/// Spark numbers tasks as it launches them, so a jump in the ids across a gap is tasks whose events were dropped.
TimeSpans gapsThatSkipTaskIds(const std::vector<StageActivity>& stages, const TimeSpans& gaps)
{
    struct Ids {
        std::int64_t lowest = std::numeric_limits<std::int64_t>::max();
        std::int64_t highest = unknown;
    };
    std::vector<Ids> launchedBefore(gaps.size() + 1);
    for (const StageActivity& activity : stages) {
        const Stage& stage = *activity.stage;
        if (std::int64_t{stage.tasks.size()} < stage.numCompleteTasks)
            return {}; // a UI has evicted rows, and the ids jump for that reason
        const auto gapAfter = [&](TimeMs timeMs) {
            return static_cast<std::size_t>(std::ranges::lower_bound(gaps, timeMs, {}, &TimeSpan::startMs)
                                            - gaps.begin());
        };
        const std::size_t first = gapAfter(stage.firstLaunchMs);
        const bool spansGap = first != gapAfter(stage.lastTaskEventMs - 1);
        stage.tasks.taskId.forEach([&](std::size_t row, std::int64_t id) {
            Ids& ids = launchedBefore[spansGap ? gapAfter(stage.tasks.launchMs[row]) : first];
            ids = {std::min(ids.lowest, id), std::max(ids.highest, id)};
        });
    }
    TimeSpans skipping;
    for (std::size_t gap = 0; gap < gaps.size(); ++gap) {
        const Ids& next = launchedBefore[gap + 1];
        if (isKnown(next.highest) && next.lowest - 1 > launchedBefore[gap].highest
            && (gap == 0 || isKnown(launchedBefore[gap].highest)))
            skipping.push_back(gaps[gap]);
    }
    return skipping;
}

} // namespace

TimeSpans unseenWork(const Application& application)
{
    std::vector<TimeSpan> activity;
    const auto isLost = [&](int id) { return !application.findStage({id, 0}) && attemptsOf(application, id).empty(); };
    const auto lacksLastStage = [&](const Job& job) {
        const Stage* last = job.status == JobStatus::Succeeded && !job.stageIds.empty()
            ? application.findStage({std::ranges::max(job.stageIds), 0})
            : nullptr;
        return last && !last->ran() && job.completedMs - job.submittedMs >= shortestUnseenWorkMs;
    };
    const Job* previous = nullptr;
    for (const Job& job : application.jobs) {
        if (!isKnown(job.submittedMs))
            continue;
        if (job.id != (previous ? previous->id + 1 : 0))
            activity.push_back({previous ? previous->submittedMs : 0, job.submittedMs});
        if (std::ranges::any_of(job.stageIds, isLost) || lacksLastStage(job))
            activity.push_back({job.submittedMs, isKnown(job.completedMs) ? job.completedMs : application.nowMs});
        previous = &job;
    }
    return united(std::move(activity));
}

TimeSpans unseenWorkIn(const TimeSpans& idle, const Application& application, const std::vector<StageActivity>& stages)
{
    std::vector<TimeSpan> unseen = intersection(idle, unseenWork(application));
    TimeSpans longGaps = idle;
    std::erase_if(longGaps, [](const TimeSpan& gap) { return gap.durationMs() < shortestUnseenWorkMs; });
    if (longGaps.empty())
        return unseen;

    std::set<TimeMs> lastSeenMs; // of the stages that went on for an unknown time
    for (const StageActivity& activity : stages) {
        if (activity.stage->abandoned && activity.unseenTasks > 0)
            lastSeenMs.insert(activity.stage->span(application.nowMs).endMs);
    }
    std::ranges::copy(gapsThatSkipTaskIds(stages, longGaps), std::back_inserter(unseen));
    std::ranges::copy_if(longGaps, std::back_inserter(unseen),
                         [&](const TimeSpan& gap) { return lastSeenMs.contains(gap.startMs); });
    return united(std::move(unseen));
}

} // namespace skewscope
