#pragma once

#include "model/analysis/gaps.h"

namespace skewscope {

struct Stage;

/// When the tasks of one stage attempt ran, and the part of the run that is theirs.
struct StageActivity {
    const Stage* stage = nullptr;
    TimeSpans spans; ///< in which any of its tasks ran; the whole stage where the source lacks some of them
    /// Each moment is divided equally among the tasks that ran in it, so stages side by side share their time.
    std::int64_t wallMs = 0;
    std::int64_t taskMs = 0;           ///< from launch to finish, summed over all attempts
    std::int64_t usedCoreMs = 0;       ///< taskMs times spark.task.cpus
    std::int64_t heldCoreMs = unknown; ///< the executors' cores over wallMs
    std::int64_t unseenTasks = 0;      ///< that finished, but have no row: evicted, dropped or not yet fetched
    TimeMs lastLaunchMs = 0;

    /// The source has neither its tasks nor their total time, so how busy the cores were is unknown.
    bool lacksTaskTime() const { return unseenTasks > 0 && taskMs < wallMs / 2; }
};

/// Every moment of a run: the stages' wallMs and the gaps add up to its duration. Borrows from the application.
struct Schedule {
    TimeSpan span;
    std::vector<StageActivity> stages; ///< those that ran, sorted by key
    std::vector<Gap> gaps;             ///< in order of time
    std::int64_t untoldMs = 0;         ///< the wallMs of the stages that lack their task time
    std::int64_t usedCoreMs = 0;
    std::int64_t heldCoreMs = unknown; ///< unknown where the source does not tell the executors' cores, or their use

    const StageActivity* findStage(StageKey key) const;
};

/// O(tasks), and O(n log n) in the stages.
Schedule scheduleOf(const Application& application, const Cluster& cluster);

} // namespace skewscope
