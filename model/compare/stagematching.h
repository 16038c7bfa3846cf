#pragma once

#include "model/compare/comparison.h"

namespace skewscope {

/// Pairs the stages by what they do, whatever their ids: first those of the same shape, in the order in which they
/// ran, then those that share most of their joins, groupings and tables.
std::vector<StagePair> matchStages(const Profile& before, const Profile& after);

} // namespace skewscope
