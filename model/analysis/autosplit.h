#pragma once

#include "model/core/types.h"

#include <mutex>
#include <optional>

namespace skewscope {

struct Application;
struct Stage;

/// Spark cuts some inputs into one task for each core: a range, a small scan, and a shuffle that AQE merges.
struct AutoSplit {
    double fewestTasks = 1; ///< the size of the data sets these bounds
    double mostTasks = 1;
    double pieces = 0; ///< the files or shuffle partitions that are packed into tasks whole; 0 for none
    int cores = 1;     ///< that the stage had
    int coresPerTask = 1;

    /// On so many times its cores. The fraction stands for a last, smaller task.
    double taskCount(double coresFactor) const;
    /// How long the stage would take there, as a share of the time of all its tasks.
    double durationShare(double coresFactor) const;
};

/// Thread-safe.
class AutoSplitFinder {
public:
    explicit AutoSplitFinder(const Application& application)
        : m_application(application)
    {
    }

    /// Nothing where the stage would keep its tasks on other cores, or where the log does not show that it would not.
    std::optional<AutoSplit> find(const Stage& stage, int cores) const;

private:
    bool rangesDiffer() const;

    const Application& m_application;
    mutable std::once_flag m_rangesCompared;
    mutable bool m_rangesDiffer = false;
};

} // namespace skewscope
