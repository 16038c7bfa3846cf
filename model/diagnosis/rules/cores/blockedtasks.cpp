#include "model/analysis/repeats/pass.h"
#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/rule.h"
#include "model/plan/lineage.h"
#include "model/plan/stagelabel.h"

namespace skewscope {
namespace {

constexpr Cause blockedTasksCause{.name = "blocked-tasks", .label = "blocked tasks", .isLastResort = true};
constexpr double mostCpuShare = 0.2;
constexpr double leastWaitingShare = 0.6;
constexpr std::int64_t shortestBlockedTaskMs = 200;
/// In a single wave, a few seconds off the CPU are an executor loading classes and opening its first files.
constexpr std::int64_t shortestSingleWaveMs = 20'000;
/// A task that moves data this fast is limited by the disk or the network, which more tasks would only share.
constexpr std::int64_t busyBytesPerMs = 5 * mebibyte / 1000;
/// A task that gets through rows this fast makes no call for each. It is more likely on a machine that is overloaded.
constexpr std::int64_t busyRowsPerMs = 50;
/// Tasks that use under a fifth of a core still fit on one core four at a time.
constexpr int tasksPerCore = 4;

/// Spark counts only the CPU time of the task's own thread.
bool worksOutsideItsThread(const StageCase& stageCase)
{
    const auto isOutside = [&](TextId id) {
        const std::string_view name = stageCase.application.text.view(id);
        return std::ranges::any_of(std::array{"Gpu", "RRDD", "InR", "PipedRDD", "ScriptTransformation", "Barrier",
                                              "XGBoost", "LightGBM", "Comet"},
                                   [&](const char* part) { return contains(name, part); });
    };
    return stageCase.runsPython() || isOutside(stageCase.stage.name)
        || std::ranges::any_of(stageCase.stage.rdds,
                               [&](const RddInfo& rdd) {
                                   return isOutside(rdd.name) || isOutside(rdd.scope) || isOutside(rdd.callSite);
                               })
        || std::ranges::any_of(stageCase.facts.plan.nodes,
                               [&](int node) { return isOutside((*stageCase.plan)[node].name); });
}

/// What the stage's plan shows that could wait: a database, a call into Java, and any function that may be the user's.
QStringList possibleWaitsOf(const StageCase& stageCase)
{
    constexpr std::array onlyComputing{"aes_",       "array_",          "base64",         "collect_",    "crc32",
                                       "from_json",  "get_json_object", "lambdafunction", "levenshtein", "md5",
                                       "percentile", "regexp_",         "sha1",           "sha2",        "to_json"};
    QStringList waits;
    if (stageCase.readsCache())
        return waits;
    for (const Pass& pass : passesOf(stageCase.analysis, stageCase.facts, {})) {
        if (isKnown(pass.sourceNode) && contains(stageCase.plan->description(pass.sourceNode), "JDBC")) {
            const QString table = tableOf(*stageCase.plan, pass.sourceNode);
            waits += "reads " + (table.isEmpty() ? "a table" : table) + " over JDBC";
        }
        for (const PassStep& step : pass.steps) {
            if (step.role == PassStep::Role::Call && step.isCostly
                && std::ranges::none_of(onlyComputing, [&](const char* part) { return step.name.starts_with(part); }))
                waits += "calls " + (step.name == "UDF" ? "a UDF" : toQString(step.name));
        }
    }
    waits.removeDuplicates();
    return waits;
}

Fix overlapWaitsFix(const StageCase& stageCase, int slotCount)
{
    Fix fix{.name = "overlap-waits",
            .title = "Run " + formatCount(slotCount) + " tasks at once",
            .advice = "The tasks hardly use their cores, so several can share one. Each then gets less memory, and "
                      "the service that they wait for gets more calls at once. If that service takes batches, call it "
                      "once for many rows, in mapPartitions()."};
    if (stageCase.stage.numTasks < slotCount)
        fix.advice += " The stage also needs at least " + formatCount(slotCount) + " partitions.";
    const Application& application = stageCase.application;
    if (stageCase.settings.isLocal())
        return withSettings(
            fix, {{"spark.master", "local[" + QString::number(slotCount * stageCase.capacity.coresPerTask) + ']'}});

    const int cores = application.executors[stageCase.tasks.executor[0]].cores;
    const int factor = (slotCount + stageCase.capacity.count - 1) / stageCase.capacity.count;
    const std::string_view master = application.setting("spark.master").value_or("");
    SettingList settings{{"spark.executor.cores", QString::number(factor * cores)}};
    if (master.starts_with("k8s")) {
        if (!application.setting("spark.kubernetes.executor.request.cores"))
            settings.emplace_back("spark.kubernetes.executor.request.cores", QString::number(cores));
    } else if (master.starts_with("yarn")) {
        fix.advice += " YARN must allow that many virtual cores for a container.";
    } else {
        fix.advice += " Let each worker offer " + QString::number(factor)
            + " times its cores (SPARK_WORKER_CORES), and raise spark.executor.cores and spark.cores.max to match.";
        settings.clear();
    }
    return withSettings(fix, stageCase.stage.resourceProfileId == 0 ? settings : SettingList());
}

struct BlockedTasksEvidence : Evidence {
    double cpuShare = 0;
    int slotCount = 0; ///< that the win assumes

