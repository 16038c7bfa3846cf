#include "model/analysis/runmodel.h"

#include "model/analysis/driverthreads.h"
#include "model/analysis/schedule.h"
#include "model/analysis/slots.h"
#include "model/analysis/sparksettings.h"
#include "model/analysis/stagegraph.h"
#include "model/core/parallel.h"
#include "model/core/sorted.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <unordered_map>

namespace skewscope {
namespace {

/// Longer chains of overlapping stages are cut, so that pricing a fix never costs a replay of the whole run.
constexpr std::size_t mostStagesInBlock = 200;
constexpr std::size_t sampledBlocks = 400;

std::vector<ReplayBlock> cutWhereNoStageIsActive(Activities activities, TimeMs nowMs)
{
    std::vector<ReplayBlock> cuts;
    cuts.reserve(activities.size());
    for (std::uint32_t position = 0; position < activities.size(); ++position) {
        const TimeSpan open{activities[position]->stage->span(nowMs).startMs, activities[position]->spans.back().endMs};
        if (cuts.empty() || open.startMs >= cuts.back().span.endMs || cuts.back().count == mostStagesInBlock)
            cuts.push_back({position, 0, open});
        ++cuts.back().count;
        cuts.back().span = hullOf(cuts.back().span, open);
    }
    return cuts;
}

/// Undoes the cuts at which several threads only happened to pause together, and returns those pauses. On other cores,
/// one thread would work while another pauses.
TimeSpans joinThreadedCuts(const Application& application, Activities activities, std::vector<ReplayBlock>& cuts)
{
    constexpr std::size_t mostCutsJoinedAtOnce = 4;
    constexpr std::size_t mostStagesJoined = 64;
    TimeSpans pauses;
    std::vector<ReplayBlock> joined;
    joined.reserve(cuts.size());
    std::optional<std::size_t> threaded; // the last in joined that has several threads
    for (const ReplayBlock& cut : cuts) {
        joined.push_back(cut);
        const Activities stages = activities.subspan(cut.first, cut.count);
        const std::size_t earlier = threaded ? cut.first - joined[*threaded].first : 0;
        if (threaded && joined.size() - *threaded <= mostCutsJoinedAtOnce && earlier + cut.count <= mostStagesJoined
            && threadsOnlyPaused(application, activities.subspan(cut.first - earlier, earlier), stages)) {
            ReplayBlock& whole = joined[*threaded];
            for (const ReplayBlock& part : std::span(joined).subspan(*threaded + 1)) {
                pauses.push_back({whole.span.endMs, part.span.startMs});
                whole = {whole.first, whole.count + part.count, hullOf(whole.span, part.span)};
            }
            joined.resize(*threaded + 1);
        } else if (hasSeveralActions(application, stages)) {
            threaded = joined.size() - 1;
        }
    }
    cuts = std::move(joined);
    return united(std::move(pauses));
}

/// For each executor that was lost with running tasks, when those began on average; else unknown. Spark can take
/// minutes to notice a loss, and by then the replacement may have come. Empty where none was lost.
std::vector<TimeMs> doomedSinceMs(const Application& application)
{
    std::map<std::size_t, std::pair<double, int>> launches;
    for (const auto& stage : application.stages) {
        for (const TaskFailure& failure : stage->failures) {
            if (failure.kind != FailureKind::ExecutorLost)
                continue;
            auto& [sumMs, count] = launches[stage->tasks.executor[failure.row]];
            sumMs += static_cast<double>(stage->tasks.launchMs[failure.row]);
            ++count;
        }
    }
    std::vector<TimeMs> sinceMs(launches.empty() ? 0 : application.executors.size(), unknown);
    for (const auto& [executor, sum] : launches)
        sinceMs[executor] = scaled(1, sum.first / sum.second);
    return sinceMs;
}

/// The highest number of cores that the run had for a fiftieth of its busy time.
int usualPeakCores(const Cluster& cluster, const BusyClock& clock, TimeSpan run)
{
    const std::vector<Cluster::Step> steps = cluster.stepsIn(run);
    std::map<int, std::int64_t, std::greater<>> busyMsByCores;
    for (std::size_t step = 0; step < steps.size(); ++step) {
        const TimeMs endMs = step + 1 < steps.size() ? steps[step + 1].timeMs : run.endMs;
        busyMsByCores[steps[step].cores] += clock.busyMsIn({steps[step].timeMs, endMs});
    }
    std::int64_t leftMs = clock.busyMsIn(run) / 50;
    for (const auto& [cores, busyMs] : busyMsByCores) {
        if ((leftMs -= busyMs) < 0)
            return cores > 0 ? cores : unknown;
    }
    return unknown;
}

/// A run that never had tasks for more cores could have had those that its settings allow. Where it had, the cluster
/// gave it no more.
int reachableCoresOf(const Application& application, const Schedule& schedule, int peakCores)
{
    constexpr double mostPlausibleExecutors = 1000; // platforms set higher values to mean "no limit"
    const double executors = SparkSettings(application, nullptr).number("spark.dynamicAllocation.maxExecutors", 0);
    const auto wantedMore = [&](const StageActivity& activity) {
        return std::int64_t{activity.stage->numTasks} * application.taskCpus(*activity.stage) > peakCores;
    };
    if (!(executors >= 1 && executors < mostPlausibleExecutors) || std::ranges::any_of(schedule.stages, wantedMore))
        return peakCores;
    const int coresEach = std::ranges::max(application.executors, {}, &Executor::cores).cores;
    return std::max(peakCores, static_cast<int>(executors) * std::min(coresEach, peakCores));
}

/// O(tasks) where the rows are in order already.
std::vector<Row> launchOrder(const TaskTable& tasks)
{
    std::vector<Row> rows(tasks.size());
    std::iota(rows.begin(), rows.end(), Row{0});
    const auto launchOf = [&](Row row) { return tasks.launchMs[row]; };
    if (!std::ranges::is_sorted(rows, {}, launchOf))
        std::ranges::stable_sort(rows, {}, launchOf);
    return rows;
}

/// An executor takes about as long to arrive as the run's first one did.
void setGrowthDelays(const Application& application, const Cluster& cluster, RunModel& model)
{
    TimeMs heldUntilMs = unknown;
    for (ReplayBlock& block : model.blocks) {
        const TimeSpan span = block.span;
        const bool wasGrowing = cluster.mostCores({span.startMs, span.startMs}) < cluster.mostCores(span);
        if (wasGrowing || span.startMs > heldUntilMs)
            block.growthDelayMs = wasGrowing ? 0 : std::min(rampUpMs, static_cast<double>(model.withoutCoresMs));
        std::int64_t wantedCores = 0;
        for (const StageActivity* activity : std::span(model.activities).subspan(block.first, block.count))
            wantedCores += std::int64_t{activity->stage->numTasks} * application.taskCpus(*activity->stage);
        if (wantedCores > model.cores)
            heldUntilMs = span.endMs + model.idleTimeoutMs;
    }
}

} // namespace

class RunModel::QueueBuilder {
public:
    QueueBuilder(const Application& application, const Cluster& cluster, std::optional<Cluster> withoutDoomed,
                 const TimeSpans& pauses, const RunModel& model)
        : m_application(application)
        , m_cluster(cluster)
        , m_withoutDoomed(std::move(withoutDoomed))
        , m_soundCluster(m_withoutDoomed ? *m_withoutDoomed : cluster)
        , m_throughPauses(pauses.empty() ? std::nullopt : std::make_optional<BusyClock>(model.schedule, pauses))
        , m_clock(m_throughPauses ? *m_throughPauses : model.clock)
        , m_graph(application)
        , m_splits(application)
        , m_model(model)
        , m_isLocal(SparkSettings(application, nullptr).isLocal())
        , m_isFair(application.setting("spark.scheduler.mode") == "FAIR")
    {
    }

