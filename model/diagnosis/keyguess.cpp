#include "model/diagnosis/keyguess.h"

#include "model/core/sorted.h"
#include "model/diagnosis/thresholds.h"
#include "model/plan/lineage.h"

#include <cmath>

namespace skewscope {
namespace {

const QString nullLiteral = QStringLiteral("NULL");

/// A plan marks longs, so a column whose type it hides is most likely one of these.
constexpr std::array likelyKinds{KeyType::Kind::Int, KeyType::Kind::Date, KeyType::Kind::String};

KeyType::Kind kindOfLiteral(const QString& literal)
{
    const auto fits = [&](KeyType::Kind kind) { return !literal.startsWith(u'\'') && sparkHash({{kind}}, {literal}); };
    const auto* found = std::ranges::find_if(likelyKinds, fits);
    return found == likelyKinds.end() ? KeyType::Kind::String : *found;
}

/// Spark filters NULL keys out of each side whose unmatched rows a join drops, unless the column has none anyway.
bool joinDropsNulls(const StageCase& stageCase, const HotShuffle& hot)
{
    if (!hot.joinType || !stageCase.settings.flag("spark.sql.constraintPropagation.enabled", true))
        return false;
    switch (*hot.joinType) {
    case JoinType::FullOuter:
        return false;
    case JoinType::LeftOuter:
    case JoinType::LeftAnti:
        return hot.side == JoinSide::Right;
    case JoinType::RightOuter:
        return hot.side == JoinSide::Left;
    default:
        return true;
    }
}

/// The share of all partitions that the hot task read, by rows that the hot key does not add to: those of a join's
/// other side, or the partial results of an aggregate.
std::optional<double> shareOfPartitions(const StageCase& stageCase, const Straggling& straggling, const HotShuffle& hot,
                                        int partitionCount)
{
    const auto shareOf = [&](std::int64_t own, std::int64_t total) {
        constexpr int fewestRowsPerPartition = 10;
        return total / partitionCount >= fewestRowsPerPartition ? std::optional(ratioOf(own, total)) : std::nullopt;
    };
    if (straggling.reading.isEstimate)
        return std::nullopt;
    if (hot.shuffleOperator == ShuffleOperator::Aggregate
        && stageCase.plan->kind(hot.consumer) == OperatorKind::Aggregate
        && stageCase.plan->shuffle(hot.exchange).origin == ShuffleInfo::Origin::Operator)
        return shareOf(straggling.reading.own.records, stageCase.stage.totals[Metric::ShuffleReadRecords]);
    const TaskSample* sample = stageCase.stage.findSample(straggling.lead);
    for (const int exchange : stageCase.profile.plan.readExchanges) {
        const auto own = sample ? stageCase.plan->metric(exchange, "records read", sample->accumulables) : std::nullopt;
        const auto output = own && exchange != hot.exchange ? stageCase.mapOutputOf(exchange) : std::nullopt;
        if (output)
            return shareOf(*own, output->volume.records);
    }
    return std::nullopt;
}

/// Merged ranges are consecutive and the other partitions about equally full, so the records in the tasks before and
/// after the hot one tell where it lies.
std::optional<PartitionRange> estimateMerged(const StageCase& stageCase, const Straggling& straggling,
                                             const HotShuffle& hot, int partitionCount)
{
    const std::vector<const Stage*> attempts = stageCase.attempts();
    const std::int64_t hotTask = partitionOf(stageCase.stage, straggling.lead);
    std::vector<std::int64_t> hotTasks;
    for (const Row row : straggling.rows)
        hotTasks.push_back(partitionOf(stageCase.stage, row));
    std::ranges::sort(hotTasks);
    eraseRepeats(hotTasks);

    std::int64_t before = 0;
    std::int64_t after = 0;
    std::int64_t otherBytes = 0;
    std::int64_t accountedFor = std::ssize(hotTasks);
    for (const FinishedTask& task : finishedTasks(attempts)) {
        if (std::ranges::binary_search(hotTasks, task.partition))
            continue;
        (task.partition < hotTask ? before : after) += task.stage->tasks.value(Metric::ShuffleReadRecords, task.row);
        otherBytes += task.stage->tasks.value(Metric::ShuffleReadBytes, task.row);
        ++accountedFor;
    }
    // A hot partition that is no larger than a merged task has been merged with an unknown number of others.
    const bool standsAlone =
        ratioOf(straggling.reading.own.bytes, straggling.reading.typical.bytes) >= threshold::sameSizeRatio;
    if (accountedFor != attempts.front()->numTasks || before + after <= 0 || !standsAlone)
        return std::nullopt;

    const auto hotBefore = static_cast<double>(std::ranges::lower_bound(hotTasks, hotTask) - hotTasks.begin());
    double estimate =
        hotBefore + static_cast<double>(partitionCount - std::ssize(hotTasks)) * ratioOf(before, before + after);
    const int width = std::max(1, partitionCount / threshold::keyOddsOneIn);

    // Partitions at either end that are too small for a task of their own join the hot one.
    const std::int64_t smallestTaskBytes =
        stageCase.settings.bytes("spark.sql.adaptive.coalescePartitions.minPartitionSize", mebibyte);
    const double mostJoined = partitionCount * ratioOf(smallestTaskBytes, otherBytes + smallestTaskBytes);
    if ((before == 0 || after == 0) && mostJoined >= width) {
        const std::optional<double> share = shareOfPartitions(stageCase, straggling, hot, partitionCount);
        if (!share || *share * partitionCount > mostJoined + width)
            return std::nullopt;
        estimate += (before == 0 ? 1 : -1) * std::max(0.0, *share * partitionCount - 1);
    }
    const int first =
        std::clamp(static_cast<int>(std::lround(estimate - (width - 1) / 2.0)), 0, partitionCount - width);
    return PartitionRange{first, first + width - 1};
}

void locatePartition(const StageCase& stageCase, const Straggling& straggling, const HotShuffle& hot, KeyGuess& key)
{
    bool isMerged = false;
    for (const int node : stageCase.profile.plan.nodes) {
        const OperatorKind kind = stageCase.plan->kind(node);
        const bool isRead = kind == OperatorKind::ShuffleRead;
        const std::string_view text = stageCase.plan->description(node);
        if (kind == OperatorKind::Union || kind == OperatorKind::Coalesce
            || (isRead && (contains(text, "skewed") || contains(text, "local"))))
            return;
        isMerged |= isRead;
    }
    const int taskCount = stageCase.attempts().front()->numTasks;
    const auto partition = static_cast<int>(partitionOf(stageCase.stage, straggling.lead));
    if (!isKnown(partition) || partition >= key.partitionCount)
        return;
    if (taskCount == key.partitionCount) {
        key.partitions = {partition, partition};
    } else if (isMerged && taskCount < key.partitionCount) {
        key.partitions = estimateMerged(stageCase, straggling, hot, key.partitionCount);
        key.isEstimate = true;
    }
}

QStringList valuesToTry(const KeyGuess& key)
{
    if (key.types.size() > 1)
        return {nullLiteral};
    if (key.types.front().kind != KeyType::Kind::Unknown)
        return usualSuspects(key.types.front());
    QStringList values;
    for (const KeyType::Kind kind : likelyKinds)
        values += usualSuspects({kind});
    values.removeDuplicates();
    return values;
}

/// A join with <=> shuffles by coalesce(key, 0) and isnull(key). Gives the keys as written, where all are so.
Expressions nullSafeKeys(const Expressions& keys)
{
    Expressions written;
    for (std::size_t i = 1; i < keys.size(); i += 2) {
        if (keys[i - 1].starts_with("coalesce(") && keys[i].starts_with("isnull("))
            written.push_back(enclosedBy(keys[i], "isnull("));
    }
    return 2 * written.size() == keys.size() ? written : Expressions();
}

QString zeroOf(KeyType::Kind kind)
{
    if (kind == KeyType::Kind::String || kind == KeyType::Kind::Binary)
        return QStringLiteral("''");
    if (kind == KeyType::Kind::Date || kind == KeyType::Kind::Timestamp)
        return QStringLiteral("1970-01-01");
    return kind == KeyType::Kind::Boolean ? QStringLiteral("false") : QStringLiteral("0");
}

} // namespace

void trySuspects(KeyGuess& key)
{
    constexpr int mostSuspects = 4;
    std::vector<double> distances;
    for (const QString& value : valuesToTry(key)) {
        if (value == nullLiteral && key.excludesNull)
            continue;
        ++key.triedCount;
        const std::optional<int> landing = landingOf(key, QStringList(std::ssize(key.types), value));
        if (landing && key.partitions->contains(*landing) && key.suspects.size() < mostSuspects) {
            key.suspects += value;
            distances.push_back(std::abs(*landing - (key.partitions->first + key.partitions->last) / 2.0));
        }
    }
    // An estimate seldom misses by much, so NULL at the edge of its range gives way to a suspect in the middle.
    const int width = key.partitions->width();
    if (key.suspects.startsWith(nullLiteral) && distances.front() > width / 3.0
        && std::ranges::min(distances) < width / 3.0)
        key.suspects.move(0, key.suspects.size() - 1);
}

bool KeyGuess::isProbablyNull() const
{
    return suspects.startsWith(nullLiteral) && partitions->width() * threshold::keyOddsOneIn <= partitionCount;
}

double KeyGuess::chanceOdds() const
{
    return 1 - std::pow(1 - ratioOf(partitions->width(), partitionCount), triedCount);
}

bool KeyGuess::hasLikelySuspect() const
{
    return !suspects.isEmpty() && (isProbablyNull() || chanceOdds() * threshold::suspectOddsOneIn <= 1);
}

QStringList splitLiterals(const QString& values)
{
    QStringView rest = QStringView(values).trimmed();
    if (rest.startsWith(u'(') && rest.endsWith(u')'))
        rest = rest.sliced(1).chopped(1);
    QStringList literals{QString()};
    bool isQuoted = false;
    for (const QChar character : rest) {
        isQuoted ^= character == u'\'';
        if (character == u',' && !isQuoted)
            literals += QString();
        else
            literals.last() += character;
    }
    for (QString& literal : literals)
        literal = literal.trimmed();
    return literals;
}

std::optional<int> landingOf(const KeyGuess& key, const QStringList& literals)
{
    if (literals.size() != std::ssize(key.types))
        return std::nullopt;
    std::vector<KeyType> types;
    QStringList hashed;
    for (qsizetype i = 0; i < literals.size(); ++i) {
        const KeyType type =
            key.types[i].kind == KeyType::Kind::Unknown ? KeyType{kindOfLiteral(literals[i])} : key.types[i];
        const bool isNull = literals[i].compare(nullLiteral, Qt::CaseInsensitive) == 0;
        types.push_back(type);
        hashed += key.isNullSafe && isNull ? zeroOf(type.kind) : literals[i];
        if (key.isNullSafe) {
            types.push_back({KeyType::Kind::Boolean});
            hashed += QLatin1String(isNull ? "true" : "false");
        }
    }
    const std::optional<std::int32_t> hash = sparkHash(types, hashed);
    return hash ? std::optional(shufflePartitionOf(*hash, key.partitionCount)) : std::nullopt;
}

KeyGuess guessKey(const StageCase& stageCase, const Straggling& straggling, const HotShuffle& hot)
{
    KeyGuess key;
    if (!isKnown(hot.exchange))
        return key;
    const PlanReader& reader = *stageCase.plan;
    ShuffleInfo shuffle = reader.shuffle(hot.exchange);
    if (Expressions written = nullSafeKeys(shuffle.keys); !written.empty()) {
        shuffle.keys = std::move(written);
        key.isNullSafe = true;
    }
    key.columns = keyNames(reader, hot.exchange, shuffle.keys);
    key.partitionCount = shuffle.partitionCount;
    if (shuffle.scheme != ShuffleInfo::Scheme::Hash || shuffle.keys.empty() || key.partitionCount <= 0)
        return key;
    locatePartition(stageCase, straggling, hot, key);
    // Another engine's exchange may hash in another way.
    if (!key.partitions || reader.name(hot.exchange) != "Exchange" || shuffle.keys.back().starts_with("..."))
        return key;

    key.excludesNull = !key.isNullSafe && joinDropsNulls(stageCase, hot);
    for (const std::string_view column : shuffle.keys) {
        key.types.push_back(keyType(reader, hot.exchange, column));
        key.excludesNull |= excludesNull(reader, hot.exchange, column);
    }
    trySuspects(key);
    return key;
}

} // namespace skewscope
