#include "model/core/parallel.h"

#include <QSemaphore>
#include <QThreadPool>

#include <atomic>

namespace skewscope {

void forEachSlice(std::size_t count, std::size_t cost, const std::function<void(std::size_t, std::size_t)>& work)
{
    constexpr std::size_t leastSliceCost = 60'000;
    const auto threads = static_cast<std::size_t>(QThread::idealThreadCount());
    const std::size_t slices = std::min({count, cost / leastSliceCost, 4 * threads});
    if (slices <= 1) {
        work(0, count);
        return;
    }

    std::atomic<std::size_t> next = 0;
    const auto takeSlices = [&] {
        for (std::size_t slice = next++; slice < slices; slice = next++)
            work(count * slice / slices, count * (slice + 1) / slices);
    };
    // Only idle threads help, so a frame never queues behind a load.
    QSemaphore finished;
    std::size_t helpers = 0;
    while (helpers + 1 < std::min(threads, slices) && QThreadPool::globalInstance()->tryStart([&] {
        takeSlices();
        finished.release();
    }))
        ++helpers;
    takeSlices();
    finished.acquire(static_cast<int>(helpers));
}

} // namespace skewscope
