#include "model/diagnosis/rules/stragglers/keyskew.h"

#include "model/analysis/memory.h"
#include "model/diagnosis/fixes/hotkey.h"
#include "model/diagnosis/fixes/operatorinputs.h"
#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/rules/stagefixes.h"
#include "model/plan/stagelabel.h"

namespace skewscope {
namespace {

using Answer = BroadcastOutlook::Answer;

/// The side whose broadcast would undo the skew. Broadcasting the hot side leaves all of its matches to one task,
/// except in a semi or anti join, which stops at the first.
std::optional<JoinSide> sideToBroadcast(JoinType type, JoinSide hotSide)
{
    const JoinSide side = keepsOnlyLeft(type) ? JoinSide::Right : opposite(hotSide);
    return canCopy(type, side) ? std::optional(side) : std::nullopt;
}

BroadcastOutlook judgeBroadcast(const StageCase& stageCase, const HotShuffle& hot)
{
    const std::optional<JoinSide> side = hot.joinType ? sideToBroadcast(*hot.joinType, hot.side) : std::nullopt;
    if (!side || stageCase.plan->kind(hot.consumer) != OperatorKind::ShuffleJoin
        || stageCase.plan->name(hot.consumer).starts_with("Streaming"))
        return {};

    BroadcastOutlook outlook{.side = *side,
                             .sizeBytes = hot.sideBytes[static_cast<std::size_t>(*side)],
                             .limitBytes = broadcastLimitBytes(stageCase),
                             .executorMemoryBytes = grantOf(stageCase).heapBytes};
    if (!isKnown(outlook.sizeBytes))
        outlook.answer = Answer::UnknownSize;
    else if (outlook.sizeBytes <= threshold::sparkBroadcastBytes)
        outlook.answer = Answer::Tiny;
    else
        outlook.answer = outlook.sizeBytes <= outlook.limitBytes ? Answer::Fits : Answer::TooLarge;
    return outlook;
}

std::vector<KeyFix> fixOrder(const KeySkew& skew)
{
    const bool curesJoin = skew.shuffle.shuffleOperator == ShuffleOperator::Join && !skew.aqe.movesStraggler;
    const bool isNull = skew.key.isProbablyNull() && !skew.key.isNullSafe;
    std::vector<KeyFix> fixes;
    const auto offer = [&](KeyFix kind, bool works) {
        if (works && std::ranges::count(fixes, kind) == 0)
            fixes.push_back(kind);
    };
    offer(KeyFix::Broadcast, curesJoin && skew.broadcast.answer == Answer::Tiny);
    offer(KeyFix::SplitNulls, curesJoin && isNull);
    if (skew.aqe.fix)
        offer(*skew.aqe.fix, true);
    offer(KeyFix::Broadcast, curesJoin && skew.broadcast.answer == Answer::Fits);
    // A salt keeps an aggregate's result, which dropping a group does not. In a window both change it.
    offer(KeyFix::SplitNulls, isNull && skew.shuffle.shuffleOperator != ShuffleOperator::Aggregate);
    offer(KeyFix::Salt, true);
    offer(KeyFix::SplitNulls, skew.key.hasLikelySuspect() && !skew.key.isNullSafe);
    return fixes;
}

FixRequest requestFor(const FindingContext& context, const Straggling& straggling, const KeySkew& skew, KeyFix kind)
{
    FixRequest request{.isSpark2 = context.settings.sparkIsBefore(3, 0)};
    const HotShuffle& hot = skew.shuffle;
    request.shuffleOperator = hot.shuffleOperator;
    if (skew.aqe.movesStraggler) {
        const bool isWindow = context.plan->kind(skew.aqe.relyingNode) == OperatorKind::Window;
        request.shuffleOperator = isWindow ? ShuffleOperator::Window : ShuffleOperator::Aggregate;
        fillGrouping(*context.plan, skew.aqe.relyingNode, hot.exchange, request);
    } else if (hot.shuffleOperator == ShuffleOperator::Join) {
        fillJoin(*context.plan, hot.consumer, request);
        request.hotSide = hot.side;
        request.smallSide = skew.broadcast.side;
        request.left.sizeBytes = hot.sideBytes[0];
        request.right.sizeBytes = hot.sideBytes[1];
    } else if (isKnown(hot.consumer)) {
        fillGrouping(*context.plan, hot.consumer, hot.exchange, request);
    } else if (isKnown(hot.exchange)) {
        request.left = inputOf(*context.plan, hot.exchange, context.plan->shuffle(hot.exchange).keys);
    } else {
        request.rddCall = shufflingCallOf(context.application, *context.stage->stage);
    }

    // Salting a wrong guess would do nothing, whereas salting every key always works.
    const bool isGoodBet = straggling.taskCount == 1 && skew.key.isProbablyNull() && !skew.key.isNullSafe;
    if (isGoodBet || kind == KeyFix::SplitNulls)
        request.hotKey = QStringList(std::ssize(skew.key.types), skew.key.suspects.front());
    const int mostSalts = std::max(threshold::fewestSalts, context.stage->capacity.count);
    request.saltCount =
        static_cast<int>(std::clamp<double>(straggling.reading.ratio(), threshold::fewestSalts, mostSalts));
    return request;
}

/// Where the source does not tell the hot side, the larger is taken for it. That says little if both are alike.
bool mayBroadcastHotSide(const KeySkew& skew)
{
    const HotShuffle& hot = skew.shuffle;
    return !hot.sideIsCertain && !keepsOnlyLeft(*hot.joinType)
        && hot.sideBytes[static_cast<std::size_t>(hot.side)] < 2 * skew.broadcast.sizeBytes;
}

Fix writeKeyFix(KeyFix kind, const FixRequest& request)
{
    const HotKey key(request);
    const QString confirmation = key.input().keys.isEmpty() ? QString() : confirmQuery(key.input());
    switch (kind) {
    case KeyFix::EnableAqe:
        return {.name = "enable-aqe",
                .title = request.shuffleOperator == ShuffleOperator::Join ? "Turn on AQE's skew join"
                                                                          : "Let AQE split the rebalanced partitions",
                .advice = "With these settings Spark splits the hot partition by itself. The query stays as it is.",
                .confirmQuery = confirmation};
    case KeyFix::TuneAqe:
        return {.name = "tune-aqe",
                .title = "Let AQE split this partition",
                .advice = "These settings are worked out from this stage's sizes. The query stays as it is.",
                .confirmQuery = confirmation};
    case KeyFix::Rebalance:
        return rebalanceFix(request);
    case KeyFix::Broadcast:
        return broadcastFix(request);
    case KeyFix::SplitNulls:
        return splitNullsFix(request);
    case KeyFix::Salt:
        break;
    }
    return saltFix(request);
}

} // namespace

KeySkew examineKeySkew(const StageCase& stageCase, const Straggling& straggling)
{
    const HotShuffle hot = findHotShuffle(stageCase, straggling);
    return {hot, guessKey(stageCase, straggling, hot), judgeAqe(stageCase, straggling, hot),
            judgeBroadcast(stageCase, hot)};
}

std::vector<Fix> fixesFor(const FindingContext& context, const Straggling& straggling, const KeySkew& skew)
{
    std::vector<Fix> fixes;
    for (const KeyFix kind : fixOrder(skew)) {
        Fix fix = writeKeyFix(kind, requestFor(context, straggling, skew, kind));
        if (kind == KeyFix::Broadcast && mayBroadcastHotSide(skew)) {
            fix.title = "Broadcast the side without the hot key";
            fix.advice = "This source does not tell which side that is, and a broadcast of the hot side wins nothing. "
                         "Count the keys of both sides first, or open the event log. The code assumes "
                + inputName(context, skew.shuffle, skew.broadcast.side) + ". " + fix.advice;
        }
        fixes.push_back(kind == skew.aqe.fix ? withSettings(std::move(fix), skew.aqe.settings) : std::move(fix));
    }
    return fixes;
}

} // namespace skewscope
