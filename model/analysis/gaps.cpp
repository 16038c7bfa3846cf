#include "model/analysis/gaps.h"

#include "model/analysis/drivermetric.h"
#include "model/analysis/schedule.h"
#include "model/analysis/slots.h"
#include "model/analysis/unseenwork.h"
#include "model/analysis/volume.h"
#include "model/core/application.h"
#include "model/core/sorted.h"
#include "model/plan/lineage.h"
#include "model/plan/stagelabel.h"

#include <charconv>
#include <limits>
#include <map>
#include <unordered_map>

namespace skewscope {
namespace {

constexpr TimeMs neverMs = std::numeric_limits<TimeMs>::max();
/// Shorter gaps are told by their place alone, which keeps a run of many small queries quick.
constexpr std::int64_t shortestExaminedGapMs = 200;
/// With executors at hand, a shorter wait of a submitted stage is the driver preparing the tasks.
constexpr std::int64_t shortestWaitMs = 2000;
/// After its context is up, a driver takes up to this long to start its session and reach its first action. A longer
/// wait is mostly something else, such as a person at a shell, and only the usual time counts.
constexpr std::int64_t longestStartUpMs = 30'000;
constexpr std::int64_t usualStartUpMs = 5000;

int firstOperator(const Application& application, const Query* query, OperatorKind kind)
{
    for (int node = 0; query && node < std::ssize(query->plan.nodes); ++node) {
        if (PlanReader(query->plan, application.text).kind(node) == kind)
            return node;
    }
    return unknown;
}

bool writesShuffle(const Stage& stage)
{
    return stage.totals[Metric::ShuffleWriteBytes] > 0;
}

bool writesOutput(const Stage& stage)
{
    return stage.totals[Metric::OutputBytes] > 0 || stage.totals[Metric::OutputRecords] > 0;
}

/// Each task's result also carries its metrics, and that of a map or a write carries no rows at all.
std::int64_t collectedBytes(const Stage& stage)
{
    constexpr std::int64_t metricsBytes = 8 * kibibyte;
    const std::int64_t bytes = stage.totals[Metric::ResultSize] - stage.numCompleteTasks * metricsBytes;
    return writesShuffle(stage) || writesOutput(stage) ? 0 : std::max<std::int64_t>(0, bytes);
}

/// The longest that the driver can plausibly take to turn the stage's result into objects and work through them.
std::int64_t longestCollectMs(const Stage& stage)
{
    constexpr std::int64_t smallestResultMib = 4;
    constexpr std::int64_t msPerMib = 2000;
    const std::int64_t resultMib = collectedBytes(stage) / mebibyte;
    return resultMib < smallestResultMib ? 0 : resultMib * msPerMib;
}

/// A plan that is built step by step is analysed anew at each step, so the time grows with the square of its size.
std::int64_t longestPlanningMs(const PlanSize& plan)
{
    constexpr std::int64_t smallestSize = 100;
    constexpr std::int64_t msPerSquare = 2;
    const std::int64_t size = std::max(plan.operators, plan.columns);
    return size < smallestSize ? 0 : size * size * msPerSquare;
}

struct QueryRun {
    const Query* query = nullptr;
    TimeSpan span;
};

/// In order of their starts. An end that was never logged is no proof that the query went on, unless it is the last one
/// of a run that goes on.
std::vector<QueryRun> queryRunsOf(const Application& application)
{
    std::optional<std::map<std::int64_t, TimeMs>> lastSeenMs;
    const auto unloggedEndMs = [&](const std::shared_ptr<const Query>& query) {
        if (query == application.queries.back() && !application.info.completed)
            return application.nowMs;
        if (!lastSeenMs) {
            lastSeenMs.emplace();
            for (const Job& job : application.jobs) {
                if (const Query* owner = application.findQuery(job.queryId); owner && !isKnown(owner->endMs))
                    (*lastSeenMs)[owner->id] = isKnown(job.completedMs) ? job.completedMs : application.nowMs;
            }
        }
        return (*lastSeenMs)[query->id];
    };
    std::vector<QueryRun> runs;
    runs.reserve(application.queries.size());
    for (const auto& query : application.queries) {
        const TimeMs endMs = isKnown(query->endMs) ? query->endMs : unloggedEndMs(query);
        if (isKnown(query->startMs) && endMs > query->startMs)
            runs.push_back({query.get(), {query->startMs, endMs}});
    }
    sortMostlySorted(runs, [](const QueryRun& run) { return run.span.startMs; });
    return runs;
}

/// Tells the innermost query that ran at a moment. The moments must come in order.
class QueryCursor {
public:
    explicit QueryCursor(const Application& application)
        : m_runs(queryRunsOf(application))
    {
    }

