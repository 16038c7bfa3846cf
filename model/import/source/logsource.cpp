#include "model/core/application.h"
#include "model/import/eventlog/logparts.h"
#include "model/import/snapshot/snapshot.h"
#include "model/import/source/pace.h"
#include "model/import/source/sourceworker.h"

#include <QDir>
#include <QRegularExpression>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace skewscope {

using namespace std::chrono_literals;

namespace {

using ApplicationPointer = std::shared_ptr<const Application>;

constexpr auto pollInterval = 500ms;
/// A crashed driver leaves its log marked as in progress for ever.
constexpr std::chrono::seconds silenceBeforeLost = 10min;

/// Changes with each write. The size counts too, since two writes can fall within one tick of the file system's clock.
struct WriteStamp {
    QDateTime time;
    qint64 sizeBytes = 0;

    bool operator==(const WriteStamp&) const = default;
};

/// Of a rolling folder, the part that is being written.
QFileInfo growingFile(const QString& location)
{
    const QFileInfo file(location);
    return file.isDir() ? QDir(location).entryInfoList(QDir::Files, QDir::Time).value(0, file) : file;
}

WriteStamp lastWrite(const QString& location)
{
    const QFileInfo file = growingFile(location);
    return {file.lastModified(), file.size()};
}

/// The last bytes that a file had. Spark only appends, so they change only where something overwrites the log, as "cp"
/// does. An open reader would then go on in the middle of the other file.
class KnownTail {
public:
    explicit KnownTail(const QFileInfo& file)
        : m_path(file.isFile() ? file.filePath() : QString()) // reading a pipe would take the bytes away
        , m_offset(std::max<qint64>(0, file.size() - tailBytes))
        , m_bytes(read().value_or(QByteArray()))
    {
    }

    bool wasOverwritten() const { return !read().value_or(m_bytes).startsWith(m_bytes); }

private:
    static constexpr qint64 tailBytes = 64 << 10;

    std::optional<QByteArray> read() const
    {
        QFile file(m_path);
        const bool isOpen = !m_path.isEmpty() && file.open(QIODevice::ReadOnly) && file.seek(m_offset);
        return isOpen ? std::optional(file.read(tailBytes)) : std::nullopt;
    }

    QString m_path;
    qint64 m_offset;
    QByteArray m_bytes;
};

/// Keeps up with a log that Spark is writing. Where reading on fails or no longer reaches the file, as after a network
/// mount's hiccup or when a sync tool replaces it, the log is opened and read anew.
class LogFollower {
public:
    /// Made before the first read, so that it notices a write during that too.
    LogFollower(QString location, SourceWorker& worker)
        : m_location(std::move(location))
        , m_worker(worker)
    {
    }

    void follow(std::unique_ptr<EventLogReader> reader, ApplicationPointer shown)
    {
        m_reader = std::move(reader);
        m_shown = std::move(shown);
        Pace pace;
        while (!m_reader || m_reader->mayGrow()) {
            if (m_reader)
                m_worker.setContact(contactWithLog(m_grewAt));
            if (!m_worker.sleep(m_reader ? pollInterval : pace.afterFault()))
                return;
            if (const std::optional<Error> error = m_reader ? readOn() : reopen()) {
                m_reader.reset();
                m_worker.setContact({Contact::State::Lost, m_grewAt, error->message + " Skewscope keeps trying."});
            } else {
                pace.afterSuccess();
            }
        }
        m_worker.setContact({});
    }

private:
    static std::tuple<std::string_view, std::string_view, TimeMs> identityOf(const Application& application)
    {
        const ApplicationInfo& info = application.info;
        return {application.text.view(info.id), application.text.view(info.attemptId), info.startMs};
    }

    std::optional<Error> readOn()
    {
        const WriteStamp stamp = lastWrite(m_location);
        const KnownTail tail = std::exchange(m_tail, KnownTail(growingFile(m_location)));
        const Result<ApplicationPointer> application = m_reader->read(m_keepGoing);
        if (tail.wasOverwritten())
            return reopen();
        if (!application)
            return application.error();
        const bool hasGrown = *application != m_shown;
        const bool wasWritten = std::exchange(m_stamp, stamp) != stamp;
        // A write since the last look reached either this read or the one before.
        const bool missedWrite = !std::exchange(m_hasJustGrown, hasGrown) && !hasGrown && wasWritten;
        if (hasGrown)
            show(*application);
        return missedWrite ? reopen() : std::nullopt;
    }

    std::optional<Error> reopen()
    {
        // Spark drops the suffix when the application ends.
        if (const QString ended = QString(m_location).remove(QRegularExpression("\\.inprogress$"));
            !QFileInfo::exists(m_location) && QFileInfo::exists(ended))
            m_location = ended;
        m_stamp = lastWrite(m_location);
        m_tail = KnownTail(growingFile(m_location));
        const auto logs = findEventLogs(m_location, m_keepGoing);
        if (!logs)
            return logs.error();
        m_reader = std::make_unique<EventLogReader>(logs->front());
        const Result<ApplicationPointer> application = m_reader->read(m_keepGoing);
        if (!application)
            return application.error();
        const Application& reread = **application;
        if (isKnown(m_shown->info.startMs) && isKnown(reread.info.startMs)
            && identityOf(reread) != identityOf(*m_shown))
            return Error{"Another application's log has replaced this one. Open the file again to see that one."};
        if (m_tail.wasOverwritten() || reread.nowMs < m_shown->nowMs
            || (isKnown(m_shown->info.startMs) && !isKnown(reread.info.startMs)))
            return Error{"The log no longer holds all that is shown."};
        show(*application);
        return std::nullopt;
    }

