#pragma once

#include "model/core/query.h"

#include <QHash>

namespace skewscope {

/// Lets plans that repeat, as those of a stream's batches and of a loop's queries do, share their storage.
class PlanStore {
public:
    /// Shares the nodes with a recent plan that has the same, and the metrics with one whose ids only start elsewhere.
    Plan planOf(const WholePlan& whole);

private:
    QHash<std::size_t, SharedVector<PlanNode>> m_nodesByHash;
    QHash<std::size_t, SharedVector<PlanMetric>> m_metricsByHash;
    std::vector<PlanMetric> m_shifted;
};

} // namespace skewscope
