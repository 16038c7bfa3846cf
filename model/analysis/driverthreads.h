#pragma once

#include "model/analysis/scheduler.h"
#include "model/core/types.h"

// What each stage waited for. The log names a stage's parents, but not the thread of its job, so the threads are
// worked out from when each action began and ended. An action is a query with the queries within it, or a job outside
// any query.
namespace skewscope {

struct Application;
struct StageActivity;

using Activities = std::span<const StageActivity* const>; ///< in order of submission

/// Whether stages that overlapped in time came from several threads.
bool hasSeveralActions(const Application& application, Activities stages);

/// Whether the threads that ran some stages merely happened to pause together before the next stages. Otherwise the
/// driver waited for all of them. Looks only at the last few of the earlier stages.
bool threadsOnlyPaused(const Application& application, Activities earlier, Activities next);

/// Sets what each queued stage waits for, and its place in the order for slots. Returns for each the time at which
/// that wait really ended; unknown where it waited for nothing. O(stages²).
std::vector<TimeMs> linkStages(const Application& application, Activities stages, bool isFair,
                               std::span<QueuedStage> queued);

} // namespace skewscope
