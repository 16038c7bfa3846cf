#include "model/analysis/repeats/stagework.h"
#include "model/diagnosis/fixes/operatorfixes.h"
#include "model/diagnosis/fixes/operatorinputs.h"
#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/fixes/sqltext.h"
#include "model/diagnosis/rules/operators/costlystage.h"
#include "model/plan/condition.h"
#include "model/plan/lineage.h"

namespace skewscope {
namespace {

/// The straggler flow has the same cause for one key that explodes.
constexpr Cause evenExplosionCause{"row-explosion", "row explosion"};
constexpr double leastExplosion = 4.5;
constexpr std::int64_t leastExplodedRows = 1'000'000;
constexpr double mostSurvivingShare = 0.1;
constexpr double mostSurvivingOfInput = 1.2;

bool isJoinKind(OperatorKind kind)
{
    return kind == OperatorKind::ShuffleJoin || kind == OperatorKind::BroadcastJoin;
}

/// Whether an aggregate gives the same result however often a row occurs.
bool ignoresRepeats(const GroupingInfo& grouping)
{
    return std::ranges::all_of(grouping.functions, [](std::string_view call) {
        call.remove_prefix(call.starts_with("partial_") ? call.find('_') + 1 : 0);
        return std::ranges::any_of(std::array{"max(", "min(", "max_by(", "min_by(", "first(", "last(", "collect_set("},
                                   [&](const char* opening) { return call.starts_with(opening); });
    });
}

struct EvenExplosionEvidence : Evidence {
    std::array<int, 2> sides{};
    std::array<std::int64_t, 2> sideRows{};
    std::int64_t rowsOut = 0;
    int dropper = unknown; ///< the first operator after which nearly all of those rows are gone
    int feeder = unknown;  ///< its input that brings them
    int joinsBetween = 0;
    bool passesWindow = false;
    bool needsPairs = false; ///< the result has columns of both sides, so one row for each key would not do
    std::int64_t rowsKept = 0;

    double factor() const { return ratioOf(rowsOut, std::max(sideRows[0], sideRows[1])); }
    JoinSide smallerSide() const { return sideRows[0] < sideRows[1] ? JoinSide::Left : JoinSide::Right; }
    int sideNode(JoinSide side) const { return sides[static_cast<std::size_t>(side)]; }
    QString nameOf(const PlanReader& plan, JoinSide side) const
    {
        return sourceName(plan, sideNode(side), sideName(side));
    }
    /// By a join or a filter. Otherwise they are merged, or all but one of a group are dropped.
    bool areDropped(const PlanReader& plan) const
    {
        return isJoinKind(plan.kind(dropper)) || (plan.kind(dropper) == OperatorKind::Filter && !passesWindow);
    }
    JoinSide fedSide() const { return feeder == dropper + 1 ? JoinSide::Left : JoinSide::Right; }
    QString laterTable(const PlanReader& plan) const
    {
        const std::vector<int> inputs = plan.plan().childrenOf(dropper);
        return sourceName(plan, inputs[static_cast<std::size_t>(opposite(fedSide()))], "the later table");
    }

    QString headline(const FindingContext& context) const override
    {
        const OperatorKind kind = context.plan->kind(dropper);
        const QString fate = kind == OperatorKind::Aggregate
            ? "an aggregate merged them into " + countInWords(rowsKept)
            : QString(isJoinKind(kind) ? "a later join" : "a later filter") + " kept " + keptInWords(rowsKept, rowsOut);
        return withCapital(context.operatorName(context.finding.node)) + " made " + countInWords(rowsOut)
            + " rows, and " + fate + '.';
    }

    QString fateText(const FindingContext& context) const
    {
        const PlanReader& plan = *context.plan;
        const QString later = joinsBetween > 0 ? ", " + formatCounted(joinsBetween + 1, "join") + " later," : "";
        const double share = 1 - ratioOf(rowsKept, rowsOut);
        const QString dropped = " dropped "
            + (share < 0.9995 ? QString::number(100 * share, 'f', 1) + "% of them." : "nearly all of them.");
        if (isJoinKind(plan.kind(dropper)))
            return "The join with " + laterTable(plan) + later + dropped;
        if (plan.kind(dropper) == OperatorKind::Aggregate)
            return withCapital(context.operatorName(dropper)) + " merged them into " + countInWords(rowsKept)
                + " rows.";
        return (passesWindow ? "A filter after a window" : "A filter") + dropped;
    }

