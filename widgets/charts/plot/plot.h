#pragma once

#include "widgets/charts/drawing.h"
#include "widgets/charts/valuescale.h"

#include <QFuture>

#include <variant>

class QPaintDevice;

namespace skewscope {

struct Axis {
    double low = 0;
    double high = 1;
    /// Gives ticks, in the axis's coordinates, that lie at least this share of its length apart.
    std::function<std::vector<Tick>(double leastSpacing)> ticks;

    /// Its coordinates are the values themselves, from zero to a little above the largest.
    static Axis upTo(std::int64_t max, Unit unit);
    /// Its coordinates are the scale's positions, from 0 to 1.
    static Axis of(const ValueScale& scale);
    /// With labels of the caller's, in ascending order. Those that would overlap are left out.
    static Axis labelled(double low, double high, std::vector<Tick> ticks);
};

/// A chart with two axes, drawn by QCustomPlot onto any painter. A view builds one in each paint from binned data, and
/// keeps it for hit tests. Later series lie on top.
class Plot {
public:
    struct Bars {
        QColor colour;
        std::vector<QPointF> ends;
        double thickness = 0.8; ///< in the coordinates of the axis that they stand on
        bool isStacked = false; ///< on the bars that were added before
        bool isHorizontal = false;
    };
    struct Line {
        QColor colour;
        std::vector<QPointF> points; ///< a y of NaN leaves a gap
        double width = 1.5;
        bool isDashed = false;
        bool isOnRightAxis = false;
    };
    struct Dots {
        QColor colour;
        std::vector<QPointF> points;
        double radius = 3;
        bool isSquare = false;
    };
    struct Area {
        QColor colour;
        std::vector<QPointF> outline; ///< in level and upright steps, from left to right
    };
    using Series = std::variant<Bars, Line, Dots, Area>;

    /// The area includes the axes' labels.
    Plot(const QRectF& area, Axis x, Axis y, Axis right = Axis::labelled(0, 1, {}));
    /// With no labels, for a view that has an axis of its own. Its coordinates are pixels from the bottom left.
    explicit Plot(const QRectF& rect);

    /// The part of the area between the axes.
    const QRectF& rect() const { return m_rect; }
    bool hasRoom() const { return m_rect.width() >= 20 && m_rect.height() >= 5; }
    QPointF pixelAt(QPointF coordinates) const;
    QPointF coordinatesAt(QPointF pixel) const;

    void add(Series series) { m_series.push_back(std::move(series)); }
    /// From any thread. QCustomPlot is a widget, so other threads wait for the GUI thread: see waitForPlots().
    void draw(QPainter& painter, const Theme& theme) const;

    bool hasGrid = true; ///< lines across from the ticks of the y axis

private:
    void render(QPaintDevice& device, const Theme& theme) const;

    QRect m_area;
    QRectF m_rect;
    Axis m_x;
    Axis m_y;
    Axis m_right;
    std::vector<Tick> m_yTicks;
    std::vector<Tick> m_rightTicks;
    std::vector<Series> m_series;
};

/// Waits for work that may draw plots. On the GUI thread it draws them meanwhile, where a plain wait would deadlock.
void waitForPlots(QFuture<void> work);

} // namespace skewscope
