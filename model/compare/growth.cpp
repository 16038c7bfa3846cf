#include "model/compare/growth.h"

#include "model/analysis/volume.h"
#include "model/diagnosis/profile.h"
#include "model/plan/lineage.h"

#include <map>
#include <unordered_map>

namespace skewscope {
namespace {

constexpr double spikeRatio = 3;
constexpr double unexplainedRatio = 2; ///< of the growth in tasks over that in data
constexpr std::int64_t fewestExtraScanTasks = 20;
constexpr std::int64_t fewestExtraTasks = 100;
/// More tasks in clearly less time are a fix, such as a split input or more partitions.
constexpr double clearlyFaster = 0.9;

bool readsInput(const Stage& stage)
{
    return stage.totals[Metric::InputRecords] > 0 || stage.totals[Metric::InputBytes] > 0;
}

bool isComparable(const StagePair& pair)
{
    return pair.before && pair.after && pair.before->stage->status == StageStatus::Complete
        && pair.after->stage->status == StageStatus::Complete && readsInput(*pair.before->stage)
        && readsInput(*pair.after->stage);
}

Volume inputOf(const StageProfile& stage)
{
    const MetricValues& totals = stage.stage->totals;
    return {std::max<std::int64_t>(0, totals[Metric::InputBytes]),
            std::max<std::int64_t>(0, totals[Metric::InputRecords])};
}

/// Spark 4.1 reports next to no bytes for local Parquet, so records decide where there are any. More bytes for
/// the same records must not excuse a regression either: the scan may have stopped skipping columns.
std::optional<double> growthOf(const Volume& before, const Volume& after)
{
    if (before.records > 0 && after.records > 0)
        return ratioOf(after.records, before.records);
    return before.bytes > 0 && after.bytes > 0 ? std::optional(ratioOf(after.bytes, before.bytes)) : std::nullopt;
}

/// The tables that a stage scans, without the dates in their names; empty where the plan names none.
QString sourceOf(const Application& application, const StageProfile& stage)
{
    QString tables;
    for (const int node : stage.plan.nodes) {
        const PlanReader reader(*stage.plan.plan, application.text);
        if (reader.kind(node) == OperatorKind::Scan)
            tables += tableOf(reader, node).removeIf([](QChar c) { return c.isDigit(); });
    }
    return tables;
}

/// For each source, the most that any one stage read of it.
std::map<QString, Volume> largestReads(const Profile& profile)
{
    std::unordered_map<std::uint64_t, Volume*> byShape;
    std::map<QString, Volume> reads;
    for (const auto& stage : profile.stages) {
        if (stage->stage->status != StageStatus::Complete || !readsInput(*stage->stage))
            continue;
        Volume*& largest = byShape[stage->label->shape];
        if (!largest)
            largest = &reads[sourceOf(*profile.application, *stage)];
        const Volume read = inputOf(*stage);
        *largest = {std::max(largest->bytes, read.bytes), std::max(largest->records, read.records)};
    }
    return reads;
}

/// The rows that pass the scan's filters, by the plan, since a partial aggregate hides them from the stage's output.
std::int64_t filteredRows(const Application& application, const StageProfile& stage)
{
    if (!stage.plan.plan)
        return unknown;
    const PlanReader reader(*stage.plan.plan, application.text);
    for (auto node = stage.plan.nodes.rbegin(); node != stage.plan.nodes.rend(); ++node) {
        if (reader.kind(*node) == OperatorKind::Filter)
            return reader.metric(*node, "number of output rows", stage.stage->accumulables).value_or(unknown);
    }
    return unknown;
}

bool hasCauseOfMoreTasks(const Profile& profile, const StageProfile& stage)
{
    return std::ranges::any_of(profile.findingsOf(stage.stage->key), &Cause::addsTasks, &Finding::cause);
}

double usefulGrowth(const Comparison& comparison, const StagePair& pair)
{
    if (hasCauseOfMoreTasks(*comparison.after, *pair.after) && !hasCauseOfMoreTasks(*comparison.before, *pair.before))
        return 1;

    const std::int64_t keptBefore = filteredRows(*comparison.before->application, *pair.before);
    const std::int64_t keptAfter = filteredRows(*comparison.after->application, *pair.after);
    const double growth = growthOf(inputOf(*pair.before), inputOf(*pair.after)).value_or(1);
    if (!isKnown(keptAfter))
        return growth;
    // With its pruning intact, the earlier scan may have needed no filter.
    const std::int64_t baseRows = isKnown(keptBefore) ? keptBefore : pair.before->stage->totals[Metric::InputRecords];
    return std::min(growth, ratioOf(keptAfter, baseRows));
}

bool isSpike(const TaskSpike& spike, std::int64_t fewestExtra, std::int64_t earlierMs)
{
    return ratioOf(spike.tasksAfter, spike.tasksBefore) >= spikeRatio
        && spike.tasksAfter - spike.tasksBefore >= fewestExtra
        && ratioOf(earlierMs + spike.extraMs, earlierMs) >= clearlyFaster;
}

bool isUnexplained(const TaskSpike& spike, double dataGrowth)
{
    return ratioOf(spike.tasksAfter, spike.tasksBefore) >= unexplainedRatio * dataGrowth;
}

std::optional<TaskSpike> applicationSpike(const Comparison& comparison)
{
    const Profile& before = *comparison.before;
    const Profile& after = *comparison.after;
    // A stream runs as long as it is left to, and a run that stopped early has few tasks for that reason.
    const auto isBatch = [](const Job& job) { return isKnown(job.streamingBatchId); };
    if (outcomeOf(before) != Outcome::Finished || before.stages.empty()
        || std::ranges::any_of(after.application->jobs, isBatch))
        return std::nullopt;
    const TaskSpike spike{nullptr, comparison.workBefore.taskCount, comparison.workAfter.taskCount,
                          after.analysis->busyMs - before.analysis->busyMs};
    const bool isFound = isSpike(spike, fewestExtraTasks, before.analysis->busyMs)
        && isUnexplained(spike, inputGrowthOf(comparison).value_or(1));
    return isFound ? std::optional(spike) : std::nullopt;
}

} // namespace

std::vector<TaskSpike> findTaskSpikes(const Comparison& comparison)
{
    std::vector<TaskSpike> spikes;
    for (const StagePair& pair : comparison.stages) {
        if (!isComparable(pair))
            continue;
        const std::int64_t earlierMs = pair.before->stage->span(0).durationMs();
        const TaskSpike spike{pair.after, pair.before->stage->numTasks, pair.after->stage->numTasks,
                              pair.after->stage->span(0).durationMs() - earlierMs};
        if (isSpike(spike, fewestExtraScanTasks, earlierMs) && isUnexplained(spike, usefulGrowth(comparison, pair)))
            spikes.push_back(spike);
    }
    std::ranges::stable_sort(spikes, std::greater(), &TaskSpike::extraMs);
    if (const auto whole = spikes.empty() ? applicationSpike(comparison) : std::nullopt)
        spikes.push_back(*whole);
    return spikes;
}

std::optional<double> inputGrowthOf(const Comparison& comparison)
{
    std::map<QString, Volume> later = largestReads(*comparison.after);
    for (const TaskSpike& spike : comparison.spikes) {
        if (spike.stage)
            later.erase(sourceOf(*comparison.after->application, *spike.stage));
    }
    Volume before;
    Volume after;
    for (const auto& [source, volume] : largestReads(*comparison.before)) {
        if (const auto found = later.find(source); found != later.end()) {
            before += volume;
            after += found->second;
        }
    }
    return growthOf(before, after);
}

} // namespace skewscope
