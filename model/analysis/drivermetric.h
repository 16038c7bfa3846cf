#pragma once

#include "model/core/types.h"

#include <string_view>

namespace skewscope {

struct Application;
struct Query;

/// A metric that the driver reported, summed over the query's operators, and the operator with the most.
struct DriverMetric {
    std::int64_t total = unknown;
    int node = unknown;
};

/// O(the size of the query's plan). The query may be null.
DriverMetric driverMetricOf(const Application& application, const Query* query, std::string_view name);

} // namespace skewscope
