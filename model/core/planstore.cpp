#include "model/core/planstore.h"

#include "model/core/applicationbuilder.h"

namespace skewscope {

template <typename T>
static SharedVector<T> sharedCopy(const std::vector<T>& items, std::size_t hash,
                                  QHash<std::size_t, SharedVector<T>>& recent)
{
    constexpr qsizetype mostRemembered = 1024;
    if (items.empty())
        return {};
    if (recent.size() == mostRemembered)
        recent.clear();
    SharedVector<T>& stored = recent[hash];
    if (stored.items() != items)
        stored = SharedVector<T>(items);
    return stored;
}

Plan PlanStore::planOf(const WholePlan& whole)
{
    const auto& [nodes, metrics] = whole;
    constexpr std::size_t oddFactor = 0x9E3779B1;
    const bool canShift = !metrics.empty() && std::ranges::all_of(metrics, [](const PlanMetric& metric) {
        return isKnown(plausibleMetric(metric.idOffset));
    });
    const std::int64_t idBase = canShift ? metrics.front().idOffset : 0;
    m_shifted = metrics;
    std::size_t metricsHash = 0;
    for (PlanMetric& metric : m_shifted) {
        metric.idOffset -= idBase;
        metricsHash = (metricsHash + static_cast<std::size_t>(metric.idOffset)) * oddFactor
            + static_cast<std::size_t>(metric.name);
    }
    static_assert(std::has_unique_object_representations_v<PlanNode>);
    return {sharedCopy(nodes, qHashBits(nodes.data(), nodes.size() * sizeof(PlanNode)), m_nodesByHash),
            sharedCopy(m_shifted, metricsHash, m_metricsByHash), idBase};
}

} // namespace skewscope
