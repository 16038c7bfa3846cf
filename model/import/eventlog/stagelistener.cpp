#include "model/import/eventlog/stagelistener.h"

namespace skewscope {

namespace {

bool hasFinished(const Stage& stage)
{
    return stage.status == StageStatus::Complete || stage.status == StageStatus::Failed;
}

/// Spark names an RDD after its class, the file that it reads, the plan that it caches, or as the user says.
TextKind rddNameKind(std::string_view name)
{
    if (name.starts_with('/') || name.substr(0, 12).find(":/") != std::string_view::npos)
        return TextKind::Path;
    return name.ends_with("RDD") && name.find(' ') == std::string_view::npos ? TextKind::Label : TextKind::Name;
}

void count(Stage& stage, const event::Failure* failure)
{
    if (!failure)
        ++stage.numCompleteTasks;
    else if (failure->kind == FailureKind::Killed || failure->kind == FailureKind::CommitDenied)
        ++stage.numKilledTasks;
    else
        ++stage.numFailedTasks;
}

void addToTotals(MetricValues& totals, const TaskTable& tasks, Row row, const MetricValues* reported)
{
    for (const Metric metric : allMetrics) {
        const bool isDerived =
            metric == Metric::WallTime || metric == Metric::SchedulerDelay || metric == Metric::GettingResultTime;
        const std::int64_t value = isDerived ? tasks.value(metric, row) : reported ? (*reported)[metric] : 0;
        std::int64_t& total = totals[metric];
        if (isMeasurement(metric, value) && isKnown(total))
            total = plausibleTotal(total + value);
        else if (value == event::notLogged)
            total = unknown;
    }
}

} // namespace

void StageListener::OpenStage::writeTo(Stage& stage) const
{
    stage.totals = totals;
    stage.samples = samples.chosen(stage);
}

void StageListener::activate(Stage& stage)
{
    stage.status = StageStatus::Active;
    if (const auto owners = m_owners.find(stage.key.id); owners != m_owners.end()) {
        stage.jobId = owners->second.jobId;
        stage.queryId = m_builder.job(stage.jobId).queryId;
    }
    m_open[stage.key];
}

StageListener::OpenStage* StageListener::open(Stage& stage)
{
    if (!stage.ran())
        activate(stage); // its submission was dropped, or lies in a part that is missing
    const auto found = m_open.find(stage.key);
    if (found == m_open.end())
        return nullptr;
    found->second.changed = true;
    return &found->second;
}

void StageListener::apply(const event::Task& task)
{
    if (task.executorPeaks)
        m_builder.addMemorySample(task.record.executorId, *task.executorPeaks);
    Stage& stage = m_builder.stage(task.stage);
    OpenStage* progress = open(stage);
    if (const std::int64_t id = task.record.taskId; id >= m_nextTaskId && id < metricLimit) {
        if (id > m_nextTaskId)
            explainSkippedIds(id - m_nextTaskId);
        m_nextTaskId = id + 1;
    }
    if (!progress)
        return; // Spark has forgotten the stage by now, and counts nothing more
    if (task.isEnd) {
        end(stage, *progress, task);
        closeIfDone(stage, *progress);
    } else if (isKnown(plausibleTime(task.record.launchMs)) && !m_builder.findTask(task.stage, task.record.taskId)) {
        m_builder.putTask(task.stage, task.record);
        ++progress->activeTasks;
    }
}

void StageListener::end(Stage& stage, OpenStage& open, const event::Task& task)
{
    std::optional<Row> row = m_builder.findTask(task.stage, task.record.taskId);
    const bool isFirstEnd =
        !row || stage.tasks.status(*row) == TaskStatus::Running || stage.tasks.status(*row) == TaskStatus::NoEnd;
    const bool isResubmission = task.failure && task.failure->kind == FailureKind::Resubmitted;
    if (!isFirstEnd && !isResubmission && stage.tasks.status(*row) == task.record.state.status)
        return; // the same line twice, where parts overlap

    count(stage, task.failure);
    if (isFirstEnd) {
        open.activeTasks -= row ? 1 : 0;
        row = m_builder.putTask(task.stage, task.record);
        addToTotals(open.totals, stage.tasks, *row, task.record.metrics);
        open.samples.offer(task, *row);
    }
    if (const event::Failure* failure = task.failure) {
        stage.failures.push_back({
            .row = *row,
            .kind = failure->kind,
            .className = m_builder.intern(failure->className, TextKind::Label),
            .message = m_builder.intern(failure->message, TextKind::Message),
            .stackTrace = m_builder.intern(failure->stackTrace, TextKind::Message),
            .causedByApplication = failure->causedByApplication,
            .fetchedFrom = failure->fetchedFrom.empty() ? unknown : m_builder.executorIndex(failure->fetchedFrom),
        });
    }
}

/// Spark numbers tasks as it launches them, so a jump by just the size of a stage that was never seen is that stage.
void StageListener::explainSkippedIds(std::int64_t count)
{
    constexpr int mostJumps = 100;
    const auto consider = [&](StageKey key) {
        if (const Stage* stage = m_builder.findStage(key); stage && !stage->ran() && stage->numTasks == count)
            m_mayLackAllEvents.insert(key);
    };
    if (++m_idJumps > mostJumps)
        return;
    consider(m_lastSkippedResult);
    for (const auto& entry : m_pendingOfJob)
        std::ranges::for_each(entry.second, consider);
}

void StageListener::closeIfDone(Stage& stage, OpenStage& open)
{
    if (open.activeTasks > 0 || !hasFinished(stage))
        return;
    open.writeTo(stage);
    m_open.erase(stage.key);
}

void StageListener::apply(const event::JobStart& start)
{
    if (!isKnown(start.id))
        return;
    Job& job = m_builder.job(start.id);
    job.submittedMs = plausibleTime(start.timeMs);
    job.queryId = start.queryId;
    const Description description = m_builder.internDescription(start.description);
    job.stream = start.streamId.empty() ? description.stream : m_builder.streamIndex(start.streamId);
    job.streamingBatchId = isKnown(start.streamingBatchId) ? start.streamingBatchId : description.batchId;
    job.description = description.text;
    // Only PySpark and setCallSite set the property. Otherwise Spark names a job after its last stage.
    const auto last = std::ranges::max_element(start.stages, {}, &event::StageOutline::key);
    job.callSite = m_builder.intern(start.callSite.empty() && last != start.stages.end() ? last->name : start.callSite,
                                    TextKind::Name);
    m_runningJobs.insert(start.id);
    job.group = m_builder.intern(start.group, TextKind::Name);
    job.stageIds = start.stageIds;
    m_builder.observeTime(start.timeMs);

    for (const int stageId : start.stageIds) {
        Owners& owners = m_owners[stageId];
        if (owners.runningJobs++ == 0)
            owners.jobId = start.id;
    }
    for (const event::StageOutline& info : start.stages) {
        if (m_builder.checkLimits())
            return; // one line can name millions
        if (!isKnown(info.key.id) || !isKnown(info.key.attempt) || m_builder.findStage(info.key))
            continue;
        Stage& stage = m_builder.stage(info.key);
        stage.name = m_builder.intern(info.name, TextKind::Name);
        stage.numTasks = std::max(info.numTasks, 0);
        stage.parentIds = info.parentIds;
        stage.jobId = start.id;
        stage.queryId = start.queryId;
        m_pendingOfJob[start.id].push_back(info.key);
    }
}

void StageListener::apply(const event::JobEnd& end)
{
    if (!isKnown(end.id))
        return;
    Job& job = m_builder.job(end.id);
    if (job.status == JobStatus::Running) {
        for (const int stageId : job.stageIds)
            --m_owners[stageId].runningJobs;
    }
    m_runningJobs.erase(end.id);
    job.status = end.succeeded ? JobStatus::Succeeded : JobStatus::Failed;
    job.completedMs = plausibleEnd(end.timeMs, job.submittedMs);
    job.failureReason = m_builder.intern(end.failureReason, TextKind::Message);
    m_builder.observeTime(job.completedMs);

    for (const StageKey key : m_pendingOfJob[end.id]) {
        if (m_builder.findStage(key)->status == StageStatus::Pending)
            m_builder.stage(key).status = StageStatus::Skipped;
    }
    m_pendingOfJob.erase(end.id);

    // A job whose last stage is really skipped has nothing to do, and ends at once.
    constexpr std::int64_t notAtOnceMs = 2000;
    const Stage* last = job.stageIds.empty() ? nullptr : m_builder.findStage({std::ranges::max(job.stageIds), 0});
    if (last && !last->ran() && last->numTasks > 0 && job.status == JobStatus::Succeeded) {
        m_lastSkippedResult = last->key;
        if (isKnown(job.submittedMs) && job.completedMs - job.submittedMs >= notAtOnceMs)
            m_mayLackAllEvents.insert(last->key);
    }
}

void StageListener::describe(Stage& stage, event::StageInfo& info)
{
    stage.numTasks = std::max(info.numTasks, 0);
    stage.resourceProfileId = info.resourceProfileId;
    if (isKnown(plausibleTime(info.submittedMs)))
        stage.submittedMs = info.submittedMs;
    m_builder.observeTime(info.submittedMs);
    if (!stage.rdds.empty())
        return;
    stage.name = m_builder.intern(info.name, TextKind::Name);
    stage.details = m_builder.intern(info.details, TextKind::Message);
    stage.parentIds = std::move(info.parentIds);
    stage.rdds.reserve(info.rdds.size());
    for (event::Rdd& rdd : info.rdds) {
        stage.rdds.push_back({rdd.id, m_builder.intern(rdd.name, rddNameKind(rdd.name)),
                              m_builder.intern(rdd.scope, TextKind::Plan),
                              m_builder.intern(rdd.callSite, TextKind::Name), std::move(rdd.parentIds),
                              std::max(rdd.numPartitions, unknown), rdd.storageLevel});
    }
}

void StageListener::apply(event::StageSubmitted& submitted)
{
    if (!isKnown(submitted.key.id) || !isKnown(submitted.key.attempt))
        return;
    Stage& stage = m_builder.stage(submitted.key);
    if (!open(stage))
        return;
    describe(stage, submitted);
    m_lastSubmittedMs = stage.submittedMs;
    // Spark submits a stage once its parents have completed, so one that still runs has lost that event.
    for (const int parentId : stage.parentIds) {
        for (auto parent = m_open.lower_bound({parentId, 0}); parent != m_open.end() && parent->first.id == parentId;
             ++parent) {
            if (!m_builder.findStage(parent->first)->isRunning())
                continue;
            m_builder.stage(parent->first).abandoned = true;
            parent->second.changed = true;
            m_shortOfEnds.insert(parent->first);
        }
    }
}

void StageListener::apply(event::StageCompleted& completed)
{
    if (!isKnown(completed.key.id) || !isKnown(completed.key.attempt))
        return;
    Stage& stage = m_builder.stage(completed.key);
    OpenStage* progress = open(stage);
    if (!progress)
        return;
    describe(stage, completed);
    stage.abandoned = false;
    stage.accumulables = std::move(completed.accumulables);
    stage.completedMs = plausibleEnd(completed.completedMs, stage.submittedMs);
    m_builder.observeTime(stage.completedMs);

    if (completed.failureReason) {
        stage.status = StageStatus::Failed;
        stage.failureReason = m_builder.intern(*completed.failureReason, TextKind::Message);
    } else if (isKnown(completed.submittedMs) || stage.tasks.size() > 0) {
        stage.status = StageStatus::Complete;
        if (stage.numCompleteTasks < stage.numTasks)
            m_shortOfEnds.insert(stage.key);
    } else {
        stage.status = StageStatus::Skipped;
        m_open.erase(stage.key);
        return;
    }
    closeIfDone(stage, *progress);
}

void StageListener::settle()
{
    for (auto& [key, progress] : m_open) {
        const Stage& current = *m_builder.findStage(key);
        const auto owners = m_owners.find(key.id);
        const bool hasDoneAll = progress.activeTasks == 0 && current.numFailedTasks == 0 && current.numTasks > 0
            && current.numCompleteTasks >= current.numTasks && m_lastSubmittedMs > current.lastTaskEventMs;
        const bool isOrphan = current.isRunning()
            && (hasDoneAll || m_builder.info().completed
                || (owners != m_owners.end() && owners->second.runningJobs == 0));
        if (!std::exchange(progress.changed, false) && !isOrphan)
            continue;
        Stage& stage = m_builder.stage(key);
        stage.abandoned = stage.abandoned || isOrphan;
        if (isOrphan && isKnown(stage.jobId) && m_builder.job(stage.jobId).status == JobStatus::Succeeded)
            m_shortOfEnds.insert(key);
        if (!stage.isRunning())
            m_builder.abandonRunningTasks(key);
        progress.writeTo(stage);
    }
}

std::vector<StageKey> StageListener::stagesLackingAllEvents() const
{
    std::vector<StageKey> lacking;
    std::ranges::copy_if(m_mayLackAllEvents, std::back_inserter(lacking),
                         [this](StageKey key) { return m_builder.findStage(key)->status == StageStatus::Skipped; });
    return lacking;
}

void StageListener::forgetOldStages()
{
    std::erase_if(m_open, [this](const auto& open) { return !m_builder.findStage(open.first); });
    for (std::set<StageKey>* keys : {&m_shortOfEnds, &m_mayLackAllEvents})
        std::erase_if(*keys, [this](StageKey key) { return !m_builder.findStage(key); });
    std::erase_if(m_owners, [this](const auto& owners) {
        return owners.second.runningJobs <= 0 && !m_builder.hasJob(owners.second.jobId);
    });
}

std::vector<StageKey> StageListener::stagesLackingEnds() const
{
    std::vector<StageKey> lacking;
    for (const StageKey key : m_shortOfEnds) {
        // A task that an earlier attempt left running can finish a partition of this one.
        const Stage* stage = m_builder.findStage(key);
        std::int64_t missing = stage->status == StageStatus::Failed ? 0 : stage->numTasks;
        for (StageKey attempt = key; stage; stage = m_builder.findStage({attempt.id, --attempt.attempt}))
            missing -= stage->numCompleteTasks;
        if (missing > 0)
            lacking.push_back(key);
    }
    return lacking;
}

} // namespace skewscope
