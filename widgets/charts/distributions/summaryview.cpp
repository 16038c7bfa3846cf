#include "widgets/charts/distributions/summaryview.h"

#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "widgets/charts/tooltip.h"

#include <QPainter>

namespace skewscope {
namespace {

constexpr double rowHeight = 23;
constexpr double flattestRow = 18;
constexpr double padding = 8;

QString reasonForNoSummary(const ViewState& state)
{
    if (const QString reason = reasonForNoTasks(state); !reason.isEmpty())
        return reason;
    if (state.stage()->summary.successfulTasks > 0)
        return {};
    return state.stage()->stage->isRunning() ? "The summary counts successful tasks, and none has finished yet."
                                             : "The summary counts successful tasks, and this stage had none.";
}

double rowHeightIn(double height)
{
    return std::clamp(std::floor(height / (metricCount + 1)), height < 300 ? rowHeight - 2 : flattestRow,
                      rowHeight + 5);
}

/// The table's texts and columns, made to fit a width. No figure is ever cut.
class FittedSummary {
public:
    /// A narrow table takes the small font, then shortens the ratios' headings and the counts, and then leaves out
    /// columns. Tooltips and copied text still have everything.
    FittedSummary(const ViewState& state, double width)
        : header(summaryHeader(state.stage()->summary))
        , lines(summaryLines(*state.profile(), *state.stage()))
        , m_width(width)
    {
        measure();
        if (spareWidth() < 4 * summaryColumnCount) {
            isNarrow = true;
            measure();
        }
        if (spareWidth() < 0) {
            for (QString& ratioHeading : std::span(header).subspan(summaryMaxColumn + 1, 2))
                ratioHeading.remove("Max ");
            measure();
        }
        if (spareWidth() < 0) {
            shortenCounts(state.stage()->summary);
            measure();
        }
        // The reading, 25%, the minimum, 99%, max ÷ 75% and 75%.
        for (const std::size_t column : {9, 2, 1, 5, 8, 4}) {
            if (spareWidth() < 0)
                widths.at(column) = 0;
        }
        shareOutSpareWidth();
    }

    FontRole font(bool isStrong) const
    {
        if (isNarrow)
            return isStrong ? FontRole::SmallStrong : FontRole::Small;
        return isStrong ? FontRole::Strong : FontRole::Body;
    }

    SummaryCells header;
    std::vector<SummaryLine> lines;
    std::array<double, summaryColumnCount> widths{}; ///< 0 for a column that is left out
    bool isNarrow = false;

private:
    double spareWidth() const { return m_width - padding - std::accumulate(widths.begin(), widths.end(), 0.0); }

    void measure()
    {
        for (std::size_t column = 0; column < widths.size(); ++column) {
            double width = textWidth(header.at(column), FontRole::Small);
            for (const SummaryLine& line : lines)
                width = std::max(width, textWidth(line.cells.at(column), font(column >= summaryMaxColumn)));
            widths.at(column) = width + padding + 2;
        }
    }

    void shortenCounts(const TaskSummary& summary)
    {
        for (SummaryLine& line : lines) {
            if (metricInfo(line.metric).unit == Unit::Count)
                std::ranges::transform(summaryValues(summary.metrics[line.metric]), line.cells.begin() + 1,
                                       formatShortCount);
        }
    }

    void shareOutSpareWidth()
    {
        const double spare = spareWidth();
        const auto figures = std::span(widths).subspan(1);
        const auto shownCount = static_cast<double>(std::ssize(figures) - std::ranges::count(figures, 0));
        for (double& width : figures)
            width += width > 0 ? std::max(0.0, spare) / shownCount : 0;
        widths[0] += padding + std::min(0.0, spare);
    }

