#include "model/diagnosis/rules/stagefixes.h"

#include "model/analysis/memory.h"
#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/stagecase.h"
#include "model/diagnosis/thresholds.h"
#include "model/plan/lineage.h"
#include "model/text/format.h"

namespace skewscope {

QString tableReadBy(const StageCase& stageCase)
{
    return stageCase.plan ? onlyTableBelow(*stageCase.plan, stageCase.facts.plan.nodes.front()) : QString();
}

SettingList partitionSettings(const StageCase& stageCase, int partitionCount)
{
    const Stage& stage = stageCase.stage;
    const std::vector<int>& exchanges = stageCase.facts.plan.readExchanges;
    if (exchanges.empty() || isKnown(stageCase.findNode(OperatorKind::Coalesce)))
        return {};
    const ShuffleInfo shuffle = stageCase.plan->shuffle(exchanges.front());
    if (stageCase.readsRepartition() || shuffle.scheme == ShuffleInfo::Scheme::Single
        || (stageCase.isStreaming() && !stageCase.isAdaptive()))
        return {};
    constexpr const char* initialPartitions = "spark.sql.adaptive.coalescePartitions.initialPartitionNum";
    const bool merges =
        isAdaptivePlan(*stageCase.plan, exchanges.front()) && stageCase.settings.flag(conf::coalesce, true);
    const bool isOverridden = merges && stageCase.settings.number(initialPartitions, 0) > 0;
    SettingList settings;
    const bool grows = partitionCount > stage.numTasks;
    if (!grows || partitionCount > shuffle.partitionCount)
        settings.emplace_back(isOverridden ? initialPartitions : conf::shufflePartitions,
                              QString::number(partitionCount));
    // AQE would merge the new partitions again.
    const std::int64_t bytesPerTask = stage.totals[Metric::ShuffleReadBytes] / partitionCount;
    if (grows && merges && bytesPerTask < stageCase.settings.advisoryBytes()) {
        if (bytesPerTask < mebibyte)
            settings.emplace_back(conf::coalesce, "false");
        else
            settings.emplace_back(conf::advisorySize, sizeSetting(bytesPerTask));
    }
    return settings;
}

Fix morePartitionsFix(const StageCase& stageCase, int partitionCount, const SettingList& settings)
{
    Fix fix{.name = "more-partitions", .title = "Use " + formatCounted(partitionCount, "partition")};
    if (const int window = stageCase.findNode(OperatorKind::Window);
        isKnown(window) && stageCase.plan->grouping(window).keys.empty()) {
        fix.title = "Give the window a PARTITION BY";
        fix.advice = "A window without one runs in a single task, whatever the settings say. Partition it by a column "
                     "such as the day; for row numbers alone, use monotonically_increasing_id().";
        fix.changesResult = true;
        return fix;
    }
    if (auto inWords = newCheckpointFix(stageCase, fix, partitionCount))
        return *inWords;
    if (!settings.isEmpty()) {
        fix.advice = "Each task then holds less data, and more cores can share the work.";
        return withSettings(fix, settings);
    }
    fix.advice = stageCase.readsRepartition()
        ? "Raise the count in your repartition(). A write that follows then makes more files."
        : "Repartition before the costly step. A coalesce() after it takes the parallelism away again: where you need "
          "few files, use repartition() there.";
    return withResize(fix, tableReadBy(stageCase), "repartition", partitionCount);
}

std::optional<Fix> newCheckpointFix(const StageCase& stageCase, Fix fix, int partitionCount)
{
    if (!stageCase.isStreaming() || stageCase.isAdaptive() || stageCase.facts.plan.readExchanges.empty()
        || stageCase.readsRepartition())
        return std::nullopt;
    fix.advice =
        "A stream's checkpoint fixes its number of shuffle partitions, whatever the settings say later. To move to "
        + formatCount(partitionCount) + ", start the stream with a new checkpoint. Its state then starts empty.";
    return fix;
}

MemoryGrant grantOf(const StageCase& stageCase)
{
    const Application& application = stageCase.application;
    if (stageCase.settings.isLocal())
        return driverGrant(application);
    return executorGrant(application,
                         stageCase.tasks.size() > 0 ? application.executors[stageCase.tasks.executor[0]]
                                                    : Executor{.resourceProfileId = stageCase.stage.resourceProfileId});
}

std::int64_t broadcastLimitBytes(const StageCase& stageCase)
{
    const std::int64_t executorBytes = grantOf(stageCase).heapBytes;
    const std::int64_t driverBytes = driverGrant(stageCase.application).heapBytes;
    if (!isKnown(executorBytes) || !isKnown(driverBytes))
        return threshold::sparkBroadcastBytes;
    return std::min({threshold::largestBroadcastBytes, scaled(executorBytes, threshold::broadcastShareOfExecutor),
                     scaled(driverBytes, threshold::broadcastShareOfDriver)});
}

Fix addMemoryFix(const StageCase& stageCase)
{
    const std::int64_t bytes = grantOf(stageCase).heapBytes;
    const char* key = stageCase.settings.isLocal() ? "spark.driver.memory" : "spark.executor.memory";
    Fix fix{.name = "add-memory",
            .title = "Give each task more memory",
            .advice = "Raise the executors' memory" + (bytes > 0 ? " (now " + formatBytes(bytes) + ')' : QString())
                + ", or give each executor fewer cores, so that fewer tasks share it."};
    if (stageCase.stage.resourceProfileId != 0) {
        fix.advice += " This stage has a resource profile of its own, so raise the memory there.";
        return fix;
    }
    // Where the samples give a size for a spill, the run page names it too.
    if (spilledBytesOf(stageCase.stage.totals) > 0) {
        const MemoryAdvice sized = memoryOf(stageCase.application).advice;
        if (sized.size == MemoryAdvice::Size::Larger && sized.settings.front().key == QLatin1String(key))
            return withSettings(fix, {{key, sized.settings.front().value}});
    }
    return bytes > 0 ? withSettings(fix, {{key, sizeSetting(scaled(bytes, 2))}}) : fix;
}

} // namespace skewscope
