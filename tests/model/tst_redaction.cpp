#include "model/compare/comparison.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/import/rest/recorder.h"
#include "model/import/snapshot/schema.h"
#include "model/redaction/plantext.h"
#include "model/redaction/prose.h"
#include "model/redaction/redactor.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/markedlog.h"
#include "tests/support/sketchedrun.h"
#include "tests/support/suite.h"
#include "tests/support/syntheticrun.h"

#include <QDirIterator>
#include <QRegularExpression>
#include <QTest>

#include <deque>
#include <map>
#include <random>

using namespace skewscope;

namespace {

QByteArray allText(const Profile& profile)
{
    const TextPool& pool = profile.application->text;
    QByteArray text;
    for (std::uint32_t id = 0; id < pool.size(); ++id)
        text += pool[TextId{id}].toUtf8() + '\n';
    return text;
}

QStringList diagnosisOf(const Profile& profile)
{
    QStringList lines;
    for (const Finding& finding : profile.findings) {
        const std::vector<Fix> fixes = explainFinding(profile, finding).fixes;
        lines += QString("%1 %2 %3 stage %4, %5 ms, %6 times")
                     .arg(finding.cause.name, severityName(finding.severity), fixes.empty() ? "-" : fixes.front().name)
                     .arg(finding.stage.id)
                     .arg(finding.recoverableMs)
                     .arg(finding.count);
    }
    return lines;
}

/// Walks an application as a snapshot does, and so meets each field that can hold text, also in a list that is empty.
struct TextFields {
    template <typename T>
    void visit(const T& value, const std::string& owner, const std::string& name)
    {
        const auto member = [&](std::string_view field, const auto& inner) { visit(inner, name, std::string(field)); };
        if constexpr (std::is_same_v<T, TextId>) {
            isMarked[owner + '.' + name] |= text->view(value).find(test::privateMarker) != std::string_view::npos;
        } else if constexpr (std::is_convertible_v<T, QAnyStringView>) {
            isMarked[owner + '.' + name]; // outside the pool, nothing masks or redacts it
        } else if constexpr (requires { typename T::element_type; }) {
            value ? visit(*value, owner, name) : visit(std::remove_const_t<typename T::element_type>(), owner, name);
        } else if constexpr (requires { snapshot::describe(value, [](auto&&...) {}); }) {
            snapshot::describe(value, member);
        } else if constexpr (std::ranges::range<T>) {
            visit(std::ranges::range_value_t<T>(), owner, name);
            for (const auto& element : value)
                visit(element, owner, name);
        } else if constexpr (std::is_same_v<T, Plan>) {
            visit(WholePlan{value.nodes.items(), value.metrics.items()}, owner, name);
        } else {
            static_assert(
                std::is_scalar_v<
                    T> || std::is_same_v<T, IntColumn> || std::is_same_v<T, TaskState> || std::is_same_v<T, StageTotals>,
                "This type may hold text, and the walk does not enter it");
        }
    }

    const TextPool* text = nullptr;
    std::map<std::string, bool> isMarked;
};

std::shared_ptr<const Application> withMarkedThreadDump()
{
    rest::Recorder recorder;
    recorder.putThreadDump({0, 0}, {1, "RUNNABLE", "com.zqprivate6.Rates.get(zqprivate6.scala:3) password=zqsecret1\n"},
                           1);
    return recorder.publish({});
}

QByteArray planText(const QByteArray& text, AliasTable& aliases)
{
    ColumnNames columns;
    collectColumns(text.toStdString(), columns);
    return redactPlanText(text.toStdString(), columns, aliases);
}

} // namespace

