#include "model/core/idsearch.h"
#include "model/core/jsonwriter.h"
#include "model/core/sorted.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "tests/support/fixtures.h"
#include "tests/support/jsonreport.h"
#include "tests/support/logfiles.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>

#include <random>

using namespace skewscope;
using namespace skewscope::test;

class Numbers : public QObject {
    Q_OBJECT

    static void collectDifferences(const QJsonValue& wanted, const QJsonValue& got, const QString& path,
                                   QStringList& differences)
    {
        for (const QString& key : wanted.toObject().keys())
            collectDifferences(wanted[key], got[key], path + '.' + key, differences);
        if (!wanted.isObject() && wanted != got)
            differences += path;
    }

private Q_SLOTS:
    void equalTheHistoryServers_data()
    {
        QTest::addColumn<QString>("log");
        for (const char* log : {"codecs/tiny.zstd", "codecs/tiny.lz4", "codecs/tiny.snappy", "codecs/tiny.lzf",
                                "troubled.zstd", "spark2.zstd"})
            QTest::newRow(log) << log;
    }

    void equalTheHistoryServers()
    {
        QFETCH(QString, log);
        const QJsonArray wanted =
            QJsonDocument::fromJson(readFile(fixturePath("answers/" + QFileInfo(log).baseName() + ".json")))["stages"]
                .toArray();
        const QJsonDocument report = QJsonDocument::fromJson(jsonReport(*makeProfile(loadLog(fixturePath(log)))));
        QJsonArray ran;
        for (const QJsonValue stage : report["stages"].toArray()) {
            if (stage["status"] != "SKIPPED")
                ran += stage;
        }
        QVERIFY(wanted.size() >= 5);
        QCOMPARE(ran.size(), wanted.size());
        QStringList differences;
        for (qsizetype at = 0; at < wanted.size(); ++at)
            collectDifferences(wanted.at(at), ran.at(at), QString::number(at), differences);
        if (log == "spark2.zstd") // the History Server overlooks Spark 2's peak memory, and answers 0
            differences.removeIf([](const QString& path) { return path.endsWith("peakExecutionMemory"); });
        QCOMPARE(differences.join(' '), QString());
        QCOMPARE(report["warnings"].toArray(), QJsonArray());
    }

