#pragma once

#include <QFutureWatcher>
#include <QtConcurrentRun>

namespace skewscope {

/// Runs work on another thread, one piece at a time, and hands over only the result that was asked for last. The work
/// must own what it reads, since it can outlive this object.
template <typename T>
class LatestJob {
public:
    void run(std::function<T()> work, std::function<void(T)> use)
    {
        m_waiting = std::move(work);
        m_use = std::move(use);
        if (!m_isRunning)
            startWaiting();
    }

    void cancel() { m_waiting = nullptr, m_use = nullptr; }

private:
    void startWaiting()
    {
        m_isRunning = true;
        auto* watcher = new QFutureWatcher<T>(&m_owner);
        QObject::connect(watcher, &QFutureWatcherBase::finished, &m_owner, [this, watcher] {
            watcher->deleteLater();
            m_isRunning = false;
            if (m_waiting)
                startWaiting();
            else if (const auto use = std::exchange(m_use, nullptr))
                use(watcher->future().takeResult());
        });
        watcher->setFuture(QtConcurrent::run(std::exchange(m_waiting, nullptr)));
    }

    QObject m_owner;
    std::function<T()> m_waiting;
    std::function<void(T)> m_use;
    bool m_isRunning = false;
};

} // namespace skewscope
