#include "model/analysis/memory.h"
#include "model/analysis/volume.h"
#include "model/core/limits.h"
#include "model/plan/queryoperators.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/suite.h"
#include "tests/support/syntheticrun.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>

#include <set>

using namespace skewscope;
using namespace skewscope::test;

/// Operators, memory and storage.
class FactsTest : public QObject {
    Q_OBJECT

    using Settings = std::map<std::string, std::string>;
    using Size = MemoryAdvice::Size;

    static QList<QJsonObject> eventsOf(const QString& fixture, const char* name)
    {
        QList<QJsonObject> events;
        for (const QByteArray& line : fixtureLines(fixture)) {
            if (line.left(120).contains(name))
                events += QJsonDocument::fromJson(line).object();
        }
        return events;
    }

    static std::shared_ptr<const Application> withLines(const QByteArrayList& lines)
    {
        return *LogFolder().load(fixtureLines("codecs/tiny.zstd").join() + lines.join('\n'));
    }

    /// A finished run on YARN with 20 GiB heaps, whose first executor was sampled this often.
    static MemoryReport memoryOfRun(std::int64_t peakBytes, int samples, const Settings& settings = {},
                                    const std::function<void(ApplicationBuilder&, StageKey)>& edit = {})
    {
        SyntheticRun run;
        const StageKey stage = run.addStage({});
        ApplicationBuilder& builder = run.builder();
        builder.info().completed = true;
        builder.setSetting("spark.master", "yarn");
        builder.setSetting("spark.executor.memory", "20g");
        builder.stage(stage).totals.set(Metric::GcTime, 0);
        for (const auto& [key, value] : settings)
            builder.setSetting(key, value);
        const auto before = run.publish();
        for (int sample = 0; sample < samples; ++sample) {
            ExecutorMetrics metrics;
            metrics.set("JVMHeapMemory", peakBytes - sample);
            builder.addMemorySample(before->text.view(before->executors.front().id), metrics);
        }
        if (edit)
            edit(builder, stage);
        return memoryOf(*run.publish());
    }

private Q_SLOTS:
    void aDriversUpdatesAreSummed()
    {
        const QString fixture = "planted/applied-large-pieces.zstd";
        std::map<std::int64_t, std::vector<std::int64_t>> updates;
        for (const QJsonObject& event : eventsOf(fixture, "DriverAccumUpdates")) {
            for (const QJsonValue pair : event["accumUpdates"].toArray())
                updates[pair[0].toInteger()].push_back(pair[1].toInteger());
        }
        const auto application = loadLog(fixturePath(fixture));
        int summed = 0;
        for (const auto& query : application->queries) {
            const QueryOperators operators(*application, *query);
            for (int node = 0; node < operators.size(); ++node) {
                const auto& values = updates[operators.reader().accumulatorId(node, "partition data size")];
                if (values.size() < 2)
                    continue;
                QCOMPARE(operators[node].metric("partition data size"), std::reduce(values.begin(), values.end()));
                ++summed;
            }
        }
        QVERIFY(summed > 0);
    }

    void aJoinHasItsRowsStageAndName()
    {
        const auto application = loadLog(samplePath());
        int joins = 0;
        for (const auto& query : application->queries) {
            const QueryOperators operators(*application, *query);
            for (int node = 0; node < operators.size(); ++node) {
                const Operator& join = operators[node];
                if (join.kind != OperatorKind::ShuffleJoin)
                    continue;
                ++joins;
                QVERIFY(operatorTitle(operators.reader(), node).startsWith("Sort-merge join on "));
                QCOMPARE(join.stages.size(), 1);
                QCOMPARE(join.rowsIn, application->findStage(join.stages.front())->totals[Metric::ShuffleReadRecords]);
                QVERIFY(join.countsRows && !isKnown(join.ownTimeMs));
                QVERIFY(operators[join.fusedInto].metric("duration") > 0);
                const int shuffle = firstBelow(operators.reader(), node + 1,
                                               {OperatorKind::Wrapper, OperatorKind::Sort, OperatorKind::ShuffleRead});
                QVERIFY(operators[shuffle].readers == join.stages);
                QCOMPARE(operators[shuffle].rowsOut,
                         application->findStage(operators[shuffle].stages.at(0))->totals[Metric::ShuffleWriteRecords]);
            }
        }
        QVERIFY(joins > 0);
    }

