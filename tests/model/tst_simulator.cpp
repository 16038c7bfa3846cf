#include "model/analysis/analysis.h"
#include "model/analysis/scheduler.h"
#include "model/analysis/sizing.h"
#include "tests/support/fixtures.h"
#include "tests/support/sketchedrun.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QTest>

#include <numeric>
#include <random>

using namespace skewscope;
using namespace skewscope::test;

class SimulatorTest : public QObject {
    Q_OBJECT

    static Prediction on(const Analysis& analysis, int cores, const Change& change = {})
    {
        return analysis.simulator.predict(change, {cores}).at(0);
    }

    static bool isNear(std::int64_t value, std::int64_t wanted, double share)
    {
        return static_cast<double>(std::abs(value - wanted)) <= share * static_cast<double>(wanted);
    }

    static TimeSpan within(TimeMs fromMs, TimeMs toMs)
    {
        return {SketchedRun::startMs + fromMs, SketchedRun::startMs + toMs};
    }

private Q_SLOTS:
    void eachTaskGetsTheFirstFreeSlotAlsoWhenBundled()
    {
        std::mt19937 random(3);
        for (int round = 0; round < 60; ++round) {
            const bool isBundled = round % 3 == 0;
            std::vector<std::int64_t> timesMs(isBundled ? 5000 + random() % 5000 : random() % 60);
            std::vector<std::int64_t> freeMs(1 + random() % (round % 6 == 0 ? 1000 : 24));
            for (std::int64_t& ms : timesMs)
                *std::ranges::min_element(freeMs) += ms =
                    1 + random() % (round % 12 != 0 && random() % 1000 == 0 ? 50'000 : 100);
            std::partial_sum(timesMs.begin(), timesMs.end(), timesMs.begin());
            const std::array stages{QueuedStage{.tasks = {.listedSumsMs = timesMs}}};
            const CoreStep cores{0, static_cast<double>(freeMs.size())};
            // A second step takes the general way through the scheduler.
            for (const std::vector<CoreStep>& steps : {std::vector{cores}, std::vector{cores, cores}})
                QVERIFY(
                    isNear(std::llround(scheduledMs(stages, steps)), std::ranges::max(freeMs), isBundled ? 0.03 : 0));
        }
    }

    void gapsKeepTheirLengthOnOtherCores()
    {
        SketchedRun run;
        const TimeMs endMs = run.addStage({.submittedMs = 5000, .taskMs = evenTasks(16, 1000)});
        run.addStage({.submittedMs = endMs + 3000, .taskMs = {6000, 1000}});
        const Analysis analysis(run.finish(20'000));
        QCOMPARE(analysis.simulator.error(), 0);
        QCOMPARE(on(analysis, 4).durationMs, 20'000);
        QCOMPARE(on(analysis, 16).durationMs, 17'000);
        QCOMPARE(on(analysis, 16).heldCoreMs, 16 * 17'000);
        QCOMPARE(on(analysis, 1).durationMs, 33'000);
    }

    void eachKindOfChangeIsPriced()
    {
        SketchedRun run;
        run.addStage({.submittedMs = 2000, .taskMs = {12'000, 4000}});
        const Analysis analysis(run.finish(20'000));
        const auto recoverableMs = [&](const Change& change) { return analysis.simulator.recoverableMs(change); };
        QCOMPARE(recoverableMs(Change().scaleTasks({0}, 0.25)), 9000);
        QCOMPARE(recoverableMs(Change().setTaskTimes({0}, {1000, 4000})), 8000);
        QCOMPARE(recoverableMs(Change().spreadOver({0}, 8)), 8000);
        QCOMPARE(recoverableMs(Change().dropStage({0})), 12'000);
        QCOMPARE(recoverableMs(Change().spreadOver({0}, 8).multiplySlots({0}, 2)), 10'000);
        QCOMPARE(recoverableMs(Change().shortenGaps(within(1000, 16'000), 0.5)), 1500);
        QCOMPARE(recoverableMs(Change().scaleTasks({0}, 2)), 0);
        QCOMPARE(analysis.simulator.predict(Change().scaleTasks({0}, 2))->durationMs, 32'000);
        QCOMPARE(recoverableMs(Change().dropStage({7})), 0);
    }

    void changesTogetherWinTheirOverlapOnce()
    {
        SketchedRun run;
        run.addStage({.submittedMs = 2000, .taskMs = {12'000, 4000}});
        const Analysis analysis(run.finish());
        Change both = Change().dropStage({0}).shortenGaps(within(0, 1500));
        both += Change().setTaskTimes({0}, {1000, 4000}).shortenGaps(within(1000, 2000), 0.5);
        QCOMPARE(analysis.simulator.recoverableMs(both), 12'000 + 1500 + 250);
    }

    void aFixWinsOnlyUntilTheOtherBranchEnds()
    {
        SketchedRun run;
        run.addStage({.taskMs = {20'000}, .jobId = 0});
        run.addStage({.taskMs = {15'000}, .jobId = 0});
        run.addStage({.submittedMs = 20'000, .taskMs = {1000}, .parentIds = {0, 1}, .jobId = 0});
        const Analysis analysis(run.finish());
        QCOMPARE(analysis.simulator.recoverableMs(Change().dropStage({0})), 5000);
        QCOMPARE(analysis.simulator.recoverableMs(Change().dropStage({1})), 0);
        QCOMPARE(analysis.simulator.recoverableMs(Change().dropStage({0}).dropStage({1})), 20'000);
    }

    void aJobFollowsTheJobOfItsOwnThread()
    {
        // One thread runs stages 0 and 4 with a pause between them, another 1 and 3, and a third only 2.
        SketchedRun run;
        run.addStage({.taskMs = {10'000}});
        run.addStage({.taskMs = {12'000}});
        run.addStage({.taskMs = {16'000}});
        run.addStage({.submittedMs = 12'000, .taskMs = {3000}});
        run.addStage({.submittedMs = 13'000, .taskMs = {20'000}});
        const Analysis analysis(run.finish());
        QCOMPARE(analysis.simulator.error(), 0);
        QCOMPARE(analysis.simulator.recoverableMs(Change().scaleTasks({0}, 0.5)), 5000);
        QCOMPARE(analysis.simulator.recoverableMs(Change().scaleTasks({1}, 0.5)), 0);
    }

    void aThreadPoolGivesItsNextJobToTheFirstFreeThread()
    {
        SketchedRun run;
        run.addStage({.taskMs = {10'000}});
        run.addStage({.taskMs = {12'000}});
        run.addStage({.submittedMs = 10'000, .taskMs = {20'000}});
        run.addStage({.submittedMs = 12'000, .taskMs = {5000, 5000}});
        const Analysis analysis(run.finish());
        QCOMPARE(analysis.simulator.error(), 0);
        QCOMPARE(analysis.simulator.recoverableMs(Change().scaleTasks({1}, 0.25)), 7000);
    }

    void threadsThatPauseTogetherDoNotWaitForEachOther()
    {
        // Both threads pause for 4 s. On one core, each works while the other pauses.
        SketchedRun run(2);
        run.addStage({.taskMs = {10'000}});
        run.addStage({.taskMs = {11'000}});
        run.addStage({.submittedMs = 14'000, .taskMs = {10'000}});
        run.addStage({.submittedMs = 15'000, .taskMs = {10'000}});
        const Analysis analysis(run.finish());
        QCOMPARE(analysis.simulator.error(), 0);
        QCOMPARE(on(analysis, 1).durationMs, 41'000);
    }

    void threadsThatStartTogetherHaveWaitedForEachOther()
    {
        SketchedRun run(2);
        run.addStage({.taskMs = {5000}});
        run.addStage({.taskMs = {11'000}});
        run.addStage({.submittedMs = 14'000, .taskMs = {10'000}});
        run.addStage({.submittedMs = 14'000, .taskMs = {10'000}});
        QCOMPARE(on(Analysis(run.finish()), 1).durationMs, 16'000 + 3000 + 20'000);
    }

    void aReplacementBeforeTheLossIsNoticedIsNoLargerCluster()
    {
        QCOMPARE(Analysis(loadLog(fixturePath("scaling/lost-executor-4.zstd"))).simulator.cores(), 4);
    }

    void aTaskTakesItsCpusFromOneExecutor()
    {
        SketchedRun run(5);
        run.builder().setSetting("spark.task.cpus", "2");
        run.addStage({.taskMs = evenTasks(20, 1000), .slotCount = 2});
        const Analysis analysis(run.finish());
        QCOMPARE(analysis.simulator.error(), 0);
        QCOMPARE(on(analysis, 10).durationMs, 5000);
    }

    void dynamicAllocationGetsCoresBackForMoreTasks()
    {
        SketchedRun run(2);
        run.builder().setSetting("spark.dynamicAllocation.enabled", "true");
        run.addExecutor(6, 0, 100'000);
        run.addStage({.taskMs = evenTasks(8, 40'000), .slotCount = 8});
        run.addStage({.submittedMs = 120'000, .taskMs = evenTasks(2, 420'000)});
        const Analysis analysis(run.finish());
        QCOMPARE(analysis.simulator.cores(), 8);
        // Two cores for the 20 s of the ramp-up, and then eight.
        QVERIFY(isNear(analysis.simulator.recoverableMs(Change().spreadOver({1}, 840)), 300'000, 0.01));
        QVERIFY(on(analysis, 64).heldCoreMs <= on(analysis, 8).heldCoreMs);
    }

    void spareExecutorsCostUntilTheyTimeOut()
    {
        const auto heldOn16 = [](const char* timeout) {
            SketchedRun run;
            run.builder().setSetting("spark.dynamicAllocation.enabled", "true");
            run.builder().setSetting("spark.dynamicAllocation.executorIdleTimeout", timeout);
            const TimeMs endMs = run.addStage({.taskMs = evenTasks(16, 30'000)});
            run.addStage({.submittedMs = endMs, .taskMs = evenTasks(4, 200'000)});
            return on(Analysis(run.finish()), 16).heldCoreMs;
        };
        // The 12 cores that the second stage does not need stay for the timeout, whose bare number is seconds.
        QVERIFY(isNear(heldOn16("100") - heldOn16("10s"), 12 * 90'000, 0.05));
    }

    void aClusterThatMostlySatIdleIsToldSo()
    {
        SketchedRun run;
        run.addStage({.taskMs = evenTasks(4, 100'000)});
        const Sizing sizing = sizingOf(Analysis(run.finish(400'000)));
        QCOMPARE(sizing.conclusion(), "4 cores are about right while jobs run.");
        QVERIFY2(sizing.details().startsWith("No job ran for 75% of the time, and dynamic allocation"),
                 qPrintable(sizing.details()));
    }

    void aRunThatEndedInAFailureIsNotSized()
    {
        const auto sizingAfter = [](const char* reason, std::int64_t lastTaskMs) {
            SketchedRun run;
            const TimeMs endMs = run.addStage({.taskMs = evenTasks(4, 60'000)});
            run.addStage({.submittedMs = endMs, .taskMs = evenTasks(4, lastTaskMs)});
            run.builder().job(1).status = JobStatus::Failed;
            run.builder().job(1).failureReason = run.builder().intern(reason, TextKind::Message);
            return sizingOf(Analysis(run.finish()));
        };
        QVERIFY(sizingAfter("Job aborted", 60'000).conclusion().startsWith("The last job failed"));
        QVERIFY(!sizingAfter("Job aborted", 1000).curve.empty());
        QVERIFY(!sizingAfter("Job 1 cancelled", 60'000).curve.empty());
    }

    void aStageWithQueuedTasksIsNotSized()
    {
        const auto conclusionWith = [](int taskCount) {
            SketchedRun run;
            run.addStage({.taskMs = evenTasks(4, 60'000)});
            run.builder().stage({0}).status = StageStatus::Active;
            run.builder().stage({0}).numTasks = taskCount;
            return sizingOf(Analysis(run.builder().publish({}))).conclusion();
        };
        QVERIFY2(conclusionWith(4).startsWith("So far, 4 cores are about right"), qPrintable(conclusionWith(4)));
        QVERIFY(conclusionWith(40).startsWith("A long stage still has tasks waiting"));
    }

    void aRunWithoutTaskEventsIsNotSaidToBeIdle()
    {
        SketchedRun run;
        run.addStage({.taskMs = evenTasks(4, 60'000)});
        run.builder().stage({0}).tasks = {};
        run.builder().stage({0}).totals = MetricValues{};
        const Analysis analysis(run.finish());
        QCOMPARE(analysis.schedule.heldCoreMs, unknown);
        QVERIFY(sizingOf(analysis).conclusion().startsWith("The source lacks the events"));
    }

    void aSingleExecutorIsJoinedByWholeOnes()
    {
        SketchedRun run;
        run.addStage({.taskMs = evenTasks(16, 60'000)});
        QList<int> sizes;
        for (const Prediction& size : sizingOf(Analysis(run.finish())).curve)
            sizes += size.cores;
        QCOMPARE(sizes, QList<int>({1, 2, 3, 4, 8, 16, 32}));
    }

    void tasksThatQueueBesideFreeSlotsGoOnDoingSo()
    {
        SketchedRun run(8);
        run.addStage({.taskMs = evenTasks(24, 1000), .slotCount = 2});
        const Analysis analysis(run.finish());
        QCOMPARE(analysis.simulator.slotLimitOf({0}), 2);
        QCOMPARE(on(analysis, 16).durationMs, 12'000);
        QCOMPARE(analysis.simulator.recoverableMs(Change().liftLocalityWait({0})), 9000);
    }

    void nothingIsPredictedWhereTheReplayMisses()
    {
        SketchedRun run(2);
        run.addStage({.taskMs = evenTasks(24, 1000), .slotCount = 8});
        const Analysis analysis(run.finish());
        QVERIFY(!analysis.simulator.isReliable());
        QCOMPARE(analysis.simulator.recoverableMs(Change().dropStage({0})), unknown);
        const Sizing sizing = sizingOf(analysis);
        QVERIFY(sizing.curve.empty());
        QVERIFY(sizing.summary().contains("predicts nothing"));
    }

    void aSampleOfManyStagesPredictsThemAll()
    {
        SketchedRun run;
        TimeMs nowMs = 0;
        for (int stage = 0; stage < 3000; ++stage)
            nowMs = run.addStage({.submittedMs = nowMs + 10, .taskMs = evenTasks(stage % 3 == 0 ? 16 : 1, 100)});
        QVERIFY(isNear(on(Analysis(run.finish()), 16).durationMs, 3000 * 110, 0.03));
    }

    void aSampleOfManyChangedStagesGivesTheWinOfAll()
    {
        SketchedRun run;
        Change halved;
        std::mt19937 random(1);
        std::int64_t winMs = 0;
        TimeMs nowMs = 0;
        for (int stage = 0; stage < 9000; ++stage) {
            const std::int64_t taskMs = stage == 4000 ? 600'000 : 100 + 2 * static_cast<std::int64_t>(random() % 200);
            nowMs = run.addStage({.submittedMs = nowMs + 10, .taskMs = evenTasks(2, taskMs)});
            halved.scaleTasks({stage}, stage % 3 == 1 ? 0.5 : 1);
            winMs += stage % 3 == 1 ? taskMs / 2 : 0;
        }
        QVERIFY(isNear(Analysis(run.finish()).simulator.recoverableMs(halved), winMs, 0.03));
    }

    void oneFixDoesNotShortenTheWorkThatAnotherAdds()
    {
        SketchedRun run;
        run.addStage({.taskMs = evenTasks(4, 40'000)});
        run.addStage({.submittedMs = 40'000, .taskMs = evenTasks(4, 40'000)});
        const Analysis analysis(run.finish());
        const Change cache = Change().scaleTasks({0}, 1.25).dropStage({1});
        QCOMPARE(analysis.simulator.recoverableMs(cache), 30'000);
        for (Change halved : {Change().scaleTasks({0}, 0.5), Change().setTaskTimes({0}, evenTasks(4, 20'000))})
            QCOMPARE(analysis.simulator.recoverableMs(halved += cache), 20'000 + 30'000);
    }

    void sizingNamesTheCheapestAndTheFastest()
    {
        SketchedRun idle(16);
        idle.addStage({.taskMs = evenTasks(4, 60'000)});
        const Analysis oversized(idle.finish());
        const Sizing tooMany = sizingOf(oversized);
        QCOMPARE(tooMany.cheapest.cores, 4);
        QCOMPARE(tooMany.fastest.cores, 16);
        QCOMPARE(tooMany.conclusion(), "4 cores instead of 16 would be nearly as fast.");
        QCOMPARE(tooMany.details(),
                 "The run would then take 1 min and cost 4 core-minutes. More cores would not make it faster without "
                 "more partitions.");

        SketchedRun busy;
        busy.addStage({.submittedMs = 1000, .taskMs = evenTasks(16, 60'000)});
        const Analysis undersized(busy.finish());
        const Sizing tooFew = sizingOf(undersized, {}, 5);
        QCOMPARE(tooFew.conclusion(), "Up to 16 cores instead of 4 are worth paying for.");
        QVERIFY(tooFew.details().startsWith("The run would then take 1 min 1 s and cost 16 core-minutes."));
        QCOMPARE(tooFew.cheapest.cores, 4);
        QCOMPARE(tooFew.fastest.cores, 16);
        QCOMPARE(tooFew.at(5).durationMs, 241'000);
        QVERIFY(tooFew.at(12).durationMs < tooFew.at(8).durationMs);
        QVERIFY(tooFew.at(12).durationMs > tooFew.at(16).durationMs);
    }

    void realRerunsOnOtherCoresArePredicted()
    {
        const QDir folder(fixturePath("scaling"));
        const QStringList logs = folder.entryList(QDir::Files);
        QVERIFY(logs.size() >= 5);
        for (const QString& seen : logs) {
            const Analysis analysis(loadLog(folder.filePath(seen)));
            for (const QString& other : logs.filter(seen.section('-', 0, -2))) {
                const int cores = other.section('-', -1).section('.', 0, 0).toInt();
                const std::int64_t realMs = loadLog(folder.filePath(other))->span().durationMs();
                QVERIFY2(isNear(on(analysis, cores).durationMs, realMs, 0.1), qPrintable(seen + " to " + other));
            }
        }
    }
};

SKEWSCOPE_SUITE(SimulatorTest)
#include "tst_simulator.moc"
