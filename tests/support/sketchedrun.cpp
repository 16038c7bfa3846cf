#include "tests/support/sketchedrun.h"

#include <queue>

namespace skewscope::test {

SketchedRun::SketchedRun(int cores)
{
    m_builder.info().id = m_builder.intern("app-sketched", TextKind::Label);
    m_builder.info().name = m_builder.intern("sketched", TextKind::Name);
    m_builder.info().sparkVersion = m_builder.intern("3.5.5", TextKind::Label);
    m_builder.info().startMs = startMs;
    m_builder.setSetting("spark.master", "yarn");
    m_builder.observeTime(startMs);
    if (cores > 0)
        addExecutor(cores, 0);
}

void SketchedRun::addExecutor(int cores, TimeMs addedMs, TimeMs removedMs)
{
    const std::string id = std::to_string(++m_executorCount);
    const TextId host = m_builder.intern("node-" + id, TextKind::Host);
    Executor& executor = m_builder.executor(id);
    executor.host = host;
    executor.cores = cores;
    executor.addedMs = startMs + addedMs;
    executor.removedMs = isKnown(removedMs) ? startMs + removedMs : unknown;
}

TimeMs SketchedRun::addStage(const SketchedStage& sketch)
{
    const StageKey key{m_nextStageId++};
    const TimeMs submittedMs = startMs + sketch.submittedMs;
    std::priority_queue freeMs{std::greater<>(), std::vector<TimeMs>(sketch.slotCount, submittedMs)};
    TimeMs endMs = submittedMs;
    MetricValues totals;
    int index = 0;
    for (const std::int64_t ms : sketch.taskMs) {
        MetricValues metrics;
        metrics[Metric::RunTime] = ms;
        metrics[Metric::CpuTime] = ms * 1'000'000;
        metrics[Metric::InputRecords] = 1'000'000;
        metrics[Metric::InputBytes] = 100'000'000;
        if (sketch.adjust)
            sketch.adjust(metrics);
        const TimeMs launchMs = freeMs.top();
        freeMs.pop();
        freeMs.push(launchMs + ms);
        endMs = std::max(endMs, launchMs + ms);
        m_builder.putTask(key,
                          {.taskId = m_nextTaskId++,
                           .index = index,
                           .partition = index,
                           .launchMs = launchMs,
                           .finishMs = launchMs + ms,
                           .executorId = "1",
                           .state = {TaskStatus::Success, sketch.locality},
                           .metrics = &metrics});
        ++index;
        for (const Metric metric : allMetrics)
            totals[metric] += metrics[metric];
    }
    m_builder.observeTime(endMs);

    Stage& stage = m_builder.stage(key);
    stage.name = m_builder.intern("save at sketch.py:" + std::to_string(key.id + 1), TextKind::Name);
    stage.status = StageStatus::Complete;
    stage.jobId = isKnown(sketch.jobId) ? sketch.jobId : key.id;
    stage.queryId = sketch.queryId;
    stage.parentIds = IntList(sketch.parentIds);
    for (const std::string& name : sketch.rddNames) {
        stage.rdds.push_back({.id = 100 * key.id + static_cast<int>(stage.rdds.size()),
                              .name = m_builder.intern(name, TextKind::Label)});
    }
    stage.submittedMs = stage.firstLaunchMs = submittedMs;
    stage.lastTaskEventMs = stage.completedMs = endMs;
    stage.numTasks = stage.numCompleteTasks = index;
    stage.totals = totals;

    Job& job = m_builder.job(stage.jobId);
    job.status = JobStatus::Succeeded;
    job.queryId = sketch.queryId;
    job.submittedMs = job.stageIds.empty() ? submittedMs : job.submittedMs;
    job.completedMs = std::max(job.completedMs, endMs);
    std::vector stageIds(job.stageIds.begin(), job.stageIds.end());
    stageIds.push_back(key.id);
    job.stageIds = IntList(stageIds);
    return endMs - startMs;
}

Query& SketchedRun::addQuery(std::int64_t id, TimeSpan span, const std::vector<std::string>& operators)
{
    Query& query = m_builder.query(id);
    query.startMs = startMs + span.startMs;
    query.endMs = startMs + span.endMs;
    m_builder.observeTime(query.endMs);
    for (const std::string& description : operators) {
        const std::size_t nameEnd = description.find_first_of(" (", description.starts_with("Execute ") ? 8 : 0);
        query.plan.nodes.push_back({.name = m_builder.intern(description.substr(0, nameEnd), TextKind::Plan),
                                    .description = m_builder.intern(description, TextKind::Plan),
                                    .parent = static_cast<int>(query.plan.nodes.size()) - 1,
                                    .subtreeEnd = static_cast<int>(operators.size())});
    }
    return query;
}

std::shared_ptr<const Application> SketchedRun::finish(TimeMs endMs)
{
    m_builder.observeTime(startMs + endMs);
    m_builder.info().endMs = m_builder.nowMs();
    m_builder.info().completed = true;
    return m_builder.publish({});
}

} // namespace skewscope::test
