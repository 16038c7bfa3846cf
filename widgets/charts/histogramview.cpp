#include "widgets/charts/histogramview.h"

#include "model/core/format.h"
#include "model/profile.h"
#include "widgets/charts/menus.h"
#include "widgets/charts/tooltip.h"

#include <QMenu>
#include <QPainter>
#include <QRegularExpression>

namespace skewscope {
namespace {

constexpr double axisHeight = 20;
constexpr double leastBarHeight = 2;
constexpr double leastOutlierHeight = 7;
/// A bar that lies this many times above the median is labelled.
constexpr double outlierRatio = 3;

int binsPerBar(double plotWidth, Row taskCount)
{
    const double leastBarWidth = taskCount < 50 ? 9 : 5.5;
    for (const int bins : {3, 4, 5, 6, 8, 10}) {
        if (plotWidth * bins / BinnedMetric::binCount >= leastBarWidth)
            return bins;
    }
    return 12;
}

void fillBar(QPainter& painter, const QRectF& rect, const QColor& colour)
{
    fillRounded(painter, rect, rect.width() >= 4 ? 1.2 : 0, colour);
}

} // namespace

Metric HistogramView::metric() const
{
    const auto stage = state().stage();
    return m_fixedMetric.value_or(
        state().histogramMetric().value_or(stage ? readMetricOf(*stage) : Metric::ShuffleReadBytes));
}

QString HistogramView::title() const
{
    return m_fixedMetric == Metric::WallTime ? "Duration (wall time)" : chartLabel(metric());
}

QString HistogramView::updateBins()
{
    if (const QString reason = reasonForNoTasks(state()); !reason.isEmpty())
        return reason;
    const auto stage = state().stage();
    const auto& other = state().overlay().stage;
    const TimeMs nowMs = state().profile()->application->nowMs;
    const bool isOverlayCurrent = m_overlay ? &m_overlay->series().stage() == other.get() : !other;
    if (!m_binned || !m_binned->series().isOf(*stage, metric(), nowMs) || !isOverlayCurrent) {
        const MetricSeries series(stage, metric(), nowMs);
        ValueScale scale = series.scale();
        m_overlay.reset();
        if (other) {
            const MetricSeries otherSeries(other, metric(), other->stage->lastTaskEventMs);
            Extent extent = series.extent();
            extent.add(otherSeries.extent());
            scale = {extent, std::min(series.median(), otherSeries.median()), metricInfo(metric()).unit};
            m_overlay.emplace(otherSeries, scale);
        }
        m_binned.emplace(series, scale);
    }
    return m_overlay && m_overlay->series().extent().max > 0 ? QString() : m_binned->series().reasonForNoValues();
}

void HistogramView::paint(QPainter& painter, const Canvas& canvas)
{
    m_plot = {};
    const bool hasChoice = !m_fixedMetric && state().stage();
    const QRectF titleBox = drawTitle(painter, canvas, title(), hasChoice);
    m_titleControl = hasChoice ? titleBox : QRectF();
    if (const QString reason = updateBins(); !reason.isEmpty()) {
        drawReason(painter, canvas, reason);
        return;
    }

    const Row taskCount = m_binned->sum(0, BinnedMetric::binCount).count;
    m_binsPerBar = binsPerBar(canvas.rect.width() - 40, taskCount);
    m_tallestCount = 1;
    for (int bar = 0; bar < barCount(); ++bar)
        m_tallestCount = std::max(
            {m_tallestCount, contentOf(*m_binned, bar).count, m_overlay ? contentOf(*m_overlay, bar).count : 0});
    const double top = headerHeight + drawKey(painter, canvas, titleBox.right()) + smallLineHeight;
    // Digits differ in width, and a lower count can have a decimal more.
    const QString widest = formatShortCount(m_tallestCount).replace(QRegularExpression("\\d"), "4");
    const double left =
        textWidth(widest, FontRole::Small) + (widest.endsWith('4') || canvas.rect.height() < 200 ? 6 : 16);
    const QRectF plot = canvas.rect.adjusted(left, top, -2, -axisHeight);
    if (plot.width() < 20 || plot.height() < leastOutlierHeight)
        return;
    m_plot = plot.toRect();

    drawAxes(painter, canvas);
    drawBars(painter, canvas.theme);
    if (m_overlay)
        drawOverlay(painter, canvas.theme);
    LabelSpace space(m_plot.adjusted(0, -smallLineHeight - 2, 0, 0));
    for (int bar = 0; bar < barCount(); ++bar) {
        if (const Row count = contentOf(*m_binned, bar).count; count > 0)
            space.block(barRect(bar, count));
    }
    drawMedian(painter, canvas.theme, space);
    drawOutliers(painter, canvas.theme, space);
}

double HistogramView::drawKey(QPainter& painter, const Canvas& canvas, double titleRight) const
{
    const Theme& theme = canvas.theme;
    std::vector<LegendItem> items;
    if (m_overlay) {
        items.push_back({state().overlay().label, [&theme](QPainter& target, const QRectF& rect) {
                             target.setPen(QPen(theme.text, 1.2));
                             target.setBrush(Qt::NoBrush);
                             target.drawRect(rect.adjusted(0.5, 0.5, -0.5, -0.5));
                         }});
        items.push_back(LegendItem::square(state().overlay().ownLabel, theme.healthy.fill));
    } else if (canvas.medium == Medium::Picture) {
        items.push_back(LegendItem::square("tasks", theme.healthy.fill));
    }
    if (canvas.medium == Medium::Picture && !m_binned->series().stage().stragglers.empty())
        items.push_back(LegendItem::square("stragglers", theme.hot.fill));
    if (m_binned->scale().isLogarithmic())
        items.insert(items.begin(), LegendItem::words("log scale"));
    return drawHeaderLegend(painter, canvas, titleRight, items);
}

void HistogramView::drawAxes(QPainter& painter, const Canvas& canvas) const
{
    const Theme& theme = canvas.theme;
    std::vector<Row> counts{0, m_tallestCount};
    if (m_plot.height() > 160) {
        const auto step = static_cast<Row>(roundCount(m_tallestCount * 50.0 / m_plot.height()));
        for (Row count = step; count + step / 2 < m_tallestCount; count += step)
            counts.push_back(count);
    }
    for (const Row count : counts) {
        const double y = m_plot.bottom() - m_plot.height() * count / m_tallestCount;
        drawHorizontalLine(painter, m_plot.left(), m_plot.right(), y, count == 0 ? theme.border : theme.grid);
        drawText(painter,
                 {canvas.rect.left(), y - smallLineHeight / 2, m_plot.left() - 6 - canvas.rect.left(), smallLineHeight},
                 formatShortCount(count), {FontRole::Small, theme.mutedText, Qt::AlignRight});
    }
    drawValueAxis(painter, canvas, m_plot, m_binned->scale());
}

BinnedMetric::Bin HistogramView::contentOf(const BinnedMetric& binned, int bar) const
{
    return binned.sum(bar * m_binsPerBar, (bar + 1) * m_binsPerBar);
}

QRectF HistogramView::barRect(int bar, Row count) const
{
    const double width = m_plot.width() / barCount();
    const double left = std::round(m_plot.left() + bar * width);
    const double right = std::round(m_plot.left() + (bar + 1) * width) - (width >= 3 ? 1 : 0);
    const double least = contentOf(*m_binned, bar).stragglers > 0 ? leastOutlierHeight : leastBarHeight;
    const double height = count == 0 ? 0 : std::max(least, std::round(m_plot.height() * count / m_tallestCount));
    return {left, m_plot.bottom() - height, right - left, height};
}

void HistogramView::drawBars(QPainter& painter, const Theme& theme) const
{
    const TaskSelection& selection = state().selection();
    const BinnedMetric::Counts selected = m_binned->countsOf(selection);
    for (int bar = 0; bar < barCount(); ++bar) {
        const BinnedMetric::Bin content = contentOf(*m_binned, bar);
        if (content.count == 0)
            continue;
        const auto shown = [&](const QColor& colour) { return selection.isEmpty() ? colour : faded(colour, theme); };
        if (content.stragglers < content.count)
            fillBar(painter, barRect(bar, content.count), shown(theme.healthy.fill));
        if (content.stragglers > 0)
            fillBar(painter, barRect(bar, content.stragglers), shown(theme.hot.fill));
        const auto* const first = selected.begin() + bar * m_binsPerBar;
        if (const Row count = std::accumulate(first, first + m_binsPerBar, Row{0}); count > 0) {
            QRectF rect = barRect(bar, count);
            rect.setTop(std::min(rect.top(), m_plot.bottom() - 4));
            fillBar(painter, rect, theme.accent.fill);
        }
    }
}

void HistogramView::drawOverlay(QPainter& painter, const Theme& theme) const
{
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme.text, 1.2));
    QPolygonF outline;
    for (int bar = 0; bar <= barCount(); ++bar) {
        const Row count = bar < barCount() ? contentOf(*m_overlay, bar).count : 0;
        const double x = std::round(m_plot.left() + m_plot.width() * bar / barCount()) - 0.5;
        const double y = count > 0 ? std::min(barRect(bar, count).top(), m_plot.bottom() - 5) + 0.5 : m_plot.bottom();
        if (count > 0 || !outline.isEmpty())
            outline << QPointF(x, outline.isEmpty() ? m_plot.bottom() : outline.back().y()) << QPointF(x, y);
        if (count == 0 && !outline.isEmpty())
            painter.drawPolyline(std::exchange(outline, {}));
    }
}

