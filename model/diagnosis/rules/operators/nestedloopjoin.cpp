#include "model/analysis/repeats/stagework.h"
#include "model/diagnosis/fixes/operatorfixes.h"
#include "model/diagnosis/rules/operators/costlystage.h"
#include "model/plan/callsite.h"
#include "model/plan/condition.h"
#include "model/plan/spelling.h"

#include <set>

namespace skewscope {
namespace {

constexpr Cause nestedLoopJoinCause{"nested-loop-join", "nested-loop join"};
constexpr std::int64_t leastPairs = 50'000'000;
constexpr std::int64_t leastPairsForCalls = 5'000'000;    ///< where the condition calls a function for each pair
constexpr std::int64_t leastPairsForSearch = 200'000'000; ///< where all pairs are made to keep the best of them
constexpr std::int64_t leastRowsOnEachSide = 30;
constexpr double mostMatchingPairs = 0.25;
constexpr double keyedShareOfLoop = 0.08; ///< of the loop's time, for a join on keys to find the same rows
// The most that plain comparisons take for a pair of rows.
constexpr double mostGeneratedPairNs = 30;
constexpr double mostInterpretedPairNs = 150;

/// The rows that the tasks of a stage pulled through a node, with those that they pulled again.
std::int64_t rowsPulled(const QueryOperators& operators, int node)
{
    while (!operators[node].countsRows && operators.inputsOf(node).size() == 1)
        node = operators.inputsOf(node).front();
    const Operator& op = operators[node];
    return op.kind == OperatorKind::Shuffle ? op.metric("records read") : op.rowsOut;
}

/// Of the two sides of a CartesianProduct. Nothing where the source does not list a stage's RDDs.
std::optional<std::array<int, 2>> cartesianPartitions(const CostlyStage& costly)
{
    const std::vector<RddInfo>& rdds = costly.stage.rdds;
    for (const RddInfo& rdd : rdds) {
        if (!contains(costly.analysis.application->text.view(rdd.name), "CartesianRDD") || rdd.parentIds.size() != 2)
            continue;
        const auto left = std::ranges::find(rdds, rdd.parentIds.front(), &RddInfo::id);
        if (left != rdds.end() && left->numPartitions > 0 && rdd.numPartitions >= left->numPartitions)
            return std::array{left->numPartitions, rdd.numPartitions / left->numPartitions};
    }
    return std::nullopt;
}

struct NestedLoopEvidence : Evidence {
    std::array<int, 2> sides{};
    std::array<std::int64_t, 2> sideRows{unknown, unknown};
    int filter = unknown; ///< holds the condition, where Spark could not put it into the join
    int picker = unknown; ///< keeps the best pairs of a join without any condition
    std::int64_t pairs = 0;
    std::int64_t matches = 0;
    bool stopsAtFirstMatch = false;

    std::string_view conditionOf(const PlanReader& plan, int join) const
    {
        return isKnown(filter) ? filterCondition(plan, filter) : plan.join(join).condition;
    }

    QString sideText(const PlanReader& plan, JoinSide side) const
    {
        const auto at = static_cast<std::size_t>(side);
        return (isKnown(sideRows[at]) ? countInWords(sideRows[at]) + " rows of " : "all rows of ")
            + sourceName(plan, sides[at], sideName(side));
    }

