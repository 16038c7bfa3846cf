#include "model/compare/history/historyreader.h"
#include "model/compare/samejob.h"
#include "model/report/historyreport.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/openedsource.h"
#include "tests/support/suite.h"

#include <QTest>

#include <random>

using namespace skewscope;
using namespace skewscope::test;

class HistoryTest : public QObject {
    Q_OBJECT

    /// One run a day that tells only its duration in seconds. A negative one has failed.
    static std::vector<RunPointer> runsOf(const QList<double>& seconds, const QStringList& names = {"job"})
    {
        std::vector<RunPointer> runs;
        for (qsizetype day = 0; day < seconds.size(); ++day) {
            runs.push_back(
                std::make_shared<RunSummary>(RunSummary{{"app-" + QString::number(day),
                                                         {},
                                                         names[day % names.size()],
                                                         {},
                                                         day * 86'400'000,
                                                         std::llround(std::abs(seconds[day]) * 1000)},
                                                        seconds[day] < 0 ? RunStatus::Failed : RunStatus::Finished}));
        }
        return runs;
    }

    /// Such as "4 9~": a step at run 4, and gradual growth that is clear from run 9. An "r" marks a recovery.
    static QString slowdownsIn(const QList<double>& seconds)
    {
        QStringList found;
        for (const Slowdown& slowdown : trendOf(runsOf(seconds)).slowdowns)
            found += QString::number(slowdown.firstRun) + (slowdown.isGradual ? "~" : "")
                + (slowdown.recoveredRun ? "r" : "");
        return found.join(' ');
    }

    /// Of 200 seeded series, how many give slowdowns that match the pattern.
    static int countSeries(int length, double noise, const std::function<double(int)>& level, const QString& pattern)
    {
        int count = 0;
        for (unsigned seed = 0; seed < 200; ++seed) {
            std::mt19937 random(seed);
            QList<double> seconds;
            for (int day = 0; day < length; ++day)
                seconds += 600 * level(day) * std::lognormal_distribution<>(0, noise)(random);
            count +=
                slowdownsIn(seconds).contains(QRegularExpression(QRegularExpression::anchoredPattern(pattern))) ? 1 : 0;
        }
        return count;
    }

    static History read(const QString& location)
    {
        HistoryReader reader(OpenedSource({.location = location, .isForHistory = true}).waitForEnd().choices);
        reader.readLocalRuns();
        OpenedSource::waitUntil([&] { return !reader.isReading(); });
        return historyOf(reader.runs());
    }