    QString headline(const FindingContext& context) const override
    {
        const QStringList waits = possibleWaitsOf(context.stageCase());
        return "The tasks of " + context.stageName() + " mostly waited: they were on the CPU for "
            + (cpuShare < 0.01 ? "under 1%" : "only " + formatPercent(cpuShare)) + " of their time."
            + (waits.isEmpty() ? "" : " The stage " + shortList(waits) + ", which may be where they wait.");
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const StageCase stageCase = context.stageCase();
        const MetricPercentiles& metrics = context.stage->summary.metrics;
        explanation.steps = evenStageSteps(
            context.profile, *context.stage, &context.finding,
            {.answer = "Into waiting",
             .evidence = "The median task ran for " + formatDuration(metrics[Metric::RunTime].median) + " and used "
                 + formatDuration(metrics[Metric::CpuTime].median / nsPerMs)
                 + " of CPU. GC, shuffles and the amount of data do not explain the rest, so the tasks probably "
                   "waited for a service, a database, storage or a lock. An overloaded machine looks the same."});
        explanation.fixes = {overlapWaitsFix(stageCase, slotCount)};
        explanation.notes += "The win assumes " + formatCounted(slotCount, "slot") + " instead of "
            + formatCount(stageCase.capacity.count)
            + ", and that each wait stays as long as it was. A thread dump of a running task shows what it waits for.";
    }
};

} // namespace

void findBlockedTasks(const StageCase& stageCase, StageDiagnosis& found)
{
    const Stage& stage = stageCase.stage;
    const MetricPercentiles& metrics = stageCase.facts.summary.metrics;
    const std::int64_t medianMs = metrics[Metric::RunTime].median;
    if (medianMs < shortestBlockedTaskMs || !isKnown(metrics[Metric::CpuTime].median)
        || stage.totals[Metric::CpuTime] <= 0
        || ratioOf(metrics[Metric::CpuTime].median / nsPerMs, medianMs) >= mostCpuShare
        || !isKnown(stageCase.capacity.cores) || stage.status == StageStatus::Failed)
        return;

    MetricValues totals;
    for (const Metric metric : allMetrics)
        totals[metric] = stageCase.totalWithout(found.stragglers, metric);
    const TaskTime time = taskTimeOf(totals);
    const std::int64_t movedBytes =
        totals[Metric::InputBytes] + totals[Metric::OutputBytes] + totals[Metric::ShuffleReadBytes];
    const std::int64_t rows = totals[Metric::InputRecords] + totals[Metric::ShuffleReadRecords];
    const double cpuShare = ratioOf(time[Phase::Compute], time.totalMs());
    if (cpuShare >= mostCpuShare || ratioOf(time[Phase::Waiting], time.totalMs()) < leastWaitingShare
        || movedBytes / time.totalMs() > busyBytesPerMs || rows / time.totalMs() > busyRowsPerMs
        || spilledBytesOf(totals) > 0)
        return;
    const int ownSlots = stageCase.capacity.count;
    const bool mayBeWarmingUp = stage.numTasks <= ownSlots
        ? medianMs < shortestSingleWaveMs
        : stage.numTasks <= threshold::fewWaves * ownSlots && medianMs < threshold::warningMs;
    if (mayBeWarmingUp || listsFiles(stageCase.application, stage) || worksOutsideItsThread(stageCase))
        return;

    auto evidence = std::make_shared<BlockedTasksEvidence>();
    evidence->cpuShare = cpuShare;
    evidence->slotCount = tasksPerCore * ownSlots;
    Change change;
    // More partitions divide the waiting only where each row waits.
    if (stage.numTasks < evidence->slotCount && rows >= 10 * std::int64_t{evidence->slotCount}
        && found.stragglers.empty())
        change.spreadOver(stage.key, evidence->slotCount);
    else
        evidence->slotCount = std::clamp(stage.numTasks, ownSlots, evidence->slotCount);
    change.multiplySlots(stage.key, std::ceil(ratioOf(evidence->slotCount, ownSlots)));
    if (evidence->slotCount > ownSlots)
        found.candidates.push_back(
            stageCase.place({.cause = blockedTasksCause, .change = std::move(change), .evidence = evidence}));
}

} // namespace skewscope
