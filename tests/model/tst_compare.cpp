#include "model/diagnosis/profile.h"
#include "model/redaction/redactor.h"
#include "model/report/comparisonparts.h"
#include "model/report/comparisonreport.h"
#include "model/report/formats.h"
#include "model/report/verdict.h"
#include "tests/support/fixtures.h"
#include "tests/support/jsonreport.h"
#include "tests/support/logfiles.h"
#include "tests/support/sketchedrun.h"
#include "tests/support/suite.h"
#include "tests/support/syntheticrun.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>

using namespace skewscope;

namespace {

using ProfilePointer = std::shared_ptr<const Profile>;
using Settings = QList<std::pair<const char*, const char*>>;

ProfilePointer fixture(const QString& name)
{
    return makeProfile(test::loadLog(test::fixturePath(name + ".zstd")));
}

ProfilePointer renamed(const QString& name, const QByteArray& applicationName)
{
    QByteArray log = test::fixtureLines(name + ".zstd").join();
    log.replace("\"App Name\":\"", "\"App Name\":\"" + applicationName + "\",\"Was\":\"");
    return makeProfile(*test::LogFolder().load(log));
}

std::shared_ptr<const Comparison> pairNamed(const QString& name)
{
    return compareRuns(fixture("pairs/" + name + ".before"), fixture("pairs/" + name + ".after"));
}

/// A finished run that scans the same number of records this many times.
ProfilePointer scanRun(int tasks, std::int64_t records, int scans = 1, std::int64_t taskMs = 2000)
{
    test::SyntheticRun run;
    for (int scan = 0; scan < scans; ++scan)
        run.builder()
            .stage(run.addStage({.tasks = tasks, .typicalMs = taskMs}))
            .totals.set(Metric::InputRecords, records);
    run.builder().info().completed = true;
    return makeProfile(run.publish());
}

ProfilePointer runWith(const Settings& settings)
{
    test::SyntheticRun run;
    for (const auto& [key, value] : settings)
        run.builder().setSetting(key, value);
    return makeProfile(run.publish());
}

QStringList changedKeys(const Comparison& comparison)
{
    QStringList keys;
    for (const SettingChange& change : comparison.settings)
        keys += textsOf(comparison, change).key;
    return keys;
}

} // namespace