    void advanceTo(TimeMs timeMs)
    {
        for (; next() && next()->span.startMs <= timeMs; ++m_begun)
            m_open.push_back(next());
        while (!m_open.empty() && m_open.back()->span.endMs <= timeMs)
            m_open.pop_back();
    }

    /// Both are null where there is none.
    const QueryRun* current() const { return m_open.empty() ? nullptr : m_open.back(); }
    const QueryRun* next() const { return m_begun < m_runs.size() ? &m_runs[m_begun] : nullptr; }
    /// When another query becomes the innermost, or none is left.
    TimeMs changeMs() const
    {
        return std::min(current() ? current()->span.endMs : neverMs, next() ? next()->span.startMs : neverMs);
    }

private:
    std::vector<QueryRun> m_runs;
    std::size_t m_begun = 0;
    std::vector<const QueryRun*> m_open;
};

/// A time with no task, before it is cut by what the driver did.
struct IdleTime {
    TimeSpan span;
    const Stage* before = nullptr;
    const Stage* after = nullptr;
};

std::vector<IdleTime> idleTimesOf(TimeSpan run, const std::vector<StageActivity>& stages)
{
    std::vector<std::pair<TimeSpan, const Stage*>> busy;
    busy.reserve(stages.size() + 1);
    for (const StageActivity& activity : stages) {
        for (const TimeSpan& span : activity.spans)
            busy.emplace_back(span, activity.stage);
    }
    sortMostlySorted(busy, [](const auto& each) { return each.first.startMs; });
    busy.emplace_back(TimeSpan{run.endMs, run.endMs}, nullptr);

    std::vector<IdleTime> idle;
    idle.reserve(busy.size());
    IdleTime next{.span = run};
    for (const auto& [span, stage] : busy) {
        if (span.startMs > next.span.startMs)
            idle.push_back({{next.span.startMs, span.startMs}, next.before, stage});
        if (span.endMs > next.span.startMs)
            next = {.span = {span.endMs, run.endMs}, .before = stage};
    }
    return idle;
}

/// The idle times in which a stage had tasks to launch, and no executor took them.
TimeSpans waitsForExecutors(const Application& application, const Cluster& cluster,
                            const std::vector<StageActivity>& stages, const TimeSpans& idle)
{
    if (application.executors.size() == 1 && application.isDriver(application.executors.front())
        && isKnown(application.executors.front().cores))
        return {};
    std::vector<TimeSpan> queued;
    for (const StageActivity& activity : stages) {
        const Stage& stage = *activity.stage;
        const TimeSpan span = stage.span(application.nowMs);
        queued.push_back({span.startMs, stage.launchedAllTasks() ? activity.lastLaunchMs : span.endMs});
    }
    TimeSpans waits = intersection(idle, united(std::move(queued)));
    std::erase_if(waits, [&](const TimeSpan& wait) {
        const bool hadNone = cluster.knowsCores() && !isKnown(cluster.mostCores({wait.startMs, wait.startMs}));
        return wait.durationMs() < shortestWaitMs && !hadNone;
    });
    return waits;
}

/// Cuts idle times, which must come in order, into gaps of one kind each.
class GapCutter {
public:
    GapCutter(const Application& application, TimeSpans unseen, TimeSpans waits)
        : m_application(application)
        , m_unseen(std::move(unseen))
        , m_waits(std::move(waits))
        , m_queries(application)
    {
        // Each query's start and end can cut a gap in two.
        m_gaps.reserve(application.stages.size() + 2 * application.queries.size() + 1);
    }

