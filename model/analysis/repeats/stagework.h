#pragma once

#include "model/analysis/analysis.h"

// Facts about single stages that the search for needless work rests on.
namespace skewscope {

/// Whether the stage is known to have left out some of its partitions, as take() and show() do.
bool skipsPartitions(const Stage& stage);
/// Whether the stage ran to its end over all of its partitions, outside any stream.
bool isWholeBatchStage(const Application& application, const StageAnalysis& stage);

/// From launch to finish, summed over the stage's tasks.
double taskMsOf(const Analysis& analysis, const StageAnalysis& stage);
/// The same without the warm-up of the first task on each slot.
double steadyMsOf(const Analysis& analysis, const StageAnalysis& stage);

/// The first metric of a node that starts with one of the names, as the stage or the driver reported it; else unknown.
std::int64_t nodeMetricOf(const Application& application, const StageAnalysis& stage, int node,
                          std::initializer_list<std::string_view> names);

/// Whether MLlib or GraphX asked for the stage, and so made its RDDs.
bool isOfAlgorithmLibrary(const Application& application, const Stage& stage);

/// Whether Delta Lake ran the stage to read a table's log, or the files that a MERGE, UPDATE or OPTIMIZE rewrites. The
/// user cannot change that code.
bool isDeltasOwnWork(const Application& application, const StageAnalysis& stage);

/// The RDD that a stage starts from, or null.
const RddInfo* firstRddOf(const Stage& stage);

/// A persisted RDD that a stage found already computed.
struct CacheRead {
    const RddInfo* rdd = nullptr; ///< the last such RDD of the stage; null where it has none
    const StageAnalysis* filler = nullptr;
};
/// One for each of Analysis::stages. O(RDDs).
std::vector<CacheRead> cacheReadsOf(const Analysis& analysis);

/// The memory in which the executors that were there at a time could cache. Unknown where the source does not tell.
std::int64_t cacheCapacityBytes(const Application& application, TimeMs timeMs);

} // namespace skewscope
