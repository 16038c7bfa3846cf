#include "model/diagnosis/keyguess.h"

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

/// Merged ranges are consecutive and the other partitions about equally full, so the records in the tasks before and
/// after the hot one tell where it lies.
std::optional<PartitionRange> estimateMerged(const StageCase& stageCase, const Straggling& straggling,
                                             int partitionCount)
{
    const std::vector<const Stage*> attempts = stageCase.attempts();
    const std::int64_t hotTask = partitionOf(stageCase.stage, straggling.lead);
    std::vector<std::int64_t> hotTasks;
    for (const Row row : straggling.rows)
        hotTasks.push_back(partitionOf(stageCase.stage, row));
    std::ranges::sort(hotTasks);
    hotTasks.erase(std::ranges::unique(hotTasks).begin(), hotTasks.end());

    std::int64_t before = 0;
    std::int64_t after = 0;
    std::int64_t accountedFor = std::ssize(hotTasks);
    for (const FinishedTask& task : finishedTasks(attempts)) {
        if (std::ranges::binary_search(hotTasks, task.partition))
            continue;
        (task.partition < hotTask ? before : after) += task.stage->tasks.value(Metric::ShuffleReadRecords, task.row);
        ++accountedFor;
    }
    // A hot partition that is no larger than a merged task has been merged with an unknown number of others.
    const bool standsAlone = ratioOf(straggling.reading.own.bytes, straggling.reading.typical.bytes) >= 1.2;
    if (accountedFor != attempts.front()->numTasks || before + after <= 0 || !standsAlone)
        return std::nullopt;

    const auto hotBefore = static_cast<double>(std::ranges::lower_bound(hotTasks, hotTask) - hotTasks.begin());
    const double estimate =
        hotBefore + static_cast<double>(partitionCount - std::ssize(hotTasks)) * ratioOf(before, before + after);
    const int width = std::max(1, partitionCount / threshold::keyOddsOneIn);
    const int first =
        std::clamp(static_cast<int>(std::lround(estimate - (width - 1) / 2.0)), 0, partitionCount - width);
    return PartitionRange{first, first + width - 1};
}

void locatePartition(const StageCase& stageCase, const Straggling& straggling, KeyGuess& key)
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
        key.partitions = estimateMerged(stageCase, straggling, key.partitionCount);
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

void trySuspects(KeyGuess& key)
{
    constexpr int mostSuspects = 4;
    for (const QString& value : valuesToTry(key)) {
        if (value == nullLiteral && key.excludesNull)
            continue;
        ++key.triedCount;
        const std::optional<int> landing = landingOf(key, QStringList(std::ssize(key.types), value));
        if (landing && key.partitions->contains(*landing) && key.suspects.size() < mostSuspects)
            key.suspects += value;
    }
}

} // namespace

bool KeyGuess::isProbablyNull() const
{
    return suspects.contains(nullLiteral) && partitions->width() * threshold::keyOddsOneIn <= partitionCount;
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
    std::vector<KeyType> types = key.types;
    for (qsizetype i = 0; i < std::min<qsizetype>(std::ssize(types), literals.size()); ++i) {
        if (types[i].kind == KeyType::Kind::Unknown)
            types[i].kind = kindOfLiteral(literals[i]);
    }
    const std::optional<std::int32_t> hash = sparkHash(types, literals);
    return hash ? std::optional(shufflePartitionOf(*hash, key.partitionCount)) : std::nullopt;
}

KeyGuess guessKey(const StageCase& stageCase, const Straggling& straggling, const HotShuffle& hot)
{
    KeyGuess key;
    if (!isKnown(hot.exchange))
        return key;
    const PlanReader& reader = *stageCase.plan;
    const ShuffleInfo shuffle = reader.shuffle(hot.exchange);
    key.columns = keyNames(reader, hot.exchange, shuffle.keys);
    key.partitionCount = shuffle.partitionCount;
    if (shuffle.scheme != ShuffleInfo::Scheme::Hash || shuffle.keys.empty() || key.partitionCount <= 0)
        return key;
    locatePartition(stageCase, straggling, key);
    // Another engine's exchange may hash in another way.
    if (!key.partitions || reader.name(hot.exchange) != "Exchange" || shuffle.keys.back().starts_with("..."))
        return key;

    key.excludesNull = joinDropsNulls(stageCase, hot);
    for (const std::string_view column : shuffle.keys) {
        key.types.push_back(keyType(reader, hot.exchange, column));
        key.excludesNull |= excludesNull(reader, hot.exchange, column);
    }
    trySuspects(key);
    return key;
}

} // namespace skewscope
