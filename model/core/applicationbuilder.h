#pragma once

#include "model/core/application.h"
#include "model/core/result.h"

namespace skewscope {

/// A task as a source reports it. The builder derives wall time, scheduler delay and getting-result time.
struct TaskRecord {
    std::int64_t taskId = unknown;
    std::int64_t index = unknown;
    std::int64_t attempt = 0;
    std::int64_t partition = unknown;
    TimeMs launchMs = unknown;
    TimeMs finishMs = unknown;
    TimeMs gettingResultMs = unknown; ///< when the driver began to fetch the result
    std::string_view executorId;
    std::string_view host;
    TaskState state;
    const MetricValues* metrics = nullptr; ///< null where it reported none; negative values are unknown
};

/// Past this a task's metric is no measurement: it is 36 PB, or 417 days in nanoseconds.
inline constexpr std::int64_t metricLimit = std::int64_t{1} << 55;
/// The same for a stage's total: 36 years in nanoseconds. A few of them can still be added up.
inline constexpr std::int64_t totalLimit = std::int64_t{1} << 60;

constexpr std::int64_t plausibleMetric(std::int64_t value)
{
    return value >= 0 && value < metricLimit ? value : unknown;
}

constexpr std::int64_t plausibleTotal(std::int64_t total)
{
    return total >= 0 && total < totalLimit ? total : unknown;
}

/// Some Sparks time a task that was killed before it began from 1970, so milliseconds have the same 417 days.
constexpr bool isMeasurement(Metric metric, std::int64_t value)
{
    const bool isMs = metric == Metric::RunTime || metric == Metric::GcTime || metric == Metric::DeserializeTime;
    return value >= 0 && value < (isMs ? metricLimit / 1'000'000 : metricLimit);
}

/// What the description of a job or query tells.
struct Description {
    TextId text{};
    int stream = unknown;
    std::int64_t batchId = unknown;
};

/// Collects what any source tells, and can publish it at any moment. Not thread-safe; what it publishes is.
class ApplicationBuilder {
public:
    ApplicationBuilder();
    ~ApplicationBuilder();

    /// The one way into the text pool: masks secrets, and stores equal texts once.
    TextId intern(std::string_view text, TextKind kind);
    Setting internSetting(std::string_view key, std::string_view value);
    /// Spark describes a stream's batch by its name, two UUIDs and its number. Of those, the text keeps the name.
    Description internDescription(std::string_view description);
    const TextPool& text() const;

    ApplicationInfo& info();
    void setSetting(std::string_view key, std::string_view value);
    TextId settingValue(std::string_view key) const; ///< None where it is not set

    // These create what does not exist yet. A published stage or query is copied first, so ask only to change it.
    // References last until the next publish(); those to executors and profiles until the next one is created.
    Stage& stage(StageKey key);
    Query& query(std::int64_t id);
    Job& job(int id);
    ResourceProfile& resourceProfile(int id);
    int executorIndex(std::string_view id);
    Executor& executor(std::string_view id);
    /// Creates no executor: what is told of one before its first mention waits for it.
    Jvm& jvm(std::string_view executorId);
    int streamIndex(std::string_view id);
    Stream& stream(int index);
    CachedRdd& cachedRdd(int id);

    /// Raises the peaks, and counts the sample unless it repeats a recent one.
    void addMemorySample(std::string_view executorId, const ExecutorMetrics& sample);
    void setLogLinks(std::string_view executorId, std::span<const std::pair<std::string_view, std::string_view>> links);
    void addUnpersist(int rddId);
    void addThreadDump(const ThreadDump& dump);

    const Stage* findStage(StageKey key) const;
    std::optional<Row> findTask(StageKey key, std::int64_t taskId);

    /// Adds or replaces the row with this task id. Leaves the stage's counts and totals to the caller.
    Row putTask(StageKey key, const TaskRecord& task);
    /// Marks the stage's running tasks as TaskStatus::NoEnd. A late putTask still ends them.
    void abandonRunningTasks(StageKey key);

    /// Widens the application's known time to include this moment. Ignores what is no plausible time.
    void observeTime(TimeMs timeMs);
    TimeMs nowMs() const;

    /// Bounds the memory of a stream that is followed for days. Once there is half as much again as at the first call,
    /// and more than limits::followedStreamItems, it drops the oldest jobs, queries and stages that have ended, and the
    /// application's known time begins after them. True where it dropped any.
    bool forgetOldBatches();
    bool isForgotten(TimeMs endMs) const;
    bool hasJob(int id) const;
    bool hasQuery(std::int64_t id) const;

    /// Says which count has passed its limit, as a cause alone. O(1).
    std::optional<Error> checkLimits() const;

    /// O(stages + queries + jobs + executors); tasks and text are shared.
    std::shared_ptr<const Application> publish(const QStringList& warnings);
    /// The same without jobs, queries and streams, for a load that goes on. Running tasks have no metrics to read.
    std::shared_ptr<const Application> publishOutline();

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace skewscope
