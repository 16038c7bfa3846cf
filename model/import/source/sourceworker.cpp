#include "model/import/source/sourceworker.h"

#include "model/core/application.h"

namespace skewscope {

using namespace std::chrono_literals;

SourceWorker::SourceWorker(Source* source, Source::Publisher publisher)
    : m_source(source)
    , m_publisher(std::move(publisher))
{
}

void SourceWorker::cancel()
{
    const std::scoped_lock lock(m_mutex);
    m_cancelled = true;
    m_wakeUp.notify_all();
}

void SourceWorker::prefer(StageKey stage)
{
    const std::scoped_lock lock(m_mutex);
    m_preferredStage = stage;
}

std::optional<StageKey> SourceWorker::preferredStage() const
{
    const std::scoped_lock lock(m_mutex);
    return m_preferredStage;
}

bool SourceWorker::sleep(std::chrono::milliseconds duration)
{
    std::unique_lock lock(m_mutex);
    return !m_wakeUp.wait_for(lock, duration, [this] { return isCancelled(); });
}

void SourceWorker::wantThreadDumps(WantedDumps wanted)
{
    const std::scoped_lock lock(m_mutex);
    m_wantedDumps = wanted;
    m_wakeUp.notify_all();
}

std::optional<SourceWorker::WantedDumps> SourceWorker::awaitWantedDumps(std::chrono::milliseconds duration)
{
    std::unique_lock lock(m_mutex);
    m_wakeUp.wait_for(lock, duration, [this] { return isCancelled() || m_wantedDumps; });
    return std::exchange(m_wantedDumps, std::nullopt);
}

void SourceWorker::endThreadDumps(const QString& problem)
{
    post([problem](Source& source) { Q_EMIT source.threadDumpsEnded(problem); });
}

ProgressCallback SourceWorker::progress()
{
    return [this](std::int64_t done, std::int64_t total) {
        const auto now = std::chrono::steady_clock::now();
        bool isDue = false;
        {
            const std::scoped_lock lock(m_mutex);
            isDue = now >= m_nextProgress || done == total;
            if (isDue)
                m_nextProgress = now + 30ms;
        }
        if (isDue)
            post([done, total](Source& source) { Q_EMIT source.progressed(done, total); });
        return !isCancelled();
    };
}

ProgressCallback SourceWorker::silentProgress() const
{
    return [this](std::int64_t, std::int64_t) { return !isCancelled(); };
}

OutlineCallback SourceWorker::outlines(const SourceRequest& request)
{
    if (!request.follow)
        return {};
    return [this](std::shared_ptr<const Application> outline) {
        post([outline = std::move(outline)](Source& source) { Q_EMIT source.outlined(outline); });
    };
}

void SourceWorker::publish(std::shared_ptr<const Application> application)
{
    if (!isCancelled())
        post([deliver = m_publisher(std::move(application))](Source&) { deliver(); });
}

void SourceWorker::setContact(const Contact& contact)
{
    if (std::exchange(m_contact, contact) != contact)
        post([contact](Source& source) { Q_EMIT source.contactChanged(contact); });
}

void SourceWorker::requestStage(StageKey stage)
{
    prefer(stage);
    post([stage](Source& source) { Q_EMIT source.stageRequested(stage); });
}

void SourceWorker::finish()
{
    post([](Source& source) { Q_EMIT source.finished(); });
}

void SourceWorker::fail(const QString& message, const QUrl& offeredAddress, Remedy remedy)
{
    post([=](Source& source) { Q_EMIT source.failed(message, offeredAddress, remedy); });
}

void SourceWorker::failToFind(const QString& application)
{
    fail(QString("There is no application \"%1\" here.").arg(application));
}

void SourceWorker::offerChoice(const std::vector<ListedRun>& runs)
{
    post([runs](Source& source) { Q_EMIT source.ambiguous(runs); });
}

// The lock keeps the Source alive while the call is queued; Qt drops the call if the Source dies after that.
void SourceWorker::post(std::function<void(Source&)> emitSignal)
{
    const std::scoped_lock lock(m_mutex);
    if (!isCancelled()) {
        QMetaObject::invokeMethod(
            m_source, [source = m_source, emitSignal = std::move(emitSignal)] { emitSignal(*source); },
            Qt::QueuedConnection);
    }
}

Remedy remedyFor(rest::FaultKind kind)
{
    using enum rest::FaultKind;
    if (kind == Unauthorized || kind == Forbidden || kind == LoginPage)
        return Remedy::Credentials;
    return kind == Untrusted ? Remedy::Certificate : Remedy::None;
}

Contact contactAfter(const rest::Fault& fault, const QDateTime& lastContact)
{
    return {.state = Contact::State::Lost,
            .lastContact = lastContact,
            .problem = fault.message,
            .offeredAddress = fault.offeredAddress,
            .remedy = remedyFor(fault.kind)};
}

bool isChosen(const ApplicationListing& listing, const QString& choice)
{
    return choice.isEmpty() || choice == listing.id || choice == listing.id + '/' + listing.attemptId
        || choice == listing.location;
}

bool isChosen(const Application& application, const QString& choice)
{
    return isChosen(
        ApplicationListing{application.text[application.info.id], application.text[application.info.attemptId]},
        choice);
}

} // namespace skewscope
