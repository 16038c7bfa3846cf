#include "model/analysis/memory.h"

#include "model/analysis/sparksettings.h"
#include "model/analysis/volume.h"
#include "model/core/names.h"
#include "model/text/words.h"

namespace skewscope {
namespace {

constexpr std::int64_t reservedHeapBytes = 300 * mebibyte;

bool isDatabricks(const Application& application)
{
    return application.setting("spark.databricks.clusterUsageTags.clusterNodeType").has_value();
}

double unifiedFraction(const SparkSettings& settings)
{
    return std::clamp(settings.number("spark.memory.fraction", 0.6), 0.01, 1.0);
}

std::int64_t heapForUnified(const SparkSettings& settings, std::int64_t unifiedBytes)
{
    return (scaled(unifiedBytes, 1 / unifiedFraction(settings)) + mebibyte / 2) / mebibyte * mebibyte
        + reservedHeapBytes;
}

/// The setting, unless the block manager shows that the JVM had another size. Databricks sets none for its driver,
/// and in client mode a setting in the code comes too late.
std::int64_t heapOf(const Application& application, const Jvm& jvm, std::int64_t setBytes)
{
    const SparkSettings settings(application, nullptr);
    if (jvm.onHeapUnifiedBytes <= 0 || !isKnown(jvm.offHeapUnifiedBytes)) // Spark tells the two apart since 2.2
        return setBytes;
    // Some collectors keep a ninth of the heap from Spark's count.
    const std::int64_t shownBytes = heapForUnified(settings, jvm.onHeapUnifiedBytes);
    const double share = ratioOf(shownBytes, setBytes);
    return share > 0.8 && share < 1.05 ? setBytes : shownBytes;
}

/// The role is "executor" or "driver".
std::int64_t overheadOf(const Application& application, const std::string& role, std::int64_t heapBytes)
{
    const SparkSettings settings(application, nullptr);
    const std::string_view master = application.setting("spark.master").value_or("");
    const bool isInClient = role == "driver" && application.setting("spark.submit.deployMode") != "cluster";
    if (master.empty() || master.starts_with("local") || master.starts_with("spark:") || isInClient
        || !isKnown(heapBytes))
        return unknown;

    const bool isKubernetes = master.starts_with("k8s:");
    const std::string_view language = application.setting("spark.kubernetes.resource.type").value_or("java");
    const double platformFactor = isKubernetes
        ? settings.number("spark.kubernetes.memoryOverheadFactor", language == "java" ? 0.1 : 0.4)
        : settings.number("spark.yarn." + role + ".memoryOverheadFactor", 0.1); // EMR's
    const double factor = std::max(0.0, settings.number("spark." + role + ".memoryOverheadFactor", platformFactor));
    const std::int64_t leastBytes = settings.bytes("spark." + role + ".minMemoryOverhead", 384 * mebibyte, mebibyte);
    const std::int64_t byFactor = std::max(leastBytes, scaled(heapBytes, factor) / mebibyte * mebibyte);
    return settings.bytes("spark." + role + ".memoryOverhead",
                          settings.bytes("spark.yarn." + role + ".memoryOverhead", byFactor, mebibyte), mebibyte);
}

MemoryUse useOfJvm(const Jvm& jvm, int executor, QString name, const MemoryGrant& granted)
{
    using enum ExecutorMetric;
    MemoryUse use{.executor = executor, .name = std::move(name), .granted = granted};
    if (!jvm.peaks.isSampled())
        return use;
    use.heapBytes = jvm.peaks[Heap];
    use.offHeapBytes = 0;
    for (const ExecutorMetric part : {NonHeap, DirectPool, OffHeapUnified})
        use.offHeapBytes += std::max<std::int64_t>(jvm.peaks[part], 0);
    use.pythonBytes = jvm.peaks[JvmResident] > 0 ? jvm.peaks[PythonResident] : unknown;
    use.sampleCount = jvm.sampleCount;
    return use;
}

/// Rounds up to a size that a person would choose, and to no less than Spark's default.
std::int64_t roundHeap(std::int64_t bytes)
{
    const std::int64_t step = bytes > 4 * gibibyte ? gibibyte : bytes > 2 * gibibyte ? 512 * mebibyte : 256 * mebibyte;
    return std::max((bytes + step - 1) / step * step, gibibyte);
}

QString heapSetting(std::int64_t bytes)
{
    return bytes % gibibyte == 0 ? QString::number(bytes / gibibyte) + u'g' : sizeSetting(bytes);
}

/// Sizes the executors of the default resource profile.
class MemoryAdviser {
public:
    MemoryAdviser(const Application& application, const std::vector<MemoryUse>& processes)
        : m_application(application)
        , m_settings(application, nullptr)
        , m_role(m_settings.isLocal() ? "driver" : "executor")
    {
        for (const MemoryUse& use : processes) {
            if (isKnown(use.executor) && application.executors[use.executor].resourceProfileId == 0)
                add(use);
        }
        if (!isKnown(m_peakHeapBytes))
            return;
        for (const auto& stage : application.stages) {
            if (stage->ran() && stage->resourceProfileId == 0)
                add(*stage);
        }
    }

