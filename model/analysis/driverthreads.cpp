#include "model/analysis/driverthreads.h"

#include "model/analysis/schedule.h"
#include "model/analysis/stagegraph.h"

#include <limits>
#include <map>
#include <tuple>
#include <utility>

namespace skewscope {
namespace {

/// A thread that does nothing between two actions starts the second within this time.
constexpr std::int64_t atOnceMs = 250;

struct DriverAction {
    std::pair<std::int64_t, int> id;
    TextId callSite{};
    TimeSpan span;
    int firstTasks = 0; ///< of its first stage
    std::vector<int> stages;
    int follows = unknown;    ///< the action that it waited for
    bool takesThread = false; ///< of that action; else it was started beside others that follow the same
    bool isContinued = false; ///< another action has taken over its thread
};

DriverAction actionOf(const Application& application, const Stage& stage)
{
    const TimeSpan span = stage.span(application.nowMs);
    const auto since = [&](TimeMs startMs) { return TimeSpan{isKnown(startMs) ? startMs : span.startMs, span.endMs}; };
    // For most of PySpark's actions, Spark names line 0 of whatever code the JVM uses for reflection at the time.
    const auto lineOf = [&](TextId site) { return application.text.view(site).ends_with(":0") ? TextId::None : site; };
    const Query* query = application.findQuery(stage.queryId);
    const Query* root = query ? application.findQuery(query->rootId) : nullptr;
    if (const Query* asked = root ? root : query)
        return {{asked->id, unknown}, lineOf(asked->callSite), since(asked->startMs), stage.numTasks};
    const Job* job = application.findJob(stage.jobId);
    return {{stage.queryId, stage.jobId},
            lineOf(job ? job->callSite : stage.name),
            since(job ? job->submittedMs : unknown),
            stage.numTasks};
}

/// In order of their starts.
std::vector<DriverAction> actionsOf(const Application& application, Activities stages)
{
    std::vector<DriverAction> actions;
    for (int position = 0; position < std::ssize(stages); ++position) {
        const DriverAction action = actionOf(application, *stages[position]->stage);
        const auto found = std::ranges::find(actions, action.id, &DriverAction::id);
        DriverAction& whole = found == actions.end() ? actions.emplace_back(action) : *found;
        whole.span.endMs = std::max(whole.span.endMs, action.span.endMs);
        whole.stages.push_back(position);
    }
    std::ranges::stable_sort(actions, {}, [](const DriverAction& action) { return action.span.startMs; });
    return actions;
}

/// Whether the two look like two passes of one loop.
bool areAlike(const DriverAction& first, const DriverAction& second)
{
    return first.callSite == second.callSite && first.firstTasks == second.firstTasks;
}

/// An action takes over the thread of one that is alike, or else the thread that came free last. Where threads paused
/// at the same time, the first to stop is taken to be the first to go on.
void assignThreads(std::vector<DriverAction>& actions)
{
    struct Pauses {
        std::vector<int> before;
        std::vector<int> after;
    };
    std::map<std::pair<TextId, int>, Pauses> pausesByLoop;
    for (int position = 0; position < std::ssize(actions); ++position) {
        DriverAction& action = actions[position];
        const auto preference = [&](const DriverAction& other) {
            return std::tuple(!other.isContinued, !other.isContinued && areAlike(action, other), other.span.endMs);
        };
        for (int earlier = 0; earlier < position; ++earlier) {
            if (actions[earlier].span.endMs <= action.span.startMs
                && (!isKnown(action.follows) || preference(actions[earlier]) > preference(actions[action.follows])))
                action.follows = earlier;
        }
        action.takesThread = isKnown(action.follows) && !std::exchange(actions[action.follows].isContinued, true);
        if (action.takesThread && action.span.startMs - actions[action.follows].span.endMs > atOnceMs) {
            const bool isLoop = areAlike(action, actions[action.follows]);
            Pauses& pauses =
                pausesByLoop[isLoop ? std::pair(action.callSite, action.firstTasks) : std::pair(TextId::None, 0)];
            pauses.before.push_back(action.follows);
            pauses.after.push_back(position);
        }
    }
    for (auto& entry : pausesByLoop) {
        Pauses& pauses = entry.second;
        std::ranges::stable_sort(pauses.before, {}, [&](int action) { return actions[action].span.endMs; });
        for (std::size_t each = 0; each < pauses.after.size(); ++each)
            actions[pauses.after[each]].follows = pauses.before[each];
    }
}

bool sharesThread(const DriverAction& action)
{
    return action.takesThread || action.isContinued;
}

/// The threads of a pool all start at the same line, take work of any size, and do not stop while there is work left.
bool isThreadPool(const std::vector<DriverAction>& actions)
{
    const auto changesWork = [&](const DriverAction& action) {
        return action.takesThread && !areAlike(action, actions[action.follows]);
    };
    if (std::ranges::none_of(actions, changesWork))
        return false;
    const DriverAction* opener = nullptr;
    int threadCount = 0;
    TimeMs lastHandOverMs = 0;
    for (const DriverAction& action : actions) {
        if (isKnown(action.follows) && !action.takesThread)
            return false;
        if (!action.isContinued)
            continue;
        lastHandOverMs = std::max(lastHandOverMs, action.span.endMs);
        if (action.takesThread)
            continue;
        if (opener && opener->callSite != action.callSite)
            return false;
        opener = &action;
        ++threadCount;
    }
    return threadCount > 1 && std::ranges::none_of(actions, [&](const DriverAction& action) {
               return !action.isContinued && action.span.endMs < lastHandOverMs;
           });
}

class StageLinker {
public:
    StageLinker(const Application& application, Activities stages, std::span<QueuedStage> queued)
        : m_application(application)
        , m_actions(actionsOf(application, stages))
        , m_queued(queued)
    {
        for (const StageActivity* activity : stages)
            m_stages.push_back({activity, activity->stage->span(application.nowMs), lastRddOf(*activity->stage)});
        for (int action = 0; action < std::ssize(m_actions); ++action) {
            for (const int stage : m_actions[action].stages)
                m_stages[stage].action = action;
        }
        assignThreads(m_actions);
        m_isThreadPool = isThreadPool(m_actions);
    }

