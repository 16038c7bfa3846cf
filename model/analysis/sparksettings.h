#pragma once

#include "model/core/application.h"

namespace skewscope {

/// The keys that the diagnosis both reads and recommends.
namespace conf {
inline constexpr const char* adaptive = "spark.sql.adaptive.enabled";
inline constexpr const char* skewJoin = "spark.sql.adaptive.skewJoin.enabled";
inline constexpr const char* skewFactor = "spark.sql.adaptive.skewJoin.skewedPartitionFactor";
inline constexpr const char* skewThreshold = "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes";
inline constexpr const char* advisorySize = "spark.sql.adaptive.advisoryPartitionSizeInBytes";
inline constexpr const char* forceSkewJoin = "spark.sql.adaptive.forceOptimizeSkewedJoin";
inline constexpr const char* coalesce = "spark.sql.adaptive.coalescePartitions.enabled";
inline constexpr const char* accurateBlockThreshold = "spark.shuffle.accurateBlockThreshold";
inline constexpr const char* broadcastThreshold = "spark.sql.autoBroadcastJoinThreshold";
inline constexpr const char* shufflePartitions = "spark.sql.shuffle.partitions";
inline constexpr const char* maxPartitionBytes = "spark.sql.files.maxPartitionBytes";
} // namespace conf

/// The settings in force for one query, or for the application, with Spark's defaults.
class SparkSettings {
public:
    SparkSettings(const Application& application, const Query* query)
        : m_application(application)
        , m_query(query)
    {
    }

    bool flag(std::string_view key, bool byDefault) const;
    double number(std::string_view key, double byDefault) const;
    /// Reads "64m", "1GB" and the like; a bare number counts in unitBytes.
    std::int64_t bytes(std::string_view key, std::int64_t byDefault, std::int64_t unitBytes = 1) const;
    /// Reads "500ms", "2s", "1min" and the like; a bare number counts in the usual unit.
    double milliseconds(std::string_view key, double byDefault, const char* usualUnit = "ms") const;

    /// False where the source names no version.
    bool sparkIsBefore(int major, int minor) const;

    bool isLocal() const; ///< the driver is the only executor
    std::int64_t advisoryBytes() const;
    double heartbeatMs() const;

private:
    QByteArray value(std::string_view key) const;

    const Application& m_application;
    const Query* m_query;
};

/// As Spark reads it, rounded down: "24m", "3100k".
QString sizeSetting(std::int64_t bytes);

/// A setting that Spark accepts and ignores, and the one that was probably meant.
struct MisspeltSetting {
    QString key;
    QString intended;
};
std::vector<MisspeltSetting> misspeltSettings(const Application& application, const Query* query);

} // namespace skewscope
