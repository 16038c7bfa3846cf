#include "model/compare/workload.h"

#include "model/diagnosis/profile.h"

namespace skewscope {

std::int64_t sumOfKnown(std::int64_t first, std::int64_t second)
{
    if (!isKnown(first) || !isKnown(second))
        return std::max(first, second);
    return first + std::min(second, std::numeric_limits<std::int64_t>::max() - first);
}

Workload workloadOf(const Profile& profile, const StageProfile& stage)
{
    const Stage& facts = *stage.stage;
    const std::int64_t endedCount = std::int64_t{facts.numCompleteTasks} + facts.numFailedTasks + facts.numKilledTasks;
    return {.durationMs = facts.span(profile.application->nowMs).durationMs(),
            .taskCount = facts.tasks.size() >= static_cast<Row>(facts.numTasks)
                ? facts.tasks.size()
                : std::max<std::int64_t>(facts.tasks.size(), endedCount),
            .failedTaskCount = facts.numFailedTasks,
            .slowestTaskMs = stage.slowestTaskMs(profile.application->nowMs),
            .totals = endedCount == 0 && stage.unseenTaskCount() > 0 ? unknownMetrics : MetricValues(facts.totals)};
}

Workload& Workload::operator+=(const Workload& other)
{
    durationMs = sumOfKnown(durationMs, other.durationMs);
    taskCount += other.taskCount;
    failedTaskCount += other.failedTaskCount;
    slowestTaskMs = std::max(slowestTaskMs, other.slowestTaskMs);
    for (const Metric metric : allMetrics)
        totals[metric] = sumOfKnown(totals[metric], other.totals[metric]);
    return *this;
}

Workload workloadOf(const Profile& profile)
{
    Workload sum;
    for (const auto& stage : profile.stages)
        sum += workloadOf(profile, *stage);
    sum.durationMs = profile.application->span().durationMs();
    return sum;
}

bool stopsWithinStage(const Profile& profile)
{
    return std::ranges::any_of(profile.application->stages, [](const auto& stage) { return stage->isRunning(); });
}

Outcome outcomeOf(const Profile& profile)
{
    if (std::ranges::any_of(profile.findings, &Finding::failedJob))
        return Outcome::Failed;
    return profile.application->info.completed ? Outcome::Finished : Outcome::Unfinished;
}

} // namespace skewscope
