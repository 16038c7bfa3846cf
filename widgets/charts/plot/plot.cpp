#include "widgets/charts/plot/plot.h"

#include <QPicture>
#include <QThread>

#include <qcustomplot.h>

namespace skewscope {
namespace {

constexpr int labelGap = 6;
constexpr int axisLabelsHeight = 20;

bool isOnGuiThread()
{
    return QThread::currentThread() == qApp->thread();
}

/// A dot on an axis is drawn whole, and a line may reach above the plot to its label.
class UnclippedCurve : public QCPCurve {
public:
    using QCPCurve::QCPCurve;

protected:
    QRect clipRect() const override { return mParentPlot->viewport(); }
};

/// On pixels it fills each step by itself, since Qt takes 30 ms to fill an outline with a thousand teeth.
class SteppedArea : public UnclippedCurve {
public:
    using UnclippedCurve::UnclippedCurve;

protected:
    void draw(QCPPainter* painter) override
    {
        if (painter->paintEngine()->type() != QPaintEngine::Raster)
            return QCPCurve::draw(painter);
        for (int at = 1; at < dataCount(); ++at) {
            const QPointF corner = dataPixelPosition(at - 1);
            const QRectF step(corner, coordsToPixels(dataMainKey(at), 0));
            painter->fillRect(step.toRect(), brush());
        }
    }
};

template <typename Plottable>
void setPoints(Plottable& plottable, const std::vector<QPointF>& points, bool isTransposed = false)
{
    QList<double> keys;
    QList<double> values;
    for (const QPointF point : points) {
        keys += isTransposed ? point.y() : point.x();
        values += isTransposed ? point.x() : point.y();
    }
    plottable.setData(keys, values);
}

void addSeries(QCustomPlot& chart, const Plot::Bars& series)
{
    auto* below = chart.plottableCount() > 0 ? qobject_cast<QCPBars*>(chart.plottable()) : nullptr;
    auto* bars = series.isHorizontal ? new QCPBars(chart.yAxis, chart.xAxis) : new QCPBars(chart.xAxis, chart.yAxis);
    bars->setPen(Qt::NoPen);
    bars->setBrush(series.colour);
    bars->setAntialiasedFill(false);
    bars->setAntialiased(false);
    bars->setWidth(series.thickness);
    bars->setStackingGap(0);
    if (series.isStacked)
        bars->moveAbove(below);
    setPoints(*bars, series.ends, series.isHorizontal);
}

void addSeries(QCustomPlot& chart, const Plot::Line& series)
{
    QPen pen(series.colour, series.width, Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin);
    if (series.isDashed)
        pen.setDashPattern({3, 2});
    auto* curve = new UnclippedCurve(chart.xAxis, series.isOnRightAxis ? chart.yAxis2 : chart.yAxis);
    curve->setPen(pen);
    curve->setAntialiased(series.width > 1);
    setPoints(*curve, series.points);
}

void addSeries(QCustomPlot& chart, const Plot::Dots& series)
{
    auto* curve = new UnclippedCurve(chart.xAxis, chart.yAxis);
    curve->setPen(Qt::NoPen);
    curve->setLineStyle(QCPCurve::lsNone);
    curve->setScatterStyle({series.isSquare ? QCPScatterStyle::ssSquare : QCPScatterStyle::ssCircle, QPen(Qt::NoPen),
                            QBrush(series.colour), 2 * series.radius});
    curve->setAntialiasedScatters(!series.isSquare);
    setPoints(*curve, series.points);
}

void addSeries(QCustomPlot& chart, const Plot::Area& series)
{
    auto* curve = new SteppedArea(chart.xAxis, chart.yAxis);
    curve->setPen(Qt::NoPen);
    curve->setBrush(series.colour);
    curve->setAntialiasedFill(false);
    setPoints(*curve, series.outline);
}

void setUpAxis(QCPAxis& target, const Axis& axis, const std::vector<Tick>& ticks, const Theme& theme)
{
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (const Tick& tick : ticks)
        ticker->addTick(tick.position, tick.label);
    const bool isHorizontal = target.orientation() == Qt::Horizontal;
    const QPen pen = isHorizontal ? QPen(theme.border, 1, Qt::SolidLine, Qt::FlatCap) : QPen(Qt::NoPen);
    target.setTicker(ticker);
    target.setRange(axis.low, axis.high);
    target.setNumberFormat("g"); // else a label with an "e" in it can be set as a power of ten
    target.setTickLabelFont(themeFont(FontRole::Small));
    target.setTickLabelColor(theme.mutedText);
    target.setTickLabelPadding(isHorizontal ? 0 : labelGap);
    target.setTickLength(0, isHorizontal ? 4 : 0);
    target.setSubTicks(false);
    target.setBasePen(pen);
    target.setTickPen(QPen(isHorizontal ? theme.border : theme.grid, 1, Qt::SolidLine, Qt::FlatCap));
    target.grid()->setPen(QPen(theme.grid, 1, Qt::SolidLine, Qt::FlatCap));
    target.grid()->setZeroLinePen(Qt::NoPen);
}

/// Every tick, or every second and so on, since QCustomPlot would draw labels over each other.
std::vector<Tick> ticksThatFit(const Axis& axis, double length, double leastSpacing, Qt::Orientation orientation)
{
    const std::vector<Tick> all = axis.ticks(leastSpacing / std::max(length, 1.0));
    const auto extent = [&](const Tick& tick) {
        return orientation == Qt::Horizontal ? textWidth(tick.label, FontRole::Small) + 4 : 11;
    };
    const auto overlap = [&](const Tick& one, const Tick& next) {
        return (next.position - one.position) / (axis.high - axis.low) * length < (extent(one) + extent(next)) / 2;
    };
    for (std::size_t stride = 1;; ++stride) {
        std::vector<Tick> ticks;
        for (std::size_t index = 0; index < all.size(); index += stride)
            ticks.push_back(all[index]);
        if (std::ranges::adjacent_find(ticks, overlap) == ticks.end())
            return ticks;
    }
}

} // namespace

Axis Axis::upTo(std::int64_t max, Unit unit)
{
    const ValueScale scale({.leastPositive = max, .max = max}, max, unit);
    const double high = 1 / scale.position(1);
    return {0, high, [scale, high](double leastSpacing) {
                std::vector<Tick> ticks = scale.ticks(leastSpacing);
                for (Tick& tick : ticks)
                    tick.position *= high;
                return ticks;
            }};
}

Axis Axis::of(const ValueScale& scale)
{
    return {0, 1, [scale](double leastSpacing) { return scale.ticks(leastSpacing); }};
}

Axis Axis::labelled(double low, double high, std::vector<Tick> ticks)
{
    return {low, high, [ticks = std::move(ticks)](double) { return ticks; }};
}

Plot::Plot(const QRectF& area, Axis x, Axis y, Axis right)
    : m_area(area.toRect())
    , m_rect(m_area.adjusted(0, 8, -2, -axisLabelsHeight))
    , m_x(std::move(x))
    , m_y(std::move(y))
    , m_right(std::move(right))
{
    const auto widthOfLabels = [&](const Axis& axis, std::vector<Tick>& ticks) {
        const double spacing = std::clamp(m_rect.height() / 4, 18.0, 50.0);
        ticks = ticksThatFit(axis, m_rect.height(), spacing, Qt::Vertical);
        if (ticks.size() < 3 && m_rect.height() >= 80) // one figure is too few to read a curve by
            ticks = ticksThatFit(axis, m_rect.height(), spacing * 0.6, Qt::Vertical);
        double width = 0;
        for (const Tick& tick : ticks)
            width = std::max(width, textWidth(tick.label, FontRole::Small) + labelGap + 1);
        return width;
    };
    m_rect.adjust(widthOfLabels(m_y, m_yTicks), 0, -widthOfLabels(m_right, m_rightTicks), 0);
}

Plot::Plot(const QRectF& rect)
    : m_area(rect.toRect().adjusted(0, 0, 0, 1))
    , m_rect(rect.toRect())
    , m_x(Axis::labelled(0, m_rect.width(), {}))
    , m_y(Axis::labelled(0, m_rect.height(), {}))
{
}

QPointF Plot::pixelAt(QPointF coordinates) const
{
    return {m_rect.left() + (coordinates.x() - m_x.low) / (m_x.high - m_x.low) * m_rect.width(),
            m_rect.bottom() - (coordinates.y() - m_y.low) / (m_y.high - m_y.low) * m_rect.height()};
}

QPointF Plot::coordinatesAt(QPointF pixel) const
{
    return {m_x.low + (pixel.x() - m_rect.left()) / m_rect.width() * (m_x.high - m_x.low),
            m_y.low + (m_rect.bottom() - pixel.y()) / m_rect.height() * (m_y.high - m_y.low)};
}

void Plot::render(QPaintDevice& device, const Theme& theme) const
{
    QCustomPlot chart;
    chart.setBackground(Qt::NoBrush);
    const QRect inner = m_rect.toRect().translated(-m_area.topLeft());
    // QCustomPlot puts the lowest value on the last row of its rectangle, and we put it just below.
    chart.axisRect()->setAutoMargins(QCP::msNone);
    chart.axisRect()->setMinimumSize(1, 1);
    chart.axisRect()->setMargins(
        {inner.left(), inner.top() + 1, m_area.width() - inner.right() - 1, m_area.height() - inner.bottom() - 2});
    const double xSpacing = std::clamp(m_rect.width() / 7, 44.0, 80.0);
    setUpAxis(*chart.xAxis, m_x, ticksThatFit(m_x, m_rect.width(), xSpacing, Qt::Horizontal), theme);
    setUpAxis(*chart.yAxis, m_y, m_yTicks, theme);
    setUpAxis(*chart.yAxis2, m_right, m_rightTicks, theme);
    chart.yAxis2->setVisible(!m_rightTicks.empty());
    chart.xAxis->grid()->setVisible(false);
    chart.yAxis->grid()->setVisible(hasGrid);
    chart.addLayer("series"); // above the axes
    chart.setCurrentLayer("series");
    for (const Series& series : m_series)
        std::visit([&](const auto& one) { addSeries(chart, one); }, series);

    QCPPainter painter(&device);
    painter.setModes(QCPPainter::pmVectorized | QCPPainter::pmNonCosmetic);
    painter.setLayoutDirection(Qt::LeftToRight);
    chart.toPainter(&painter, m_area.width(), m_area.height());
}

void Plot::draw(QPainter& painter, const Theme& theme) const
{
    if (!hasRoom())
        return;
    if (isOnScreen(painter)) {
        // Recording thousands of dots would take longer than a frame.
        QPixmap pixels(m_area.size() * painter.device()->devicePixelRatio());
        pixels.setDevicePixelRatio(painter.device()->devicePixelRatio());
        pixels.fill(Qt::transparent);
        render(pixels, theme);
        return painter.drawPixmap(m_area.topLeft(), pixels);
    }
    QPicture picture;
    QMetaObject::invokeMethod(
        qApp, [&] { render(picture, theme); }, isOnGuiThread() ? Qt::DirectConnection : Qt::BlockingQueuedConnection);
    painter.save();
    painter.translate(m_area.topLeft());
    // A picture is played at the device's resolution, but ours is in pixels.
    painter.scale(1.0 * picture.logicalDpiX() / painter.device()->logicalDpiX(),
                  1.0 * picture.logicalDpiY() / painter.device()->logicalDpiY());
    painter.drawPicture(0, 0, picture);
    painter.restore();
}

void waitForPlots(QFuture<void> work)
{
    while (isOnGuiThread() && !work.isFinished()) {
        QCoreApplication::sendPostedEvents(qApp, QEvent::MetaCall);
        QThread::usleep(200);
    }
    work.waitForFinished();
}

} // namespace skewscope