    void percentilesFollowSparksRankRule()
    {
        std::mt19937_64 random(1);
        for (int round = 0; round < 400; ++round) {
            std::vector<std::int64_t> values(1 + random() % (round % 10 == 0 ? 20'000 : 120));
            const auto bits = static_cast<int>(random() % 50);
            for (std::int64_t& value : values)
                value = static_cast<std::int64_t>(random() >> (63 - (random() % 200 == 0 ? 60 : bits)));
            const Percentiles got = percentilesOf(values);
            std::ranges::sort(values);
            const auto at = [&](double q) {
                return values[std::min(static_cast<std::size_t>(q * static_cast<double>(values.size())),
                                       values.size() - 1)];
            };
            QVERIFY((got == Percentiles{at(0), at(0.25), at(0.5), at(0.75), at(0.99), at(1)}));
        }
        QCOMPARE(percentilesOf(std::array<std::int64_t, 2>{7, 3}).median, 7);
        QCOMPARE(percentilesOf({}).max, unknown);
    }

    void columnsKeepAnyValueInAnyOrder()
    {
        std::mt19937_64 random(2);
        for (int round = 0; round < 200; ++round) {
            IntColumn column;
            const std::size_t expectedRows = random() % (round % 2 == 0 ? 300 : 3);
            std::map<std::size_t, std::int64_t> expected;
            for (int step = 0; step < 400; ++step) {
                const std::size_t row = random() % (step < 4 ? 2 : column.size() + 3);
                const auto value = static_cast<std::int64_t>(step < round / 20        ? 5
                                                                 : random() % 97 == 0 ? random()
                                                                                      : random() % 1000);
                column.put(row, expected[row] = value, expectedRows);
                QCOMPARE(IntColumn(column)[expected.begin()->first], expected.begin()->second);
            }
            QCOMPARE(column.size(), expected.rbegin()->first + 1);
            for (const auto& [row, value] : expected)
                QCOMPARE(column[row], value);
        }
    }

    void aColumnOfFewRowsKeepsValuesAtEachEdgeOfItsForms()
    {
        std::vector<std::int64_t> edges{0, unknown, std::numeric_limits<std::int64_t>::min(),
                                        std::numeric_limits<std::int64_t>::max()};
        for (const int bits : {17, 18, 31, 32, 42, 43}) {
            for (const std::int64_t edge : {std::int64_t{1} << bits, -(std::int64_t{1} << bits)})
                edges.insert(edges.end(), {edge - 1, edge, edge + 1});
        }
        std::mt19937_64 random(4);
        for (int round = 0; round < 20'000; ++round) {
            const auto first = static_cast<std::uint64_t>(edges[random() % edges.size()]);
            IntColumn column;
            std::vector<std::int64_t> expected;
            for (int step = 0; step < 4; ++step) {
                const std::size_t row = random() % (expected.size() + 1);
                expected.resize(std::max(expected.size(), row + 1));
                expected[row] = static_cast<std::int64_t>(first + (step > 0 ? edges[random() % edges.size()] : 0));
                column.put(row, expected[row], round % 4);
                std::vector<std::int64_t> read;
                IntColumn(column).forEach([&](std::size_t, std::int64_t value) { read.push_back(value); });
                QCOMPARE(read, expected);
            }
        }
    }

    void listsOfAnyLengthSurviveCopiesAndMoves()
    {
        std::mt19937_64 random(5);
        IntList kept;
        for (int round = 0; round < 500; ++round) {
            std::vector<int> expected(random() % 6);
            std::ranges::generate(expected, [&] { return static_cast<int>(random()); });
            IntList list(expected);
            kept = list;
            const IntList moved = std::move(list);
            QCOMPARE(std::vector(kept.begin(), kept.end()), expected);
            QVERIFY(moved == kept);
        }
    }

    void aStagesTotalsKeepAnyValue()
    {
        constexpr std::int64_t edge = std::int64_t{1} << 31;
        constexpr std::array<std::int64_t, 10> edges{0,    0,     1,         unknown,  edge - 1,
                                                     edge, -edge, -edge - 1, 2 * edge, edge << 31};
        std::mt19937_64 random(6);
        MetricValues expected;
        StageTotals totals;
        for (int round = 0; round < 2000; ++round) {
            const Metric changed = allMetrics[random() % metricCount];
            totals.set(changed, expected[changed] = edges[random() % edges.size()]);
            QVERIFY(MetricValues(totals) == expected);
            for (const Metric metric : allMetrics)
                QCOMPARE(totals[metric], expected[metric]);
        }
    }

    void idsAreFoundHoweverTheyAreSpread()
    {
        std::mt19937_64 random(3);
        for (int round = 0; round < 200; ++round) {
            std::vector<std::int64_t> ids;
            for (std::int64_t id = 0; std::ssize(ids) < round % 40; ids.push_back(id))
                id += 1 + static_cast<std::int64_t>(random() % (random() % 9 == 0 ? 300 : 2));
            for (std::int64_t id = -1; id < 2000; ++id)
                QVERIFY(findById(ids, id, std::identity()) == findSorted(ids, id));
        }
    }

    void readAsPeopleExpect()
    {
        QCOMPARE(formatDuration(999), "999 ms");
        QCOMPARE(formatDuration(2450), "2.5 s");
        QCOMPARE(formatDuration(59'700), "1 min");
        QCOMPARE(formatDuration(339'000), "5 min 39 s");
        QCOMPARE(formatDuration(3'599'900), "1 h");
        QCOMPARE(formatDuration(unknown), "unknown");
        QCOMPARE(formatBytes(1536), "1.5 KiB");
        QCOMPARE(formatCount(1'234'567), "1,234,567");
        QCOMPARE(formatShortCount(999'700), "1 M");
        QCOMPARE(formatShortCount(1'400'000'000), "1.4 billion");
        QCOMPARE(formatLikeSpark(450'000, Unit::Milliseconds), "7.5 min");
        QCOMPARE(formatLikeSpark(250'000'000, Unit::Nanoseconds), "0.3 s");
    }

    void jsonKeepsAnyText()
    {
        QString text = "Análisis 日志 \"\\";
        for (char16_t c = 0; c < 128; ++c)
            text += c;
        const QByteArray json =
            JsonWriter().beginObject().key("a\"").text(text).key("b").known(unknown).endObject().finish();
        QCOMPARE(QJsonDocument::fromJson(json).object(), (QJsonObject{{"a\"", text}, {"b", QJsonValue::Null}}));
    }
};

SKEWSCOPE_SUITE(Numbers)
#include "tst_numbers.moc"
