#include "model/diagnosis/fixlist.h"

#include "model/diagnosis/profile.h"

namespace skewscope {

std::vector<std::size_t> listedFindings(const Profile& profile)
{
    constexpr std::size_t mostListed = 5;
    const std::int64_t leastMinorWinMs = profile.application->span().durationMs() / 50;
    std::vector<std::size_t> positions;
    for (std::size_t position = 0; position < profile.findings.size() && positions.size() < mostListed; ++position) {
        const Finding& finding = profile.findings[position];
        const bool isMinorWin = finding.isWorthMentioning() && finding.recoverableMs > leastMinorWinMs;
        if (!finding.cause.isHarmless && (finding.severity > Severity::Info || isMinorWin))
            positions.push_back(position);
    }
    return positions;
}

bool hasUpperBound(const Profile& profile, const std::vector<std::size_t>& findings)
{
    return std::ranges::any_of(findings, [&](std::size_t position) { return profile.findings[position].isUpperBound; });
}

Change changeOf(const Profile& profile, const std::vector<std::size_t>& findings)
{
    Change change;
    for (const std::size_t position : findings)
        change += *profile.findings[position].change;
    return change;
}

std::int64_t winTogetherMs(const Profile& profile, const std::vector<std::size_t>& findings)
{
    return profile.analysis->simulator.recoverableMs(changeOf(profile, findings));
}

} // namespace skewscope
