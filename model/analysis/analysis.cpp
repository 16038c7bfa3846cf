#include "model/analysis/analysis.h"

#include "model/analysis/sparksettings.h"
#include "model/core/idsearch.h"
#include "model/core/parallel.h"
#include "model/core/sorted.h"
#include "model/plan/planindex.h"
#include "model/plan/stagelabel.h"

#include <mutex>
#include <unordered_map>

namespace skewscope {
namespace {

std::shared_ptr<const Query> queryOf(const Application& application, const Stage& stage)
{
    const auto* query = findById(application.queries, stage.queryId, [](const auto& each) { return each->id; });
    return query ? *query : nullptr;
}

/// A stage that ran, and its place in Analysis::stages.
struct StageWork {
    const std::shared_ptr<const Stage>* stage = nullptr;
    std::int64_t queryId = unknown;
    std::size_t position = 0;
    std::shared_ptr<const StageAnalysis> earlier; ///< where the stage itself has not changed
};

/// Sorted by query.
std::vector<StageWork> workOf(const Application& application, const Analysis* previous)
{
    std::vector<StageWork> work;
    work.reserve(application.stages.size());
    std::span earlier(previous ? previous->stages.data() : nullptr, previous ? previous->stages.size() : 0);
    for (const auto& stage : application.stages) {
        if (!stage->ran())
            continue;
        while (!earlier.empty() && earlier.front()->stage->key < stage->key)
            earlier = earlier.subspan(1);
        const bool isUnchanged = !earlier.empty() && earlier.front()->stage == stage;
        work.push_back({&stage, stage->queryId, work.size(), isUnchanged ? earlier.front() : nullptr});
    }
    sortMostlySorted(work, &StageWork::queryId);
    return work;
}

/// Analyses stages one after another on one thread. It indexes a query's plan once if its stages come together.
class StageAnalyser {
public:
    explicit StageAnalyser(const Analysis& analysis)
        : m_application(*analysis.application)
        , m_cluster(analysis.cluster)
        , m_schedule(analysis.schedule)
        , m_labeller(m_application)
    {
    }

    std::shared_ptr<const StageAnalysis> analyse(const StageWork& work)
    {
        const Stage& stage = **work.stage;
        if (work.earlier && !stage.isRunning() && work.earlier->plan.query == queryOf(m_application, stage)
            && work.earlier->capacity.cores == m_cluster.coresFor(stage, m_application.nowMs)
            && work.earlier->capacity.coresPerTask == m_application.taskCpus(stage))
            return work.earlier;
        auto result = std::make_shared<StageAnalysis>();
        result->stage = *work.stage;
        result->summary = work.earlier ? work.earlier->summary : summarizeTasks(stage);
        result->plan = place(stage);
        setLabel(*result, m_labeller.labelOf(stage, result->plan));
        result->runsPython = runsPython(m_application, stage, result->plan);
        result->capacity = slotsOf(m_application, m_cluster, stage);
        result->activeMs = totalMs(m_schedule.stages[work.position].spans);
        return result;
    }

private:
    StagePlan place(const Stage& stage)
    {
        if (stage.queryId != m_indexedQueryId) {
            std::shared_ptr<const Query> query = queryOf(m_application, stage);
            if (!query)
                return {};
            m_indexedQueryId = stage.queryId;
            if (m_index)
                m_index->setQuery(std::move(query));
            else
                m_index.emplace(m_application, std::move(query));
        }
        return m_index->place(stage);
    }

    /// The batches of a stream repeat a few labels and operators thousands of times, and one copy of each will do.
    void setLabel(StageAnalysis& result, StageLabel label)
    {
        Twin& last = m_twinsByShape[label.shape];
        if (!last.label || *last.label != label)
            last.label = std::make_shared<const StageLabel>(std::move(label));
        result.label = last.label;
        const auto share = [](SharedVector<int>& own, SharedVector<int>& earlier) {
            if (own.items() == earlier.items())
                own = earlier;
            else
                earlier = own;
        };
        share(result.plan.nodes, last.nodes);
        share(result.plan.readExchanges, last.readExchanges);
    }

    struct Twin {
        std::shared_ptr<const StageLabel> label;
        SharedVector<int> nodes;
        SharedVector<int> readExchanges;
    };

    const Application& m_application;
    const Cluster& m_cluster;
    const Schedule& m_schedule;
    StageLabeller m_labeller;
    std::optional<std::int64_t> m_indexedQueryId;
    std::optional<PlanIndex> m_index;
    std::unordered_map<std::uint64_t, Twin> m_twinsByShape;
};

} // namespace

TaskTime StageAnalysis::taskTime() const
{
    TaskTime time = taskTimeOf(stage->totals);
    time.mayBePython = runsPython;
    const auto valueOf = [&](Metric metric, Row row) {
        return std::max<std::int64_t>(0, stage->tasks.value(metric, row));
    };
    for (const TaskFailure& failure : stage->failures) {
        if (valueOf(Metric::CpuTime, failure.row) == 0)
            time.countAsUnmeasured(std::max<std::int64_t>(
                0, valueOf(Metric::RunTime, failure.row) - valueOf(Metric::GcTime, failure.row)));
    }
    return time;
}

std::int64_t StageAnalysis::unseenTaskCount() const
{
    const bool isOver = stage->status == StageStatus::Complete || stage->abandoned;
    const std::int64_t expected = isOver ? stage->numTasks : stage->numCompleteTasks;
    return std::max<std::int64_t>(0, expected - summary.successfulTasks);
}

Analysis::Analysis(std::shared_ptr<const Application> analysed, const Analysis* previous)
    : application(std::move(analysed))
    , cluster(*application)
    , graph(*application)
    , scopes(*application)
    , schedule(scheduleOf(*application, cluster))
    , simulator(*application, cluster, schedule)
    , busyMs(scopes.busyMs())
    , streams(streamFactsOf(*application))
    , isMostlyStreams(ranMostlyStreams(*application))
{
    const std::vector<StageWork> work = workOf(*application, previous);
    constexpr std::size_t tasksWorthOfAStage = 500;
    std::size_t cost = 0;
    for (const StageWork& item : work)
        cost += item.earlier ? tasksWorthOfAStage : metricCount * (tasksWorthOfAStage + (*item.stage)->tasks.size());

    stages.resize(work.size());
    std::mutex mutex;
    forEachSlice(work.size(), cost, [&](std::size_t first, std::size_t end) {
        StageAnalyser analyser(*this);
        TaskTime sum;
        for (const StageWork& item : std::span(work).subspan(first, end - first)) {
            stages[item.position] = analyser.analyse(item);
            sum += stages[item.position]->taskTime();
        }
        const std::scoped_lock lock(mutex);
        taskTime += sum;
    });
}

const StageAnalysis* Analysis::findStage(StageKey key) const
{
    const auto* stage = findById(stages, key, [](const auto& each) { return each->stage->key; });
    return stage ? stage->get() : nullptr;
}

bool holdsIdleExecutors(const Analysis& analysis)
{
    return !analysis.simulator.hasDynamicAllocation() && !SparkSettings(*analysis.application, nullptr).isLocal();
}

std::optional<std::int64_t> meanOfVaryingCores(const Analysis& analysis)
{
    const double mean = ratioOf(analysis.schedule.heldCoreMs, analysis.schedule.span.durationMs());
    const bool varies =
        analysis.simulator.hasDynamicAllocation() && mean >= 1 && mean < 0.8 * analysis.simulator.cores();
    return varies ? std::optional(scaled(1, mean)) : std::nullopt;
}

} // namespace skewscope