void HistogramView::drawMedian(QPainter& painter, const Theme& theme, LabelSpace& space) const
{
    const std::int64_t median = m_binned->series().median();
    if (!isKnown(median))
        return;
    const double x = m_plot.left() + m_plot.width() * m_binned->scale().position(static_cast<double>(median));
    drawDashedVerticalLine(painter, x, m_plot.top() - smallLineHeight + 2, m_plot.bottom(), theme.text);
    const QString label = "median " + formatValue(median, metricInfo(metric()).unit);
    const QSizeF size(textWidth(label, FontRole::Small), smallLineHeight);
    const double left = x + 5 + size.width() <= m_plot.right() ? x + 5 : x - 5 - size.width();
    if (const auto box = space.claim({{QPointF(left, m_plot.top() - smallLineHeight - 1), size}}))
        drawText(painter, *box, label, {FontRole::Small, theme.text});
}

void HistogramView::drawOutliers(QPainter& painter, const Theme& theme, LabelSpace& space) const
{
    const auto drawLabel = [&](const BinnedMetric& binned, const QString& prefix) {
        const std::int64_t median = binned.series().median();
        // The last run of bars, where all of it is far out or straggled.
        BinnedMetric::Bin outliers;
        QRectF area;
        for (int bar = barCount() - 1; bar >= 0; --bar) {
            const BinnedMetric::Bin content = contentOf(binned, bar);
            if (content.count == 0)
                continue;
            const bool isFar =
                isKnown(median) && static_cast<double>(content.min) > outlierRatio * static_cast<double>(median);
            const bool isStraggling = content.stragglers == content.count && content.min > median;
            if (!isStraggling && (!isFar || outliers.stragglers > 0))
                break;
            outliers += content;
            area = area.isNull() ? barRect(bar, content.count) : area;
        }
        if (outliers.count == 0)
            return;
        const QString size = median > 0 ? formatRatio(static_cast<double>(outliers.max) / static_cast<double>(median))
                                        : formatValue(outliers.max, metricInfo(metric()).unit);
        const QString label =
            prefix + formatCounted(outliers.count, "task") + (outliers.count > 1 ? " · up to " : " · ") + size;
        const FontRole role = outliers.stragglers > 0 ? FontRole::SmallStrong : FontRole::Small;
        const double width = textWidth(label, role);
        const QRectF above(area.center().x() - width / 2, area.top() - smallLineHeight - 4, width, smallLineHeight);
        const double aside = -width / 2 - area.width();
        if (const auto box = space.claim({above, above.translated(0, -8), above.translated(0, -16),
                                          above.translated(0, -32), above.translated(aside, smallLineHeight + 8)}))
            drawText(painter, *box, label,
                     {role, outliers.stragglers > 0 && prefix.isEmpty() ? theme.hot.text : theme.mutedText});
    };
    drawLabel(*m_binned, {});
    if (m_overlay)
        drawLabel(*m_overlay, state().overlay().label + ": ");
}