    QString headline(const FindingContext& context) const override
    {
        const bool isLeftLarger = sideRows[0] >= sideRows[1];
        const JoinSide larger = isLeftLarger ? JoinSide::Left : JoinSide::Right;
        return "A join without a key compared " + sideText(*context.plan, larger) + " with "
            + sideText(*context.plan, opposite(larger)) + '.';
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        constexpr qsizetype longestQuote = 200;
        const PlanReader& plan = *context.plan;
        const int join = context.finding.node;
        const QString condition = shortened(sql::asWritten(conditionOf(plan, join)), longestQuote);
        const QString test = isKnown(picker)
            ? "It has no condition, and a later operator keeps only the best pairs"
            : (isKnown(filter) ? "Its rows are only tested after the join, by " : "Its condition is ") + condition;
        explanation.steps = {stageTimeStep(context),
                             {.question = "Does the join have a key?",
                              .answer = "No",
                              .evidence = test + ". Without an equality between the two sides, Spark has to run a "
                                  + toQString(plan.name(join)) + '.'},
                             {.question = "How many pairs of rows did it compare?",
                              .answer = (stopsAtFirstMatch ? "Up to " : "") + countInWords(pairs),
                              .evidence = "Of those, " + countInWords(matches) + " were kept."}};
        // A bucket is about as wide as a range. More buckets than rows would only copy the ranges more often.
        const std::int64_t smallerRows = isKnown(sideRows[0]) ? std::ranges::min(sideRows) : 1000;
        const std::int64_t buckets =
            std::clamp<std::int64_t>(pairs / std::max<std::int64_t>(1, matches), 1, smallerRows);
        explanation.fixes = {equiJoinFix(plan, join, buckets, context.settings.sparkIsBefore(3, 0))};
    }
};

/// Fills in the pairs, and the rows of each side where those can be told.
void countPairs(const CostlyStage& costly, int join, NestedLoopEvidence& evidence)
{
    const QueryOperators& operators = costly.operators();
    std::array<std::int64_t, 2>& rows = evidence.sideRows;
    if (!contains(operators.reader().name(join), "Cartesian")) {
        rows = {operators[evidence.sides[0]].rowsOut, operators[evidence.sides[1]].rowsOut};
        if (std::min(rows[0], rows[1]) >= leastRowsOnEachSide)
            evidence.pairs = scaled(rows[0], static_cast<double>(rows[1]));
        return;
    }
    // A task meets one partition of each side, so each side is read once for every partition of the other.
    const std::array pulled{rowsPulled(operators, evidence.sides[0]), rowsPulled(operators, evidence.sides[1])};
    if (const auto partitions = cartesianPartitions(costly))
        rows = {pulled[0] / (*partitions)[1], pulled[1] / (*partitions)[0]};
    if (std::min(pulled[0], pulled[1]) > 0 && (!isKnown(rows[0]) || std::min(rows[0], rows[1]) >= leastRowsOnEachSide))
        evidence.pairs = scaled(pulled[0], ratioOf(pulled[1], costly.stage.numTasks));
}

/// The filter that the rows of a join go to next, or unknown.
int filterAbove(const PlanReader& plan, int node)
{
    constexpr std::array passesRows{OperatorKind::Wrapper, OperatorKind::Project, OperatorKind::Python};
    do
        node = plan[node].parent;
    while (isKnown(node) && std::ranges::count(passesRows, plan.kind(node)) > 0);
    return isKnown(node) && plan.kind(node) == OperatorKind::Filter ? node : unknown;
}

/// The operator that keeps only the best pairs of each row, as in a search for the nearest place. Else unknown.
int pickerAbove(const QueryOperators& operators, int node)
{
    using Kind = OperatorKind;
    constexpr std::array passesRows{Kind::Wrapper, Kind::Project, Kind::Python,
                                    Kind::Sort,    Kind::Shuffle, Kind::ShuffleRead};
    const PlanReader& plan = operators.reader();
    do
        node = plan[node].parent;
    while (isKnown(node) && std::ranges::count(passesRows, operators[node].kind) > 0);
    if (!isKnown(node) || contains(plan.name(node), "WindowGroupLimit"))
        return node;
    const GroupingInfo grouping = plan.grouping(node);
    if (operators[node].kind == Kind::Window)
        return grouping.keys.empty() || grouping.order.empty() ? unknown : filterAbove(plan, node);
    const auto picks = [](std::string_view call) {
        return call.starts_with("partial_min") || call.starts_with("partial_max");
    };
    const bool picksForEachRow = operators[node].kind == Kind::Aggregate && !grouping.keys.empty() && grouping.isPartial
        && std::ranges::all_of(grouping.functions, picks);
    return picksForEachRow ? node : unknown;
}

std::optional<Finding> examineNestedLoop(const CostlyStage& costly, int join)
{
    const QueryOperators& operators = costly.operators();
    const PlanReader& plan = operators.reader();
    const JoinInfo info = plan.join(join);
    const std::vector<int> sides = operators.inputsOf(join);
    auto evidence = std::make_shared<NestedLoopEvidence>();
    evidence->filter = info.condition.empty() ? filterAbove(plan, join) : unknown;
    const bool makesAllPairs = info.condition.empty() && !isKnown(evidence->filter);
    evidence->picker = makesAllPairs ? pickerAbove(operators, join) : unknown;
    // Where nothing drops any pairs, they are what the job is for.
    if (sides.size() != 2 || (makesAllPairs && !isKnown(evidence->picker)))
        return std::nullopt;
    evidence->sides = {sides[0], sides[1]};
    evidence->matches =
        operators[makesAllPairs ? evidence->picker : (isKnown(evidence->filter) ? evidence->filter : join)].rowsOut;
    evidence->stopsAtFirstMatch = !info.type || keepsOnlyLeft(*info.type);
    countPairs(costly, join, *evidence);
    const bool callsFunctions = info.condition.empty() || !functionsOf(info.condition).empty();
    if (evidence->pairs < (makesAllPairs ? leastPairsForSearch : (callsFunctions ? leastPairsForCalls : leastPairs))
        || !isKnown(evidence->matches) || ratioOf(evidence->matches, evidence->pairs) > mostMatchingPairs)
        return std::nullopt;

    const SteadyWork work(costly.analysis, costly.facts);
    const bool readsOnce = !contains(plan.name(join), "Cartesian");
    std::int64_t loopMs = work.totalMs() - (readsOnce ? costly.readingMs(join) : 0)
        - costMs(evidence->matches, cost::passRowNs) - costMs(costly.stage.totals[Metric::ShuffleWriteTime], 1);
    const double pairNs = isKnown(operators[join].fusedInto) ? mostGeneratedPairNs : mostInterpretedPairNs;
    if (!callsFunctions && readsOnce)
        loopMs = std::min(loopMs, costMs(evidence->pairs, pairNs));
    if (loopMs <= 0)
        return std::nullopt;
    return Finding{.cause = nestedLoopJoinCause,
                   .node = join,
                   .change = work.without(scaled(loopMs, 1 - keyedShareOfLoop)),
                   .isUpperBound = !hasKeyedForm(plan, join),
                   .claims = {costly.stage.key},
                   .evidence = evidence};
}

std::optional<Finding> examineNestedLoops(const CostlyStage& costly)
{
    for (const int join : costly.nodesNamed({"NestedLoopJoin", "CartesianProduct"})) {
        if (std::optional<Finding> finding = examineNestedLoop(costly, join))
            return finding;
    }
    return std::nullopt;
}

struct RddCartesianEvidence : Evidence {
    const RddInfo* rdd = nullptr;

