#pragma once

#include "widgets/charts/timeline/timelineframe.h"

#include <QImage>

namespace skewscope {

/// Every visible task in an image of the plot, for when they are too many to be shapes. A pixel takes the mean colour
/// of the tasks that touch it, and is paler where some of its lanes were idle or between two tasks. Tasks in front
/// have their pixels to themselves, and selected ones tint theirs clearly.
class LaneRaster {
public:
    /// The lanes that share the same rows of pixels.
    struct Band {
        int firstLane = 0;
        int endLane = 0;
        std::pair<int, int> rows;
        int firstX = 0; ///< the columns that are out of date
        int endX = 0;
    };

    /// O(visible tasks + pixels), on all cores. Where only the selection has changed since the last call, it redraws
    /// just the bands that this touches, and no more of them than fit into a frame. The frame's index and shades must
    /// be the same in every call.
    const QImage& update(const TimelineFrame& frame);
    /// Whether the last update left bands for the next. It says so once.
    bool needsAnotherFrame() { return std::exchange(m_isBehind, false); }

private:
    /// All that the image depends on but the selection.
    struct Look {
        TimeSpan span;
        QRectF plot;
        LaneRange lanes;
        const Theme* theme = nullptr;

        bool operator==(const Look&) const = default;
    };

    QImage m_image;
    Look m_look;
    TaskSelection m_selection;
    std::vector<Band> m_bands;
    bool m_isBehind = false;
};

} // namespace skewscope
