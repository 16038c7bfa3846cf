#pragma once

#include "model/compare/comparison.h"

// More tasks and more data, and which of them explains the other. Both need the comparison's stages.
namespace skewscope {

/// The scans with several times the tasks, the costliest first; else the application, if it has. A scan of more data
/// that also yields more is no spike, but one that reads more to yield the same has lost its pruning.
std::vector<TaskSpike> findTaskSpikes(const Comparison& comparison);

/// Of the tables that both runs read, each counted once: reading one twice is no growth, and nor is a spike.
std::optional<double> inputGrowthOf(const Comparison& comparison);

} // namespace skewscope
