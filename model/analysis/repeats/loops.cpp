#include "model/analysis/repeats/loops.h"

#include "model/plan/callsite.h"
#include "model/plan/condition.h"
#include "model/plan/stagelabel.h"

#include <QHash>

#include <cmath>
#include <map>
#include <unordered_map>

namespace skewscope {
namespace {

using Varying = Loop::Varying;

constexpr std::size_t examinedActions = 6;
constexpr std::size_t pricedActions = 24;
constexpr std::int64_t longestOpeningMs = 3000;
/// What it takes to start a task, and to compile a query's code on each slot.
constexpr double taskStartMs = 50;
constexpr double compilingMs = 100;

bool opensTable(const Application& application, const Stage& stage)
{
    const std::string_view name = application.text.view(stage.name);
    const bool isOfReader = name.starts_with("parquet at") || name.starts_with("orc at") || name.starts_with("load at");
    return listsFiles(application, stage)
        || (isOfReader && stage.totals[Metric::InputBytes] <= 0 && stage.totals[Metric::OutputBytes] <= 0);
}

/// In the order in which they began.
std::vector<LoopAction> actionsOf(const Analysis& analysis)
{
    const Application& application = *analysis.application;
    std::vector<LoopAction> actions;
    std::unordered_map<std::int64_t, std::size_t> positions; // by a query's id, or by the complement of a job's
    std::vector<const StageAnalysis*> openingStages;
    for (const auto& facts : analysis.stages) {
        const Job* job = application.findJob(facts->stage->jobId);
        const Query* query = application.findQuery(facts->stage->queryId);
        if (!job || isKnown(job->streamingBatchId) || (!query && isKnown(job->queryId)))
            continue;
        const TimeSpan span =
            query ? TimeSpan{query->startMs, query->endMs} : TimeSpan{job->submittedMs, job->completedMs};
        if (!isKnown(span.startMs) || !isKnown(span.endMs))
            continue;
        if (!query && opensTable(application, *facts->stage)) {
            openingStages.push_back(facts.get());
            continue;
        }
        const auto [entry, isNew] = positions.try_emplace(query ? query->id : ~job->id, actions.size());
        if (isNew) {
            // What opens a table before the loop is no part of it, and may lie far back.
            std::erase_if(openingStages, [&](const StageAnalysis* each) {
                return each->stage->completedMs < span.startMs - longestOpeningMs;
            });
            const TimeMs startMs =
                openingStages.empty() ? span.startMs : openingStages.front()->stage->span(span.startMs).startMs;
            actions.push_back({.query = query,
                               .span = hullOf(span, {startMs, startMs}),
                               .openingStages = std::exchange(openingStages, {})});
        }
        actions[entry->second].stages.push_back(facts.get());
    }
    const auto startOf = [](const LoopAction& action) { return action.span.startMs; };
    if (!std::ranges::is_sorted(actions, {}, startOf))
        std::ranges::stable_sort(actions, {}, startOf);
    TimeMs endMs = actions.empty() ? 0 : actions.front().span.startMs;
    for (LoopAction& action : actions) {
        action.previousEndMs = std::min(endMs, action.span.startMs);
        endMs = std::max(endMs, action.span.endMs);
    }
    return actions;
}

/// Without those that AQE adds or leaves out from one run of a query to the next.
std::vector<int> operatorsIn(const PlanReader& plan)
{
    std::vector<int> nodes;
    for (int node = 0; node < std::ssize(plan.plan().nodes); ++node) {
        if (const OperatorKind kind = plan.kind(node);
            kind != OperatorKind::Wrapper && kind != OperatorKind::ShuffleRead)
            nodes.push_back(node);
    }
    return nodes;
}

/// By how much the first number in which two expressions differ has changed. 0 where they first differ in a word.
double stepBetween(std::string_view before, std::string_view after)
{
    const QString first = readable(before);
    const QString second = readable(after);
    const auto isOfNumber = [](QChar character) {
        return character.isDigit() || character == u'.' || character == u'-';
    };
    qsizetype start = std::ranges::mismatch(first, second).in1 - first.begin();
    while (start > 0 && isOfNumber(first[start - 1]))
        --start;
    const auto numberIn = [&](const QString& text) {
        const QStringView rest = QStringView(text).mid(start);
        return rest.first(std::ranges::find_if_not(rest, isOfNumber) - rest.begin()).toDouble();
    };
    return numberIn(second) - numberIn(first);
}

Fingerprint columnsFingerprint(std::string_view expression)
{
    Fingerprint sum = 0;
    for (const std::string_view attribute : attributesOf(expression))
        sum += fingerprintOf(attribute);
    return sum;
}

/// How a query differs from the one before it in a loop.
struct Variation {
    std::optional<Varying> varying;
    int node = unknown;
    Expressions conditions;
    int direction = 0;            ///< in which the bound of a range moved
    double step = 0;              ///< by which a literal moved
    bool cannotBeBatched = false; ///< it may need the earlier result, or it reads a table with other columns

