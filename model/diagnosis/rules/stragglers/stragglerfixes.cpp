#include "model/core/names.h"
#include "model/diagnosis/fixes/operatorinputs.h"
#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/rules/stagefixes.h"
#include "model/diagnosis/rules/stragglers/keyskew.h"

namespace skewscope {
namespace {

/// Whether an earlier stage computed a persisted RDD of this one. O(stages).
bool readsCachedRdd(const StageCase& stageCase)
{
    const auto cached = std::ranges::find_if(stageCase.stage.rdds, &RddInfo::isPersisted);
    return !stageCase.plan && cached != stageCase.stage.rdds.end()
        && std::ranges::any_of(stageCase.analysis.stages, [&](const auto& other) {
               return other->stage->key.id < stageCase.stage.key.id
                   && std::ranges::count(other->stage->rdds, cached->id, &RddInfo::id) > 0;
           });
}

QString splittingAdvice(const StageCase& stageCase)
{
    const int scan = stageCase.findNode(OperatorKind::Scan);
    const QString source = isKnown(scan) ? toQString(stageCase.plan->name(scan)).toLower() : QString();
    if (source.contains(u"jdbc"))
        return "Read the table by a partitionColumn whose values are evenly spread, with bounds that fit them.";
    if (source.contains(u"parquet") || source.contains(u"orc"))
        return "Spark cannot split a row group or a stripe, so write the table with smaller ones, or as smaller files.";
    if (source.contains(u"csv") || source.contains(u"json") || source.contains(u"text"))
        return "Store the input as smaller files, or in a form that Spark can split: not gzip, and not multi-line "
               "text.";
    return "Store the input as smaller pieces, or in a form that Spark can split.";
}

Fix splitInputFix(const StageCase& stageCase, const Straggling& straggling)
{
    const QString table = tableReadBy(stageCase);
    const QString task =
        " (" + taskName(stageCase.tasks, straggling.lead) + (table.isEmpty() ? "" : ", of " + table) + ')';
    Fix fix{.name = "split-input",
            .title = "Split the large input",
            .advice = "One task read far more input than the others" + task + ". " + splittingAdvice(stageCase)
                + " Until then, a repartition after the read spreads the work that follows it."};

    if (straggling.readsCache || readsCachedRdd(stageCase)) {
        fix.title = "Even out the cache";
        fix.advice = "One cached partition" + task
            + " is far larger than the others. A cache keeps the partitions that it was made with, also a skewed "
              "one. Call repartition(N), without columns, before you cache.";
    }
    return withResize(fix, table, "repartition", 2 * stageCase.capacity.count);
}

Fix dedupeFix(const StageCase& stageCase, const Straggling& straggling)
{
    FixRequest request{.isSpark2 = stageCase.settings.sparkIsBefore(3, 0)};
    fillJoin(*stageCase.plan, straggling.explodingNode, request);
    request.smallSide = stageCase.plan->builtSide(straggling.explodingNode);
    return dedupeKeysFix(request);
}

Fix inspectRowsFix(const StageCase& stageCase, const Straggling& straggling)
{
    const QString rows = "rows (in " + taskName(stageCase.tasks, straggling.lead) + ')';
    Fix fix{.name = "inspect-rows",
            .title = "Look at the slow task's rows",
            .advice = "A few " + rows
                + " cost far more than the rest. Look for very long strings or arrays, or for a value that makes a "
                  "UDF or a regular expression work hard. More partitions would only move them."};
    if (straggling.kind == StragglerKind::RowExplosion)
        fix.advice = "Some " + rows
            + " become far more rows than the rest. Look for very long arrays; cut them short, or repartition "
              "after the explode, which spreads the work that follows it.";
    else if (!straggling.computed)
        fix.advice = "Time your Python function on these " + rows
            + ". If the function is slow again, a few of the rows are costly. If it is quick, it had waited for "
              "something, such as a service, and needs a timeout.";
    if (const std::int64_t partition = partitionOf(stageCase.stage, straggling.lead); isKnown(partition)) {
        Snippet snippet("slow_rows");
        const Relation input = snippet.addParameter(tableReadBy(stageCase), "df");
        snippet.finish(Snippet::filter(input, "spark_partition_id() = " + QString::number(partition)), fix);
    }
    return fix;
}

Fix speculateFix(const FindingContext& context, const Straggling& straggling)
{
    const QString machine = context.executorNames(straggling.slowExecutors);
    if (context.settings.flag("spark.speculation", false)) {
        return {.name = "replace-machine",
                .title = "Replace the slow machine",
                .advice = "Speculation is on already, but it copies slow tasks only near the end of a stage. Take "
                    + machine + " out of the cluster, and check its disks and its other load."};
    }
    return withSettings(
        {.name = "speculate",
         .title = "Turn on speculation",
         .advice =
             "Spark then starts a copy of a slow task on another host, and uses the one that finishes first. Tasks "
             "with side effects must be safe to run twice. Also check the disks and the other load of "
             + machine + '.'},
        {{"spark.speculation", "true"}});
}

} // namespace

void addStragglerFixes(const FindingContext& context, const Straggling& straggling,
                       const std::optional<KeySkew>& keySkew, Explanation& explanation)
{
    const StageCase stageCase = context.stageCase();
    QString note = notSkewNote;
    switch (straggling.kind) {
    case StragglerKind::HotKey:
        explanation.fixes = fixesFor(context, straggling, *keySkew);
        for (const MisspeltSetting& setting : misspeltSettings(context.application, context.query))
            explanation.notes += setting.key + " is set, but does not exist, so Spark ignores it. The real name is "
                + setting.intended + '.';
        note = "More partitions or executors will not help: all rows of a key go to one task.";
        break;
    case StragglerKind::InputSkew:
        explanation.fixes = {splitInputFix(stageCase, straggling)};
        return;
    case StragglerKind::RowExplosion:
        explanation.fixes = {straggling.explodesInJoin ? dedupeFix(stageCase, straggling)
                                                       : inspectRowsFix(stageCase, straggling)};
        return;
    case StragglerKind::ColdStart:
        return;
    case StragglerKind::SlowExecutor:
        explanation.fixes = {speculateFix(context, straggling)};
        break;
    case StragglerKind::GcPressure:
        explanation.fixes = {addMemoryFix(stageCase)};
        break;
    case StragglerKind::ExpensiveRows:
        explanation.fixes = {inspectRowsFix(stageCase, straggling)};
        break;
    case StragglerKind::SlowFetch:
        note = "Look at the network and disks of the hosts that serve the blocks, and at GC pauses on their "
               "executors.";
        break;
    case StragglerKind::Unexplained:
        note = "The task may have waited for a database, an object store or a lock. A thread dump shows which. To "
               "take one while the task runs, attach Skewscope to the Spark UI and click “What is it doing?”.";
        break;
    }
    explanation.notes += note;
}

} // namespace skewscope
