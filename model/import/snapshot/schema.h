#pragma once

#include "model/core/application.h"
#include "model/core/stream.h"

// The snapshot's fields, listed once for both writing and reading: describe(value, field) calls field(name, member)
// for each. Names and words are a released format; to change one is to add a version.
namespace skewscope::snapshot {

inline constexpr std::string_view formatName = "skewscope-snapshot";

constexpr auto wordsOf(TextKind)
{
    return std::to_array<std::string_view>({"label", "name", "host", "user", "path", "plan", "message", "setting"});
}
constexpr auto wordsOf(JobStatus)
{
    return std::to_array<std::string_view>({"running", "succeeded", "failed"});
}
constexpr auto wordsOf(StageStatus)
{
    return std::to_array<std::string_view>({"pending", "active", "complete", "failed", "skipped"});
}
constexpr auto wordsOf(FailureKind)
{
    return std::to_array<std::string_view>({"exception", "fetch-failed", "executor-lost", "killed", "commit-denied",
                                            "result-lost", "resubmitted", "other"});
}
constexpr auto wordsOf(PlanMetricType)
{
    return std::to_array<std::string_view>({"sum", "size", "timing", "ns-timing", "average", "other"});
}
constexpr auto wordsOf(StorageLevel)
{
    return std::to_array<std::string_view>({"unknown", "none", "disk-only", "memory-only", "memory-only-ser",
                                            "memory-and-disk", "memory-and-disk-ser", "off-heap"});
}

inline constexpr auto metricNames = std::to_array<std::string_view>({"wallTime",
                                                                     "runTime",
                                                                     "cpuTime",
                                                                     "gcTime",
                                                                     "schedulerDelay",
                                                                     "deserializeTime",
                                                                     "deserializeCpuTime",
                                                                     "resultSerializationTime",
                                                                     "gettingResultTime",
                                                                     "resultSize",
                                                                     "peakExecutionMemory",
                                                                     "memorySpilled",
                                                                     "diskSpilled",
                                                                     "inputBytes",
                                                                     "inputRecords",
                                                                     "outputBytes",
                                                                     "outputRecords",
                                                                     "shuffleReadBytes",
                                                                     "shuffleReadRecords",
                                                                     "shuffleRemoteBytes",
                                                                     "fetchWaitTime",
                                                                     "shuffleWriteBytes",
                                                                     "shuffleWriteRecords",
                                                                     "shuffleWriteTime"});
static_assert(metricNames.size() == metricCount);

/// T, const or not.
template <typename Value, typename T>
concept Is = std::same_as<std::remove_const_t<Value>, T>;

template <typename Value>
concept IsPerMetric = Is<Value, MetricValues> || Is<Value, PerMetric<IntColumn>>;

void describe(IsPerMetric auto& metrics, auto&& field)
{
    for (std::size_t i = 0; i < metricCount; ++i)
        field(metricNames[i], metrics.values[i]);
}

void describe(Is<ApplicationInfo> auto& info, auto&& field)
{
    field("id", info.id);
    field("attemptId", info.attemptId);
    field("name", info.name);
    field("user", info.user);
    field("sparkVersion", info.sparkVersion);
    field("startMs", info.startMs);
    field("endMs", info.endMs);
    field("completed", info.completed);
    field("isEndInferred", info.isEndInferred);
    field("exitCode", info.exitCode);
    field("knowsRuntimeSettings", info.knowsRuntimeSettings);
}

void describe(Is<Job> auto& job, auto&& field)
{
    field("id", job.id);
    field("status", job.status);
    field("submittedMs", job.submittedMs);
    field("completedMs", job.completedMs);
    field("queryId", job.queryId);
    field("stream", job.stream);
    field("streamingBatchId", job.streamingBatchId);
    field("description", job.description);
    field("callSite", job.callSite);
    field("group", job.group);
    field("failureReason", job.failureReason);
    field("stageIds", job.stageIds);
}

void describe(Is<ExecutorMetrics> auto& metrics, auto&& field)
{
    for (std::size_t i = 0; i < executorMetricCount; ++i)
        field(executorMetricNames[i], metrics.values[i]);
}

void describe(Is<LogLink> auto& link, auto&& field)
{
    field("name", link.name);
    field("url", link.url);
}

void describe(Is<Jvm> auto& jvm, auto&& field)
{
    field("peaks", jvm.peaks);
    field("sampleCount", jvm.sampleCount);
    field("onHeapUnifiedBytes", jvm.onHeapUnifiedBytes);
    field("offHeapUnifiedBytes", jvm.offHeapUnifiedBytes);
    field("logs", jvm.logs);
}

void describe(Is<Executor> auto& executor, auto&& field)
{
    field("id", executor.id);
    field("host", executor.host);
    field("cores", executor.cores);
    field("resourceProfileId", executor.resourceProfileId);
    field("addedMs", executor.addedMs);
    field("removedMs", executor.removedMs);
    field("removalReason", executor.removalReason);
    field("jvm", executor.jvm);
}

void describe(Is<ResourceProfile> auto& profile, auto&& field)
{
    field("id", profile.id);
    field("executorCores", profile.executorCores);
    field("executorMemoryBytes", profile.executorMemoryBytes);
    field("overheadBytes", profile.overheadBytes);
    field("offHeapBytes", profile.offHeapBytes);
    field("pythonBytes", profile.pythonBytes);
    field("taskCpus", profile.taskCpus);
}

void describe(Is<Setting> auto& setting, auto&& field)
{
    field("key", setting.key);
    field("value", setting.value);
}

void describe(Is<Accumulable> auto& accumulable, auto&& field)
{
    field("id", accumulable.id);
    field("value", accumulable.value);
}

void describe(Is<PlanMetric> auto& metric, auto&& field)
{
    field("accumulatorId", metric.idOffset);
    field("name", metric.name);
    field("type", metric.type);
}

void describe(Is<PlanNode> auto& node, auto&& field)
{
    field("name", node.name);
    field("description", node.description);
    field("location", node.location);
    field("readSchema", node.readSchema);
    field("format", node.format);
    field("partitionFilters", node.partitionFilters);
    field("pushedFilters", node.pushedFilters);
    field("dataFilters", node.dataFilters);
    field("parent", node.parent);
    field("subtreeEnd", node.subtreeEnd);
    field("firstMetric", node.firstMetric);
    field("metricCount", node.metricCount);
}

void describe(Is<WholePlan> auto& plan, auto&& field)
{
    field("nodes", plan.nodes);
    field("metrics", plan.metrics);
}

void describe(Is<Query> auto& query, auto&& field)
{
    field("id", query.id);
    field("rootId", query.rootId);
    field("stream", query.stream);
    field("streamingBatchId", query.streamingBatchId);
    field("description", query.description);
    field("callSite", query.callSite);
    field("details", query.details);
    field("error", query.error);
    field("startMs", query.startMs);
    field("endMs", query.endMs);
    field("settings", query.settings);
    field("plan", query.plan);
    field("earlierPlans", query.earlierPlans);
    field("driverUpdates", query.driverUpdates);
}

void describe(Is<TaskFailure> auto& failure, auto&& field)
{
    field("row", failure.row);
    field("kind", failure.kind);
    field("className", failure.className);
    field("message", failure.message);
    field("stackTrace", failure.stackTrace);
    field("causedByApplication", failure.causedByApplication);
    field("fetchedFrom", failure.fetchedFrom);
}

void describe(Is<TaskSample> auto& sample, auto&& field)
{
    field("row", sample.row);
    field("accumulables", sample.accumulables);
}

void describe(Is<RddInfo> auto& rdd, auto&& field)
{
    field("id", rdd.id);
    field("name", rdd.name);
    field("scope", rdd.scope);
    field("callSite", rdd.callSite);
    field("parentIds", rdd.parentIds);
    field("numPartitions", rdd.numPartitions);
    field("storageLevel", rdd.storageLevel);
}

/// The states come first, since they tell how many rows a column of one value has.
void describe(Is<TaskTable> auto& tasks, auto&& field)
{
    field("state", tasks.state);
    field("taskId", tasks.taskId);
    field("index", tasks.index);
    field("attempt", tasks.attempt);
    field("partition", tasks.partition);
    field("launchMs", tasks.launchMs);
    field("executor", tasks.executor);
    describe(tasks.metrics, field);
}

void describe(Is<Stage> auto& stage, auto&& field)
{
    field("id", stage.key.id);
    field("attempt", stage.key.attempt);
    field("status", stage.status);
    field("name", stage.name);
    field("details", stage.details);
    field("failureReason", stage.failureReason);
    field("jobId", stage.jobId);
    field("queryId", stage.queryId);
    field("resourceProfileId", stage.resourceProfileId);
    field("parentIds", stage.parentIds);
    field("rdds", stage.rdds);
    field("submittedMs", stage.submittedMs);
    field("completedMs", stage.completedMs);
    field("firstLaunchMs", stage.firstLaunchMs);
    field("lastTaskEventMs", stage.lastTaskEventMs);
    field("abandoned", stage.abandoned);
    field("numTasks", stage.numTasks);
    field("numCompleteTasks", stage.numCompleteTasks);
    field("numFailedTasks", stage.numFailedTasks);
    field("numKilledTasks", stage.numKilledTasks);
    field("totals", stage.totals);
    field("tasks", stage.tasks);
    field("failures", stage.failures);
    field("accumulables", stage.accumulables);
    field("samples", stage.samples);
}

void describe(Is<BatchPhases> auto& phases, auto&& field)
{
    constexpr std::array<std::string_view, batchPhaseCount> names{"latestOffset",  "walCommit", "getBatch",
                                                                  "queryPlanning", "addBatch",  "commitOffsets"};
    for (std::size_t i = 0; i < batchPhaseCount; ++i)
        field(names[i], phases.ms[i]);
}

void describe(Is<OperatorState> auto& state, auto&& field)
{
    field("name", state.name);
    field("totalRows", state.totalRows);
    field("updatedRows", state.updatedRows);
    field("removedRows", state.removedRows);
    field("memoryBytes", state.memoryBytes);
    field("commitMs", state.commitMs);
}

void describe(Is<Batch> auto& batch, auto&& field)
{
    field("id", batch.id);
    field("startMs", batch.startMs);
    field("durationMs", batch.durationMs);
    field("phases", batch.phases);
    field("inputRows", batch.inputRows);
    field("inputRowsPerSecond", batch.inputRowsPerSecond);
    field("processedRowsPerSecond", batch.processedRowsPerSecond);
    field("backlog", batch.backlog);
    field("hasWatermark", batch.hasWatermark);
    field("state", batch.state);
}

void describe(Is<Stream> auto& stream, auto&& field)
{
    field("id", stream.id);
    field("name", stream.name);
    field("startMs", stream.startMs);
    field("endMs", stream.endMs);
    field("error", stream.error);
    field("sources", stream.sources);
    field("sink", stream.sink);
    field("batches", stream.batches);
}

void describe(Is<Unpersist> auto& unpersist, auto&& field)
{
    field("rddId", unpersist.rddId);
    field("timeMs", unpersist.timeMs);
}

void describe(Is<CachedRdd> auto& rdd, auto&& field)
{
    field("id", rdd.id);
    field("peakMemoryBytes", rdd.peakMemoryBytes);
    field("peakDiskBytes", rdd.peakDiskBytes);
    field("storedPartitions", rdd.storedPartitions);
    field("evictions", rdd.evictions);
}

void describe(Is<StageKey> auto& key, auto&& field)
{
    field("id", key.id);
    field("attempt", key.attempt);
}

void describe(Is<ThreadDump> auto& dump, auto&& field)
{
    field("stage", dump.stage);
    field("taskId", dump.taskId);
    field("timeMs", dump.timeMs);
    field("state", dump.state);
    field("frames", dump.frames);
}

/// All but the text pool, which precedes it.
void describe(Is<Application> auto& application, auto&& field)
{
    field("application", application.info);
    field("firstEventMs", application.firstEventMs);
    field("nowMs", application.nowMs);
    field("warnings", application.warnings);
    field("settings", application.settings);
    field("resourceProfiles", application.resourceProfiles);
    field("executors", application.executors);
    field("driver", application.driver);
    field("streams", application.streams);
    field("unpersists", application.unpersists);
    field("cachedRdds", application.cachedRdds);
    field("threadDumps", application.threadDumps);
    field("jobs", application.jobs);
    field("queries", application.queries);
    field("stages", application.stages);
}

/// A task's state is stored as three decimal digits: speculative, locality, status.
constexpr int stateCode(TaskState state)
{
    return (state.speculative ? 100 : 0) + static_cast<int>(state.locality) * 10 + static_cast<int>(state.status);
}

constexpr std::optional<TaskState> stateOfCode(std::int64_t code)
{
    const TaskState state{static_cast<TaskStatus>(code % 10), static_cast<Locality>(code / 10 % 10), code >= 100};
    const bool isValid =
        stateCode(state) == code && state.status <= TaskStatus::NoEnd && state.locality <= Locality::Any;
    return isValid ? std::optional(state) : std::nullopt;
}

} // namespace skewscope::snapshot
