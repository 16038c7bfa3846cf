#include "model/import/eventlog/listener.h"

#include "model/core/limits.h"
#include "model/core/names.h"
#include "model/text/format.h"

#include <QDateTime>

namespace skewscope {

std::optional<Error> Listener::apply(EventBatch& batch)
{
    m_sparkEvents += batch.sparkEvents;
    m_brokenLines += batch.brokenLines;
    std::size_t task = 0;
    const auto applyTasksUpTo = [&](std::size_t end) {
        for (; task < end; ++task)
            m_stages.apply(batch.tasks[task]);
    };
    for (EventBatch::Placed& placed : batch.others) {
        applyTasksUpTo(placed.tasksBefore);
        std::visit([this](auto& event) { on(event); }, placed.event);
    }
    applyTasksUpTo(batch.tasks.size());
    if (m_hasSecondApplication)
        return Error{"it holds the logs of several applications, joined together. Open the folder with the separate "
                     "logs instead"};
    return m_builder.checkLimits();
}

void Listener::on(const event::LogStart& start)
{
    m_builder.info().sparkVersion = m_builder.intern(start.sparkVersion, TextKind::Label);
    m_isDatabricks = isKnown(start.rolloverNumber);
}

void Listener::on(const event::ApplicationStart& start)
{
    ApplicationInfo& info = m_builder.info();
    const TextId id = m_builder.intern(start.id, TextKind::Label);
    const TextId attemptId = m_builder.intern(start.attemptId, TextKind::Label);
    if (std::exchange(m_hasStart, true) && (id != info.id || attemptId != info.attemptId))
        m_hasSecondApplication = true;
    info.id = id;
    info.attemptId = attemptId;
    info.name = m_builder.intern(start.name, TextKind::Name);
    info.user = m_builder.intern(start.user, TextKind::User);
    info.startMs = plausibleTime(start.timeMs);
    m_builder.setLogLinks("driver", start.driverLogs);
    m_builder.observeTime(start.timeMs);
}

void Listener::on(const event::ApplicationEnd& end)
{
    ApplicationInfo& info = m_builder.info();
    info.completed = true;
    info.isEndInferred = false;
    info.exitCode = std::max(end.exitCode, unknown);
    info.endMs = plausibleEnd(end.timeMs, info.startMs);
    m_builder.observeTime(info.endMs);
}

void Listener::on(const event::Environment& environment)
{
    for (const auto& [key, value] : environment.settings)
        m_builder.setSetting(key, value);
}

void Listener::on(const event::ExecutorAdded& added)
{
    Executor& executor = m_builder.executor(added.id);
    executor.host = m_builder.intern(added.host, TextKind::Host);
    executor.cores = added.cores > 0 ? added.cores : unknown;
    executor.resourceProfileId = added.resourceProfileId;
    executor.addedMs = plausibleTime(added.timeMs);
    m_builder.setLogLinks(added.id, added.logs);
    m_builder.observeTime(added.timeMs);
}

void Listener::on(const event::ExecutorRemoved& removed)
{
    Executor& executor = m_builder.executor(removed.id);
    if (isKnown(executor.removedMs))
        return; // cluster managers report a loss again later, with a vaguer reason
    executor.removedMs = isKnown(plausibleTime(removed.timeMs)) ? std::max(removed.timeMs, executor.addedMs) : unknown;
    executor.removalReason = m_builder.intern(removed.reason, TextKind::Message);
    m_builder.observeTime(executor.removedMs);
}

void Listener::on(const event::JobStart& start)
{
    m_stages.apply(start);
    m_queries.noteJob(start);
}

void Listener::on(event::StageCompleted& completed)
{
    m_stages.apply(completed);
    if (const Stage* stage = m_builder.findStage(completed.key))
        m_queries.noteCompletedStage(stage->queryId, stage->key);
}

void Listener::on(const event::BlockManagerAdded& added)
{
    // Spark 1.x calls the driver "<driver>".
    Jvm& jvm = m_builder.jvm(added.executorId == "<driver>" ? "driver" : added.executorId);
    jvm.onHeapUnifiedBytes = plausibleMetric(added.onHeapBytes);
    jvm.offHeapUnifiedBytes = plausibleMetric(added.offHeapBytes);
}

void Listener::on(const event::MemorySamples& memory)
{
    for (const ExecutorMetrics& sample : memory.samples)
        m_builder.addMemorySample(memory.executorId, sample);
}

void Listener::on(const event::StreamStart& start)
{
    Stream& stream = m_builder.stream(m_builder.streamIndex(start.id));
    stream.name = m_builder.intern(start.name, TextKind::Name);
    m_builder.observeTime(start.timeMs);
    if (!isKnown(stream.startMs)) // the event has a time since Spark 3.0
        stream.startMs = plausibleTime(isKnown(start.timeMs) ? start.timeMs : m_builder.nowMs());
    stream.endMs = unknown;
    stream.error = TextId::None;
}

void Listener::on(event::StreamProgress& progress)
{
    Batch& batch = progress.batch;
    if (!progress.ranBatch || !isKnown(batch.id) || !isKnown(batch.startMs))
        return;
    Stream& stream = m_builder.stream(m_builder.streamIndex(progress.id));
    if (!stream.batches.empty() && batch.startMs <= stream.batches.back().startMs)
        return; // the same line twice, where parts overlap
    if (stream.batches.empty()) {
        stream.name = m_builder.intern(progress.name, TextKind::Name);
        stream.sink = m_builder.intern(progress.sink, TextKind::Message);
        for (const event::Text source : progress.sources)
            stream.sources.push_back(m_builder.intern(source, TextKind::Message));
    }
    for (std::size_t position = 0; position < batch.state.size(); ++position)
        batch.state.edit()[position].name = m_builder.intern(progress.stateNames[position], TextKind::Label);
    m_builder.observeTime(batch.startMs + batch.durationMs);
    stream.batches.push_back(std::move(batch));
}

void Listener::on(const event::StreamEnd& end)
{
    Stream& stream = m_builder.stream(m_builder.streamIndex(end.id));
    stream.endMs = plausibleTime(m_builder.nowMs());
    stream.error = m_builder.intern(end.error, TextKind::Message);
}

/// Databricks stops a cluster without logging the application's end.
void Listener::inferEnd()
{
    constexpr std::int64_t longIdleMs = 3'600'000;
    ApplicationInfo& info = m_builder.info();
    if (!m_isDatabricks || info.completed || m_stages.isAnyJobRunning()
        || QDateTime::currentMSecsSinceEpoch() - m_builder.nowMs() < longIdleMs)
        return;
    info.completed = info.isEndInferred = true;
    info.endMs = plausibleEnd(m_builder.nowMs(), info.startMs);
}

std::shared_ptr<const Application> Listener::publish(QStringList warnings)
{
    inferEnd();
    m_stages.settle();
    m_queries.settle();
    if (m_builder.forgetOldBatches()) {
        m_stages.forgetOldStages();
        m_queries.forgetOldPlans();
    }
    if (!m_hasStart)
        warnings += "The start of the log is missing, with the application's name and whatever ran before.";
    if (m_brokenLines > 0)
        warnings += formatCounted(m_brokenLines, "line") + (m_brokenLines == 1 ? " was" : " were")
            + " skipped: broken, or no Spark event.";
    const std::string_view excluded = m_builder.text().view(m_builder.settingValue("spark.eventLog.excludedPatterns"));
    const char* why = excluded.find("Task") != std::string_view::npos
        ? " spark.eventLog.excludedPatterns keeps task events out of this log."
        : " Spark drops events when its listener queue is full.";
    if (const std::vector<StageKey> stages = m_stages.stagesLackingEnds(); !stages.empty())
        warnings += "Task ends are missing from " + stageNames(stages) + ", so totals there are too low." + why;
    if (const std::vector<StageKey> stages = m_stages.stagesLackingAllEvents(); !stages.empty())
        warnings += "All events of " + stageNames(stages) + " are missing, so work that ran is shown as skipped." + why;
    if (const int plans = m_queries.unreadablePlans(); plans > 0)
        warnings += formatCounted(plans, "query plan") + " could not be read: broken, or past the limit of "
            + formatCount(limits::planDepth) + " operators in depth.";
    return m_builder.publish(warnings);
}

} // namespace skewscope
