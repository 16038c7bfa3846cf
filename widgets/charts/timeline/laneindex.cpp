#include "widgets/charts/timeline/laneindex.h"

#include "model/core/application.h"
#include "model/core/parallel.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace skewscope {
namespace {

using Bar = LaneIndex::Bar;

/// An executor with up to this many task slots shows its unused ones too.
constexpr int mostPaddedLanes = 8;

/// Whether a bar that seems to be still running had in fact ended. The driver frees a core and launches the next
/// task before it has read the result and stamped the finish, and under load that lag grows to seconds.
bool isFinishLag(std::uint32_t overlapMs, const Bar& bar, bool allSlotsHaveLanes)
{
    constexpr std::uint32_t usualLagMs = 50;
    constexpr std::uint32_t longestLagMs = 5000;
    const std::uint32_t durationMs = bar.endMs - bar.startMs;
    if (allSlotsHaveLanes)
        return overlapMs <= usualLagMs || (overlapMs <= longestLagMs && overlapMs < durationMs);
    return overlapMs <= usualLagMs && overlapMs <= durationMs / 2;
}

/// The lanes of one executor, as a heap with the one that is free soonest on top. A small one is kept wholly sorted,
/// which takes no branch that could be mispredicted.
class LaneHeap {
public:
    std::size_t size() const { return m_entries.size(); }
    std::uint32_t topLane() const { return static_cast<std::uint32_t>(m_entries.front()); }
    std::uint32_t topEndMs() const { return static_cast<std::uint32_t>(m_entries.front() >> 32); }

    void addLane(std::uint32_t endMs)
    {
        m_entries.push_back(std::uint64_t{endMs} << 32 | size());
        if (size() <= mostSorted)
            std::ranges::sort(m_entries);
        else
            std::ranges::push_heap(m_entries, std::greater());
    }

    void extendTop(std::uint32_t endMs)
    {
        const std::uint64_t entry = std::uint64_t{endMs} << 32 | topLane();
        if (size() <= mostSorted)
            replaceFirst(entry);
        else
            siftDown(entry);
    }

private:
    static constexpr std::size_t mostSorted = 16;

    void replaceFirst(std::uint64_t entry)
    {
        const std::span entries(m_entries);
        for (std::size_t index = 1; index < entries.size(); ++index) {
            const std::uint64_t next = entries[index];
            const std::uint64_t lesser = std::min(entry, next);
            entries[index - 1] = lesser;
            entry ^= next ^ lesser; // the greater of the two
        }
        entries.back() = entry;
    }

    void siftDown(std::uint64_t entry)
    {
        std::size_t hole = 0;
        for (std::size_t child = 1; child < size(); child = 2 * hole + 1) {
            child += m_entries[std::min(child + 1, size() - 1)] < m_entries[child] ? 1 : 0;
            if (entry < m_entries[child])
                break;
            m_entries[hole] = m_entries[child];
            hole = child;
        }
        m_entries[hole] = entry;
    }

