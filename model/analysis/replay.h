#pragma once

#include "model/core/types.h"

#include <span>
#include <vector>

namespace skewscope {

struct TaskTable;

/// How long tasks take when each, in turn, gets the first free slot. O(tasks × log slots).
std::int64_t replayMs(std::span<const std::int64_t> durationsMs, int slotCount);

/// O(tasks) where the rows are in order already.
std::vector<Row> launchOrder(const TaskTable& tasks);

} // namespace skewscope
