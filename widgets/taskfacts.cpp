#include "widgets/taskfacts.h"

#include "model/diagnosis/profile.h"

namespace skewscope {

QString statusWord(TaskStatus status)
{
    constexpr std::array words{"running", "succeeded", "failed", "killed", "no end"};
    return words.at(static_cast<std::size_t>(status));
}

std::int64_t valueSoFar(const TaskTable& tasks, Metric metric, Row row, TimeMs nowMs)
{
    const bool isGrowing = metric == Metric::WallTime && tasks.status(row) == TaskStatus::Running;
    return isGrowing ? tasks.elapsedMs(row, nowMs) : tasks.value(metric, row);
}

bool tellsSomething(const StageProfile& stage, Metric metric)
{
    return stage.stage->totals[metric] > 0 || stage.summary.metrics[metric].max > 0;
}

Metric sizeMetricOf(const StageProfile& stage)
{
    const MetricValues& totals = stage.stage->totals;
    // A scan can read a trifle of shuffle data, as Photon's do for their broadcasts.
    if (totals[Metric::ShuffleReadBytes] > std::max<std::int64_t>(0, totals[Metric::InputBytes] / 100))
        return Metric::ShuffleReadBytes;
    // Generated rows, JDBC and some local files report records, but next to no bytes.
    if (totals[Metric::InputRecords] > std::max<std::int64_t>(0, totals[Metric::InputBytes]))
        return Metric::InputRecords;
    // Where tasks report no data, their CPU time is all that tells how much work each had.
    for (const Metric metric : {Metric::InputBytes, Metric::ShuffleWriteBytes, Metric::OutputBytes, Metric::CpuTime}) {
        if (totals[metric] > 0)
            return metric;
    }
    return Metric::ShuffleReadBytes;
}

const StageProfile* longestStageOfQuery(const Profile& profile, std::int64_t queryId)
{
    const StageProfile* longest = nullptr;
    for (const auto& stage : profile.stages) {
        if (stage->stage->queryId == queryId && (!longest || stage->activeMs > longest->activeMs))
            longest = stage.get();
    }
    return longest;
}

} // namespace skewscope
