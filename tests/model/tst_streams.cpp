#include "model/analysis/streams.h"
#include "model/core/applicationbuilder.h"
#include "model/core/limits.h"
#include "model/core/names.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/import/eventlog/eventlog.h"
#include "model/import/rest/recorder.h"
#include "model/import/snapshot/snapshot.h"
#include "model/redaction/redactor.h"
#include "model/report/failurelog.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/suite.h"

#include <QTest>

#include <random>

using namespace skewscope;
using namespace skewscope::test;

class StreamsTest : public QObject {
    Q_OBJECT

    static constexpr TimeMs beginMs = 1'800'000'000'137;

    /// A stream whose batches take a fixed time, and `load` times as long as their rows took to arrive.
    struct Pace {
        double load = 0.5;
        std::int64_t triggerMs = 0;
        int batches = 40;
        double noise = 0;
        unsigned seed = 1;
        double ramp = 1; ///< by which the input rate grows with each batch, until the last reaches `load`
    };

    static std::shared_ptr<const Application> simulated(const Pace& pace, const std::function<void(Batch&)>& edit = {})
    {
        ApplicationBuilder builder;
        std::mt19937 random(pace.seed);
        std::vector<Batch>& batches = builder.stream(builder.streamIndex("id")).batches;
        TimeMs startMs = beginMs;
        for (int id = 0; id < pace.batches; ++id) {
            const double rowsPerMs = std::pow(pace.ramp, id + 1 - pace.batches);
            const std::int64_t rows = id == 0 ? 0 : scaled(startMs - batches.back().startMs, rowsPerMs);
            const double jitter = 1 + pace.noise * (static_cast<double>(random() % 2001) / 1000 - 1);
            Batch& batch = batches.emplace_back(
                Batch{.id = id,
                      .startMs = startMs,
                      .durationMs = std::llround((600 + pace.load * static_cast<double>(rows)) * jitter),
                      .inputRows = rows,
                      .inputRowsPerSecond = 1000 * rowsPerMs});
            batch.phases[BatchPhase::AddBatch] = static_cast<int>(batch.durationMs);
            if (edit)
                edit(batch);
            const TimeMs triggerAtMs = pace.triggerMs > 0 ? (startMs / pace.triggerMs + 1) * pace.triggerMs : 0;
            startMs = std::max(triggerAtMs, startMs + batch.durationMs) + static_cast<TimeMs>(random() % 4);
        }
        builder.observeTime(beginMs);
        builder.observeTime(startMs);
        return builder.publish({});
    }

    /// "cause of stream", for each warning about a stream.
    static QStringList warningsOf(const Profile& profile)
    {
        QStringList warnings;
        for (const Finding& finding : profile.findings) {
            if (finding.level == Level::Stream && finding.severity > Severity::Info)
                warnings += finding.cause.name + QString(" of ") + streamName(*profile.application, finding.stream);
        }
        warnings.sort();
        return warnings;
    }
    static QStringList warningsOf(const std::shared_ptr<const Application>& application)
    {
        return warningsOf(*makeProfile(application));
    }

    static std::shared_ptr<const Application> withoutProgress(const QString& fixture)
    {
        QByteArrayList lines = fixtureLines(fixture);
        lines.removeIf([](const QByteArray& line) { return line.left(120).contains("StreamingQueryListener"); });
        return *LogFolder().load(lines.join());
    }

