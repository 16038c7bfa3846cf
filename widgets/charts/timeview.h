#pragma once

#include "widgets/charts/timescale.h"
#include "widgets/charts/view.h"

namespace skewscope {

/// A view with time along its width: zooming, panning and the axis.
class TimeView : public View {
public:
    using View::View;

    bool wheel(QPointF position, QPointF notches, Qt::KeyboardModifiers modifiers) override;
    bool key(int key, std::optional<QPointF> pointer) override;

    /// Its plot is empty while the view has nothing to show.
    TimeScale scale() const;

protected:
    virtual std::optional<TimeSpan> zoom() const = 0;
    virtual void setZoom(std::optional<TimeSpan> span) = 0;
    /// What F fits, if anything.
    virtual std::optional<TimeSpan> selectedSpan() const = 0;

    /// Each paint says where the plot is and how far time reaches.
    void setPlot(const QRectF& plot, TimeSpan whole);
    void clearPlot() { m_whole = {}; }
    bool hasPlot() const { return !m_whole.plot.isEmpty(); }
    const QRectF& plot() const { return m_whole.plot; }

    void pan(double pixels);
    /// Zooms to the span, with a margin.
    void fit(TimeSpan span);
    /// Pans, where needed, until some of the span is in sight.
    void reveal(TimeSpan span);

    /// Draws the ticks' labels in the row, and their lines through the plot.
    void drawAxis(QPainter& painter, const Canvas& canvas, const QRectF& row, TimeMs originMs) const;

private:
    void zoomAt(double x, double factor);
    void show(TimeMs startMs, std::int64_t durationMs);

    TimeScale m_whole;
    double m_unpannedMs = 0; ///< what a pan has left over below a millisecond
};

} // namespace skewscope
