#pragma once

#include "model/core/types.h"

#include <span>
#include <vector>

namespace skewscope {

struct Application;
struct Executor;
struct Stage;

/// Open-ended on a side that the source does not tell.
TimeSpan lifetimeOf(const Executor& executor);

/// The most that were there at once, since those that replace lost ones add no cores. The driver counts in local mode.
int mostExecutors(const Application& application);

/// The cores that an application had over time.
class Cluster {
public:
    /// An executor counts until its removal, or else until its entry in endsMs, if that is known and earlier.
    explicit Cluster(const Application& application, std::span<const TimeMs> endsMs = {});

    bool knowsCores() const { return !m_steps.empty(); }
    /// The most at any moment of the span, or unknown. O(log changes + the changes within it).
    int mostCores(TimeSpan span) const;
    /// The most while the stage ran. Unknown too where it had tasks on an executor whose cores the source does not
    /// tell.
    int coresFor(const Stage& stage, TimeMs nowMs) const;
    /// The cores, summed over each millisecond of the span. O(log changes).
    std::int64_t coreMs(TimeSpan span) const;

    struct Step {
        TimeMs timeMs = 0;
        int cores = 0; ///< from then on
        double coreMsBefore = 0;
    };
    /// The cores at the start of the span, and each change within it.
    std::vector<Step> stepsIn(TimeSpan span) const;

private:
    Step stepAt(TimeMs timeMs) const;

    std::vector<Step> m_steps;
    std::vector<bool> m_hidesCores; ///< by executor; empty where none does, the driver aside
};

/// How many of a stage's tasks could run at once.
struct Slots {
    int count = 1;
    int cores = unknown; ///< unknown where the count is only what the tasks were seen to use
    int coresPerTask = 1;
};

/// The most slots that the stage had: cores ÷ spark.task.cpus.
Slots slotsOf(const Application& application, const Cluster& cluster, const Stage& stage);

} // namespace skewscope
