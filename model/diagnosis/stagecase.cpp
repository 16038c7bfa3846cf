#include "model/diagnosis/stagecase.h"

#include "model/diagnosis/thresholds.h"

#include <cmath>

namespace skewscope {
namespace {

Volume volumeOf(const TaskTable& tasks, Metric bytes, Metric records, Row row)
{
    return {std::max<std::int64_t>(0, tasks.value(bytes, row)), std::max<std::int64_t>(0, tasks.value(records, row))};
}

} // namespace

StageCase::StageCase(const Analysis& analysis, const StageAnalysis& facts)
    : analysis(analysis)
    , application(*analysis.application)
    , graph(analysis.graph)
    , facts(facts)
    , stage(*facts.stage)
    , tasks(stage.tasks)
    , capacity(facts.capacity)
    , settings(application, facts.plan.query.get())
    , plan(facts.plan.plan ? std::optional(PlanReader(*facts.plan.plan, application.text)) : std::nullopt)
{
}

Volume StageCase::shuffleRead(Row row) const
{
    return volumeOf(tasks, Metric::ShuffleReadBytes, Metric::ShuffleReadRecords, row);
}

Volume StageCase::inputRead(Row row) const
{
    return volumeOf(tasks, Metric::InputBytes, Metric::InputRecords, row);
}

bool StageCase::hadData(Row row) const
{
    if (stage.totals[Metric::ShuffleReadRecords] > 0 || stage.totals[Metric::InputRecords] > 0)
        return tasks.value(Metric::ShuffleReadRecords, row) > 0 || tasks.value(Metric::InputRecords, row) > 0;
    if (stage.totals[Metric::ShuffleReadBytes] > 0 || stage.totals[Metric::InputBytes] > 0)
        return tasks.value(Metric::ShuffleReadBytes, row) > 0 || tasks.value(Metric::InputBytes, row) > 0;
    return true;
}

std::vector<const Stage*> StageCase::attempts() const
{
    constexpr std::size_t mostEarlier = 50;
    const auto all = attemptsOf(application, stage.key.id);
    std::vector<const Stage*> attempts;
    for (const auto& attempt : all.first(std::min(all.size() - 1, mostEarlier)))
        attempts.push_back(attempt.get());
    attempts.push_back(all.back().get());
    std::erase_if(attempts, [](const Stage* attempt) { return !attempt->ran(); });
    return attempts.empty() ? std::vector{&stage} : attempts;
}

std::optional<MapOutput> StageCase::mapOutputOf(int exchange) const
{
    return graph.outputWithMetric(stage, plan->accumulatorId(exchange, "data size"));
}

std::optional<Volume> StageCase::shuffledVolume() const
{
    return graph.inputOf(stage, facts.plan);
}

int StageCase::findNode(OperatorKind kind) const
{
    return plan ? findOperator(*plan, facts.plan.nodes, kind) : unknown;
}

bool StageCase::readsRepartition() const
{
    const std::vector<int>& exchanges = facts.plan.readExchanges;
    return !exchanges.empty() && plan->shuffle(exchanges.front()).origin == ShuffleInfo::Origin::Repartition;
}

bool StageCase::readsCache() const
{
    return isKnown(findNode(OperatorKind::CacheScan)) && !isKnown(findNode(OperatorKind::Scan));
}

bool StageCase::runsPython() const
{
    return facts.runsPython;
}

bool StageCase::isStreaming() const
{
    const Job* job = application.findJob(stage.jobId);
    return job && isKnown(job->streamingBatchId);
}

bool StageCase::isAdaptive() const
{
    return plan && isAdaptivePlan(*plan, facts.plan.nodes.back());
}

std::optional<std::int64_t> StageCase::mergeTargetBytes() const
{
    const int read = findNode(OperatorKind::ShuffleRead);
    if (!isKnown(read) || !contains(plan->description(read), "coalesced") || facts.plan.readExchanges.empty())
        return std::nullopt;
    std::int64_t targetBytes = settings.advisoryBytes();
    if (settings.flag("spark.sql.adaptive.coalescePartitions.parallelismFirst", true)) {
        const std::int64_t totalBytes = stage.isRunning() ? shuffledVolume().value_or(Volume()).bytes : 0;
        const double parallelism = settings.number("spark.sql.adaptive.coalescePartitions.minPartitionNum",
                                                   settings.number("spark.default.parallelism", capacity.count));
        targetBytes = std::min(
            targetBytes,
            scaled(std::max(totalBytes, stage.totals[Metric::ShuffleReadBytes]), 1 / std::max(1.0, parallelism)));
    }
    return std::max(targetBytes, mebibyte);
}

std::int64_t StageCase::totalWithout(const std::vector<Row>& stragglers, Metric metric) const
{
    std::int64_t total = stage.totals[metric];
    for (const Row row : stragglers)
        total -= std::max<std::int64_t>(0, tasks.value(metric, row));
    return std::max<std::int64_t>(0, total);
}

std::int64_t StageCase::durationWithoutMs(const std::vector<Row>& stragglers) const
{
    const std::int64_t taskMs = totalWithout(stragglers, Metric::RunTime)
        + totalWithout(stragglers, Metric::DeserializeTime) + totalWithout(stragglers, Metric::SchedulerDelay);
    return std::min(stage.span(application.nowMs).durationMs(), taskMs / std::clamp(stage.numTasks, 1, capacity.count));
}

std::optional<IdleTail> StageCase::idleTail(const std::vector<Row>& rows, std::int64_t heldMs) const
{
    TimeMs lastEndMs = 0;
    for (const Row row : rows)
        lastEndMs = std::max(lastEndMs, endMs(row));
    IdleTail tail{{lastEndMs - heldMs, lastEndMs}};
    constexpr int stageShareOneIn = 20;
    if (heldMs < threshold::stragglerExcessMs || heldMs < stage.span(application.nowMs).durationMs() / stageShareOneIn)
        return std::nullopt;
    if (!isKnown(capacity.cores))
        return tail;

    std::int64_t busyMs = 0;
    for (const Row row : rows)
        busyMs += std::max<std::int64_t>(0, endMs(row) - std::max(tail.span.startMs, tasks.launchMs[row]));
    const double busyCores = ratioOf(busyMs, heldMs) * capacity.coresPerTask + graph.coresUsedBeside(stage, tail.span);
    tail.totalCores = capacity.cores;
    tail.idleCores = tail.totalCores - static_cast<int>(std::lround(busyCores));
    return 2 * tail.idleCores >= tail.totalCores ? std::optional(tail) : std::nullopt;
}

Change StageCase::withTaskTimes(const std::function<std::int64_t(Row)>& curedMs) const
{
    std::vector<std::int64_t> msByRow(tasks.size());
    for (Row row = 0; row < tasks.size(); ++row)
        msByRow[row] = curedMs(row);
    Change change;
    change.setTaskTimes(stage.key, std::move(msByRow));
    return change;
}

Finding StageCase::place(Finding finding) const
{
    finding.stage = stage.key;
    finding.queryId = stage.queryId;
    finding.span = stage.span(application.nowMs);
    finding.repeatKey = facts.label->shape + (plan ? 0 : static_cast<std::uint64_t>(stage.name));
    return finding;
}

} // namespace skewscope
