#pragma once

#include "model/analysis/repeats/pass.h"

namespace skewscope {

/// A query, or a job outside any, with the stages that it ran.
struct LoopAction {
    const Query* query = nullptr;
    TimeSpan span;
    TimeMs previousEndMs = 0; ///< of the action before it, from any line; its own start where they overlap
    std::vector<const StageAnalysis*> stages;
    std::vector<const StageAnalysis*> openingStages; ///< just before a query, which list its files or read their schema
};

/// Actions from one line of code with the same operators, none of which needs the result of another.
struct Loop {
    enum class Varying : std::uint8_t {
        Value,   ///< that a filter compares with
        Column,  ///< that the query looks at
        Path,    ///< that it reads
        Rows,    ///< that the driver hands to a write
        Literal, ///< in a column that the query computes
        Hidden,  ///< within the function of an RDD
    };

    Varying varying = Varying::Hidden;
    std::vector<LoopAction> actions;
    int node = unknown; ///< the operator that varies, in the plan of the second action
    /// Where values vary: the conditions that hold them, in the same plan. Nested loops have several.
    Expressions conditions;
    bool rereadsInput = false; ///< each action reads the same rows
    double ownWorkMs = 0;      ///< the task time of all but the first action that one query would still take
    double ownWallMs = 0;      ///< the part of the run that this work took
};

/// Leaves out streams. Linear in the queries and jobs: only a few actions of each line are examined.
std::vector<Loop> loopsOf(const Analysis& analysis, std::size_t fewestActions);

} // namespace skewscope
