#include "model/diagnosis/profile.h"

#include "model/analysis/streams.h"
#include "model/core/parallel.h"
#include "model/core/sorted.h"
#include "model/diagnosis/ranking.h"
#include "model/diagnosis/rule.h"

namespace skewscope {

#define STAGE_RULE(name) StageRule name;
#define RUN_RULE(name) RunRule name;
#include "model/diagnosis/rules.def"
#undef STAGE_RULE
#undef RUN_RULE

namespace {

constexpr std::size_t tasksWorthOfAStage = 500;

struct ListedRule {
    StageRule* inStage = nullptr;
    RunRule* inRun = nullptr;
};

constexpr ListedRule listedRules[] = {
#define STAGE_RULE(name) {.inStage = (name)},
#define RUN_RULE(name) {.inRun = (name)},
#include "model/diagnosis/rules.def"
#undef STAGE_RULE
#undef RUN_RULE
};

/// Calls each rule of one kind, and stamps the findings that it adds with its place in the list.
template <typename Rule>
void applyRules(Rule* ListedRule::*kind, const auto& facts, auto& found, std::vector<Finding>& findings)
{
    for (const ListedRule& rule : listedRules) {
        if (!(rule.*kind))
            continue;
        const std::size_t earlierCount = findings.size();
        (rule.*kind)(facts, found);
        for (std::size_t i = earlierCount; i < findings.size(); ++i)
            findings[i].precedence = static_cast<int>(&rule - listedRules);
    }
}

/// A rule may look at the stages that ran before or beside its own. So a diagnosis still holds only for a stage that
/// ended before any stage began that has come, gone or changed since.
TimeMs firstChangeMs(const Analysis& previous, const Analysis& analysis)
{
    TimeMs firstMs = std::numeric_limits<TimeMs>::max();
    for (const auto& [own, other] : {std::pair(&previous, &analysis), std::pair(&analysis, &previous)}) {
        for (const auto& stage : own->stages) {
            if (other->findStage(stage->stage->key) != stage.get())
                firstMs = std::min(firstMs, stage->stage->span(own->application->nowMs).startMs);
        }
    }
    return previous.application->settings.size() == analysis.application->settings.size() ? firstMs : 0;
}

void diagnoseStage(const Analysis& analysis, StageProfile& stage)
{
    StageDiagnosis found;
    applyRules(&ListedRule::inStage, StageCase(analysis, stage), found, found.candidates);
    stage.stragglers = SharedVector(std::move(found.stragglers));
    stage.candidates = SharedVector(std::move(found.candidates));
    if (found.idleTail)
        stage.idleTail = std::make_shared<const IdleTail>(*found.idleTail);
}

/// Each new profile takes the place of its stage's analysis, so that the facts are kept only once.
std::vector<std::shared_ptr<const StageProfile>> diagnoseStages(Analysis& analysis, const Profile* previous)
{
    const TimeMs changedMs = previous ? firstChangeMs(*previous->analysis, analysis) : 0;
    std::vector<std::shared_ptr<const StageProfile>> stages(analysis.stages.size());
    std::vector<std::pair<std::size_t, StageProfile*>> undiagnosed;
    std::size_t cost = 0;
    for (std::size_t position = 0; position < stages.size(); ++position) {
        // The story of a failure goes on in later attempts, lost executors and the end of the job.
        const Stage& stage = *analysis.stages[position]->stage;
        if (previous && stage.span(analysis.application->nowMs).endMs < changedMs && stage.failures.empty()) {
            stages[position] =
                *findSorted(previous->stages, stage.key, [](const auto& each) { return each->stage->key; });
        } else {
            undiagnosed.emplace_back(position, nullptr);
            cost += tasksWorthOfAStage + stage.tasks.size();
        }
    }
    forEachInParallel(undiagnosed, cost, [&](auto& each) {
        const auto stage = std::make_shared<StageProfile>(StageProfile{*analysis.stages[each.first]});
        analysis.stages[each.first] = stages[each.first] = stage;
        each.second = stage.get();
    });
    forEachInParallel(undiagnosed, cost, [&](const auto& each) { diagnoseStage(analysis, *each.second); });
    return stages;
}

void addAccount(Profile& profile)
{
    const Analysis& analysis = *profile.analysis;
    profile.grouping = bestGrouping(analysis);
    profile.account = timeAccount(analysis, profile.grouping);
    // A replay keeps the tasks as they were, while a stream's own finding says which cores and partitions it needs.
    const bool isStream = analysis.isMostlyStreams;
    for (const AccountRow& row : profile.account.rows) {
        if (!profile.largeRows.empty()
            && ratioOf(row.wallMs, analysis.schedule.span.durationMs()) < threshold::leadShare)
            break;
        profile.largeRows.push_back({row, isStream ? unknown : twiceCoresMs(analysis, row.stages)});
    }
}

} // namespace

std::int64_t StageProfile::slowestTaskMs(TimeMs nowMs) const
{
    std::int64_t slowestMs = summary.metrics[Metric::WallTime].max;
    for (const Row row : stragglers)
        slowestMs = std::max(slowestMs, stage->tasks.elapsedMs(row, nowMs));
    return slowestMs;
}

const Finding* Profile::leadFinding() const
{
    return !findings.empty() && canLead(findings.front(), application->span().durationMs()) ? &findings.front()
                                                                                            : nullptr;
}

Level Profile::firstPage() const
{
    const Finding* lead = leadFinding();
    if (!lead)
        return Level::Run;
    // One plan, or the even tasks of one stage, show nothing of a loss that is spread over several. The account does.
    const StageProfile* stage = lead->page() == Level::Stage ? findStage(lead->stage) : nullptr;
    const bool isShared = stage
        ? (!lead->alsoStages.empty() || !lead->repeats.empty()) && !lead->hasFailures && stage->stragglers.empty()
        : lead->alsoQueries.size() > 1;
    return isShared ? Level::Run : lead->page();
}

const StageProfile* Profile::findStage(StageKey key) const
{
    const auto* stage = findSorted(stages, key, [](const auto& each) { return each->stage->key; });
    return stage ? stage->get() : nullptr;
}

const StageProfile* Profile::defaultStage() const
{
    for (const Finding& finding : findings) {
        if (finding.hasStage() && (finding.severity > Severity::Info || &finding == leadFinding()))
            return findStage(finding.stage);
    }
    return longestStage;
}

std::span<const Finding> Profile::findingsOf(StageKey key) const
{
    return equalRange(stageFindings, key, &Finding::stage);
}

std::int64_t Profile::recoverableMs(StageKey key) const
{
    std::int64_t largestMs = 0;
    bool hasUnmeasured = false;
    for (const Finding& finding : findingsOf(key)) {
        if (finding.isOpenEnded && finding.severity == Severity::Info)
            return unknown;
        largestMs = std::max(largestMs, finding.recoverableMs);
        hasUnmeasured |= !isKnown(finding.recoverableMs) && finding.isWorthMentioning();
    }
    return largestMs == 0 && hasUnmeasured ? unknown : largestMs;
}

std::shared_ptr<const Profile> makeProfile(std::shared_ptr<const Application> application, const Profile* previous)
{
    const auto profile = std::make_shared<Profile>();
    const auto shared = std::make_shared<Analysis>(application, previous ? previous->analysis.get() : nullptr);
    profile->analysis = shared;
    profile->application = std::move(application);
    Analysis& analysis = *shared;

    profile->stages = diagnoseStages(analysis, previous);
    std::size_t candidateCount = std::size(listedRules); // room for those of the run's rules
    std::size_t cost = 0;
    for (const auto& stage : profile->stages) {
        candidateCount += stage->candidates.size();
        cost += 2 * tasksWorthOfAStage + stage->stage->tasks.size();
    }
    std::vector<Finding> candidates;
    candidates.reserve(candidateCount);
    std::int64_t longestMs = unknown;
    for (const auto& stage : profile->stages) {
        candidates.insert(candidates.end(), stage->candidates.begin(), stage->candidates.end());
        if (const std::int64_t activeMs = stage->activeMs; activeMs > longestMs) {
            longestMs = activeMs;
            profile->longestStage = stage.get();
        }
    }
    // Each of these walks all stages several times, and neither needs the other.
    const std::array<std::function<void()>, 2> steps{[&] {
                                                         applyRules(&ListedRule::inRun, analysis, candidates,
                                                                    candidates);
                                                         priceFindings(analysis, candidates);
                                                     },
                                                     [&] { addAccount(*profile); }};
    forEachInParallel(steps, cost, [](const auto& step) { step(); });
    rankFindings(std::move(candidates), *profile);
    return profile;
}

} // namespace skewscope
