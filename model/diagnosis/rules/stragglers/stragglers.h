#pragma once

#include "model/diagnosis/rules/stragglers/failures.h"

// The straggler flow: one ordered classifier for the tasks that took far longer than their peers.
namespace skewscope {

/// A hot key that is NULL counts as HotKey here.
enum class StragglerKind : std::uint8_t {
    HotKey,
    InputSkew,
    RowExplosion,
    ColdStart,
    SlowExecutor,
    GcPressure,
    SlowFetch,
    ExpensiveRows,
    Unexplained
};

/// What a task read, beside what its peers did.
struct Reading {
    Volume own;
    Volume typical;
    bool fromShuffle = false;
    bool isEstimate = false; ///< it never finished, so this is what the other tasks left unread

    /// By the measure that differs more. A difference too small to cost time reads as 1.
    double ratio() const;
};

/// The slow tasks of a stage that share a cause.
struct Straggling {
    StragglerKind kind = StragglerKind::Unexplained;
    std::vector<Row> rows; ///< sorted
    int taskCount = 0;     ///< without retries and speculative copies
    Row lead = 0;          ///< the one that the figures below describe
    std::int64_t leadMs = 0;
    std::int64_t heldMs = 0;               ///< how long they ran after all others had ended
    MetricValues typical = unknownMetrics; ///< the peers' medians, for the metrics that are compared
    Reading reading;

    int explodingNode = unknown;
    bool explodesInJoin = false;
    std::int64_t rowsOut = unknown;
    std::int64_t typicalRowsOut = unknown;

    std::vector<int> slowExecutors; ///< positions in Application::executors
    std::vector<Row> rowsBeside;    ///< all tasks of those executors, or of the lead's
    double slowdown = 1;            ///< of those tasks, for their size
    bool computed = false;          ///< its extra time was CPU time
    bool readsCache = false;
    bool countsBatches = false; ///< Spark counts the records of a cache and of a PySpark RDD by the batch

    int deaths = 0; ///< attempts at the lead's partition that ran out of memory or lost the executor
    int executorsLost = 0;
    /// The stage's further stragglers, which had other causes. The win is that of curing them all.
    struct Other {
        StragglerKind kind = StragglerKind::Unexplained;
        int taskCount = 0;
        double share = 0; ///< of the extra time of all
    };
    std::vector<Other> others;

    std::int64_t remainingMs = unknown; ///< for one that still runs

    bool isOfData() const
    {
        return kind == StragglerKind::HotKey || kind == StragglerKind::InputSkew || kind == StragglerKind::RowExplosion;
    }
};

/// Makes the finding, with its cause, claims and evidence. `failures` are those that the straggler's data led to.
Finding stragglerFinding(const StageCase& stageCase, Straggling straggling, std::optional<Failures> failures,
                         Change change);

} // namespace skewscope