    static History readNights(const QStringList& fixtures, const QString& name = {})
    {
        const LogFolder folder;
        for (int day = 0; day < fixtures.size(); ++day)
            folder.put(QString::number(day),
                       logOfDay(fixtures[day] + ".zstd", day, QString(name).replace('#', QString::number(day))));
        return read(folder.path());
    }

private Q_SLOTS:
    void findsOnlyLastingSlowdowns_data()
    {
        QTest::addColumn<QList<double>>("seconds");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const QList<double>& seconds, const char* expected) {
            QTest::newRow(name) << seconds << expected;
        };
        row("no runs", {}, "");
        row("two runs", {60, 120}, "");
        row("noise", {60, 66, 57, 63, 68, 59, 65}, "");
        row("one slow night", {60, 61, 59, 180, 60, 62, 60}, "");
        row("two slow nights", {60, 61, 59, 180, 170, 62, 60, 61}, "");
        row("a slow last night", {60, 61, 59, 60, 180}, "");
        row("a fast first night", {30, 61, 59, 60, 62}, "");
        row("faster", {90, 91, 89, 60, 62, 61}, "");
        row("under a second", {1, 1, 1, 1.6, 1.6, 1.6}, "");
        row("a step", {60, 61, 59, 62, 90, 93, 88}, "4");
        row("few runs", {60, 61, 95, 93}, "2");
        row("a slow night, then a step", {60, 61, 130, 59, 62, 90, 93, 88}, "5");
        row("a step, then a fast night", {60, 61, 59, 90, 93, 60, 88, 91}, "3");
        row("two steps", {60, 61, 59, 90, 93, 88, 150, 148, 155}, "3 6");
        row("failures do not count", {60, -5, 61, -400, -390, 59, 62}, "");
        row("a failure hides no step", {60, 61, 59, -5, 90, -7, 93, 88}, "4");
        row("fixed, and slow again", {60, 61, 59, 90, 93, 88, 91, 60, 62, 61, 59, 92, 90, 91}, "3r 11");
        row("quiet weekends", {20, 21, 60, 61, 59, 62, 60, 20, 19, 61, 60, 59, 62, 60, 21, 20, 60, 61}, "");
        row("busy weekends", {60, 61, 59, 62, 60, 120, 119, 61, 60, 59, 62, 60, 121, 120}, "");
        row("growth", {60, 66, 73, 80, 88, 97, 106}, "2~");
    }

    void findsOnlyLastingSlowdowns()
    {
        QFETCH(QList<double>, seconds);
        QFETCH(QString, expected);
        QCOMPARE(slowdownsIn(seconds), expected);
    }

    void theLatestFailuresAreTold()
    {
        const auto failuresIn = [](const QList<double>& seconds) {
            return HistoryWords::latestFailuresOf(historyOf(runsOf(seconds)).jobs.at(0));
        };
        QCOMPARE(failuresIn({60, -5, 61}), "");
        QCOMPARE(failuresIn({60, 61, -5}), "The last run failed.");
        QCOMPARE(failuresIn({-5, 60, -5, -6}), "The last 2 runs failed, since 1970-01-03.");
    }

    void noiseIsNoChangeAndHidesNone()
    {
        for (const int length : {8, 30, 120}) {
            const int middle = length / 2;
            const auto steady = [](int) { return 1.0; };
            const auto step = [=](int day) { return day < middle ? 1 : 1.5; };
            const auto growth = [=](int day) { return 1 + 1.0 * day / length; };
            QCOMPARE_GE(countSeries(length, 0.1, steady, ""), 196);
            QCOMPARE_GE(countSeries(length, 0.05, step, QString::number(middle)), 196);
            QCOMPARE_GE(countSeries(length, 0.02, growth, "\\d+~"), 185);
        }
    }

    void aWeeklyPatternIsNoChangeAndHidesNone()
    {
        for (const double weekend : {0.35, 2.0}) {
            const auto weekly = [=](int day) { return day % 7 >= 5 ? weekend : 1; };
            QCOMPARE_GE(countSeries(28, 0.05, weekly, ""), 196);
            for (int first = 14; first < 21; ++first) {
                const auto step = [=](int day) { return weekly(day) * (day < first ? 1 : 1.5); };
                QCOMPARE_GE(countSeries(28, 0.03, step, QString::number(first)), 180);
            }
        }
    }

    void busyHoursAreNoChange()
    {
        std::vector<RunPointer> runs;
        for (int hour = 0; hour < 96; ++hour) {
            const std::int64_t durationMs = (hour % 24 / 12 + 1) * (hour < 77 ? 60'000 : 90'000) + hour % 5 * 500;
            runs.push_back(std::make_shared<RunSummary>(
                RunSummary{{{}, {}, "job", {}, hour * TimeMs{3'600'000}, durationMs}, RunStatus::Finished}));
        }
        const Trend trend = trendOf(runs);
        QCOMPARE(trend.slowdowns.size(), 1);
        QCOMPARE(trend.slowdowns.front().firstRun, 77);
    }

    void namesTheReason_data()
    {
        QTest::addColumn<QString>("usual");
        QTest::addColumn<QString>("slower");
        QTest::addColumn<QString>("reason");
        QTest::addColumn<QString>("words");
        const auto row = [](const char* slower, const char* reason, const char* words) {
            QTest::newRow(slower) << "nights/score.usual"
                                  << "nights/score." + QString(slower) << reason << words;
        };
        row("data", "more data", "visits grew from 800 to 1,800 rows");
        row("skew", "new skew", "Repartition by page_id");
        row("cluster", "the cluster", "from 4 to 2 cores");
        row("settings", "a setting", "spark.sql.shuffle.partitions went from 16 to 2");
        row("unknown", "reason unknown", "Repartition by page_id");
        QTest::newRow("another folder") << "pairs/split-input.after"
                                        << "pairs/split-input.before"
                                        << "new skew"
                                        << "Scan uneven_files";
        QTest::newRow("no AQE") << "pairs/enable-aqe.after"
                                << "pairs/enable-aqe.before"
                                << "a setting"
                                << "adaptive.enabled";
        QTest::newRow("no hint") << "pairs/broadcast.after"
                                 << "pairs/broadcast.before"
                                 << "another plan"
                                 << "sort-merge join";
    }

    void namesTheReason()
    {
        QFETCH(QString, usual);
        QFETCH(QString, slower);
        QFETCH(QString, reason);
        QFETCH(QString, words);
        const History history = readNights({usual, usual, usual, slower, slower});
        QCOMPARE(history.jobs.size(), 1);
        const JobHistory& job = history.jobs.front();
        QCOMPARE(job.trend.slowdowns.size(), 1);
        const Slowdown& slowdown = job.trend.slowdowns.front();
        const QString summary = HistoryWords().summaryOf(job, slowdown);
        QVERIFY2(summary.startsWith("Slower since 2027-01-04: ") && summary.contains(words), qPrintable(summary));
        QCOMPARE(HistoryWords::reasonLabel(slowdown.differences), reason);
        const QString redacted = HistoryWords(Redactor()).summaryOf(job, slowdown);
        QVERIFY2(!redacted.contains("visits") && !redacted.contains("page"), qPrintable(redacted));
    }

    void aLastingCauseShowsThroughNoise()
    {
        const QList<double> seconds{5.8, 7.4, 5.8, 9.4, 12, 8.7, 5.8, 7, 5};
        QCOMPARE(slowdownsIn(seconds), "");
        for (const auto& [name, reason] :
             {std::pair("cluster", SlowdownReason::Cluster), std::pair("data", SlowdownReason::Data)}) {
            const QStringList usual(3, "nights/score.usual");
            std::vector<RunPointer> runs =
                readNights(usual + QStringList(3, QString("nights/score.") + name) + usual).jobs.at(0).runs;
            for (std::size_t day = 0; day < runs.size(); ++day) {
                RunSummary run = *runs[day];
                run.listing.durationMs = std::llround(1000 * seconds[static_cast<qsizetype>(day)]);
                runs[day] = std::make_shared<RunSummary>(std::move(run));
            }
            const Trend trend = trendOf(runs);
            QCOMPARE(trend.slowdowns.size(), 1);
            QCOMPARE(trend.slowdowns.front().firstRun, 3);
            QCOMPARE(trend.slowdowns.front().recoveredRun.value_or(0), 6);
            QCOMPARE(trend.slowdowns.front().differences.reason, reason);
        }
    }

    void tellsGrowthFromASettingThatEndsABroadcast()
    {
        const JobHistory pair = readNights({"pairs/broadcast.after", "pairs/broadcast.before"}).jobs.front();
        const auto summaryWith = [&](std::int64_t laterRows, const QByteArray& laterLimit) {
            // That job makes up its rows, so here it gets a table.
            const auto edited = [](RunSummary run, std::int64_t rows, const QByteArray& limit) {
                for (auto& [shape, work] : run.work) {
                    for (RunSummary::Join& join : work.joins)
                        join.broadcastTable = "pages";
                }
                run.tables["pages"] = {"pages", {0, rows}};
                run.packedSettings += "spark.sql.adaptive.autoBroadcastJoinThreshold" + ('\0' + limit) + '\0';
                return std::make_shared<const RunSummary>(run);
            };
            const RunPointer before = edited(*pair.runs[0], 100, "10m");
            const RunPointer after = edited(*pair.runs[1], laterRows, laterLimit);
            JobHistory job{.runs = {before, after, after}};
            job.trend = trendOf(job.runs);
            return HistoryWords().summaryOf(job, job.trend.slowdowns.at(0));
        };
        QVERIFY(
            summaryWith(300, "10m").contains("). The table pages grew past the broadcast limit, from 100 to 300 rows"));
        QVERIFY(
            summaryWith(100, "-1").contains("Threshold went from 10m to -1. The table pages is no longer broadcast"));
    }

    void datesAndIdsAreNoPartOfAName()
    {
        for (const char* name :
             {"etl", "etl-2027-01-05", "etl_20270105_0300", "etl 2027/01/05 03:00:12", "2027-01-05 etl",
              "etl (05.01.2027)", "etl20270105", "etl-2027-01-05:21", "etl-1798897413", "etl Jan 5, 2027",
              "etl 05-jan-2027", "etl [ds=2027-01-05/hour=03]", "etl-Monday",
              "etl scheduled__2027-01-05T02:00:00+00:00", "etl-3f2a9c1e-77b0-4c1d-9e55-0123456789ab", "etl-9f8e7d6c5b"})
            QCOMPARE(name + (": " + withoutDatesAndIds(name)), name + QString(": etl"));
        QCOMPARE(withoutDatesAndIds("daily_2027-01-05_load"), "daily_load");
        for (const char* name : {"tpcds-q72", "load-s3-v2", "shard-12", "market-7", "defaced_"})
            QCOMPARE(withoutDatesAndIds(name), name);
        QCOMPARE(historyOf(runsOf({9, 9, 9, 9}, {"shard-1", "shard-2"})).jobs.size(), 2);
    }

    void workDecidesWhereNamesDoNot()
    {
        const QStringList nights{"nights/score.usual", "pairs/broadcast.after", "nights/score.data",
                                 "pairs/broadcast.after"};
        for (const char* name : {"pyspark-shell", "night-#"}) {
            const History history = readNights(nights, name);
            QCOMPARE(history.jobs.size(), 2);
            QCOMPARE(history.jobs.front().runs.size(), 2);
        }
        QCOMPARE(readNights(nights, "etl-2027-01-1#").jobs.front().runs.size(), 4);
    }

    void anUnreadableLogIsARowAndACopyIsNone()
    {
        const LogFolder folder;
        const QByteArray log = logOfDay("nights/score.usual.zstd", 0);
        folder.put("a", log);
        folder.put("copy.gz", gzipOf(log));
        folder.put("cut", logOfDay("nights/score.usual.zstd", 1).left(log.size() / 2));
        folder.put("failed", logOfDay("planted/divide-by-zero.zstd", 2, "score"));
        folder.put("app-1.zstd", "<html>Access denied</html>");
        folder.put("local-2", "");
        folder.put("README.md", "Not a log.");
        QStringList rows;
        for (const JobHistory& job : read(folder.path()).jobs) {
            for (const RunPointer& run : job.runs)
                rows += job.name + ' ' + HistoryWords::statusOf(*run).text
                    + (run->wasRead() ? "" : ' ' + run->problem.left(13));
        }
        rows.sort();
        QCOMPARE(rows,
                 (QStringList{"app-1.zstd unreadable It holds HTML", "local-2 unreadable It is empty.", "score failed",
                              "score finished", "score unfinished"}));
    }

    void aLargeFolderLosesNoLog()
    {
        const LogFolder folder;
        const QByteArray log = logOfDay("nights/score.usual.zstd", 0);
        for (int run = 0; run < 40; ++run) {
            const QByteArray name = QByteArray::number(run);
            const QByteArray copy = QByteArray(log).replace("app-0", "app-" + name);
            folder.put(name, run % 10 == 0 ? gzipOf(tarOf({{"log", copy}})) : zstdOf(copy));
        }
        QCOMPARE(read(folder.path()).jobs.at(0).trend.countedRuns, 40);
    }

    void theJobThatWastesMostComesFirst()
    {
        const History history = readNights({"nights/score.usual", "pairs/broadcast.before"});
        QCOMPARE(history.jobs.front().name, "broadcast");
        const RunSummary& run = *history.jobs.back().runs.front();
        QCOMPARE(run.input.records, 800);
        QCOMPARE(run.cores, 4);
        // The log has 800 rows that sleep for 20 ms each.
        QVERIFY(run.taskMs > 16'000 && run.idleCoreMs > 0 && run.idleCoreMs <= 4 * run.listing.durationMs - run.taskMs);
    }
};

SKEWSCOPE_SUITE(HistoryTest)
#include "tst_history.moc"
