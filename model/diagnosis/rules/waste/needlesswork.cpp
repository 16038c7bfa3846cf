#include "model/diagnosis/rules/waste/needlesswork.h"

#include "model/core/sorted.h"
#include "model/diagnosis/fixes/snippet.h"
#include "model/plan/callsite.h"
#include "model/plan/lineage.h"

namespace skewscope {

Finding spreadFinding(const Analysis& analysis, const StageAnalysis& stage, Finding finding, Change change)
{
    const Application& application = *analysis.application;
    finding.stage = stage.stage->key;
    finding.queryId = stage.stage->queryId;
    finding.span = stage.stage->span(application.nowMs);
    finding.level = isKnown(finding.node) ? Level::Operator : Level::Stage;
    for (const auto& [key, stageChange] : change.stages()) {
        const Stage& other = *application.findStage(key);
        finding.span = hullOf(finding.span, other.span(application.nowMs));
        if (stageChange.factor <= 0.5)
            finding.claims.push_back(key);
        if (key != finding.stage)
            finding.alsoStages.push_back(key);
        if (isKnown(other.queryId) && other.queryId != finding.queryId)
            finding.alsoQueries.push_back(other.queryId);
    }
    std::ranges::sort(finding.alsoQueries);
    eraseRepeats(finding.alsoQueries);
    finding.change = std::move(change);
    return finding;
}

void removeTaskMs(Change& change, const Analysis& analysis, const StageAnalysis& stage, double ms)
{
    change.scaleTasks(stage.stage->key, 1 - ms / std::max(1.0, taskMsOf(analysis, stage)));
}

double rowHandlingMs(const Stage& stage)
{
    constexpr double nsPerRow = 1500;
    constexpr double nsPerByte = 30;
    const auto sum = [&](std::initializer_list<Metric> metrics) {
        double total = 0;
        for (const Metric metric : metrics)
            total += static_cast<double>(std::max<std::int64_t>(0, stage.totals[metric]));
        return total;
    };
    return (nsPerRow * sum({Metric::InputRecords, Metric::ShuffleReadRecords, Metric::OutputRecords})
            + nsPerByte * sum({Metric::InputBytes, Metric::OutputBytes}))
        / nsPerMs;
}

double fileHandlingMs(const Analysis& analysis, const StageAnalysis& stage, std::int64_t fileCount,
                      std::string_view path, FileCost cost)
{
    // Where nothing else in the stage could be slow, the files may well cost several times the usual.
    constexpr double slowestFactor = 5;
    constexpr double msPerTask = 8;
    const std::vector<Pass> passes = passesOf(analysis, stage, {});
    const bool mayComputeMuch = passes.empty() || std::ranges::any_of(passes, [](const Pass& pass) {
                                    return std::ranges::any_of(pass.steps, &PassStep::isCostly);
                                });
    const double usualMs = static_cast<double>(fileCount) * (contains(path, "file:") ? cost.localMs : cost.remoteMs)
        + msPerTask * stage.stage->numTasks;
    return std::clamp(steadyMsOf(analysis, stage) - rowHandlingMs(*stage.stage), 0.0,
                      usualMs * (mayComputeMuch ? 1 : slowestFactor));
}

QString onlyPathOf(std::string_view location)
{
    const std::string_view path = firstPathOf(location);
    return location.ends_with('[' + std::string(path) + ']') ? toQString(path) : QString();
}

QString inputNameOf(const Application& application, const StageAnalysis& stage, int scan)
{
    if (stage.plan.plan && isKnown(scan))
        return listInWords(tablesBelow(PlanReader(*stage.plan.plan, application.text), scan, 3));
    const RddInfo* first = firstRddOf(*stage.stage);
    const std::string_view path = first ? application.text.view(first->name) : "";
    return contains(path, "/") && !contains(path, " ") ? toQString(folderName(path.substr(0, path.find(','))))
                                                       : QString();
}

QString atPlaceOf(const Application& application, const Stage& stage)
{
    const QString place = callSiteOf(application, stage).place;
    return place.isEmpty() ? QString() : " at " + place;
}

Fix withPersist(Fix fix, const QString& table, bool isRdd, const QString& level)
{
    Snippet snippet("keep_rows");
    const Relation rows = snippet.addParameter(table, "rows", isRdd ? ParameterType::Rdd : ParameterType::DataFrame);
    snippet.finish({rows, {{"persist", {Argument::code("StorageLevel." + level)}}}, {}}, fix);
    fix.pyspark.prepend("from pyspark import StorageLevel\n\n");
    fix.scala.prepend("import org.apache.spark.storage.StorageLevel\n");
    if (!isRdd)
        fix.sql = "CACHE TABLE " + rows.view
            + (level == u"MEMORY_AND_DISK" ? "" : "\nOPTIONS ('storageLevel' '" + level + "')");
    return fix;
}

} // namespace skewscope