    MemoryAdvice advice() const
    {
        if (!isKnown(m_peakHeapBytes))
            return {.finding = "The source has no samples of the executors' memory.", .advice = howToSample("them")};
        MemoryAdvice result{.finding = finding()};
        if (m_granted.heapBytes <= 0)
            result.advice = "The source does not tell the size of the heap.";
        else if (m_ranOutOfMemory || m_lostExecutor)
            result.advice = QString(m_ranOutOfMemory ? "Tasks ran out of memory" : "An executor was lost")
                + ", so the samples may miss the peak. Skewscope cannot recommend a size.";
        else if (!m_application.info.completed)
            result.advice = "The application has not ended, so the peaks may still rise.";
        else if (!hasEnoughSamples())
            result.advice = "There are too few samples to recommend a size. " + howToSample("more");
        else
            chooseSize(result);
        return result;
    }

private:
    void add(const MemoryUse& use)
    {
        const Executor& executor = m_application.executors[use.executor];
        const ExecutorMetrics& peaks = m_application.jvmOf(executor).peaks;
        m_granted = use.granted.heapBytes > m_granted.heapBytes ? use.granted : m_granted;
        m_cores = std::max(m_cores, isPlausibleCoreCount(executor.cores) ? executor.cores : 1);
        m_peakHeapBytes = std::max(m_peakHeapBytes, use.heapBytes);
        m_peakStorageBytes = std::max(m_peakStorageBytes, peaks[ExecutorMetric::OnHeapStorage]);
        m_peakOnHeapExecutionBytes = std::max(m_peakOnHeapExecutionBytes, peaks[ExecutorMetric::OnHeapExecution]);
        m_peakOffHeapBytes = std::max(m_peakOffHeapBytes, peaks[ExecutorMetric::OffHeapUnified]);
        m_peakBesideHeapBytes =
            std::max(m_peakBesideHeapBytes, use.offHeapBytes + std::max<std::int64_t>(use.pythonBytes, 0));
        ++m_executors;
        m_mostSamples = std::max(m_mostSamples, use.sampleCount);
    }

    void add(const Stage& stage)
    {
        const auto known = [&](Metric metric) {
            return static_cast<double>(std::max<std::int64_t>(stage.totals[metric], 0));
        };
        m_runMs += known(Metric::RunTime);
        m_gcMs += known(Metric::GcTime);
        m_strainedMs += known(Metric::GcTime) > 0.15 * known(Metric::RunTime) ? known(Metric::RunTime) : 0;
        m_spilledBytes += known(spillMetricOf(stage.totals));

        const TaskTable& tasks = stage.tasks;
        std::int64_t taskBytes = 0;
        Row spillingTasks = 0;
        tasks.metrics[Metric::PeakExecutionMemory].forEach([&](std::size_t row, std::int64_t peakBytes) {
            const std::int64_t spilledBytes = std::max<std::int64_t>(tasks.metrics[Metric::MemorySpilled][row], 0);
            taskBytes = std::max(taskBytes, peakBytes + spilledBytes);
            spillingTasks += spilledBytes > 0 ? 1 : 0;
        });
        const int slotCount = std::clamp(m_cores / m_application.taskCpus(stage), 1, std::max(stage.numTasks, 1));
        m_executionBytes = std::max(m_executionBytes, std::min(scaled(taskBytes, slotCount), pebibyte));
        m_spillsEvenly = m_spillsEvenly || (spillingTasks > 1 && spillingTasks >= tasks.size() / 2);
        for (const TaskFailure& failure : stage.failures) {
            m_lostExecutor |= failure.kind == FailureKind::ExecutorLost && failure.causedByApplication;
            m_ranOutOfMemory |= m_application.text.view(failure.className).ends_with("OutOfMemoryError");
        }
    }

    /// Each sample of a polled executor is the peak of many readings. Without polling there is one at each heartbeat.
    bool hasEnoughSamples() const
    {
        constexpr int fewestOfOneExecutor = 20;
        const SparkSettings settings(m_application, nullptr);
        const double busyMs = m_runMs / m_executors / m_cores; // at least, of the average executor
        if (const double intervalMs = settings.milliseconds("spark.executor.metrics.pollingInterval", 0);
            intervalMs > 0 && busyMs >= fewestOfOneExecutor * intervalMs)
            return true;
        return isKnown(m_mostSamples) ? m_mostSamples >= fewestOfOneExecutor
                                      : busyMs >= fewestOfOneExecutor * settings.heartbeatMs();
    }