    std::vector<TimeMs> link(bool isFair)
    {
        const bool hasPools = isFair && actionsShareSlots();
        std::vector<TimeMs> readyMs;
        for (int position = 0; position < std::ssize(m_stages); ++position) {
            const std::vector<int>& siblings = m_actions[m_stages[position].action].stages;
            m_queued[position].job = *std::ranges::find(siblings, stageAt(position).jobId,
                                                        [this](int sibling) { return stageAt(sibling).jobId; });
            m_queued[position].pool = hasPools ? m_stages[position].action : 0;
            readyMs.push_back(linkStage(position));
        }
        orderJobs();
        return readyMs;
    }

private:
    struct Linked {
        const StageActivity* activity = nullptr;
        TimeSpan span;
        int lastRdd = unknown;
        int action = 0;
        bool isAwaited = false; ///< by any stage
    };

    const Stage& stageAt(int position) const { return *m_stages[position].activity->stage; }

    /// Jobs get slots in the order of their ids, though a later job's first stage can be submitted sooner.
    void orderJobs()
    {
        std::vector<int> openers;
        for (int position = 0; position < std::ssize(m_stages); ++position) {
            if (m_queued[position].job == position)
                openers.push_back(position);
        }
        std::ranges::stable_sort(openers, std::greater(), [this](int opener) { return stageAt(opener).jobId; });
        TimeMs jobMs = std::numeric_limits<TimeMs>::max();
        for (const int opener : openers) {
            jobMs = std::min(jobMs - 1, m_stages[opener].span.startMs);
            m_queued[opener].jobLeadMs = static_cast<double>(m_stages[opener].span.startMs - jobMs);
        }
    }

    TimeMs linkStage(int position)
    {
        const int own = m_stages[position].action;
        const DriverAction& action = m_actions[own];
        if (m_isThreadPool && sharesThread(action))
            m_queued[position].workItem = own;

        TimeMs readyMs = unknown;
        std::vector<int> predecessors = dataPredecessorsOf(position);
        const auto isOfAction = [&](int other) { return m_stages[other].action == own; };
        if (isKnown(action.follows) && std::ranges::none_of(predecessors, isOfAction)) {
            const DriverAction& before = m_actions[action.follows];
            readyMs = before.span.endMs;
            if (m_isThreadPool) {
                m_queued[position].awaitedWorkItems =
                    static_cast<int>(std::ranges::count_if(m_actions, [&](const DriverAction& other) {
                        return other.isContinued && other.span.endMs <= before.span.endMs;
                    }));
            } else {
                std::ranges::copy_if(before.stages, std::back_inserter(predecessors),
                                     [&](int other) { return other < position; });
            }
        }
        for (const int predecessor : predecessors) {
            m_stages[predecessor].isAwaited = true;
            m_queued[predecessor].successors.push_back(position);
            readyMs = std::max(readyMs, m_stages[predecessor].span.endMs);
        }
        return readyMs;
    }

