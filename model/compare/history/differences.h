#pragma once

#include "model/compare/history/runsummary.h"

#include <span>

namespace skewscope {

using RunPointer = std::shared_ptr<const RunSummary>;

enum class SlowdownReason : std::uint8_t { Data, Plan, Settings, Skew, Cluster, Unknown };

/// How a job's slower runs differ from its earlier ones. Each part is set only where it cost a good share of the time.
struct Differences {
    struct Growth {
        QString table; ///< empty for the input as a whole
        Volume before;
        Volume after;
    };
    struct Plan {
        std::optional<RunSummary::Join> lostBroadcast; ///< with the table that it broadcast, and its operator now
        std::optional<Growth> broadcastGrowth;
        QString unprunedTable;
        bool lostCache = false;
        QStringList addedOperators;
        QStringList droppedOperators;
        QString newStage; ///< the title of the longest
    };
    struct ChangedSetting {
        QString key;
        std::optional<QString> before; ///< nothing where it was not set
        std::optional<QString> after;
    };

    SlowdownReason reason = SlowdownReason::Unknown;
    /// A typical run of each side. Both are null where a side has no log that was read.
    RunPointer before;
    RunPointer after;

    std::optional<Growth> input;
    std::optional<Growth> stageRows;  ///< where stages read more though the input has not grown, as after a join
    std::optional<Growth> joinedRows; ///< where a join puts out more from the same rows
    std::optional<Plan> plan;
    std::vector<ChangedSetting> settings; ///< those that can change the speed, the likeliest first
    bool hasNewSkew = false;
    bool hasFewerCores = false;
    bool hasSlowMachine = false;
    /// What the diagnosis finds in the slower runs, and found far less of before. It may go with any reason.
    std::optional<Cause> newCause;
    std::int64_t newCauseMs = 0;

    /// The work that slowed down most. No title where most of the extra time was spent outside tasks.
    std::optional<QString> slowerStage;
};

/// Takes a few runs of each side. A setting counts only where each side agrees on its value.
Differences differencesBetween(std::span<const RunPointer> before, std::span<const RunPointer> after);

/// Spark 4.1 counts next to no bytes for local Parquet, and some sources count no rows.
bool isBetterToldInRows(const Volume& volume);
double growthOf(const Differences::Growth& growth);

} // namespace skewscope
