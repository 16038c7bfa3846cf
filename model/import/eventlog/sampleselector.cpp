#include "model/import/eventlog/sampleselector.h"

namespace skewscope {

/// The entries stand best first.
template <typename Entry, std::size_t Count>
static bool admit(std::array<Entry, Count>& entries, const Entry& entry)
{
    if (entry.score <= 0 || !entry.outranks(entries.back()))
        return false;
    entries.back() = entry;
    for (std::size_t at = Count - 1; at > 0 && entries[at].outranks(entries[at - 1]); --at)
        std::swap(entries[at], entries[at - 1]);
    return true;
}

bool SampleSelector::offer(const event::Task& task)
{
    const TaskRecord& record = task.record;
    const std::int64_t id = record.taskId;
    if (task.failure)
        return record.state.status == TaskStatus::Failed && admit(m_failed, Entry{1, id});

    const auto read = [&](Metric shuffled, Metric input) {
        const auto known = [&](Metric metric) {
            return std::clamp<std::int64_t>((*record.metrics)[metric], 0, metricLimit);
        };
        return record.metrics ? known(shuffled) + known(input) : 0;
    };
    const std::int64_t records = read(Metric::ShuffleReadRecords, Metric::InputRecords);
    // A peer with no data says nothing about what is usual, so those are the last resort.
    constexpr std::uint64_t goldenRatio = 0x9E3779B97F4A7C15;
    const auto scrambledId = static_cast<std::int64_t>((static_cast<std::uint64_t>(id) + 1) * goldenRatio >> 33);
    const std::int64_t peerScore = 1 + scrambledId + (records > 0 ? std::int64_t{1} << 32 : 0);

    bool chosen = admit(m_longest, Entry{record.finishMs - std::max<TimeMs>(record.launchMs, 0), id});
    chosen |= admit(m_mostBytes, Entry{read(Metric::ShuffleReadBytes, Metric::InputBytes), id});
    chosen |= admit(m_mostRecords, Entry{records, id});
    chosen |= admit(m_peers, Entry{peerScore, id});
    return chosen;
}

bool SampleSelector::holds(std::int64_t taskId) const
{
    const auto among = [&](const auto& entries) {
        return std::ranges::find(entries, taskId, &Entry::taskId) != entries.end();
    };
    return among(m_longest) || among(m_mostBytes) || among(m_mostRecords) || among(m_peers) || among(m_failed);
}

void StageSamples::offer(const event::Task& task, Row row)
{
    if (!task.accumulables || !m_selector.offer(task))
        return;
    std::erase_if(m_candidates, [&](const Candidate& held) { return !m_selector.holds(held.taskId); });
    m_candidates.push_back({task.record.taskId, {row, {task.accumulables->begin(), task.accumulables->end()}}});
}

std::vector<TaskSample> StageSamples::chosen(const Stage& stage) const
{
    const auto isNotable = [&](const Candidate& candidate) {
        return stage.tasks.elapsedMs(candidate.sample.row, stage.lastTaskEventMs) >= shortestNotableTaskMs;
    };
    std::vector<TaskSample> samples;
    if (stage.failures.empty() && !stage.isRunning() && std::ranges::none_of(m_candidates, isNotable))
        return samples;
    samples.reserve(m_candidates.size());
    for (const Candidate& candidate : m_candidates) {
        if (!candidate.sample.accumulables.empty())
            samples.push_back(candidate.sample);
    }
    std::ranges::sort(samples, {}, &TaskSample::row);
    return samples;
}

} // namespace skewscope
