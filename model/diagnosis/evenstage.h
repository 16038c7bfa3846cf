#pragma once

#include "model/diagnosis/stagecase.h"

namespace skewscope {

/// The causes that slow a whole stage: too few tasks, spill, GC, tiny tasks, a long IN list. What only the stage's
/// stragglers show is a symptom of theirs, and is left out.
std::vector<Finding> findStageWideCauses(const StageCase& stageCase, const std::vector<Row>& stragglers);

} // namespace skewscope