    /// The events of a batch a second, each with a plan text of its own.
    static QByteArray batchLines(int first, int end)
    {
        static const QString lines =
            QString("{'Event':'@SQLExecutionStart','executionId':%1,'time':%2,'description':'s id = a runId = b batch "
                    "= %1','sparkPlanInfo':{'nodeName':'Write','simpleString':'Write epoch %1'}}\n"
                    "{'Event':'SparkListenerJobStart','Job ID':%1,'Submission Time':%2,'Stage "
                    "IDs':[%1],'Properties':{'spark.sql.execution.id':'%1'}}\n"
                    "{'Event':'SparkListenerStageCompleted','Stage Info':{'Stage ID':%1,'Stage Attempt "
                    "ID':0,'Submission Time':%2,'Completion Time':%3}}\n"
                    "{'Event':'SparkListenerJobEnd','Job ID':%1,'Completion Time':%3,'Job "
                    "Result':{'Result':'JobSucceeded'}}\n"
                    "{'Event':'@SQLExecutionEnd','executionId':%1,'time':%3}\n")
                .replace('\'', '"')
                .replace('@', "org.apache.spark.sql.execution.ui.SparkListener");
        QByteArray text;
        for (std::int64_t id = first; id < end; ++id)
            text += lines
                        .arg(QString::number(id), QString::number(beginMs + id * 1000),
                             QString::number(beginMs + id * 1000 + 500))
                        .toUtf8();
        return text;
    }

private Q_SLOTS:
    void aStoppedStreamHasNoFailures()
    {
        const auto profile = makeProfile(loadLog(fixturePath("streams/state.zstd")));
        QVERIFY(std::ranges::count(profile->application->jobs, JobStatus::Failed, &Job::status) > 0);
        QVERIFY(failureLog(*profile, 10).rows.empty());
    }

    void theHeadlineSaysWhetherAStreamKeepsUp()
    {
        const QByteArray log = batchLines(0, 20);
        const auto sound = makeProfile(*LogFolder().load(log));
        QVERIFY2(explainApplication(*sound).headline.contains("no sign of falling behind. Its batches ran for 51%"),
                 qPrintable(explainApplication(*sound).headline));

        const Explanation behind = explainApplication(*makeProfile(loadLog(fixturePath("streams/behind.zstd"))));
        QVERIFY(behind.headline.contains("falling behind: "));
        QVERIFY(behind.notes.filter("cores would hardly help").isEmpty());
    }

    void aBatchThatHangsIsBehind()
    {
        const auto after = [](int seconds) {
            const QByteArray laterEvent = R"({"Event":"SparkListenerApplicationEnd","Timestamp":)"
                + QByteArray::number(beginMs + (20 + seconds) * 1000) + "}\n";
            return makeProfile(
                *LogFolder().load(batchLines(0, 20) + batchLines(20, 21).split('\n').first() + '\n' + laterEvent));
        };
        QCOMPARE(warningsOf(*after(10)), QStringList());
        const QString headline = explainApplication(*after(90)).headline;
        QVERIFY2(headline.contains("behind: batch 20 had not ended after 1 min 30 s"), qPrintable(headline));
    }

