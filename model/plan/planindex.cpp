#include "model/plan/planindex.h"

#include "model/core/application.h"
#include "model/core/sorted.h"

namespace skewscope {
namespace {

using Kind = OperatorKind;

void vote(std::vector<std::pair<int, int>>& votes, int segment)
{
    const auto found = std::ranges::find(votes, segment, &std::pair<int, int>::first);
    if (found == votes.end())
        votes.emplace_back(segment, 1);
    else
        ++found->second;
}

std::pair<int, int> winnerOf(const std::vector<std::pair<int, int>>& votes)
{
    return votes.empty() ? std::pair(unknown, 0) : *std::ranges::max_element(votes, {}, &std::pair<int, int>::second);
}

} // namespace

PlanIndex::PlanIndex(const Application& application, std::shared_ptr<const Query> query)
    : m_application(application)
{
    setQuery(std::move(query));
}

void PlanIndex::setQuery(std::shared_ptr<const Query> query)
{
    constexpr std::size_t mostRecent = 16;
    if (m_recent.size() == mostRecent)
        m_recent.erase(m_recent.begin());
    if (!m_versions.empty())
        m_recent.push_back(std::move(m_versions.front()));
    m_versions.clear();
    m_query = std::move(query);

    const Plan& last = m_query->plan;
    const auto twin = std::ranges::find_if(m_recent, [&](const Version& version) {
        return version.plan->nodes.data() == last.nodes.data() && version.plan->metrics.data() == last.metrics.data();
    });
    if (twin == m_recent.end()) {
        m_versions.push_back(indexed(last));
    } else {
        Version& version = m_versions.emplace_back(std::move(*twin));
        m_recent.erase(twin);
        version.plan = &last;
        version.usesOfHugeSegments.clear();
    }
    for (const Plan& plan : m_query->earlierPlans)
        m_versions.push_back(indexed(plan));
}

PlanIndex::Version PlanIndex::indexed(const Plan& plan) const
{
    const PlanReader reader(plan, m_application.text);
    Version version{.plan = &plan};
    version.kinds.reserve(plan.nodes.size());
    version.segmentOf.reserve(plan.nodes.size());
    version.segmentsByMetric.reserve(plan.metrics.size());
    for (int node = 0; node < std::ssize(plan.nodes); ++node) {
        const Kind kind = version.kinds.emplace_back(reader.kind(node));
        const int parent = plan.nodes[node].parent;
        const bool startsSegment = !isKnown(parent) || kind == Kind::Shuffle || kind == Kind::Broadcast
            || version.kinds[parent] == Kind::CacheScan;
        version.segmentOf.push_back(startsSegment ? node : version.segmentOf[parent]);

        for (const PlanMetric& metric : plan.metricsOf(node)) {
            const bool ofReader = startsSegment && isKnown(parent) && (kind == Kind::Shuffle || kind == Kind::Broadcast)
                && isReadersMetric(m_application.text.view(metric.name));
            version.segmentsByMetric.emplace_back(metric.idOffset, version.segmentOf[ofReader ? parent : node]);
        }
    }
    std::ranges::sort(version.segmentsByMetric);
    return version;
}

PlanIndex::Votes PlanIndex::votesOfMetrics(const Version& version, const Stage& stage) const
{
    Votes votes;
    const auto count = [&](const std::vector<Accumulable>& accumulables) {
        for (const Accumulable& accumulable : accumulables) {
            const std::int64_t idOffset = std::max<std::int64_t>(accumulable.id, unknown) - version.plan->idBase;
            for (const auto& owner :
                 equalRange(version.segmentsByMetric, idOffset, &std::pair<std::int64_t, int>::first))
                vote(votes, owner.second);
        }
    };
    count(stage.accumulables);
    for (auto sample = stage.samples.begin(); votes.empty() && sample != stage.samples.end(); ++sample)
        count(sample->accumulables);
    return votes;
}

/// For a stage in which no task has succeeded yet. Its RDDs are named after the operators that made them.
PlanIndex::Votes PlanIndex::votesOfScopes(const Version& version, const Stage& stage) const
{
    const Plan& plan = *version.plan;
    Votes votes;
    std::vector<std::pair<TextId, int>> counted;
    for (int node = 0; node < std::ssize(plan.nodes); ++node) {
        const std::string_view name = m_application.text.view(plan.nodes[node].name);
        const auto isNamedSo = [&](const RddInfo& rdd) { return m_application.text.view(rdd.scope) == name; };
        const std::pair sign(plan.nodes[node].name, version.segmentOf[node]);
        if (version.kinds[node] == Kind::Shuffle || std::ranges::none_of(stage.rdds, isNamedSo)
            || std::ranges::find(counted, sign) != counted.end())
            continue;
        counted.push_back(sign);
        vote(votes, sign.second);
    }
    const int most = winnerOf(votes).second;
    return std::ranges::count(votes, most, &std::pair<int, int>::second) == 1 ? Votes{winnerOf(votes)} : Votes();
}

StagePlan PlanIndex::place(const Stage& stage)
{
    Version* best = nullptr;
    Votes bestVotes;
    for (Version& version : m_versions) {
        if (Votes votes = votesOfMetrics(version, stage); winnerOf(votes).second > winnerOf(bestVotes).second) {
            best = &version;
            bestVotes = std::move(votes);
        }
    }
    if (!best && stage.status != StageStatus::Complete) {
        best = &m_versions.front();
        bestVotes = votesOfScopes(*best, stage);
    }
    if (bestVotes.empty())
        return {.query = m_query};

    constexpr std::size_t hugeNodeCount = 500;
    constexpr int mostUses = 8;
    const int segment = winnerOf(bestVotes).first;
    const auto uses = best->usesOfHugeSegments.find(segment);
    if (uses != best->usesOfHugeSegments.end() && uses->second == mostUses)
        return {.query = m_query};
    StagePlan plan = collect(*best, bestVotes);
    if (plan.nodes.size() > hugeNodeCount)
        ++best->usesOfHugeSegments[segment];
    return plan;
}

StagePlan PlanIndex::collect(const Version& version, const Votes& votes) const
{
    const std::vector<PlanNode>& nodes = version.plan->nodes;
    // The plan of a cached table runs within the stage that first reads it.
    const auto fillsCache = [&](int segment) {
        const int scan = nodes[segment].parent;
        const auto hasVotes = [&](int other) {
            return std::ranges::count(votes, other, &std::pair<int, int>::first) > 0;
        };
        return isKnown(scan) && version.kinds[scan] == Kind::CacheScan && version.kinds[segment] != Kind::Shuffle
            && hasVotes(segment) && hasVotes(version.segmentOf[scan]);
    };
    int top = winnerOf(votes).first;
    while (fillsCache(top))
        top = version.segmentOf[nodes[top].parent];

    StagePlan result{.query = m_query, .plan = version.plan};
    constexpr int usualNodes = 16;
    result.nodes.edit().reserve(static_cast<std::size_t>(std::min(nodes[top].subtreeEnd - top, usualNodes)));
    result.nodes.push_back(top);
    if (version.kinds[top] == Kind::Shuffle)
        result.writtenExchange = top;
    for (int node = top + 1; node < nodes[top].subtreeEnd; ++node) {
        const Kind kind = version.kinds[node];
        const bool isBoundary = version.segmentOf[node] == node && !fillsCache(node);
        if (!isBoundary || kind == Kind::Shuffle || kind == Kind::Broadcast)
            result.nodes.push_back(node);
        if (kind == Kind::Shuffle)
            result.readExchanges.push_back(node);
        if (isBoundary)
            node = nodes[node].subtreeEnd - 1;
    }
    return result;
}

} // namespace skewscope
