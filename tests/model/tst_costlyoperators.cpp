#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/plan/condition.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/sketchedrun.h"
#include "tests/support/suite.h"

#include <QRandomGenerator>
#include <QTest>

using namespace skewscope;
using namespace skewscope::test;

/// The rules about one costly operator, on real Spark runs and on the same runs with other words in their plans.
class CostlyOperatorsTest : public QObject {
    Q_OBJECT

    using Edits = QList<std::pair<QByteArray, QByteArray>>;

    static std::shared_ptr<const Profile> profileOf(const QString& run, const Edits& edits = {})
    {
        QByteArray log = fixtureLines("operators/" + run + ".zstd").join();
        for (const auto& [before, after] : edits) {
            if (!log.contains(before))
                qFatal("The log has no %s", before.constData());
            log.replace(before, after);
        }
        return makeProfile(*LogFolder().load(log));
    }

    static const Finding* operatorFinding(const Profile& profile)
    {
        static const QStringList causes{"unpruned-scan", "python-udf", "missed-broadcast", "nested-loop-join",
                                        "row-explosion"};
        const auto found = std::ranges::find_if(
            profile.findings, [](const Finding& finding) { return causes.contains(QString(finding.cause.name)); });
        return found == profile.findings.end() ? nullptr : &*found;
    }

    /// The first fix's title and SQL on one line, or "no finding".
    static QString firstFixOf(const QString& run, const Edits& edits)
    {
        const auto profile = profileOf(run, edits);
        const Finding* finding = operatorFinding(*profile);
        if (!finding)
            return "no finding";
        const Fix fix = explainFinding(*profile, *finding).fixes.front();
        return fix.title + ": " + (fix.sql.isEmpty() ? "no code" : fix.sql.simplified());
    }

    /// "name#12L", as the log of a run spells a column.
    static QByteArray columnIn(const QString& run, const QString& name, int occurrence = 0)
    {
        QStringList found;
        const QString log = fixtureLines("operators/" + run + ".zstd").join();
        for (const auto& match : QRegularExpression("\\b" + name + "#\\d+L?").globalMatch(log))
            found += match.captured();
        found.removeDuplicates();
        return found.at(occurrence).toUtf8();
    }

private slots:
    void findsTheOperator_data()
    {
        QTest::addColumn<QString>("cause");
        QTest::addColumn<QString>("operatorName");
        QTest::addColumn<QString>("fixes");
        QTest::addColumn<QString>("words");
        const auto row = [](const char* run, const char* cause, const char* name, const char* fixes,
                            const char* words) { QTest::newRow(run) << cause << name << fixes << words; };
        row("formatted-day", "unpruned-scan", "Filter", "push-filter", "on shipped_at then kept 1 in 16");
        row("chained-udfs", "python-udf", "BatchEvalPython", "native-function arrow-udf", "UDFs shorten, tidy");
        row("pandas-by-row", "python-udf", "ArrowEvalPython", "native-function", "pandas UDF tidy_each");
        row("shuffled-join", "missed-broadcast", "SortMergeJoin", "broadcast", "5.3 MiB of articles");
        row("late-broadcast", "missed-broadcast", "BroadcastHashJoin", "broadcast", "5.3 MiB of articles");
        row("star-join", "missed-broadcast", "SortMergeJoin", "broadcast broadcast", "Spark could also broadcast");
        row("rdd-join", "missed-broadcast", "", "broadcast", "of the right side, which could be broadcast");
        row("range-join", "nested-loop-join", "BroadcastNestedLoopJoin", "equi-join", "2,000 rows of tariffs");
        row("or-join", "nested-loop-join", "BroadcastNestedLoopJoin", "equi-join", "60,000 rows of buyers");
        row("cartesian-product", "nested-loop-join", "CartesianProduct", "equi-join",
            "15,000 rows of buyers with 12,000 rows of members");
        row("repeated-keys", "row-explosion", "BroadcastHashJoin", "dedupe-keys", "on depot made 191 million rows");
        row("paired-duplicates", "row-explosion", "SortMergeJoin", "dedupe-keys", "on sku made");
        row("udf-on-folders", "unpruned-scan", "Filter", "push-filter", "on ship_day then kept 1 in 12");
        row("selective-join-last", "row-explosion", "BroadcastHashJoin", "reorder-join", "a later join kept 1 in");
    }
    void findsTheOperator()
    {
        QFETCH(const QString, cause);
        QFETCH(const QString, operatorName);
        QFETCH(const QString, fixes);
        QFETCH(const QString, words);
        const auto profile = profileOf(QTest::currentDataTag());
        const Finding* finding = operatorFinding(*profile);
        QVERIFY(finding);
        QCOMPARE(finding, &profile->findings.front());
        QCOMPARE(finding->cause.name, cause);
        QVERIFY(finding->recoverableMs > 0 && finding->recoverableMs < profile->analysis->busyMs);
        const Plan* plan = profile->findStage(finding->stage)->plan.plan;
        QCOMPARE(plan ? profile->application->text[plan->nodes.at(finding->node).name] : "", operatorName);

        const Explanation explanation = explainFinding(*profile, *finding);
        QVERIFY2(explanation.headline.contains(words), qPrintable(explanation.headline));
        QStringList offered;
        for (const Fix& fix : explanation.fixes)
            offered += fix.name;
        QCOMPARE(offered.join(u' '), fixes);
    }

