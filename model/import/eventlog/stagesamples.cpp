#include "model/import/eventlog/stagesamples.h"

namespace skewscope {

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
