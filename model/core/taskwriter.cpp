#include "model/core/taskwriter.h"

namespace skewscope {

static MetricValues withDerivedTimes(const TaskRecord& task)
{
    MetricValues metrics = task.metrics ? *task.metrics : unknownMetrics;
    for (const Metric metric : allMetrics)
        metrics[metric] = isMeasurement(metric, metrics[metric]) ? metrics[metric] : unknown;

    const TimeMs finishMs = plausibleTime(task.finishMs);
    const bool timed = task.state.status != TaskStatus::Running && finishMs >= task.launchMs;
    const std::int64_t wallMs = timed ? finishMs - task.launchMs : unknown;
    metrics[Metric::WallTime] = wallMs;
    metrics[Metric::GettingResultTime] = unknown;
    metrics[Metric::SchedulerDelay] = unknown;
    if (!timed)
        return metrics;

    metrics[Metric::GettingResultTime] =
        task.gettingResultMs > 0 ? std::clamp<std::int64_t>(finishMs - task.gettingResultMs, 0, wallMs) : 0;
    if (isKnown(metrics[Metric::RunTime])) {
        std::int64_t delayMs = wallMs;
        for (const Metric part :
             {Metric::RunTime, Metric::DeserializeTime, Metric::ResultSerializationTime, Metric::GettingResultTime})
            delayMs -= std::max<std::int64_t>(metrics[part], 0);
        metrics[Metric::SchedulerDelay] = std::max<std::int64_t>(delayMs, 0);
    }
    return metrics;
}

static std::size_t expectedRows(const Stage& stage)
{
    return static_cast<std::size_t>(std::max(stage.numTasks, 0));
}

void TaskWriter::putMetrics(Stage& stage, Row row, const MetricValues& metrics)
{
    const std::size_t rows = expectedRows(stage);
    for (const Metric metric : allMetrics)
        stage.tasks.metrics[metric].put(row, metrics[metric], rows);
    m_rowsLackingMetrics -= m_lacksMetrics[row] ? 1 : 0;
    m_lacksMetrics[row] = false;
}

std::optional<Row> TaskWriter::find(const TaskTable& tasks, std::int64_t taskId) const
{
    std::size_t high = tasks.size();
    if (high == 0 || taskId > m_highestIdSoFar[high - 1])
        return std::nullopt;

    // Most stages number their tasks without gaps.
    const auto guess = static_cast<std::size_t>(taskId) - static_cast<std::size_t>(tasks.taskId[0]);
    if (guess < high && tasks.taskId[guess] == taskId)
        return static_cast<Row>(guess);

    std::size_t low = --high;
    for (std::size_t stride = 4; low > 0 && m_highestIdSoFar[low] >= taskId; stride *= 4) {
        high = low;
        low -= std::min(low, stride);
    }
    while (low < high) {
        const std::size_t middle = (low + high) / 2;
        if (m_highestIdSoFar[middle] < taskId)
            low = middle + 1;
        else
            high = middle;
    }
    if (tasks.taskId[low] == taskId)
        return static_cast<Row>(low);
    const auto found = m_outOfOrder.find(taskId);
    return found == m_outOfOrder.end() ? std::nullopt : std::optional(*found);
}

Row TaskWriter::append(Stage& stage, std::int64_t taskId)
{
    TaskTable& tasks = stage.tasks;
    const Row row = tasks.size();
    const std::int64_t highestId = row == 0 ? taskId : std::max(taskId, m_highestIdSoFar[row - 1]);
    if (highestId != taskId)
        m_outOfOrder.emplace(taskId, row);
    m_highestIdSoFar.put(row, highestId, expectedRows(stage));
    tasks.taskId.put(row, taskId, expectedRows(stage));
    tasks.state.emplace_back();
    m_lacksMetrics.push_back(true);
    ++m_rowsLackingMetrics;
    return row;
}

Row TaskWriter::put(Stage& stage, const TaskRecord& task, int executor)
{
    TaskTable& tasks = stage.tasks;
    const std::optional<Row> existing = find(tasks, task.taskId);
    const Row row = existing ? *existing : append(stage, task.taskId);

    const std::size_t rows = expectedRows(stage);
    tasks.index.put(row, task.index, rows);
    tasks.attempt.put(row, task.attempt, rows);
    tasks.partition.put(row, task.partition, rows);
    tasks.launchMs.put(row, task.launchMs, rows);
    tasks.executor.put(row, executor, rows);
    tasks.state[row] = task.state;
    if (existing || task.metrics || task.state.status != TaskStatus::Running)
        putMetrics(stage, row, withDerivedTimes(task));

    stage.firstLaunchMs = isKnown(stage.firstLaunchMs) ? std::min(stage.firstLaunchMs, task.launchMs) : task.launchMs;
    stage.lastTaskEventMs = std::max({stage.lastTaskEventMs, task.launchMs, plausibleTime(task.finishMs)});
    return row;
}

void TaskWriter::settle(Stage& stage)
{
    for (Row row = 0; !isSettled(); ++row) {
        if (m_lacksMetrics[row])
            putMetrics(stage, row, unknownMetrics);
    }
}

} // namespace skewscope