    void cut(const IdleTime& idle)
    {
        m_idle = idle;
        for (m_nowMs = idle.span.startMs; m_nowMs < idle.span.endMs;) {
            m_queries.advanceTo(m_nowMs);
            const TimeSpan unseen = nextOf(m_unseen);
            const TimeSpan wait = nextOf(m_waits);
            const TimeMs endMs = std::min({idle.span.endMs, m_queries.changeMs(), unseen.startMs, wait.startMs});
            if (unseen.startMs <= m_nowMs)
                add(GapKind::Unknown, unseen.endMs);
            else if (wait.startMs <= m_nowMs)
                add(GapKind::WaitingForExecutors, std::min(wait.endMs, unseen.startMs));
            else if (m_queries.current())
                cutWithinQuery(endMs);
            else
                cutOutsideQueries(endMs);
        }
    }

    std::vector<Gap> takeGaps() { return std::move(m_gaps); }

private:
    TimeSpan nextOf(const TimeSpans& spans) const
    {
        const auto next = std::ranges::upper_bound(spans, m_nowMs, {}, &TimeSpan::endMs);
        return next == spans.end() ? TimeSpan{neverMs, neverMs} : *next;
    }

    /// From the end of the last gap, if there is any time left until then.
    void add(GapKind kind, TimeMs endMs, std::int64_t queryOutsideId = unknown)
    {
        if (endMs <= m_nowMs)
            return;
        const Query* query = m_queries.current() ? m_queries.current()->query : nullptr;
        const Job* job = kind == GapKind::BetweenJobs && !query && m_idle.before
            ? m_application.findJob(m_idle.before->jobId)
            : nullptr;
        m_gaps.push_back({.span = {std::exchange(m_nowMs, endMs), endMs},
                          .kind = kind,
                          .isInQuery = query != nullptr,
                          .isBetweenBatches = job && isKnown(job->streamingBatchId),
                          .queryId = query ? query->id : queryOutsideId,
                          .before = m_idle.before ? m_idle.before->key : StageKey(),
                          .after = m_idle.after ? m_idle.after->key : StageKey()});
    }

    void cutWithinQuery(TimeMs endMs)
    {
        const QueryRun& run = *m_queries.current();
        const Query* examined = endMs - m_nowMs >= shortestExaminedGapMs ? run.query : nullptr;
        const auto has = [&](OperatorKind kind) { return isKnown(firstOperator(m_application, examined, kind)); };
        const bool followsTasks = m_idle.before && m_idle.span.startMs > run.span.startMs;
        const bool leadsToTasks = m_idle.after && m_idle.span.endMs < run.span.endMs;

        if (followsTasks && writesOutput(*m_idle.before)) {
            add(GapKind::Commit, endMs);
        } else if (nextToListing(followsTasks, leadsToTasks)) {
            add(GapKind::Listing, endMs);
        } else if (!followsTasks) {
            const std::int64_t listingMs = driverMetricOf(m_application, examined, "metadata time").total;
            add(GapKind::Planning, listingMs >= shortestExaminedGapMs ? endMs - listingMs : endMs);
            add(GapKind::Listing, endMs);
        } else if (leadsToTasks && m_idle.before->queryId != m_idle.after->queryId
                   && m_idle.after->queryId != run.query->id) {
            add(GapKind::BetweenJobs, endMs); // between two queries within this one, as in foreachBatch
        } else if (writesShuffle(*m_idle.before)) {
            add(GapKind::Planning, endMs);
        } else if (leadsToTasks) {
            add(has(OperatorKind::Broadcast) ? GapKind::Broadcast : GapKind::Planning, endMs);
        } else {
            add(has(OperatorKind::Write) ? GapKind::Commit : GapKind::Collect, endMs);
        }
    }

