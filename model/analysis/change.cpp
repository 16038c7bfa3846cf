#include "model/analysis/change.h"

#include <algorithm>

namespace skewscope {

Change& Change::scaleTasks(StageKey stage, double factor)
{
    return add(stage, {.factor = std::clamp(factor, 0.0, 1.0), .addedShare = std::max(0.0, factor - 1)});
}

Change& Change::setTaskTimes(StageKey stage, std::vector<std::int64_t> msByRow)
{
    return add(stage, {.taskMs = std::move(msByRow)});
}

Change& Change::spreadOver(StageKey stage, int taskCount)
{
    return add(stage, {.spreadOver = std::max(1, taskCount)});
}

Change& Change::liftLocalityWait(StageKey stage)
{
    return add(stage, {.takesAnySlot = true});
}

Change& Change::multiplySlots(StageKey stage, double tasksPerSlot)
{
    return add(stage, {.tasksPerSlot = tasksPerSlot});
}

Change& Change::shortenGaps(TimeSpan span, double factor)
{
    m_gaps.push_back({span, std::clamp(factor, 0.0, 1.0)});
    return *this;
}

Change& Change::operator+=(const Change& other)
{
    for (const auto& [stage, change] : other.m_stages)
        add(stage, change);
    m_gaps.insert(m_gaps.end(), other.m_gaps.begin(), other.m_gaps.end());
    return *this;
}

Change& Change::add(StageKey stage, StageChange change)
{
    StageChange& sum = m_stages[stage];
    if (change.taskMs.size() > sum.taskMs.size())
        sum.taskMs.swap(change.taskMs);
    for (std::size_t row = 0; row < change.taskMs.size(); ++row)
        sum.taskMs[row] = std::min(sum.taskMs[row], change.taskMs[row]);
    sum.factor *= change.factor;
    sum.addedShare += change.addedShare;
    sum.spreadOver = std::max(sum.spreadOver, change.spreadOver);
    sum.tasksPerSlot = std::max(sum.tasksPerSlot, change.tasksPerSlot);
    sum.takesAnySlot = sum.takesAnySlot || change.takesAnySlot;
    return *this;
}

} // namespace skewscope
