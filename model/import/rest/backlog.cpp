#include "model/import/rest/backlog.h"

#include "model/core/names.h"
#include "model/import/rest/api.h"
#include "model/text/format.h"

namespace skewscope::rest {
namespace {

// A query gets its id before it is planned, and is listed after.
constexpr ListPager::Limits queryPaging{.firstPage = 1000, .page = 1000, .gap = 100, .lookBehind = 10};

/// One page that the server cannot produce must not hold up all others.
constexpr int maxFailures = 3;

std::int64_t endedTasks(const Stage& stage)
{
    return std::int64_t{stage.numCompleteTasks} + stage.numFailedTasks + stage.numKilledTasks;
}

QString pageParameters(ListPager::Page page)
{
    return QString("offset=%1&length=%2").arg(page.offset).arg(page.length);
}

} // namespace

Backlog::Backlog(Api& api, Recorder& recorder)
    : m_api(api)
    , m_recorder(recorder)
    , m_queryList(queryPaging)
{
}

void Backlog::addStage(StageKey key, bool mayChange)
{
    Watch& watch = m_stages.try_emplace(key, Watch{ListPager(taskPaging)}).first->second;
    watch.mayChange = mayChange;
    watch.pager.sweep();
    if (!watch.isStale && watch.pager.hasOpenEntries()) {
        watch.isStale = true;
        ++m_staleStages;
    }

    const Stage& stage = *m_recorder.findStage(key);
    const bool isUrgent = watch.isStale || stage.isRunning();
    if (watch.rank)
        m_queue.erase(*watch.rank);
    watch.rank = Rank{isUrgent ? std::numeric_limits<std::int64_t>::min() : -stage.span(0).durationMs(), key};
    m_queue.insert(*watch.rank);
}

void Backlog::dropStage(StageKey key)
{
    m_recorder.abandonStage(key);
    if (m_stages.contains(key))
        endSweep(key, true);
}

void Backlog::endSweep(StageKey key, bool isLast)
{
    Watch& watch = m_stages.at(key);
    if (const auto rank = std::exchange(watch.rank, std::nullopt))
        m_queue.erase(*rank);
    m_staleStages -= std::exchange(watch.isStale, false) ? 1 : 0;
    if (isLast)
        m_stages.erase(key);

    if (const int missing = m_recorder.concludeTasks(key); missing > 0)
        m_missingTasks[key] = missing;
    else
        m_missingTasks.erase(key);
}

void Backlog::addQueries()
{
    // The driver's own word is exact, while driverTimeMs() is an estimate.
    const AttemptReply& attempt = m_api.attempt();
    m_polledMs =
        m_api.isDriver() && attempt.durationMs > 0 ? attempt.startMs + attempt.durationMs : m_api.driverTimeMs();
    m_queryList.sweep();
}

void Backlog::forgetOldBatches()
{
    const auto isGone = [this](StageKey key) { return !m_recorder.findStage(key); };
    for (const auto& [key, watch] : m_stages)
        m_staleStages -= watch.isStale && isGone(key) ? 1 : 0;
    std::erase_if(m_stages, [&](const auto& watch) { return isGone(watch.first); });
    std::erase_if(m_queue, [&](const Rank& rank) { return isGone(rank.second); });
    std::erase_if(m_missingTasks, [&](const auto& missing) { return isGone(missing.first); });
    std::erase_if(m_withheldStages, isGone);
    for (auto* ids : {&m_endedQueries, &m_wantedPlans, &m_withheldPlans})
        std::erase_if(*ids, [this](std::int64_t id) { return !m_recorder.hasQuery(id); });
}

bool Backlog::isEmpty() const
{
    return m_queue.empty() && !m_queryList.nextPage() && m_wantedPlans.empty();
}

Backlog::Request Backlog::taskRequest(StageKey key, ListPager::Page page)
{
    const auto giveUp = [this, key](const Fault& fault) {
        if (!nextPageOf(key)) // another page of the same round has ended the sweep
            return;
        if (fault.kind != FaultKind::NotFound)
            m_withheldStages.insert(key);
        if (!m_recorder.findStage(key)->isRunning())
            return dropStage(key);
        if (fault.kind != FaultKind::NotFound && fault.kind != FaultKind::Forbidden && m_stages.at(key).isStale)
            throw Fault(fault); // its tasks would seem to run on
        m_stages.at(key).pager.abandonSweep();
        endSweep(key, false);
    };
    const auto take = [this, key, page](const Reply& reply) {
        if (nextPageOf(key) == page) // one that was asked for ahead of time may have been the wrong one
            takeTasks(key, reply);
    };
    return {QString("/stages/%1/%2/taskList?").arg(key.id).arg(key.attempt) + pageParameters(page), take, giveUp};
}

std::optional<ListPager::Page> Backlog::nextPageOf(StageKey key) const
{
    const auto watch = m_stages.find(key);
    return watch != m_stages.end() && watch->second.rank ? watch->second.pager.nextPage() : std::nullopt;
}

Backlog::Request Backlog::queryListRequest()
{
    const auto giveUp = [this](const Fault& fault) {
        m_areQueriesWithheld = fault.kind != FaultKind::NotFound || !m_api.isOlderThan(3, 1); // which added /sql
        m_queryList.abandonSweep();
    };
    return {"/sql?details=false&planDescription=false&" + pageParameters(*m_queryList.nextPage()),
            [this](const Reply& reply) { takeQueryList(reply); }, giveUp};
}

/// Before 3.5, Spark calls a query COMPLETED whenever none of its jobs runs, even between two jobs. The duration of
/// such a query reaches up to the request, and so past the driver's time at the last poll.
std::vector<QueryReply> Backlog::readQueries(const Reply& reply) const
{
    std::vector<QueryReply> queries = m_api.read(parseQueries, reply);
    if (isKnown(m_polledMs) && m_api.isOlderThan(3, 5)) {
        for (QueryReply& query : queries)
            query.isRunning |= query.startMs + query.durationMs >= m_polledMs;
    }
    return queries;
}

Backlog::Request Backlog::planRequest(std::int64_t queryId)
{
    const auto take = [this, queryId](const Reply& reply) {
        for (const QueryReply& query : readQueries(reply))
            m_recorder.putQuery(query);
        m_wantedPlans.erase(queryId);
        m_withheldPlans.erase(queryId);
    };
    const auto giveUp = [this, queryId](const Fault&) {
        m_wantedPlans.erase(queryId);
        m_withheldPlans.insert(queryId);
    };
    return {QString("/sql/%1").arg(queryId), take, giveUp};
}

std::vector<Backlog::Request> Backlog::chooseRequests(int maxRequests, std::optional<StageKey> preferred)
{
    std::vector<Request> requests;
    const auto hasRoom = [&] { return std::ssize(requests) < maxRequests; };
    const auto add = [&](Request request) {
        if (hasRoom() && std::ranges::find(requests, request.path, &Request::path) == requests.end())
            requests.push_back(std::move(request));
    };

    if (!preferred && !m_queue.empty())
        preferred = m_queue.begin()->second;
    const std::optional<ListPager::Page> page = preferred ? nextPageOf(*preferred) : std::nullopt;
    if (page)
        add(taskRequest(*preferred, *page));
    if (m_queryList.nextPage())
        add(queryListRequest());
    if (const std::int64_t queryId = preferred ? m_recorder.queryOf(preferred->id) : unknown;
        m_wantedPlans.contains(queryId))
        add(planRequest(queryId));
    if (page && page->length == taskPaging.page) {
        const Stage& stage = *m_recorder.findStage(*preferred);
        if (endedTasks(stage) - stage.tasks.size() > page->length && !m_missingTasks.contains(*preferred))
            add(taskRequest(*preferred, m_stages.at(*preferred).pager.pageAfter(*page)));
    }
    // Plans take turns with task lists, the newest first.
    if (maxRequests > 1 && !m_wantedPlans.empty())
        add(planRequest(*m_wantedPlans.rbegin()));
    for (auto next = m_queue.begin(); next != m_queue.end() && hasRoom(); ++next)
        add(taskRequest(next->second, *nextPageOf(next->second)));
    for (auto next = m_wantedPlans.rbegin(); next != m_wantedPlans.rend() && hasRoom(); ++next)
        add(planRequest(*next));
    return requests;
}

void Backlog::deliver(const Request& request, const Reply& reply)
{
    try {
        request.take(reply);
    } catch (const Fault& fault) {
        if (fault.mayPass() && ++m_failures[request.path] < maxFailures)
            throw;
        m_api.ensureOnlyOnePageFailed(fault);
        request.giveUp(fault);
    }
    m_failures.erase(request.path);
    ++m_settledRequests;
}

void Backlog::fetchSome(int maxRequests, std::optional<StageKey> preferred)
{
    const std::vector<Request> requests = chooseRequests(maxRequests, preferred);
    QStringList paths;
    for (const Request& request : requests)
        paths.append(request.path);
    const std::vector<Reply> replies = m_api.getAll(paths);

    std::optional<Fault> worstFault;
    for (std::size_t i = 0; i < requests.size(); ++i) {
        try {
            deliver(requests[i], replies[i]);
        } catch (const Fault& fault) {
            if (!worstFault || worstFault->mayPass())
                worstFault = fault;
        }
    }
    if (worstFault)
        throw Fault(*worstFault);
}

void Backlog::takeTasks(StageKey key, const Reply& reply)
{
    const std::vector<TaskReply> tasks = m_api.read(parseTasks, reply);
    std::vector<ListPager::Entry> entries;
    entries.reserve(tasks.size());
    for (const TaskReply& task : tasks) {
        entries.push_back({task.record.taskId, task.record.state.status == TaskStatus::Running});
        m_api.observeTime(task.reportedMs);
    }

    Watch& watch = m_stages.at(key);
    if (const auto vanished = watch.pager.accept(entries)) {
        const Row rowsBefore = m_recorder.findStage(key)->tasks.size();
        m_recorder.putTasks(key, tasks);
        m_fetchedTasks += m_recorder.findStage(key)->tasks.size() - rowsBefore;
        for (const std::int64_t taskId : *vanished)
            m_recorder.abandonTask(key, taskId);
    }
    // No stage has many more rows than tasks, but a broken server may list new ones without end.
    const Stage& stage = *m_recorder.findStage(key);
    if (stage.tasks.size() > 2 * (stage.numTasks + endedTasks(stage) + taskPaging.page))
        watch.pager.abandonSweep();
    m_areOffsetsIgnored |= watch.pager.areOffsetsIgnored();
    m_withheldStages.erase(key);
    if (!watch.pager.nextPage())
        endSweep(key, !watch.mayChange);
}

void Backlog::takeQueryList(const Reply& reply)
{
    const std::vector<QueryReply> queries = readQueries(reply);
    m_areQueriesWithheld = false;
    std::vector<ListPager::Entry> entries;
    for (const QueryReply& query : queries) {
        entries.push_back({query.id, query.isRunning});
        if (m_endedQueries.contains(query.id))
            continue;
        m_recorder.putQuery(query);
        if (!query.jobIds.empty())
            m_wantedPlans.insert(query.id);
        if (!query.isRunning)
            m_endedQueries.insert(query.id);
    }
    m_queryList.accept(entries);
}

std::int64_t Backlog::waitingTasks() const
{
    std::int64_t waiting = 0;
    for (const auto& [order, key] : m_queue) {
        const Stage& stage = *m_recorder.findStage(key);
        waiting += std::max<std::int64_t>(0, endedTasks(stage) - stage.tasks.size());
    }
    return waiting;
}

QStringList Backlog::warnings() const
{
    QStringList warnings;
    if (!m_missingTasks.empty()) {
        std::int64_t missing = 0;
        for (const auto& [key, count] : m_missingTasks)
            missing += count;
        const QString where = m_missingTasks.size() == 1 ? "stage " + formatStageKey(m_missingTasks.begin()->first)
                                                         : formatCounted(std::ssize(m_missingTasks), "stage");
        const QString cause = m_areOffsetsIgnored || !m_withheldStages.empty()
            ? "The server did not send %1 of %2."
            : "Spark's UI no longer had %1 of %2 (spark.ui.retainedTasks).";
        warnings.append(cause.arg(formatCounted(missing, "task"), where)
                        + " Totals are whole; charts and percentiles cover the other tasks.");
    }
    const auto lacksNoSuccess = [this](StageKey key) { return !m_missingTasks.contains(key); };
    if (const auto stages = std::ranges::count_if(m_withheldStages, lacksNoSuccess); stages > 0)
        warnings.append("The server did not send the running or failed tasks of " + formatCounted(stages, "stage")
                        + '.');
    if (m_areQueriesWithheld || !m_withheldPlans.empty()) {
        const QString what =
            m_areQueriesWithheld ? "the SQL queries" : formatCounted(std::ssize(m_withheldPlans), "query plan");
        warnings.append("The server did not send " + what
                        + ". Without a plan, a stage has no operators or keys, and its advice is less specific.");
    }
    if (const std::int64_t waiting = waitingTasks(); waiting > 0)
        warnings.append("Not fetched yet: " + formatCounted(waiting, "task") + '.');
    return warnings;
}

} // namespace skewscope::rest
