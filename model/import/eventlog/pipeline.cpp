#include "model/import/eventlog/pipeline.h"

#include "model/import/eventlog/linejoiner.h"
#include "model/import/eventlog/segmenter.h"

#include <QThread>

#include <condition_variable>
#include <list>
#include <thread>

namespace skewscope {

namespace {

/// Small enough to be parsed from the cache of the core that decoded it.
constexpr std::size_t chunkBytes = 256 << 10;
/// How much may wait for the segments before it, parsed or still compressed.
constexpr std::size_t mostHeldBytes = 96 << 20;
/// How many segments each thread may be ahead of the listener.
constexpr std::size_t mostLanesOfThread = 4;
constexpr std::size_t mostHandedOver = 8;
/// Past this, the listener, which takes one chunk at a time, sets the pace.
constexpr int mostThreads = 8;

using Buffer = std::unique_ptr<char[]>;
using Lock = std::unique_lock<std::mutex>;

struct Slot {
    Chunk chunk;
    std::size_t heldBytes = 0;
    bool isParsed = false;
};

struct Lane {
    Segment segment;
    std::list<Slot> unjoined;
    std::int64_t storedPosition = 0;
    bool isExhausted = false;
};

struct Text {
    Buffer buffer;
    std::size_t size = 0;
    Slot* slot = nullptr;
};

/// Every thread does every kind of work, and prefers to finish what is started: join, parse, decode, cut. So each
/// decodes and parses a segment of its own while there are enough; where there is one, as in a log that is a single
/// zstd frame, its thread only decodes and hands the text to the others.
class Pipeline {
public:
    Pipeline(Segmenter& segmenter, LineJoiner& joiner, int threadCount,
             const std::function<bool(std::int64_t)>& keepGoing)
        : m_segmenter(segmenter)
        , m_joiner(joiner)
        , m_keepGoing(keepGoing)
        , m_mostLanes(mostLanesOfThread * static_cast<std::size_t>(threadCount))
        , m_hasMoreSegments(segmenter.hasMore())
    {
    }

    void work()
    {
        LineParser& parser = LineParser::ofThisThread();
        parser.beginLog();
        Lock lock(m_mutex);
        try {
            work(lock, parser);
        } catch (const std::bad_alloc&) {
            if (!lock.owns_lock())
                lock.lock();
            m_error = Error{"there is not enough memory for it"};
        }
        m_changed.notify_all();
    }

    std::optional<Error> error() const { return m_error; }

private:
    void work(Lock& lock, LineParser& parser)
    {
        Buffer buffer;
        Lane* ownLane = nullptr; // stays with this thread, whose cache holds the decoder's window
        bool isHelping = false;
        const auto setHelping = [&](bool helping) {
            m_helpers += int{helping} - int{std::exchange(isHelping, helping)};
        };
        while (!m_error && (m_hasMoreSegments || !m_lanes.empty())) {
            if (canJoin()) {
                join(lock);
            } else if (!m_handedOver.empty()) {
                Text text = std::move(m_handedOver.front());
                m_handedOver.pop_front();
                parse(lock, text, parser);
                m_spareBuffers.push_back(std::move(text.buffer));
            } else if (ownLane && mayAdvance(*ownLane)) {
                setHelping(false);
                if (!decode(lock, *ownLane, buffer, parser))
                    ownLane = nullptr;
            } else if (!ownLane && m_hasMoreSegments && !m_isCutting && m_lanes.size() < m_mostLanes
                       && (m_heldBytes < mostHeldBytes || m_lanes.empty())) {
                setHelping(false);
                ownLane = cut(lock);
            } else {
                setHelping(true);
                m_changed.wait(lock);
            }
        }
    }

    bool mayAdvance(const Lane& lane) const
    {
        return m_heldBytes < mostHeldBytes || (&lane == &m_lanes.front() && lane.unjoined.size() <= mostHandedOver);
    }

    Lane* cut(Lock& lock)
    {
        m_isCutting = true;
        lock.unlock();
        Result<Segment> segment = m_segmenter.next();
        const bool hasMore = m_segmenter.hasMore();
        lock.lock();
        m_isCutting = false;
        m_hasMoreSegments = hasMore;
        m_changed.notify_all();
        if (!segment) {
            m_error = segment.error();
            return nullptr;
        }
        m_heldBytes += segment->heldBytes;
        Lane& lane = m_lanes.emplace_back();
        lane.segment = std::move(*segment);
        lane.storedPosition = lane.segment.text->storedPosition();
        return &lane;
    }

