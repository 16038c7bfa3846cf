#include "model/compare/history/historyreader.h"

#include "model/diagnosis/profile.h"

#include <QCoreApplication>
#include <QThreadPool>

#include <atomic>
#include <mutex>
#include <numeric>

namespace skewscope {
namespace {

constexpr int mostLogsAtOnce = 8;
constexpr int mostDownloadsAtOnce = 2;

/// Apart from the global pool, so that the window's own work never waits behind a thousand logs. The application's
/// end waits for it.
QThreadPool& readingThreads()
{
    static auto* const pool = [] {
        auto* threads = new QThreadPool(QCoreApplication::instance());
        threads->setMaxThreadCount(2 * mostLogsAtOnce); // a cancelled reader's threads take a moment to end
        return threads;
    }();
    return *pool;
}

} // namespace

struct HistoryReader::Queue {
    std::vector<ListedRun> listed;
    std::atomic<bool> isCancelled = false;

    std::mutex mutex;
    HistoryReader* reader = nullptr;
    std::vector<std::size_t> waiting; ///< the next is last
    std::vector<bool> isTaken;
    int threads = 0;

    RunPointer summarize(const ListedRun& run, int loadingThreads) const
    {
        const auto application = run.load([this](std::int64_t, std::int64_t) { return !isCancelled; }, loadingThreads);
        if (!application) {
            const auto& [message, cause] = application.error();
            return std::make_shared<RunSummary>(
                RunSummary{run, RunStatus::Unreadable, cause.isEmpty() ? message : cause});
        }
        return std::make_shared<RunSummary>(summarizeRun(*makeProfile(*application), run));
    }

    void work()
    {
        constexpr std::int64_t largeLogBytes = 16 << 20;
        std::unique_lock lock(mutex);
        while (!waiting.empty()) {
            const std::size_t index = waiting.back();
            waiting.pop_back();
            isTaken[index] = true;
            // A core for each log is the quickest, but a large one would be left running alone at the end.
            const int cores = QThread::idealThreadCount();
            const int loadingThreads = listed[index].sizeBytes > largeLogBytes ? cores : std::max(1, cores / threads);
            lock.unlock();
            const RunPointer run = summarize(listed[index], loadingThreads);
            lock.lock();
            if (!isCancelled)
                QMetaObject::invokeMethod(
                    reader, [owner = reader, index, run] { owner->take(index, run); }, Qt::QueuedConnection);
        }
        --threads;
    }
};

HistoryReader::HistoryReader(std::vector<ListedRun> listed)
    : m_queue(std::make_shared<Queue>())
{
    for (const ListedRun& run : listed)
        m_runs.push_back(std::make_shared<RunSummary>(RunSummary{run}));
    m_queue->reader = this;
    m_queue->isTaken.resize(listed.size());
    m_queue->listed = std::move(listed);
}

HistoryReader::~HistoryReader()
{
    const std::scoped_lock lock(m_queue->mutex);
    m_queue->isCancelled = true;
    m_queue->waiting.clear();
}

const std::vector<ListedRun>& HistoryReader::listed() const
{
    return m_queue->listed;
}

void HistoryReader::read(const std::vector<std::size_t>& indices)
{
    if (!isReading())
        m_readCount = 0;
    {
        Queue& queue = *m_queue;
        const std::scoped_lock lock(queue.mutex);
        m_unfinished -= static_cast<int>(queue.waiting.size());
        queue.waiting.assign(indices.rbegin(), indices.rend());
        std::erase_if(queue.waiting, [&](std::size_t index) { return queue.isTaken[index]; });
        m_unfinished += static_cast<int>(queue.waiting.size());

        const bool downloads = !queue.waiting.empty() && queue.listed[queue.waiting.back()].isOnServer;
        const int wanted =
            std::min({m_unfinished, QThread::idealThreadCount(), downloads ? mostDownloadsAtOnce : mostLogsAtOnce});
        for (; queue.threads < wanted; ++queue.threads)
            readingThreads().start([shared = m_queue] { shared->work(); });
    }
    Q_EMIT progressed();
}

void HistoryReader::readLocalRuns()
{
    std::vector<std::size_t> indices(m_runs.size());
    std::iota(indices.begin(), indices.end(), 0);
    std::erase_if(indices, [this](std::size_t index) { return listed()[index].isOnServer; });
    read(indices);
}

void HistoryReader::take(std::size_t index, RunPointer run)
{
    m_runs[index] = std::move(run);
    --m_unfinished;
    ++m_readCount;
    Q_EMIT progressed();
}

} // namespace skewscope
