#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/fixes/sqltext.h"
#include "model/diagnosis/rules/waste/needlesswork.h"
#include "model/plan/stagelabel.h"

#include <cmath>
#include <map>

namespace skewscope {
namespace {

constexpr Cause smallFilesCause{"small-files", "small files"};
constexpr FileCost openingCost{.localMs = 4, .remoteMs = 25};
/// The folders remain to be listed.
constexpr double keptListingShare = 0.2;

/// The files that one scan read.
struct FileReading {
    const StageAnalysis* stage = nullptr;
    int scan = unknown;
    std::string_view location;
    std::int64_t fileCount = 0;
    std::int64_t bytes = 0;

    bool areSmall() const { return fileCount >= fewestSmallFiles && bytes > 0 && bytes / fileCount < smallFileBytes; }
};

/// The splits of a large file are all of one size, and a read of a few of its columns has few bytes but many rows.
bool tasksLookLikeFiles(const StageAnalysis& facts)
{
    constexpr std::int64_t mostRows = 10'000;
    constexpr std::int64_t smallestSplitBytes = 64 * kibibyte;
    constexpr double unevenRatio = 1.25;
    const Percentiles bytes = facts.summary.metrics[Metric::InputBytes];
    return facts.summary.metrics[Metric::InputRecords].median < mostRows
        && (bytes.median < smallestSplitBytes || ratioOf(bytes.p75, bytes.p25) > unevenRatio);
}

/// The scan of a stage that read the most small files.
std::optional<FileReading> smallFilesReadBy(const Application& application, const StageAnalysis& facts)
{
    const Stage& stage = *facts.stage;
    std::optional<FileReading> most;
    const auto consider = [&](const FileReading& reading) {
        if (reading.areSmall() && (!most || reading.fileCount > most->fileCount))
            most = reading;
    };
    int unmeasuredScan = unknown;
    for (const int node : facts.plan.nodes) {
        const PlanReader plan(*facts.plan.plan, application.text);
        if (plan.kind(node) != OperatorKind::Scan)
            continue;
        // The names are those of Spark, Photon and Iceberg. Spark 2.4 does not give the files' size.
        const std::int64_t files =
            nodeMetricOf(application, facts, node, {"number of files", "files read", "number of result data files"});
        if (!isKnown(files))
            unmeasuredScan = node;
        if (files < fewestSmallFiles)
            continue;
        const std::int64_t bytes =
            nodeMetricOf(application, facts, node, {"size of files read", "total data file size"});
        // A read of some columns says nothing of the files' size, but Spark packs no more than 32 small files into a
        // task.
        if (isKnown(bytes) || files >= 16 * std::int64_t{stage.numTasks})
            consider({&facts, node, isIcebergScan(plan, node) ? plan.name(node) : locationOf(plan, node), files,
                      isKnown(bytes) ? bytes : stage.totals[Metric::InputBytes]});
    }
    // Hadoop's readers, which RDDs and Hive tables use, give each small file a task. wholeTextFiles makes it a record.
    const RddInfo* first = firstRddOf(stage);
    if (!most && first && (!facts.plan.plan || isKnown(unmeasuredScan))
        && std::ranges::none_of(stage.rdds, &RddInfo::isPersisted)) {
        const std::string_view scope = application.text.view(first->scope);
        const std::string_view name = application.text.view(first->name);
        if (scope == "wholeTextFiles" || scope == "binaryFiles")
            consider({&facts, unknown, name, stage.totals[Metric::InputRecords], stage.totals[Metric::InputBytes]});
        else if ((scope == "textFile" || scope == "sequenceFile" || scope.starts_with("Scan hive"))
                 && tasksLookLikeFiles(facts))
            consider({&facts, unmeasuredScan, name, stage.numTasks, stage.totals[Metric::InputBytes]});
    }
    return most;
}

struct SmallFilesEvidence : Evidence {
    FileReading largest;
    std::int64_t readingCount = 0;
    std::int64_t handlingMs = 0; ///< of task time
    std::int64_t listingMs = 0;

