#pragma once

#include "model/analysis/autosplit.h"
#include "model/analysis/scheduler.h"
#include "model/analysis/timespans.h"

#include <memory>

namespace skewscope {

class Cluster;
struct Application;
struct Schedule;
struct Stage;
struct StageActivity;

/// Dynamic allocation doubles its requests each second, and a cluster takes some seconds more to start executors.
inline constexpr double rampUpMs = 20'000;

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
    std::uint32_t first = 0; ///< its stages, in RunModel::activities
    std::uint32_t count = 0;
    TimeSpan span;
    double realMs = 0;
    /// Under a higher limit, dynamic allocation would get its further executors this much later, and a second later for
    /// each doubling. Nothing where it would still hold them from an earlier block.
    std::optional<float> growthDelayMs;
};

/// A block in the form that the scheduler takes.
struct BlockQueue {
    struct Origin {
        const Stage* stage = nullptr;
        std::vector<std::int64_t> taskSumsMs; ///< what its TaskQueue lists
        std::optional<AutoSplit> split;
    };

    std::vector<QueuedStage> stages;
    std::vector<Origin> origins; ///< of each of those
    std::vector<CoreStep> cores;
    double plainMs = 0; ///< the replay with no change
};

struct SampledBlock {
    std::size_t block = 0;
    double weight = 1; ///< how many blocks it stands for
};

/// A run in the form in which it is replayed. Thread-safe; borrows from what it is made of.
class RunModel {
public:
    RunModel(const Application& application, const Cluster& cluster, const Schedule& schedule);
    ~RunModel();

    const Schedule& schedule;
    BusyClock clock;
    std::int64_t withoutCoresMs = 0; ///< before the first executor
    std::int64_t unknownMs = 0;      ///< for which the source lacks events
    double missedMs = 0;             ///< by the plain replays
    int cores = unknown;
    int reachableCores = unknown;
    bool isDynamic = false;
    std::int64_t idleTimeoutMs = 0; ///< after which dynamic allocation gives an executor back

    std::vector<const StageActivity*> activities; ///< those that had tasks, in order of submission
    std::vector<ReplayBlock> blocks;
    std::vector<SampledBlock> sample; ///< stands for all the blocks

    /// Nothing for a stage that had no tasks.
    std::optional<std::size_t> blockOf(StageKey stage) const;
    /// Made when it is first asked for, since a run of many blocks is replayed from samples.
    const BlockQueue& queueOf(std::size_t block) const;
    /// About so many of the given blocks, which stand for them all; or all, where they are no more.
    std::vector<SampledBlock> sampleOf(std::span<const std::size_t> given, std::size_t count) const;

private:
    class QueueBuilder;
    struct LazyQueue;

    std::vector<int> m_blockOfStage; ///< by position in the schedule
    std::unique_ptr<const QueueBuilder> m_builder;
    std::unique_ptr<LazyQueue[]> m_queues;
};

/// The running sums that a TaskQueue lists, with the given times in place of the real ones.
std::vector<std::int64_t> taskSumsMs(const Stage& stage, TimeMs nowMs, std::span<const std::int64_t> msByRow = {});

} // namespace skewscope
