#pragma once

#include "model/core/jvm.h"
#include "model/core/query.h"
#include "model/core/stage.h"
#include "model/core/textpool.h"

#include <QStringList>

#include <memory>

namespace skewscope {

struct Stream;

struct ApplicationInfo {
    TextId id{};
    TextId attemptId{};
    TextId name{};
    TextId user{};
    TextId sparkVersion{};
    TimeMs startMs = unknown;
    TimeMs endMs = unknown;
    bool completed = false;
    bool isEndInferred = false;       ///< Databricks logs no end, so its log is complete once it has long been idle
    int exitCode = unknown;           ///< logged since Spark 4.0
    bool knowsRuntimeSettings = true; ///< false where spark.conf.set and SET leave no trace, as in the REST API
};

enum class JobStatus : std::uint8_t { Running, Succeeded, Failed };

struct Job {
    int id = unknown;
    JobStatus status = JobStatus::Running;
    TimeMs submittedMs = unknown;
    TimeMs completedMs = unknown;
    std::int64_t queryId = unknown;
    std::int64_t streamingBatchId = unknown;
    int stream = unknown; ///< position in Application::streams; unknown for the batches of DStreams
    TextId description{}; ///< for a batch, the stream's name without Spark's UUIDs: see jobTitle()
    TextId callSite{};    ///< "collect at revenue.py:58"
    TextId group{};
    TextId failureReason{}; ///< a cancelled job is Failed too, and says so here
    IntList stageIds;
};

constexpr bool isPlausibleCoreCount(int cores)
{
    return cores > 0 && cores <= 4096;
}

struct Executor {
    TextId id{};
    TextId host{};
    int cores = unknown;
    int resourceProfileId = 0;
    TimeMs addedMs = unknown; ///< unknown for one that only its tasks told of
    TimeMs removedMs = unknown;
    TextId removalReason{};
    Jvm jvm; ///< read it through Application::jvmOf
};

struct ResourceProfile {
    int id = 0;
    int executorCores = unknown;
    std::int64_t executorMemoryBytes = unknown;
    std::int64_t overheadBytes = unknown; ///< this and the next two: only where the profile asks for them
    std::int64_t offHeapBytes = unknown;
    std::int64_t pythonBytes = unknown;
    int taskCpus = unknown;
};

/// A call of unpersist, or Spark's cleaner dropping an RDD that is no longer referenced.
struct Unpersist {
    int rddId = unknown;
    TimeMs timeMs = unknown; ///< the event has no time, so this is that of the latest event before it
};

/// Known only under spark.eventLog.logBlockUpdates.enabled.
struct CachedRdd {
    int id = unknown;
    std::int64_t peakMemoryBytes = 0; ///< over all executors
    std::int64_t peakDiskBytes = 0;
    int storedPartitions = 0; ///< those that were stored at some time
    int evictions = 0;        ///< how often a block left memory, for the disk or for good
};

/// Where a running task's thread stood at one moment.
struct ThreadDump {
    StageKey stage;
    std::int64_t taskId = unknown;
    TimeMs timeMs = unknown;
    TextId state{};  ///< the JVM's word: "RUNNABLE"
    TextId frames{}; ///< one on each line, the innermost first
};

/// All that a source told about one Spark application up to one moment. Immutable once published; a later
/// publication shares the stages and queries that have not changed.
struct Application {
    TextPool text;
    ApplicationInfo info;
    TimeMs firstEventMs = unknown;
    TimeMs nowMs = 0; ///< the latest time known on the driver's clock

    std::vector<std::shared_ptr<const Stage>> stages;  ///< sorted by key; skipped and pending ones too
    std::vector<std::shared_ptr<const Query>> queries; ///< sorted by id
    std::vector<Job> jobs;                             ///< sorted by id
    std::vector<Executor> executors;                   ///< in order of first mention
    Jvm driver;                                        ///< the driver is among the executors only where it runs tasks
    std::vector<ResourceProfile> resourceProfiles;
    std::vector<std::shared_ptr<const Stream>> streams; ///< in order of first mention
    std::vector<Unpersist> unpersists;                  ///< oldest first
    std::vector<CachedRdd> cachedRdds;                  ///< sorted by id
    std::vector<ThreadDump> threadDumps;                ///< oldest first
    std::vector<Setting> settings;                      ///< explicit ones only, sorted by key
    QStringList warnings; ///< sentences on what is damaged or missing; they quote nothing from the source

    TimeSpan span() const;

    // These take O(log n), and give null for what is not there.
    const Stage* findStage(StageKey key) const;
    const Query* findQuery(std::int64_t id) const;
    const Job* findJob(int id) const;

    /// The driver runs tasks in local mode.
    bool isDriver(const Executor& executor) const { return text.view(executor.id) == "driver"; }
    /// In local mode that is the driver's.
    const Jvm& jvmOf(const Executor& executor) const;

    /// The value in force, with the query's run-time changes on top. Nothing where Spark's default applies.
    std::optional<std::string_view> setting(std::string_view key, const Query* query = nullptr) const;

    /// The cores that one task of the stage occupies: spark.task.cpus, or its resource profile's.
    int taskCpus(const Stage& stage) const;
};

} // namespace skewscope
