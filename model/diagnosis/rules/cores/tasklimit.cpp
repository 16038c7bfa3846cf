#include "model/diagnosis/rules/cores/tasklimit.h"

#include "model/analysis/repeats/stagework.h"
#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/rules/stagefixes.h"
#include "model/diagnosis/stagecase.h"
#include "model/plan/callsite.h"
#include "model/plan/stagelabel.h"
#include "model/text/format.h"

namespace skewscope {
namespace {

constexpr const char* openCost = "spark.sql.files.openCostInBytes";

bool hasRdd(const StageCase& stageCase, std::string_view part)
{
    const TextPool& text = stageCase.application.text;
    return std::ranges::any_of(stageCase.stage.rdds, [&](const RddInfo& rdd) {
        return contains(text.view(rdd.name), part) || contains(text.view(rdd.scope), part);
    });
}

/// The stage's first operator that fits, or unknown.
template <typename Fits>
int firstNode(const StageCase& stageCase, Fits fits)
{
    const std::vector<int>& nodes = stageCase.facts.plan.nodes;
    const auto found = std::ranges::find_if(nodes, fits);
    return found == nodes.end() ? unknown : *found;
}

int scanNamed(const StageCase& stageCase, std::string_view part)
{
    return firstNode(stageCase, [&](int node) {
        return stageCase.plan->kind(node) == OperatorKind::Scan && contains(stageCase.plan->description(node), part);
    });
}

std::optional<TaskLimit> limitOfOperators(const StageCase& stageCase)
{
    const auto isWholeWindow = [&](int node) {
        return stageCase.plan->kind(node) == OperatorKind::Window && stageCase.plan->grouping(node).keys.empty();
    };
    if (isKnown(firstNode(stageCase, isWholeWindow)))
        return TaskLimit::Window;
    if (isKnown(stageCase.findNode(OperatorKind::Coalesce)))
        return TaskLimit::Coalesce;
    // An RDD's repartition() is a shuffle and then a CoalescedRDD.
    if (hasRdd(stageCase, "CoalescedRDD"))
        return stageCase.stage.totals[Metric::ShuffleReadBytes] > 0 && hasRdd(stageCase, "repartition")
            ? TaskLimit::Repartition
            : TaskLimit::Coalesce;
    return std::nullopt;
}

TaskLimit limitOfShuffle(const StageCase& stageCase, bool hasEmptyTasks)
{
    const std::vector<int>& exchanges = stageCase.facts.plan.readExchanges;
    if (stageCase.readsRepartition() && !hasEmptyTasks)
        return TaskLimit::Repartition;
    if (!exchanges.empty() && stageCase.plan->shuffle(exchanges.front()).scheme == ShuffleInfo::Scheme::Single)
        return TaskLimit::OneResult;
    if (hasEmptyTasks)
        return TaskLimit::FewKeys;
    const auto isMerged = [&](int node) {
        return stageCase.plan->kind(node) == OperatorKind::ShuffleRead
            && contains(stageCase.plan->description(node), "coalesced");
    };
    // A DataFrame that was turned into an RDD has no plan in the log, but its RDDs name the operators.
    const bool isReadByAqe =
        !stageCase.plan && (hasRdd(stageCase, "AQEShuffleRead") || hasRdd(stageCase, "CustomShuffleReader"));
    if (isReadByAqe || isKnown(firstNode(stageCase, isMerged)))
        return TaskLimit::AqeMerged;
    return shuffledRddOf(stageCase.application, stageCase.stage) ? TaskLimit::RddShuffle : TaskLimit::Shuffle;
}

bool readsGzip(const StageCase& stageCase)
{
    return hasRdd(stageCase, ".gz") || isKnown(scanNamed(stageCase, ".gz"));
}

/// Spark cuts files into a piece for each core, within bounds. Tasks that read far more got files that it cannot cut.
bool readsWholeFiles(const StageCase& stageCase, std::int64_t busyTasks)
{
    if (readsGzip(stageCase))
        return true;
    const auto isText = [&](const char* format) { return hasRdd(stageCase, format); };
    const auto scansText = [&](const char* format) { return isKnown(scanNamed(stageCase, format)); };
    const std::int64_t bytes = stageCase.stage.totals[Metric::InputBytes];
    if (!std::ranges::any_of(std::array{"Scan csv", "Scan json", "Scan text"}, isText)
        && !std::ranges::any_of(std::array{"Scan csv", "Scan json", "Scan text"}, scansText))
        return hasRdd(stageCase, "textFile") && bytes / busyTasks > 200 * mebibyte;
    const SparkSettings& settings = stageCase.settings;
    const auto pieces =
        static_cast<std::int64_t>(settings.number("spark.default.parallelism", stageCase.capacity.count));
    const std::int64_t splitBytes =
        std::min(settings.bytes(conf::maxPartitionBytes, 128 * mebibyte),
                 std::max(settings.bytes(openCost, 4 * mebibyte), bytes / std::max<std::int64_t>(1, pieces)));
    return ratioOf(bytes / busyTasks, splitBytes) > 1.25;
}

Fix repartitionFix(const StageCase& stageCase, Fix fix, int taskCount)
{
    if (stageCase.plan || hasRdd(stageCase, "FileScanRDD") || hasRdd(stageCase, "ShuffledRowRDD"))
        return withResize(std::move(fix), tableReadBy(stageCase), "repartition", taskCount);
    return withResize(std::move(fix), {}, "repartition", taskCount, ParameterType::Rdd);
}

/// The log tells neither the database's address nor a column's range, so the code takes the one and finds the other.
Fix partitionJdbcFix(const StageCase& stageCase, int taskCount)
{
    const QString table = tableReadBy(stageCase);
    const QString count = QString::number(taskCount);
    Fix fix{.name = "partition-jdbc",
            .title = "Read " + (table.isEmpty() ? "the table" : table) + " over " + count + " connections",
            .advice = "Give the reader partitionColumn, lowerBound, upperBound and numPartitions. Choose an indexed "
                      "number or date that is evenly spread, and no more partitions than the database can serve. A "
                      "repartition() after the read cannot help, since the read itself is slow."};
    fix.pyspark = "def read_in_parallel(\n    spark, url, table, column, properties):\n"
                  "  bounds = (f\"(SELECT MIN({column}) lo,\"\n"
                  "    f\" MAX({column}) hi FROM {table}) b\")\n"
                  "  low, high = spark.read.jdbc(url, bounds,\n    properties=properties).first()\n"
                  "  return (spark.read\n    .option(\"partitionColumn\", column)\n"
                  "    .option(\"lowerBound\", str(low))\n    .option(\"upperBound\", str(high))\n"
                  "    .option(\"numPartitions\", "
        + count + ")\n    .jdbc(url, table, properties=properties))";
    fix.scala = "def readInParallel(\n    url: String, table: String, column: String,\n"
                "    properties: java.util.Properties) = {\n"
                "  val bounds = s\"(SELECT MIN($column) lo,\" +\n    s\" MAX($column) hi FROM $table) b\"\n"
                "  val range = spark.read\n    .jdbc(url, bounds, properties).first()\n"
                "  spark.read\n    .option(\"partitionColumn\", column)\n"
                "    .option(\"lowerBound\", range(0).toString)\n    .option(\"upperBound\", range(1).toString)\n"
                "    .option(\"numPartitions\", "
        + count + ")\n    .jdbc(url, table, properties)\n}";
    return fix;
}

/// Input bytes are no guide for columnar files, of which a scan reads only some columns. Spark knows their size.
SettingList splitSettings(const StageCase& stageCase, int taskCount)
{
    if (!isKnown(scanNamed(stageCase, "FileScan")) || stageCase.settings.sparkIsBefore(3, 1))
        return {};
    return {{"spark.sql.files.minPartitionNum", QString::number(taskCount)}, {openCost, "256k"}};
}

/// "partitionBy at Job.scala:206". The RDDs of PySpark do not name the user's line.
QString shufflingCallAndPlace(const StageCase& stageCase)
{
    const QString call = shufflingCallOf(stageCase.application, stageCase.stage);
    const TextId shortForm = shuffledRddOf(stageCase.application, stageCase.stage)->callSite;
    const CallSite site = callSiteOf(stageCase.application.text.view(shortForm), {});
    return site.action == call && !site.isInLibrary && !site.place.isEmpty() ? call + " at " + site.place : call;
}

} // namespace

TaskLimit taskLimitOf(const StageCase& stageCase, std::int64_t busyTasks)
{
    const Stage& stage = stageCase.stage;
    const bool hasEmptyTasks = busyTasks < stage.numTasks;
    if (const std::optional<TaskLimit> limit = limitOfOperators(stageCase))
        return *limit;
    if (stage.totals[Metric::ShuffleReadBytes] > 0
        || (stage.isRunning() && !stageCase.facts.plan.readExchanges.empty()))
        return limitOfShuffle(stageCase, hasEmptyTasks);
    if (stageCase.readsCache())
        return TaskLimit::Cache;
    if (isKnown(scanNamed(stageCase, "JDBC")) || hasRdd(stageCase, "JDBCRDD") || hasRdd(stageCase, "JdbcRDD"))
        return TaskLimit::Jdbc;
    if (std::ranges::any_of(stage.rdds, &RddInfo::isPersisted))
        return TaskLimit::Cache;
    if (readsWholeFiles(stageCase, busyTasks))
        return TaskLimit::WholeFiles;
    if (!isKnown(scanNamed(stageCase, "FileScan")) && !hasRdd(stageCase, "FileScanRDD"))
        return TaskLimit::Input;
    return hasEmptyTasks ? TaskLimit::RowGroups : TaskLimit::FewSplits;
}

QString taskLimitSentence(const StageCase& stageCase, TaskLimit limit)
{
    const Stage& stage = stageCase.stage;
    const QString partitions = formatCounted(stage.numTasks, "partition");
    const QString table = tableReadBy(stageCase);
    const QString input = table.isEmpty() ? "the input" : table;
    switch (limit) {
    case TaskLimit::Window:
        return "A window with no PARTITION BY runs in one task.";
    case TaskLimit::OneResult:
        return "A limit, or an aggregate without keys, brings all rows into one task.";
    case TaskLimit::Coalesce:
        return "A coalesce() to " + partitions + " also limits all the work before it in the stage.";
    case TaskLimit::Cache:
        return "The stage works on a cache, which has only " + partitions + '.';
    case TaskLimit::Jdbc:
        return "The stage reads " + (table.isEmpty() ? "a table" : table) + " over JDBC, in only " + partitions + '.';
    case TaskLimit::FewKeys:
        return "The other tasks were empty, so the shuffle has only a few distinct keys.";
    case TaskLimit::Repartition:
        return "Your repartition() asks for only " + partitions + '.';
    case TaskLimit::AqeMerged:
        return "AQE merged the shuffle into " + partitions
            + ", because it goes by bytes. It does not know how much work each row takes.";
    case TaskLimit::Shuffle:
    case TaskLimit::RddShuffle:
        return "The shuffle that the stage reads has only " + partitions + '.';
    case TaskLimit::WholeFiles:
        if (readsGzip(stageCase))
            return "The files of " + input + " are gzip, which Spark cannot split.";
        return "Spark did not split the files of " + input + ", so they are probably gzip or multi-line text.";
    case TaskLimit::RowGroups:
        return "The other tasks found no rows: the row groups of " + input + " are probably larger than a split.";
    case TaskLimit::FewSplits:
        return "Spark cut the files of " + input + " into " + partitions
            + ", because it goes by bytes. It does not know how much work each row takes.";
    case TaskLimit::Input:
        break;
    }
    return "The stage's input has only " + partitions + " with rows.";
}

std::vector<Fix> moreTasksFixes(const StageCase& stageCase, TaskLimit limit, int taskCount)
{
    const QString count = formatCount(taskCount);
    const auto repartition = [&](const QString& advice) {
        return repartitionFix(stageCase, {"more-partitions", "Use " + count + " partitions", advice}, taskCount);
    };
    const QString afterRead = "Repartition straight after the read. That spreads the work that follows, but not the "
                              "reading itself.";
    switch (limit) {
    case TaskLimit::OneResult:
        return {repartition("Repartition after the limit. For an aggregate, first group by a column, and then combine "
                            "the groups.")};
    case TaskLimit::Coalesce:
        return {repartitionFix(stageCase,
                               {"more-partitions", "Replace the coalesce() by a repartition()",
                                "Remove the coalesce(). Where you need few files, put this just before the write: the "
                                "work before it then keeps all its tasks, and only the write runs in few."},
                               stageCase.stage.numTasks)};
    case TaskLimit::Cache:
        return {repartition("A cache keeps the partitions that it was made with, so repartition before you cache.")};
    case TaskLimit::Jdbc:
        return {partitionJdbcFix(stageCase, std::min(taskCount / 2, 32))};
    case TaskLimit::FewKeys:
        return {{"more-partitions", "Shuffle by a key with more values",
                 "More partitions would stay empty. Add a second column to the key of the shuffle, or repartition "
                 "without columns before the costly step."}};
    case TaskLimit::RddShuffle:
        if (isOfAlgorithmLibrary(stageCase.application, stageCase.stage)) {
            return {{"more-partitions", "Use " + count + " partitions",
                     "The library keeps the number of partitions that its input has, so repartition the data that you "
                     "pass to fit or train."}};
        }
        return {{"more-partitions", "Use " + count + " partitions",
                 "Pass " + count + " as the number of partitions to the call that shuffles ("
                     + shufflingCallAndPlace(stageCase)
                     + "), or to its partitioner. Without that, the call keeps the number that its input has."}};
    case TaskLimit::WholeFiles:
        return {{"split-input", "Make the input splittable",
                 "Use at least " + count + " files, or Parquet, or text that is uncompressed or in bzip2."},
                repartition(afterRead)};
    case TaskLimit::RowGroups:
        return {{"split-input", "Write the input with smaller row groups",
                 "One task reads each row group. Write at least " + count + " files, or lower parquet.block.size."},
                repartition(afterRead)};
    case TaskLimit::FewSplits:
        if (const SettingList settings = splitSettings(stageCase, taskCount); !settings.isEmpty()) {
            return {repartition(afterRead),
                    withSettings({"split-input", "Read the files in " + count + " pieces",
                                  "This needs no shuffle, but cannot cut a Parquet row group or a gzip file."},
                                 settings)};
        }
        return {repartition(afterRead)};
    case TaskLimit::Input:
        if (isKnown(scanNamed(stageCase, "Kafka")))
            return {
                {"split-input", "Read the topic in " + count + " pieces",
                 "Set the Kafka source's option minPartitions to " + count + ", or give the topic more partitions."}};
        return {repartition("Ask the source for " + count
                            + " partitions if it has such an argument. Otherwise "
                              "repartition straight after it, which spreads the work that follows.")};
    case TaskLimit::Repartition:
        return {repartition("Raise the count in your repartition(). A write that follows then makes more files. Where "
                            "a single file is needed, join them after the write.")};
    default:
        // A further repartition would come after this stage, and leave it as it is.
        if (!stageCase.plan && !stageCase.isStreaming() && limit != TaskLimit::AqeMerged) {
            return {
                {"more-partitions", "Use " + count + " partitions",
                 "The log has no plan for this shuffle. If a repartition() makes it, raise the count there. If a "
                 "join or an aggregate does, raise spark.sql.shuffle.partitions"
                     + QString(stageCase.settings.sparkIsBefore(3, 0) ? "." : ", and keep AQE from merging them.")}};
        }
        return {morePartitionsFix(stageCase, taskCount, partitionSettings(stageCase, taskCount))};
    }
}

} // namespace skewscope
