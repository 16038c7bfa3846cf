#pragma once

#include "model/analysis/running/timeleft.h"

#include <functional>
#include <limits>

namespace skewscope {

struct StageAnalysis;
struct TaskTable;

/// A low and a high estimate.
struct Bounds {
    double low = 0;
    double high = 0;
};

/// Widened to a factor of nearly two, since no estimate is better than that.
TimeRange rangeOf(Bounds leftMs);

/// Estimates what each unfinished task of one running stage has left, from the tasks that have finished and from the
/// rows that none has read yet. O(tasks log tasks).
class StageForecast {
public:
    StageForecast(const Analysis& analysis, const StageAnalysis& facts);

    /// The work that stands before a later stage's tasks. No task counts for longer than that stage needs.
    double workMs(bool withWaitingTasks, double limitMs) const;
    /// `workAheadMs` gives the work of other stages that will take this stage's slots within so long a time.
    StageTimeLeft timeLeft(const std::function<double(double)>& workAheadMs) const;

private:
    double elapsedMs(Row row) const;
    double rowsRead(Row row) const;
    double rowsWritten(Row row) const;
    /// The first task in each slot also loads classes and compiles code.
    bool isCold(Row row) const;

    void sortTasks();
    void countUnreadRows(const Analysis& analysis);
    void forecastFirstWave();
    void forecastFromPeers();
    void estimateWaitingTasks(const std::vector<Row>& peers);
    Bounds leftByPeers(Row row) const;
    void addStragglers(const std::vector<Row>& rows, double spareRows);
    double mainShareBeside(double hotRows) const;
    Bounds msPerRow(double mainShare) const;
    std::optional<Bounds> leftByProgress(Row row, double share) const;
    std::optional<Bounds> leftByRows(Row row, double rows, double mainShare, Bounds pace) const;
    double replayMs(double Bounds::*side) const;

    const StageAnalysis& m_facts;
    const TaskTable& m_tasks;
    TimeMs m_nowMs;
    double m_heartbeatMs;

    std::vector<Row> m_running;
    std::vector<Row> m_finished; ///< in order of launch
    TimeMs m_firstEndMs = std::numeric_limits<TimeMs>::max();
    double m_failedMs = 0;
    double m_finishedRows = 0;
    double m_finishedRowsWritten = 0;
    double m_mostRowsOfPeer = 0;
    double m_unreadRows = 0; ///< 0 where the source does not tell
    double m_sideRows = 0;   ///< in all shuffles that the stage reads but the largest
    bool m_sorts = false;

    // Durations, each sorted.
    std::vector<double> m_finishedMs;
    std::vector<double> m_peerMs;      ///< without the cold tasks, once there are enough others
    std::vector<double> m_leastPeerMs; ///< the same tasks, less the time that they may have spent warming up
    double m_sizeOfRest = 1;           ///< of an unfinished task beside a finished one, where it is smaller

    StageTimeLeft m_outcome;
    bool m_hasForecast = false;
    bool m_isOpenEnded = false;
    std::vector<Bounds> m_leftMs; ///< of the running tasks
    Bounds m_waitingMs;           ///< of each task that has not been launched
    Bounds m_hotPartitionMs;
};

} // namespace skewscope
