#pragma once

#include "model/core/types.h"

#include <QString>

#include <set>
#include <vector>

namespace skewscope {

class QueryPlan;

/// A query's plan as a tree of boxes, with all that tells little folded away.
struct PlanGraph {
    struct Box {
        enum class Kind : std::uint8_t {
            Operator, ///< with the projections, sorts and shuffles around it
            Chain,    ///< operators in a row, of which none stands out
            Branch,   ///< a cheap input, with all that feeds it
            Inputs,   ///< the cheaper of many inputs
            Reused,   ///< an input that is drawn elsewhere
        };
        Kind kind = Kind::Operator;
        int node = 0;           ///< its operator; of several, the last that the rows pass
        int exchange = unknown; ///< the shuffle, broadcast or subquery through which its rows leave
        int consumer = unknown; ///< the box that reads its rows; unknown for the result
        int frame = 0;
        bool isBeside = false;   ///< a small input, drawn next to its consumer and within the consumer's frame
        std::vector<int> folded; ///< the operators that opening it shows
        int foldedCount = 0;     ///< all operators within it, but its own
        double share = 0;        ///< of the query's task time, for a branch or inputs

        std::int64_t rows = unknown; ///< that leave it
        std::int64_t bytes = unknown;
        bool isMultiplied = false; ///< those rows are the surplus of a marked operator
    };

    /// The boxes that one stage ran. It has several stages after a retry, or around a chain.
    struct Frame {
        std::vector<StageKey> stages; ///< the costliest first; empty where none has run
        double share = 0;
    };

    std::vector<Box> boxes; ///< the result first; each before its inputs, and those from left to right
    std::vector<Frame> frames;
    std::vector<int> boxOf; ///< for each node of the plan
    std::int64_t mostRows = 0;

    /// Whether a node has a box of its own.
    bool shows(int node) const
    {
        return boxes[boxOf[node]].node == node && boxes[boxOf[node]].kind == Box::Kind::Operator;
    }
};

/// Folds as little as leaves about a dozen boxes, and a layout of at most `widest` pixels where that can be had. Marked
/// and opened operators keep boxes of their own. O(n log n).
PlanGraph foldPlan(const QueryPlan& plan, const std::set<int>& opened = {}, double widest = 2000);
/// With a box for each listed operator.
PlanGraph wholePlan(const QueryPlan& plan);

struct BoxWords {
    QString title;    ///< "Sort-merge join on cs_item_sk", "5 broadcast joins"
    QString subtitle; ///< "keeps 1 row in 174 · inner join"
    QString edge;     ///< "28.6 M rows · 1.2 GiB"
};
/// It searches the plan, so ask only for the boxes that are in sight.
BoxWords wordsOf(const QueryPlan& plan, const PlanGraph& graph, int box);

} // namespace skewscope
