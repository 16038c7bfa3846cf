#include "model/analysis/streams.h"

#include "model/analysis/timespans.h"
#include "model/analysis/volume.h"
#include "model/core/applicationbuilder.h"
#include "model/plan/queryoperators.h"
#include "model/text/words.h"

#include <map>

namespace skewscope {
namespace {

/// How late a thread that sleeps until the trigger may wake.
constexpr std::int64_t triggerJitterMs = 25;

/// Whether the latest batches began as Spark would begin them under this trigger, more often than chance explains.
bool fitsTrigger(const StreamFacts& facts, std::span<const std::size_t> waited, std::int64_t triggerMs)
{
    const std::span<const Batch> batches = facts.batches();
    const auto onTime = std::ranges::count_if(
        waited, [&](std::size_t at) { return batches[at].startMs % triggerMs <= triggerJitterMs; });
    const double chance = std::pow(ratioOf(triggerJitterMs, triggerMs), static_cast<double>(onTime));
    // No two batches begin within one interval.
    std::size_t early = 0;
    for (std::size_t at = waited.front(); at <= waited.back(); ++at)
        early += batches[at].startMs / triggerMs == batches[at - 1].startMs / triggerMs ? 1 : 0;
    return ratioOf(onTime, std::ssize(waited)) >= 0.7 && chance < 1e-3 && early * 20 <= waited.back() - waited.front();
}

std::int64_t inferTriggerMs(const StreamFacts& facts)
{
    constexpr std::size_t mostLookedAt = 200;
    const std::span<const Batch> batches = facts.batches();
    std::vector<std::size_t> waited;
    std::int64_t leastGapMs = std::numeric_limits<std::int64_t>::max();
    for (std::size_t at = batches.size(); at-- > 1 && waited.size() < mostLookedAt;) {
        if (!facts.followsAtOnce(at)) {
            if (!waited.empty())
                leastGapMs = std::min(leastGapMs, batches[waited.back()].startMs - batches[at].startMs);
            waited.push_back(at);
        }
    }
    // A single start time fits many triggers, so at least two are needed.
    if (waited.size() < 2)
        return unknown;
    std::ranges::reverse(waited);
    // The trigger divides the least gap. Triggers that found no data lie between.
    const std::int64_t gapMs = (leastGapMs + 50) / 100 * 100;
    for (std::int64_t triggers = 1; triggers <= std::min<std::int64_t>(gapMs / 100, 3600); ++triggers) {
        if (gapMs % (100 * triggers) == 0 && fitsTrigger(facts, waited, gapMs / triggers))
            return gapMs / triggers;
    }
    return unknown;
}

/// A batch as its queries and jobs show it.
struct SeenBatch {
    std::optional<TimeSpan> span;
    std::int64_t inputRows = unknown;
    std::vector<const Query*> queries;
    bool isUnfinished = false; ///< it runs, or has failed

