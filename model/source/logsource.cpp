#include "model/source/logsource.h"

#include "model/source/snapshotsource.h"
#include "model/source/sourceworker.h"

#include <QDir>

namespace skewscope {

using namespace std::chrono_literals;

namespace {

constexpr auto pollInterval = 500ms;
/// A crashed driver leaves its log marked as in progress for ever.
constexpr std::chrono::seconds silenceBeforeLost = 10min;

QDateTime lastWrite(const QString& location)
{
    const QFileInfo info(location);
    return info.isDir() ? QDir(location).entryInfoList(QDir::Files, QDir::Time).value(0, info).lastModified()
                        : info.lastModified();
}

void follow(const EventLog& log, EventLogReader& reader, std::shared_ptr<const Application> shown, SourceWorker& worker)
{
    QDateTime writtenAt = lastWrite(log.listing.location);
    while (reader.mayGrow()) {
        worker.setContact(contactWithLog(writtenAt));
        if (!worker.sleep(pollInterval))
            return;
        const auto application = reader.read([&](std::int64_t, std::int64_t) { return !worker.isCancelled(); });
        if (!application) {
            worker.setContact({Contact::State::Lost, writtenAt, application.error().message});
            return;
        }
        if (std::exchange(shown, *application) != *application) {
            writtenAt = QDateTime::currentDateTime();
            worker.publish(shown);
        }
    }
    worker.setContact({});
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
    auto logs = findEventLogs(request.location, worker.progress());
    if (!logs)
        return worker.fail(logs.error().message);

    // A lone log tells its id only once it has been read.
    if (logs->size() > 1)
        std::erase_if(*logs, [&](const EventLog& log) { return !isChosen(log.listing, request.application); });
    if (logs->empty())
        return worker.failToFind(request.application);
    if (logs->size() > 1) {
        std::vector<ApplicationListing> listings;
        std::ranges::transform(*logs, std::back_inserter(listings), &EventLog::listing);
        return worker.offerChoice(listings);
    }

    EventLog& log = logs->front();
    const bool isPipe = log.listing.location == request.location && !isKnown(log.listing.sizeBytes);
    if (isPipe && runPipedSnapshotSource(request, log, worker))
        return;
    EventLogReader reader(log);
    const auto result = reader.read(worker.progress());
    if (!result)
        return worker.fail(result.error().message);
    if (!isChosen(log.listing, request.application) && !isChosen(**result, request.application))
        return worker.failToFind(request.application);

    worker.publish(*result);
    if (request.follow)
        follow(log, reader, *result, worker);
    worker.finish();
}

} // namespace skewscope
