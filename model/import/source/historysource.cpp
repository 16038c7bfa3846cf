#include "model/core/application.h"
#include "model/import/rest/api.h"
#include "model/import/source/pace.h"
#include "model/import/source/sourceworker.h"

#include <QElapsedTimer>
#include <QTemporaryFile>

namespace skewscope {

std::shared_ptr<const Application> downloadAndLoad(rest::Api& api, const ProgressCallback& progress, int threadCount,
                                                   const OutlineCallback& outlines)
{
    QTemporaryFile temporary;
    QFile& file = temporary;
    if (!file.open(QIODevice::ReadWrite | QIODevice::Unbuffered))
        throw rest::cannotStoreDownload(file);
    if (const auto fault = api.downloadLog(file, progress))
        throw rest::Fault(*fault);
    const auto logs = findEventLogs(file.fileName(), progress);
    if (!logs)
        throw rest::makeFault(rest::FaultKind::CutReply, api.server());
    EventLogReader reader(logs->front());
    reader.setOutlineCallback(outlines);
    const auto application = reader.read(progress, threadCount);
    if (!application)
        throw rest::makeFault(rest::FaultKind::CutReply, api.server());
    return *application;
}

/// Null where the server does not give it. The pages tell less and cost the server more, so it is worth a second try.
static std::shared_ptr<const Application> downloadAtFirst(const SourceRequest& request, rest::Api& api,
                                                          SourceWorker& worker)
{
    for (int tries = 0; tries < 2; ++tries) {
        try {
            return downloadAndLoad(api, worker.progress(), 0, worker.outlines(request));
        } catch (const rest::Fault& fault) {
            if (!fault.mayPass())
                break;
        }
    }
    return nullptr;
}

bool runHistorySource(const SourceRequest& request, rest::Api& api, SourceWorker& worker)
{
    QElapsedTimer download;
    download.start();
    std::shared_ptr<const Application> shown = downloadAtFirst(request, api, worker);
    if (!shown)
        return false;
    worker.publish(shown);
    if (!request.follow || api.attempt().completed)
        return true;

    rest::AttemptReply loaded = api.attempt();
    const auto writtenAt = [&] { return QDateTime::fromMSecsSinceEpoch(loaded.updatedMs); };
    worker.setContact(contactWithLog(writtenAt()));
    Pace pace;
    const auto restAfterDownload = [&] { return Pace::afterDownload(Pace::Duration(download.elapsed())); };
    for (Pace::Duration wait = restAfterDownload(); !loaded.completed && worker.sleep(wait);) {
        download.restart();
        try {
            api.refreshAttempt();
            if (api.attempt().updatedMs != loaded.updatedMs || api.attempt().completed) {
                const auto grown = downloadAndLoad(api, worker.silentProgress());
                // A server that fails while it zips can still end its reply properly.
                if (grown->nowMs < shown->nowMs)
                    throw rest::makeFault(rest::FaultKind::CutReply, api.server());
                worker.publish(shown = grown);
                loaded = api.attempt();
            }
            worker.setContact(loaded.completed ? Contact() : contactWithLog(writtenAt()));
            pace.afterSuccess();
            wait = restAfterDownload();
        } catch (const rest::Fault& fault) {
            worker.setContact(contactAfter(fault, writtenAt()));
            wait = std::max(pace.afterFault(), fault.mayPass() ? restAfterDownload() : Pace::Duration());
        }
    }
    return true;
}

} // namespace skewscope
