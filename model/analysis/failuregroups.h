#pragma once

#include "model/core/stage.h"

#include <QString>

namespace skewscope {

class TextPool;
struct Application;
struct Query;

/// The failures of a stage that share a kind, an exception and, numbers aside, a message.
struct FailureGroup {
    TaskFailure first;     ///< the earliest, as an example
    std::vector<Row> rows; ///< sorted

    /// False for killed copies, denied commits and lost outputs, which no task is to blame for.
    bool isFailure() const;
};

/// Real failures first, then the largest group first. O(failures).
std::vector<FailureGroup> groupFailures(const Stage& stage, const TextPool& text);

/// "ArithmeticException", "Executor lost", "Fetch failed".
QString failureTitle(const TaskFailure& failure, const TextPool& text);
/// The line of the message that says what happened; for a Python traceback, its last.
QString failureSummary(const TaskFailure& failure, const TextPool& text);

/// Whether it was stopped from outside, as the last batch of a stream is, and did not fail by itself.
bool isCancellation(std::string_view failureReason);
bool wasCancelled(const Application& application, const Query& query);
bool wasCancelled(const Application& application, const Stage& stage);

} // namespace skewscope
