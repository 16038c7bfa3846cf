#pragma once

#include "model/core/types.h"

#include <vector>

namespace skewscope {

struct Application;

/// Busy and available cores, each averaged over equal slices of a time span.
struct CoreUsage {
    TimeSpan span;
    std::vector<double> busy;
    std::vector<double> available; ///< empty where the source does not tell the executors' cores
};

/// O(stages + slices + the tasks of the stages in the span). Keep the result rather than ask for each frame.
CoreUsage coreUsage(const Application& application, TimeSpan span, int sliceCount);

} // namespace skewscope
