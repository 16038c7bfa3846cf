#include "model/report/graph/plangraph.h"

#include "model/analysis/volume.h"
#include "model/report/graph/graphlayout.h"
#include "model/report/graph/queryplan.h"

namespace skewscope {
namespace {

using Box = PlanGraph::Box;
using OpKind = OperatorKind;

/// With this limit on what is cheap, every branch folds, whatever it cost.
constexpr double anyShare = 1000;

/// Folds a plan once. The larger the share of task time that counts as cheap, the more is folded.
class PlanFolder {
public:
    PlanFolder(const QueryPlan& plan, const std::set<int>& opened, double cheapShare)
        : m_plan(plan)
        , m_operators(plan.operators())
        , m_reader(m_operators.reader())
        , m_cheapShare(cheapShare)
        , m_isKept(m_operators.size())
        , m_keptBefore(m_operators.size() + 1)
        , m_subtreeShares(m_operators.size())
        , m_consumerKinds(m_operators.size(), OpKind::Wrapper)
    {
        std::set<StageKey> counted;
        for (int node = 0; node < m_operators.size(); ++node) {
            const Operator& op = m_operators[node];
            m_isKept[node] = (opened.contains(node) || plan.marks().contains(node)) && !plan.isCopy(node);
            m_keptBefore[node + 1] = m_keptBefore[node] + (m_isKept[node] ? 1 : 0);
            m_graph.mostRows = std::max(m_graph.mostRows, op.rowsOut);
            for (const StageKey stage : op.stages) {
                if (!plan.isCopy(node) && counted.insert(stage).second)
                    m_subtreeShares[node] += plan.shareOf(plan.taskMs(stage));
            }
            if (const int parent = m_reader[node].parent; isKnown(parent)) {
                const OpKind above = m_operators[parent].kind;
                m_consumerKinds[node] =
                    above == OpKind::Wrapper || above == OpKind::Project ? m_consumerKinds[parent] : above;
            }
        }
        for (int node = m_operators.size() - 1; node > 0; --node) {
            if (isKnown(m_reader[node].parent))
                m_subtreeShares[m_reader[node].parent] += m_subtreeShares[node];
        }
    }

    /// Gives up, with an empty graph, once it has more boxes than this that are not beside another.
    PlanGraph fold(int mostBoxes = std::numeric_limits<int>::max())
    {
        m_graph.boxOf.assign(m_operators.size(), unknown);
        if (m_operators.size() > 0)
            m_waiting.push_back({{0}, unknown, false, false});
        while (!m_waiting.empty()) {
            const Input input = std::move(m_waiting.back());
            m_waiting.pop_back();
            if (!input.isBeside && --mostBoxes < 0)
                return {};
            addBox(input);
        }
        assignTheRest();
        markSurplus();
        return std::move(m_graph);
    }

private:
    struct Input {
        std::vector<int> tops; ///< one child of the consumer's operator, or several that share a box
        int consumer;
        bool isCheap;
        bool isBeside;
    };

    /// The way from a node down through the operators that get no box.
    struct Path {
        int node = 0;           ///< the first that gets a box
        int exchange = unknown; ///< the last on the way
    };

    bool isExchange(int node) const
    {
        return m_operators[node].kind == OpKind::Shuffle || m_operators[node].kind == OpKind::Broadcast;
    }

    bool keepsAnyBelow(int node) const { return m_keptBefore[m_reader[node].subtreeEnd] > m_keptBefore[node]; }
    double stageShare(int node) const { return m_plan.shareOf(m_operators[node].stages); }

    bool isCostly(int node) const
    {
        const Operator& op = m_operators[node];
        // The spill of a sort for a join is told by the join.
        return (op.spillBytes > 0 && op.kind != OpKind::Sort) || m_plan.ownShare(node) >= 0.1;
    }

    bool changesManyRows(int node) const
    {
        const Operator& op = m_operators[node];
        const double factor = m_plan.rowFactor(node).value_or(1);
        return (factor >= 2 || factor <= 0.05) && std::max(op.rowsIn, op.rowsOut) >= m_graph.mostRows / 20;
    }

