#include "model/report/jsonreport.h"

#include "model/analysis/account.h"
#include "model/analysis/analysis.h"
#include "model/analysis/memory.h"
#include "model/analysis/sizing.h"
#include "model/analysis/streams.h"
#include "model/core/jsonwriter.h"
#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/plan/queryoperators.h"
#include "model/report/findingsjson.h"
#include "model/report/runningwords.h"

#include <set>

namespace skewscope {

namespace {

void writeText(JsonWriter& json, std::string_view key, const Application& application, TextId id)
{
    json.key(key);
    if (id == TextId::None)
        json.null();
    else
        json.text(application.text.view(id));
}

void writePercentiles(JsonWriter& json, const Percentiles& percentiles)
{
    if (!isKnown(percentiles.max)) {
        json.null();
        return;
    }
    json.beginArray();
    for (const std::int64_t value :
         {percentiles.min, percentiles.p25, percentiles.median, percentiles.p75, percentiles.max})
        json.integer(value);
    json.endArray();
}

void writeTaskSummary(JsonWriter& json, const TaskSummary& summary)
{
    json.beginObject().key("quantiles").beginArray().integer(0).real(0.25).real(0.5).real(0.75).integer(1).endArray();
    // The metrics of a group are neighbours, and follow those of the top level.
    std::string_view openGroup;
    for (const Metric metric : allMetrics) {
        const MetricInfo& info = metricInfo(metric);
        if (info.summaryGroup && info.summaryGroup != openGroup) {
            if (!openGroup.empty())
                json.endObject();
            openGroup = info.summaryGroup;
            json.key(openGroup).beginObject();
        }
        writePercentiles(json.key(info.summaryField), summary.metrics[metric]);
    }
    json.endObject().endObject();
}

void writeStage(JsonWriter& json, const Profile& profile, const Stage& stage)
{
    const StageProfile* analysed = profile.findStage(stage.key);
    json.beginObject().key("stageId").integer(stage.key.id).key("attemptId").integer(stage.key.attempt);
    json.key("status").text(statusName(stage.status));
    writeText(json, "name", *profile.application, stage.name);
    json.key("title").textOrNull(analysed ? analysed->label->title : QString());
    json.key("jobId").known(stage.jobId).key("queryId").known(stage.queryId);
    json.key("submissionTimeEpoch").known(stage.submittedMs).key("completionTimeEpoch").known(stage.completedMs);
    writeText(json, "failureReason", *profile.application, stage.failureReason);
    json.key("numTasks").integer(stage.numTasks).key("numCompleteTasks").integer(stage.numCompleteTasks);
    json.key("numFailedTasks").integer(stage.numFailedTasks).key("numKilledTasks").integer(stage.numKilledTasks);
    for (const Metric metric : allMetrics) {
        if (const char* field = metricInfo(metric).totalField)
            json.key(field).known(stage.totals[metric]);
    }
    json.key("taskSummary");
    if (analysed && analysed->summary.successfulTasks > 0)
        writeTaskSummary(json, analysed->summary);
    else
        json.null();
    json.endObject();
}

void writeProcess(JsonWriter& json, const Application& application, const MemoryUse& use)
{
    const Executor* executor = isKnown(use.executor) ? &application.executors[use.executor] : nullptr;
    const Jvm& jvm = executor ? application.jvmOf(*executor) : application.driver;
    json.beginObject().key("id").text(executor ? application.text.view(executor->id) : "driver");
    json.key("totalCores").known(executor ? executor->cores : 0).key("peakMemoryMetrics");
    if (jvm.peaks.isSampled()) {
        json.beginObject();
        for (std::size_t metric = 0; metric < executorMetricCount; ++metric) {
            if (isKnown(jvm.peaks.values[metric]))
                json.key(executorMetricNames[metric]).integer(jvm.peaks.values[metric]);
        }
        json.endObject();
    } else {
        json.null();
    }
    json.key("memorySamples").known(use.sampleCount).key("heapBytes").known(use.granted.heapBytes);
    json.key("containerBytes").known(use.granted.containerBytes()).key("executorLogs").beginObject();
    for (const LogLink& log : jvm.logs)
        json.key(application.text.view(log.name)).text(application.text.view(log.url));
    json.endObject().endObject();
}

/// Each id once, in order.
void writeStageIds(JsonWriter& json, const std::vector<StageKey>& stages, const std::vector<StageKey>& more = {})
{
    std::set<int> ids;
    for (const auto* keys : {&stages, &more})
        std::ranges::transform(*keys, std::inserter(ids, ids.end()), &StageKey::id);
    json.key("stageIds").beginArray();
    for (const int id : ids)
        json.integer(id);
    json.endArray();
}

void writeOperators(JsonWriter& json, const QueryOperators& operators)
{
    const PlanReader& reader = operators.reader();
    json.beginArray();
    for (int node = 0; node < operators.size(); ++node) {
        const Operator& op = operators[node];
        json.beginObject().key("id").integer(node).key("parentId").known(reader[node].parent);
        json.key("name").text(toQString(reader.name(node)).trimmed()).key("title").text(operatorTitle(reader, node));
        writeStageIds(json, op.stages, op.readers);
        json.key("rowsOut").known(op.rowsOut).key("ownTimeMs").known(op.ownTimeMs);
        json.key("fusedInto").known(op.fusedInto).key("repeats").known(op.repeats).key("metrics").beginObject();
        for (const OperatorMetric& metric : op.metrics) {
            if (&*std::ranges::find(op.metrics, metric.name, &OperatorMetric::name) == &metric)
                json.key(metric.name).integer(metric.amount());
        }
        json.endObject().endObject();
    }
    json.endArray();
}

void writeExecutorsAndMemory(JsonWriter& json, const Application& application)
{
    const MemoryReport memory = memoryOf(application);
    json.key("executors").beginArray();
    for (const MemoryUse& use : memory.processes)
        writeProcess(json, application, use);
    json.endArray();

    constexpr std::array sizes{"unknown", "right", "smaller", "larger"};
    const MemoryAdvice& advice = memory.advice;
    json.key("memory").beginObject().key("size").text(sizes[static_cast<std::size_t>(advice.size)]);
    json.key("summary").text(advice.finding + ' ' + advice.advice).key("settings").beginObject();
    for (const MemoryAdvice::NewSetting& setting : advice.settings)
        json.key(setting.key.toStdString()).text(setting.value);
    json.endObject().endObject();
}

void writeQueries(JsonWriter& json, const Application& application, bool withOperators)
{
    const StagesByQuery stages(application);
    json.key("queries").beginArray();
    for (const auto& query : application.queries) {
        json.beginObject()
            .key("queryId")
            .integer(query->id)
            .key("description")
            .textOrNull(queryTitle(application, *query));
        json.key("durationMs").integer(querySpan(application, *query, stages.of(query->id)).durationMs());
        if (withOperators)
            writeOperators(json.key("operators"), QueryOperators(application, *query, stages.of(query->id)));
        json.endObject();
    }
    json.endArray();
}

void writeStreams(JsonWriter& json, const Profile& profile)
{
    const Application& application = *profile.application;
    const std::vector<StreamFacts>& streams = profile.analysis->streams;
    json.key("streams").beginArray();
    for (std::size_t stream = 0; stream < streams.size(); ++stream) {
        const StreamFacts& facts = streams[stream];
        json.beginObject()
            .key("name")
            .text(streamName(application, stream))
            .key("batches")
            .integer(std::ssize(facts.batches()));
        json.key("triggerMs").known(facts.triggerMs).key("summary").text(streamSummary(facts)).endObject();
    }
    json.endArray();
}

void writeAccountRow(JsonWriter& json, const AccountRow& row)
{
    json.beginObject().key("kind").text(row.gap ? gapKindName(*row.gap) : "tasks");
    json.key("title").text(row.title).key("callSite").textOrNull(row.callSite).key("count").integer(row.count);
    writeStageIds(json, row.stages);
    json.key("queryId").known(row.queryId);
    json.key("wallMs").integer(row.wallMs).key("taskMs").integer(row.taskMs).key("heldCoreMs").known(row.heldCoreMs);

    constexpr std::array<const char*, allPhases.size()> phaseKeys{
        "schedulingMs", "deserializeMs", "fetchWaitMs", "cpuMs", "waitingMs", "gcMs", "shuffleWriteMs"};
    json.key("taskTime").beginObject();
    for (const Phase phase : allPhases) {
        const bool isUntold = row.taskTime.lacksCpuTime() && (phase == Phase::Compute || phase == Phase::Waiting);
        json.key(phaseKeys[static_cast<std::size_t>(phase)]).known(isUntold ? unknown : row.taskTime[phase]);
    }
    json.endObject().endObject();
}

void writeSizing(JsonWriter& json, const Analysis& analysis, int askedCores)
{
    const Sizing sizing = sizingOf(analysis, {}, askedCores);
    const auto coresOf = [&](const Prediction& size) { return sizing.curve.empty() ? unknown : size.cores; };
    json.beginObject().key("cores").known(analysis.simulator.cores());
    json.key("heldCoreMs").known(analysis.schedule.heldCoreMs).key("usedCoreMs").integer(analysis.schedule.usedCoreMs);
    json.key("cheapestCores").known(coresOf(sizing.cheapest)).key("fastestCores").known(coresOf(sizing.fastest));
    json.key("replayError").real(std::round(analysis.simulator.error() * 1000) / 1000);
    json.key("summary").text(sizing.summary()).key("curve").beginArray();
    for (const Prediction& size : sizing.curve) {
        json.beginObject().key("cores").integer(size.cores).key("durationMs").integer(size.durationMs);
        json.key("heldCoreMs").known(size.heldCoreMs).endObject();
    }
    json.endArray().endObject();
}

void writeAccountAndSizing(JsonWriter& json, const Analysis& analysis, int askedCores)
{
    json.key("account").beginArray();
    for (const AccountRow& row : timeAccount(analysis, AccountGrouping::Stage).rows)
        writeAccountRow(json, row);
    json.endArray();
    writeSizing(json.key("sizing"), analysis, askedCores);
}

} // namespace

void writeApplication(JsonWriter& json, const Profile& profile)
{
    const Application& application = *profile.application;
    const ApplicationInfo& info = application.info;
    json.beginObject();
    writeText(json, "id", application, info.id);
    writeText(json, "attemptId", application, info.attemptId);
    writeText(json, "name", application, info.name);
    writeText(json, "user", application, info.user);
    writeText(json, "sparkVersion", application, info.sparkVersion);
    json.key("completed").boolean(info.completed);
    json.key("startTimeEpoch").known(info.startMs).key("endTimeEpoch").known(info.endMs);
    json.endObject();
}

void writeReport(JsonWriter& json, const Profile& profile, const ReportOptions& options)
{
    json.beginObject().key("schema").integer(1);
    writeApplication(json.key("application"), profile);
    json.key("warnings").texts(profile.application->warnings);
    writeFindings(json.key("findings"), profile);
    writeRunningState(json, profile);
    writeExecutorsAndMemory(json, *profile.application);
    writeStreams(json, profile);
    writeQueries(json, *profile.application, options.operators);
    writeAccountAndSizing(json, *profile.analysis, options.cores);
    json.key("stages").beginArray();
    for (const auto& stage : profile.application->stages)
        writeStage(json, profile, *stage);
    json.endArray().endObject();
}

} // namespace skewscope
