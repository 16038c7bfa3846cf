#include "model/diagnosis/rules/operators/costlystage.h"

#include "model/analysis/warmup.h"
#include "model/core/names.h"
#include "model/plan/lineage.h"

#include <cmath>
#include <unordered_map>

namespace skewscope {
namespace {

std::int64_t measured(const TaskTable& tasks, Metric metric, Row row)
{
    return std::max<std::int64_t>(0, tasks.value(metric, row));
}

std::optional<double> waitingShareOf(const TaskTable& tasks, std::span<const Row> rows)
{
    const auto total = [&](Metric metric) {
        std::int64_t sum = 0;
        for (const Row row : rows)
            sum += measured(tasks, metric, row);
        return sum;
    };
    const std::int64_t cpuNs = total(Metric::CpuTime);
    if (cpuNs == 0)
        return std::nullopt;
    const std::int64_t explainedMs = std::max(cpuNs, total(Metric::ShuffleWriteTime)) / nsPerMs + total(Metric::GcTime)
        + total(Metric::FetchWaitTime);
    return std::max(0.0, 1 - ratioOf(explainedMs, total(Metric::RunTime)));
}

/// The stages that do the same work.
struct RepeatedStage {
    std::int64_t wallMs = 0;
    int missesInARow = 0;
};

} // namespace

SteadyWork::SteadyWork(const Analysis& analysis, const StageAnalysis& facts)
    : m_case(analysis, facts)
    , m_msByRow(m_case.tasks.size())
{
    const TaskTable& tasks = m_case.tasks;
    const bool countsRows =
        m_case.stage.totals[Metric::InputRecords] > 0 || m_case.stage.totals[Metric::ShuffleReadRecords] > 0;
    const auto sizeOf = [&](Row row) {
        return countsRows
            ? measured(tasks, Metric::InputRecords, row) + measured(tasks, Metric::ShuffleReadRecords, row)
            : 1;
    };
    std::vector<Row> rows;
    for (Row row = 0; row < tasks.size(); ++row) {
        if (tasks.status(row) == TaskStatus::Success && sizeOf(row) > 0)
            rows.push_back(row);
    }
    std::ranges::stable_sort(rows, {}, [&](Row row) { return tasks.launchMs[row]; });
    const std::size_t firstWave = std::min<std::size_t>(rows.size(), std::max(1, facts.capacity.count));
    const std::span<const Row> later = std::span(rows).subspan(firstWave);
    m_waitingShare = waitingShareOf(tasks, later.empty() ? rows : later);

    std::vector<double> rates;
    for (const Row row : later)
        rates.push_back(ratioOf(measured(tasks, Metric::RunTime, row), sizeOf(row)));
    std::ranges::nth_element(rates, rates.begin() + std::ssize(rates) / 2);
    // A few late tasks have the machine to themselves, so they are quicker also where nothing had to warm up.
    const std::int64_t longestWarmUpMs = later.size() < firstWave ? longestMeasuredWarmUpMs : threshold::warmUpMs;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const std::int64_t runMs = measured(tasks, Metric::RunTime, rows[i]);
        std::int64_t steadyMs = runMs - assumedWarmUpMs(runMs);
        if (!rates.empty()) {
            const std::int64_t typicalMs = scaled(sizeOf(rows[i]), rates[rates.size() / 2]);
            const std::int64_t warmMs = i < firstWave ? std::max(typicalMs, runMs - longestWarmUpMs) : runMs;
            steadyMs = std::min({runMs, warmMs, scaled(typicalMs, threshold::stragglerRatio)});
        }
        m_msByRow[rows[i]] = steadyMs;
        m_totalMs += steadyMs;
    }
}

