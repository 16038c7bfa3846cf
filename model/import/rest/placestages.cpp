#include "model/import/rest/querygraph.h"

#include <set>

namespace skewscope::rest {
namespace {

/// A sort's sample runs the same operators as the stage that writes its shuffle, which only the exchange names.
constexpr int writersVotes = 1000;

struct Segment {
    bool writesShuffle = false;
    bool readsShuffle = false;
    std::int64_t recordsWritten = unknown;
    std::int64_t roundedRows = unknown;
    /// Shuffles are scheduled in this order: by AQE's numbers, and without AQE inputs first, from left to right.
    std::tuple<unsigned, int, int> order;
    std::vector<int> inputs;
    std::map<int, int> votes; ///< by stage id
};

std::map<int, Segment> segmentsOf(const QueryGraph& graph)
{
    std::vector<int> lastDescendant(graph.nodes.size());
    std::map<int, Segment> segments;
    for (int index = static_cast<int>(graph.nodes.size()) - 1; index >= 0; --index) {
        const QueryGraph::Node& node = graph.nodes[index];
        if (!isKnown(node.segment))
            continue;
        Segment& own = segments[node.segment];
        lastDescendant[index] = index;
        for (const int child : node.children) {
            lastDescendant[index] = std::max(lastDescendant[index], lastDescendant[child]);
            own.readsShuffle |= graph.nodes[child].kind == OperatorKind::Shuffle;
            if (graph.nodes[child].kind == OperatorKind::Shuffle)
                own.inputs.push_back(child);
        }
        if (index == node.segment) {
            own.writesShuffle = node.kind == OperatorKind::Shuffle;
            own.roundedRows = node.printed.roundedRows;
            own.order = {static_cast<unsigned>(node.printed.queryStageId), lastDescendant[index], -index};
        }
        for (const QueryGraph::Metric& metric : node.metrics) {
            if (metric.name == "shuffle records written")
                own.recordsWritten = metric.shown.total;
            if (const int segment = graph.segmentOf(node, metric); metric.shown.stage && isKnown(segment))
                segments[segment].votes[metric.shown.stage->id] += index == segment ? writersVotes : 1;
        }
    }
    return segments;
}

bool couldHaveRun(const Stage& stage, const Segment& segment)
{
    const std::int64_t written = stage.totals[Metric::ShuffleWriteRecords];
    const bool reads = stage.totals[Metric::ShuffleReadRecords] > 0;
    if ((written > 0 && !segment.writesShuffle) || (reads && !segment.readsShuffle))
        return false;
    if (stage.status != StageStatus::Complete)
        return !isKnown(segment.roundedRows); // which a segment has once it is complete
    if (reads != segment.readsShuffle || !segment.writesShuffle)
        return reads == segment.readsShuffle;
    if (isKnown(segment.recordsWritten))
        return written == segment.recordsWritten;
    return isKnown(segment.roundedRows) ? std::abs(written - segment.roundedRows) <= written / 100 : written > 0;
}

/// The first run of each stage that no metric names, in the order in which their last RDDs were made. Under AQE a
/// stage is run again under a new id, but with the same RDDs.
std::map<int, const Stage*> unnamedInOrderOfPlanning(const std::vector<const Stage*>& stages,
                                                     const std::set<int>& namedIds)
{
    std::map<int, const Stage*> byLastRdd;
    for (const Stage* stage : stages) {
        if (stage->ran() && !stage->rdds.empty())
            byLastRdd.try_emplace(stage->rdds.back().id, stage);
    }
    for (const Stage* stage : stages) {
        if (namedIds.contains(stage->key.id) && !stage->rdds.empty())
            byLastRdd.erase(stage->rdds.back().id);
    }
    return byLastRdd;
}

} // namespace

std::map<int, int> placeStagesInPlan(const QueryGraph& graph, const std::vector<const Stage*>& stages,
                                     ShuffleStarts starts)
{
    const std::map<int, Segment> segments = segmentsOf(graph);
    std::map<int, int> stageOfSegment;
    std::set<int> namedStageIds;
    for (const auto& [top, segment] : segments) {
        if (!segment.votes.empty()) {
            const auto winner =
                std::ranges::max_element(segment.votes, {}, [](const auto& vote) { return vote.second; });
            stageOfSegment[top] = winner->first;
            namedStageIds.insert(winner->first);
        }
    }

    // No metric names a stage of one task, or any stage of a running query. Such a stage belongs to a segment whose
    // inputs have run, and which fits what it read and wrote.
    std::set<int> inDoubt; // they have run, but which stage ran which is a guess
    const auto isMatched = [&](int top) { return stageOfSegment.contains(top); };
    const auto writesShuffle = [&](int top) { return segments.at(top).writesShuffle; };
    for (const auto& [lastRdd, stage] : unnamedInOrderOfPlanning(stages, namedStageIds)) {
        std::vector<int> candidates;
        for (const auto& [top, segment] : segments) {
            if (!isMatched(top) && couldHaveRun(*stage, segment) && std::ranges::all_of(segment.inputs, isMatched))
                candidates.push_back(top);
        }
        if (candidates.empty() || (candidates.size() > 1 && !std::ranges::all_of(candidates, writesShuffle)))
            continue;
        const int first = std::ranges::min(candidates, {}, [&](int top) { return segments.at(top).order; });
        stageOfSegment[first] = stage->key.id;
        if (candidates.size() > 1 && starts == ShuffleStarts::Racing
            && isKnown(graph.nodes[first].printed.queryStageId))
            inDoubt.insert(candidates.begin(), candidates.end());
    }
    std::erase_if(stageOfSegment, [&](const auto& match) { return inDoubt.contains(match.first); });
    return stageOfSegment;
}

} // namespace skewscope::rest