    void aCacheCountsOnlyWhatTheQueryComputedOfIt()
    {
        ApplicationBuilder builder;
        const TextId rows = builder.intern("number of output rows", TextKind::Label);
        const auto name = [&](const char* text) { return builder.intern(text, TextKind::Plan); };
        // The first query fills the cache, the second finds it whole, and the third has lost a part.
        const std::array<std::int64_t, 3> scannedSoFar{1000, unknown, 1300};
        for (int id = 0; id < 3; ++id) {
            builder.query(id).plan = {
                .nodes =
                    {{.name = name("InMemoryTableScan"), .subtreeEnd = 2, .metricCount = 1},
                     {.name = name("Scan csv "), .parent = 0, .subtreeEnd = 2, .firstMetric = 1, .metricCount = 1}},
                .metrics = {{10 + id, rows, PlanMetricType::Sum}, {5, rows, PlanMetricType::Sum}}};
            Stage& stage = builder.stage({id, 0});
            stage.status = StageStatus::Complete;
            stage.queryId = id;
            stage.accumulables = {{10 + id, 1000}};
            if (isKnown(scannedSoFar[id]))
                stage.accumulables.insert(stage.accumulables.begin(), {5, scannedSoFar[id]});
        }
        const auto application = builder.publish({});
        QList<qint64> scanned;
        for (const auto& query : application->queries)
            scanned += QueryOperators(*application, *query)[1].rowsOut;
        QCOMPARE(scanned, QList<qint64>({1000, unknown, 300}));
    }

    void aQueryLastsFromItsStartToItsEnd()
    {
        const QString fixture = "planted/star-join.zstd";
        const auto application = loadLog(fixturePath(fixture));
        const StagesByQuery stages(*application);
        const QList<QJsonObject> ends = eventsOf(fixture, "SQLExecutionEnd");
        QVERIFY(!ends.isEmpty());
        for (const QJsonObject& end : ends) {
            Query query = *application->findQuery(end["executionId"].toInteger());
            QCOMPARE(querySpan(*application, query, stages.of(query.id)),
                     (TimeSpan{query.startMs, end["time"].toInteger()}));
            query.endMs = unknown;
            QVERIFY(querySpan(*application, query, stages.of(query.id)).endMs <= end["time"].toInteger());
        }
    }

    void vendorsOperatorsHaveSparksKinds()
    {
        using enum OperatorKind;
        const std::pair<const char*, OperatorKind> kinds[]{{"PhotonShuffleMapStage", Shuffle},
                                                           {"PhotonResultStage", Wrapper},
                                                           {"GpuShuffledHashJoin", ShuffleJoin},
                                                           {"GpuCoalesceBatches", Wrapper},
                                                           {"RowToVeloxColumnar", Wrapper},
                                                           {"VeloxResizeBatches", Wrapper},
                                                           {"InputIteratorTransformer", Wrapper},
                                                           {"TakeOrderedAndProjectExecTransformer", Other},
                                                           {"FlushableHashAggregateExecTransformer", Aggregate},
                                                           {"CometColumnarExchange", Shuffle},
                                                           {"CometIcebergNativeScan db.t", Scan},
                                                           {"CometBroadcastHashJoin", BroadcastJoin},
                                                           {"ReplaceData", Write}};
        for (const auto& [name, kind] : kinds)
            QVERIFY2(operatorKind(name) == kind, name);
    }

    void peaksAreTheLargestOfAllSamples()
    {
        const QString fixture = "planted/revenue-report.zstd";
        QByteArrayList lines = fixtureLines(fixture);
        QMap<QString, qint64> expected;
        qint64 heapBytes = 1000;
        for (int at = 0; at < lines.size(); ++at) {
            if (!lines[at].contains("SparkListenerTaskEnd"))
                continue;
            heapBytes = at % 3 == 0 ? 0 : (heapBytes * 7919 + 13) % 1'000'003;
            lines[at] = QString(lines[at])
                            .replace(QRegularExpression(R"("JVMHeapMemory":\d+)"),
                                     "\"JVMHeapMemory\":" + QString::number(heapBytes))
                            .toUtf8();
            qint64& peak = expected[QJsonDocument::fromJson(lines[at])["Task Info"]["Executor ID"].toString()];
            peak = std::max(peak, heapBytes);
        }
        const auto application = *LogFolder().load(lines.join());
        QVERIFY(!expected.isEmpty());
        for (const Executor& executor : application->executors)
            QCOMPARE(application->jvmOf(executor).peaks[ExecutorMetric::Heap],
                     expected[application->text[executor.id]]);
    }

