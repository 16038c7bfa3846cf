#include "model/import/eventlog/taskline.h"

#include "model/core/json.h"

#include <charconv>

namespace skewscope {

namespace {

using event::notLogged;

struct NumberField {
    std::string_view key;
    std::uint8_t position;

    template <typename Position>
    constexpr NumberField(std::string_view key, Position position)
        : key(key)
        , position(static_cast<std::uint8_t>(position))
    {
    }
};
using NumberFields = std::span<const NumberField>;

constexpr NumberField eventFields[]{{"Stage ID", TaskLine::StageId}, {"Stage Attempt ID", TaskLine::StageAttempt}};
constexpr NumberField infoFields[]{{"Task ID", TaskLine::TaskId},
                                   {"Index", TaskLine::Index},
                                   {"Attempt", TaskLine::Attempt},
                                   {"Partition ID", TaskLine::Partition},
                                   {"Launch Time", TaskLine::LaunchTime},
                                   {"Finish Time", TaskLine::FinishTime},
                                   {"Getting Result Time", TaskLine::GettingResultTime}};
constexpr NumberField metricFields[]{{"Executor Deserialize Time", Metric::DeserializeTime},
                                     {"Executor Deserialize CPU Time", Metric::DeserializeCpuTime},
                                     {"Executor Run Time", Metric::RunTime},
                                     {"Executor CPU Time", Metric::CpuTime},
                                     {"Peak Execution Memory", Metric::PeakExecutionMemory},
                                     {"Result Size", Metric::ResultSize},
                                     {"JVM GC Time", Metric::GcTime},
                                     {"Result Serialization Time", Metric::ResultSerializationTime},
                                     {"Memory Bytes Spilled", Metric::MemorySpilled},
                                     {"Disk Bytes Spilled", Metric::DiskSpilled}};
constexpr NumberField shuffleReadFields[]{{"Fetch Wait Time", Metric::FetchWaitTime},
                                          {"Remote Bytes Read", Metric::ShuffleRemoteBytes},
                                          {"Local Bytes Read", TaskLine::LocalBytesRead},
                                          {"Total Records Read", Metric::ShuffleReadRecords}};
constexpr NumberField shuffleWriteFields[]{{"Shuffle Bytes Written", Metric::ShuffleWriteBytes},
                                           {"Shuffle Write Time", Metric::ShuffleWriteTime},
                                           {"Shuffle Records Written", Metric::ShuffleWriteRecords}};
constexpr NumberField inputFields[]{{"Bytes Read", Metric::InputBytes}, {"Records Read", Metric::InputRecords}};
constexpr NumberField outputFields[]{{"Bytes Written", Metric::OutputBytes},
                                     {"Records Written", Metric::OutputRecords}};

constexpr std::pair<std::string_view, NumberFields> metricGroups[]{{"Shuffle Read Metrics", shuffleReadFields},
                                                                   {"Shuffle Write Metrics", shuffleWriteFields},
                                                                   {"Input Metrics", inputFields},
                                                                   {"Output Metrics", outputFields}};

FailureKind failureKind(std::string_view reason)
{
    using enum FailureKind;
    static constexpr std::pair<std::string_view, FailureKind> kinds[]{
        {"ExceptionFailure", Exception}, {"FetchFailed", FetchFailed},       {"ExecutorLostFailure", ExecutorLost},
        {"TaskKilled", Killed},          {"TaskCommitDenied", CommitDenied}, {"TaskResultLost", ResultLost},
        {"Resubmitted", Resubmitted}};
    for (const auto& [name, kind] : kinds) {
        if (name == reason)
            return kind;
    }
    return Other;
}

/// A stack trace opens with "class: message". Without the message, those of many failures are one text.
std::string withoutMessage(std::string_view trace, const event::Failure& failure)
{
    const std::string opening = std::string(failure.className).append(": ").append(failure.message) + '\n';
    return trace.starts_with(opening) ? std::string(failure.className).append(trace.substr(opening.size() - 1))
                                      : std::string(trace);
}

class TaskReader {
public:
    TaskReader(EventBatch& batch, std::vector<ValuePlace>& places)
        : m_batch(batch)
        , m_places(places)
    {
    }

