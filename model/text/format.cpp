#include "model/text/format.h"

#include <QDateTime>
#include <QTimeZone>

#include <cmath>

namespace skewscope {

namespace {

const QString unknownText = QStringLiteral("unknown");

QString oneDecimal(double value)
{
    // Halves round up, as in Spark's page; printf would round them to even.
    return QString::number(std::round(value * 10) / 10, 'f', 1);
}

QString atMostOneDecimal(double value)
{
    const QString text = oneDecimal(value);
    return text.endsWith(u".0") ? text.chopped(2) : text;
}

QString twoFigures(double value)
{
    return value < 9.95 ? atMostOneDecimal(value) : formatCount(std::llround(value));
}

QString twoUnits(std::int64_t small, std::int64_t smallPerLarge, const char* largeUnit, const char* smallUnit)
{
    const QString large = QString::number(small / smallPerLarge) + ' ' + largeUnit;
    return small % smallPerLarge == 0 ? large : large + ' ' + QString::number(small % smallPerLarge) + ' ' + smallUnit;
}

QString sparkDuration(std::int64_t ms)
{
    const double seconds = static_cast<double>(ms) / 1000;
    if (ms < 100)
        return QString::number(ms) + " ms";
    if (seconds < 1)
        return oneDecimal(seconds) + " s";
    if (seconds < 60)
        return QString::number(std::llround(seconds)) + " s";
    if (seconds < 600)
        return oneDecimal(seconds / 60) + " min";
    if (seconds < 3600)
        return QString::number(std::llround(seconds / 60)) + " min";
    return oneDecimal(seconds / 3600) + " h";
}

std::int64_t toMilliseconds(std::int64_t value, Unit unit)
{
    return unit == Unit::Nanoseconds ? value / 1'000'000 : value;
}

} // namespace

QString formatDuration(std::int64_t ms)
{
    if (ms < 0)
        return unknownText;
    if (ms < 1000)
        return QString::number(ms) + " ms";
    const double seconds = static_cast<double>(ms) / 1000;
    if (seconds < 59.5)
        return twoFigures(seconds) + " s";
    if (seconds < 3599.5)
        return twoUnits(std::llround(seconds), 60, "min", "s");
    if (seconds < 48 * 3600)
        return twoUnits(std::llround(seconds / 60), 60, "h", "min");
    return twoUnits(std::llround(seconds / 3600), 24, "d", "h");
}

QString formatWin(std::int64_t ms, bool isUpperBound)
{
    return (isUpperBound ? "up to " : "") + formatDuration(ms);
}

QString formatBytes(std::int64_t bytes)
{
    if (bytes < 0)
        return unknownText;
    static constexpr std::array units{" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    auto value = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; value >= 1024; ++unit)
        value /= 1024;
    return atMostOneDecimal(value) + units[unit];
}

QString formatCount(std::int64_t count)
{
    if (count < 0)
        return unknownText;
    QString digits = QString::number(count);
    for (qsizetype at = digits.size() - 3; at > 0; at -= 3)
        digits.insert(at, ',');
    return digits;
}

QString formatShortCount(std::int64_t count)
{
    if (count < 10'000)
        return formatCount(count);
    static constexpr std::array units{" K", " M", " billion", " T"}; // "5 B" would read as bytes
    double value = static_cast<double>(count) / 1000;
    std::size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < units.size(); ++unit)
        value /= 1000;
    return twoFigures(value) + units[unit];
}

QString formatRatio(double ratio)
{
    return std::isfinite(ratio) && ratio >= 0 ? twoFigures(ratio) + u'×' : QString(u'–');
}

QString formatPercent(double fraction)
{
    if (!std::isfinite(fraction) || fraction < 0)
        return unknownText;
    return fraction > 0 && fraction < 0.005 ? QStringLiteral("<1%") : formatCount(std::llround(fraction * 100)) + '%';
}

QString formatCounted(std::int64_t count, const QString& noun)
{
    return formatCount(count) + ' ' + noun + (count == 1 ? "" : "s");
}

QString formatValue(std::int64_t value, Unit unit)
{
    if (value < 0)
        return unknownText;
    if (unit == Unit::Bytes)
        return formatBytes(value);
    return unit == Unit::Count ? formatShortCount(value) : formatDuration(toMilliseconds(value, unit));
}

QString formatLikeSpark(std::int64_t value, Unit unit)
{
    if (value < 0)
        return unknownText;
    if (unit == Unit::Bytes)
        return formatBytes(value);
    return unit == Unit::Count ? formatCount(value) : sparkDuration(toMilliseconds(value, unit));
}

QString formatCoreTime(std::int64_t coreMs)
{
    if (coreMs < 0)
        return formatCount(coreMs);
    const auto inUnitsOf = [&](double unitMs, const QString& unit) {
        const double count = static_cast<double>(coreMs) / unitMs;
        const QString number =
            count < 9.95 ? QString::number(std::round(count * 10) / 10) : formatCount(std::llround(count));
        return number + " core-" + unit + (number == "1" ? "" : "s");
    };
    if (coreMs >= 3'600'000)
        return inUnitsOf(3'600'000, "hour");
    return coreMs >= 60'000 ? inUnitsOf(60'000, "minute") : inUnitsOf(1000, "second");
}

QString formatTimestamp(std::int64_t timeMs)
{
    if (timeMs < 0)
        return unknownText;
    return QDateTime::fromMSecsSinceEpoch(timeMs, QTimeZone::utc()).toString(u"yyyy-MM-dd HH:mm:ss") + " UTC";
}

} // namespace skewscope
