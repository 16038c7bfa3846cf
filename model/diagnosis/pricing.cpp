// Asks the simulator what each fix would win, within a budget of replays that grows with the size of the run.

#include "model/core/parallel.h"
#include "model/diagnosis/profile.h"
#include "model/diagnosis/ranking.h"

namespace skewscope {
namespace {

struct Unpriced {
    Finding* finding = nullptr;
    std::int64_t touchedMs = 0;  ///< the part of the run that its change touches
    std::int64_t replayCost = 0; ///< in tasks
};

/// Replays come at the price of their tasks, and of the stages that ran beside them.
class ReplayCosts {
public:
    explicit ReplayCosts(const Analysis& analysis)
        : m_schedule(analysis.schedule)
        , m_simulator(analysis.simulator)
    {
        for (const StageActivity& activity : m_schedule.stages)
            m_wholeRun += costOf(activity);
    }

    std::int64_t budget() const { return std::max<std::int64_t>(1'000'000, m_wholeRun); }

    Unpriced measure(Finding& finding) const
    {
        Unpriced unpriced{&finding};
        for (const auto& entry : finding.change->stages()) {
            if (const StageActivity* activity = m_schedule.findStage(entry.first)) {
                const std::int64_t besideCost =
                    m_wholeRun / std::ssize(m_schedule.stages) * m_simulator.stagesBeside(entry.first);
                unpriced.touchedMs += activity->wallMs;
                unpriced.replayCost += costOf(*activity) + besideCost;
            }
        }
        for (const GapChange& gap : finding.change->gaps())
            unpriced.touchedMs += finding.change->stages().empty() ? gap.span.durationMs() : 0;
        unpriced.replayCost = std::min(unpriced.replayCost, m_wholeRun);
        return unpriced;
    }

private:
    static std::int64_t costOf(const StageActivity& activity)
    {
        constexpr std::int64_t tasksWorthOfAStage = 100;
        return tasksWorthOfAStage + activity.stage->tasks.size();
    }

    const Schedule& m_schedule;
    const Simulator& m_simulator;
    std::int64_t m_wholeRun = 0;
};

/// Divides among the findings whatever they win together beyond their own wins.
void shareSurplus(const Simulator& simulator, std::span<const Unpriced> findings)
{
    Change together;
    std::int64_t ownMs = 0;
    std::int64_t touchedMs = 0;
    for (const Unpriced& each : findings) {
        together += *each.finding->change;
        ownMs += each.finding->recoverableMs;
        touchedMs += each.touchedMs;
    }
    const std::int64_t surplusMs = std::max<std::int64_t>(0, simulator.recoverableMs(together) - ownMs);
    for (const Unpriced& each : findings)
        each.finding->recoverableMs += scaled(surplusMs, ratioOf(each.touchedMs, touchedMs));
}

/// Of two slow stages side by side, fixing either alone wins nothing. They must not excuse each other.
void priceNeighboursTogether(const Simulator& simulator, std::vector<Unpriced> priced)
{
    std::erase_if(priced,
                  [](const Unpriced& each) { return !each.finding->hasStage() || !each.finding->alsoStages.empty(); });
    // Only a stage's best fix takes part, or one that does nothing would be credited with a share.
    const auto placeOf = [](const Unpriced& each) { return std::pair(each.finding->cause.scale, each.finding->stage); };
    std::ranges::stable_sort(priced, {}, [&](const Unpriced& each) {
        return std::tuple(placeOf(each), -each.finding->recoverableMs, each.finding->precedence);
    });
    priced.erase(
        std::unique(priced.begin(), priced.end(),
                    [&](const Unpriced& first, const Unpriced& second) { return placeOf(first) == placeOf(second); }),
        priced.end());
    std::ranges::stable_sort(priced, {}, [](const Unpriced& each) {
        return std::pair(each.finding->cause.scale, each.finding->span.startMs);
    });
    for (std::size_t first = 0, end = 1; first < priced.size(); first = end++) {
        const Finding& opener = *priced[first].finding;
        TimeMs endMs = opener.span.endMs;
        for (; end < priced.size() && priced[end].finding->cause.scale == opener.cause.scale
             && priced[end].finding->span.startMs < endMs;
             ++end)
            endMs = std::max(endMs, priced[end].finding->span.endMs);
        if (end - first > 1)
            shareSurplus(simulator, std::span(priced).subspan(first, end - first));
    }
}

} // namespace

void priceFindings(const Analysis& analysis, std::vector<Finding>& candidates)
{
    const Simulator& simulator = analysis.simulator;
    const ReplayCosts costs(analysis);
    std::vector<Unpriced> all;
    for (Finding& finding : candidates) {
        if (finding.change && !isKnown(finding.recoverableMs))
            all.push_back(costs.measure(finding));
    }
    if (!simulator.isReliable()) {
        for (const Unpriced& each : all)
            each.finding->affectedMs = (isKnown(each.finding->affectedMs) ? each.finding->affectedMs : each.touchedMs)
                + each.finding->futureMs;
        return;
    }

    // The largest get a replay each. The rest of each cause share one.
    constexpr std::size_t fewestAlone = 4;
    std::ranges::stable_sort(all, std::greater(), &Unpriced::touchedMs);
    std::vector<Unpriced> alone;
    std::map<std::string_view, std::vector<Unpriced>> restByCause;
    std::int64_t spent = 0;
    for (const Unpriced& each : all) {
        each.finding->recoverableMs = 0;
        each.finding->affectedMs = unknown;
        if (alone.size() < fewestAlone || spent + each.replayCost <= costs.budget()) {
            spent += each.replayCost;
            alone.push_back(each);
        } else {
            restByCause[each.finding->cause.name].push_back(each);
        }
    }
    forEachInParallel(alone, static_cast<std::size_t>(spent), [&](const Unpriced& each) {
        each.finding->recoverableMs = simulator.recoverableMs(*each.finding->change);
    });
    priceNeighboursTogether(simulator, std::move(alone));
    for (const auto& entry : restByCause)
        shareSurplus(simulator, entry.second);
    for (const Unpriced& each : all)
        each.finding->recoverableMs += each.finding->futureMs;
}

std::int64_t twiceCoresMs(const Analysis& analysis, const std::vector<StageKey>& stages)
{
    Change change;
    for (const StageKey stage : stages) {
        if (analysis.application->findStage(stage)->hasQueuedTasks())
            return unknown; // a replay has only the tasks that were launched
        change.multiplySlots(stage, 2);
    }
    return analysis.simulator.recoverableMs(change);
}

} // namespace skewscope
