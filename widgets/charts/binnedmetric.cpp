#include "widgets/charts/binnedmetric.h"

#include "model/core/parallel.h"
#include "model/diagnosis/profile.h"
#include "widgets/taskfacts.h"

#include <QtEndian>

#include <mutex>

namespace skewscope {
namespace {

/// Finds a value's bin in a table, in place of a logarithm. Its key is the value as a float, cut to nine bits of
/// mantissa: exact below 1,024 and within 0.2% above.
class BinTable {
public:
    BinTable(const ValueScale& scale, std::int64_t max)
        : m_bins(keyOf(std::max<std::int64_t>(max, 0)) + 1)
    {
        for (std::uint32_t key = 0; key < m_bins.size(); ++key) {
            const double value = std::bit_cast<float>((key << droppedBits) + oneBits) - 1.0;
            m_bins[key] = static_cast<std::uint8_t>(BinnedMetric::binAt(scale.position(value)));
        }
    }

    std::uint8_t operator()(std::int64_t value) const
    {
        return isKnown(value) ? m_bins[keyOf(value)] : BinnedMetric::noBin;
    }

private:
    static constexpr int droppedBits = 14;
    static constexpr auto oneBits = std::bit_cast<std::uint32_t>(1.0F);
    static std::uint32_t keyOf(std::int64_t value)
    {
        return (std::bit_cast<std::uint32_t>(static_cast<float>(value) + 1) - oneBits) >> droppedBits;
    }

