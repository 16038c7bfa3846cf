#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/fixes/sqltext.h"
#include "model/diagnosis/rules/waste/needlesswork.h"
#include "model/plan/lineage.h"

namespace skewscope {
namespace {

constexpr Cause smallFilesWrittenCause{"small-files-written", "small files written"};
constexpr FileCost creatingCost{.localMs = 12, .remoteMs = 100};
constexpr std::int64_t leastFilesPerNeededFile = 3;

/// "…Command file:/export, false, [depot#2], Parquet, …", or for a Hive table "[day=None]" or "Map(day -> None)".
QStringList partitionColumnsOf(std::string_view description)
{
    for (const std::string_view argument : splitList(description)) {
        QStringList columns;
        for (const std::string_view item : splitList(enclosedBy(argument, argument.starts_with("Map(") ? "(" : "["))) {
            if (isAttribute(item))
                columns += readable(item);
            else if (item.ends_with("=None") || item.ends_with(" -> None"))
                columns += toQString(item.substr(0, item.find_first_of("= ")));
        }
        if (!columns.isEmpty())
            return columns;
    }
    return {};
}

struct SmallFilesWrittenEvidence : Evidence {
    std::int64_t fileCount = 0;
    std::int64_t folderCount = 1;
    std::int64_t neededFileCount = 1;
    std::int64_t bytes = 0;
    std::int64_t commitMs = 0;
    bool countsTasks = false;     ///< the plan does not count the files, so each task that wrote stands for one
    bool foldersAreLeast = false; ///< the plan tells only how many folders a task wrote to

    QString files(const char* noun) const { return (countsTasks ? "at least " : "") + formatCounted(fileCount, noun); }
    QString meanSize() const { return (countsTasks ? "at most " : "") + formatBytes(bytes / fileCount); }

    static QStringList columns(const FindingContext& context)
    {
        return isKnown(context.finding.node) ? partitionColumnsOf(context.plan->description(context.finding.node))
                                             : QStringList();
    }

    QString headline(const FindingContext& context) const override
    {
        const QString table = isKnown(context.finding.node) ? tableOf(*context.plan, context.finding.node) : QString();
        return withCapital(context.stageName()) + " wrote " + files("small file")
            + (table.isEmpty() ? "" : " to " + table) + ", with " + meanSize() + " in each on average.";
    }

