#pragma once

#include "model/analysis/change.h"

#include <vector>

// What to fix first, for the window and the postmortem. Findings are positions in Profile::findings.
namespace skewscope {

struct Profile;

/// The first few findings, without trifles.
std::vector<std::size_t> listedFindings(const Profile& profile);
/// Whether the log gives only a bound for the win of any of them.
bool hasUpperBound(const Profile& profile, const std::vector<std::size_t>& findings);
/// What their fixes change together. Each must have a change.
Change changeOf(const Profile& profile, const std::vector<std::size_t>& findings);
/// What their fixes win together, by one more replay.
std::int64_t winTogetherMs(const Profile& profile, const std::vector<std::size_t>& findings);

} // namespace skewscope
