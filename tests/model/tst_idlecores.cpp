#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/report/document.h"
#include "tests/support/fixtures.h"
#include "tests/support/sketchedrun.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace skewscope;
using namespace skewscope::test;

class IdleCoresTest : public QObject {
    Q_OBJECT

    /// The first warning of a run.
    struct Warning {
        QString cause = "none";
        std::int64_t recoverableMs = unknown;
        Explanation explanation;

        Fix fix() const { return explanation.fixes.empty() ? Fix() : explanation.fixes.front(); }
    };

    static Warning warningOf(const std::shared_ptr<const Application>& application)
    {
        const auto profile = makeProfile(application);
        if (profile->findings.empty() || profile->findings.front().severity == Severity::Info)
            return {};
        const Finding& first = profile->findings.front();
        return {first.cause.name, first.recoverableMs, explainFinding(*profile, first)};
    }

    static Warning warningOf(const SketchedStage& stage, int cores = 4)
    {
        SketchedRun run(cores);
        run.addStage(stage);
        return warningOf(run.finish());
    }

    static void waits(MetricValues& task)
    {
        task[Metric::CpuTime] = 10 * nsPerMs;
        task[Metric::InputBytes] = task[Metric::InputRecords] = 1000;
    }

    /// Moves nine tenths of each task's time.
    static auto mostly(Metric metric)
    {
        return [metric](MetricValues& task) {
            task[metric] = task[Metric::RunTime] * 9 / 10;
            task[Metric::CpuTime] /= 10;
            task[Metric::RunTime] -= metric == Metric::DeserializeTime ? task[metric] : 0;
        };
    }

