#include "model/analysis/running/timeleft.h"

#include "model/analysis/analysis.h"
#include "model/analysis/running/stageforecast.h"
#include "model/core/sorted.h"
#include "model/plan/operators.h"

namespace skewscope {
namespace {

/// By how much the same work differs from run to run. The first run also warms the JVM up.
constexpr Bounds repeatFactor{0.6, 1.3};

/// The latest finished stages that did the same work from the same line, the latest first.
std::vector<const StageAnalysis*> repeatsOf(const Analysis& analysis, const StageAnalysis& running)
{
    constexpr std::size_t mostLookedAt = 2000;
    constexpr std::size_t mostRepeats = 3;
    std::vector<const StageAnalysis*> repeats;
    const Stage& own = *running.stage;
    for (std::size_t back = 1; back <= std::min(analysis.stages.size(), mostLookedAt); ++back) {
        const StageAnalysis& other = *analysis.stages[analysis.stages.size() - back];
        const Stage& stage = *other.stage;
        if (other.label->shape == running.label->shape && stage.name == own.name && stage.details == own.details
            && stage.numTasks == own.numTasks && stage.status == StageStatus::Complete && stage.key.attempt == 0
            && stage.jobId != own.jobId && (!isKnown(own.queryId) || stage.queryId != own.queryId)
            && repeats.size() < mostRepeats)
            repeats.push_back(&other);
    }
    return repeats;
}

/// For a stage whose own tasks tell nothing yet. One repeat may be alike by chance, unless the size of its input is
/// known.
void forecastFromRepeats(const Analysis& analysis, const StageAnalysis& running,
                         const std::vector<const StageAnalysis*>& repeats, StageTimeLeft& left)
{
    const TimeMs nowMs = analysis.application->nowMs;
    const std::optional<Volume> input = analysis.graph.inputOf(*running.stage, running.plan);
    if (repeats.empty() || (repeats.size() == 1 && !input))
        return;
    Bounds totalMs{std::numeric_limits<double>::max(), 0};
    for (const StageAnalysis* repeat : repeats) {
        const double growth = input ? ratioOf(input->records, repeat->stage->totals[Metric::ShuffleReadRecords]) : 1;
        const auto ms = static_cast<double>(repeat->stage->span(nowMs).durationMs());
        totalMs = {std::min(totalMs.low, ms * std::min(growth, 1.0)),
                   std::max(totalMs.high, ms * std::max(growth, 1.0))};
    }
    // The batches of a stream that falls behind grow from each to the next.
    if (repeats.size() > 1)
        totalMs.high *= std::max(
            1.0, ratioOf(repeats[0]->stage->span(nowMs).durationMs(), repeats[1]->stage->span(nowMs).durationMs()));
    const auto elapsedMs = static_cast<double>(running.stage->span(nowMs).durationMs());
    if (elapsedMs > 1.1 * totalMs.high)
        return;
    left.range = rangeOf(
        {std::max(0.0, repeatFactor.low * totalMs.low - elapsedMs), repeatFactor.high * totalMs.high - elapsedMs});
    left.earlierStage = repeats.front()->stage->key;
}

/// A stage that writes a shuffle has a reader to come, even where AQE has not submitted that yet.
bool hasLaterStage(const Application& application, const StageAnalysis& running)
{
    const Job* job = application.findJob(running.stage->jobId);
    const auto isPending = [&](int id) {
        const Stage* stage = application.findStage({id, 0});
        return id > running.stage->key.id && (!stage || stage->status == StageStatus::Pending);
    };
    return isKnown(running.plan.writtenExchange) || running.stage->totals[Metric::ShuffleWriteBytes] > 0
        || (job && std::ranges::any_of(job->stageIds, isPending));
}

/// What a query takes once one of its stages has ended.
struct RestOfQuery {
    TimeRange range; ///< open at its top where nothing tells
    bool hasStages = false;
    std::int64_t earlierQueryId = unknown;
};

/// It grows with the input, or may not. How much longer this stage takes than it did tells how the input has grown.
std::optional<RestOfQuery> restByRepeat(const Application& application, const Stage& running, const Stage& repeat,
                                        const TimeRange& left)
{
    const Query* own = application.findQuery(running.queryId);
    const Query* earlier = application.findQuery(repeat.queryId);
    if (!own || !earlier || earlier->endMs < repeat.completedMs || earlier->error != TextId::None
        || earlier->details != own->details || earlier->description != own->description)
        return std::nullopt;
    const std::int64_t restMs = earlier->endMs - repeat.completedMs;
    const double growth = ratioOf(running.span(application.nowMs).durationMs() + (left.leastMs + left.mostMs) / 2,
                                  repeat.span(application.nowMs).durationMs());
    return RestOfQuery{{scaled(restMs, repeatFactor.low * std::min(growth, 1.0)),
                        scaled(restMs, repeatFactor.high * std::max(growth, 1.0))},
                       true,
                       earlier->id};
}

/// Where the plan only goes on to merge a small result, as that of count() does.
std::optional<RestOfQuery> restByPlan(const Application& application, const StageAnalysis& running)
{
    using enum OperatorKind;
    constexpr std::int64_t smallBytes = 8 * mebibyte;
    constexpr std::int64_t smallStageMs = 3000;
    const Stage& stage = *running.stage;
    const int exchange = running.plan.writtenExchange;
    if (!isKnown(exchange) || stage.numCompleteTasks == 0
        || scaled(stage.totals[Metric::ShuffleWriteBytes], ratioOf(stage.numTasks, stage.numCompleteTasks))
            > smallBytes)
        return std::nullopt;
    const PlanReader reader(*running.plan.plan, application.text);
    RestOfQuery rest{{0, smallStageMs}, true};
    bool aggregates = false;
    for (int node = reader[exchange].parent; isKnown(node); node = reader[node].parent) {
        const OperatorKind kind = reader.kind(node);
        if (kind != Aggregate && kind != Wrapper && kind != ShuffleRead && kind != Shuffle && kind != Sort
            && kind != Write)
            return std::nullopt;
        aggregates = aggregates || kind == Aggregate;
        rest.range.mostMs += kind == Shuffle || kind == Write ? smallStageMs : 0;
    }
    return aggregates ? std::optional(rest) : std::nullopt;
}

RestOfQuery restOfQuery(const Application& application, const StageAnalysis& running,
                        const std::vector<const StageAnalysis*>& repeats, const StageTimeLeft& left)
{
    if (!hasLaterStage(application, running))
        return {{0, 0}};
    std::optional<RestOfQuery> rest;
    if (!repeats.empty() && left.range && isKnown(left.range->mostMs))
        rest = restByRepeat(application, *running.stage, *repeats.front()->stage, *left.range);
    return rest ? *rest : restByPlan(application, running).value_or(RestOfQuery{.hasStages = true});
}

void addToQuery(QueryTimeLeft& query, const StageTimeLeft& stage, bool isFirst, const RestOfQuery& rest)
{
    const bool wasBounded = isFirst || (query.range && isKnown(query.range->mostMs));
    const bool isBounded = wasBounded && isKnown(rest.range.mostMs) && stage.range && isKnown(stage.range->mostMs);
    query.hasLaterStages |= rest.hasStages;
    query.earlierQueryId = std::max(query.earlierQueryId, rest.earlierQueryId);
    if (!query.range && !stage.range)
        return;
    const TimeRange before = query.range.value_or(TimeRange());
    const TimeRange own = stage.range.value_or(TimeRange());
    query.range = {std::max(before.leastMs, own.leastMs + rest.range.leastMs),
                   isBounded ? std::max(before.mostMs, own.mostMs + rest.range.mostMs) : unknown};
}

} // namespace

const StageTimeLeft* TimeLeft::findStage(StageKey key) const
{
    return findSorted(stages, key, &StageTimeLeft::stage);
}

const QueryTimeLeft* TimeLeft::findQuery(std::int64_t id) const
{
    const auto found = std::ranges::find(queries, id, &QueryTimeLeft::queryId);
    return found == queries.end() ? nullptr : &*found;
}

TimeLeft timeLeftOf(const Analysis& analysis)
{
    constexpr std::size_t mostStages = 200; // each looks at all others
    std::vector<const StageAnalysis*> running;
    for (const auto& stage : analysis.stages) {
        if (stage->stage->isRunning() && !analysis.application->info.completed && running.size() < mostStages)
            running.push_back(stage.get());
    }
    std::vector<StageForecast> forecasts;
    forecasts.reserve(running.size());
    for (const StageAnalysis* stage : running)
        forecasts.emplace_back(analysis, *stage);

    TimeLeft left;
    for (std::size_t own = 0; own < running.size(); ++own) {
        // Spark gives free slots to the stage that came first.
        StageTimeLeft& stage = left.stages.emplace_back(forecasts[own].timeLeft([&](double limitMs) {
            double sumMs = 0;
            for (std::size_t other = 0; other < running.size(); ++other)
                sumMs += other == own ? 0 : forecasts[other].workMs(other < own, limitMs);
            return sumMs;
        }));
        const std::vector<const StageAnalysis*> repeats = repeatsOf(analysis, *running[own]);
        if (!stage.range)
            forecastFromRepeats(analysis, *running[own], repeats, stage);
        if (!isKnown(stage.queryId))
            continue;
        const bool isFirst = !left.findQuery(stage.queryId);
        if (isFirst)
            left.queries.push_back({stage.queryId});
        addToQuery(*std::ranges::find(left.queries, stage.queryId, &QueryTimeLeft::queryId), stage, isFirst,
                   restOfQuery(*analysis.application, *running[own], repeats, stage));
    }
    return left;
}

} // namespace skewscope
