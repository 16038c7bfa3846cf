#include "model/import/rest/crawler.h"

#include "model/import/rest/api.h"
#include "model/text/format.h"
#include "model/text/words.h"

namespace skewscope::rest {

using namespace std::chrono_literals;

namespace {

/// For what is large and changes slowly: the executors, and the plans of running queries.
constexpr auto slowPollInterval = 10s;
/// Past this many, one list of all jobs or stages is cheaper than asking for each.
constexpr int maxSingleRequests = 30;
/// Killed and orphaned tasks report after their stage has ended, unless the report was dropped.
constexpr std::int64_t lateTaskWaitMs = 60'000;

constexpr auto settingsPage = "the settings";
constexpr auto executorsPage = "the executors";
constexpr auto jobsPage = "the list of jobs";
constexpr auto stagesPage = "the list of stages";

} // namespace

Crawler::Crawler(Api& api)
    : m_api(api)
    , m_backlog(api, m_recorder)
    , m_missingPages{settingsPage, executorsPage, jobsPage, stagesPage}
{
    m_recorder.putAttempt(m_api.attempt());
}

void Crawler::poll()
{
    m_api.refreshAttempt();
    m_recorder.putAttempt(m_api.attempt());
    const bool isSlowPoll = m_slowPollDue.hasExpired();
    if (isSlowPoll && m_missingPages.contains(settingsPage))
        tryToFetch(settingsPage, &Crawler::fetchSettings);
    // Stages before jobs, so that the job of each stage in the list has begun. Once stages are known, their running
    // tasks would seem to run on without this page.
    if (m_knownStageIds.empty())
        tryToFetch(nullptr, &Crawler::fetchUnfinishedStages);
    else
        fetchUnfinishedStages();
    if (!m_wantsAllJobs)
        fetchNewJobs();

    if (isSlowPoll) {
        tryToFetch(executorsPage, &Crawler::fetchExecutors);
        m_slowPollDue.setRemainingTime(slowPollInterval);
    }
    if (m_wantsAllJobs)
        tryToFetch(jobsPage, &Crawler::fetchAllJobs);
    else
        fetchIdleJobs();
    tryToFetch(stagesPage, &Crawler::fetchWantedStages);

    if (std::exchange(m_sawChange, false) || (isSlowPoll && m_backlog.mayHaveRunningQueries()))
        m_backlog.addQueries();
}

void Crawler::tryToFetch(const char* page, void (Crawler::*fetch)())
{
    try {
        (this->*fetch)();
        m_missingPages.removeOne(page);
    } catch (const Fault& fault) {
        // Some gateways keep the settings from ordinary users. A user who is refused any other page must sign in.
        if (fault.kind == FaultKind::Forbidden && fetch != &Crawler::fetchSettings)
            throw;
        m_api.ensureOnlyOnePageFailed(fault);
        if (page && !m_missingPages.contains(page))
            m_missingPages.append(page);
    }
}

bool Crawler::dumpThread(StageKey stage, std::int64_t taskId, const QString& executorId)
{
    const QString path = "/executors/" + QUrl::toPercentEncoding(executorId) + "/threads";
    const std::vector<ThreadReply> threads = m_api.get(parseTaskThreads, path);
    const auto thread = std::ranges::find(threads, taskId, &ThreadReply::taskId);
    if (thread != threads.end())
        m_recorder.putThreadDump(stage, *thread, m_api.driverTimeMs());
    return thread != threads.end();
}

void Crawler::fetchSettings()
{
    for (const EnvironmentReply& environment : m_api.get(parseEnvironment, "/environment"))
        m_recorder.putEnvironment(environment);
}

void Crawler::fetchExecutors()
{
    std::int64_t launchedTasks = 0;
    for (const ExecutorReply& executor : m_api.get(parseExecutors, "/allexecutors")) {
        m_recorder.putExecutor(executor);
        launchedTasks += executor.totalTasks;
    }
    // Tasks ran, yet no job was seen: Spark has skipped the id that is being waited for.
    m_wantsAllJobs |= !m_sawWork && launchedTasks > m_launchedTasks;
    m_launchedTasks = launchedTasks;
    m_sawWork = !m_activeStageIds.empty();
}

void Crawler::fetchUnfinishedStages()
{
    const std::vector<StageReply> stages = m_api.get(parseStages, "/stages?status=active&status=pending");
    std::set<StageKey> unlisted = m_unsettledStages;
    m_activeStageIds.clear();
    for (const StageReply& stage : stages) {
        unlisted.erase(stage.key);
        if (stage.status == StageStatus::Active)
            m_activeStageIds.insert(stage.key.id);
        if (!m_knownStageIds.contains(stage.key.id) && !m_recorder.hasJobFor(stage.key.id))
            m_stageIdsWithoutJob.insert(stage.key.id);
        takeStage(stage);
    }
    for (const StageKey key : unlisted)
        m_wantedStageIds.insert(key.id);
    m_sawWork |= !stages.empty();
}

/// Job ids count up, so asking for the next one finds even those that began and ended between two polls.
void Crawler::fetchNewJobs()
{
    for (int count = 0; count < maxSingleRequests; ++count) {
        const Reply reply = m_api.get(QString("/jobs/%1").arg(m_nextJobId));
        if (reply.isNotFound()) {
            for (const int stageId : std::exchange(m_stageIdsWithoutJob, {}))
                m_wantsAllJobs |= !m_recorder.hasJobFor(stageId);
            return;
        }
        for (const JobReply& job : m_api.read(parseJobs, reply))
            takeJob(job);
    }
    m_wantsAllJobs = true;
}

void Crawler::fetchAllJobs()
{
    std::vector<JobReply> jobs = m_api.get(parseJobs, "/jobs");
    std::ranges::sort(jobs, {}, &JobReply::id);
    for (const JobReply& job : jobs) {
        if ((!m_recorder.hasJob(job.id) && !m_recorder.isForgotten(job.completedMs)) || m_runningJobs.contains(job.id))
            takeJob(job);
    }
    m_stageIdsWithoutJob.clear();
    m_wantsAllJobs = false;
}

/// A job cannot have ended while one of its stages is active.
void Crawler::fetchIdleJobs()
{
    for (const auto& [id, stageIds] : std::map(m_runningJobs)) {
        if (std::ranges::any_of(stageIds, [this](int stageId) { return m_activeStageIds.contains(stageId); }))
            continue;
        const Reply reply = m_api.get(QString("/jobs/%1").arg(id));
        if (reply.isNotFound()) {
            m_api.refreshAttempt();
            m_runningJobs.erase(id);
            continue;
        }
        for (const JobReply& job : m_api.read(parseJobs, reply))
            takeJob(job);
    }
}

void Crawler::takeJob(const JobReply& job)
{
    m_sawChange |= !m_recorder.hasJob(job.id) || job.status != JobStatus::Running;
    m_sawWork = true;
    m_recorder.putJob(job);
    m_api.observeTime(std::max(job.submittedMs, job.completedMs));
    m_nextJobId = std::max(m_nextJobId, std::int64_t{job.id} + 1);
    if (job.status == JobStatus::Running)
        m_runningJobs[job.id] = job.stageIds;
    else
        m_runningJobs.erase(job.id);

    // After a fetch failure, Spark runs further attempts of stages that had ended.
    const bool mayHaveRetried = job.status != JobStatus::Running && job.numFailedStages > 0;
    for (const int stageId : job.stageIds) {
        if (mayHaveRetried || !m_knownStageIds.contains(stageId))
            m_wantedStageIds.insert(stageId);
    }
}

void Crawler::fetchWantedStages()
{
    const bool mayHaveStages = !m_wantedStageIds.empty() || m_wantsAllJobs;
    if (std::ssize(m_wantedStageIds) > maxSingleRequests || (!m_hasAllStages && mayHaveStages)) {
        std::set<int> listed;
        for (const StageReply& stage : m_api.get(parseStages, "/stages")) {
            if (m_wantedStageIds.contains(stage.key.id)
                || (!m_recorder.findStage(stage.key) && !m_recorder.isForgotten(stage.completedMs)))
                takeStage(stage);
            listed.insert(stage.key.id);
        }
        for (const int stageId : std::exchange(m_wantedStageIds, {})) {
            if (!listed.contains(stageId))
                forgetStage(stageId);
        }
    }
    m_hasAllStages = true;

    while (!m_wantedStageIds.empty()) {
        const int stageId = *m_wantedStageIds.begin();
        const Reply reply = m_api.get(QString("/stages/%1?details=false").arg(stageId));
        if (reply.isNotFound()) {
            m_api.refreshAttempt();
            forgetStage(stageId);
        } else {
            for (const StageReply& stage : m_api.read(parseStages, reply))
                takeStage(stage);
        }
        m_wantedStageIds.erase(stageId);
    }
}

void Crawler::takeStage(const StageReply& reply)
{
    const Stage* known = m_recorder.findStage(reply.key);
    const bool waits = reply.status == StageStatus::Pending || reply.status == StageStatus::Skipped;
    // A later job that reuses a stage's output lists it as pending, and then as skipped.
    if (known && known->ran() && (waits || !m_unsettledStages.contains(reply.key))) {
        if (waits && m_unsettledStages.erase(reply.key) > 0)
            m_backlog.dropStage(reply.key);
        return;
    }
    if (known && waits && known->status == reply.status)
        return;

    m_sawChange |= !known || known->status != reply.status;
    m_knownStageIds.insert(reply.key.id);
    m_recorder.putStage(reply);
    const bool awaitsTasks = reply.numActiveTasks > 0 && isKnown(m_api.driverTimeMs())
        && m_api.driverTimeMs() < reply.completedMs + lateTaskWaitMs;
    const bool mayChange = reply.status == StageStatus::Pending || reply.status == StageStatus::Active || awaitsTasks;
    if (mayChange)
        m_unsettledStages.insert(reply.key);
    else
        m_unsettledStages.erase(reply.key);
    if (!waits)
        m_backlog.addStage(reply.key, mayChange);
}

void Crawler::forgetStage(int stageId)
{
    m_evictedStages += m_knownStageIds.insert(stageId).second ? 1 : 0;
    for (auto key = m_unsettledStages.lower_bound({stageId, 0});
         key != m_unsettledStages.end() && key->id == stageId;) {
        m_backlog.dropStage(*key);
        key = m_unsettledStages.erase(key);
    }
}

QStringList Crawler::evictionWarnings() const
{
    QStringList gone;
    if (const int evictedJobs = m_recorder.firstJobId(); evictedJobs > 0)
        gone.append("the first " + formatCounted(evictedJobs, "job"));
    if (m_evictedStages > 0)
        gone.append(formatCounted(m_evictedStages, "stage") + " of the jobs shown");
    if (gone.isEmpty())
        return {};
    return {"Spark's UI no longer had " + gone.join(" and ")
            + " (spark.ui.retainedJobs, spark.ui.retainedStages). The event log has them all."};
}

std::shared_ptr<const Application> Crawler::publish(const QStringList& moreWarnings)
{
    // A task that may have ended must not grow into a straggler.
    if (!m_backlog.hasStaleTasks())
        m_recorder.observeTime(m_api.driverTimeMs());
    if (m_hasAllStages && m_recorder.forgetOldBatches()) {
        m_backlog.forgetOldBatches();
        std::erase_if(m_unsettledStages, [this](StageKey key) { return !m_recorder.findStage(key); });
        std::erase_if(m_knownStageIds, [this](int id) {
            return !m_recorder.hasJobFor(id) && !m_recorder.findStage({id, 0});
        });
    }
    QStringList warnings = evictionWarnings();
    if (!m_missingPages.isEmpty())
        warnings +=
            "The server did not send " + listInWords(m_missingPages, "or") + ", so the diagnosis is incomplete.";
    return m_recorder.publish(warnings + m_backlog.warnings() + moreWarnings);
}

} // namespace skewscope::rest
