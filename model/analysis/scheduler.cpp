#include "model/analysis/scheduler.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <queue>
#include <tuple>
#include <utility>

namespace skewscope {
namespace {

constexpr double coreTolerance = 1e-6;

std::int64_t slotsFor(const QueuedStage& stage, double cores)
{
    return std::max<std::int64_t>(1, static_cast<std::int64_t>(cores / stage.coresPerTask + coreTolerance));
}

/// Hands out a stage's tasks. Neighbours that are short beside the stage's time come as one, to run in one slot.
class TaskBundler {
public:
    TaskBundler(const QueuedStage& stage, std::int64_t slotCount)
        : m_stage(&stage)
        , m_size(stage.tasks.size())
        , m_slotCount(slotCount)
        , m_totalMs(stage.tasks.totalMs())
    {
        constexpr std::int64_t waves = 16;
        constexpr std::int64_t fewestBundles = 512;
        const std::int64_t bundles = std::max(waves * slotCount, fewestBundles);
        m_largestBundleMs = m_size > 2 * bundles ? m_totalMs / static_cast<double>(bundles) : 0;
    }

    bool isEmpty() const { return m_next == m_size; }

    double takeMs()
    {
        const TaskQueue& tasks = m_stage->tasks;
        std::int64_t end = m_next + 1;
        if (m_largestBundleMs > 0) {
            // Bundles shrink towards the end, so that the slots finish together as single tasks would let them.
            const double leftMs = (m_totalMs - m_doneMs) / static_cast<double>(2 * m_slotCount);
            const double limitMs = m_doneMs + std::min(m_largestBundleMs, leftMs);
            std::int64_t step = 1;
            for (; end + step <= m_size && tasks.sumMs(end + step) <= limitMs; step *= 2)
                end += step;
            for (step /= 2; step > 0; step /= 2)
                end += end + step <= m_size && tasks.sumMs(end + step) <= limitMs ? step : 0;
        }
        const std::int64_t warmUpsMade = std::clamp<std::int64_t>(m_stage->warmTasks - m_next, 0, end - m_next);
        const std::int64_t warmUpsDue = m_bundleCount++ < m_slotCount ? 1 : 0;
        const double beforeMs = std::exchange(m_doneMs, tasks.sumMs(end));
        m_next = end;
        return std::max(0.0, m_doneMs - beforeMs + m_stage->warmUpMs * static_cast<double>(warmUpsDue - warmUpsMade));
    }

private:
    const QueuedStage* m_stage;
    std::int64_t m_size;
    std::int64_t m_slotCount;
    double m_totalMs;
    double m_largestBundleMs = 0;
    std::int64_t m_next = 0;
    std::int64_t m_bundleCount = 0;
    double m_doneMs = 0;
};

/// The times at which slots come free, as a tournament tree. Unlike a heap, it takes no branch that depends on them.
class FreeSlots {
public:
    explicit FreeSlots(std::vector<double>& freeMs)
        : m_freeMs(freeMs)
        , m_slotMask(std::bit_ceil(freeMs.size()) - 1)
        , m_tree(2 * freeMs.size())
    {
        const std::size_t count = freeMs.size();
        for (std::size_t slot = 0; slot < count; ++slot)
            m_tree[count + slot] = keyOf(slot);
        for (std::size_t node = count - 1; node > 0; --node)
            m_tree[node] = std::min(m_tree[2 * node], m_tree[2 * node + 1]);
    }

    void occupyEarliest(double ms)
    {
        const std::size_t slot = m_tree[1] & m_slotMask;
        m_freeMs[slot] += ms;
        std::size_t node = m_freeMs.size() + slot;
        for (std::uint64_t key = m_tree[node] = keyOf(slot); node > 1; node /= 2)
            m_tree[node / 2] = key = std::min(key, m_tree[node ^ 1]);
    }

private:
    /// Times are not negative, so their bits sort as they do. The slot takes the place of the last few.
    std::uint64_t keyOf(std::size_t slot) const
    {
        return (std::bit_cast<std::uint64_t>(m_freeMs[slot]) & ~m_slotMask) | slot;
    }

