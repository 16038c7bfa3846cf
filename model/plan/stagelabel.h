#pragma once

#include "model/plan/stageplan.h"

#include <array>
#include <map>
#include <tuple>

namespace skewscope {

struct Application;
struct RddInfo;
struct Stage;

/// Names stages from their operators, or else from the scopes of their RDDs. What repeats, as in a stream's batches, is
/// worked out once. For one thread.
class StageLabeller {
public:
    explicit StageLabeller(const Application& application)
        : m_application(application)
    {
    }

    StageLabel labelOf(const Stage& stage, const StagePlan& plan);

private:
    StageLabel labelOfOperators(const Stage& stage, const StagePlan& plan);
    QString placeOf(const Stage& stage, const Query* query);

    const Application& m_application;
    /// By the plan's shared nodes, the first and the number of those that ran, and whether they wrote no shuffle.
    std::map<std::tuple<const PlanNode*, int, std::size_t, bool>, StageLabel> m_labelsByOperators;
    std::map<std::array<TextId, 4>, QString> m_placesByCallSite;
};

/// The last of a stage's RDDs that reads a shuffle other than Spark SQL's, or null.
const RddInfo* shuffledRddOf(const Application& application, const Stage& stage);
/// The call that made that shuffle: "groupByKey", "leftOuterJoin". May be empty.
QString shufflingCallOf(const Application& application, const Stage& stage);

/// Whether the stage hands rows to Python workers.
bool runsPython(const Application& application, const Stage& stage, const StagePlan& plan);

/// Whether Spark ran the stage itself, to list the files of a table with many folders.
bool listsFiles(const Application& application, const Stage& stage);

} // namespace skewscope
