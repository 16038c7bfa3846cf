#include "model/profile.h"

#include "model/core/parallel.h"
#include "model/core/sorted.h"
#include "model/diagnosis/diagnosestage.h"
#include "model/diagnosis/ranking.h"
#include "model/plan/planindex.h"
#include "model/plan/stagelabel.h"

#include <map>

namespace skewscope {
namespace {

std::shared_ptr<const Query> queryOf(const Application& application, const Stage& stage)
{
    const auto found =
        std::ranges::lower_bound(application.queries, stage.queryId, {}, [](const auto& query) { return query->id; });
    return found != application.queries.end() && (*found)->id == stage.queryId ? *found : nullptr;
}

/// A running task grows with the clock, and skew and failures are judged with the help of the job's other stages.
bool isStillValid(const StageProfile& earlier, const Application& earlierApplication, const Application& application,
                  const Cluster& cluster)
{
    const Stage& stage = *earlier.stage;
    const auto leansOnOthers = [](const Finding& finding) {
        return finding.evidence->keySkew || finding.evidence->failures;
    };
    const Job* job = earlierApplication.findJob(stage.jobId);
    const bool wasSettled = job && job->status != JobStatus::Running;
    return !stage.isRunning() && earlier.plan.query == queryOf(application, stage)
        && earlier.diagnosis->capacity.cores == cluster.mostCores(stage.span(application.nowMs))
        && (wasSettled || std::ranges::none_of(earlier.diagnosis->findings, leansOnOthers));
}

struct StageWork {
    std::shared_ptr<StageProfile> profile;
    const TaskSummary* knownSummary = nullptr;
};

void placeAndLabel(const Application& application, const std::vector<StageProfile*>& stagesOfQuery)
{
    std::optional<PlanIndex> index;
    if (auto query = queryOf(application, *stagesOfQuery.front()->stage))
        index.emplace(application, std::move(query));
    for (StageProfile* stage : stagesOfQuery) {
        if (index)
            stage->plan = index->place(*stage->stage);
        stage->label = labelStage(application, *stage->stage, stage->plan);
    }
}

} // namespace

const StageProfile* Profile::findStage(StageKey key) const
{
    const auto found = std::ranges::lower_bound(stages, key, {}, [](const auto& stage) { return stage->stage->key; });
    return found != stages.end() && (*found)->stage->key == key ? found->get() : nullptr;
}

const StageProfile* Profile::defaultStage() const
{
    for (const Finding& finding : findings) {
        if (finding.severity > Severity::Info && finding.hasStage())
            return findStage(finding.stage);
    }
    const auto longest =
        std::ranges::max_element(stages, {}, [](const auto& stage) { return totalMs(stage->diagnosis->activity); });
    return longest == stages.end() ? nullptr : longest->get();
}

std::span<const Finding> Profile::findingsOf(StageKey key) const
{
    const auto found = equalRange(stageFindings, key, &Finding::stage);
    return {found.begin(), found.end()};
}

std::int64_t Profile::timeToWinMs(StageKey key) const
{
    std::int64_t winMs = 0;
    bool hasUnmeasured = false;
    for (const Finding& finding : findingsOf(key)) {
        winMs = std::max(winMs, finding.recoverableMs);
        hasUnmeasured |= !isKnown(finding.recoverableMs) && isWorthMentioning(finding);
    }
    return winMs == 0 && hasUnmeasured ? unknown : winMs;
}

std::shared_ptr<const Profile> makeProfile(std::shared_ptr<const Application> application, const Profile* previous)
{
    const Cluster cluster(*application);
    auto profile = std::make_shared<Profile>();
    std::vector<StageWork> work;
    std::map<std::pair<std::int64_t, int>, std::vector<StageProfile*>> stagesByQuery;
    for (const auto& stage : application->stages) {
        if (!stage->ran())
            continue;
        const StageProfile* earlier = previous ? previous->findStage(stage->key) : nullptr;
        const bool isUnchanged = earlier && earlier->stage == stage;
        if (isUnchanged && isStillValid(*earlier, *previous->application, *application, cluster)) {
            profile->stages.push_back(*std::ranges::lower_bound(previous->stages, stage->key, {},
                                                                [](const auto& each) { return each->stage->key; }));
            continue;
        }
        auto fresh = std::make_shared<StageProfile>();
        fresh->stage = stage;
        profile->stages.push_back(fresh);
        stagesByQuery[{stage->queryId, isKnown(stage->queryId) ? unknown : stage->jobId}].push_back(fresh.get());
        work.push_back({std::move(fresh), isUnchanged ? &earlier->summary : nullptr});
    }

    std::vector<std::vector<StageProfile*>> queries;
    queries.reserve(stagesByQuery.size());
    for (auto& entry : stagesByQuery)
        queries.push_back(std::move(entry.second));
    constexpr std::size_t tasksWorthOfAStage = 500;
    std::size_t cost = 0;
    for (const StageWork& item : work)
        cost += metricCount * (tasksWorthOfAStage + item.profile->stage->tasks.size());
    forEachInParallel(queries, cost, [&](const auto& stages) { placeAndLabel(*application, stages); });

    const StageGraph graph(*application);
    forEachInParallel(work, cost, [&](const StageWork& item) {
        StageProfile& stage = *item.profile;
        stage.summary = item.knownSummary ? *item.knownSummary : summarizeTasks(*stage.stage);
        diagnoseStage(*application, graph, slotsOf(*application, cluster, *stage.stage), stage);
    });

    profile->application = std::move(application);
    rankFindings(*profile, cluster);
    return profile;
}

} // namespace skewscope
