#pragma once

#include "model/core/sharedvector.h"
#include "model/core/types.h"

#include <span>
#include <vector>

namespace skewscope {

struct Setting {
    TextId key{};
    TextId value{};

    bool operator==(const Setting&) const = default;
};

/// Spark's metricType. Average is stored times ten.
enum class PlanMetricType : std::uint8_t { Sum, Size, Timing, NsTiming, Average, Other };

struct PlanMetric {
    std::int64_t idOffset = unknown; ///< Plan::accumulatorId() gives the id
    TextId name{};
    PlanMetricType type = PlanMetricType::Other;

    bool operator==(const PlanMetric&) const = default;
};

struct PlanNode {
    TextId name{};        ///< "SortMergeJoin"
    TextId description{}; ///< Spark's simpleString
    TextId location{};    ///< of a scan, from its metadata
    TextId readSchema{};  ///< likewise, as are the next four
    TextId format{};
    TextId partitionFilters{}; ///< whole, where the description cuts them short: "[]" for none, None where not told
    TextId pushedFilters{};
    TextId dataFilters{};
    int parent = unknown;
    int subtreeEnd = 0; ///< one past its last descendant
    int firstMetric = 0;
    int metricCount = 0;

    bool operator==(const PlanNode&) const = default;
};

/// A physical plan in preorder: node 0 is the root, and a node's first child follows it. Plans can be thousands of
/// operators deep, so walk them with loops. Plans that repeat share their nodes and metrics: see PlanStore.
struct Plan {
    SharedVector<PlanNode> nodes;
    SharedVector<PlanMetric> metrics;
    std::int64_t idBase = 0;

    std::int64_t accumulatorId(const PlanMetric& metric) const { return idBase + metric.idOffset; }
    std::span<const PlanMetric> metricsOf(int node) const
    {
        return std::span(metrics.items()).subspan(nodes[node].firstMetric, nodes[node].metricCount);
    }
    std::vector<int> childrenOf(int node) const;
};

/// A plan as a source tells it: it shares nothing, and each metric's idOffset is its whole accumulator id.
struct WholePlan {
    std::vector<PlanNode> nodes;
    std::vector<PlanMetric> metrics;
};

/// One SQL execution.
struct Query {
    std::int64_t id = unknown;
    std::int64_t rootId = unknown;
    std::int64_t streamingBatchId = unknown;
    int stream = unknown; ///< position in Application::streams
    TextId description{}; ///< for a batch, the stream's name without Spark's UUIDs: see queryTitle()
    TextId callSite{};    ///< "collect at revenue.py:58"; None where a description took its place and no job tells it
    TextId details{};     ///< the call site's stack
    TextId error{};
    TimeMs startMs = unknown;
    TimeMs endMs = unknown;
    SharedVector<Setting> settings;          ///< run-time changes that were in force
    Plan plan;                               ///< the last version; empty where the source has none
    SharedVector<Plan> earlierPlans;         ///< only those that hold a stage's operators which a replan dropped
    SharedVector<Accumulable> driverUpdates; ///< in order of arrival; ids can repeat
};

} // namespace skewscope
