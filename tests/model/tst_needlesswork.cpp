#include "model/analysis/volume.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/plan/fingerprint.h"
#include "model/plan/lineage.h"
#include "model/redaction/redactor.h"
#include "model/report/textreport.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/sketchedrun.h"
#include "tests/support/suite.h"

#include <QTest>

#include <random>

using namespace skewscope;
using namespace skewscope::test;

namespace {

using Operators = std::vector<std::string>;

/// Queries of one stage each, one after the other, in which eight tasks on four slots read a million rows each.
class QueryRun {
public:
    struct Options {
        std::int64_t taskMs = 10'000;
        std::int64_t scanMs = 800; ///< over all tasks
        std::int64_t fileBytes = 800'000'000;
        std::int64_t fileCount = 8;
        std::int64_t batchId = unknown;
        std::int64_t writtenBytes = 0;
        std::int64_t listingMs = 0; ///< of a job before the query
        std::size_t taskCount = 8;
    };

    /// The last operator is the scan.
    QueryRun& add(const Operators& operators, const Options& options)
    {
        ApplicationBuilder& builder = m_run.builder();
        if (options.listingMs > 0) {
            m_nowMs = m_run.addStage({.submittedMs = m_nowMs + 20, .taskMs = {options.listingMs}});
            builder.job(m_count++).description = builder.intern("Listing leaf files and directories", TextKind::Name);
        }
        const TimeMs startMs = m_nowMs + 20;
        const auto writes = [&](MetricValues& task) {
            // Each of many tasks has only a few rows.
            if (options.taskCount > 8)
                task[Metric::InputRecords] = task[Metric::InputBytes] = task[Metric::OutputRecords] = 100;
        };
        m_nowMs = m_run.addStage({.submittedMs = startMs + 100,
                                  .taskMs = evenTasks(options.taskCount, options.taskMs),
                                  .queryId = m_count,
                                  .adjust = writes});
        Plan& plan = m_run.addQuery(m_count, {startMs, m_nowMs}, operators).plan;
        const std::string& scan = operators.back();
        plan.nodes.edit().back().name = builder.intern(scan.substr(0, scan.find('[')), TextKind::Plan);
        for (const auto& [name, value] : {std::pair{"scan time", options.scanMs},
                                          {"size of files read", options.fileBytes},
                                          {"number of files read", options.fileCount}}) {
            const std::int64_t id = 10 * m_count + plan.nodes.edit().back().metricCount++;
            plan.metrics.push_back({id, builder.intern(name, TextKind::Label)});
            builder.stage({m_count}).accumulables.push_back({id, value});
        }
        builder.stage({m_count}).totals.set(Metric::OutputBytes, options.writtenBytes);
        builder.job(m_count++).streamingBatchId = options.batchId;
        return *this;
    }
    QueryRun& add(const Operators& operators) { return add(operators, {}); }

    ApplicationBuilder& builder() { return m_run.builder(); }
    std::shared_ptr<const Profile> profile() { return makeProfile(m_run.finish()); }

private:
    SketchedRun m_run;
    TimeMs m_nowMs = 0;
    int m_count = 0;
};

std::string scanOf(const std::string& format, const std::string& partitionFilter = {},
                   const std::string& table = "parcels")
{
    return "Scan " + format + " [label#1,depot#2] Location: InMemoryFileIndex(1 paths)[file:/data/" + table
        + "], PartitionFilters: [" + partitionFilter + ']';
}

const std::string parcels = scanOf("parquet");
const std::string digest = "Project [sha2(label#1, 512) AS digest#3]";

} // namespace

/// The rules about repeats, loops, caches, schemas and small files.
class NeedlessWorkTest : public QObject {
    Q_OBJECT

    static QString fixtureOf(const QString& run) { return "needless/" + run + ".zstd"; }
    static std::shared_ptr<const Profile> profileOf(const QString& run)
    {
        return makeProfile(loadLog(fixturePath(fixtureOf(run))));
    }

