#include "model/analysis/repeats/pass.h"
#include "model/diagnosis/fixes/operatorfixes.h"
#include "model/diagnosis/rules/operators/costlystage.h"
#include "model/plan/condition.h"

namespace skewscope {
namespace {

constexpr Cause pythonUdfCause{"python-udf", "Python UDF"};
constexpr double leastPythonShare = 0.4;
constexpr double builtInShareOfPython = 0.05; ///< of Python's time, for built-in functions to do the same work
constexpr std::int64_t leastUdfRows = 10'000;
// What a row costs in Python, in nanoseconds.
constexpr double picklingRowNs = 400;   ///< on the JVM's side
constexpr double vectorisedRowNs = 800; ///< a pandas UDF that takes less is as good as a built-in function
constexpr double modelRowNs = 10'000;   ///< a pandas UDF that takes more does work that no built-in function does
constexpr double usualRowNs = 20'000;   ///< the most for a plain UDF that tidies a value
constexpr double heavyRowNs = 200'000;  ///< a plain UDF that takes more runs a model or waits for a service

enum class UdfKind : std::uint8_t { Pickled, ArrowByRow, Vectorised };

/// ArrowEvalPython ends in Spark's PythonEvalType, of which 101 is a plain UDF with useArrow.
UdfKind udfKindOf(const PlanReader& plan, int node)
{
    if (contains(plan.name(node), "Batch"))
        return UdfKind::Pickled;
    return plan.description(node).ends_with(", 101") ? UdfKind::ArrowByRow : UdfKind::Vectorised;
}

/// The Python functions that the nodes call. Only its id tells one inside another from a built-in function, and older
/// releases print none: "shorten(tidy(lower(label#5))#7)#8".
QStringList udfNames(const PlanReader& plan, const std::vector<int>& nodes)
{
    QStringList names;
    for (const int node : nodes) {
        Expressions calls = splitList(enclosedBy(plan.description(node), "["));
        const std::size_t outerCount = calls.size();
        for (std::size_t i = 0; i < calls.size(); ++i) {
            constexpr std::size_t mostCalls = 100;
            const std::string_view call = calls[i];
            const std::size_t open = call.find('(');
            if (open == std::string_view::npos || (i >= outerCount && call.ends_with(')')) || i >= mostCalls)
                continue;
            names += toQString(call.substr(0, open));
            std::ranges::copy(splitList(enclosedBy(call, "(")), std::back_inserter(calls));
        }
    }
    names.removeDuplicates();
    return names;
}

struct PythonUdfEvidence : Evidence {
    std::vector<int> nodes;
    UdfKind kind = UdfKind::Vectorised; ///< the slowest kind among the nodes
    std::int64_t rows = 0;
    std::int64_t pythonMs = 0;
    std::int64_t workerMs = unknown;
    std::int64_t sentBytes = 0;
    double share = 0;

    double rowNs() const { return ratioOf(pythonMs, rows) * nsPerMs; }
    bool isHeavy() const { return rowNs() > heavyRowNs; }

    QString udfText(const FindingContext& context) const
    {
        QStringList names = udfNames(*context.plan, nodes);
        names.replaceInStrings("<lambda>", "lambda");
        return QString(kind == UdfKind::Vectorised ? "the pandas UDF" : "the Python UDF")
            + (names.size() > 1 ? "s " : " ") + shortList(names);
    }