    Fix reorderFix(const PlanReader& plan) const
    {
        if (!isJoinKind(plan.kind(dropper))) {
            return {.name = "reorder-join",
                    .title = "Filter before the join",
                    .advice = "Spark could not move the filter on "
                        + shortList(columnsOf({filterCondition(plan, dropper)}))
                        + " before the join. Apply what you can of it to each side first, or make it a key of the "
                          "join."};
        }
        const JoinInfo later = plan.join(dropper);
        std::array<Expressions, 2> keysBySide;
        Expressions otherKeys;
        for (const std::string_view key : fedSide() == JoinSide::Left ? later.leftKeys : later.rightKeys) {
            const auto hasKey = [&](int side) {
                return std::ranges::all_of(attributesOf(key),
                                           [&](auto column) { return mentions(plan, side, column); });
            };
            (hasKey(sides[0]) ? keysBySide[0] : hasKey(sides[1]) ? keysBySide[1] : otherKeys).push_back(key);
        }
        const JoinSide side = keysBySide[0].size() > keysBySide[1].size() ? JoinSide::Left : JoinSide::Right;
        const Expressions& ownKeys = keysBySide[static_cast<std::size_t>(side)];
        std::ranges::copy(keysBySide[static_cast<std::size_t>(opposite(side))], std::back_inserter(otherKeys));

        const QString table = laterTable(plan);
        Fix fix{.name = "reorder-join",
                .title = "Join with " + table + " first",
                .advice = "Spark joins tables in the order in which you write them. "};
        if (ownKeys.empty()) {
            fix.advice += "Join " + table + " before " + nameOf(plan, JoinSide::Left) + " meets "
                + nameOf(plan, JoinSide::Right) + ", so that fewer rows are multiplied.";
            return fix;
        }
        fix.advice += "Join " + nameOf(plan, side) + " with " + table + " on " + listInWords(columnsOf(ownKeys))
            + " before it meets " + nameOf(plan, opposite(side)) + '.';
        if (!otherKeys.empty()) {
            fix.advice += " Then bring " + listInWords(columnsOf(otherKeys))
                + " to both sides, and add it to the key of that join.";
            return fix;
        }
        return withEarlySemiJoin(fix, plan, dropper, fedSide(), sideNode(side));
    }

    Fix distinctSidesFix(const PlanReader& plan) const
    {
        Fix fix{.name = "dedupe-keys",
                .title = "Remove the duplicate rows before the join",
                .advice = "Many rows are equal in the columns that the join needs, and the join pairs every copy. "};
        const QStringList columns = outputColumns(plan, sides[0]);
        if (!ignoresRepeats(plan.grouping(dropper))) {
            fix.advice += "Group each side by those columns first, and carry its counts and sums through the join.";
            return fix;
        }
        fix.advice += "Select only those columns on each side, and call distinct() before the join.";
        const QString table = onlyTableBelow(plan, sides[0]);
        if (columns.isEmpty() || table.isEmpty())
            return fix;
        QStringList names;
        std::ranges::transform(columns, std::back_inserter(names), sql::name);
        Snippet snippet("distinct_rows");
        const Relation rows = snippet.addParameter(table, "df");
        snippet.finish({rows,
                        {{"selectExpr", Argument::strings(names)}, {"distinct", {}}},
                        {"SELECT DISTINCT " + names.join(", "), "FROM " + rows.view}},
                       fix);
        fix.advice += " The code does so for the left side.";
        return fix;
    }