    static SketchedRun& withPause(SketchedRun& run, TimeMs pauseMs)
    {
        const TimeMs endMs = run.addStage({.taskMs = evenTasks(8, 10'000)});
        run.addStage({.submittedMs = endMs + pauseMs, .taskMs = evenTasks(8, 10'000)});
        return run;
    }

private Q_SLOTS:
    void fewTasksAreJudgedByWhatMoreWouldWin()
    {
        const Warning half = warningOf({.taskMs = evenTasks(2, 60'000)});
        QCOMPARE(half.cause, "low-parallelism");
        QCOMPARE(half.recoverableMs, 28'750); // 2.5 s of each task are reading, which stays in two tasks
        QCOMPARE(warningOf({.taskMs = evenTasks(7, 60'000), .slotCount = 8}, 8).cause, "none");
    }

    void aWriteIsNotCutIntoTinyFiles()
    {
        const auto fixOfWrite = [](std::int64_t bytes) {
            const auto writes = [bytes](MetricValues& task) { task[Metric::OutputBytes] = bytes; };
            return warningOf({.taskMs = {600'000}, .rddNames = {"ShuffledRDD"}, .adjust = writes}, 256).fix().title;
        };
        QCOMPARE(fixOfWrite(2 * gibibyte), "Use 64 partitions");
        QCOMPARE(fixOfWrite(100 * gibibyte), "Use 512 partitions");
    }

    void anRddThatIsSavedInManyTasksWritesSmallFiles()
    {
        for (const char* name : {"saveAsTextFile at Job.scala:9", "runJob at SparkHadoopWriter.scala:85"}) {
            SketchedRun run;
            run.addStage({.taskMs = evenTasks(900, 100), .adjust = [](MetricValues& task) {
                              task[Metric::InputBytes] = task[Metric::InputRecords] = 0;
                              task[Metric::OutputBytes] = 50;
                          }});
            run.builder().stage({0}).name = run.builder().intern(name, TextKind::Label);
            QCOMPARE(warningOf(run.finish()).cause, "small-files-written");
        }
    }

    void aFixIsCreditedOnlyWithTheStagesThatItHelps()
    {
        SketchedRun run;
        TimeMs nowMs = run.addStage({.taskMs = evenTasks(4, 600'000)});
        for (const char* source : {"s3://logs/a.csv.gz", "s3://logs/b.csv.gz", "ShuffledRDD", "CoalescedRDD"})
            nowMs = run.addStage({.submittedMs = nowMs, .taskMs = {60'000}, .rddNames = {source}});
        const auto profile = makeProfile(run.finish());
        QStringList stagesByFix;
        for (const Finding& finding : profile->findings)
            stagesByFix +=
                QString(explainFinding(*profile, finding).fixes.at(0).name) + ' ' + QString::number(finding.count);
        stagesByFix.sort();
        QCOMPARE(stagesByFix, QStringList({"more-partitions 2", "split-input 2"}));
    }

    void aSecondWaveOfFewTasksLeavesSlotsIdle()
    {
        const Warning nine = warningOf({.taskMs = evenTasks(9, 64'000), .slotCount = 8}, 8);
        QCOMPARE(nine.cause, "low-parallelism");
        QCOMPARE(nine.recoverableMs, 2 * 64'000 - 9 * 64'000 / 8);
        QVERIFY2(nine.explanation.headline.contains("second wave"), qPrintable(nine.explanation.headline));
        QCOMPARE(warningOf({.taskMs = evenTasks(8, 64'000), .slotCount = 8}, 8).cause, "none");
        QCOMPARE(warningOf({.taskMs = evenTasks(14, 64'000), .slotCount = 8}, 8).cause, "none");
        QCOMPARE(warningOf({.taskMs = {64'000, 64'000, 64'000, 64'000, 9000}}).cause, "none");
    }

    void aRepartitionDoesNotSpreadTheReadBeforeIt()
    {
        const auto winWith = [](std::int64_t bytes) {
            return warningOf({.taskMs = {60'000},
                              .rddNames = {"FileScanRDD"},
                              .adjust =
                                  [bytes](MetricValues& task) {
                                      task[Metric::InputRecords] = 1000;
                                      task[Metric::InputBytes] = bytes;
                                  }})
                .recoverableMs;
        };
        QCOMPARE(winWith(1000) / 100, 450);
        QCOMPARE(winWith(1'000'000'000) / 100, 300); // the read takes 20 s
    }

    void slowRowsAreWorthSpreading()
    {
        const auto causeWith = [](std::int64_t rows) {
            return warningOf({.taskMs = {60'000},
                              .adjust =
                                  [rows](MetricValues& task) {
                                      task[Metric::InputRecords] = task[Metric::InputBytes] = rows;
                                  }})
                .cause;
        };
        QCOMPARE(causeWith(300), "low-parallelism");
        QCOMPARE(causeWith(3), "none");
    }

    void oneConnectionThatWaitsIsTooFew()
    {
        const auto waitsForRows = [](MetricValues& task) { task[Metric::CpuTime] /= 10; };
        QCOMPARE(warningOf({.taskMs = {15'000}, .rddNames = {"JDBCRDD"}, .adjust = waitsForRows}).fix().name,
                 "partition-jdbc");
    }

    void unlikeStagesAreNotCalledRepeats()
    {
        const auto headlineOf = [](bool areAlike) {
            SketchedRun run;
            TimeMs nowMs = run.addStage({.taskMs = evenTasks(4, 100'000)});
            for (int id = 1; id <= 8; ++id) {
                nowMs = run.addStage({.submittedMs = nowMs, .taskMs = {8000}});
                if (areAlike)
                    run.builder().stage({id}).name = run.builder().stage({1}).name;
            }
            return warningOf(run.finish()).explanation.headline;
        };
        QVERIFY2(headlineOf(true).contains("This happened in 8 stages"), qPrintable(headlineOf(true)));
        QVERIFY2(headlineOf(false).contains("8 stages of different kinds"), qPrintable(headlineOf(false)));
    }

    void fewerTinyTasksSaveTheirLaunches()
    {
        const auto launches = [](MetricValues& task) {
            task[Metric::RunTime] = 10;
            task[Metric::InputRecords] = task[Metric::InputBytes] = 1;
        };
        const Warning warning = warningOf({.taskMs = evenTasks(4000, 30), .adjust = launches});
        QCOMPARE(warning.cause, "tiny-tasks");
        QCOMPARE(warning.recoverableMs, 30'000 - 30); // one wave is left
    }

    void stagesSideBySideCountTogether()
    {
        const auto winOn = [](int cores) {
            SketchedRun run(cores);
            for (int branch = 0; branch < 4; ++branch)
                run.addStage({.taskMs = {60'000}, .jobId = 0});
            const auto profile = makeProfile(run.finish());
            std::int64_t sumMs = 0;
            for (const Finding& finding : profile->findings)
                sumMs += finding.recoverableMs;
            return sumMs;
        };
        QCOMPARE(winOn(4), 0);
        QCOMPARE(winOn(8) / 100, 287);
    }

    void dynamicAllocationCouldGetItsMaximum()
    {
        SketchedRun run(2);
        run.builder().setSetting("spark.dynamicAllocation.enabled", "true");
        run.builder().setSetting("spark.dynamicAllocation.maxExecutors", "10");
        run.addStage({.taskMs = evenTasks(2, 600'000)});
        const Warning warning = warningOf(run.finish());
        QCOMPARE(warning.cause, "low-parallelism");
        QVERIFY(warning.explanation.headline.contains("though 20 could"));
        QVERIFY(warning.recoverableMs > 500'000 && warning.recoverableMs < 540'000);
    }

    void theFixFitsTheSource_data()
    {
        QTest::addColumn<QString>("rdd");
        QTest::addColumn<QString>("fix");
        QTest::addColumn<QString>("advice");
        QTest::newRow("JDBC") << "JDBCRDD"
                              << "partition-jdbc"
                              << "partitionColumn";
        QTest::newRow("gzip") << "s3://logs/day.csv.gz"
                              << "split-input"
                              << "bzip2";
        QTest::newRow("coalesce") << "CoalescedRDD"
                                  << "more-partitions"
                                  << "Remove the coalesce()";
        QTest::newRow("shuffle") << "ShuffledRDD"
                                 << "more-partitions"
                                 << "the call that shuffles";
    }
    void theFixFitsTheSource()
    {
        QFETCH(QString, rdd);
        QFETCH(QString, fix);
        QFETCH(QString, advice);
        const Warning warning =
            warningOf({.taskMs = {60'000}, .rddNames = {rdd.toStdString()}, .adjust = [&](MetricValues& task) {
                           task[Metric::ShuffleReadBytes] = rdd == "ShuffledRDD" ? 1'000'000 : 0;
                       }});
        QCOMPARE(warning.fix().name, fix);
        QVERIFY2(warning.fix().advice.contains(advice), qPrintable(warning.fix().advice));
    }

    void aCacheIsRepartitionedBeforeItIsMade()
    {
        SketchedRun run;
        run.addStage({.taskMs = {60'000}, .rddNames = {"s3://logs/day.csv.gz"}});
        run.builder().stage({0}).rdds.front().storageLevel = StorageLevel::MemoryOnly;
        QVERIFY(warningOf(run.finish()).fix().advice.contains("before you cache"));
    }

    void fewTasksThatTheUserCannotMultiplyAreNoFault()
    {
        const auto causeWith = [](const std::function<void(ApplicationBuilder&, Stage&)>& edit) {
            SketchedRun run;
            run.addStage({.taskMs = {60'000}, .rddNames = {"MapPartitionsRDD"}});
            edit(run.builder(), run.builder().stage({0}));
            return warningOf(run.finish()).cause;
        };
        QCOMPARE(causeWith([](auto&, Stage& whole) { whole.rdds.front().numPartitions = 1; }), "low-parallelism");
        QCOMPARE(causeWith([](auto&, Stage& show) { show.rdds.front().numPartitions = 200; }), "none");
        QCOMPARE(causeWith([](ApplicationBuilder& builder, Stage& log) {
                     log.rdds.front().name = builder.intern("Delta Table State #3 - s3://a/_delta_log", TextKind::Path);
                 }),
                 "none");
        const auto forestOver = [](std::int64_t rows) {
            return [rows](ApplicationBuilder& builder, Stage& stage) {
                stage.details = builder.intern("org.apache.spark.ml.tree.impl.RandomForest$.run", TextKind::Name);
                stage.totals.set(Metric::InputRecords, rows);
                stage.totals.set(Metric::ShuffleWriteRecords, 50'000);
            };
        };
        QCOMPARE(causeWith(forestOver(900)), "none");
        QCOMPARE(causeWith(forestOver(900'000)), "low-parallelism");
    }

    void noMoreFilesAreAdvisedBeforeALongCommit()
    {
        const auto advisesMoreTasks = [](TimeMs commitMs) {
            SketchedRun run;
            run.addQuery(0, {0, 60'000 + commitMs}, {"Execute InsertIntoHiveTable `shop`.`orders`, false"});
            run.addStage({.taskMs = {60'000}, .queryId = 0});
            const auto profile = makeProfile(run.finish());
            return std::ranges::any_of(profile->findings, [](const Finding& finding) {
                return finding.cause.name == std::string_view("low-parallelism");
            });
        };
        QVERIFY(advisesMoreTasks(3000));
        QVERIFY(!advisesMoreTasks(600'000));
    }

    void aShuffleWithoutAPlanGetsNoFurtherRepartition()
    {
        const Fix fix = warningOf({.taskMs = {60'000},
                                   .rddNames = {"ShuffledRowRDD"},
                                   .adjust = [](MetricValues& task) { task[Metric::ShuffleReadBytes] = 1'000'000; }})
                            .fix();
        QVERIFY2(fix.advice.contains("raise the count there"), qPrintable(fix.advice));
        QVERIFY(fix.pyspark.isEmpty());
    }

    void theCodeComesFirstInTheLanguageOfTheJob()
    {
        const auto languageFor = [](const char* callSite) {
            SketchedRun run;
            run.addStage({.taskMs = {60'000}});
            run.builder().stage({0}).name = run.builder().intern(callSite, TextKind::Name);
            return doc::codeOf(warningOf(run.finish()).fix()).front().title;
        };
        QCOMPARE(languageFor("count at Report.scala:12"), "Scala");
        QCOMPARE(languageFor("count at report.py:12"), "PySpark");
        QCOMPARE(languageFor("count at NativeMethodAccessorImpl.java:0"), "PySpark");
    }

    void blockedTasksNameWhatMayWait()
    {
        const auto headlineWith = [](const std::string& column, const std::string& scan) {
            SketchedRun run;
            const TimeMs endMs = run.addStage({.taskMs = evenTasks(64, 4000), .queryId = 0, .adjust = waits});
            Plan& plan = run.addQuery(0, {0, endMs}, {"Project [" + column + " AS reply#2]", scan}).plan;
            // A metric ties the operators to their stage.
            plan.nodes.edit().back().metricCount = 1;
            plan.metrics.push_back({7, run.builder().intern("number of output rows", TextKind::Label)});
            run.builder().stage({0}).accumulables.push_back({7, 64'000});
            return warningOf(run.finish()).explanation.headline;
        };
        const std::string list = "Scan ExistingRDD[id#1]";
        QVERIFY(headlineWith("java_method(Customs, ask, sha2(id#1, 256))", list).contains("calls java_method, which"));
        QVERIFY(headlineWith("geocode(trim(id#1))", list).contains("calls geocode, which"));
        QVERIFY(headlineWith("trim(id#1)", "Scan JDBCRelation(parcels) [id#1]").contains("over JDBC"));
        QVERIFY(headlineWith("md5(id#1)", list).endsWith("of their time."));
    }

    void blockedTasksShareTheirCores()
    {
        const Warning warning = warningOf({.taskMs = evenTasks(64, 4000), .adjust = waits});
        QCOMPARE(warning.cause, "blocked-tasks");
        QCOMPARE(warning.recoverableMs, 48'000);
        QCOMPARE(warning.fix().settings, (SettingList{{"spark.executor.cores", "16"}}));
    }

    void otherTimeOffTheCpuIsNoBlockedTask()
    {
        const auto causeOf = [](const SketchedStage& stage) { return warningOf(stage).cause; };
        const auto readsFast = [](MetricValues& task) { task[Metric::CpuTime] = 10 * nsPerMs; };
        const auto logsNoCpu = [](MetricValues& task) { waits(task), task[Metric::CpuTime] = unknown; };
        QVERIFY(causeOf({.taskMs = evenTasks(64, 4000), .rddNames = {"PythonRDD"}, .adjust = waits})
                != "blocked-tasks");
        QCOMPARE(causeOf({.taskMs = evenTasks(64, 4000), .adjust = readsFast}), "none");
        QCOMPARE(causeOf({.taskMs = evenTasks(64, 4000), .adjust = logsNoCpu}), "none");
        QCOMPARE(causeOf({.taskMs = evenTasks(4, 9000), .adjust = waits}), "none");
    }

    void pythonDoesNotLookBlockedOverRest()
    {
        const auto causeAt = [](const char* callSite) {
            SketchedRun run;
            run.addStage({.taskMs = evenTasks(64, 4000), .adjust = waits});
            run.builder().stage({0}).name = run.builder().intern(callSite, TextKind::Name);
            run.builder().stage({0}).rdds = {{.id = 0}, {.id = 1}};
            return warningOf(run.finish()).cause;
        };
        QCOMPARE(causeAt("count at report.py:3"), "none");
        QCOMPARE(causeAt("count at Report.scala:3"), "blocked-tasks");
    }

    void slowPythonMayComputeOrWait()
    {
        const auto findingsWith = [](std::int64_t rows) {
            SketchedRun run;
            run.addStage(
                {.taskMs = evenTasks(8, 10'000), .rddNames = {"PythonRDD"}, .adjust = [rows](MetricValues& task) {
                     waits(task);
                     task[Metric::InputRecords] = rows;
                 }});
            QStringList found;
            const auto profile = makeProfile(run.finish());
            for (const Finding& finding : profile->findings)
                found += QString(severityName(finding.severity)) + ' ' + finding.cause.name;
            return found;
        };
        QCOMPARE(findingsWith(500), QStringList{"info python-time"});
        QCOMPARE(findingsWith(5'000'000), QStringList());
    }

    void aWholeStageCanWaitForBlocks()
    {
        const Warning warning = warningOf({.taskMs = evenTasks(16, 10'000), .adjust = mostly(Metric::FetchWaitTime)});
        QCOMPARE(warning.cause, "slow-fetch");
        QCOMPARE(warning.recoverableMs, 36'000);
        QVERIFY(warning.explanation.win.contains("up to"));
    }

    void aHeavyClosureShowsBeyondTheFirstTasks()
    {
        const Warning warning = warningOf({.taskMs = evenTasks(16, 10'000), .adjust = mostly(Metric::DeserializeTime)});
        QCOMPARE(warning.cause, "heavy-closure");
        QCOMPARE(warning.recoverableMs, 27'000);
        QCOMPARE(warningOf({.taskMs = evenTasks(4, 10'000), .adjust = mostly(Metric::DeserializeTime)}).cause, "none");
    }

    void localityIsBlamedOnlyWithASignOfIt()
    {
        const auto warningWith = [](Locality locality, const char* wait) {
            SketchedRun run(2);
            run.addExecutor(6, 0);
            run.builder().setSetting("spark.locality.wait", wait);
            run.addStage({.taskMs = evenTasks(48, 2000), .slotCount = 2, .locality = locality});
            return warningOf(run.finish());
        };
        const Warning warning = warningWith(Locality::NodeLocal, "3s");
        QCOMPARE(warning.cause, "locality-wait");
        QCOMPARE(warning.recoverableMs, 36'000);
        QCOMPARE(warning.fix().settings, (SettingList{{"spark.locality.wait", "0s"}}));
        QCOMPARE(warningWith(Locality::ProcessLocal, "3s").cause, "none");
        QCOMPARE(warningWith(Locality::NodeLocal, "0ms").cause, "none");
    }

    void aPauseIsAWarningOnlyInABatchApplication()
    {
        SketchedRun batch;
        const Warning stall = warningOf(withPause(batch, 600'000).finish());
        QCOMPARE(stall.cause, "driver-time");
        QCOMPARE(stall.recoverableMs, 600'000);

        SketchedRun shell;
        shell.builder().setSetting("spark.repl.class.uri", "spark://driver/classes");
        QCOMPARE(warningOf(withPause(shell, 600'000).finish()).cause, "none");

        SketchedRun stream;
        withPause(stream, 600'000).builder().job(1).streamingBatchId = 1;
        QCOMPARE(warningOf(stream.finish()).cause, "none");
    }

    void anIdleShellIsToldToStop()
    {
        SketchedRun shell;
        shell.builder().setSetting("spark.repl.class.uri", "spark://driver/classes");
        shell.addStage({.submittedMs = 20'000, .taskMs = evenTasks(8, 10'000)});
        const auto profile = makeProfile(shell.finish(640'000));
        const Explanation idle = explainFinding(*profile, profile->findings.at(0));
        QVERIFY2(idle.headline.startsWith("For 10 min no job ran"), qPrintable(idle.headline));
        QVERIFY(idle.notes.join(' ').contains("Stop the session")
                && idle.notes.join(' ').contains("Dynamic allocation"));
    }

    void aLongStageIsNotHeadlinedWithAShortWait()
    {
        SketchedRun run(0);
        run.addExecutor(4, 12'000);
        std::vector<std::int64_t> taskMs = evenTasks(8, 200'000);
        taskMs.push_back(400'000);
        run.addStage({.submittedMs = 12'000, .taskMs = taskMs});
        run.builder().stage({0}).submittedMs = SketchedRun::startMs + 1000;
        const auto profile = makeProfile(run.finish());
        const Explanation stage = explainStage(*profile, *profile->stages.front());
        QVERIFY2(stage.headline.endsWith("cores sat idle during its last 6 min 40 s."), qPrintable(stage.headline));
        QCOMPARE(stage.notes, QStringList("Also: Tasks waited 11 s for executors to arrive."));
    }

    void aJobThatStartsItsFirstStageLateIsRunning()
    {
        SketchedRun run;
        withPause(run, 60'000).builder().job(1).submittedMs -= 20'000;
        const Analysis analysis(run.finish());
        std::map<GapKind, std::int64_t> msOfKind;
        for (const Gap& gap : analysis.schedule.gaps)
            msOfKind[gap.kind] += gap.span.durationMs();
        QCOMPARE(msOfKind[GapKind::BetweenJobs], 40'000);
        QCOMPARE(msOfKind[GapKind::Planning], 20'000);
    }

    void aLongTailIsAFindingOfItsOwn()
    {
        // The 1,800 s of work would take 450 s on four cores, and took 600 s.
        const Warning tail = warningOf({.taskMs = evenTasks(9, 200'000)});
        QCOMPARE(tail.cause, "low-parallelism");
        QCOMPARE(tail.recoverableMs, 150'000);
        QCOMPARE(tail.fix().title, "Use 36 partitions");
        QCOMPARE(warningOf({.taskMs = evenTasks(12, 200'000)}).cause, "none");
        QCOMPARE(warningOf({.taskMs = evenTasks(41, 200'000)}).cause, "none");
    }

    void unsplitFilesAreOneFindingWhateverTheStagesDo()
    {
        SketchedRun run;
        TimeMs nowMs = 0;
        for (const char* work : {"sort", "count"})
            nowMs = run.addStage({.submittedMs = nowMs, .taskMs = {60'000}, .rddNames = {work, "/data/orders.csv.gz"}});
        const auto profile = makeProfile(run.finish());
        QCOMPARE(std::ranges::count(profile->findings, Cause{"low-parallelism"}, &Finding::cause), 1);
        QCOMPARE(profile->findings.front().recoverableMs, 90'000);
    }

    void aShuffleThatAqeMergedIsToldWithoutAPlan()
    {
        const auto readsShuffle = [](MetricValues& task) {
            std::swap(task[Metric::ShuffleReadBytes], task[Metric::InputBytes]);
            std::swap(task[Metric::ShuffleReadRecords], task[Metric::InputRecords]);
        };
        const Warning merged =
            warningOf({.taskMs = {60'000}, .rddNames = {"CustomShuffleReader"}, .adjust = readsShuffle});
        QVERIFY(merged.explanation.steps.at(2).evidence.startsWith("AQE merged the shuffle into 1 partition"));
        QVERIFY2(!merged.fix().advice.contains("spark.sql.shuffle.partitions"), qPrintable(merged.fix().advice));
    }

    void aFailedAttemptIsNotSaidToHaveWaited()
    {
        const auto timeWith = [](std::int64_t failedMs) {
            SketchedRun run;
            run.addStage({.taskMs = {failedMs, 10'000}, .adjust = [=](MetricValues& task) {
                              if (task[Metric::RunTime] == failedMs)
                                  task[Metric::CpuTime] = 0;
                          }});
            run.builder().stage({0}).failures.push_back({.row = 0});
            return makeProfile(run.finish())->stages.front()->taskTime();
        };
        QCOMPARE(timeWith(60'000)[Phase::Waiting], 0);
        QCOMPARE(phaseLabel(Phase::Compute, timeWith(60'000)), "CPU or waiting");
        QCOMPARE(phaseLabel(Phase::Compute, timeWith(100)), "CPU");
    }

    void aSpillThatOldSparkLogsOnlyInMemoryCounts()
    {
        const auto spills = [](MetricValues& task) { task[Metric::MemorySpilled] = gibibyte; };
        const Warning warning = warningOf({.taskMs = evenTasks(8, 60'000), .adjust = spills});
        QCOMPARE(warning.cause, "spill");
        QVERIFY2(warning.explanation.headline.contains("8 GiB"), qPrintable(warning.explanation.headline));
    }

    void driverTimeHasTheFixOfItsPhase()
    {
        const auto warningAround = [](std::int64_t resultBytes, const std::vector<std::string>& plan,
                                      TimeMs queryEndMs) {
            SketchedRun run;
            run.addStage({.taskMs = evenTasks(4, 1000),
                          .adjust = [&](MetricValues& task) { task[Metric::ResultSize] = resultBytes; }});
            run.addQuery(0, {21'000, queryEndMs}, plan);
            run.addStage({.submittedMs = 21'000, .taskMs = evenTasks(4, 1000), .queryId = 0});
            return warningOf(run.finish());
        };
        QCOMPARE(warningAround(0, {"Project [a#1]"}, 22'000).cause, "none");
        QCOMPARE(warningAround(50'000'000, {"Project [a#1]"}, 22'000).fix().name, "keep-on-executors");
        const Warning wide = warningAround(0, {"Project [(a#1 + 1) AS b#2, ... 299 more fields]"}, 22'000);
        QCOMPARE(wide.fix().name, "shorten-plan");
        QVERIFY(wide.fix().advice.contains("300 columns"));
        QVERIFY(warningAround(0, std::vector<std::string>(150, "Filter (a#1 > 0)"), 22'000)
                    .fix()
                    .pyspark.contains("localCheckpoint()"));
        const Warning commit = warningAround(0, {"Execute InsertIntoHiveTable `shop`.`orders`, false"}, 122'000);
        QCOMPARE(commit.explanation.headline,
                 "The driver spent 1 min 40 s committing output to orders, with no task running.");
    }

    void aPlanIsTooLongOnlyIfItGrows()
    {
        const auto fixWith = [](std::size_t growth) {
            SketchedRun run;
            TimeMs nowMs = 0;
            for (int id = 0; id < 16; ++id) {
                const TimeMs startMs = nowMs + 1800;
                nowMs = run.addStage({.submittedMs = startMs, .taskMs = evenTasks(4, 1000), .queryId = id});
                run.addQuery(id, {startMs, nowMs}, std::vector<std::string>(120 + growth * id, "Filter (a#1 > 0)"));
            }
            return QString(warningOf(run.finish()).fix().name);
        };
        QCOMPARE(fixWith(5), "shorten-plan");
        QCOMPARE(fixWith(0), "");
    }

    void noExecutorIsAskedForThatWasAskedForAlready()
    {
        const auto settingsWith = [](const char* initial) {
            SketchedRun run(0);
            run.addExecutor(4, 60'000);
            run.builder().setSetting("spark.dynamicAllocation.enabled", "true");
            run.builder().setSetting("spark.dynamicAllocation.initialExecutors", initial);
            run.addStage({.submittedMs = 60'000, .taskMs = evenTasks(8, 5000)});
            run.builder().stage({0}).submittedMs = SketchedRun::startMs + 2000;
            const Warning warning = warningOf(run.finish());
            return std::pair(warning.cause, warning.fix().settings.size());
        };
        QCOMPARE(settingsWith("0"), std::pair(QString("waiting-for-executors"), qsizetype{1}));
        QCOMPARE(settingsWith("2"), std::pair(QString("waiting-for-executors"), qsizetype{0}));
    }
};

SKEWSCOPE_SUITE(IdleCoresTest)
#include "tst_idlecores.moc"
