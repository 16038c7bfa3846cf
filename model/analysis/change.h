#pragma once

#include "model/core/types.h"

#include <map>
#include <vector>

namespace skewscope {

/// How the tasks of one stage attempt would differ. The members apply in this order.
struct StageChange {
    std::vector<std::int64_t> taskMs; ///< by row; further entries are further tasks; empty keeps the real times
    double factor = 1;
    double addedShare = 0; ///< new work, as a share of the real task time: other fixes do not shorten it
    int spreadOver = 0;    ///< tasks; 0 keeps the tasks as they are
    double tasksPerSlot = 1;
    bool takesAnySlot = false;
};

struct GapChange {
    TimeSpan span;
    double factor = 1;
};

/// What a fix would do to a run, for the Simulator to price. Changes add up, and time that two of them remove is won
/// once.
class Change {
public:
    /// Multiplies the time of each task: 0.25 makes the tasks four times as fast. What exceeds 1 is new work, such
    /// as the writing of a cache.
    Change& scaleTasks(StageKey stage, double factor);
    /// Gives each row of the stage's TaskTable a new time from launch to finish; 0 removes that attempt.
    Change& setTaskTimes(StageKey stage, std::vector<std::int64_t> msByRow);
    /// Divides the stage's work evenly among this many tasks, each of which pays for its own launch.
    Change& spreadOver(StageKey stage, int taskCount);
    /// The stage would not run. The driver's time around it stays, unless shortenGaps() removes it.
    Change& dropStage(StageKey stage) { return scaleTasks(stage, 0); }
    /// The stage's tasks would take any free slot, and no longer queue while slots are idle.
    Change& liftLocalityWait(StageKey stage);
    /// Runs this many tasks in place of each one, and none of them slower.
    Change& multiplySlots(StageKey stage, double tasksPerSlot);
    /// Multiplies all the time within the span in which no task ran: 0 removes it.
    Change& shortenGaps(TimeSpan span, double factor = 0);

    Change& operator+=(const Change& other);

    bool isEmpty() const { return m_stages.empty() && m_gaps.empty(); }
    const std::map<StageKey, StageChange>& stages() const { return m_stages; }
    const std::vector<GapChange>& gaps() const { return m_gaps; }

private:
    Change& add(StageKey stage, StageChange change);

    std::map<StageKey, StageChange> m_stages;
    std::vector<GapChange> m_gaps;
};

} // namespace skewscope
