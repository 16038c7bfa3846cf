#include "model/core/jsonwriter.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/ranking.h"
#include "model/diagnosis/rules/stagefixes.h"
#include "model/diagnosis/rules/stragglers/failures.h"
#include "model/plan/keys/sparkhash.h"
#include "model/redaction/aliastable.h"
#include "model/redaction/prose.h"
#include "model/report/findingsjson.h"
#include "tests/support/fixtures.h"
#include "tests/support/jsonreport.h"
#include "tests/support/logfiles.h"
#include "tests/support/suite.h"

#include <QJsonDocument>
#include <QTest>

using namespace skewscope;

/// Advice must fit what the log shows. Each case edits a planted log into what only another platform or setting writes.
class AdviceTest : public QObject {
    Q_OBJECT

    using Edits = QList<std::pair<QByteArray, QByteArray>>;

    static std::pair<QByteArray, QByteArray> setting(const QByteArray& key, const QByteArray& value)
    {
        const QByteArray opening = "\"Spark Properties\":{";
        return {opening, opening + '"' + key + "\":\"" + value + "\","};
    }

    static std::shared_ptr<const Application> edited(const QString& run, const Edits& edits)
    {
        QByteArray text = test::fixtureLines("planted/" + run + ".zstd").join();
        for (const auto& [from, to] : edits) {
            if (!text.contains(from))
                qFatal("The log lacks %s", from.constData());
            text.replace(from, to);
        }
        return *test::LogFolder().load(text);
    }

    static QString saltedSql(const QString& run, const Edits& edits)
    {
        const auto profile = makeProfile(edited(run, edits));
        for (const Fix& fix : explainFinding(*profile, profile->findings.front()).fixes) {
            if (fix.name == std::string_view("salt"))
                return fix.sql.simplified();
        }
        return "no salt";
    }

private Q_SLOTS:
    void keepsTheFrameOfAWindow()
    {
        const auto sqlWith = [](const QByteArray& frame) {
            return saltedSql("window-null-date",
                             {{"row_number() windowspec", "sum(amount#137L) windowspec"},
                              {"RowFrame, unboundedpreceding$(), currentrow$()", frame}});
        };
        QVERIFY(sqlWith("RowFrame, -6, currentrow$()").contains(" ROWS BETWEEN 6 PRECEDING AND CURRENT ROW)"));
        QVERIFY(sqlWith("RangeFrame, 1, unboundedfollowing$()")
                    .contains(" RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)"));
        QVERIFY(sqlWith("RangeFrame, unboundedpreceding$(), currentrow$()").contains("ORDER BY amount)"));
        QCOMPARE(sqlWith("RangeFrame, INTERVAL '-7' DAY, currentrow$()"), "");
    }

