#pragma once

#include "widgets/export/picture.h"

namespace skewscope {

struct Comparison;

/// "Stage 4 · Left join on user_id", or that the run has no such stage.
QString sideCaption(const ViewState& state);

/// The verdict, the timelines of the two states and their overlaid histograms. The states are copied.
Picture comparisonPicture(const std::shared_ptr<const Comparison>& comparison, const ViewState& before,
                          const ViewState& after);

} // namespace skewscope
