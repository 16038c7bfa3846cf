#pragma once

#include "model/diagnosis/finding.h"

namespace skewscope {

class Cluster;
struct Profile;

/// By the time to win, beside the time of the queries that it is in and the application's busy time.
Severity severityOf(std::int64_t winMs, std::int64_t scopeMs, std::int64_t busyMs);

/// Whether a finding is large enough to list or tag.
bool isWorthMentioning(const Finding& finding);

/// From the stages' diagnoses: caps each win, merges repeats, adds what happened outside any stage, and ranks it all.
void rankFindings(Profile& profile, const Cluster& cluster);

} // namespace skewscope
