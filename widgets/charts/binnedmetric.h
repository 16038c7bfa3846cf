#pragma once

#include "model/core/parallel.h"
#include "widgets/charts/valuescale.h"
#include "widgets/taskselection.h"

#include <mutex>
#include <utility>

namespace skewscope {

struct StageProfile;
struct TaskTable;

/// One metric of the tasks that charts count: those that succeeded, as in Spark's summary, and the stragglers, which
/// may have failed or still be running.
class MetricSeries {
public:
    /// O(tasks).
    MetricSeries(std::shared_ptr<const StageProfile> stage, Metric metric, TimeMs nowMs);

    const StageProfile& stage() const { return *m_stage; }
    Metric metric() const { return m_metric; }
    TimeMs nowMs() const { return m_nowMs; }
    const Extent& extent() const { return m_extent; }
    std::int64_t median() const;
    /// Whether it was built from just these.
    bool isOf(const StageProfile& stage, Metric metric, TimeMs nowMs) const;

    /// For any task; a running one's wall time is its time so far.
    std::int64_t value(Row row) const;
    ValueScale scale() const;
    /// Why a chart of it would be empty; empty where it has values above zero.
    QString reasonForNoValues() const;

private:
    std::shared_ptr<const StageProfile> m_stage;
    Metric m_metric;
    TimeMs m_nowMs;
    Extent m_extent;
};

/// How many selected tasks each bin holds. It visits only the tasks that joined or left the selection since it last
/// counted, which during a drag are few.
class SelectionTally {
public:
    SelectionTally(std::size_t binCount, Row rowCount)
        : m_counts(binCount)
        , m_rowCount(rowCount)
    {
    }

    /// binOf(row) must give the same in every call.
    template <typename BinOf>
    const std::vector<Row>& count(const TaskSelection& selection, BinOf binOf)
    {
        const TaskSelection earlier = std::exchange(m_counted, selection);
        if (selection.isEmpty())
            std::ranges::fill(m_counts, 0);
        if (selection.isEmpty() || selection == earlier)
            return m_counts;
        const TaskSelection changed = selection.changedSince(earlier);
        std::mutex mutex;
        forEachSlice(m_rowCount, changed.count(), [&](std::size_t first, std::size_t end) {
            std::vector<int> gains(m_counts.size());
            changed.forEachIn(first, end, [gains = gains.data(), binOf, selection](Row row) {
                gains[binOf(row)] += selection.contains(row) ? 1 : -1;
            });
            const std::scoped_lock lock(mutex);
            std::ranges::transform(m_counts, gains, m_counts.begin(), std::plus<Row>());
        });
        return m_counts;
    }

private:
    std::vector<Row> m_counts;
    Row m_rowCount;
    TaskSelection m_counted;
};

/// A series sorted into narrow bins along a scale, with each task's bin, so that brushing reads one byte a task.
class BinnedMetric {
public:
    static constexpr int binCount = 240;
    /// The bin of a task that is not counted, or lacks the metric.
    static constexpr std::uint8_t noBin = binCount;

    struct Bin {
        Row count = 0;
        Row stragglers = 0;
        std::int64_t min = std::numeric_limits<std::int64_t>::max();
        std::int64_t max = unknown;

        Bin& operator+=(const Bin& other);
    };

    /// O(tasks), on all cores. The scale must hold the series.
    BinnedMetric(MetricSeries series, const ValueScale& scale);
    /// The same, unless another view still holds these very bins.
    static std::shared_ptr<const BinnedMetric> shared(const MetricSeries& series, const ValueScale& scale);

    const MetricSeries& series() const { return m_series; }
    const ValueScale& scale() const { return m_scale; }
    const std::vector<std::uint8_t>& binOfRow() const { return m_binOfRow; }
    /// The sum of the bins from first to before end.
    Bin sum(int first, int end) const;

    /// The bin at a position of the scale, or the nearest.
    static int binAt(double position);
    /// The tasks in the bins from first to before end.
    TaskSelection tasksIn(int first, int end) const;

private:
    MetricSeries m_series;
    ValueScale m_scale;
    std::vector<std::uint8_t> m_binOfRow;
    std::array<Bin, binCount + 1> m_bins;
};

/// The metric's label in a chart, where a task's duration is its wall time.
QString chartLabel(Metric metric);

} // namespace skewscope
