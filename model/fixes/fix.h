#pragma once

#include <QList>
#include <QStringList>

#include <optional>

namespace skewscope {

enum class FixKind : std::uint8_t {
    EnableAqe,
    TuneAqe,
    Broadcast,
    SplitNulls,
    Salt,
    Rebalance,
    SplitInput,
    DedupeKeys,
    InspectRows,
    Speculate,
    AddMemory,
    MorePartitions,
    FewerPartitions,
    FixFailure,
    SemiJoin,
};

/// The JSON word: "split-nulls".
const char* fixName(FixKind kind);

/// Whichever operator needed the shuffle.
enum class ShuffleOperator : std::uint8_t { Join, Aggregate, Window, Sort, Repartition, Rdd };
enum class JoinType : std::uint8_t { Inner, Cross, LeftOuter, RightOuter, FullOuter, LeftSemi, LeftAnti };
enum class JoinSide : std::uint8_t { Left, Right };

/// One input of the operator. Names carry no #ids and no quotes.
struct FixInput {
    QString table;               ///< empty where the plan shows no single source
    QStringList keys;            ///< columns, or SQL expressions over them
    QStringList otherColumns;    ///< those that the plan shows
    std::int64_t sizeBytes = -1; ///< in memory
};

/// What the diagnosis knows of a stage, for filling in a fix. What does not apply stays empty or negative.
struct FixRequest {
    FixKind kind = FixKind::Salt;
    std::optional<ShuffleOperator> shuffleOperator;
    FixInput left; ///< the only input of an operator that is no join
    FixInput right;
    JoinType joinType = JoinType::Inner;
    QString joinCondition; ///< beyond the equal keys, as SQL
    JoinSide hotSide = JoinSide::Left;
    JoinSide broadcastSide = JoinSide::Right;
    QStringList hotKey;       ///< the likeliest value, one SQL literal for each key column
    QStringList functions;    ///< an aggregate's or a window's calls, as SQL: "sum(amount)"
    QStringList orderColumns; ///< a window's or a sort's, as SQL: "ts DESC"
    int saltCount = -1;
    int partitionCount = -1;                     ///< the count to move to
    int slowPartition = -1;                      ///< the task whose rows to inspect
    QList<std::pair<QString, QString>> settings; ///< to apply, alone or before the fix's code
    QString subject;                             ///< the file, partition, executor or exception in question
};

struct Fix {
    FixKind kind = FixKind::Salt;
    QString title;  ///< "Join the NULLs separately"
    QString advice; ///< a sentence or two
    bool changesResult = false;
    // Each is empty where the fix has no code in that language.
    QString pyspark;
    QString scala;
    QString sql;
    QString confirmQuery; ///< the top 20 keys by count
};

Fix writeFix(const FixRequest& request);

} // namespace skewscope