    TaskLine read(json::Value root, bool isEnd)
    {
        m_line.numbers.fill(notLogged);
        m_line.isEnd = isEnd;
        json::forEachField(root, [&](std::string_view key, json::Value value) {
            if (key == "Task Info")
                readInfo(value);
            else if (key == "Task Metrics")
                readMetrics(value);
            else if (key == "Task Executor Metrics")
                readExecutorMetrics(value);
            else if (key == "Task End Reason")
                readReason(value);
            else
                readNumber(eventFields, key, value);
        });
        return m_line;
    }

private:
    void place(json::Value value, ValuePlace::Kind kind, std::uint8_t position)
    {
        m_places.push_back({value.raw_json_token().data(), kind, position});
    }

    void readNumber(NumberFields fields, std::string_view key, json::Value value)
    {
        const auto field = std::ranges::find(fields, key, &NumberField::key);
        if (field == fields.end())
            return;
        place(value, ValuePlace::Kind::Number, field->position);
        m_line.numbers[field->position] = json::toInt64(value, notLogged);
    }

    void readText(TaskLine::Text position, json::Value value)
    {
        place(value, ValuePlace::Kind::String, position);
        m_line.texts[position] = json::toText(value);
    }

    void skipArray(TaskLine::Text position, json::Value value)
    {
        if (value.type() != json::Type::array)
            return;
        place(value, ValuePlace::Kind::Array, position);
        const std::string_view array = value.get_array().value().raw_json();
        m_line.texts[position] = array.substr(0, array.rfind(']') + 1);
    }

    void readInfo(json::Value info)
    {
        json::forEachField(info, [&](std::string_view key, json::Value value) {
            if (key == "Executor ID")
                readText(TaskLine::ExecutorId, value);
            else if (key == "Host")
                readText(TaskLine::Host, value);
            else if (key == "Locality")
                readText(TaskLine::LocalityName, value);
            else if (key == "Speculative")
                m_line.speculative = json::toBool(value);
            else if (key == "Failed")
                m_line.failed = json::toBool(value);
            else if (key == "Killed")
                m_line.killed = json::toBool(value);
            else if (key == "Accumulables")
                skipArray(TaskLine::Accumulables, value);
            else
                readNumber(infoFields, key, value);
        });
    }

    void fill(NumberFields fields, std::int64_t value)
    {
        for (const NumberField& field : fields)
            m_line.numbers[field.position] = value;
    }

    void readMetrics(json::Value metrics)
    {
        if (metrics.type() != json::Type::object)
            return;
        m_line.hasMetrics = true;
        // Spark 1.x leaves out a group where the task did none of that work.
        for (const auto& [name, fields] : metricGroups)
            fill(fields, 0);
        json::forEachField(metrics, [&](std::string_view key, json::Value value) {
            const auto* group =
                std::ranges::find_if(metricGroups, [&](const auto& named) { return named.first == key; });
            if (group != std::end(metricGroups)) {
                fill(group->second, notLogged);
                json::forEachField(
                    value, [&](std::string_view name, json::Value number) { readNumber(group->second, name, number); });
            } else if (key == "Updated Blocks") {
                skipArray(TaskLine::UnusedText, value);
            } else if (key == "Host Name") {
                readText(TaskLine::UnusedText, value);
            } else {
                readNumber(metricFields, key, value);
            }
        });
    }

    void readExecutorMetrics(json::Value metrics)
    {
        json::forEachField(metrics, [&](std::string_view key, json::Value value) {
            const auto* name = std::ranges::find(executorMetricNames, key);
            if (name != executorMetricNames.end())
                readNumber(
                    std::array{NumberField(key, TaskLine::FirstExecutorMetric + (name - executorMetricNames.begin()))},
                    key, value);
        });
    }

    void readReason(json::Value reason)
    {
        event::Failure failure;
        std::string_view trace;
        bool succeeded = false;
        json::forEachField(reason, [&](std::string_view key, json::Value value) {
            if (key == "Reason") {
                const std::string_view name = json::toText(value);
                succeeded = name == "Success";
                failure.kind = failureKind(name);
            } else if (key == "Class Name") {
                failure.className = m_batch.keep(json::toText(value));
            } else if (key == "Description" || key == "Message" || key == "Loss Reason" || key == "Kill Reason") {
                failure.message = m_batch.keep(json::toText(value));
            } else if (key == "Full Stack Trace") {
                trace = json::toText(value);
            } else if (key == "Exit Caused By App") {
                failure.causedByApplication = json::toBool(value);
            } else if (key == "Block Manager Address") {
                json::forEachField(value, [&](std::string_view name, json::Value part) {
                    if (name == "Executor ID")
                        failure.fetchedFrom = m_batch.keep(json::toText(part));
                });
            }
        });
        if (succeeded)
            return;
        failure.stackTrace = m_batch.keep(withoutMessage(trace, failure));
        m_line.failure = m_batch.keepObject(failure);
    }

