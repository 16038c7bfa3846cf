#pragma once

#include "model/compare/comparison.h"

// More tasks and more data, and which of them explains the other. Both need the comparison's stages.
namespace skewscope {

/// The scans whose task count grew several times, the costliest first. Without one, the whole application if its count
/// grew so. A scan that reads more and also yields more is no spike; one that yields the same has lost its pruning.
std::vector<TaskSpike> findTaskSpikes(const Comparison& comparison);

/// Of the tables that both runs read, each counted once: reading one twice is no growth, and nor is a spike.
std::optional<double> inputGrowthOf(const Comparison& comparison);

} // namespace skewscope
