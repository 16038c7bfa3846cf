#include "model/analysis/stagegraph.h"

#include "model/core/sorted.h"
#include "model/plan/operators.h"
#include "model/plan/stageplan.h"

namespace skewscope {
namespace {

std::int64_t overlapMs(TimeSpan first, TimeSpan second)
{
    return std::max<std::int64_t>(0, std::min(first.endMs, second.endMs) - std::max(first.startMs, second.startMs));
}

double taskMsWithin(const Stage& stage, TimeSpan span, TimeMs nowMs)
{
    constexpr Row mostTasksVisited = 1000;
    const TaskTable& tasks = stage.tasks;
    const Row stride = tasks.size() / mostTasksVisited + 1;
    std::int64_t sumMs = 0;
    for (Row row = 0; row < tasks.size(); row += stride)
        sumMs += overlapMs({tasks.launchMs[row], tasks.endMs(row, nowMs)}, span);
    return static_cast<double>(sumMs) * stride;
}

} // namespace

std::span<const std::shared_ptr<const Stage>> attemptsOf(const Application& application, int stageId)
{
    return equalRange(application.stages, stageId, [](const auto& stage) { return stage->key.id; });
}

int lastRddOf(const Stage& stage)
{
    return stage.rdds.empty() ? unknown : std::ranges::max_element(stage.rdds, {}, &RddInfo::id)->id;
}

std::int64_t partitionOf(const Stage& stage, Row row)
{
    const std::int64_t partition = stage.tasks.partition[row];
    return isKnown(partition) || stage.key.attempt > 0 ? partition : stage.tasks.index[row];
}

bool isSameTask(const Stage& stage, Row row, const Stage& other, Row otherRow)
{
    if (&stage == &other)
        return stage.tasks.index[row] == stage.tasks.index[otherRow];
    const std::int64_t partition = partitionOf(other, otherRow);
    return isKnown(partition) ? partition == partitionOf(stage, row) : other.numTasks == 1;
}

std::vector<FinishedTask> finishedTasks(const std::vector<const Stage*>& runs)
{
    std::vector<FinishedTask> tasks;
    for (const Stage* stage : runs) {
        for (Row row = 0; row < stage->tasks.size(); ++row) {
            const std::int64_t partition = partitionOf(*stage, row);
            if (stage->tasks.status(row) == TaskStatus::Success && isKnown(partition))
                tasks.push_back({stage, row, partition});
        }
    }
    if (!std::ranges::is_sorted(tasks, {}, &FinishedTask::partition))
        std::ranges::stable_sort(tasks, {}, &FinishedTask::partition);
    eraseRepeats(tasks, &FinishedTask::partition);
    return tasks;
}

const std::vector<StageGraph::Updater>& StageGraph::updatersOf(std::int64_t queryId) const
{
    const std::scoped_lock lock(m_updatersMutex);
    if (m_stagesByQuery.empty()) {
        for (const auto& stage : m_application.stages)
            m_stagesByQuery.push_back(stage.get());
        std::ranges::stable_sort(m_stagesByQuery, {}, &Stage::queryId);
    }
    const auto [entry, isNew] = m_updatersByQuery.try_emplace(queryId);
    if (isNew) {
        for (const Stage* stage : equalRange(m_stagesByQuery, queryId, &Stage::queryId)) {
            for (const Accumulable& accumulable : stage->accumulables)
                entry->second.emplace_back(accumulable.id, stage);
        }
        std::ranges::stable_sort(entry->second, {}, &Updater::first);
    }
    return entry->second;
}

std::optional<MapOutput> StageGraph::outputWithMetric(const Stage& reader, std::int64_t accumulatorId) const
{
    const Updater* writer = findSorted(updatersOf(reader.queryId), accumulatorId, &Updater::first);
    return writer && writer->second->key < reader.key ? outputOf(writer->second->key.id) : std::nullopt;
}

std::optional<MapOutput> StageGraph::outputOf(int stageId) const
{
    std::call_once(m_writersIndexed, [this] {
        for (const auto& stage : m_application.stages) {
            if (stage->ran() && !stage->rdds.empty())
                m_writersByRdd.emplace_back(lastRddOf(*stage), stage.get());
        }
        std::ranges::stable_sort(m_writersByRdd, {}, &std::pair<int, const Stage*>::first);
    });
    const auto attempts = attemptsOf(m_application, stageId);
    if (attempts.empty())
        return std::nullopt;
    std::vector<const Stage*> runs;
    for (const auto& writer :
         equalRange(m_writersByRdd, lastRddOf(*attempts.front()), &std::pair<int, const Stage*>::first))
        runs.push_back(writer.second);
    if (runs.empty() && attempts.front()->ran())
        runs.push_back(attempts.front().get());
    if (runs.empty())
        return std::nullopt;

    const Stage& first = *runs.front();
    MapOutput output{.stage = first.key, .taskCount = first.numTasks};
    if (first.status == StageStatus::Complete && first.numCompleteTasks == first.numTasks
        && first.numFailedTasks + first.numKilledTasks == 0) {
        output.volume = {first.totals[Metric::ShuffleWriteBytes], first.totals[Metric::ShuffleWriteRecords]};
        first.tasks.metrics[Metric::ShuffleWriteBytes].forEach([&](std::size_t, std::int64_t bytes) {
            output.largestTaskBytes = std::max(output.largestTaskBytes, bytes);
        });
        return output;
    }
    const std::vector<FinishedTask> tasks = finishedTasks(runs);
    for (const FinishedTask& task : tasks) {
        const std::int64_t bytes = task.stage->tasks.value(Metric::ShuffleWriteBytes, task.row);
        output.volume += {bytes, task.stage->tasks.value(Metric::ShuffleWriteRecords, task.row)};
        output.largestTaskBytes = std::max(output.largestTaskBytes, bytes);
    }
    return std::ssize(tasks) >= first.numTasks ? std::optional(output) : std::nullopt;
}

std::optional<Volume> StageGraph::inputOf(const Stage& reader, const StagePlan& plan) const
{
    const std::vector<int>& exchanges = plan.readExchanges;
    std::optional<Volume> volume;
    for (const int source : exchanges.empty() ? std::span(reader.parentIds) : exchanges) {
        const std::optional<MapOutput> output = exchanges.empty()
            ? outputOf(source)
            : outputWithMetric(reader, PlanReader(*plan.plan, m_application.text).accumulatorId(source, "data size"));
        if (!output)
            return inputByJob(reader);
        volume = volume.value_or(Volume()) += output->volume;
    }
    return volume ? volume : inputByJob(reader);
}

/// The REST API names no parents, and no plan for a job that ends in an RDD. But a job's last stage reads whatever its
/// other stages wrote and did not read themselves.
std::optional<Volume> StageGraph::inputByJob(const Stage& reader) const
{
    constexpr std::size_t mostStages = 100;
    const Job* job = reader.parentIds.empty() ? m_application.findJob(reader.jobId) : nullptr;
    if (!job || job->stageIds.size() < 2 || job->stageIds.size() > mostStages
        || std::ranges::max(job->stageIds) != reader.key.id)
        return std::nullopt;
    Volume unread;
    for (const int id : job->stageIds) {
        if (id == reader.key.id)
            continue;
        const std::optional<MapOutput> output = outputOf(id);
        if (!output)
            return std::nullopt;
        const MetricValues& totals = m_application.findStage(output->stage)->totals;
        unread += output->volume;
        unread += {-totals[Metric::ShuffleReadBytes], -totals[Metric::ShuffleReadRecords]};
    }
    return unread.records > 0 && unread.bytes > 0 ? std::optional(unread) : std::nullopt;
}

double StageGraph::coresUsedBeside(const Stage& stage, TimeSpan span) const
{
    std::call_once(m_runsIndexed, [this] {
        for (const auto& other : m_application.stages) {
            if (other->ran())
                m_runs.push_back({other.get(), other->span(m_application.nowMs)});
        }
        std::ranges::sort(m_runs, {}, [](const Run& run) { return run.span.startMs; });
        TimeMs latestEndMs = 0;
        for (Run& run : m_runs)
            run.latestEndMs = latestEndMs = std::max(latestEndMs, run.span.endMs);
    });

    // One stage that runs throughout would make each search walk back to the start.
    constexpr int mostRunsVisited = 500;
    auto run = std::ranges::lower_bound(m_runs, span.endMs, {}, [](const Run& each) { return each.span.startMs; });
    double coreMs = 0;
    for (int visited = 0; run != m_runs.begin() && visited < mostRunsVisited; ++visited) {
        if ((--run)->latestEndMs <= span.startMs)
            break;
        if (run->stage != &stage && overlapMs(run->span, span) > 0)
            coreMs += taskMsWithin(*run->stage, span, m_application.nowMs) * m_application.taskCpus(*run->stage);
    }
    return coreMs / static_cast<double>(std::max<std::int64_t>(1, span.durationMs()));
}

} // namespace skewscope
