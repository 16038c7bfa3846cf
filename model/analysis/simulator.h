#pragma once

#include "model/analysis/change.h"

#include <memory>
#include <optional>

namespace skewscope {

class Cluster;
struct Application;
class RunModel;
struct Schedule;

/// What the whole run would take on a number of cores.
struct Prediction {
    int cores = unknown; ///< under dynamic allocation, the most that the run may get
    std::int64_t durationMs = 0;
    std::int64_t heldCoreMs = unknown;
};

/// Replays a run with other task times, gaps or cores; docs/time-account.md tells how. Every answer is the real time
/// plus the difference between two replays, so the model's own error cancels. Thread-safe; borrows from what it
/// is made of.
class Simulator {
public:
    /// O(tasks).
    Simulator(const Application& application, const Cluster& cluster, const Schedule& schedule);

    /// By how much the replay of the unchanged run misses, as a share of the run's duration.
    double error() const;
    /// False where that is over a fifth. Nothing is predicted then.
    bool isReliable() const;

    /// How much shorter the run would be on its own cores: never negative, and unknown where the replay is not
    /// reliable. Replays only the stages that the change touches, and those that ran beside them.
    std::int64_t recoverableMs(const Change& change) const;

    /// How many others are replayed with a stage.
    std::int64_t stagesBeside(StageKey stage) const;

    /// The cores that the run had, short peaks aside. Unknown where the source does not tell.
    int cores() const;
    bool hasDynamicAllocation() const;
    /// The cores that dynamic allocation would get for more tasks. Unknown without it.
    int reachableCores() const;
    /// The most tasks of a stage that ran at once although more were waiting and slots were free; else unknown.
    int slotLimitOf(StageKey stage) const;

    /// False where the replay is not reliable, cores() is unknown, or the source lacks a fifth of the run.
    bool canResize() const;
    /// On the run's own cores. Nothing where the replay is not reliable.
    std::optional<Prediction> predict(const Change& change) const;
    /// One for each number of cores. None at all where another number is asked for without canResize().
    std::vector<Prediction> predict(const Change& change, const std::vector<int>& coreCounts) const;

private:
    std::shared_ptr<const RunModel> m_model;
};

} // namespace skewscope
