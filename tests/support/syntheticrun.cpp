#include "tests/support/syntheticrun.h"

#include <queue>

namespace skewscope::test {

SyntheticRun::SyntheticRun(const Cluster& cluster)
    : m_cluster(cluster)
{
    m_builder.info().id = m_builder.intern("app-synthetic", TextKind::Label);
    m_builder.info().name = m_builder.intern("synthetic", TextKind::Name);
    m_builder.info().sparkVersion = m_builder.intern("3.5.5", TextKind::Label);
    m_builder.info().startMs = m_nowMs;
    m_builder.observeTime(m_nowMs);
    for (int number = 1; number <= cluster.executors; ++number) {
        m_executorIds.push_back(std::to_string(number));
        const TextId host = m_builder.intern(cluster.hostPrefix + m_executorIds.back(), TextKind::Host);
        Executor& executor = m_builder.executor(m_executorIds.back());
        executor.host = host;
        executor.cores = cluster.cores;
        executor.addedMs = m_nowMs;
    }
}

void SyntheticRun::advance(std::int64_t durationMs)
{
    m_nowMs += durationMs;
    m_builder.observeTime(m_nowMs);
}

MetricValues SyntheticRun::metricsFor(std::int64_t durationMs, bool isHot)
{
    const auto upTo = [&](std::int64_t limit) { return static_cast<std::int64_t>(m_random() % (limit + 1)); };
    MetricValues metrics;
    metrics[Metric::DeserializeTime] = upTo(std::min<std::int64_t>(30, durationMs / 20));
    metrics[Metric::RunTime] = durationMs - metrics[Metric::DeserializeTime];
    metrics[Metric::CpuTime] = durationMs * 700'000;
    metrics[Metric::GcTime] = upTo(durationMs / 12);
    metrics[Metric::FetchWaitTime] = upTo(durationMs / 6);
    metrics[Metric::ShuffleReadBytes] = durationMs * (4000 + upTo(2500));
    metrics[Metric::ShuffleReadRecords] = metrics[Metric::ShuffleReadBytes] / 80;
    metrics[Metric::DiskSpilled] = isHot ? metrics[Metric::ShuffleReadBytes] : 0;
    return metrics;
}

StageKey SyntheticRun::addStage(const StageRecipe& recipe)
{
    constexpr std::int64_t finishLagMs = 4;
    const StageKey key{m_nextStageId++};
    advance(50);
    const TimeMs submittedMs = m_nowMs;

    using FreeCore = std::pair<TimeMs, int>;
    std::priority_queue<FreeCore, std::vector<FreeCore>, std::greater<>> cores;
    for (int core = 0; core < m_cluster.executors * m_cluster.cores; ++core)
        cores.emplace(submittedMs, core);
    const double evenMs = static_cast<double>(recipe.typicalMs)
        * (1 + static_cast<double>(recipe.tasks) / static_cast<double>(cores.size()));
    std::lognormal_distribution<double> spread(0, 0.25);
    MetricValues totals;
    for (int index = 0; index < recipe.tasks; ++index) {
        const auto [launchMs, core] = cores.top();
        cores.pop();
        const bool isHot = recipe.hotTail > 0 && static_cast<Row>(index) == hotRow(recipe.tasks);
        const bool runsOn = isHot && recipe.isRunning;
        const std::int64_t durationMs = std::llround(isHot ? evenMs * (1 + recipe.hotTail)
                                                           : static_cast<double>(recipe.typicalMs) * spread(m_random));
        const MetricValues metrics = metricsFor(durationMs, isHot);
        const TimeMs finishMs = launchMs + durationMs + finishLagMs;
        m_builder.putTask(key,
                          {.taskId = m_nextTaskId++,
                           .index = index,
                           .partition = index,
                           .launchMs = launchMs,
                           .finishMs = runsOn ? unknown : finishMs,
                           .executorId = m_executorIds[core % m_cluster.executors],
                           .state = {runsOn ? TaskStatus::Running : TaskStatus::Success},
                           .metrics = &metrics});
        for (const Metric metric : allMetrics)
            totals[metric] += metrics[metric];
        cores.emplace(launchMs + durationMs, core);
        m_nowMs = std::max(m_nowMs, finishMs);
    }
    m_builder.observeTime(m_nowMs);

    const TimeMs completedMs = recipe.isRunning ? unknown : m_nowMs;
    Stage& stage = m_builder.stage(key);
    stage.name = m_builder.intern("save at synthetic.py:" + std::to_string(key.id % 40 + 1), TextKind::Name);
    stage.status = recipe.isRunning ? StageStatus::Active : StageStatus::Complete;
    stage.jobId = key.id;
    stage.submittedMs = stage.firstLaunchMs = submittedMs;
    stage.lastTaskEventMs = m_nowMs;
    stage.completedMs = completedMs;
    stage.numTasks = recipe.tasks;
    stage.numCompleteTasks = recipe.tasks - (recipe.isRunning ? 1 : 0);
    stage.totals = totals;
    m_builder.job(key.id) = {.id = key.id,
                             .status = recipe.isRunning ? JobStatus::Running : JobStatus::Succeeded,
                             .submittedMs = submittedMs,
                             .completedMs = completedMs,
                             .stageIds = {key.id}};
    return key;
}

std::int64_t SyntheticRun::addQuery(int steps)
{
    const TimeMs startMs = m_nowMs;
    const StageKey key = addStage({.tasks = 20});
    Stage& stage = m_builder.stage(key);
    Query& query = m_builder.query(key.id);
    stage.queryId = key.id;
    query.startMs = startMs;
    query.endMs = m_nowMs;
    Plan& plan = query.plan;
    const auto add = [&](const std::string& name, const std::string& arguments, int parent) {
        const auto node = static_cast<int>(plan.nodes.size());
        const std::int64_t id = key.id * std::int64_t{1'000'000} + node;
        plan.nodes.push_back({.name = m_builder.intern(name, TextKind::Plan),
                              .description = m_builder.intern(name + ' ' + arguments, TextKind::Plan),
                              .parent = parent,
                              .subtreeEnd = node + 1,
                              .firstMetric = node,
                              .metricCount = 1});
        plan.metrics.push_back({id, m_builder.intern("number of output rows", TextKind::Label), PlanMetricType::Sum});
        stage.accumulables.push_back({id, 1'000'000 + node});
        return node;
    };
    int consumer = unknown;
    for (int step = 0; step < steps; ++step) {
        const std::string id = std::to_string(step);
        const int join = add("SortMergeJoin", "[key#" + id + "], [id#1], Inner", consumer);
        add("Scan parquet table" + id, "[key#" + id + ']', add("Filter", "(key#" + id + " > 0)", join));
        consumer = add("Project", "[id#1]", add("Sort", "[id#1 ASC NULLS FIRST], false, 0", join));
    }
    add("Scan parquet events", "[id#1]", consumer);
    std::vector<PlanNode>& nodes = plan.nodes.edit();
    for (auto node = nodes.rbegin(); isKnown(node->parent); ++node)
        nodes[node->parent].subtreeEnd = std::max(nodes[node->parent].subtreeEnd, node->subtreeEnd);
    return key.id;
}

} // namespace skewscope::test
