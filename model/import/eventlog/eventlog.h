#pragma once

#include "model/core/result.h"
#include "model/core/types.h"

#include <functional>
#include <memory>
#include <vector>

namespace skewscope {

struct Application;
struct LogParts;

/// What a list of applications shows. Texts are empty, and numbers unknown, where the source does not tell.
struct ApplicationListing {
    QString id;
    QString attemptId;
    QString name;
    QString user;
    TimeMs startMs = unknown;
    std::int64_t durationMs = unknown;
    std::int64_t sizeBytes = unknown;
    QString location; ///< the file, folder, archive member or URL that holds it

    /// As --app takes it.
    QString idAndAttempt() const { return attemptId.isEmpty() ? id : id + '/' + attemptId; }
};

/// One application attempt's log: a file, or the parts of a rolled one.
struct EventLog {
    ApplicationListing listing; ///< only location and size, where the source holds a single log
    std::shared_ptr<const LogParts> parts;
};

/// Called often, from any one of the loading threads. The total is unknown for a pipe. Returning false cancels.
using ProgressCallback = std::function<bool(std::int64_t doneBytes, std::int64_t totalBytes)>;

/// Gets the stages, tasks and executors that a long load has read so far, from any one of the loading threads.
using OutlineCallback = std::function<void(std::shared_ptr<const Application> outline)>;

enum class LogSearch : std::uint8_t {
    ForPicking, ///< works harder to tell each log's duration
    ForHistory, ///< tells no durations, and also lists, after the others, the files that are named like logs but hold
                ///< no event
};

/// The logs in a file, folder or archive, or on standard input ("-"): at least one, the newest first.
Result<std::vector<EventLog>> findEventLogs(const QString& path, const ProgressCallback& progress = {},
                                            LogSearch purpose = LogSearch::ForPicking);

/// Whether the file starts with one of Spark's events, however it is compressed.
bool isEventLogFile(const QString& path);

/// Loads a log, on all cores unless it is given a thread count. Blocks, so the window calls it from a worker.
class EventLogReader {
public:
    explicit EventLogReader(const EventLog& log);
    ~EventLogReader();

    /// Reads to the end of what is there. A further call reads only what was appended or rolled since, and gives
    /// the same pointer where that is nothing. After an error, which includes a cancellation, the reader is spent.
    Result<std::shared_ptr<const Application>> read(const ProgressCallback& progress = {}, int threadCount = 0);

    /// For the first read: once that has taken 300 ms, and then at growing intervals.
    void setOutlineCallback(OutlineCallback callback);

    /// Whether Spark may still be writing: the log is on disk, marked as in progress, and has no application end.
    bool mayGrow() const;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace skewscope