    static std::shared_ptr<const Profile> editedProfileOf(const QString& run, const QByteArray& from,
                                                          const QByteArray& to)
    {
        return makeProfile(*LogFolder().load(fixtureLines(fixtureOf(run)).join().replace(from, to)));
    }

    static QStringList causesOf(const Profile& profile)
    {
        static const QStringList own{"repeated-work",    "cache-overflow", "query-loop",
                                     "schema-inference", "small-files",    "small-files-written"};
        QStringList causes;
        for (const Finding& finding : profile.findings) {
            if (own.contains(finding.cause.name))
                causes += finding.cause.name;
        }
        return causes;
    }

    static const Finding& findingOf(const Profile& profile, const QString& cause)
    {
        const auto found =
            std::ranges::find_if(profile.findings, [&](const Finding& each) { return cause == each.cause.name; });
        if (found == profile.findings.end())
            qFatal("No finding of %s", qPrintable(cause));
        return *found;
    }

    static QString wordsOf(const Explanation& explanation)
    {
        QStringList words{explanation.headline, explanation.win};
        for (const FlowStep& step : explanation.steps)
            words += stepText(step);
        for (const Fix& fix : explanation.fixes)
            words += {fix.name, fix.title, fix.advice, fix.pyspark, fix.scala, fix.sql};
        return (words + explanation.notes).join(' ').simplified();
    }

private Q_SLOTS:
    void namesThePlantedCause_data()
    {
        QTest::addColumn<QString>("cause");
        QTest::addColumn<QStringList>("phrases");
        const auto row = [](const char* run, const QString& cause, const QStringList& phrases) {
            QTest::newRow(run) << cause << phrases;
        };
        row("four-reports", "repeated-work", {"from parcels 4 times", "Wins about", "CACHE TABLE parcels_result"});
        row("split-and-unite", "repeated-work", {"4 times, in stage 0", "branch of a union", "slowly"});
        row("joined-again", "repeated-work", {"4 times", "shuffles that feed it"});
        row("dropped-cache", "repeated-work", {"3 times", "Move the call of unpersist"});
        row("sorted-scores", "repeated-work", {"twice", "A sort computes its input twice"});
        row("parsed-again", "repeated-work", {"probably", "4 times", "Wins up to", "RDD[T]"});
        row("overflowing", "cache-overflow", {"cache of parcels", "cache-on-disk", "add-memory", "CACHE TABLE"});
        row("overflowing-rdd", "cache-overflow", {"4 of its 8 partitions", "About 38.2 MiB", "RDD[T]"});
        row("each-depot", "query-loop",
            {"24 queries on parcels", "value of depot", "WHERE (weight < 25) GROUP BY depot"});
        row("each-column", "query-loop", {"24 queries on survey, one for each column"});
        row("each-key", "query-loop", {"24 jobs", "Wins up to"});
        row("inferred-json", "schema-inference", {"JSON from scans", "depot bigint", "only the columns"});
        row("inferred-csv", "schema-inference", {"CSV from deliveries", "CAST(depot AS int)", "header 'true'"});
        row("tiny-files", "small-files", {"3,000 small files of readings", "compact-files"});
        row("tiny-files-written", "small-files-written",
            {"480 small files to export", "20 tasks wrote into 24 folders", "REBALANCE(depot)"});
        for (const char* sound : {"each-region", "three-scores", "descent", "rdd-descent", "fitting-cache"})
            row(sound, {}, {});
    }
    void namesThePlantedCause()
    {
        QFETCH(const QString, cause);
        QFETCH(const QStringList, phrases);
        const auto profile = profileOf(QTest::currentDataTag());
        QCOMPARE(causesOf(*profile).join(", "), cause);
        if (cause.isEmpty())
            return;
        const QString words = wordsOf(explainFinding(*profile, findingOf(*profile, cause)));
        for (const QString& phrase : phrases)
            QVERIFY2(words.contains(phrase), qPrintable(phrase + " is not in: " + words));

        const auto redacted = Redactor().redact(*profile);
        QCOMPARE(causesOf(*redacted).join(", "), cause);
        for (const char* name : {"parcels", "readings", "deliveries", "needless_work"})
            QVERIFY2(!textReport(*redacted).contains(name), name);
    }

