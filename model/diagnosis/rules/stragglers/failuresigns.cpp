// Tells from its text what a failure ran short of, and gives the setting for just that.

#include "model/analysis/memory.h"
#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/rules/stagefixes.h"
#include "model/diagnosis/rules/stragglers/failures.h"
#include "model/text/ascii.h"

namespace skewscope {
namespace {

bool containsAny(std::string_view text, std::initializer_list<std::string_view> parts)
{
    return std::ranges::any_of(parts, [text](std::string_view part) { return contains(text, part); });
}

/// Whether the number follows one of the openings, with no further digit: an HTTP status of 524 is no exit code 52.
bool hasCode(std::string_view text, std::initializer_list<std::string_view> openings, std::string_view code)
{
    return std::ranges::any_of(openings, [&](std::string_view opening) {
        for (std::size_t at = text.find(opening); at != std::string_view::npos; at = text.find(opening, at + 1)) {
            const std::string_view rest = text.substr(at + opening.size());
            if (rest.substr(0, ascii::countWhile(rest, ascii::isDigit)) == code)
                return true;
        }
        return false;
    });
}

Fix doubled(Fix fix, const char* key, std::int64_t nowBytes)
{
    if (nowBytes <= 0)
        return fix;
    fix.advice += " It is " + formatBytes(nowBytes) + " now.";
    return withSettings(fix, {{key, sizeSetting(scaled(nowBytes, 2))}});
}

Fix overheadFix(const StageCase& stageCase)
{
    constexpr const char* key = "spark.executor.memoryOverhead";
    const MemoryGrant grant = grantOf(stageCase);
    const SparkSettings& settings = stageCase.settings;
    // The failure shows that there is a container, also where the settings do not name the cluster manager.
    const double factor = settings.number("spark.executor.memoryOverheadFactor",
                                          settings.number("spark.kubernetes.memoryOverheadFactor", 0.1));
    const std::int64_t bySettings = grant.heapBytes > 0
        ? settings.bytes(key, std::max(384 * mebibyte, scaled(grant.heapBytes, std::max(0.0, factor))), mebibyte)
        : unknown;
    return doubled({.name = "add-memory",
                    .title = "Give the executors more memory beside the heap",
                    .advice = "The memory outside the heap ran out. Python workers, native libraries and network "
                              "buffers live there, so a larger heap would not help. Raise the overhead."},
                   key, isKnown(grant.overheadBytes) ? grant.overheadBytes : bySettings);
}

/// Signal 9 does not say which limit was hit. EMR sends it on a full heap, and Kubernetes on a full container.
std::vector<Fix> killedFixes(const StageCase& stageCase, const Failures& failures)
{
    constexpr double fullHeapShare = 0.85;
    const Application& application = stageCase.application;
    const MemoryUse use =
        failures.lostExecutors.empty() ? MemoryUse() : memoryUseOf(application, failures.lostExecutors.front());
    const bool isSampled = isKnown(use.heapBytes) && use.granted.heapBytes > 0;
    const bool killsOnFullHeap =
        contains(application.setting("spark.executor.defaultJavaOptions").value_or(""), "OnOutOfMemoryError")
        || contains(application.setting("spark.executor.extraJavaOptions").value_or(""), "OnOutOfMemoryError")
        || application.setting("spark.master").value_or("").starts_with("yarn");
    const bool blamesHeap =
        killsOnFullHeap && (!isSampled || ratioOf(use.heapBytes, use.granted.heapBytes) >= fullHeapShare);
    Fix heap = addMemoryFix(stageCase);
    Fix overhead = overheadFix(stageCase);
    overhead.advice = "Exit code 137 means that the executor was killed, most often because its container was full. "
                      "Raise the overhead, which holds Python workers, native libraries and network buffers.";
    heap.advice.prepend("On YARN an executor is killed with exit code 137 when its heap is full. ");
    if (isSampled)
        (blamesHeap ? heap : overhead).advice += " The heap was seen to hold " + formatBytes(use.heapBytes) + " of "
            + formatBytes(use.granted.heapBytes) + '.';
    if (!killsOnFullHeap)
        return {overhead};
    return blamesHeap ? std::vector{heap, overhead} : std::vector{overhead, heap};
}

Fix pythonFix(const StageCase& stageCase)
{
    const MemoryGrant grant = grantOf(stageCase);
    const std::int64_t limitBytes = grant.pythonBytes > 0
        ? grant.pythonBytes
        : stageCase.settings.bytes("spark.executor.pyspark.memory", 0, mebibyte);
    Fix fix{.name = "add-memory",
            .title = "Give Python more memory",
            .advice = "A Python worker ran out of memory. It lives outside the JVM, so a larger heap would not help. "
                      "Hold fewer rows at once in your function, or raise "};
    if (limitBytes > 0) {
        fix.advice += "Python's limit, which the workers of one executor share.";
        return doubled(fix, "spark.executor.pyspark.memory", limitBytes);
    }
    fix.advice += isKnown(grant.overheadBytes) ? "the overhead." : "the memory of the machines.";
    return doubled(fix, "spark.executor.memoryOverhead", grant.overheadBytes);
}

Fix decommissionFix(const SparkSettings& settings)
{
    Fix fix{.name = "decommission",
            .title = "Move the shuffle blocks off an executor before it goes",
            .advice = "The cluster took the executor away, which is no fault of the job. With decommissioning, Spark "
                      "copies its blocks to other executors, so that they need not be computed again. A remote shuffle "
                      "service does the same."};
    SettingList switches;
    for (const char* key : {"spark.decommission.enabled", "spark.storage.decommission.enabled"}) {
        if (!settings.flag(key, false))
            switches.emplace_back(key, "true");
    }
    if (constexpr const char* key = "spark.storage.decommission.shuffleBlocks.enabled";
        !settings.flag(key, !settings.sparkIsBefore(3, 4)))
        switches.emplace_back(key, "true");
    if (!switches.isEmpty() && !settings.sparkIsBefore(3, 1))
        return withSettings(fix, switches);
    fix.title = "Keep the shuffle blocks off machines that can be taken away";
    fix.advice = "The cluster took the executor away, which is no fault of the job, and its blocks were not moved in "
                 "time. Use a remote shuffle service, or fewer spot instances.";
    return fix;
}

std::vector<Fix> resultSizeFixes(const SparkSettings& settings)
{
    constexpr const char* key = "spark.driver.maxResultSize";
    return {
        {.name = "keep-on-executors",
         .title = "Keep the result on the executors",
         .advice =
             "The tasks sent the driver more than spark.driver.maxResultSize allows. Write the rows to a table in "
             "place of collect() or toPandas(), or aggregate them first. A broadcast also passes through the driver."},
        doubled(
            {.name = "add-memory",
             .title = "Raise the limit on results",
             .advice = "Raise spark.driver.maxResultSize only if the driver's heap can hold several times as much."},
            key, settings.bytes(key, gibibyte))};
}

} // namespace

FailureSign signOf(std::string_view className, std::string_view message)
{
    const auto has = [&](std::initializer_list<std::string_view> parts) {
        return containsAny(className, parts) || containsAny(message, parts);
    };
    // In the words of a standalone worker, of Kubernetes and of YARN.
    const auto exitedWith = [&](std::string_view code) {
        return className.empty()
            && hasCode(
                   message,
                   {"exited with code ", "exit code ", "exit code: ", "Exit code: ", "Exit code is ", "Exit status: "},
                   code);
    };
    if (has({"spark.driver.maxResultSize"}))
        return FailureSign::ResultSize;
    if (has({"GpuOOM", "GpuRetryOOM", "GpuSplitAndRetryOOM", "GPU OutOfMemory", "CUDA out of memory",
             "cuda.OutOfMemoryError", "cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY",
             "bad_alloc: out_of_memory", "cuda.memory.OutOfMemoryError", "CUDA error: out of memory",
             "rmm::out_of_memory"})
        || (has({"OOM when allocating"}) && has({"GPU"})))
        return FailureSign::Gpu;
    if (has({"memory to build and broadcast"}))
        return FailureSign::Driver;
    if (has({"OOMKilled", "exceeding memory limits", "exceeding physical memory", "beyond physical memory",
             "beyond the 'PHYSICAL' memory", "Direct buffer memory", "direct buffer memory", "OutOfDirectMemoryError",
             "native thread", "arrow.memory.OutOfMemory", "virtual memory limits", "'VIRTUAL' memory"}))
        return FailureSign::Container;
    // Python's libraries have exceptions of this name too.
    if (has({"PythonException"}) && has({"OutOfMemory"})
        && !has({"java.lang.OutOfMemoryError", "SparkOutOfMemoryError"}))
        return FailureSign::Python;
    if (has({"OutOfMemory", "JVM OOM"}) || exitedWith("52"))
        return has({"array size exceeds VM limit", "Error: Metaspace", "Compressed class space"})
                || message == "Metaspace"
            ? FailureSign::None
            : FailureSign::Heap;
    if (has({"MemoryError"}))
        return FailureSign::Python;
    if (className.empty()
        && containsAny(message,
                       {"decommission", "Decommission", "spot instance", "Spot instance", "spot kill",
                        "spot interruption", "Spot interruption", "SPOT_INSTANCE", "preempt", "Preempt",
                        "on a *lost* node", "deleted by a user or the framework", "node shutdown"}))
        return FailureSign::Reclaimed;
    if (has({"Segmentation fault", "SIGSEGV", "SIGABRT", "worker exited unexpectedly"}) || exitedWith("134")
        || exitedWith("139"))
        return FailureSign::Crash;
    // On a standalone cluster no container limits the executor, and anyone may have killed it. Kubernetes also kills a
    // pod whose disk is full.
    return exitedWith("137") && !has({"Command exited", "ephemeral", "EmptyDir", "DiskPressure"}) ? FailureSign::Killed
                                                                                                  : FailureSign::None;
}

std::vector<Fix> failureFixes(const FindingContext& context, const Failures& failures)
{
    const QString title = failures.lead.rows.empty()
        ? QString()
        : " (" + failureTitle(failures.lead.first, context.application.text) + ')';
    Fix general{.name = "fix-failure",
                .title = "Find out why the tasks fail",
                .advice = "Start with the first failure" + title
                    + ": later ones often follow from it. A failure that always hits the same partition points to its "
                      "data. A failure that hits different partitions points to a machine or a service."};
    const bool needsStage =
        isShortage(failures.sign) && failures.sign != FailureSign::Driver && failures.sign != FailureSign::Gpu;
    switch (needsStage && !context.stage ? FailureSign::None : failures.sign) {
    case FailureSign::Heap:
        return {addMemoryFix(context.stageCase())};
    case FailureSign::Container:
        return {overheadFix(context.stageCase())};
    case FailureSign::Killed:
        return killedFixes(context.stageCase(), failures);
    case FailureSign::Python:
        return {pythonFix(context.stageCase())};
    case FailureSign::Driver:
        return {doubled({.name = "add-memory",
                         .title = "Give the driver more memory",
                         .advice = "The driver ran out of memory, not an executor. Collect or broadcast less, or raise "
                                   "the driver's memory."},
                        "spark.driver.memory", driverGrant(context.application).heapBytes)};
    case FailureSign::ResultSize:
        return resultSizeFixes(context.settings);
    case FailureSign::Reclaimed:
        return {decommissionFix(context.settings)};
    case FailureSign::Gpu:
        general.title = "Put less on the GPU at once";
        general.advice = "The GPU ran out of memory, so a larger heap would not help. Use smaller batches, more "
                         "partitions, or fewer tasks on each GPU at a time.";
        break;
    case FailureSign::Crash:
        general.title = "Find what crashed";
        general.advice =
            "A process crashed, and the log does not show a lack of memory. Native code is the usual cause. Read the "
            "executor's stderr, and for Python turn on spark.python.worker.faulthandler.enabled.";
        break;
    case FailureSign::None:
        break;
    }
    return {general};
}

} // namespace skewscope