    double realMsOf(const ReplayBlock& block) const
    {
        std::int64_t ms = 0;
        for (const StageActivity* activity : activitiesOf(block))
            ms += activity->wallMs;
        if (block.count > 1 && m_throughPauses)
            ms += m_model.clock.gapMsIn(block.span) - m_clock.gapMsIn(block.span);
        return static_cast<double>(ms);
    }

    BlockQueue build(const ReplayBlock& block) const
    {
        const Activities activities = activitiesOf(block);
        BlockQueue queue;
        for (const StageActivity* activity : activities) {
            const Stage& stage = *activity->stage;
            BlockQueue::Origin& origin = queue.origins.emplace_back();
            origin = {&stage, taskSumsMs(stage, m_application.nowMs)};
            queue.stages.push_back(queued(*activity, origin.taskSumsMs));
            // A shorter stage is mostly the cost of starting its tasks, however they are cut.
            constexpr std::int64_t shortestSplitMs = 1000;
            if (totalMs(activity->spans) >= shortestSplitMs)
                origin.split = m_splits.find(stage, m_cluster.mostCores({stage.firstLaunchMs, stage.firstLaunchMs}));
        }
        if (block.count > 1)
            link(queue.stages, activities, block.span.startMs);
        queue.cores = coresOf(activities, block.span);
        queue.plainMs = scheduledMs(queue.stages, queue.cores);

        constexpr double leastMissMs = 500;
        if (block.realMs < 1.1 * queue.plainMs + leastMissMs)
            return queue;
        for (std::size_t stage = 0; stage < block.count; ++stage)
            limitSlots(queue.stages[stage], *activities[stage]);
        queue.plainMs = scheduledMs(queue.stages, queue.cores);
        return queue;
    }

private:
    Activities activitiesOf(const ReplayBlock& block) const
    {
        return std::span(m_model.activities).subspan(block.first, block.count);
    }

