#include "model/import/rest/recorder.h"

#include "model/import/rest/querygraph.h"

#include <set>

namespace skewscope::rest {
namespace {

/// Unfolding reused exchanges can multiply a plan's size, and a graph with a cycle would never end.
constexpr std::size_t maxUnfolding = 50;
/// A stage is placed by the metrics that it updated, so each segment gets one that is sure to be there.
constexpr std::string_view markerName = "stage";

PlanNode planNodeOf(const QueryGraph::Node& node, Plan& plan, ApplicationBuilder& builder)
{
    const auto intern = [&](const QString& text, TextKind kind) { return builder.intern(text.toStdString(), kind); };
    const TextId name = builder.intern(node.name, TextKind::Plan);
    const PlanNode result{
        .name = name,
        .description = node.printed.description.isEmpty() ? name : intern(node.printed.description, TextKind::Plan),
        .location = intern(node.printed.location, TextKind::Path),
        .readSchema = intern(node.printed.readSchema, TextKind::Plan),
        .firstMetric = static_cast<int>(plan.metrics.size()),
        .metricCount = static_cast<int>(node.metrics.size()),
    };
    for (const QueryGraph::Metric& metric : node.metrics)
        plan.metrics.push_back({metric.accumulatorId, builder.intern(metric.name, TextKind::Label), metric.shown.type});
    return result;
}

Plan unfold(const QueryGraph& graph, ApplicationBuilder& builder)
{
    Plan plan;
    std::vector<PlanNode>& nodes = plan.nodes.edit();
    std::vector<std::pair<int, int>> pending{{0, unknown}}; // a graph node, and its parent in the plan
    while (!pending.empty()) {
        if (plan.nodes.size() > maxUnfolding * graph.nodes.size())
            return {};
        const auto [index, parent] = pending.back();
        pending.pop_back();
        const QueryGraph::Node& node = graph.nodes[index];
        for (std::size_t child = node.children.size(); child-- > 0;)
            pending.emplace_back(node.children[child], static_cast<int>(plan.nodes.size()));
        nodes.push_back(planNodeOf(node, plan, builder));
        nodes.back().parent = parent;
        nodes.back().subtreeEnd = static_cast<int>(nodes.size());
    }
    for (auto node = nodes.rbegin(); node != nodes.rend() && isKnown(node->parent); ++node)
        nodes[node->parent].subtreeEnd = std::max(nodes[node->parent].subtreeEnd, node->subtreeEnd);
    return plan;
}

bool isUpdatedByDriver(const QueryGraph::Node& node, const QueryGraph::Metric& metric)
{
    // A log has one "partition data size" for each partition; their total would pass for a single one.
    return node.kind == OperatorKind::Broadcast
        || (node.kind == OperatorKind::ShuffleRead && metric.shown.type == PlanMetricType::Sum);
}

/// A rerun, or a sort's sample, starts from the same RDD as the stage that was matched, and gets its markers.
void markTwins(const std::vector<const Stage*>& stages, std::map<int, std::vector<Accumulable>>& markersOfStage)
{
    std::map<int, std::set<int>> matchedByFirstRdd;
    for (const Stage* stage : stages) {
        if (!stage->rdds.empty() && markersOfStage.contains(stage->key.id))
            matchedByFirstRdd[stage->rdds.front().id].insert(stage->key.id);
    }
    for (const Stage* stage : stages) {
        if (stage->rdds.empty() || !stage->ran())
            continue;
        if (const std::set<int>& twins = matchedByFirstRdd[stage->rdds.front().id]; twins.size() == 1)
            markersOfStage.try_emplace(stage->key.id, markersOfStage.at(*twins.begin()));
    }
}

} // namespace

void rebuildPlan(const QueryReply& reply, const std::vector<StageKey>& keys, ApplicationBuilder& builder)
{
    QueryGraph graph(reply);
    if (graph.nodes.empty())
        return;
    std::vector<const Stage*> stages;
    stages.reserve(keys.size());
    for (const StageKey key : keys)
        stages.push_back(builder.findStage(key));
    const bool isSpark3 = builder.text().view(builder.info().sparkVersion).starts_with("3.");
    const std::map<int, int> stageOfSegment =
        placeStagesInPlan(graph, stages, isSpark3 ? ShuffleStarts::InOrder : ShuffleStarts::Racing);
    std::map<int, std::vector<Accumulable>> totalsOfStage;
    for (const auto& [top, stageId] : stageOfSegment)
        totalsOfStage[stageId].push_back({graph.addMetric(top, markerName, {}), stageId});
    markTwins(stages, totalsOfStage);
    // A shuffle's writer is found by this metric, which it has in a log, even where its value is not told.
    for (const auto& [top, stageId] : stageOfSegment) {
        const QueryGraph::Node& node = graph.nodes[top];
        if (node.kind == OperatorKind::Shuffle
            && std::ranges::count(node.metrics, "data size", &QueryGraph::Metric::name) == 0)
            totalsOfStage[stageId].push_back({graph.addMetric(top, "data size", {}), unknown});
    }

    Query& query = builder.query(reply.id);
    query.plan = unfold(graph, builder);
    query.driverUpdates = {};
    for (const QueryGraph::Node& node : graph.nodes) {
        for (const QueryGraph::Metric& metric : node.metrics) {
            const Accumulable total{metric.accumulatorId, metric.shown.total};
            const auto stageId = stageOfSegment.find(graph.segmentOf(node, metric));
            if (!isKnown(total.value))
                continue;
            if (isUpdatedByDriver(node, metric))
                query.driverUpdates.push_back(total);
            else if (stageId != stageOfSegment.end())
                totalsOfStage[stageId->second].push_back(total);
        }
    }

    for (const StageKey key : keys) {
        std::vector<Accumulable>& totals = totalsOfStage[key.id];
        std::ranges::sort(totals, {}, &Accumulable::id);
        if (builder.findStage(key)->accumulables != totals)
            builder.stage(key).accumulables = totals;
    }
}

} // namespace skewscope::rest