class Compare : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aRunDoesNotDifferFromItself_data()
    {
        QTest::addColumn<QString>("name");
        for (const char* name :
             {"troubled", "spark2", "planted/looped-join", "planted/streaming-join", "planted/divide-by-zero"})
            QTest::newRow(name) << name;
    }

    void aRunDoesNotDifferFromItself()
    {
        QFETCH(QString, name);
        const auto comparison = compareRuns(fixture(name), fixture(name));
        QCOMPARE(comparison->stages.size(), comparison->before->stages.size());
        for (const StagePair& pair : comparison->stages)
            QVERIFY(pair.match == Match::Same && pair.before->stage->key == pair.after->stage->key);
        QVERIFY(comparison->resolved.empty() && comparison->unverified.empty() && comparison->settings.empty());
        QVERIFY(!comparison->newSeverity());
    }

    void confirmsAFixAndCatchesItsUndoing_data()
    {
        QTest::addColumn<QString>("name");
        for (const char* name : {"broadcast", "split-nulls", "enable-aqe", "split-input", "fix-failure"})
            QTest::newRow(name) << name;
    }

    void confirmsAFixAndCatchesItsUndoing()
    {
        QFETCH(QString, name);
        const auto fixed = pairNamed(name);
        QCOMPARE(fixed->resolved, std::vector{&fixed->before->findings.front()});
        QVERIFY(!fixed->newSeverity());
        QVERIFY2(verdictOf(*fixed).text.contains("is resolved"), qPrintable(verdictOf(*fixed).text));
        QCOMPARE(verdictOf(*fixed).mood, doc::Mood::Good);
        for (const StagePair& pair : fixed->stages) {
            if (pair.before && pair.after && pair.before->label->title == "Range")
                QCOMPARE(pair.before->stage->numTasks, pair.after->stage->numTasks);
        }
        QVERIFY(notablePairs(*fixed).front()->after);

        const auto undone = compareRuns(fixed->after, fixed->before);
        QCOMPARE(undone->introduced, fixed->resolved);
        QVERIFY(undone->resolved.empty());
        QCOMPARE(compareRuns(*fixed->before, *fixed->after, Redactor())->resolved.size(), 1U);
    }

    void accountsForTheStagesThatABroadcastRemoved()
    {
        const auto comparison = pairNamed("broadcast");
        const StagePair* join = comparison->pairOf(comparison->before->findStage(comparison->resolved.front()->stage));
        QCOMPARE(join->match, Match::Broadcast);
        QCOMPARE(std::ranges::find(comparison->stages, Match::Removed, &StagePair::match)->alsoIn, join->after);
        QCOMPARE(comparison->inputGrowth, 1.0);
        QCOMPARE(std::ranges::count_if(comparison->stages, &StagePair::before), std::ssize(comparison->before->stages));
        QCOMPARE(std::ranges::count_if(comparison->stages, &StagePair::after), std::ssize(comparison->after->stages));
    }

    void aRunThatStopsEarlyResolvesNothing()
    {
        QByteArrayList lines = test::fixtureLines("pairs/broadcast.before.zstd");
        lines.erase(std::ranges::find_if(lines, [](const QByteArray& line) { return line.contains("StageCompleted"); }),
                    lines.end());
        const auto comparison =
            compareRuns(fixture("pairs/broadcast.before"), makeProfile(*test::LogFolder().load(lines.join())));
        QVERIFY(comparison->resolved.empty());
        QCOMPARE(comparison->unverified.size(), 1U);
        QVERIFY(verdictOf(*comparison).text.startsWith("The later run had not finished"));
    }

    void droppedTaskEndsResolveNothing()
    {
        QByteArrayList lines = test::fixtureLines("pairs/broadcast.before.zstd");
        lines.removeIf([](const QByteArray& line) { return line.contains("SparkListenerTaskEnd"); });
        const auto comparison =
            compareRuns(fixture("pairs/broadcast.before"), makeProfile(*test::LogFolder().load(lines.join())));
        QVERIFY(comparison->resolved.empty());
        QCOMPARE(comparison->unverified.size(), 1U);
        QCOMPARE(comparison->workAfter.totals[Metric::InputBytes], unknown);
    }

    void anotherJobResolvesNothing()
    {
        const auto comparison = compareRuns(fixture("pairs/split-nulls.before"), fixture("troubled"));
        QVERIFY(comparison->resolved.empty() && comparison->spikes.empty());
        QVERIFY(!comparison->unverified.empty());
        QVERIFY(verdictOf(*comparison).text.startsWith("These look like two different jobs"));
    }

    void aNameDoesNotMakeTwoJobsOne_data()
    {
        QTest::addColumn<QString>("other");
        for (const char* name : {"planted/rdd-join-none", "planted/sort-decimal", "planted/flaky-service", "spark2"})
            QTest::newRow(name) << name;
    }

    void aNameDoesNotMakeTwoJobsOne()
    {
        QFETCH(QString, other);
        const auto before = renamed("pairs/split-nulls.before", "Spark shell");
        for (const ProfilePointer& after : {renamed(other, "Spark shell"), fixture(other)}) {
            QVERIFY(!compareRuns(before, after)->isSameJob && !compareRuns(after, before)->isSameJob);
            QVERIFY(compareRuns(*before, *after, Redactor())->resolved.empty());
        }
    }

    void aChosenNameAndItsInputOutweighARewrite()
    {
        const auto areOne = [](const QByteArray& name) {
            return compareRuns(renamed("pairs/split-nulls.before", name), renamed("planted/sort-spills", name))
                ->isSameJob;
        };
        QVERIFY(areOne("nightly"));
        QVERIFY(!areOne("Databricks Shell"));
    }

    void aDateIsNoPartOfANameButANumberMayBe()
    {
        const auto areOne = [](const QByteArray& first, const QByteArray& second) {
            return compareRuns(renamed("pairs/split-nulls.before", first), renamed("planted/sort-spills", second))
                ->isSameJob;
        };
        QVERIFY(areOne("etl-2027-01-05", "etl-2027-01-06"));
        QVERIFY(!areOne("tpcds-q1", "tpcds-q2"));
    }

    void aRenamedJobIsKnownByItsWork()
    {
        QCOMPARE(
            compareRuns(fixture("pairs/broadcast.before"), renamed("pairs/broadcast.after", "fixed"))->resolved.size(),
            1U);
    }

    void aWarningThatGrewWithItsInputIsNotNew()
    {
        const auto runOf = [](std::int64_t size, std::int64_t recoverableMs, Severity severity) {
            auto profile = std::make_shared<Profile>(*scanRun(100, size * 1'000'000, 1, size * 2000));
            profile->findings = {{.cause = {"hot-key"},
                                  .severity = severity,
                                  .stage = profile->stages.front()->stage->key,
                                  .recoverableMs = recoverableMs}};
            return profile;
        };
        const auto before = runOf(1, 10'000, Severity::Warning);
        QVERIFY(!compareRuns(before, runOf(4, 40'000, Severity::Critical))->newSeverity());
        QCOMPARE(compareRuns(before, runOf(1, 40'000, Severity::Critical))->newSeverity(), Severity::Critical);
    }

    void findsASpikeInAScan()
    {
        const auto comparison = compareRuns(scanRun(100, 1'000'000), scanRun(1000, 1'000'000));
        QCOMPARE(comparison->newSeverity(), Severity::Warning);
        const QJsonValue spike = QJsonDocument::fromJson(jsonReport(*comparison))["introduced"][0];
        QCOMPARE(spike["cause"], "task-count-spike");
        QCOMPARE(spike["stageId"], 0);
        QCOMPARE(spike["tasksAfter"], 1000);
    }

    void readingATableAgainIsASpikeAndNoGrowth()
    {
        const auto comparison = compareRuns(scanRun(100, 1'000'000), scanRun(100, 1'000'000, 5));
        QCOMPARE(comparison->spikes.size(), 1U);
        QVERIFY(!comparison->spikes.front().stage);
        QCOMPARE(comparison->inputGrowth, 1.0);
    }

    void aReportListsTheRepeatsOfAStageOnce()
    {
        const QString report = toPlainText(comparisonReport(*compareRuns(scanRun(100, 1000), scanRun(100, 1000, 5))));
        QVERIFY2(report.contains("and 3 like it") && report.contains("– → 400"), qPrintable(report));
    }

    void moreInputIsNoSpike()
    {
        const auto comparison = compareRuns(scanRun(100, 1'000'000), scanRun(500, 5'000'000));
        QVERIFY(!comparison->newSeverity());
        QVERIFY(verdictOf(*comparison)
                    .text.endsWith("because the input grew to 5× its size, not because the job got worse."));
    }

    void aLittleMoreInputIsNoExcuse()
    {
        const auto comparison = compareRuns(scanRun(100, 1'000'000), scanRun(100, 1'300'000, 1, 8000));
        QVERIFY(verdictOf(*comparison).text.endsWith("the input grew by 30%, which does not explain it."));
    }

    void moreTasksInLessTimeAreNoSpike()
    {
        QVERIFY(compareRuns(scanRun(100, 1'000'000), scanRun(1000, 1'000'000, 1, 100))->spikes.empty());
    }

    void listsTheSettingsThatChangedButNoIds()
    {
        const auto before = runWith({{"spark.app.id", "app-1"},
                                     {"spark.driver.port", "4001"},
                                     {"spark.app.startTime", "1"},
                                     {"spark.local.dir", "/tmp/spark-0b1c2d3e-0000-4000-8000-123456789abc"},
                                     {"spark.db.password", "one"},
                                     {"spark.network.timeout", "60s"},
                                     {"spark.sql.autoBroadcastJoinThreshold", "10485760000000000"},
                                     {"spark.speculation", "true"}});
        const auto after = runWith({{"spark.app.id", "app-2"},
                                    {"spark.driver.port", "4002"},
                                    {"spark.app.startTime", "2"},
                                    {"spark.local.dir", "/tmp/spark-ffffffff-0000-4000-8000-123456789abc"},
                                    {"spark.db.password", "two"},
                                    {"spark.network.timeout", "90s"},
                                    {"spark.sql.autoBroadcastJoinThreshold", "20485760000000000"},
                                    {"spark.executor.memory", "8g"}});
        const QStringList expected{"spark.executor.memory", "spark.network.timeout", "spark.speculation",
                                   "spark.sql.autoBroadcastJoinThreshold"};
        QCOMPARE(changedKeys(*compareRuns(before, after)), expected);
        QCOMPARE(changedKeys(*compareRuns(*before, *after, Redactor())), expected);
        QVERIFY(compareRuns(before, runWith({}))->settings.empty());
    }

    void seesSettingsThatWereChangedAtRunTime()
    {
        QVERIFY(changedKeys(*pairNamed("enable-aqe")).contains("spark.sql.adaptive.enabled"));
    }

    void findsNothingNewBeyondTheEndOfTheEarlierLog()
    {
        const auto runOf = [](bool isWhole) {
            test::SketchedRun run;
            const TimeMs endMs = run.addStage({.taskMs = test::evenTasks(8, 60'000), .rddNames = {"orders"}});
            if (!isWhole) {
                run.builder().stage({0}).status = StageStatus::Active;
                return makeProfile(run.builder().publish({}));
            }
            run.addStage({.submittedMs = endMs, .taskMs = {60'000}, .rddNames = {"totals"}});
            return makeProfile(run.finish());
        };
        const auto comparison = compareRuns(runOf(false), runOf(true));
        QVERIFY(comparison->after->leadFinding() && !comparison->newSeverity());
        QCOMPARE(verdictOf(*comparison).text,
                 "The earlier run had not finished after 2 min, and the later one took 3 min.");
    }

    void countsDriverTimeThatAFixRemoved()
    {
        const auto runOf = [](TimeMs pauseMs) {
            test::SketchedRun run;
            const TimeMs endMs = run.addStage({.submittedMs = 25'000, .taskMs = test::evenTasks(4, 10'000)});
            run.addStage({.submittedMs = endMs + pauseMs, .taskMs = test::evenTasks(4, 10'000)});
            return makeProfile(run.finish());
        };
        const QString verdict = verdictOf(*compareRuns(runOf(45'000), runOf(0))).text;
        QVERIFY2(verdict.startsWith("The run took 50% less time"), qPrintable(verdict));
    }

    void wordsAChange()
    {
        QCOMPARE(growthText(100, 55).text, "−45%");
        QCOMPARE(growthText(100, 112).text, "+12%");
        QCOMPARE(growthText(100, 310).text, "3.1×");
        QCOMPARE(growthText(100'000, 1).text, "−99%");
        QCOMPARE(growthText(0, 0).text, "same");
        QCOMPARE(growthText(5, 0).text, "gone");
        QCOMPARE(growthText(unknown, 5).text, "");
        QCOMPARE(changeOfTime(600, 900).mood, doc::Mood::Muted);
    }
};

SKEWSCOPE_SUITE(Compare)
#include "tst_compare.moc"
