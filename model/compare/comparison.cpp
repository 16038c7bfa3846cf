#include "model/compare/comparison.h"

#include "model/analysis/volume.h"
#include "model/compare/growth.h"
#include "model/compare/samejob.h"
#include "model/core/sorted.h"
#include "model/diagnosis/profile.h"
#include "model/redaction/redactor.h"

#include <map>
#include <unordered_map>

namespace skewscope {
namespace {

/// A win that moves by less than this across the line between two severities is noise, not a change.
constexpr double sameWinShare = 0.75;

/// One run's findings, as the other run looks them up.
class FindingIndex {
public:
    FindingIndex(const Profile& profile, const std::vector<StagePair>& pairs, Side ownSide, Side otherSide)
    {
        for (const Finding& finding : profile.findings) {
            const StageProfile* stage = profile.findStage(finding.stage);
            m_worst.try_emplace({finding.cause.family, stage ? stage->label->shape : 0}, &finding);
        }
        for (const StagePair& pair : pairs) {
            if (pair.*otherSide)
                m_partners[pair.*otherSide] = pair.*ownSide ? pair.*ownSide : pair.alsoIn;
        }
    }

    /// This run's stage that does what the other run's did; may be null.
    const StageProfile* partnerOf(const StageProfile* other) const { return other ? m_partners.at(other) : nullptr; }

    /// The same trouble in the same work, or null.
    const Finding* counterpartOf(const Finding& finding, const StageProfile* other) const
    {
        for (const StageProfile* stage : {partnerOf(other), other}) {
            const auto found = m_worst.find({finding.cause.family, stage ? stage->label->shape : 0});
            if (found != m_worst.end() && (stage || !other))
                return found->second;
        }
        return nullptr;
    }

private:
    std::map<std::pair<std::string_view, std::uint64_t>, const Finding*> m_worst;
    std::unordered_map<const StageProfile*, const StageProfile*> m_partners;
};

bool costsAboutAsMuch(const Finding& counterpart, const Finding& finding, double inputGrowth = 1)
{
    return finding.recoverableMs > 0
        && ratioOf(counterpart.recoverableMs, finding.recoverableMs) * inputGrowth >= sameWinShare;
}

void compareFindings(Comparison& comparison)
{
    const Profile& before = *comparison.before;
    const Profile& after = *comparison.after;
    const FindingIndex earlier(before, comparison.stages, &StagePair::before, &StagePair::after);
    const FindingIndex later(after, comparison.stages, &StagePair::after, &StagePair::before);
    const bool wasCutOff = comparison.isSameJob && stopsWithinStage(before);
    const bool ranToItsEnd = outcomeOf(after) == Outcome::Finished;

    for (const Finding& finding : before.findings) {
        if (finding.severity == Severity::Info)
            continue;
        const StageProfile* stage = before.findStage(finding.stage);
        const Finding* now = later.counterpartOf(finding, stage);
        const StageProfile* partner = later.partnerOf(stage);
        if (comparison.isSameJob && now && now->severity != Severity::Info)
            continue;
        const bool ranAgain = ranToItsEnd || (partner && partner->stage->status == StageStatus::Complete);
        const bool wasSeen = !partner || partner->unseenTaskCount() == 0;
        if (comparison.isSameJob && now && !finding.failedJob && costsAboutAsMuch(*now, finding))
            comparison.remaining.push_back(now);
        else if (comparison.isSameJob && ranAgain && wasSeen)
            comparison.resolved.push_back(&finding);
        else
            comparison.unverified.push_back(&finding);
    }
    for (const Finding& finding : after.findings) {
        if (finding.severity == Severity::Info)
            continue;
        const Finding* then = earlier.counterpartOf(finding, after.findStage(finding.stage));
        const StageProfile* partner = earlier.partnerOf(after.findStage(finding.stage));
        if (!then && wasCutOff && !finding.failedJob && !(partner && partner->stage->status == StageStatus::Complete))
            continue; // the earlier run did not get this far, so the fault may be old
        // A warning that turned critical only as fast as the input grew is no news.
        const double growth = then && then->severity != Severity::Info ? comparison.inputGrowth.value_or(1) : 1;
        const bool wasThere = comparison.isSameJob && then && (then->failedJob || !finding.failedJob)
            && (then->severity >= finding.severity || costsAboutAsMuch(*then, finding, std::max(growth, 1.0)));
        (wasThere ? comparison.remaining : comparison.introduced).push_back(&finding);
    }
    // Pointers into one vector, which is in order of importance.
    std::ranges::sort(comparison.remaining);
    eraseRepeats(comparison.remaining);
}

/// An alias no longer shows that its word is an id, so names and settings are compared in the originals. Redaction
/// keeps TextIds.
std::shared_ptr<const Comparison> compareProfiles(std::shared_ptr<const Profile> before,
                                                  std::shared_ptr<const Profile> after,
                                                  const Application& originalBefore, const Application& originalAfter)
{
    Comparison comparison{
        .workBefore = workloadOf(*before), .workAfter = workloadOf(*after), .stages = matchStages(*before, *after)};
    const auto durationMs = [](const Profile& profile, const StageProfile* stage) {
        return stage ? stage->stage->span(profile.application->nowMs).durationMs() : 0;
    };
    std::ranges::stable_sort(comparison.stages, std::greater(), [&](const StagePair& pair) {
        return std::abs(durationMs(*after, pair.after) - durationMs(*before, pair.before));
    });
    comparison.before = std::move(before);
    comparison.after = std::move(after);
    comparison.isSameJob = areSameJob(comparison, compareNames(originalBefore, originalAfter));
    if (comparison.isSameJob) {
        if (!stopsWithinStage(*comparison.before))
            comparison.spikes = findTaskSpikes(comparison);
        comparison.inputGrowth = inputGrowthOf(comparison);
    }
    compareFindings(comparison);
    comparison.settings =
        changedSettings(originalBefore, originalAfter, *comparison.before->application, *comparison.after->application);
    return std::make_shared<Comparison>(std::move(comparison));
}

} // namespace

const StagePair* Comparison::pairOf(const StageProfile* stage) const
{
    const auto found = std::ranges::find_if(
        stages, [&](const StagePair& pair) { return pair.before == stage || pair.after == stage; });
    return stage && found != stages.end() ? &*found : nullptr;
}

std::optional<Severity> Comparison::newSeverity() const
{
    std::optional<Severity> severity = spikes.empty() ? std::nullopt : std::optional(Severity::Warning);
    for (const Finding* finding : introduced)
        severity = std::max(severity.value_or(finding->severity), finding->severity);
    return severity;
}

std::shared_ptr<const Comparison> compareRuns(const std::shared_ptr<const Profile>& before,
                                              const std::shared_ptr<const Profile>& after)
{
    return compareProfiles(before, after, *before->application, *after->application);
}

std::shared_ptr<const Comparison> compareRuns(const Profile& before, const Profile& after, const Redactor& redactor)
{
    const auto [first, second] = redactor.redact(before, after);
    return compareProfiles(first, second, *before.application, *after.application);
}

} // namespace skewscope
