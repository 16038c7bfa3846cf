#include "model/rest/replies.h"
#include "model/rest/replyjson.h"

namespace skewscope::rest {

using json::forEachField;
using json::toInt64;
using json::toText;
using json::Value;

namespace {

/// Spark's shuffle read fields, under the names that the reply gives them.
struct ShuffleRead {
    std::int64_t remoteBlocksFetched = 0;
    std::int64_t localBlocksFetched = 0;
    std::int64_t fetchWaitTime = unknown;
    std::int64_t remoteBytesRead = unknown;
    std::int64_t localBytesRead = unknown;
    std::int64_t recordsRead = unknown;
    std::int64_t remoteReqsDuration = unknown;
    // Of push-based shuffle:
    std::int64_t mergedFetchFallbackCount = unknown;
    std::int64_t remoteMergedBlocksFetched = 0;
    std::int64_t localMergedBlocksFetched = 0;
    std::int64_t remoteMergedChunksFetched = 0;
    std::int64_t localMergedChunksFetched = unknown;
    std::int64_t remoteMergedBytesRead = unknown;
    std::int64_t remoteMergedReqsDuration = unknown;
};

std::int64_t toMeasure(Value value)
{
    const std::int64_t measure = toInt64(value);
    return measure >= 0 && measure < metricLimit ? measure : unknown;
}

std::int64_t sumIfKnown(std::int64_t a, std::int64_t b)
{
    return isKnown(a) && isKnown(b) ? a + b : unknown;
}

void readPushedShuffle(Value object, ShuffleRead& read)
{
    forEachField(object, [&](std::string_view key, Value value) {
        if (key == "mergedFetchFallbackCount")
            read.mergedFetchFallbackCount = toMeasure(value);
        else if (key == "remoteMergedBlocksFetched")
            read.remoteMergedBlocksFetched = toMeasure(value);
        else if (key == "localMergedBlocksFetched")
            read.localMergedBlocksFetched = toMeasure(value);
        else if (key == "remoteMergedChunksFetched")
            read.remoteMergedChunksFetched = toMeasure(value);
        else if (key == "localMergedChunksFetched")
            read.localMergedChunksFetched = toMeasure(value);
        else if (key == "remoteMergedBytesRead")
            read.remoteMergedBytesRead = toMeasure(value);
        else if (key == "remoteMergedReqsDuration")
            read.remoteMergedReqsDuration = toMeasure(value);
    });
}

void readShuffleRead(Value object, ShuffleRead& read)
{
    forEachField(object, [&](std::string_view key, Value value) {
        if (key == "remoteBlocksFetched")
            read.remoteBlocksFetched = toMeasure(value);
        else if (key == "localBlocksFetched")
            read.localBlocksFetched = toMeasure(value);
        else if (key == "fetchWaitTime")
            read.fetchWaitTime = toMeasure(value);
        else if (key == "remoteBytesRead")
            read.remoteBytesRead = toMeasure(value);
        else if (key == "localBytesRead")
            read.localBytesRead = toMeasure(value);
        else if (key == "recordsRead")
            read.recordsRead = toMeasure(value);
        else if (key == "remoteReqsDuration")
            read.remoteReqsDuration = toMeasure(value);
        else if (key == "shufflePushReadMetrics")
            readPushedShuffle(value, read);
    });
}

/// Some releases, 3.5.5 among them, store the shuffle read and output of a task that has not succeeded in each
/// other's fields (LiveEntityHelpers.makeNegative). That shows as more merged blocks than blocks, which no task has.
bool isScrambled(const ShuffleRead& read)
{
    const std::int64_t blocks = read.remoteBlocksFetched + read.localBlocksFetched;
    return read.localMergedBlocksFetched + read.remoteMergedChunksFetched > blocks
        || read.remoteMergedBlocksFetched > blocks;
}

void storeShuffleRead(ShuffleRead read, MetricValues& metrics)
{
    if (isScrambled(read)) {
        metrics[Metric::OutputBytes] = read.mergedFetchFallbackCount;
        metrics[Metric::OutputRecords] = read.remoteMergedBlocksFetched;
        read.fetchWaitTime = read.localMergedChunksFetched;
        read.remoteBytesRead = read.remoteMergedBytesRead;
        read.localBytesRead = read.remoteReqsDuration;
        read.recordsRead = read.remoteMergedReqsDuration;
    }
    metrics[Metric::FetchWaitTime] = read.fetchWaitTime;
    metrics[Metric::ShuffleRemoteBytes] = read.remoteBytesRead;
    metrics[Metric::ShuffleReadBytes] = sumIfKnown(read.remoteBytesRead, read.localBytesRead);
    metrics[Metric::ShuffleReadRecords] = read.recordsRead;
}

struct MetricField {
    std::string_view key;
    Metric metric;
};

bool readField(std::span<const MetricField> fields, std::string_view key, Value value, MetricValues& metrics)
{
    const auto found = std::ranges::find(fields, key, &MetricField::key);
    if (found != fields.end())
        metrics[found->metric] = toMeasure(value);
    return found != fields.end();
}

MetricValues readMetrics(Value object)
{
    using enum Metric;
    static constexpr MetricField own[]{{"executorDeserializeTime", DeserializeTime},
                                       {"executorDeserializeCpuTime", DeserializeCpuTime},
                                       {"executorRunTime", RunTime},
                                       {"executorCpuTime", CpuTime},
                                       {"resultSize", ResultSize},
                                       {"jvmGcTime", GcTime},
                                       {"resultSerializationTime", ResultSerializationTime},
                                       {"memoryBytesSpilled", MemorySpilled},
                                       {"diskBytesSpilled", DiskSpilled},
                                       {"peakExecutionMemory", PeakExecutionMemory}};
    static constexpr MetricField input[]{{"bytesRead", InputBytes}, {"recordsRead", InputRecords}};
    static constexpr MetricField output[]{{"bytesWritten", OutputBytes}, {"recordsWritten", OutputRecords}};
    static constexpr MetricField shuffleWrite[]{
        {"bytesWritten", ShuffleWriteBytes}, {"writeTime", ShuffleWriteTime}, {"recordsWritten", ShuffleWriteRecords}};

    MetricValues metrics = unknownMetrics;
    ShuffleRead shuffleRead;
    const auto readGroup = [&](Value group, std::span<const MetricField> fields) {
        forEachField(group, [&](std::string_view key, Value value) { readField(fields, key, value, metrics); });
    };
    forEachField(object, [&](std::string_view key, Value value) {
        if (readField(own, key, value, metrics))
            return;
        if (key == "inputMetrics")
            readGroup(value, input);
        else if (key == "outputMetrics")
            readGroup(value, output);
        else if (key == "shuffleWriteMetrics")
            readGroup(value, shuffleWrite);
        else if (key == "shuffleReadMetrics")
            readShuffleRead(value, shuffleRead);
    });
    storeShuffleRead(shuffleRead, metrics);
    return metrics;
}

/// A heartbeat carries counters, and zeros for what is measured only as the task ends.
void forgetUnmeasured(MetricValues& metrics)
{
    using enum Metric;
    if (metrics[RunTime] > 0)
        return;
    if (std::ranges::max(metrics.values) <= 0) // in local mode it carries nothing
        metrics = unknownMetrics;
    for (const Metric metric :
         {RunTime, CpuTime, DeserializeTime, DeserializeCpuTime, ResultSerializationTime, ResultSize})
        metrics[metric] = unknown;
}

TaskStatus toTaskStatus(std::string_view word)
{
    if (word == "SUCCESS")
        return TaskStatus::Success;
    if (word == "FAILED")
        return TaskStatus::Failed;
    return word == "KILLED" ? TaskStatus::Killed : TaskStatus::Running;
}

void readTask(Value object, std::vector<TaskReply>& tasks)
{
    TaskReply& task = tasks.emplace_back();
    TaskRecord& record = task.record;
    std::int64_t durationMs = 0; // Spark omits a zero
    forEachField(object, [&](std::string_view key, Value value) {
        if (key == "taskId")
            record.taskId = toMeasure(value);
        else if (key == "index")
            record.index = toMeasure(value);
        else if (key == "attempt")
            record.attempt = toMeasure(value);
        else if (key == "partitionId")
            record.partition = toMeasure(value);
        else if (key == "launchTime")
            record.launchMs = toTime(value);
        else if (key == "resultFetchStart")
            record.gettingResultMs = toTime(value);
        else if (key == "duration")
            durationMs = toMeasure(value);
        else if (key == "executorId")
            task.executorId = toText(value);
        else if (key == "host")
            task.host = toText(value);
        else if (key == "status")
            record.state.status = toTaskStatus(toText(value));
        else if (key == "taskLocality")
            record.state.locality = parseLocality(toText(value));
        else if (key == "speculative")
            record.state.speculative = json::toBool(value);
        else if (key == "errorMessage")
            task.error = toText(value);
        else if (key == "taskMetrics")
            task.metrics = readMetrics(value);
    });
    task.reportedMs = plausibleTime(sumIfKnown(record.launchMs, durationMs));
    if (record.state.status != TaskStatus::Running)
        record.finishMs = task.reportedMs;
    if (record.state.status != TaskStatus::Success && task.metrics)
        forgetUnmeasured(*task.metrics);
    if (!isKnown(record.taskId))
        tasks.pop_back();
}

} // namespace

std::optional<std::vector<TaskReply>> parseTasks(QByteArrayView json)
{
    return parseObjects<TaskReply>(json, readTask);
}

} // namespace skewscope::rest
