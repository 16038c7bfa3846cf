#include "model/diagnosis/rules/stragglers/keyskew.h"

#include "model/core/sorted.h"

#include <cmath>

namespace skewscope {
namespace {

/// The share of all partitions that the hot task read, by rows that the hot key does not add to: those of a join's
/// other side, or the partial results of an aggregate.
std::optional<double> shareOfPartitions(const StageCase& stageCase, const Straggling& straggling, const HotShuffle& hot,
                                        int partitionCount)
{
    const auto shareOf = [&](std::int64_t own, std::int64_t total) {
        constexpr int fewestRowsPerPartition = 10;
        return total / partitionCount >= fewestRowsPerPartition ? std::optional(ratioOf(own, total)) : std::nullopt;
    };
    if (straggling.reading.isEstimate)
        return std::nullopt;
    if (hot.shuffleOperator == ShuffleOperator::Aggregate
        && stageCase.plan->kind(hot.consumer) == OperatorKind::Aggregate
        && stageCase.plan->shuffle(hot.exchange).origin == ShuffleInfo::Origin::Operator)
        return shareOf(straggling.reading.own.records, stageCase.stage.totals[Metric::ShuffleReadRecords]);
    const TaskSample* sample = stageCase.stage.findSample(straggling.lead);
    for (const int exchange : stageCase.facts.plan.readExchanges) {
        const auto own = sample ? stageCase.plan->metric(exchange, "records read", sample->accumulables) : std::nullopt;
        const auto output = own && exchange != hot.exchange ? stageCase.mapOutputOf(exchange) : std::nullopt;
        if (output)
            return shareOf(*own, output->volume.records);
    }
    return std::nullopt;
}

/// At most this many distinct keys: an aggregate's groups, or the rows of a join's other side.
std::optional<std::int64_t> mostKeys(const StageCase& stageCase, const HotShuffle& hot)
{
    if (hot.shuffleOperator == ShuffleOperator::Aggregate)
        return stageCase.plan->metric(hot.consumer, "number of output rows", stageCase.stage.accumulables);
    for (const int exchange : stageCase.facts.plan.readExchanges) {
        if (const auto output =
                hot.joinType && exchange != hot.exchange ? stageCase.mapOutputOf(exchange) : std::nullopt)
            return output->volume.records;
    }
    return std::nullopt;
}

/// Merged ranges are consecutive and the other partitions about equally full, so the records in the tasks before and
/// after the hot one tell where it lies.
std::optional<HotPartition> estimateMerged(const StageCase& stageCase, const Straggling& straggling,
                                           const HotShuffle& hot, int partitionCount)
{
    const std::vector<const Stage*> attempts = stageCase.attempts();
    const std::int64_t hotTask = partitionOf(stageCase.stage, straggling.lead);
    std::vector<std::int64_t> hotTasks;
    for (const Row row : straggling.rows)
        hotTasks.push_back(partitionOf(stageCase.stage, row));
    std::ranges::sort(hotTasks);
    eraseRepeats(hotTasks);

    std::int64_t before = 0;
    std::int64_t after = 0;
    std::int64_t otherBytes = 0;
    std::int64_t accountedFor = std::ssize(hotTasks);
    for (const FinishedTask& task : finishedTasks(attempts)) {
        if (std::ranges::binary_search(hotTasks, task.partition))
            continue;
        (task.partition < hotTask ? before : after) += task.stage->tasks.value(Metric::ShuffleReadRecords, task.row);
        otherBytes += task.stage->tasks.value(Metric::ShuffleReadBytes, task.row);
        ++accountedFor;
    }
    // A hot partition that is no larger than a merged task has been merged with an unknown number of others.
    const bool standsAlone =
        ratioOf(straggling.reading.own.bytes, straggling.reading.typical.bytes) >= threshold::sameSizeRatio;
    if (accountedFor != attempts.front()->numTasks || before + after <= 0 || !standsAlone)
        return std::nullopt;

    const auto hotBefore = static_cast<double>(std::ranges::lower_bound(hotTasks, hotTask) - hotTasks.begin());
    double estimate =
        hotBefore + static_cast<double>(partitionCount - std::ssize(hotTasks)) * ratioOf(before, before + after);
    const int width = std::max(1, partitionCount / threshold::keyOddsOneIn);

    // Partitions at either end that are too small for a task of their own join the hot one.
    const std::int64_t smallestTaskBytes =
        stageCase.settings.bytes("spark.sql.adaptive.coalescePartitions.minPartitionSize", mebibyte);
    const double mostJoined = partitionCount * ratioOf(smallestTaskBytes, otherBytes + smallestTaskBytes);
    if ((before == 0 || after == 0) && mostJoined >= width) {
        const std::optional<double> share = shareOfPartitions(stageCase, straggling, hot, partitionCount);
        if (!share || *share * partitionCount > mostJoined + width)
            return std::nullopt;
        estimate += (before == 0 ? 1 : -1) * std::max(0.0, *share * partitionCount - 1);
    }
    const auto around = [&](int count) {
        const int first =
            std::clamp(static_cast<int>(std::lround(estimate - (count - 1) / 2.0)), 0, partitionCount - count);
        return PartitionRange{first, first + count - 1};
    };
    // Which keys lie before the hot one is a matter of chance. This allows for 2.5 standard deviations each way.
    const std::int64_t keyCount = mostKeys(stageCase, hot).value_or(0);
    const double share = std::clamp(ratioOf(before, before + after), 0.05, 0.95);
    const double spread = keyCount > 0 ? 5 * std::sqrt(share * (1 - share) / static_cast<double>(keyCount)) : 0;
    const int widest = std::max(width, static_cast<int>(std::min(1.0, spread) * partitionCount));
    return HotPartition{around(width), estimate, true, around(widest)};
}

} // namespace

std::optional<HotPartition> locateHotPartition(const StageCase& stageCase, const Straggling& straggling,
                                               const HotShuffle& hot, int partitionCount)
{
    bool isMerged = false;
    for (const int node : stageCase.facts.plan.nodes) {
        const OperatorKind kind = stageCase.plan->kind(node);
        const bool isRead = kind == OperatorKind::ShuffleRead;
        const std::string_view text = stageCase.plan->description(node);
        if (kind == OperatorKind::Union || kind == OperatorKind::Coalesce
            || (isRead && (contains(text, "skewed") || contains(text, "local"))))
            return std::nullopt;
        isMerged |= isRead;
    }
    const int taskCount = stageCase.attempts().front()->numTasks;
    const auto partition = static_cast<int>(partitionOf(stageCase.stage, straggling.lead));
    if (!isKnown(partition) || partition >= partitionCount)
        return std::nullopt;
    if (taskCount == partitionCount)
        return HotPartition{{partition, partition}, static_cast<double>(partition)};
    return isMerged && taskCount < partitionCount ? estimateMerged(stageCase, straggling, hot, partitionCount)
                                                  : std::nullopt;
}

} // namespace skewscope
