#include "model/analysis/memory.h"
#include "model/diagnosis/fixes/operatorfixes.h"
#include "model/diagnosis/fixes/operatorinputs.h"
#include "model/diagnosis/rules/operators/costlystage.h"
#include "model/diagnosis/rules/stagefixes.h"
#include "model/diagnosis/rules/waste/needlesswork.h"
#include "model/plan/stagelabel.h"

#include <map>

namespace skewscope {
namespace {

constexpr Cause missedBroadcastCause{"missed-broadcast", "missed broadcast"};
constexpr std::int64_t mostSmallSideBytes = 100 * mebibyte;
constexpr double mostSmallSideShare = 0.2;
constexpr double leastAvoidedShare = 0.5; ///< of the large side's rows, where a later operator needs a shuffle anyway
// A shuffle is never all of a stage's work.
constexpr double mostShareOfWriter = 0.7;
constexpr double mostShareOfReader = 0.9;
// The driver collects and hashes the small side while the cores wait.
constexpr std::int64_t broadcastJobMs = 200;
constexpr double broadcastRowNs = 1000;
constexpr double broadcastByteNs = 10;
// Pairs of an RDD are serialised one by one. In memory they take several times their compressed size.
constexpr double rddShuffledRowNs = 1500;
constexpr double pythonWrittenByteNs = 650;
constexpr double pythonReadByteNs = 200;
constexpr double rddMemoryPerByte = 8;

/// A join that shuffled a large side to meet a small one.
struct AvoidableShuffle {
    StageKey reader;
    StageKey writer;
    int join = unknown; ///< unknown for an RDD
    JoinSide smallSide = JoinSide::Right;
    Volume large;
    Volume small;
    bool isBroadcastLate = false; ///< by AQE, once both sides were shuffled
    std::int64_t writeMs = 0;
    std::int64_t readMs = 0;

