#pragma once

#include "model/core/applicationbuilder.h"

#include <limits>
#include <memory_resource>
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
    Text accumulables; ///< their JSON array, only for a task that may be among its stage's samples
};

struct LogStart {
    Text sparkVersion;
    int rolloverNumber = unknown; ///< Databricks only, like the next
    Text contextId;
};

struct ApplicationStart {
    Text id, attemptId, name, user;
    TimeMs timeMs = unknown;
};

struct ApplicationEnd {
    TimeMs timeMs = unknown;
};

struct Environment {
    Properties settings;
};

struct Rdd {
    int id = unknown;
    Text name, scope, callSite;
    std::vector<int> parentIds;
};

struct StageInfo {
    StageKey key;
    int numTasks = 0;
    int resourceProfileId = 0;
    Text name, details;
    std::optional<Text> failureReason;
    TimeMs submittedMs = unknown;
    TimeMs completedMs = unknown;
    std::vector<int> parentIds;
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
    Text description, group;
    std::vector<int> stageIds;
    std::vector<StageInfo> stages;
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
};

struct ExecutorRemoved {
    Text id, reason;
    TimeMs timeMs = unknown;
};

/// Plans stay JSON until their query ends, since most are replaced before that.
struct PlanUpdate {
    std::int64_t queryId = unknown;
    std::string line;
};

struct QueryStart {
    PlanUpdate plan;
    std::int64_t rootId = unknown;
    TimeMs timeMs = unknown;
    Text description;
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

using Other = std::variant<LogStart, ApplicationStart, ApplicationEnd, Environment, StageSubmitted, StageCompleted,
                           JobStart, JobEnd, ExecutorAdded, ExecutorRemoved, ResourceProfile, PlanUpdate, QueryStart,
                           QueryEnd, DriverUpdates>;

} // namespace skewscope::event

namespace skewscope {

/// The events of consecutive lines. Tasks are nearly all of them, and are kept apart so that they stay small.
class EventBatch {
public:
    struct Placed {
        std::size_t tasksBefore = 0;
        event::Other event;
    };

    std::vector<event::Task> tasks;
    std::vector<Placed> others;
    std::int64_t sparkEvents = 0; ///< those of no interest too
    std::int64_t brokenLines = 0;

    void add(event::Other event) { others.push_back({tasks.size(), std::move(event)}); }

    /// A copy that lives as long as the batch.
    std::string_view keep(std::string_view text)
    {
        auto* copy = static_cast<char*>(allocate(text.size(), 1));
        return {copy, text.copy(copy, text.size())};
    }
    template <typename T>
    T* keepObject(const T& value)
    {
        static_assert(std::is_trivially_destructible_v<T>);
        return new (allocate(sizeof(T), alignof(T))) T(value);
    }

    std::size_t heldBytes() const
    {
        return m_keptBytes + tasks.capacity() * sizeof(event::Task) + others.capacity() * sizeof(Placed);
    }
    void countHeld(std::size_t bytes) { m_keptBytes += bytes; }

private:
    void* allocate(std::size_t bytes, std::size_t alignment)
    {
        countHeld(bytes);
        return m_arena.allocate(bytes, alignment);
    }

    std::pmr::monotonic_buffer_resource m_arena{8 << 10};
    std::size_t m_keptBytes = 0;
};

} // namespace skewscope
