#pragma once

#include "model/diagnosis/rule.h"
#include "model/plan/queryoperators.h"

// What the rules about one costly operator share: which stages to look at, and what their rows cost.
namespace skewscope {

/// What Spark's ordinary work on a row costs a task, in nanoseconds. docs/time-to-win.md has the runs behind them.
namespace cost {
inline constexpr double passRowNs = 200; ///< through a few operators of generated code
inline constexpr double readShuffledRowNs = 300;
inline constexpr double readShuffledByteNs = 4;
inline constexpr double writeShuffledRowNs = 250;
inline constexpr double writeShuffledByteNs = 3;
inline constexpr double parseByteNs = 15; ///< for formats whose scan has no timer, such as CSV and JSON
} // namespace cost

/// An unknown count costs nothing.
constexpr std::int64_t costMs(std::int64_t count, double eachNs)
{
    return count > 0 ? scaled(count, eachNs / nsPerMs) : 0;
}

/// The run time of a stage's tasks that grows with their rows. It leaves out the warm-up of the first tasks and the
/// excess of stragglers, since a cheaper operator removes neither. O(tasks).
class SteadyWork {
public:
    SteadyWork(const Analysis& analysis, const StageAnalysis& facts);

    std::int64_t totalMs() const { return m_totalMs; }
    /// The share in which a task's thread did not compute, collect garbage, or read or write a shuffle. Nothing where
    /// the source has no CPU time.
    std::optional<double> waitingShare() const { return m_waitingShare; }
    /// The tasks as they would be with this much less of that work, and `fewerTasks` of their launches.
    Change without(std::int64_t savedMs, double fewerTasks = 0) const;

private:
    const StageCase m_case;
    std::vector<std::int64_t> m_msByRow;
    std::int64_t m_totalMs = 0;
    std::optional<double> m_waitingShare;
};

/// A finished stage that takes enough of the run to matter, alone or with its repeats.
class CostlyStage {
public:
    using OperatorsOf = std::function<const QueryOperators&(const StageAnalysis&)>;
    CostlyStage(const Analysis& analysis, const StageAnalysis& facts, const OperatorsOf& operatorsOf);

    const Analysis& analysis;
    const StageAnalysis& facts;
    const Stage& stage;

    /// The operators that it ran whose name has one of these parts. The rest of this class needs one to be found.
    std::vector<int> nodesNamed(std::initializer_list<std::string_view> parts) const;
    PlanReader plan() const { return {*facts.plan.plan, analysis.application->text}; }
    /// Of the whole query. They are worked out when first asked for.
    const QueryOperators& operators() const { return m_operatorsOf(facts); }
    bool ran(int node) const { return std::ranges::binary_search(facts.plan.nodes, node); }

    /// What it takes to read and sort the rows that this stage brings to an operator.
    std::int64_t readingMs(int node) const;

private:
    const OperatorsOf& m_operatorsOf;
};

/// `examine` says whether it found anything. Of many short repeats in which it finds nothing, it gets only a sample.
void forEachCostlyStage(const Analysis& analysis, const std::function<bool(const CostlyStage&)>& examine);
/// The same for a rule that makes at most one finding of a stage.
void examineCostlyStages(const Analysis& analysis, std::optional<Finding> (*examine)(const CostlyStage&),
                         std::vector<Finding>& candidates);
/// Places a finding in a stage, at its node if it has one. It concerns all stages that its change shortens.
Finding placedFinding(const Analysis& analysis, const StageAnalysis& facts, Finding finding);

/// The condition of a filter of Spark, Photon, RAPIDS, Gluten or Comet.
std::string_view filterCondition(const PlanReader& plan, int filter);

/// "Where did the time go?", for a finding in a stage.
FlowStep stageTimeStep(const FindingContext& context);
/// "parcels", or "parcels and depots", for the tables at or below a node; else `otherwise`.
QString sourceName(const PlanReader& plan, int node, const QString& otherwise);
QString countInWords(std::int64_t count);                   ///< "5.2 billion", "3,001"
QString keptInWords(std::int64_t kept, std::int64_t total); ///< "1 in 174", "none"

} // namespace skewscope
