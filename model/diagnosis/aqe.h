#pragma once

#include "model/diagnosis/stagecase.h"

namespace skewscope {

/// Step 4 of the flow: why AQE left the hot partition whole, and the settings under which it would split it.
AqeVerdict judgeAqe(const StageCase& stageCase, const Straggling& straggling, const HotShuffle& hot);

/// The JSON word: "below-threshold".
const char* aqeReasonName(AqeReason reason);

} // namespace skewscope
