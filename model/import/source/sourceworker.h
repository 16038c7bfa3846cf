#pragma once

#include "model/import/rest/fault.h"
#include "model/import/source/source.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>

namespace skewscope {

namespace rest {
class Api;
}

/// The loading thread's end of a Source, which it may outlive. Each kind of source is a blocking function that
/// reports through it.
class SourceWorker {
public:
    SourceWorker(Source* source, Source::Publisher publisher);

    struct WantedDumps {
        StageKey stage;
        std::int64_t taskId = unknown;
    };

    // For the Source's thread.
    void cancel();
    void prefer(StageKey stage);
    void wantThreadDumps(WantedDumps wanted);

    bool isCancelled() const { return m_cancelled; }
    std::optional<StageKey> preferredStage() const;
    /// False where the source was deleted meanwhile.
    bool sleep(std::chrono::milliseconds duration);
    /// Waits up to that long for the user to ask for thread dumps.
    std::optional<WantedDumps> awaitWantedDumps(std::chrono::milliseconds duration);
    void endThreadDumps(const QString& problem);

    ProgressCallback progress();
    /// For a load behind what is on screen: it reports nothing, and stops once the source is deleted.
    ProgressCallback silentProgress() const;
    /// Null where the request has no use for outlines.
    OutlineCallback outlines(const SourceRequest& request);
    void publish(std::shared_ptr<const Application> application);
    void setContact(const Contact& contact);
    void requestStage(StageKey stage);

    void finish();
    void fail(const QString& message, const QUrl& offeredAddress = {}, Remedy remedy = Remedy::None);
    void failToFind(const QString& application);
    void offerChoice(const std::vector<ListedRun>& runs);

private:
    void post(std::function<void(Source&)> emitSignal);

    mutable std::mutex m_mutex;
    std::condition_variable m_wakeUp;
    Source* m_source;
    std::atomic<bool> m_cancelled = false;
    std::optional<StageKey> m_preferredStage;
    std::optional<WantedDumps> m_wantedDumps;
    std::chrono::steady_clock::time_point m_nextProgress;

    Source::Publisher m_publisher;
    Contact m_contact;
};

Remedy remedyFor(rest::FaultKind kind);
Contact contactAfter(const rest::Fault& fault, const QDateTime& lastContact);

/// Whether SourceRequest::application picks this listing.
bool isChosen(const ApplicationListing& listing, const QString& choice);
bool isChosen(const Application& application, const QString& choice);

// The kinds of source, each in a file of its name.

/// Loads the snapshot or event log at the request's location, and follows a log while it grows.
void runLogSource(const SourceRequest& request, SourceWorker& worker);

/// For a log that is marked as in progress: Live until it has been silent for long.
Contact contactWithLog(const QDateTime& writtenAt);

/// Finds the application that the request's URL names, and loads it: from a History Server as its event log where
/// that can be had, and otherwise through the REST API.
void runServerSource(const SourceRequest& request, SourceWorker& worker);

/// Reads the application through the REST API: once, or for as long as it is followed. Throws a rest::Fault only
/// before anything has been published.
void runRestSource(const SourceRequest& request, rest::Api& api, SourceWorker& worker);

/// Once. Throws a rest::Fault, which is CutReply where what arrived is no log.
std::shared_ptr<const Application> downloadAndLoad(rest::Api& api, const ProgressCallback& progress,
                                                   int threadCount = 0, const OutlineCallback& outlines = {});

/// Downloads the application's event log from a History Server and loads it, again whenever it has grown. False where
/// the server does not give it.
bool runHistorySource(const SourceRequest& request, rest::Api& api, SourceWorker& worker);

} // namespace skewscope
