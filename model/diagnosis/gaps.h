#pragma once

#include "model/diagnosis/finding.h"

namespace skewscope {

class Cluster;
class Scopes;
struct Profile;

/// Where the wall time went while no task ran: at most one finding each for waiting for executors, for the driver
/// within queries, and for the time outside any.
std::vector<Finding> findGaps(const Profile& profile, const Scopes& scopes, const Cluster& cluster);

} // namespace skewscope
