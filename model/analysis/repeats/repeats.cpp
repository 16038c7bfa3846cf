#include "model/analysis/repeats/repeats.h"

#include <map>
#include <numeric>
#include <unordered_map>

namespace skewscope {
namespace {

/// Reading a cache would take as long as an action of less task time than this.
constexpr double leastActionMs = 200;
constexpr std::size_t mostPassesCompared = 8;

std::size_t positionIn(const Analysis& analysis, const StageAnalysis* stage)
{
    const auto keyOf = [](const auto& each) { return each->stage->key; };
    return static_cast<std::size_t>(std::ranges::lower_bound(analysis.stages, stage->stage->key, {}, keyOf)
                                    - analysis.stages.begin());
}

/// The stages that are worth comparing. A cheap one counts if its query is not, since its feeders may be costly.
std::vector<bool> candidatesOf(const Analysis& analysis, const std::vector<StageKey>& ignored)
{
    std::unordered_map<std::int64_t, double> msByQuery;
    for (const StageActivity& activity : analysis.schedule.stages)
        msByQuery[activity.stage->queryId] += static_cast<double>(activity.taskMs);
    std::vector<bool> isCandidate;
    for (const auto& facts : analysis.stages) {
        const Stage& stage = *facts->stage;
        const double actionMs = facts->plan.plan ? msByQuery[stage.queryId] : taskMsOf(analysis, *facts);
        isCandidate.push_back(actionMs >= leastActionMs && !std::ranges::binary_search(ignored, stage.key)
                              && isWholeBatchStage(*analysis.application, *facts)
                              && !isDeltasOwnWork(*analysis.application, *facts));
    }
    return isCandidate;
}

/// For each stage, the positions of the earlier ones whose shuffles it reads. Under AQE a parent is a skipped twin of
/// the stage that ran, with the same last RDD. The REST API names no parents, so there the plan has to tell.
std::vector<std::vector<std::size_t>> feedersOf(const Analysis& analysis, const std::vector<bool>& isCandidate)
{
    std::unordered_map<int, std::size_t> writers;
    std::map<std::pair<const Plan*, int>, std::size_t> writersOfExchanges;
    std::vector<std::vector<std::size_t>> feeders(analysis.stages.size());
    for (std::size_t position = 0; position < analysis.stages.size(); ++position) {
        const Stage& stage = *analysis.stages[position]->stage;
        for (const int parentId : stage.parentIds) {
            const Stage* parent = analysis.application->findStage({parentId, 0});
            if (const auto writer = parent ? writers.find(lastRddOf(*parent)) : writers.end(); writer != writers.end())
                feeders[position].push_back(writer->second);
        }
        if (!isCandidate[position] || stage.rdds.empty())
            continue;
        writers[lastRddOf(stage)] = position;
        if (stage.rdds.front().name != TextId::None || !stage.parentIds.empty())
            continue;
        const StagePlan& plan = analysis.stages[position]->plan;
        for (const int exchange : plan.readExchanges) {
            if (const auto writer = writersOfExchanges.find({plan.plan, exchange}); writer != writersOfExchanges.end())
                feeders[position].push_back(writer->second);
        }
        if (isKnown(plan.writtenExchange))
            writersOfExchanges[{plan.plan, plan.writtenExchange}] = position;
    }
    return feeders;
}

class RepeatFinder {
public:
    RepeatFinder(const Analysis& analysis, std::vector<bool> isCandidate)
        : m_analysis(analysis)
        , m_isCandidate(std::move(isCandidate))
        , m_cacheReads(cacheReadsOf(analysis))
        , m_feeders(feedersOf(analysis, m_isCandidate))
        , m_feedersMs(analysis.stages.size())
        , m_unreadCounts(analysis.stages.size())
        , m_leaders(analysis.stages.size())
    {
        std::iota(m_leaders.begin(), m_leaders.end(), 0);
        for (const std::vector<std::size_t>& feeders : m_feeders) {
            for (const std::size_t feeder : feeders)
                ++m_unreadCounts[feeder];
        }
    }

    std::vector<RepeatGroup> find()
    {
        m_repeats = rddRepeatsOf(m_analysis, m_isCandidate, m_cacheReads);
        for (std::size_t position = 0; position < m_isCandidate.size(); ++position) {
            if (m_isCandidate[position])
                comparePasses(position);
        }
        std::ranges::stable_sort(m_repeats, {}, [](const Repeat& repeat) { return repeat.stage->stage->key; });
        for (const Repeat& repeat : m_repeats)
            unite(positionIn(m_analysis, repeat.stage), positionIn(m_analysis, repeat.earlier));
        const std::vector<double> shares = needlessShares();

        std::map<std::size_t, RepeatGroup> groups;
        for (const Repeat& repeat : m_repeats)
            groups[leaderOf(positionIn(m_analysis, repeat.stage))].repeats.push_back(repeat);
        for (std::size_t position = 0; position < shares.size(); ++position) {
            if (shares[position] > 0)
                groups[leaderOf(position)].feeders.push_back({m_analysis.stages[position].get(), shares[position]});
        }
        std::vector<RepeatGroup> found;
        found.reserve(groups.size());
        for (auto& entry : groups)
            found.push_back(std::move(entry.second));
        return found;
    }

private:
    void comparePasses(std::size_t position)
    {
        const StageAnalysis& stage = *m_analysis.stages[position];
        std::vector<Pass> passes = passesOf(m_analysis, stage, m_cacheReads[position]);
        // Which branch of a union reads which shuffle, the stages do not tell.
        const std::size_t shuffleCount =
            stage.stage->parentIds.empty() ? stage.plan.readExchanges.size() : stage.stage->parentIds.size();
        const bool knowsShuffles = passes.size() == 1 && m_feeders[position].size() == shuffleCount
            && std::ranges::all_of(m_feeders[position], [&](std::size_t feeder) { return m_written.contains(feeder); });
        for (const std::size_t feeder : m_feeders[position]) {
            m_feedersMs[position] += m_feedersMs[feeder] + steadyMsOf(m_analysis, *m_analysis.stages[feeder]);
            if (knowsShuffles && passes.front().sourceKind == SourceKind::Shuffle) {
                for (const Pass& written : m_written[feeder])
                    passes.front().inherit(written);
            }
        }
        for (const std::size_t feeder : m_feeders[position]) {
            if (--m_unreadCounts[feeder] == 0)
                m_written.erase(feeder);
        }
        const auto isUnknown = [](const Pass& pass) { return pass.source == 0; };
        if (m_unreadCounts[position] > 0 && !passes.empty() && std::ranges::none_of(passes, isUnknown))
            m_written[position] = passes;
        for (Pass& pass : passes) {
            if (!isUnknown(pass))
                compare(std::move(pass), position);
        }
    }