QString HistogramView::rangeText(const BinnedMetric::Bin& bin) const
{
    const Unit unit = metricInfo(metric()).unit;
    const QString min = formatValue(bin.min, unit);
    const QString max = formatValue(bin.max, unit);
    return min == max ? min : min + " to " + max;
}

QString HistogramView::text() const
{
    QStringList lines{title() + "\tTasks"};
    for (int bar = 0; !m_plot.isEmpty() && bar < barCount(); ++bar) {
        if (const BinnedMetric::Bin content = contentOf(*m_binned, bar); content.count > 0)
            lines << rangeText(content) + '\t' + QString::number(content.count);
    }
    return lines.size() > 1 ? lines.join('\n') : QString();
}

int HistogramView::barAt(double x) const
{
    return BinnedMetric::binAt((x - m_plot.left()) / m_plot.width()) / m_binsPerBar;
}

std::optional<int> HistogramView::filledBarAt(QPointF position) const
{
    if (m_plot.isEmpty() || !m_plot.adjusted(0, 0, 0, 4).contains(position))
        return {};
    for (const double offset : {0, -4, 4}) {
        if (const int bar = barAt(position.x() + offset); contentOf(*m_binned, bar).count > 0)
            return bar;
    }
    return {};
}

Hint HistogramView::hintAt(QPointF position) const
{
    if (m_titleControl.contains(position))
        return {ToolTip(title()).note(metricInfo(metric()).meaning).html(), {}, Qt::PointingHandCursor};
    const auto bar = filledBarAt(position);
    if (!bar)
        return {};
    const BinnedMetric::Bin content = contentOf(*m_binned, *bar);
    ToolTip tip(formatCounted(content.count, "task"));
    tip.row(chartLabel(metric()), rangeText(content));
    if (content.stragglers > 0)
        tip.row("Stragglers", formatCount(content.stragglers));
    if (m_overlay)
        tip.row(state().overlay().label, formatCounted(contentOf(*m_overlay, *bar).count, "task"));
    return {tip.html(), barRect(*bar, content.count), Qt::PointingHandCursor};
}

