#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "model/text/words.h"
#include "widgets/charts/binnedmetric.h"
#include "widgets/charts/drawing.h"
#include "widgets/charts/plot/plot.h"
#include "widgets/charts/tooltip.h"
#include "widgets/taskfacts.h"

#include <QPainter>
#include <map>

namespace skewscope {
namespace {

constexpr int cellsPerSide = BinnedMetric::binCount + 1;
constexpr double hitRadius = 7;
/// So few dots are drawn larger and stronger.
constexpr Row fewTasks = 30;
constexpr double largeRadius = 4.5;

bool isWritten(Metric metric)
{
    return metric == Metric::ShuffleWriteBytes || metric == Metric::OutputBytes;
}

bool isPlotted(std::size_t cell)
{
    return cell % cellsPerSide != BinnedMetric::noBin && cell / cellsPerSide != BinnedMetric::noBin;
}

/// Dots of one colour. Those that would lie on top of each other become one, which is stronger.
class DotLayer {
public:
    DotLayer(Plot& plot, double radius)
        : m_plot(plot)
        , m_radius(radius)
        , m_pitch(std::ceil(std::max(radius, plot.rect().width() / BinnedMetric::binCount * 1.5)))
    {
    }

    void add(QPointF pixel, Row count)
    {
        const auto tile = std::pair(qFloor(pixel.x() / m_pitch), qFloor(pixel.y() / m_pitch));
        Dot& dot = m_dots.try_emplace(tile, Dot{pixel}).first->second;
        m_mostTasks = std::max(m_mostTasks, dot.count += count);
    }

    /// Many dots become tiles, which are quicker to draw.
    void addToPlot(QColor colour, double leastOpacity) const
    {
        constexpr std::size_t mostRoundDots = 400;
        constexpr int levels = 6;
        const bool isTiled = m_dots.size() > mostRoundDots;
        std::array<std::vector<QPointF>, levels> byLevel;
        const double levelsPerDoubling = (levels - 1) / std::max(2.0, std::log2(m_mostTasks));
        for (const auto& [tile, dot] : m_dots)
            byLevel.at(static_cast<std::size_t>(std::log2(dot.count) * levelsPerDoubling))
                .push_back(
                    m_plot.coordinatesAt(isTiled ? QPointF(tile.first + 0.5, tile.second + 0.5) * m_pitch : dot.pixel));
        for (int level = 0; level < levels; ++level) {
            colour.setAlphaF(static_cast<float>(leastOpacity + (1 - leastOpacity) * level / (levels - 1)));
            if (!byLevel.at(level).empty())
                m_plot.add(Plot::Dots{colour, byLevel.at(level), isTiled ? m_pitch / 2 : m_radius, isTiled});
        }
    }

private:
    struct Dot {
        QPointF pixel;
        Row count = 0;
    };

    Plot& m_plot;
    double m_radius;
    double m_pitch;
    std::map<std::pair<int, int>, Dot> m_dots;
    Row m_mostTasks = 1;
};

/// Each task's wall time against the data that it read, which tells a big task from a slow one.
class ScatterView : public View {
public:
    using View::View;

