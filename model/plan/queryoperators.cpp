#include "model/plan/queryoperators.h"

#include "model/core/applicationbuilder.h"
#include "model/core/sorted.h"
#include "model/plan/planindex.h"

#include <unordered_map>

namespace skewscope {
namespace {

using Kind = OperatorKind;
using MetricTotals = std::unordered_map<std::int64_t, std::int64_t>;

/// Nothing for averages, whose sum means nothing, and for types that we do not know.
std::optional<OperatorMetric> namedMetric(std::string_view name, PlanMetricType type)
{
    constexpr std::array units{Unit::Count, Unit::Bytes, Unit::Milliseconds, Unit::Nanoseconds};
    if (type >= PlanMetricType::Average)
        return std::nullopt;
    OperatorMetric metric{.name = name.substr(0, name.find(" total (min, med, max")),
                          .unit = units[static_cast<std::size_t>(type)]};
    // Older metrics are plain sums, with the unit in their name.
    constexpr std::pair<std::string_view, Unit> suffixes[]{{" (ms)", Unit::Milliseconds}, {" (bytes)", Unit::Bytes}};
    for (const auto& [suffix, unit] : suffixes) {
        if (metric.name.ends_with(suffix) && (metric.unit == Unit::Count || metric.unit == unit))
            metric = {.name = metric.name.substr(0, metric.name.size() - suffix.size()), .unit = unit};
    }
    return metric;
}

std::int64_t firstMetricOf(const Operator& op, std::initializer_list<std::string_view> names)
{
    for (const std::string_view name : names) {
        if (const std::int64_t value = op.metric(name); isKnown(value))
            return value;
    }
    return unknown;
}

void readFigures(Operator& op)
{
    op.rowsOut = firstMetricOf(op, {"number of output rows", "output rows", "Number of rows produced"});
    if (!isKnown(op.rowsOut) && op.kind == Kind::Shuffle)
        op.rowsOut = firstMetricOf(op, {"shuffle records written", "records read"});
    op.countsRows = isKnown(op.rowsOut);
    op.bytes =
        firstMetricOf(op, {"size of files read", "written output", "data size", "num uncompressed bytes written"});
    op.spillBytes = firstMetricOf(op, {"spill size", "num bytes spilled to disk due to memory pressure"});

    // Photon, RAPIDS, Comet and Gluten time each operator as a whole.
    op.ownTimeMs = firstMetricOf(op,
                                 {"exclusive time", "op time", "total time (in ms) spent in this operator",
                                  "Total time for joining", "time of scan and filter", "time of batch scan",
                                  "time of filter", "time of project", "time of aggregation"});
    if (isKnown(op.ownTimeMs))
        return;
    // "time to collect" is left out, since it is the wait for the stages below.
    static constexpr std::pair<std::string_view, bool> timers[]{{"scan time", false},
                                                                {"sort time", false},
                                                                {"shuffle write time", false},
                                                                {"fetch wait time", false},
                                                                {"time to build", false},
                                                                {"time to broadcast", false},
                                                                {"task commit time", false},
                                                                {"job commit time", false},
                                                                {"JDBC query execution time", false},
                                                                {"time to commit changes", false},
                                                                {"time to build hash map", true},
                                                                {"time in aggregation build", true},
                                                                {"time to run Python workers", true},
                                                                {"time to update", true}};
    for (const auto& [name, includesInput] : timers) {
        if (const std::int64_t ms = op.metric(name); isKnown(ms)) {
            op.ownTimeMs = plausibleTotal(std::max<std::int64_t>(op.ownTimeMs, 0) + ms);
            op.timeIncludesInput = op.timeIncludesInput || includesInput;
        }
    }
}

/// A cache's operators keep their accumulators from query to query. Takes off what earlier queries put into them.
void subtractEarlierQueries(const Application& application, const Stage& first, std::vector<std::int64_t> ids,
                            MetricTotals& totals)
{
    auto earlier = std::ranges::lower_bound(application.stages, first.key, {}, &Stage::key);
    while (!ids.empty() && earlier != application.stages.begin()) {
        const Stage& stage = **--earlier;
        if (stage.accumulables.empty() || stage.queryId == first.queryId)
            continue;
        std::erase_if(ids, [&](std::int64_t id) {
            const std::optional<std::int64_t> before = findAccumulable(stage.accumulables, id);
            if (before && isKnown(*before) && *before <= totals[id])
                totals[id] -= *before;
            return before || stage.accumulables.back().id < id; // ids ascend, so the cache did not exist yet
        });
    }
}

std::vector<const Stage*> stagesThatRan(const Application& application, std::int64_t queryId)
{
    std::vector<const Stage*> stages;
    for (const auto& stage : application.stages) {
        if (stage->queryId == queryId && stage->ran())
            stages.push_back(stage.get());
    }
    return stages;
}

} // namespace

std::int64_t Operator::metric(std::string_view name) const
{
    const auto found = std::ranges::find(metrics, name, &OperatorMetric::name);
    return found == metrics.end() ? unknown : found->amount();
}

StagesByQuery::StagesByQuery(const Application& application)
{
    for (const auto& stage : application.stages) {
        if (isKnown(stage->queryId) && stage->ran())
            m_stages.push_back(stage.get());
    }
    if (!std::ranges::is_sorted(m_stages, {}, &Stage::queryId))
        std::ranges::stable_sort(m_stages, {}, &Stage::queryId);
}

std::span<const Stage* const> StagesByQuery::of(std::int64_t queryId) const
{
    return equalRange(m_stages, queryId, &Stage::queryId);
}

QueryOperators::QueryOperators(const Application& application, const Query& query)
    : QueryOperators(application, query, stagesThatRan(application, query.id))
{
}

QueryOperators::QueryOperators(const Application& application, const Query& query, std::span<const Stage* const> stages,
                               const Plan* plan)
    : m_reader(plan ? *plan : query.plan, application.text)
    , m_operators(m_reader.plan().nodes.size())
{
    for (int node = 0; node < size(); ++node) {
        Operator& op = m_operators[node];
        op.kind = m_reader.kind(node);
        const int parent = m_reader[node].parent;
        if (!isKnown(parent))
            continue;
        const Operator& above = m_operators[parent];
        op.isCached = above.isCached || (above.kind == Kind::CacheScan && !contains(m_reader.name(node), "Subquery"));
        const bool endsGroup = m_reader.name(node).starts_with("Input") || op.kind == Kind::Broadcast
            || op.kind == Kind::Shuffle || above.kind == Kind::CacheScan;
        if (!endsGroup)
            op.fusedInto = m_reader.name(parent).starts_with("WholeStageCodegen") ? parent : above.fusedInto;
    }
    readMetrics(application, query, stages);
    placeStages(application, query, stages);
    linkRepeats();
    for (int node = size() - 1; node >= 0; --node)
        countRows(node);
}

void QueryOperators::readMetrics(const Application& application, const Query& query,
                                 std::span<const Stage* const> stages)
{
    // A stage logs each accumulator's running total, which includes the stages before it.
    MetricTotals ofTasks;
    for (const Stage* stage : stages) {
        for (const Accumulable& total : stage->accumulables) {
            if (isKnown(total.value))
                ofTasks[total.id] = std::max(ofTasks[total.id], total.value);
        }
    }
    MetricTotals ofDriver;
    for (const Accumulable& update : query.driverUpdates)
        ofDriver[update.id] = std::min(ofDriver[update.id] + update.value, totalLimit - 1);

    const Plan& plan = m_reader.plan();
    std::vector<std::int64_t> cachedIds;
    for (int node = 0; node < size(); ++node) {
        for (const PlanMetric& metric : plan.metricsOf(node)) {
            if (m_operators[node].isCached && ofTasks.contains(plan.accumulatorId(metric)))
                cachedIds.push_back(plan.accumulatorId(metric));
        }
    }
    std::ranges::sort(cachedIds);
    eraseRepeats(cachedIds);
    // Over REST the ids are made up for each query.
    if (!cachedIds.empty() && application.info.knowsRuntimeSettings)
        subtractEarlierQueries(application, *stages.front(), std::move(cachedIds), ofTasks);
    ofTasks.merge(ofDriver);

    for (int node = 0; node < size(); ++node) {
        Operator& op = m_operators[node];
        for (const PlanMetric& metric : plan.metricsOf(node)) {
            const auto total = ofTasks.find(plan.accumulatorId(metric));
            if (total == ofTasks.end() || !isKnown(total->second))
                continue;
            if (std::optional<OperatorMetric> named = namedMetric(application.text.view(metric.name), metric.type)) {
                named->value = total->second;
                op.metrics.push_back(*named);
            }
        }
        readFigures(op);
    }
}

void QueryOperators::placeStages(const Application& application, const Query& query,
                                 std::span<const Stage* const> stages)
{
    if (stages.empty())
        return;
    PlanIndex index(application, std::shared_ptr<const Query>(std::shared_ptr<const Query>(), &query));
    for (const Stage* stage : stages) {
        const StagePlan part = index.place(*stage);
        if (part.plan != &m_reader.plan())
            continue;
        for (const int node : part.nodes) {
            Operator& op = m_operators[node];
            const bool isRead = node != part.nodes.front() && (op.kind == Kind::Shuffle || op.kind == Kind::Broadcast);
            (isRead ? op.readers : op.stages).push_back(stage->key);
        }
    }
}

/// Spark prints what it reuses again, with the same accumulators. Stages are placed in only one of the copies.
void QueryOperators::linkRepeats()
{
    const Plan& plan = m_reader.plan();
    std::unordered_map<std::int64_t, int> firstNodeOfMetric;
    for (int node = 0; node < size(); ++node) {
        if (plan.nodes[node].metricCount == 0 || !isKnown(plan.accumulatorId(plan.metricsOf(node).front())))
            continue;
        const int first =
            firstNodeOfMetric.try_emplace(plan.accumulatorId(plan.metricsOf(node).front()), node).first->second;
        const int length = plan.nodes[node].subtreeEnd - node;
        if (first == node || plan.nodes[first].subtreeEnd - first != length)
            continue;
        for (int offset = 0; offset < length; ++offset) {
            Operator& copy = m_operators[node + offset];
            const int earlier = m_operators[first + offset].repeats;
            copy.repeats = isKnown(earlier) ? earlier : first + offset;
            std::vector<StageKey>& stages = m_operators[copy.repeats].stages;
            stages.insert(stages.end(), copy.stages.begin(), copy.stages.end());
        }
        node += length - 1;
    }
    for (Operator& op : m_operators) {
        if (isKnown(op.repeats))
            op.stages = m_operators[op.repeats].stages;
    }
}

std::vector<int> QueryOperators::inputsOf(int node) const
{
    std::vector<int> inputs = m_reader.plan().childrenOf(node);
    std::erase_if(inputs, [this](int child) { return contains(m_reader.name(child), "Subquery"); });
    return inputs;
}

/// The node's inputs have been counted.
void QueryOperators::countRows(int node)
{
    Operator& op = m_operators[node];
    const std::vector<int> inputs = inputsOf(node);
    if (inputs.empty()
        || !std::ranges::all_of(inputs, [this](int input) { return isKnown(m_operators[input].rowsOut); }))
        return;
    op.rowsIn = 0;
    for (const int input : inputs)
        op.rowsIn = std::min(op.rowsIn + m_operators[input].rowsOut, totalLimit - 1);
    if (isKnown(op.rowsOut))
        return;
    constexpr std::array passesRows{Kind::Wrapper, Kind::Shuffle, Kind::ShuffleRead, Kind::Broadcast, Kind::Project,
                                    Kind::Sort,    Kind::Window,  Kind::Union,       Kind::Coalesce};
    // Spark leaves out a counter that no task raised. A node's group or input shows that its stage has reported.
    const bool putOutNone = isKnown(m_reader.accumulatorId(node, "number of output rows")) && op.kind != Kind::Wrapper
        && isKnown(op.fusedInto) && !m_operators[op.fusedInto].metrics.empty();
    if (std::ranges::count(passesRows, op.kind) > 0)
        op.rowsOut = op.rowsIn;
    else if (putOutNone)
        op.rowsOut = 0;
}

TimeSpan querySpan(const Application& application, const Query& query, std::span<const Stage* const> stages)
{
    TimeSpan span{isKnown(query.startMs) ? query.startMs : application.nowMs, query.endMs};
    for (const Stage* stage : stages) {
        const TimeSpan ran = stage->span(application.nowMs);
        span.startMs = isKnown(query.startMs) ? span.startMs : std::min(span.startMs, ran.startMs);
        span.endMs = isKnown(query.endMs) ? span.endMs : std::max(span.endMs, ran.endMs);
    }
    if (!isKnown(query.endMs) && !application.info.completed)
        span.endMs = application.nowMs;
    return {span.startMs, std::max(span.startMs, span.endMs)};
}

} // namespace skewscope