    void leavesSoundJobsAlone_data()
    {
        QTest::addColumn<bool>("unused");
        for (const char* run :
             {"pushed-filter", "hash-sample", "udf-on-few-rows", "window-on-join-key", "all-pairs", "pairs-by-design"})
            QTest::newRow(run) << true;
    }
    void leavesSoundJobsAlone() { QCOMPARE(firstFixOf(QTest::currentDataTag(), {}), "no finding"); }

    void rewritesFilters_data()
    {
        QTest::addColumn<QByteArray>("test");
        QTest::addColumn<QString>("ending");
        const auto row = [](const char* test, const char* ending) {
            QTest::newRow(test) << QByteArray(test) << ending;
        };
        row("(cast(@ as date) = 2026-01-31)",
            "WHERE shipped_at >= DATE '2026-01-31' AND shipped_at < DATE '2026-02-01'");
        row("(year(cast(@ as date)) <= 2025)", "WHERE shipped_at < DATE '2026-01-01'");
        row("(202512 < date_format(@, yyyyMM, Some(UTC)))", "WHERE shipped_at >= DATE '2026-01-01'");
        row("((year(cast(@ as date)) = 2026) && (month(cast(@ as date)) = 2))",
            "WHERE shipped_at >= DATE '2026-02-01' AND shipped_at < DATE '2026-03-01'");
        row("(substring(cast(@ as string), 1, 7) = 2026-12)", "< DATE '2027-01-01'");
        row("(date_format(@, dd.MM.yyyy, Some(UTC)) > 08.01.2026)", "no code");
        row("(date_format(@, yyyy-MM-dd, Some(UTC)) = '; DROP TABLE x)", "no code");
        row("((year(@) = 2020) OR (year(@) = 2026))", "no code");
        row("(UDF(@) = 3)", "no code");
        row("Job$$Lambda$12/0x1@5.apply", "no code");
        row("(@ >= 2026-01-08 00:00:00)", "no finding");
        row("StartsWith(cast(@ as string), 2026-01)", "< DATE '2026-02-01'");
        row("(regexp_extract(@, x, 1) = 3)", "ship_day: no code"); // its rows lie in one folder
        row("(@ > cast(other#99 as timestamp))", "no finding");
    }
    void rewritesFilters()
    {
        QFETCH(QByteArray, test);
        QFETCH(const QString, ending);
        const QByteArray column = columnIn("formatted-day", "shipped_at");
        const QByteArray log = fixtureLines("operators/formatted-day.zstd").join();
        const qsizetype start = log.indexOf("(date_format(" + column);
        const QByteArray original = log.mid(start, log.indexOf("2026-01-08)", start) + 11 - start);
        if (!test.endsWith("apply"))
            test.replace("@", column);
        const QString fix = firstFixOf("formatted-day", {{original, test}});
        QVERIFY2(fix.endsWith(ending), qPrintable(fix));
    }

    void findsKeysInConditions_data()
    {
        QTest::addColumn<QByteArray>("join");
        QTest::addColumn<QString>("words");
        const auto row = [](const char* join, const char* words) { QTest::newRow(join) << QByteArray(join) << words; };
        row("LeftAnti, ((L1 = R1) OR isnull((L1 = R1)))",
            "NOT EXISTS in place of NOT IN: SELECT * FROM buyers l LEFT ANTI");
        row("LeftSemi, ((L1 = R1) || (L2 = R2))", "FROM rest l LEFT SEMI JOIN members r ON (l.phone = r.phone)");
        row("Inner, (((L1 = R1) OR (L2 = R2)) AND (L1 > 5))", "ON ((l.email = r.email) AND (l.email > 5))");
        row("Inner, ((R1 <= L1) AND (R2 > L1))", "Join on buckets of email: WITH grid");
        row("LeftOuter, ((R1 >= L1) AND (R1 < L2))", "Join on buckets of email: no code"); // ranges would repeat
        row("Inner, ((L1 = R1) OR (L2 > R2))", "Give the join a key: no code");
        row("Inner, Contains(L1, R1)", "Give the join a key: no code");
    }
    void findsKeysInConditions()
    {
        QFETCH(QByteArray, join);
        QFETCH(const QString, words);
        QByteArray original = "LeftOuter, ((L1 = R1) OR (L2 = R2))";
        for (QByteArray* text : {&original, &join}) {
            text->replace("L1", "<e>").replace("L2", "<p>");
            text->replace("R1", columnIn("or-join", "email", 1)).replace("R2", columnIn("or-join", "phone", 1));
            text->replace("<e>", columnIn("or-join", "email")).replace("<p>", columnIn("or-join", "phone"));
        }
        const QString fix = firstFixOf("or-join", {{original, join}});
        QVERIFY2(fix.contains(words), qPrintable(fix));
    }