    std::int64_t savedMs() const { return writeMs + readMs; }
};

bool fitsEverywhere(const CostlyStage& costly, std::int64_t bytes)
{
    return isKnown(bytes)
        && bytes <= std::min(mostSmallSideBytes, broadcastLimitBytes({costly.analysis, costly.facts}));
}

int shuffleBelow(const PlanReader& plan, int node)
{
    node = firstBelow(plan, node, {OperatorKind::Wrapper, OperatorKind::Sort, OperatorKind::ShuffleRead});
    return isKnown(node) && plan.kind(node) == OperatorKind::Shuffle ? node : unknown;
}

/// Uncompressed. Photon counts it one operator down.
Volume volumeOfShuffle(const QueryOperators& operators, int shuffle)
{
    const Operator& op = operators[shuffle];
    const int sink = operators.reader().inputOf(shuffle);
    const bool isInSink = isKnown(sink) && contains(operators.reader().name(sink), "ExchangeSink");
    return {isInSink ? operators[sink].bytes : op.bytes, op.rowsOut};
}

/// The rows and bytes that reach a join from one side. The bytes are unknown unless the side comes from a shuffle,
/// perhaps through operators that add nothing to it.
Volume volumeOfSide(const QueryOperators& operators, int side)
{
    using Kind = OperatorKind;
    const int shuffle = firstBelow(
        operators.reader(), side,
        {Kind::Wrapper, Kind::Sort, Kind::ShuffleRead, Kind::Broadcast, Kind::Aggregate, Kind::Filter, Kind::Project});
    if (!isKnown(shuffle) || operators[shuffle].kind != Kind::Shuffle)
        return {unknown, unknown};
    const Volume shuffled = volumeOfShuffle(operators, shuffle);
    const std::int64_t rows = operators[side].rowsOut;
    if (!isKnown(shuffled.bytes) || !isKnown(rows) || shuffled.records <= 0)
        return {shuffleBelow(operators.reader(), side) == shuffle ? shuffled.bytes : unknown, rows};
    return {scaled(shuffled.bytes, ratioOf(rows, shuffled.records)), rows};
}

/// Whether the shuffle is there for this join alone.
bool servesOnlyJoin(const QueryOperators& operators, int shuffle, const Expressions& joinKeys)
{
    const ShuffleInfo info = operators.reader().shuffle(shuffle);
    const bool isUsers =
        info.origin == ShuffleInfo::Origin::Repartition || info.origin == ShuffleInfo::Origin::Rebalance;
    bool isReused = isKnown(operators[shuffle].repeats);
    for (int node = shuffle + 1; node < operators.size() && !isReused; ++node)
        isReused = operators[node].repeats == shuffle;
    return !isUsers && !isReused && !operators[shuffle].stages.empty() && !joinKeys.empty()
        && info.scheme == ShuffleInfo::Scheme::Hash;
}

/// The rows that would be shuffled all the same, because an operator after the join relies on its partitions.
std::int64_t rowsShuffledAnyway(const CostlyStage& costly, int join, int writerTasks)
{
    const QueryOperators& operators = costly.operators();
    const PlanReader& plan = operators.reader();
    bool isAfterPartial = false;
    for (int from = join, node = plan[join].parent; isKnown(node) && costly.ran(node);
         from = node, node = plan[node].parent) {
        const Operator& op = operators[node];
        if (op.kind == OperatorKind::Aggregate && std::exchange(isAfterPartial, true))
            return std::min(operators[join].rowsOut, scaled(op.rowsOut, writerTasks)); // each task sends each group
        if (op.kind == OperatorKind::ShuffleJoin) {
            const std::vector<int> sides = operators.inputsOf(node);
            if (fitsEverywhere(costly,
                               volumeOfSide(operators, sides.front() == from ? sides.back() : sides.front()).bytes))
                continue;
        }
        if (op.kind == OperatorKind::Window || op.kind == OperatorKind::GroupedMap
            || op.kind == OperatorKind::ShuffleJoin)
            return operators[from].rowsOut;
    }
    return 0;
}

std::optional<AvoidableShuffle> examineJoinSide(const CostlyStage& costly, int join, JoinSide smallSide)
{
    const PlanReader plan = costly.plan();
    const std::vector<int> sides = plan.plan().childrenOf(join);
    if (sides.size() < 2 || plan.name(join).starts_with("Streaming"))
        return std::nullopt;
    const int largeInput = sides[static_cast<std::size_t>(opposite(smallSide))];
    const int shuffle = shuffleBelow(plan, largeInput);
    const JoinInfo info = isKnown(shuffle) ? plan.join(join) : JoinInfo();
    if (!info.type || !canCopy(*info.type, smallSide) || isOfSubquery(*info.type))
        return std::nullopt;

    const QueryOperators& operators = costly.operators();
    AvoidableShuffle found{.reader = costly.stage.key,
                           .join = join,
                           .smallSide = smallSide,
                           .large = volumeOfShuffle(operators, shuffle),
                           .small = volumeOfSide(operators, sides[static_cast<std::size_t>(smallSide)]),
                           .isBroadcastLate = plan.kind(join) == OperatorKind::BroadcastJoin};
    const Expressions& keys = smallSide == JoinSide::Left ? info.rightKeys : info.leftKeys;
    if (!fitsEverywhere(costly, found.small.bytes) || found.large.bytes <= 0
        || ratioOf(found.small.bytes, found.large.bytes) > mostSmallSideShare
        || !servesOnlyJoin(operators, shuffle, keys)
        || (found.isBroadcastLate && plan.shuffle(shuffle).origin != ShuffleInfo::Origin::Operator))
        return std::nullopt;
    const Operator& exchange = operators[shuffle];
    found.writer = exchange.stages.front();
    const Stage& writer = *costly.analysis.application->findStage(found.writer);
    const double avoidedShare =
        1 - ratioOf(std::max<std::int64_t>(0, rowsShuffledAnyway(costly, join, writer.numTasks)), found.large.records);
    if (avoidedShare < leastAvoidedShare)
        return std::nullopt;

    // Native engines shuffle whole columns, so a JVM's cost for each row says little about them.
    const bool isNative = plan.name(shuffle) != "Exchange";
    const auto modelledMs = [&](double rowNs, double byteNs) {
        return (isNative ? 0 : costMs(found.large.records, rowNs)) + costMs(found.large.bytes, byteNs);
    };
    found.writeMs = costMs(writer.totals[Metric::ShuffleWriteTime], 1)
        + modelledMs(cost::writeShuffledRowNs, cost::writeShuffledByteNs);
    found.readMs = std::max<std::int64_t>(0, exchange.metric("fetch wait time"))
        + modelledMs(cost::readShuffledRowNs, cost::readShuffledByteNs);
    if (const int sort = firstBelow(plan, largeInput, {OperatorKind::Wrapper}); plan.kind(sort) == OperatorKind::Sort) {
        found.readMs += std::max<std::int64_t>(0, operators[sort].ownTimeMs)
            + costMs(operators[sort].spillBytes, cost::writeShuffledByteNs + cost::readShuffledByteNs);
    }
    found.writeMs = scaled(found.writeMs, avoidedShare);
    found.readMs = scaled(found.readMs, avoidedShare);
    return found;
}

/// What each side of an RDD join wrote to its shuffle.
struct RddSide {
    StageKey writer;
    Volume volume;
};

/// PySpark shuffles the union of both sides in one stage, in which the left side's partitions come first.
std::vector<RddSide> sidesOfPythonJoin(const Application& application, const Stage& writer)
{
    const auto isUnion = [&](const RddInfo& rdd) {
        return application.text.view(rdd.name) == "UnionRDD" && rdd.parentIds.size() == 2
            && rdd.numPartitions == writer.numTasks;
    };
    const RddInfo* last = nullptr;
    for (const RddInfo& rdd : writer.rdds)
        last = isUnion(rdd) && (!last || rdd.id > last->id) ? &rdd : last;
    const auto left = last ? std::ranges::find(writer.rdds, last->parentIds.front(), &RddInfo::id) : writer.rdds.end();
    if (left == writer.rdds.end())
        return {};
    std::vector<RddSide> sides(2, {writer.key, {}});
    for (const FinishedTask& task : finishedTasks({&writer})) {
        sides[task.partition < left->numPartitions ? 0 : 1].volume.bytes +=
            std::max<std::int64_t>(0, writer.tasks.value(Metric::ShuffleWriteBytes, task.row));
    }
    return sides;
}

std::vector<RddSide> sidesOfRddJoin(const Analysis& analysis, const Stage& reader, const RddInfo& shuffled)
{
    std::vector<RddSide> sides;
    for (const int rddId : shuffled.parentIds) {
        for (const int parentId : reader.parentIds) {
            const std::optional<MapOutput> output = analysis.graph.outputOf(parentId);
            const Stage* writer = output ? analysis.application->findStage(output->stage) : nullptr;
            if (!writer || writer->rdds.empty() || std::ranges::max(writer->rdds, {}, &RddInfo::id).id != rddId)
                continue;
            if (shuffled.parentIds.size() == 1)
                return sidesOfPythonJoin(*analysis.application, *writer);
            sides.push_back({writer->key, output->volume});
        }
    }
    return sides;
}

std::optional<AvoidableShuffle> examineRddJoin(const CostlyStage& costly)
{
    const Application& application = *costly.analysis.application;
    const RddInfo* shuffled = shuffledRddOf(application, costly.stage);
    const std::optional<JoinType> type =
        shuffled ? rddJoinType(shufflingCallOf(application, costly.stage)) : std::nullopt;
    const std::vector<RddSide> sides =
        type ? sidesOfRddJoin(costly.analysis, costly.stage, *shuffled) : std::vector<RddSide>();
    if (sides.size() != 2)
        return std::nullopt;
    const JoinSide smallSide = sides[0].volume.bytes < sides[1].volume.bytes ? JoinSide::Left : JoinSide::Right;
    const RddSide& large = sides[static_cast<std::size_t>(opposite(smallSide))];
    const Volume small = sides[static_cast<std::size_t>(smallSide)].volume;
    if (!canCopy(*type, smallSide) || small.bytes <= 0 || ratioOf(small.bytes, large.volume.bytes) > mostSmallSideShare
        || !fitsEverywhere(costly, scaled(small.bytes, rddMemoryPerByte)))
        return std::nullopt;
    const bool isPython = sides[0].writer == sides[1].writer;
    const auto eachWayMs = [&](double pythonByteNs) {
        return isPython ? costMs(large.volume.bytes, pythonByteNs) : costMs(large.volume.records, rddShuffledRowNs);
    };
    return AvoidableShuffle{.reader = costly.stage.key,
                            .writer = large.writer,
                            .smallSide = smallSide,
                            .large = large.volume,
                            .small = small,
                            .writeMs = eachWayMs(pythonWrittenByteNs),
                            .readMs = eachWayMs(pythonReadByteNs)};
}

struct MissedBroadcastEvidence : Evidence {
    std::vector<AvoidableShuffle> shuffles; ///< of one query, the costliest first