Change SteadyWork::without(std::int64_t savedMs, double fewerTasks) const
{
    const double share = std::clamp(ratioOf(savedMs, m_totalMs), 0.0, 1.0);
    const MetricPercentiles& metrics = m_case.facts.summary.metrics;
    const std::int64_t launchMs = scaled(
        std::max<std::int64_t>(0, metrics[Metric::WallTime].median - metrics[Metric::RunTime].median), fewerTasks);
    return m_case.withTaskTimes([&](Row row) {
        return std::max<std::int64_t>(1, m_case.elapsedMs(row) - scaled(m_msByRow[row], share) - launchMs);
    });
}

CostlyStage::CostlyStage(const Analysis& analysis, const StageAnalysis& facts, const OperatorsOf& operatorsOf)
    : analysis(analysis)
    , facts(facts)
    , stage(*facts.stage)
    , m_operatorsOf(operatorsOf)
{
}

std::vector<int> CostlyStage::nodesNamed(std::initializer_list<std::string_view> parts) const
{
    constexpr std::size_t mostExamined = 32;
    std::vector<int> found;
    for (const int node : facts.plan.nodes) {
        const std::string_view name = plan().name(node);
        const std::string_view firstWord = name.substr(0, name.find(' '));
        if (found.size() < mostExamined
            && std::ranges::any_of(parts, [&](std::string_view part) { return contains(firstWord, part); }))
            found.push_back(node);
    }
    return found;
}

std::int64_t CostlyStage::readingMs(int node) const
{
    const QueryOperators& all = operators();
    std::int64_t ms = 0;
    for (const int below : facts.plan.nodes) {
        const Operator& op = all[below];
        if (below <= node || below >= all.reader()[node].subtreeEnd)
            continue;
        if (op.kind == OperatorKind::Scan) {
            ms += costMs(op.rowsOut, cost::passRowNs)
                + (op.ownTimeMs > 0 ? op.ownTimeMs : costMs(op.bytes, cost::parseByteNs));
        } else if (op.kind == OperatorKind::Shuffle) {
            ms += costMs(op.rowsOut, cost::passRowNs + cost::readShuffledRowNs)
                + costMs(op.bytes, cost::readShuffledByteNs) + std::max<std::int64_t>(0, op.metric("fetch wait time"));
        } else if (op.kind == OperatorKind::Sort) {
            ms += std::max<std::int64_t>(0, op.ownTimeMs);
        }
    }
    return ms;
}

void forEachCostlyStage(const Analysis& analysis, const std::function<bool(const CostlyStage&)>& examine)
{
    std::unordered_map<std::uint64_t, RepeatedStage> byShape;
    std::vector<RepeatedStage*> repeatsOfStage(analysis.stages.size());
    for (std::size_t i = 0; i < analysis.stages.size(); ++i) {
        repeatsOfStage[i] = &byShape[analysis.stages[i]->label->shape];
        repeatsOfStage[i]->wallMs += analysis.schedule.stages[i].wallMs;
    }

    std::optional<StagesByQuery> stagesByQuery;
    std::optional<QueryOperators> latest;
    const CostlyStage::OperatorsOf operatorsOf = [&](const StageAnalysis& facts) -> const QueryOperators& {
        if (!stagesByQuery)
            stagesByQuery.emplace(*analysis.application);
        if (!latest || &latest->reader().plan() != facts.plan.plan)
            latest.emplace(*analysis.application, *facts.plan.query, stagesByQuery->of(facts.stage->queryId),
                           facts.plan.plan);
        return *latest;
    };

    constexpr int sampleOneIn = 16;
    constexpr int mostShapes = 2000; // a fault that is repeated on many tables has as many shapes
    const std::int64_t leastMs = std::max(threshold::mentionMs / 2, analysis.busyMs / mostShapes);
    for (std::size_t i = 0; i < analysis.stages.size(); ++i) {
        const StageAnalysis& facts = *analysis.stages[i];
        RepeatedStage& repeats = *repeatsOfStage[i];
        const bool isDue = repeats.missesInARow < sampleOneIn || repeats.missesInARow % sampleOneIn == 0
            || analysis.schedule.stages[i].wallMs >= leastMs;
        if (repeats.wallMs < leastMs || (isDue && facts.stage->status != StageStatus::Complete))
            continue;
        const bool found = isDue && examine(CostlyStage(analysis, facts, operatorsOf));
        repeats.missesInARow = found ? 0 : repeats.missesInARow + 1;
    }
}