    void allPairsAreNeedlessWhereOnlyTheBestAreKept()
    {
        const Edits morePairs{{"\"60000\"", "\"600000\""}};
        QCOMPARE(firstFixOf("all-pairs", morePairs), "no finding");
        QCOMPARE(firstFixOf("all-pairs", morePairs + Edits{{"keys=[]", "keys=[email#1]"}}),
                 "Give the join a key: no code");
    }

    void aCartesianOfRddsCountsBeforeAFilter()
    {
        const auto findsWith = [](const char* next) {
            SketchedRun run;
            run.addStage({.taskMs = evenTasks(8, 10'000), .rddNames = {"CartesianRDD", "MapPartitionsRDD"}});
            run.builder().stage({0}).rdds.front().scope = run.builder().intern("cartesian", TextKind::Label);
            run.builder().stage({0}).rdds.back().scope = run.builder().intern(next, TextKind::Label);
            const auto profile = makeProfile(run.finish());
            const Finding* finding = operatorFinding(*profile);
            return finding && finding->isUpperBound
                && explainFinding(*profile, *finding).headline.contains("cartesian()");
        };
        QVERIFY(findsWith("filter"));
        QVERIFY(!findsWith("map"));
    }

    void broadcastsOnlyWhatSparkCan()
    {
        QVERIFY(firstFixOf("shuffled-join", {{"], Inner", "], LeftAnti"}}).startsWith("Broadcast articles"));
        QCOMPARE(firstFixOf("shuffled-join", {{"], Inner", "], RightOuter"}}), "no finding");
        QCOMPARE(firstFixOf("shuffled-join", {{"], Inner", "], FullOuter"}}), "no finding");
        QCOMPARE(firstFixOf("shuffled-join", {{"ENSURE_REQUIREMENTS", "REPARTITION_BY_COL"}}), "no finding");
        QCOMPARE(firstFixOf("shuffled-join", {{"\"5600000\"", "\"96000000\""}}), "no finding");
    }

    void leavesAVectorisedUdfAlone()
    {
        const Edits tenTimesTheRows{{"\"2400000\"", "\"24000000\""}};
        QCOMPARE(firstFixOf("pandas-by-row", tenTimesTheRows), "no finding");
    }

    void offersArrowOnlyWhereSparkHasIt()
    {
        const auto arrowCodeOf = [](const Edits& edits) {
            const auto profile = profileOf("chained-udfs", edits);
            return explainFinding(*profile, *operatorFinding(*profile)).fixes.back().pyspark;
        };
        QVERIFY(arrowCodeOf({}).contains("useArrow=True"));
        QCOMPARE(arrowCodeOf({{"\"Spark Version\":\"4.1.2\"", "\"Spark Version\":\"3.3.0\""}}), "");
    }

    void knowsTheNamesOfOtherEngines()
    {
        const QByteArray filter = "\"nodeName\":\"Filter\",\"simpleString\":\"Filter ";
        const QString plain = firstFixOf("formatted-day", {});
        for (const char* other : {"\"nodeName\":\"CometFilter\",\"simpleString\":\"CometFilter [a#1, b#2], ",
                                  "\"nodeName\":\"PhotonFilter\",\"simpleString\":\"PhotonFilter ",
                                  "\"nodeName\":\"FilterExecTransformer\",\"simpleString\":\"FilterExecTransformer "})
            QCOMPARE(firstFixOf("formatted-day", {{filter, other}}), plain);
        QCOMPARE(firstFixOf("or-join", {{"BroadcastNestedLoopJoin", "GpuBroadcastNestedLoopJoin"}}),
                 firstFixOf("or-join", {}));
    }

    void splitsConditions()
    {
        QCOMPARE(conjunctsOf("((isnotnull(a#1) AND (f(a#1) = 2)) AND ((b#2L < 3) OR c#3))"),
                 (Expressions{"isnotnull(a#1)", "f(a#1) = 2", "(b#2L < 3) OR c#3"}));
        QCOMPARE(attributesOf("f(b#2L, g(a#1)#7, b#2L)"), (Expressions{"a#1", "b#2L"}));
        QCOMPARE(functionsOf("(f(g(a#1), Some(UTC)) + 1)"), (Expressions{"f", "g"}));
        QVERIFY(splitPredicate("(a#1 + 1) <= b#2").mirrored().sign == ">=");
    }

    void splitsAnyText()
    {
        const QByteArrayList pieces{"(", ")", " AND ", " OR ", " = ", "a#1", "#", " ", "[", ",", "StartsWith("};
        QRandomGenerator random(1);
        for (int round = 0; round < 2000; ++round) {
            std::string text;
            for (int count = random.bounded(12); count > 0; --count)
                text += pieces[random.bounded(pieces.size())].toStdString();
            const Predicate predicate = splitPredicate(text);
            for (const Expressions& parts : {conjunctsOf(text), disjunctsOf(text), attributesOf(text),
                                             functionsOf(text), Expressions{predicate.left, predicate.right}})
                QVERIFY(std::ranges::all_of(parts, [&](std::string_view part) { return contains(text, part); }));
        }
    }
};

SKEWSCOPE_SUITE(CostlyOperatorsTest)
#include "tst_costlyoperators.moc"
