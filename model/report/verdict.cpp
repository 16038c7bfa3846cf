#include "model/report/verdict.h"
#include "model/report/runfacts.h"

#include "model/analysis/volume.h"
#include "model/compare/growth.h"
#include "model/core/names.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"

namespace skewscope {
namespace {

using doc::Mood;

constexpr double noticeableChange = 0.1;
constexpr std::int64_t noticeableMs = 1000;
constexpr double noticeableGrowth = 1.2;
constexpr double growthTolerance = 1.25; ///< a run may slow down this much more than its input grew

struct Times {
    std::int64_t beforeMs = 0;
    std::int64_t afterMs = 0;
    bool isJobTime = false;

    double ratio() const { return ratioOf(afterMs, beforeMs); }
    bool differ() const
    {
        return std::abs(ratio() - 1) >= noticeableChange && std::abs(afterMs - beforeMs) >= noticeableMs;
    }
    bool isSlower() const { return differ() && afterMs > beforeMs; }
    bool isFaster() const { return differ() && afterMs < beforeMs; }
    QString span() const { return '(' + formatDuration(beforeMs) + " → " + formatDuration(afterMs) + ')'; }
};

/// Wall time, unless a run mostly sat idle for no reason that the diagnosis minds, as a notebook does.
Times timesOf(const Comparison& comparison)
{
    const auto sitsIdle = [](const Profile& profile, const Workload& work) {
        return profile.analysis->busyMs > 0 && profile.analysis->busyMs * 2 < work.durationMs;
    };
    const auto hasCostlyGap = [](const Profile& profile) {
        return std::ranges::any_of(profile.findings, [](const Finding& finding) {
            return (!finding.hasStage() || finding.level == Level::Run) && finding.severity != Severity::Info;
        });
    };
    if ((sitsIdle(*comparison.before, comparison.workBefore) || sitsIdle(*comparison.after, comparison.workAfter))
        && !hasCostlyGap(*comparison.before) && !hasCostlyGap(*comparison.after))
        return {comparison.before->analysis->busyMs, comparison.after->analysis->busyMs, true};
    return {comparison.workBefore.durationMs, comparison.workAfter.durationMs};
}

QString timeClause(const Times& times)
{
    const QString opening = times.isJobTime ? "The jobs took " : "The run took ";
    if (!times.differ())
        return opening + "about as long " + times.span();
    if (times.ratio() >= 2)
        return opening + formatRatio(times.ratio()) + " as long " + times.span();
    return opening + formatPercent(std::abs(times.ratio() - 1)) + (times.isFaster() ? " less time " : " longer ")
        + times.span();
}

/// "“hot key in stage 4” and 2 other findings are resolved"
QString findingsClause(const QString& firstName, std::size_t count, const QString& singular, const QString& plural)
{
    if (count == 1)
        return "“" + firstName + "” " + singular;
    return "“" + firstName + "” and " + formatCounted(static_cast<std::int64_t>(count) - 1, "other finding") + ' '
        + plural;
}

QStringList findingClauses(const Comparison& comparison)
{
    QStringList clauses;
    const auto add = [&](const std::vector<const Finding*>& findings, const char* singular, const char* plural) {
        if (!findings.empty())
            clauses += findingsClause(findingName(*findings.front()), findings.size(), singular, plural);
    };
    add(comparison.resolved, "is resolved", "are resolved");
    add(comparison.introduced, "is new", "are new");
    if (!comparison.spikes.empty()) {
        const TaskSpike& spike = comparison.spikes.front();
        clauses += (spike.stage ? "stage " + formatStageKey(spike.stage->stage->key) : QString("it")) + " ran "
            + formatRatio(ratioOf(spike.tasksAfter, spike.tasksBefore)) + " the tasks";
    }
    add(comparison.remaining, "remains", "remain");
    add(comparison.unverified, "could not be checked", "could not be checked");
    return clauses;
}

QString listed(QStringList clauses)
{
    const QString last = clauses.takeLast();
    return clauses.isEmpty() ? last : clauses.join(", ") + ", and " + last;
}

QString inputClause(double growth)
{
    if (growth >= 2)
        return "the input grew to " + formatRatio(growth) + " its size";
    return (growth > 1 ? "the input grew by " : "the input shrank by ") + formatPercent(std::abs(growth - 1));
}

/// Where a run failed or has no end, its time says little.
std::optional<doc::Text> verdictOnOutcome(const Comparison& comparison)
{
    const Outcome before = outcomeOf(*comparison.before);
    const Outcome after = outcomeOf(*comparison.after);
    const QString duration = formatDuration(comparison.workAfter.durationMs);
    if (after == Outcome::Failed)
        return doc::Text{before == Outcome::Failed ? "A job failed in both runs" : "A job failed in the later run",
                         Mood::Bad};
    if (after == Outcome::Unfinished
        && (before != after || comparison.before->stages.size() != comparison.after->stages.size()))
        return doc::Text{"The later run had not finished after " + duration, Mood::Notice};
    if (after == Outcome::Finished && before == Outcome::Unfinished && stopsWithinStage(*comparison.before))
        return doc::Text{"The earlier run had not finished after " + formatDuration(comparison.workBefore.durationMs)
                             + ", and the later one took " + duration,
                         Mood::Notice};
    if (before == Outcome::Failed)
        return doc::Text{"No job fails any more, and the run took " + duration,
                         comparison.newSeverity() ? Mood::Notice : Mood::Good};
    return std::nullopt;
}

} // namespace

doc::Text verdictOf(const Comparison& comparison)
{
    if (!comparison.isSameJob)
        return {"These look like two different jobs: they have little work in common.", Mood::Muted};

    const Times times = timesOf(comparison);
    QStringList clauses = findingClauses(comparison);
    const bool isWorse = comparison.newSeverity().has_value();
    if (const auto outcome = verdictOnOutcome(comparison))
        return {outcome->text + (clauses.isEmpty() ? "" : ": " + listed(clauses)) + '.', outcome->mood};

    if (std::ranges::none_of(comparison.stages, [](const StagePair& pair) { return pair.before && pair.after; }))
        return {timeClause(times) + ", but the two have no stage in common.", Mood::Muted};

    const double growth = comparison.inputGrowth.value_or(1);
    const bool hasGrown = growth >= noticeableGrowth;
    const bool outgrowsInput = times.isSlower() && times.ratio() > growth * growthTolerance;
    if (times.isSlower() && hasGrown && !outgrowsInput && !isWorse) {
        return {timeClause(times) + " because " + inputClause(growth) + ", not because the job got worse"
                    + (clauses.isEmpty() ? "" : "; " + listed(clauses)) + '.',
                Mood::Muted};
    }
    if (hasGrown || growth <= 1 / noticeableGrowth)
        clauses += inputClause(growth) + (outgrowsInput ? ", which does not explain it" : "");
    const QString reasons = clauses.isEmpty() ? ", and no finding came or went" : ": " + listed(clauses);

    Mood mood = times.isFaster() || !comparison.resolved.empty() ? Mood::Good : Mood::Muted;
    if (isWorse || times.isSlower())
        mood = times.isFaster() || !comparison.resolved.empty() ? Mood::Notice : Mood::Hot;
    return {timeClause(times) + reasons + '.', mood};
}

Finding findingOf(const TaskSpike& spike)
{
    return {.cause = {"task-count-spike", "more tasks"},
            .severity = Severity::Warning,
            .stage = spike.stage ? spike.stage->stage->key : StageKey(),
            .recoverableMs = std::max<std::int64_t>(spike.extraMs, 0)};
}

Explanation explainSpike(const Comparison& comparison, const TaskSpike& spike)
{
    const Finding finding = findingOf(spike);
    const QString opening = spike.stage ? "Stage " + formatStageKey(finding.stage) : QString("The application");
    const QString ratio = formatRatio(ratioOf(spike.tasksAfter, spike.tasksBefore));
    const QString stages = "It ran " + formatCounted(std::ssize(comparison.after->stages), "stage") + ", against "
        + formatCount(std::ssize(comparison.before->stages)) + ". ";
    Explanation explanation{
        .stage = finding.stage,
        .cause = finding.cause,
        .severity = finding.severity,
        .headline = opening + " ran " + ratio + " the tasks of the earlier run, and more data does not explain it.",
        .steps = {{"Are there several times the tasks?", "Yes, " + ratio,
                   formatCount(spike.tasksAfter) + " against " + formatCount(spike.tasksBefore) + '.'},
                  {"Is there that much more data?", "No",
                   spike.stage ? QString("The rows that the scan keeps grew far less than its tasks.")
                               : stages + "The tables that both runs read grew far less than the tasks."}},
        .win = spike.extraMs > 0 ? "It cost about " + formatDuration(spike.extraMs) + '.' : QString()};
    const Profile& after = *comparison.after;
    const std::span<const Finding> findings = spike.stage ? after.findingsOf(finding.stage) : after.findings;
    if (const auto found = std::ranges::find_if(findings, &Cause::addsTasks, &Finding::cause);
        found != findings.end()) {
        const Explanation cause = explainFinding(after, *found);
        explanation.steps.push_back(
            {"Does a finding explain the tasks?", QString("Yes, ") + found->cause.label, cause.headline});
        explanation.fixes = cause.fixes;
    } else {
        explanation.notes += spike.stage
            ? "Look for many small files, or for a filter that no longer prunes partitions."
            : "Look for an action inside a loop, or for a changed partition count.";
    }
    return explanation;
}

QString matchWords(const StagePair& pair)
{
    const QString other = pair.alsoIn ? "stage " + formatStageKey(pair.alsoIn->stage->key) : QString();
    switch (pair.match) {
    case Match::Changed:
        return pair.before->label->title == pair.after->label->title ? "plan changed"
                                                                     : "now: " + pair.after->label->title;
    case Match::Broadcast:
        return "now a broadcast join";
    case Match::Removed:
        return pair.alsoIn ? "now part of " + other : "gone";
    case Match::Added:
        return pair.alsoIn ? "was part of " + other : "new";
    case Match::Same:
        break;
    }
    return {};
}

doc::Text growthText(std::int64_t before, std::int64_t after)
{
    if (!isKnown(before) || !isKnown(after))
        return {};
    const double ratio = ratioOf(after, before);
    if (before == after || (before > 0 && std::abs(ratio - 1) < 0.005))
        return {"same", Mood::Muted};
    if (before == 0 || after == 0)
        return after == 0 ? doc::Text{"gone", Mood::Good} : doc::Text{"new", Mood::Hot};
    const Mood mood = std::abs(ratio - 1) < noticeableChange ? Mood::Muted : (ratio < 1 ? Mood::Good : Mood::Hot);
    if (ratio >= 2)
        return {formatRatio(ratio), mood};
    return {(ratio < 1 ? "−" : "+") + formatPercent(std::min(std::abs(ratio - 1), 0.99)), mood};
}

doc::Text changeOfTime(std::int64_t beforeMs, std::int64_t afterMs)
{
    const doc::Text change = growthText(beforeMs, afterMs);
    return {change.text, std::abs(afterMs - beforeMs) < noticeableMs ? Mood::Muted : change.mood};
}

SettingTexts textsOf(const Comparison& comparison, const SettingChange& change)
{
    const TextPool& before = comparison.before->application->text;
    const TextPool& after = comparison.after->application->text;
    const auto joined = [](const TextPool& text, const std::vector<TextId>& values) {
        QStringList texts;
        for (const TextId value : values)
            texts += text[value];
        return texts.isEmpty() ? std::nullopt : std::optional(texts.join(", then "));
    };
    return {(change.after.empty() ? before : after)[change.key], joined(before, change.before),
            joined(after, change.after)};
}

} // namespace skewscope
