#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/rule.h"
#include "model/diagnosis/rules/stagefixes.h"
#include "model/diagnosis/rules/waste/needlesswork.h"
#include "model/plan/stagelabel.h"

#include <cmath>

namespace skewscope {
namespace {

constexpr Cause tinyTasksCause{"tiny-tasks", "tiny tasks"};
constexpr int tinyTaskCount = 1000;
constexpr std::int64_t tinyTaskMs = 200;
constexpr std::int64_t tinyTaskBytes = mebibyte;

/// The switches that are off, where turning them on would let AQE merge the stage's partitions.
SettingList mergeSwitches(const StageCase& stageCase)
{
    const SparkSettings& settings = stageCase.settings;
    if (stageCase.facts.plan.readExchanges.empty() || settings.sparkIsBefore(3, 0) || stageCase.readsRepartition())
        return {};
    SettingList switches;
    if (!stageCase.isAdaptive()) {
        if (stageCase.isStreaming() || settings.flag(conf::adaptive, !settings.sparkIsBefore(3, 2)))
            return {};
        switches.emplace_back(conf::adaptive, "true");
    }
    if (!settings.flag(conf::coalesce, true))
        switches.emplace_back(conf::coalesce, "true");
    return switches;
}

/// The work of the stage in this many tasks. The others are not launched, and need not set up their operators.
Change mergedTasks(const StageCase& stageCase, const std::vector<Row>& stragglers, int partitionCount)
{
    constexpr std::int64_t longestSetUpMs = 40;
    const TaskSummary& summary = stageCase.facts.summary;
    const Percentiles runMs = summary.metrics[Metric::RunTime];
    const std::int64_t rowsMs = std::llround(rowHandlingMs(stageCase.stage)) / summary.successfulTasks;
    const std::int64_t setUpMs = std::clamp<std::int64_t>(runMs.p25 - rowsMs, 0, longestSetUpMs);
    const std::int64_t workMs = stageCase.totalWithout(stragglers, Metric::RunTime) - setUpMs * summary.successfulTasks;
    const std::int64_t mergedMs = summary.times().median + std::max<std::int64_t>(0, workMs) / partitionCount;
    return stageCase.withTaskTimes([&](Row row) {
        const std::int64_t ownMs = std::ranges::binary_search(stragglers, row) ? stageCase.elapsedMs(row) : 0;
        return ownMs + (row < static_cast<Row>(partitionCount) ? mergedMs : 0);
    });
}

struct TinyTasksEvidence : Evidence {
    int partitionCount = 0; ///< the count to move to

    QString headline(const FindingContext& context) const override
    {
        const TaskSummary& summary = context.stage->summary;
        return withCapital(context.stageName()) + " ran " + formatCounted(summary.successfulTasks, "task")
            + " that did next to nothing, most in under " + formatDuration(summary.times().p75 + 1) + '.';
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const TaskSummary& summary = context.stage->summary;
        const auto median = [&](Metric metric) { return summary.metrics[metric].median; };
        const Volume read{median(Metric::ShuffleReadBytes) + median(Metric::InputBytes),
                          median(Metric::ShuffleReadRecords) + median(Metric::InputRecords)};
        explanation.steps = evenStageSteps(context.profile, *context.stage, &context.finding,
                                           {.answer = "Starting tasks",
                                            .evidence = "The median task read " + volumeText(read) + " and took "
                                                + formatDuration(summary.times().median) + '.'});

        const StageCase stageCase = context.stageCase();
        const Fix fewer{
            .name = "fewer-partitions",
            .title = "Use " + formatCounted(partitionCount, "partition"),
            .advice =
                "Starting these tasks is a large part of their cost. Fewer, larger tasks do the same work sooner."};
        const SettingList settings = partitionSettings(stageCase, partitionCount);
        explanation.fixes = {newCheckpointFix(stageCase, fewer, partitionCount)
                                 .value_or(settings.isEmpty()
                                               ? withResize(fewer, tableReadBy(stageCase), "coalesce", partitionCount)
                                               : withSettings(fewer, settings))};
        if (const SettingList switches = mergeSwitches(stageCase); !switches.isEmpty()) {
            explanation.fixes.push_back(withSettings(
                {.name = "enable-aqe",
                 .title = "Let AQE merge the partitions",
                 .advice = "It then joins small partitions into one task each time, whatever the size of the data."},
                switches));
        }
        explanation.notes += notSkewNote;
    }
};

} // namespace

void findTinyTasks(const StageCase& stageCase, StageDiagnosis& found)
{
    const TaskSummary& summary = stageCase.facts.summary;
    const std::int64_t taskCount = summary.successfulTasks;
    const int slotCount = stageCase.capacity.count;
    if (taskCount < tinyTaskCount || taskCount <= std::int64_t{threshold::fewWaves} * slotCount
        || summary.times().median > tinyTaskMs || listsFiles(stageCase.application, stageCase.stage))
        return;
    const auto total = [&](Metric metric) { return stageCase.totalWithout(found.stragglers, metric); };
    const std::int64_t movedBytes = std::max(total(Metric::ShuffleReadBytes) + total(Metric::InputBytes),
                                             total(Metric::ShuffleWriteBytes) + total(Metric::OutputBytes));
    if (movedBytes / taskCount > tinyTaskBytes)
        return;
    auto evidence = std::make_shared<TinyTasksEvidence>();
    const std::int64_t fullTasks = movedBytes / std::max(mebibyte, stageCase.settings.advisoryBytes());
    evidence->partitionCount = static_cast<int>(std::clamp<std::int64_t>(fullTasks, slotCount, taskCount));
    const std::int64_t tinyMs = scaled(summary.times().p75, ratioOf(taskCount, slotCount));
    found.candidates.push_back(
        stageCase.place({.cause = tinyTasksCause,
                         .change = mergedTasks(stageCase, found.stragglers, evidence->partitionCount),
                         .affectedMs = std::min(tinyMs, stageCase.durationWithoutMs(found.stragglers)),
                         .evidence = evidence}));
}

} // namespace skewscope
