#include "model/source/historysource.h"

#include "model/rest/api.h"
#include "model/source/logsource.h"
#include "model/source/sourceworker.h"

#include <QElapsedTimer>
#include <QTemporaryFile>

namespace skewscope {

using namespace std::chrono_literals;

/// How often a History Server looks at its logs.
static constexpr std::chrono::milliseconds rescanInterval = 10s;
/// A log can only be had whole, so each download is followed by a rest of this many times its duration.
static constexpr int restPerDownload = 10;

static Result<std::shared_ptr<const Application>> downloadAndLoad(rest::Api& api, const ProgressCallback& progress)
{
    QTemporaryFile file;
    if (!file.open())
        return Error{"Cannot store the download: " + file.errorString() + '.'};
    if (const auto fault = api.downloadLog(file, progress))
        return Error{fault->message};
    if (!file.flush())
        return Error{"Cannot store the download: " + file.errorString() + '.'};
    const auto logs = findEventLogs(file.fileName(), progress);
    return logs ? EventLogReader(logs->front()).read(progress) : logs.error();
}

bool runHistorySource(const SourceRequest& request, rest::Api& api, SourceWorker& worker)
{
    QElapsedTimer download;
    download.start();
    const auto first = downloadAndLoad(api, worker.progress());
    if (!first)
        return false;
    worker.publish(*first);
    if (!request.follow || api.attempt().completed)
        return true;

    rest::AttemptReply loaded = api.attempt();
    const auto writtenAt = [&] { return QDateTime::fromMSecsSinceEpoch(loaded.updatedMs); };
    worker.setContact(contactWithLog(writtenAt()));
    while (worker.sleep(std::max(rescanInterval, restPerDownload * std::chrono::milliseconds(download.elapsed())))) {
        download.restart();
        try {
            api.refreshAttempt();
            if (api.attempt().updatedMs != loaded.updatedMs || api.attempt().completed) {
                const auto grown = downloadAndLoad(api, [&](auto, auto) { return !worker.isCancelled(); });
                if (!grown)
                    throw rest::Fault{rest::FaultKind::CutReply, grown.error().message};
                worker.publish(*grown);
                loaded = api.attempt();
            }
            worker.setContact(loaded.completed ? Contact() : contactWithLog(writtenAt()));
            if (loaded.completed)
                break;
        } catch (const rest::Fault& fault) {
            worker.setContact({Contact::State::Lost, writtenAt(), fault.message});
        }
    }
    return true;
}

} // namespace skewscope
