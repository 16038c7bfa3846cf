#include "model/core/jsonwriter.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/diagnosis/rules/stragglers/keyskew.h"
#include "model/report/findingsjson.h"
#include "model/report/textreport.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/suite.h"

#include <QRegularExpression>
#include <QTest>

using namespace skewscope;
using namespace skewscope::test;

/// The diagnosis of real Spark runs, each written to have one cause.
class DiagnosisTest : public QObject {
    Q_OBJECT

    static QString fixtureOf(const QString& run) { return "planted/" + run + ".zstd"; }
    static std::shared_ptr<const Profile> profileOf(const QString& run)
    {
        return makeProfile(loadLog(fixturePath(fixtureOf(run))));
    }

    static QByteArrayList linesWithManyCores(const QString& run)
    {
        QByteArrayList lines = fixtureLines(fixtureOf(run));
        for (QByteArray& line : lines)
            line.replace("\"Total Cores\":4", "\"Total Cores\":400");
        return lines;
    }

    struct TaskFigures {
        qint64 index = 0;
        qint64 ms = 0;
        qint64 bytes = 0;
        qint64 records = 0;
    };

    /// The run as it might have gone, with other figures for the tasks of one stage.
    static std::shared_ptr<const Profile> variantOf(QByteArrayList lines, int stageId,
                                                    const std::function<void(TaskFigures&)>& alter)
    {
        for (QByteArray& line : lines) {
            if (!line.contains("TaskEnd\",\"Stage ID\":" + QByteArray::number(stageId) + ','))
                continue;
            const auto digitsOf = [&](const QByteArray& key) {
                const qsizetype start = line.indexOf('"' + key + "\":") + key.size() + 3;
                return std::pair(start, line.indexOf(',', start) - start);
            };
            const auto get = [&](const char* key) {
                return line.mid(digitsOf(key).first, digitsOf(key).second).toLongLong();
            };
            const auto set = [&](const char* key, qint64 value) {
                line.replace(digitsOf(key).first, digitsOf(key).second, QByteArray::number(value));
            };
            TaskFigures task{get("Index"), get("Finish Time") - get("Launch Time"), get("Local Bytes Read"),
                             get("Total Records Read")};
            alter(task);
            set("Finish Time", get("Launch Time") + task.ms);
            set("Local Bytes Read", task.bytes);
            set("Total Records Read", task.records);
        }
        return makeProfile(*LogFolder().load(lines.join()));
    }

    static QList<QJsonObject> alarmsOf(const Profile& profile, bool withInfo = false)
    {
        JsonWriter json;
        writeFindings(json, profile);
        QList<QJsonObject> alarms;
        for (const auto& finding : QJsonDocument::fromJson(json.finish()).array()) {
            if (withInfo || finding[u"severity"] != QLatin1String("info"))
                alarms += finding.toObject();
        }
        return alarms;
    }

    static void addLabels()
    {
        QTest::addColumn<QJsonObject>("label");
        const QJsonArray labels = QJsonDocument::fromJson(readFile(fixturePath("labels.json"))).array();
        QVERIFY(!labels.isEmpty());
        for (const auto& label : labels)
            QTest::newRow(qPrintable(label[u"log"].toString())) << label.toObject();
    }

    static void checkKey(const QJsonObject& label, const QJsonObject& finding)
    {
        QVERIFY(finding["keyColumns"].toArray().contains(label["key"]["column"]));
        const QJsonArray range = finding["hotPartition"].toArray();
        if (range.isEmpty() && label["partition_optional"].toBool())
            return;
        QCOMPARE(range.size(), 2);
        QCOMPARE_LE(range[0].toInt(), label["hot_partition"].toInt());
        QCOMPARE_GE(range[1].toInt(), label["hot_partition"].toInt());
        QCOMPARE_LE(range[1].toInt() - range[0].toInt(), label["shuffle_partitions"].toInt() / 20);
    }

private Q_SLOTS:
    void namesThePlantedCause_data() { addLabels(); }
    void namesThePlantedCause()
    {
        QFETCH(const QJsonObject, label);
        const QList<QJsonObject> alarms = alarmsOf(*profileOf(label["log"].toString()), label["minor"].toBool());
        if (label["cause"] == "none") {
            QVERIFY2(alarms.isEmpty(), qPrintable(alarms.value(0).value("summary").toString()));
            return;
        }
        QVERIFY(!alarms.isEmpty());
        const QJsonObject& first = alarms.first();
        if (!label["also"].toArray().contains(first["cause"]))
            QCOMPARE(first["cause"], label["cause"]);
        QCOMPARE(first["stageId"].toInt(-1), label["stage"].toInt(-1));
        for (const char* field : {"operator", "aqe"}) {
            if (label[field].isString())
                QCOMPARE(first[field], label[field]);
        }
        QVERIFY2(label["fixes"].toArray().contains(first["fix"]), qPrintable(first["fix"].toString()));
        if (label["key"].isObject() && first.contains("keyColumns") && label["operator"] != "rdd")
            checkKey(label, first);
    }

