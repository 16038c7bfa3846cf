#include "model/rest/replies.h"

#include "model/rest/replyjson.h"

#include <charconv>
#include <chrono>

namespace skewscope::rest {

using json::forEachElement;
using json::forEachField;
using json::toInt;
using json::toInt64;
using json::toText;
using json::Value;

TimeMs toTime(Value value)
{
    const std::string_view text = toText(value);
    if (text.size() != 26 || !text.ends_with("GMT"))
        return unknown;
    const auto number = [&](std::size_t at, std::size_t digits) {
        unsigned parsed = 0;
        std::from_chars(text.data() + at, text.data() + at + digits, parsed);
        return parsed;
    };
    using namespace std::chrono;
    const year_month_day date(year(static_cast<int>(number(0, 4))), month(number(5, 2)), day(number(8, 2)));
    if (!date.ok())
        return unknown;
    const auto time = sys_days(date) + hours(number(11, 2)) + minutes(number(14, 2)) + seconds(number(17, 2))
        + milliseconds(number(20, 3));
    return plausibleTime(time.time_since_epoch().count());
}

namespace {

int toCount(Value value)
{
    return std::max(toInt(value), 0);
}

/// Bounded, so that adding it to a time cannot overflow.
std::int64_t toDuration(Value value)
{
    const std::int64_t durationMs = toInt64(value);
    return durationMs == 0 ? 0 : plausibleTime(durationMs);
}

void appendIds(Value array, std::vector<int>& ids)
{
    forEachElement(array, [&](Value element) {
        if (const int id = toInt(element); isKnown(id))
            ids.push_back(id);
    });
    std::ranges::sort(ids);
}

AttemptReply readAttempt(Value object)
{
    AttemptReply attempt;
    forEachField(object, [&](std::string_view key, Value value) {
        if (key == "attemptId")
            attempt.attemptId = toText(value);
        else if (key == "sparkUser")
            attempt.user = toText(value);
        else if (key == "appSparkVersion")
            attempt.sparkVersion = toText(value);
        else if (key == "startTime")
            attempt.startMs = toTime(value);
        else if (key == "endTime")
            attempt.endMs = toTime(value);
        else if (key == "lastUpdated")
            attempt.updatedMs = toTime(value);
        else if (key == "duration")
            attempt.durationMs = toDuration(value);
        else if (key == "completed")
            attempt.completed = json::toBool(value);
    });
    return attempt;
}

void readApplication(Value object, std::vector<AttemptReply>& attempts)
{
    const std::size_t first = attempts.size();
    std::string id;
    std::string name;
    forEachField(object, [&](std::string_view key, Value value) {
        if (key == "id")
            id = toText(value);
        else if (key == "name")
            name = toText(value);
        else if (key == "attempts")
            forEachElement(value, [&](Value attempt) { attempts.push_back(readAttempt(attempt)); });
    });
    if (id.empty())
        attempts.resize(first);
    for (AttemptReply& attempt : std::span(attempts).subspan(first)) {
        attempt.id = id;
        attempt.name = name;
    }
}

JobStatus toJobStatus(std::string_view word)
{
    if (word == "SUCCEEDED")
        return JobStatus::Succeeded;
    return word == "FAILED" ? JobStatus::Failed : JobStatus::Running;
}

void readJob(Value object, std::vector<JobReply>& jobs)
{
    JobReply job;
    forEachField(object, [&](std::string_view key, Value value) {
        if (key == "jobId")
            job.id = toInt(value);
        else if (key == "status")
            job.status = toJobStatus(toText(value));
        else if (key == "submissionTime")
            job.submittedMs = toTime(value);
        else if (key == "completionTime")
            job.completedMs = toTime(value);
        else if (key == "numFailedStages")
            job.numFailedStages = toCount(value);
        else if (key == "description")
            job.description = toText(value);
        else if (key == "jobGroup")
            job.group = toText(value);
        else if (key == "stageIds")
            appendIds(value, job.stageIds);
    });
    if (isKnown(job.id))
        jobs.push_back(std::move(job));
}

StageStatus toStageStatus(std::string_view word)
{
    using enum StageStatus;
    for (const StageStatus status : {Active, Complete, Failed, Skipped}) {
        if (word == statusName(status))
            return status;
    }
    return Pending;
}

void readTotal(std::string_view key, Value value, MetricValues& totals)
{
    for (const Metric metric : allMetrics) {
        if (const char* field = metricInfo(metric).totalField; field && key == field)
            totals[metric] = std::max<std::int64_t>(toInt64(value), unknown);
    }
}

void readStage(Value object, std::vector<StageReply>& stages)
{
    StageReply stage;
    forEachField(object, [&](std::string_view key, Value value) {
        if (key == "stageId")
            stage.key.id = toInt(value);
        else if (key == "attemptId")
            stage.key.attempt = toCount(value);
        else if (key == "status")
            stage.status = toStageStatus(toText(value));
        else if (key == "name")
            stage.name = toText(value);
        else if (key == "details")
            stage.details = toText(value);
        else if (key == "failureReason")
            stage.failureReason = toText(value);
        else if (key == "resourceProfileId")
            stage.resourceProfileId = toCount(value);
        else if (key == "rddIds")
            appendIds(value, stage.rddIds);
        else if (key == "submissionTime")
            stage.submittedMs = toTime(value);
        else if (key == "firstTaskLaunchedTime")
            stage.firstLaunchMs = toTime(value);
        else if (key == "completionTime")
            stage.completedMs = toTime(value);
        else if (key == "numTasks")
            stage.numTasks = toCount(value);
        else if (key == "numActiveTasks")
            stage.numActiveTasks = toCount(value);
        else if (key == "numCompleteTasks")
            stage.numCompleteTasks = toCount(value);
        else if (key == "numFailedTasks")
            stage.numFailedTasks = toCount(value);
        else if (key == "numKilledTasks")
            stage.numKilledTasks = toCount(value);
        else
            readTotal(key, value, stage.totals);
    });
    if (isKnown(stage.key.id))
        stages.push_back(std::move(stage));
}

void readExecutor(Value object, std::vector<ExecutorReply>& executors)
{
    ExecutorReply executor;
    forEachField(object, [&](std::string_view key, Value value) {
        if (key == "id") {
            executor.id = toText(value);
        } else if (key == "hostPort") {
            const std::string_view hostPort = toText(value);
            executor.host = hostPort.substr(0, hostPort.rfind(':'));
        } else if (key == "removeReason") {
            executor.removalReason = toText(value);
        } else if (key == "totalCores") {
            executor.cores = toCount(value);
        } else if (key == "resourceProfileId") {
            executor.resourceProfileId = toCount(value);
        } else if (key == "addTime") {
            executor.addedMs = toTime(value);
        } else if (key == "removeTime") {
            executor.removedMs = toTime(value);
        } else if (key == "totalTasks") {
            executor.totalTasks = toCount(value);
        }
    });
    if (!executor.id.empty())
        executors.push_back(std::move(executor));
}

int requestedAmount(Value request)
{
    int amount = unknown;
    forEachField(request, [&](std::string_view key, Value value) {
        if (key == "amount")
            amount = std::max(toInt(value), unknown);
    });
    return amount;
}

ResourceProfile readResourceProfile(Value object)
{
    ResourceProfile profile;
    forEachField(object, [&](std::string_view key, Value value) {
        if (key == "id") {
            profile.id = toCount(value);
            return;
        }
        forEachField(value, [&](std::string_view resource, Value request) {
            if (resource == "cores") {
                profile.executorCores = requestedAmount(request);
            } else if (resource == "cpus") {
                profile.taskCpus = requestedAmount(request);
            } else if (resource == "memory") {
                const std::int64_t mebibytes = requestedAmount(request);
                profile.executorMemoryBytes = isKnown(mebibytes) ? mebibytes << 20 : unknown;
            }
        });
    });
    return profile;
}

void readEnvironment(Value object, std::vector<EnvironmentReply>& environments)
{
    EnvironmentReply& environment = environments.emplace_back();
    forEachField(object, [&](std::string_view key, Value value) {
        if (key == "resourceProfiles") {
            forEachElement(
                value, [&](Value profile) { environment.resourceProfiles.push_back(readResourceProfile(profile)); });
        } else if (key == "sparkProperties") {
            forEachElement(value, [&](Value pair) {
                std::vector<std::string> texts;
                forEachElement(pair, [&](Value text) { texts.emplace_back(toText(text)); });
                if (texts.size() == 2)
                    environment.settings.emplace_back(texts[0], texts[1]);
            });
        }
    });
}

QueryReply::Node readNode(Value object)
{
    QueryReply::Node node;
    const auto readMetric = [&](Value metricObject) {
        QueryReply::Metric& metric = node.metrics.emplace_back();
        forEachField(metricObject, [&](std::string_view key, Value value) {
            if (key == "name")
                metric.name = toText(value);
            else if (key == "value")
                metric.value = toText(value);
        });
    };
    forEachField(object, [&](std::string_view key, Value value) {
        if (key == "nodeId")
            node.id = toInt64(value);
        else if (key == "nodeName")
            node.name = toText(value);
        else if (key == "wholeStageCodegenId")
            node.codegenId = toInt64(value);
        else if (key == "metrics")
            forEachElement(value, readMetric);
    });
    return node;
}

QueryReply::Edge readEdge(Value object)
{
    QueryReply::Edge edge;
    forEachField(object, [&](std::string_view key, Value value) {
        if (key == "fromId")
            edge.childId = toInt64(value);
        else if (key == "toId")
            edge.parentId = toInt64(value);
    });
    return edge;
}

void readQuery(Value object, std::vector<QueryReply>& queries)
{
    QueryReply query;
    forEachField(object, [&](std::string_view key, Value value) {
        if (key == "id")
            query.id = toInt64(value);
        else if (key == "status")
            query.isRunning = toText(value) == "RUNNING";
        else if (key == "submissionTime")
            query.startMs = toTime(value);
        else if (key == "duration")
            query.durationMs = toDuration(value);
        else if (key == "description")
            query.description = toText(value);
        else if (key == "errorMessage")
            query.error = toText(value);
        else if (key == "runningJobIds" || key == "successJobIds" || key == "failedJobIds")
            appendIds(value, query.jobIds);
        else if (key == "planDescription")
            query.planDescription = toText(value);
        else if (key == "nodes")
            forEachElement(value, [&](Value node) { query.nodes.push_back(readNode(node)); });
        else if (key == "edges")
            forEachElement(value, [&](Value edge) { query.edges.push_back(readEdge(edge)); });
    });
    if (isKnown(query.id))
        queries.push_back(std::move(query));
}

} // namespace

std::optional<std::vector<AttemptReply>> parseApplications(QByteArrayView json)
{
    return parseObjects<AttemptReply>(json, readApplication);
}

std::optional<std::vector<JobReply>> parseJobs(QByteArrayView json)
{
    return parseObjects<JobReply>(json, readJob);
}

std::optional<std::vector<StageReply>> parseStages(QByteArrayView json)
{
    return parseObjects<StageReply>(json, readStage);
}

std::optional<std::vector<ExecutorReply>> parseExecutors(QByteArrayView json)
{
    return parseObjects<ExecutorReply>(json, readExecutor);
}

std::optional<std::vector<QueryReply>> parseQueries(QByteArrayView json)
{
    return parseObjects<QueryReply>(json, readQuery);
}

std::optional<std::vector<EnvironmentReply>> parseEnvironment(QByteArrayView json)
{
    return parseObjects<EnvironmentReply>(json, readEnvironment);
}

} // namespace skewscope::rest
