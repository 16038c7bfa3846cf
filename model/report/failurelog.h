#pragma once

#include "model/report/document.h"

namespace skewscope {

/// The first failures of tasks, executors, stages and jobs, in order of time. Tasks that failed alike are one row.
doc::Table failureLog(const Profile& profile, std::size_t rowLimit);

} // namespace skewscope
