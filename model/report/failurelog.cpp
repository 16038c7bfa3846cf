#include "model/report/failurelog.h"

#include "model/analysis/failuregroups.h"
#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "model/text/words.h"

#include <QRegularExpression>

#include <set>

namespace skewscope {
namespace {

constexpr qsizetype longestMessage = 240;

/// Worded only if it is among the first, since a run can fail a million times.
struct Event {
    TimeMs timeMs = 0;
    std::function<std::array<QString, 2>()> whatAndWhy;
};

/// The first line, or the exception that ends a Python traceback. The reason that Spark adds is an earlier row's.
QString gistOf(const TextPool& text, TextId reason)
{
    return failureSummary({.message = reason}, text).remove(QRegularExpression(" ?Most recent failure reason:$"));
}

QString executorAndHost(const Application& application, std::int64_t position)
{
    const QString host = application.text[application.executors[position].host];
    return executorName(application, position) + (host.isEmpty() ? QString() : " (" + host + ')');
}

std::array<QString, 2> describeTasks(const Application& application, const Stage& stage, const TaskFailure& first,
                                     std::int64_t count)
{
    QString what = withCapital(taskName(stage.tasks, first.row)) + " of stage " + formatStageKey(stage.key);
    if (isKnown(stage.tasks.executor[first.row]))
        what += " on " + executorAndHost(application, stage.tasks.executor[first.row]);
    if (count > 1)
        what += ", and " + formatCounted(count - 1, "more attempt");
    const QString summary = failureSummary(first, application.text);
    const QString title = failureTitle(first, application.text);
    return {what, summary.isEmpty() || summary.startsWith(title) ? std::max(summary, title) : title + ": " + summary};
}

void addStageEvents(std::vector<Event>& events, std::set<std::int64_t>& blamedExecutors, const Application& application,
                    const Stage& stage)
{
    for (const TaskFailure& failure : stage.failures) {
        if (failure.kind == FailureKind::ExecutorLost || failure.kind == FailureKind::Resubmitted)
            blamedExecutors.insert(stage.tasks.executor[failure.row]);
        blamedExecutors.insert(failure.fetchedFrom);
    }
    for (const FailureGroup& group : groupFailures(stage, application.text)) {
        if (!group.isFailure())
            continue;
        events.push_back({stage.tasks.endMs(group.first.row, application.nowMs),
                          [&, first = group.first, count = std::ssize(group.rows)] {
                              return describeTasks(application, stage, first, count);
                          }});
    }
    if (stage.status == StageStatus::Failed && !wasCancelled(application, stage)) {
        events.push_back({stage.span(application.nowMs).endMs, [&] {
                              return std::array<QString, 2>{"Stage " + formatStageKey(stage.key),
                                                            gistOf(application.text, stage.failureReason)};
                          }});
    }
}

std::vector<Event> eventsOf(const Profile& profile)
{
    const Application& application = *profile.application;
    std::vector<Event> events;
    std::set<std::int64_t> blamedExecutors;
    for (const auto& stage : profile.stages)
        addStageEvents(events, blamedExecutors, application, *stage->stage);
    // An idle executor's removal is no failure, so only those count that took tasks or their output with them.
    for (const std::int64_t position : blamedExecutors) {
        if (!isKnown(position) || !isKnown(application.executors[position].removedMs))
            continue;
        const Executor& executor = application.executors[position];
        events.push_back({executor.removedMs, [&, position] {
                              return std::array<QString, 2>{"Lost " + executorAndHost(application, position),
                                                            gistOf(application.text, executor.removalReason)};
                          }});
    }
    for (const Job& job : application.jobs) {
        if (job.status != JobStatus::Failed || isCancellation(application.text.view(job.failureReason)))
            continue;
        events.push_back({isKnown(job.completedMs) ? job.completedMs : application.nowMs, [&] {
                              return std::array<QString, 2>{"Job " + QString::number(job.id),
                                                            gistOf(application.text, job.failureReason)};
                          }});
    }
    std::ranges::stable_sort(events, {}, &Event::timeMs);
    return events;
}

} // namespace

doc::Table failureLog(const Profile& profile, std::size_t rowLimit)
{
    using Kind = doc::Table::Kind;
    doc::Table table{{{"Time (UTC)", Kind::Number}, {"Into the run", Kind::Number}, {"What failed"}, {"Why"}}};
    const std::vector<Event> events = eventsOf(profile);
    for (const Event& event : std::span(events).first(std::min(rowLimit, events.size()))) {
        const auto [what, reason] = event.whatAndWhy();
        table.rows.push_back({{formatTimestamp(event.timeMs).section(' ', 1, 1)},
                              {formatDuration(event.timeMs - profile.application->span().startMs)},
                              {what},
                              {shortened(reason, longestMessage)}});
    }
    table.noteRowsLeftOut(events.size());
    return table;
}

} // namespace skewscope