    QString howToSample(const QString& samples) const
    {
        if (m_settings.sparkIsBefore(3, 0))
            return "Spark logs them since version 3.0.";
        return "To log " + samples
            + ", set spark.executor.metrics.pollingInterval=1s, spark.eventLog.logStageExecutorMetrics=true and "
              "spark.executor.processTreeMetrics.enabled=true.";
    }

    QString finding() const
    {
        const QString heap = formatBytes(m_peakHeapBytes) + " of "
            + (m_granted.heapBytes > 0 ? "its " + formatBytes(m_granted.heapBytes) + " heap" : "heap");
        const QString offHeap = m_granted.offHeapBytes > 0 ? " and " + formatBytes(m_peakOffHeapBytes) + " of its "
                + formatBytes(m_granted.offHeapBytes) + " off-heap memory"
                                                           : QString();
        return (m_settings.isLocal() ? "The driver peaked at " : "The fullest executor peaked at ") + heap + offHeap
            + (m_spilledBytes > 0 ? ", and tasks spilled " + formatBytes(scaled(1, m_spilledBytes)) + " to disk."
                                  : ", and nothing spilled.");
    }

    void chooseSize(MemoryAdvice& result) const
    {
        using Size = MemoryAdvice::Size;
        constexpr double margin = 1.25;
        const std::int64_t heapBytes = m_granted.heapBytes;
        // With off-heap memory, the sorts, joins and aggregates of SQL take theirs from there.
        const bool executesOffHeap = m_granted.offHeapBytes > 0 && m_peakOffHeapBytes > m_peakOnHeapExecutionBytes;
        const std::int64_t tasksNeedBytes = heapForUnified(
            m_settings, (executesOffHeap ? m_peakOnHeapExecutionBytes : m_executionBytes) + m_peakStorageBytes);
        const std::int64_t neededBytes = roundHeap(scaled(std::max(m_peakHeapBytes, tasksNeedBytes), margin));
        const std::int64_t besideHeapBytes = m_granted.containerBytes() - heapBytes;
        const QString heapKey = "spark." + m_role + ".memory";
        const QString overheadKey = heapKey + "Overhead";
        const auto change = [&](Size size, const QString& key, std::int64_t bytes, std::int64_t nowBytes,
                                const char* effect) {
            result.size = size;
            result.settings.push_back({key, heapSetting(bytes)});
            result.advice = QString("%1=%2 %3 (now %4).").arg(key, heapSetting(bytes), effect, formatBytes(nowBytes));
        };

        // A container is at risk only once the heap has grown into its share.
        if (isKnown(m_granted.overheadBytes) && m_peakBesideHeapBytes > besideHeapBytes
            && m_peakHeapBytes + m_peakBesideHeapBytes > scaled(m_granted.containerBytes(), 0.9)) {
            change(Size::Larger, overheadKey,
                   roundHeap(m_granted.overheadBytes + scaled(m_peakBesideHeapBytes, margin) - besideHeapBytes),
                   m_granted.overheadBytes, "would cover what Python and the JVM used beside the heap");
        } else if (m_spilledBytes > 0) {
            if (m_spillsEvenly && !executesOffHeap && neededBytes > heapBytes && neededBytes <= 4 * heapBytes)
                change(Size::Larger, heapKey, neededBytes, heapBytes, "would avoid the spill");
            else
                result.advice =
                    "To avoid this spill, try more partitions or spread the keys more evenly before you raise "
                    + QString(executesOffHeap ? "spark.memory.offHeap.size." : "the heap.");
        } else if (m_gcMs > 0.1 * m_runMs) {
            result.advice = "Garbage collection took " + formatPercent(m_gcMs / m_runMs)
                + " of the task time, so do not shrink the heap.";
        } else if (m_strainedMs > 0.1 * m_runMs) {
            result.advice = "Garbage collection took over 15% of the time in some stages, so do not shrink the heap.";
        } else if (neededBytes <= scaled(heapBytes, 0.8)) {
            change(Size::Smaller, heapKey, neededBytes, heapBytes, "would be enough");
            if (isDatabricks(m_application))
                result.advice += " On Databricks, the node type sets it.";
            // By default the overhead shrinks with the heap, though what lives there does not.
            if (overheadOf(m_application, m_role.toStdString(), neededBytes) < m_granted.overheadBytes) {
                result.settings.push_back({overheadKey, heapSetting(m_granted.overheadBytes)});
                result.advice += QString(" Also set %1=%2, or the overhead shrinks with the heap.")
                                     .arg(overheadKey, result.settings.back().value);
            }
        } else {
            result.size = Size::Right;
            result.advice = tasksNeedBytes > m_peakHeapBytes
                ? "Keep the heap: with less, the largest tasks could spill when they run side by side."
                : "Keep the heap. The peak is too high for a smaller one, and nothing shows a need for more.";
        }
    }

