#include "model/core/metric.h"

namespace skewscope {

const MetricInfo& metricInfo(Metric metric)
{
    using enum Unit;
    static constexpr PerMetric<MetricInfo> table{{{
        {"Wall time", Milliseconds, nullptr, nullptr, "duration",
         "From launch to finish, as the driver saw it: how long the task held its slot."},
        {"Duration", Milliseconds, "executorRunTime", nullptr, "executorRunTime",
         "Time that the executor spent running the task. Spark's stage page calls this Duration."},
        {"CPU time", Nanoseconds, "executorCpuTime", nullptr, "executorCpuTime",
         "Time that the task's JVM thread computed. Python workers and waiting are left out."},
        {"GC time", Milliseconds, "jvmGcTime", nullptr, "jvmGcTime",
         "Time that the executor's JVM spent collecting garbage while the task ran."},
        {"Scheduler delay", Milliseconds, nullptr, nullptr, "schedulerDelay",
         "Time spent sending the task to its executor and its result back."},
        {"Task deserialization time", Milliseconds, "executorDeserializeTime", nullptr, "executorDeserializeTime",
         "Time spent unpacking the task and its broadcast data. High on a new executor."},
        {"Deserialization CPU time", Nanoseconds, "executorDeserializeCpuTime", nullptr, "executorDeserializeCpuTime",
         "The part of deserialization in which the thread computed."},
        {"Result serialization time", Milliseconds, "resultSerializationTime", nullptr, "resultSerializationTime",
         "Time spent packing the task's result for the driver."},
        {"Getting result time", Milliseconds, nullptr, nullptr, "gettingResultTime",
         "Time that the driver spent fetching a large result."},
        {"Result size", Bytes, "resultSize", nullptr, "resultSize", "Bytes that the task sent back to the driver."},
        {"Peak execution memory", Bytes, "peakExecutionMemory", nullptr, "peakExecutionMemory",
         "The most memory that the task's sorts, joins and aggregates held."},
        {"Spill (memory)", Bytes, "memoryBytesSpilled", nullptr, "memoryBytesSpilled",
         "The size in memory of data that did not fit and was written to disk."},
        {"Spill (disk)", Bytes, "diskBytesSpilled", nullptr, "diskBytesSpilled",
         "The size on disk, compressed, of data that did not fit in memory."},
        {"Input size", Bytes, "inputBytes", "inputMetrics", "bytesRead",
         "Bytes read from files, tables or Spark's cache."},
        {"Input records", Count, "inputRecords", "inputMetrics", "recordsRead",
         "Records read from files, tables or Spark's cache."},
        {"Output size", Bytes, "outputBytes", "outputMetrics", "bytesWritten", "Bytes written to files or tables."},
        {"Output records", Count, "outputRecords", "outputMetrics", "recordsWritten",
         "Records written to files or tables."},
        {"Shuffle read size", Bytes, "shuffleReadBytes", "shuffleReadMetrics", "readBytes",
         "Compressed bytes read from earlier stages, local and remote."},
        {"Shuffle read records", Count, "shuffleReadRecords", "shuffleReadMetrics", "readRecords",
         "Records read from earlier stages."},
        {"Shuffle remote reads", Bytes, "shuffleRemoteBytesRead", "shuffleReadMetrics", "remoteBytesRead",
         "The part of the shuffle read that came from other executors."},
        {"Shuffle fetch wait time", Milliseconds, "shuffleFetchWaitTime", "shuffleReadMetrics", "fetchWaitTime",
         "Time that the task stood still, waiting for shuffle blocks."},
        {"Shuffle write size", Bytes, "shuffleWriteBytes", "shuffleWriteMetrics", "writeBytes",
         "Compressed bytes written for later stages."},
        {"Shuffle write records", Count, "shuffleWriteRecords", "shuffleWriteMetrics", "writeRecords",
         "Records written for later stages."},
        {"Shuffle write time", Nanoseconds, "shuffleWriteTime", "shuffleWriteMetrics", "writeTime",
         "Time spent writing shuffle files to disk."},
    }}};
    return table[metric];
}

} // namespace skewscope