    bool isNoise(int node) const
    {
        const Operator& op = m_operators[node];
        if (m_isKept[node] || m_plan.isCopy(node) || m_operators.inputsOf(node).size() != 1 || isCostly(node))
            return false;
        const bool isTight = m_cheapShare > 0;
        switch (op.kind) {
        case OpKind::Wrapper:
        case OpKind::Project:
        case OpKind::ShuffleRead:
        case OpKind::Broadcast:
            return true;
        case OpKind::Shuffle: // but those that the user asked for
            return m_reader.shuffle(node).origin < ShuffleInfo::Origin::Repartition;
        case OpKind::Sort: // likewise
            return std::ranges::count(std::array{OpKind::ShuffleJoin, OpKind::Window, OpKind::Aggregate,
                                                 OpKind::GroupedMap, OpKind::Other},
                                      m_consumerKinds[node])
                > 0;
        case OpKind::Filter:
            return m_plan.rowFactor(node).value_or(isTight ? 1 : 0) >= 0.98 || (isTight && readsScan(node));
        case OpKind::Aggregate:
            return isTight && m_reader.grouping(node).isPartial;
        case OpKind::Write: // WriteFiles, below its command
            return m_consumerKinds[node] == OpKind::Write;
        default:
            return m_reader.name(node).ends_with("ResultStage"); // Photon's
        }
    }

    bool readsScan(int node) const
    {
        const int below = firstBelow(m_reader, node + 1, {OpKind::Wrapper});
        return isKnown(below) && m_operators[below].kind == OpKind::Scan;
    }

    Path follow(int top) const
    {
        for (Path path{top};; path.node = m_operators.inputsOf(path.node).front()) {
            path.exchange = isExchange(path.node) ? path.node : path.exchange;
            if (!isNoise(path.node))
                return path;
        }
    }

    /// An input that runs in its consumer's stage gets a part of that stage's time, by its rows.
    double shareOfInput(int top, int consumer) const
    {
        const Path path = follow(top);
        const std::int64_t rowsIn = m_operators[consumer].rowsIn;
        const double part = isKnown(path.exchange) || isSubquery(m_reader, top) ? 0
            : rowsIn > 0 ? ratioOf(m_operators[top].rowsOut, rowsIn)
                         : 1;
        return m_subtreeShares[top] + part * stageShare(consumer);
    }

    bool isHandedOver(int top) const
    {
        const int exchange = follow(top).exchange;
        return isKnown(exchange) && m_operators[exchange].kind == OpKind::Broadcast;
    }

    int mainInput(int node) const
    {
        const std::vector<int> inputs = m_operators.inputsOf(node);
        if (inputs.size() < 2)
            return inputs.empty() ? unknown : inputs.front();
        return std::ranges::max(inputs, {}, [&](int top) {
            return std::tuple(m_cheapShare == anyShare && keepsAnyBelow(top), !isHandedOver(top),
                              shareOfInput(top, node));
        });
    }

    bool isCheap(int top, int consumer, double cheapShare) const
    {
        constexpr double cheapBroadcastShare = 0.05;
        return !keepsAnyBelow(top)
            && shareOfInput(top, consumer)
            < (isHandedOver(top) ? std::max(cheapShare, cheapBroadcastShare) : cheapShare);
    }

    /// Whether an operator can vanish in a chain, and its further inputs with it.
    bool isPlain(int node) const
    {
        const int main = mainInput(node);
        if (m_cheapShare == 0 || m_isKept[node] || m_plan.isCopy(node) || node == m_plan.focus() || !isKnown(main)
            || isCostly(node) || (changesManyRows(node) && stageShare(node) >= m_cheapShare))
            return false;
        return std::ranges::all_of(m_reader.plan().childrenOf(node), [&](int top) {
            return top == main
                || isCheap(top, node, m_cheapShare == anyShare ? anyShare : std::min(m_cheapShare, 0.05));
        });
    }

    /// The plain operators from this one up toward the tables. It leaves only cheap stages.
    std::vector<int> chainFrom(int node) const
    {
        std::vector<int> chain;
        while (isPlain(node)) {
            chain.push_back(node);
            const int top = mainInput(node);
            const Path next = follow(top);
            const bool hidesKept = m_keptBefore[m_reader[top].subtreeEnd] - m_keptBefore[top]
                > m_keptBefore[m_reader[next.node].subtreeEnd] - m_keptBefore[next.node];
            if (hidesKept
                || (isKnown(next.exchange) && std::max(stageShare(node), stageShare(next.node)) >= m_cheapShare))
                break;
            node = next.node;
        }
        return chain;
    }