    QueuedStage queued(const StageActivity& activity, std::span<const std::int64_t> sumsMs) const
    {
        const Stage& stage = *activity.stage;
        QueuedStage queued{.tasks = {.listedSumsMs = sumsMs}, .coresPerTask = coresPerTask(stage)};
        if (activity.unseenTasks > 0) {
            const double listedMs = queued.tasks.totalMs();
            const double unseenMs = static_cast<double>(activity.taskMs) - listedMs;
            const bool knowsTimes = unseenMs > 0 || listedMs > 0;
            queued.tasks.equalCount = knowsTimes ? activity.unseenTasks : 1;
            queued.tasks.equalMs = unseenMs > 0 ? unseenMs / static_cast<double>(activity.unseenTasks)
                : knowsTimes                    ? listedMs / static_cast<double>(sumsMs.size())
                                                : static_cast<double>(activity.wallMs);
        } else {
            measureWarmUp(queued, stage);
        }
        return queued;
    }

    /// With 2 cores a task on executors of 5, each task takes up 2.5.
    double coresPerTask(const Stage& stage) const
    {
        const int cpus = m_application.taskCpus(stage);
        if (cpus == 1 || m_isLocal || stage.tasks.size() == 0)
            return cpus;
        const int cores = m_application.executors[stage.tasks.executor[0]].cores;
        const int slotCount = cores / cpus;
        return slotCount > 0 ? static_cast<double>(cores) / slotCount : cpus;
    }

