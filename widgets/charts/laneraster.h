#pragma once

#include "widgets/charts/lanelayout.h"
#include "widgets/charts/taskshades.h"

#include <QImage>

namespace skewscope {

/// Draws every visible task into an image of the plot, for when they are too many to be shapes. A pixel takes the
/// mean colour of the tasks that touch it, and is paler where some of its lanes were idle. Tasks in front have
/// their pixels to themselves, and selected ones tint theirs clearly. O(visible tasks + pixels), on all cores.
QImage rasterizeLanes(const LaneLayout& layout, const TaskShades& shades, const TaskSelection& selection,
                      const Theme& theme);

} // namespace skewscope