    void waitingForSmallFilesIsOneFinding()
    {
        const auto profile = profileOf("tiny-files-written");
        QCOMPARE(profile->findings.front().cause.name, "small-files-written");
        QCOMPARE(profile->findingsOf(profile->findings.front().stage).size(), 1U);
    }

    void aLossOfManyQueriesOpensOnTheRun()
    {
        QCOMPARE(profileOf("four-reports")->firstPage(), Level::Run);
        QCOMPARE(profileOf("tiny-files-written")->firstPage(), Level::Query);
    }

    void marksTheOperator_data()
    {
        QTest::addColumn<QString>("cause");
        QTest::addColumn<QString>("name");
        QTest::newRow("four-reports") << "repeated-work"
                                      << "Project";
        QTest::newRow("each-depot") << "query-loop"
                                    << "Filter";
        QTest::newRow("tiny-files") << "small-files"
                                    << "Scan json";
        QTest::newRow("tiny-files-written") << "small-files-written"
                                            << "Execute InsertIntoHadoopFsRelationCommand";
    }
    void marksTheOperator()
    {
        QFETCH(const QString, cause);
        QFETCH(const QString, name);
        const auto profile = profileOf(QTest::currentDataTag());
        const Finding& finding = findingOf(*profile, cause);
        QCOMPARE(finding.page(), Level::Query);
        const Plan& plan = profile->application->findQuery(finding.queryId)->plan;
        QCOMPARE(profile->application->text[plan.nodes[finding.node].name].trimmed(), name);
    }