    void widensTheEstimatedRangeWhereThereAreFewKeys()
    {
        const auto widthWith = [](std::int64_t mostRows) {
            Application application = *edited("join-then-sum", {});
            for (auto& stage : application.stages) {
                const auto copy = std::make_shared<Stage>(*stage);
                copy->totals.set(Metric::ShuffleWriteRecords,
                                 std::min(copy->totals[Metric::ShuffleWriteRecords], mostRows));
                stage = copy;
            }
            const QJsonValue range = QJsonDocument::fromJson(
                jsonReport(*makeProfile(std::make_shared<Application>(application))))["findings"][0]["hotPartition"];
            return range[1].toInt() - range[0].toInt() + 1;
        };
        QCOMPARE(widthWith(1'000'000'000), 10);
        QCOMPARE_GT(widthWith(100), 40);
    }

    void leavesAMapOutOfTheSalt()
    {
        const QRegularExpression hashesAmount("hash\\([^)]*amount");
        QVERIFY(saltedSql("window-null-date", {}).contains(hashesAmount));
        const QString sql = saltedSql("window-null-date", {{"amount:bigint", "amount:map<int,int>"}});
        QVERIFY2(sql.contains("hash(") && !sql.contains(hashesAmount), qPrintable(sql));
    }

    void tellsFailuresApart()
    {
        using enum FailureSign;
        const std::tuple<const char*, const char*, FailureSign> failures[] = {
            {"java.lang.OutOfMemoryError", "Java heap space", Heap},
            {"", "Command exited with code 52", Heap},
            {"", "Container from a bad node. Exit status: 52. Diagnostics: none", Heap},
            {"java.io.IOException", "Server returned HTTP response code: 524", None},
            {"java.io.IOException", "the tool ended with exit code 52", None},
            {"", "Command exited with code 521", None},
            {"java.lang.OutOfMemoryError", "Direct buffer memory", Container},
            {"", "\nThe executor with id 1 exited with exit code 137.\n termination reason: OOMKilled\n", Container},
            {"", "Container killed by YARN for exceeding physical memory limits.", Container},
            {"", "Exit status: 137. Container killed on request. Exit code is 137", Killed},
            {"", "Command exited with code 137", None},
            {"org.apache.spark.api.python.PythonException", "Traceback\nMemoryError\n", Python},
            {"org.apache.spark.api.python.PythonException", "torch.cuda.OutOfMemoryError: CUDA out of memory", Gpu},
            {"org.apache.spark.SparkException", "Python worker exited unexpectedly (crashed)", Crash},
            {"", "Container from a bad node. Exit status: 139.", Crash},
            {"", "Executor decommission: spot instance reclaimed", Reclaimed},
            {"", "Container released on a *lost* node", Reclaimed},
            {"", "Total size of 9 tasks (2 GiB) is bigger than spark.driver.maxResultSize (1 GiB)", ResultSize},
            {"", "Not enough memory to build and broadcast the table to all worker nodes", Driver},
        };
        QStringList misread;
        AliasTable aliases;
        MessageRedactor redact(aliases);
        for (const auto& [className, message, sign] : failures) {
            QVERIFY2(signOf(className, message) == sign, message);
            const QByteArray redacted = redact(message);
            if (signOf(className, redacted.toStdString()) != sign)
                misread += QString::fromUtf8(redacted);
        }
        QVERIFY2(misread.isEmpty(), qPrintable(misread.join(" | ")));
    }

    void blamesTheHeapOnlyForTheHeap()
    {
        using enum FailureSign;
        const char* python = "org.apache.spark.api.python.PythonException";
        QCOMPARE(signOf(python, "cupy.cuda.memory.OutOfMemoryError: Out of memory allocating 8 bytes"), Gpu);
        QCOMPARE(signOf(python, "RuntimeError: CUDA error: out of memory"), Gpu);
        QCOMPARE(signOf(python, "OOM when allocating tensor on /device:GPU:0"), Gpu);
        QCOMPARE(signOf(python, "duckdb.OutOfMemoryException: could not allocate block"), Python);
        QCOMPARE(signOf(python, "Py4JJavaError: java.lang.OutOfMemoryError: Java heap space"), Heap);
        QCOMPARE(signOf("org.apache.arrow.memory.OutOfMemoryException", "Failure allocating buffer."), Container);
        QCOMPARE(signOf("java.lang.OutOfMemoryError", "Metaspace"), None);
        QCOMPARE(signOf("", "Container is running beyond virtual memory limits."), Container);
        QCOMPARE(signOf("", "exited with exit code 137. The node was low on resource: ephemeral-storage."), None);
        QCOMPARE(signOf("", "exited with exit code 137. Spot interruption"), Reclaimed);
    }

    void fitsTheLog_data()
    {
        QTest::addColumn<QString>("run");
        QTest::addColumn<Edits>("edits");
        QTest::addColumn<QString>("said");
        QTest::addColumn<QString>("notSaid");
        const auto row = [](const char* name, const char* run, const Edits& edits, const char* said,
                            const char* notSaid) { QTest::newRow(name) << run << edits << said << notSaid; };
        const QByteArray killed = "Command exited with code 137";
        row("the overhead follows its factor", "executor-killed",
            {{killed, "termination reason: OOMKilled"}, setting("spark.executor.memoryOverheadFactor", "2")},
            "\"spark.executor.memoryOverhead\":\"4096m\"", "\"spark.executor.memory\":");
        row("a spot instance", "executor-killed", {{killed, "Executor decommission."}},
            "\"spark.decommission.enabled\":\"true\"", "fix-failure");
        row("a crash", "executor-killed", {{killed, "Command exited with code 139"}}, "Find what crashed",
            "add-memory");
        row("a split on Databricks", "applied-large-pieces", {{"skew=true", "isSkew=true"}}, "\"aqe\":\"applied\"",
            "below-threshold");
        row("a vendor's setting", "anti-null",
            {setting("spark.sql.finalStage.adaptive.advisoryPartitionSizeInBytes", "1m")}, "null-key",
            "does not exist");
        row("a misspelt setting", "anti-null", {setting("spark.sql.adaptive.skewJoin.skewFactor", "2")},
            "does not exist", "hot-key");
        row("AQE that is on", "semi-zero",
            {{"\"spark.sql.adaptive.enabled\":\"false\"", "\"spark.sql.adaptive.enabled\":\"true\""}}, "hot-key",
            "enable-aqe");
        row("Python's limit", "flaky-service",
            {{"Traceback", "MemoryError Traceback"}, setting("spark.executor.pyspark.memory", "512m")},
            "\"spark.executor.pyspark.memory\":\"1024m\"", "driver.memory");
        row("an uneven cache", "cached-accounts", {}, "before you cache", "gzip");
        row("a cast that makes NULLs", "anti-null",
            {{"LeftAnti", "Inner"}, {"hashpartitioning(campaign_id#18L,", "hashpartitioning(cast(ref#7 as bigint),"}},
            "null-key", "filters NULL out");
        row("an inner join on a column", "anti-null", {{"LeftAnti", "Inner"}}, "filters NULL out", "null-key");
        row("a scalar subquery", "anti-null", {{"LeftAnti", "LeftSingle"}}, "neither side of a single join",
            "tune-aqe");
        row("a collation", "export-by-country", {{"country:string", "country:string collate UTF8_LCASE"}},
            "\"suspectKeys\":[]", "'UNKNOWN'");
        row("the session's time zone", "second-of-two-joins", {setting("spark.sql.session.timeZone", "Asia/Tokyo")},
            "perhaps 1970-01-01 00:00:00Z", "null-key");
        row("a rebalance", "export-by-country",
            {{"REPARTITION_BY_COL", "REBALANCE_PARTITIONS_BY_COL"},
             setting("spark.sql.adaptive.optimizeSkewsInRebalancePartitions.enabled", "false")},
            "Partitions.enabled\":\"true\"", "\"fix\":\"rebalance\"");
        row("Photon", "anti-hot-right", {{"SortMergeJoin", "PhotonShuffledHashJoin"}}, "The extra rows came from",
            "tune-aqe");
    }
    void fitsTheLog()
    {
        QFETCH(const QString, run);
        QFETCH(const Edits, edits);
        QFETCH(const QString, said);
        QFETCH(const QString, notSaid);
        JsonWriter json;
        writeFindings(json, *makeProfile(edited(run, edits)));
        const QString findings = json.finish();
        QVERIFY2(findings.contains(said) && !findings.contains(notSaid), qPrintable(findings));
    }

    void setsThePartitionCountThatIsInForce()
    {
        const auto keyFor = [](const QString& run, const Edits& edits) {
            const auto profile = makeProfile(edited(run, edits));
            return partitionSettings(StageCase(*profile->analysis, *profile->longestStage), 5000).value(0).first;
        };
        const char* initial = "spark.sql.adaptive.coalescePartitions.initialPartitionNum";
        QCOMPARE(keyFor("anti-null", {}), "spark.sql.shuffle.partitions");
        QCOMPARE(keyFor("anti-null", {setting(initial, "120")}), initial);
        QCOMPARE(keyFor("semi-zero", {setting(initial, "120")}), "spark.sql.shuffle.partitions"); // AQE is off
        QCOMPARE(keyFor("streaming-join", {}), "");
    }

    void oneLossHasOneFinding()
    {
        const auto causesWith = [](std::int64_t claimersMs) {
            Profile profile = *makeProfile(edited("word-count", {}));
            profile.findings.clear();
            const StageKey stage{0, 0};
            rankFindings({{.cause = {"later"}, .stage = stage, .recoverableMs = 30'000, .precedence = 2},
                          {.cause = {"earlier"},
                           .stage = stage,
                           .recoverableMs = claimersMs,
                           .claims = {stage},
                           .precedence = 1}},
                         profile);
            QStringList causes;
            for (const Finding& finding : profile.findings)
                causes += finding.cause.name;
            return causes.join(u' ');
        };
        QCOMPARE(causesWith(20'000), "earlier");
        QCOMPARE(causesWith(6000), "later earlier");
    }

    void aFixOfTheInputCountsInClaimedStagesToo()
    {
        const auto winWith = [](int fixKind) {
            Profile profile = *makeProfile(edited("word-count", {}));
            profile.findings.clear();
            const auto fewTasks = [&](int stage) {
                return Finding{.cause = {"later"},
                               .stage = {stage, 0},
                               .recoverableMs = 10'000,
                               .fixKind = fixKind,
                               .precedence = 2};
            };
            rankFindings(
                {fewTasks(0),
                 fewTasks(1),
                 {.cause = {"earlier"}, .stage = {1, 0}, .recoverableMs = 6000, .claims = {{1, 0}}, .precedence = 1}},
                profile);
            return profile.findings.front().recoverableMs;
        };
        QCOMPARE(winWith(0), 10'000);
        QCOMPARE(winWith(1), 20'000);
    }

    void readsATimestampInTheSessionsZone()
    {
        KeyType type = KeyType::fromName("timestamp");
        const auto inUtc = sparkHash({type}, {"2024-01-01 00:00:00"});
        for (const char* zone : {"Asia/Shanghai", "+08:00", "GMT+08:00"}) {
            type.timeZone = zone;
            QCOMPARE(sparkHash({type}, {"2024-01-01 08:00:00"}), inUtc);
            QCOMPARE(sparkHash({type}, {"2024-01-01 00:00:00Z"}), inUtc);
        }
        QVERIFY(type.hasTimeZone && !KeyType::fromName("timestamp_ntz").hasTimeZone);
    }

    void tellsOfAStageThatLostAllItsEvents_data()
    {
        QTest::addColumn<QString>("run");
        QTest::addColumn<int>("stage");
        QTest::newRow("a map stage of an RDD job") << "word-count" << 0;
        QTest::newRow("a short map stage under AQE") << "anti-null" << 0;
        QTest::newRow("the last stage") << "anti-null" << 4;
    }
    void tellsOfAStageThatLostAllItsEvents()
    {
        QFETCH(const QString, run);
        QFETCH(const int, stage);
        QByteArrayList lines = test::fixtureLines("planted/" + run + ".zstd");
        QVERIFY((*test::LogFolder().load(lines.join()))->warnings.isEmpty());
        const QByteArray id = "\"Stage ID\":" + QByteArray::number(stage) + ',';
        lines.removeIf([&](const QByteArray& line) { return line.contains(id) && !line.contains("JobStart"); });
        QVERIFY((*test::LogFolder().load(lines.join()))
                    ->warnings.value(0)
                    .startsWith("All events of stage " + QString::number(stage)));
    }

    void namesTheSettingThatKeepsTasksOutOfTheLog()
    {
        const auto application = edited("anti-null",
                                        {{"SparkListenerTaskEnd", "Dropped"},
                                         setting("spark.eventLog.excludedPatterns", "SparkListenerTaskStart")});
        QVERIFY(application->warnings.join(u' ').contains("spark.eventLog.excludedPatterns"));
    }
};

SKEWSCOPE_SUITE(AdviceTest)
#include "tst_advice.moc"
