#include "model/source/restsource.h"

#include "model/rest/api.h"
#include "model/rest/crawler.h"
#include "model/source/capture.h"
#include "model/source/pace.h"
#include "model/source/sourceworker.h"

#include <QElapsedTimer>

namespace skewscope {

using namespace rest;
using namespace std::chrono_literals;
using std::chrono::milliseconds;

namespace {

constexpr int maxRetries = 3;
/// Fewer arrive too soon for progress to be worth showing.
constexpr int manyTasks = 5000;
/// While a backlog is being fetched.
constexpr auto publicationInterval = 400ms;

class RestSource {
public:
    RestSource(const SourceRequest& request, Api& api, SourceWorker& worker)
        : m_api(api)
        , m_worker(worker)
        , m_crawler(api)
        , m_capture(request.captureFolder)
    {
    }

    void readOnce()
    {
        withRetries([&] { m_crawler.poll(); });
        QStringList warnings;
        try {
            while (!m_crawler.backlog().isEmpty())
                withRetries([&] { fetchSome(); });
        } catch (const Fault& fault) {
            if (m_crawler.backlog().fetchedTasks() == 0)
                throw;
            warnings.append(fault.kind == FaultKind::CutReply
                                ? "The server's replies were cut short. Try again for the rest."
                                : "The server stopped answering. Try again for the rest.");
        }
        m_worker.publish(m_crawler.publish(warnings));
    }

    void follow()
    {
        withRetries([&] { m_crawler.poll(); });
        for (bool isPolled = true; !m_worker.isCancelled(); isPolled = false) {
            milliseconds wait{};
            try {
                wait = pollAndCatchUp(isPolled);
                m_pace.afterSuccess();
            } catch (const Fault& fault) {
                if (fault.kind != FaultKind::Cancelled)
                    loseContact(fault);
                wait = m_pace.afterFault();
            }
            if (m_api.attempt().completed && m_contact.state == Contact::State::Live && m_crawler.backlog().isEmpty()) {
                m_worker.setContact({.captureFile = m_contact.captureFile});
                break;
            }
            m_worker.sleep(wait);
        }
        m_capture.keep(*m_crawler.publish());
    }

private:
    void withRetries(const std::function<void()>& step)
    {
        for (int retries = 0;; ++retries) {
            try {
                return step();
            } catch (const Fault& fault) {
                if (!fault.mayPass() || retries == maxRetries || !m_worker.sleep(100ms * (1 << retries)))
                    throw;
            }
        }
    }

    void fetchSome()
    {
        Backlog& backlog = m_crawler.backlog();
        const std::int64_t waitingBefore = backlog.waitingTasks();
        QElapsedTimer round;
        round.start();
        backlog.fetchSome(m_pace.requestsInFlight(), m_worker.preferredStage());
        m_catchesUp |= waitingBefore > manyTasks;
        if (m_catchesUp)
            m_worker.progress()(backlog.fetchedTasks(), backlog.fetchedTasks() + backlog.waitingTasks());
        m_catchesUp &= backlog.waitingTasks() > 0;
        m_worker.sleep(m_pace.afterRound(milliseconds(round.elapsed())));
    }

    /// Gives the time that is left until the next poll.
    milliseconds pollAndCatchUp(bool isPolled)
    {
        Backlog& backlog = m_crawler.backlog();
        QElapsedTimer poll;
        poll.start();
        if (!isPolled)
            m_crawler.poll();
        while (backlog.hasStaleTasks())
            fetchSome();

        const QDeadlineTimer nextPoll(Pace::afterPoll(milliseconds(poll.elapsed())));
        do {
            const QDeadlineTimer nextPublication(publicationInterval);
            while (!backlog.isEmpty() && !nextPublication.hasExpired())
                fetchSome();
            m_contact.state = Contact::State::Live;
            m_contact.lastContact = QDateTime::currentDateTime();
            publish(m_capture.isDue(), {});
        } while (!backlog.isEmpty() && !nextPoll.hasExpired());
        return milliseconds(nextPoll.remainingTime());
    }

    void loseContact(const Fault& fault)
    {
        if (std::exchange(m_contact.state, Contact::State::Lost) != Contact::State::Lost)
            return publish(true, fault.message);
        report(fault.message);
    }

    void publish(bool keeps, const QString& problem)
    {
        const auto application = m_crawler.publish();
        m_worker.publish(application);
        if (keeps)
            m_capture.keep(*application);
        report(problem);
    }

    void report(const QString& problem)
    {
        m_contact.captureFile = m_capture.file();
        m_contact.problem = (problem + ' ' + m_capture.problem()).trimmed();
        m_worker.setContact(m_contact);
    }

    Api& m_api;
    SourceWorker& m_worker;
    Crawler m_crawler;
    Capture m_capture;
    Pace m_pace;
    bool m_catchesUp = false;
    Contact m_contact{.lastContact = QDateTime::currentDateTime()};
};

} // namespace

void runRestSource(const SourceRequest& request, Api& api, SourceWorker& worker)
{
    RestSource source(request, api, worker);
    if (request.follow)
        source.follow();
    else
        source.readOnce();
}

} // namespace skewscope
