#include "model/analysis/account.h"
#include "model/analysis/analysis.h"
#include "model/compare/accountchanges.h"
#include "model/compare/comparison.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/plan/callsite.h"
#include "tests/support/fixtures.h"
#include "tests/support/sketchedrun.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QTest>

#include <random>

using namespace skewscope;
using namespace skewscope::test;

class AccountTest : public QObject {
    Q_OBJECT

    /// "start-up 2000, planning 500"
    static QString gapsInWords(const Analysis& analysis)
    {
        QStringList words;
        for (const Gap& gap : analysis.schedule.gaps)
            words += gapKindName(gap.kind) + (' ' + QString::number(gap.span.durationMs()));
        return words.join(", ");
    }

private Q_SLOTS:
    void everyGroupingAddsUpToTheRun()
    {
        const QDir folder(fixturePath("planted"));
        QStringList logs{fixturePath("troubled.zstd"), fixturePath("spark2.zstd")};
        for (const QString& name : folder.entryList(QDir::Files))
            logs += folder.filePath(name);
        for (const QString& log : logs) {
            const Analysis analysis(loadLog(log));
            for (const AccountGrouping grouping : allAccountGroupings) {
                const TimeAccount account = timeAccount(analysis, grouping);
                std::int64_t sumMs = 0;
                std::size_t stageCount = 0;
                for (const AccountRow& row : account.rows) {
                    QVERIFY2(!row.title.isEmpty() && row.wallMs <= totalMs(row.spans) + row.count, qPrintable(log));
                    stageCount += row.stages.size();
                }
                for (const AccountRow& row : account.shortened(3))
                    sumMs += row.wallMs;
                QCOMPARE(sumMs, analysis.application->span().durationMs());
                QCOMPARE(stageCount, analysis.stages.size());
            }
        }
    }

    void eachMomentIsDividedAmongItsTasks()
    {
        std::mt19937 random(5);
        for (const int mostTasks : {3, 10, 400}) {
            SketchedRun run(64);
            for (int stage = 0; stage < 4; ++stage) {
                std::vector<std::int64_t> timesMs(1 + random() % mostTasks);
                std::ranges::generate(timesMs, [&] { return 1 + random() % 300; });
                run.addStage({.submittedMs = static_cast<TimeMs>(random() % 500), .taskMs = timesMs});
            }
            const Analysis analysis(run.finish());
            std::vector<std::array<int, 4>> running(analysis.schedule.span.durationMs());
            for (const auto& stage : analysis.application->stages) {
                for (Row row = 0; row < stage->tasks.size(); ++row) {
                    for (TimeMs ms = stage->tasks.launchMs[row]; ms < stage->tasks.endMs(row, 0); ++ms)
                        ++running[ms - SketchedRun::startMs][stage->key.id];
                }
            }
            for (int stage = 0; stage < 4; ++stage) {
                double shareMs = 0;
                for (const auto& tasks : running)
                    shareMs += tasks[stage] / std::max(1.0, 0.0 + tasks[0] + tasks[1] + tasks[2] + tasks[3]);
                QVERIFY(std::abs(static_cast<double>(analysis.schedule.stages[stage].wallMs) - shareMs) <= 1);
            }
        }
    }

