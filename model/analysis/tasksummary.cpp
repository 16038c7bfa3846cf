#include "model/analysis/tasksummary.h"

#include "model/core/parallel.h"
#include "model/core/stage.h"

#include <bit>

namespace skewscope {
namespace {

constexpr std::size_t fewValues = 16;

struct WantedRank {
    std::size_t rank = 0;
    std::int64_t* result = nullptr;
};

/// Radix selection: counts values into buckets, and goes on only within the buckets that hold a wanted rank.
/// Ranks ascend. Unlike comparisons, the counting has no branch to mispredict.
void select(std::span<const std::int64_t> values, std::span<WantedRank> wanted)
{
    if (values.size() <= fewValues) {
        std::array<std::int64_t, fewValues> sorted;
        std::sort(sorted.begin(), std::ranges::copy(values, sorted.begin()).out);
        for (const WantedRank& one : wanted)
            *one.result = sorted[one.rank];
        return;
    }
    std::int64_t low = values[0];
    std::int64_t high = low;
    for (const std::int64_t value : values) {
        low = std::min(low, value);
        high = std::max(high, value);
    }
    constexpr int mostBucketBits = 11;
    const auto range = static_cast<std::uint64_t>(high - low);
    const int bucketBits = std::min(mostBucketBits, static_cast<int>(std::bit_width(values.size())));
    const int shift = std::max(0, static_cast<int>(std::bit_width(range)) - bucketBits);
    const auto bucketOf = [=](std::int64_t value) { return static_cast<std::size_t>((value - low) >> shift); };

    std::vector<std::uint32_t> counts(bucketOf(high) + 1);
    for (const std::int64_t value : values)
        ++counts[bucketOf(value)];

    std::vector<std::int64_t> members;
    std::size_t below = 0;
    for (std::size_t bucket = 0; !wanted.empty(); below += counts[bucket++]) {
        std::size_t inBucket = 0;
        while (inBucket < wanted.size() && wanted[inBucket].rank < below + counts[bucket])
            wanted[inBucket++].rank -= below;
        if (inBucket == 0)
            continue;
        if (shift == 0) {
            for (const WantedRank& one : wanted.first(inBucket))
                *one.result = low + static_cast<std::int64_t>(bucket);
        } else {
            members.resize(counts[bucket] + 1);
            std::size_t count = 0;
            for (const std::int64_t value : values) {
                members[count] = value;
                count += bucketOf(value) == bucket ? 1 : 0;
            }
            select(std::span(members).first(count), wanted.first(inBucket));
        }
        wanted = wanted.subspan(inBucket);
    }
}

Percentiles summarize(const Stage& stage, Metric metric, Row successfulTasks)
{
    const IntColumn& column = stage.tasks.metrics[metric];
    if (column.isConstant())
        return {column[0], column[0], column[0], column[0], column[0], column[0]};

    thread_local std::vector<std::int64_t> values;
    values.resize(std::max<std::size_t>(values.size(), successfulTasks + 1));
    std::size_t count = 0;
    column.forEach(
        [&count, known = values.data(), states = stage.tasks.state.data()](std::size_t row, std::int64_t value) {
            known[count] = value;
            count += isKnown(value) && states[row].status == TaskStatus::Success ? 1 : 0;
        });
    // An old Spark that lacks a metric still has zeros for the tasks that did none of that work.
    if (count < successfulTasks && metricInfo(metric).totalField && !isKnown(stage.totals[metric]))
        return {};
    return percentilesOf(std::span(values).first(count));
}

} // namespace

Percentiles percentilesOf(std::span<const std::int64_t> values)
{
    Percentiles result;
    if (values.empty())
        return result;
    const auto rankOf = [count = values.size()](double quantile) {
        return std::min(static_cast<std::size_t>(quantile * static_cast<double>(count)), count - 1);
    };
    std::array<WantedRank, 4> wanted{{{rankOf(0.25), &result.p25},
                                      {rankOf(0.5), &result.median},
                                      {rankOf(0.75), &result.p75},
                                      {rankOf(0.99), &result.p99}}};
    result.min = result.max = values[0];
    for (const std::int64_t value : values) {
        result.min = std::min(result.min, value);
        result.max = std::max(result.max, value);
    }
    select(values, wanted);
    return result;
}

MetricPercentiles::MetricPercentiles(const Stage& stage, Row successfulTasks)
    : m_stage(&stage)
    , m_successfulTasks(successfulTasks)
{
    if (successfulTasks == 0 || stage.tasks.size() <= fewValues)
        return;
    const auto stored = std::make_shared<PerMetric<Percentiles>>();
    forEachInParallel(allMetrics, std::size_t{successfulTasks} * 4,
                      [&](Metric metric) { (*stored)[metric] = summarize(stage, metric, successfulTasks); });
    m_stored = stored;
}

Percentiles MetricPercentiles::operator[](Metric metric) const
{
    if (m_stored)
        return (*m_stored)[metric];
    return m_successfulTasks == 0 ? Percentiles() : summarize(*m_stage, metric, m_successfulTasks);
}

bool MetricPercentiles::operator==(const MetricPercentiles& other) const
{
    return std::ranges::all_of(allMetrics, [&](Metric metric) { return (*this)[metric] == other[metric]; });
}

Percentiles TaskSummary::times() const
{
    const Percentiles wall = metrics[Metric::WallTime];
    return isKnown(wall.max) ? wall : metrics[Metric::RunTime];
}

TaskSummary summarizeTasks(const Stage& stage)
{
    const auto count = static_cast<Row>(std::ranges::count(stage.tasks.state, TaskStatus::Success, &TaskState::status));
    return {{stage, count}, count};
}

} // namespace skewscope
