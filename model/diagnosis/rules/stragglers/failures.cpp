#include "model/diagnosis/rules/stragglers/failures.h"
#include "model/analysis/failuregroups.h"

#include "model/core/names.h"

#include <set>

namespace skewscope {
namespace {

constexpr Cause taskFailuresCause{
    .name = "task-failures", .label = "failures", .scale = Cause::Scale::Straggler, .isFailure = true};
constexpr Cause executorLossCause{
    .name = "executor-loss", .label = "executor lost", .scale = Cause::Scale::Straggler, .isFailure = true};

FailureSign signOfTask(const TaskFailure& failure, const TextPool& text)
{
    return signOf(text.view(failure.className), text.view(failure.message));
}

bool mentionsMemory(const TaskFailure& failure, const TextPool& text)
{
    return isShortage(signOfTask(failure, text));
}

bool isTrouble(const TaskFailure& failure)
{
    return failure.kind != FailureKind::Killed && failure.kind != FailureKind::CommitDenied;
}

bool hasTrouble(const Stage* stage)
{
    return std::ranges::any_of(stage->failures, isTrouble);
}

/// Why the job failed, where the stage's last attempt failed it.
TextId jobFailureOf(const Application& application, const Stage& last)
{
    const Job* job = application.findJob(last.jobId);
    const bool jobFailed = job && job->status == JobStatus::Failed;
    const TextId reason = last.abandoned && jobFailed ? job->failureReason : last.failureReason;
    const std::string_view text = application.text.view(reason);
    const bool isCancelled = isCancellation(text) || (job && isCancellation(application.text.view(job->failureReason)));
    return (jobFailed || text.starts_with("Job aborted")) && !isCancelled ? reason : TextId::None;
}

/// One failure sets off others: a full heap loses the executor, which fails the fetches from it.
int rootCauseRank(const TaskFailure& failure, const TextPool& text)
{
    if (failure.kind == FailureKind::Exception && mentionsMemory(failure, text))
        return 4;
    switch (failure.kind) {
    case FailureKind::ExecutorLost:
        return 3;
    case FailureKind::FetchFailed:
        return 1;
    case FailureKind::Resubmitted:
        return 0;
    default:
        return 2;
    }
}

void chooseLead(const StageCase& stageCase, Failures& failures)
{
    const TextPool& text = stageCase.application.text;
    const std::string_view jobFailure = text.view(failures.jobFailure);
    std::tuple<bool, int, std::size_t> best(false, -1, 0);
    for (const Stage* attempt : stageCase.attempts()) {
        for (FailureGroup& group : groupFailures(*attempt, text)) {
            const bool failedJob = group.first.kind == FailureKind::Exception
                && (mentionsMemory(group.first, text) || contains(jobFailure, text.view(group.first.className)));
            const std::tuple weight(failedJob, rootCauseRank(group.first, text), group.rows.size());
            if (isTrouble(group.first) && weight > best) {
                best = weight;
                failures.lead = std::move(group);
            }
        }
    }
    // A fetch fails for whatever reason its executor was lost.
    failures.sign = signOfTask(failures.lead.first, text);
    const FailureKind kind = failures.lead.first.kind;
    for (const int executor : failures.lostExecutors) {
        if (failures.sign == FailureSign::None && kind != FailureKind::Exception)
            failures.sign = signOf({}, text.view(stageCase.application.executors[executor].removalReason));
    }
    if (signOf({}, jobFailure) == FailureSign::ResultSize)
        failures.sign = FailureSign::ResultSize;
}

int lostExecutorOf(const Application& application, const Stage& stage, const TaskFailure& failure)
{
    if (failure.kind == FailureKind::ExecutorLost || failure.kind == FailureKind::Resubmitted)
        return static_cast<int>(stage.tasks.executor[failure.row]);
    if (!isKnown(failure.fetchedFrom))
        return unknown;
    const TimeMs removedMs = application.executors[failure.fetchedFrom].removedMs;
    const TimeMs endMs = attemptsOf(application, stage.key.id).back()->span(application.nowMs).endMs;
    return isKnown(removedMs) && removedMs <= endMs ? failure.fetchedFrom : unknown;
}

/// A fetch also fails, naming no executor, where the driver already knows that the output is gone.
void addExecutorsRemovedMeanwhile(const StageCase& stageCase, std::set<int>& lost)
{
    const Application& application = stageCase.application;
    const Job* job = application.findJob(stageCase.stage.jobId);
    const Query* query = stageCase.facts.plan.query.get();
    TimeSpan span = stageCase.stage.span(application.nowMs);
    if (const TimeMs startMs = query ? query->startMs : (job ? job->submittedMs : unknown); isKnown(startMs))
        span.startMs = startMs;
    for (int i = 0; i < std::ssize(application.executors); ++i) {
        const Executor& executor = application.executors[i];
        if (executor.removedMs >= span.startMs && executor.removedMs <= span.endMs
            && !contains(application.text.view(executor.removalReason), "killed by driver"))
            lost.insert(i);
    }
}

/// The exception or reason, on one line.
QString failureText(const Failures& failures, const TextPool& text)
{
    if (failures.lead.rows.empty())
        return failureSummary({.message = failures.jobFailure}, text).remove("Job aborted due to stage failure: ");
    const QString title = failureTitle(failures.lead.first, text);
    const QString summary = failureSummary(failures.lead.first, text);
    if (summary.isEmpty() || summary.contains(title) || title == u"PythonException")
        return summary.isEmpty() ? title : summary;
    return title + ": " + summary;
}

const char* lossReason(FailureSign sign)
{
    if (sign == FailureSign::Killed)
        return " The process was killed, probably for using too much memory.";
    if (sign == FailureSign::Container)
        return " The container ran out of memory.";
    return sign == FailureSign::Heap ? " The heap ran out." : "";
}

struct FailureEvidence : Evidence {
    Failures failures;

