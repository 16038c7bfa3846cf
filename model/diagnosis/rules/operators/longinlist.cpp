#include "model/diagnosis/fixes/fixrequest.h"
#include "model/diagnosis/rule.h"
#include "model/diagnosis/rules/stagefixes.h"

namespace skewscope {
namespace {

constexpr Cause longInListCause{.name = "long-in-list", .label = "long IN list", .addsTasks = true};
constexpr int longInListValues = 100;

struct LongInListEvidence : Evidence {
    static InList listOf(const FindingContext& context)
    {
        return longestInList(context.plan->description(context.finding.node));
    }

    QString headline(const FindingContext& context) const override
    {
        return withCapital(context.stageName()) + " filters by a list of "
            + formatCounted(listOf(context).length, "value") + ", too long to skip files by.";
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        explanation.steps = evenStageSteps(context.profile, *context.stage, &context.finding);
        explanation.fixes = {
            semiJoinFix({.left = {tableReadBy(context.stageCase()), {readable(listOf(context).operand)}}})};
    }
};

} // namespace

void findLongInList(const StageCase& stageCase, StageDiagnosis& found)
{
    for (const int node : stageCase.facts.plan.nodes) {
        if (contains(stageCase.plan->name(node), "Filter")
            && longestInList(stageCase.plan->description(node)).length >= longInListValues) {
            found.candidates.push_back(stageCase.place({.cause = longInListCause,
                                                        .level = Level::Operator,
                                                        .node = node,
                                                        .evidence = std::make_shared<LongInListEvidence>()}));
            return;
        }
    }
}

} // namespace skewscope
