#include "model/diagnosis/rules/cores/gapgroup.h"

#include "model/diagnosis/ranking.h"

namespace skewscope {

std::vector<Gap> unclaimedGaps(const Analysis& analysis, const std::vector<Finding>& candidates)
{
    std::vector<TimeSpan> shortened;
    for (const Finding& finding : candidates) {
        for (std::size_t gap = 0; finding.change && gap < finding.change->gaps().size(); ++gap)
            shortened.push_back(finding.change->gaps()[gap].span);
    }
    const TimeSpans claimed = united(std::move(shortened));
    constexpr std::int64_t shortestGapMs = 500;
    std::vector<Gap> gaps;
    std::ranges::copy_if(analysis.schedule.gaps, std::back_inserter(gaps), [&](const Gap& gap) {
        const TimeMs middleMs = gap.span.startMs + gap.span.durationMs() / 2;
        if (gap.span.durationMs() < shortestGapMs)
            return false;
        const auto claim = std::ranges::upper_bound(claimed, middleMs, {}, &TimeSpan::endMs);
        return claim == claimed.end() || claim->startMs > middleMs;
    });
    return gaps;
}

const Gap& GapGroup::longest() const
{
    return *std::ranges::max_element(gaps, {}, [](const Gap& gap) { return gap.span.durationMs(); });
}

std::int64_t GapGroup::totalMs() const
{
    std::int64_t sumMs = 0;
    for (const Gap& gap : gaps)
        sumMs += gap.span.durationMs();
    return sumMs;
}

bool GapGroup::isUnusual() const
{
    constexpr std::int64_t longGapMs = 10'000;
    constexpr std::int64_t manyGapsMs = 30'000;
    return !gaps.empty() && (longest().span.durationMs() >= longGapMs || totalMs() >= manyGapsMs);
}

FlowStep GapGroup::whereStep(const FindingContext& context, const QString& answer) const
{
    const Gap& gap = longest();
    QStringList places;
    if (isKnown(gap.before.id) && gap.before != gap.after)
        places += "after " + stageReference(context.profile, gap.before);
    if (isKnown(gap.after.id))
        places +=
            (gap.kind == GapKind::WaitingForExecutors ? "in " : "before ") + stageReference(context.profile, gap.after);
    const QString whichGap = gaps.size() == 1 ? "The gap" : "The longest of " + formatCounted(std::ssize(gaps), "gap");
    const std::int64_t sinceStartMs = gap.span.startMs - context.application.span().startMs;
    const QString start = sinceStartMs > 0 ? formatDuration(sinceStartMs) + " into the run" : "with the run";
    return {.question = "Where did the wall time go?",
            .answer = answer,
            .evidence = whichGap + " began " + start + " and lasted " + formatDuration(gap.span.durationMs())
                + (places.isEmpty() ? "" : ", " + listInWords(places)) + '.'};
}

Finding gapFinding(const Analysis& analysis, Cause cause, const std::shared_ptr<const GapGroup>& group,
                   double keptShare, bool isUpperBound)
{
    Change change;
    for (const Gap& gap : group->gaps)
        change.shortenGaps(gap.span, keptShare);
    const std::int64_t recoverableMs = analysis.simulator.recoverableMs(change);
    Severity severity =
        severityOf(Cause::Scale::Waste, isKnown(recoverableMs) ? recoverableMs : group->totalMs(), 0, analysis.busyMs);
    if (isUpperBound || !isKnown(recoverableMs))
        severity = std::min(severity, Severity::Warning);
    return {.cause = cause,
            .severity = severity,
            .level = Level::Run,
            .queryId = group->longest().queryId,
            .span = group->longest().span,
            .change = std::move(change),
            .recoverableMs = recoverableMs,
            .isUpperBound = isUpperBound,
            .affectedMs = group->totalMs(),
            .count = static_cast<int>(group->gaps.size()),
            .evidence = group};
}

} // namespace skewscope