    /// The first task in each slot fetches and loads the stage's code, and on more slots more tasks would do so.
    void measureWarmUp(QueuedStage& queued, const Stage& stage) const
    {
        const TaskTable& tasks = stage.tasks;
        const TimeSpan span = stage.span(m_application.nowMs);
        const auto wave = static_cast<Row>(std::max(0.0, m_soundCluster.mostCores(span) / queued.coresPerTask));
        if (wave == 0 || tasks.size() < 2 * wave || stage.isRunning())
            return;
        struct Sums {
            std::int64_t launchMs = 0;
            std::int64_t runMs = 0;
            Row count = 0;
        } first, last;
        const auto add = [&](Sums& sums, Row row) {
            if (tasks.status(row) != TaskStatus::Success)
                return;
            sums.launchMs += tasks.value(Metric::DeserializeTime, row) + tasks.value(Metric::SchedulerDelay, row);
            sums.runMs += tasks.value(Metric::RunTime, row);
            ++sums.count;
        };
        const bool gainsExecutors = m_cluster.mostCores({span.startMs, span.startMs}) < m_cluster.mostCores(span);
        std::unordered_map<std::size_t, double> usedCoresByExecutor;
        for (Row row = 0; row < tasks.size() - wave && first.count < wave; ++row) {
            const auto executor = static_cast<std::size_t>(tasks.executor[row]);
            if (!gainsExecutors
                || (usedCoresByExecutor[executor] += queued.coresPerTask) <= m_application.executors[executor].cores)
                add(first, row);
        }
        for (Row row = tasks.size() - wave; row < tasks.size(); ++row)
            add(last, row);
        if (first.count == 0 || last.count == 0)
            return;
        const double launchMs =
            std::max(0.0, ratioOf(first.launchMs, first.count) - ratioOf(last.launchMs, last.count));
        // A running task loads about as many classes again. Any more of a difference is likely in the data.
        const double runMs = ratioOf(first.runMs, first.count) - ratioOf(last.runMs, last.count);
        queued.warmUpMs = launchMs + std::clamp(runMs, 0.0, launchMs);
        queued.warmTasks = static_cast<int>(wave);
    }

    void link(std::span<QueuedStage> stages, Activities activities, TimeMs startMs) const
    {
        const std::vector<TimeMs> readyMs = linkStages(m_application, activities, m_isFair, stages);
        for (std::size_t stage = 0; stage < stages.size(); ++stage) {
            const TimeMs fromMs = std::max(startMs, readyMs[stage]);
            const TimeMs submittedMs = std::max(fromMs, activities[stage]->stage->span(m_application.nowMs).startMs);
            stages[stage].delayMs = static_cast<double>(m_clock.busyMsIn({fromMs, submittedMs}));
        }
    }

    std::vector<CoreStep> coresOf(Activities activities, TimeSpan span) const
    {
        const auto knowsCores = [this](const StageActivity* activity) {
            return isKnown(m_cluster.coresFor(*activity->stage, m_application.nowMs));
        };
        // A stage can have had cores, though not while its tasks ran.
        if (!std::ranges::all_of(activities, knowsCores) || !isKnown(m_cluster.mostCores(span))) {
            int cores = m_cluster.mostCores(span);
            for (const StageActivity* activity : activities) {
                const Slots seen = slotsOf(m_application, m_cluster, *activity->stage);
                cores = std::max(cores, seen.count * seen.coresPerTask);
            }
            return {{0, static_cast<double>(cores)}};
        }
        std::vector<CoreStep> steps;
        std::vector<Cluster::Step> changes = m_cluster.stepsIn(span);
        if (m_withoutDoomed) {
            std::ranges::copy(m_soundCluster.stepsIn(span), std::back_inserter(changes));
            std::ranges::sort(changes, {}, &Cluster::Step::timeMs);
        }
        for (const Cluster::Step& change : changes) {
            const auto coresIn = [&](const Cluster& cluster) {
                return static_cast<double>(std::max(0, cluster.mostCores({change.timeMs, change.timeMs})));
            };
            CoreStep step{static_cast<double>(m_clock.busyMsIn({span.startMs, change.timeMs})), coresIn(m_cluster)};
            step.doomedCores = step.cores - coresIn(m_soundCluster);
            // Dynamic allocation gives back only the executors that have nothing to do.
            const bool isGivenBack = m_model.isDynamic && !steps.empty() && step.cores <= steps.back().cores
                && step.doomedCores == steps.back().doomedCores;
            if (step.cores == 0 || isGivenBack)
                continue;
            if (!steps.empty() && steps.back().atMs == step.atMs)
                steps.pop_back();
            step.atMs = steps.empty() ? 0 : step.atMs;
            steps.push_back(step);
        }
        return steps;
    }