    static QString nameOf(const FindingContext& context, const AvoidableShuffle& shuffle, JoinSide side)
    {
        if (!isKnown(shuffle.join)) {
            // PySpark shuffles both sides in one stage, so only a JVM's join tells which input is the large one.
            const StageAnalysis& writer = *context.profile.analysis->findStage(shuffle.writer);
            const bool readsOneInput = side != shuffle.smallSide && shuffle.large.records > 0;
            const QString input = readsOneInput ? inputNameOf(context.application, writer, unknown) : QString();
            return input.isEmpty() ? sideName(side) : input;
        }
        const std::vector<int> sides = context.plan->plan().childrenOf(shuffle.join);
        return sourceName(*context.plan, sides[static_cast<std::size_t>(side)], sideName(side));
    }

    QString rddJoinName(const FindingContext& context) const
    {
        // PySpark names the stage that writes the shuffle after the user's call.
        const Application& application = context.application;
        const RddInfo& shuffled = *shuffledRddOf(application, *context.stage->stage);
        const TextId call =
            shuffled.parentIds.size() == 1 ? application.findStage(shuffles.front().writer)->name : shuffled.callSite;
        const QString line = application.text[call].section(" at ", 1).section(u'/', -1);
        return line.isEmpty() ? "The RDD join" : "The RDD join at " + line;
    }

