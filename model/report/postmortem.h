#pragma once

#include "model/report/document.h"

namespace skewscope {

/// What happened and what it cost, each finding with its evidence and fix, the failures, and the settings that
/// mattered. Its length is bounded, however large the run.
doc::Document postmortemOf(const std::shared_ptr<const Profile>& profile);

} // namespace skewscope
