#include "model/diagnosis/ranking.h"

#include "model/core/sorted.h"
#include "model/diagnosis/profile.h"
#include "model/diagnosis/thresholds.h"

#include <map>
#include <set>

namespace skewscope {
namespace {

/// The win as it counts for ranking: a bound or a guess counts less than a measured win.
std::int64_t rankingMs(const Finding& finding)
{
    if (isKnown(finding.recoverableMs))
        return finding.recoverableMs / (finding.isUpperBound ? 2 : 1);
    return scaled(std::max<std::int64_t>(0, finding.affectedMs), threshold::unmeasuredWinShare);
}

/// The tasks that the source tells of fill under half of the stage's time. The missing ones may have been stragglers.
bool isMostlyUnseen(const StageProfile& stage)
{
    const std::int64_t seenMs = std::max(stage.summary.metrics[Metric::WallTime].max,
                                         stage.stage->totals[Metric::RunTime] / stage.capacity.count);
    return stage.unseenTaskCount() > 0 && 2 * seenMs < stage.activeMs;
}

/// One loss has one finding. A finding gives way where earlier rules claim half of its stages, unless their fixes would
/// win far less than its own. A fix of the input that is advised anyway counts in every stage that it would shorten.
void settleClaims(std::vector<Finding>& candidates)
{
    constexpr int claimShareOneIn = 3;
    std::ranges::stable_sort(candidates, {}, &Finding::precedence);
    std::map<StageKey, std::int64_t> claimedMs;   // the largest win among the findings that claim a stage
    std::map<StageKey, std::int64_t> explainedMs; // the same among the wastes that concern it
    std::size_t keptCount = 0;
    std::size_t nextToClaim = 0;
    for (Finding& finding : candidates) {
        for (; nextToClaim < keptCount && candidates[nextToClaim].precedence < finding.precedence; ++nextToClaim) {
            const Finding& earlier = candidates[nextToClaim];
            for (const StageKey key : earlier.claims)
                claimedMs[key] = std::max(claimedMs[key], rankingMs(earlier));
            if (earlier.cause.scale == Cause::Scale::Waste && earlier.change) {
                for (const auto& entry : earlier.change->stages())
                    explainedMs[entry.first] = std::max(explainedMs[entry.first], rankingMs(earlier));
            }
        }
        const auto isIn = [&](const std::map<StageKey, std::int64_t>& winsMs, StageKey key) {
            const auto win = winsMs.find(key);
            return win != winsMs.end() && win->second >= rankingMs(finding) / claimShareOneIn;
        };
        const auto isClaimed = [&](StageKey key) {
            return isIn(claimedMs, key) || (finding.cause.isLastResort && isIn(explainedMs, key));
        };
        const auto claimedCount =
            std::ranges::count_if(finding.alsoStages, isClaimed) + (isClaimed(finding.stage) ? 1 : 0);
        const bool costTime = isKnown(std::max(finding.recoverableMs, finding.affectedMs));
        if (!costTime || finding.hasFailures || 2 * claimedCount < 1 + std::ssize(finding.alsoStages))
            std::swap(candidates[keptCount++], finding);
    }
    std::map<std::pair<std::string_view, int>, std::int64_t> keptMsOfFix;
    for (const Finding& kept : std::span(candidates).first(keptCount)) {
        if (kept.fixKind != 0)
            keptMsOfFix[{kept.cause.name, kept.fixKind}] += rankingMs(kept);
    }
    for (Finding& finding : std::span(candidates).subspan(keptCount)) {
        if (finding.fixKind != 0 && keptMsOfFix[{finding.cause.name, finding.fixKind}] >= threshold::warningMs)
            std::swap(candidates[keptCount++], finding);
    }
    candidates.resize(keptCount);
}

/// Failed jobs stay in the order in which they failed, since later ones often follow from the first. What is going
/// wrong right now comes next. Where nothing cost much time, failures and a straggler with no end yet are still worth
/// knowing of.
auto rankOf(const Finding& finding, std::int64_t weight)
{
    const bool isAside = finding.cause.isHarmless
        || (finding.level == Level::Run && !finding.hasFailures && !isKnown(finding.recoverableMs));
    const bool isNotable = finding.severity == Severity::Info && (finding.hasFailures || finding.isOpenEnded);
    const bool isPressing = finding.isUrgent || (finding.isOpenEnded && finding.severity > Severity::Info);
    return std::tuple(finding.failedJob, isPressing, finding.severity, isNotable, !isAside,
                      finding.failedJob ? -finding.span.endMs : weight);
}

std::int64_t timeOf(const Finding& finding)
{
    return std::max<std::int64_t>(0, isKnown(finding.recoverableMs) ? finding.recoverableMs : finding.affectedMs);
}

/// Adds up findings, and judges the sum beside the time of the queries and jobs that they are in.
class Tally {
public:
    void add(const Finding& finding, const Scope* scope)
    {
        m_sumMs += timeOf(finding);
        if (!scope || m_scopes.insert(scope).second)
            m_scopesMs += (scope ? scope->span : finding.span).durationMs();
        m_spans.push_back({finding.span.startMs, finding.span.endMs + finding.futureMs});
        m_staysInSpans = m_staysInSpans && finding.hasStage() && finding.alsoStages.empty() && !finding.hasFailures
            && finding.cause.scale == Cause::Scale::Straggler;
    }

