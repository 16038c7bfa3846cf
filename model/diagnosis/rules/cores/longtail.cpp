#include "model/diagnosis/rule.h"
#include "model/diagnosis/rules/cores/tasklimit.h"

namespace skewscope {
namespace {

constexpr Cause longTailCause{
    .name = "low-parallelism", .label = "long tail", .family = "long-tail", .isLastResort = true};

struct LongTailEvidence : Evidence {
    std::vector<Row> rows; ///< the tasks that still ran when the last one started
    std::int64_t tailMs = 0;
    TaskLimit limit = TaskLimit::Input;
    int wantedTaskCount = 0;

    QString headline(const FindingContext& context) const override
    {
        return "The tasks of " + context.stageName() + " are so long that cores sat idle during its last "
            + formatDuration(tailMs) + '.';
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const QString reason = "Once the last task had started, each slot that came free had nothing to do. Smaller "
                               "tasks would end closer together.";
        explanation.steps = evenStageSteps(context.profile, *context.stage, &context.finding,
                                           {.answer = "Into long tasks", .evidence = reason, .rows = rows});
        explanation.fixes = moreTasksFixes(context.stageCase(), limit, wantedTaskCount);
        // Where every slot already has work, smaller splits are far cheaper than a shuffle.
        if (limit == TaskLimit::FewSplits)
            std::ranges::reverse(explanation.fixes);
    }
};

} // namespace

/// A stage with tasks for every slot and no straggler can still wait long for its last wave.
void findLongTail(const StageCase& stageCase, StageDiagnosis& found)
{
    constexpr std::int64_t shortestLossMs = 30'000;
    constexpr double leastLostShare = 0.2;
    constexpr double mostUsedBeside = 0.15;
    constexpr int piecesOfTask = 4;
    const Stage& stage = stageCase.stage;
    const int slotCount = stageCase.capacity.count;
    if (stage.status != StageStatus::Complete || stage.key.attempt > 0 || !isKnown(stageCase.capacity.cores)
        || stage.numTasks <= slotCount || !found.stragglers.empty() || stageCase.facts.unseenTaskCount() > 0
        || stageCase.facts.summary.times().max < shortestLossMs)
        return;

    const TaskTable& tasks = stageCase.tasks;
    TimeSpan tail{0, stage.span(stageCase.application.nowMs).endMs};
    for (Row row = 0; row < tasks.size(); ++row) {
        if (tasks.status(row) == TaskStatus::Success)
            tail.startMs = std::max<TimeMs>(tail.startMs, tasks.launchMs[row]);
    }
    auto evidence = std::make_shared<LongTailEvidence>();
    std::int64_t workLeftMs = 0;
    for (Row row = 0; row < tasks.size(); ++row) {
        const std::int64_t leftMs = tasks.launchMs[row] + stageCase.elapsedMs(row) - tail.startMs;
        if (leftMs > 0 && tasks.status(row) == TaskStatus::Success) {
            workLeftMs += leftMs;
            evidence->rows.push_back(row);
        }
    }
    const std::int64_t lostMs = tail.durationMs() - workLeftMs / slotCount;
    if (lostMs < shortestLossMs || ratioOf(lostMs, stageCase.facts.activeMs) < leastLostShare
        || stageCase.graph.coresUsedBeside(stage, tail) > mostUsedBeside * stageCase.capacity.cores)
        return;
    evidence->limit = taskLimitOf(stageCase, stage.numTasks);
    if (evidence->limit == TaskLimit::Jdbc)
        return; // the log does not tell whether the database would serve more partitions
    evidence->tailMs = tail.durationMs();
    evidence->wantedTaskCount = static_cast<int>(
        std::min<std::int64_t>(std::int64_t{piecesOfTask} * stage.numTasks, std::numeric_limits<int>::max()));
    found.candidates.push_back(stageCase.place({.cause = longTailCause,
                                                .change = Change().spreadOver(stage.key, evidence->wantedTaskCount),
                                                .isUpperBound = true,
                                                .evidence = evidence}));
}

} // namespace skewscope
