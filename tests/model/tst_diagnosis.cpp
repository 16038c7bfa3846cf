#include "model/diagnosis/explanation.h"
#include "model/profile.h"
#include "model/report/findingsjson.h"
#include "model/report/jsonwriter.h"
#include "model/report/textreport.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/suite.h"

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

    static QList<QJsonObject> alarmsOf(const Profile& profile, bool withInfo = false)
    {
        JsonWriter json;
        writeFindings(json, profile);
        QList<QJsonObject> alarms;
        for (const auto& finding : QJsonDocument::fromJson(json.finish()).array()) {
            if (withInfo || finding[u"severity"] != u"info"_qs)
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
            QVERIFY(!stage->label.title.isEmpty() && !stage->label.title.contains(u'#'));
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
        const QStringList allowed{label["cause"].toString(), "unexplained", "hot-key"};
        const QByteArrayList lines = fixtureLines(fixtureOf(label["log"].toString()));
        const LogFolder folder;
        for (const qsizetype count : {lines.size() / 2, lines.size() * 9 / 10, lines.size() - 6}) {
            const auto profile = makeProfile(*folder.load(lines.first(count).join()));
            QVERIFY(!textReport(*profile).isEmpty());
            for (const QJsonObject& alarm : alarmsOf(*profile))
                QVERIFY2(allowed.contains(alarm["cause"].toString()), qPrintable(alarm["summary"].toString()));
        }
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

    void namesStagesByWhatTheyDo()
    {
        const auto profile = profileOf("anti-null");
        const StageProfile& join = *profile->defaultStage();
        QCOMPARE(join.label.title, "Anti join on campaign_id");
        QVERIFY2(join.label.subtitle.contains(" ANTI JOIN "), qPrintable(join.label.subtitle));
        QCOMPARE(join.plan.readExchanges.size(), 2U);
        QVERIFY(profile->stages.front()->label.title.startsWith("Scan "));
        QVERIFY(isKnown(profile->stages.front()->plan.writtenExchange));
    }

    void mergesRepeatsAndSumsTheirWins()
    {
        const auto profile = profileOf("looped-join");
        const Finding& finding = profile->findings.front();
        QCOMPARE(finding.count, 8);
        std::int64_t sumMs = profile->timeToWinMs(finding.stage);
        for (const StageKey repeat : finding.repeats) {
            QCOMPARE(profile->findStage(repeat)->label.shape, profile->findStage(finding.stage)->label.shape);
            sumMs += profile->timeToWinMs(repeat);
        }
        QCOMPARE(finding.recoverableMs, sumMs);
    }

    void neverAdvisesAqeForAStreamingBatch()
    {
        const Explanation explanation = explainApplication(*profileOf("streaming-join"));
        QVERIFY(!explanation.fixes.empty());
        for (const FixCard& card : explanation.fixes)
            QVERIFY(card.settings.isEmpty());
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

    void reportsTheVerdictFirst()
    {
        const auto profile = profileOf("spark2-null");
        const QStringList lines = textReport(*profile).split(u'\n');
        QCOMPARE(lines.first(), "WARNING: " + explainApplication(*profile).headline);
        QVERIFY(lines.first().endsWith("Its key is probably NULL."));
        const auto fixLine = std::ranges::find_if(lines, [](const QString& line) { return line.startsWith("Fix: "); });
        QCOMPARE_LT(fixLine - lines.begin(), 24);
        for (const QString& line : lines)
            QCOMPARE_LE(line.size(), 100);
    }
};

SKEWSCOPE_SUITE(DiagnosisTest)
#include "tst_diagnosis.moc"