    double m_width;
};

QString meaningOf(std::size_t column)
{
    if (column == 0)
        return "As on Spark's stage page, the summary counts only the tasks that succeeded.";
    if (column > summaryMaxColumn)
        return summaryReadingRule;
    return "With the tasks in order of a metric, the value at this place: Min is the first, Median halfway, Max the "
           "last.";
}

QString exactText(std::int64_t value, Unit unit)
{
    constexpr std::array suffixes{" ms", " ns", " bytes", ""};
    return formatCount(value) + (isKnown(value) ? suffixes.at(static_cast<std::size_t>(unit)) : "");
}

} // namespace

int SummaryView::naturalHeight(int /*width*/) const
{
    return static_cast<int>(rowHeight * std::max(lineCount() + 1, hasTooFewTasksToCompare(state()) ? 10 : 3));
}

int SummaryView::lineCount() const
{
    return reasonForNoSummary(state()).isEmpty() && !hasTooFewTasksToCompare(state()) ? metricCount : 0;
}

int SummaryView::linesFitting(double height)
{
    return std::clamp(static_cast<int>(height / rowHeightIn(height)) - 1, 0, int{metricCount});
}

void SummaryView::paint(QPainter& painter, const Canvas& canvas)
{
    m_metrics.clear();
    if (const QString reason = reasonForNoSummary(state()); !reason.isEmpty()) {
        drawReason(painter, canvas, reason);
        return;
    }
    if (hasTooFewTasksToCompare(state()))
        return paintTaskCards(painter, canvas, state());
    const Theme& theme = canvas.theme;
    const QRectF& area = canvas.rect;
    const FittedSummary table(state(), area.width());
    const double height = rowHeightIn(area.height());
    const int shownCount = linesFitting(area.height());
    const auto lines = std::span(table.lines).subspan(std::min(m_firstLine, lineCount() - shownCount), shownCount);
    std::inclusive_scan(table.widths.begin(), table.widths.end(), m_columnRights.begin(), std::plus(), area.left());

    const auto drawCells = [&](const SummaryCells& cells, double top,
                               const std::function<TextStyle(std::size_t)>& styleOf) {
        for (std::size_t column = 0; column < summaryColumnCount; ++column) {
            if (table.widths.at(column) == 0)
                continue;
            const double left = column == 0 ? area.left() + padding : m_columnRights.at(column - 1) - padding + 2;
            TextStyle style = styleOf(column);
            style.alignment = column == 0 ? Qt::AlignLeft : Qt::AlignRight;
            drawText(painter, {left, top, m_columnRights.at(column) - padding - left, height - 1}, cells.at(column),
                     style);
        }
    };
    drawCells(table.header, area.top(), [&](std::size_t) { return TextStyle{FontRole::Small, theme.mutedText}; });
    drawHorizontalLine(painter, area.left(), area.right(), area.top() + height - 1, theme.border);
    m_body = {area.left(), area.top() + height, area.width(), height * static_cast<double>(lines.size())};
    for (const SummaryLine& line : lines) {
        const double top = m_body.top() + height * static_cast<double>(m_metrics.size());
        const bool standsOut = line.emphasis != SummaryLine::Emphasis::None;
        const Tone& tone = line.emphasis == SummaryLine::Emphasis::Uneven ? theme.notice : theme.hot;
        if (standsOut)
            painter.fillRect(QRectF(QPointF(std::round(m_columnRights[summaryMaxColumn - 1] - 3), top),
                                    QPointF(area.right(), top + height)),
                             tone.tint);
        drawHorizontalLine(painter, area.left(), area.right(), top + height - 1, theme.grid);
        drawCells(line.cells, top, [&](std::size_t column) -> TextStyle {
            if (standsOut && column >= summaryMaxColumn)
                return {table.font(true), tone.text};
            return {table.font(false), line.isEmpty || column == summaryReadingColumn ? theme.mutedText : theme.text};
        });
        m_metrics.push_back(line.metric);
    }
}

QString SummaryView::text() const
{
    if (const QString reason = reasonForNoSummary(state()); !reason.isEmpty())
        return reason;
    const auto joined = [](const SummaryCells& cells) { return QStringList(cells.begin(), cells.end()).join('\t'); };
    QStringList rows{joined(summaryHeader(state().stage()->summary))};
    for (const SummaryLine& line : summaryLines(*state().profile(), *state().stage()))
        rows << joined(line.cells);
    return rows.join('\n');
}

std::size_t SummaryView::columnAt(double x) const
{
    const std::size_t column = std::ranges::lower_bound(m_columnRights, x) - m_columnRights.begin();
    return std::min(column, summaryColumnCount - 1);
}

std::optional<std::pair<Metric, std::size_t>> SummaryView::cellAt(QPointF position) const
{
    if (m_metrics.empty() || !m_body.adjusted(0, 0, 0, -0.5).contains(position))
        return {};
    const auto line = static_cast<std::size_t>((position.y() - m_body.top()) / m_body.height()
                                               * static_cast<double>(m_metrics.size()));
    return std::pair(m_metrics[line], columnAt(position.x()));
}

Hint SummaryView::hintAt(QPointF position) const
{
    if (!m_metrics.empty() && position.y() < m_body.top()) {
        const std::size_t column = columnAt(position.x());
        return {ToolTip(summaryHeader(state().stage()->summary).at(column)).note(meaningOf(column)).html()};
    }
    const auto cell = cellAt(position);
    if (!cell)
        return {};
    const auto [metric, column] = *cell;
    const TaskSummary& summary = state().stage()->summary;
    ToolTip tip(metricInfo(metric).label);
    const SummaryCells header = summaryHeader(summary);
    const auto values = summaryValues(summary.metrics[metric]);
    for (std::size_t rank = 0; rank < values.size(); ++rank)
        tip.row(header.at(rank + 1), exactText(values.at(rank), metricInfo(metric).unit));
    if (summaryMissesStraggler(*state().stage()))
        tip.note("These figures are partial: they leave out a straggler that has not succeeded.");
    tip.note(metricInfo(metric).meaning)
        .note(column > summaryMaxColumn ? summaryReadingRule : "Click for its histogram.");
    return {tip.html(), {}, Qt::PointingHandCursor};
}

void SummaryView::click(QPointF position)
{
    if (const auto cell = cellAt(position))
        state().setHistogramMetric(state().histogramMetric() == cell->first ? std::nullopt
                                                                            : std::optional(cell->first));
}

std::unique_ptr<View> makeSummaryView(ViewState& state)
{
    return std::make_unique<SummaryView>(state);
}

} // namespace skewscope
