#include "widgets/charts/distributions/summaryview.h"

#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "widgets/controls/plaintext.h"
#include "widgets/taskfacts.h"

#include <QPainter>

namespace skewscope {
namespace {

constexpr double cardHeadHeight = 66;
constexpr double factHeight = 22;
constexpr double leastFactWidth = 250;

/// What the task read, wrote and held, without the metrics that are zero.
std::vector<std::pair<QString, QString>> factsOfTask(const TaskTable& tasks, Row row)
{
    std::vector<std::pair<QString, QString>> facts;
    const auto add = [&](const char* label, Metric size, std::optional<Metric> records = {}) {
        const std::int64_t bytes = tasks.value(size, row);
        const std::int64_t rows = records ? tasks.value(*records, row) : 0;
        if (bytes > 0 || rows > 0)
            facts.emplace_back(label,
                               dotted({bytes > 0 ? formatBytes(bytes) : QString(),
                                       rows > 0 ? formatCounted(rows, "record") : QString()}));
    };
    add("Input", Metric::InputBytes, Metric::InputRecords);
    add("Shuffle read", Metric::ShuffleReadBytes, Metric::ShuffleReadRecords);
    add("Shuffle write", Metric::ShuffleWriteBytes, Metric::ShuffleWriteRecords);
    add("Output", Metric::OutputBytes, Metric::OutputRecords);
    add("Spill (disk)", Metric::DiskSpilled);
    add("Spill (memory)", Metric::MemorySpilled);
    add("Peak execution memory", Metric::PeakExecutionMemory);
    add("Result sent to the driver", Metric::ResultSize);
    return facts;
}

void paintTaskCard(QPainter& painter, const Theme& theme, QRectF rest, const ViewState& state, Row row)
{
    const Application& application = *state.profile()->application;
    const StageProfile& stage = *state.stage();
    const TaskTable& tasks = stage.stage->tasks;
    const QRectF heading = takeTop(rest, 26);
    const QString title = withCapital(attemptName(tasks, row))
        + (tasks.status(row) == TaskStatus::Success ? " took " + formatDuration(tasks.elapsedMs(row, application.nowMs))
                                                    : ": " + statusWord(tasks.status(row)));
    const auto executor = static_cast<std::size_t>(tasks.executor[row]);
    drawText(painter, heading, title, {FontRole::Strong, theme.text});
    drawText(painter, heading.adjusted(textWidth(title, FontRole::Strong) + 10, 0, 0, 0),
             dotted({executorName(application, executor), application.text[application.executors[executor].host]}),
             {FontRole::Body, theme.mutedText});

    MetricValues metrics;
    for (const Metric metric : allMetrics)
        metrics[metric] = tasks.value(metric, row);
    TaskTime time = taskTimeOf(metrics);
    time.mayBePython = stage.runsPython;
    drawPhaseBar(painter, takeTop(rest, 12), time, theme);
    std::vector<LegendItem> legend;
    for (const Phase phase : allPhases) {
        if (time[phase] > 0 && time[phase] * 50 >= time.totalMs())
            legend.push_back(LegendItem::square(phaseLabel(phase, time) + (' ' + formatDuration(time[phase])),
                                                theme.phases.at(static_cast<std::size_t>(phase))));
    }
    QRectF legendBox = takeTop(rest, cardHeadHeight - 38);
    legendBox.setWidth(std::min(legendBox.width(), legendWidth(legend)));
    drawLegend(painter, legendBox, legend, theme);

    const int columns = rest.width() >= 2 * leastFactWidth + 100 ? 2 : 1;
    int place = 0;
    for (const auto& [label, value] : factsOfTask(tasks, row)) {
        const double pitch = (rest.width() + 24) / columns;
        const int line = place / columns;
        const QRectF cell(rest.left() + pitch * (place++ % columns), rest.top() + factHeight * line, pitch - 24,
                          factHeight);
        if (cell.bottom() > rest.bottom())
            return;
        drawHorizontalLine(painter, cell.left(), cell.right(), cell.top(), theme.grid);
        drawText(painter, cell, value, {FontRole::Body, theme.text, Qt::AlignRight});
        drawText(painter, cell.adjusted(0, 0, -textWidth(value, FontRole::Body) - 8, 0), label,
                 {FontRole::Body, theme.mutedText});
    }
}

} // namespace

bool hasTooFewTasksToCompare(const ViewState& state)
{
    const auto stage = state.stage();
    return stage && stage->stage->numTasks <= 2 && stage->stage->tasks.size() <= 2
        && stage->summary.successfulTasks > 0;
}

void paintTaskCards(QPainter& painter, const Canvas& canvas, const ViewState& state)
{
    constexpr double gap = 24;
    const Row count = state.stage()->stage->tasks.size();
    QRectF card = canvas.rect.adjusted(0, 4, 0, 0);
    card.setWidth(std::floor((card.width() + gap) / count) - gap);
    for (Row row = 0; row < count && card.height() >= cardHeadHeight; ++row, card.moveLeft(card.right() + gap))
        paintTaskCard(painter, canvas.theme, card, state, row);
}

} // namespace skewscope