    QString table(const Application& application) const
    {
        return inputNameOf(application, *largest.stage, largest.scan);
    }

    QString headline(const FindingContext& context) const override
    {
        const QString name = table(context.application);
        return withCapital(context.stageName()) + " read " + formatCounted(largest.fileCount, "small file")
            + (name.isEmpty() ? "" : " of " + name) + ", with " + formatBytes(largest.bytes / largest.fileCount)
            + " in each on average.";
    }

    Fix compactFix(const FindingContext& context) const
    {
        const auto count =
            QString::number(std::max<std::int64_t>(context.stage->capacity.count, largest.bytes / goodFileBytes));
        Fix fix{.name = "compact-files",
                .title = "Compact the files",
                .advice =
                    "Rewrite the data once as a few large files, and read those from then on. Better still, have the "
                    "job that writes it write large files."};
        if (contains(largest.location, "Delta") || contains(largest.location, "Tahoe")) {
            fix.advice = "This is a Delta table, so run OPTIMIZE on it. Its readers need no change.";
            return fix;
        }
        if (isKnown(largest.scan) && isIcebergScan(*context.plan, largest.scan)) {
            fix.advice = "This is an Iceberg table, so call rewrite_data_files on it. Its readers need no change.";
            return fix;
        }
        const QString path = onlyPathOf(largest.location);
        if (path.isEmpty() || !isKnown(largest.scan) || table(context.application).isEmpty())
            return fix;
        const QString target = path + "_compact";
        Snippet snippet("compact");
        const Relation rows = snippet.addParameter(table(context.application), {});
        snippet.finish({rows,
                        {{"repartition", {Argument::code(count)}}, {"write.parquet", {Argument::string(target)}}},
                        {"INSERT OVERWRITE DIRECTORY " + sql::quoted(target), "USING parquet",
                         "SELECT /*+ REPARTITION(" + count + ") */ *", "FROM " + rows.view}},
                       fix);
        if (!partitionFiltersOf(*context.plan, largest.scan).empty())
            fix.advice += " This query read only some partitions. For the whole table, keep a coarse partitionBy.";
        return fix;
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const Stage& stage = *context.stage->stage;
        explanation.steps = {
            {.question = "Are the files small?",
             .answer = "Yes, " + formatBytes(largest.bytes / largest.fileCount) + " on average",
             .evidence = sentences(
                 {formatCounted(largest.fileCount, "file") + " hold " + formatBytes(largest.bytes) + ", and "
                      + formatCounted(stage.numTasks, "task") + " read them.",
                  readingCount > 1 ? "The run read from this location " + formatCount(readingCount) + " times." : ""})},
            {.question = "Where did the time go?",
             .answer = "To opening files",
             .evidence =
                 sentences({"About " + formatDuration(handlingMs)
                                + " of task time went to opening files and starting tasks, and not to the rows.",
                            listingMs > 0 ? "Listing the files took " + formatDuration(listingMs) + " more." : ""})}};
        explanation.fixes = {compactFix(context)};
    }
};

/// A reader that infers a schema opens every file too. It has no plan, but reads the same bytes shortly before.
const StageAnalysis* schemaReaderBefore(const Analysis& analysis, const FileReading& reading)
{
    constexpr int mostStagesBack = 8;
    const Stage& stage = *reading.stage->stage;
    for (int id = stage.key.id - 1; isKnown(reading.scan) && id >= std::max(0, stage.key.id - mostStagesBack); --id) {
        const StageAnalysis* earlier = analysis.findStage({id, 0});
        if (earlier && !earlier->plan.plan && earlier->stage->numTasks == stage.numTasks
            && earlier->stage->totals[Metric::InputBytes] == stage.totals[Metric::InputBytes])
            return earlier;
    }
    return nullptr;
}

/// Spark lists many folders in a job of its own, whose description names the first of them.
std::int64_t shortenListing(const Analysis& analysis, const std::vector<FileReading>& readings,
                            std::vector<const StageAnalysis*>& listers, Change& change)
{
    const Application& application = *analysis.application;
    const std::string_view path = firstPathOf(readings.front().location);
    std::int64_t listingMs = 0;
    const auto shortenGapsAround = [&](TimeSpan span) {
        const std::vector<Gap>& gaps = analysis.schedule.gaps;
        auto gap = std::ranges::lower_bound(gaps, span.startMs, {}, [](const Gap& each) { return each.span.endMs; });
        for (; gap != gaps.end() && gap->span.startMs <= span.endMs; ++gap) {
            if (gap->kind == GapKind::Listing) {
                change.shortenGaps(gap->span, keptListingShare);
                listingMs += gap->span.durationMs();
            }
        }
    };
    std::erase_if(listers, [&](const StageAnalysis* lister) {
        const Stage& stage = *lister->stage;
        if (path.empty() || !contains(application.text.view(application.findJob(stage.jobId)->description), path))
            return false;
        removeTaskMs(change, analysis, *lister, steadyMsOf(analysis, *lister) * (1 - keptListingShare));
        listingMs += lister->activeMs;
        shortenGapsAround(stage.span(application.nowMs));
        return true;
    });
    for (const FileReading& reading : readings) {
        if (const auto& query = reading.stage->plan.query; query && isKnown(query->startMs))
            shortenGapsAround({query->startMs + 1, reading.stage->stage->firstLaunchMs});
    }
    return listingMs;
}

} // namespace

void findSmallFiles(const Analysis& analysis, std::vector<Finding>& candidates)
{
    constexpr std::int64_t shortestRunMs = 200;
    constexpr std::size_t mostListers = 1000;
    const Application& application = *analysis.application;
    std::map<std::string_view, std::vector<FileReading>> readingsByPlace;
    std::vector<const StageAnalysis*> listers;
    for (const auto& facts : analysis.stages) {
        const Stage& stage = *facts->stage;
        if (!facts->plan.plan && listers.size() < mostListers && listsFiles(application, stage))
            listers.push_back(facts.get());
        if (stage.totals[Metric::RunTime] < shortestRunMs || stage.totals[Metric::InputBytes] <= 0
            || !isWholeBatchStage(application, *facts) || isDeltasOwnWork(application, *facts))
            continue;
        if (const std::optional<FileReading> reading = smallFilesReadBy(application, *facts))
            readingsByPlace[reading->location].push_back(*reading);
    }
    for (auto& [location, readings] : readingsByPlace) {
        auto evidence = std::make_shared<SmallFilesEvidence>();
        evidence->largest = *std::ranges::max_element(readings, {}, &FileReading::fileCount);
        if (const StageAnalysis* reader = schemaReaderBefore(analysis, readings.front())) {
            readings.push_back(readings.front());
            readings.back().stage = reader;
        }
        evidence->readingCount = std::ssize(readings);
        Change change;
        for (const FileReading& reading : readings) {
            // An RDD's path has no scheme where it is on the default file system.
            const bool isLocal = !contains(location, ":") && SparkSettings(application, nullptr).isLocal();
            const double ms =
                fileHandlingMs(analysis, *reading.stage, reading.fileCount, isLocal ? "file:" : location, openingCost);
            removeTaskMs(change, analysis, *reading.stage, ms);
            evidence->handlingMs += std::llround(ms);
        }
        evidence->listingMs = shortenListing(analysis, readings, listers, change);
        if (evidence->handlingMs + evidence->listingMs > 0) {
            candidates.push_back(spreadFinding(analysis, *evidence->largest.stage,
                                               {.cause = smallFilesCause,
                                                .node = evidence->largest.scan,
                                                .repeatKey = fingerprintOf(location),
                                                .evidence = evidence},
                                               std::move(change)));
        }
    }
}

} // namespace skewscope
