#include "model/analysis/running/threadactivity.h"
#include "model/analysis/running/timeleft.h"
#include "model/import/rest/replies.h"
#include "model/report/runningwords.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/openedsource.h"
#include "tests/support/recordedserver.h"
#include "tests/support/suite.h"
#include "tests/support/syntheticrun.h"

#include <QJsonDocument>
#include <QTest>

using namespace skewscope;
using namespace skewscope::test;

/// How long a run has left, and what its tasks are doing.
class RunningTest : public QObject {
    Q_OBJECT

    /// A real log, up to the end of so many tasks of the stage.
    static std::shared_ptr<const Profile> cutAfter(const QString& fixture, StageKey stage, int endedTasks)
    {
        const QByteArray taskEnd = "TaskEnd\",\"Stage ID\":" + QByteArray::number(stage.id) + ',';
        QByteArray text;
        for (const QByteArray& line : fixtureLines(fixture)) {
            if (line.contains(taskEnd) && endedTasks-- == 0)
                break;
            text += line;
        }
        return makeProfile(*LogFolder().load(text));
    }

    /// 16 tasks on four slots. A row takes 10 ms. The first task has 3,000 rows and shows no progress. On a
    /// busy machine, each wave of the others takes `earlyDelayMs` longer than the next.
    /// Each of the others also reads `lookupRows` of a join's other side, which take no time.
    static std::shared_ptr<const Application> skewedStageAt(std::int64_t elapsedMs, std::int64_t earlyDelayMs = 0,
                                                            std::int64_t lookupRows = 0)
    {
        SyntheticRun run({.executors = 1});
        const StageKey writer = run.addStage({.tasks = 4});
        ApplicationBuilder& builder = run.builder();
        builder.stage(writer).totals.set(Metric::ShuffleWriteRecords, 4500);
        const StageKey lookup = run.addStage({.tasks = 4});
        builder.stage(lookup).totals.set(Metric::ShuffleWriteRecords, 15 * lookupRows);
        const TimeMs startMs = builder.nowMs();
        MetricValues metrics;
        metrics[Metric::ShuffleReadRecords] = 100 + lookupRows;
        metrics[Metric::CpuTime] = 10'000'000;
        builder.putTask({2}, {.taskId = 10, .index = 0, .launchMs = startMs, .executorId = "1"});
        for (std::int64_t peer = 0; peer < 15; ++peer) {
            const TimeMs launchMs = startMs + peer / 3 * (1100 + 4 * earlyDelayMs);
            const std::int64_t delayMs = (4 - peer / 3) * earlyDelayMs;
            metrics[Metric::RunTime] = 1030 + peer % 3 * 10 + delayMs;
            builder.putTask({2},
                            {.taskId = 11 + peer,
                             .index = 1 + peer,
                             .launchMs = launchMs,
                             .finishMs = launchMs + 1090 + delayMs,
                             .executorId = "1",
                             .state = {TaskStatus::Success},
                             .metrics = &metrics});
        }
        Stage& stage = builder.stage({2});
        stage.status = StageStatus::Active;
        stage.parentIds = {writer.id, lookup.id};
        stage.submittedMs = startMs;
        stage.numTasks = 16;
        stage.numCompleteTasks = 15;
        run.advance(elapsedMs);
        return run.publish();
    }

private Q_SLOTS:
    void theRangeHoldsTheTimeThatWasLeft_data()
    {
        QTest::addColumn<QString>("fixture");
        QTest::addColumn<int>("endedTasks");
        QTest::addColumn<QString>("reason");
        QTest::newRow("even") << "nights/score.cluster.zstd" << 8 << "";
        QTest::newRow("hot key") << "pairs/enable-aqe.before.zstd" << 199 << "rows to work through";
    }

