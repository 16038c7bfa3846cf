#include "model/analysis/sparksettings.h"

#include "model/analysis/volume.h"
#include "model/text/ascii.h"

#include <QVersionNumber>

namespace skewscope {
namespace {

/// The real key that a key about skew or partition sizes is closest to, or null.
const char* intendedKey(const QString& key)
{
    const auto has = [&](const char* part) { return key.contains(QLatin1String(part), Qt::CaseInsensitive); };
    // Vendors copy Spark's names under prefixes of their own, such as Kyuubi's spark.sql.finalStage.adaptive.
    const QString rest = key.section(u'.', key.startsWith(u"spark.sql.") ? 2 : 1);
    if (!key.startsWith(u"spark.")
        || (!rest.startsWith(u"adaptive.") && !(key.startsWith(u"spark.sql.") && !rest.contains(u'.'))))
        return nullptr;
    if (has("advisoryPartitionSize"))
        return conf::advisorySize;
    if (has("forceOptimizeSkew"))
        return conf::forceSkewJoin;
    if (!has("skew") || !has("adaptive") || has("rebalance"))
        return nullptr;
    if (has("factor"))
        return conf::skewFactor;
    if (has("threshold"))
        return conf::skewThreshold;
    return has("join.enable") ? conf::skewJoin : nullptr;
}

} // namespace

QByteArray SparkSettings::value(std::string_view key) const
{
    const std::string_view text = m_application.setting(key, m_query).value_or("");
    return QByteArray(text.data(), static_cast<qsizetype>(text.size())).trimmed().toLower();
}

bool SparkSettings::flag(std::string_view key, bool byDefault) const
{
    return byDefault ? value(key) != "false" : value(key) == "true";
}

double SparkSettings::number(std::string_view key, double byDefault) const
{
    bool isNumber = false;
    const double number = value(key).toDouble(&isNumber);
    return isNumber && std::isfinite(number) ? number : byDefault;
}

std::int64_t SparkSettings::bytes(std::string_view key, std::int64_t byDefault, std::int64_t unitBytes) const
{
    QByteArray text = value(key);
    if (text.endsWith('b')) {
        text.chop(1);
        unitBytes = 1;
    }
    if (const qsizetype power = text.isEmpty() ? -1 : QByteArrayLiteral("kmgtp").indexOf(text.back()); power >= 0) {
        text.chop(1);
        unitBytes = kibibyte << (10 * power);
    }
    bool isNumber = false;
    const std::int64_t count = text.toLongLong(&isNumber);
    return isNumber && count >= 0 ? scaled(count, static_cast<double>(unitBytes)) : byDefault;
}

double SparkSettings::milliseconds(std::string_view key, double byDefault, const char* usualUnit) const
{
    constexpr std::pair<const char*, double> units[]{{"us", 1e-3}, {"ms", 1},    {"s", 1e3},   {"m", 6e4},
                                                     {"min", 6e4}, {"h", 3.6e6}, {"d", 8.64e7}};
    QByteArray text = value(key);
    if (!text.isEmpty() && ascii::isDigit(text.back()))
        text += usualUnit;
    for (const auto& [unit, unitMs] : units) {
        bool isNumber = false;
        const uint count = text.endsWith(unit) ? text.chopped(QByteArrayView(unit).size()).toUInt(&isNumber) : 0;
        if (isNumber)
            return count * unitMs;
    }
    return byDefault;
}

bool SparkSettings::sparkIsBefore(int major, int minor) const
{
    const auto version = QVersionNumber::fromString(m_application.text[m_application.info.sparkVersion]);
    return !version.isNull() && std::pair(version.majorVersion(), version.minorVersion()) < std::pair(major, minor);
}

bool SparkSettings::isLocal() const
{
    const QByteArray master = value("spark.master");
    return master == "local" || master.startsWith("local[");
}

std::int64_t SparkSettings::advisoryBytes() const
{
    return bytes(conf::advisorySize, 64 * mebibyte);
}

double SparkSettings::heartbeatMs() const
{
    return milliseconds("spark.executor.heartbeatInterval", 10'000);
}

QString sizeSetting(std::int64_t bytes)
{
    if (bytes >= 4 * mebibyte || (bytes > 0 && bytes % mebibyte == 0))
        return QString::number(bytes / mebibyte) + u'm';
    const std::int64_t kibibytes = std::max<std::int64_t>(1, bytes / kibibyte);
    const std::int64_t step = kibibytes >= 1000 ? 100 : 1;
    return QString::number(kibibytes / step * step) + u'k';
}

std::vector<MisspeltSetting> misspeltSettings(const Application& application, const Query* query)
{
    std::vector<MisspeltSetting> found;
    const auto check = [&](const std::vector<Setting>& settings) {
        for (const Setting& setting : settings) {
            const QString key = application.text[setting.key];
            const char* intended = intendedKey(key);
            if (intended && key != QLatin1String(intended)
                && std::ranges::count(found, key, &MisspeltSetting::key) == 0)
                found.push_back({key, QLatin1String(intended)});
        }
    };
    check(application.settings);
    if (query)
        check(query->settings);
    return found;
}

} // namespace skewscope
