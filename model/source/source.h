#pragma once

#include "model/eventlog/eventlog.h"

#include <QDateTime>
#include <QObject>
#include <QStringList>
#include <QUrl>

namespace skewscope {

struct Profile;

struct SourceRequest {
    QString location;          ///< a file, folder, archive or snapshot, "-", or a URL
    QString application;       ///< "ID" or "ID/ATTEMPT", where the location holds several
    QStringList headers;       ///< "Name: value", for a URL
    QString caCertificateFile; ///< PEM, trusted beside the system's
    bool follow = false;       ///< keep publishing while the application runs
};

struct Contact {
    enum class State : std::uint8_t { Static, Live, Lost };
    State state = State::Static;
    QDateTime lastContact;
    QString problem; ///< why it is Lost
};

/// Anything that yields profiles. Works off the caller's thread and signals on it. Deleting it cancels, and does not
/// wait.
class Source : public QObject {
    Q_OBJECT
public:
    static std::unique_ptr<Source> open(const SourceRequest& request);

    /// The stage that the user is looking at, which a server is asked for first.
    virtual void prefer(StageKey /*stage*/) { }

Q_SIGNALS:
    void progressed(qint64 done, qint64 total);
    void published(const std::shared_ptr<const skewscope::Profile>& profile);
    void contactChanged(const skewscope::Contact& contact);
    /// The location names a stage, as the URL of a stage page does.
    void stageRequested(skewscope::StageKey stage);

    // After one of these three, nothing follows.
    void finished();
    void failed(const QString& message, const QUrl& offeredAddress);
    void ambiguous(const std::vector<skewscope::ApplicationListing>& applications);
};

} // namespace skewscope