void HistogramView::selectBars(int first, int last)
{
    state().select(m_binned->tasksIn(first * m_binsPerBar, (last + 1) * m_binsPerBar));
}

void HistogramView::click(QPointF position)
{
    if (const auto bar = filledBarAt(position))
        selectBars(*bar, *bar);
    else
        state().select({});
}

QRectF HistogramView::drag(const Drag& drag)
{
    if (m_plot.isEmpty() || drag.kind != Drag::Kind::Mark)
        return {};
    const int first = barAt(std::min(drag.origin.x(), drag.position.x()));
    const int last = barAt(std::max(drag.origin.x(), drag.position.x()));
    selectBars(first, last);
    return {QPointF(barRect(first, 0).left(), m_plot.top()), barRect(last, 0).bottomRight()};
}

bool HistogramView::key(int key, std::optional<QPointF> /*pointer*/)
{
    if (m_plot.isEmpty() || (key != Qt::Key_Left && key != Qt::Key_Right))
        return false;
    const int direction = key == Qt::Key_Right ? 1 : -1;
    const BinnedMetric::Counts selected = m_binned->countsOf(state().selection());
    int bar = direction > 0 ? -1 : barCount();
    for (int bin = 0; bin < BinnedMetric::binCount; ++bin) {
        if (selected.at(bin) > 0)
            bar = direction > 0 ? bin / m_binsPerBar : std::min(bar, bin / m_binsPerBar);
    }
    for (bar += direction; bar >= 0 && bar < barCount(); bar += direction) {
        if (contentOf(*m_binned, bar).count > 0) {
            selectBars(bar, bar);
            break;
        }
    }
    return true;
}

void HistogramView::addMetrics(QMenu& menu)
{
    ViewState* const viewState = &state();
    addChoice(menu, "Data read", !viewState->histogramMetric(), [=] { viewState->setHistogramMetric({}); });
    menu.addSeparator();
    addMetricChoices(menu, *viewState->stage(), viewState->histogramMetric(),
                     [=](Metric metric) { viewState->setHistogramMetric(metric); });
}

void HistogramView::fillMenu(QMenu& menu, QPointF /*position*/)
{
    if (!m_titleControl.isNull())
        addMetrics(*menu.addMenu("Show"));
}

void HistogramView::fillDropDown(QMenu& menu, QPointF position)
{
    if (m_titleControl.contains(position))
        addMetrics(menu);
}

} // namespace skewscope
