#pragma once

#include "model/core/sharedvector.h"
#include "model/core/stagetotals.h"
#include "model/core/tasktable.h"

#include <optional>

namespace skewscope {

enum class StageStatus : std::uint8_t { Pending, Active, Complete, Failed, Skipped };

/// Spark's word: "COMPLETE".
const char* statusName(StageStatus status);

enum class FailureKind : std::uint8_t {
    Exception,
    FetchFailed,
    ExecutorLost,
    Killed,
    CommitDenied,
    ResultLost,
    Resubmitted,
    Other
};

/// Why a task did not succeed. Resubmitted is the exception: its row succeeded, and its output was lost later.
struct TaskFailure {
    Row row = 0;
    FailureKind kind = FailureKind::Other;
    TextId className{}; ///< of the exception
    TextId message{};   ///< the exception's description, or the fetch message, loss reason or kill reason
    TextId stackTrace{};
    bool causedByApplication = true; ///< false where Spark blames the loss of an executor on the cluster
    int fetchedFrom = unknown;       ///< FetchFailed: position in Application::executors
};

/// One task's updates to SQL metrics, sorted by id.
struct TaskSample {
    Row row = 0;
    std::vector<Accumulable> accumulables;
};

/// Spark's storage levels, without their replication.
enum class StorageLevel : std::uint8_t {
    Unknown,
    None,
    DiskOnly,
    MemoryOnly,
    MemoryOnlySer,
    MemoryAndDisk,
    MemoryAndDiskSer,
    OffHeap
};

struct RddInfo {
    int id = unknown;
    TextId name{};  ///< "ShuffledRowRDD", or the path that it reads
    TextId scope{}; ///< the operation that made it: "Exchange", "groupByKey"
    TextId callSite{};
    IntList parentIds;
    int numPartitions = unknown;
    StorageLevel storageLevel = StorageLevel::Unknown; ///< as it was when the stage was submitted

    bool isPersisted() const { return storageLevel > StorageLevel::None; }
};

/// One attempt of a stage. Counts and totals are Spark's own, and stay whole where rows are missing.
struct Stage {
    StageKey key;
    StageStatus status = StageStatus::Pending;
    bool abandoned = false; ///< still Active, though it is plainly over: its completion was dropped
    TextId name{};          ///< the call site: "save at revenue.py:58"
    TextId details{};       ///< the call site's stack
    TextId failureReason{};
    int jobId = unknown; ///< the job that ran it
    int resourceProfileId = 0;
    std::int64_t queryId = unknown;

    TimeMs submittedMs = unknown;
    TimeMs completedMs = unknown;
    TimeMs firstLaunchMs = unknown;
    TimeMs lastTaskEventMs = unknown;

    int numTasks = 0;
    int numCompleteTasks = 0;
    int numFailedTasks = 0;
    int numKilledTasks = 0;
    IntList parentIds;
    std::vector<RddInfo> rdds;
    StageTotals totals; ///< over all attempts that reported metrics; unknown where they never logged that one

    TaskTable tasks;
    SharedVector<TaskFailure> failures; ///< in order of arrival

    std::vector<Accumulable> accumulables; ///< SQL metric totals, sorted by id; empty until the stage completes
    /// The few longest, largest and failed tasks and a sample of their peers, sorted by row. Empty where the source
    /// has no per-task SQL metrics, and where no task failed or was long enough to matter.
    std::vector<TaskSample> samples;

    bool ran() const { return status != StageStatus::Pending && status != StageStatus::Skipped; }
    bool isRunning() const { return status == StageStatus::Active && !abandoned; }
    bool launchedAllTasks() const { return std::int64_t{tasks.size()} - numFailedTasks >= numTasks; }
    bool hasQueuedTasks() const { return isRunning() && !launchedAllTasks(); }

    /// From submission to completion, or to now while it runs. Never negative; empty, at nowMs, where it did not run.
    TimeSpan span(TimeMs nowMs) const;
    const TaskSample* findSample(Row row) const;
};

/// Looks up an id in accumulables that are sorted by id.
std::optional<std::int64_t> findAccumulable(const std::vector<Accumulable>& accumulables, std::int64_t id);

} // namespace skewscope
