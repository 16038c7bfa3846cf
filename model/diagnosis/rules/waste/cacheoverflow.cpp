#include "model/core/names.h"
#include "model/diagnosis/rules/stagefixes.h"
#include "model/diagnosis/rules/waste/needlesswork.h"

#include <cmath>
#include <map>

namespace skewscope {
namespace {

constexpr Cause cacheOverflowCause{"cache-overflow", "cache overflow"};
/// Of the time that computing a partition takes, what it takes to read it from disk instead.
constexpr double diskReadShare = 0.1;
constexpr double overflowGcShare = 0.25;
constexpr double usualGcShare = 0.05;
/// A cache that takes less of the executors' memory is not what fills their heap.
constexpr double heapFillingShare = 0.3;

/// A later pass over a cache.
struct CachePass {
    const StageAnalysis* stage = nullptr;
    std::vector<Row> misses;
    std::int64_t hitCount = 0;
    std::int64_t hitBytes = 0;
    std::int64_t usualHitMs = 0;
    double recomputedMs = 0;
};

/// The successful row of each of a whole stage's partitions.
std::vector<std::optional<Row>> rowsByPartition(const Stage& stage)
{
    std::vector<std::optional<Row>> rows(std::min<std::size_t>(stage.numTasks, stage.tasks.size()));
    for (Row row = 0; row < stage.tasks.size(); ++row) {
        if (const std::int64_t index = stage.tasks.index[row];
            stage.tasks.status(row) == TaskStatus::Success && isKnown(index) && index < std::ssize(rows))
            rows[index] = row;
    }
    return rows;
}

/// A task that finds its block reads the block. One that does not reads just what the task read that made the block.
bool readsLike(const TaskTable& tasks, Row row, const TaskTable& filler, Row fillerRow)
{
    constexpr double tolerance = 0.02;
    const auto value = [](const TaskTable& table, Metric metric, Row at) {
        return std::max<std::int64_t>(0, table.value(metric, at));
    };
    const std::int64_t bytes = value(filler, Metric::InputBytes, fillerRow);
    return value(tasks, Metric::InputRecords, row) == value(filler, Metric::InputRecords, fillerRow)
        && std::abs(value(tasks, Metric::InputBytes, row) - bytes) <= scaled(bytes, tolerance)
        && value(tasks, Metric::ShuffleReadRecords, row) >= value(filler, Metric::ShuffleReadRecords, fillerRow);
}

CachePass cachePassOf(const Analysis& analysis, const StageAnalysis& facts, const StageAnalysis& filler,
                      const std::vector<std::optional<Row>>& fillerRows)
{
    const Application& application = *analysis.application;
    const TaskTable& tasks = facts.stage->tasks;
    const TaskTable& first = filler.stage->tasks;
    CachePass pass{.stage = &facts};
    std::vector<std::int64_t> hitsMs;
    std::vector<std::int64_t> warmHitsMs;
    for (Row row = 0; row < tasks.size(); ++row) {
        const std::int64_t index = tasks.index[row];
        if (tasks.status(row) != TaskStatus::Success || !isKnown(index) || index >= std::ssize(fillerRows)
            || !fillerRows[index])
            continue;
        if (!readsLike(tasks, row, first, *fillerRows[index])) {
            hitsMs.push_back(tasks.elapsedMs(row, application.nowMs));
            if (row >= static_cast<Row>(facts.capacity.count))
                warmHitsMs.push_back(hitsMs.back());
            pass.hitBytes += std::max<std::int64_t>(0, tasks.value(Metric::InputBytes, row));
            continue;
        }
        // A block that went with its executor did not overflow.
        const std::int64_t holder = first.executor[*fillerRows[index]];
        if (!isKnown(holder) || lifetimeOf(application.executors[holder]).endMs > tasks.launchMs[row])
            pass.misses.push_back(row);
    }
    pass.hitCount = std::ssize(hitsMs);
    pass.usualHitMs = hitsMs.empty() ? 0 : percentilesOf(warmHitsMs.empty() ? hitsMs : warmHitsMs).median;
    // Spark launches the hits first, so they may all have paid for a warm-up, as the filler's first tasks did.
    const double warmUpMs = (taskMsOf(analysis, filler) - steadyMsOf(analysis, filler)) / filler.capacity.count;
    const std::int64_t ownMs =
        std::max<std::int64_t>(0, pass.usualHitMs - (warmHitsMs.empty() ? std::llround(warmUpMs) : 0));
    for (const Row row : pass.misses) {
        const std::int64_t fillMs = first.elapsedMs(*fillerRows[tasks.index[row]], application.nowMs);
        pass.recomputedMs +=
            static_cast<double>(std::clamp<std::int64_t>(tasks.elapsedMs(row, application.nowMs) - ownMs, 0, fillMs));
    }
    return pass;
}

struct CacheOverflowEvidence : Evidence {
    const RddInfo* rdd = nullptr;
    const StageAnalysis* filler = nullptr;
    CachePass worst;
    std::int64_t passCount = 0;
    std::int64_t cacheBytes = unknown; ///< going by the blocks that were read
    double gcShare = 0;                ///< 0 where the sign is that partitions were computed again