    std::vector<double>& m_freeMs;
    std::uint64_t m_slotMask;
    std::vector<std::uint64_t> m_tree;
};

/// Counts the slots that come free at each tick of a clock, which takes O(1) for a task however many slots there are.
double onManySlotsMs(const QueuedStage& stage, std::int64_t slotCount)
{
    constexpr std::size_t lastTick = 16'384;
    // No task starts later than a slot's mean load.
    const double meanLoadMs = stage.tasks.totalMs() / static_cast<double>(slotCount) + stage.warmUpMs;
    const double ticksPerMs = lastTick / std::max(1.0, meanLoadMs);
    std::vector<std::int32_t> freeSlots(lastTick + 1);
    freeSlots[0] = static_cast<std::int32_t>(slotCount);
    double lastEnd = 0;
    std::size_t tick = 0;
    for (TaskBundler bundler(stage, slotCount); !bundler.isEmpty(); --freeSlots[tick]) {
        while (freeSlots[tick] == 0)
            ++tick;
        const double end = static_cast<double>(tick) + bundler.takeMs() * ticksPerMs;
        ++freeSlots[static_cast<std::size_t>(std::min<double>(end + 0.5, lastTick))];
        lastEnd = std::max(lastEnd, end);
    }
    return lastEnd / ticksPerMs;
}

/// The usual case, several times as quick as the general one.
double aloneMs(const QueuedStage& stage, double cores)
{
    constexpr std::int64_t manySlots = 256;
    constexpr std::int64_t manyTasks = 4096;
    const std::int64_t slotCount = slotsFor(stage, cores);
    if (slotCount >= manySlots && stage.tasks.size() > std::max(slotCount, manyTasks))
        return onManySlotsMs(stage, slotCount);
    TaskBundler bundler(stage, slotCount);
    std::vector<double> freeMs;
    freeMs.reserve(std::min(slotCount, stage.tasks.size()));
    while (!bundler.isEmpty() && std::ssize(freeMs) < slotCount)
        freeMs.push_back(bundler.takeMs());
    if (!bundler.isEmpty()) {
        for (FreeSlots freeSlots(freeMs); !bundler.isEmpty();)
            freeSlots.occupyEarliest(bundler.takeMs());
    }
    return freeMs.empty() ? 0 : std::ranges::max(freeMs);
}

class EventLoop {
public:
    EventLoop(std::span<const QueuedStage> stages, std::span<const CoreStep> cores)
        : m_stages(stages)
        , m_steps(cores)
        , m_groups(stages.size())
    {
        const double mostCores = std::ranges::max(cores, {}, &CoreStep::cores).cores;
        m_states.reserve(stages.size());
        for (const QueuedStage& stage : stages)
            m_states.push_back({TaskBundler(stage, slotsFor(stage, mostCores))});
        for (int stage = 0; stage < std::ssize(stages); ++stage) {
            for (const int successor : stages[stage].successors)
                ++m_states[successor].awaited;
            m_states[stage].awaited += stages[stage].awaitedWorkItems > 0 ? 1 : 0;
            if (stages[stage].workItem >= 0)
                ++m_groups[stages[stage].workItem].stagesLeftInWorkItem;
        }
        for (int stage = 0; stage < std::ssize(stages); ++stage) {
            if (m_states[stage].awaited == 0)
                m_events.push({stages[stage].delayMs, stage, EventKind::Submission});
        }
        for (int step = 0; step < std::ssize(cores); ++step)
            m_events.push({cores[step].atMs, step, EventKind::CoreStep});
    }

    double run()
    {
        while (!m_events.empty()) {
            const Event event = m_events.top();
            m_events.pop();
            m_nowMs = event.atMs;
            handle(event);
            if (m_events.empty() || m_events.top().atMs > m_nowMs)
                launchTasks();
        }
        return m_lastEndMs;
    }

private:
    enum class EventKind : std::uint8_t { Submission, TaskEnd, LimitEnd, CoreStep };
    struct Event {
        double atMs = 0;
        int position = 0; ///< of the stage or the step
        EventKind kind = EventKind::TaskEnd;

        bool operator>(const Event& other) const { return atMs > other.atMs; }
    };
    struct State {
        TaskBundler bundler;
        int awaited = 0;
        int running = 0;
        bool isLimited = false;
    };
    /// The state of the pool, the job and the work item that have one number.
    struct Groups {
        int runningInPool = 0;
        double jobSubmittedMs = std::numeric_limits<double>::infinity();
        int stagesLeftInWorkItem = 0;
    };

