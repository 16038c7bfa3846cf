#pragma once

#include "model/core/types.h"

#include <optional>
#include <vector>

namespace skewscope {

struct Analysis;

/// How long something will still run. The least is always known.
struct TimeRange {
    std::int64_t leastMs = 0;
    std::int64_t mostMs = unknown;

    bool operator==(const TimeRange&) const = default;
};

struct StageTimeLeft {
    StageKey stage;
    std::int64_t queryId = unknown;
    std::optional<TimeRange> range;       ///< nothing while no task has finished or shown progress
    std::int64_t waitingTasks = 0;        ///< not launched yet
    std::optional<StageKey> earlierStage; ///< one that did the same work, where the range comes from its duration

    /// The task that will end last, where it is a straggler.
    struct Straggler {
        Row row = 0;
        std::int64_t rows = unknown;     ///< in its partition, going by what the other tasks left unread
        std::int64_t rowsRead = unknown; ///< unknown before its first heartbeat, and in local mode
    };
    std::optional<Straggler> straggler;
    bool hasHotPartitionAhead = false; ///< more rows are unread than the other tasks would have, yet none straggles
};

struct QueryTimeLeft {
    std::int64_t queryId = unknown;
    std::optional<TimeRange> range;        ///< open at its top where nothing tells the time of later stages
    bool hasLaterStages = false;           ///< which have not begun
    std::int64_t earlierQueryId = unknown; ///< an earlier run of this query, where that tells their time
};

/// As of Application::nowMs. docs/live.md has the method.
struct TimeLeft {
    std::vector<StageTimeLeft> stages; ///< those that are running, sorted by key
    std::vector<QueryTimeLeft> queries;

    const StageTimeLeft* findStage(StageKey key) const;
    const QueryTimeLeft* findQuery(std::int64_t id) const;
};

/// O(stages + the tasks of the running stages). Empty for an application that has ended.
TimeLeft timeLeftOf(const Analysis& analysis);

} // namespace skewscope
