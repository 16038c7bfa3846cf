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
constexpr std::size_t maxColumn = 6;
constexpr std::size_t readingColumn = 9;

using Cells = std::array<QString, SummaryView::columnCount>;

enum class Reading : std::uint8_t { Healthy, Uneven, Skew, Severe };

constexpr std::array readingWords{"healthy", "uneven", "skew", "severe"};
constexpr auto readingRule =
    "Max ÷ median up to 3 reads as healthy, up to 10 as uneven, beyond that as skew and over 50 "
    "as severe; max ÷ 75% over 10 is skew too, and over 100 severe. A high ratio on short "
    "tasks can cost no time: the diagnosis goes by the time to win.";

struct Line {
    Metric metric = Metric::RunTime;
    Cells cells;
    bool isEmpty = false;
    const Tone Theme::*tone = nullptr; ///< where the maximum stands out and matters
};

double ratio(std::int64_t max, std::int64_t base)
{
    return base > 0 ? static_cast<double>(max) / static_cast<double>(base) : std::nan("");
}

std::optional<Reading> readingOf(const Percentiles& values)
{
    const double toMedian = ratio(values.max, values.median);
    const double toP75 = ratio(values.max, values.p75);
    if (toMedian > 50 || toP75 > 100)
        return Reading::Severe;
    if (toMedian > 10 || toP75 > 10)
        return Reading::Skew;
    if (std::isnan(toMedian))
        return {};
    return toMedian > 3 ? Reading::Uneven : Reading::Healthy;
}

std::array<std::int64_t, 6> inOrder(const Percentiles& values)
{
    return {values.min, values.p25, values.median, values.p75, values.p99, values.max};
}

/// A ratio between two trifles, such as 40 ms of scheduler delay against 1 ms, says nothing.
bool isSubstantial(Metric metric, const TaskSummary& summary)
{
    const std::int64_t max = summary.metrics[metric].max;
    const std::int64_t tenthOfSlowestMs = summary.metrics[Metric::WallTime].max / 10;
    switch (metricInfo(metric).unit) {
    case Unit::Milliseconds:
        return max > tenthOfSlowestMs;
    case Unit::Nanoseconds:
        return max / 1'000'000 > tenthOfSlowestMs;
    case Unit::Bytes:
        return max >= 1 << 20;
    case Unit::Count:
        break;
    }
    return max >= 10'000;
}

/// The durations, then what explains them best, then the rest in Spark's order, and last what is zero throughout.
std::vector<Metric> orderedMetrics(const TaskSummary& summary)
{
    std::vector metrics{Metric::RunTime,
                        Metric::WallTime,
                        Metric::ShuffleReadBytes,
                        Metric::ShuffleReadRecords,
                        Metric::InputBytes,
                        Metric::InputRecords,
                        Metric::DiskSpilled,
                        Metric::GcTime,
                        Metric::MemorySpilled,
                        Metric::ShuffleWriteBytes,
                        Metric::ShuffleWriteRecords,
                        Metric::OutputBytes,
                        Metric::OutputRecords,
                        Metric::PeakExecutionMemory,
                        Metric::FetchWaitTime};
    for (const Metric metric : allMetrics) {
        if (std::ranges::find(metrics, metric) == metrics.end())
            metrics.push_back(metric);
    }
    std::stable_partition(metrics.begin() + 2, metrics.end(),
                          [&](Metric metric) { return summary.metrics[metric].max > 0; });
    return metrics;
}

Cells headerOf(const TaskSummary& summary)
{
    return {formatCounted(summary.successfulTasks, "completed task"),
            "Min",
            "25%",
            "Median",
            "75%",
            "99%",
            "Max",
            "Max ÷ median",
            "Max ÷ 75%",
            "Reading"};
}

/// Whether the summary leaves out a straggler, because that one has not succeeded.
bool missesStraggler(const StageProfile& stage)
{
    return std::ranges::any_of(stage.stragglers,
                               [&](Row row) { return stage.stage->tasks.status(row) != TaskStatus::Success; });
}

std::vector<Line> linesOf(const Profile& profile, const StageProfile& stage)
{
    const auto findings = profile.findingsOf(stage.stage->key);
    const bool costTime = !stage.stragglers.empty()
        && std::ranges::any_of(findings, [](const Finding& finding) { return finding.severity != Severity::Info; });
    const bool lacksStraggler = missesStraggler(stage);
    std::vector<Line> lines;
    for (const Metric metric : orderedMetrics(stage.summary)) {
        const Percentiles& values = stage.summary.metrics[metric];
        Line line{metric, {metricInfo(metric).label}, values.max <= 0};
        std::ranges::transform(inOrder(values), line.cells.begin() + 1, [&](std::int64_t value) {
            return isKnown(value) ? formatLikeSpark(value, metricInfo(metric).unit) : QStringLiteral("unknown");
        });
        line.cells[maxColumn + 1] = formatRatio(ratio(values.max, values.median));
        line.cells[maxColumn + 2] = formatRatio(ratio(values.max, values.p75));

        const bool isDuration = metric == Metric::RunTime || metric == Metric::WallTime;
        const bool matters = costTime && isSubstantial(metric, stage.summary);
        const auto reading = readingOf(values);
        if (reading && (isDuration || matters))
            line.cells[readingColumn] = lacksStraggler && reading == Reading::Healthy
                ? "partial"
                : readingWords.at(static_cast<std::size_t>(*reading));
        if (matters && reading != Reading::Healthy)
            line.tone = reading == Reading::Uneven ? &Theme::notice : &Theme::hot;
        lines.push_back(std::move(line));
    }
    return lines;
}