    void theRangeHoldsTheTimeThatWasLeft()
    {
        QFETCH(QString, fixture);
        QFETCH(int, endedTasks);
        QFETCH(QString, reason);
        const auto whole = makeProfile(loadLog(fixturePath(fixture)));
        QVERIFY(timeLeftOf(*whole->analysis).stages.empty());
        const Stage& ended = *whole->longestStage->stage;
        const auto running = cutAfter(fixture, ended.key, endedTasks);
        const TimeLeft left = timeLeftOf(*running->analysis);
        const QString words = timeLeftOfStage(*running, left, ended.key);
        const TimeRange range = left.stages.at(0).range.value();
        const std::int64_t trueMs = ended.completedMs - running->application->nowMs;
        QVERIFY2(range.leastMs <= trueMs && trueMs <= range.mostMs && words.contains(reason),
                 qPrintable(words + ' ' + QString::number(trueMs)));
        // The hot task's peers are too short to give its pace well.
        QCOMPARE_LE(range.mostMs, (reason.isEmpty() ? 2 : 5) * range.leastMs);
        QCOMPARE(left.queries.at(0).range->mostMs, range.mostMs);
    }

    void peersThatAgreeGiveAHotTaskANarrowRange()
    {
        for (const std::int64_t nowMs : {15'000, 20'000, 25'000}) {
            const auto profile = makeProfile(skewedStageAt(nowMs));
            const TimeRange range = timeLeftOf(*profile->analysis).stages.at(0).range.value();
            QVERIFY(range.leastMs <= 30'040 - nowMs && 30'040 - nowMs <= range.mostMs);
            QCOMPARE_LE(range.mostMs, 2 * range.leastMs);
        }
        QCOMPARE(timeLeftOf(*makeProfile(skewedStageAt(35'000))->analysis).stages.at(0).range->mostMs, unknown);
    }

    void theOtherSideOfAJoinDoesNotQuickenThePace()
    {
        const TimeRange range =
            timeLeftOf(*makeProfile(skewedStageAt(20'000, 0, 290))->analysis).stages.at(0).range.value();
        QVERIFY(range.leastMs <= 10'040 && 10'040 <= range.mostMs);
    }

    void aBusyMachineLeavesTheRangeALowerEnd()
    {
        const TimeRange range =
            timeLeftOf(*makeProfile(skewedStageAt(15'000, 150))->analysis).stages.at(0).range.value();
        QVERIFY(range.leastMs <= 15'040 && 15'040 <= range.mostMs);
        QCOMPARE_LE(range.mostMs, 3 * range.leastMs);
    }

    void thePlanOrARepeatTellsTheLaterStages()
    {
        const QString fixture = "needless/each-depot.zstd";
        const auto whole = makeProfile(loadLog(fixturePath(fixture)));
        std::vector<const Stage*> mappers;
        for (const auto& stage : whole->application->stages) {
            if (stage->totals[Metric::ShuffleWriteBytes] > 0 && stage->numTasks > 1)
                mappers.push_back(stage.get());
        }
        for (const auto& [stage, words] : {std::pair(mappers.front(), "only merge a small result"),
                                           std::pair(mappers.at(10), "take as long as in query")}) {
            const auto running = cutAfter(fixture, stage->key, 1);
            const TimeLeft left = timeLeftOf(*running->analysis);
            const QString told = timeLeftOfQuery(left, stage->queryId);
            QVERIFY2(told.contains(words), qPrintable(told));
            QCOMPARE_GE(left.queries.at(0).range->mostMs,
                        whole->application->findQuery(stage->queryId)->endMs - running->application->nowMs);
        }
        const auto starting = cutAfter(fixture, mappers.at(10)->key, 0);
        QCOMPARE(timeLeftOf(*starting->analysis).stages.at(0).earlierStage.value(), mappers.at(9)->key);
    }

    void whatIsNotKnownIsSaid()
    {
        const QString fixture = "nights/score.usual.zstd";
        const StageKey last = makeProfile(loadLog(fixturePath(fixture)))->longestStage->stage->key;
        const auto wordsAt = [&](StageKey stage, int endedTasks) {
            const auto running = cutAfter(fixture, stage, endedTasks);
            return timeLeftOfRun(*running, timeLeftOf(*running->analysis));
        };
        QVERIFY(wordsAt(last, 0).contains("is unknown. None of its tasks has finished"));
        const auto mapping = cutAfter(fixture, {last.id - 1}, 2);
        const QueryTimeLeft query = timeLeftOf(*mapping->analysis).queries.at(0);
        QVERIFY(query.hasLaterStages && !isKnown(query.range->mostMs));

        // Its last task waits for a file, however few rows it has.
        RecordedServer later("3.5/straggling");
        later.setAttemptField("duration", 3'600'000);
        const auto hung = OpenedSource({later.url()}).waitForEnd().profile;
        QVERIFY(timeLeftOfRun(*hung, timeLeftOf(*hung->analysis)).contains("is unknown. Task 42 has run for longer"));
    }

    void unreadRowsExplainAJoinWithoutAPlan()
    {
        RecordedServer server("3.5/straggling");
        server.lists["sql"] = {}; // as for a job that ends in .rdd
        QJsonObject task = server.taskLists["17/0"].at(42).toObject();
        task.remove("taskMetrics"); // as in local mode
        server.taskLists["17/0"][42] = task;
        const auto profile = OpenedSource({server.url()}).waitForEnd().profile;
        QCOMPARE(profile->findingsOf({17, 0}).front().cause.name, "hot-key");
        const std::int64_t rows = timeLeftOf(*profile->analysis).stages.at(0).straggler.value().rows;
        QVERIFY2(rows > 30'000 && rows < 32'000, QByteArray::number(rows));
    }

    void onlyTheThreadsOfRunningTasksAreKept()
    {
        const auto thread = [](const QString& name, const QJsonArray& frames) {
            return QJsonObject{{"threadName", name}, {"stackTrace", QJsonObject{{"elems", frames}}}};
        };
        const QString worker = "Executor task launch worker for task ";
        const QJsonArray threads{
            thread("dispatcher-Executor", {"a.B.c(B.java:1)"}),
            thread(worker + "3.0 in stage 22.0 (TID 165)",
                   {"java.base@17.0.15/sun.nio.ch.SelectorImpl.lockAndDoSelect(SelectorImpl.java:129)\n\t-  locked "
                    "sun.nio.ch.EPollSelectorImpl@32e1b203\n",
                    "app//a.B$$Lambda$7/0x01.apply(Unknown Source)\n"}),
            thread(
                worker + "10.0 in stage 22.0 (TID 172)",
                {"java.base@17.0.15/java.util.concurrent.ThreadPoolExecutor.getTask(ThreadPoolExecutor.java:1061)\n"}),
            thread(worker + "12", {"a.B.c(B.java:1) => holding Monitor(a.B@1})"})};
        const auto parsed = rest::parseTaskThreads(QJsonDocument(threads).toJson()).value();
        QCOMPARE(parsed.size(), 2);
        QCOMPARE(parsed[0].taskId, 165);
        QCOMPARE(parsed[0].frames,
                 "sun.nio.ch.SelectorImpl.lockAndDoSelect(SelectorImpl.java:129)\na.B$$Lambda$7/0x01.apply(Unknown "
                 "Source)\n");
        QCOMPARE(parsed[1].taskId, 12);
        QCOMPARE(parsed[1].frames, "a.B.c(B.java:1)\n");
    }

    void framesAreReadFromTheInsideOut()
    {
        using enum ThreadActivity::Kind;
        const std::string socket = "sun.nio.ch.EPoll.wait(Native Method)\n";
        const std::string sort = "org.apache.spark.util.collection.TimSort.sort(TimSort.java:143)\n";
        const std::string python = "org.apache.spark.api.python.PythonRunner$$anon$3.read(PythonRunner.scala:1022)\n";
        const std::string user = "com.acme.Score.apply(Score.scala:9)\n";
        const std::pair<std::string, ThreadActivity::Kind> stacks[] = {
            {socket + python, Python},
            {socket + user + python, Socket},
            {socket + sort, Socket},
            {socket + "org.postgresql.core.PGStream.receiveChar(PGStream.java:465)\n" + user, Database},
            {sort + python, Sort},
            {"java.lang.Math.pow(Math.java:1)\n" + user + sort, UserCode},
            {"java.util.regex.Pattern$Loop.match(Pattern.java:4894)\n" + user, Regex},
            {"java.lang.Thread.sleep(Native Method)\n" + user, Sleep},
            {"org.apache.spark.scheduler.Task.run(Task.scala:141)\n", Unknown},
            {"org.apache.spark.sql.catalyst.expressions.GeneratedClass$Stage1.next(Unknown Source)\n", Expressions},
            {"", Unknown}};
        for (const auto& [frames, kind] : stacks)
            QVERIFY2(activityOf(frames, "RUNNABLE").kind == kind, frames.c_str());
        QVERIFY(activityOf(user, "BLOCKED").kind == Lock);
    }
};

SKEWSCOPE_SUITE(RunningTest)
#include "tst_running.moc"