    void addBox(const Input& input)
    {
        constexpr std::size_t mostOpenedAtOnce = 12;
        const int top = input.tops.front();
        const Path path = follow(top);
        const auto index = static_cast<int>(m_graph.boxes.size());
        Box box{.node = path.node, .exchange = path.exchange, .consumer = input.consumer, .isBeside = input.isBeside};
        measureEdge(box, top);
        // What follows an exchange is the consumer's work.
        const int ownTop = isKnown(path.exchange) && isKnown(input.consumer) ? path.exchange : top;
        m_graph.boxOf[ownTop] = index;

        std::vector<int> run{path.node};
        if (input.tops.size() > 1) {
            box.kind = Box::Kind::Inputs;
            box.rows = box.bytes = unknown;
            for (const int each : input.tops) {
                m_graph.boxOf[each] = index;
                box.share += m_subtreeShares[each];
                box.folded.push_back(follow(each).node);
            }
            box.foldedCount = static_cast<int>(input.tops.size());
            box.folded.resize(std::min(box.folded.size(), mostOpenedAtOnce));
        } else if (m_plan.isCopy(path.node)) {
            box.kind = Box::Kind::Reused;
        } else if (input.isCheap) {
            box.kind = Box::Kind::Branch;
            box.share = m_subtreeShares[top];
            for (int node = path.node; node < m_reader[path.node].subtreeEnd && box.folded.size() < mostOpenedAtOnce;
                 ++node) {
                if (!m_plan.isCopy(node) && !isNoise(node))
                    box.folded.push_back(node);
            }
        } else if (std::vector<int> chain = isKnown(input.consumer) ? chainFrom(path.node) : run; chain.size() > 1) {
            box.kind = Box::Kind::Chain;
            box.folded = run = std::move(chain);
        }
        placeInFrame(box, run);
        m_graph.boxes.push_back(box);
        if (box.kind == Box::Kind::Chain)
            m_waiting.push_back({{mainInput(run.back())}, index, false, false});
        else if (box.kind == Box::Kind::Operator)
            queueInputs(path.node, index);
        if (box.kind == Box::Kind::Chain || box.kind == Box::Kind::Operator)
            queueSubqueries(top, path.node, index);
    }

    void measureEdge(Box& box, int top) const
    {
        int last = isKnown(box.exchange) ? box.exchange : top;
        while (last < box.node && !isKnown(m_operators[last].rowsOut)
               && (m_operators[last].kind == OpKind::Write || m_operators[last].kind == OpKind::Wrapper))
            ++last; // past WriteFiles, which puts out no rows
        box.rows = isKnown(m_operators[last].rowsIn) && isExchange(last) ? m_operators[last].rowsIn
                                                                         : m_operators[last].rowsOut;
        if (!isKnown(box.exchange))
            return;
        const std::int64_t written = m_operators[last].metric("shuffle bytes written");
        box.bytes = isKnown(written) ? written : m_operators[last].bytes;
    }

    void placeInFrame(Box& box, const std::vector<int>& run)
    {
        const bool isWhole = box.kind == Box::Kind::Operator || box.kind == Box::Kind::Chain;
        const std::vector<StageKey>& stages = m_operators[box.node].stages;
        bool isNew = !isKnown(box.consumer);
        if (!isNew) {
            box.frame = m_graph.boxes[box.consumer].frame;
            const std::vector<StageKey>& others = m_graph.frames[box.frame].stages;
            const bool isOtherStage =
                !stages.empty() && !others.empty() && std::ranges::find_first_of(stages, others) == stages.end();
            isNew = !box.isBeside && (isKnown(box.exchange) || isOtherStage);
        }
        if (isNew) {
            box.frame = static_cast<int>(m_graph.frames.size());
            m_graph.frames.emplace_back();
        }
        if (!isWhole)
            return;
        std::vector<StageKey>& all = m_graph.frames[box.frame].stages;
        for (const int node : run)
            all.insert(all.end(), m_operators[node].stages.begin(), m_operators[node].stages.end());
        std::ranges::sort(all);
        all.erase(std::unique(all.begin(), all.end()), all.end());
    }

    void queueInputs(int node, int box)
    {
        constexpr std::size_t mostSideBySide = 3;
        const std::vector<int> tops = m_operators.inputsOf(node);
        const int main = mainInput(node);
        std::vector<Input> inputs;
        std::vector<int> rest;
        for (const int top : tops) {
            const bool cheap = top != main && isCheap(top, node, m_cheapShare);
            if (cheap && tops.size() > mostSideBySide)
                rest.push_back(top);
            else
                inputs.push_back({{top}, box, cheap, false});
        }
        if (!rest.empty())
            inputs.push_back({rest, box, true, false});
        const auto small = std::ranges::find_if(inputs, [&](const Input& input) {
            return input.isCheap || (input.tops.front() != main && m_plan.isCopy(follow(input.tops.front()).node));
        });
        if (small != inputs.end())
            small->isBeside = true;
        m_waiting.insert(m_waiting.end(), inputs.rbegin(), inputs.rend());
    }

