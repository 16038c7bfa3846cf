#include "model/diagnosis/explanation.h"

#include "model/analysis/failuregroups.h"
#include "model/core/names.h"
#include "model/core/sorted.h"
#include "model/diagnosis/rule.h"
#include "model/plan/callsite.h"

namespace skewscope {
namespace {

/// "3 stages". A finding that spans several stages by itself, such as a loop, recurs in places.
QString repeatsInWords(const Finding& finding)
{
    return formatCounted(std::ssize(finding.repeats) + 1, finding.alsoStages.empty() ? "stage" : "place");
}

QString winText(const Finding& finding, bool hasFix)
{
    if (finding.cause.isHarmless || !isKnown(std::max(finding.recoverableMs, finding.affectedMs)))
        return {};
    if (finding.failedJob)
        return finding.recoverableMs >= threshold::mentionMs
            ? "The failed attempts cost " + formatDuration(finding.recoverableMs) + '.'
            : QString();
    if (finding.isOpenEnded && finding.severity == Severity::Info && finding.futureMs == 0)
        return "The win is unknown until the task ends.";
    if (finding.level == Level::Run && !isKnown(finding.recoverableMs))
        return {};
    const char* estimate = finding.isOpenEnded && finding.futureMs == 0 ? "at least " : "about ";
    const QString time =
        (finding.isUpperBound ? "" : estimate) + formatWin(finding.recoverableMs, finding.isUpperBound);
    QString win = (hasFix ? "Wins " : "This cost ") + time;
    if (!isKnown(finding.recoverableMs))
        win = (finding.change
                   ? "Skewscope cannot simulate this run closely enough to predict the win. The slow part took "
                   : "The win is unknown. These tasks took ")
            + formatDuration(finding.affectedMs);
    else if (finding.recoverableMs < threshold::mentionMs)
        win = "Wins less than a second";
    const bool isSummed = !finding.repeats.empty() && isKnown(finding.recoverableMs);
    win += isSummed ? " over " + repeatsInWords(finding) + '.' : ".";
    if (!isKnown(finding.twiceCoresMs))
        return win;
    const QString gain =
        finding.twiceCoresMs < threshold::stragglerExcessMs ? "nothing" : formatDuration(finding.twiceCoresMs);
    return win + " Twice the cores would win " + gain + " in this stage.";
}

QString healthyHeadline(const Profile& profile, const StageProfile& healthy)
{
    const Stage& stage = *healthy.stage;
    const QString name = "Stage " + formatStageKey(stage.key);
    const QString time = formatDuration(stage.span(profile.application->nowMs).durationMs());
    const QString progress = formatCount(stage.numCompleteTasks) + " of " + formatCounted(stage.numTasks, "task");
    const std::int64_t seen = healthy.summary.successfulTasks;
    const bool isPartlySeen = healthy.unseenTaskCount() > 0;
    const QString amongSeen =
        "The source has only " + formatCounted(seen, "finished task") + ", and none of them stands out.";
    if (stage.isRunning())
        return name + " has run for " + time + ", and finished " + progress + ". "
            + (isPartlySeen ? amongSeen : "Nothing stands out so far.");
    if (stage.status == StageStatus::Failed) {
        const QString reason = failureSummary({.message = stage.failureReason}, profile.application->text);
        return name + " was stopped after " + progress + (reason.isEmpty() ? "." : ": " + asSentence(reason));
    }
    if (stage.numTasks == 0)
        return name + " had no tasks to run.";
    if (seen == 0)
        return name + " cannot be judged, because the source has none of its finished tasks.";
    if (stage.key.attempt > 0)
        return name + " took " + time + " to rerun " + formatCounted(stage.numTasks, "task") + " after a failure.";
    if (isPartlySeen)
        return name + " ran " + formatCounted(stage.numTasks, "task") + " in " + time + ". " + amongSeen;
    const auto isHarmless = [](const Finding& finding) { return finding.cause.isHarmless; };
    if (const std::int64_t slowestMs = healthy.summary.times().max; std::ranges::any_of(healthy.candidates, isHarmless)
        && slowestMs >= threshold::warmUpMs && 2 * slowestMs >= stage.span(profile.application->nowMs).durationMs())
        return name + " took " + time + ", mostly while an executor warmed up.";
    if (stage.numTasks == 1)
        return name + " ran as a single task, in " + time + '.';
    return name + " ran " + formatCounted(stage.numTasks, "task") + " in " + time + ". No task stands out.";
}

bool isWrittenInScala(const Profile& profile)
{
    const Application& application = *profile.application;
    const auto isCalledFromScala = [&](const auto& stage) {
        const CallSite site = callSiteOf(application, *stage->stage);
        return !site.isInLibrary && (site.place.contains(u".scala:") || site.place.startsWith(u"<console>"))
            && !contains(application.text.view(stage->stage->details), "py4j");
    };
    constexpr std::size_t mostAsked = 10;
    // PySpark always sets this key.
    return profile.longestStage && !application.setting("spark.serializer.objectStreamReset")
        && (isCalledFromScala(profile.longestStage)
            || std::ranges::any_of(std::span(profile.stages).first(std::min(mostAsked, profile.stages.size())),
                                   isCalledFromScala));
}

QString totalOfRepeats(const Finding& finding)
{
    if (finding.repeats.empty() || finding.cause.isHarmless)
        return {};
    const QString cost = ", and cost " + formatWin(finding.recoverableMs, finding.isUpperBound) + " in all";
    const QString stages = repeatsInWords(finding);
    return (finding.isPooled ? "The same cause slowed " + stages + " of different kinds" : "This happened in " + stages)
        + (finding.recoverableMs < threshold::mentionMs ? "" : cost) + '.';
}

/// The merged findings that are about another stage, but concern this one too.
std::vector<const Finding*> findingsFromElsewhere(const Profile& profile, StageKey key)
{
    std::vector<const Finding*> findings;
    for (const auto& entry : equalRange(profile.alsoConcerned, key, &std::pair<StageKey, std::size_t>::first))
        findings.push_back(&profile.findings[entry.second]);
    return findings;
}

/// A later attempt of a stage is part of the story that its first failure began.
const Finding* storyOf(const Profile& profile, const Stage& stage)
{
    for (const auto& attempt : attemptsOf(*profile.application, stage.key.id)) {
        for (const Finding& finding : profile.findingsOf(attempt->key)) {
            if (attempt->key < stage.key && finding.hasFailures)
                return &finding;
        }
    }
    return nullptr;
}

/// A short wait before a long stage says nothing of that stage's tasks.
bool isSideIssue(const Finding& finding, const StageProfile& stage)
{
    return finding.level == Level::Run && finding.severity == Severity::Info && isKnown(finding.recoverableMs)
        && 10 * finding.recoverableMs < stage.activeMs;
}

} // namespace

Explanation explainFinding(const Profile& profile, const Finding& finding)
{
    const FindingContext context(profile, finding);
    Explanation explanation{.stage = finding.stage,
                            .finding = &finding,
                            .cause = finding.cause,
                            .severity = finding.severity,
                            .headline = sentences({headlineOf(profile, finding), totalOfRepeats(finding)}),
                            .taskTime = context.stage ? context.stage->taskTime() : profile.analysis->taskTime};
    if (finding.isPooled && !finding.repeats.empty()) {
        explanation.notes += "The same cause is in " + stageNames(finding.repeats)
            + ". The page of each stage has the figures and the fix for that stage.";
    } else if (!finding.repeats.empty()) {
        explanation.notes += "The same happened in " + stageNames(finding.repeats) + '.';
    }
    finding.evidence->explain(context, explanation);
    const bool isScalaJob = !explanation.fixes.empty() && isWrittenInScala(profile);
    for (Fix& fix : explanation.fixes)
        fix.isForScalaJob = isScalaJob;
    explanation.win = winText(finding, !explanation.fixes.empty());
    return explanation;
}

Explanation explainStage(const Profile& profile, const StageProfile& stage)
{
    std::vector<const Finding*> findings;
    QStringList asides;
    for (const Finding& finding : profile.findingsOf(stage.stage->key)) {
        if (finding.isWorthMentioning() && isSideIssue(finding, stage))
            asides += "Also: " + headlineOf(profile, finding);
        else if (finding.isWorthMentioning())
            findings.push_back(&finding);
    }
    const std::size_t ownCount = findings.size();
    if (const Finding* story = storyOf(profile, *stage.stage);
        story && ownCount == 0 && stage.stage->status == StageStatus::Failed)
        findings.push_back(story);
    std::ranges::copy(findingsFromElsewhere(profile, stage.stage->key), std::back_inserter(findings));
    if (findings.empty()) {
        return {.stage = stage.stage->key,
                .headline = healthyHeadline(profile, stage),
                .steps = evenStageSteps(profile, stage, nullptr),
                .notes = asides,
                .taskTime = stage.taskTime()};
    }
    // The merged finding also tells of the repeats.
    const Finding& first = *findings.front();
    const auto merged = std::ranges::find(profile.findings, first.evidence, &Finding::evidence);
    Explanation explanation = explainFinding(profile, merged == profile.findings.end() ? first : *merged);
    if (ownCount == 0) {
        explanation.stage = stage.stage->key;
        if (first.stage.id == stage.stage->key.id)
            explanation.notes.prepend("This is a later attempt. The figures are those of stage "
                                      + formatStageKey(first.stage) + '.');
        for (FlowStep& step : explanation.steps)
            step.rows.clear();
    }
    for (std::size_t i = 1; i < findings.size(); ++i)
        explanation.notes += "Also: " + headlineOf(profile, *findings[i]);
    explanation.notes += asides;
    return explanation;
}

QString headlineOf(const Profile& profile, const Finding& finding)
{
    return finding.evidence->headline(FindingContext(profile, finding));
}

std::vector<Tag> tagsOf(const Profile& profile, StageKey stage)
{
    std::vector<Tag> tags;
    for (const Finding& finding : profile.findingsOf(stage)) {
        if (finding.isWorthMentioning())
            tags.push_back({finding.cause.label, finding.severity});
    }
    for (const Finding* finding : findingsFromElsewhere(profile, stage))
        tags.push_back({finding->cause.label, finding->severity});
    return tags;
}

QString stepText(const FlowStep& step)
{
    return sentences({step.question + (step.question.endsWith(u'?') ? "" : "?"), step.answer + '.', step.evidence});
}

KeyTrial tryKey(const StageProfile& stage, const QString& value)
{
    for (const Finding& finding : stage.candidates) {
        if (const std::optional<KeyTrial> trial = finding.evidence->tryKey(value))
            return *trial;
    }
    return {.sentence = "This stage's hot partition is not known."};
}

} // namespace skewscope