    void show(const ApplicationPointer& application)
    {
        m_grewAt = QDateTime::currentDateTime();
        m_shown = application;
        m_worker.publish(application);
    }

    QString m_location;
    std::unique_ptr<EventLogReader> m_reader; ///< null after an error, which spends it
    ApplicationPointer m_shown;
    SourceWorker& m_worker;
    ProgressCallback m_keepGoing = m_worker.silentProgress();
    WriteStamp m_stamp = lastWrite(m_location);
    KnownTail m_tail{growingFile(m_location)};
    QDateTime m_grewAt = m_stamp.time;
    bool m_hasJustGrown = false;
};

void publishLoaded(const SourceRequest& request, const Result<std::shared_ptr<const Application>>& loaded,
                   SourceWorker& worker)
{
    if (!loaded)
        return worker.fail(loaded.error().message);
    if (!isChosen(**loaded, request.application))
        return worker.failToFind(request.application);
    worker.publish(*loaded);
    worker.finish();
}

/// A pipe can be opened only once, and is at first taken for a log. False where it is no snapshot; the log can then
/// still be read from its start.
bool runPipedSnapshotSource(const SourceRequest& request, EventLog& piped, SourceWorker& worker)
{
    const auto input = std::make_shared<Result<std::unique_ptr<Input>>>(piped.parts->files.front().open());
    if (*input && startsWithSnapshot(***input)) {
        publishLoaded(request, loadSnapshot(std::move(**input)), worker);
        return true;
    }
    const auto parts = std::make_shared<LogParts>(*piped.parts);
    parts->files.front().open = [input] { return std::exchange(*input, Error{"a pipe can be read only once"}); };
    piped.parts = parts;
    return false;
}

} // namespace

Contact contactWithLog(const QDateTime& writtenAt)
{
    if (writtenAt.secsTo(QDateTime::currentDateTime()) < silenceBeforeLost.count())
        return {Contact::State::Live, writtenAt};
    return {Contact::State::Lost, writtenAt,
            "The log is marked as in progress, but is no longer being written. The driver has died, or is waiting "
            "for long tasks."};
}

void runLogSource(const SourceRequest& request, SourceWorker& worker)
{
    const bool listsAll = request.isForHistory && !request.follow;
    if (isSnapshotFile(request.location)) {
        if (listsAll)
            return worker.fail("A snapshot holds only one run. Name a folder of event logs, or a History Server.");
        return publishLoaded(request, loadSnapshot(request.location), worker);
    }
    QString path = request.location;
    if (request.listed && !request.application.isEmpty() && isChosen(*request.listed, request.application)) {
        path = request.listed->location;
        // A member of an archive has no path of its own, and a piped archive cannot be read again.
        if (!QFileInfo::exists(path))
            return publishLoaded({}, request.listed->load(worker.progress(), 0), worker);
    }
    auto logs =
        findEventLogs(path, worker.progress(), request.isForHistory ? LogSearch::ForHistory : LogSearch::ForPicking);
    if (!logs)
        return worker.fail(logs.error().message);

    // A lone log tells its id only once it has been read.
    if (logs->size() > 1 && !listsAll)
        std::erase_if(*logs, [&](const EventLog& log) { return !isChosen(log.listing, request.application); });
    if (logs->empty())
        return worker.failToFind(request.application);
    if (logs->size() > 1 || listsAll) {
        std::vector<ListedRun> runs;
        for (const EventLog& log : *logs) {
            runs.push_back({log.listing, [log](const ProgressCallback& progress, int threadCount) {
                                return EventLogReader(log).read(progress, threadCount);
                            }});
        }
        return worker.offerChoice(runs);
    }

    EventLog& log = logs->front();
    const bool isPipe = log.listing.location == request.location && !isKnown(log.listing.sizeBytes);
    if (isPipe && runPipedSnapshotSource(request, log, worker))
        return;
    LogFollower follower(log.listing.location, worker);
    auto reader = std::make_unique<EventLogReader>(log);
    reader->setOutlineCallback(worker.outlines(request));
    const auto result = reader->read(worker.progress());
    if (!result)
        return worker.fail(result.error().message);
    if (!isChosen(log.listing, request.application) && !isChosen(**result, request.application))
        return worker.failToFind(request.application);

    if (!request.follow || !reader->mayGrow()) {
        reader.reset();
#ifdef __GLIBC__
        malloc_trim(0); // each thread's heap would keep its part of the reader from the diagnosis
#endif
    }
    worker.publish(*result);
    if (reader)
        follower.follow(std::move(reader), *result);
    worker.finish();
}

} // namespace skewscope
