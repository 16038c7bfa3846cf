#pragma once

#include "model/core/types.h"

#include <QRectF>
#include <QString>

#include <cmath>
#include <vector>

namespace skewscope {

struct Tick {
    double position = 0;
    QString label;
};

/// Maps a time span, which must not be empty, onto the width of a plot. Painting and hit testing share it.
struct TimeScale {
    TimeSpan span{0, 1};
    QRectF plot;

    double pixelsPerMs() const { return plot.width() / static_cast<double>(span.durationMs()); }
    double x(TimeMs timeMs) const { return plot.left() + static_cast<double>(timeMs - span.startMs) * pixelsPerMs(); }
    /// Like x(), but never outside the plot.
    double clampedX(TimeMs timeMs) const { return qBound(plot.left(), x(timeMs), plot.right()); }
    TimeMs timeAt(double x) const { return span.startMs + std::llround((x - plot.left()) / pixelsPerMs()); }
    /// The part of the span between two positions, in either order.
    TimeSpan spanBetween(double firstX, double secondX) const;

    /// At round offsets from the origin, far enough apart for their labels. Positions are x.
    std::vector<Tick> ticks(TimeMs originMs) const;
};

/// The smallest round duration, such as 15 s or 2 min, that is at least this long.
std::int64_t roundDurationMs(double leastMs);
/// The smallest of 1, 2, 5, 10, 20 and so on that is at least this much.
std::int64_t roundCount(double least);

/// Exact, where formatDuration() rounds: "0", "250 ms", "1 min 30.5 s".
QString formatOffset(std::int64_t ms);

} // namespace skewscope