    void explainsEveryStage_data() { addLabels(); }
    void explainsEveryStage()
    {
        QFETCH(const QJsonObject, label);
        const auto profile = profileOf(label["log"].toString());
        for (const auto& stage : profile->stages) {
            const Explanation explanation = explainStage(*profile, *stage);
            QVERIFY(!stage->label->title.isEmpty() && !stage->label->title.contains(u'#'));
            QVERIFY(!explanation.steps.empty());
            QString words = explanation.headline;
            for (const FlowStep& step : explanation.steps) {
                QVERIFY(!step.answer.isEmpty());
                QVERIFY(std::ranges::is_sorted(step.rows));
                QVERIFY(step.rows.empty() || step.rows.back() < stage->stage->tasks.size());
                words += stepText(step);
            }
            QVERIFY2(!words.contains(QRegularExpression("#\\d|\\.\\. |–|(?<!')unknown")), qPrintable(words));
        }
    }

    void aCutLogNeverNamesAnotherCause_data() { addLabels(); }
    void aCutLogNeverNamesAnotherCause()
    {
        QFETCH(const QJsonObject, label);
        // Half a stage may not show yet that the hot key is NULL, nor why a running task is slow.
        QStringList allowed{label["cause"].toString()};
        if (label["cause"] != "none")
            allowed += "unexplained";
        if (label["cause"] == "null-key")
            allowed += "hot-key";
        const QByteArrayList lines = fixtureLines(fixtureOf(label["log"].toString()));
        const LogFolder folder;
        for (const qsizetype count : {lines.size() / 2, lines.size() * 9 / 10, lines.size() - 6}) {
            const auto profile = makeProfile(*folder.load(lines.first(count).join()));
            QVERIFY(!textReport(*profile).isEmpty());
            for (const QJsonObject& alarm : alarmsOf(*profile))
                QVERIFY2(allowed.contains(alarm["cause"].toString()), qPrintable(alarm["summary"].toString()));
        }
    }

    void aStageWithMostTasksDroppedDoesNotLackTasks()
    {
        QByteArrayList lines = fixtureLines("scaling/default-partitions-16.zstd");
        static const QRegularExpression laterTask("\"Index\":([2-9]|\\d\\d+),");
        lines.removeIf([](const QByteArray& line) { return laterTask.match(QString::fromUtf8(line)).hasMatch(); });
        const auto profile = makeProfile(*LogFolder().load(lines.join()));
        QVERIFY(profile->longestStage->unseenTaskCount() > 0);
        QCOMPARE(alarmsOf(*profile).size(), 0);
    }

    void aLogWithoutPlansGuessesNoFurther()
    {
        const auto causeWithoutPlans = [](const QString& run) {
            QByteArrayList lines = fixtureLines(fixtureOf(run));
            lines.removeIf([](const QByteArray& line) { return line.contains("sparkPlanInfo"); });
            return alarmsOf(*makeProfile(*LogFolder().load(lines.join()))).value(0).value("cause").toString();
        };
        QCOMPARE(causeWithoutPlans("many-to-many"), "unexplained");
        QCOMPARE(causeWithoutPlans("spark2-null"), "hot-key");
    }

