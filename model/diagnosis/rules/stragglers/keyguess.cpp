#include "model/diagnosis/rules/stragglers/keyskew.h"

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
    return hot.joinType && !preserves(*hot.joinType, hot.side) && !isOfSubquery(*hot.joinType)
        && stageCase.settings.flag("spark.sql.constraintPropagation.enabled", true);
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

QString zeroOf(KeyType::Kind kind)
{
    if (kind == KeyType::Kind::String || kind == KeyType::Kind::Binary || kind == KeyType::Kind::Collated)
        return QStringLiteral("''");
    if (kind == KeyType::Kind::Date || kind == KeyType::Kind::Timestamp)
        return QStringLiteral("1970-01-01");
    return kind == KeyType::Kind::Boolean ? QStringLiteral("false") : QStringLiteral("0");
}

struct Landing {
    QString value;
    double distance = 0; ///< from the centre of the hot partition's range
};

/// The nearer to the estimate a value lands, the less likely it is there by chance.
double chanceOddsOf(const KeyGuess& key, double distance)
{
    int nearPartitions = 0;
    for (int partition = key.partition->range.first; partition <= key.partition->range.last; ++partition)
        nearPartitions += std::abs(partition - key.partition->centre) <= distance ? 1 : 0;
    return 1 - std::pow(1 - ratioOf(nearPartitions, key.partitionCount), key.triedCount);
}

} // namespace

void trySuspects(KeyGuess& key)
{
    std::vector<Landing> landings;
    for (const QString& value : valuesToTry(key)) {
        if (value == nullLiteral && key.excludesNull)
            continue;
        ++key.triedCount;
        const std::optional<int> partition = landingOf(key, QStringList(std::ssize(key.types), value));
        if (partition && key.partition->range.contains(*partition))
            landings.push_back({value, std::abs(*partition - key.partition->centre)});
    }
    // NULL is the commonest by far. It gives way only from the edge of an estimate, to a value in the middle.
    const double middle = key.partition->range.width() / 3.0;
    std::ranges::stable_sort(landings, {}, [middle](const Landing& landing) {
        if (landing.value != nullLiteral)
            return landing.distance;
        return landing.distance <= middle ? -1 : middle;
    });
    constexpr std::size_t mostSuspects = 4;
    for (const Landing& landing : std::span(landings).first(std::min(landings.size(), mostSuspects)))
        key.suspects += landing.value;
    if (!landings.empty())
        key.chanceOdds = chanceOddsOf(key, landings.front().distance);
}

bool KeyGuess::isProbablyNull() const
{
    return suspects.startsWith(nullLiteral) && partition->range.width() * threshold::keyOddsOneIn <= partitionCount;
}

bool KeyGuess::hasLikelySuspect() const
{
    return !suspects.isEmpty() && (isProbablyNull() || chanceOdds * threshold::suspectOddsOneIn <= 1);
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
    key.terms = keyNames(reader, hot.exchange, shuffle.keys);
    key.columns = columnsOf(writtenKeys(reader, hot.exchange, shuffle.keys));
    key.partitionCount = shuffle.partitionCount;
    if (shuffle.scheme != ShuffleInfo::Scheme::Hash || shuffle.keys.empty() || key.partitionCount <= 0)
        return key;
    key.partition = locateHotPartition(stageCase, straggling, hot, key.partitionCount);
    // Another engine's exchange may hash in another way.
    if (!key.partition || reader.name(hot.exchange) != "Exchange" || shuffle.keys.back().starts_with("..."))
        return key;

    const bool dropsNulls = !key.isNullSafe && joinDropsNulls(stageCase, hot);
    const std::string_view timeZone =
        stageCase.application.setting("spark.sql.session.timeZone", stageCase.facts.plan.query.get()).value_or("");
    for (const std::string_view column : shuffle.keys) {
        KeyType& type = key.types.emplace_back(keyType(reader, hot.exchange, column));
        if (type.hasTimeZone)
            type.timeZone = toQString(timeZone).toUtf8();
        // Spark filters the columns, so a key that is computed from them can still be NULL.
        key.excludesNull |= excludesNull(reader, hot.exchange, column)
            || (dropsNulls && isAttribute(nullOnlyWith(reader, hot.exchange, column)));
    }
    KeyGuess wider = key;
    trySuspects(key);
    if (key.hasLikelySuspect() || key.partition->widest.width() == key.partition->range.width())
        return key;
    wider.partition->range = key.partition->widest;
    trySuspects(wider);
    return wider;
}

} // namespace skewscope
