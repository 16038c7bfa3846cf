#pragma once

#include <QString>

// Numbers as people read them. A negative value reads "unknown".
namespace skewscope {

enum class Unit : std::uint8_t { Milliseconds, Nanoseconds, Bytes, Count };

QString formatDuration(std::int64_t ms);                        ///< "40 ms", "2.5 s", "5 min 39 s", "2 h 5 min"
QString formatWin(std::int64_t ms, bool isUpperBound);          ///< "2.5 s", "up to 2.5 s"
QString formatBytes(std::int64_t bytes);                        ///< "8.2 GiB"
QString formatCount(std::int64_t count);                        ///< "208,000"
QString formatShortCount(std::int64_t count);                   ///< "208 K", "1.2 M"
QString formatRatio(double ratio);                              ///< "2.4×", "50×"; "–" where it is not finite
QString formatPercent(double fraction);                         ///< "16%"
QString formatCounted(std::int64_t count, const QString& noun); ///< "1 task", "2,000 tasks"
QString formatValue(std::int64_t value, Unit unit);             ///< by the functions above; counts in short
QString formatLikeSpark(std::int64_t value, Unit unit);         ///< as Spark's stage page rounds: "0.4 s", "7.5 min"
QString formatCoreTime(std::int64_t coreMs);                    ///< "21 core-hours", "40 core-minutes"
QString formatTimestamp(std::int64_t timeMs);                   ///< "2027-01-02 02:39:25 UTC"

} // namespace skewscope