    void takesAFullMergedTaskForNoHotKey()
    {
        const auto profile = variantOf(fixtureLines(fixtureOf("right-outer-minus-one")), 4, [](TaskFigures& task) {
            constexpr std::array figures{
                TaskFigures{0, 1000, 1'000'000, 32'000}, TaskFigures{1, 9000, 6'600'000, 215'000},
                TaskFigures{2, 1000, 1'000'000, 32'000}, TaskFigures{3, 17'000, 18'000'000, 868'000}};
            task = figures.at(task.index);
        });
        QCOMPARE(profile->findings.front().cause.name, "hot-key");
        QCOMPARE(profile->defaultStage()->stragglers.size(), 1U);
        QCOMPARE_GT(profile->findings.front().recoverableMs, 8000);
        QCOMPARE_LE(profile->findings.front().recoverableMs, 17'000 - 28'000 / 4);
    }

    void findsAnExplosionBesideAColdWave()
    {
        const QByteArrayList lines = linesWithManyCores("many-to-many");
        const auto profile =
            variantOf(lines, 2, [](TaskFigures& task) { task.ms = task.ms > 10'000 ? 20'000 : 10'000; });
        QCOMPARE(alarmsOf(*profile).value(0).value("cause"), "row-explosion");
    }

    void findsTheSideOfADeadTaskBesideALargerTable()
    {
        // The left side grows a hundredfold, evenly, and the hot task of the right side dies.
        QByteArrayList lines = fixtureLines(fixtureOf("anti-hot-right"));
        for (QByteArray& line : lines) {
            QString text = QString::fromUtf8(line);
            if (text.contains("TaskEnd\",\"Stage ID\":0,"))
                text.replace(QRegularExpression("(Shuffle (?:Bytes|Records) Written\":)(\\d+)"), "\\1\\2@")
                    .replace("@,", "00,")
                    .replace("@}", "00}");
            if (text.contains("\"Task ID\":23,"))
                text.replace("\"Success\"",
                             "\"ExecutorLostFailure\",\"Executor ID\":\"driver\",\"Exit Caused By App\":true");
            text.replace("records read\",\"Value\":\"40000", "records read\",\"Value\":\"3900000");
            line = text.replace("records read\",\"Value\":\"1000000", "records read\",\"Value\":\"146516").toUtf8();
        }
        const auto profile = variantOf(lines, 4, [](TaskFigures& task) {
            task.bytes = task.index == 17 ? 0 : task.bytes + 3'716'000;
            task.records = task.index == 17 ? 0 : task.records + 99'000;
        });
        const QJsonObject alarm = alarmsOf(*profile).value(0);
        QCOMPARE(alarm["cause"], "hot-key");
        QCOMPARE(alarm["aqe"], "side-not-splittable");
    }

    void prefersASuspectInTheMiddleToNullAtTheEdge()
    {
        // NULL lands in partition 42 of 200, and 'unknown' in 36.
        const auto isNullIn = [](PartitionRange range) {
            KeyGuess key{.types = {{KeyType::Kind::String}},
                         .partitionCount = 200,
                         .partition = HotPartition{range, (range.first + range.last) / 2.0, true}};
            trySuspects(key);
            return key.isProbablyNull();
        };
        QVERIFY(!isNullIn({33, 42}));
        QVERIFY(isNullIn({36, 45}));
    }

    void namesASuspectOnlyWhereChanceIsUnlikely()
    {
        // 'unknown' lands in partition 36 of 200.
        const auto isNamedAround = [](double centre) {
            KeyGuess key{.types = {{KeyType::Kind::String}},
                         .partitionCount = 200,
                         .partition = HotPartition{{28, 37}, centre, true}};
            trySuspects(key);
            return key.hasLikelySuspect() && key.suspects.front() == "'unknown'";
        };
        QVERIFY(isNamedAround(36.4));
        QVERIFY(!isNamedAround(28));

        // The key is another value, but 'none' shares its partition, one of 64.
        QVERIFY(!explainApplication(*profileOf("reconcile")).headline.contains("'none'"));
        QVERIFY(explainApplication(*profileOf("listed-sellers")).headline.endsWith("perhaps -1."));
    }

    void saysOnlyWhatTheLogShows_data()
    {
        QTest::addColumn<QString>("said");
        QTest::addColumn<QString>("notSaid");
        QTest::newRow("geocode") << "whether Python was computing or waiting"
                                 << "cost far more";
        QTest::newRow("costly-documents") << "cost far more"
                                          << "Python";
        QTest::newRow("cached-accounts") << "before you cache"
                                         << "86 rows";
        QTest::newRow("forecast-stores") << "smaller groups (changes the result)"
                                         << "count(1)";
        QTest::newRow("cleaned-emails") << "lower(trim(email)) IS NULL"
                                        << "None";
        QTest::newRow("null-safe-join") << "l.campaign_id <=> r.campaign_id"
                                        << "coalesce";
        QTest::newRow("rdd-join-none") << "def salted_join"
                                       << "74 rows";
        QTest::newRow("star-join") << "FROM lines GROUP BY promotion"
                                   << "FROM df";
        QTest::newRow("explode-long-arrays") << "repartition after the explode"
                                             << "regular expression";
    }
    void saysOnlyWhatTheLogShows()
    {
        QFETCH(const QString, said);
        QFETCH(const QString, notSaid);
        const QString report = textReport(*profileOf(QTest::currentDataTag())).simplified();
        QVERIFY2(report.contains(said) && !report.contains(notSaid), qPrintable(report));
    }

    void opensOnTheStageThatTheHeadlineNames_data() { addLabels(); }
    void opensOnTheStageThatTheHeadlineNames()
    {
        const auto profile = profileOf(QTest::currentDataTag());
        const auto named = QRegularExpression("[Ss]tage (\\d+)").match(explainApplication(*profile).headline);
        if (named.hasMatch())
            QCOMPARE(profile->defaultStage()->stage->key.id, named.captured(1).toInt());
        else if (profile->findings.empty())
            QCOMPARE(profile->defaultStage(), profile->longestStage);
    }

    void namesStagesWithoutPlansByWorkNotPlumbing()
    {
        QByteArrayList lines = fixtureLines(fixtureOf("anti-null"));
        lines.removeIf([](const QByteArray& line) { return line.contains("sparkPlanInfo"); });
        const auto profile = makeProfile(*LogFolder().load(lines.join()));
        for (const auto& stage : profile->stages)
            QVERIFY2(!(stage->label->title + stage->label->subtitle).contains("WholeStageCodegen"),
                     qPrintable(stage->label->title));
    }

    void namesStagesByWhatTheyDo()
    {
        const auto profile = profileOf("anti-null");
        const StageProfile& join = *profile->defaultStage();
        QCOMPARE(join.label->title, "Anti join on campaign_id");
        QVERIFY2(join.label->subtitle.contains(" ANTI JOIN "), qPrintable(join.label->subtitle));
        QCOMPARE(join.plan.readExchanges.size(), 2U);
        QVERIFY(profile->stages.front()->label->title.startsWith("Scan "));
        QVERIFY(isKnown(profile->stages.front()->plan.writtenExchange));
    }

    void namesAPySparkShuffleAfterTheUsersCall()
    {
        const auto profile = profileOf("link-ranks");
        QCOMPARE(profile->defaultStage()->label->title, "leftOuterJoin → sum");
        QVERIFY(explainStage(*profile, *profile->defaultStage()).fixes.front().changesResult);
    }

    void timesATaskByItsExecutorWhereTheClockWasSetBack()
    {
        const auto profile = variantOf(fixtureLines(fixtureOf("star-join")), 4,
                                       [](TaskFigures& task) { task.ms = task.ms > 10'000 ? -5000 : task.ms; });
        QCOMPARE(alarmsOf(*profile).value(0).value("cause"), "hot-key");
    }

    void mergesRepeatsAndSumsTheirWins()
    {
        const auto profile = profileOf("looped-join");
        const Finding& finding = profile->findings.front();
        QCOMPARE(finding.count, 8);
        std::int64_t sumMs = profile->recoverableMs(finding.stage);
        for (const StageKey repeat : finding.repeats) {
            QCOMPARE(profile->findStage(repeat)->label->shape, profile->findStage(finding.stage)->label->shape);
            sumMs += profile->recoverableMs(repeat);
        }
        QCOMPARE(finding.recoverableMs, sumMs);
    }

    void neverAdvisesAqeForAStreamingBatch()
    {
        const Explanation explanation = explainApplication(*profileOf("streaming-join"));
        QVERIFY(!explanation.fixes.empty());
        for (const Fix& fix : explanation.fixes)
            QVERIFY(fix.settings.isEmpty());
    }

    void triesAnotherKey()
    {
        const auto profile = profileOf("semi-zero");
        const StageProfile& stage = *profile->defaultStage();
        QCOMPARE(tryKey(stage, " 0 ").result, KeyTrial::Result::Lands);
        QCOMPARE(tryKey(stage, "-1").result, KeyTrial::Result::Misses);
        QCOMPARE(tryKey(stage, "'ES'").result, KeyTrial::Result::Invalid);
        QCOMPARE(tryKey(stage, "").result, KeyTrial::Result::Invalid);
        QCOMPARE(tryKey(*profile->stages.front(), "0").result, KeyTrial::Result::Invalid);
    }

    void blamesTheCountOfARepartition()
    {
        QString log = linesWithManyCores("repartition-count").join();
        log.replace(QRegularExpression("(\"Executor Run Time\"):\\d+"), "\\1:9900");
        log.replace(QRegularExpression("(\"Executor CPU Time\"):\\d+"), "\\1:9000000000");
        QByteArrayList lines = log.toUtf8().split('\n');
        for (QByteArray& line : lines)
            line += '\n';
        const auto profile = variantOf(lines, 2, [](TaskFigures& task) { task.ms = 10'000; });
        const Explanation explanation = explainStage(*profile, *profile->findStage({2, 0}));
        QCOMPARE(explanation.cause->name, "low-parallelism");
        QVERIFY(explanation.fixes.front().advice.startsWith("Raise the count in your repartition()"));
    }

    void aFindingPointsAtItsQueryAndExecutor()
    {
        const auto sample = makeProfile(loadLog(samplePath()));
        const qint64 queryId = sample->findStage(sample->findings.front().stage)->stage->queryId;
        QVERIFY(isKnown(queryId));
        QCOMPARE(alarmsOf(*sample).at(0)[u"queryId"].toInteger(-1), queryId);

        const auto killed = makeProfile(loadLog(fixturePath("planted/executor-killed.zstd")));
        const Application& application = *killed->application;
        const auto lost = std::ranges::find_if(application.executors,
                                               [](const Executor& executor) { return isKnown(executor.removedMs); });
        QCOMPARE(alarmsOf(*killed, true).at(0)[u"executorId"].toString(), application.text[lost->id]);
    }

    void findsALongInList()
    {
        const auto findingsWith = [](int length) {
            QByteArray lines = fixtureLines(fixtureOf("semi-zero")).join();
            const QByteArray filter = "\"simpleString\":\"Filter ";
            lines.replace(filter, filter + "shop#9L IN (" + QByteArray("7,").repeated(length - 1) + "7) AND ");
            QList<QJsonObject> findings = alarmsOf(*makeProfile(*LogFolder().load(lines)), true);
            findings.removeIf([](const QJsonObject& finding) { return finding["cause"] != "long-in-list"; });
            return findings;
        };
        QVERIFY(findingsWith(99).isEmpty());
        const QJsonObject finding = findingsWith(150).value(0);
        QCOMPARE(finding["fix"], "semi-join");
        QVERIFY(finding["summary"].toString().contains("a list of 150 values"));
        QVERIFY(finding["fixes"][0]["sql"].toString().contains("USING (shop)"));
    }

    void reportsFailuresAloneEvenWhereTheyAreCheap()
    {
        const QString report = textReport(*profileOf("flaky-service"));
        QVERIFY(report.contains("Did tasks fail?") && !report.contains("slowest task"));
        const auto cheap =
            variantOf(fixtureLines(fixtureOf("flaky-service")), 0, [](TaskFigures& task) { task.ms = 100; });
        QVERIFY(explainApplication(*cheap).steps.back().evidence.contains("Tasks failed in stage 0"));
    }

    void reportsTheVerdictFirst()
    {
        const auto profile = profileOf("spark2-null");
        const QStringList lines = textReport(*profile).split(u'\n');
        QCOMPARE(lines.first(), "WARNING: " + explainApplication(*profile).headline);
        QVERIFY(lines.first().endsWith("Its key is probably NULL."));
        const auto fixLine = std::ranges::find_if(lines, [](const QString& line) { return line.startsWith("Fix: "); });
        QCOMPARE_LT(fixLine - lines.begin(), 34);
        QCOMPARE_LE(lines.size(), 65);
        QVERIFY(!lines.join(u'\n').contains("\n\n\n"));
        for (const QString& line : lines)
            QCOMPARE_LE(line.size(), 100);
    }
};

SKEWSCOPE_SUITE(DiagnosisTest)
#include "tst_diagnosis.moc"