class Redaction : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void leavesTheDiagnosisAsItWas_data()
    {
        QTest::addColumn<QString>("path");
        QTest::newRow("sample") << test::samplePath();
        for (QDirIterator logs(test::fixturePath({}), {"*.zstd"}, QDir::Files, QDirIterator::Subdirectories);
             logs.hasNext();) {
            const QString path = logs.next();
            if (!path.contains("/rest/"))
                QTest::newRow(qPrintable(logs.fileName())) << path;
        }
    }

    void leavesTheDiagnosisAsItWas()
    {
        QFETCH(QString, path);
        const auto plain = makeProfile(test::loadLog(path));
        const auto redacted = Redactor().redact(*plain);
        QCOMPARE(diagnosisOf(*redacted), diagnosisOf(*plain));
        QCOMPARE(redacted->stages.size(), plain->stages.size());
        for (std::size_t i = 0; i < plain->stages.size(); ++i) {
            QCOMPARE(redacted->stages[i]->plan.nodes, plain->stages[i]->plan.nodes);
            QCOMPARE(redacted->stages[i]->label->title.section(' ', 0, 0),
                     plain->stages[i]->label->title.section(' ', 0, 0));
        }
    }

    void leavesNoMarkerInAnyText_data()
    {
        QTest::addColumn<QString>("fixture");
        for (const char* name :
             {"troubled.zstd", "spark2.zstd", "planted/divide-by-zero.zstd", "planted/anti-null.zstd"})
            QTest::newRow(name) << name;
    }

    void leavesNoMarkerInAnyText()
    {
        QFETCH(QString, fixture);
        const auto plain = makeProfile(*test::LogFolder().load(test::markedLog(fixture)));
        QVERIFY(allText(*plain).contains(test::privateMarker));
        QVERIFY(!allText(*plain).contains(test::secretMarker));
        for (const QByteArray& line : allText(*Redactor().redact(*plain)).split('\n')) {
            for (const char* word : {test::privateMarker, "corp.example", "10.20.30.40", "4111111111111111"})
                QVERIFY2(!line.contains(word), line.left(600));
        }
    }

    /// A new field of text fails this until a marked source fills it, or it is listed here as one of Spark's own words.
    void forgetsNoField()
    {
        std::vector sources{withMarkedThreadDump()};
        for (const char* fixture :
             {"troubled.zstd", "spark2.zstd", "planted/divide-by-zero.zstd", "planted/anti-null.zstd",
              "planted/streaming-join.zstd", "planted/cached-accounts.zstd", "streams/behind.zstd"})
            sources.push_back(*test::LogFolder().load(test::logWithEveryFieldMarked(fixture)));
        TextFields fields;
        for (const auto& application : sources) {
            fields.text = &application->text;
            fields.visit(*application, "", "");
            const auto plain = makeProfile(application);
            QVERIFY(!allText(*plain).contains(test::secretMarker));
            for (const QByteArray& line : allText(*Redactor().redact(*plain)).split('\n'))
                QVERIFY2(!line.contains(test::privateMarker), line.right(600));
        }
        QStringList unmarked;
        for (const auto& [name, isMarked] : fields.isMarked) {
            if (!isMarked)
                unmarked += QString::fromStdString(name);
        }
        QCOMPARE(unmarked.join(' '),
                 ".warnings application.attemptId application.id application.sparkVersion executors.id "
                 "failures.className metrics.name rdds.scope state.name streams.id threadDumps.state");
    }

    void dropsLiteralsThatLookLikeColumns_data()
    {
        QTest::addColumn<QByteArray>("text");
        for (const char* text :
             {"Filter (city#3 = zqFlat#4821)", "Filter (zqFlat#4821 = city#3)", "Filter city#3 IN (zqFlat#4821,#4821)",
              "Filter (city#3 = city#4821)", "Filter (city#3 = zqacme(uk))", "Project [zqFlat#4821 AS a#5]",
              "Project [concat(zqFlat#4821, city#3, zq#4821B) AS a#5]", "Filter array_contains([zq#4821,b], city#3)",
              "PushedFilters: [EqualTo(city,zqFlat#4821), In(city, [zq#4821,b])]",
              "DataFilters: [city#3 INSET zq#4821, b]",
              ("HashAggregate(keys=[], functions=[pivotfirst(city#3, sum(x)#4, zqa, zqb zqc, 4821, 0, 0)], "
               "output=[zqa#7, zqb zqc#8, 4821#9, zqa_total#10, zqa_max(x)#11]), struct<zqa:int>, [zqa]"),
              "Project [__pivot_sum(x) AS `sum(x)`#4[30] AS zqa zqb#7, city#3], [zqb]",
              "SortAggregate(key=[], functions=[first(if ((city#3 <=> zqa)) x#4 else null, true)], output=[zqa#7])"})
            QTest::newRow(text) << QByteArray(text);
    }

    void dropsLiteralsThatLookLikeColumns()
    {
        QFETCH(QByteArray, text);
        AliasTable aliases;
        const QByteArray redacted = planText("Scan [city#3] " + text, aliases);
        QVERIFY2(!redacted.contains("zq") && !redacted.contains("4821"), redacted);
        QCOMPARE(redacted.count("city#3"), text.count("city#3") + 1);
    }

    void keepsNumbersOnlyInSparksQuantities()
    {
        const auto runWith = [](const char* number) {
            test::SyntheticRun run;
            for (const char* key : {"spark.sql.shuffle.partitions", "spark.zqa.branch", "spark.app.maxSize",
                                    "spark.sql.zqb.limit", "spark.databricks.clusterUsageTags.clusterOwnerOrgId"})
                run.builder().setSetting(key, number);
            run.builder().setSetting("spark.sql.session.timeZone", "Asia/Tokyo");
            return makeProfile(run.publish());
        };
        const auto comparison = compareRuns(*runWith("200"), *runWith("4821"), Redactor());
        const Application& after = *comparison->after->application;
        QCOMPARE(after.setting("spark.sql.session.timeZone"), "Asia/Tokyo");
        QVERIFY(!allText(*comparison->after).contains("zq"));
        for (const Setting& setting : after.settings)
            QCOMPARE(after.text[setting.value] == "4821", after.text[setting.key] == "spark.sql.shuffle.partitions");
        QCOMPARE(comparison->settings.size(), 4U);
        for (const SettingChange& change : comparison->settings)
            QCOMPARE(after.text[change.after.front()] == "4821",
                     after.text[change.key] == "spark.sql.shuffle.partitions");
    }

    void keepsEveryKeyThatTheRulesName()
    {
        static const QRegularExpression quotedKey(R"re("(spark(\.\w+)+)")re");
        int keys = 0;
        for (QDirIterator files(test::fixturePath("../../model"), {"*.cpp", "*.h"}, QDir::Files,
                                QDirIterator::Subdirectories);
             files.hasNext();) {
            const QString code = test::readFile(files.next());
            for (const QRegularExpressionMatch& match : quotedKey.globalMatch(code)) {
                AliasTable aliases;
                QCOMPARE(redactSettingKey(match.captured(1).toStdString(), aliases), match.captured(1).toUtf8());
                ++keys;
            }
        }
        QVERIFY(keys > 0);
        for (const char* key :
             {"spark.master", "spark.executor.memoryOverheadFactor", "spark.task.cpus", "spark.default.parallelism",
              "spark.dynamicAllocation.maxExecutors", "spark.locality.wait", "spark.sql.autoBroadcastJoinThreshold",
              "spark.driver.maxResultSize"})
            QVERIFY2(keptOfSetting(key) == Kept::Quantities, key);
    }

    void storesManyMessagesOfOneFormOnce()
    {
        AliasTable aliases;
        MessageRedactor redact(aliases);
        std::deque<std::string> messages;
        QByteArrayList results;
        for (int row = 0; row < 20'010; ++row)
            results += redact(messages.emplace_back("row \"" + std::to_string(row) + '"'));
        QCOMPARE(redact("row A7F3"), redact("row 09BC"));
        QCOMPARE(results[1], "row \"value_2\"");
        QCOMPARE(results.last(), "row \"value_0\"");
        QVERIFY(results.last().isSharedWith(results[20'005]));
    }

    void givesBothRunsTheSameAliases()
    {
        const auto first = makeProfile(test::loadLog(test::fixturePath("troubled.zstd")));
        const auto second = makeProfile(test::loadLog(test::samplePath()));
        const Redactor redactor;
        const auto [one, other] = redactor.redact(*first, *second);
        QCOMPARE(one->application->text[one->application->info.user], "user_1");
        QCOMPARE(other->application->text[other->application->info.user], "user_1");
        QCOMPARE(allText(*redactor.redact(*second)), allText(*other));
        QCOMPARE(allText(*Redactor().redact(*second)), allText(*Redactor().redact(*second)));
    }

    void rewritesProse_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QByteArray>("expected");
        const auto row = [](const char* text, const char* expected) {
            QTest::newRow(text) << QByteArray(text) << QByteArray(expected ? expected : text);
        };
        row("Lost task 12.3 in stage 4.0 (TID 2417): Command exited with code 137", nullptr);
        row("Container killed by YARN for exceeding memory limits. 10.4 GB of 10 GB physical memory used.", nullptr);
        row("at org.apache.spark.sql.Dataset.collect(Dataset.scala:3418)", nullptr);
        row("ZeroDivisionError: division by zero", nullptr);
        row("Failed to connect to db7.corp/10.1.2.3:7337", "Failed to connect to path_a/host_1:7337");
        row("Connection refused: kafka-master:9092", "Connection refused: host_1:9092");
        row("from [2001:db8::8a2e:370:7334]", "from [host_1]");
        row("For input string: \"failed 42\"", "For input string: \"value_a value_1\"");
        row("can't find Müller, 4111111111111111", "can't find name_a, value_1");
        row("no such id 48213, key:123456789", "no such id value_1, key:value_2");
        row("duplicate key:48213 at <console>:32", "duplicate key:value_1 at <console>:32");
        row("jane.doe@acme.example", "user_1@host_1");
        row("save at C:\\Users\\jane\\job.py:58", "save at C:\\path_a\\path_b\\path_c.py:58");
        row("s3a://acme/sales/day=2027-01-02/part-0001.csv.gz",
            "s3a://host_1/path_a/path_b=path_c_1/part-path_d_1.csv.gz");
        row("select * from user_data where id = 7", "select * from name_a where id = value_1");
        row("com.acme.billing.CardException", "name_a.name_b_Exception");
        row("com.acme.TimeoutException", "name_a.TimeoutException");
    }

    void rewritesProse()
    {
        QFETCH(QByteArray, text);
        AliasTable aliases;
        QTEST(redactProse(text.toStdString(), aliases), "expected");
    }

    void keepsThePlansSyntax_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QByteArray>("expected");
        const auto row = [](const char* text, const char* expected) {
            QTest::newRow(text) << QByteArray(text) << QByteArray(expected ? expected : text);
        };
        row("Exchange hashpartitioning(cast(id#12 as decimal(20,2)), 200), ENSURE_REQUIREMENTS, [plan_id=31]", nullptr);
        row("SortMergeJoin(skew=true) [a#1L], [b#2L], LeftOuter", nullptr);
        row("HashAggregate(keys=[day#3], functions=[partial_sum(value#4)], output=[sum(value)#9])", nullptr);
        row("Window [row_number() AS _we0#5], [_w0#4]", nullptr);
        row("struct<id:bigint,wages:array<string>>", nullptr);
        row("Project [upper(churn(wage#1)) AS risk#2], IsNotNull(wage)", nullptr);
        row("Filter ((status#1 = failed) AND (id#2L = 48213))", "Filter ((status#1 = value_a) AND (id#2L = value_1))");
        row("Filter id#2L INSET 17, 18, 17", "Filter id#2L INSET value_1, value_2, value_1");
        row("Filter phone#2 LIKE %555%", "Filter phone#2 LIKE %value_1%");
        row("Scan parquet sales.orders", "Scan parquet value_a.value_b");
    }

    void keepsThePlansSyntax()
    {
        QFETCH(QByteArray, text);
        AliasTable aliases;
        QTEST(planText(text, aliases), "expected");
    }

    void keepsSparksKeysWhateverTheTablesAreCalled()
    {
        AliasTable aliases;
        for (const char* table : {"sql", "shuffle", "orders"})
            aliases.aliasOf(table, AliasKind::Table);
        QCOMPARE(redactKnownWords("spark.sql.shuffle.partitions", aliases), "spark.sql.shuffle.partitions");
        QCOMPARE(redactKnownWords("weekly-orders_v2 reorders", aliases), "weekly-table_c_v2 reorders");
    }

    void dropsTheNamesAndIdsOfSettings()
    {
        test::SyntheticRun run;
        for (const char* key : {"spark.sql.catalog.zqa.uri", "spark.hadoop.fs.azure.sas.zqb.zqc.blob.core.windows.net",
                                "spark.hadoop.dfs.namenode.rpc-address.zqd.nn1",
                                "spark.hadoop.fs.s3a.bucket.zqe.endpoint", "spark.zqi.mode", "zqj",
                                "spark.executorEnv.ZQ_zqk", "spark.kubernetes.driver.label.zql", "spark.hadoop.zqm.id"})
            run.builder().setSetting(key, "arn:aws:iam::444455556666:role/zqf");
        run.builder().setSetting("spark.databricks.clusterUsageTags.orgId", "4444555577");
        run.builder().setSetting("spark.sql.files.maxPartitionBytes", "134217728");
        run.builder().intern("com.zqg.zqnException", TextKind::Label);
        run.builder().intern("com.zqo.Refusal", TextKind::Label);
        run.builder().intern("OrderszqRDD", TextKind::Label);
        run.builder().intern("zqhRDD", TextKind::Label);
        const auto redacted = Redactor().redact(*makeProfile(run.publish()));
        QVERIFY2(!allText(*redacted).contains("zq") && !allText(*redacted).contains("4444"), allText(*redacted));
        QCOMPARE(redacted->application->setting("spark.sql.files.maxPartitionBytes"), "134217728");
    }

    void dropsTheApplicationsNameAndKeepsItsColumns()
    {
        const auto redacted = Redactor().redact(*makeProfile(test::loadLog(test::samplePath())));
        QVERIFY(!allText(*redacted).contains("revenue"));
        QCOMPARE(redacted->application->text[redacted->application->info.name], "application_a");
        QCOMPARE(redacted->defaultStage()->label->title, "Left join on user_id");
    }

    void keepsTheCallSitesOfALibraryOnly()
    {
        test::SketchedRun run;
        int id = 0;
        for (const char* name : {"collect at KMeans.scala:30", "fit at Churn.scala:7"}) {
            run.addStage({.taskMs = {1000}});
            Stage& stage = run.builder().stage({id++});
            stage.name = run.builder().intern(name, TextKind::Name);
            stage.details = run.builder().intern("org.apache.spark.rdd.RDD.collect(RDD.scala:1)\n"
                                                 "org.apache.spark.mllib.clustering.KMeans.run(KMeans.scala:30)\n"
                                                 "com.acme.Churn.main(Churn.scala:7)",
                                                 TextKind::Message);
        }
        const auto redacted = Redactor().redact(*makeProfile(run.finish()));
        QCOMPARE(redacted->application->text[redacted->application->stages[0]->name], "collect at KMeans.scala:30");
        QVERIFY(!allText(*redacted).contains("Churn"));
    }

    void keepsOnlyEverydayWordsOfANote()
    {
        const Redactor redactor;
        redactor.redact(*makeProfile(test::loadLog(test::samplePath())));
        QCOMPARE(redactor.redactNote("analyst restarted it here"), "user_1 restarted it here");
        QVERIFY(!redactor.redactNote("10.1.2.3 of zqacme took password=zq").contains(QRegularExpression("zq|10")));
    }

    void dropsAnUnknownWordInAnySurroundings()
    {
        const QByteArrayList pieces{" ", ".", "-",  "/",  ":",  "@",    "'",    "\"", "[",
                                    ")", "=", ", ", "\n", "12", "task", "Scan", "é",  "://"};
        std::mt19937 random(5);
        for (int round = 0; round < 5000; ++round) {
            QByteArray text = "Filter ";
            for (int piece = 0; piece < 12; ++piece)
                text += piece == 6 ? "zqprivate" : pieces[static_cast<qsizetype>(random() % pieces.size())];
            AliasTable aliases;
            QVERIFY2(!redactProse(text.toStdString(), aliases).contains("zq"), text);
            QVERIFY2(!redactSettingValue(text.toStdString(), Kept::Quantities, aliases).contains("zq"), text);
            const QByteArray plan = planText(text, aliases);
            QVERIFY2(!plan.contains("zq"), text);
            QCOMPARE(plan.count('['), text.count('['));
        }
    }
};

SKEWSCOPE_SUITE(Redaction)
#include "tst_redaction.moc"
