#pragma once

#include "model/plan/operators.h"
#include "model/plan/stageplan.h"

#include <map>

namespace skewscope {

struct Application;
struct Stage;

/// Finds the operators that each stage of one query ran. Shuffles and broadcasts cut a plan into segments, one for
/// each stage, and the SQL metrics that a stage updated say which is its own.
class PlanIndex {
public:
    /// O(n log n) in the size of the query's plans.
    PlanIndex(const Application& application, std::shared_ptr<const Query> query);

    /// Goes on to another query. A plan that shares its storage with a recent one is not indexed again.
    void setQuery(std::shared_ptr<const Query> query);

    /// A huge segment is given only to the first few stages that ran it, which keeps the work linear in the log's size.
    StagePlan place(const Stage& stage);

private:
    struct Version {
        const Plan* plan = nullptr;
        std::vector<OperatorKind> kinds;
        std::vector<int> segmentOf; ///< by its top node; a shuffle belongs to the segment that writes it
        std::vector<std::pair<std::int64_t, int>> segmentsByMetric; ///< by PlanMetric::idOffset
        std::map<int, int> usesOfHugeSegments;
    };
    /// How many signs point to each segment.
    using Votes = std::vector<std::pair<int, int>>;

    Version indexed(const Plan& plan) const;
    Votes votesOfMetrics(const Version& version, const Stage& stage) const;
    Votes votesOfScopes(const Version& version, const Stage& stage) const;
    StagePlan collect(const Version& version, const Votes& votes) const;

    const Application& m_application;
    std::shared_ptr<const Query> m_query;
    std::vector<Version> m_versions; ///< the last one first
    std::vector<Version> m_recent;   ///< of the queries before, the oldest first
};

} // namespace skewscope
