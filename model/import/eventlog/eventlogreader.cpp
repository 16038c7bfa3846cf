#include "model/import/bytes/fileinput.h"
#include "model/import/eventlog/eventlog.h"
#include "model/import/eventlog/linejoiner.h"
#include "model/import/eventlog/pipeline.h"
#include "model/import/eventlog/segmenter.h"

#include <QElapsedTimer>

namespace skewscope {

struct EventLogReader::State {
    EventLog log;
    Segmenter segmenter;
    LineJoiner joiner;
    std::int64_t lastRollIndex = unknown;
    std::shared_ptr<const Application> published;
    OutlineCallback showOutline;

    /// Gives the size of those that were new.
    std::int64_t appendNewFiles(const LogParts& parts)
    {
        std::int64_t bytes = 0;
        for (const LogPart& file : parts.files) {
            if (published && file.rollIndex <= lastRollIndex)
                continue;
            segmenter.append(file);
            lastRollIndex = file.rollIndex;
            bytes += file.sizeBytes;
        }
        return bytes;
    }
};

EventLogReader::EventLogReader(const EventLog& log)
    : m_state(std::make_unique<State>())
{
    m_state->log = log;
}

EventLogReader::~EventLogReader() = default;

Result<std::shared_ptr<const Application>> EventLogReader::read(const ProgressCallback& progress, int threadCount)
{
    State& state = *m_state;
    const LogParts& parts = *state.log.parts;
    std::int64_t totalBytes = unknown;
    if (!state.published) {
        totalBytes = state.appendNewFiles(parts);
    } else {
        // Looking for new parts first means that the one before them is complete when it is read.
        if (const auto logs = parts.isRolling ? findEventLogs(parts.files.back().path) : Error())
            state.appendNewFiles(*logs->front().parts);
        state.segmenter.resume();
    }

    // Each outline costs its viewer a pass over all tasks, so the intervals grow.
    constexpr qint64 leastIntervalMs = 300;
    qint64 nextOutlineMs = leastIntervalMs;
    QElapsedTimer clock;
    clock.start();
    std::int64_t doneBytes = 0;
    std::optional<Error> error = runPipeline(state.segmenter, state.joiner, threadCount, [&](std::int64_t storedBytes) {
        doneBytes += storedBytes;
        if (state.showOutline && !state.published && clock.elapsed() >= nextOutlineMs) {
            state.showOutline(state.joiner.publishOutline());
            nextOutlineMs = clock.elapsed() + std::max(leastIntervalMs, clock.elapsed() / 5);
        }
        return !progress || progress(doneBytes, isKnown(totalBytes) ? std::max(totalBytes, doneBytes) : totalBytes);
    });
    if (error || (error = state.joiner.whyNoLog()))
        return cannotOpen(state.log.listing.location, *error);
    if (!state.published || doneBytes > 0)
        state.published = state.joiner.publish(parts.warnings);
    return state.published;
}

void EventLogReader::setOutlineCallback(OutlineCallback callback)
{
    m_state->showOutline = std::move(callback);
}

bool EventLogReader::mayGrow() const
{
    return m_state->log.parts->isInProgress && !m_state->joiner.hasEnded();
}

} // namespace skewscope