    QString headline(const FindingContext& context) const override
    {
        return withCapital(udfText(context)) + " ran on " + countInWords(rows) + " rows of "
            + sourceName(*context.plan, context.finding.node, "its input") + ", and took about " + formatPercent(share)
            + " of " + context.stageName() + '.';
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const QString columns =
            shortList(columnsOf(attributesOf(enclosedBy(context.plan->description(nodes.back()), "["))));
        const QString timed =
            isKnown(workerMs) ? "Spark timed its Python workers at " + formatDuration(workerMs) + '.' : QString();
        constexpr std::array transfers{"Row by row", "Row by row, over Arrow", "In batches"};
        explanation.steps = {stageTimeStep(context),
                             {.question = "Were the tasks waiting for Python?",
                              .answer = "Yes, " + formatPercent(share),
                              .evidence = sentences({"The JVM was off the CPU for that share of the tasks' time. "
                                                     "Warm-up, scans and shuffles do not explain that.",
                                                     timed})},
                             {.question = "How does Python get the rows?",
                              .answer = transfers[static_cast<std::size_t>(kind)],
                              .evidence = "Spark sent " + volumeText({sentBytes, rows})
                                  + (columns.isEmpty() ? "" : " of " + columns) + " to " + udfText(context)
                                  + ". A million rows took " + formatDuration(costMs(1'000'000, rowNs())) + '.'}};

        const QStringList names = udfNames(*context.plan, nodes);
        explanation.fixes = {nativeFunctionFix(names, kind == UdfKind::Vectorised)};
        if (kind != UdfKind::Vectorised) {
            const bool canUseArrow = kind == UdfKind::Pickled && !context.settings.sparkIsBefore(3, 5) && !isHeavy();
            explanation.fixes.push_back(arrowUdfFix(names, canUseArrow));
        }
        if (isHeavy()) {
            std::ranges::reverse(explanation.fixes);
            explanation.notes += "Each row takes so long that the time goes to the function's own work or waiting, and "
                                 "not to sending the rows. A fix helps only if it handles many rows in one call.";
        }
    }
};

/// Whether the rows go through a step that may be slow, such as a digest, on their way to the lowest UDF.
bool hasCostlyInput(const CostlyStage& costly, int udf)
{
    return std::ranges::any_of(passesOf(costly.analysis, costly.facts, {}), [&](const Pass& pass) {
        return std::ranges::any_of(pass.steps, [&](const PassStep& step) {
            return step.isCostly && step.node > udf && step.role != PassStep::Role::Read
                && step.role != PassStep::Role::Output;
        });
    });
}

std::optional<Finding> examinePythonUdfs(const CostlyStage& costly)
{
    auto evidence = std::make_shared<PythonUdfEvidence>();
    evidence->nodes = costly.nodesNamed({"EvalPython"});
    std::erase_if(evidence->nodes, [&](int node) { return contains(costly.plan().name(node), "UDTF"); });
    if (evidence->nodes.empty())
        return std::nullopt;

    const QueryOperators& operators = costly.operators();
    std::int64_t calls = 0;
    std::int64_t picklingMs = 0;
    for (const int node : evidence->nodes) {
        const Operator& op = operators[node];
        const std::int64_t rows = std::max<std::int64_t>({0, op.rowsOut, op.rowsIn});
        const UdfKind kind = udfKindOf(operators.reader(), node);
        calls += rows;
        picklingMs += kind == UdfKind::Pickled ? costMs(rows, picklingRowNs) : 0;
        evidence->rows = std::max(evidence->rows, rows);
        evidence->kind = std::min(evidence->kind, kind);
        evidence->sentBytes += std::max<std::int64_t>(0, op.metric("data sent to Python workers"));
        evidence->workerMs = std::max(evidence->workerMs, op.metric("time to run Python workers"));
    }
    const SteadyWork work(costly.analysis, costly.facts);
    if (!work.waitingShare() || evidence->rows < leastUdfRows)
        return std::nullopt;

    // A task also waits for its scan. Before Spark 4 another thread computes all of the UDF's input, uncounted.
    const bool countsInput = !SparkSettings(*costly.analysis.application, nullptr).sparkIsBefore(4, 0);
    const double inputShare = ratioOf(costly.readingMs(evidence->nodes.front()), costly.stage.totals[Metric::RunTime]);
    evidence->share = countsInput ? std::min(*work.waitingShare(), 1 - inputShare) : *work.waitingShare() - inputShare;
    evidence->pythonMs = scaled(work.totalMs(), evidence->share);
    const std::int64_t readRows =
        std::max(costly.stage.totals[Metric::InputRecords], costly.stage.totals[Metric::ShuffleReadRecords]);
    if (evidence->rows < readRows / 10 && evidence->pythonMs > costMs(calls, usualRowNs))
        return std::nullopt; // the time may as well have gone into the many rows that never reached Python
    const bool isVectorised = evidence->kind == UdfKind::Vectorised;
    if (evidence->share < leastPythonShare
        || (isVectorised && (evidence->rowNs() < vectorisedRowNs || evidence->rowNs() > modelRowNs)))
        return std::nullopt;
    const bool mayWaitForInput = !countsInput && hasCostlyInput(costly, evidence->nodes.back());
    if (isVectorised && mayWaitForInput)
        return std::nullopt;

    // It claims nothing, since too few tasks or a needless shuffle in this stage would remain after its fix.
    picklingMs = std::min(picklingMs, (work.totalMs() - evidence->pythonMs) / 2);
    return Finding{.cause = pythonUdfCause,
                   .node = evidence->nodes.back(),
                   .change = work.without(scaled(evidence->pythonMs, 1 - builtInShareOfPython) + picklingMs),
                   .isUpperBound = isVectorised || mayWaitForInput || evidence->rowNs() > usualRowNs,
                   .evidence = evidence};
}

} // namespace

void findPythonUdfs(const Analysis& analysis, std::vector<Finding>& candidates)
{
    examineCostlyStages(analysis, examinePythonUdfs, candidates);
}

} // namespace skewscope
