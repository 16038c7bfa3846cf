#include "model/analysis/repeats/stagework.h"
#include "model/diagnosis/rule.h"
#include "model/diagnosis/rules/cores/tasklimit.h"

namespace skewscope {
namespace {

constexpr Cause lowParallelismCause{"low-parallelism", "few tasks"};
constexpr double leastIdleShare = 0.3;        ///< of the slots, while the stage's longest task ran
constexpr std::int64_t shortestPieceMs = 500; ///< a shorter task spends much of its time opening its input
constexpr Volume worthSpreading{.bytes = mebibyte, .records = 1000};
constexpr std::int64_t smallTableRows = 100'000; ///< too few to account for seconds on a new executor
constexpr double busyCpuShare = 0.25;
constexpr std::int64_t longWaitMs = 30'000; ///< for few tasks that wait, as on a database, rather than compute

/// The tasks that had data, or still run.
struct WorkingTasks {
    std::vector<Row> rows;
    std::int64_t count = 0; ///< with those yet to launch
    std::int64_t totalMs = 0;
    std::int64_t longestMs = 0;
};

WorkingTasks workingTasks(const StageCase& stageCase)
{
    const TaskTable& tasks = stageCase.tasks;
    WorkingTasks working{.count = std::max<std::int64_t>(0, stageCase.stage.numTasks - std::int64_t{tasks.size()})};
    for (Row row = 0; row < tasks.size(); ++row) {
        const bool isRunning = tasks.status(row) == TaskStatus::Running;
        if (!isRunning && (tasks.status(row) != TaskStatus::Success || !stageCase.hadData(row)))
            continue;
        // Every task pays for its own start, however many there are.
        const std::int64_t ms = isRunning ? stageCase.elapsedMs(row) : tasks.value(Metric::RunTime, row);
        working.rows.push_back(row);
        ++working.count;
        working.totalMs += ms;
        working.longestMs = std::max(working.longestMs, ms);
    }
    return working;
}

/// How long a few tasks more than there are slots keep a stage: the last waits for a slot of the first wave. Unknown
/// for any other number of tasks.
std::int64_t secondWaveEndMs(const StageCase& stageCase, const WorkingTasks& working, int slotCount)
{
    if (stageCase.stage.isRunning() || slotCount != stageCase.capacity.count || std::ssize(working.rows) <= slotCount
        || 2 * working.count >= 3 * std::int64_t{slotCount})
        return unknown;
    std::vector<Row> rows = working.rows;
    std::ranges::stable_sort(rows, {}, [&](Row row) { return stageCase.tasks.launchMs[row]; });
    std::vector<std::int64_t> endsMs;
    std::ranges::transform(rows, std::back_inserter(endsMs),
                           [&](Row row) { return stageCase.tasks.value(Metric::RunTime, row); });
    std::sort(endsMs.begin(), endsMs.begin() + slotCount);
    for (std::size_t late = slotCount; late < endsMs.size(); ++late)
        endsMs[late] += endsMs[late - slotCount];
    const std::int64_t endMs = *std::max_element(endsMs.begin() + slotCount, endsMs.end());
    return endMs > working.longestMs ? endMs : unknown;
}

/// A few seconds without computing are the latency of opening a file, which each further task would pay too.
bool onlyOpenedFiles(const StageCase& stageCase, const WorkingTasks& working)
{
    return ratioOf(stageCase.stage.totals[Metric::CpuTime] / nsPerMs, working.totalMs) < busyCpuShare
        && working.longestMs < longWaitMs && !stageCase.runsPython();
}

/// A new executor takes seconds over its first table, however small.
bool onlyWarmedUp(const StageCase& stageCase, const std::vector<Row>& rows)
{
    return std::ranges::all_of(rows, [&](Row row) {
        const TimeMs addedMs = stageCase.application.executors[stageCase.tasks.executor[row]].addedMs;
        return stageCase.elapsedMs(row) <= threshold::warmUpMs && stageCase.shuffleRead(row).records == 0
            && stageCase.inputRead(row).records < smallTableRows
            && stageCase.tasks.launchMs[row] - addedMs <= threshold::newExecutorMs;
    });
}

/// A task that has a handful of rows and runs long is calling something, and more partitions would be empty.
bool hasRowsToSpread(const StageCase& stageCase, int slotCount)
{
    constexpr std::int64_t slowRowsPerSlot = 10;
    const MetricValues& totals = stageCase.stage.totals;
    Volume read{totals[Metric::ShuffleReadBytes] + totals[Metric::InputBytes],
                totals[Metric::ShuffleReadRecords] + totals[Metric::InputRecords]};
    // Spark does not count rows from the driver, until they are written.
    if (read.records <= 0 && read.bytes <= 0)
        read = {0, totals[Metric::ShuffleWriteRecords] + totals[Metric::OutputRecords]};
    if (read.records >= slowRowsPerSlot * slotCount && stageCase.facts.activeMs > threshold::warmUpMs)
        return true;
    const Volume expected = stageCase.stage.isRunning() ? stageCase.shuffledVolume().value_or(read) : read;
    return expected.records >= worthSpreading.records
        || (expected.records > stageCase.stage.numTasks && expected.bytes >= worthSpreading.bytes);
}

/// take() and show() run only as many of the partitions as they need.
bool takesFirstRows(const StageCase& stageCase)
{
    const auto isLimit = [&](const PlanNode& node) {
        return contains(stageCase.application.text.view(node.name), "CollectLimit");
    };
    return skipsPartitions(stageCase.stage)
        && (!stageCase.plan || std::ranges::any_of(stageCase.plan->plan().nodes, isLimit));
}

/// More tasks write more files. Where the commit already outlasts the stage, they would lose more than they win.
bool commitsLongerThanItRuns(const StageCase& stageCase)
{
    const std::vector<Gap>& gaps = stageCase.analysis.schedule.gaps;
    const Stage& stage = stageCase.stage;
    std::int64_t commitMs = 0;
    auto gap =
        std::ranges::lower_bound(gaps, stage.lastTaskEventMs, {}, [](const Gap& each) { return each.span.endMs; });
    for (; gap != gaps.end() && gap->before == stage.key; ++gap)
        commitMs += gap->kind == GapKind::Commit ? gap->span.durationMs() : 0;
    return commitMs > stageCase.facts.activeMs;
}

/// Each task of MLlib sums up a model of its own, such as a forest's histograms. Over a few rows, that model is the
/// work, and every further task would repeat it.
bool buildsModelFromFewRows(const StageCase& stageCase)
{
    const MetricValues& totals = stageCase.stage.totals;
    const std::int64_t rows = totals[Metric::InputRecords];
    return rows > 0 && rows < worthSpreading.records && totals[Metric::ShuffleWriteRecords] > 10 * rows
        && isOfAlgorithmLibrary(stageCase.application, stageCase.stage);
}

/// The task time that stays in the few tasks. A repartition() spreads neither the reading before it, nor a write that
/// needs few files, and its shuffle is further work.
double unspreadMs(const StageCase& stageCase, TaskLimit limit)
{
    constexpr double rowNs = 500;
    constexpr double byteNs = 20;
    const auto costOf = [&](Metric rows, Metric bytes) {
        const auto total = [&](Metric metric) {
            return static_cast<double>(std::max<std::int64_t>(0, stageCase.stage.totals[metric]));
        };
        return (rowNs * total(rows) + byteNs * total(bytes)) / nsPerMs;
    };
    if (limit == TaskLimit::Coalesce)
        return costOf(Metric::OutputRecords, Metric::OutputBytes);
    return limit == TaskLimit::FewSplits || limit == TaskLimit::Input ? costOf(Metric::InputRecords, Metric::InputBytes)
                                                                      : 0;
}

/// Two tasks for each slot. But each task of a write makes a file, and hundreds of small ones are slow to commit and
/// to read.
int taskCountToAdvise(const Stage& stage, std::int64_t taskCount, int slotCount)
{
    constexpr std::int64_t smallestFileBytes = 32 * mebibyte;
    constexpr std::int64_t fewFiles = 32;
    const int count = (taskCount > slotCount ? 4 : 2) * slotCount;
    const std::int64_t writtenBytes = stage.totals[Metric::OutputBytes];
    const std::int64_t mostFiles = std::max({fewFiles, 4 * taskCount, writtenBytes / smallestFileBytes});
    return writtenBytes > 0 ? static_cast<int>(std::min<std::int64_t>(count, mostFiles)) : count;
}

struct LowParallelismEvidence : Evidence {
    std::vector<Row> rows; ///< the tasks that had data
    int slotCount = 0;
    TaskLimit limit = TaskLimit::Input;
    bool areUneven = false;
    int wantedTaskCount = 0;

