#include "model/analysis/simulator.h"

#include "model/analysis/runmodel.h"
#include "model/analysis/schedule.h"
#include "model/analysis/volume.h"
#include "model/core/parallel.h"
#include "model/core/sorted.h"
#include "model/core/stage.h"

#include <cmath>
#include <set>

namespace skewscope {
namespace {

constexpr double largestError = 0.2;

/// The part of the tasks' time that each task would pay again, however small.
std::int64_t launchesMs(const Stage& stage)
{
    return std::max<std::int64_t>(0, stage.totals[Metric::DeserializeTime])
        + std::max<std::int64_t>(0, stage.totals[Metric::SchedulerDelay]);
}

void applyChange(QueuedStage& queued, const Stage& stage, const StageChange& change, double realTaskMs)
{
    TaskQueue& tasks = queued.tasks;
    const double factor = change.factor + change.addedShare * realTaskMs / std::max(1.0, tasks.totalMs());
    tasks.listedFactor = factor;
    tasks.equalMs *= factor;
    queued.warmUpMs *= factor;
    if (change.factor == 0) {
        tasks = {};
    } else if (change.spreadOver > 0 && tasks.size() > 0) {
        const double fixedMs = std::min(tasks.totalMs(), static_cast<double>(launchesMs(stage)) * factor);
        const double eachMs =
            fixedMs / static_cast<double>(tasks.size()) + (tasks.totalMs() - fixedMs) / change.spreadOver;
        tasks = {.equalCount = change.spreadOver, .equalMs = eachMs};
        queued.warmUpMs = 0;
    }
    queued.coresPerTask /= change.tasksPerSlot;
    queued.limitedMs *= change.takesAnySlot ? 0 : factor;
}

/// The real tasks stay, which keeps the differences between them. Each takes a share of the cores as large as before,
/// and is as much shorter as the whole stage would be.
void splitTasks(QueuedStage& queued, const Stage& stage, const AutoSplit& split, double coresFactor)
{
    if (split.taskCount(coresFactor) == split.taskCount(1))
        return;
    const double totalMs = queued.tasks.totalMs() / std::max(1e-9, queued.tasks.listedFactor);
    const double fixedShare = std::min(1.0, static_cast<double>(launchesMs(stage)) / std::max(1.0, totalMs));
    queued.tasks.listedFactor *= std::lerp(split.durationShare(coresFactor) / split.durationShare(1), 1.0, fixedShare);
    queued.coresPerTask *= coresFactor;
    queued.warmUpMs = 0;
}

/// The cores that a block would have had on a cluster of another size.
std::vector<CoreStep> resizedCores(const RunModel& model, const ReplayBlock& block, std::vector<CoreStep> steps,
                                   int cores, bool asksForMore)
{
    if (!isKnown(model.cores))
        return steps;
    if (asksForMore && steps.back().cores < model.reachableCores) {
        std::erase_if(steps, [](const CoreStep& step) { return step.atMs >= rampUpMs; });
        steps.push_back({rampUpMs, static_cast<double>(model.reachableCores)});
    }
    if (cores == model.cores)
        return steps;
    const double factor = static_cast<double>(cores) / model.cores;
    const double delayMs = factor > 1 && block.growthDelayMs ? *block.growthDelayMs + 1000 * std::log2(factor) : 0;
    std::vector<CoreStep> resized;
    for (const CoreStep& step : steps) {
        // Far below its limit, dynamic allocation was still ramping up or wanted no more, and would be so again.
        const bool followsLimit = !model.isDynamic || (factor > 1 && step.cores >= 0.75 * model.cores);
        // The replay has the same doomed tasks on any size, so it keeps the cores for them.
        const double soundCores = step.cores - step.doomedCores;
        const double newCores = followsLimit ? std::round(soundCores * factor) : std::min<double>(soundCores, cores);
        if (followsLimit && delayMs > 0 && (resized.empty() || resized.back().cores < step.cores))
            resized.push_back(step);
        const double atMs =
            std::max(step.atMs + (followsLimit ? delayMs : 0), resized.empty() ? 0 : resized.back().atMs);
        resized.push_back({atMs, newCores + step.doomedCores});
    }
    return resized;
}

struct BlockOutcome {
    double durationMs = 0;
    double wantedCores = 0; ///< that dynamic allocation would ask for
    double workCoreMs = 0;
};

struct RunOutcome {
    double durationMs = 0;
    double wantedCoreMs = 0; ///< what dynamic allocation would hold, roughly
};

BlockOutcome replayBlock(const RunModel& model, std::size_t at, const Change& change, int cores)
{
    const ReplayBlock& block = model.blocks[at];
    const BlockQueue& queue = model.queueOf(at);
    std::span<const QueuedStage> stages = queue.stages;
    std::vector<QueuedStage> changed;
    std::vector<std::vector<std::int64_t>> changedSumsMs;
    bool asksForMore = false;
    const double coresFactor = isKnown(model.cores) ? ratioOf(cores, model.cores) : 1;
    const StageChange noChange;
    for (std::size_t position = 0; position < block.count; ++position) {
        const BlockQueue::Origin& origin = queue.origins[position];
        const Stage& stage = *origin.stage;
        const auto found = change.stages().find(stage.key);
        const bool isChanged = found != change.stages().end();
        if (!isChanged && (!origin.split || cores == model.cores))
            continue;
        if (changed.empty())
            changed.assign(stages.begin(), stages.end());
        const StageChange& stageChange = isChanged ? found->second : noChange;
        if (!stageChange.taskMs.empty()) {
            changed[position].tasks.listedSumsMs =
                changedSumsMs.emplace_back(taskSumsMs(stage, model.schedule.span.endMs, stageChange.taskMs));
        }
        applyChange(changed[position], stage, stageChange, stages[position].tasks.totalMs());
        if (origin.split && stageChange.spreadOver == 0)
            splitTasks(changed[position], stage, *origin.split, coresFactor * stageChange.tasksPerSlot);
        asksForMore = asksForMore || changed[position].tasks.size() > stages[position].tasks.size();
    }
    if (!changed.empty())
        stages = changed;

    const std::vector<CoreStep> steps = resizedCores(model, block, queue.cores, cores, asksForMore);
    const double replayedMs = changed.empty() && cores == model.cores ? queue.plainMs : scheduledMs(stages, steps);
    // Time that the replay does not explain stays. Where the replay is too long instead, each task is a little so.
    const double durationMs = queue.plainMs < block.realMs && replayedMs > 0
        ? replayedMs + block.realMs - queue.plainMs
        : replayedMs * block.realMs / std::max(1.0, queue.plainMs);

    double wantedCores = 0;
    double workCoreMs = 0;
    for (const QueuedStage& stage : stages) {
        wantedCores += static_cast<double>(stage.tasks.size()) * stage.coresPerTask;
        workCoreMs += stage.tasks.totalMs() * stage.coresPerTask;
    }
    return {durationMs, std::min(wantedCores, steps.back().cores), workCoreMs};
}

/// All blocks together, from a sample of them where they are many.
RunOutcome replaySample(const RunModel& model, const Change& change, int cores)
{
    RunOutcome sum;
    // An executor stays until it has been idle for the timeout, also through later blocks that need fewer cores.
    double keptCores = 0;
    double keptMs = 0;
    for (const auto& [at, weight] : model.sample) {
        const BlockOutcome block = replayBlock(model, at, change, cores);
        const TimeMs nextMs =
            at + 1 < model.blocks.size() ? model.blocks[at + 1].span.startMs : model.schedule.span.endMs;
        const double untilNextMs =
            block.durationMs + static_cast<double>(std::max<std::int64_t>(0, nextMs - model.blocks[at].span.endMs));
        const double heldMs = std::min(block.durationMs, block.workCoreMs / std::max(1.0, block.wantedCores))
            + static_cast<double>(model.idleTimeoutMs);
        sum.durationMs += weight * block.durationMs;
        sum.wantedCoreMs += weight
            * (block.wantedCores * std::min(heldMs, untilNextMs)
               + std::max(0.0, keptCores - block.wantedCores) * std::clamp(keptMs, 0.0, untilNextMs));
        if (block.wantedCores >= keptCores || keptMs <= untilNextMs) {
            keptCores = block.wantedCores;
            keptMs = heldMs;
        }
        keptMs -= untilNextMs;
    }
    return sum;
}

/// Where changes overlap, the one that leaves the least counts.
double removedGapMs(const BusyClock& clock, const std::vector<GapChange>& changes)
{
    std::vector<std::tuple<TimeMs, bool, double>> edges;
    for (const GapChange& change : changes) {
        if (change.span.durationMs() > 0) {
            edges.emplace_back(change.span.startMs, true, change.factor);
            edges.emplace_back(change.span.endMs, false, change.factor);
        }
    }
    std::ranges::sort(edges);
    std::multiset<double> factors;
    TimeMs lastMs = 0;
    double removedMs = 0;
    for (const auto& [timeMs, begins, factor] : edges) {
        if (!factors.empty())
            removedMs += static_cast<double>(clock.gapMsIn({lastMs, timeMs})) * (1 - *factors.begin());
        if (begins)
            factors.insert(factor);
        else
            factors.erase(factors.find(factor));
        lastMs = timeMs;
    }
    return removedMs;
}

double savedMs(const RunModel& model, const Change& change)
{
    std::vector<std::size_t> touched;
    for (const auto& entry : change.stages()) {
        if (const auto block = model.blockOf(entry.first))
            touched.push_back(*block);
    }
    sortMostlySorted(touched);
    eraseRepeats(touched);
    double sumMs = removedGapMs(model.clock, change.gaps());
    constexpr std::size_t mostReplayed = 2000;
    for (const auto& [block, weight] : model.sampleOf(touched, mostReplayed))
        sumMs += weight * (model.blocks[block].realMs - replayBlock(model, block, change, model.cores).durationMs);
    return sumMs;
}

} // namespace

Simulator::Simulator(const Application& application, const Cluster& cluster, const Schedule& schedule)
    : m_model(std::make_shared<const RunModel>(application, cluster, schedule))
{
}

double Simulator::error() const
{
    return m_model->missedMs / static_cast<double>(std::max<std::int64_t>(1, m_model->schedule.span.durationMs()));
}

bool Simulator::isReliable() const
{
    return error() <= largestError;
}

std::int64_t Simulator::recoverableMs(const Change& change) const
{
    return isReliable() ? std::llround(std::max(0.0, savedMs(*m_model, change))) : unknown;
}

std::int64_t Simulator::stagesBeside(StageKey stage) const
{
    const auto block = m_model->blockOf(stage);
    return block ? m_model->blocks[*block].count - 1 : 0;
}

int Simulator::cores() const
{
    return m_model->cores;
}

bool Simulator::hasDynamicAllocation() const
{
    return m_model->isDynamic;
}

int Simulator::reachableCores() const
{
    return m_model->reachableCores;
}

int Simulator::slotLimitOf(StageKey stage) const
{
    const auto block = m_model->blockOf(stage);
    if (!block)
        return unknown;
    const BlockQueue& queue = m_model->queueOf(*block);
    const auto origin = std::ranges::find(queue.origins, stage, [](const auto& each) { return each.stage->key; });
    const QueuedStage& queued = queue.stages[origin - queue.origins.begin()];
    return queued.limitedMs > 0 ? queued.slotLimit : unknown;
}

bool Simulator::canResize() const
{
    return isReliable() && isKnown(m_model->cores)
        && ratioOf(m_model->unknownMs, m_model->schedule.span.durationMs()) <= largestError;
}

std::optional<Prediction> Simulator::predict(const Change& change) const
{
    const std::vector<Prediction> predictions = predict(change, {m_model->cores});
    return predictions.empty() ? std::nullopt : std::optional(predictions.front());
}

std::vector<Prediction> Simulator::predict(const Change& change, const std::vector<int>& coreCounts) const
{
    const RunModel& model = *m_model;
    const auto isOther = [&](int cores) { return cores != model.cores; };
    if (!isReliable() || (!canResize() && std::ranges::any_of(coreCounts, isOther)))
        return {};

    const auto realMs = static_cast<double>(model.schedule.span.durationMs());
    const auto startUpMs = static_cast<double>(model.withoutCoresMs);
    const double changedMs = realMs - savedMs(model, change);
    const RunOutcome plain = replaySample(model, {}, model.cores);
    const RunOutcome changed = change.isEmpty() ? plain : replaySample(model, change, model.cores);
    std::vector<Prediction> predictions(coreCounts.size());
    std::ranges::transform(coreCounts, predictions.begin(), [](int cores) { return Prediction{cores}; });
    constexpr std::size_t tasksWorthOfABlock = 1000;
    std::size_t replayCost = model.sample.size() * tasksWorthOfABlock;
    for (const SampledBlock& each : model.sample) {
        for (const QueuedStage& stage : model.queueOf(each.block).stages)
            replayCost += stage.tasks.size();
    }
    forEachInParallel(predictions, predictions.size() * replayCost, [&](Prediction& each) {
        const RunOutcome resized = isOther(each.cores) ? replaySample(model, change, each.cores) : changed;
        const double durationMs = std::max(0.0, changedMs + resized.durationMs - changed.durationMs);
        each.durationMs = std::llround(durationMs);
        if (!isKnown(model.cores))
            return;
        const double growth = model.isDynamic
            ? resized.wantedCoreMs / std::max(1.0, plain.wantedCoreMs)
            : each.cores * std::max(0.0, durationMs - startUpMs) / (model.cores * std::max(1.0, realMs - startUpMs));
        each.heldCoreMs = scaled(model.schedule.heldCoreMs, growth);
    });
    return predictions;
}

} // namespace skewscope
