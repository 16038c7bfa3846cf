#pragma once

#include "model/diagnosis/profilesource.h"
#include "widgets/controls/latestjob.h"
#include "widgets/viewstate.h"

namespace skewscope {

/// The source that is shown and the one that is loading. The first stays, and keeps following, until the second has
/// something to show, so that a failure or a cancellation loses nothing.
class Session : public QObject {
    Q_OBJECT
public:
    using Filter = std::function<std::shared_ptr<const Profile>(const std::shared_ptr<const Profile>&)>;

    /// Follows what still runs, and keeps a capture of a server.
    void open(SourceRequest request);
    /// Whether a source with several runs is listed for the history, or for picking one of them.
    void setListsHistory(bool listsHistory) { m_listsHistory = listsHistory; }
    /// Of the source that is shown.
    void takeThreadDumps(StageKey stage, std::int64_t taskId) { m_shown.source->takeThreadDumps(stage, taskId); }
    void cancelLoading();
    void close();

    ViewState& state() { return m_state; }
    bool isLoading() const { return m_loading.source != nullptr; }
    bool isOpen() const { return m_shown.source != nullptr; }
    const SourceRequest& loadingRequest() const { return m_loading.request; }
    const SourceRequest& request() const { return m_shown.request; }
    const Contact& contact() const { return m_shown.contact; }
    /// As the source published it; null while nothing is open.
    const std::shared_ptr<const Profile>& profile() const { return m_shown.profile; }
    /// Whether the location named the stage to show.
    bool hasRequestedStage() const { return m_shown.stage.has_value(); }
    /// Stands between each published profile and the view state, as redaction does. It runs on a worker.
    /// Null for none.
    void setFilter(Filter filter);
    bool isFiltered() const { return m_filter != nullptr; }
    /// Whether the view state still holds a profile from before the filter was set, which must not be shown.
    bool awaitsFilter() const { return m_awaitsFilter; }

Q_SIGNALS:
    void loadingChanged();
    void progressed(qint64 done, qint64 total);
    /// What the loading source has read so far. It has not passed the filter.
    void outlined(const std::shared_ptr<const skewscope::Application>& outline);
    /// Why the loading source has nothing to show yet.
    void waiting(const QString& reason);
    /// Of a source that is already shown, while it fetches the application's history.
    void caughtUp(qint64 done, qint64 total);
    void failed(const skewscope::SourceRequest& request, const QString& message, const QUrl& offeredAddress,
                skewscope::Remedy remedy);
    void ambiguous(const skewscope::SourceRequest& request, const std::vector<skewscope::ListedRun>& choices);
    /// Another application is in the view state, or none.
    void replaced();
    void refreshed();
    /// isFiltered() or awaitsFilter() changed.
    void filterChanged();
    void contactChanged();
    void threadDumpsEnded(const QString& problem);
    /// A capture's source was closed or replaced, and the file stays.
    void captureLeft(const QString& file);

private:
    using ProfilePointer = std::shared_ptr<const Profile>;
    using FilterJob = LatestJob<ProfilePointer>;

    struct Opened {
        ProfileSource* source = nullptr; ///< a child of the session
        SourceRequest request;
        Contact contact;
        std::optional<StageKey> stage;
        std::shared_ptr<const Profile> profile;
    };

    Opened& openedOf(const Source* source) { return source == m_shown.source ? m_shown : m_loading; }
    void listenTo(ProfileSource* source);
    void presentShown();
    void presentLoading();
    void filter(FilterJob& job, const ProfilePointer& profile, const std::function<void(ProfilePointer)>& use) const;
    void show(Opened opened, ProfilePointer filtered);
    void drop(Opened& opened);

    ViewState m_state;
    Opened m_shown;
    Opened m_loading;
    bool m_listsHistory = true;
    Filter m_filter;
    bool m_awaitsFilter = false;
    FilterJob m_shownJob;
    FilterJob m_loadingJob;
};

} // namespace skewscope