    QString headline(const FindingContext& context) const override
    {
        const AvoidableShuffle& first = shuffles.front();
        const QString join = isKnown(first.join) ? withCapital(context.operatorName(first.join)) : rddJoinName(context);
        QStringList others;
        for (const AvoidableShuffle& shuffle : std::span(shuffles).subspan(1))
            others += nameOf(context, shuffle, shuffle.smallSide);
        return join + " shuffled " + formatBytes(first.large.bytes)
            + (isKnown(first.join) ? " (uncompressed) of " : " of ") + nameOf(context, first, opposite(first.smallSide))
            + " to meet " + formatBytes(first.small.bytes) + " of " + nameOf(context, first, first.smallSide)
            + ", which could be broadcast."
            + (others.isEmpty() ? "" : " Spark could also broadcast " + shortList(others) + '.');
    }

    FlowStep reasonStep(const FindingContext& context) const
    {
        const AvoidableShuffle& first = shuffles.front();
        FlowStep step{.question = "Why did Spark not broadcast it?"};
        const std::int64_t limitBytes =
            context.settings.bytes(conf::broadcastThreshold, threshold::sparkBroadcastBytes);
        if (!isKnown(first.join)) {
            step.answer = "It is an RDD";
            step.evidence = "Spark broadcasts by itself only in joins of DataFrames and in SQL.";
        } else if (first.isBroadcastLate) {
            step.answer = "It did, too late";
            step.evidence = "AQE changed to a broadcast join once it knew the size. By then both sides were shuffled.";
        } else if (limitBytes == 0 || context.settings.number(conf::broadcastThreshold, 0) < 0) {
            step.answer = "That is turned off";
            step.evidence = QString(conf::broadcastThreshold) + " allows no broadcast. A hint overrides it.";
        } else if (first.small.bytes > limitBytes) {
            step.answer = "It is over the threshold";
            step.evidence = QString(conf::broadcastThreshold) + " is " + formatBytes(limitBytes) + '.';
        } else {
            step.answer = "Because of an estimate or a hint";
            step.evidence = "The side is under " + QString(conf::broadcastThreshold)
                + ". Either the planner estimated a larger size, or a hint asked for this kind of join.";
        }
        return step;
    }