    std::vector<Fix> dedupeFixes(const FindingContext& context) const
    {
        const PlanReader& plan = *context.plan;
        if (needsPairs)
            return {distinctSidesFix(plan)};
        FixRequest request{.isSpark2 = context.settings.sparkIsBefore(3, 0), .smallSide = smallerSide()};
        fillJoin(plan, context.finding.node, request);
        request.hotSide = request.smallSide; // whose keys the confirming query counts
        std::vector<Fix> fixes{dedupeKeysFix(request)};
        if (plan.kind(dropper) == OperatorKind::Aggregate && !ignoresRepeats(plan.grouping(dropper))) {
            fixes.front().advice += " The aggregate now counts each row about " + formatCount(scaled(1, factor()))
                + " times. If that is meant, aggregate each side by the key before the join.";
        }
        if (passesWindow)
            fixes.front().advice += " To keep the row that your window picks, rank that side before the join.";
        return fixes;
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const PlanReader& plan = *context.plan;
        explanation.steps = {stageTimeStep(context),
                             {.question = "Did a join multiply rows?",
                              .answer = "Yes, " + formatRatio(factor()),
                              .evidence = countInWords(sideRows[0]) + " rows of " + nameOf(plan, JoinSide::Left)
                                  + " met " + countInWords(sideRows[1]) + " rows of " + nameOf(plan, JoinSide::Right)
                                  + ", and " + countInWords(rowsOut) + " came out. So the key repeats on both sides."},
                             {.question = "Were those rows needed?", .answer = "No", .evidence = fateText(context)}};
        explanation.fixes = areDropped(plan) ? std::vector{reorderFix(plan)} : dedupeFixes(context);
    }
};

/// Follows the rows of a join up to the operator that leaves few of them. Returns the stages that carry them there.
std::vector<StageKey> followRows(const QueryOperators& operators, int join, EvenExplosionEvidence& evidence)
{
    const PlanReader& plan = operators.reader();
    const std::int64_t mostKept = std::max(scaled(evidence.rowsOut, mostSurvivingShare),
                                           scaled(std::ranges::max(evidence.sideRows), mostSurvivingOfInput));
    std::vector<StageKey> carriers;
    for (int from = join, node = plan[join].parent; isKnown(node); from = node, node = plan[node].parent) {
        const Operator& op = operators[node];
        // Other queries may need all rows of a cache.
        if (op.kind == OperatorKind::CacheScan || op.kind == OperatorKind::Write || op.kind == OperatorKind::GroupedMap)
            break;
        if (op.kind == OperatorKind::Shuffle)
            carriers.insert(carriers.end(), op.readers.begin(), op.readers.end());
        const bool isGroupLimit = contains(plan.name(node), "WindowGroupLimit");
        evidence.passesWindow |= op.kind == OperatorKind::Window || isGroupLimit;
        const bool canDrop =
            isJoinKind(op.kind) || op.kind == OperatorKind::Aggregate || op.kind == OperatorKind::Filter;
        if ((canDrop || isGroupLimit) && op.countsRows && op.rowsOut <= mostKept) {
            evidence.dropper = node;
            evidence.feeder = from;
            evidence.rowsKept = op.rowsOut;
            break;
        }
        evidence.joinsBetween += isJoinKind(op.kind) ? 1 : 0;
    }
    return carriers;
}

/// Whether the aggregate groups by the join's keys too. Then each side could be merged before the join.
bool groupsByJoinKeys(const PlanReader& plan, int join, const EvenExplosionEvidence& evidence)
{
    if (plan.kind(evidence.dropper) != OperatorKind::Aggregate)
        return false;
    const JoinInfo info = plan.join(join);
    const Expressions groupKeys = plan.grouping(evidence.dropper).keys;
    return keysWithin(info.leftKeys, groupKeys) || keysWithin(info.rightKeys, groupKeys);
}

/// A table that is joined with itself to count or rank pairs, as for items that are bought together, needs them all.
bool isForThePairs(const PlanReader& plan, int join, const EvenExplosionEvidence& evidence)
{
    const QStringList tables = tablesBelow(plan, evidence.sides[0], 4);
    if (isJoinKind(plan.kind(evidence.dropper)) || tables.isEmpty()
        || tables != tablesBelow(plan, evidence.sides[1], 4))
        return false;
    if (plan.kind(evidence.dropper) != OperatorKind::Aggregate)
        return true;
    const JoinInfo info = plan.join(join);
    Expressions groupKeys = plan.grouping(evidence.dropper).keys;
    std::erase_if(groupKeys, [&](std::string_view key) {
        return keysWithin({key}, info.leftKeys) || keysWithin({key}, info.rightKeys);
    });
    // A renamed column shows on neither side, and may be of either. A reused side shows the other's columns too.
    const auto isOfLeft = [&](std::string_view key) { return mentions(plan, evidence.sides[0], key); };
    const auto isOfRight = [&](std::string_view key) {
        return !isOfLeft(key) && mentions(plan, evidence.sides[1], key);
    };
    return groupKeys.size() > 1 && !std::ranges::all_of(groupKeys, isOfLeft)
        && !std::ranges::all_of(groupKeys, isOfRight);
}

std::optional<Finding> examineExplosion(const CostlyStage& costly, int join)
{
    const PlanReader plan = costly.plan();
    const std::int64_t rowsOut = nodeMetricOf(*costly.analysis.application, costly.facts, join,
                                              {"number of output rows", "output rows", "Number of rows produced"});
    if (rowsOut < leastExplodedRows || plan.join(join).leftKeys.empty())
        return std::nullopt;
    const QueryOperators& operators = costly.operators();
    const std::vector<int> sides = operators.inputsOf(join);
    if (sides.size() != 2)
        return std::nullopt;
    auto evidence = std::make_shared<EvenExplosionEvidence>();
    evidence->sides = {sides[0], sides[1]};
    evidence->sideRows = {operators[sides[0]].rowsOut, operators[sides[1]].rowsOut};
    evidence->rowsOut = operators[join].rowsOut;
    if (std::ranges::min(evidence->sideRows) <= 0 || evidence->factor() < leastExplosion)
        return std::nullopt;
    std::vector<StageKey> carriers = followRows(operators, join, *evidence);
    if (!isKnown(evidence->dropper))
        return std::nullopt;
    evidence->needsPairs = isForThePairs(plan, join, *evidence);
    if (evidence->needsPairs && !groupsByJoinKeys(plan, join, *evidence))
        return std::nullopt;

    const bool areDropped = evidence->areDropped(plan);
    const double keptShare = ratioOf(evidence->rowsKept, evidence->rowsOut);
    // Where the pairs are needed, the fix has to go through both sides once more to merge them.
    const double neededShare =
        areDropped ? keptShare : (evidence->needsPairs ? keptShare + 2 / evidence->factor() : 1 / evidence->factor());
    const SteadyWork work(costly.analysis, costly.facts);
    Change change = work.without(scaled(work.totalMs() - costly.readingMs(join), 1 - neededShare));
    for (const StageKey key : carriers) {
        const StageAnalysis* carrier = costly.analysis.findStage(key);
        if (!carrier)
            continue;
        const double ownShare =
            std::min(1.0, ratioOf(evidence->rowsOut, carrier->stage->totals[Metric::ShuffleReadRecords]));
        const SteadyWork carried(costly.analysis, *carrier);
        change += carried.without(scaled(carried.totalMs(), ownShare * (1 - neededShare)));
    }
    carriers.push_back(costly.stage.key);
    return Finding{.cause = evenExplosionCause,
                   .node = join,
                   .change = std::move(change),
                   .isUpperBound = areDropped || evidence->needsPairs,
                   .claims = std::move(carriers),
                   .evidence = evidence};
}

std::optional<Finding> examineExplosions(const CostlyStage& costly)
{
    // The lowest join comes first, since it multiplies the rows of those above it too.
    std::vector<int> joins = costly.nodesNamed({"Join"});
    std::ranges::reverse(joins);
    for (const int join : joins) {
        if (std::optional<Finding> finding = examineExplosion(costly, join))
            return finding;
    }
    return std::nullopt;
}

} // namespace

void findEvenExplosions(const Analysis& analysis, std::vector<Finding>& candidates)
{
    examineCostlyStages(analysis, examineExplosions, candidates);
}

} // namespace skewscope
