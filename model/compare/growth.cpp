#include "model/compare/growth.h"

#include "model/analysis/volume.h"
#include "model/plan/operators.h"
#include "model/profile.h"

#include <set>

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

/// Sums over scans. Spark 4.1 reports next to no bytes for local Parquet, so records decide where there are any.
struct InputGrowth {
    std::array<double, 2> records{};
    std::array<double, 2> bytes{};

    void add(const StagePair& pair)
    {
        for (const std::size_t run : {0U, 1U}) {
            const MetricValues& totals = (run == 0 ? pair.before : pair.after)->stage->totals;
            records.at(run) += static_cast<double>(std::max<std::int64_t>(0, totals[Metric::InputRecords]));
            bytes.at(run) += static_cast<double>(std::max<std::int64_t>(0, totals[Metric::InputBytes]));
        }
    }

    std::optional<double> ratio() const
    {
        const auto& amounts = records[0] > 0 && records[1] > 0 ? records : bytes;
        return amounts[0] > 0 ? std::optional(amounts[1] / amounts[0]) : std::nullopt;
    }
};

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

bool hasLongInList(const Profile& profile, const StageProfile& stage)
{
    return std::ranges::count(profile.findingsOf(stage.stage->key), Cause::LongInList, &Finding::cause) > 0;
}

double usefulGrowth(const Comparison& comparison, const StagePair& pair)
{
    if (hasLongInList(*comparison.after, *pair.after) && !hasLongInList(*comparison.before, *pair.before))
        return 1;
    InputGrowth input;
    input.add(pair);
    const std::int64_t keptBefore = filteredRows(*comparison.before->application, *pair.before);
    const std::int64_t keptAfter = filteredRows(*comparison.after->application, *pair.after);
    const double growth = input.ratio().value_or(1);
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
                          after.busyMs - before.busyMs};
    const bool isFound =
        isSpike(spike, fewestExtraTasks, before.busyMs) && isUnexplained(spike, inputGrowthOf(comparison).value_or(1));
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
    std::set<const StageProfile*> spiked;
    for (const TaskSpike& spike : comparison.spikes)
        spiked.insert(spike.stage);
    InputGrowth growth;
    for (const StagePair& pair : comparison.stages) {
        if (isComparable(pair) && !spiked.contains(pair.after))
            growth.add(pair);
    }
    return growth.ratio();
}

} // namespace skewscope
