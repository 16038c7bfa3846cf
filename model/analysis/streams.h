#pragma once

#include "model/core/stream.h"

#include <QString>

#include <memory>
#include <optional>
#include <span>

namespace skewscope {

struct Application;
struct Query;
struct Stage;

/// A stream's batches, and what follows from them.
struct StreamFacts {
    std::shared_ptr<const Stream> stream;
    /// Without progress events, as over REST, the batches are those that its queries and jobs show. Then their
    /// durations leave out the driver's work around the queries, and they have no phases.
    bool hasProgress = true;
    /// Spark does not log it, but starts each batch that is not late on a multiple of it. Unknown where too few
    /// batches did.
    std::int64_t triggerMs = unknown;
    bool hasFailed = false;
    /// The batch after the last, which still runs or was cut off. Its duration is that of its longest query or job.
    std::optional<Batch> unfinished;

    std::span<const Batch> batches() const { return stream->batches; }
    /// Whether the batch began as soon as the one before it had ended.
    bool followsAtOnce(std::size_t position) const;
    /// Whether the last batches ran back to back with equal rows, as under maxOffsetsPerTrigger, and the source does
    /// not tell what they left unread.
    bool isAtItsLimit() const;
};

/// In the order of Application::streams. O(batches + jobs + queries).
std::vector<StreamFacts> streamFactsOf(const Application& application);

/// Whether the run lasts as long as its streams are left running, so that no size of cluster would end it sooner.
/// O(jobs) where it has a stream.
bool ranMostlyStreams(const Application& application);

/// There must be a batch.
double medianOver(std::span<const Batch> batches, std::int64_t Batch::*field);

/// Rows a second over consecutive batches; unknown where the source does not tell the rows.
struct Throughput {
    double arriving = unknown;
    double processed = unknown;
};
Throughput throughputOf(std::span<const Batch> batches);

/// What ran in one batch.
struct BatchWork {
    std::vector<const Query*> queries; ///< the outermost first
    std::vector<const Stage*> stages;
    const Stage* longestStage = nullptr;

    /// That of the longest stage, else the last; unknown where the source has none.
    std::int64_t mainQueryId() const;
};
/// O(jobs + queries).
BatchWork workOfBatch(const Application& application, int stream, std::int64_t batchId);

/// Whether an operator of this name keeps state. A batch's OperatorStates follow the order of these in its plan.
bool keepsState(std::string_view operatorName);

/// Summed over the operators; unknown for a batch without state.
std::int64_t stateRowsOf(const Batch& batch);
std::int64_t stateBytesOf(const Batch& batch);

/// Spark's word: "addBatch".
const char* batchPhaseName(BatchPhase phase);
/// "26 batches, usually of 370 ms, on a trigger of 2 s. …"
QString streamSummary(const StreamFacts& facts);

} // namespace skewscope
