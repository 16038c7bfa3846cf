#include "widgets/tables/tabletab.h"

#include "model/analysis/executortotals.h"
#include "model/analysis/memory.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "widgets/charts/drawing.h"
#include "widgets/controls/latestjob.h"
#include "widgets/taskfacts.h"

#include <QDesktopServices>
#include <QUrl>

namespace skewscope {
namespace {

constexpr int stateColumn = 1;
constexpr int stragglersColumn = 3;
constexpr int failedColumn = 4;
constexpr int firstMemoryColumn = 7;
constexpr int coresColumn = firstMemoryColumn + 5;
constexpr int firstLogColumn = coresColumn + 2;
constexpr std::array logNames{"stderr", "stdout"};
constexpr int firstSummedColumn = firstLogColumn + logNames.size();
constexpr std::array summedMetrics{Metric::ShuffleReadBytes, Metric::InputBytes, Metric::ShuffleWriteBytes,
                                   Metric::DiskSpilled, Metric::GcTime};

std::vector<Column> executorColumns()
{
    std::vector<Column> columns{
        {"Executor", "Those that ran the stage's tasks, or were there and ran none.", Column::Kind::Text},
        {"State", "Whether Spark removed the executor, and how far into this stage.", Column::Kind::Text},
        {"Tasks", "Its task attempts in this stage, failed and killed ones included."},
        {"Stragglers", "Those of its tasks that held up the stage."},
        {"Failed", "Those of its tasks that failed."},
        {"Task time", "The wall time of its finished tasks, summed."},
        {"Longest", "The wall time of its longest task."},
        {"Peak heap", "The most heap that it was seen to use in the whole run, garbage included."},
        {"Heap", "The heap that it was granted."},
        {"Peak off-heap", "The JVM's classes and code, direct buffers and Spark's off-heap memory, in the whole run."},
        {"Peak Python", "The resident memory of its Python workers, in the whole run."},
        {"Container",
         "Heap, overhead, off-heap and Python memory as granted. Past this, the cluster manager kills it."},
        {"Cores", "The cores that it offered to tasks."},
        {"Host", "The machine that it ran on.", Column::Kind::Text},
    };
    for (const char* name : logNames)
        columns.push_back({name, "A click opens this log of the executor in your browser.", Column::Kind::Text});
    std::ranges::transform(summedMetrics, std::back_inserter(columns), Column::ofMetric);
    columns.push_back({"Killed", "Those of its tasks that Spark stopped, such as a losing speculative copy."});
    columns.push_back({"Reason for removal", "As Spark gave it.", Column::Kind::Text});
    return columns;
}

Cell stateCell(const Executor& executor, TimeSpan stage)
{
    if (!isKnown(executor.removedMs))
        return {"active", {}, Cell::Ink::Muted};
    if (executor.removedMs > stage.endMs)
        return {"removed later", {}, Cell::Ink::Muted};
    return {"removed after " + formatDuration(std::max<std::int64_t>(0, executor.removedMs - stage.startMs)),
            {},
            Cell::Ink::Failure};
}

/// Empty unless it is a web address: a log must not make us open a file or start a program. No real host has an
/// underscore, and every alias does.
QUrl logUrl(const Application& application, std::size_t executor, std::string_view name)
{
    for (const LogLink& log : application.jvmOf(application.executors[executor]).logs) {
        const QUrl url = application.text.view(log.name) == name ? QUrl(application.text[log.url]) : QUrl();
        if (url.isValid() && (url.scheme() == u"http" || url.scheme() == u"https") && !url.host().contains(u'_'))
            return url;
    }
    return {};
}

std::vector<Cell> executorCells(const Application& application, const Stage& stage, const ExecutorTotals& totals)
{
    const Executor& executor = application.executors[totals.executor];
    std::vector<Cell> cells{
        {application.text[executor.id]},
        stateCell(executor, stage.span(application.nowMs)),
        Cell::ofCount(totals.tasks),
        Cell::ofCount(totals.stragglers, Cell::Ink::Hot),
        Cell::ofCount(totals.failedTasks, Cell::Ink::Failure),
        Cell::ofValue(totals.sums[Metric::WallTime], Unit::Milliseconds),
        Cell::ofValue(totals.longestMs, Unit::Milliseconds),
    };
    const MemoryUse memory = memoryUseOf(application, static_cast<int>(totals.executor));
    for (const std::int64_t bytes : {memory.heapBytes, memory.granted.heapBytes, memory.offHeapBytes,
                                     memory.pythonBytes, memory.granted.containerBytes()})
        cells.push_back(Cell::ofValue(bytes, Unit::Bytes));
    cells.push_back(Cell::ofValue(executor.cores, Unit::Count));
    cells.push_back({application.text[executor.host]});
    for (const char* name : logNames)
        cells.push_back({logUrl(application, totals.executor, name).host(), {}, Cell::Ink::Link});
    for (const Metric metric : summedMetrics)
        cells.push_back(Cell::ofValue(totals.sums[metric], metricInfo(metric).unit));
    cells.push_back(Cell::ofCount(totals.killedTasks));
    cells.push_back({application.text[executor.removalReason]});
    return cells;
}

/// What each executor did in the stage. Picking one selects its tasks.
class ExecutorTab : public CellTableTab {
public:
    explicit ExecutorTab(ViewState& state)
        : CellTableTab(state, executorColumns(), "Executors")
    {
        table().sortByColumn(0, Qt::AscendingOrder);
        connect(&table(), &TableView::clicked, this, &ExecutorTab::openLog);
    }

protected:
    void reload(bool isOtherStage) override
    {
        const auto stage = state().stage();
        m_job.cancel();
        if (isOtherStage || !stage)
            model().setLines({});
        table().setEmptyNote(stage ? QString() : reasonForNoTasks(state()));
        if (!stage)
            return;
        m_job.run([application = state().profile()->application,
                   stage] { return totalsByExecutor(*application, *stage->stage, stage->stragglers); },
                  [this, stage](const std::vector<ExecutorTotals>& totals) {
                      if (stage == state().stage())
                          showTotals(totals);
                  });
    }

