#pragma once

#include "model/diagnosis/evidence.h"

namespace skewscope {

struct StageProfile;

/// Walks the flow for one stage attempt whose summary and plan are there, and fills in its stragglers, idle tail and
/// diagnosis.
void diagnoseStage(const Application& application, const StageGraph& graph, Slots capacity, StageProfile& profile);

} // namespace skewscope
