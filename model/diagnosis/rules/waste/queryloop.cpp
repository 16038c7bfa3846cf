#include "model/analysis/repeats/loops.h"
#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/fixes/sqltext.h"
#include "model/diagnosis/rules/waste/needlesswork.h"
#include "model/plan/condition.h"
#include "model/plan/lineage.h"

namespace skewscope {
namespace {

using Varying = Loop::Varying;

constexpr Cause queryLoopCause{.name = "query-loop", .label = "query loop", .addsTasks = true, .endsRepeats = true};
constexpr std::size_t fewestQueries = 20;
constexpr std::size_t fewestQueriesOverSameRows = 10;
/// Where one query would take over half as long, the loop's queries are not small, and there is little to batch.
constexpr double mostKeptShare = 0.5;
constexpr std::int64_t longestShortQueryMs = 5000;
/// In a longer pause between two queries, the driver does something that one query would not spare it.
constexpr std::int64_t longestOverheadMs = 3000;

/// A filtered table under one aggregate, which is the query whose loop a GROUP BY replaces.
struct SimpleAggregate {
    QString table;
    QStringList conditions; ///< all but the varying ones
    QStringList keys;
    QStringList functions;
};

std::optional<SimpleAggregate> simpleAggregateOf(const PlanReader& plan, const Expressions& varying)
{
    SimpleAggregate query;
    std::vector<int> aggregates;
    Expressions conditions;
    int node = 0;
    for (; isKnown(node); node = plan.inputOf(node)) {
        const OperatorKind kind = plan.kind(node);
        const Expressions own =
            kind == OperatorKind::Filter ? writtenConditionsOf(plan, node) : partitionFiltersOf(plan, node);
        conditions.insert(conditions.end(), own.begin(), own.end());
        if (kind == OperatorKind::Scan || kind == OperatorKind::CacheScan)
            break;
        if (kind == OperatorKind::Aggregate)
            aggregates.push_back(node);
        const bool passesRowsOn = kind == OperatorKind::Wrapper || kind == OperatorKind::Shuffle
            || kind == OperatorKind::ShuffleRead
            || (kind == OperatorKind::Project && !contains(plan.description(node), " AS "))
            || (kind == OperatorKind::Filter && aggregates.size() == 2);
        if (!passesRowsOn && kind != OperatorKind::Aggregate)
            return std::nullopt;
    }
    if (!isKnown(node) || aggregates.size() != 2)
        return std::nullopt;
    query.table = plan.kind(node) == OperatorKind::Scan ? tableOf(plan, node) : QString();
    for (const std::string_view condition : conditions) {
        const std::optional<QString> spelled =
            std::ranges::count(varying, condition) > 0 ? QString() : sql::fromPlan(condition);
        if (!spelled)
            return std::nullopt;
        if (!spelled->isEmpty())
            query.conditions += sql::condition(*spelled);
    }
    const GroupingInfo grouping = plan.grouping(aggregates.front());
    for (const std::string_view key : grouping.keys) {
        if (!isAttribute(key) || key.starts_with('_'))
            return std::nullopt;
        query.keys += sql::name(readable(key));
    }
    for (const std::string_view call : grouping.functions) {
        const std::string_view name = call.substr(0, call.find('('));
        const std::string_view argument = enclosedBy(call, "(");
        if (!contains(" count sum min max avg ", ' ' + std::string(name) + ' ')
            || (argument != "1" && !isAttribute(argument)) || contains(argument, "("))
            return std::nullopt;
        query.functions += toQString(name) + '(' + (argument == "1" ? "1" : sql::name(readable(argument))) + ')';
    }
    return query.functions.isEmpty() ? std::nullopt : std::optional(query);
}

struct QueryLoopEvidence : Evidence {
    Varying varying = Varying::Hidden;
    Expressions conditions; ///< those that vary
    bool rereadsInput = false;
    std::int64_t actionCount = 0;
    std::int64_t loopMs = 0;
    std::int64_t driverMs = 0; ///< the part of it in which no task ran

    QString noun() const { return varying == Varying::Hidden ? "jobs" : "queries"; }