    void cover(TimeMs startMs, TimeMs endMs, bool hasFailed)
    {
        isUnfinished = isUnfinished || hasFailed || !isKnown(endMs);
        if (isKnown(startMs) && endMs >= startMs)
            span = hullOf(span.value_or(TimeSpan{startMs, endMs}), {startMs, endMs});
    }
};
using SeenBatches = std::map<std::pair<int, std::int64_t>, SeenBatch>;

SeenBatches batchesWithoutProgress(const Application& application)
{
    SeenBatches seen;
    const auto lacksProgress = [&](const auto& work) {
        return isKnown(work.stream) && isKnown(work.streamingBatchId)
            && application.streams[work.stream]->batches.empty();
    };
    for (const auto& query : application.queries) {
        if (!lacksProgress(*query))
            continue;
        SeenBatch& batch = seen[{query->stream, query->streamingBatchId}];
        batch.cover(query->startMs, query->endMs, query->error != TextId::None);
        batch.queries.push_back(query.get());
    }
    for (const Job& job : application.jobs) {
        if (!lacksProgress(job))
            continue;
        SeenBatch& batch = seen[{job.stream, job.streamingBatchId}];
        batch.cover(job.submittedMs, job.completedMs, job.status == JobStatus::Failed);
        for (const int stageId : job.stageIds) {
            // Several jobs may read the same rows, so they are not added up.
            if (const Stage* stage = application.findStage({stageId, 0}); stage && stage->ran())
                batch.inputRows = std::max(batch.inputRows, plausibleMetric(stage->totals[Metric::InputRecords]));
        }
    }
    return seen;
}

std::vector<OperatorState> stateInPlan(const Application& application, const Query& query, const StagesByQuery& stages)
{
    const auto isStateful = [&](const PlanNode& node) { return keepsState(application.text.view(node.name)); };
    std::vector<OperatorState> state;
    if (std::ranges::none_of(query.plan.nodes, isStateful))
        return state;
    const QueryOperators operators(application, query, stages.of(query.id));
    for (int node = 0; node < operators.size(); ++node) {
        const auto metric = [&](std::string_view name) { return plausibleMetric(operators[node].metric(name)); };
        if (isStateful(query.plan.nodes[node]) && isKnown(metric("number of total state rows")))
            state.push_back({.totalRows = metric("number of total state rows"),
                             .updatedRows = metric("number of updated state rows"),
                             .removedRows = metric("number of removed state rows"),
                             .memoryBytes = metric("memory used by state")});
    }
    return state;
}

void addSeenBatches(const Application& application, std::vector<StreamFacts>& streams)
{
    const SeenBatches seen = batchesWithoutProgress(application);
    if (seen.empty())
        return;
    const StagesByQuery stages(application);
    std::map<int, Stream> rebuilt;
    for (const auto& [key, shown] : seen) {
        std::vector<Batch>& batches =
            rebuilt.try_emplace(key.first, *application.streams[key.first]).first->second.batches;
        if (shown.isUnfinished || !shown.span || (!batches.empty() && shown.span->startMs <= batches.back().startMs))
            continue;
        Batch batch{.id = key.second,
                    .startMs = shown.span->startMs,
                    .durationMs = shown.span->durationMs(),
                    .inputRows = shown.inputRows};
        if (isKnown(batch.inputRows)) {
            batch.processedRowsPerSecond = 1000 * ratioOf(batch.inputRows, batch.durationMs);
            if (!batches.empty() && batches.back().id + 1 == batch.id)
                batch.inputRowsPerSecond = 1000 * ratioOf(batch.inputRows, batch.startMs - batches.back().startMs);
        }
        for (auto query = shown.queries.begin(); batch.state.empty() && query != shown.queries.end(); ++query)
            batch.state = SharedVector(stateInPlan(application, **query, stages));
        batches.push_back(std::move(batch));
    }
    for (auto& [position, stream] : rebuilt)
        streams[position] = {.stream = std::make_shared<Stream>(std::move(stream)), .hasProgress = false};
}

void addUnfinishedBatches(const Application& application, std::vector<StreamFacts>& streams)
{
    const auto add = [&](const auto& work, TimeMs startMs, TimeMs endMs) {
        if (!isKnown(work.stream) || !isKnown(startMs))
            return;
        StreamFacts& facts = streams[work.stream];
        if (work.streamingBatchId <= (facts.batches().empty() ? unknown : facts.batches().back().id))
            return;
        const std::int64_t durationMs = (isKnown(endMs) ? endMs : application.nowMs) - startMs;
        if (durationMs > (facts.unfinished ? facts.unfinished->durationMs : 0))
            facts.unfinished = Batch{.id = work.streamingBatchId, .startMs = startMs, .durationMs = durationMs};
    };
    for (const auto& query : application.queries)
        add(*query, query->startMs, query->endMs);
    for (const Job& job : application.jobs)
        add(job, job.submittedMs, job.completedMs);
}

std::int64_t sumOverState(const Batch& batch, std::int64_t OperatorState::*field)
{
    std::int64_t sum = unknown;
    for (const OperatorState& state : batch.state)
        sum = isKnown(state.*field) ? std::min(std::max<std::int64_t>(sum, 0) + state.*field, totalLimit) : sum;
    return sum;
}

} // namespace

bool StreamFacts::followsAtOnce(std::size_t position) const
{
    if (position == 0)
        return false;
    const Batch& before = batches()[position - 1];
    const std::int64_t slackMs = hasProgress ? 50 + before.durationMs / 50 : 1000 + before.durationMs / 10;
    return batches()[position].startMs - before.startMs - before.durationMs <= slackMs;
}

bool StreamFacts::isAtItsLimit() const
{
    constexpr std::size_t fewestBatches = 6;
    const std::span<const Batch> all = batches();
    // Without a trigger, the short batches of a steady source are equal too.
    if (all.size() <= fewestBatches || all.back().inputRows <= 0 || isKnown(all.back().backlog)
        || all.back().durationMs < 2000)
        return false;
    for (std::size_t at = all.size() - fewestBatches; at < all.size(); ++at) {
        if (!followsAtOnce(at) || all[at].inputRows != all.back().inputRows)
            return false;
    }
    return true;
}

std::vector<StreamFacts> streamFactsOf(const Application& application)
{
    std::vector<StreamFacts> streams;
    for (const auto& stream : application.streams) {
        StreamFacts& facts = streams.emplace_back(StreamFacts{.stream = stream});
        facts.triggerMs = inferTriggerMs(facts);
        // Stopping the application ends its streams with an error too.
        const std::string_view error = application.text.view(stream->error);
        facts.hasFailed = !error.empty() && !contains(error.substr(0, error.find('\n')), "SparkContext");
    }
    if (std::ranges::any_of(streams, [](const StreamFacts& facts) { return facts.batches().empty(); }))
        addSeenBatches(application, streams);
    if (!streams.empty())
        addUnfinishedBatches(application, streams);
    return streams;
}

bool ranMostlyStreams(const Application& application)
{
    if (application.streams.empty())
        return false;
    constexpr int fewestBatches = 4;
    int batchCount = 0;
    std::int64_t otherJobsMs = 0;
    const Job* first = nullptr;
    const Job* last = nullptr;
    for (const Job& job : application.jobs) {
        if (!isKnown(job.submittedMs))
            continue;
        if (!isKnown(job.stream)) {
            otherJobsMs += (isKnown(job.completedMs) ? job.completedMs : application.nowMs) - job.submittedMs;
            continue;
        }
        batchCount += !last || job.streamingBatchId != last->streamingBatchId ? 1 : 0;
        first = first ? first : &job;
        last = &job;
    }
    return first && batchCount >= fewestBatches && last->submittedMs - first->submittedMs > otherJobsMs;
}

double medianOver(std::span<const Batch> batches, std::int64_t Batch::*field)
{
    std::vector<std::int64_t> values;
    std::ranges::transform(batches, std::back_inserter(values), field);
    std::ranges::sort(values);
    return static_cast<double>(values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

Throughput throughputOf(std::span<const Batch> batches)
{
    if (batches.size() < 2)
        return {};
    // A batch holds the rows that arrived since the one before it began.
    double rows = 0;
    std::int64_t busyMs = 0;
    for (const Batch& batch : batches.subspan(1)) {
        if (!isKnown(batch.inputRows))
            return {};
        rows += static_cast<double>(batch.inputRows);
        busyMs += batch.durationMs;
    }
    return {rows * ratioOf(1000, batches.back().startMs - batches.front().startMs), rows * ratioOf(1000, busyMs)};
}

std::int64_t BatchWork::mainQueryId() const
{
    if (longestStage && isKnown(longestStage->queryId))
        return longestStage->queryId;
    return queries.empty() ? unknown : queries.back()->id;
}

BatchWork workOfBatch(const Application& application, int stream, std::int64_t batchId)
{
    BatchWork work;
    for (const auto& query : application.queries) {
        if (query->streamingBatchId == batchId && query->stream == stream)
            work.queries.push_back(query.get());
    }
    for (const Job& job : application.jobs) {
        if (job.streamingBatchId != batchId || job.stream != stream)
            continue;
        for (const int stageId : job.stageIds) {
            if (const Stage* stage = application.findStage({stageId, 0});
                stage && stage->ran() && stage->jobId == job.id)
                work.stages.push_back(stage);
        }
    }
    if (!work.stages.empty())
        work.longestStage = std::ranges::max(
            work.stages, {}, [&](const Stage* stage) { return stage->span(application.nowMs).durationMs(); });
    return work;
}

bool keepsState(std::string_view operatorName)
{
    return contains(operatorName, "StateStoreSave") || contains(operatorName, "WithState")
        || operatorName.starts_with("StreamingDeduplicate") || operatorName == "StreamingSymmetricHashJoin"
        || operatorName == "StreamingGlobalLimit";
}

std::int64_t stateRowsOf(const Batch& batch)
{
    return sumOverState(batch, &OperatorState::totalRows);
}

std::int64_t stateBytesOf(const Batch& batch)
{
    return sumOverState(batch, &OperatorState::memoryBytes);
}

const char* batchPhaseName(BatchPhase phase)
{
    constexpr std::array names{"latestOffset", "walCommit", "getBatch", "queryPlanning", "addBatch", "commitOffsets"};
    return names[static_cast<std::size_t>(phase)];
}

QString streamSummary(const StreamFacts& facts)
{
    const std::span<const Batch> batches = facts.batches();
    if (batches.empty())
        return "No batch has ended.";
    const std::int64_t medianMs = std::llround(medianOver(batches, &Batch::durationMs));
    QString text = batches.size() == 1 ? "The only batch took " + formatDuration(medianMs) + '.'
                                       : "Of " + formatCount(std::ssize(batches)) + " batches, the median took "
            + formatDuration(medianMs) + " and the last " + formatDuration(batches.back().durationMs) + '.';
    if (isKnown(facts.triggerMs)) {
        const auto late =
            std::ranges::count_if(batches, [&](const Batch& batch) { return batch.durationMs > facts.triggerMs; });
        text += " The trigger is " + formatDuration(facts.triggerMs) + ", and "
            + (late == 0 ? QString("no batch") : formatCount(late) + " of them") + " took longer.";
    }
    if (facts.unfinished && facts.unfinished->durationMs > 2 * std::max(batches.back().durationMs, facts.triggerMs))
        text += " Batch " + QString::number(facts.unfinished->id) + " had not ended after "
            + formatDuration(facts.unfinished->durationMs) + '.';
    if (facts.hasFailed)
        text += " The stream then failed.";
    if (facts.hasProgress && !isKnown(facts.triggerMs))
        text += " The log does not show its trigger.";
    return sentences({text, facts.hasProgress ? "" : "Only an event log with progress events has their phases."});
}

} // namespace skewscope
