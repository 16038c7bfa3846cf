#pragma once

#include "model/core/applicationbuilder.h"
#include "model/core/stream.h"

#include <limits>
#include <variant>

/// The events that matter to Skewscope, as parsed. Their texts are views into the EventBatch that holds them.
namespace skewscope::event {

using Text = std::string_view;
using Properties = std::vector<std::pair<Text, Text>>;

/// Marks a metric that this Spark did not log, as opposed to one that it logged as negative.
inline constexpr std::int64_t notLogged = std::numeric_limits<std::int64_t>::min();

struct Failure {
    FailureKind kind = FailureKind::Other;
    Text className;
    Text message;
    Text stackTrace;
    Text fetchedFrom;
    bool causedByApplication = true;
};

struct Task {
    StageKey stage;
    bool isEnd = false;
    TaskRecord record;
    const Failure* failure = nullptr;
    const ExecutorMetrics* executorPeaks = nullptr; ///< null where no sample was taken while it ran
    /// Only for a task that may be among its stage's samples.
    std::optional<std::span<const Accumulable>> accumulables;
};

struct LogStart {
    Text sparkVersion;
    int rolloverNumber = unknown; ///< Databricks only, like the next
    Text contextId;
};

struct ApplicationStart {
    Text id, attemptId, name, user;
    TimeMs timeMs = unknown;
    Properties driverLogs;
};

struct ApplicationEnd {
    TimeMs timeMs = unknown;
    int exitCode = unknown;
};

struct Environment {
    Properties settings;
};

struct Rdd {
    int id = unknown;
    Text name, scope, callSite;
    IntList parentIds;
    int numPartitions = unknown;
    StorageLevel storageLevel = StorageLevel::Unknown;
};

/// What a job tells of a stage that it may run.
struct StageOutline {
    StageKey key;
    int numTasks = 0;
    Text name;
    IntList parentIds;
};

struct StageInfo : StageOutline {
    int resourceProfileId = 0;
    Text details;
    std::optional<Text> failureReason;
    TimeMs submittedMs = unknown;
    TimeMs completedMs = unknown;
    std::vector<Rdd> rdds;
    std::vector<Accumulable> accumulables;
};

struct StageSubmitted : StageInfo { };
struct StageCompleted : StageInfo { };

struct JobStart {
    int id = unknown;
    TimeMs timeMs = unknown;
    std::int64_t queryId = unknown;
    std::int64_t streamingBatchId = unknown;
    Text description, group, callSite, streamId;
    IntList stageIds;
    std::vector<StageOutline> stages;
    Properties sqlSettings;
};

struct JobEnd {
    int id = unknown;
    TimeMs timeMs = unknown;
    bool succeeded = false;
    Text failureReason;
};

struct ExecutorAdded {
    Text id, host;
    TimeMs timeMs = unknown;
    int cores = unknown;
    int resourceProfileId = 0;
    Properties logs;
};

struct BlockManagerAdded {
    Text executorId;
    std::int64_t onHeapBytes = unknown;
    std::int64_t offHeapBytes = unknown;
};

struct MemorySamples {
    Text executorId;
    std::vector<ExecutorMetrics> samples;
};

struct BlockUpdate {
    int rddId = unknown; ///< unknown for a block of another kind
    int partition = unknown;
    std::int64_t memoryBytes = 0;
    std::int64_t diskBytes = 0;
};

struct Unpersisted {
    int rddId = unknown;
};

struct ExecutorRemoved {
    Text id, reason;
    TimeMs timeMs = unknown;
};

/// Plans stay JSON until their query ends, since most are replaced before that.
struct PlanUpdate {
    std::int64_t queryId = unknown;
    std::string line; ///< an object with the field "sparkPlanInfo"
};

struct QueryStart {
    PlanUpdate plan;
    std::int64_t rootId = unknown;
    TimeMs timeMs = unknown;
    Text description, details;
    std::optional<Properties> settings; ///< logged since Spark 3.3
};

struct QueryEnd {
    std::int64_t queryId = unknown;
    TimeMs timeMs = unknown;
    Text error;
};

struct DriverUpdates {
    std::int64_t queryId = unknown;
    std::vector<Accumulable> updates;
};

struct StreamStart {
    Text id, name;
    TimeMs timeMs = unknown;
};

struct StreamProgress {
    Text id, name, sink;
    std::vector<Text> sources;
    std::vector<Text> stateNames;
    Batch batch;
    bool ranBatch = false; ///< Spark also reports progress for triggers that found no data
};

struct StreamEnd {
    Text id, error;
};

using Other = std::variant<LogStart, ApplicationStart, ApplicationEnd, Environment, StageSubmitted, StageCompleted,
                           JobStart, JobEnd, ExecutorAdded, ExecutorRemoved, ResourceProfile, PlanUpdate, QueryStart,
                           QueryEnd, DriverUpdates, BlockManagerAdded, MemorySamples, BlockUpdate, Unpersisted,
                           StreamStart, StreamProgress, StreamEnd>;

} // namespace skewscope::event
