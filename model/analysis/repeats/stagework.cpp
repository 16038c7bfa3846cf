#include "model/analysis/repeats/stagework.h"

#include "model/analysis/warmup.h"
#include "model/plan/operators.h"

#include <unordered_map>

namespace skewscope {

bool skipsPartitions(const Stage& stage)
{
    const auto last = std::ranges::max_element(stage.rdds, {}, &RddInfo::id);
    return last != stage.rdds.end() && isKnown(last->numPartitions) && stage.numTasks < last->numPartitions;
}

bool isWholeBatchStage(const Application& application, const StageAnalysis& facts)
{
    const Stage& stage = *facts.stage;
    const Job* job = application.findJob(stage.jobId);
    if (stage.status != StageStatus::Complete || stage.key.attempt > 0 || (job && isKnown(job->streamingBatchId)))
        return false;
    const auto last = std::ranges::max_element(stage.rdds, {}, &RddInfo::id);
    if (last != stage.rdds.end() && isKnown(last->numPartitions))
        return !skipsPartitions(stage);
    return std::ranges::none_of(facts.plan.nodes, [&](int node) {
        return contains(application.text.view(facts.plan.plan->nodes[node].name), "CollectLimit");
    });
}

double taskMsOf(const Analysis& analysis, const StageAnalysis& stage)
{
    const StageActivity* activity = analysis.schedule.findStage(stage.stage->key);
    return static_cast<double>(std::max(activity ? activity->taskMs : 0, stage.stage->totals[Metric::RunTime]));
}

double steadyMsOf(const Analysis& analysis, const StageAnalysis& stage)
{
    const TaskTable& tasks = stage.stage->tasks;
    const auto firstWave = static_cast<Row>(stage.capacity.count);
    std::int64_t warmUpMs = 0;
    if (tasks.size() >= 2 * firstWave) {
        // In two waves, the median can itself be a task of the first.
        const Percentiles times = stage.summary.times();
        const std::int64_t usualMs = tasks.size() > 2 * firstWave ? times.median : times.p25;
        for (Row row = 0; row < firstWave; ++row)
            warmUpMs +=
                std::clamp<std::int64_t>(tasks.value(Metric::WallTime, row) - usualMs, 0, longestMeasuredWarmUpMs);
    }
    return std::max(0.0, taskMsOf(analysis, stage) - static_cast<double>(warmUpMs));
}

std::int64_t nodeMetricOf(const Application& application, const StageAnalysis& stage, int node,
                          std::initializer_list<std::string_view> names)
{
    const PlanReader reader(*stage.plan.plan, application.text);
    for (const std::string_view name : names) {
        const std::int64_t id = reader.accumulatorId(node, name);
        if (!isKnown(id))
            continue;
        if (const std::optional<std::int64_t> value = findAccumulable(stage.stage->accumulables, id))
            return std::max<std::int64_t>(unknown, *value);
        const std::vector<Accumulable>& updates = stage.plan.query->driverUpdates;
        if (const auto update = std::ranges::find(updates, id, &Accumulable::id); update != updates.end())
            return std::max<std::int64_t>(unknown, update->value);
    }
    return unknown;
}

bool isOfAlgorithmLibrary(const Application& application, const Stage& stage)
{
    const std::string_view stack = application.text.view(stage.details);
    return contains(stack, "org.apache.spark.ml") || contains(stack, "org.apache.spark.graphx");
}

bool isDeltasOwnWork(const Application& application, const StageAnalysis& stage)
{
    const Job* job = application.findJob(stage.stage->jobId);
    const bool isStream = job && isKnown(job->streamingBatchId); // which gets its files by the same index
    const auto isDeltas = [&](TextId id) {
        const std::string_view text = application.text.view(id);
        return text.starts_with("Delta Table State") || text.starts_with("DeltaLogFileIndex")
            || (!isStream && text.starts_with("TahoeBatchFileIndex"));
    };
    return std::ranges::any_of(stage.stage->rdds, isDeltas, &RddInfo::name)
        || std::ranges::any_of(stage.plan.nodes,
                               [&](int node) { return isDeltas(stage.plan.plan->nodes[node].location); });
}

const RddInfo* firstRddOf(const Stage& stage)
{
    return stage.rdds.empty() ? nullptr : &*std::ranges::min_element(stage.rdds, {}, &RddInfo::id);
}

std::vector<CacheRead> cacheReadsOf(const Analysis& analysis)
{
    struct Cache {
        std::int64_t computedPartitions = 0;
        const StageAnalysis* filler = nullptr; ///< the stage with which most of it had been computed
    };
    std::unordered_map<int, Cache> caches;
    const std::vector<Unpersist>& unpersists = analysis.application->unpersists;
    auto unpersist = unpersists.begin();
    std::vector<CacheRead> reads;
    reads.reserve(analysis.stages.size());
    for (const auto& facts : analysis.stages) {
        const Stage& stage = *facts->stage;
        for (; unpersist != unpersists.end() && unpersist->timeMs < stage.submittedMs; ++unpersist)
            caches.erase(unpersist->rddId);
        CacheRead& read = reads.emplace_back();
        for (const RddInfo& rdd : stage.rdds) {
            if (!rdd.isPersisted())
                continue;
            Cache& cache = caches[rdd.id];
            if (cache.filler && (!read.rdd || rdd.id > read.rdd->id))
                read = {&rdd, cache.filler};
            cache.computedPartitions += stage.numTasks;
            if (!cache.filler && 2 * cache.computedPartitions > rdd.numPartitions)
                cache.filler = facts.get();
        }
    }
    return reads;
}

std::int64_t cacheCapacityBytes(const Application& application, TimeMs timeMs)
{
    std::int64_t bytes = 0;
    for (const Executor& executor : application.executors) {
        if (lifetimeOf(executor).overlaps({timeMs, timeMs}))
            bytes += std::clamp<std::int64_t>(application.jvmOf(executor).onHeapUnifiedBytes, 0, 1024 * gibibyte);
    }
    return bytes > 0 ? bytes : unknown;
}

} // namespace skewscope
