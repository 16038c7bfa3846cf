#pragma once

#include "model/core/types.h"
#include "model/diagnosis/fixes/fix.h"
#include "model/plan/join.h"

#include <QStringList>

#include <optional>

namespace skewscope {

/// One input of the operator. Names carry no #ids and no quotes.
struct FixInput {
    QString table;                    ///< empty where the plan shows no single source
    QStringList keys;                 ///< columns, or SQL over them; none where the plan's cannot be written as SQL
    QStringList otherColumns;         ///< those that the plan shows
    std::int64_t sizeBytes = unknown; ///< in memory
    QString keyTable;                 ///< of several sources, the one that has the keys
    QStringList mapColumns;           ///< which Spark refuses to hash
};

/// Whichever operator needed the shuffle.
enum class ShuffleOperator : std::uint8_t { Join, Aggregate, Window, Sort, Repartition, Rdd };

/// What the diagnosis knows of an operator, for rewriting it. What does not apply stays empty or unknown.
struct FixRequest {
    bool isSpark2 = false;
    std::optional<ShuffleOperator> shuffleOperator;
    FixInput left; ///< the only input of an operator that is no join
    FixInput right;
    JoinType joinType = JoinType::Inner;
    bool isNullSafe = false;                          ///< the keys are compared with <=>
    std::optional<QString> joinCondition = QString(); ///< beyond the keys; nothing where it cannot be written as SQL
    JoinSide hotSide = JoinSide::Left;
    JoinSide smallSide = JoinSide::Right; ///< the one to broadcast, or to rid of duplicates
    QStringList hotKey;                   ///< the likeliest value, one SQL literal for each key column
    QStringList functions;                ///< an aggregate's or a window's calls, as SQL: "sum(amount)"
    QStringList frames;       ///< for each of a window's calls: " ROWS BETWEEN …", or empty for the default
    QStringList orderColumns; ///< a window's or a sort's, as SQL: "ts DESC"
    int saltCount = unknown;
    bool callsGroupFunction = false; ///< the aggregate is the user's function of whole groups
    QString rddCall;                 ///< the call that shuffled an RDD: "groupByKey"
};

// Each gives advice without code where the request does not tell enough of the operator.
Fix saltFix(const FixRequest& request);
Fix splitNullsFix(const FixRequest& request);
Fix broadcastFix(const FixRequest& request);
Fix rebalanceFix(const FixRequest& request);
Fix dedupeKeysFix(const FixRequest& request);
Fix semiJoinFix(const FixRequest& request);

} // namespace skewscope