    static constexpr std::int64_t pebibyte = gibibyte * mebibyte;

    const Application& m_application;
    SparkSettings m_settings;
    QString m_role;
    MemoryGrant m_granted;
    int m_cores = 1;
    std::int64_t m_peakHeapBytes = unknown;
    std::int64_t m_peakStorageBytes = 0;
    std::int64_t m_peakOnHeapExecutionBytes = 0;
    std::int64_t m_peakOffHeapBytes = 0; ///< of spark.memory.offHeap.size
    std::int64_t m_peakBesideHeapBytes = 0;
    std::int64_t m_executionBytes = 0; ///< what one executor's tasks would hold at once if none spilled
    int m_executors = 0;
    int m_mostSamples = unknown;
    double m_runMs = 0;
    double m_gcMs = 0;
    double m_strainedMs = 0; ///< the run time of the stages that spent much of it in GC
    double m_spilledBytes = 0;
    bool m_spillsEvenly = false;
    bool m_lostExecutor = false;
    bool m_ranOutOfMemory = false;
};

} // namespace

std::int64_t MemoryGrant::containerBytes() const
{
    if (!isKnown(heapBytes) || !isKnown(overheadBytes))
        return unknown;
    return scaled(1,
                  static_cast<double>(heapBytes) + static_cast<double>(overheadBytes)
                      + static_cast<double>(offHeapBytes) + static_cast<double>(pythonBytes));
}

MemoryGrant driverGrant(const Application& application)
{
    const bool hasDefault = !application.settings.empty() && !isDatabricks(application);
    const std::int64_t setBytes =
        SparkSettings(application, nullptr).bytes("spark.driver.memory", hasDefault ? gibibyte : unknown, mebibyte);
    const std::int64_t heapBytes = heapOf(application, application.driver, setBytes);
    return {heapBytes, overheadOf(application, "driver", heapBytes)};
}

MemoryGrant executorGrant(const Application& application, const Executor& executor)
{
    if (application.isDriver(executor))
        return driverGrant(application);
    const SparkSettings settings(application, nullptr);
    const auto found =
        std::ranges::find(application.resourceProfiles, executor.resourceProfileId, &ResourceProfile::id);
    const ResourceProfile profile = found == application.resourceProfiles.end() ? ResourceProfile() : *found;
    const auto requested = [](std::int64_t bytes, std::int64_t otherwise) {
        return isKnown(bytes) ? bytes : otherwise;
    };

    const std::int64_t setBytes =
        application.settings.empty() ? unknown : settings.bytes("spark.executor.memory", gibibyte, mebibyte);
    // Unlike the driver, an executor always starts with the heap that was asked for.
    const std::int64_t askedBytes = requested(profile.executorMemoryBytes, setBytes);
    const std::int64_t heapBytes =
        application.setting("spark.executor.memory") ? askedBytes : heapOf(application, executor.jvm, askedBytes);
    const std::int64_t overheadBytes = overheadOf(application, "executor", heapBytes);
    const bool hasOffHeap = settings.flag("spark.memory.offHeap.enabled", false);
    return {heapBytes, isKnown(overheadBytes) ? requested(profile.overheadBytes, overheadBytes) : unknown,
            requested(profile.offHeapBytes, hasOffHeap ? settings.bytes("spark.memory.offHeap.size", 0) : 0),
            requested(profile.pythonBytes, settings.bytes("spark.executor.pyspark.memory", 0, mebibyte))};
}

MemoryUse memoryUseOf(const Application& application, int executor)
{
    if (!isKnown(executor))
        return useOfJvm(application.driver, unknown, "driver", driverGrant(application));
    const Executor& facts = application.executors[executor];
    return useOfJvm(application.jvmOf(facts), executor, executorName(application, executor),
                    executorGrant(application, facts));
}

bool MemoryReport::hasPeaks() const
{
    return std::ranges::any_of(processes, isKnown, &MemoryUse::heapBytes);
}

MemoryReport memoryOf(const Application& application)
{
    MemoryReport report;
    bool hasDriver = false;
    for (int position = 0; position < std::ssize(application.executors); ++position) {
        const Executor& executor = application.executors[position];
        if (executor.host == TextId::None) // it was only ever removed
            continue;
        report.processes.push_back(memoryUseOf(application, position));
        hasDriver = hasDriver || application.isDriver(executor);
    }
    if (!hasDriver)
        report.processes.push_back(memoryUseOf(application, unknown));
    report.advice = MemoryAdviser(application, report.processes).advice();
    return report;
}

} // namespace skewscope
