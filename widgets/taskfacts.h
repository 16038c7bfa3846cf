#pragma once

#include "model/core/tasktable.h"

#include <QString>

namespace skewscope {

struct Profile;
struct StageProfile;

// What several views ask about a profile and its tasks.

QString statusWord(TaskStatus status);
/// The metric's value, where a running task's wall time is its time so far.
std::int64_t valueSoFar(const TaskTable& tasks, Metric metric, Row row, TimeMs nowMs);

/// False for a metric that is zero or unknown throughout the stage.
bool tellsSomething(const StageProfile& stage, Metric metric);
/// What says best how much data a stage's tasks had: their shuffle read, else their input, else what they wrote.
Metric sizeMetricOf(const StageProfile& stage);

/// By the time in which its tasks ran. Null where the query ran no stage. O(stages).
const StageProfile* longestStageOfQuery(const Profile& profile, std::int64_t queryId);

} // namespace skewscope
