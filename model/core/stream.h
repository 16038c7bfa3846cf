#pragma once

#include "model/core/sharedvector.h"
#include "model/core/types.h"

#include <array>
#include <vector>

namespace skewscope {

/// The parts of a progress event's durationMs, in the order in which a batch goes through them.
enum class BatchPhase : std::uint8_t { LatestOffset, WalCommit, GetBatch, QueryPlanning, AddBatch, CommitOffsets };
inline constexpr std::size_t batchPhaseCount = static_cast<std::size_t>(BatchPhase::CommitOffsets) + 1;

struct BatchPhases {
    std::array<int, batchPhaseCount> ms{};

    int& operator[](BatchPhase phase) { return ms[static_cast<std::size_t>(phase)]; }
    int operator[](BatchPhase phase) const { return ms[static_cast<std::size_t>(phase)]; }
};

/// What one stateful operator held after a batch.
struct OperatorState {
    TextId name{}; ///< "dedupe"; logged since Spark 3.2, like removedRows and commitMs
    std::int64_t totalRows = unknown;
    std::int64_t updatedRows = unknown;
    std::int64_t removedRows = unknown;
    std::int64_t memoryBytes = unknown;
    std::int64_t commitMs = unknown; ///< summed over its partitions
};

/// A micro-batch that has ended, as its progress event tells it.
struct Batch {
    std::int64_t id = unknown;
    TimeMs startMs = unknown; ///< always known, like the duration
    std::int64_t durationMs = 0;
    BatchPhases phases;
    std::int64_t inputRows = unknown; ///< this and the next three are sums over the sources
    double inputRowsPerSecond = unknown;
    double processedRowsPerSecond = unknown;
    std::int64_t backlog = unknown; ///< offsets or files still to read, where the source tells, as Kafka does
    bool hasWatermark = false;
    SharedVector<OperatorState> state;
};

/// A Structured Streaming query. Restarts from one checkpoint are one stream. Spark does not log the trigger.
struct Stream {
    TextId id{};
    TextId name{}; ///< None where the user gave it none
    TimeMs startMs = unknown;
    TimeMs endMs = unknown; ///< the latest time known when it stopped; unknown while it runs
    TextId error{};
    std::vector<TextId> sources; ///< their descriptions
    TextId sink{};
    std::vector<Batch> batches; ///< oldest first; empty over REST, which has no progress events
};

} // namespace skewscope
