#include "model/analysis/drivermetric.h"

#include "model/core/application.h"
#include "model/plan/operators.h"

#include <map>

namespace skewscope {

DriverMetric driverMetricOf(const Application& application, const Query* query, std::string_view name)
{
    DriverMetric metric;
    if (!query || query->driverUpdates.empty())
        return metric;
    std::map<std::int64_t, std::int64_t> totals;
    for (const Accumulable& update : query->driverUpdates)
        totals[update.id] += std::max<std::int64_t>(0, update.value);
    const PlanReader reader(query->plan, application.text);
    std::int64_t largest = unknown;
    for (int node = 0; node < std::ssize(query->plan.nodes); ++node) {
        // A reused exchange repeats the ids of the original, so each id is taken once.
        const auto total = totals.extract(reader.accumulatorId(node, name));
        if (total.empty())
            continue;
        metric.total = std::max<std::int64_t>(0, metric.total) + total.mapped();
        if (total.mapped() > largest) {
            largest = total.mapped();
            metric.node = node;
        }
    }
    return metric;
}

} // namespace skewscope