    std::vector<std::uint64_t> m_entries;
};

/// Reorders one executor's bars lane by lane, and gives each lane's size.
std::vector<std::size_t> packLanes(std::span<Bar> bars, int slotCount)
{
    if (!std::ranges::is_sorted(bars, {}, &Bar::startMs))
        std::ranges::stable_sort(bars, {}, &Bar::startMs);

    LaneHeap heap;
    std::vector<std::size_t> sizes;
    std::vector<std::pair<Bar, std::uint32_t>> placed;
    placed.reserve(bars.size());
    for (const Bar& bar : bars) {
        const bool hasUnusedSlot = std::cmp_less(heap.size(), slotCount);
        if (heap.size() > 0
            && (heap.topEndMs() <= bar.startMs
                || (!hasUnusedSlot && isFinishLag(heap.topEndMs() - bar.startMs, bar, slotCount > 0)))) {
            placed.emplace_back(bar, heap.topLane());
            ++sizes[heap.topLane()];
            heap.extendTop(bar.endMs);
        } else {
            placed.emplace_back(bar, heap.size());
            sizes.push_back(1);
            heap.addLane(bar.endMs);
        }
    }

    // From the back, so that each bar can be cut where its successor starts.
    std::vector<std::size_t> ends(sizes.size());
    std::partial_sum(sizes.begin(), sizes.end(), ends.begin());
    std::vector nextStartMs(sizes.size(), std::numeric_limits<std::uint32_t>::max());
    for (std::size_t index = placed.size(); index-- > 0;) {
        const auto& [bar, lane] = placed[index];
        bars[--ends[lane]] = {bar.startMs, std::min(bar.endMs, std::exchange(nextStartMs[lane], bar.startMs)), bar.row};
    }
    if (slotCount <= mostPaddedLanes && std::cmp_less(sizes.size(), slotCount))
        sizes.resize(slotCount);
    return sizes;
}

/// Neighbouring rows, which one thread sorts by executor.
struct RowChunk {
    Row first = 0;
    Row end = 0;
    std::vector<std::size_t> barsOfExecutor; ///< at first its own, and then those of the chunks before it
    TimeMs firstLaunchMs = 0;
    std::uint32_t lastMs = 0;
};

/// The executors that ran tasks: the driver, and then by number.
std::vector<std::size_t> usedExecutors(const Application& application, const std::vector<std::size_t>& taskCounts)
{
    std::vector<std::size_t> executors;
    for (std::size_t executor = 0; executor < taskCounts.size(); ++executor) {
        if (taskCounts[executor] > 0)
            executors.push_back(executor);
    }
    std::ranges::sort(executors, {}, [&](std::size_t executor) {
        const std::string_view id = application.text.view(application.executors[executor].id);
        return std::tuple(id != "driver", id.size(), id);
    });
    return executors;
}

} // namespace

