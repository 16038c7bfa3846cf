#pragma once

#include "model/import/eventlog/eventlog.h"

#include <QDateTime>
#include <QObject>
#include <QStringList>
#include <QUrl>

namespace skewscope {

class SourceWorker;

/// One of the application attempts in a source that holds several.
struct ListedRun : ApplicationListing {
    /// Blocks, and may be called on any thread, also once the Source is gone. A thread count of 0 uses all cores.
    std::function<Result<std::shared_ptr<const Application>>(const ProgressCallback&, int threadCount)> load;
    bool isOnServer = false; ///< loading it is a download
};

struct SourceRequest {
    QString location;          ///< a file, folder, archive or snapshot, "-", or a URL, which may hold "user:password@"
    QString application;       ///< where the location holds several: "ID", "ID/ATTEMPT" or a listing's location
    QStringList headers;       ///< "Name: value", for a URL
    QString caCertificateFile; ///< PEM, trusted beside the system's
    bool follow = false;       ///< keep publishing while the application runs
    /// Where a followed server's application is saved as it runs, when contact is lost and when the source is deleted.
    /// Empty keeps nothing.
    QString captureFolder;
    /// Lists the runs as LogSearch::ForHistory does. Without follow, it lists all even where only one is meant.
    bool isForHistory = false;
    /// The run that `application` names, where it is known from an earlier list. It saves searching the source again.
    std::shared_ptr<const ListedRun> listed;
};

/// What the user can supply to get past a failure.
enum class Remedy : std::uint8_t { None, Credentials, Certificate };

struct Contact {
    enum class State : std::uint8_t { Static, Live, Lost };
    State state = State::Static;
    QDateTime lastContact; ///< the last reply, or the last write to a growing log; null before the first
    QString problem;       ///< why it is Lost; in any state, why the capture could not be kept
    QString captureFile;   ///< the snapshot in SourceRequest::captureFolder, once there is one
    /// Where waiting may not help: as for Source::failed.
    QUrl offeredAddress;
    Remedy remedy = Remedy::None;
    bool offersThreadDumps = false; ///< only a live driver does

    bool operator==(const Contact&) const = default;
};

/// Reads a log, a snapshot or a server. Works off the caller's thread and signals on it, never before the event loop
/// runs. Deleting it cancels, and does not wait; the QCoreApplication's end waits for a capture.
class Source : public QObject {
    Q_OBJECT
public:
    /// Gets each state of the application on the loading thread: only one without SourceRequest::follow. The function
    /// that it returns runs on the Source's thread, in order with the signals.
    using Publisher = std::function<std::function<void()>(std::shared_ptr<const Application>)>;

    Source(const SourceRequest& request, Publisher publisher);
    ~Source() override;

    /// The stage that the user is looking at, which a server is asked for first.
    void prefer(StageKey stage);
    /// Takes a few dumps of a running task's thread, which appear in the next publications. See
    /// Contact::offersThreadDumps.
    void takeThreadDumps(StageKey stage, std::int64_t taskId);

Q_SIGNALS:
    /// The total is unknown for a pipe or a download. A followed server also reports it between publications, while
    /// it catches up with the application's history.
    void progressed(qint64 done, qint64 total);
    /// Only with SourceRequest::follow, while an event log takes long to load: see
    /// ApplicationBuilder::publishOutline().
    void outlined(const std::shared_ptr<const skewscope::Application>& outline);
    /// Only with SourceRequest::follow. A lost source reconnects by itself.
    void contactChanged(const skewscope::Contact& contact);
    /// The location names a stage, as the URL of a stage page does. Precedes the first publication.
    void stageRequested(skewscope::StageKey stage);
    /// Answers takeThreadDumps(). The problem is empty where all were taken.
    void threadDumpsEnded(const QString& problem);

    // After one of these three, nothing follows. Nothing fails once it has been published: it is Lost instead.
    void finished();
    /// The offered address, if not empty, is where the server redirected to. It gets no credentials unless the user
    /// gives them again.
    void failed(const QString& message, const QUrl& offeredAddress, skewscope::Remedy remedy);
    void ambiguous(const std::vector<skewscope::ListedRun>& runs);

private:
    std::shared_ptr<SourceWorker> m_worker;
};

} // namespace skewscope
