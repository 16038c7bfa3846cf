#pragma once

#include "model/diagnosis/stagecase.h"

namespace skewscope {

/// Which of the stage's shuffles fed the straggler, for which operator, and how large its hot partition was.
HotShuffle findHotShuffle(const StageCase& stageCase, const Straggling& straggling);

/// The first operator below a node that is not of these kinds, or unknown.
int firstBelow(const PlanReader& reader, int node, std::initializer_list<OperatorKind> passed);

/// Whether all of the first keys are among the second.
bool keysWithin(const Expressions& keys, const Expressions& others);

} // namespace skewscope
