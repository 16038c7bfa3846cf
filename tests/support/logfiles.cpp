#include "tests/support/logfiles.h"

#include "model/core/application.h"
#include "model/import/bytes/codec.h"
#include "model/import/eventlog/eventlog.h"
#include "model/import/snapshot/snapshot.h"
#include "tests/support/fixtures.h"

#include <QDate>
#include <QDebug>
#include <QRegularExpression>
#include <QTimeZone>

#include <archive.h>
#include <archive_entry.h>
#include <zstd.h>

namespace skewscope::test {

static QByteArray pack(int format, int filter, const NamedFiles& files)
{
    QByteArray packed;
    archive* writer = archive_write_new();
    archive_write_set_format(writer, format);
    archive_write_add_filter(writer, filter);
    archive_write_set_bytes_in_last_block(writer, 1);
    const auto collect = [](archive*, void* target, const void* bytes, std::size_t size) {
        static_cast<QByteArray*>(target)->append(static_cast<const char*>(bytes), static_cast<qsizetype>(size));
        return static_cast<la_ssize_t>(size);
    };
    archive_write_open(writer, &packed, nullptr, collect, nullptr);
    for (const auto& [name, bytes] : files) {
        archive_entry* entry = archive_entry_new();
        archive_entry_set_pathname(entry, qUtf8Printable(name));
        archive_entry_set_mode(entry, AE_IFREG | 0644);
        archive_entry_set_size(entry, bytes.size());
        archive_write_header(writer, entry);
        archive_write_data(writer, bytes.constData(), static_cast<std::size_t>(bytes.size()));
        archive_entry_free(entry);
    }
    archive_write_free(writer);
    return packed;
}

static QString write(const QString& path, const QByteArray& bytes, QIODevice::OpenMode mode)
{
    QDir().mkpath(QFileInfo(path).path());
    QFile file(path);
    if (!file.open(mode) || file.write(bytes) != bytes.size())
        qFatal("Cannot write %s", qPrintable(path));
    return path;
}

Loaded tryLoadLog(const QString& path)
{
    const auto logs = findEventLogs(path);
    return logs ? EventLogReader(logs->front()).read() : logs.error();
}

Loaded decodeSnapshot(const QByteArray& bytes)
{
    return loadSnapshot(memoryInput(bytes));
}

QByteArray readFile(const QString& path)
{
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        qFatal("Cannot read %s", qPrintable(path));
    return file.readAll();
}

QByteArrayList fixtureLines(const QString& name)
{
    const std::unique_ptr<Input> text = decodeFully(memoryInput(readFile(fixturePath(name)))).input;
    QByteArrayList lines = text->take(text->peek(16 << 20).size()).trimmed().split('\n');
    for (QByteArray& line : lines)
        line += '\n';
    return lines;
}

QByteArrayList splitEvenly(const QByteArrayList& lines, int parts)
{
    QByteArrayList joined(parts);
    for (qsizetype line = 0; line < lines.size(); ++line)
        joined[line * parts / lines.size()] += lines[line];
    return joined;
}

QByteArray logOfDay(const QString& fixture, int day, const QString& name)
{
    QString log = fixtureLines(fixture).join();
    const qint64 startMs =
        QRegularExpression(R"(ApplicationStart.*?"Timestamp":(\d+))").match(log).captured(1).toLongLong();
    const qint64 shiftMs = QDate(2027, 1, 1).addDays(day).startOfDay(QTimeZone::utc()).toMSecsSinceEpoch() - startMs;
    QString shifted;
    qsizetype copied = 0;
    for (const auto& time : QRegularExpression(R"((?<=":)1\d{12}(?=[,}]))").globalMatch(log)) {
        shifted +=
            log.sliced(copied, time.capturedStart() - copied) + QString::number(time.captured().toLongLong() + shiftMs);
        copied = time.capturedEnd();
    }
    log = shifted + log.sliced(copied);
    if (!name.isEmpty())
        log.replace(QRegularExpression(R"("App Name":"[^"]*")"), R"("App Name":")" + name + '"');
    return log.replace(QRegularExpression(R"("App ID":"[^"]*")"), QString(R"("App ID":"app-%1")").arg(day)).toUtf8();
}

QByteArray zstdOf(const QByteArray& bytes)
{
    QByteArray packed(static_cast<qsizetype>(ZSTD_compressBound(bytes.size())), Qt::Uninitialized);
    packed.resize(
        static_cast<qsizetype>(ZSTD_compress(packed.data(), packed.size(), bytes.constData(), bytes.size(), 1)));
    return packed;
}

QByteArray gzipOf(const QByteArray& bytes)
{
    return pack(ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP, {{"data", bytes}});
}

QByteArray bzip2Of(const QByteArray& bytes)
{
    return pack(ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_BZIP2, {{"data", bytes}});
}

QByteArray zipOf(const NamedFiles& files)
{
    return pack(ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, files);
}

QByteArray tarOf(const NamedFiles& files)
{
    return pack(ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, ARCHIVE_FILTER_NONE, files);
}

QStringList describe(const Application& application)
{
    QStringList lines;
    const auto add = [&](const auto&... values) { (QDebug(&lines.emplace_back()) << ... << values); };
    const auto numbers = [](const MetricValues& values) {
        return QList<qint64>(values.values.begin(), values.values.end());
    };
    const TextPool& text = application.text;
    add(text[application.info.id], text[application.info.name], application.info.completed, application.nowMs,
        application.settings.size());
    for (const auto& stage : application.stages) {
        add("stage", stage->key.id, stage->key.attempt, statusName(stage->status), text[stage->name], stage->queryId,
            stage->numTasks, stage->numCompleteTasks, stage->numFailedTasks, stage->numKilledTasks,
            numbers(stage->totals), stage->accumulables.size());
        const TaskTable& tasks = stage->tasks;
        for (Row row = 0; row < tasks.size(); ++row) {
            MetricValues values;
            for (const Metric metric : allMetrics)
                values[metric] = tasks.value(metric, row);
            add("task", tasks.taskId[row], tasks.index[row], tasks.launchMs[row], tasks.executor[row],
                static_cast<int>(tasks.status(row)), numbers(values));
        }
        for (const TaskSample& sample : stage->samples)
            add("sample", sample.row, sample.accumulables.size(), sample.accumulables.back().value);
        for (const TaskFailure& failure : stage->failures)
            add("failure", failure.row, static_cast<int>(failure.kind), text[failure.message]);
    }
    for (const Job& job : application.jobs)
        add("job", job.id, static_cast<int>(job.status), job.queryId, job.completedMs);
    for (const Executor& executor : application.executors)
        add("executor", text[executor.id], text[executor.host], executor.cores, executor.removedMs);
    for (const auto& query : application.queries) {
        for (const PlanNode& node : query->plan.nodes)
            add("operator", query->id, text[node.description], node.parent, node.subtreeEnd, node.metricCount);
    }
    return lines;
}

QString LogFolder::put(const QString& name, const QByteArray& bytes) const
{
    return write(path(name), bytes, QIODevice::WriteOnly);
}

QString LogFolder::append(const QString& name, const QByteArray& bytes) const
{
    return write(path(name), bytes, QIODevice::Append);
}

} // namespace skewscope::test
