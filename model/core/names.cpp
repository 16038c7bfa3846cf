#include "model/core/names.h"

#include "model/core/application.h"
#include "model/core/stream.h"
#include "model/text/words.h"

namespace skewscope {

QString formatStageKey(StageKey key)
{
    return key.attempt == 0 ? QString::number(key.id) : QString::number(key.id) + '.' + QString::number(key.attempt);
}

QString stageNames(std::vector<StageKey> keys, std::size_t mostNamed)
{
    std::ranges::sort(keys);
    QStringList names;
    for (const StageKey key : std::span(keys).first(std::min(keys.size(), mostNamed)))
        names += formatStageKey(key);
    if (keys.size() > mostNamed)
        names += formatCount(std::ssize(keys) - names.size()) + " more";
    return (keys.size() == 1 ? "stage " : "stages ") + listInWords(names);
}

QString taskName(const TaskTable& tasks, Row row)
{
    return isKnown(tasks.index[row]) ? "task " + QString::number(tasks.index[row])
                                     : "task id " + QString::number(tasks.taskId[row]);
}

QString attemptName(const TaskTable& tasks, Row row)
{
    const bool isFurther = isKnown(tasks.index[row]) && tasks.attempt[row] > 0;
    return taskName(tasks, row) + (isFurther ? '.' + QString::number(tasks.attempt[row]) : QString());
}

QString executorName(const Application& application, std::size_t executor)
{
    const QString id = application.text[application.executors[executor].id];
    return id == u"driver" ? id : "executor " + id;
}

QString streamName(const Application& application, std::size_t stream)
{
    const TextId name = application.streams[stream]->name;
    return name == TextId::None ? "stream " + QString::number(stream + 1) : application.text[name].simplified();
}

static QString titleOf(const Application& application, TextId description, int stream, std::int64_t batchId)
{
    QString title = application.text[description].replace("<br/>", " ").simplified();
    if (!isKnown(stream)) // a snapshot of version 1 still has Spark's UUIDs here
        return isKnown(batchId) && title.contains(u"runId = ") ? "batch " + QString::number(batchId) : title;
    const QString name = streamName(application, static_cast<std::size_t>(stream));
    return name + (isKnown(batchId) ? ", batch " + QString::number(batchId) : QString())
        + (title.isEmpty() || title == name ? QString() : ": " + title);
}

QString jobTitle(const Application& application, const Job& job)
{
    return titleOf(application, job.description, job.stream, job.streamingBatchId);
}

QString queryTitle(const Application& application, const Query& query)
{
    return titleOf(application, query.description, query.stream, query.streamingBatchId);
}

} // namespace skewscope