    /// Stages that ran side by side cannot each win their own time.
    std::int64_t sumMs() const { return m_staysInSpans ? std::min(m_sumMs, totalMs(united(m_spans))) : m_sumMs; }
    Severity severity(Cause::Scale scale, std::int64_t busyMs) const
    {
        return severityOf(scale, sumMs(), m_scopesMs, busyMs);
    }

private:
    std::int64_t m_sumMs = 0;
    std::int64_t m_scopesMs = 0;
    std::set<const Scope*> m_scopes;
    TimeSpans m_spans;
    bool m_staysInSpans = true;
};

/// Findings that are listed as one.
struct Group {
    std::vector<Finding*> members;
    const Finding* worst = nullptr;
    std::int64_t sumMs = 0;
    std::int64_t weightMs = 0;
    Severity severity = Severity::Info;

    Group(const Analysis& analysis, std::vector<Finding*> findings)
        : members(std::move(findings))
        , worst(*std::ranges::max_element(members, {},
                                          [](const Finding* finding) { return rankOf(*finding, rankingMs(*finding)); }))
    {
        // A fault that is slight in a long query must not dilute the same fault where it is grave.
        Tally all;
        Tally grave;
        for (const Finding* member : members) {
            const Stage* stage = analysis.application->findStage(member->stage);
            const Scope* scope = stage ? analysis.scopes.of(*stage) : nullptr;
            all.add(*member, scope);
            if (ratioOf(timeOf(*member), (scope ? scope->span : member->span).durationMs())
                >= threshold::warningShareOfQuery)
                grave.add(*member, scope);
            weightMs += rankingMs(*member);
        }
        sumMs = all.sumMs();
        weightMs = std::min(weightMs, sumMs);
        severity = std::max(all.severity(worst->cause.scale, analysis.busyMs),
                            grave.severity(worst->cause.scale, analysis.busyMs));
        if (!isKnown(worst->recoverableMs) || worst->isUpperBound)
            severity = std::min(severity, Severity::Warning);
        if (worst->failedJob)
            severity = Severity::Critical;
    }
};

std::vector<Finding*> membersOf(std::span<const Group> groups)
{
    std::vector<Finding*> members;
    for (const Group& group : groups)
        members.insert(members.end(), group.members.begin(), group.members.end());
    return members;
}

/// The small groups become one where their sum tells more than they do.
void poolSmallGroups(const Analysis& analysis, std::vector<Group>& groups)
{
    constexpr std::size_t mostSmallGroups = 5;
    const auto isLarge = [&](const Group& group) {
        return ratioOf(group.sumMs, analysis.busyMs) >= threshold::leadShare;
    };
    std::ranges::stable_sort(groups, std::greater(), &Group::sumMs);
    const std::span<const Group> small(std::ranges::find_if_not(groups, isLarge), groups.end());
    if (small.size() > 1) {
        Group pool(analysis, membersOf(small));
        if (pool.severity > std::ranges::max_element(small, {}, &Group::severity)->severity || isLarge(pool)
            || small.size() > mostSmallGroups) {
            groups.erase(groups.end() - std::ssize(small), groups.end());
            groups.push_back(std::move(pool));
        }
    }
}

/// Worse is never milder: one fault on forty tables counts as it would forty times on one. So the small groups with one
/// fix are pooled, and the largest group has the severity of the whole cause.
void addUpCause(const Analysis& analysis, std::vector<Group>& groups)
{
    std::map<int, std::vector<Group>> groupsByFix;
    for (Group& group : std::exchange(groups, {}))
        groupsByFix[group.worst->fixKind].push_back(std::move(group));
    for (auto& entry : groupsByFix) {
        poolSmallGroups(analysis, entry.second);
        std::ranges::move(entry.second, std::back_inserter(groups));
    }
    if (groups.size() > 1) {
        Severity& largest = std::ranges::max_element(groups, {}, &Group::sumMs)->severity;
        largest = std::max(largest, Group(analysis, membersOf(groups)).severity);
    }
}

/// The worst member, with the totals of all. The members get the group's severity.
Finding mergedFinding(const Group& group)
{
    Finding merged = *group.worst;
    Change change;
    for (Finding* member : group.members) {
        if (member != group.worst) {
            merged.count += member->count;
            merged.isUpperBound |= member->isUpperBound;
            merged.isPooled |= member->repeatKey != merged.repeatKey;
            merged.alsoStages.insert(merged.alsoStages.end(), member->alsoStages.begin(), member->alsoStages.end());
            merged.alsoQueries.insert(merged.alsoQueries.end(), member->alsoQueries.begin(), member->alsoQueries.end());
            if (member->hasStage() && member->stage != merged.stage)
                merged.repeats.push_back(member->stage);
        }
        if (member->change && group.members.size() > 1)
            change += *member->change;
        // A repeat that cost next to nothing does not take on the alarm of the others.
        const bool isNegligible = rankingMs(*member) * 10 < rankingMs(*group.worst) && !merged.failedJob;
        member->severity = isNegligible ? Severity::Info : group.severity;
    }
    const auto tidy = [](auto& items) {
        std::ranges::sort(items);
        eraseRepeats(items);
    };
    tidy(merged.repeats);
    tidy(merged.alsoStages);
    tidy(merged.alsoQueries);
    if (!change.isEmpty())
        merged.change = std::move(change);
    merged.severity = group.severity;
    if (isKnown(merged.recoverableMs))
        merged.recoverableMs = group.sumMs;
    else if (isKnown(merged.affectedMs))
        merged.affectedMs = group.sumMs;
    return merged;
}

struct Merged {
    Finding finding;
    std::int64_t weightMs = 0;
};

/// Crumbs from many stages, or seconds in a run of hours, are nothing that anyone would act on.
bool isWorthListing(const Finding& finding, std::int64_t busyMs)
{
    if (finding.cause.isHarmless || finding.isOpenEnded)
        return true;
    if (finding.severity > Severity::Info || finding.hasFailures || !isKnown(finding.recoverableMs))
        return finding.isWorthMentioning();
    const std::int64_t leastMs = std::min(threshold::warningMs, finding.count * threshold::mentionMs);
    return finding.recoverableMs >= leastMs
        && ratioOf(finding.recoverableMs, busyMs) >= threshold::listedShareOfApplication;
}

std::vector<Merged> mergeRepeats(const Analysis& analysis, std::vector<Finding>& candidates)
{
    std::vector<Merged> listed;
    std::map<std::tuple<std::string_view, bool, std::uint64_t>, std::vector<Finding*>> repeatsByKey;
    for (Finding& finding : candidates) {
        if (finding.cause.scale == Cause::Scale::Own)
            listed.push_back({finding, rankingMs(finding)});
        else
            repeatsByKey[{finding.cause.name, finding.failedJob, finding.repeatKey}].push_back(&finding);
    }
    std::map<std::pair<std::string_view, Cause::Scale>, std::vector<Group>> groupsByCause;
    std::vector<Group> groups;
    for (auto& entry : repeatsByKey) {
        Group group(analysis, std::move(entry.second));
        const Finding& worst = *group.worst;
        const bool standsAlone =
            worst.failedJob || worst.isOpenEnded || !isKnown(std::max(worst.recoverableMs, worst.affectedMs));
        (standsAlone ? groups : groupsByCause[{worst.cause.family, worst.cause.scale}]).push_back(std::move(group));
    }
    for (auto& entry : groupsByCause) {
        addUpCause(analysis, entry.second);
        std::ranges::move(entry.second, std::back_inserter(groups));
    }
    for (const Group& group : groups) {
        if (Finding finding = mergedFinding(group); isWorthListing(finding, analysis.busyMs))
            listed.push_back({std::move(finding), group.weightMs});
    }
    return listed;
}

} // namespace

Severity severityOf(Cause::Scale scale, std::int64_t recoverableMs, std::int64_t scopeMs, std::int64_t busyMs)
{
    const double share = ratioOf(recoverableMs, busyMs);
    if (recoverableMs > threshold::criticalMs && share >= threshold::criticalShareOfApplication)
        return Severity::Critical;
    const bool isLarge = scale == Cause::Scale::Waste
        ? share >= (recoverableMs >= threshold::longWasteMs ? threshold::longWasteShareOfApplication
                                                            : threshold::wasteShareOfApplication)
        : ratioOf(recoverableMs, scopeMs) >= threshold::warningShareOfQuery
            && share >= threshold::warningShareOfApplication;
    return recoverableMs >= threshold::warningMs && isLarge ? Severity::Warning : Severity::Info;
}

bool canLead(const Finding& finding, std::int64_t durationMs)
{
    if (finding.severity == Severity::Critical || finding.failedJob || finding.isUrgent || finding.isOpenEnded)
        return true;
    const bool isMeasured = isKnown(finding.recoverableMs);
    const std::int64_t timeMs = isMeasured ? finding.recoverableMs : finding.affectedMs;
    return (isMeasured || finding.severity > Severity::Info) && timeMs >= threshold::mentionMs
        && ratioOf(timeMs, durationMs) >= threshold::leadShare;
}

Level Finding::page() const
{
    const bool isInPlan = level == Level::Query || level == Level::Operator;
    if (isInPlan && isKnown(queryId))
        return Level::Query;
    return hasStage() && level != Level::Run && level != Level::Stream ? Level::Stage : Level::Run;
}

bool Finding::isWorthMentioning() const
{
    const std::int64_t costMs = std::max(recoverableMs, affectedMs);
    return severity > Severity::Info || hasFailures || isOpenEnded || !isKnown(costMs)
        || costMs >= threshold::mentionMs;
}

void rankFindings(std::vector<Finding> candidates, Profile& profile)
{
    const Analysis& analysis = *profile.analysis;
    std::erase_if(candidates, [&](const Finding& finding) {
        const StageProfile* stage = profile.findStage(finding.stage);
        return finding.cause.scale == Cause::Scale::Waste && finding.level != Level::Run && !finding.hasFailures
            && stage && isMostlyUnseen(*stage);
    });
    settleClaims(candidates);

    std::vector<Merged> all = mergeRepeats(analysis, candidates);
    std::ranges::stable_sort(all, {}, [](const Merged& merged) { return merged.finding.stage; });
    std::ranges::stable_sort(all, std::greater(),
                             [](const Merged& merged) { return rankOf(merged.finding, merged.weightMs); });
    const auto lead = std::ranges::find_if(
        all, [&](const Merged& merged) { return canLead(merged.finding, analysis.application->span().durationMs()); });
    if (lead != all.end() && lead->finding.severity == all.front().finding.severity && !all.front().finding.failedJob)
        std::rotate(all.begin(), lead, lead + 1);
    constexpr std::size_t mostComparedWithCores = 8;
    for (Merged& merged : all) {
        Finding& finding = merged.finding;
        if (profile.findings.size() < mostComparedWithCores && finding.level == Level::Stage && finding.hasStage()
            && finding.alsoStages.empty() && !finding.hasFailures && !finding.isOpenEnded
            && timeOf(finding) >= threshold::mentionMs)
            finding.twiceCoresMs = twiceCoresMs(analysis, {finding.stage});
        for (const StageKey key : merged.finding.alsoStages)
            profile.alsoConcerned.emplace_back(key, profile.findings.size());
        profile.findings.push_back(std::move(merged.finding));
    }
    std::ranges::sort(profile.alsoConcerned);

    std::erase_if(candidates, [](const Finding& finding) { return !finding.hasStage(); });
    std::ranges::stable_sort(candidates, [](const Finding& first, const Finding& second) {
        return first.stage != second.stage ? first.stage < second.stage
                                           : rankOf(first, rankingMs(first)) > rankOf(second, rankingMs(second));
    });
    profile.stageFindings = std::move(candidates);
}

} // namespace skewscope