    /// Cheap subqueries, such as those that Spark adds to prune a scan, stay within the operator that uses them.
    void queueSubqueries(int top, int last, int box)
    {
        for (int node = top;; node = m_operators.inputsOf(node).front()) {
            for (const int child : m_reader.plan().childrenOf(node)) {
                if (isSubquery(m_reader, child) && !isCheap(child, node, 0.05))
                    m_waiting.push_back({{child}, box, false, false});
                else if (isSubquery(m_reader, child) && m_graph.boxes[box].kind == Box::Kind::Operator)
                    m_graph.boxes[box].folded.push_back(m_plan.original(follow(child).node));
            }
            if (node == last)
                return;
        }
    }

    /// Each node that has no box belongs to its parent's.
    void assignTheRest()
    {
        std::vector<bool> isInFoldedSubquery(m_operators.size());
        for (int node = 0; node < m_operators.size(); ++node) {
            const int parent = m_reader[node].parent;
            if (!isKnown(m_graph.boxOf[node])) {
                m_graph.boxOf[node] = isKnown(parent) ? m_graph.boxOf[parent] : 0;
                isInFoldedSubquery[node] =
                    isSubquery(m_reader, node) || (isKnown(parent) && isInFoldedSubquery[parent]);
            }
            Box& box = m_graph.boxes[m_graph.boxOf[node]];
            if (node == box.node || !m_plan.isListed(node) || box.kind == Box::Kind::Inputs)
                continue;
            ++box.foldedCount;
            if (box.kind == Box::Kind::Operator && !isInFoldedSubquery[node])
                box.folded.push_back(node);
        }
        for (PlanGraph::Frame& frame : m_graph.frames) {
            std::ranges::stable_sort(frame.stages, std::greater(),
                                     [this](StageKey stage) { return m_plan.taskMs(stage); });
            frame.share = m_plan.shadeOf(frame.stages);
        }
    }

    void markSurplus()
    {
        for (std::size_t position = m_graph.boxes.size(); position-- > 0;) {
            auto& box = m_graph.boxes[position];
            box.isMultiplied |= m_plan.tagOf(box.node) && m_plan.rowFactor(box.node).value_or(0) >= 2;
            if (box.isMultiplied && isKnown(box.consumer) && m_graph.boxes[box.consumer].rows >= box.rows / 10)
                m_graph.boxes[box.consumer].isMultiplied = true;
        }
    }

    const QueryPlan& m_plan;
    const QueryOperators& m_operators;
    const PlanReader& m_reader;
    double m_cheapShare;
    std::vector<bool> m_isKept;
    std::vector<int> m_keptBefore;       ///< the number of kept nodes before each one
    std::vector<double> m_subtreeShares; ///< of the stages that end at or below each node
    std::vector<OpKind> m_consumerKinds; ///< past wrappers and projections
    std::vector<Input> m_waiting;
    PlanGraph m_graph;
};

} // namespace

PlanGraph foldPlan(const QueryPlan& plan, const std::set<int>& opened, double widest)
{
    // What the user opens has no say in this choice, so that opening one box folds no other.
    constexpr std::pair<double, int> cheapSharesAndMostBoxes[]{{0, 8}, {0.02, 12}, {0.05, 12}, {0.15, 16}, {0.4, 40}};
    double chosenShare = anyShare;
    double leastWidth = std::numeric_limits<double>::max();
    for (const auto& [share, mostBoxes] : cheapSharesAndMostBoxes) {
        const PlanGraph graph = leastWidth > widest ? PlanFolder(plan, {}, share).fold(mostBoxes) : PlanGraph();
        if (graph.boxes.empty())
            continue;
        const GraphLayout layout(graph, GraphLayout::leastBoxWidth, std::vector<double>(graph.boxes.size()));
        if (layout.bounds.width() < leastWidth) {
            leastWidth = layout.bounds.width();
            chosenShare = share;
        }
    }
    return PlanFolder(plan, opened, chosenShare).fold();
}

PlanGraph wholePlan(const QueryPlan& plan)
{
    std::set<int> all;
    for (int node = 0; node < plan.operators().size(); ++node) {
        if (plan.isListed(node))
            all.insert(all.end(), node);
    }
    return PlanFolder(plan, all, 0).fold();
}

} // namespace skewscope
