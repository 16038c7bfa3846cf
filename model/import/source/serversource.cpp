#include "model/import/rest/address.h"
#include "model/import/rest/api.h"
#include "model/import/source/location.h"
#include "model/import/source/sourceworker.h"
#include "model/text/secrets.h"

#include <QDeadlineTimer>

namespace skewscope {

using namespace rest;
using namespace std::chrono_literals;

namespace {

struct Server {
    Address address;
    std::vector<AttemptReply> attempts;
};

Access accessFor(const SourceRequest& request, const QUrl& url)
{
    Access access{request.headers, request.caCertificateFile};
    if (!url.userInfo().isEmpty())
        access.headers.prepend(basicAuthorizationHeader(url.userName(), url.password()));
    return access;
}

/// Throws the fault of the likeliest reading, where none leads to Spark.
Server findServer(const QUrl& url, HttpClient& client)
{
    std::optional<Fault> firstFault;
    for (const Address& address : readingsOf(url)) {
        client.setRoot(address.root);
        try {
            const QString path =
                address.applicationId.isEmpty() ? "/applications" : applicationPath(address.applicationId, {});
            const Reply reply = client.get(path);
            std::vector<AttemptReply> attempts = parsed(parseApplications, reply, client);
            if (attempts.empty() && reply.body.simplified().replace(' ', "") != "[]")
                throw makeFault(FaultKind::NotSpark, url);
            return {address, std::move(attempts)};
        } catch (const Fault& fault) {
            using enum FaultKind;
            if (fault.kind != NotFound && fault.kind != LoginPage && fault.kind != NotSpark)
                throw;
            firstFault = firstFault.value_or(fault);
        }
    }
    throw Fault(firstFault.value());
}

Server awaitServer(const SourceRequest& request, const QUrl& url, HttpClient& client, SourceWorker& worker)
{
    const QDeadlineTimer patience(request.follow ? 5min : 3s);
    for (;;) {
        try {
            return findServer(url, client);
        } catch (const Fault& fault) {
            if (fault.kind != FaultKind::StartingUp || patience.hasExpired())
                throw;
            if (request.follow)
                worker.setContact({.state = Contact::State::Lost, .problem = "Spark is starting up. Waiting for it."});
            if (!worker.sleep(500ms))
                throw;
        }
    }
}

ApplicationListing listingOf(const AttemptReply& attempt, const QUrl& root)
{
    ApplicationListing listing{.id = QString::fromStdString(attempt.id),
                               .attemptId = QString::fromStdString(attempt.attemptId),
                               .name = QString::fromUtf8(maskSecrets(attempt.name)),
                               .user = QString::fromStdString(attempt.user),
                               .startMs = attempt.startMs,
                               .durationMs = attempt.completed ? attempt.durationMs : unknown};
    listing.location = root.toString(QUrl::RemoveQuery)
        + applicationPath(listing.id, listing.attemptId).replace(0, QString("/applications").size(), "/history");
    return listing;
}

/// The run can be downloaded later, with a connection of its own.
ListedRun listedRunOf(const AttemptReply& attempt, const Access& access, const QUrl& root)
{
    const auto load = [=](const ProgressCallback& progress,
                          int threadCount) -> Result<std::shared_ptr<const Application>> {
        for (int tries = 1;; ++tries) {
            try {
                HttpClient client(access, [&] { return !progress(0, unknown); });
                client.setRoot(root);
                client.setTimeout(10min);
                Api api(client, attempt);
                return downloadAndLoad(api, progress, threadCount);
            } catch (const Fault& fault) {
                if (!fault.mayPass() || tries == 2)
                    return Error{"Cannot download the log. " + fault.message};
            }
        }
    };
    return {listingOf(attempt, root), load, true};
}

void attach(const SourceRequest& request, const QUrl& url, SourceWorker& worker)
{
    const Access access = accessFor(request, url);
    HttpClient client(access, [&] { return worker.isCancelled(); });
    Server server = awaitServer(request, url, client, worker);
    const bool listsAll = request.isForHistory && !request.follow;
    if (listsAll && !server.address.applicationId.isEmpty())
        server.attempts = parsed(parseApplications, client.get("/applications"), client);
    if (server.attempts.empty())
        return worker.fail(url.host() + " lists no applications yet.");

    const Address& address = server.address;
    std::vector<ListedRun> listings;
    const AttemptReply* chosen = nullptr;
    for (const AttemptReply& attempt : server.attempts) {
        ListedRun listing = listedRunOf(attempt, access, client.root());
        const bool isInUrl = isChosen(listing, address.applicationId)
            && (address.attemptId.isEmpty() || listing.attemptId.isEmpty() || address.attemptId == listing.attemptId);
        if (listsAll || (isInUrl && isChosen(listing, request.application))) {
            listings.push_back(std::move(listing));
            chosen = &attempt;
        }
    }
    if (!chosen) {
        const QString inUrl = address.applicationId + (address.attemptId.isEmpty() ? "" : '/' + address.attemptId);
        return worker.failToFind(request.application.isEmpty() ? inUrl : request.application);
    }
    if (listings.size() > 1 || listsAll)
        return worker.offerChoice(listings);

    if (address.stage)
        worker.requestStage(*address.stage);
    Api api(client, *chosen);
    if (!api.isDriver()) {
        client.setTimeout(10min); // a History Server reads the whole log before its first answer
        if (runHistorySource(request, api, worker))
            return worker.finish();
    }
    runRestSource(request, api, worker);
    worker.finish();
}

} // namespace

void runServerSource(const SourceRequest& request, SourceWorker& worker)
{
    const QUrl url = serverUrl(request.location);
    if (!url.isValid() || url.host().isEmpty())
        return worker.fail("That is not a valid address. Paste the whole URL of a Spark UI or History Server page.");
    try {
        attach(request, url, worker);
    } catch (const Fault& fault) {
        worker.fail(fault.message, fault.offeredAddress, remedyFor(fault.kind));
    }
}

} // namespace skewscope