    /// Where tasks queued although slots were free, as they do for locality or for a busy driver, the replay gives the
    /// stage only the slots that it used, for as long as that lasted.
    void limitSlots(QueuedStage& queued, const StageActivity& activity) const
    {
        const Stage& stage = *activity.stage;
        const TimeSpan queuing{stage.firstLaunchMs, activity.lastLaunchMs};
        const std::int64_t queuingMs = isKnown(queuing.startMs) ? m_clock.busyMsIn(queuing) : 0;
        if (queuingMs <= 0 || activity.unseenTasks > 0 || stage.numFailedTasks + stage.numKilledTasks > 0)
            return;
        std::int64_t taskMs = 0;
        for (Row row = 0; row < stage.tasks.size(); ++row)
            taskMs += std::min(stage.tasks.endMs(row, m_application.nowMs), queuing.endMs) - stage.tasks.launchMs[row];
        const double usedSlots = ratioOf(taskMs, queuingMs);
        const double usedCores = usedSlots * queued.coresPerTask + m_graph.coresUsedBeside(stage, queuing);
        constexpr double fullShare = 0.85;
        if (usedCores < fullShare * ratioOf(m_cluster.coreMs(queuing), queuing.durationMs())) {
            queued.slotLimit = std::max(1, static_cast<int>(std::lround(usedSlots)));
            queued.limitedMs =
                static_cast<double>(m_clock.busyMsIn({stage.span(queuing.endMs).startMs, queuing.endMs}));
        }
    }

