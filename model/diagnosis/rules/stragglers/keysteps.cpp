#include "model/diagnosis/rules/stragglers/keyskew.h"

#include "model/core/jsonwriter.h"
#include "model/plan/keys/literal.h"
#include "model/plan/lineage.h"

#include <cmath>

namespace skewscope {
namespace {

QString partitionText(const PartitionRange& range)
{
    return QString::number(range.first) + (range.width() == 1 ? QString() : " to " + QString::number(range.last));
}

QString aJoin(JoinType type)
{
    return (type == JoinType::LeftAnti || type == JoinType::Existence ? "an " : "a ") + QString(joinName(type));
}

QString belowThreshold(const FindingContext& context, const KeySkew& skew)
{
    const AqeOutlook& aqe = skew.aqe;
    const std::int64_t byFactor = scaled(skew.shuffle.typicalBytes, aqe.factor);
    const QString limit = aqe.thresholdBytes >= byFactor
        ? formatBytes(aqe.thresholdBytes)
        : formatRatio(aqe.factor) + " the median partition, here about " + formatBytes(byFactor);
    return "the partition has " + formatBytes(skew.shuffle.hotBytes) + ", and AQE splits only those over " + limit
        + (context.application.info.knowsRuntimeSettings ? "" : " (unless the job changed that as it ran)");
}

QString obstacle(const FindingContext& context, const KeySkew& skew, AqeReason reason)
{
    const AqeOutlook& aqe = skew.aqe;
    switch (reason) {
    case AqeReason::Unavailable:
        return "Spark " + context.application.text[context.application.info.sparkVersion]
            + " cannot split skewed partitions; Spark 3 can, in joins";
    case AqeReason::NotAJoin: {
        constexpr std::array names{"a join", "an aggregate", "a window", "a sort", "a repartition", "an RDD"};
        return "AQE splits partitions only for joins, and this shuffle is for "
            + QString(names[static_cast<std::size_t>(*skew.shuffle.shuffleOperator)]);
    }
    case AqeReason::Off:
        if (aqe.isStreaming)
            return "a streaming batch runs without AQE";
        if (aqe.isCached)
            return "AQE is on, but Spark planned this part of a cached DataFrame without it";
        return aqe.isOn ? QString(aqe.skewSwitch) + " is false" : "the query ran without AQE";
    case AqeReason::Applied:
        return aqe.indivisible
            ? "AQE split the partition, but one map task wrote this piece, and AQE cannot split one map task's output"
            : "AQE split the join's largest partitions, but this task still got " + formatBytes(skew.shuffle.hotBytes);
    case AqeReason::SideNotSplittable:
        if (skew.shuffle.joinType == JoinType::FullOuter || isOfSubquery(*skew.shuffle.joinType))
            return "AQE can split neither side of " + aJoin(*skew.shuffle.joinType);
        return "the hot key is on the " + QString(skew.shuffle.side == JoinSide::Left ? "left" : "right")
            + " side, which AQE cannot split in " + aJoin(*skew.shuffle.joinType);
    case AqeReason::PlanShape:
        return aqe.fix == KeyFix::Rebalance
            ? "your repartition feeds the join, and AQE splits only shuffles that Spark chose itself"
            : "AQE needs both sides to come straight from their own shuffles, and here one is bucketed, aggregated or "
              "joined first";
    case AqeReason::HiddenByAveraging:
        return "with " + formatCounted(skew.key.partitionCount, "partition")
            + " Spark averages the sizes of blocks, which hides the large ones from AQE";
    case AqeReason::BelowThreshold:
        return belowThreshold(context, skew);
    case AqeReason::ExtraShuffle:
        return "splitting would add a shuffle for " + context.operatorName(aqe.relyingNode) + " that follows the join";
    default:
        if (aqe.indivisible)
            return "one map task wrote most of the partition, and AQE cannot split one map task's output";
        return isKnown(skew.shuffle.exchange) ? "the plan does not show why AQE left this partition whole"
                                              : "the source lacks the stage's plan, so it does not show what AQE did";
    }
}

QString aqeAnswer(const AqeOutlook& aqe)
{
    switch (aqe.reasons.front()) {
    case AqeReason::Unavailable:
        return "Not in Spark 2";
    case AqeReason::NotAJoin:
        return aqe.isOn ? "Yes, but this is not a join" : "No, and it would not help";
    case AqeReason::Off:
        return aqe.isOn ? "Yes, but not its skew handling" : (aqe.isCached ? "Not for the cached plan" : "No");
    case AqeReason::Applied:
        return "Yes, but it split too little";
    case AqeReason::Unknown:
        return aqe.isOn ? "Yes" : "Cannot tell";
    case AqeReason::SideNotSplittable:
    case AqeReason::PlanShape:
        return "Yes, but it cannot split";
    default:
        return "Yes, but it did not split";
    }
}

FlowStep aqeStep(const FindingContext& context, const KeySkew& skew)
{
    const AqeOutlook& aqe = skew.aqe;
    if (aqe.reasons.empty())
        return {.question = question::aqe, .answer = "only for SQL", .needed = false};
    QStringList parts{obstacle(context, skew, aqe.reasons.front()) + '.'};
    if (!parts.front().startsWith(u"spark."))
        parts.front() = withCapital(parts.front());
    for (std::size_t i = 1; i < aqe.reasons.size() && !aqe.isStreaming; ++i)
        parts += "Also, " + obstacle(context, skew, aqe.reasons[i]) + '.';
    if (aqe.indivisible && aqe.reasons.front() != AqeReason::Applied && aqe.reasons.front() != AqeReason::Unknown)
        parts += "One map task wrote most of the partition, and AQE cannot split one map task's output.";
    if (aqe.movesStraggler)
        parts += "Fixing the join would only move the straggler, since " + context.operatorName(aqe.relyingNode)
            + " also needs all rows of that key in one task.";
    return {.question = question::aqe, .answer = aqeAnswer(aqe), .evidence = sentences(parts)};
}

FlowStep broadcastStep(const FindingContext& context, const KeySkew& skew)
{
    using Answer = BroadcastOutlook::Answer;
    const BroadcastOutlook& broadcast = skew.broadcast;
    if (!skew.shuffle.shuffleOperator)
        return {.question = question::broadcast, .answer = "Cannot tell"};
    if (!skew.shuffle.joinType || skew.aqe.movesStraggler)
        return unneededStep(question::broadcast);
    FlowStep step{.question = question::broadcast, .answer = "No"};
    const QString side = inputName(context, skew.shuffle, broadcast.side);
    const QString size = "In memory, " + side + " is " + formatBytes(broadcast.sizeBytes);
    const QString memory = isKnown(broadcast.executorMemoryBytes)
        ? ", and an executor's heap is " + formatBytes(broadcast.executorMemoryBytes)
        : QString();
    switch (broadcast.answer) {
    case Answer::NotAllowed:
        if (context.plan->kind(skew.shuffle.consumer) != OperatorKind::ShuffleJoin)
            step.evidence = "One side is broadcast already, but only after the other was shuffled.";
        else
            step.evidence = withCapital(aJoin(*skew.shuffle.joinType))
                + " cannot broadcast the side whose unmatched rows it keeps.";
        break;
    case Answer::UnknownSize:
        step.answer = "Cannot tell";
        step.evidence = "Spark did not measure the size of " + side + " here.";
        break;
    case Answer::TooLarge:
        step.evidence = size + memory + ". A broadcast of up to " + formatBytes(broadcast.limitBytes)
            + " would be safe for the executors and the driver.";
        break;
    case Answer::Fits:
        step.answer = "Yes";
        step.evidence = size + memory + '.';
        break;
    case Answer::Tiny:
        step.answer = "Yes";
        step.evidence = size + ", under Spark's default limit of 10 MiB.";
        break;
    }
    return step;
}

QString oneIn(double odds)
{
    return "1 in " + formatCount(std::max<std::int64_t>(1, std::llround(1 / odds)));
}

QString whyNoPartition(const FindingContext& context, const Straggling& straggling, const KeySkew& skew)
{
    if (skew.shuffle.shuffleOperator == ShuffleOperator::Rdd) {
        return partitionOf(*context.stage->stage, straggling.lead) == 0
            ? "The hot key is in partition 0, where an RDD puts null keys and the key 0. Run countByKey() to find the "
              "key."
            : "An RDD puts null keys in partition 0, and the slow task read another partition. Run countByKey() to "
              "find the key.";
    }
    if (skew.key.terms.isEmpty())
        return "The source does not show what the rows were shuffled by.";
    return "The rows were shuffled by " + keyText(skew.key)
        + ". The log does not show which hash partition the task read, so count the keys to find the hot one.";
}

/// The answer, and the evidence that follows the place of the hot partition.
std::pair<QString, QString> suspectsAnswer(const KeyGuess& key)
{
    const QString filtered = key.excludesNull ? "The plan filters NULL out." : "";
    if (key.suspects.isEmpty() && key.triedCount > 1)
        return {"Probably not",
                sentences({filtered,
                           "Skewscope hashed " + formatCount(key.triedCount)
                               + " common placeholder values, and none of them lands there."})};
    if (key.suspects.isEmpty() && key.triedCount == 1)
        return {"Probably not NULL", "NULL does not land there."};
    if (key.suspects.isEmpty())
        return {key.excludesNull ? "Not NULL" : "Cannot tell", filtered};
    const QString& value = key.suspects.front();
    const QString lands = (value == u"NULL" ? value : "The value " + value) + " lands there";
    if (key.isProbablyNull())
        return {"Probably NULL",
                lands + ". Any other key has a " + oneIn(ratioOf(key.partition->range.width(), key.partitionCount))
                    + " chance of landing there."};
    if (key.hasLikelySuspect())
        return {"Perhaps " + value,
                lands + ". Skewscope hashed " + formatCounted(key.triedCount, "common placeholder value")
                    + ", so there is a " + oneIn(key.chanceOdds) + " chance that this match is a coincidence."};
    return {"Cannot tell", sentences({filtered, lands + ", but that may be chance. Count the keys to be sure."})};
}

FlowStep keyStep(const FindingContext& context, const Straggling& straggling, const KeySkew& skew)
{
    const KeyGuess& key = skew.key;
    FlowStep step{.question = question::key,
                  .answer = "Cannot tell",
                  .offersKeyTrial = !key.types.empty(),
                  .rows = straggling.rows};
    if (!key.partition) {
        step.evidence = whyNoPartition(context, straggling, skew);
        return step;
    }
    const auto [answer, evidence] = suspectsAnswer(key);
    const char* place = key.partition->isEstimate
        ? (key.partition->range.width() == 1 ? "AQE merged partitions, and the hot key is probably in partition "
                                             : "AQE merged partitions, and the hot key is probably in partitions ")
        : "The hot key is in partition ";
    step.answer = answer;
    step.evidence = sentences(
        {"The rows were shuffled by " + keyText(key) + '.',
         place + partitionText(key.partition->range) + " of " + formatCount(key.partitionCount) + '.', evidence,
         key.partition->isEstimate && key.suspects.isEmpty()
             ? "That range is an estimate, which takes the other keys to be spread evenly. Count the keys to be sure."
             : ""});
    return step;
}

FlowStep saltStep(const KeySkew& skew)
{
    const char* why = skew.shuffle.shuffleOperator
        ? "Nothing simpler spreads this key's rows."
        : "Salting works for any operator. A simpler fix may exist, but this source lacks the plan that would show it.";
    return {.question = question::salt, .answer = "Yes", .evidence = why};
}

} // namespace

std::vector<FlowStep> keySteps(const FindingContext& context, const Straggling& straggling, const KeySkew& skew,
                               bool needsSalt)
{
    return {aqeStep(context, skew), broadcastStep(context, skew), keyStep(context, straggling, skew),
            needsSalt ? saltStep(skew) : unneededStep(question::salt)};
}

QString inputName(const FindingContext& context, const HotShuffle& hot, JoinSide side)
{
    const std::vector<int> sides = context.plan->plan().childrenOf(hot.consumer);
    const auto position = static_cast<std::size_t>(side);
    const QString table = sides.size() > 1 ? onlyTableBelow(*context.plan, sides[position]) : QString();
    if (table.isEmpty() || table == onlyTableBelow(*context.plan, sides[1 - position]))
        return sideName(side);
    return table;
}

QString keyText(const KeyGuess& key)
{
    return key.terms.size() == 1 ? key.terms.front() : u'(' + shortList(key.terms) + u')';
}

KeyTrial tryValue(const KeyGuess& key, const QString& value)
{
    const QStringList literals = key.types.size() == 1 ? QStringList{value.trimmed()} : splitLiterals(value);
    if (value.trimmed().isEmpty() || literals.size() != std::ssize(key.types))
        return {.sentence = "Give a value for " + listInWords(key.terms)
                    + (key.types.size() > 1 ? ", with commas between them." : ".")};
    const std::optional<int> landing = landingOf(key, literals);
    if (!landing && std::ranges::count(key.types, KeyType::Kind::Collated, &KeyType::kind) > 0)
        return {.sentence = "The key has a collation, so only the partition of NULL can be worked out."};
    if (!landing)
        return {.sentence = "That value does not fit the type of " + listInWords(key.terms) + '.'};
    const QString start = value.trimmed() + " lands in partition " + QString::number(*landing);
    if (!key.partition->range.contains(*landing))
        return {KeyTrial::Result::Misses, start + ", not in " + partitionText(key.partition->range) + '.'};
    if (key.excludesNull && literals.contains(QLatin1String("NULL"), Qt::CaseInsensitive))
        return {KeyTrial::Result::Misses, start + ", but the plan filters NULL out."};
    return {KeyTrial::Result::Lands,
            start + ", so it may be the hot key. Any other value has a 1 in "
                + formatCount(key.partitionCount / key.partition->range.width()) + " chance of landing there."};
}

void writeKeySkew(JsonWriter& json, const KeySkew& skew)
{
    constexpr std::array operators{"join", "aggregate", "window", "sort", "repartition", "rdd"};
    constexpr std::array reasons{
        "unavailable",         "not-a-join",      "off",           "applied", "side-not-splittable", "plan-shape",
        "hidden-by-averaging", "below-threshold", "extra-shuffle", "unknown"};
    const std::optional<ShuffleOperator>& shuffleOperator = skew.shuffle.shuffleOperator;
    json.key("operator").text(shuffleOperator ? operators[static_cast<std::size_t>(*shuffleOperator)] : nullptr);
    json.key("aqe").text(skew.aqe.reasons.empty() ? nullptr
                                                  : reasons[static_cast<std::size_t>(skew.aqe.reasons.front())]);
    json.key("keyColumns").texts(skew.key.columns);
    json.key("hotPartition");
    if (const std::optional<HotPartition>& partition = skew.key.partition)
        json.beginArray().integer(partition->range.first).integer(partition->range.last).endArray();
    else
        json.null();
    json.key("suspectKeys").texts(skew.key.suspects);
}

} // namespace skewscope
