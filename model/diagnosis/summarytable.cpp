#include "model/diagnosis/summarytable.h"

#include "model/analysis/volume.h"
#include "model/diagnosis/profile.h"
#include "model/diagnosis/thresholds.h"
#include "model/text/format.h"

#include <cmath>

namespace skewscope {
namespace {

enum class Reading : std::uint8_t { Healthy, Uneven, Skew, Severe };

constexpr std::array readingWords{"healthy", "uneven", "skew", "severe"};

double ratio(std::int64_t max, std::int64_t base)
{
    return base > 0 ? static_cast<double>(max) / static_cast<double>(base) : std::nan("");
}

std::optional<Reading> readingOf(const Percentiles& values, double mostHealthyRatio)
{
    const double toMedian = ratio(values.max, values.median);
    const double toP75 = ratio(values.max, values.p75);
    if (toMedian > 50 || toP75 > 100)
        return Reading::Severe;
    if (toMedian > 10 || toP75 > 10)
        return Reading::Skew;
    if (std::isnan(toMedian))
        return {};
    return toMedian > mostHealthyRatio ? Reading::Uneven : Reading::Healthy;
}

/// A ratio between two trifles, such as 40 ms of scheduler delay against 1 ms, says nothing.
bool isSubstantial(Metric metric, std::int64_t max, std::int64_t slowestMs)
{
    const std::int64_t tenthOfSlowestMs = slowestMs / 10;
    switch (metricInfo(metric).unit) {
    case Unit::Milliseconds:
        return max > tenthOfSlowestMs;
    case Unit::Nanoseconds:
        return max / nsPerMs > tenthOfSlowestMs;
    case Unit::Bytes:
        return max >= mebibyte;
    case Unit::Count:
        break;
    }
    return max >= 10'000;
}

/// The durations, then what explains them best, then the rest in Spark's order, and last what is zero throughout.
std::vector<Metric> orderedMetrics(const TaskSummary& summary)
{
    std::vector metrics{Metric::RunTime,
                        Metric::WallTime,
                        Metric::ShuffleReadBytes,
                        Metric::ShuffleReadRecords,
                        Metric::InputBytes,
                        Metric::InputRecords,
                        Metric::DiskSpilled,
                        Metric::GcTime,
                        Metric::MemorySpilled,
                        Metric::ShuffleWriteBytes,
                        Metric::ShuffleWriteRecords,
                        Metric::OutputBytes,
                        Metric::OutputRecords,
                        Metric::PeakExecutionMemory,
                        Metric::FetchWaitTime};
    for (const Metric metric : allMetrics) {
        if (std::ranges::find(metrics, metric) == metrics.end())
            metrics.push_back(metric);
    }
    std::stable_partition(metrics.begin() + 2, metrics.end(),
                          [&](Metric metric) { return summary.metrics[metric].max > 0; });
    return metrics;
}

} // namespace

std::array<std::int64_t, 6> summaryValues(const Percentiles& values)
{
    return {values.min, values.p25, values.median, values.p75, values.p99, values.max};
}

SummaryCells summaryHeader(const TaskSummary& summary)
{
    return {formatCounted(summary.successfulTasks, "completed task"),
            "Min",
            "25%",
            "Median",
            "75%",
            "99%",
            "Max",
            "Max ÷ median",
            "Max ÷ 75%",
            "Reading"};
}

bool summaryMissesStraggler(const StageProfile& stage)
{
    return std::ranges::any_of(stage.stragglers,
                               [&](Row row) { return stage.stage->tasks.status(row) != TaskStatus::Success; });
}

std::vector<SummaryLine> summaryLines(const Profile& profile, const StageProfile& stage)
{
    const auto findings = profile.findingsOf(stage.stage->key);
    const bool costTime = !stage.stragglers.empty()
        && std::ranges::any_of(findings, [](const Finding& finding) { return finding.severity != Severity::Info; });
    const bool lacksStraggler = summaryMissesStraggler(stage);
    const std::int64_t slowestMs = stage.slowestTaskMs(profile.application->nowMs);
    std::vector<SummaryLine> lines;
    for (const Metric metric : orderedMetrics(stage.summary)) {
        const Percentiles& values = stage.summary.metrics[metric];
        SummaryLine line{metric, {metricInfo(metric).label}, values.max <= 0};
        std::ranges::transform(summaryValues(values), line.cells.begin() + 1, [&](std::int64_t value) {
            return isKnown(value) ? formatLikeSpark(value, metricInfo(metric).unit) : QStringLiteral("unknown");
        });
        line.cells[summaryMaxColumn + 1] = formatRatio(ratio(values.max, values.median));
        line.cells[summaryMaxColumn + 2] = formatRatio(ratio(values.max, values.p75));

        const bool isDuration = metric == Metric::RunTime || metric == Metric::WallTime;
        const bool matters = costTime && isSubstantial(metric, values.max, slowestMs);
        // In a stage of few waves a task is a straggler at a lower ratio, which must not read as healthy.
        const auto reading =
            readingOf(values, stage.stragglers.empty() ? threshold::stragglerRatio : threshold::fewWavesStragglerRatio);
        if (reading && (isDuration || matters))
            line.cells[summaryReadingColumn] = lacksStraggler && *reading < Reading::Skew
                ? "partial"
                : readingWords.at(static_cast<std::size_t>(*reading));
        if (matters && reading != Reading::Healthy)
            line.emphasis = reading == Reading::Uneven ? SummaryLine::Emphasis::Uneven : SummaryLine::Emphasis::Skewed;
        lines.push_back(std::move(line));
    }
    return lines;
}

} // namespace skewscope
