#include "widgets/export/tables.h"

#include "model/diagnosis/profile.h"
#include "model/diagnosis/summarytable.h"
#include "model/report/csv.h"
#include "model/report/runfacts.h"
#include "widgets/tables/taskcolumns.h"

namespace skewscope {
namespace {

QString withUnit(const QString& title, Unit unit)
{
    constexpr std::array suffixes{" (ms)", " (ns)", " (bytes)", ""};
    return title + suffixes.at(static_cast<std::size_t>(unit));
}

QString titleOf(Metric metric)
{
    return withUnit(metricInfo(metric).label, metricInfo(metric).unit);
}

void writeCell(CsvWriter& csv, const Cell& cell, Column::Kind kind)
{
    if (cell.number && kind == Column::Kind::Number)
        csv.number(*cell.number);
    else
        csv.text(cell.text);
}

} // namespace

QByteArray stagesCsv(const Profile& profile)
{
    CsvWriter csv;
    for (const char* title : {"Stage", "Attempt", "Status", "What it does", "Call site", "Findings", "Time to win (ms)",
                              "Submitted (epoch ms)", "Stage time (ms)", "Tasks", "Failed tasks"})
        csv.text(title);
    std::vector<Metric> summed;
    std::ranges::copy_if(allMetrics, std::back_inserter(summed),
                         [](Metric metric) { return metricInfo(metric).totalField; });
    for (const Metric metric : summed)
        csv.text("Total: " + titleOf(metric));
    csv.endRow();

    for (const auto& stage : profile.stages) {
        const StageKey key = stage->stage->key;
        const Workload work = workloadOf(profile, *stage);
        QStringList causes;
        for (const Finding& finding : profile.findingsOf(key))
            causes += finding.cause.name;
        csv.number(key.id);
        csv.number(key.attempt);
        for (const QString& text :
             {QString(statusName(stage->stage->status)), stage->label->title, stage->label->callSite, causes.join(' ')})
            csv.text(text);
        for (const std::int64_t number : {profile.recoverableMs(key), stage->stage->submittedMs, work.durationMs,
                                          work.taskCount, work.failedTaskCount})
            csv.number(number);
        for (const Metric metric : summed)
            csv.number(work.totals[metric]);
        csv.endRow();
    }
    return csv.bytes();
}

QByteArray tasksCsv(const Profile& profile, const StageProfile& stage)
{
    using Field = TaskColumn::Field;
    const std::vector<TaskColumn> columns = taskColumns(stage);
    CsvWriter csv;
    for (const TaskColumn& column : columns) {
        csv.text(
            column.field == Field::Measure
                ? titleOf(column.metric)
                : withUnit(column.header().title, column.field == Field::Launch ? Unit::Milliseconds : Unit::Count));
    }
    csv.endRow();
    for (Row row = 0; row < stage.stage->tasks.size(); ++row) {
        for (const TaskColumn& column : columns) {
            if (column.field == Field::Measure)
                csv.number(stage.stage->tasks.value(column.metric, row));
            else
                writeCell(csv, column.cell(*profile.application, stage, row), Column::Kind::Number);
        }
        csv.endRow();
    }
    return csv.bytes();
}

QByteArray summaryCsv(const StageProfile& stage)
{
    CsvWriter csv;
    const SummaryCells header = summaryHeader(stage.summary);
    for (const QString& title : std::span(header).first(summaryMaxColumn + 1))
        csv.text(title);
    csv.endRow();
    for (const Metric metric : allMetrics) {
        csv.text(titleOf(metric));
        for (const std::int64_t value : summaryValues(stage.summary.metrics[metric]))
            csv.number(value);
        csv.endRow();
    }
    return csv.bytes();
}

QByteArray tableCsv(const TableModel& table)
{
    CsvWriter csv;
    for (int column = 0; column < table.columnCount(); ++column) {
        Unit unit = Unit::Count;
        for (int row = 0; row < table.rowCount() && unit == Unit::Count; ++row)
            unit = table.cell(row, column).unit.value_or(Unit::Count);
        const Column& header = table.columns()[column];
        csv.text(withUnit(header.title, header.kind == Column::Kind::Number ? unit : Unit::Count));
    }
    csv.endRow();
    for (int row = 0; row < table.rowCount(); ++row) {
        for (int column = 0; column < table.columnCount(); ++column)
            writeCell(csv, table.cell(row, column), table.columns()[column].kind);
        csv.endRow();
    }
    return csv.bytes();
}

} // namespace skewscope
