#include "model/report/runningwords.h"

#include "model/analysis/running/threadactivity.h"
#include "model/analysis/running/timeleft.h"
#include "model/core/jsonwriter.h"
#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/plan/expression.h"
#include "model/text/format.h"
#include "model/text/words.h"

namespace skewscope {
namespace {

/// To about two digits, since the estimate is no better.
QString roughly(std::int64_t ms)
{
    constexpr std::int64_t second = 1000;
    constexpr std::int64_t minute = 60 * second;
    std::int64_t unit = ms < 2 * minute ? second : 10 * second;
    unit = ms < 10 * minute ? unit : minute;
    return formatDuration((ms + unit / 2) / unit * unit);
}

/// "2 min to 4 min"
QString rangeInWords(const TimeRange& range)
{
    if (!isKnown(range.mostMs))
        return "at least " + roughly(range.leastMs);
    return range.leastMs < 1000 ? "up to " + roughly(range.mostMs)
                                : roughly(range.leastMs) + " to " + roughly(range.mostMs);
}

bool tellsTime(const std::optional<TimeRange>& range)
{
    return range && (isKnown(range->mostMs) || range->leastMs >= 1000);
}

QString reasonForRange(const Profile& profile, const StageTimeLeft& left)
{
    if (!left.range)
        return "None of its tasks has finished or shown progress yet.";
    if (left.earlierStage)
        return "The range comes from stage " + formatStageKey(*left.earlierStage) + ", which did the same work.";
    if (left.hasHotPartitionAhead)
        return "Its unfinished tasks have far more rows to read than the finished ones had.";
    if (!left.straggler)
        return {};
    const auto& [row, rows, rowsRead] = *left.straggler;
    const QString task = "Task " + QString::number(profile.findStage(left.stage)->stage->tasks.index[row]);
    if (!isKnown(left.range->mostMs))
        return task
            + (isKnown(rows) ? " has run for longer than its rows explain."
                             : " has run far longer than the others, and nothing tells how much is left for it to do.");
    if (isKnown(rowsRead) && ratioOf(rowsRead, rows) < 0.97)
        return task + " has read " + formatPercent(ratioOf(rowsRead, rows)) + " of its " + formatShortCount(rows)
            + " rows.";
    return task + " has about " + formatShortCount(rows)
        + " rows to work through, and the range assumes the other tasks' time for each row.";
}

QString activityInWords(const ThreadActivity& activity)
{
    constexpr std::array words{"in Spark's own code",
                               "waiting for your Python code",
                               "waiting on a socket",
                               "in a database's driver",
                               "reading from or writing to storage",
                               "waiting for shuffle blocks",
                               "sleeping",
                               "waiting for a lock or another thread",
                               "waiting for memory",
                               "spilling to disk or reading a spill back",
                               "sorting",
                               "matching a regular expression",
                               "in your function",
                               "joining",
                               "aggregating",
                               "computing a window",
                               "writing a shuffle",
                               "reading a file",
                               "writing a file",
                               "computing the query's expressions"};
    const QString what = words.at(static_cast<std::size_t>(activity.kind));
    if (activity.userFrame.empty())
        return what;
    return what + (activity.kind == ThreadActivity::Kind::UserCode ? " " : ", called by ")
        + shortened(toQString(activity.userFrame), 160);
}

QString readingOf(const Application& application, const std::vector<const ThreadDump*>& dumps)
{
    std::vector<std::pair<QString, int>> counts;
    for (const ThreadDump* dump : dumps) {
        const QString words =
            activityInWords(activityOf(application.text.view(dump->frames), application.text.view(dump->state)));
        const auto known = std::ranges::find(counts, words, &std::pair<QString, int>::first);
        ++(known == counts.end() ? counts.emplace_back(words, 0) : *known).second;
    }
    std::ranges::stable_sort(counts, std::greater(), &std::pair<QString, int>::second);

    const ThreadDump& last = *dumps.back();
    QString task = "The task with TID " + QString::number(last.taskId);
    if (const Stage* stage = application.findStage(last.stage)) {
        stage->tasks.taskId.forEach([&](std::size_t row, std::int64_t id) {
            if (id == last.taskId)
                task = QString("Task %1 (TID %2)").arg(stage->tasks.index[row]).arg(id);
        });
    }
    const QString subject = task + " of stage " + formatStageKey(last.stage) + " was ";
    if (counts.size() == 1)
        return subject + counts.front().first
            + (dumps.size() == 1 ? "." : ", in all " + formatCounted(std::ssize(dumps), "thread dump") + '.');
    QStringList parts;
    for (const auto& [words, count] : counts) {
        parts += parts.isEmpty() ? subject + words + ", in " + formatCount(count) + " of "
                + formatCounted(std::ssize(dumps), "thread dump") + '.'
                                 : QString("In %1 it was %2.").arg(formatCount(count), words);
    }
    return sentences(parts.mid(0, 4));
}

void writeRange(JsonWriter& json, const std::optional<TimeRange>& range)
{
    json.key("leastMs").known(range ? range->leastMs : unknown).key("mostMs").known(range ? range->mostMs : unknown);
}

} // namespace

QString timeLeftOfStage(const Profile& profile, const TimeLeft& left, StageKey key)
{
    const StageTimeLeft* stage = left.findStage(key);
    if (!stage)
        return {};
    const QString name = formatStageKey(key);
    const QString reason = reasonForRange(profile, *stage);
    if (!tellsTime(stage->range))
        return sentences({"The time left for stage " + name + " is unknown.", reason});
    const QString time = rangeInWords(*stage->range) + " left.";
    if (const QueryTimeLeft* query = left.findQuery(stage->queryId);
        query && !query->hasLaterStages && query->range == stage->range)
        return sentences({"Stage " + name + " and query " + QString::number(query->queryId) + " have " + time, reason});
    return sentences({"Stage " + name + " has " + time, reason, timeLeftOfQuery(left, stage->queryId)});
}

QString timeLeftOfQuery(const TimeLeft& left, std::int64_t queryId)
{
    const QueryTimeLeft* query = left.findQuery(queryId);
    if (!query)
        return {};
    const QString id = QString::number(queryId);
    if (!tellsTime(query->range))
        return "The time left for query " + id + " is unknown.";
    const QString opening = "Query " + id + " has " + rangeInWords(*query->range) + " left";
    if (!query->hasLaterStages)
        return opening + '.';
    if (isKnown(query->earlierQueryId))
        return opening + ", if its later stages take as long as in query " + QString::number(query->earlierQueryId)
            + '.';
    return opening
        + (isKnown(query->range->mostMs) ? ", since its later stages only merge a small result."
                                         : ", and then stages that have not begun.");
}

QString timeLeftOfRun(const Profile& profile, const TimeLeft& left)
{
    if (left.stages.empty())
        return {};
    const auto longest = std::ranges::max_element(left.stages, {}, [](const StageTimeLeft& stage) {
        return stage.range ? std::pair(!isKnown(stage.range->mostMs), stage.range->mostMs)
                           : std::pair(false, std::int64_t{unknown});
    });
    return timeLeftOfStage(profile, left, longest->stage) + " Later queries and jobs are not known yet.";
}

std::vector<TaskDumps> dumpedTasks(const Application& application)
{
    std::vector<std::int64_t> order;
    std::map<std::int64_t, std::vector<const ThreadDump*>> byTask;
    for (const ThreadDump& dump : application.threadDumps) {
        if (!byTask.contains(dump.taskId))
            order.push_back(dump.taskId);
        byTask[dump.taskId].push_back(&dump);
    }
    std::vector<TaskDumps> tasks;
    for (const std::int64_t taskId : order) {
        const ThreadDump& last = *byTask[taskId].back();
        tasks.push_back({last.stage, taskId, readingOf(application, byTask[taskId]),
                         application.text[last.frames].split('\n', Qt::SkipEmptyParts)});
    }
    return tasks;
}

void addTimeLeft(doc::Document& document, const Profile& profile)
{
    constexpr std::size_t mostStages = 3;
    const TimeLeft left = timeLeftOf(*profile.analysis);
    doc::Bullets bullets{{}, "Time left, as of " + formatTimestamp(profile.application->nowMs)};
    for (const StageTimeLeft& stage : std::span(left.stages).first(std::min(left.stages.size(), mostStages)))
        bullets.items += timeLeftOfStage(profile, left, stage.stage);
    if (left.stages.size() > mostStages)
        bullets.items += "The JSON report has all " + formatCounted(std::ssize(left.stages), "running stage") + '.';
    if (!bullets.items.isEmpty()) {
        bullets.items += "Queries and jobs that have not begun are not known, and not counted.";
        document.add(std::move(bullets));
    }
}

void addDumpedStacks(doc::Document& document, const Application& application)
{
    constexpr qsizetype mostFrames = 20;
    for (const TaskDumps& task : dumpedTasks(application)) {
        document.add(doc::Heading{"Thread dump of TID " + QString::number(task.taskId), 2, task.reading});
        doc::Table table{{{"Frames of the last dump, the innermost first", doc::Table::Kind::Code}}};
        for (const QString& frame : task.frames.mid(0, mostFrames))
            table.rows.push_back({{frame}});
        table.noteRowsLeftOut(static_cast<std::size_t>(task.frames.size()));
        document.add(std::move(table));
    }
}

void writeRunningState(JsonWriter& json, const Profile& profile)
{
    const Application& application = *profile.application;
    const TimeLeft left = timeLeftOf(*profile.analysis);
    if (!application.info.completed) {
        json.key("timeLeft").beginObject().key("asOfEpoch").known(application.nowMs).key("stages").beginArray();
        for (const StageTimeLeft& stage : left.stages) {
            writeRange(
                json.beginObject().key("stageId").integer(stage.stage.id).key("attemptId").integer(stage.stage.attempt),
                stage.range);
            json.key("summary").text(timeLeftOfStage(profile, left, stage.stage)).endObject();
        }
        json.endArray().key("queries").beginArray();
        for (const QueryTimeLeft& query : left.queries) {
            writeRange(json.beginObject().key("queryId").integer(query.queryId), query.range);
            json.key("hasLaterStages").boolean(query.hasLaterStages).endObject();
        }
        json.endArray().endObject();
    }
    if (application.threadDumps.empty())
        return;
    json.key("threadDumps").beginArray();
    for (const TaskDumps& task : dumpedTasks(application)) {
        json.beginObject().key("stageId").integer(task.stage.id).key("attemptId").integer(task.stage.attempt);
        json.key("taskId")
            .integer(task.taskId)
            .key("summary")
            .text(task.reading)
            .key("frames")
            .texts(task.frames)
            .endObject();
    }
    json.endArray();
}

} // namespace skewscope