    QString headline(const FindingContext& context) const override
    {
        const QString in = context.stage ? " in " + context.stageName() : QString();
        const QString reason = asSentence(failureText(failures, context.application.text));
        if (context.finding.cause == executorLossCause) {
            const auto count = std::ssize(failures.lostExecutors);
            return (count == 1 ? "An executor was" : formatCount(count) + " executors were")
                + (failures.sign == FailureSign::Reclaimed ? " taken away by the cluster during " : " lost during ")
                + context.stageName()
                + (context.finding.failedJob ? ", which failed the job." : ", and work had to be redone.")
                + lossReason(failures.sign);
        }
        if (context.finding.failedJob)
            return (isShortage(failures.sign) && !failures.lead.rows.empty()
                        ? "Tasks ran out of memory" + in + ", and failed the job. "
                        : "A job failed" + in + ". ")
                + reason;
        return formatCounted(failures.failedTasks, "task attempt") + " failed" + in + ". " + reason;
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        if (context.stage)
            explanation.steps = evenStageSteps(context.profile, *context.stage, &context.finding);
        explanation.fixes = failureFixes(context, failures);
    }

    std::optional<FlowStep> failureStep(const FindingContext& context) const override
    {
        return failureStepOf(context, failures);
    }
};

} // namespace

bool isDeath(const TaskFailure& failure, const TextPool& text)
{
    if (failure.kind != FailureKind::ExecutorLost && failure.kind != FailureKind::Exception)
        return false;
    const FailureSign sign = signOfTask(failure, text);
    if (failure.kind == FailureKind::ExecutorLost)
        return failure.causedByApplication && sign != FailureSign::Reclaimed;
    return isShortage(sign) || sign == FailureSign::Crash;
}

std::optional<Failures> failuresOf(const StageCase& stageCase)
{
    if (!hasTrouble(&stageCase.stage))
        return std::nullopt;
    const std::vector<const Stage*> attempts = stageCase.attempts();
    const auto first = std::ranges::find_if(attempts, hasTrouble);
    if (first == attempts.end() || *first != &stageCase.stage)
        return std::nullopt;

    Failures failures{.attempts = std::int64_t{attempts.back()->key.attempt} + 1,
                      .jobFailure = jobFailureOf(stageCase.application, *attempts.back())};
    std::set<int> lost;
    std::set<std::int64_t> partitions;
    for (const Stage* attempt : attempts) {
        for (const TaskFailure& failure : attempt->failures) {
            if (!isTrouble(failure))
                continue;
            lost.insert(lostExecutorOf(stageCase.application, *attempt, failure));
            if (attempt == &stageCase.stage)
                failures.rows.push_back(failure.row);
            if (failure.kind == FailureKind::Resubmitted) {
                ++failures.lostOutputs;
                continue;
            }
            ++failures.failedTasks;
            failures.fetchFailures += failure.kind == FailureKind::FetchFailed ? 1 : 0;
            partitions.insert(partitionOf(*attempt, failure.row));
        }
    }
    lost.erase(unknown);
    if (lost.empty() && failures.fetchFailures > 0)
        addExecutorsRemovedMeanwhile(stageCase, lost);
    failures.lostExecutors.assign(lost.begin(), lost.end());
    std::ranges::stable_sort(failures.lostExecutors, {},
                             [&](int executor) { return stageCase.application.executors[executor].removedMs; });
    failures.distinctTasks = static_cast<int>(partitions.size());
    std::ranges::sort(failures.rows);
    chooseLead(stageCase, failures);
    return failures;
}

Change withoutFailures(const StageCase& stageCase, std::optional<Row> kept)
{
    const Application& application = stageCase.application;
    const Stage& first = stageCase.stage;
    Change change;
    TimeSpan retries{first.span(application.nowMs).endMs, 0};
    for (const Stage* attempt : stageCase.attempts()) {
        if (attempt->key < first.key || attempt->jobId != first.jobId)
            continue;
        std::vector<std::int64_t> msByRow(attempt->tasks.size());
        for (Row row = 0; row < attempt->tasks.size(); ++row)
            msByRow[row] =
                attempt->tasks.status(row) == TaskStatus::Failed ? 0 : attempt->tasks.elapsedMs(row, application.nowMs);
        for (const TaskFailure& failure : attempt->failures) {
            if (failure.kind == FailureKind::Resubmitted)
                msByRow[failure.row] = 0;
        }
        if (kept && attempt == &first)
            msByRow[*kept] = stageCase.elapsedMs(*kept);
        change.setTaskTimes(attempt->key, std::move(msByRow));
        retries.endMs = attempt->submittedMs;
        if (attempt->status != StageStatus::Failed)
            break;
    }
    if (retries.durationMs() <= 0)
        return change;

    // Between the attempts Spark reruns the map stages whose output was lost.
    change.shortenGaps(retries);
    const Job* job = application.findJob(first.jobId);
    for (const int id : job ? job->stageIds : first.parentIds) {
        for (const auto& rerun : attemptsOf(application, id)) {
            const bool isRerun = rerun->key.attempt > 0 || isKnown(first.queryId);
            if (id < first.key.id && isRerun && rerun->ran() && rerun->submittedMs >= retries.startMs
                && rerun->submittedMs <= retries.endMs)
                change.dropStage(rerun->key);
        }
    }
    return change;
}

FlowStep failureStepOf(const FindingContext& context, const Failures& failures, const QString& opening)
{
    FlowStep step{.question = question::failures, .rows = failures.rows};
    const QString reason = asSentence(failureText(failures, context.application.text));
    if (failures.lead.rows.empty()) {
        step.answer = "No, but the job failed";
        step.evidence = reason;
        return step;
    }
    step.answer =
        failures.failedTasks > 0 ? "Yes, " + formatCounted(failures.failedTasks, "attempt") : "Their output was lost";

    QStringList parts{opening};
    if (opening.isEmpty() && failures.failedTasks > 1) {
        parts += failures.distinctTasks == 1 && !failures.rows.empty()
            ? "All were attempts at " + taskName(context.tasks(), failures.rows.front()) + '.'
            : formatCount(failures.distinctTasks) + " different tasks failed.";
    }
    const bool isConsequence =
        failures.lead.first.kind == FailureKind::FetchFailed || failures.lead.first.kind == FailureKind::Resubmitted;
    if (!isConsequence || failures.lostExecutors.empty())
        parts += reason;
    if (!failures.lostExecutors.empty()) {
        const QString why =
            failureSummary({.message = context.application.executors[failures.lostExecutors.front()].removalReason},
                           context.application.text);
        parts += asSentence("Lost " + context.executorNames(failures.lostExecutors)
                            + (why.isEmpty() || parts.join(' ').contains(why) ? QString() : ": " + why));
    }
    if (failures.fetchFailures > 0 && !failures.lostExecutors.empty())
        parts += formatCounted(failures.fetchFailures, "task") + " then failed to fetch shuffle blocks.";
    if (failures.lostOutputs > 0)
        parts += formatCounted(failures.lostOutputs, "finished task") + " had to run again.";
    if (failures.attempts > 1)
        parts += "The stage ran " + formatCount(failures.attempts) + " times.";
    step.evidence = sentences(parts);
    return step;
}

void findTaskFailures(const StageCase& stageCase, StageDiagnosis& found)
{
    std::optional<Failures> failures =
        std::ranges::any_of(found.candidates, &Finding::hasFailures) ? std::nullopt : failuresOf(stageCase);
    if (!failures)
        return;
    const FailureKind kind = failures->lead.first.kind;
    const bool isLoss = !failures->lostExecutors.empty()
        && (kind == FailureKind::ExecutorLost || kind == FailureKind::FetchFailed || kind == FailureKind::Resubmitted);
    auto evidence = std::make_shared<FailureEvidence>();
    evidence->failures = std::move(*failures);
    Finding finding = stageCase.place({.cause = isLoss ? executorLossCause : taskFailuresCause,
                                       .change = withoutFailures(stageCase),
                                       .hasFailures = true,
                                       .failedJob = evidence->failures.jobFailure != TextId::None,
                                       .claims = {stageCase.stage.key},
                                       .evidence = evidence});
    if (isLoss) {
        finding.level = Level::Executor;
        finding.executor = evidence->failures.lostExecutors.front();
        finding.repeatKey = 0; // it is about the machines, whichever stages it hits
    }
    found.candidates.push_back(std::move(finding));
}

/// A job can fail with no task failing: its result is too large, or a task cannot be serialised.
void findJobFailures(const Analysis& analysis, std::vector<Finding>& candidates)
{
    const Application& application = *analysis.application;
    std::set<int> explained;
    for (const Finding& finding : candidates) {
        if (finding.failedJob)
            explained.insert(application.findStage(finding.stage)->jobId);
    }
    for (const Job& job : application.jobs) {
        if (job.status != JobStatus::Failed || explained.contains(job.id))
            continue;
        const Stage* failed = nullptr;
        for (const int id : job.stageIds) {
            for (const auto& attempt : attemptsOf(application, id))
                failed = attempt->status == StageStatus::Failed && attempt->jobId == job.id ? attempt.get() : failed;
        }
        const TextId reason = job.failureReason == TextId::None && failed ? failed->failureReason : job.failureReason;
        if (reason == TextId::None || isCancellation(application.text.view(reason)))
            continue;
        auto evidence = std::make_shared<FailureEvidence>();
        evidence->failures.jobFailure = reason;
        // No task failed, so it is the driver that ran out of memory.
        const FailureSign sign = signOf({}, application.text.view(reason));
        evidence->failures.sign = sign == FailureSign::Heap && !contains(application.text.view(reason), "Lost task")
            ? FailureSign::Driver
            : sign;
        Finding finding{.cause = taskFailuresCause,
                        .level = Level::Run,
                        .queryId = job.queryId,
                        .hasFailures = true,
                        .failedJob = true,
                        .evidence = evidence};
        if (failed) {
            finding.level = Level::Stage;
            finding = StageCase(analysis, *analysis.findStage(failed->key)).place(std::move(finding));
        }
        finding.span = {job.submittedMs, std::max(job.submittedMs, job.completedMs)};
        candidates.push_back(std::move(finding));
    }
}

} // namespace skewscope
