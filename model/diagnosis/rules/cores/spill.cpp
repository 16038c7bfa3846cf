#include "model/diagnosis/rule.h"
#include "model/diagnosis/rules/stagefixes.h"

#include <cmath>

namespace skewscope {
namespace {

constexpr Cause spillCause{"spill", "spill"};
constexpr double spillingTaskShare = 0.5;
constexpr double spilledDataShare = 0.1;
constexpr std::int64_t spilledBytesPerTask = mebibyte;

struct SpillEvidence : Evidence {
    std::vector<Row> rows;
    int partitionCount = unknown; ///< the count to move to; unknown where one group cannot be divided among tasks

    QString headline(const FindingContext& context) const override
    {
        const Stage& stage = *context.stage->stage;
        return (std::ssize(rows) >= stage.numTasks
                    ? "Every task"
                    : formatCount(std::ssize(rows)) + " tasks of " + formatCount(stage.numTasks))
            + " in " + context.stageName()
            + " ran short of memory, and spilled: " + formatBytes(spilledBytesOf(stage.totals)) + " in all.";
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const MetricPercentiles& metrics = context.stage->summary.metrics;
        const std::int64_t diskBytes = metrics[Metric::DiskSpilled].median;
        explanation.steps =
            evenStageSteps(context.profile, *context.stage, &context.finding,
                           {.answer = "Spilling",
                            .evidence = "The median task spilled " + formatBytes(metrics[Metric::MemorySpilled].median)
                                + " of memory" + (diskBytes > 0 ? ", as " + formatBytes(diskBytes) + " on disk." : "."),
                            .rows = rows});
        const StageCase stageCase = context.stageCase();
        if (isKnown(partitionCount))
            explanation.fixes.push_back(morePartitionsFix(stageCase, partitionCount, settingsFor(stageCase)));
        explanation.fixes.push_back(addMemoryFix(stageCase));
        explanation.notes += notSkewNote;
    }

    SettingList settingsFor(const StageCase& stageCase) const
    {
        const int scan = stageCase.findNode(OperatorKind::Scan);
        const std::int64_t bytesPerTask = stageCase.stage.totals[Metric::InputBytes] / partitionCount;
        if (stageCase.facts.plan.readExchanges.empty() && !isKnown(stageCase.findNode(OperatorKind::Coalesce))
            && isKnown(scan) && stageCase.plan->description(scan).starts_with("FileScan") && bytesPerTask >= mebibyte)
            return {{conf::maxPartitionBytes, sizeSetting(bytesPerTask)}};
        return partitionSettings(stageCase, partitionCount);
    }
};

/// A task spills when it reaches its share of memory, so its peak is that share, and it needed the spill too.
int partitionsThatFit(const TaskTable& tasks, Row example, std::int64_t taskCount)
{
    constexpr double headroom = 1.5;
    constexpr double mostPartitions = 200'000;
    const std::int64_t peakBytes = tasks.value(Metric::PeakExecutionMemory, example);
    const double shortfall = peakBytes > 0 ? 1 + ratioOf(tasks.value(Metric::MemorySpilled, example), peakBytes) : 2;
    return static_cast<int>(
        std::min(mostPartitions, std::ceil(std::max(1.0, shortfall) * headroom) * static_cast<double>(taskCount)));
}

} // namespace

void findSpill(const StageCase& stageCase, StageDiagnosis& found)
{
    const auto total = [&](Metric metric) { return stageCase.totalWithout(found.stragglers, metric); };
    const Metric spill = spillMetricOf(stageCase.stage.totals);
    const std::int64_t spilledBytes = total(spill);
    if (spilledBytes <= 0
        || ratioOf(spilledBytes, total(Metric::ShuffleReadBytes) + total(Metric::InputBytes)) < spilledDataShare)
        return;

    const TaskTable& tasks = stageCase.tasks;
    auto evidence = std::make_shared<SpillEvidence>();
    std::vector<Row>& rows = evidence->rows;
    std::int64_t tasksWithData = 0;
    for (Row row = 0; row < tasks.size(); ++row) {
        if (tasks.status(row) != TaskStatus::Success || !stageCase.hadData(row))
            continue;
        ++tasksWithData;
        if (tasks.value(spill, row) > 0)
            rows.push_back(row);
    }
    if (ratioOf(std::ssize(rows), tasksWithData) <= spillingTaskShare
        || spilledBytes / std::ssize(rows) < spilledBytesPerTask)
        return;
    if (stageCase.stage.numTasks != 1 && tasksWithData * 2 >= stageCase.facts.summary.successfulTasks)
        evidence->partitionCount = partitionsThatFit(tasks, rows[rows.size() / 2],
                                                     std::max<std::int64_t>(stageCase.stage.numTasks, tasksWithData));
    found.candidates.push_back(stageCase.place(
        {.cause = spillCause, .affectedMs = stageCase.durationWithoutMs(found.stragglers), .evidence = evidence}));
}

} // namespace skewscope
