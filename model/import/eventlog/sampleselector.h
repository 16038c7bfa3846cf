#pragma once

#include "model/import/eventlog/events.h"

namespace skewscope {

/// No finding comes of a stage whose tasks all succeed in less, so it keeps no samples.
inline constexpr std::int64_t shortestNotableTaskMs = 200;

/// Picks the tasks of a stage whose SQL metrics are worth keeping: the longest, the largest, the first that failed,
/// and a few peers by a hash of their id. The order of offers does not matter, so each loading thread can narrow its
/// own share first and the choice stays the same.
class SampleSelector {
public:
    /// Whether the task is among the chosen, for now.
    bool offer(const event::Task& task);
    bool holds(std::int64_t taskId) const;

private:
    struct Entry {
        std::int64_t score = 0;
        std::int64_t taskId = unknown;

        bool outranks(const Entry& other) const
        {
            return score != other.score ? score > other.score : taskId < other.taskId;
        }
    };

    std::array<Entry, 3> m_longest;
    std::array<Entry, 2> m_mostBytes;
    std::array<Entry, 1> m_mostRecords;
    std::array<Entry, 4> m_peers;
    std::array<Entry, 4> m_failed;
};

/// Holds the SQL metrics of one stage's chosen tasks, while later ones may still outrank them.
class StageSamples {
public:
    void offer(const event::Task& task, Row row);
    /// As Stage::samples wants them.
    std::vector<TaskSample> chosen(const Stage& stage) const;

private:
    struct Candidate {
        std::int64_t taskId = 0;
        TaskSample sample;
    };

    SampleSelector m_selector;
    std::vector<Candidate> m_candidates;
};

} // namespace skewscope
