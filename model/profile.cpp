#include "model/profile.h"

#include "model/core/format.h"
#include "model/diagnosis/explanation.h"
#include "model/plan/planindex.h"
#include "model/plan/stagelabel.h"
#include "model/report/textreport.h"

namespace skewscope {

const StageProfile* Profile::findStage(StageKey key) const
{
    const auto found = std::ranges::lower_bound(stages, key, {}, [](const auto& stage) { return stage->stage->key; });
    return found != stages.end() && (*found)->stage->key == key ? found->get() : nullptr;
}

const StageProfile* Profile::defaultStage() const
{
    const auto longest = std::ranges::max_element(
        stages, {}, [this](const auto& stage) { return stage->stage->span(application->nowMs).durationMs(); });
    return longest == stages.end() ? nullptr : longest->get();
}

std::span<const Finding> Profile::findingsOf(StageKey key) const
{
    const auto found = std::ranges::equal_range(stageFindings, key, {}, &Finding::stage);
    return {found.begin(), found.end()};
}

std::int64_t Profile::timeToWinMs(StageKey key) const
{
    const std::span<const Finding> own = findingsOf(key);
    return own.empty() ? 0 : std::ranges::max_element(own, {}, &Finding::recoverableMs)->recoverableMs;
}

std::shared_ptr<const Profile> makeProfile(std::shared_ptr<const Application> application, const Profile*)
{
    auto profile = std::make_shared<Profile>();
    for (const auto& stage : application->stages) {
        if (!stage->ran())
            continue;
        StageProfile result{.stage = stage, .summary = summarizeTasks(*stage)};
        for (const auto& query : application->queries) {
            if (query->id == stage->queryId)
                result.plan = PlanIndex(*application, query).place(*stage);
        }
        result.label = labelStage(*application, *stage, result.plan);
        const std::int64_t medianMs = result.summary.metrics[Metric::WallTime].median;
        for (Row row = 0; row < stage->tasks.size(); ++row) {
            if (isKnown(medianMs) && stage->tasks.elapsedMs(row, application->nowMs) > 3 * medianMs + 1000)
                result.stragglers.push_back(row);
        }
        profile->stages.push_back(std::make_shared<StageProfile>(std::move(result)));
    }
    profile->application = std::move(application);
    return profile;
}

Explanation explainStage(const Profile&, const StageProfile& stage)
{
    return {.stage = stage.stage->key,
            .headline = "Stage " + formatStageKey(stage.stage->key),
            .taskTime = taskTimeOf(stage.stage->totals)};
}
Explanation explainFinding(const Profile&, const Finding&)
{
    return {};
}
Explanation explainApplication(const Profile&)
{
    return {};
}
QString headlineOf(const Profile&, const Finding&)
{
    return {};
}
std::vector<Tag> tagsOf(const Profile&, StageKey)
{
    return {};
}
KeyTrial tryKey(const StageProfile&, const QString&)
{
    return {};
}
QString textReport(const Profile& profile)
{
    return formatCounted(std::ssize(profile.stages), "stage") + '\n';
}

} // namespace skewscope