    void cutOutsideQueries(TimeMs endMs)
    {
        const Query* next = endMs == m_queries.changeMs() ? m_queries.next()->query : nullptr;
        const std::int64_t planningMs = next && endMs - m_nowMs >= shortestExaminedGapMs ? planningMsOf(*next) : 0;
        if (m_gaps.empty() && !m_idle.before) {
            const TimeMs upMs = contextUpMs();
            const bool isAllStartUp = planningMs == 0 && endMs <= upMs + longestStartUpMs;
            add(GapKind::StartUp, isAllStartUp ? endMs : std::min(endMs, upMs + usualStartUpMs));
        }
        if (m_idle.before) {
            add(GapKind::Collect, std::min(endMs, m_idle.span.startMs + longestCollectMs(*m_idle.before)),
                m_idle.before->queryId);
        }
        // A far longer gap than the plan explains is something else.
        if (next && endMs - m_nowMs <= planningMs)
            add(GapKind::Planning, endMs, next->id);
        // Within a job, the scheduler works out the partitions and places of its first stage.
        const Job* job = m_idle.after ? m_application.findJob(m_idle.after->jobId) : nullptr;
        if (job && job->submittedMs > m_idle.span.startMs
            && endMs - std::max(m_nowMs, job->submittedMs) >= shortestWaitMs) {
            add(GapKind::BetweenJobs, job->submittedMs);
            add(GapKind::Planning, endMs);
        }
        const bool isBrief = endMs - m_nowMs < longestStartUpMs;
        add(isBrief && nextToListing(m_nowMs == m_idle.span.startMs, !next) ? GapKind::Listing : GapKind::BetweenJobs,
            endMs);
    }

    std::int64_t planningMsOf(const Query& query)
    {
        const auto [entry, isNew] = m_planningMsByPlan.try_emplace(query.plan.nodes.data());
        if (isNew)
            entry->second = longestPlanningMs(planSizeOf(m_application, query.id));
        return entry->second;
    }

    bool nextToListing(bool looksBack, bool looksAhead) const
    {
        return (looksBack && m_idle.before && listsFiles(m_application, *m_idle.before))
            || (looksAhead && m_idle.after && listsFiles(m_application, *m_idle.after));
    }

    /// A context waits for its first executors. Under dynamic allocation they may come only with the first job.
    TimeMs contextUpMs() const
    {
        TimeMs firstMs = neverMs;
        for (const Executor& executor : m_application.executors) {
            if (isKnown(executor.addedMs) && isKnown(executor.cores))
                firstMs = std::min(firstMs, executor.addedMs);
        }
        return firstMs < m_idle.span.endMs - longestStartUpMs
            ? std::max(firstMs, m_nowMs)
            : std::clamp(firstMs, m_nowMs, m_nowMs + longestStartUpMs);
    }