LaneIndex::LaneIndex(const Application& application, const Stage& stage)
    : m_stage(stage)
    , m_span(stage.span(application.nowMs))
    , m_bars(std::make_unique_for_overwrite<Bar[]>(stage.tasks.size()))
    , m_groupOfExecutor(application.executors.size())
{
    const TaskTable& tasks = stage.tasks;
    std::vector<RowChunk> chunks(std::min<std::size_t>(tasks.size() / 200'000 + 1, 16));
    for (std::size_t index = 0; index < chunks.size(); ++index)
        chunks[index] = {static_cast<Row>(tasks.size() * index / chunks.size()),
                         static_cast<Row>(tasks.size() * (index + 1) / chunks.size()),
                         std::vector<std::size_t>(application.executors.size()), m_span.startMs};
    forEachInParallel(chunks, tasks.size(), [&](RowChunk& chunk) {
        TimeMs firstMs = chunk.firstLaunchMs;
        for (Row row = chunk.first; row < chunk.end; ++row) {
            ++chunk.barsOfExecutor[tasks.executor[row]];
            firstMs = std::min(firstMs, tasks.launchMs[row]);
        }
        chunk.firstLaunchMs = firstMs;
    });
    std::vector<std::size_t> taskCounts(application.executors.size());
    for (RowChunk& chunk : chunks) {
        m_span.startMs = std::min(m_span.startMs, chunk.firstLaunchMs);
        for (std::size_t executor = 0; executor < taskCounts.size(); ++executor)
            taskCounts[executor] += std::exchange(chunk.barsOfExecutor[executor], taskCounts[executor]);
    }

    std::vector<Bar*> firstBar(taskCounts.size());
    std::vector<std::span<Bar>> barsOfGroup;
    Bar* unused = m_bars.get();
    for (const std::size_t executor : usedExecutors(application, taskCounts)) {
        m_groupOfExecutor[executor] = static_cast<int>(m_groups.size());
        m_groups.push_back({executor});
        barsOfGroup.emplace_back(unused, taskCounts[executor]);
        firstBar[executor] = std::exchange(unused, unused + taskCounts[executor]);
    }
    forEachInParallel(chunks, tasks.size(), [&](RowChunk& chunk) {
        std::vector<Bar*> nextBar(firstBar.size());
        std::ranges::transform(firstBar, chunk.barsOfExecutor, nextBar.begin(), std::plus());
        std::uint32_t lastMs = 0;
        for (Row row = chunk.first; row < chunk.end; ++row) {
            const Bar bar{offsetOf(tasks.launchMs[row]), offsetOf(tasks.endMs(row, application.nowMs)), row};
            *nextBar[tasks.executor[row]]++ = bar;
            lastMs = std::max(lastMs, bar.endMs);
        }
        chunk.lastMs = lastMs;
    });
    m_span.endMs = m_span.startMs
        + std::max(offsetOf(m_span.endMs), std::ranges::max_element(chunks, {}, &RowChunk::lastMs)->lastMs);

    const int taskCpus = std::max(1, application.taskCpus(stage));
    std::vector<std::vector<std::size_t>> laneSizes(m_groups.size());
    forEachSlice(m_groups.size(), tasks.size(), [&](std::size_t first, std::size_t end) {
        for (std::size_t group = first; group < end; ++group)
            laneSizes[group] =
                packLanes(barsOfGroup[group], application.executors[m_groups[group].executor].cores / taskCpus);
    });

    for (std::size_t group = 0; group < m_groups.size(); ++group) {
        m_groups[group].firstLane = static_cast<int>(m_lanes.size());
        std::size_t first = 0;
        for (const std::size_t size : laneSizes[group])
            m_lanes.push_back(
                {barsOfGroup[group].subspan(std::exchange(first, first + size), size), static_cast<int>(group)});
        m_groups[group].endLane = static_cast<int>(m_lanes.size());
    }
}

inline std::uint32_t LaneIndex::offsetOf(TimeMs timeMs) const
{
    return static_cast<std::uint32_t>(
        std::clamp<std::int64_t>(timeMs - m_span.startMs, 0, std::numeric_limits<std::uint32_t>::max()));
}

std::span<const Bar> LaneIndex::bars() const
{
    return {m_bars.get(), m_stage.tasks.size()};
}

const LaneIndex::Group& LaneIndex::groupOf(Row row) const
{
    return m_groups[m_groupOfExecutor[m_stage.tasks.executor[row]]];
}

std::span<const Bar> LaneIndex::barsIn(int lane, TimeSpan span) const
{
    if (!span.overlaps(m_span))
        return {};
    const std::span<const Bar> bars = m_lanes[lane].bars;
    // With thousands of lanes the searches' cache misses add up, and the whole stage needs none.
    const auto first = span.startMs <= m_span.startMs
        ? bars.begin()
        : std::ranges::lower_bound(bars, offsetOf(span.startMs), {}, &Bar::endMs);
    return {first,
            span.endMs >= m_span.endMs
                ? bars.end()
                : std::ranges::upper_bound(first, bars.end(), offsetOf(span.endMs), {}, &Bar::startMs)};
}

LaneIndex::Place LaneIndex::find(Row row) const
{
    const Group& group = groupOf(row);
    const TimeMs launchMs = m_span.startMs + offsetOf(m_stage.tasks.launchMs[row]);
    for (int lane = group.firstLane; lane < group.endLane; ++lane) {
        for (const Bar& bar : barsIn(lane, {launchMs, launchMs})) {
            if (bar.row == row)
                return {lane, &bar};
        }
    }
    Q_UNREACHABLE();
}

LaneBrush::LaneBrush(const LaneIndex& index)
    : m_index(index)
    , m_barsOfLane(index.lanes().size())
    , m_words(index.bars().size() / TaskSelection::rowsPerWord + 1)
{
}

void LaneBrush::toggleBetween(const LaneIndex::Bar* one, const LaneIndex::Bar* other)
{
    for (const LaneIndex::Bar& bar : std::span(std::min(one, other), std::max(one, other)))
        m_words[bar.row / TaskSelection::rowsPerWord] ^= std::uint64_t{1} << (bar.row % TaskSelection::rowsPerWord);
}

TaskSelection LaneBrush::moveTo(int firstLane, int endLane, TimeSpan span)
{
    using Bars = std::span<const LaneIndex::Bar>;
    for (int lane = 0; lane < std::ssize(m_barsOfLane); ++lane) {
        const Bars now = lane >= firstLane && lane < endLane ? m_index.barsIn(lane, span) : Bars();
        const Bars before = std::exchange(m_barsOfLane[lane], now);
        if (now.empty() || before.empty()) {
            toggleBetween(before.data(), before.data() + before.size());
            toggleBetween(now.data(), now.data() + now.size());
        } else {
            toggleBetween(before.data(), now.data());
            toggleBetween(before.data() + before.size(), now.data() + now.size());
        }
    }
    return TaskSelection::fromWords(m_words);
}

} // namespace skewscope