    QString headline(const FindingContext& context) const override
    {
        if (std::ssize(rows) > slotCount) {
            return withCapital(context.stageName()) + " ran " + formatCounted(std::ssize(rows), "task") + " on "
                + formatCounted(slotCount, "slot") + " for " + formatDuration(context.stage->activeMs)
                + ", so most slots were idle during its second wave.";
        }
        return withCapital(context.stageName()) + " did its work in "
            + (rows.size() == 1 ? "a single task" : formatCounted(std::ssize(rows), "task")) + " for "
            + formatDuration(context.stage->activeMs) + ", though " + formatCount(slotCount)
            + " could have run at once.";
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const StageCase stageCase = context.stageCase();
        const QString reason =
            sentences({taskLimitSentence(stageCase, limit),
                       areUneven ? "With so few tasks, the longest one sets the stage's time." : ""});
        explanation.steps = evenStageSteps(context.profile, *context.stage, &context.finding,
                                           {.answer = "Into too few tasks", .evidence = reason, .rows = rows});
        explanation.fixes = moreTasksFixes(stageCase, limit, wantedTaskCount);
        if (slotCount > stageCase.capacity.count) {
            explanation.notes += "Dynamic allocation held only the executors that these tasks needed. The win assumes "
                                 "that more tasks would get "
                + formatCounted(slotCount, "slot") + '.';
        }
    }
};

} // namespace

void findLowParallelism(const StageCase& stageCase, StageDiagnosis& found)
{
    const Stage& stage = stageCase.stage;
    const int slotCount = std::max(stageCase.capacity.count,
                                   stageCase.analysis.simulator.reachableCores() / stageCase.capacity.coresPerTask);
    const auto mostAreEmpty = [&] {
        const MetricPercentiles& metrics = stageCase.facts.summary.metrics;
        return metrics[Metric::ShuffleReadRecords].median + metrics[Metric::InputRecords].median == 0;
    };
    if (!isKnown(stageCase.capacity.cores) || !found.stragglers.empty() || stage.key.attempt > 0
        || stage.status == StageStatus::Failed || stageCase.facts.activeMs < threshold::mentionMs
        || !(stage.numTasks < 2 * slotCount || mostAreEmpty()) || !hasRowsToSpread(stageCase, slotCount))
        return;
    if (takesFirstRows(stageCase) || isDeltasOwnWork(stageCase.application, stageCase.facts)
        || commitsLongerThanItRuns(stageCase) || buildsModelFromFewRows(stageCase))
        return;

    WorkingTasks working = workingTasks(stageCase);
    // Tasks yet to launch may be as long as the longest.
    const std::int64_t workMs = working.totalMs + (working.count - std::ssize(working.rows)) * working.longestMs;
    const std::int64_t heldMs =
        working.count < slotCount ? working.longestMs : secondWaveEndMs(stageCase, working, slotCount);
    if (working.longestMs < threshold::mentionMs || !isKnown(heldMs)
        || ratioOf(workMs, slotCount * heldMs) > 1 - leastIdleShare || onlyWarmedUp(stageCase, working.rows))
        return;
    const double slotsBeside = stageCase.graph.coresUsedBeside(stage, stage.span(stageCase.application.nowMs))
        / stageCase.capacity.coresPerTask;
    if (working.count > slotCount && slotsBeside > leastIdleShare * slotCount / 2)
        return; // other stages took the slots that its second wave left
    auto evidence = std::make_shared<LowParallelismEvidence>();
    evidence->limit = taskLimitOf(stageCase, working.count);
    if (evidence->limit != TaskLimit::Jdbc && onlyOpenedFiles(stageCase, working))
        return;

    const Row longest = *std::ranges::max_element(working.rows, {}, [&](Row row) { return stageCase.elapsedMs(row); });
    if (working.count < slotCount)
        found.idleTail = stageCase.idleTail(working.rows, stageCase.elapsedMs(longest));
    evidence->rows = std::move(working.rows);
    evidence->slotCount = slotCount;
    evidence->areUneven = 2 * working.longestMs * working.count > 3 * workMs;
    evidence->wantedTaskCount = taskCountToAdvise(stage, std::ssize(evidence->rows), slotCount);
    const auto pieces =
        static_cast<int>(std::min<std::int64_t>(evidence->wantedTaskCount, working.totalMs / shortestPieceMs));
    // Work that stays in the few tasks holds the stage as long as that much work on every slot would.
    const double unspreadShare =
        std::min(1.0, unspreadMs(stageCase, evidence->limit) / static_cast<double>(working.totalMs));
    const double ownSlots = std::min<double>(
        pieces, slotCount * static_cast<double>(working.count) / (static_cast<double>(working.count) + slotsBeside));
    const double factor = 1 + unspreadShare * std::max(0.0, ownSlots / static_cast<double>(working.count) - 1);
    const bool needsOtherLogic = evidence->limit == TaskLimit::FewKeys || evidence->limit == TaskLimit::OneResult
        || evidence->limit == TaskLimit::Window;
    const bool needsOtherInput = evidence->limit == TaskLimit::WholeFiles || evidence->limit == TaskLimit::RowGroups
        || evidence->limit == TaskLimit::Jdbc;
    // Too few tasks, each with too much data, spill and collect garbage for that reason. Hence the claim.
    found.candidates.push_back(
        stageCase.place({.cause = lowParallelismCause,
                         .change = Change().scaleTasks(stage.key, factor).spreadOver(stage.key, pieces),
                         .isUpperBound = needsOtherLogic,
                         .fixKind = needsOtherInput || needsOtherLogic ? 1 + static_cast<int>(evidence->limit) : 0,
                         .claims = {stage.key},
                         .evidence = evidence}));
    if (evidence->limit == TaskLimit::WholeFiles)
        found.candidates.back().repeatKey = 0; // the fix is to the files, whatever the stages do with them
}

} // namespace skewscope
