#pragma once

#include "model/core/applicationbuilder.h"

#include <QHash>
#include <QVarLengthArray>

namespace skewscope {

/// Writes one stage's tasks into its table by task id. Ids mostly ascend, and the task looked for is mostly recent,
/// so a search from the end takes the place of a hash table.
class TaskWriter {
public:
    std::optional<Row> find(const TaskTable& tasks, std::int64_t taskId) const;
    /// The task's launch time must be known.
    Row put(Stage& stage, const TaskRecord& task, int executor);

    /// Completes the table for readers. A task that has only started gets no metrics until then, so that a column
    /// of equal values stays free.
    void settle(Stage& stage);
    bool isSettled() const { return m_rowsLackingMetrics == 0; }

private:
    Row append(Stage& stage, std::int64_t taskId);
    void putMetrics(Stage& stage, Row row, const MetricValues& metrics);

    IntColumn m_highestIdSoFar;
    QHash<std::int64_t, Row> m_outOfOrder;
    QVarLengthArray<bool, 8> m_lacksMetrics;
    Row m_rowsLackingMetrics = 0;
};

} // namespace skewscope
