#pragma once

#include "model/analysis/autosplit.h"
#include "model/analysis/scheduler.h"
#include "model/analysis/timespans.h"

namespace skewscope {

class Cluster;
struct Application;
struct Schedule;
struct Stage;

/// Dynamic allocation doubles its requests each second, and a cluster takes some seconds more to start executors.
inline constexpr double rampUpMs = 20'000;
/// The default of spark.dynamicAllocation.executorIdleTimeout.
inline constexpr std::int64_t idleTimeoutMs = 60'000;

/// A clock that stands still in the gaps. Replays run on it, so a gap keeps its length whatever the tasks do.
class BusyClock {
public:
    /// It runs on through the gaps that touch one of the pauses.
    explicit BusyClock(const Schedule& schedule, const TimeSpans& pauses = {});

    std::int64_t gapMsIn(TimeSpan span) const { return gapMsBefore(span.endMs) - gapMsBefore(span.startMs); }
    std::int64_t busyMsIn(TimeSpan span) const { return span.durationMs() - gapMsIn(span); }

private:
    std::int64_t gapMsBefore(TimeMs timeMs) const;

    TimeSpans m_gaps;
    std::vector<std::int64_t> m_sumsMs; ///< of the gaps before each
};

/// Stages that overlapped in time, or came from threads that worked side by side. The driver waited for all that came
/// before, so a block can be replayed on its own.
struct ReplayBlock {
    std::size_t first = 0; ///< its stages, in RunModel::stages
    std::size_t count = 0;
    std::vector<CoreStep> cores;
    double realMs = 0;
    double plainMs = 0;       ///< the replay with no change
    std::int64_t pauseMs = 0; ///< until the next block
    /// Under a higher limit, dynamic allocation would get its further executors this much later, and a second later for
    /// each doubling. Nothing where it would still hold them from an earlier block.
    std::optional<double> growthDelayMs;
    double sampleWeight = 1; ///< how many blocks it stands for when all are replayed; 0 where others stand for it
};

/// A run in the form in which it is replayed. Borrows from the application.
struct RunModel {
    RunModel(const Application& application, const Cluster& cluster, const Schedule& schedule);
    RunModel(const RunModel&) = delete;
    RunModel& operator=(const RunModel&) = delete;

    struct Origin {
        const Stage* stage = nullptr;
        std::size_t block = 0;
        std::vector<std::int64_t> taskSumsMs; ///< what its TaskQueue lists
        std::optional<AutoSplit> split;
    };

    BusyClock clock;
    TimeSpan span;
    std::int64_t heldCoreMs = unknown;
    std::int64_t withoutCoresMs = 0; ///< before the first executor
    std::int64_t unknownMs = 0;      ///< for which the source lacks events
    double missedMs = 0;             ///< by the plain replays
    int cores = unknown;
    int reachableCores = unknown;
    bool isDynamic = false;

    std::vector<QueuedStage> stages; ///< in order of submission
    std::vector<Origin> origins;     ///< of each of those
    std::vector<ReplayBlock> blocks;
    std::vector<std::pair<StageKey, std::size_t>> positions; ///< in stages, sorted

    std::span<const QueuedStage> stagesOf(const ReplayBlock& block) const
    {
        return std::span(stages).subspan(block.first, block.count);
    }
};

/// The running sums that a TaskQueue lists, with the given times in place of the real ones.
std::vector<std::int64_t> taskSumsMs(const Stage& stage, TimeMs nowMs, std::span<const std::int64_t> msByRow = {});

} // namespace skewscope