    void gapsAreNamedByTheirPlaceInTheQuery()
    {
        SketchedRun run;
        Query& query = run.addQuery(0, {2000, 90'000}, {"Execute InsertIntoHiveTable `shop`.`orders`, false"});
        query.plan.metrics = {
            {7, run.builder().intern("number of written files", TextKind::Label), PlanMetricType::Sum}};
        query.plan.nodes.edit()[0].metricCount = 1;
        query.driverUpdates = {{7, 1800}, {7, 72}};
        run.addStage({.submittedMs = 2500, .taskMs = {7500}, .queryId = 0});
        run.addStage({.submittedMs = 95'000, .taskMs = {1000}});
        const Analysis analysis(run.finish());
        QCOMPARE(gapsInWords(analysis), "start-up 2000, planning 500, commit 80000, between-jobs 5000");

        const TimeAccount account = timeAccount(analysis, AccountGrouping::Line);
        QCOMPARE(account.rows[0].title, "Driver: committing 1,872 files to orders");
        QCOMPARE(account.rows[0].subtitle, "After stage 0");
        QCOMPARE(account.rows[1].title, "sketch.py:1 save");
        QCOMPARE(account.rows[1].wallMs, 8000);
        QCOMPARE(*account.rows[1].busyShare(), 7500.0 / (4 * 8000));
    }

    void gapsOutsideQueriesAreNamedByTheirNeighbours()
    {
        const auto gapsAround = [](std::int64_t resultBytes, const std::string& project, TimeMs pauseMs) {
            SketchedRun run;
            run.addStage(
                {.taskMs = {1000}, .adjust = [&](MetricValues& task) { task[Metric::ResultSize] = resultBytes; }});
            run.addQuery(0, {1000 + pauseMs, 2000 + pauseMs}, {project});
            run.addStage({.submittedMs = 1000 + pauseMs, .taskMs = {1000}, .queryId = 0});
            return gapsInWords(Analysis(run.finish()));
        };
        const std::string wide = "Project [(a#1 + 1) AS b#2, ... 299 more fields]";
        QCOMPARE(gapsAround(2000, "Project [a#1]", 20'000), "between-jobs 20000");
        QCOMPARE(gapsAround(200'000'000, "Project [a#1]", 20'000), "collect 20000");
        QCOMPARE(gapsAround(2000, wide, 20'000), "planning 20000");
        QCOMPARE(gapsAround(2000, wide, 3'600'000), "between-jobs 3600000");
        QCOMPARE(gapsAround(2000, "Project [a#1, ... 299 more fields]", 20'000), "between-jobs 20000");
    }

    void aLongWaitForTheFirstJobIsNoStartUp()
    {
        const auto firstJobAt = [](TimeMs submittedMs) {
            SketchedRun run;
            run.builder().info().name = run.builder().intern("Spark shell", TextKind::Name);
            run.addStage({.submittedMs = submittedMs, .taskMs = {1000}});
            return makeProfile(run.finish());
        };
        QCOMPARE(gapsInWords(*firstJobAt(25'000)->analysis), "start-up 25000");
        QCOMPARE(explainApplication(*firstJobAt(25'000)).steps.front().answer, "In the start");
        QCOMPARE(gapsInWords(*firstJobAt(45'000)->analysis), "start-up 5000, between-jobs 40000");
        QCOMPARE(explainApplication(*firstJobAt(45'000)).steps.front().answer, "On the driver");
    }

    void rowsTellTheirCoresWhereThoseVary()
    {
        const auto accountWith = [](TimeMs removedMs) {
            SketchedRun run;
            run.addExecutor(12, 0, removedMs);
            run.addStage({.taskMs = evenTasks(4, 60'000)});
            run.addStage({.submittedMs = 60'000, .taskMs = evenTasks(4, 30'000)});
            return timeAccount(Analysis(run.finish()), AccountGrouping::Line);
        };
        const TimeAccount shrunk = accountWith(60'000);
        QCOMPARE(shrunk.varyingCoresOf(shrunk.rows[0]), 16);
        QCOMPARE(shrunk.varyingCoresOf(shrunk.rows[1]), 4);
        const TimeAccount fixed = accountWith(unknown);
        QCOMPARE(fixed.varyingCoresOf(fixed.rows[1]), unknown);
    }

    void aDescriptionLosesSparksLineBreaks()
    {
        SketchedRun run;
        Query& query = run.addQuery(0, {0, 1000});
        query.description = run.builder().intern("Listing 40 paths:<br/>file:/a", TextKind::Name);
        run.addStage({.taskMs = {1000}, .queryId = 0});
        QCOMPARE(timeAccount(Analysis(run.finish()), AccountGrouping::Query).rows[0].subtitle,
                 "Listing 40 paths: file:/a · stage 0");
    }

    void aWaitForExecutorsIsNoDriverTime()
    {
        const Analysis analysis(loadLog(fixturePath("planted/late-executors.zstd")));
        QVERIFY(timeAccount(analysis, AccountGrouping::Stage).rows.front().gap == GapKind::WaitingForExecutors);

        const auto profile = makeProfile(analysis.application);
        QVERIFY(findingOfGaps(*profile, profile->account.rows.front()) == 0U);
        for (const AccountRow& row : profile->account.rows)
            QCOMPARE(std::ranges::count(tagsOf(*profile, row), QString("no executors"), &Tag::label),
                     row.gap == GapKind::WaitingForExecutors ? 1 : 0);
    }

    void timeOffTheCpuIsNoCompute()
    {
        SketchedRun run;
        const auto mostlyWaits = [](MetricValues& task) { task[Metric::CpuTime] = 100 * nsPerMs; };
        run.addStage({.taskMs = {9000}, .adjust = mostlyWaits});
        run.addStage({.submittedMs = 9000, .taskMs = {5000}, .rddNames = {"PythonRDD"}, .adjust = mostlyWaits});
        const TimeAccount account = timeAccount(Analysis(run.finish()), AccountGrouping::Line);
        QCOMPARE(account.rows[0].taskTime[Phase::Compute], 100);
        QCOMPARE(account.rows[0].taskTime[Phase::Waiting], 8900);
        QCOMPARE(phaseLabel(Phase::Waiting, account.rows[0].taskTime), "waiting");
        QCOMPARE(phaseLabel(Phase::Waiting, account.rows[1].taskTime), "Python or waiting");
    }

    void aComparisonShowsWhichRowsGrew()
    {
        const auto runWithPause = [](TimeMs pauseMs) {
            SketchedRun run;
            run.addStage({.taskMs = {4000}});
            return makeProfile(run.finish(4000 + pauseMs));
        };
        const auto changes = accountChanges(*compareRuns(runWithPause(1000), runWithPause(9000)));
        QCOMPARE(changes.size(), 2);
        QCOMPARE(changes[0].title, "Driver: working or idle outside any job");
        QCOMPARE(changes[0].afterMs - changes[0].beforeMs, 8000);
        QCOMPARE(changes[1].afterMs, changes[1].beforeMs);
    }

    void theLinesOfALibraryAreOneRow()
    {
        SketchedRun run;
        ApplicationBuilder& builder = run.builder();
        for (int id = 0; id < 2; ++id) {
            const std::string place = "RandomForest.scala:" + std::to_string(100 + id);
            run.addStage({.submittedMs = TimeMs{id} * 5000, .taskMs = {5000}});
            builder.stage({id}).name = builder.intern("collect at " + place, TextKind::Name);
            builder.stage({id}).details = builder.intern("org.apache.spark.rdd.RDD.collect(RDD.scala:1)\n"
                                                         "org.apache.spark.ml.tree.RandomForest$.run("
                                                             + place + ')',
                                                         TextKind::Name);
        }
        run.addStage({.submittedMs = 10'000, .taskMs = {2000}});
        run.addStage({.submittedMs = 12'000, .taskMs = {1000}});
        const TimeAccount account = timeAccount(Analysis(run.finish()), AccountGrouping::Line);
        QCOMPARE(account.rows.size(), 3);
        QCOMPARE(account.rows[0].title, "RandomForest.scala");
        QCOMPARE(account.rows[0].wallMs, 10'000);
        QCOMPARE(account.rows[1].title, "sketch.py:3 save");
    }

    void listingFilesAndReadingTheirSchemaAreTwoRows()
    {
        SketchedRun run;
        ApplicationBuilder& builder = run.builder();
        for (int id = 0; id < 2; ++id) {
            run.addStage({.submittedMs = TimeMs{id} * 5000, .taskMs = {5000}, .rddNames = {"ParallelCollectionRDD"}});
            builder.stage({id}).name = builder.intern("parquet at NativeMethodAccessorImpl.java:0", TextKind::Name);
        }
        builder.job(0).description = builder.intern("Listing leaf files and directories", TextKind::Name);
        const Analysis analysis(run.finish());
        for (const AccountGrouping grouping : {AccountGrouping::Line, AccountGrouping::Stage})
            QCOMPARE(timeAccount(analysis, grouping).rows.size(), 2);
    }

    void theLineIsTheUsersOwn()
    {
        const auto lineOf = [](std::string_view shortForm, const std::string& stack) {
            const CallSite site = callSiteOf(shortForm, stack);
            return site.place + ' ' + site.action;
        };
        const std::string library = "org.apache.spark.rdd.RDD.treeAggregate(RDD.scala:1196)\n"
                                    "org.apache.spark.mllib.feature.IDF.fit(IDF.scala:55)\n"
                                    "org.apache.spark.ml.Pipeline.fit(Pipeline.scala:133)";
        QCOMPARE(lineOf("treeAggregate at IDF.scala:55", library + "\nshop.Rank$.main(Rank.scala:31)"),
                 "Rank.scala:31 fit");
        QCOMPARE(lineOf("treeAggregate at IDF.scala:55", library), "IDF.scala:55 treeAggregate");
        QCOMPARE(lineOf("collect at /jobs/rank.py:9", library + "\nshop.Gateway.call(Gateway.java:5)"),
                 "rank.py:9 collect");
        QCOMPARE(lineOf("save at NativeMethodAccessorImpl.java:0", ""), " save");
    }
};

SKEWSCOPE_SUITE(AccountTest)
#include "tst_account.moc"