    /// False once the lane is exhausted; another thread may have removed it by then.
    bool decode(Lock& lock, Lane& lane, Buffer& buffer, LineParser& parser)
    {
        while (!m_error) {
            Text text{buffer ? std::move(buffer) : spareBuffer(), 0, &lane.unjoined.emplace_back()};
            Chunk& chunk = text.slot->chunk;
            lock.unlock();
            Input& input = *lane.segment.text;
            text.size = input.read({text.buffer.get(), chunkBytes});
            std::fill_n(text.buffer.get() + text.size, LineParser::padding, ' ');
            const bool isLast = text.size < chunkBytes;
            chunk.storedBytes = input.storedPosition() - lane.storedPosition;
            lane.storedPosition += chunk.storedBytes;
            chunk.startsFile = std::exchange(lane.segment.startsFile, false);
            chunk.endsFile = isLast && lane.segment.endsFile;
            if (isLast) {
                chunk.health = input.health();
                lane.segment.text.reset();
            }
            lock.lock();
            lane.isExhausted = isLast;
            m_heldBytes -= isLast ? lane.segment.heldBytes : 0;
            if (isLast || m_helpers == 0 || m_handedOver.size() >= mostHandedOver || !mayAdvance(lane)) {
                parse(lock, text, parser);
                buffer = std::move(text.buffer);
                return !isLast;
            }
            m_handedOver.push_back(std::move(text));
            if (m_handedOver.size() > 1) // waking a thread for each chunk would cost this one a tenth of its time
                m_changed.notify_one();
        }
        return false;
    }

    Buffer spareBuffer()
    {
        if (m_spareBuffers.empty())
            return std::make_unique_for_overwrite<char[]>(chunkBytes + LineParser::padding);
        Buffer buffer = std::move(m_spareBuffers.back());
        m_spareBuffers.pop_back();
        return buffer;
    }

    void parse(Lock& lock, const Text& text, LineParser& parser)
    {
        lock.unlock();
        text.slot->chunk.parse({text.buffer.get(), text.size}, parser);
        lock.lock();
        text.slot->heldBytes = text.slot->chunk.heldBytes();
        text.slot->isParsed = true;
        m_heldBytes += text.slot->heldBytes;
    }

    bool canJoin() const
    {
        return !m_isJoining && !m_lanes.empty() && !m_lanes.front().unjoined.empty()
            && m_lanes.front().unjoined.front().isParsed;
    }

    void join(Lock& lock)
    {
        m_isJoining = true;
        Lane& lane = m_lanes.front();
        std::list<Slot> taken;
        taken.splice(taken.begin(), lane.unjoined, lane.unjoined.begin());
        const std::size_t heldBytes = taken.front().heldBytes;
        lock.unlock();
        std::optional<Error> error = m_joiner.add(taken.front().chunk);
        if (!error && !m_keepGoing(taken.front().chunk.storedBytes))
            error = Error{"loading was cancelled"};
        taken.clear();
        lock.lock();
        m_isJoining = false;
        const bool wasFull = m_heldBytes >= mostHeldBytes;
        m_heldBytes -= heldBytes;
        if (error)
            m_error = error;
        const bool endsLane = lane.isExhausted && lane.unjoined.empty();
        if (endsLane)
            m_lanes.pop_front();
        if (wasFull || endsLane)
            m_changed.notify_all();
    }

    Segmenter& m_segmenter;
    LineJoiner& m_joiner;
    const std::function<bool(std::int64_t)>& m_keepGoing;
    const std::size_t m_mostLanes;

    std::mutex m_mutex;
    std::condition_variable m_changed;
    std::list<Lane> m_lanes;
    std::deque<Text> m_handedOver;
    std::vector<Buffer> m_spareBuffers;
    std::size_t m_heldBytes = 0;
    int m_helpers = 0; ///< threads with no segment of their own to advance
    bool m_hasMoreSegments = false;
    bool m_isCutting = false;
    bool m_isJoining = false;
    std::optional<Error> m_error;
};

} // namespace

std::optional<Error> runPipeline(Segmenter& segmenter, LineJoiner& joiner, int threadCount,
                                 const std::function<bool(std::int64_t)>& keepGoing)
{
    threadCount = std::min(threadCount > 0 ? threadCount : QThread::idealThreadCount(), mostThreads);
    Pipeline pipeline(segmenter, joiner, threadCount, keepGoing);
    std::vector<std::thread> threads;
    for (int others = threadCount - 1; others > 0; --others)
        threads.emplace_back([&] { pipeline.work(); });
    pipeline.work();
    std::ranges::for_each(threads, &std::thread::join);
    return pipeline.error();
}

} // namespace skewscope