    const Application& m_application;
    const Cluster& m_cluster;
    std::optional<Cluster> m_withoutDoomed;
    const Cluster& m_soundCluster; ///< without the executors whose tasks are doomed
    std::optional<BusyClock> m_throughPauses;
    const BusyClock& m_clock;
    StageGraph m_graph;
    AutoSplitFinder m_splits;
    const RunModel& m_model;
    bool m_isLocal;
    bool m_isFair;
};

struct RunModel::LazyQueue {
    std::once_flag made;
    std::unique_ptr<const BlockQueue> queue;
};

BusyClock::BusyClock(const Schedule& schedule, const TimeSpans& pauses)
{
    m_gaps.reserve(schedule.stages.size() + 1);
    for (const Gap& gap : schedule.gaps) {
        const auto pause = std::ranges::upper_bound(pauses, gap.span.startMs, {}, &TimeSpan::endMs);
        if (pause != pauses.end() && pause->startMs < gap.span.endMs)
            continue;
        appendJoined(m_gaps, gap.span);
    }
    m_sumsMs.reserve(m_gaps.size());
    std::int64_t sumMs = 0;
    for (const TimeSpan& gap : m_gaps)
        m_sumsMs.push_back(std::exchange(sumMs, sumMs + gap.durationMs()));
}

std::int64_t BusyClock::gapMsBefore(TimeMs timeMs) const
{
    const auto begun = std::ranges::lower_bound(m_gaps, timeMs, {}, &TimeSpan::startMs) - m_gaps.begin();
    if (begun == 0)
        return 0;
    const TimeSpan& last = m_gaps[begun - 1];
    return m_sumsMs[begun - 1] + std::min(timeMs, last.endMs) - last.startMs;
}

RunModel::RunModel(const Application& application, const Cluster& cluster, const Schedule& schedule)
    : schedule(schedule)
    , clock(schedule)
    , m_blockOfStage(schedule.stages.size(), unknown)
{
    const TimeSpan span = schedule.span;
    const std::vector<TimeMs> doomedMs = doomedSinceMs(application);
    std::optional<Cluster> withoutDoomed =
        doomedMs.empty() ? std::nullopt : std::make_optional<Cluster>(application, doomedMs);
    cores = usualPeakCores(withoutDoomed ? *withoutDoomed : cluster, clock, span);
    TimeMs firstDoomedMs = span.endMs;
    for (const TimeMs timeMs : doomedMs)
        firstDoomedMs = isKnown(timeMs) ? std::min(firstDoomedMs, timeMs) : firstDoomedMs;
    if (withoutDoomed) // tasks that crash each executor in turn leave no time with all of them sound
        cores = std::max(cores, cluster.mostCores({firstDoomedMs, firstDoomedMs}));

    const SparkSettings settings(application, nullptr);
    isDynamic = settings.flag("spark.dynamicAllocation.enabled", false) && !settings.isLocal();
    idleTimeoutMs = std::llround(settings.milliseconds("spark.dynamicAllocation.executorIdleTimeout", 60'000, "s"));
    if (isDynamic && isKnown(cores))
        reachableCores = reachableCoresOf(application, schedule, cores);
    if (const auto steps = cluster.stepsIn(span); steps.size() > 1 && steps.front().cores == 0)
        withoutCoresMs = steps[1].timeMs - span.startMs;
    for (const Gap& gap : schedule.gaps)
        unknownMs += gap.kind == GapKind::Unknown ? gap.span.durationMs() : 0;
    unknownMs += schedule.untoldMs;

    activities.reserve(schedule.stages.size());
    for (const StageActivity& activity : schedule.stages) {
        if (!activity.spans.empty())
            activities.push_back(&activity);
    }
    sortMostlySorted(activities,
                     [&](const StageActivity* activity) { return activity->stage->span(span.endMs).startMs; });
    blocks = cutWhereNoStageIsActive(activities, span.endMs);
    // The batches of a stream wait for their trigger, and not for their thread.
    const TimeSpans pauses =
        application.streams.empty() ? joinThreadedCuts(application, activities, blocks) : TimeSpans();
    m_builder = std::make_unique<const QueueBuilder>(application, cluster, std::move(withoutDoomed), pauses, *this);
    m_queues = std::make_unique<LazyQueue[]>(blocks.size());
    std::vector<std::size_t> all;
    all.reserve(blocks.size());
    for (ReplayBlock& block : blocks) {
        block.realMs = m_builder->realMsOf(block);
        for (const StageActivity* activity : std::span(activities).subspan(block.first, block.count))
            m_blockOfStage[activity - schedule.stages.data()] = static_cast<int>(all.size());
        all.push_back(all.size());
    }
    if (isDynamic)
        setGrowthDelays(application, cluster, *this);

    sample = sampleOf(all, sampledBlocks);
    std::size_t taskCount = 0;
    for (const SampledBlock& each : sample) {
        for (const StageActivity* activity :
             std::span(activities).subspan(blocks[each.block].first, blocks[each.block].count))
            taskCount += activity->stage->tasks.size();
    }
    forEachInParallel(sample, 4 * taskCount, [this](const SampledBlock& each) { queueOf(each.block); });
    for (const auto& [block, weight] : sample) {
        const double realMs = blocks[block].realMs;
        missedMs += weight * std::min(realMs, std::abs(queueOf(block).plainMs - realMs));
    }
}

RunModel::~RunModel() = default;

std::optional<std::size_t> RunModel::blockOf(StageKey stage) const
{
    const StageActivity* activity = schedule.findStage(stage);
    const int block = activity ? m_blockOfStage[activity - schedule.stages.data()] : unknown;
    return isKnown(block) ? std::optional<std::size_t>(block) : std::nullopt;
}

const BlockQueue& RunModel::queueOf(std::size_t block) const
{
    LazyQueue& lazy = m_queues[block];
    std::call_once(lazy.made,
                   [&] { lazy.queue = std::make_unique<const BlockQueue>(m_builder->build(blocks[block])); });
    return *lazy.queue;
}

/// Picks one moment from each equal slice of the blocks' time. The block that has it stands for the slice, unless it is
/// longer than that, and so stands for itself.
std::vector<SampledBlock> RunModel::sampleOf(std::span<const std::size_t> given, std::size_t count) const
{
    double totalMs = 0;
    for (const std::size_t block : given)
        totalMs += blocks[block].realMs;
    const double leastOwnMs = given.size() <= count ? 0 : totalMs / static_cast<double>(count);
    double shortMs = 0;
    for (const std::size_t block : given)
        shortMs += blocks[block].realMs < leastOwnMs ? blocks[block].realMs : 0;
    // Whole slices make the sample's time equal that of all the blocks.
    const double sliceMs = shortMs > 0 ? shortMs / std::ceil(shortMs / leastOwnMs) : 1;
    // The moments move by the golden ratio from slice to slice, so that they do not lock on to a loop's rhythm.
    const auto momentMs = [&](int slice) {
        return sliceMs * (slice + std::fmod(0.5 + slice * std::numbers::phi, 1.0));
    };
    std::vector<SampledBlock> picked;
    int slice = 0;
    double nextMs = momentMs(slice);
    double endMs = 0;
    for (const std::size_t block : given) {
        const double realMs = blocks[block].realMs;
        double weight = realMs >= leastOwnMs ? 1 : 0;
        for (endMs += weight > 0 ? 0 : realMs; nextMs < endMs; nextMs = momentMs(++slice))
            weight += sliceMs / realMs;
        if (weight > 0)
            picked.push_back({block, weight});
    }
    return picked;
}

std::vector<std::int64_t> taskSumsMs(const Stage& stage, TimeMs nowMs, std::span<const std::int64_t> msByRow)
{
    const TaskTable& tasks = stage.tasks;
    const TimeMs stageEndMs = stage.span(nowMs).endMs;
    std::vector<std::int64_t> timesMs;
    timesMs.reserve(tasks.size());
    std::unordered_map<std::int64_t, std::size_t> failedByIndex;
    for (const Row row : launchOrder(tasks)) {
        // A speculative copy takes an idle slot, and a killed task can run on after its stage has ended.
        if (tasks.state[row].speculative)
            continue;
        const std::int64_t leftMs = std::max<std::int64_t>(0, stageEndMs - tasks.launchMs[row]);
        const std::int64_t realMs = tasks.status(row) == TaskStatus::NoEnd ? leftMs : tasks.elapsedMs(row, nowMs);
        const std::int64_t givenMs = row < msByRow.size() ? std::max<std::int64_t>(0, msByRow[row]) : realMs;
        const std::int64_t ms = realMs > leftMs ? std::min(givenMs, leftMs) : givenMs;

        // A retry cannot start before its task has failed, so the two are one task here.
        std::size_t position = timesMs.size();
        if (!failedByIndex.empty()) {
            if (const auto failed = failedByIndex.extract(tasks.index[row]); !failed.empty())
                position = failed.mapped();
        }
        if (position == timesMs.size())
            timesMs.push_back(0);
        timesMs[position] += ms;
        if (tasks.status(row) == TaskStatus::Failed)
            failedByIndex[tasks.index[row]] = position;
    }
    for (std::size_t further = tasks.size(); further < msByRow.size(); ++further)
        timesMs.push_back(std::max<std::int64_t>(0, msByRow[further]));
    std::partial_sum(timesMs.begin(), timesMs.end(), timesMs.begin());
    return timesMs;
}

} // namespace skewscope