    void showSelection() override
    {
        const auto stage = state().stage();
        if (!stage)
            return;
        const TaskTable& tasks = stage->stage->tasks;
        std::vector<char> ranSelected(state().profile()->application->executors.size());
        state().selection().forEach([&](Row row) {
            if (row < tasks.size())
                ranSelected[tasks.executor[row]] = 1;
        });
        model().mark([&](std::size_t executor) { return ranSelected[executor] != 0; });
    }

    std::optional<TaskSelection> pickedTasks() const override
    {
        std::vector<char> isPicked(state().profile()->application->executors.size());
        for (const int row : table().pickedRows())
            isPicked[model().idAt(row)] = 1;
        const TaskTable& tasks = state().stage()->stage->tasks;
        return TaskSelection::where(tasks.size(), [&](Row row) { return isPicked[tasks.executor[row]] != 0; });
    }

private:
    void openLog(const QModelIndex& index) const
    {
        const int log = index.column() - firstLogColumn;
        if (log < 0 || log >= std::ssize(logNames) || !state().profile())
            return;
        if (const QUrl url = logUrl(*state().profile()->application, model().idAt(index.row()), logNames[log]);
            !url.isEmpty())
            QDesktopServices::openUrl(url);
    }

    void showTotals(const std::vector<ExecutorTotals>& totals)
    {
        std::vector<CellTableModel::Line> lines;
        lines.reserve(totals.size());
        for (const ExecutorTotals& total : totals)
            lines.push_back(
                {total.executor, executorCells(*state().profile()->application, *state().stage()->stage, total)});
        const auto hideIfEmpty = [&](int column) {
            table().setColumnHidden(column, std::ranges::none_of(lines, [column](const CellTableModel::Line& line) {
                                        const Cell& cell = line.cells[column];
                                        return cell.number ? *cell.number > 0
                                                           : column >= firstLogColumn && !cell.text.isEmpty();
                                    }));
        };
        for (const int column : {stragglersColumn, failedColumn, firstLogColumn, firstLogColumn + 1})
            hideIfEmpty(column);
        for (int column = firstMemoryColumn; column < coresColumn; ++column)
            hideIfEmpty(column);
        model().setLines(std::move(lines));
        const auto& executors = state().profile()->application->executors;
        table().setColumnHidden(stateColumn, std::ranges::none_of(executors, isKnown, &Executor::removedMs));
        int column = firstSummedColumn;
        for (const Metric metric : summedMetrics)
            table().setColumnHidden(column++, !tellsSomething(*state().stage(), metric));
        table().setEmptyNote("No executor was there while this stage ran.");
        showSelection();
    }

    LatestJob<std::vector<ExecutorTotals>> m_job;
};

} // namespace

TableTab* newExecutorTab(ViewState& state)
{
    return new ExecutorTab(state);
}

} // namespace skewscope
