#pragma once

#include "model/compare/comparison.h"
#include "model/core/jsonwriter.h"
#include "model/diagnosis/profile.h"
#include "model/import/bytes/input.h"
#include "model/import/snapshot/snapshot.h"
#include "model/redaction/redactor.h"
#include "model/report/comparisonreport.h"
#include "model/report/formats.h"
#include "model/report/graph/graphlayout.h"
#include "model/report/graph/plangraph.h"
#include "model/report/graph/queryplan.h"
#include "model/report/jsonreport.h"
#include "model/report/postmortem.h"
#include "model/report/textreport.h"

namespace skewscope::test {

inline void require(bool holds)
{
    if (!holds)
        std::abort();
}

/// All that the query page asks of a plan, folded and whole.
inline void drawPlan(const QueryPlan& plan)
{
    for (const PlanGraph& graph : {foldPlan(plan), wholePlan(plan)}) {
        const GraphLayout layout(graph, 240, std::vector(graph.boxes.size(), 44.0));
        require(layout.boxes.size() == graph.boxes.size());
        for (int box = 0; box < std::ssize(graph.boxes); ++box)
            wordsOf(plan, graph, box);
    }
    for (const int node : plan.timedOrListed())
        require(!(plan.title(node) + plan.details(node)).isEmpty());
    plan.text();
}

inline void showPages(const std::shared_ptr<const Profile>& profile)
{
    for (const auto& stage : profile->stages)
        require(!explainStage(*profile, *stage).headline.isEmpty());
    for (const auto& query : profile->application->queries) {
        explainQuery(*profile, query->id);
        drawPlan(QueryPlan(profile, *query));
    }
}

/// Takes an application through the rules, the simulator and the JSON report. The input's size then picks one further
/// use, since all of them together would leave a fuzzer few runs.
inline void analyse(const std::shared_ptr<const Application>& application, std::size_t inputSize)
{
    const auto profile = makeProfile(application);
    JsonWriter json;
    writeReport(json, *profile, {.operators = true, .cores = 7});
    require(json.finish().isValidUtf8());
    switch (inputSize % 4) {
    case 0:
        showPages(profile);
        break;
    case 1:
        require(!textReport(*profile).isEmpty() && !toHtml(postmortemOf(profile)).isEmpty());
        break;
    case 2:
        require(!toMarkdown(comparisonReport(*compareRuns(profile, Redactor().redact(*profile))), {}).isEmpty());
        break;
    default:
        require(static_cast<bool>(loadSnapshot(memoryInput(encodeSnapshot(*application)))));
    }
}

} // namespace skewscope::test
