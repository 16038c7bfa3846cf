#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "widgets/charts/binnedmetric.h"
#include "widgets/charts/distributions/summaryview.h"
#include "widgets/charts/menus.h"
#include "widgets/charts/plot/plot.h"
#include "widgets/charts/tooltip.h"
#include "widgets/taskfacts.h"

#include <QMenu>
#include <QPainter>
#include <numeric>

namespace skewscope {
namespace {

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

/// The tallest bar's count is always a tick.
Axis countAxis(Row tallest)
{
    return {0, static_cast<double>(tallest), [tallest](double leastSpacing) {
                std::vector<Tick> ticks;
                const std::int64_t step = leastSpacing < 0.25 ? roundCount(tallest * leastSpacing) : tallest;
                for (std::int64_t count = 0; count + step / 2 < tallest; count += step)
                    ticks.push_back({static_cast<double>(count), formatShortCount(count)});
                ticks.push_back({static_cast<double>(tallest), formatShortCount(tallest)});
                return ticks;
            }};
}

/// How one metric is spread over the current stage's tasks.
class HistogramView : public View {
public:
    /// Without a metric it shows the state's, and lets the user choose.
    explicit HistogramView(ViewState& state, std::optional<Metric> metric = {})
        : View(state)
        , m_fixedMetric(metric)
    {
    }

    QString title() const override;
    void paint(QPainter& painter, const Canvas& canvas) override;
    ViewState::Aspects aspects() const override { return ViewState::SelectionAspect | ViewState::HistogramAspect; }
    QString text() const override;

    Hint hintAt(QPointF position) const override;
    void click(QPointF position) override;
    QRectF drag(const Drag& drag) override;
    bool key(int key, std::optional<QPointF> pointer) override;
    void fillMenu(QMenu& menu, QPointF position) override;
    void fillDropDown(QMenu& menu, QPointF position) override;

private:
    Metric metric() const;
    bool offersMetrics() const { return !m_fixedMetric && state().stage(); }
    /// Gives why there is nothing to show, if so.
    QString updateBins();
    /// Gives the height that it took below the header.
    double drawKey(QPainter& painter, const Canvas& canvas, double titleRight) const;
    void addBars(const Theme& theme);
    /// The other run's bars.
    void addOutline(const Theme& theme);
    void drawMedian(QPainter& painter, const Theme& theme, LabelSpace& space) const;
    void drawOutliers(QPainter& painter, const Theme& theme, const BinnedMetric& binned, LabelSpace& space) const;

    /// How many of the selected tasks each bin holds.
    const std::vector<Row>& countSelected();
    int barCount() const { return BinnedMetric::binCount / m_binsPerBar; }
    int firstBinOf(int bar) const { return bar * m_binsPerBar; }
    BinnedMetric::Bin contentOf(const BinnedMetric& binned, int bar) const;
    /// The sum of a bar's counts, which are by bin.
    Row sumOf(std::span<const Row> counts, int bar) const;
    QRectF barRect(int bar, Row count) const;
    int barAt(double x) const;
    /// The bar with tasks that is at, or just beside, the position.
    std::optional<int> filledBarAt(QPointF position) const;
    QString rangeText(const BinnedMetric::Bin& bin) const;
    void selectBars(int first, int last);
    void addMetrics(QMenu& menu);