    void compare(Pass pass, std::size_t position)
    {
        std::vector<Pass>& known = m_passesBySource[pass.source];
        std::optional<Repeat> best;
        for (const Pass& earlier : known) {
            std::optional<Overlap> overlap = overlapOf(earlier, pass);
            // To read a cache or a shuffle again costs no more than to read another cache.
            const bool isStored = pass.sourceKind == SourceKind::Cache || pass.sourceKind == SourceKind::Shuffle;
            if (!overlap || (isStored && !overlap->goesBeyondReading))
                continue;
            if (pass.sourceKind == SourceKind::Cache)
                overlap->ms -= std::exchange(overlap->readMs, 0);
            const std::size_t earlierPosition = positionIn(m_analysis, earlier.stage);
            const bool hasOwnFeeders =
                pass.sourceKind == SourceKind::Shuffle && m_feeders[earlierPosition] != m_feeders[position];
            const double feedersMs = hasOwnFeeders ? std::min(m_feedersMs[position], m_feedersMs[earlierPosition]) : 0;
            if (!best || overlap->ms + feedersMs > best->overlap.ms + best->feedersMs)
                best = {
                    Repeat::Sign::SamePlan, pass.stage, earlier.stage, pass.sourceKind, pass.source, *overlap, nullptr,
                    pass.sourceNode,        feedersMs};
        }
        if (best)
            m_repeats.push_back(*best);
        // The first pass stays, as the one that all later ones are likeliest to repeat.
        const auto isTwin = [&](const Pass& other) {
            return std::ranges::equal(other.steps, pass.steps, {}, &PassStep::fingerprint, &PassStep::fingerprint);
        };
        if (known.size() > 1 && isTwin(known.back()))
            known.pop_back();
        else if (known.size() == mostPassesCompared)
            known.erase(known.begin() + 1);
        known.push_back(std::move(pass));
    }

    /// For each stage, the share of it that need not have run, since all its readers are repeats or feed only those.
    std::vector<double> needlessShares()
    {
        const std::size_t count = m_feeders.size();
        std::vector<double> ofInputs(count);
        for (const Repeat& repeat : m_repeats) {
            if (const std::size_t position = positionIn(m_analysis, repeat.stage); repeat.feedersMs > 0)
                ofInputs[position] = repeat.feedersMs / m_feedersMs[position];
        }
        constexpr double unread = 2;
        std::vector<double> shares(count, unread);
        for (std::size_t position = count; position-- > 0;) {
            if (shares[position] > 1)
                shares[position] = 0;
            for (const std::size_t feeder : m_feeders[position])
                shares[feeder] = std::min(shares[feeder], std::max(shares[position], ofInputs[position]));
        }
        for (std::size_t position = 0; position < count; ++position) {
            for (const std::size_t feeder : m_feeders[position]) {
                if (shares[feeder] > 0)
                    unite(feeder, position);
            }
        }
        return shares;
    }

    std::size_t leaderOf(std::size_t position)
    {
        while (m_leaders[position] != position)
            position = std::exchange(m_leaders[position], m_leaders[m_leaders[position]]);
        return position;
    }

    void unite(std::size_t first, std::size_t second)
    {
        const std::size_t one = leaderOf(first);
        const std::size_t other = leaderOf(second);
        m_leaders[std::max(one, other)] = std::min(one, other);
    }

    const Analysis& m_analysis;
    // These have an entry for each stage.
    const std::vector<bool> m_isCandidate;
    const std::vector<CacheRead> m_cacheReads;
    const std::vector<std::vector<std::size_t>> m_feeders;
    std::vector<double> m_feedersMs;
    std::vector<int> m_unreadCounts;    ///< the readers of its shuffle that are still to come
    std::vector<std::size_t> m_leaders; ///< a union-find forest

    std::unordered_map<std::size_t, std::vector<Pass>> m_written; ///< of the stages that have readers to come
    std::unordered_map<Fingerprint, std::vector<Pass>> m_passesBySource;
    std::vector<Repeat> m_repeats;
};

} // namespace

std::vector<RepeatGroup> repeatsOf(const Analysis& analysis, const std::vector<StageKey>& ignored)
{
    std::vector<bool> isCandidate = candidatesOf(analysis, ignored);
    if (std::ranges::count(isCandidate, true) == 0)
        return {};
    return RepeatFinder(analysis, std::move(isCandidate)).find();
}

} // namespace skewscope