    void aRepeatedSampleCountsOnce()
    {
        const QByteArray sample =
            R"({"Event":"SparkListenerStageExecutorMetrics","Executor ID":"driver","Executor Metrics":{"JVMHeapMemory":8000000000}})";
        const int once = withLines({sample})->driver.sampleCount;
        QVERIFY(once > 0);
        QCOMPARE(withLines({sample, sample})->driver.sampleCount, once);
        QCOMPARE(withLines({sample})->driver.peaks[ExecutorMetric::Heap], 8'000'000'000);
    }

    void blockUpdatesGiveACachesSize()
    {
        const auto update = [](const char* block, bool isInMemory, int diskBytes) {
            return QString(
                       R"({"Event":"SparkListenerBlockUpdated","Block Updated Info":{"Block ID":"%1","Storage Level":)"
                       R"({"Use Disk":%2,"Use Memory":%3,"Deserialized":true},"Memory Size":100,"Disk Size":%4}})")
                .arg(block, diskBytes > 0 ? "true" : "false", isInMemory ? "true" : "false", QString::number(diskBytes))
                .toUtf8();
        };
        const auto application =
            withLines({update("rdd_7_0", true, 0), update("rdd_7_1", true, 0), update("rdd_7_0", false, 40),
                       update("rdd_7_2", true, 0), update("broadcast_7_piece0", true, 0),
                       R"({"Event":"SparkListenerUnpersistRDD","RDD ID":7})"});
        QCOMPARE(application->cachedRdds.size(), 1);
        const CachedRdd& rdd = application->cachedRdds.front();
        QCOMPARE(QList<qint64>({rdd.id, rdd.peakMemoryBytes, rdd.peakDiskBytes, rdd.storedPartitions, rdd.evictions}),
                 QList<qint64>({7, 200, 40, 3, 1}));
        QCOMPARE(application->unpersists.back().rddId, 7);
    }

    void aCachedFrameHasItsStorageLevel()
    {
        std::set<StorageLevel> levels;
        for (const auto application = loadLog(fixturePath("planted/cached-accounts.zstd"));
             const auto& stage : application->stages) {
            for (const RddInfo& rdd : stage->rdds)
                levels.insert(rdd.storageLevel);
        }
        QVERIFY(levels == std::set({StorageLevel::None, StorageLevel::MemoryAndDisk}));
    }

    void anOldDatabricksLogHasEndedUnlessAJobRuns()
    {
        QByteArrayList lines = fixtureLines("spark2.zstd");
        lines.front() = R"({"Event":"DBCEventLoggingListenerMetadata","Spark Version":"3.3.0","Rollover Number":0})"
                        "\n";
        lines.removeIf([](const QByteArray& line) { return line.contains("ApplicationEnd"); });
        const auto shifted = [](const QByteArrayList& text) {
            return QString(text.join()).replace(QRegularExpression(R"(:1[78](\d{11})\b)"), ":15\\1").toUtf8();
        };
        const ApplicationInfo info = (*LogFolder().load(shifted(lines)))->info;
        QVERIFY(info.completed && info.isEndInferred && info.endMs > info.startMs);
        lines.removeIf([](const QByteArray& line) { return line.contains("JobEnd"); });
        QVERIFY(!(*LogFolder().load(shifted(lines)))->info.completed);
    }

    void stagesWithoutTasksAreRefusedEarly()
    {
        QByteArray stages;
        for (int id = 0; id <= limits::stagesBeyondTasks; ++id)
            stages += "{\"Stage ID\":" + QByteArray::number(id) + "},";
        const Loaded loaded = LogFolder().load(R"({"Event":"SparkListenerJobStart","Job ID":0,"Stage Infos":[)"
                                               + stages.chopped(1) + "]}\n");
        QVERIFY(!loaded);
        QVERIFY(loaded.error().message.contains("stages without tasks"));
    }

    void theContainerFollowsThePlatform()
    {
        const auto containerMiB = [](const Settings& settings) {
            return memoryOfRun(0, 0, settings).processes.front().granted.containerBytes() >> 20;
        };
        QCOMPARE(containerMiB({}), 20480 + 2048);
        QCOMPARE(containerMiB({{"spark.executor.memory", "1g"}}), 1024 + 384);
        QCOMPARE(containerMiB({{"spark.executor.memoryOverheadFactor", "0.25"}}), 20480 + 5120);
        QCOMPARE(containerMiB({{"spark.executor.memoryOverhead", "600"}, {"spark.executor.pyspark.memory", "1g"}}),
                 20480 + 600 + 1024);
        QCOMPARE(containerMiB({{"spark.master", "k8s://x"}, {"spark.kubernetes.resource.type", "python"}}),
                 20480 + 8192);
        QCOMPARE(containerMiB({{"spark.master", "spark://x"}}), unknown);
    }

    void aDriverWithoutASettingHasTheHeapThatItsBlockManagerShows()
    {
        const MemoryReport report = memoryOfRun(0, 0, {}, [](ApplicationBuilder& builder, StageKey) {
            builder.jvm("driver") = {.onHeapUnifiedBytes = scaled(8 * gibibyte - 300 * mebibyte, 0.6),
                                     .offHeapUnifiedBytes = 0};
        });
        QCOMPARE(report.processes.back().granted.heapBytes, 8 * gibibyte);
    }

    void aSizeNeedsSamplesThatSupportIt()
    {
        const MemoryAdvice smaller = memoryOfRun(8 * gibibyte, 30).advice;
        QCOMPARE(smaller.size, Size::Smaller);
        QCOMPARE(smaller.settings.at(0).value, "10g");
        QCOMPARE(smaller.settings.at(1).key + '=' + smaller.settings.at(1).value, "spark.executor.memoryOverhead=2g");
        QCOMPARE(memoryOfRun(19 * gibibyte, 30).advice.size, Size::Right);

        const MemoryAdvice few = memoryOfRun(8 * gibibyte, 5).advice;
        QVERIFY(few.settings.empty() && few.advice.contains("pollingInterval"));
        QCOMPARE(memoryOfRun(8 * gibibyte, 5, {{"spark.executor.metrics.pollingInterval", "100ms"}}).advice.size,
                 Size::Smaller);
        QCOMPARE(memoryOfRun(8 * gibibyte, 5, {{"spark.executor.metrics.pollingInterval", "1min"}}).advice.size,
                 Size::Unknown);
        const std::function<void(ApplicationBuilder&, StageKey)> doubts[]{
            [](ApplicationBuilder& builder, StageKey) { builder.info().completed = false; },
            [](ApplicationBuilder& builder, StageKey key) { builder.stage(key).totals.set(Metric::DiskSpilled, 1); },
            [](ApplicationBuilder& builder, StageKey key) { builder.stage(key).totals.set(Metric::GcTime, 200'000); },
            [](ApplicationBuilder& builder, StageKey key) {
                Stage& strained = builder.stage({key.id + 1});
                strained.status = StageStatus::Complete;
                strained.totals.set(Metric::RunTime, 100'000);
                strained.totals.set(Metric::GcTime, 22'000);
            },
            [](ApplicationBuilder& builder, StageKey key) {
                builder.stage(key).failures.push_back({.kind = FailureKind::ExecutorLost});
            },
            [](ApplicationBuilder& builder, StageKey key) {
                builder.stage(key).tasks.metrics[Metric::PeakExecutionMemory].put(0, 3 * gibibyte);
            }};
        for (const auto& doubt : doubts)
            QVERIFY(memoryOfRun(8 * gibibyte, 30, {}, doubt).advice.settings.empty());
    }

    void workOffTheHeapAsksForNoHeap()
    {
        const auto sortsOffHeap = [](ApplicationBuilder& builder, StageKey key) {
            builder.stage(key).tasks.metrics[Metric::PeakExecutionMemory].put(0, 3 * gibibyte);
            ExecutorMetrics metrics;
            metrics.set("JVMHeapMemory", gibibyte);
            metrics.set("OffHeapUnifiedMemory", 12 * gibibyte);
            builder.addMemorySample("1", metrics);
        };
        const Settings offHeap{{"spark.memory.offHeap.enabled", "true"}, {"spark.memory.offHeap.size", "16g"}};
        const MemoryAdvice advice = memoryOfRun(8 * gibibyte, 30, offHeap, sortsOffHeap).advice;
        QCOMPARE(advice.settings.at(0).value, "10g");
        QVERIFY2(advice.finding.contains("12 GiB of its 16 GiB off-heap memory"), qPrintable(advice.finding));
    }

    void sparkTwoIsNotAskedForSamples()
    {
        const auto ofSparkTwo = [](ApplicationBuilder& builder, StageKey) {
            builder.info().sparkVersion = builder.intern("2.4.8", TextKind::Label);
        };
        const MemoryAdvice advice = memoryOfRun(0, 0, {}, ofSparkTwo).advice;
        QVERIFY2(advice.advice.endsWith("since version 3.0."), qPrintable(advice.advice));
    }
};

SKEWSCOPE_SUITE(FactsTest)
#include "tst_facts.moc"