    QString headline(const FindingContext& context) const override
    {
        const QString line = callSiteOf(context.application.text.view(rdd->callSite), {}).place;
        return withCapital(context.stageName())
            + " paired every row of one RDD with every row of another, by cartesian()"
            + (line.isEmpty() ? "" : " at " + line) + '.';
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        explanation.steps = {
            stageTimeStep(context),
            {.question = "Does the join have a key?",
             .answer = "No",
             .evidence = "cartesian() makes all pairs, and a filter() tests them afterwards."},
            {.question = "How many pairs of rows did it compare?",
             .answer = "Cannot tell",
             .evidence =
                 "Spark does not count the rows of an RDD. If you need most of the pairs, there is nothing to win."}};
        explanation.fixes = {
            {.name = "equi-join",
             .title = "Join on a key in place of cartesian()",
             .advice = "Key both RDDs by something that every pair which you keep has in common, such as an id, a word "
                       "or the cell of a grid. Then join them, and test only those pairs."}};
    }
};

/// The stage's cartesian(), if a filter follows it. PySpark hides its filters, and may well need every pair.
const RddInfo* filteredCartesianOf(const Application& application, const Stage& stage)
{
    const TextPool& text = application.text;
    const auto found =
        std::ranges::find(stage.rdds, "cartesian", [&](const RddInfo& rdd) { return text.view(rdd.scope); });
    const auto isLaterFilter = [&](const RddInfo& rdd) {
        return rdd.id > found->id && text.view(rdd.scope) == "filter";
    };
    return found != stage.rdds.end() && std::ranges::any_of(stage.rdds, isLaterFilter)
            && !isOfAlgorithmLibrary(application, stage)
        ? &*found
        : nullptr;
}

void findRddCartesians(const Analysis& analysis, std::vector<Finding>& candidates)
{
    const Application& application = *analysis.application;
    std::set<int> cachedIds;
    forEachCostlyStage(analysis, [&](const CostlyStage& costly) {
        const RddInfo* rdd = costly.facts.plan.plan ? nullptr : filteredCartesianOf(application, costly.stage);
        if (!rdd || cachedIds.contains(rdd->id))
            return false;
        if (std::ranges::any_of(costly.stage.rdds,
                                [&](const RddInfo& each) { return each.id >= rdd->id && each.isPersisted(); }))
            cachedIds.insert(rdd->id);
        auto evidence = std::make_shared<RddCartesianEvidence>();
        evidence->rdd = rdd;
        const SteadyWork work(analysis, costly.facts);
        candidates.push_back(placedFinding(analysis, costly.facts,
                                           {.cause = nestedLoopJoinCause,
                                            .change = work.without(scaled(work.totalMs(), 1 - keyedShareOfLoop)),
                                            .isUpperBound = true,
                                            .claims = {costly.stage.key},
                                            .evidence = evidence}));
        return true;
    });
}

} // namespace

void findNestedLoopJoins(const Analysis& analysis, std::vector<Finding>& candidates)
{
    examineCostlyStages(analysis, examineNestedLoops, candidates);
    findRddCartesians(analysis, candidates);
}

} // namespace skewscope
