#include "model/import/eventlog/eventreaders.h"

#include "model/core/json.h"
#include "model/import/eventlog/accumulables.h"

#include <QDateTime>
#include <QVarLengthArray>

#include <charconv>

namespace skewscope {

namespace {

using namespace event;
using json::Value;

/// Reads JSON into the fields of an event, by their type.
class Reader {
public:
    /// The plan's fields are the part of the line that an event with a plan keeps as JSON.
    Reader(std::string_view planFields, EventBatch& batch)
        : m_planFields(planFields)
        , m_batch(batch)
    {
    }

    /// Takes pairs of a key and where its value goes: a field, or a function of the value.
    template <typename... Bindings>
    void fields(Value object, Bindings&&... bindings)
    {
        const auto read = [this](Value value, auto& target) { this->into(value, target); };
        json::forEachField(object, [&](Text key, Value value) { json::bindField(key, value, read, bindings...); });
    }

    void into(Value value, int& field) { field = json::toInt(value, field); }
    void into(Value value, std::int64_t& field) { field = json::toInt64(value, field); }
    void into(Value value, bool& field) { field = json::toBool(value); }
    void into(Value value, Text& field) { field = m_batch.keep(json::toText(value)); }
    void into(Value value, IntList& field)
    {
        QVarLengthArray<int, 16> ids;
        json::forEachElement(value, [&](Value id) { ids.push_back(json::toInt(id)); });
        field = IntList(std::span(ids.constData(), ids.size()));
    }
    void into(Value value, Properties& field)
    {
        json::forEachField(value, [&](Text key, Value setting) {
            field.emplace_back(m_batch.keep(key), m_batch.keep(json::toText(setting)));
        });
    }
    template <typename T>
    void into(Value value, std::optional<T>& field)
    {
        if (value.type() != json::Type::null)
            into(value, field.emplace());
    }
    template <std::invocable<Value> Function>
    void into(Value value, Function& function)
    {
        function(value);
    }