    QString title() const override { return "Duration against data read"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
    ViewState::Aspects aspects() const override { return ViewState::SelectionAspect; }
    QString text() const override;

    Hint hintAt(QPointF position) const override;
    void click(QPointF position) override;
    QRectF drag(const Drag& drag) override;
    bool key(int key, std::optional<QPointF> pointer) override;

private:
    /// The tasks that share a bin of both metrics.
    struct Cell {
        Row count = 0;
        Row row = 0; ///< one of them; a straggler if any is
        bool hasStraggler = false;
    };

    /// The title for what the stage has, within this width.
    QString heading(double width) const;
    /// Gives why there is nothing to show, if so.
    QString updateCells();
    std::size_t cellOf(Row row) const;
    void addDots(Plot& plot, const Theme& theme);
    void labelSlowest(QPainter& painter, const Theme& theme) const;
    /// "164× the median size"; empty where no straggler is plotted.
    QString sizeOfSlowest() const;
    QPointF pointOfCell(std::size_t cell) const;
    std::optional<std::size_t> cellNear(QPointF position) const;
    /// The box is in bins.
    void selectCells(const QRect& box);
    void selectCell(std::size_t cell);

    std::shared_ptr<const BinnedMetric> m_sizes;
    std::shared_ptr<const BinnedMetric> m_times;
    std::vector<Cell> m_cells;
    std::optional<SelectionTally> m_selected; ///< by cell
    std::vector<std::uint16_t> m_filledCells;
    std::optional<Row> m_slowest; ///< among the stragglers
    QRectF m_plot;
    QRectF m_title;
};

std::size_t ScatterView::cellOf(Row row) const
{
    return m_times->binOfRow()[row] * cellsPerSide + m_sizes->binOfRow()[row];
}

QString ScatterView::updateCells()
{
    if (const QString reason = reasonForNoTasks(state()); !reason.isEmpty())
        return reason;
    const auto stage = state().stage();
    const TimeMs nowMs = state().profile()->application->nowMs;
    if (!m_times || !m_times->series().isOf(*stage, Metric::WallTime, nowMs)) {
        const MetricSeries times(stage, Metric::WallTime, nowMs);
        const MetricSeries sizes(stage, sizeMetricOf(*stage), nowMs);
        m_times = BinnedMetric::shared(times, times.scale());
        m_sizes = BinnedMetric::shared(sizes, sizes.scale());

        m_cells.assign(cellsPerSide * cellsPerSide, {});
        m_selected.emplace(m_cells.size(), stage->stage->tasks.size());
        for (Row row = 0, count = stage->stage->tasks.size(); row < count; ++row) {
            Cell& cell = m_cells[cellOf(row)];
            ++cell.count;
            cell.row = row;
        }
        m_slowest.reset();
        for (const Row row : stage->stragglers) {
            m_cells[cellOf(row)].row = row;
            m_cells[cellOf(row)].hasStraggler = true;
            if (isPlotted(cellOf(row)) && (!m_slowest || times.value(row) > times.value(*m_slowest)))
                m_slowest = row;
        }
        m_filledCells.clear();
        for (std::size_t cell = 0; cell < m_cells.size(); ++cell) {
            if (m_cells[cell].count > 0 && isPlotted(cell))
                m_filledCells.push_back(static_cast<std::uint16_t>(cell));
        }
    }
    const QString reason = m_sizes->series().reasonForNoValues();
    return reason.isEmpty() ? m_times->series().reasonForNoValues() : reason;
}

QString ScatterView::heading(double width) const
{
    const Metric metric = m_sizes->series().metric();
    if (metric == Metric::CpuTime)
        return "Duration against CPU time";
    const bool showsRecords = metric == Metric::InputRecords;
    const QString whole = showsRecords ? "Duration against records read"
        : isWritten(metric)            ? "Duration against data written"
                                       : title();
    if (textWidth(whole, FontRole::Strong) <= width)
        return whole;
    return showsRecords ? "Duration by records" : "Duration by size";
}

void ScatterView::paint(QPainter& painter, const Canvas& canvas)
{
    m_plot = {};
    const QString reason = updateCells();
    m_title = drawTitle(painter, canvas, reason.isEmpty() ? heading(canvas.rect.width()) : title());
    if (!reason.isEmpty()) {
        drawReason(painter, canvas, reason, headerHeight);
        return;
    }
    std::vector<LegendItem> legend;
    if (m_times->scale().isLogarithmic() && m_sizes->scale().isLogarithmic())
        legend.push_back(LegendItem::words("log scales"));
    if (canvas.medium == Medium::Picture) {
        legend.push_back(LegendItem::square("tasks", canvas.theme.healthy.fill));
        if (m_slowest)
            legend.push_back(LegendItem::square("stragglers", canvas.theme.hot.fill));
    }
    const double top = headerHeight + drawHeaderLegend(painter, canvas, m_title.right(), legend) - 4;
    Plot plot(canvas.rect.adjusted(0, top, -2, 0), Axis::of(m_sizes->scale()), Axis::of(m_times->scale()));
    if (!plot.hasRoom())
        return;
    m_plot = plot.rect();
    addDots(plot, canvas.theme);
    plot.draw(painter, canvas.theme);
    labelSlowest(painter, canvas.theme);
}

void ScatterView::addDots(Plot& plot, const Theme& theme)
{
    const TaskSelection& selection = state().selection();
    const std::vector<Row>& stragglers = m_times->series().stage().stragglers;
    const Row rowCount = m_times->series().stage().stage->tasks.size();
    const std::vector<Row>& selectedCounts =
        m_selected->count(selection, [times = m_times->binOfRow().data(), sizes = m_sizes->binOfRow().data()](Row row) {
            return times[row] * cellsPerSide + sizes[row];
        });

    const double radius = rowCount <= fewTasks ? 3.5 : 2.5;
    DotLayer normal(plot, radius);
    const double slowRadius = stragglers.size() <= fewTasks ? largeRadius : radius + 0.5;
    DotLayer slow(plot, slowRadius);
    DotLayer selectedSlow(plot, slowRadius);
    DotLayer selected(plot, selection.count() <= fewTasks ? largeRadius : radius);
    for (const std::uint16_t index : m_filledCells) {
        const Cell& cell = m_cells[index];
        const QPointF point = pointOfCell(index);
        if (selectedCounts[index] > 0)
            (cell.hasStraggler ? selectedSlow : selected).add(point, cell.count);
        else
            (cell.hasStraggler ? slow : normal).add(point, cell.count);
    }
    const auto shown = [&](const QColor& colour) { return selection.isEmpty() ? colour : faded(colour, theme); };
    normal.addToPlot(shown(theme.healthy.fill), rowCount <= fewTasks ? 0.8 : 0.5);
    slow.addToPlot(shown(theme.hot.fill), 1);
    selected.addToPlot(theme.accent.fill, selection.count() <= fewTasks ? 1 : 0.6);
    selectedSlow.addToPlot(theme.accent.fill, 1);
}

QString ScatterView::sizeOfSlowest() const
{
    if (!m_slowest)
        return {};
    const MetricSeries& sizes = m_sizes->series();
    const std::int64_t size = sizes.value(*m_slowest);
    return sizes.median() > 0 ? formatRatio(static_cast<double>(size) / static_cast<double>(sizes.median()))
            + (sizes.metric() == Metric::CpuTime            ? " the median CPU time"
                   : sizes.metric() == Metric::InputRecords ? " the median rows"
                                                            : " the median bytes")
                              : formatValue(size, metricInfo(sizes.metric()).unit);
}

void ScatterView::labelSlowest(QPainter& painter, const Theme& theme) const
{
    QString label = sizeOfSlowest();
    if (!m_slowest && !m_times->series().stage().stragglers.empty())
        drawText(painter, {m_plot.left() + 4, m_plot.top() - 8, m_plot.width() - 4, smallLineHeight},
                 "The unfinished straggler is not drawn", {FontRole::SmallStrong, theme.hot.text});
    if (label.isEmpty())
        return;
    if (m_plot.width() > 400)
        label = attemptName(m_times->series().stage().stage->tasks, *m_slowest) + " · " + label;
    LabelSpace space(m_plot.adjusted(0, -6, 0, 0));
    for (const std::uint16_t index : m_filledCells) {
        if (m_cells[index].hasStraggler)
            space.block({pointOfCell(index) - QPointF(4, 4), QSizeF(8, 8)});
    }
    const QPointF point = pointOfCell(cellOf(*m_slowest));
    const QRectF right(point.x() + 9, point.y() - smallLineHeight / 2, textWidth(label, FontRole::SmallStrong),
                       smallLineHeight);
    const QRectF left = right.translated(-right.width() - 18, 0);
    if (const auto box =
            space.claim({left, right, left.translated(0, 14), right.translated(0, 14), left.translated(-40, 0)}))
        drawText(painter, *box, label, {FontRole::SmallStrong, theme.hot.text});
}

QPointF ScatterView::pointOfCell(std::size_t cell) const
{
    const QPoint bins(static_cast<int>(cell % cellsPerSide), static_cast<int>(cell / cellsPerSide));
    return {m_plot.left() + (bins.x() + 0.5) / BinnedMetric::binCount * m_plot.width(),
            m_plot.bottom() - (bins.y() + 0.5) / BinnedMetric::binCount * m_plot.height()};
}

QString ScatterView::text() const
{
    if (m_plot.isEmpty() || sizeOfSlowest().isEmpty())
        return {};
    return taskCaption(m_times->series().stage(), *m_slowest, state().profile()->application->nowMs) + ": "
        + sizeOfSlowest();
}

std::optional<std::size_t> ScatterView::cellNear(QPointF position) const
{
    if (m_plot.isEmpty())
        return {};
    std::optional<std::size_t> nearest;
    double leastSquare = hitRadius * hitRadius;
    for (const std::uint16_t cell : m_filledCells) {
        const QPointF offset = pointOfCell(cell) - position;
        if (const double square = QPointF::dotProduct(offset, offset); square < leastSquare) {
            leastSquare = square;
            nearest = cell;
        }
    }
    return nearest;
}

Hint ScatterView::hintAt(QPointF position) const
{
    if (m_title.contains(position) && !m_plot.isEmpty()) {
        const Metric metric = m_sizes->series().metric();
        return {
            ToolTip("A point for each task")
                .row("Up", chartLabel(Metric::WallTime))
                .row("Across", chartLabel(metric))
                .note(metricInfo(metric).meaning)
                .note("A slow task at the right had more data than the others. One at the left was slow for another "
                      "reason.")
                .html()};
    }
    const auto index = cellNear(position);
    if (!index)
        return {};
    const Cell& cell = m_cells[*index];
    ToolTip tip = taskToolTip(*state().profile()->application, m_times->series().stage(), cell.row);
    if (cell.count > 1)
        tip.note("One of " + formatCounted(cell.count, "task") + " at this point.");
    return {tip.html(), {pointOfCell(*index) - QPointF(5, 5), QSizeF(10, 10)}, Qt::PointingHandCursor};
}

void ScatterView::selectCells(const QRect& box)
{
    state().select(
        m_sizes->tasksIn(box.left(), box.right() + 1).intersected(m_times->tasksIn(box.top(), box.bottom() + 1)));
}

void ScatterView::selectCell(std::size_t cell)
{
    selectCells({static_cast<int>(cell % cellsPerSide), static_cast<int>(cell / cellsPerSide), 1, 1});
}

void ScatterView::click(QPointF position)
{
    if (const auto cell = cellNear(position))
        selectCell(*cell);
    else
        state().select({});
}

QRectF ScatterView::drag(const Drag& drag)
{
    if (m_plot.isEmpty() || drag.kind != Drag::Kind::Mark)
        return {};
    const QRectF band = QRectF(drag.origin, drag.position).normalized().intersected(m_plot);
    const auto binsAt = [&](QPointF point) {
        return QPoint(BinnedMetric::binAt((point.x() - m_plot.left()) / m_plot.width()),
                      BinnedMetric::binAt((m_plot.bottom() - point.y()) / m_plot.height()));
    };
    if (!band.isEmpty())
        selectCells({binsAt(band.bottomLeft()), binsAt(band.topRight())});
    return band;
}

bool ScatterView::key(int key, std::optional<QPointF> /*pointer*/)
{
    const bool isAcross = key == Qt::Key_Left || key == Qt::Key_Right;
    if (m_plot.isEmpty() || !(isAcross || key == Qt::Key_Up || key == Qt::Key_Down))
        return false;
    // The points in the order in which the key meets them.
    const int direction = key == Qt::Key_Right || key == Qt::Key_Up ? 1 : -1;
    const auto placeOf = [&](std::size_t cell) {
        return direction * static_cast<int>(isAcross ? cell % cellsPerSide * cellsPerSide + cell / cellsPerSide : cell);
    };
    const auto selected = state().selection().firstBelow(m_times->series().stage().stage->tasks.size());
    std::optional<std::size_t> next;
    for (const std::uint16_t cell : m_filledCells) {
        if ((!selected || placeOf(cell) > placeOf(cellOf(*selected))) && (!next || placeOf(cell) < placeOf(*next)))
            next = cell;
    }
    if (next)
        selectCell(*next);
    return true;
}

} // namespace

std::unique_ptr<View> makeScatterView(ViewState& state)
{
    return std::make_unique<ScatterView>(state);
}

} // namespace skewscope