    const Application& m_application;
    TimeSpans m_unseen;
    TimeSpans m_waits;
    QueryCursor m_queries;
    std::unordered_map<const PlanNode*, std::int64_t> m_planningMsByPlan; ///< plans that repeat share their nodes
    IdleTime m_idle;
    TimeMs m_nowMs = 0;
    std::vector<Gap> m_gaps;
};

} // namespace

const char* gapKindName(GapKind kind)
{
    constexpr std::array names{"start-up", "waiting-for-executors", "planning", "listing", "broadcast", "collect",
                               "commit",   "between-jobs",          "unknown"};
    return names[static_cast<std::size_t>(kind)];
}

std::vector<Gap> gapsOf(const Application& application, const Cluster& cluster,
                        const std::vector<StageActivity>& stages)
{
    const std::vector<IdleTime> idleTimes = idleTimesOf(application.span(), stages);
    TimeSpans idle(idleTimes.size());
    std::ranges::transform(idleTimes, idle.begin(), &IdleTime::span);
    GapCutter cutter(application, unseenWorkIn(idle, application, stages),
                     waitsForExecutors(application, cluster, stages, idle));
    for (const IdleTime& idleTime : idleTimes)
        cutter.cut(idleTime);
    return cutter.takeGaps();
}

GapSubject subjectOf(const Application& application, const Gap& gap)
{
    if (gap.kind == GapKind::BetweenJobs)
        return {.isBetweenBatches = gap.isBetweenBatches};
    const Stage* before = application.findStage(gap.before);
    const Query* query = application.findQuery(gap.queryId);
    const auto tableAt = [&](int node) {
        return isKnown(node) ? tableOf(PlanReader(query->plan, application.text), node) : QString();
    };
    if (gap.kind == GapKind::Commit) {
        // A command such as CREATE TABLE AS SELECT leaves the write to a query within it.
        if (const Query* writer = before ? application.findQuery(before->queryId) : nullptr;
            isKnown(firstOperator(application, writer, OperatorKind::Write)))
            query = writer;
        return {.table = tableAt(firstOperator(application, query, OperatorKind::Write)),
                .fileCount = driverMetricOf(application, query, "number of written files").total};
    }
    if (gap.kind == GapKind::Listing) {
        return {.table = tableAt(driverMetricOf(application, query, "metadata time").node),
                .fileCount = driverMetricOf(application, query, "number of files").total};
    }
    if (gap.kind == GapKind::Planning && gap.isInQuery && query && !query->plan.nodes.empty()) {
        const Stage* after = application.findStage(gap.after);
        const QString root = application.text[query->plan.nodes.front().name];
        const bool endsWithoutTasks = !after || (isKnown(query->endMs) && after->firstLaunchMs >= query->endMs);
        if (endsWithoutTasks && root.startsWith(u"Execute "))
            return {.command = root.section(u' ', 1, 1)};
    }
    const std::int64_t bytes = before ? collectedBytes(*before) : 0;
    const bool tookResult = gap.kind == GapKind::Collect || gap.kind == GapKind::Broadcast;
    return {.bytes = tookResult && bytes >= mebibyte ? bytes : unknown};
}

QString gapTitle(GapKind kind, const GapSubject& subject)
{
    const QString files = subject.fileCount > 0 ? formatCounted(subject.fileCount, "file") : QString();
    const auto withTable = [&](const char* link) { return subject.table.isEmpty() ? QString() : link + subject.table; };
    switch (kind) {
    case GapKind::StartUp:
        return "starting up";
    case GapKind::WaitingForExecutors:
        return "waiting for executors";
    case GapKind::Planning:
        return subject.command.isEmpty() ? "planning queries" : "running " + subject.command;
    case GapKind::Listing:
        return "listing " + (files.isEmpty() ? "files" : files) + withTable(" of ");
    case GapKind::Broadcast:
        return isKnown(subject.bytes) ? "broadcasting " + formatBytes(subject.bytes) : "building broadcasts";
    case GapKind::Collect:
        return "collecting " + (isKnown(subject.bytes) ? formatBytes(subject.bytes) + " of results" : "results");
    case GapKind::Commit:
        return "committing " + (files.isEmpty() ? "output" : files) + withTable(" to ");
    case GapKind::BetweenJobs:
        return subject.isBetweenBatches ? "waiting for the trigger or for data" : "working or idle outside any job";
    case GapKind::Unknown:
        break;
    }
    return "time for which the source lacks events";
}

PlanSize planSizeOf(const Application& application, std::int64_t queryId)
{
    PlanSize size;
    const Query* query = application.findQuery(queryId);
    for (int node = 0; query && node < std::ssize(query->plan.nodes); ++node) {
        const PlanReader reader(query->plan, application.text);
        const OperatorKind kind = reader.kind(node);
        size.operators += kind == OperatorKind::Wrapper || kind == OperatorKind::ShuffleRead ? 0 : 1;
        if (kind != OperatorKind::Project || !contains(reader.description(node), " AS "))
            continue;
        // Spark cuts a long list short: "... 283 more fields".
        const Expressions columns = splitList(enclosedBy(reader.description(node), "["));
        unsigned short unlisted = 1;
        if (!columns.empty() && columns.back().starts_with("... "))
            std::from_chars(columns.back().data() + 4, columns.back().data() + columns.back().size(), unlisted);
        size.columns = std::max(size.columns, static_cast<int>(columns.size()) - 1 + unlisted);
    }
    return size;
}

} // namespace skewscope