    Fix rebalanceFix(const FindingContext& context) const
    {
        const QStringList names = columns(context);
        Fix fix{.name = "rebalance",
                .title = names.isEmpty() ? "Write " + formatCounted(neededFileCount, "file")
                                         : "Rebalance by " + shortList(names) + " before the write",
                .advice = "Do this last before the write, in place of any other repartition there."};
        if (names.isEmpty() && folderCount > 1) {
            fix.title = "Rebalance by the partition columns before the write";
            return fix;
        }
        if (names.isEmpty()) {
            fix = withResize(fix, {}, "repartition", static_cast<int>(neededFileCount),
                             context.plan ? ParameterType::DataFrame : ParameterType::Rdd);
            if (countsTasks) {
                fix.advice += " If the table is partitioned, repartition by its partition columns instead. Delta's "
                              "option optimizeWrite and Iceberg's write.distribution-mode do that for you.";
            }
            return fix;
        }
        // Only SQL takes the hint's columns by name in every release.
        const bool canRebalance = context.settings.flag(conf::adaptive, true) && !context.settings.sparkIsBefore(3, 2);
        QStringList quoted = names;
        std::ranges::transform(names, quoted.begin(), sql::name);
        QList<Argument> keys;
        std::ranges::transform(quoted, std::back_inserter(keys), Argument::expression);
        Snippet snippet("by_folder");
        const Relation rows = snippet.addParameter({}, "df");
        snippet.finish(
            {rows,
             {{"repartition", keys}},
             {QString("SELECT /*+ ") + (canRebalance ? "REBALANCE(" : "REPARTITION(") + quoted.join(", ") + ") */ *",
              "FROM " + rows.view}},
            fix);
        return fix;
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const QString tasks = formatCounted(context.stage->stage->numTasks, "task");
        const QStringList names = columns(context);
        explanation.steps = {
            {.question = "Are the files small?",
             .answer = "Yes, " + meanSize() + " on average",
             .evidence = sentences({withCapital(files("file")) + " hold " + formatBytes(bytes) + '.',
                                    commitMs >= threshold::mentionMs
                                        ? "Committing them took the driver " + formatDuration(commitMs) + '.'
                                        : ""})},
            {.question = "Why are there so many?",
             .answer = folderCount > 1 ? tasks + (foldersAreLeast ? " each wrote into about " : " wrote into ")
                     + formatCounted(folderCount, "folder")
                                       : "Each of " + tasks + " wrote its own",
             .evidence = folderCount > 1 ? "Each task writes a file for each value of "
                     + (names.isEmpty() ? "the partition columns" : listInWords(names)) + " that it holds."
                                         : QString()}};
        explanation.fixes = {rebalanceFix(context)};
        explanation.notes += "Every job that reads these files has to list and open each of them too.";
    }
};

/// Delta writes from a plan that has no write in it, and Iceberg's write has no metrics. A shuffle by columns before
/// either is there to give each folder one file.
bool writesUncountedFiles(const Application& application, const StageAnalysis& facts)
{
    if (!facts.plan.plan || isDeltasOwnWork(application, facts))
        return false;
    const PlanReader plan(*facts.plan.plan, application.text);
    const int write = findOperator(plan, facts.plan.nodes, OperatorKind::Write);
    const auto sortsIntoFolders = [&](int exchange) {
        const ShuffleInfo shuffle = plan.shuffle(exchange);
        return shuffle.origin >= ShuffleInfo::Origin::Repartition && !shuffle.keys.empty();
    };
    return (!isKnown(write) || plan.name(write) == "WriteFiles" || contains(plan.description(write), "Iceberg"))
        && std::ranges::none_of(facts.plan.readExchanges, sortsIntoFolders);
}

/// Before 3.1, Spark counts a folder once for each task that wrote to it. Only a shuffle by the partition columns, or a
/// folder or two for each task, suggests that no two tasks shared one.
bool countsFoldersOfEachTask(const Application& application, const StageAnalysis& facts, int write, std::int64_t count)
{
    if (!SparkSettings(application, nullptr).sparkIsBefore(3, 1)
        || count < leastFilesPerNeededFile * std::max(1, facts.stage->numTasks))
        return false;
    const PlanReader plan(*facts.plan.plan, application.text);
    const QStringList folderColumns = partitionColumnsOf(plan.description(write));
    return std::ranges::none_of(facts.plan.readExchanges, [&](int exchange) {
        const QStringList keys = columnsOf(plan.shuffle(exchange).keys);
        return !keys.isEmpty() && folderColumns.contains(keys.front());
    });
}

std::optional<Finding> findingOfWrite(const Analysis& analysis, const StageAnalysis& facts)
{
    const Application& application = *analysis.application;
    const Stage& stage = *facts.stage;
    SmallFilesWrittenEvidence written;
    written.bytes = stage.totals[Metric::OutputBytes];
    int write = unknown;
    std::string_view target = SparkSettings(application, nullptr).isLocal() ? "file:" : "";
    for (const int node : facts.plan.nodes) {
        if (const std::int64_t files = nodeMetricOf(application, facts, node, {"number of written files"}); files > 0) {
            write = node;
            written.fileCount = files;
            written.folderCount =
                std::max<std::int64_t>(1, nodeMetricOf(application, facts, node, {"number of dynamic part"}));
            target = application.text.view(facts.plan.plan->nodes[node].description);
            break;
        }
    }
    if (isKnown(write) && countsFoldersOfEachTask(application, facts, write, written.folderCount)) {
        written.folderCount = (written.folderCount - 1) / std::max(1, stage.numTasks) + 1;
        written.foldersAreLeast = true;
    }
    // Newer releases name the stage of an RDD's saveAs… after the class that writes.
    if (const std::string_view name = application.text.view(stage.name); !isKnown(stage.queryId)
        && (name.starts_with("saveAs") || (contains(name, "SparkHadoopWriter") && written.bytes > 0)))
        written.fileCount = stage.numTasks;
    if (written.fileCount == 0 && stage.numTasks >= fewestSmallFiles && writesUncountedFiles(application, facts)) {
        written.countsTasks = true;
        for (Row row = 0; row < stage.tasks.size(); ++row)
            written.fileCount +=
                stage.tasks.status(row) == TaskStatus::Success && stage.tasks.value(Metric::OutputRecords, row) > 0;
    }
    written.neededFileCount =
        std::max(written.folderCount > 1 ? written.folderCount : facts.capacity.count, written.bytes / goodFileBytes);
    // Buckets and maxRecordsPerFile make more files than that on purpose.
    const bool isByTaskAndFolder =
        written.fileCount / written.folderCount <= stage.numTasks && !contains(target, " buckets");
    if (written.fileCount < fewestSmallFiles || written.bytes / written.fileCount >= smallFileBytes
        || !isByTaskAndFolder || written.fileCount / written.neededFileCount < leastFilesPerNeededFile)
        return std::nullopt;

    // The fix costs a shuffle where there is none to replace, and few folders leave cores idle.
    const double keptShare = ratioOf(written.neededFileCount, written.fileCount);
    const double rowsMs = rowHandlingMs(stage);
    const double addedMs = (stage.totals[Metric::ShuffleReadRecords] > 0 ? 0 : rowsMs / 2)
        + rowsMs * std::max(0.0, ratioOf(facts.capacity.count, written.neededFileCount) - 1);
    Change change;
    removeTaskMs(change, analysis, facts,
                 fileHandlingMs(analysis, facts, written.fileCount, target, creatingCost) * (1 - keptShare) - addedMs);
    const std::vector<Gap>& gaps = analysis.schedule.gaps;
    auto gap =
        std::ranges::upper_bound(gaps, stage.firstLaunchMs, {}, [](const Gap& each) { return each.span.startMs; });
    for (; gap != gaps.end() && gap->before == stage.key; ++gap) {
        if (gap->kind == GapKind::Commit) {
            change.shortenGaps(gap->span, keptShare);
            written.commitMs += gap->span.durationMs();
        }
    }
    return spreadFinding(analysis, facts,
                         {.cause = smallFilesWrittenCause,
                          .node = write,
                          .isUpperBound = written.foldersAreLeast,
                          .repeatKey = facts.label->shape,
                          .evidence = std::make_shared<SmallFilesWrittenEvidence>(written)},
                         std::move(change));
}

} // namespace

void findSmallFilesWritten(const Analysis& analysis, std::vector<Finding>& candidates)
{
    for (const auto& facts : analysis.stages) {
        if (facts->stage->totals[Metric::OutputBytes] <= 0 || !isWholeBatchStage(*analysis.application, *facts))
            continue;
        if (std::optional<Finding> finding = findingOfWrite(analysis, *facts))
            candidates.push_back(std::move(*finding));
    }
}

} // namespace skewscope
