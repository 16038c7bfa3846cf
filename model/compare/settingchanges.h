#pragma once

#include "model/compare/comparison.h"

namespace skewscope {

/// The settings that differ, without the ids, addresses and times that differ between any two runs. None where either
/// source tells no settings.
std::vector<SettingChange> changedSettings(const Application& before, const Application& after);

} // namespace skewscope
