#include "model/diagnosis/rule.h"

#include <unordered_map>

namespace skewscope {
namespace {

constexpr Cause heavyClosureCause{"heavy-closure", "heavy closure"};
constexpr double leastDeserializeShare = 0.5;
/// Any task takes a few milliseconds, which is half of a tiny one.
constexpr std::int64_t shortestDeserializeMs = 50;
/// Even a warm executor takes some hundred milliseconds over the first tasks of a stage, to fetch and load their code.
constexpr std::int64_t shortestFirstDeserializeMs = 2000;

/// The successful tasks that were not among the first on their executor.
std::vector<Row> warmTasks(const StageCase& stageCase)
{
    const TaskTable& tasks = stageCase.tasks;
    std::unordered_map<std::int64_t, TimeMs> firstEndMs;
    for (Row row = 0; row < tasks.size(); ++row) {
        TimeMs& endMs = firstEndMs.try_emplace(tasks.executor[row], stageCase.endMs(row)).first->second;
        endMs = std::min(endMs, stageCase.endMs(row));
    }
    std::vector<Row> rows;
    for (Row row = 0; row < tasks.size(); ++row) {
        const TimeMs addedMs = stageCase.application.executors[tasks.executor[row]].addedMs;
        const bool ranOtherStages = tasks.taskId[row] - row >= 2 * stageCase.capacity.count
            && tasks.launchMs[row] - addedMs > threshold::newExecutorMs;
        const bool isWarm = tasks.launchMs[row] >= firstEndMs[tasks.executor[row]]
            || (ranOtherStages && tasks.value(Metric::DeserializeTime, row) >= shortestFirstDeserializeMs);
        if (isWarm && tasks.status(row) == TaskStatus::Success)
            rows.push_back(row);
    }
    return rows;
}

struct HeavyClosureEvidence : Evidence {
    std::vector<Row> rows;
    double share = 0;
    std::int64_t meanMs = 0;

    QString headline(const FindingContext& context) const override
    {
        return "The tasks of " + context.stageName() + " spent " + formatPercent(share)
            + " of their time being deserialised, so each probably carries a large object.";
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        explanation.steps = evenStageSteps(
            context.profile, *context.stage, &context.finding,
            {.answer = "Into deserialising",
             .evidence = "Beyond each executor's first tasks, " + formatCounted(std::ssize(rows), "task") + " took "
                 + formatDuration(meanMs) + " each to unpack their code and all that it refers to.",
             .rows = rows});
        const QString line = context.stage->label->callSite;
        explanation.fixes = {
            {.name = "broadcast-variable",
             .title = "Broadcast what the function captures",
             .advice = "Look for a map, a list or a model that the functions "
                 + (line.isEmpty() ? "of this stage" : "before " + line)
                 + " use from the driver. Wrap it in sparkContext.broadcast() and read its value inside the function, "
                   "so that each executor unpacks it once."}};
        const auto holdsData = [&](const RddInfo& rdd) {
            return context.application.text.view(rdd.name) == "ParallelCollectionRDD";
        };
        constexpr std::size_t longLineage = 100;
        const std::vector<RddInfo>& rdds = context.stage->stage->rdds;
        if (std::ranges::any_of(rdds, holdsData))
            explanation.notes += "The stage reads a collection from the driver, which travels inside the tasks. If it "
                                 "is large, read it from a file.";
        if (rdds.size() >= longLineage)
            explanation.notes += "Each task also carries the stage's " + formatCounted(std::ssize(rdds), "RDD")
                + ". A checkpoint() would cut that lineage short.";
    }
};

} // namespace

void findHeavyClosure(const StageCase& stageCase, StageDiagnosis& found)
{
    if (stageCase.facts.summary.metrics[Metric::DeserializeTime].median < shortestDeserializeMs
        || stageCase.stage.totals[Metric::DeserializeTime] < stageCase.stage.totals[Metric::RunTime] / 2)
        return;
    const TaskTable& tasks = stageCase.tasks;
    auto evidence = std::make_shared<HeavyClosureEvidence>();
    evidence->rows = warmTasks(stageCase);
    std::int64_t deserializeMs = 0;
    std::int64_t wallMs = 0;
    for (const Row row : evidence->rows) {
        deserializeMs += tasks.value(Metric::DeserializeTime, row);
        wallMs += stageCase.elapsedMs(row);
    }
    evidence->share = std::min(1.0, ratioOf(deserializeMs, wallMs));
    evidence->meanMs = deserializeMs / std::max<std::int64_t>(1, std::ssize(evidence->rows));
    if (evidence->share < leastDeserializeShare || evidence->meanMs < shortestDeserializeMs)
        return;

    // An executor's first tasks would still unpack the broadcast.
    const auto unpackedOnceMs = [&](Row row) {
        const bool isWarm = std::ranges::binary_search(evidence->rows, row);
        return stageCase.elapsedMs(row) - (isWarm ? tasks.value(Metric::DeserializeTime, row) : 0);
    };
    found.candidates.push_back(stageCase.place({.cause = heavyClosureCause,
                                                .change = stageCase.withTaskTimes(unpackedOnceMs),
                                                .claims = {stageCase.stage.key},
                                                .evidence = evidence}));
}

} // namespace skewscope
