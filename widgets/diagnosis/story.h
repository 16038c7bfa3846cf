#pragma once

#include "model/diagnosis/explanation.h"

namespace skewscope {

class ViewState;

/// What the headline and the diagnosis panel tell about a view state.
struct Story {
    std::optional<Explanation> stage; ///< nothing where no stage that ran is shown
    /// The verdict on the whole run, which leads on the first screen wherever no stage is to blame: for a healthy
    /// run, or one that lost its time outside any stage.
    std::optional<Explanation> run;

    static Story of(const ViewState& state);
};

} // namespace skewscope