    QString column() const
    {
        QStringList columns;
        for (const std::string_view condition : conditions) {
            const bool isPushed = !contains(condition, "#");
            columns += isPushed ? QStringList{toQString(enclosedBy(condition, "(")).section(u',', 0, 0)}
                                : columnsOf(attributesOf(condition));
        }
        columns.removeDuplicates();
        return listInWords(columns);
    }

    QString table(const FindingContext& context) const
    {
        return context.query ? listInWords(tablesBelow(PlanReader(context.query->plan, context.application.text), 0, 2))
                             : inputNameOf(context.application, *context.stage, unknown);
    }

    /// "value of depot". Empty where the log does not show it.
    QString whatVaries() const
    {
        const std::array<QString, 6> words{"value of " + (column().isEmpty() ? "a filter" : column()),
                                           "column",
                                           "path",
                                           "batch of rows",
                                           "value in an expression",
                                           ""};
        return words[static_cast<std::size_t>(varying)];
    }

    QString headline(const FindingContext& context) const override
    {
        const QString name = varying == Varying::Path ? QString() : table(context);
        return "A loop" + atPlaceOf(context.application, *context.stage->stage) + " ran " + formatCount(actionCount)
            + ' ' + noun() + (name.isEmpty() ? "" : " on " + name)
            + (varying == Varying::Hidden ? "" : ", one for each " + whatVaries()) + '.';
    }