    void note(Varying kind, int where)
    {
        if (!varying || kind < *varying) {
            varying = kind;
            node = where;
        }
    }

    void compare(const Expressions& before, const Expressions& after, int where)
    {
        for (std::size_t position = 0; position < std::min(before.size(), after.size()); ++position) {
            const std::string_view text = after[position];
            if (fingerprintOf(before[position]) == fingerprintOf(text))
                continue;
            if (columnsFingerprint(before[position]) != columnsFingerprint(text)) {
                note(Varying::Column, where);
                continue;
            }
            note(Varying::Value, where);
            conditions.push_back(text);
            const Predicate old = splitPredicate(before[position]);
            const Predicate now = splitPredicate(text);
            if (now.isInequality())
                direction = std::pair(old.right.size(), old.right) < std::pair(now.right.size(), now.right) ? 1 : -1;
            // The frontier of a graph search is a list of changing length.
            if (now.sign.starts_with("IN") && std::ranges::count(old.right, ',') != std::ranges::count(now.right, ','))
                cannotBeBatched = true;
        }
    }
};

/// Whether any query from the first up to the second wrote to a place that the second reads.
bool wroteTo(const Application& application, const Query& first, const Query& second, std::string_view location)
{
    constexpr std::int64_t mostQueriesBetween = 50;
    const std::string path = std::string(firstPathOf(location)) + ',';
    for (std::int64_t id = first.id; id < std::min(second.id, first.id + mostQueriesBetween) && path.size() > 1; ++id) {
        const Query* query = application.findQuery(id);
        for (int node = 0; query && node < std::ssize(query->plan.nodes); ++node) {
            const PlanReader plan(query->plan, application.text);
            if (plan.kind(node) == OperatorKind::Write && contains(plan.description(node), path))
                return true;
        }
    }
    return contains(location, "_delta_log") || contains(location, "DeltaLog");
}

Variation variationOf(const Application& application, const Query& first, const Query& second)
{
    const PlanReader before(first.plan, application.text);
    const PlanReader after(second.plan, application.text);
    const std::vector<int> oldNodes = operatorsIn(before);
    const std::vector<int> nodes = operatorsIn(after);
    const auto scanCount = std::ranges::count(nodes, OperatorKind::Scan, [&](int node) { return after.kind(node); });
    Variation variation;
    for (std::size_t position = 0; position < std::min(nodes.size(), oldNodes.size()); ++position) {
        const int old = oldNodes[position];
        const int node = nodes[position];
        const OperatorKind kind = after.kind(node);
        const std::string_view text = after.description(node);
        if (kind == OperatorKind::Scan && !locationOf(after, node).empty()) {
            variation.compare(partitionFiltersOf(before, old), partitionFiltersOf(after, node), node);
            if (locationOf(before, old) != locationOf(after, node)) {
                variation.note(Varying::Path, node);
                variation.cannotBeBatched |= columnsFingerprint(enclosedBy(before.description(old), "["))
                    != columnsFingerprint(enclosedBy(text, "["));
            }
            variation.cannotBeBatched |= wroteTo(application, first, second, locationOf(after, node));
        } else if (kind == OperatorKind::Scan && scanFingerprint(before, old) != scanFingerprint(after, node)) {
            const bool isFromDriver = contains(text, "ExistingRDD") || contains(text, "LocalTableScan");
            const bool isInsert = scanCount == 1 && after.kind(nodes.front()) == OperatorKind::Write;
            variation.note(isFromDriver ? Varying::Rows : Varying::Value, node);
            variation.cannotBeBatched |= isFromDriver && !isInsert;
            // A database gets its filters as "*EqualTo(depot,7)".
            const Expressions oldFilters = splitList(enclosedBy(before.description(old), "PushedFilters: ["));
            for (const std::string_view filter : splitList(enclosedBy(text, "PushedFilters: ["))) {
                if (std::ranges::count(oldFilters, filter) == 0)
                    variation.conditions.push_back(filter);
            }
        } else if (kind == OperatorKind::Filter || kind == OperatorKind::Project || kind == OperatorKind::Aggregate) {
            if (fingerprintOf(before.description(old)) == fingerprintOf(text))
                continue;
            variation.cannotBeBatched |= holdsComputedNumber(text);
            if (kind == OperatorKind::Filter)
                variation.compare(writtenConditionsOf(before, old), writtenConditionsOf(after, node), node);
            const bool hasSameColumns = columnsFingerprint(before.description(old)) == columnsFingerprint(text);
            if (!hasSameColumns && !contains(text, " AS "))
                variation.note(Varying::Column, node);
            if (hasSameColumns && kind != OperatorKind::Filter && !variation.varying) {
                variation.note(Varying::Literal, node);
                variation.step = stepBetween(before.description(old), text);
            }
        }
    }
    return variation;
}

/// Fills in what varies. False where nothing does, or where one query could not replace them.
bool examineQueries(const Application& application, Loop& loop)
{
    std::size_t variedCount = 0;
    int direction = 0;
    double step = 0;
    const std::size_t count = std::min(examinedActions, loop.actions.size());
    for (std::size_t position = 1; position < count; ++position) {
        const Variation variation =
            variationOf(application, *loop.actions[position - 1].query, *loop.actions[position].query);
        // A bound that goes up and down is a search.
        if (variation.cannotBeBatched || variation.direction * direction < 0)
            return false;
        direction = variation.direction == 0 ? direction : variation.direction;
        // Numbers that do not move in even steps may be results of the query before, or seeds.
        const bool isUneven = position > 1 && std::abs(variation.step - step) > std::abs(step) / 1000;
        if (variation.varying == Varying::Literal && isUneven)
            return false;
        step = variation.step;
        if (variation.varying && variedCount++ == 0)
            loop.varying = *variation.varying;
        if (position == 1)
            loop.node = variation.node;
    }
    // The value of an outer loop changes only now and then.
    for (const std::size_t position : {std::size_t{0}, loop.actions.size() / 2, loop.actions.size() - 1}) {
        for (const std::string_view condition :
             variationOf(application, *loop.actions[position].query, *loop.actions[1].query).conditions) {
            if (std::ranges::count(loop.conditions, condition) == 0)
                loop.conditions.push_back(condition);
        }
    }
    const auto holdsCache = [](const StageAnalysis* stage) {
        return std::ranges::any_of(stage->stage->rdds, &RddInfo::isPersisted);
    };
    return 2 * variedCount >= count
        && (loop.varying != Varying::Rows || std::ranges::none_of(loop.actions[1].stages, holdsCache));
}

/// A closure shows no values. So only the jobs that filter or look something up count, and not those that sum up a
/// gradient.
bool examineJobs(const Application& application, const Loop& loop)
{
    constexpr std::int64_t longestJobMs = 3000;
    const LoopAction& action = loop.actions[loop.actions.size() / 2];
    const Stage& stage = *action.stages.back()->stage;
    const std::string_view name = application.text.view(stage.name);

    const bool looksUp =
        std::ranges::any_of(std::array{"count at", "collect at", "lookup at", "first at", "take at", "saveAs"},
                            [&](const char* start) { return name.starts_with(start); });
    const bool isNewEachTime =
        lastRddOf(stage) != lastRddOf(*loop.actions.front().stages.back()->stage) || name.starts_with("lookup");
    const int firstJobsLastRdd = lastRddOf(*loop.actions.front().stages.back()->stage);
    const bool filtersAnew = std::ranges::any_of(action.stages.front()->stage->rdds, [&](const RddInfo& rdd) {
        return rdd.id > firstJobsLastRdd && application.text.view(rdd.scope) == "filter";
    });
    return (filtersAnew || (looksUp && isNewEachTime && action.stages.size() == 1))
        && action.span.durationMs() <= longestJobMs && !isOfAlgorithmLibrary(application, stage);
}

/// From a sample of the actions, each beside the one before it.
void priceOwnWork(const Analysis& analysis, Loop& loop)
{
    const std::size_t stride = loop.actions.size() / pricedActions + 1;
    double sampledMs = 0;
    double sampledOwnMs = 0;
    double sampledWallMs = 0;
    double sampledOwnWallMs = 0;
    const auto wallMsOf = [&](const StageAnalysis& stage) {
        return static_cast<double>(analysis.schedule.findStage(stage.stage->key)->wallMs);
    };
    // The second action would stand for too many others, while the JVM is still cold.
    for (std::size_t position = stride; position < loop.actions.size(); position += stride) {
        const std::vector<const StageAnalysis*>& stages = loop.actions[position].stages;
        const std::vector<const StageAnalysis*>& earlier = loop.actions[position - 1].stages;
        for (std::size_t at = 0; at < stages.size(); ++at) {
            const StageAnalysis& stage = *stages[at];
            const double taskMs = taskMsOf(analysis, stage);
            const int taskCount = stage.stage->numTasks;
            double ownMs = taskMs - taskStartMs * taskCount - compilingMs * std::min(taskCount, stage.capacity.count);
            const std::vector<Pass> passes = passesOf(analysis, stage, {});
            const std::vector<Pass> before =
                at < earlier.size() ? passesOf(analysis, *earlier[at], {}) : std::vector<Pass>();
            if (passes.size() == 1 && before.size() == 1 && passes.front().source != 0) {
                if (const std::optional<Overlap> overlap = overlapOf(before.front(), passes.front())) {
                    ownMs = std::min(ownMs, overlap->ownMs);
                    loop.rereadsInput = true;
                }
            }
            sampledMs += taskMs;
            sampledOwnMs += std::max(0.0, ownMs);
            sampledWallMs += wallMsOf(stage);
            sampledOwnWallMs += wallMsOf(stage) * std::max(0.0, ownMs) / std::max(1.0, taskMs);
        }
    }
    for (std::size_t position = 1; position < loop.actions.size(); ++position) {
        for (const StageAnalysis* stage : loop.actions[position].stages) {
            loop.ownWorkMs += taskMsOf(analysis, *stage) * sampledOwnMs / std::max(1.0, sampledMs);
            loop.ownWallMs += wallMsOf(*stage) * sampledOwnWallMs / std::max(1.0, sampledWallMs);
        }
    }
}

} // namespace

std::vector<Loop> loopsOf(const Analysis& analysis, std::size_t fewestActions)
{
    const Application& application = *analysis.application;
    const TextPool& text = application.text;
    // Java names a call from Python in another way after its first few times, so the call site is taken as it is shown.
    std::map<std::pair<TextId, TextId>, Fingerprint> lines;
    const auto lineOf = [&](TextId shortForm, TextId stack) {
        const auto [entry, isNew] = lines.try_emplace({shortForm, stack});
        if (isNew) {
            const CallSite site = callSiteOf(text.view(shortForm), text.view(stack));
            entry->second = qHash(site.action + site.place, 0);
        }
        return entry->second;
    };

    std::vector<Loop> loops;
    std::unordered_map<Fingerprint, std::size_t> positions;
    for (LoopAction& action : actionsOf(analysis)) {
        const Stage& stage = *action.stages.back()->stage;
        Fingerprint key =
            action.query ? lineOf(action.query->callSite, action.query->details) : lineOf(stage.name, stage.details);
        if (action.query) {
            for (const int node : operatorsIn(PlanReader(action.query->plan, text)))
                key = combined(key, static_cast<Fingerprint>(action.query->plan.nodes[node].name));
        } else if (const Stage& reader = *action.stages.front()->stage; !reader.rdds.empty()) {
            key = combined(combined(key, static_cast<Fingerprint>(firstRddOf(reader)->id)), reader.rdds.size());
        }
        const auto [entry, isNew] = positions.try_emplace(combined(key, action.query != nullptr), loops.size());
        (isNew ? loops.emplace_back() : loops[entry->second]).actions.push_back(std::move(action));
    }
    std::vector<Loop> independent;
    for (Loop& loop : loops) {
        if (loop.actions.size() < std::max<std::size_t>(2, fewestActions))
            continue;
        const bool isOfQueries = loop.actions.front().query != nullptr;
        if (!(isOfQueries ? examineQueries(application, loop) : examineJobs(application, loop)))
            continue;
        if (isOfQueries)
            priceOwnWork(analysis, loop);
        independent.push_back(std::move(loop));
    }
    return independent;
}

} // namespace skewscope
