#pragma once

#include "model/diagnosis/stagecase.h"

namespace skewscope {

/// Steps 4 to 7 of the flow, for a straggler that read far more shuffle data.
KeySkew examineKeySkew(const StageCase& stageCase, const Straggling& straggling);

/// Those that would work, in order of effort.
std::vector<FixKind> fixesFor(const KeySkew& skew);

} // namespace skewscope