    void handle(const Event& event)
    {
        if (event.kind == EventKind::CoreStep) {
            m_step = std::max(m_step, event.position);
            return;
        }
        const QueuedStage& stage = m_stages[event.position];
        State& state = m_states[event.position];
        if (event.kind == EventKind::LimitEnd) {
            state.isLimited = false;
            return;
        }
        if (event.kind == EventKind::TaskEnd) {
            --state.running;
            --m_groups[stage.pool].runningInPool;
            m_usedCores -= stage.coresPerTask;
        } else if (!state.bundler.isEmpty()) {
            m_waiting.push_back(event.position);
            double& jobMs = m_groups[stage.job].jobSubmittedMs;
            jobMs = std::min(jobMs, m_nowMs - stage.jobLeadMs);
            state.isLimited = stage.limitedMs > 0;
            if (state.isLimited)
                m_events.push({m_nowMs + stage.limitedMs, event.position, EventKind::LimitEnd});
        }
        if (state.running > 0 || !state.bundler.isEmpty())
            return;
        m_lastEndMs = m_nowMs;
        for (const int successor : stage.successors)
            release(successor);
        if (stage.workItem < 0 || --m_groups[stage.workItem].stagesLeftInWorkItem > 0)
            return;
        ++m_endedWorkItems;
        for (int other = 0; other < std::ssize(m_stages); ++other) {
            if (m_stages[other].awaitedWorkItems == m_endedWorkItems)
                release(other);
        }
    }

    void release(int stage)
    {
        if (--m_states[stage].awaited == 0)
            m_events.push({m_nowMs + m_stages[stage].delayMs, stage, EventKind::Submission});
    }

    void launchTasks()
    {
        while (m_usedCores < coreTolerance || m_usedCores + coreTolerance < m_steps[m_step].cores) {
            const auto next = nextToLaunch();
            if (next == m_waiting.end())
                return;
            State& state = m_states[*next];
            ++state.running;
            ++m_groups[m_stages[*next].pool].runningInPool;
            m_usedCores += m_stages[*next].coresPerTask;
            m_events.push({m_nowMs + state.bundler.takeMs(), *next, EventKind::TaskEnd});
            if (state.bundler.isEmpty())
                m_waiting.erase(next);
        }
    }

    /// One task runs even on no cores, so that every replay ends.
    std::vector<int>::iterator nextToLaunch()
    {
        auto next = m_waiting.end();
        std::tuple<int, double, int> lowestRank;
        for (auto each = m_waiting.begin(); each != m_waiting.end(); ++each) {
            const QueuedStage& stage = m_stages[*each];
            const State& state = m_states[*each];
            const std::tuple rank(m_groups[stage.pool].runningInPool, m_groups[stage.job].jobSubmittedMs, *each);
            const bool fits = m_usedCores < coreTolerance
                || m_usedCores + stage.coresPerTask <= m_steps[m_step].cores + coreTolerance;
            if ((next == m_waiting.end() || rank < lowestRank) && fits
                && (!state.isLimited || state.running < stage.slotLimit)) {
                lowestRank = rank;
                next = each;
            }
        }
        return next;
    }

    std::span<const QueuedStage> m_stages;
    std::span<const CoreStep> m_steps;
    std::vector<Groups> m_groups;
    std::vector<State> m_states;
    std::vector<int> m_waiting; ///< the submitted stages that have tasks to launch
    std::priority_queue<Event, std::vector<Event>, std::greater<>> m_events;
    int m_step = 0;
    int m_endedWorkItems = 0;
    double m_usedCores = 0;
    double m_nowMs = 0;
    double m_lastEndMs = 0;
};

} // namespace

double TaskQueue::sumMs(std::int64_t count) const
{
    const std::int64_t listed = std::min(count, std::ssize(listedSumsMs));
    const double listedMs = listed > 0 ? static_cast<double>(listedSumsMs[listed - 1]) : 0;
    return listedMs * listedFactor + static_cast<double>(count - listed) * equalMs;
}

double scheduledMs(std::span<const QueuedStage> stages, std::span<const CoreStep> cores)
{
    if (stages.size() == 1 && cores.size() == 1 && stages.front().limitedMs == 0)
        return stages.front().delayMs + aloneMs(stages.front(), cores.front().cores);
    return EventLoop(stages, cores).run();
}

} // namespace skewscope