    static Fix fixFor(const FindingContext& context, const AvoidableShuffle& shuffle)
    {
        if (!isKnown(shuffle.join)) {
            const QString call = shufflingCallOf(context.application, *context.stage->stage);
            return broadcastRddFix(rddJoinType(call).value_or(JoinType::Inner), shuffle.smallSide);
        }
        FixRequest request{.isSpark2 = context.settings.sparkIsBefore(3, 0), .smallSide = shuffle.smallSide};
        fillJoin(*context.plan, shuffle.join, request);
        (shuffle.smallSide == JoinSide::Left ? request.left : request.right).sizeBytes = shuffle.small.bytes;
        Fix fix = broadcastFix(request);
        fix.confirmQuery.clear(); // no key is hot here
        return fix;
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const AvoidableShuffle& first = shuffles.front();
        const QString small = nameOf(context, first, first.smallSide);
        const std::int64_t heapBytes = grantOf(context.stageCase()).heapBytes;
        explanation.steps = {
            stageTimeStep(context),
            {.question = "Did the join shuffle a large side?",
             .answer = "Yes, " + formatBytes(first.large.bytes),
             .evidence = withCapital(stageReference(context.profile, first.writer)) + " wrote "
                 + volumeText(first.large) + (isKnown(first.join) ? " (before compression)" : "") + ", and "
                 + context.stageName() + " read them back."},
            {.question = question::broadcast,
             .answer = "Yes, " + formatBytes(first.small.bytes),
             .evidence = "The join got " + volumeText(first.small) + " from " + small
                 + (isKnown(first.join) ? "" : ", compressed")
                 + (isKnown(heapBytes) ? ", and an executor has a heap of " + formatBytes(heapBytes) : QString())
                 + '.'},
            reasonStep(context)};
        for (const AvoidableShuffle& shuffle : shuffles)
            explanation.fixes.push_back(fixFor(context, shuffle));
        if (shuffles.size() > 1)
            explanation.notes += "The win is that of all these broadcasts together.";
    }
};

/// One finding for the joins of a query, since one stage often reads the shuffle of one join and writes the next.
Finding findingFor(const Analysis& analysis, std::vector<AvoidableShuffle> shuffles)
{
    std::ranges::stable_sort(shuffles, std::greater(), &AvoidableShuffle::savedMs);
    struct Saving {
        std::int64_t ms = 0;
        double mostShare = mostShareOfWriter;
    };
    std::map<StageKey, Saving> savings;
    for (const AvoidableShuffle& shuffle : shuffles) {
        const std::int64_t buildMs = shuffle.isBroadcastLate ? 0
                                                             : broadcastJobMs
                + costMs(shuffle.small.records, broadcastRowNs) + costMs(shuffle.small.bytes, broadcastByteNs);
        const StageAnalysis& writer = *analysis.findStage(shuffle.writer);
        savings[shuffle.writer].ms +=
            shuffle.writeMs - buildMs * std::min(writer.capacity.count, writer.stage->numTasks);
        savings[shuffle.reader].ms += shuffle.readMs;
        savings[shuffle.reader].mostShare = mostShareOfReader;
    }
    const AvoidableShuffle first = shuffles.front();
    Change change;
    std::vector<StageKey> stages;
    for (const auto& [key, saving] : savings) {
        const SteadyWork work(analysis, *analysis.findStage(key));
        change += work.without(std::min(saving.ms, scaled(work.totalMs(), saving.mostShare)));
        stages.push_back(key);
    }
    auto evidence = std::make_shared<MissedBroadcastEvidence>();
    evidence->shuffles = std::move(shuffles);
    return placedFinding(analysis, *analysis.findStage(first.reader),
                         {.cause = missedBroadcastCause,
                          .node = first.join,
                          .change = std::move(change),
                          .claims = std::move(stages),
                          .evidence = evidence});
}

} // namespace

void findMissedBroadcasts(const Analysis& analysis, std::vector<Finding>& candidates)
{
    std::vector<std::vector<AvoidableShuffle>> groups;
    std::map<const Plan*, std::size_t> groupOfPlan;
    forEachCostlyStage(analysis, [&](const CostlyStage& costly) {
        bool found = false;
        if (const std::optional<AvoidableShuffle> shuffle = examineRddJoin(costly)) {
            groups.push_back({*shuffle});
            return true;
        }
        for (const int join : costly.nodesNamed({"HashJoin", "SortMergeJoin"})) {
            std::optional<AvoidableShuffle> shuffle = examineJoinSide(costly, join, JoinSide::Right);
            if (!shuffle)
                shuffle = examineJoinSide(costly, join, JoinSide::Left);
            if (!shuffle)
                continue;
            const auto [group, isNew] = groupOfPlan.try_emplace(costly.facts.plan.plan, groups.size());
            if (isNew)
                groups.emplace_back();
            // A stage that samples for a sort runs the same join again.
            if (std::ranges::count(groups[group->second], join, &AvoidableShuffle::join) == 0)
                groups[group->second].push_back(*shuffle);
            found = true;
        }
        return found;
    });
    for (std::vector<AvoidableShuffle>& group : groups)
        candidates.push_back(findingFor(analysis, std::move(group)));
}

} // namespace skewscope