    Fix batchFix(const FindingContext& context) const
    {
        const QString key = column().isEmpty() ? "the column that varies" : column();
        const std::array<QString, 6> advice{
            "Drop the loop's filter, and group by " + key
                + " instead. To write a folder for each value, use partitionBy.",
            "Put the expressions for all columns into one agg or select, so that the table is read once.",
            "Give the reader all paths at once, or their parent folder. input_file_name() tells the rows apart.",
            "Collect the rows on the driver, and write them all at once.",
            "Put the expressions for all values into one agg or select, so that the table is read once.",
            "Key the RDD by what the loop varies, and get all answers from one countByKey, reduceByKey or join."};
        Fix fix{.name = "batch-queries",
                .title = varying == Varying::Hidden ? "Run one job in place of the loop"
                                                    : "Run one query in place of the loop",
                .advice = advice[static_cast<std::size_t>(varying)]};
        QStringList keys;
        for (const std::string_view condition : conditions) {
            const Predicate predicate = splitPredicate(condition);
            if (predicate.sign != "=" || !isAttribute(predicate.left))
                return fix;
            keys += sql::name(readable(predicate.left));
        }
        if (keys.isEmpty())
            return fix;
        const auto query = simpleAggregateOf(PlanReader(context.query->plan, context.application.text), conditions);
        if (!query)
            return fix;

        fix.advice = "This gives the answers for every " + key
            + " at once, so keep the rows for the values that you need. " + "A value without rows gets no row.";
        keys += query->keys;
        Snippet snippet("all_at_once");
        Step step{snippet.addParameter(query->table, "df")};
        step.sqlClauses = QStringList{"SELECT " + (keys + query->functions).join(", "), "FROM " + step.source.view};
        if (!query->conditions.isEmpty()) {
            step.calls += MethodCall{"where", {Argument::string(query->conditions.join(" AND "))}};
            step.sqlClauses += "WHERE " + query->conditions.join(" AND ");
        }
        step.calls += MethodCall{"groupBy", Argument::strings(keys)};
        step.calls += MethodCall{"agg", {}};
        std::ranges::transform(query->functions, std::back_inserter(step.calls.back().arguments), Argument::expression);
        step.sqlClauses += "GROUP BY " + keys.join(", ");
        snippet.finish(step, fix);
        return fix;
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        QString difference = "Their plans have the same operators, and none reads what another wrote.";
        if (varying == Varying::Hidden)
            difference = "The log does not show an RDD's function. If each job needs the result of the one before, "
                         "keep the loop.";
        else if (!conditions.empty())
            difference += " One of them filters by " + shortened(readable(conditions.front()), 80) + '.';
        explanation.steps = {
            {.question = "Did one line run many " + noun() + '?',
             .answer = "Yes, " + formatCount(actionCount),
             .evidence = "They took " + formatDuration(loopMs) + " in all, or " + formatDuration(loopMs / actionCount)
                 + " each."},
            {.question = "How do they differ?",
             .answer = varying == Varying::Hidden ? "Cannot tell" : "In the " + whatVaries(),
             .evidence = difference},
            {.question = "Where did their time go?",
             .answer = rereadsInput && 2 * driverMs < loopMs ? "To reading the same rows again" : "To starting them",
             .evidence = sentences({"For " + formatDuration(driverMs)
                                        + " no task ran, while the driver planned and started the " + noun() + '.',
                                    rereadsInput ? "Each of them read the same input." : ""})}};
        explanation.fixes = {batchFix(context)};
    }
};

const StageAnalysis& longestStageOf(const Analysis& analysis, const LoopAction& action)
{
    return **std::ranges::max_element(action.stages, {},
                                      [&](const StageAnalysis* stage) { return taskMsOf(analysis, *stage); });
}

/// The first action stays, and takes on the work of the others that is their own.
std::optional<Finding> findingOfLoop(const Analysis& analysis, const Loop& loop)
{
    if (loop.actions.size() < fewestQueries && !loop.rereadsInput)
        return std::nullopt;
    auto evidence = std::make_shared<QueryLoopEvidence>();
    Change change;
    TimeSpans spans;
    for (const LoopAction& action : loop.actions) {
        const bool isFirst = spans.empty();
        const bool pausedLong = action.span.startMs - action.previousEndMs > longestOverheadMs;
        spans.push_back({isFirst || pausedLong ? action.span.startMs : action.previousEndMs, action.span.endMs});
        if (!isFirst)
            change.shortenGaps(spans.back());
        for (const auto* stages : {&action.openingStages, &action.stages}) {
            for (const StageAnalysis* stage : *stages) {
                evidence->driverMs -= analysis.schedule.findStage(stage->stage->key)->wallMs;
                if (!isFirst)
                    change.dropStage(stage->stage->key);
            }
        }
    }
    evidence->loopMs = totalMs(united(std::move(spans)));
    evidence->driverMs = std::max<std::int64_t>(0, evidence->driverMs + evidence->loopMs);
    const StageAnalysis& first = longestStageOf(analysis, loop.actions.front());
    // Short queries also gain by running side by side. A long one that leaves cores idle has a fault of its own.
    const bool areShort = evidence->loopMs <= longestShortQueryMs * std::ssize(loop.actions);
    if ((areShort ? loop.ownWorkMs / first.capacity.count : loop.ownWallMs)
        > mostKeptShare * static_cast<double>(evidence->loopMs))
        return std::nullopt;
    removeTaskMs(change, analysis, first, -loop.ownWorkMs);
    if (loop.ownWorkMs > taskMsOf(analysis, first))
        change.spreadOver(first.stage->key, first.capacity.count);

    evidence->varying = loop.varying;
    evidence->conditions = loop.conditions;
    evidence->rereadsInput = loop.rereadsInput;
    evidence->actionCount = std::ssize(loop.actions);
    const LoopAction& second = loop.actions[1];
    const StageAnalysis& shown = longestStageOf(analysis, second);
    const bool showsOperator = second.query && shown.plan.plan == &second.query->plan;
    Finding finding = spreadFinding(analysis, shown,
                                    {.cause = queryLoopCause,
                                     .node = showsOperator ? loop.node : unknown,
                                     .isUpperBound = loop.varying == Varying::Hidden,
                                     .evidence = evidence},
                                    std::move(change));
    for (const StageAnalysis* stage : loop.actions.front().stages)
        finding.claims.push_back(stage->stage->key);
    return finding;
}

} // namespace

void findQueryLoops(const Analysis& analysis, std::vector<Finding>& candidates)
{
    // The lines of one loop's body take turns, and make one finding.
    std::uint64_t body = 0;
    TimeMs bodyEndMs = 0;
    for (const Loop& loop : loopsOf(analysis, fewestQueriesOverSameRows)) {
        std::optional<Finding> finding = findingOfLoop(analysis, loop);
        if (!finding)
            continue;
        finding->repeatKey = finding->span.startMs < bodyEndMs ? body : ++body;
        bodyEndMs = std::max(bodyEndMs, finding->span.endMs);
        candidates.push_back(std::move(*finding));
    }
}

} // namespace skewscope
