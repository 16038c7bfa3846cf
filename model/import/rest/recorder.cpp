#include "model/import/rest/recorder.h"

namespace skewscope::rest {

void Recorder::putAttempt(const AttemptReply& attempt)
{
    m_builder.info() = {.id = m_builder.intern(attempt.id, TextKind::Label),
                        .attemptId = m_builder.intern(attempt.attemptId, TextKind::Label),
                        .name = m_builder.intern(attempt.name, TextKind::Name),
                        .user = m_builder.intern(attempt.user, TextKind::User),
                        .sparkVersion = m_builder.intern(attempt.sparkVersion, TextKind::Label),
                        .startMs = attempt.startMs,
                        .endMs = attempt.completed ? attempt.endMs : unknown,
                        .completed = attempt.completed,
                        .knowsRuntimeSettings = false};
    observeTime(attempt.startMs);
    observeTime(m_builder.info().endMs);
}

void Recorder::putEnvironment(const EnvironmentReply& environment)
{
    for (const auto& [key, value] : environment.settings)
        m_builder.setSetting(key, value);
    for (const ResourceProfile& profile : environment.resourceProfiles)
        m_builder.resourceProfile(profile.id) = profile;
}

void Recorder::putExecutor(const ExecutorReply& reply)
{
    Jvm& jvm = m_builder.jvm(reply.id);
    if (reply.peaks.isSampled())
        jvm.peaks = reply.peaks;
    jvm.onHeapUnifiedBytes = plausibleMetric(reply.onHeapUnifiedBytes);
    jvm.offHeapUnifiedBytes = plausibleMetric(reply.offHeapUnifiedBytes);
    m_builder.setLogLinks(
        reply.id, std::vector<std::pair<std::string_view, std::string_view>>(reply.logs.begin(), reply.logs.end()));
    // The API lists the driver of a cluster too, which runs no tasks.
    if (reply.id == "driver" && reply.cores <= 0)
        return;
    Executor& executor = m_builder.executor(reply.id);
    if (executor.host == TextId::None)
        executor.host = m_builder.intern(reply.host, TextKind::Host);
    executor.cores = isPlausibleCoreCount(reply.cores) ? reply.cores : unknown;
    executor.resourceProfileId = reply.resourceProfileId;
    executor.addedMs = reply.addedMs;
    executor.removedMs = reply.removedMs;
    executor.removalReason = m_builder.intern(reply.removalReason, TextKind::Message);
    observeTime(reply.addedMs);
    observeTime(reply.removedMs);
}

void Recorder::putJob(const JobReply& reply)
{
    Job& job = m_builder.job(reply.id);
    job.status = reply.status;
    job.submittedMs = reply.submittedMs;
    job.completedMs = reply.completedMs;
    const Description description = m_builder.internDescription(reply.description);
    job.stream = description.stream;
    job.streamingBatchId = description.batchId;
    job.description = description.text;
    job.callSite = m_builder.intern(reply.name, TextKind::Name);
    job.group = m_builder.intern(reply.group, TextKind::Name);
    job.stageIds = IntList(reply.stageIds);
    if (const auto query = m_queryOfJob.find(job.id); query != m_queryOfJob.end())
        job.queryId = query->second;
    observeTime(reply.submittedMs);
    observeTime(reply.completedMs);

    m_firstJobId = isKnown(m_firstJobId) ? std::min(m_firstJobId, job.id) : job.id;
    for (const int stageId : job.stageIds)
        m_jobsOfStage[stageId].insert(job.id);
    touchStagesOf(job);
}

void Recorder::putStage(const StageReply& reply)
{
    Stage& stage = m_builder.stage(reply.key);
    if (reply.status != stage.status || !m_stageKeys.contains(reply.key)) {
        m_stageKeys.insert(reply.key);
        m_unlinked.insert(reply.key);
    }
    const bool hadRun = stage.ran();
    stage.status = reply.status;
    stage.abandoned = stage.status == StageStatus::Active && m_builder.info().completed;
    stage.name = m_builder.intern(reply.name, TextKind::Name);
    stage.details = m_builder.intern(reply.details, TextKind::Message);
    stage.failureReason = m_builder.intern(reply.failureReason, TextKind::Message);
    stage.resourceProfileId = reply.resourceProfileId;
    if (stage.rdds.empty()) {
        for (const int id : reply.rddIds)
            stage.rdds.push_back({.id = id});
    }
    stage.submittedMs = reply.submittedMs;
    stage.completedMs = reply.completedMs;
    if (isKnown(reply.firstLaunchMs))
        stage.firstLaunchMs = reply.firstLaunchMs;
    stage.numTasks = reply.numTasks;
    stage.numCompleteTasks = reply.numCompleteTasks;
    stage.numFailedTasks = reply.numFailedTasks;
    stage.numKilledTasks = reply.numKilledTasks;
    MetricValues totals = stage.totals;
    for (const Metric metric : allMetrics) {
        m_serverTellsTotal[metric] |= isKnown(reply.totals[metric]);
        if (stage.ran() && (isKnown(reply.totals[metric]) || !hadRun))
            totals[metric] = reply.totals[metric];
    }
    stage.totals = totals;
    observeTime(reply.submittedMs);
    observeTime(reply.completedMs);
}

void Recorder::putTasks(StageKey key, std::span<const TaskReply> tasks)
{
    Stage& stage = m_builder.stage(key);
    for (const TaskReply& task : tasks) {
        const std::optional<Row> known = m_builder.findTask(key, task.record.taskId);
        TaskRecord record = task.record;
        record.executorId = task.executorId;
        record.host = task.host;
        record.metrics = task.metrics ? &*task.metrics : nullptr;
        if (record.state.status == TaskStatus::Running && !stage.isRunning())
            record.state.status = TaskStatus::NoEnd;

        const bool isRepeat = known && stage.tasks.status(*known) == record.state.status;
        const Row row = m_builder.putTask(key, record);
        const bool succeeded = record.state.status == TaskStatus::Success;
        const bool failed = record.state.status == TaskStatus::Failed || record.state.status == TaskStatus::Killed;
        // A successful row gains an error where its output is lost later.
        const bool lostOutput =
            succeeded && !task.error.empty() && std::ranges::count(stage.failures, row, &TaskFailure::row) == 0;
        if ((failed && !isRepeat) || lostOutput)
            stage.failures.push_back(failureOf(task, row, m_builder));
    }
}

void Recorder::putQuery(const QueryReply& reply)
{
    Query& query = m_builder.query(reply.id);
    const Description description = m_builder.internDescription(reply.description);
    query.stream = description.stream;
    query.streamingBatchId = description.batchId;
    query.description = description.text;
    // The API does not tell which query holds which, but a batch's first query holds its others.
    if (isKnown(query.streamingBatchId) && !isKnown(query.rootId)) {
        const std::pair own(query.streamingBatchId, query.id);
        auto& latest = m_latestBatchOfStream.try_emplace(query.stream, own).first->second;
        latest = latest.first == own.first ? latest : own;
        query.rootId = std::min(latest.second, query.id);
    }
    query.error = m_builder.intern(reply.error, TextKind::Message);
    query.startMs = reply.startMs;
    const bool hasEnded = !reply.isRunning && isKnown(reply.startMs) && isKnown(reply.durationMs);
    query.endMs = hasEnded ? plausibleTime(reply.startMs + reply.durationMs) : unknown;
    observeTime(query.startMs);
    observeTime(query.endMs);

    std::set<StageKey> stages;
    for (const int jobId : reply.jobIds) {
        const bool isNew = m_queryOfJob.insert_or_assign(jobId, reply.id).second;
        if (!hasJob(jobId))
            continue;
        Job& job = m_builder.job(jobId);
        job.queryId = reply.id;
        if (isNew)
            touchStagesOf(job);
        for (const int stageId : job.stageIds) {
            for (const Stage* stage : attemptsOf(stageId))
                stages.insert(stage->key);
        }
    }
    if (!reply.nodes.empty())
        rebuildPlan(reply, {stages.begin(), stages.end()}, m_builder);
}

void Recorder::putThreadDump(StageKey stage, const ThreadReply& reply, TimeMs timeMs)
{
    m_builder.addThreadDump({stage, reply.taskId, timeMs, m_builder.intern(reply.state, TextKind::Label),
                             m_builder.intern(reply.frames, TextKind::Message)});
}

void Recorder::abandonTask(StageKey key, std::int64_t taskId)
{
    if (const std::optional<Row> row = m_builder.findTask(key, taskId))
        m_builder.stage(key).tasks.state[*row].status = TaskStatus::NoEnd;
}

void Recorder::abandonStage(StageKey key)
{
    Stage& stage = m_builder.stage(key);
    stage.abandoned = stage.status == StageStatus::Active;
    m_builder.abandonRunningTasks(key);
}

int Recorder::concludeTasks(StageKey key)
{
    Stage& stage = m_builder.stage(key);
    const TaskTable& tasks = stage.tasks;
    const auto successes = std::ranges::count(tasks.state, TaskStatus::Success, &TaskState::status);
    const int missing = std::max(0, stage.numCompleteTasks - static_cast<int>(successes));
    for (const Metric metric : allMetrics) {
        if (m_serverTellsTotal[metric])
            continue;
        std::int64_t total = missing == 0 ? 0 : unknown;
        tasks.metrics[metric].forEach([&](std::size_t row, std::int64_t value) {
            if (isKnown(total) && isKnown(value) && tasks.state[row].status != TaskStatus::Running)
                total = plausibleTotal(total + value);
        });
        stage.totals.set(metric, total);
    }
    return missing;
}

std::int64_t Recorder::queryOf(int stageId) const
{
    const auto jobIds = m_jobsOfStage.find(stageId);
    const auto query = jobIds == m_jobsOfStage.end() ? m_queryOfJob.end() : m_queryOfJob.find(*jobIds->second.begin());
    return query == m_queryOfJob.end() ? unknown : query->second;
}

std::vector<const Stage*> Recorder::attemptsOf(int stageId) const
{
    std::vector<const Stage*> attempts;
    for (auto key = m_stageKeys.lower_bound({stageId, 0}); key != m_stageKeys.end() && key->id == stageId; ++key)
        attempts.push_back(findStage(*key));
    return attempts;
}

void Recorder::touchStagesOf(const Job& job)
{
    for (const int stageId : job.stageIds) {
        for (const Stage* stage : attemptsOf(stageId))
            m_unlinked.insert(stage->key);
    }
}

/// Of the jobs that list a stage, Spark runs it for the oldest that is still active.
void Recorder::linkToJob(StageKey key)
{
    const auto jobIds = m_jobsOfStage.find(key.id);
    if (jobIds == m_jobsOfStage.end())
        return;
    const Stage& stage = *findStage(key);
    const Job* owner = nullptr;
    for (const int jobId : jobIds->second) {
        Job& job = m_builder.job(jobId);
        if (!owner || (isKnown(owner->completedMs) && owner->completedMs < stage.submittedMs))
            owner = &job;
        // The API gives no reason for a job: it is that of the stage attempt which failed last.
        if (job.status == JobStatus::Failed && stage.failureReason != TextId::None
            && (job.failureReason == TextId::None || stage.completedMs >= job.completedMs - 1000))
            job.failureReason = stage.failureReason;
    }
    if (stage.jobId != owner->id || stage.queryId != owner->queryId) {
        Stage& linked = m_builder.stage(key);
        linked.jobId = owner->id;
        linked.queryId = owner->queryId;
        // The API tells no parents, but a job's last stage descends from all its others.
        if (owner->stageIds.size() == 2 && owner->stageIds.back() == key.id)
            linked.parentIds = {owner->stageIds.front()};
    }
}

bool Recorder::forgetOldBatches()
{
    if (!m_builder.forgetOldBatches())
        return false;
    const auto isGone = [this](StageKey key) { return !findStage(key); };
    std::erase_if(m_stageKeys, isGone);
    std::erase_if(m_unlinked, isGone);
    std::erase_if(m_queryOfJob, [this](const auto& entry) { return !hasQuery(entry.second); });
    for (auto& [stageId, jobIds] : m_jobsOfStage)
        std::erase_if(jobIds, [this](int id) { return !hasJob(id); });
    std::erase_if(m_jobsOfStage, [](const auto& entry) { return entry.second.empty(); });
    return true;
}

std::shared_ptr<const Application> Recorder::publish(const QStringList& warnings)
{
    for (const StageKey key : std::exchange(m_unlinked, {}))
        linkToJob(key);
    return m_builder.publish(warnings);
}

} // namespace skewscope::rest
