#pragma once

#include "model/diagnosis/suspects.h"

#include <unordered_map>

namespace skewscope {

/// What the other tasks on a suspect's executor say: was it warming up, or slow throughout?
class Machines {
public:
    /// O(tasks).
    Machines(const StageCase& stageCase, const Suspects& suspects);

    bool wasWarmingUp(const Suspect& suspect) const;
    /// How many times longer than usual the tasks of the row's executor took, where they were all slow; else 1.
    double slowdownAt(Row row) const;

    /// The time that a task of this size usually took.
    std::int64_t expectedMs(Row row) const;

private:
    struct Tally {
        int tasks = 0;
        int slowTasks = 0;
        std::int64_t elapsedMs = 0;
        std::int64_t expectedMs = 0;

        Tally& operator+=(const Tally& other);
        bool isSlow() const;
    };
    struct Machine {
        TimeSpan firstTask{std::numeric_limits<TimeMs>::max(), std::numeric_limits<TimeMs>::max()};
        TimeMs firstSuspectMs = std::numeric_limits<TimeMs>::max();
        bool suspectComputed = false;
        bool ranBeforeSuspect = false;
        Tally firstWave;
        Tally later;
        Tally sinceSuspect; ///< the tasks since the first suspect began, but for a warm-up that all went through
        double slowdown = 1;
    };

    Machine& machineOf(Row row) { return m_machines[m_case.tasks.executor[row]]; }
    const Machine& machineOf(Row row) const { return m_machines.at(m_case.tasks.executor[row]); }
    bool isInFirstWave(const Machine& machine, Row row) const;
    void tallyTasks();
    void findSlowMachines();

    const StageCase& m_case;
    const Suspects& m_suspects;
    std::unordered_map<std::int64_t, Machine> m_machines; ///< by executor
    Tally m_firstWave;
    std::int64_t m_firstWaveMedianMs = 0;
};

} // namespace skewscope
