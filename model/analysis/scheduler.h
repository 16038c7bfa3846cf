#pragma once

#include <cstdint>
#include <span>
#include <vector>

// Spark's scheduler in miniature. It knows nothing of applications: runmodel.h feeds it.
namespace skewscope {

/// The tasks of a stage in order of launch: first the listed ones, then any number of equal ones.
struct TaskQueue {
    std::span<const std::int64_t> listedSumsMs; ///< running sums of their times
    double listedFactor = 1;
    std::int64_t equalCount = 0;
    double equalMs = 0;

    std::int64_t size() const { return std::ssize(listedSumsMs) + equalCount; }
    /// The time of the first so many tasks together.
    double sumMs(std::int64_t count) const;
    double totalMs() const { return sumMs(size()); }
};

struct QueuedStage {
    TaskQueue tasks;
    double coresPerTask = 1;
    int slotLimit = 0; ///< the most tasks that run at once, for the first limitedMs after its submission
    double limitedMs = 0;
    /// The first task in each slot takes this much longer to start. That is part of the first `warmTasks` times.
    double warmUpMs = 0;
    int warmTasks = 0;

    std::vector<int> successors; ///< the positions of the stages that wait for this one
    double delayMs = 0;          ///< from the end of its last predecessor, or else from the start, to its submission
    /// A thread pool starts its next work item when any other has ended. The numbers here are below that of the stages.
    int workItem = -1;        ///< that the stage belongs to, if any
    int awaitedWorkItems = 0; ///< it also waits until so many have ended

    /// A free slot goes to the pool with the fewest running tasks, and there to the job that was submitted first.
    int pool = 0;
    int job = 0;
    double jobLeadMs = 0; ///< by which its job is submitted before it
};

struct CoreStep {
    double atMs = 0;
    double cores = 0;       ///< from then on
    double doomedCores = 0; ///< of those, the ones whose tasks will be lost with their executor
};

/// How long the stages take. The first step is at 0. A long stage is replayed as a few dozen waves of bundled tasks,
/// with its long tasks and its last ones on their own, so the cost follows the slots and not the tasks.
double scheduledMs(std::span<const QueuedStage> stages, std::span<const CoreStep> cores);

} // namespace skewscope