    TaskLine m_line;
    EventBatch& m_batch;
    std::vector<ValuePlace>& m_places;
};

/// Spark 2 logs peak memory only as an accumulable, and leaves that out where it is zero.
std::int64_t peakMemoryAmong(std::string_view accumulables)
{
    const QByteArrayView text(accumulables);
    const qsizetype name = text.indexOf("internal.metrics.peakExecutionMemory");
    if (name < 0)
        return text.contains("internal.metrics.") ? 0 : notLogged;
    const std::size_t update = accumulables.find("\"Update\"", accumulables.rfind('{', static_cast<std::size_t>(name)));
    const std::size_t digits = std::min(accumulables.find_first_of("0123456789", update), accumulables.size());
    std::int64_t bytes = notLogged;
    std::from_chars(accumulables.data() + digits, accumulables.data() + accumulables.size(), bytes);
    return bytes;
}

MetricValues metricsOf(const TaskLine& line)
{
    MetricValues metrics;
    std::copy_n(line.numbers.begin(), metricCount, metrics.values.begin());
    const auto [least, most] = std::minmax(line.numbers[TaskLine::LocalBytesRead], metrics[Metric::ShuffleRemoteBytes]);
    metrics[Metric::ShuffleReadBytes] =
        least < 0 || most >= metricLimit ? std::min<std::int64_t>(least, unknown) : least + most;
    if (metrics[Metric::PeakExecutionMemory] == notLogged)
        metrics[Metric::PeakExecutionMemory] = peakMemoryAmong(line.texts[TaskLine::Accumulables]);
    return metrics;
}

const ExecutorMetrics* executorPeaksOf(const TaskLine& line, EventBatch& batch)
{
    static_assert(ExecutorMetric::Heap == ExecutorMetric{});
    if (line.numbers[TaskLine::FirstExecutorMetric] <= 0)
        return nullptr;
    ExecutorMetrics peaks;
    std::copy_n(line.numbers.begin() + TaskLine::FirstExecutorMetric, executorMetricCount, peaks.values.begin());
    return batch.keepObject(peaks);
}

TaskStatus statusOf(const TaskLine& line)
{
    if (!line.isEnd)
        return TaskStatus::Running; // a start that was logged late already carries the flags of its end
    if (line.killed || (line.failure && line.failure->kind == FailureKind::Killed))
        return TaskStatus::Killed;
    return line.failed || (line.failure && line.failure->kind != FailureKind::Resubmitted) ? TaskStatus::Failed
                                                                                           : TaskStatus::Success;
}

} // namespace

TaskLine readTaskLine(json::Parser& parser, std::string_view line, bool isEnd, EventBatch& batch,
                      std::vector<ValuePlace>& places)
{
    places.clear();
    return TaskReader(batch, places).read(parser.parsePadded(line), isEnd);
}

std::optional<event::Task> toTaskEvent(const TaskLine& line, EventBatch& batch)
{
    const auto number = [&](TaskLine::Number position, std::int64_t absent = unknown) {
        return std::max(line.numbers[position], absent);
    };
    const std::int64_t stageId = number(TaskLine::StageId);
    const std::int64_t stageAttempt = number(TaskLine::StageAttempt, 0);
    if (!isKnown(stageId) || !isKnown(number(TaskLine::TaskId)) || !std::in_range<int>(std::max(stageId, stageAttempt)))
        return std::nullopt;

    return event::Task{
        .stage = {static_cast<int>(stageId), static_cast<int>(stageAttempt)},
        .isEnd = line.isEnd,
        .record = {.taskId = number(TaskLine::TaskId),
                   .index = number(TaskLine::Index),
                   .attempt = number(TaskLine::Attempt, 0),
                   .partition = number(TaskLine::Partition),
                   .launchMs = number(TaskLine::LaunchTime),
                   .finishMs = line.isEnd ? number(TaskLine::FinishTime) : unknown,
                   .gettingResultMs = number(TaskLine::GettingResultTime),
                   .executorId = batch.keep(line.texts[TaskLine::ExecutorId]),
                   .host = batch.keep(line.texts[TaskLine::Host]),
                   .state = {statusOf(line), parseLocality(line.texts[TaskLine::LocalityName]), line.speculative},
                   .metrics = line.isEnd && line.hasMetrics ? batch.keepObject(metricsOf(line)) : nullptr},
        .failure = line.failure,
        .executorPeaks = executorPeaksOf(line, batch),
    };
}

} // namespace skewscope
