#include "app/window/session.h"

#include "model/import/source/location.h"

namespace skewscope {

void Session::open(SourceRequest request)
{
    drop(m_loading);
    request.follow = true;
    request.isForHistory = m_listsHistory;
    request.captureFolder = defaultCaptureFolder();
    m_loading = {new ProfileSource(request), request};
    m_loading.source->setParent(this);
    listenTo(m_loading.source);
    Q_EMIT loadingChanged();
}

void Session::cancelLoading()
{
    drop(m_loading);
    Q_EMIT loadingChanged();
}

void Session::close()
{
    cancelLoading();
    show({}, nullptr);
}

void Session::setFilter(Filter filter)
{
    m_filter = std::move(filter);
    m_awaitsFilter = m_filter && m_shown.profile;
    Q_EMIT filterChanged();
    presentShown();
    presentLoading();
}

void Session::listenTo(ProfileSource* source)
{
    connect(source, &ProfileSource::published, this, [=, this](const auto& profile) {
        openedOf(source).profile = profile;
        // Quick updates would otherwise put off the first filtered profile for ever.
        if (source != m_shown.source)
            presentLoading();
        else if (!m_awaitsFilter)
            presentShown();
    });
    connect(source, &Source::outlined, this, &Session::outlined);
    connect(source, &Source::threadDumpsEnded, this, &Session::threadDumpsEnded);
    connect(source, &Source::stageRequested, this, [=, this](StageKey stage) { openedOf(source).stage = stage; });
    connect(source, &Source::progressed, this, [=, this](qint64 done, qint64 total) {
        if (source == m_shown.source)
            Q_EMIT caughtUp(done, total);
        else
            Q_EMIT progressed(done, total);
    });
    connect(source, &Source::contactChanged, this, [=, this](const Contact& contact) {
        openedOf(source).contact = contact;
        if (source == m_shown.source)
            Q_EMIT contactChanged();
        else
            Q_EMIT waiting(contact.problem);
    });
    connect(source, &Source::failed, this, [this](const QString& message, const QUrl& offeredAddress, Remedy remedy) {
        const SourceRequest request = m_loading.request;
        cancelLoading();
        Q_EMIT failed(request, message, offeredAddress, remedy);
    });
    connect(source, &Source::ambiguous, this, [this](const std::vector<ListedRun>& choices) {
        const SourceRequest request = m_loading.request;
        cancelLoading();
        Q_EMIT ambiguous(request, choices);
    });
    connect(&m_state, &ViewState::changed, source, [=, this](ViewState::Aspects aspects) {
        if (source == m_shown.source && aspects.testFlag(ViewState::StageAspect) && m_state.stageKey())
            source->prefer(*m_state.stageKey());
    });
}

void Session::presentShown()
{
    filter(m_shownJob, m_shown.profile, [this, plain = m_shown.profile](ProfilePointer filtered) {
        const bool wasAwaited = std::exchange(m_awaitsFilter, false);
        m_state.refresh(std::move(filtered));
        Q_EMIT refreshed();
        if (wasAwaited)
            Q_EMIT filterChanged();
        if (plain != m_shown.profile)
            presentShown();
    });
}

void Session::presentLoading()
{
    filter(m_loadingJob, m_loading.profile, [this](ProfilePointer filtered) {
        show(std::exchange(m_loading, {}), std::move(filtered));
        Q_EMIT loadingChanged();
    });
}

void Session::filter(FilterJob& job, const ProfilePointer& profile,
                     const std::function<void(ProfilePointer)>& use) const
{
    job.cancel();
    if (profile && m_filter)
        job.run([apply = m_filter, profile] { return apply(profile); }, use);
    else if (profile)
        use(profile);
}

void Session::show(Opened opened, ProfilePointer filtered)
{
    const QString capture = m_shown.contact.captureFile;
    drop(m_shown);
    m_shown = std::move(opened);
    m_state.open(std::move(filtered));
    if (std::exchange(m_awaitsFilter, false))
        Q_EMIT filterChanged();
    if (m_shown.stage)
        m_state.setStage(*m_shown.stage);
    Q_EMIT replaced();
    Q_EMIT contactChanged();
    if (!capture.isEmpty())
        Q_EMIT captureLeft(capture);
}

void Session::drop(Opened& opened)
{
    // Later, since it may be the one that is signalling.
    if (opened.source) {
        opened.source->disconnect(this);
        opened.source->deleteLater();
    }
    (&opened == &m_shown ? m_shownJob : m_loadingJob).cancel();
    opened = {};
}

} // namespace skewscope
