#pragma once

#include "model/core/operatorkind.h"
#include "model/import/rest/plantext.h"
#include "model/import/rest/replies.h"
#include "model/import/rest/shownmetric.h"

#include <map>

namespace skewscope::rest {

/// A query's operators as the API gives them: a graph, in which a reused exchange has several parents.
struct QueryGraph {
    struct Metric {
        std::string_view name;
        std::int64_t accumulatorId = 0;
        ShownMetric shown;
    };
    struct Node {
        std::string_view name;
        OperatorKind kind = OperatorKind::Other;
        PrintedOperator printed; ///< empty where the plan's text lacks it
        std::vector<Metric> metrics;
        std::vector<int> children;
        std::vector<int> parents;
        int segment = unknown; ///< the top node of the operators that run in one stage with it

        bool isExchange() const { return kind == OperatorKind::Shuffle || kind == OperatorKind::Broadcast; }
    };

    /// Borrows names from the reply.
    explicit QueryGraph(const QueryReply& reply);

    /// Gives its accumulator id.
    std::int64_t addMetric(int node, std::string_view name, ShownMetric shown);
    /// The segment whose stage updates the metric. Unknown where several read the exchange.
    int segmentOf(const Node& node, const Metric& metric) const;

    std::vector<Node> nodes; ///< the root first

private:
    std::int64_t m_nextAccumulatorId;
};

/// Spark 3 starts shuffles in the order of AQE's numbers, and Spark 4 on several threads.
enum class ShuffleStarts : std::uint8_t { InOrder, Racing };

/// The stage id that ran each segment, where that can be told.
std::map<int, int> placeStagesInPlan(const QueryGraph& graph, const std::vector<const Stage*>& stages,
                                     ShuffleStarts starts);

} // namespace skewscope::rest
