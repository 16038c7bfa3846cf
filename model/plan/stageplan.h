#pragma once

#include "model/core/query.h"

#include <QString>

#include <memory>

namespace skewscope {

/// The part of a query's plan that one stage ran. Nodes are positions in plan->nodes.
struct StagePlan {
    std::shared_ptr<const Query> query; ///< null for an RDD job
    const Plan* plan = nullptr;         ///< one of the query's; null where the stage cannot be placed in any
    SharedVector<int> nodes;            ///< in preorder, with the exchanges that it writes and reads
    SharedVector<int> readExchanges;    ///< the shuffles that feed it, left to right
    int writtenExchange = unknown;
};

/// What a stage does, in words.
struct StageLabel {
    QString title;    ///< "Left join on user_id", "Scan events"; never empty
    QString subtitle; ///< "events LEFT JOIN users ON user_id"; may be empty
    QString callSite; ///< "revenue.py:58"; may be empty
    /// Equal for stages that do the same work, in this run or another: operators, keys and tables, but no ids,
    /// literals or partition counts.
    std::uint64_t shape = 0;

    bool operator==(const StageLabel&) const = default;
};

} // namespace skewscope
