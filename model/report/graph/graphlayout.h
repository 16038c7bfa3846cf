#pragma once

#include <QRectF>

#include <vector>

namespace skewscope {

struct PlanGraph;

/// Where a graph's parts go, in pixels at full size, with the tables at the top and the result at the bottom. Each
/// input has a column of its own, and each stage lies above the whole stage that reads it. So no two boxes or frames
/// overlap, and no edge crosses a box. O(boxes).
struct GraphLayout {
    static constexpr double headerHeight = 22; ///< of a frame
    static constexpr double leastBoxWidth = 250;
    static constexpr double besideWidth = 176; ///< of a box that lies beside its consumer

    /// Goes straight down from its start, bends over between the two heights, and goes straight down to its end.
    /// Where it ends at the height of bendBottom, it enters its consumer from the side.
    struct Edge {
        QPointF start;
        double bendTop = 0;
        double bendBottom = 0;
        QPointF end;
        double labelY = 0;
    };

    GraphLayout() = default;
    /// Each box gets at least its height. One that lies beside another is as high as that.
    GraphLayout(const PlanGraph& graph, double boxWidth, std::vector<double> heights);

    std::vector<QRectF> boxes;
    std::vector<QRectF> frames;
    std::vector<double> headerWidths; ///< from each frame's left to the first edge that enters it
    std::vector<Edge> edges;          ///< out of each box; that of the result is null
    QRectF bounds;
};

} // namespace skewscope