    void equalBatchesBackToBackAreAtALimit()
    {
        const auto limited = [](Batch& batch) { std::tie(batch.inputRows, batch.durationMs) = std::pair(20, 6000); };
        QVERIFY(streamFactsOf(*simulated({.triggerMs = 2000}, limited)).front().isAtItsLimit());
        QVERIFY(!streamFactsOf(*simulated({.triggerMs = 10'000}, limited)).front().isAtItsLimit());
        QVERIFY(!streamFactsOf(*simulated({.load = 0.8, .noise = 0.1})).front().isAtItsLimit());
    }

    void readsProgressEvents()
    {
        const auto application = loadLog(fixturePath("streams/state.zstd"));
        QCOMPARE(application->streams.size(), 5);
        const Stream& stream = *application->streams.front();
        QCOMPARE(application->text[stream.name], "no-watermark");
        const Batch& batch = stream.batches.at(1);
        QCOMPARE(QDateTime::fromMSecsSinceEpoch(batch.startMs).toUTC().toString("mm:ss.zzz"), "51:56.940");
        QCOMPARE(QList<qint64>({batch.id, batch.durationMs, batch.phases[BatchPhase::AddBatch],
                                batch.phases[BatchPhase::WalCommit]}),
                 QList<qint64>({1, 7254, 5184, 899}));
        QCOMPARE(stateRowsOf(batch), batch.inputRows);

        const BatchWork work = workOfBatch(*application, 0, 1);
        QCOMPARE(queryTitle(*application, *application->findQuery(work.mainQueryId())), "no-watermark, batch 1");
        QCOMPARE(jobTitle(*application, *application->findJob(work.longestStage->jobId)), "no-watermark, batch 1");
        QCOMPARE(queryTitle(*application, *workOfBatch(*application, 4, 2).queries.at(0)), "stream 5, batch 2");
    }

    void readsEachFormOfDescription()
    {
        ApplicationBuilder builder;
        const auto read = [&](const char* text) {
            const Description description = builder.internDescription(text);
            return QString("%1 %2 %3")
                .arg(description.stream)
                .arg(description.batchId)
                .arg(builder.text()[description.text]);
        };
        QCOMPARE(read("orders\nid = a\nrunId = b\nbatch = 7"), "0 7 orders");
        QCOMPARE(read("orders<br/>id = a<br/>runId = c<br/>batch = init"), "0 -1 orders");
        QCOMPARE(read("\nid = d\nrunId = e\nbatch = 0"), "1 0 ");
        QCOMPARE(read("Delta: orders\nid = a\nrunId = b\nbatch = 8: Compute snapshot"), "0 8 Compute snapshot");
        QCOMPARE(read("load batch = 3"), "-1 -1 load batch = 3");
    }

    void findsThePlantedFaults_data()
    {
        QTest::addColumn<QStringList>("expected");
        QTest::newRow("streams/behind.zstd") << QStringList{"stream-behind of alerts"};
        QTest::newRow("streams/state.zstd") << QStringList{"state-growth of no-watermark", "state-growth of stream 5",
                                                           "state-growth of unused-watermark"};
    }
    void findsThePlantedFaults()
    {
        QFETCH(const QStringList, expected);
        const auto profile = makeProfile(loadLog(fixturePath(QTest::currentDataTag())));
        QCOMPARE(warningsOf(*profile), expected);
        QCOMPARE(profile->leadFinding()->level, Level::Stream);
        QVERIFY(!explainFinding(*profile, *profile->leadFinding()).fixes.empty());
        QCOMPARE(warningsOf(*decodeSnapshot(encodeSnapshot(*profile->application))), expected);
        QCOMPARE(warningsOf(*Redactor().redact(*profile)).size(), expected.size());
        QCOMPARE(warningsOf(withoutProgress(QTest::currentDataTag())).size(), expected.size());
    }

    void aStreamThatKeepsUpIsSeldomCalledBehindAtAnyMoment()
    {
        int moments = 0;
        int alarms = 0;
        for (unsigned seed = 0; seed < 12; ++seed) {
            for (int batches = 1; batches < 40; ++batches, ++moments)
                alarms += warningsOf(simulated({.load = 0.2 + 0.05 * seed,
                                                .triggerMs = seed % 2 * 1000,
                                                .batches = batches,
                                                .noise = 0.2,
                                                .seed = seed}))
                              .isEmpty()
                    ? 0
                    : 1;
        }
        QCOMPARE_LE(alarms, moments / 100);
    }

    void anOverloadedStreamIsBehind()
    {
        for (const double load : {1.05, 1.3, 2.0}) {
            for (const std::int64_t triggerMs : {0, 2000})
                QCOMPARE(warningsOf(simulated({load, triggerMs, load < 1.1 ? 60 : 12, 0.05})),
                         QStringList("stream-behind of stream 1"));
        }
    }

    void aRampUpIsBehindOnlyOnceItOverloads()
    {
        QCOMPARE(warningsOf(simulated({.load = 0.9, .batches = 60, .ramp = 1.02})), QStringList());
        QCOMPARE(warningsOf(simulated({.load = 1.4, .batches = 60, .ramp = 1.02})).size(), 1);
    }

    void aBacklogThatIsWorkedOffIsNotBehind()
    {
        const auto shrinking = [](Batch& batch) { batch.backlog = 1000 - batch.id; };
        QCOMPARE(warningsOf(simulated({.load = 1.3, .batches = 12}, shrinking)), QStringList());
        const Pace limited{.load = 0, .triggerMs = 10'000};
        const auto peaked = [](Batch& batch) { batch.backlog = 500 * (36 - std::abs(batch.id - 36)); };
        QCOMPARE(warningsOf(simulated(limited, peaked)), QStringList());
        const auto lately = [](Batch& batch) { batch.backlog = 500 * std::max<std::int64_t>(0, batch.id - 27); };
        QCOMPARE(warningsOf(simulated(limited, lately)).size(), 1);
    }

    void aGrowingBacklogIsBehind()
    {
        const Pace limited{.load = 0, .triggerMs = 10'000};
        const auto profile = makeProfile(simulated(limited, [](Batch& batch) { batch.backlog = 500 * batch.id; }));
        QCOMPARE(explainFinding(*profile, profile->findings.at(0)).fixes.at(0).name, "raise-batch-limit");
        QCOMPARE(warningsOf(simulated(limited, [](Batch& batch) { batch.backlog = 50'000 - 500 * batch.id; })),
                 QStringList());
    }

    void stateThatLevelsOffOrShrinksIsSound()
    {
        const auto warns = [](const std::function<std::int64_t(std::int64_t)>& rowsAt) {
            return !warningsOf(simulated({.triggerMs = 2000}, [&](Batch& batch) {
                        batch.state = {{.totalRows = rowsAt(batch.id)}};
                    })).isEmpty();
        };
        QVERIFY(warns([](std::int64_t id) { return 5000 * id; }));
        QVERIFY(!warns([](std::int64_t id) { return 100'000 - 100'000 / (id + 1); }));
        QVERIFY(!warns([](std::int64_t id) { return 5000 * (id % 25); }));
        QVERIFY(!warns([](std::int64_t id) { return 5000 * std::min<std::int64_t>(id, 36); }));
    }

    void theTriggerIsInferredOnlyWhereThereIsOne()
    {
        for (const std::int64_t triggerMs : {1500, 2000, 7000, 60'000, 3'600'000})
            QCOMPARE(streamFactsOf(*simulated({.load = 0.1, .triggerMs = triggerMs})).front().triggerMs, triggerMs);
        QCOMPARE(streamFactsOf(*simulated({.noise = 0.3})).front().triggerMs, unknown);
    }

    void repeatedPlansReadAsEachWouldAlone()
    {
        std::mt19937 random(1);
        QByteArrayList lines;
        for (QByteArray line : fixtureLines("streams/state.zstd")) {
            if (!line.left(120).contains("SQLExecution"))
                continue;
            const QByteArray key = "\"simpleString\":\"";
            const QByteArrayList oddities{"x", "\\n", "\\\"", "\xc3\xa9", "\xff"};
            if (const qsizetype at = line.lastIndexOf(key); at >= 0 && random() % 3 == 0)
                line.insert(at + key.size(), oddities[random() % oddities.size()]);
            lines += line;
        }
        // With a space after its key, no plan is remembered.
        const auto plansOf = [](const QByteArray& log) {
            QStringList plans;
            for (const auto application = *LogFolder().load(log); const auto& query : application->queries) {
                for (const PlanNode& node : query->plan.nodes)
                    plans += application->text[node.name] + application->text[node.description]
                        + QString::number(node.parent);
                for (const PlanMetric& metric : query->plan.metrics)
                    plans += application->text[metric.name] + QString::number(query->plan.accumulatorId(metric));
            }
            return plans;
        };
        const QStringList alone = plansOf(lines.join().replace("\"sparkPlanInfo\":", "\"sparkPlanInfo\" :"));
        QVERIFY(alone.size() > 1000);
        QCOMPARE(plansOf(lines.join()), alone);
    }

    void laterBatchesShareOnePlan()
    {
        const QByteArrayList lines = fixtureLines("streams/state.zstd");
        const QString start = *std::ranges::find_if(lines, [](const QByteArray& line) {
            return line.contains("SQLExecutionStart") && line.contains("StateStoreSave") && line.contains("ver = 3,");
        });
        // Each batch's number goes before the digits of each counter.
        const QString gapped =
            QString(start)
                .replace(QRegularExpression(R"("executionId":\d+)"), R"("executionId":NUMBER)")
                .replace(QRegularExpression("(epoch: |ver = |plan_id=|Append, |accumulatorId.:)"), R"(\1NUMBER)");
        QString log;
        for (int id = 2000; id < 3100; ++id)
            log += QString(gapped).replace("NUMBER", QString::number(id));
        const auto application = *LogFolder().load(log.toUtf8());
        const auto planOf = [&](int id) -> const Plan& { return application->findQuery(id)->plan; };
        const auto rootOf = [&](int id) { return application->text[planOf(id).nodes.front().description]; };
        QVERIFY(rootOf(2007).contains("[epoch: 20073, writer"));
        QVERIFY(rootOf(3099).contains("[epoch: …, writer"));
        QCOMPARE(planOf(3099).nodes.data(), planOf(3050).nodes.data());
        QCOMPARE(planOf(3099).metrics.data(), planOf(3050).metrics.data());
        QCOMPARE_GT(planOf(3099).accumulatorId(planOf(3099).metrics.front()),
                    planOf(3050).accumulatorId(planOf(3050).metrics.front()));
    }

    void aFollowedLogTakesBoundedMemory()
    {
        constexpr int step = limits::followedStreamItems / 4;
        const LogFolder folder;
        EventLogReader reader(findEventLogs(folder.put("log.inprogress", batchLines(0, 10)))->front());
        auto application = *reader.read();
        for (int first = 10; first < 4 * step; first += step) {
            folder.append("log.inprogress", batchLines(first, first + step));
            application = *reader.read();
            QCOMPARE_LE(3 * std::ssize(application->stages), 3 * limits::followedStreamItems / 2);
        }
        QCOMPARE_LT(std::ssize(application->text), 3 * step);
        QCOMPARE(application->jobs.size(), application->stages.size());
        QCOMPARE_LE(application->firstEventMs, application->queries.front()->startMs);
        QCOMPARE(application->warnings.filter("no longer kept").size(), 1);
        for (const auto& query : application->queries)
            QCOMPARE(application->text[query->plan.nodes.at(0).description],
                     "Write epoch " + QString::number(query->id));
    }

    void overRestABatchsFirstQueryHoldsItsOthers()
    {
        rest::Recorder recorder;
        for (const std::int64_t id : {0, 1, 2, 3, 1})
            recorder.putQuery({.id = id, .description = "s\nid = a\nrunId = b\nbatch = " + std::to_string(id / 2)});
        for (const auto application = recorder.publish({}); const auto& query : application->queries)
            QCOMPARE(query->rootId, query->id / 2 * 2);
    }

    void aFollowedDriverTakesBoundedMemory()
    {
        rest::Recorder recorder;
        for (int id = 0; id < limits::followedStreamItems; ++id) {
            const TimeMs startMs = beginMs + id * TimeMs{1000};
            const std::string description = "s\nid = a\nrunId = b\nbatch = " + std::to_string(id);
            recorder.putStage({.key = {id, 0},
                               .status = StageStatus::Complete,
                               .submittedMs = startMs,
                               .completedMs = startMs + 500});
            recorder.putJob({.id = id,
                             .status = JobStatus::Succeeded,
                             .submittedMs = startMs,
                             .completedMs = startMs + 500,
                             .description = description,
                             .stageIds = {id}});
            if (id % 5000 == 0) {
                recorder.publish({});
                recorder.forgetOldBatches();
            }
        }
        const auto application = recorder.publish({});
        QCOMPARE_LT(std::ssize(application->stages), 3 * limits::followedStreamItems / 4);
        QCOMPARE(streamFactsOf(*application).at(0).batches().size(), application->jobs.size());
        QCOMPARE(recorder.firstJobId(), 0);
    }
};

SKEWSCOPE_SUITE(StreamsTest)
#include "tst_streams.moc"
