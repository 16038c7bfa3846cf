#include "model/core/applicationbuilder.h"
#include "model/core/stream.h"
#include "model/import/snapshot/snapshotjson.h"

namespace skewscope::snapshot {
namespace {

using std::ranges::all_of;

bool areTimes(std::initializer_list<TimeMs> times)
{
    return all_of(times, [](TimeMs timeMs) { return plausibleTime(timeMs) == timeMs; });
}

template <typename Range, typename Key>
bool ascends(const Range& range, Key key)
{
    return std::ranges::adjacent_find(range, std::ranges::greater_equal(), key) == range.end();
}

bool isTotal(std::int64_t value)
{
    return plausibleTotal(value) == value;
}

bool areTotals(const std::vector<Accumulable>& accumulables)
{
    return all_of(accumulables, isTotal, &Accumulable::value);
}

bool holds(const IntColumn& column, Row rows, std::int64_t min, std::int64_t end)
{
    bool isInRange = true;
    column.forEach([&](std::size_t, std::int64_t value) { isInRange &= value >= min && value < end; });
    return isInRange && column.size() == rows;
}

bool isValid(const TaskTable& tasks, std::int64_t executorCount)
{
    const Row rows = tasks.size();
    bool areLaunched = tasks.launchMs.size() == rows;
    tasks.launchMs.forEach([&](std::size_t, TimeMs timeMs) { areLaunched &= isKnown(plausibleTime(timeMs)); });
    return areLaunched && holds(tasks.executor, rows, 0, executorCount)
        && all_of(std::array{&tasks.taskId, &tasks.index, &tasks.attempt, &tasks.partition},
                  [&](const IntColumn* column) { return column->size() == rows; })
        && all_of(tasks.metrics.values,
                  [&](const IntColumn& column) { return holds(column, rows, unknown, metricLimit); });
}

bool isValid(const Stage& stage, std::int64_t executorCount)
{
    const Row rows = stage.tasks.size();
    const auto isValidFailure = [&](const TaskFailure& failure) {
        return failure.row < rows && failure.fetchedFrom >= unknown && failure.fetchedFrom < executorCount;
    };
    const auto isValidSample = [&](const TaskSample& sample) {
        return sample.row < rows && areTotals(sample.accumulables);
    };
    return areTimes({stage.submittedMs, stage.completedMs, stage.firstLaunchMs, stage.lastTaskEventMs})
        && std::min({stage.numTasks, stage.numCompleteTasks, stage.numFailedTasks, stage.numKilledTasks}) >= 0
        && all_of(MetricValues(stage.totals).values, isTotal) && areTotals(stage.accumulables)
        && isValid(stage.tasks, executorCount) && all_of(stage.failures, isValidFailure)
        && all_of(stage.samples, isValidSample) && ascends(stage.samples, &TaskSample::row);
}

/// One tree, in preorder.
bool isValidPlan(const Plan& plan)
{
    std::vector<int> ancestors;
    for (int index = 0; index < std::ssize(plan.nodes); ++index) {
        while (!ancestors.empty() && plan.nodes[ancestors.back()].subtreeEnd <= index)
            ancestors.pop_back();
        const PlanNode& node = plan.nodes[index];
        const int parent = ancestors.empty() ? unknown : ancestors.back();
        const std::int64_t end = isKnown(parent) ? plan.nodes[parent].subtreeEnd : std::ssize(plan.nodes);
        if (node.parent != parent || isKnown(parent) != (index > 0) || node.subtreeEnd <= index || node.subtreeEnd > end
            || node.firstMetric < 0 || node.metricCount < 0
            || std::int64_t{node.firstMetric} + node.metricCount > std::ssize(plan.metrics))
            return false;
        ancestors.push_back(index);
    }
    return true;
}

bool isValidQuery(const std::shared_ptr<const Query>& query)
{
    return areTimes({query->startMs, query->endMs}) && areTotals(query->driverUpdates) && isValidPlan(query->plan)
        && all_of(query->earlierPlans, isValidPlan);
}

bool areMetrics(std::initializer_list<std::int64_t> values)
{
    return all_of(values, [](std::int64_t value) { return plausibleMetric(value) == value; });
}

bool isValidJvm(const Jvm& jvm)
{
    return areMetrics({jvm.onHeapUnifiedBytes, jvm.offHeapUnifiedBytes})
        && all_of(jvm.peaks.values, [](std::int64_t value) { return areMetrics({value}); });
}

bool isValidBatch(const Batch& batch)
{
    const auto isValidState = [](const OperatorState& state) {
        return areMetrics({state.totalRows, state.updatedRows, state.removedRows, state.memoryBytes, state.commitMs});
    };
    const auto isRate = [](double rate) { return rate >= unknown && rate < static_cast<double>(totalLimit); };
    return isKnown(plausibleTime(batch.startMs)) && isKnown(batch.durationMs) && std::in_range<int>(batch.durationMs)
        && all_of(batch.phases.ms, isKnown) && areMetrics({batch.inputRows, batch.backlog})
        && isRate(batch.inputRowsPerSecond) && isRate(batch.processedRowsPerSecond)
        && all_of(batch.state, isValidState);
}

bool areValidStreams(const Application& application)
{
    const auto isStream = [&](int stream) { return stream >= unknown && stream < std::ssize(application.streams); };
    return all_of(application.jobs, isStream, &Job::stream) && all_of(application.queries, isStream, &Query::stream)
        && all_of(application.streams, [](const auto& stream) {
               return areTimes({stream->startMs, stream->endMs}) && all_of(stream->batches, isValidBatch)
                   && ascends(stream->batches, &Batch::startMs);
           });
}

bool isValidMemory(const Application& application)
{
    const auto isValidProfile = [](const ResourceProfile& profile) {
        return areMetrics(
            {profile.executorMemoryBytes, profile.overheadBytes, profile.offHeapBytes, profile.pythonBytes});
    };
    const auto isValidRdd = [](const CachedRdd& rdd) {
        return isTotal(rdd.peakMemoryBytes) && isTotal(rdd.peakDiskBytes);
    };
    return isValidJvm(application.driver) && all_of(application.executors, isValidJvm, &Executor::jvm)
        && all_of(application.resourceProfiles, isValidProfile) && all_of(application.cachedRdds, isValidRdd)
        && ascends(application.cachedRdds, &CachedRdd::id);
}

} // namespace

bool isConsistent(const Application& application)
{
    const auto hasTime = [](const auto& event) { return areTimes({event.timeMs}); };
    const auto isValidStage = [&](const auto& stage) { return isValid(*stage, std::ssize(application.executors)); };
    return areTimes({application.info.startMs, application.info.endMs, application.firstEventMs})
        && (application.nowMs == 0 || isKnown(plausibleTime(application.nowMs)))
        && ascends(application.stages, [](const auto& stage) { return stage->key; })
        && ascends(application.queries, [](const auto& query) { return query->id; })
        && ascends(application.jobs, &Job::id) && all_of(application.stages, isValidStage)
        && all_of(application.queries, isValidQuery) && areValidStreams(application) && isValidMemory(application)
        && all_of(application.unpersists, hasTime) && all_of(application.threadDumps, hasTime)
        && all_of(application.jobs,
                  [](const Job& job) {
                      return areTimes({job.submittedMs, job.completedMs});
                  })
        && all_of(application.executors, [](const Executor& executor) {
               return areTimes({executor.addedMs, executor.removedMs});
           });
}

} // namespace skewscope::snapshot