    Text keep(Text text) { return m_batch.keep(text); }
    std::string copyOfPlan()
    {
        m_batch.countHeld(m_planFields.size());
        std::string copy;
        copy.reserve(m_planFields.size() + 2 + json::padding);
        copy.append(1, '{').append(m_planFields).append(1, '}');
        return copy;
    }

private:
    std::string_view m_planFields;
    EventBatch& m_batch;
};

/// A scope is JSON within a string, and opens with its own name; those of its parents follow.
Text scopeName(Text scope)
{
    constexpr Text opening = R"("name":")";
    const std::size_t start = scope.find(opening);
    if (start == Text::npos)
        return {};
    scope.remove_prefix(start + opening.size());
    return scope.substr(0, std::min(scope.find("\"}"), scope.find("\",")));
}

StorageLevel readStorageLevel(Reader& reader, Value level)
{
    using enum StorageLevel;
    // Nearly every RDD starts so. The line's padding makes this many bytes readable.
    constexpr Text notStored = R"({"Use Disk":false,"Use Memory":false,)";
    static_assert(notStored.size() <= json::padding);
    if (Text(level.raw_json_token().data(), notStored.size()) == notStored)
        return None;
    bool disk = false;
    bool memory = false;
    bool offHeap = false;
    bool deserialized = false;
    reader.fields(level, "Use Disk", disk, "Use Memory", memory, "Use Off Heap", offHeap, "Deserialized", deserialized);
    if (offHeap)
        return OffHeap;
    if (!memory)
        return disk ? DiskOnly : None;
    if (disk)
        return deserialized ? MemoryAndDisk : MemoryAndDiskSer;
    return deserialized ? MemoryOnly : MemoryOnlySer;
}

/// Takes further bindings, as Reader::fields does.
void readStageOutline(Reader& reader, Value info, StageOutline& stage, auto&&... more)
{
    reader.fields(info, "Stage ID", stage.key.id, "Stage Attempt ID", stage.key.attempt, "Stage Name", stage.name,
                  "Number of Tasks", stage.numTasks, "Parent IDs", stage.parentIds, more...);
}

void readStageInfo(Reader& reader, Value info, StageInfo& stage)
{
    constexpr std::size_t usualRdds = 8;
    stage.rdds.reserve(usualRdds);
    const auto readRdd = [&](Value fields) {
        Rdd& rdd = stage.rdds.emplace_back();
        reader.fields(
            fields, "RDD ID", rdd.id, "Name", rdd.name, "Callsite", rdd.callSite, "Parent IDs", rdd.parentIds, "Scope",
            [&](Value scope) { rdd.scope = reader.keep(scopeName(json::toText(scope))); }, "Number of Partitions",
            rdd.numPartitions, "Storage Level",
            [&](Value level) { rdd.storageLevel = readStorageLevel(reader, level); });
    };
    const auto readRdds = [&](Value array) { json::forEachElement(array, readRdd); };
    const auto readTotals = [&](Value array) { stage.accumulables = readStageAccumulables(array); };
    readStageOutline(reader, info, stage, "Submission Time", stage.submittedMs, "Completion Time", stage.completedMs,
                     "Failure Reason", stage.failureReason, "Resource Profile Id", stage.resourceProfileId, "Details",
                     stage.details, "RDD Info", readRdds, "Accumulables", readTotals);
}

template <typename Event>
Other stageEvent(Reader& reader, Value root)
{
    Event stage;
    reader.fields(root, "Stage Info", [&](Value info) { readStageInfo(reader, info, stage); });
    return stage;
}

void readJobProperties(Reader& reader, Value properties, JobStart& job)
{
    json::forEachField(properties, [&](Text key, Value value) {
        if (key == "spark.sql.execution.id")
            reader.into(value, job.queryId);
        else if (key == "streaming.sql.batchId" || key == "spark.streaming.internal.batchTime")
            reader.into(value, job.streamingBatchId);
        else if (key == "spark.job.description")
            reader.into(value, job.description);
        else if (key == "callSite.short")
            reader.into(value, job.callSite);
        else if (key == "sql.streaming.queryId")
            reader.into(value, job.streamId);
        else if (key == "spark.jobGroup.id")
            reader.into(value, job.group);
        else if (key.starts_with("spark.sql.") && !key.ends_with(".id") && !key.ends_with(".parent"))
            job.sqlSettings.emplace_back(reader.keep(key), reader.keep(json::toText(value)));
    });
}

Other jobStart(Reader& reader, Value root)
{
    JobStart job;
    const auto readStage = [&](Value info) { readStageOutline(reader, info, job.stages.emplace_back()); };
    reader.fields(
        root, "Job ID", job.id, "Submission Time", job.timeMs, "Stage IDs", job.stageIds, "Stage Infos",
        [&](Value stages) { json::forEachElement(stages, readStage); }, "Properties",
        [&](Value properties) { readJobProperties(reader, properties, job); });
    return job;
}

Other jobEnd(Reader& reader, Value root)
{
    JobEnd job;
    Text result;
    const auto readException = [&](Value exception) { reader.fields(exception, "Message", job.failureReason); };
    reader.fields(root, "Job ID", job.id, "Completion Time", job.timeMs, "Job Result",
                  [&](Value value) { reader.fields(value, "Result", result, "Exception", readException); });
    job.succeeded = result == "JobSucceeded";
    return job;
}

Other logStart(Reader& reader, Value root)
{
    LogStart start;
    reader.fields(root, "Spark Version", start.sparkVersion, "Rollover Number", start.rolloverNumber, "SparkContext Id",
                  [&](Value id) { start.contextId = reader.keep(id.raw_json_token()); });
    return start;
}

Other applicationStart(Reader& reader, Value root)
{
    ApplicationStart start;
    reader.fields(root, "App ID", start.id, "App Attempt ID", start.attemptId, "App Name", start.name, "User",
                  start.user, "Timestamp", start.timeMs, "Driver Logs", start.driverLogs);
    return start;
}

Other applicationEnd(Reader& reader, Value root)
{
    ApplicationEnd end;
    reader.fields(root, "Timestamp", end.timeMs, "ExitCode", end.exitCode);
    return end;
}

Other environment(Reader& reader, Value root)
{
    Environment environment;
    reader.fields(root, "Spark Properties", environment.settings);
    return environment;
}

Other executorAdded(Reader& reader, Value root)
{
    ExecutorAdded added;
    reader.fields(root, "Executor ID", added.id, "Timestamp", added.timeMs, "Executor Info", [&](Value info) {
        reader.fields(info, "Host", added.host, "Total Cores", added.cores, "Resource Profile Id",
                      added.resourceProfileId, "Log Urls", added.logs);
    });
    return added;
}

Other executorRemoved(Reader& reader, Value root)
{
    ExecutorRemoved removed;
    reader.fields(root, "Executor ID", removed.id, "Timestamp", removed.timeMs, "Removed Reason", removed.reason);
    return removed;
}

Other blockManagerAdded(Reader& reader, Value root)
{
    BlockManagerAdded added;
    std::int64_t totalBytes = unknown; // all that Spark logged before 2.2
    reader.fields(root, "Maximum Memory", totalBytes, "Maximum Onheap Memory", added.onHeapBytes,
                  "Maximum Offheap Memory", added.offHeapBytes, "Block Manager ID",
                  [&](Value id) { reader.fields(id, "Executor ID", added.executorId); });
    if (!isKnown(added.onHeapBytes))
        added.onHeapBytes = totalBytes;
    return added;
}

/// A stage's peaks have one sample at the top, and a heartbeat has a list of them.
Other memorySamples(Reader& reader, Value root)
{
    MemorySamples event;
    const auto readSample = [&](Value metrics) {
        ExecutorMetrics& sample = event.samples.emplace_back();
        json::forEachField(metrics, [&](Text name, Value value) { sample.set(name, json::toInt64(value)); });
    };
    reader.fields(root, "Executor ID", event.executorId, "Executor Metrics", readSample, "Executor Metrics Updated",
                  [&](Value updates) {
                      json::forEachElement(
                          updates, [&](Value update) { reader.fields(update, "Executor Metrics", readSample); });
                  });
    return event;
}

Other blockUpdate(Reader& reader, Value root)
{
    BlockUpdate update;
    const auto readId = [&](Value value) {
        constexpr Text prefix = "rdd_"; // as in rdd_12_3
        const Text id = json::toText(value);
        if (!id.starts_with(prefix))
            return;
        std::from_chars(id.data() + prefix.size(), id.data() + id.size(), update.rddId);
        std::from_chars(id.data() + id.rfind('_') + 1, id.data() + id.size(), update.partition);
    };
    StorageLevel level = StorageLevel::None;
    reader.fields(root, "Block Updated Info", [&](Value info) {
        reader.fields(info, "Block ID", readId, "Memory Size", update.memoryBytes, "Disk Size", update.diskBytes,
                      "Storage Level", [&](Value value) { level = readStorageLevel(reader, value); });
    });
    // For a block that left memory, Spark logs the size that it had there.
    const bool isInMemory = level > StorageLevel::DiskOnly;
    update.memoryBytes = isInMemory ? std::max<std::int64_t>(plausibleMetric(update.memoryBytes), 0) : 0;
    update.diskBytes = level != StorageLevel::None ? std::max<std::int64_t>(plausibleMetric(update.diskBytes), 0) : 0;
    return update;
}

Other unpersisted(Reader& reader, Value root)
{
    Unpersisted event;
    reader.fields(root, "RDD ID", event.rddId);
    return event;
}

Other resourceProfile(Reader& reader, Value root)
{
    ResourceProfile profile;
    const auto amount = [&](int& field) {
        return [&reader, &field](Value request) { reader.fields(request, "Amount", field); };
    };
    const auto mebibytes = [&](std::int64_t& bytes) {
        return [&amount, &bytes](Value request) {
            int count = unknown;
            amount(count)(request);
            bytes = isKnown(count) ? std::int64_t{count} << 20 : unknown;
        };
    };
    reader.fields(
        root, "Resource Profile Id", profile.id, "Executor Resource Requests",
        [&](Value requests) {
            reader.fields(requests, "cores", amount(profile.executorCores), "memory",
                          mebibytes(profile.executorMemoryBytes), "memoryOverhead", mebibytes(profile.overheadBytes),
                          "offHeap", mebibytes(profile.offHeapBytes), "pyspark.memory", mebibytes(profile.pythonBytes));
        },
        "Task Resource Requests", [&](Value requests) { reader.fields(requests, "cpus", amount(profile.taskCpus)); });
    return profile;
}

Other queryStart(Reader& reader, Value root)
{
    QueryStart query;
    reader.fields(root, "executionId", query.plan.queryId, "rootExecutionId", query.rootId, "time", query.timeMs,
                  "description", query.description, "details", query.details, "modifiedConfigs", query.settings);
    query.plan.line = reader.copyOfPlan();
    return query;
}

Other planUpdate(Reader& reader, Value root)
{
    PlanUpdate update{.line = reader.copyOfPlan()};
    reader.fields(root, "executionId", update.queryId);
    return update;
}

Other queryEnd(Reader& reader, Value root)
{
    QueryEnd end;
    reader.fields(root, "executionId", end.queryId, "time", end.timeMs, "errorMessage", end.error);
    return end;
}

Other driverUpdates(Reader& reader, Value root)
{
    DriverUpdates driver;
    const auto readPair = [&](Value pair) {
        QVarLengthArray<std::int64_t, 2> numbers;
        json::forEachElement(pair, [&](Value number) { numbers.push_back(json::toInt64(number)); });
        if (numbers.size() == 2 && isKnown(numbers[1]) && numbers[1] < metricLimit)
            driver.updates.push_back({numbers[0], numbers[1]});
    };
    reader.fields(root, "executionId", driver.queryId, "accumUpdates",
                  [&](Value pairs) { json::forEachElement(pairs, readPair); });
    return driver;
}

auto isoTime(TimeMs& timeMs)
{
    return [&timeMs](Value value) {
        const QDateTime time =
            QDateTime::fromString(QString::fromUtf8(QByteArrayView(json::toText(value))), Qt::ISODateWithMs);
        timeMs = time.isValid() ? plausibleTime(time.toMSecsSinceEpoch()) : unknown;
    };
}

/// Adds a measurement to a sum, which stays unknown until it gets one.
auto adding(std::int64_t& sum)
{
    return [&sum](Value value) {
        if (const std::int64_t part = plausibleMetric(json::toInt64(value)); isKnown(part))
            sum = std::min(std::max<std::int64_t>(sum, 0) + part, metricLimit - 1);
    };
}

auto adding(double& sum)
{
    return [&sum](Value value) {
        if (const double part = json::toDouble(value); part >= 0 && part < static_cast<double>(metricLimit))
            sum = std::max(sum, 0.0) + part;
    };
}

Other streamStart(Reader& reader, Value root)
{
    StreamStart start;
    reader.fields(root, "id", start.id, "name", start.name, "timestamp", isoTime(start.timeMs));
    return start;
}

void readBatchDurations(Value durations, StreamProgress& progress)
{
    using enum BatchPhase;
    // Older sources, and Spark 2, have other names for asking what is new.
    static constexpr std::pair<Text, BatchPhase> phases[]{
        {"latestOffset", LatestOffset},   {"getOffset", LatestOffset}, {"setOffsetRange", LatestOffset},
        {"getEndOffset", LatestOffset},   {"walCommit", WalCommit},    {"getBatch", GetBatch},
        {"queryPlanning", QueryPlanning}, {"addBatch", AddBatch},      {"commitOffsets", CommitOffsets}};
    json::forEachField(durations, [&](Text key, Value value) {
        const int ms = std::max(json::toInt(value), 0);
        progress.ranBatch = progress.ranBatch || key == "addBatch";
        if (key == "triggerExecution")
            progress.batch.durationMs = ms;
        for (const auto& [name, phase] : phases) {
            if (name == key)
                progress.batch.phases[phase] +=
                    std::min(ms, std::numeric_limits<int>::max() - progress.batch.phases[phase]);
        }
    });
}

Other streamProgress(Reader& reader, Value root)
{
    StreamProgress progress;
    Batch& batch = progress.batch;
    const auto readBacklog = [&](Value metrics) {
        reader.fields(metrics, "maxOffsetsBehindLatest", adding(batch.backlog), "numFilesOutstanding",
                      adding(batch.backlog));
    };
    const auto readSource = [&](Value source) {
        reader.fields(source, "description", progress.sources.emplace_back(), "numInputRows", adding(batch.inputRows),
                      "inputRowsPerSecond", adding(batch.inputRowsPerSecond), "processedRowsPerSecond",
                      adding(batch.processedRowsPerSecond), "metrics", readBacklog);
    };
    const auto readState = [&](Value fields) {
        OperatorState& state = batch.state.edit().emplace_back();
        reader.fields(fields, "operatorName", progress.stateNames.emplace_back(), "numRowsTotal",
                      adding(state.totalRows), "numRowsUpdated", adding(state.updatedRows), "numRowsRemoved",
                      adding(state.removedRows), "memoryUsedBytes", adding(state.memoryBytes), "commitTimeMs",
                      adding(state.commitMs));
    };
    const auto readSources = [&](Value sources) { json::forEachElement(sources, readSource); };
    const auto readStates = [&](Value states) { json::forEachElement(states, readState); };
    const auto readSink = [&](Value sink) { reader.fields(sink, "description", progress.sink); };
    const auto readDurations = [&](Value durations) { readBatchDurations(durations, progress); };
    const auto readEventTime = [&](Value times) {
        reader.fields(times, "watermark", [&](Value) { batch.hasWatermark = true; });
    };
    reader.fields(root, "progress", [&](Value fields) {
        reader.fields(fields, "id", progress.id, "name", progress.name, "timestamp", isoTime(batch.startMs), "batchId",
                      batch.id, "durationMs", readDurations, "eventTime", readEventTime, "stateOperators", readStates,
                      "sources", readSources, "sink", readSink);
    });
    return progress;
}

Other streamEnd(Reader& reader, Value root)
{
    StreamEnd end;
    reader.fields(root, "id", end.id, "exception", end.error);
    return end;
}

#define STREAM_EVENT(name) "org.apache.spark.sql.streaming.StreamingQueryListener$Query" name "Event"
#define SQL_EVENT(name) "org.apache.spark.sql.execution.ui.SparkListener" name

/// The line of a query's start or update, in its parts. The plan's text, between the first two, is never read.
struct CutLine {
    Text before;
    Text planFields;
    Text after;
};

/// Plans are most of such a line, and need not go through the JSON parser yet. Nothing where the line is not laid out
/// as Spark writes it. A bare quote cannot stand within a string, so what this looks for are keys.
std::optional<CutLine> cutOutPlan(Text line, bool hasTime)
{
    constexpr Text textKey = R"("physicalPlanDescription":")";
    const std::size_t textAt = line.find(textKey);
    if (textAt == Text::npos || line[textAt - 1] != ',' || line.find(R"("executionId":)") > textAt)
        return std::nullopt;
    std::size_t closing = textAt + textKey.size() - 1;
    do {
        closing = line.find('"', closing + 1);
    } while (closing != Text::npos && (closing - line.find_last_not_of('\\', closing - 1)) % 2 == 0);
    if (closing == Text::npos || !line.substr(closing).starts_with(R"(","sparkPlanInfo":{)"))
        return std::nullopt;

    const Text rest = line.substr(closing + 2);
    const std::size_t planEnd = hasTime ? rest.rfind(R"(},"time":)") : rest.size() - 2;
    if (planEnd == Text::npos)
        return std::nullopt;
    const CutLine cut{line.substr(0, textAt - 1), rest.substr(0, planEnd + 1), rest.substr(planEnd + 1)};
    // The settings are the only other object that the time could follow.
    const bool endsWithPlan =
        !hasTime || cut.planFields.ends_with("]}") || cut.after.find("modifiedConfigs") != Text::npos;
    return endsWithPlan ? std::optional(cut) : std::nullopt;
}

constexpr std::pair<Text, Other (*)(Reader&, Value)> readers[]{
    {"SparkListenerStageSubmitted", stageEvent<StageSubmitted>},
    {"SparkListenerStageCompleted", stageEvent<StageCompleted>},
    {"SparkListenerJobStart", jobStart},
    {"SparkListenerJobEnd", jobEnd},
    {"SparkListenerExecutorAdded", executorAdded},
    {"SparkListenerExecutorRemoved", executorRemoved},
    {"SparkListenerLogStart", logStart},
    {"DBCEventLoggingListenerMetadata", logStart},
    {"SparkListenerApplicationStart", applicationStart},
    {"SparkListenerApplicationEnd", applicationEnd},
    {"SparkListenerEnvironmentUpdate", environment},
    {"SparkListenerResourceProfileAdded", resourceProfile},
    {SQL_EVENT("SQLExecutionStart"), queryStart},
    {SQL_EVENT("SQLAdaptiveExecutionUpdate"), planUpdate},
    {SQL_EVENT("SQLExecutionEnd"), queryEnd},
    {SQL_EVENT("DriverAccumUpdates"), driverUpdates},
    {"SparkListenerBlockManagerAdded", blockManagerAdded},
    {"SparkListenerStageExecutorMetrics", memorySamples},
    {"SparkListenerExecutorMetricsUpdate", memorySamples},
    {"SparkListenerBlockUpdated", blockUpdate},
    {"SparkListenerUnpersistRDD", unpersisted},
    {STREAM_EVENT("Started"), streamStart},
    {STREAM_EVENT("Progress"), streamProgress},
    {STREAM_EVENT("Terminated"), streamEnd},
};

} // namespace

bool readEvent(json::Parser& parser, std::string_view name, std::string_view line, EventBatch& batch)
{
    const auto* found = std::ranges::find_if(readers, [&](const auto& named) { return named.first == name; });
    if (found == std::end(readers))
        return true;
    const bool isStart = found->second == queryStart;
    const std::optional<CutLine> cut =
        isStart || found->second == planUpdate ? cutOutPlan(line, isStart) : std::nullopt;
    Reader reader(cut ? cut->planFields : line.substr(1, line.size() - 2), batch);
    Other event = found->second(
        reader, cut ? parser.parse(std::string(cut->before).append(cut->after)) : parser.parsePadded(line));
    if (!parser.isAtEnd())
        return false;
    batch.add(std::move(event));
    return true;
}

} // namespace skewscope