    void winsAllPassesButOneLessTheCache()
    {
        const auto profile = QueryRun().add({digest, parcels}).add({digest, parcels}).add({digest, parcels}).profile();
        const Finding& finding = findingOf(*profile, "repeated-work");
        QVERIFY(!finding.isUpperBound);
        QCOMPARE(finding.severity, Severity::Warning);
        QCOMPARE_GT(finding.recoverableMs, 28'000);
        QCOMPARE_LT(finding.recoverableMs, 38'000); // two passes take 40 s
    }

    void comparesPlans_data()
    {
        QTest::addColumn<Operators>("first");
        QTest::addColumn<Operators>("second");
        QTest::addColumn<bool>("isRepeat");
        const auto row = [](const char* name, const Operators& first, const Operators& second, bool isRepeat) {
            QTest::newRow(name) << first << second << isRepeat;
        };
        const std::string north = "Filter (depot#2 = north)";
        const std::string south = "Filter (depot#2 = south)";
        row("other ids and columns", {digest, parcels}, {"Project [depot#9, sha2(label#8, 512) AS digest#7]", parcels},
            true);
        row("a part of the rows", {digest, parcels}, {digest, north, parcels}, true);
        row("other rows", {digest, north, parcels}, {digest, south, parcels}, false);
        row("a split by the costly value", {"Filter (grade(label#1) < 5)", parcels},
            {"Filter (grade(label#1) >= 5)", parcels}, true);
        row("other partitions", {digest, scanOf("parquet", "(day#4 = 1)")}, {digest, scanOf("parquet", "(day#4 = 2)")},
            false);
        row("another table", {digest, parcels}, {digest, scanOf("parquet", {}, "letters")}, false);
        row("another argument", {digest, parcels}, {"Project [sha2(label#1, 256) AS digest#3]", parcels}, false);
        row("only an inner call", {"Project [sha2(md5(label#1), 512) AS a#3]", parcels},
            {"Project [sha2(md5(label#1), 256) AS b#3]", parcels}, false);
        row("a column that was redefined", {digest, "Project [trim(code#5) AS label#1]", parcels},
            {digest, "Project [lower(code#5) AS label#1]", parcels}, false);
        row("two lambdas", {"BatchEvalPython [<lambda>(label#1)#5]", parcels},
            {"BatchEvalPython [<lambda>(label#1)#6]", parcels}, false);
        row("one lambda", {"BatchEvalPython [<lambda>(label#1)#5]", parcels},
            {"BatchEvalPython [<lambda>(label#1)#5]", parcels}, true);
        row("two Scala UDFs", {"Project [UDF(label#1) AS a#3]", parcels}, {"Project [UDF(label#1) AS b#4]", parcels},
            false);
        row("JSON that is pruned otherwise",
            {"Filter (from_json(StructField(a,LongType,true), label#1, Some(UTC)).a > 1)", parcels},
            {"Filter (from_json(StructField(b,LongType,true), label#1, Some(UTC)).b > 1)", parcels}, true);
        row("two reports on Parquet", {"HashAggregate(keys=[depot#2], functions=[partial_count(1)])", parcels},
            {"HashAggregate(keys=[label#1], functions=[partial_count(1)])", parcels}, false);
        row("two reports on JSON", {"HashAggregate(keys=[depot#2], functions=[partial_count(1)])", scanOf("json")},
            {"HashAggregate(keys=[label#1], functions=[partial_count(1)])", scanOf("json")}, true);
        row("one database query",
            {"Scan JDBCRelation(parcels) [label#1] PushedFilters: [], ReadSchema: struct<label:string>"},
            {"Scan JDBCRelation(parcels) [depot#2] PushedFilters: [], ReadSchema: struct<depot:int>"}, true);
        row("two costly uses of one list", {digest, "Scan ExistingRDD[label#1]"},
            {"Project [grade(label#1) AS grade#4]", "Scan ExistingRDD[label#1]"}, false);
        row("two database queries", {"Scan JDBCRelation(parcels) [label#1] PushedFilters: [*EqualTo(depot,1)]"},
            {"Scan JDBCRelation(parcels) [label#1] PushedFilters: [*EqualTo(depot,2)]"}, false);
        row("Photon's filters",
            {digest, "PhotonScan parquet [label#1] RequiredDataFilters: [(depot#2 = 1)], Location: X[file:/parcels]"},
            {digest, "PhotonScan parquet [label#1] RequiredDataFilters: [(depot#2 = 2)], Location: X[file:/parcels]"},
            false);
    }
    void comparesPlans()
    {
        QFETCH(const Operators, first);
        QFETCH(const Operators, second);
        QFETCH(const bool, isRepeat);
        QCOMPARE(causesOf(*QueryRun().add(first).add(second).profile()).join(", "), isRepeat ? "repeated-work" : "");
    }

    void aCheapCountIsNoRepeat()
    {
        const Operators count{"HashAggregate(keys=[], functions=[partial_count(1)])", parcels};
        QCOMPARE(causesOf(*QueryRun().add(count, {.taskMs = 500}).add({digest, parcels}).profile()), QStringList());
    }

    void twoLargeWritesShareLittle()
    {
        const QueryRun::Options write{.writtenBytes = 1'200'000'000};
        QCOMPARE(causesOf(*QueryRun().add({digest, parcels}, write).add({digest, parcels}, write).profile()),
                 QStringList());
    }

    void sparksOwnHelpersAreNoSharedWork()
    {
        const Operators write{"Project [label#1, empty2null(depot#2) AS depot#3]", parcels};
        QCOMPARE(causesOf(*QueryRun().add(write).add(write).profile()), QStringList());
    }

    void aCacheOnDiskWinsLess()
    {
        const auto winWith = [](std::int64_t capacityBytes) {
            QueryRun run;
            run.builder().executor("1").jvm.onHeapUnifiedBytes = capacityBytes;
            return findingOf(*run.add({digest, parcels}).add({digest, parcels}).profile(), "repeated-work")
                .recoverableMs;
        };
        // All of 800 MB is written once and read once, by four tasks at a time.
        QCOMPARE((winWith(8 * gibibyte) - winWith(1) + 50) / 100, 30);
    }

    void aJoinOfRddsIsGroupedAgainByEachReader()
    {
        const auto causesOver = [](const std::string& shuffled) {
            SketchedRun run;
            const auto readsShuffle = [](MetricValues& task) {
                task[Metric::ShuffleReadRecords] = std::exchange(task[Metric::InputRecords], 0);
                task[Metric::ShuffleReadBytes] = std::exchange(task[Metric::InputBytes], 0);
            };
            for (int id = 0; id < 2; ++id) {
                run.addStage({.submittedMs = id * 20'000,
                              .taskMs = evenTasks(8, 10'000),
                              .rddNames = {shuffled, "MapPartitionsRDD"},
                              .adjust = readsShuffle});
                run.builder().stage({id}).rdds.front().id = 0;
                run.builder().stage({id}).rdds.front().storageLevel = StorageLevel::None;
            }
            return causesOf(*makeProfile(run.finish()));
        };
        QCOMPARE(causesOver("CoGroupedRDD"), QStringList{"repeated-work"});
        QCOMPARE(causesOver("ShuffledRDD"), QStringList());
    }

    void aLoopOfRddJobsMayEndInAnyActionIfItFilters()
    {
        const auto loopsWith = [](const char* call) {
            SketchedRun run;
            TimeMs nowMs = 0;
            for (int id = 0; id < 40; ++id) {
                nowMs = run.addStage({.submittedMs = nowMs + 20,
                                      .taskMs = evenTasks(4, 500),
                                      .rddNames = {"HadoopRDD", "MapPartitionsRDD"}});
                Stage& stage = run.builder().stage({id});
                stage.name = run.builder().intern("reduce at Totals.scala:9", TextKind::Name);
                stage.rdds.front().id = 0;
                stage.rdds.back().scope = run.builder().intern(call, TextKind::Label);
            }
            return causesOf(*makeProfile(run.finish())).contains("query-loop");
        };
        QVERIFY(loopsWith("filter"));
        QVERIFY(!loopsWith("map"));
    }

    void deltaAndIcebergDoNotCountTheirFiles()
    {
        const auto headlineUnder = [](const std::string& top) {
            const QueryRun::Options write{.taskMs = 400, .writtenBytes = 4'000'000, .taskCount = 400};
            const auto profile = QueryRun().add({top, parcels}, write).profile();
            return causesOf(*profile).isEmpty() ? QString()
                                                : headlineOf(*profile, findingOf(*profile, "small-files-written"));
        };
        QVERIFY(headlineUnder("ColumnarToRow").contains("wrote at least 400 small files"));
        QVERIFY(headlineUnder("AppendData IcebergWrite(table=lake.orders, format=PARQUET)").contains("at least 400"));
        QCOMPARE(headlineUnder("AppendData CassandraBulkWrite"), QString());
    }

    void spark2CountsAFolderForEachTask()
    {
        QByteArray log = fixtureLines(fixtureOf("tiny-files-written")).join();
        log.replace("\"Spark Version\":\"4.1.2\"", "\"Spark Version\":\"2.4.6\"");
        QCOMPARE(log.count(",24]"), 1);
        const auto profile = makeProfile(*LogFolder().load(log.replace(",24]", ",480]")));
        const QString words = wordsOf(explainFinding(*profile, findingOf(*profile, "small-files-written")));
        QVERIFY2(words.contains("20 tasks each wrote into about 24 folders"), qPrintable(words));
    }

    void icebergCompactsItsOwnFiles()
    {
        const std::string scan = "BatchScan[label#1] lake.parcels [filters=]";
        const auto profile = QueryRun().add({scan}, {.fileBytes = 5'000'000, .fileCount = 5000}).profile();
        const QString words = wordsOf(explainFinding(*profile, findingOf(*profile, "small-files")));
        QVERIFY2(words.contains("files of parcels") && words.contains("rewrite_data_files"), qPrintable(words));
    }

    void aLoopCountsItsListings()
    {
        QueryRun run;
        for (int depot = 0; depot < 30; ++depot)
            run.add({"Filter (depot#2 = " + std::to_string(depot) + ')', parcels},
                    {.taskMs = 50, .scanMs = 100, .listingMs = 1000});
        const auto profile = run.profile();
        QCOMPARE(findingOf(*profile, "query-loop").recoverableMs, 29 * (20 + 1000 + 20 + 100 + 100));
    }

    void deltasOwnScansAreNotTheUsersToChange()
    {
        for (const char* index : {"DeltaLogFileIndex", "TahoeBatchFileIndex"}) {
            for (const char* run : {"tiny-files", "four-reports"})
                QCOMPARE(causesOf(*editedProfileOf(run, "InMemoryFileIndex", index)), QStringList());
        }
    }

    void aColdInferenceLeavesItsWarmUpBehind()
    {
        SketchedRun run;
        run.addStage({.submittedMs = run.addStage({.taskMs = evenTasks(4, 20'000)}), .taskMs = evenTasks(4, 10'000)});
        run.builder().stage({0}).name = run.builder().intern("csv at load.py:3", TextKind::Name);
        const auto profile = makeProfile(run.finish());
        QCOMPARE(findingOf(*profile, "schema-inference").recoverableMs, 17'500);
    }

    void aFolderForAFormatNamesNoTable()
    {
        QCOMPARE(toQString(folderName("s3://lake/flights/gz/")), "flights");
        QCOMPARE(toQString(folderName("file:/csv")), "csv");
    }

    void aRewrittenTableIsOtherData()
    {
        const auto profile =
            QueryRun().add({digest, parcels}).add({digest, parcels}, {.fileBytes = 800'000'001}).profile();
        QCOMPARE(causesOf(*profile), QStringList());
    }

    void batchesRepeatByDesign()
    {
        QueryRun run;
        for (int batch = 0; batch < 30; ++batch)
            run.add({"Filter (depot#2 = " + std::to_string(batch) + ')', digest, parcels}, {.batchId = batch});
        QCOMPARE(causesOf(*run.profile()), QStringList());
    }

    void advisesOnePassForOtherFilters()
    {
        QueryRun run;
        for (const std::string depot : {"north", "south", "east", "west"})
            run.add({"Filter (depot#2 = " + depot + ')', parcels}, {.taskMs = 2000, .scanMs = 7000});
        const auto profile = run.profile();
        const Finding& finding = findingOf(*profile, "repeated-work");
        QVERIFY(finding.isUpperBound);
        QVERIFY(wordsOf(explainFinding(*profile, finding)).contains("Do all of it in one pass"));
    }

    void tellsLoopsFromIterations_data()
    {
        QTest::addColumn<QString>("plan"); // operators between semicolons, in which %1 varies
        QTest::addColumn<QString>("values");
        QTest::addColumn<int>("taskMs");
        QTest::addColumn<QString>("varies");
        const QString scan = QString::fromStdString(parcels);
        const QString byDay = QString::fromStdString(scanOf("parquet", "(day#4 = %1)"));
        QTest::newRow("a value") << "Filter (depot#2 = %1);" + scan << "rising" << 50 << "value of depot";
        QTest::newRow("a partition") << byDay << "rising" << 50 << "value of day";
        QTest::newRow("a range") << "Filter (depot#2 < %1);" + scan << "rising" << 50 << "value of depot";
        QTest::newRow("a database") << "Scan JDBCRelation(parcels) [label#1] PushedFilters: [*EqualTo(depot,%1)]"
                                    << "rising" << 50 << "value of depot";
        QTest::newRow("a path") << QString::fromStdString(scanOf("csv", {}, "day%1")) << "rising" << 50 << "path";
        QTest::newRow("tables with other columns")
            << QString::fromStdString(scanOf("csv", {}, "table%1")).replace("label#", "label%1#") << "rising" << 50
            << "";
        QTest::newRow("a multiple of 0.1")
            << "Filter (depot#2 < %1.30000000000000004);" + scan << "rising" << 50 << "value of depot";
        const QString byLimit = "HashAggregate(keys=[], functions=[partial_sum(CASE WHEN (depot#2 > %1) THEN 1 END)]);";
        QTest::newRow("a sweep") << byLimit + scan << "rising" << 50 << "value in an expression";
        QTest::newRow("a search") << byLimit + scan << "zigzag" << 50 << "";
        QTest::newRow("a bisection") << "Filter (depot#2 < %1);" + scan << "zigzag" << 50 << "";
        QTest::newRow("a descent by batches")
            << "Project [(label#1 * 0.12345678%1) AS y#5];Filter (depot#2 = %1);" + scan << "rising" << 50 << "";
        QTest::newRow("a table that each pass rewrites")
            << "Execute InsertIntoHadoopFsRelationCommand file:/data/parcels, false;Filter (depot#2 = %1);" + scan
            << "rising" << 50 << "";
        QTest::newRow("a checkpoint of the pass before") << "Filter (depot#2 = %1);Scan ExistingRDD[depot#%1]"
                                                         << "rising" << 50 << "";
        QTest::newRow("much work on each partition")
            << QString::fromStdString(digest) + ';' + byDay << "rising" << 10'000 << "";
    }
    void tellsLoopsFromIterations()
    {
        QFETCH(const QString, plan);
        QFETCH(const QString, values);
        QFETCH(const int, taskMs);
        QFETCH(const QString, varies);
        QueryRun run;
        for (int pass = 0; pass < 40; ++pass) {
            Operators operators;
            for (const QString& each : plan.arg(values == u"rising" || pass % 2 == 0 ? pass : 100 - pass).split(';'))
                operators.push_back(each.toStdString());
            run.add(operators, {.taskMs = taskMs, .scanMs = 100});
        }
        const auto profile = run.profile();
        QCOMPARE(causesOf(*profile).contains("query-loop"), !varies.isEmpty());
        if (!varies.isEmpty()) {
            QCOMPARE(causesOf(*profile).size(), 1);
            QVERIFY(headlineOf(*profile, findingOf(*profile, "query-loop")).endsWith("one for each " + varies + '.'));
        }
    }

    void nestedLoopsNameBothColumns()
    {
        QueryRun run;
        for (int pass = 0; pass < 60; ++pass) {
            run.add({"HashAggregate(keys=[], functions=[count(1)])",
                     "HashAggregate(keys=[], functions=[partial_count(1)])",
                     "Filter (depot#2 = " + std::to_string(pass % 10) + ')',
                     scanOf("parquet", "(day#4 = " + std::to_string(pass / 10) + ')')},
                    {.taskMs = 50, .scanMs = 100});
        }
        const auto profile = run.profile();
        const QString words = wordsOf(explainFinding(*profile, findingOf(*profile, "query-loop")));
        QVERIFY2(words.contains("value of depot and day") && words.contains("GROUP BY depot, day"), qPrintable(words));
    }

    void judgesFilesByTheirSize()
    {
        const auto causesFor = [](std::int64_t bytesEach) {
            return causesOf(*QueryRun().add({parcels}, {.fileBytes = 5000 * bytesEach, .fileCount = 5000}).profile());
        };
        QCOMPARE(causesFor(20 * kibibyte), QStringList{"small-files"});
        QCOMPARE(causesFor(20 * mebibyte), QStringList());
    }

    void aCacheWithADiskLosesNothing()
    {
        const auto profile = editedProfileOf("overflowing-rdd", R"("Use Disk":false,"Use Memory":true)",
                                             R"("Use Disk":true,"Use Memory":true)");
        QCOMPARE(causesOf(*profile), QStringList());
    }

    void blamesAFullCacheForGc()
    {
        const auto findingsWith = [](std::int64_t capacityBytes) {
            SketchedRun run;
            run.builder().executor("1").jvm.onHeapUnifiedBytes = capacityBytes;
            TimeMs nowMs = 0;
            for (int pass = 0; pass < 3; ++pass) {
                const auto adjust = [pass](MetricValues& metrics) {
                    metrics[Metric::GcTime] = pass == 0 ? 0 : 5000;
                    metrics[Metric::InputBytes] *= pass == 0 ? 1 : 3;
                };
                nowMs = run.addStage({.submittedMs = nowMs, .taskMs = evenTasks(8, 10'000), .adjust = adjust});
                run.builder().stage({pass}).rdds = {
                    {.id = 1, .numPartitions = 8, .storageLevel = StorageLevel::MemoryAndDisk}};
            }
            const auto profile = makeProfile(run.finish());
            return QString(profile->findings.front().cause.name);
        };
        QCOMPARE(findingsWith(3 * gibibyte), "cache-overflow");
        QCOMPARE(findingsWith(100 * gibibyte), "gc-pressure");
    }

    void findsRddsThatAreComputedAgain()
    {
        const auto profileWith = [](StorageLevel level, int secondRootId) {
            SketchedRun run;
            const auto rdd = [&](int id, const char* scope, StorageLevel storage = StorageLevel::None) {
                return RddInfo{.id = id,
                               .name = run.builder().intern("s3://bucket/visits", TextKind::Path),
                               .scope = run.builder().intern(scope, TextKind::Label),
                               .numPartitions = 8,
                               .storageLevel = storage};
            };
            run.addStage(
                {.submittedMs = run.addStage({.taskMs = evenTasks(8, 20'000)}), .taskMs = evenTasks(8, 22'000)});
            run.builder().stage({0}).rdds = {rdd(0, "textFile"), rdd(1, "map", level), rdd(2, "filter")};
            run.builder().stage({1}).rdds = {rdd(secondRootId, "textFile"), rdd(secondRootId + 1, "map", level),
                                             rdd(20, "filter")};
            return makeProfile(run.finish());
        };
        const auto sameIds = profileWith(StorageLevel::None, 0);
        QCOMPARE(headlineOf(*sameIds, findingOf(*sameIds, "repeated-work")),
                 "Spark computed RDD 1 from visits twice, in stages 0 and 1.");
        const auto sameScopes = profileWith(StorageLevel::None, 10);
        QVERIFY(findingOf(*sameScopes, "repeated-work").isUpperBound);
        QCOMPARE(causesOf(*profileWith(StorageLevel::MemoryAndDisk, 0)), QStringList());
    }

    void fingerprintsIgnoreOnlyIds()
    {
        const std::array<std::string, 9> pieces{"f(", "(", ")", "a#", "b#", ", ", " AND ", "x", "\xC3"};
        std::mt19937 random(1);
        for (int round = 0; round < 2000; ++round) {
            std::string text;
            std::string renumbered;
            for (auto count = random() % 20; count > 0; --count) {
                const std::string& piece = pieces[random() % pieces.size()];
                text += piece + (piece.ends_with('#') ? std::to_string(random() % 1000) : "");
                renumbered += piece + (piece.ends_with('#') ? std::to_string(random() % 1000) : "");
            }
            QCOMPARE(fingerprintOf(text), fingerprintOf(renumbered));
            QCOMPARE_NE(fingerprintOf(text + " = 1"), fingerprintOf(text + " = 2"));
        }
    }
};

SKEWSCOPE_SUITE(NeedlessWorkTest)
#include "tst_needlesswork.moc"
