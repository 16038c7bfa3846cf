#pragma once

#include "model/diagnosis/rules/stragglers/stragglers.h"

#include <unordered_map>

namespace skewscope {

/// A task that took far longer than its peers, or kept dying while they succeeded.
struct Suspect {
    Row row = 0;
    std::int64_t elapsedMs = 0;
    std::int64_t excessMs = 0;
    Reading reading;

    double timeRatio() const { return ratioOf(elapsedMs, elapsedMs - excessMs); }
};

/// Step 2 of the flow: which tasks stand out, and from what.
class Suspects {
public:
    /// O(tasks). A task that died is a suspect only in the stage attempt that reports the failures.
    Suspects(const StageCase& stageCase, const std::optional<Failures>& failures);

    const std::vector<Suspect>& all() const { return m_suspects; } ///< sorted by row
    bool includes(Row row) const { return std::ranges::binary_search(m_suspects, row, {}, &Suspect::row); }

    /// The medians of the tasks that a task compares with. Only where there is a suspect.
    const MetricValues& typicalFor(Row row) const { return peersOf(row).typical; }
    Reading readingOf(Row row) const;

private:
    /// The successful tasks that had data, but for the slowest.
    struct Peers {
        std::vector<Row> rows;
        bool areEmpty = false; ///< no other task had data, so those without stand in
        MetricValues typical = unknownMetrics;
    };

    std::size_t poolOf(Row row) const { return m_isUnion && m_case.shuffleRead(row).bytes > 0 ? 1 : 0; }
    std::size_t groupOf(Row row) const
    {
        return m_branchOfRow.empty() || m_branchOfRow[row] == 0 ? poolOf(row) : m_branchOfRow[row];
    }
    const Peers& peersOf(Row row) const { return m_peers[groupOf(row)]; }
    void separateBranches();
    void admit(const std::vector<Row>& rows);
    void choosePeers();
    void dropOversized(std::vector<Row>& peers) const;
    std::vector<Row> slowRows() const;
    std::optional<Row> dyingRow() const;
    std::optional<Volume> unreadShare(int sharers, bool othersMayWait) const;

    const StageCase& m_case;
    bool m_isUnion = false; ///< some tasks scan and others read a shuffle, and only like compares with like
    /// Two pools, of which the second holds the shuffle reads of such a union; then a union's own branches.
    std::vector<Peers> m_peers;
    std::vector<std::size_t> m_branchOfRow; ///< positions in m_peers, or 0 for the pool; empty without a union
    std::vector<Suspect> m_suspects;
};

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

struct Explosion {
    int node = unknown; ///< unknown where only the task's output shows it
    std::int64_t rowsOut = 0;
    std::int64_t typicalRowsOut = 0;
    double ratio = 1; ///< rows out for each row in, against the peers'
};

/// Finds joins and explodes that made far more of a suspect's rows than of its peers'.
class Explosions {
public:
    Explosions(const StageCase& stageCase, const Suspects& suspects);

    std::optional<Explosion> find(const Suspect& suspect) const;
    /// Whether the stage could have multiplied the task's rows without the source showing it.
    bool mayBeHidden(const Suspect& suspect) const;

private:
    struct Multiplier {
        int node = unknown;
        std::int64_t typicalRowsOut = 0;
    };

    const StageCase& m_case;
    const Suspects& m_suspects;
    std::vector<Multiplier> m_multipliers; ///< those nearest to the input first
};

} // namespace skewscope
