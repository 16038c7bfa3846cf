#pragma once

#include "model/analysis/coreusage.h"
#include "widgets/charts/drawing.h"
#include "widgets/charts/timescale.h"

namespace skewscope {

/// The overview's area chart of busy against available cores. It samples the application far more finely than the
/// screen, so that zooming seldom visits the tasks again.
class CoreChart {
public:
    struct Sample {
        double busy = 0;
        double available = 0; ///< 0 where unknown
    };

    explicit CoreChart(std::shared_ptr<const Application> application);

    void draw(QPainter& painter, const TimeScale& scale, const Theme& theme) const;
    /// The means over one pixel's time.
    Sample sampleAt(double x, const TimeScale& scale) const;
    bool knowsAvailable() const { return !m_whole.available.empty(); }
    /// The value at the top of the chart.
    int mostCores() const { return m_mostCores; }

private:
    const CoreUsage& usageFor(const TimeScale& scale) const;

    std::shared_ptr<const Application> m_application;
    CoreUsage m_whole;
    mutable CoreUsage m_detail;
    int m_mostCores = 1;
};

// What the overview draws over its chart of busy cores, which is the scale's plot.

/// Shades and names the stretches without tasks that the diagnosis warns of, and blocks the space of their names.
void drawGaps(QPainter& painter, const Theme& theme, const Profile& profile, const TimeScale& scale, LabelSpace& space);

/// A triangle for each executor that was removed. Gives where they are.
std::vector<QPointF> drawRemovals(QPainter& painter, const Theme& theme, const Profile& profile,
                                  const TimeScale& scale);
LegendItem removalLegendItem(const Theme& theme);
/// In place of a legend: words below the first of the triangles that has room.
void labelRemovals(QPainter& painter, const Theme& theme, const std::vector<QPointF>& marks, LabelSpace& space);

} // namespace skewscope
