#pragma once

#include "model/diagnosis/stagecase.h"

namespace skewscope {

/// Whether a task ran out of memory, or its executor died in a way that the task may have caused.
bool isDeath(const TaskFailure& failure, const TextPool& text);
bool isCancellation(std::string_view failureReason);

/// The failures of all the stage's attempts. They are one story, which belongs to the first attempt with any.
std::optional<Failures> findFailures(const StageCase& stageCase);

/// The time that failed attempts, and the reruns after them, added to the stage.
std::int64_t costOfFailuresMs(const StageCase& stageCase);

Finding failureFinding(const StageCase& stageCase, Failures failures);

} // namespace skewscope
