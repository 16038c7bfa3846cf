#include "model/diagnosis/rule.h"

namespace skewscope {
namespace {

/// Spark does not count Python's CPU time, so this can never be more than information.
constexpr Cause pythonTimeCause{
    .name = "python-time", .label = "time in Python", .scale = Cause::Scale::Own, .isLastResort = true};
constexpr double leastShareInPython = 0.8;
/// With more rows or bytes than these in a millisecond, no row waits for a call.
constexpr std::int64_t mostPythonRowsPerMs = 1;
constexpr std::int64_t mostPythonBytesPerMs = 100;

Volume volumeReadBy(const Stage& stage)
{
    const auto total = [&](Metric metric) { return std::max<std::int64_t>(0, stage.totals[metric]); };
    return {total(Metric::InputBytes) + total(Metric::ShuffleReadBytes),
            total(Metric::InputRecords) + total(Metric::ShuffleReadRecords)};
}

struct PythonTimeEvidence : Evidence {
    std::int64_t pythonMs = 0;

    QString headline(const FindingContext& context) const override
    {
        return "The tasks of " + context.stageName() + " spent " + formatDuration(pythonMs) + " in Python on only "
            + volumeText(volumeReadBy(*context.stage->stage))
            + ". Your function either computes much for each row, or waits for something.";
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        explanation.steps = evenStageSteps(
            context.profile, *context.stage, &context.finding,
            {.answer = "Into Python",
             .evidence = "Spark does not count Python's CPU time, so the log cannot tell computing from waiting. Look "
                         "at the CPU load of an executor's machine while the stage runs."});
        explanation.fixes = {{.name = "overlap-waits",
                              .title = "If the function waits, batch or overlap its calls",
                              .advice = "In mapPartitions(), ask the service once for many rows, or make several "
                                        "calls at once from a pool of threads."}};
        explanation.notes += "If the function computes, it needs more cores or faster code. spark.python.profile shows "
                             "where the time of an RDD's function goes.";
    }
};

} // namespace

void findPythonTime(const Analysis& analysis, std::vector<Finding>& candidates)
{
    const std::int64_t leastMs = std::max(threshold::warningMs, scaled(analysis.busyMs, threshold::leadShare));
    for (std::size_t position = 0; position < analysis.stages.size(); ++position) {
        const std::int64_t wallMs = analysis.schedule.stages[position].wallMs;
        const StageAnalysis& facts = *analysis.stages[position];
        if (wallMs < leastMs || facts.stage->status != StageStatus::Complete)
            continue;
        const TaskTime time = taskTimeOf(facts.stage->totals);
        const std::int64_t pythonMs = time[Phase::Waiting];
        const Volume read = volumeReadBy(*facts.stage);
        const auto isExplained = [&](const Finding& finding) {
            return finding.stage == facts.stage->key && !finding.cause.isHarmless;
        };
        if (!facts.runsPython || ratioOf(pythonMs, time.totalMs()) < leastShareInPython || read.records == 0
            || read.records > mostPythonRowsPerMs * pythonMs || read.bytes > mostPythonBytesPerMs * pythonMs
            || std::ranges::any_of(candidates, isExplained))
            continue;
        auto evidence = std::make_shared<PythonTimeEvidence>();
        evidence->pythonMs = pythonMs;
        candidates.push_back(
            StageCase(analysis, facts).place({.cause = pythonTimeCause, .affectedMs = wallMs, .evidence = evidence}));
    }
}

} // namespace skewscope