void examineCostlyStages(const Analysis& analysis, std::optional<Finding> (*examine)(const CostlyStage&),
                         std::vector<Finding>& candidates)
{
    forEachCostlyStage(analysis, [&](const CostlyStage& costly) {
        std::optional<Finding> finding = examine(costly);
        if (finding)
            candidates.push_back(placedFinding(analysis, costly.facts, std::move(*finding)));
        return finding.has_value();
    });
}

Finding placedFinding(const Analysis& analysis, const StageAnalysis& facts, Finding finding)
{
    finding.level = isKnown(finding.node) ? Level::Operator : Level::Stage;
    for (const auto& entry : finding.change->stages()) {
        if (entry.first != facts.stage->key)
            finding.alsoStages.push_back(entry.first);
    }
    return StageCase(analysis, facts).place(std::move(finding));
}

std::string_view filterCondition(const PlanReader& plan, int filter)
{
    std::string_view text = plan.description(filter);
    text.remove_prefix(std::min(text.find(' '), text.size() - 1) + 1);
    // Comet lists the filter's columns first.
    if (text.starts_with('['))
        text.remove_prefix(std::min(enclosedBy(text, "[").size() + std::string_view("[], ").size(), text.size()));
    return text;
}

FlowStep stageTimeStep(const FindingContext& context)
{
    const Analysis& analysis = *context.profile.analysis;
    std::vector<StageKey> keys{context.finding.stage};
    for (const StageKey key : context.finding.alsoStages) {
        if (analysis.application->findStage(key)->jobId == context.stage->stage->jobId
            || (context.query && analysis.application->findStage(key)->queryId == context.query->id))
            keys.push_back(key);
    }
    StageActivity sum{.heldCoreMs = 0};
    for (const StageKey key : keys) {
        const StageActivity& activity = *analysis.schedule.findStage(key);
        sum.wallMs += activity.wallMs;
        sum.usedCoreMs += activity.usedCoreMs;
        sum.heldCoreMs += std::max<std::int64_t>(0, activity.heldCoreMs);
    }
    const Scope* scope = analysis.scopes.of(*context.stage->stage);
    const std::int64_t wholeMs = std::max(sum.wallMs, scope ? scope->span.durationMs() : analysis.busyMs);
    const QString whole = !scope ? "the run" : (context.query ? "the query" : "the job");
    const QString& line = context.stage->label->callSite;
    const QString busy = formatPercent(std::min(1.0, ratioOf(sum.usedCoreMs, sum.heldCoreMs)));
    return {.question = "Where did the time go?",
            .answer =
                withCapital(stageNames(keys)) + ", " + formatPercent(ratioOf(sum.wallMs, wholeMs)) + " of " + whole,
            .evidence = "That is " + formatDuration(sum.wallMs) + " of its " + formatDuration(wholeMs)
                + (line.isEmpty() ? "" : " at " + line)
                + (sum.heldCoreMs > 0 ? ", with the cores " + busy + " busy." : ".")};
}

QString sourceName(const PlanReader& plan, int node, const QString& otherwise)
{
    const QStringList tables = tablesBelow(plan, node, 3);
    return tables.isEmpty() || tables.size() > 2 ? otherwise : listInWords(tables);
}

QString countInWords(std::int64_t count)
{
    constexpr std::int64_t million = 1'000'000;
    return count < million ? formatCount(count)
                           : formatShortCount(count).replace(" M", " million").replace(" T", " trillion");
}

QString keptInWords(std::int64_t kept, std::int64_t total)
{
    return kept == 0 ? "none" : "1 in " + countInWords(std::llround(ratioOf(total, kept)));
}

} // namespace skewscope