    std::optional<Metric> m_fixedMetric;
    std::shared_ptr<const BinnedMetric> m_binned;
    std::optional<SelectionTally> m_selected;
    std::optional<BinnedMetric> m_overlay;
    int m_binsPerBar = 1;
    Row m_tallestCount = 1;
    std::optional<Plot> m_plot; ///< of the last paint, if that drew bars
    QRectF m_title;
};

Metric HistogramView::metric() const
{
    const auto stage = state().stage();
    return m_fixedMetric.value_or(
        state().histogramMetric().value_or(stage ? sizeMetricOf(*stage) : Metric::ShuffleReadBytes));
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
        m_binned = BinnedMetric::shared(series, scale);
        m_selected.emplace(BinnedMetric::binCount + 1, stage->stage->tasks.size());
    }
    return m_overlay && m_overlay->series().extent().max > 0 ? QString() : m_binned->series().reasonForNoValues();
}

void HistogramView::paint(QPainter& painter, const Canvas& canvas)
{
    m_plot.reset();
    m_title = drawTitle(painter, canvas, title(), offersMetrics());
    if (const QString reason = updateBins(); !reason.isEmpty())
        return drawReason(painter, canvas, reason, headerHeight);

    const QRectF area = canvas.rect.adjusted(0, headerHeight + drawKey(painter, canvas, m_title.right()) + 6, 0, 0);
    m_binsPerBar = binsPerBar(area.width() - 40, m_binned->sum(0, BinnedMetric::binCount).count);
    m_tallestCount = 1;
    for (int bar = 0; bar < barCount(); ++bar)
        m_tallestCount = std::max(
            {m_tallestCount, contentOf(*m_binned, bar).count, m_overlay ? contentOf(*m_overlay, bar).count : 0});
    if (!m_plot.emplace(area, Axis::of(m_binned->scale()), countAxis(m_tallestCount)).hasRoom())
        return m_plot.reset();

    addBars(canvas.theme);
    if (m_overlay)
        addOutline(canvas.theme);
    m_plot->draw(painter, canvas.theme);

    LabelSpace space(m_plot->rect().adjusted(0, -smallLineHeight - 2, 0, 0));
    for (int bar = 0; bar < barCount(); ++bar) {
        if (const Row count = contentOf(*m_binned, bar).count; count > 0)
            space.block(barRect(bar, count));
    }
    drawMedian(painter, canvas.theme, space);
    drawOutliers(painter, canvas.theme, *m_binned, space);
    if (m_overlay)
        drawOutliers(painter, canvas.theme, *m_overlay, space);
}

const std::vector<Row>& HistogramView::countSelected()
{
    return m_selected->count(state().selection(), [bins = m_binned->binOfRow().data()](Row row) { return bins[row]; });
}

Row HistogramView::sumOf(std::span<const Row> counts, int bar) const
{
    return std::accumulate(counts.begin() + firstBinOf(bar), counts.begin() + firstBinOf(bar + 1), Row{0});
}

BinnedMetric::Bin HistogramView::contentOf(const BinnedMetric& binned, int bar) const
{
    return binned.sum(firstBinOf(bar), firstBinOf(bar + 1));
}

QRectF HistogramView::barRect(int bar, Row count) const
{
    const double width = m_plot->rect().width() / barCount();
    const double left = std::round(m_plot->rect().left() + bar * width);
    const double right = std::round(m_plot->rect().left() + (bar + 1) * width) - (width >= 3 ? 1 : 0);
    const double least = contentOf(*m_binned, bar).stragglers > 0 ? leastOutlierHeight : leastBarHeight;
    const double height =
        count == 0 ? 0 : std::max(least, std::round(m_plot->rect().height() * count / m_tallestCount));
    return {left, m_plot->rect().bottom() - height, right - left, height};
}

int HistogramView::barAt(double x) const
{
    return BinnedMetric::binAt((x - m_plot->rect().left()) / m_plot->rect().width()) / m_binsPerBar;
}

std::optional<int> HistogramView::filledBarAt(QPointF position) const
{
    if (!m_plot || !m_plot->rect().adjusted(0, 0, 0, 4).contains(position))
        return {};
    for (const double offset : {0, -4, 4}) {
        if (const int bar = barAt(position.x() + offset); contentOf(*m_binned, bar).count > 0)
            return bar;
    }
    return {};
}

void HistogramView::addBars(const Theme& theme)
{
    const bool hasSelection = !state().selection().isEmpty();
    const std::vector<Row>& selectedCounts = countSelected();
    const auto shown = [&](const QColor& colour) { return hasSelection ? faded(colour, theme) : colour; };
    const double thickness = 1.0 / barCount() - 1 / m_plot->rect().width();
    Plot::Bars normal{shown(theme.healthy.fill), {}, thickness};
    Plot::Bars slow{shown(theme.hot.fill), {}, thickness};
    Plot::Bars selected{theme.accent.fill, {}, thickness};
    for (int bar = 0; bar < barCount(); ++bar) {
        const auto addTo = [&](Plot::Bars& bars, Row count, double leastHeight = 0) {
            const double top = std::min(barRect(bar, count).top(), m_plot->rect().bottom() - leastHeight);
            if (count > 0)
                bars.ends.emplace_back(1.0 * bar / barCount() + thickness / 2, m_plot->coordinatesAt({0, top}).y());
        };
        const BinnedMetric::Bin content = contentOf(*m_binned, bar);
        addTo(normal, content.stragglers < content.count ? content.count : 0);
        addTo(slow, content.stragglers);
        addTo(selected, sumOf(selectedCounts, bar), 4);
    }
    for (const Plot::Bars& bars : {normal, slow, selected})
        m_plot->add(bars);
}

void HistogramView::addOutline(const Theme& theme)
{
    Plot::Line outline{theme.text, {}, 1.2};
    double lastHeight = 0;
    for (int bar = 0; bar <= barCount(); ++bar) {
        const Row count = bar < barCount() ? contentOf(*m_overlay, bar).count : 0;
        const double x = 1.0 * bar / barCount();
        const double height = count > 0 ? std::max(1.0 * count, 5 / m_plot->rect().height() * m_tallestCount) : 0;
        outline.points.emplace_back(x, std::exchange(lastHeight, height));
        outline.points.emplace_back(x, height);
        if (count == 0)
            outline.points.emplace_back(x, qQNaN());
    }
    m_plot->add(outline);
}

void HistogramView::drawMedian(QPainter& painter, const Theme& theme, LabelSpace& space) const
{
    const std::int64_t median = m_binned->series().median();
    if (!isKnown(median))
        return;
    const double x =
        m_plot->rect().left() + m_plot->rect().width() * m_binned->scale().position(static_cast<double>(median));

    const QString label = "median " + formatValue(median, metricInfo(metric()).unit);
    const QSizeF size(textWidth(label, FontRole::Small), smallLineHeight);
    const double left = x + 5 + size.width() <= m_plot->rect().right() ? x + 5 : x - 5 - size.width();
    const auto box = space.claim({{QPointF(left, m_plot->rect().top() - smallLineHeight - 1), size}});
    if (box)
        drawText(painter, *box, label, {FontRole::Small, theme.text});
    const bool isBelowLabel = box && box->left() < x && x < box->right();
    drawDashedVerticalLine(painter, x, m_plot->rect().top() - (isBelowLabel ? 0 : smallLineHeight - 2),
                           m_plot->rect().bottom(), theme.text);
}

void HistogramView::drawOutliers(QPainter& painter, const Theme& theme, const BinnedMetric& binned,
                                 LabelSpace& space) const
{
    const QString prefix = &binned == &*m_binned ? QString() : state().overlay().label + ": ";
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
    for (int bar = 0; m_plot && bar < barCount(); ++bar) {
        if (const BinnedMetric::Bin content = contentOf(*m_binned, bar); content.count > 0)
            lines << rangeText(content) + '\t' + QString::number(content.count);
    }
    return lines.size() > 1 ? lines.join('\n') : QString();
}

Hint HistogramView::hintAt(QPointF position) const
{
    if (m_title.contains(position))
        return {ToolTip(title()).note(metricInfo(metric()).meaning).html(),
                {},
                offersMetrics() ? Qt::PointingHandCursor : Qt::ArrowCursor};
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
    state().select(m_binned->tasksIn(firstBinOf(first), firstBinOf(last + 1)));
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
    if (!m_plot || drag.kind != Drag::Kind::Mark)
        return {};
    const int first = barAt(std::min(drag.origin.x(), drag.position.x()));
    const int last = barAt(std::max(drag.origin.x(), drag.position.x()));
    selectBars(first, last);
    return {QPointF(barRect(first, 0).left(), m_plot->rect().top()), barRect(last, 0).bottomRight()};
}

bool HistogramView::key(int key, std::optional<QPointF> /*pointer*/)
{
    if (!m_plot || (key != Qt::Key_Left && key != Qt::Key_Right))
        return false;
    // The first bar with tasks beyond the selected ones, found from the far end.
    const int direction = key == Qt::Key_Right ? 1 : -1;
    const std::vector<Row>& selected = countSelected();
    std::optional<int> next;
    for (int bar = direction > 0 ? barCount() - 1 : 0; bar >= 0 && bar < barCount() && sumOf(selected, bar) == 0;
         bar -= direction) {
        if (contentOf(*m_binned, bar).count > 0)
            next = bar;
    }
    if (next)
        selectBars(*next, *next);
    return true;
}

void HistogramView::addMetrics(QMenu& menu)
{
    ViewState* const viewState = &state();
    addChoice(menu, "Data read, or else written", !viewState->histogramMetric(),
              [=] { viewState->setHistogramMetric({}); });
    menu.addSeparator();
    addMetricChoices(menu, *viewState->stage(), viewState->histogramMetric(),
                     [=](Metric metric) { viewState->setHistogramMetric(metric); });
}

void HistogramView::fillMenu(QMenu& menu, QPointF /*position*/)
{
    if (offersMetrics())
        addMetrics(*menu.addMenu("Show"));
}

void HistogramView::fillDropDown(QMenu& menu, QPointF position)
{
    if (offersMetrics() && m_title.contains(position))
        addMetrics(menu);
}

} // namespace

std::unique_ptr<View> makeDurationHistogram(ViewState& state)
{
    return std::make_unique<HistogramView>(state, Metric::WallTime);
}

std::unique_ptr<View> makeSizeHistogram(ViewState& state)
{
    return std::make_unique<HistogramView>(state);
}

bool hasDistributions(const ViewState& state)
{
    const auto stage = state.stage();
    return stage && !hasTooFewTasksToCompare(state)
        && (stage->stage->isRunning() || stage->stage->numCompleteTasks > 0 || stage->summary.successfulTasks > 0
            || !stage->stragglers.empty());
}

} // namespace skewscope