    /// Its parents and earlier attempts; the broadcasts and subqueries of its action; and the stage of its action
    /// that ended last, whose end AQE or a retry reacted to.
    std::vector<int> dataPredecessorsOf(int position) const
    {
        const Linked& linked = m_stages[position];
        const IntList& parentIds = stageAt(position).parentIds;
        std::vector<int> ids(parentIds.begin(), parentIds.end());
        std::vector<int> rdds;
        for (const int id : ids) {
            if (const Stage* parent = m_application.findStage({id, 0}); parent && !parent->rdds.empty())
                rdds.push_back(lastRddOf(*parent));
        }
        ids.push_back(stageAt(position).key.id);
        std::ranges::sort(ids);
        std::ranges::sort(rdds);

        std::vector<int> predecessors;
        int latest = unknown;
        for (int earlier = 0; earlier < position; ++earlier) {
            const Linked& other = m_stages[earlier];
            if (other.span.endMs > linked.span.startMs)
                continue;
            const bool isOfAction = other.action == linked.action;
            if (isOfAction && (!isKnown(latest) || other.span.endMs >= m_stages[latest].span.endMs))
                latest = earlier;
            const Stage& stage = stageAt(earlier);
            if (std::ranges::binary_search(ids, stage.key.id) || std::ranges::binary_search(rdds, other.lastRdd)
                || (isOfAction && !other.isAwaited && stage.totals[Metric::ShuffleWriteBytes] <= 0))
                predecessors.push_back(earlier);
        }
        if (isKnown(latest))
            predecessors.push_back(latest);
        return predecessors;
    }

    /// The fair scheduler shares slots between pools, and within one pool the earlier job still goes first. So this
    /// counts how often an action got slots while an earlier one had tasks waiting, and how often it did not.
    bool actionsShareSlots() const
    {
        int balance = 0;
        for (int later = 0; later < std::ssize(m_stages); ++later) {
            for (int earlier = 0; earlier < later; ++earlier) {
                const TimeMs queuedUntilMs = m_stages[earlier].activity->lastLaunchMs;
                if (m_stages[earlier].action != m_stages[later].action && stageAt(earlier).jobId < stageAt(later).jobId
                    && queuedUntilMs > m_stages[later].span.startMs + atOnceMs)
                    balance += stageAt(later).firstLaunchMs < queuedUntilMs ? 1 : -1;
            }
        }
        return balance >= 0;
    }

    const Application& m_application;
    std::vector<DriverAction> m_actions;
    std::span<QueuedStage> m_queued;
    std::vector<Linked> m_stages;
    bool m_isThreadPool = false;
};

} // namespace

bool hasSeveralActions(const Application& application, Activities stages)
{
    const Stage& first = *stages.front()->stage;
    return std::ranges::any_of(stages.subspan(1), [&](const StageActivity* activity) {
        const Stage& other = *activity->stage;
        const bool isPlainlySame = isKnown(first.queryId) ? other.queryId == first.queryId : other.jobId == first.jobId;
        return !isPlainlySame && actionOf(application, other).id != actionOf(application, first).id;
    });
}

bool threadsOnlyPaused(const Application& application, Activities earlier, Activities next)
{
    constexpr std::size_t lookBack = 16;
    constexpr std::int64_t longestPauseMs = 30'000;
    std::vector<DriverAction> ended = actionsOf(application, earlier.last(std::min(earlier.size(), lookBack)));
    std::ranges::sort(ended, std::greater(), [](const DriverAction& action) { return action.span.endMs; });
    const std::vector<DriverAction> started = actionsOf(application, next);
    const std::int64_t pauseMs = started.front().span.startMs - ended.front().span.endMs;
    if (pauseMs < 0 || pauseMs > longestPauseMs)
        return pauseMs < 0;
    if (started.size() == 1) { // a loop that goes on, after the other threads have finished
        return std::ranges::any_of(ended,
                                   [&](const DriverAction& action) { return areAlike(action, started.front()); });
    }
    // Threads that stopped one after another and start together have waited for each other.
    const std::int64_t startsApartMs = started[1].span.startMs - started[0].span.startMs;
    const std::int64_t endsApartMs = ended.size() > 1 ? ended[0].span.endMs - ended[1].span.endMs : 0;
    return startsApartMs > 2 * atOnceMs || 2 * startsApartMs >= endsApartMs;
}

std::vector<TimeMs> linkStages(const Application& application, Activities stages, bool isFair,
                               std::span<QueuedStage> queued)
{
    return StageLinker(application, stages, queued).link(isFair);
}

} // namespace skewscope