    bool isRdd(const Application& application) const
    {
        return std::ranges::none_of(worst.stage->stage->rdds,
                                    [&](const RddInfo& each) {
                                        return contains(application.text.view(each.scope), "InMemoryTableScan");
                                    })
            && !filler->plan.plan;
    }

    QString name(const Application& application) const
    {
        const QString table =
            inputNameOf(application, *filler, filler->plan.plan ? filler->plan.nodes.front() : unknown);
        return "The cache of " + (table.isEmpty() ? "RDD " + QString::number(rdd->id) : table);
    }

    QString headline(const FindingContext& context) const override
    {
        if (gcShare > 0) {
            return name(context.application) + " fills the executors' heap. The stages that read it spent "
                + formatPercent(gcShare) + " of their time collecting garbage.";
        }
        return name(context.application) + " does not fit in memory. " + withCapital(context.stageName()) + " computed "
            + formatCount(std::ssize(worst.misses)) + " of its " + formatCounted(rdd->numPartitions, "partition")
            + " again"
            + (passCount > 1 ? ", and " + formatCounted(passCount - 1, "other stage") + " did the same." : ".");
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const Application& application = context.application;
        const std::int64_t capacity = cacheCapacityBytes(application, worst.stage->stage->submittedMs);
        const QString filled = "Stage " + formatStageKey(filler->stage->key) + atPlaceOf(application, *filler->stage)
            + " filled the cache, which is RDD " + QString::number(rdd->id) + '.';
        FlowStep found{
            .question = "Did later tasks find their partition in the cache?", .answer = "Yes", .evidence = filled};
        if (gcShare == 0) {
            found.answer = worst.hitCount == 0
                ? "No"
                : "Only " + formatCount(worst.hitCount) + " of " + formatCount(rdd->numPartitions);
            found.evidence =
                sentences({filled,
                           "In " + context.stageName() + ", " + formatCounted(std::ssize(worst.misses), "task")
                               + " read the source again.",
                           worst.hitCount == 0
                               ? ""
                               : "A task that found its partition took only " + formatDuration(worst.usualHitMs) + '.',
                           "The storage level has no disk, so Spark drops what does not fit."});
            found.rows = worst.misses;
        }
        explanation.steps = {found,
                             {.question = "How large is the cache?",
                              .answer = isKnown(cacheBytes) ? "About " + formatBytes(cacheBytes) : "Cannot tell",
                              .evidence = isKnown(capacity)
                                  ? "The executors had " + formatBytes(capacity) + " for caches and execution together."
                                  : ""}};
        const Fix onDisk{.name = "cache-on-disk",
                         .title = gcShare > 0 ? "Keep the cache on disk" : "Let the cache spill to disk",
                         .advice = QString("Use this in place of the present call of cache or persist. ")
                             + (gcShare > 0 ? "Blocks on disk give the garbage collector nothing to do."
                                            : "What does not fit is then read from the executors' disks.")};
        explanation.fixes = {withPersist(onDisk, {}, isRdd(application), gcShare > 0 ? "DISK_ONLY" : "MEMORY_AND_DISK"),
                             addMemoryFix(context.stageCase())};
    }
};

bool dropsBlocks(StorageLevel level)
{
    return level == StorageLevel::MemoryOnly || level == StorageLevel::MemoryOnlySer;
}

/// `readers` are the whole stages over one cache.
std::optional<Finding> findingOfCache(const Analysis& analysis, const CacheRead& cache,
                                      const std::vector<const StageAnalysis*>& readers)
{
    const Application& application = *analysis.application;
    std::int64_t gcMs = 0;
    std::int64_t runMs = 0;
    for (const StageAnalysis* reader : readers) {
        gcMs += std::max<std::int64_t>(0, reader->stage->totals[Metric::GcTime]);
        runMs += std::max<std::int64_t>(0, reader->stage->totals[Metric::RunTime]);
    }
    const bool collectsMuch = ratioOf(gcMs, runMs) >= overflowGcShare
        && cache.rdd->storageLevel != StorageLevel::DiskOnly && cache.rdd->storageLevel != StorageLevel::OffHeap;
    if (!dropsBlocks(cache.rdd->storageLevel) && !collectsMuch)
        return std::nullopt;

    auto evidence = std::make_shared<CacheOverflowEvidence>();
    evidence->rdd = cache.rdd;
    evidence->filler = cache.filler;
    const Stage& filler = *cache.filler->stage;
    // A cache that is made from another one can have blocks of just that one's size.
    const bool isMadeFromCache = std::ranges::count_if(filler.rdds, &RddInfo::isPersisted) > 1;
    const auto fillerRows = rowsByPartition(filler);
    Change change;
    double recomputedMs = 0;
    for (const StageAnalysis* reader : readers) {
        CachePass pass = cachePassOf(analysis, *reader, *cache.filler, fillerRows);
        if (pass.hitCount > 0)
            evidence->cacheBytes = scaled(pass.hitBytes, ratioOf(cache.rdd->numPartitions, pass.hitCount));
        if (!dropsBlocks(cache.rdd->storageLevel) || pass.recomputedMs <= 0 || (isMadeFromCache && pass.hitCount == 0))
            continue;
        removeTaskMs(change, analysis, *reader, pass.recomputedMs * (1 - diskReadShare));
        recomputedMs += pass.recomputedMs;
        ++evidence->passCount;
        if (pass.recomputedMs > evidence->worst.recomputedMs)
            evidence->worst = std::move(pass);
    }

    const std::int64_t capacity = collectsMuch ? cacheCapacityBytes(application, filler.completedMs) : unknown;
    if (static_cast<double>(gcMs) > recomputedMs && isKnown(capacity)
        && ratioOf(evidence->cacheBytes, capacity) >= heapFillingShare) {
        evidence->gcShare = std::min(1.0, ratioOf(gcMs, runMs));
        evidence->worst = {
            *std::ranges::max_element(readers, {}, [](auto* each) { return each->stage->totals[Metric::GcTime]; })};
        change = {};
        for (const StageAnalysis* reader : readers)
            removeTaskMs(change, analysis, *reader, (evidence->gcShare - usualGcShare) * steadyMsOf(analysis, *reader));
    }
    if (change.isEmpty())
        return std::nullopt;
    Finding finding = spreadFinding(analysis, *evidence->worst.stage,
                                    {.cause = cacheOverflowCause,
                                     .isUpperBound = evidence->gcShare > 0,
                                     .repeatKey = cache.filler->label->shape,
                                     .evidence = evidence},
                                    std::move(change));
    finding.claims = finding.alsoStages;
    finding.claims.push_back(finding.stage);
    return finding;
}

} // namespace

void findCacheOverflow(const Analysis& analysis, std::vector<Finding>& candidates)
{
    const std::vector<CacheRead> reads = cacheReadsOf(analysis);
    std::map<std::pair<StageKey, int>, std::pair<CacheRead, std::vector<const StageAnalysis*>>> readersByCache;
    for (std::size_t position = 0; position < reads.size(); ++position) {
        const CacheRead& read = reads[position];
        const StageAnalysis& reader = *analysis.stages[position];
        // Only then is a task's index the number of its partition in the cache.
        const auto coversCache = [&](const StageAnalysis& stage) {
            return stage.stage->numTasks == read.rdd->numPartitions && isWholeBatchStage(*analysis.application, stage);
        };
        if (!read.rdd || !coversCache(reader) || !coversCache(*read.filler)
            || read.filler->stage->completedMs > reader.stage->submittedMs)
            continue;
        auto& [cache, readers] = readersByCache[{read.filler->stage->key, read.rdd->id}];
        cache = read;
        readers.push_back(&reader);
    }
    for (const auto& entry : readersByCache) {
        if (std::optional<Finding> finding = findingOfCache(analysis, entry.second.first, entry.second.second))
            candidates.push_back(std::move(*finding));
    }
}

} // namespace skewscope
