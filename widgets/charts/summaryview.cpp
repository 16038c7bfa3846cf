#include "widgets/charts/summaryview.h"

#include "model/core/format.h"
#include "model/profile.h"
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

std::array<double, summaryColumnCount> columnWidths(const SummaryCells& header, std::span<const SummaryLine> lines,
                                                    FontRole plainRole, FontRole strongRole)
{
    std::array<double, summaryColumnCount> widths{};
    for (std::size_t column = 0; column < widths.size(); ++column) {
        double width = textWidth(header.at(column), FontRole::Small);
        for (const SummaryLine& line : lines)
            width =
                std::max(width, textWidth(line.cells.at(column), column >= summaryMaxColumn ? strongRole : plainRole));
        widths.at(column) = width + padding + 2;
    }
    return widths;
}

QString exactText(std::int64_t value, Unit unit)
{
    constexpr std::array suffixes{" ms", " ns", " bytes", ""};
    return formatCount(value) + (isKnown(value) ? suffixes.at(static_cast<std::size_t>(unit)) : "");
}

} // namespace

int SummaryView::naturalHeight(int /*width*/) const
{
    return static_cast<int>(rowHeight * (reasonForNoSummary(state()).isEmpty() ? metricCount + 1 : 3));
}

void SummaryView::paint(QPainter& painter, const Canvas& canvas)
{
    m_metrics.clear();
    if (const QString reason = reasonForNoSummary(state()); !reason.isEmpty()) {
        drawReason(painter, canvas, reason);
        return;
    }
    const Theme& theme = canvas.theme;
    const QRectF& area = canvas.rect;
    SummaryCells header = summaryHeader(state().stage()->summary);
    std::vector<SummaryLine> lines = summaryLines(*state().profile(), *state().stage());
    const double height = std::clamp(std::floor(area.height() / (metricCount + 1)),
                                     area.height() < 300 ? rowHeight - 2 : flattestRow, rowHeight + 5);
    lines.resize(std::clamp<std::ptrdiff_t>(static_cast<int>(area.height() / height) - 1, 0, std::ssize(lines)));

    // A narrow table takes the small font, then shortens the ratios' headings, and then its labels.
    auto widths = columnWidths(header, lines, FontRole::Body, FontRole::Strong);
    const auto spareWidth = [&] { return area.width() - padding - std::accumulate(widths.begin(), widths.end(), 0.0); };
    const bool isNarrow = spareWidth() < 4 * summaryColumnCount;
    if (isNarrow)
        widths = columnWidths(header, lines, FontRole::Small, FontRole::SmallStrong);
    if (spareWidth() < 0) {
        for (QString& ratioHeading : std::span(header).subspan(summaryMaxColumn + 1, 2))
            ratioHeading.remove("Max ");
        widths = columnWidths(header, lines, FontRole::Small, FontRole::SmallStrong);
    }
    widths[0] = std::max(std::min(widths[0], 90.0), widths[0] + std::min(0.0, spareWidth()));
    const double extra = spareWidth() / (summaryColumnCount - 1);
    std::for_each(widths.begin() + 1, widths.end(), [&](double& width) { width += extra; });
    widths[0] += padding;
    std::inclusive_scan(widths.begin(), widths.end(), m_columnRights.begin(), std::plus(), area.left());

    const auto drawCells = [&](const SummaryCells& cells, double top,
                               const std::function<TextStyle(std::size_t)>& styleOf) {
        for (std::size_t column = 0; column < summaryColumnCount; ++column) {
            const double left = column == 0 ? area.left() + padding : m_columnRights.at(column - 1) - padding + 2;
            TextStyle style = styleOf(column);
            style.alignment = column == 0 ? Qt::AlignLeft : Qt::AlignRight;
            drawText(painter, {left, top, m_columnRights.at(column) - padding - left, height - 1}, cells.at(column),
                     style);
        }
    };
    drawCells(header, area.top(), [&](std::size_t) { return TextStyle{FontRole::Small, theme.mutedText}; });
    drawHorizontalLine(painter, area.left(), area.right(), area.top() + height - 1, theme.border);
    m_body = {area.left(), area.top() + height, area.width(), height * static_cast<double>(lines.size())};
    for (const SummaryLine& line : lines) {
        const double top = m_body.top() + height * static_cast<double>(m_metrics.size());
        const bool standsOut = line.emphasis != SummaryLine::Emphasis::None;
        const Tone& tone = line.emphasis == SummaryLine::Emphasis::Uneven ? theme.notice : theme.hot;
        if (standsOut)
            painter.fillRect(QRectF(QPointF(std::round(m_columnRights[summaryMaxColumn - 1]), top),
                                    QPointF(area.right(), top + height)),
                             tone.tint);
        drawHorizontalLine(painter, area.left(), area.right(), top + height - 1, theme.grid);
        drawCells(line.cells, top, [&](std::size_t column) -> TextStyle {
            if (standsOut && column >= summaryMaxColumn)
                return {isNarrow ? FontRole::SmallStrong : FontRole::Strong, tone.text};
            return {isNarrow ? FontRole::Small : FontRole::Body,
                    line.isEmpty || column == summaryReadingColumn ? theme.mutedText : theme.text};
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

std::optional<std::pair<Metric, std::size_t>> SummaryView::cellAt(QPointF position) const
{
    if (m_metrics.empty() || !m_body.adjusted(0, 0, 0, -0.5).contains(position))
        return {};
    const auto line = static_cast<std::size_t>((position.y() - m_body.top()) / m_body.height()
                                               * static_cast<double>(m_metrics.size()));
    const std::size_t column = std::ranges::lower_bound(m_columnRights, position.x()) - m_columnRights.begin();
    return std::pair(m_metrics[line], std::min(column, summaryColumnCount - 1));
}

Hint SummaryView::hintAt(QPointF position) const
{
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

} // namespace skewscope
