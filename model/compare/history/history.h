#pragma once

#include "model/compare/history/trend.h"

namespace skewscope {

/// The runs of one job. In the history, a job is an application that runs again and again, not one of Spark's jobs.
struct JobHistory {
    QString name;                     ///< without the dates and ids in which its runs differ
    std::vector<RunPointer> runs;     ///< oldest first
    std::vector<std::size_t> indices; ///< each run's position in the source's list, which stays while logs are read
    Trend trend;
    int failedRuns = 0;
    bool isInputInRows = false; ///< since its bytes would mislead
    // Summed over the runs that tell them.
    std::int64_t totalMs = 0;
    std::int64_t idleCoreMs = unknown;
    std::int64_t wastedCoreMs = unknown;

    std::int64_t inputOf(const RunSummary& run) const { return isInputInRows ? run.input.records : run.input.bytes; }
    /// Of the latest run that was read; null where it has none.
    const RunSummary::TopFinding* topFinding() const;
};

/// Immutable.
struct History {
    std::vector<JobHistory> jobs; ///< the one that wastes most comes first

    /// By a position in the source's list. Null for a second copy of a log. O(runs).
    const JobHistory* jobWith(std::size_t index) const;
};

/// Groups the runs into jobs by their names, and by their work where the names do not tell.
History historyOf(const std::vector<RunPointer>& runs);

} // namespace skewscope
