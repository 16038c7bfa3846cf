#include "model/analysis/autosplit.h"

#include "model/analysis/drivermetric.h"
#include "model/analysis/sparksettings.h"
#include "model/analysis/volume.h"

#include <utility>

namespace skewscope {
namespace {

enum class SplitInput : std::uint8_t { Other, Range, TextFiles, ColumnFiles, MergedShuffle };

/// With any of these, Spark no longer goes by the number of cores.
constexpr std::array parallelismKeys{"spark.default.parallelism", "spark.sql.leafNodeDefaultParallelism",
                                     "spark.sql.files.minPartitionNum",
                                     "spark.sql.adaptive.coalescePartitions.minPartitionNum"};

/// Other, too, where the stage has inputs of several kinds, or not one task for each partition of its input.
SplitInput splitInputOf(const Application& application, const Stage& stage)
{
    std::optional<SplitInput> all;
    for (const RddInfo& rdd : stage.rdds) {
        if (rdd.isPersisted() || rdd.numPartitions != stage.numTasks)
            return SplitInput::Other;
        const std::string_view name = application.text.view(rdd.name);
        const std::string_view scope = application.text.view(rdd.scope);
        SplitInput input = SplitInput::Other;
        if (name == "ShuffledRowRDD") {
            if (scope == "AQEShuffleRead" || scope == "CustomShuffleReader")
                input = SplitInput::MergedShuffle;
        } else if (name == "FileScanRDD") {
            const bool isText =
                scope.starts_with("Scan csv") || scope.starts_with("Scan json") || scope.starts_with("Scan text");
            input = isText ? SplitInput::TextFiles : SplitInput::ColumnFiles;
        } else if (name == "ParallelCollectionRDD" && stage.totals[Metric::InputRecords] > 0) {
            input = SplitInput::Range; // parallelize() counts no records
        } else if (!rdd.parentIds.empty()) {
            continue;
        }
        all = all.value_or(input) == input ? input : SplitInput::Other;
    }
    return all.value_or(SplitInput::Other);
}

/// A hot key or one large file stays in one task, however Spark cuts the rest.
bool hasEvenTasks(const TaskTable& tasks, TimeMs nowMs)
{
    std::int64_t longestMs = 0;
    for (Row row = 0; row < tasks.size(); ++row)
        longestMs = std::max(longestMs, tasks.elapsedMs(row, nowMs));
    constexpr double nearlyAsLong = 0.6;
    std::int64_t longTasks = 0;
    for (Row row = 0; row < tasks.size(); ++row)
        longTasks += ratioOf(tasks.elapsedMs(row, nowMs), longestMs) >= nearlyAsLong ? 1 : 0;
    return 2 * longTasks > std::int64_t{tasks.size()};
}

std::optional<AutoSplit> splitOfShuffle(const SparkSettings& settings, const Stage& stage)
{
    if (!settings.flag("spark.sql.adaptive.coalescePartitions.parallelismFirst", true))
        return {};
    const std::int64_t bytes = stage.totals[Metric::ShuffleReadBytes];
    const double partitions = settings.number("spark.sql.adaptive.coalescePartitions.initialPartitionNum",
                                              settings.number(conf::shufflePartitions, 200));
    const std::int64_t smallestBytes =
        settings.bytes("spark.sql.adaptive.coalescePartitions.minPartitionSize", mebibyte);
    return {
        {ratioOf(bytes, settings.advisoryBytes()), std::min(partitions, ratioOf(bytes, smallestBytes)), partitions}};
}

/// Spark packs small files, and cuts large ones. A cut in a Parquet or ORC file may hold no row group, and gzip cannot
/// be cut at all, so cuts count only in text that the stage has cut already.
std::optional<AutoSplit> splitOfFiles(const SparkSettings& settings, const Stage& stage, std::int64_t files,
                                      bool isText)
{
    constexpr std::int64_t filesThatPackEvenly = 4;
    const std::int64_t openCostBytes = settings.bytes("spark.sql.files.openCostInBytes", 4 * mebibyte);
    const std::int64_t bytes = stage.totals[Metric::InputBytes] + scaled(files, static_cast<double>(openCostBytes));
    const double fewest = ratioOf(bytes, settings.bytes(conf::maxPartitionBytes, 128 * mebibyte));
    if (isText && files > 0 && files < stage.numTasks)
        return {{fewest, ratioOf(bytes, openCostBytes)}};
    if (files >= filesThatPackEvenly * stage.numTasks)
        return {{fewest, static_cast<double>(files), static_cast<double>(files)}};
    return {};
}

} // namespace

double AutoSplit::taskCount(double coresFactor) const
{
    const double wanted = std::max(1.0, std::min(std::max(std::round(cores * coresFactor), fewestTasks), mostTasks));
    // Spark closes a task before the piece that would overfill it, so each is half a piece short, and more are needed.
    return pieces >= 1 ? pieces / std::max(1.0, pieces / wanted - 0.5) : wanted;
}

double AutoSplit::durationShare(double coresFactor) const
{
    const double tasks = taskCount(coresFactor);
    const double slotCount = std::max(1.0, std::floor(std::round(cores * coresFactor) / coresPerTask));
    const double fullWaves = std::floor(tasks / slotCount);
    return (fullWaves + std::min(1.0, tasks - fullWaves * slotCount)) / tasks;
}

std::optional<AutoSplit> AutoSplitFinder::find(const Stage& stage, int cores) const
{
    const bool ranOnce = stage.key.attempt == 0 && std::cmp_equal(stage.tasks.size(), stage.numTasks);
    const SplitInput input = ranOnce && stage.numTasks > 1 ? splitInputOf(m_application, stage) : SplitInput::Other;
    if (input == SplitInput::Other || cores <= 0 || !hasEvenTasks(stage.tasks, m_application.nowMs))
        return {};
    const Query* query = m_application.findQuery(stage.queryId);
    if (std::ranges::any_of(parallelismKeys,
                            [&](const char* key) { return m_application.setting(key, query).has_value(); }))
        return {};

    const SparkSettings settings(m_application, query);
    std::optional<AutoSplit> split;
    if (input == SplitInput::MergedShuffle) {
        split = splitOfShuffle(settings, stage);
    } else if (input != SplitInput::Range) {
        split = splitOfFiles(settings, stage, driverMetricOf(m_application, query, "number of files").total,
                             input == SplitInput::TextFiles);
    } else if (stage.numTasks == cores && stage.totals[Metric::InputRecords] > cores && !rangesDiffer()) {
        split = AutoSplit{.mostTasks = static_cast<double>(stage.totals[Metric::InputRecords])};
    }
    if (!split)
        return {};
    split->cores = cores;
    split->coresPerTask = m_application.taskCpus(stage);

    // Where Spark's rule does not give about the count that the stage had, something else set it.
    constexpr double tolerance = 1.35;
    const double expected = split->taskCount(1);
    const bool fits = stage.numTasks <= expected * tolerance + 1 && expected <= stage.numTasks * tolerance + 1;
    return fits ? split : std::nullopt;
}

/// Where the ranges of a run have different numbers of tasks, the user chose those, and one equals the cores by chance.
bool AutoSplitFinder::rangesDiffer() const
{
    std::call_once(m_rangesCompared, [this] {
        int tasks = unknown;
        for (const auto& stage : m_application.stages) {
            constexpr int fewestTasks = 3; // a job makes tiny ranges for other reasons, such as a lookup table
            if (stage->numTasks >= fewestTasks && splitInputOf(m_application, *stage) == SplitInput::Range) {
                m_rangesDiffer = m_rangesDiffer || (isKnown(tasks) && tasks != stage->numTasks);
                tasks = stage->numTasks;
            }
        }
    });
    return m_rangesDiffer;
}

} // namespace skewscope