    std::vector<std::uint8_t> m_bins;
};

constexpr std::size_t rowsPerWord = TaskSelection::rowsPerWord;

/// From a byte of 0 or 1 for each bit. One multiplication gathers eight of them in its top byte.
std::uint64_t packBits(const std::array<std::uint8_t, rowsPerWord>& flags)
{
    std::uint64_t word = 0;
    for (std::size_t bit = 0; bit < rowsPerWord; bit += 8)
        word |= (qFromLittleEndian<quint64>(flags.data() + bit) * 0x0102040810204080ULL >> 56) << bit;
    return word;
}

/// Calls visit(row, value) for the successful tasks among these rows.
template <typename Visit>
void forEachSuccess(const TaskTable& tasks, Metric metric, std::size_t first, std::size_t end, Visit visit)
{
    const IntColumn& column = tasks.metrics[metric];
    const TaskState* states = tasks.state.data();
    for (std::size_t row = first; row < end; ++row) {
        if (states[row].status == TaskStatus::Success)
            visit(row, column[row]);
    }
}

} // namespace

MetricSeries::MetricSeries(std::shared_ptr<const StageProfile> stage, Metric metric, TimeMs nowMs)
    : m_stage(std::move(stage))
    , m_metric(metric)
    , m_nowMs(nowMs)
{
    const Percentiles& summary = m_stage->summary.metrics[metric];
    m_extent.add(summary.min);
    m_extent.add(summary.max);
    if (summary.min == 0 && summary.max > 0) {
        Extent extent;
        const TaskTable& tasks = m_stage->stage->tasks;
        forEachSuccess(tasks, metric, 0, tasks.size(), [&](std::size_t, std::int64_t value) { extent.add(value); });
        m_extent = extent;
    }
    for (const Row row : m_stage->stragglers)
        m_extent.add(value(row));
}

std::int64_t MetricSeries::median() const
{
    return m_stage->summary.metrics[m_metric].median;
}

bool MetricSeries::isOf(const StageProfile& stage, Metric metric, TimeMs nowMs) const
{
    return m_stage.get() == &stage && m_metric == metric && (m_nowMs == nowMs || !stage.stage->isRunning());
}

std::int64_t MetricSeries::value(Row row) const
{
    return valueSoFar(m_stage->stage->tasks, m_metric, row, m_nowMs);
}

ValueScale MetricSeries::scale() const
{
    return {m_extent, median(), metricInfo(m_metric).unit};
}

QString MetricSeries::reasonForNoValues() const
{
    if (m_extent.max > 0 || (m_extent.max == 0 && m_metric == Metric::WallTime))
        return {};
    if (m_stage->summary.successfulTasks == 0)
        return m_stage->stage->isRunning() ? "No task has succeeded yet." : "No task succeeded.";
    if (m_metric == Metric::ShuffleReadBytes && sizeMetricOf(*m_stage) == m_metric)
        return "These tasks report no data read or written.";
    if (m_extent.isEmpty())
        return m_metric == Metric::WallTime ? "The source does not tell these tasks' wall time."
                                            : "The source does not tell this metric.";
    return chartLabel(m_metric) + " is 0 for every successful task.";
}

BinnedMetric::Bin& BinnedMetric::Bin::operator+=(const Bin& other)
{
    count += other.count;
    stragglers += other.stragglers;
    min = std::min(min, other.min);
    max = std::max(max, other.max);
    return *this;
}

BinnedMetric::BinnedMetric(MetricSeries series, const ValueScale& scale)
    : m_series(std::move(series))
    , m_scale(scale)
    , m_binOfRow(m_series.stage().stage->tasks.size(), noBin)
{
    const TaskTable& tasks = m_series.stage().stage->tasks;
    const BinTable binOf(scale, m_series.extent().max);
    std::mutex mutex;
    forEachSlice(tasks.size(), tasks.size(), [&](std::size_t first, std::size_t end) {
        decltype(m_bins) bins;
        std::uint8_t* binOfRow = m_binOfRow.data();
        forEachSuccess(tasks, m_series.metric(), first, end, [&](std::size_t row, std::int64_t value) {
            Bin& bin = bins[binOfRow[row] = binOf(value)];
            ++bin.count;
            if (value < bin.min || value > bin.max) [[unlikely]]
                bin += {.min = value, .max = value};
        });
        const std::scoped_lock lock(mutex);
        for (int bin = 0; bin < binCount; ++bin)
            m_bins[bin] += bins[bin];
    });
    for (const Row row : m_series.stage().stragglers) {
        const std::int64_t value = m_series.value(row);
        m_binOfRow[row] = binOf(value);
        m_bins[m_binOfRow[row]] += {tasks.status(row) == TaskStatus::Success ? 0U : 1U, 1, value, value};
    }
}

std::shared_ptr<const BinnedMetric> BinnedMetric::shared(const MetricSeries& series, const ValueScale& scale)
{
    thread_local std::vector<std::weak_ptr<const BinnedMetric>> held;
    std::erase_if(held, [](const auto& each) { return each.expired(); });
    for (const auto& each : held) {
        if (auto bins = each.lock();
            bins && bins->scale() == scale && bins->series().isOf(series.stage(), series.metric(), series.nowMs()))
            return bins;
    }
    auto bins = std::make_shared<const BinnedMetric>(series, scale);
    held.push_back(bins);
    return bins;
}

BinnedMetric::Bin BinnedMetric::sum(int first, int end) const
{
    Bin total;
    for (int bin = first; bin < end; ++bin)
        total += m_bins[bin];
    return total;
}

int BinnedMetric::binAt(double position)
{
    return static_cast<int>(std::clamp(position * binCount, 0.0, binCount - 1.0));
}

TaskSelection BinnedMetric::tasksIn(int first, int end) const
{
    const auto low = static_cast<std::uint8_t>(first);
    const auto width = static_cast<std::uint8_t>(end - first);
    std::vector<std::uint64_t> words(m_binOfRow.size() / rowsPerWord + 1);
    for (std::size_t word = 0; word < words.size(); ++word) {
        // A fixed length lets the compiler compare many rows at once.
        std::array<std::uint8_t, rowsPerWord> flags;
        const std::size_t count = std::min(rowsPerWord, m_binOfRow.size() - word * rowsPerWord);
        if (count == rowsPerWord) {
            std::copy_n(m_binOfRow.data() + word * rowsPerWord, rowsPerWord, flags.data());
        } else {
            flags.fill(noBin);
            std::copy_n(m_binOfRow.data() + word * rowsPerWord, count, flags.data());
        }
        for (std::uint8_t& flag : flags)
            flag = static_cast<std::uint8_t>(flag - low) < width ? 1 : 0;
        words[word] = packBits(flags);
    }
    return TaskSelection::fromWords(std::move(words));
}

QString chartLabel(Metric metric)
{
    return metric == Metric::RunTime ? "Run time" : metricInfo(metric).label;
}

} // namespace skewscope