QString reasonForNoSummary(const ViewState& state)
{
    if (const QString reason = reasonForNoTasks(state); !reason.isEmpty())
        return reason;
    if (state.stage()->summary.successfulTasks > 0)
        return {};
    return state.stage()->stage->isRunning() ? "The summary counts successful tasks, and none has finished yet."
                                             : "The summary counts successful tasks, and this stage had none.";
}

std::array<double, SummaryView::columnCount> columnWidths(const Cells& header, std::span<const Line> lines,
                                                          FontRole strongRole)
{
    std::array<double, SummaryView::columnCount> widths{};
    for (std::size_t column = 0; column < widths.size(); ++column) {
        QString longest;
        for (const Line& line : lines)
            longest = line.cells.at(column).size() > longest.size() ? line.cells.at(column) : longest;
        widths.at(column) =
            std::max(textWidth(header.at(column), FontRole::Small), textWidth(longest, strongRole) + 2) + padding;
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
    const Cells header = headerOf(state().stage()->summary);
    std::vector<Line> lines = linesOf(*state().profile(), *state().stage());
    const double height = std::clamp(std::floor(area.height() / (metricCount + 1)),
                                     area.height() < 300 ? rowHeight - 2 : flattestRow, rowHeight + 5);
    lines.resize(std::clamp<std::ptrdiff_t>(static_cast<int>(area.height() / height) - 1, 0, std::ssize(lines)));

    // A narrow table takes the small font, and then shortens its labels.
    auto widths = columnWidths(header, lines, FontRole::Strong);
    const auto spareWidth = [&] { return area.width() - padding - std::accumulate(widths.begin(), widths.end(), 0.0); };
    const bool isNarrow = spareWidth() < 4 * columnCount;
    if (isNarrow)
        widths = columnWidths(header, lines, FontRole::SmallStrong);
    widths[0] = std::max(std::min(widths[0], 90.0), widths[0] + std::min(0.0, spareWidth()));
    const double extra = spareWidth() / (columnCount - 1);
    std::for_each(widths.begin() + 1, widths.end(), [&](double& width) { width += extra; });
    widths[0] += padding;
    std::inclusive_scan(widths.begin(), widths.end(), m_columnRights.begin(), std::plus(), area.left());

    const auto drawCells = [&](const Cells& cells, double top, const std::function<TextStyle(std::size_t)>& styleOf) {
        for (std::size_t column = 0; column < columnCount; ++column) {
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
    for (const Line& line : lines) {
        const double top = m_body.top() + height * static_cast<double>(m_metrics.size());
        if (line.tone)
            painter.fillRect(
                QRectF(QPointF(std::round(m_columnRights[maxColumn - 1]), top), QPointF(area.right(), top + height)),
                (theme.*line.tone).tint);
        drawHorizontalLine(painter, area.left(), area.right(), top + height - 1, theme.grid);
        drawCells(line.cells, top, [&](std::size_t column) -> TextStyle {
            if (line.tone && column >= maxColumn)
                return {isNarrow ? FontRole::SmallStrong : FontRole::Strong, (theme.*line.tone).text};
            return {isNarrow ? FontRole::Small : FontRole::Body,
                    line.isEmpty || column == readingColumn ? theme.mutedText : theme.text};
        });
        m_metrics.push_back(line.metric);
    }
}

QString SummaryView::text() const
{
    if (const QString reason = reasonForNoSummary(state()); !reason.isEmpty())
        return reason;
    const auto joined = [](const Cells& cells) { return QStringList(cells.begin(), cells.end()).join('\t'); };
    QStringList rows{joined(headerOf(state().stage()->summary))};
    for (const Line& line : linesOf(*state().profile(), *state().stage()))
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
    return std::pair(m_metrics[line], std::min(column, columnCount - 1));
}

Hint SummaryView::hintAt(QPointF position) const
{
    const auto cell = cellAt(position);
    if (!cell)
        return {};
    const auto [metric, column] = *cell;
    const TaskSummary& summary = state().stage()->summary;
    ToolTip tip(metricInfo(metric).label);
    const Cells header = headerOf(summary);
    const auto values = inOrder(summary.metrics[metric]);
    for (std::size_t rank = 0; rank < values.size(); ++rank)
        tip.row(header.at(rank + 1), exactText(values.at(rank), metricInfo(metric).unit));
    if (missesStraggler(*state().stage()))
        tip.note("These figures are partial: they leave out a straggler that has not succeeded.");
    tip.note(metricInfo(metric).meaning).note(column > maxColumn ? readingRule : "Click for its histogram.");
    return {tip.html(), {}, Qt::PointingHandCursor};
}

void SummaryView::click(QPointF position)
{
    if (const auto cell = cellAt(position))
        state().setHistogramMetric(state().histogramMetric() == cell->first ? std::nullopt
                                                                            : std::optional(cell->first));
}

} // namespace skewscope
