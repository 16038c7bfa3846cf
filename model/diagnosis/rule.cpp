#include "model/diagnosis/rule.h"

#include "model/core/names.h"

#include "model/plan/lineage.h"

namespace skewscope {
namespace {

std::optional<PlanReader> planOf(const Application& application, const StageProfile* stage, const Query* query)
{
    const Plan* plan = stage ? stage->plan.plan : (query ? &query->plan : nullptr);
    return plan ? std::optional(PlanReader(*plan, application.text)) : std::nullopt;
}

FlowStep stepWithoutFailures(const StageProfile& profile)
{
    const Stage& stage = *profile.stage;
    FlowStep step{.question = question::failures, .answer = "No"};
    if (stage.numFailedTasks > 0)
        step.answer = "Yes, " + formatCount(stage.numFailedTasks);
    else if (stage.numCompleteTasks == 0 && profile.unseenTaskCount() > 0)
        step.answer = "Cannot tell";
    else if (stage.numKilledTasks > 0)
        step.evidence = formatCounted(stage.numKilledTasks, "task") + " got killed, which does not count as a failure.";
    for (const TaskFailure& failure : stage.failures)
        step.rows.push_back(failure.row);
    std::ranges::sort(step.rows);
    return step;
}

FlowStep stepWithoutStraggler(const StageProfile& profile)
{
    const TaskSummary& summary = profile.summary;
    FlowStep step{.question = question::straggler, .answer = "No"};
    const Percentiles wall = summary.times();
    if (summary.successfulTasks < 2 || !isKnown(wall.max)) {
        step.answer = profile.stage->numTasks == 1 ? "The stage has only one task" : "Cannot tell";
        step.evidence = profile.stage->numTasks == 1 ? "" : "Too few tasks have finished to compare them.";
        return step;
    }
    if (summary.successfulTasks == 2) {
        step.evidence = "The two tasks took " + formatDuration(wall.min) + " and " + formatDuration(wall.max) + '.';
        return step;
    }
    const bool looksUneven = ratioOf(wall.max, wall.median) > threshold::stragglerRatio;
    const char* why = wall.max - wall.median < threshold::stragglerExcessMs
        ? "The difference is too short to matter."
        : "But the median task had little or nothing to do.";
    step.evidence = sentences({"The slowest task took " + formatDuration(wall.max) + ", against a median of "
                                   + formatDuration(wall.median) + '.',
                               ratioSentence(summary), looksUneven ? why : ""});
    return step;
}

QString taskTimeSentence(const Stage& stage, const TaskTime& time)
{
    if (time.totalMs() == 0)
        return {};
    const std::int64_t readBytes = stage.totals[Metric::ShuffleReadBytes];
    const std::int64_t writtenBytes = stage.totals[Metric::ShuffleWriteBytes];
    QStringList shuffle;
    if (readBytes > 0)
        shuffle += "read " + formatBytes(readBytes);
    if (writtenBytes > 0)
        shuffle += "wrote " + formatBytes(writtenBytes);
    const std::int64_t spilledBytes = spilledBytesOf(stage.totals);
    const char* spillMeasure =
        spillMetricOf(stage.totals) == Metric::DiskSpilled ? " to disk." : ", as measured in memory.";
    return sentences({taskTimeText(time),
                      shuffle.isEmpty() ? QString() : "The stage " + listInWords(shuffle) + " of shuffle data.",
                      spilledBytes > 0 ? "Its tasks spilled " + formatBytes(spilledBytes) + spillMeasure : QString()});
}

} // namespace

FindingContext::FindingContext(const Profile& profile, const Finding& finding)
    : profile(profile)
    , application(*profile.application)
    , finding(finding)
    , stage(profile.findStage(finding.stage))
    , query(application.findQuery(finding.queryId))
    , settings(application, query)
    , plan(planOf(application, stage, query))
{
}

QString FindingContext::stageName() const
{
    return "stage " + formatStageKey(stage->stage->key);
}

QString FindingContext::executorNames(const std::vector<int>& executors) const
{
    constexpr std::size_t mostNamed = 4;
    QStringList ids;
    QStringList hosts;
    for (const int executor : executors) {
        ids += application.text[application.executors[executor].id];
        hosts += application.text[application.executors[executor].host];
    }
    hosts.removeDuplicates();
    const QString names = executors.size() > mostNamed
        ? formatCounted(std::ssize(executors), "executor")
        : (ids.size() == 1 ? "executor " : "executors ") + listInWords(ids);
    return hosts.size() == 1 && !hosts.front().isEmpty() ? names + " (" + hosts.front() + ')' : names;
}

QString FindingContext::operatorName(int node) const
{
    const OperatorKind kind = plan->kind(node);
    if (kind == OperatorKind::Generate)
        return "the explode";
    const bool isJoin = kind == OperatorKind::ShuffleJoin || kind == OperatorKind::BroadcastJoin;
    const QString keys =
        shortList(keyNames(*plan, node, isJoin ? plan->join(node).leftKeys : plan->grouping(node).keys));
    const QString name = isJoin ? "the join" : (kind == OperatorKind::Window ? "the window" : "the grouping");
    return keys.isEmpty() ? name : name + (isJoin ? " on " : " by ") + keys;
}

FlowStep unneededStep(const QString& question)
{
    return {.question = question, .answer = "not needed", .needed = false};
}

std::vector<FlowStep> firstSteps(const Profile& profile, const StageProfile& stage, const Finding* finding)
{
    const auto ask = [&](const auto step, const auto otherwise) {
        std::optional<FlowStep> answer =
            finding ? std::invoke(step, *finding->evidence, FindingContext(profile, *finding)) : std::nullopt;
        for (const Finding& other : profile.findingsOf(stage.stage->key)) {
            if (!answer)
                answer = std::invoke(step, *other.evidence, FindingContext(profile, other));
        }
        return answer ? *answer : otherwise(stage);
    };
    return {ask(&Evidence::failureStep, stepWithoutFailures), ask(&Evidence::stragglerStep, stepWithoutStraggler)};
}

std::vector<FlowStep> evenStageSteps(const Profile& profile, const StageProfile& stage, const Finding* finding,
                                     FlowStep taskTime)
{
    const TaskTime time = stage.taskTime();
    taskTime.question = "Where did the task time go?";
    if (taskTime.answer.isEmpty())
        taskTime.answer = time.totalMs() > 0 ? "Mostly " + QString(phaseLabel(time.largest(), time)) : "Cannot tell";
    taskTime.evidence = sentences({taskTime.evidence, taskTimeSentence(*stage.stage, time)});

    std::vector<FlowStep> steps = firstSteps(profile, stage, finding);
    steps.push_back(std::move(taskTime));
    for (const char* unneeded : {question::data, question::aqe, question::broadcast, question::key, question::salt})
        steps.push_back(unneededStep(unneeded));
    return steps;
}

QString ratioSentence(const TaskSummary& summary)
{
    // With fewer tasks, the 75th percentile is nearly the maximum.
    constexpr Row fewestTasks = 8;
    const Percentiles wall = summary.times();
    if (summary.successfulTasks < fewestTasks || wall.median <= 0 || ratioOf(wall.max, wall.median) < 1.05)
        return {};
    return "Over all tasks, the longest took " + formatRatio(ratioOf(wall.max, wall.median)) + " the median and "
        + formatRatio(ratioOf(wall.max, wall.p75)) + " the 75th percentile.";
}

QString taskTimeText(const TaskTime& time)
{
    auto phases = allPhases;
    std::ranges::stable_sort(phases, std::greater(), [&](Phase phase) { return time[phase]; });
    QStringList shares;
    for (const Phase phase : phases) {
        if (const double share = ratioOf(time[phase], time.totalMs()); share >= 0.02)
            shares += formatPercent(share) + ' ' + phaseLabel(phase, time);
    }
    return shares.isEmpty() ? QString()
                            : "Task time was " + formatDuration(time.totalMs()) + ": " + shares.join(", ") + '.';
}

QString volumeText(Volume volume)
{
    const QString rows = formatShortCount(volume.records) + (volume.records == 1 ? " row" : " rows");
    if (volume.bytes <= 0 || volume.records <= 0)
        return volume.bytes > 0 ? formatBytes(volume.bytes) : (volume.records > 0 ? rows : "nothing");
    return formatBytes(volume.bytes) + " in " + rows;
}

QString stageReference(const Profile& profile, StageKey key)
{
    const StageLabel& label = *profile.findStage(key)->label;
    return "stage " + formatStageKey(key) + " (" + label.title + (label.callSite.isEmpty() ? "" : ", " + label.callSite)
        + ')';
}

} // namespace skewscope
