#include "model/diagnosis/profile.h"
#include "model/import/snapshot/schema.h"
#include "model/import/snapshot/snapshot.h"
#include "model/import/snapshot/snapshotjson.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/openedsource.h"
#include "tests/support/suite.h"

#include <QTest>

#include <random>
#include <set>

using namespace skewscope;
using namespace skewscope::test;

namespace {

struct AnyMember {
    template <typename T>
    operator T() const;
};

/// The most values that the struct can be initialised with.
template <typename T, typename... Members>
constexpr std::size_t memberCount()
{
    if constexpr (requires { T{Members{}..., AnyMember{}}; })
        return memberCount<T, Members..., AnyMember>();
    else
        return sizeof...(Members);
}

/// Visits every struct that an Application can hold, and names those that have more members than the schema lists.
struct SchemaAudit {
    QStringList incomplete;
    int structs = 0;

    template <typename T>
    void visit(const std::vector<T>&)
    {
        visit(T{});
    }
    template <typename T>
    void visit(const std::shared_ptr<const T>&)
    {
        visit(T{});
    }
    void visit(const Plan&)
    {
        static_assert(memberCount<Plan>() == memberCount<WholePlan>() + 1); // idBase is added to each id
        visit(WholePlan());
    }
    template <typename T>
    void visit(const T& value)
    {
        constexpr bool isList =
            std::same_as<T, MetricValues> || std::same_as<T, BatchPhases> || std::same_as<T, TaskState>;
        if constexpr (std::is_aggregate_v<T> && !isList) {
            std::set<const void*> members;
            std::set<std::string_view> names;
            snapshot::describe(value, [&](std::string_view name, const auto& member) {
                members.insert(&member);
                names.insert(name);
                visit(member);
            });
            std::size_t expected = memberCount<T>();
            expected -= std::same_as<T, Application> ? 1 : 0;             // the text is written apart
            expected += std::same_as<T, Stage> ? 1 : 0;                   // the key is two fields
            expected += std::same_as<T, TaskTable> ? metricCount - 1 : 0; // each metric is a field
            ++structs;
            if (members.size() != expected || names.size() != expected)
                incomplete += typeid(T).name();
        }
    }
};

} // namespace

class SnapshotTest : public QObject {
    Q_OBJECT

    /// Of a run with failures and plans.
    static QByteArray wholeJson() { return snapshot::writeJson(*loadLog(fixturePath("rest/4.1/log.zstd"))); }

private Q_SLOTS:
    void roundTrips()
    {
        for (const QString& log : {samplePath(), fixturePath("troubled.zstd"), fixturePath("spark2.zstd"),
                                   fixturePath("planted/streaming-join.zstd")}) {
            const auto original = loadLog(log);
            const auto reread = decodeSnapshot(encodeSnapshot(*original));
            QVERIFY2(reread, qPrintable(log));
            QCOMPARE(describe(**reread), describe(*original));
            QVERIFY(snapshot::writeJson(**reread) == snapshot::writeJson(*original));
        }
    }

    void listsEveryField()
    {
        SchemaAudit audit;
        audit.visit(Application());
        QCOMPARE(audit.incomplete, QStringList());
        QVERIFY(audit.structs > 20);
        QCOMPARE(memberCount<TaskState>(), 3); // stateCode() packs them by hand
    }

    void opensByContent()
    {
        const LogFolder folder;
        const auto original = loadLog(samplePath());
        QVERIFY(!saveSnapshot(*original, folder.path("no-suffix")));
        folder.put("unpacked", snapshot::writeJson(*original));
        folder.put("mailed.gz", gzipOf(encodeSnapshot(*original)));
        for (const char* name : {"no-suffix", "unpacked", "mailed.gz"}) {
            OpenedSource opened({.location = folder.path(name)});
            QCOMPARE(opened.waitForEnd().error, "");
            QCOMPARE(describe(opened.application()), describe(*original));
        }
        QVERIFY(!isSnapshotFile(folder.put("log.skewscope", readFile(samplePath()))));
    }

    void readsTheSameWhetherItsStagesCanBeCutOutOrNot()
    {
        const QByteArray json = wholeJson();
        const auto original = *decodeSnapshot(json);
        QCOMPARE(json.mid(json.indexOf("\n  \"stages\":[\n")).count("\n    {"), std::ssize(original->stages));
        for (const QByteArray& edited :
             {QByteArray(json).replace('\n', ""), QByteArray(json).replace(",\"rdds\":", ",\n\"rdds\":"),
              json.trimmed().chopped(2) + ",\n  \"more\":[\n    1\n  ]\n}\n"}) {
            const auto reread = decodeSnapshot(edited);
            QVERIFY(reread);
            QVERIFY(snapshot::writeJson(**reread) == json);
        }
    }

    void opensVersion1()
    {
        const auto application = loadSnapshot(fixturePath("snapshots/version1.skewscope"));
        QVERIFY(application);
        QCOMPARE((*application)->text[(*application)->info.name], "live-revenue");
        const Stage& join = *(*application)->stages.back();
        QVERIFY(join.isRunning());
        QCOMPARE(join.tasks.size(), 50);
        QCOMPARE(join.numCompleteTasks, 49);
        QCOMPARE(join.tasks.status(42), TaskStatus::Running);
        QVERIFY(join.tasks.value(Metric::ShuffleReadRecords, 42) > 30'000);
        QVERIFY(!(*application)->findQuery(join.queryId)->plan.nodes.empty());
        QVERIFY(!(*application)->driver.peaks.isSampled());
        QCOMPARE(join.rdds.front().storageLevel, StorageLevel::Unknown);
    }

    void opensWhatTheLastReleaseSaved()
    {
        const auto saved = loadSnapshot(fixturePath("snapshots/release-0.2.0.skewscope"));
        QVERIFY(saved);
        const auto log = loadLog(fixturePath("planted/streaming-join.zstd"));
        QCOMPARE(describe(**saved), describe(*log));
        QVERIFY((*saved)->streams.empty());
        QCOMPARE(log->streams.size(), 1);
    }

    void explainsANewerVersion()
    {
        const auto result = decodeSnapshot(wholeJson().replace("\"version\":2", "\"version\":3"));
        QVERIFY(!result);
        QVERIFY(result.error().message.contains("Update Skewscope"));
    }

    void opensWithAnyTaskIndexThatALogCanHave()
    {
        QByteArray log = fixtureLines("troubled.zstd").join();
        const auto loaded = LogFolder().load(log.replace("\"Index\":1,", "\"Index\":9223372036854775807,"));
        const auto reopened = decodeSnapshot(encodeSnapshot(**loaded));
        QVERIFY(reopened);
        QCOMPARE(describe(**reopened), describe(**loaded));
    }

    void refusesACutOrChangedFile()
    {
        const QByteArray whole = encodeSnapshot(*loadLog(samplePath()));
        for (const qsizetype size : {qsizetype{0}, qsizetype{3}, whole.size() / 2, whole.size() - 1})
            QVERIFY(!decodeSnapshot(whole.left(size)));
        QByteArray changed = whole;
        changed[whole.size() / 2] ^= 1;
        QVERIFY(!decodeSnapshot(changed));
    }

    void refusesWhatIsOutOfRange_data()
    {
        QTest::addColumn<QString>("replacement");
        QTest::newRow("\"name\":\\d+") << "\"name\":99999";
        QTest::newRow("\"row\":\\d+") << "\"row\":99999";
        QTest::newRow("\"executor\":(\\d+|\\[[^]]+\\])") << "\"executor\":99";
        QTest::newRow("\"fetchedFrom\":-?\\d+") << "\"fetchedFrom\":99";
        QTest::newRow("\"launchMs\":\\[\\d+,") << "\"launchMs\":[";
        QTest::newRow("\"state\":\\[\\d+") << "\"state\":[9";
        QTest::newRow("\"subtreeEnd\":\\d+") << "\"subtreeEnd\":99999";
        QTest::newRow("\"parent\":0") << "\"parent\":1";
        QTest::newRow("\"metricCount\":\\d+") << "\"metricCount\":2147483647";
        QTest::newRow("\"inputBytes\":\\d+") << "\"inputBytes\":9223372036854775807";
        QTest::newRow("\"value\":\\d+\\}\\],\"samples") << "\"value\":9223372036854775807}],\"samples";
        QTest::newRow("\"stream\":-1") << "\"stream\":0";
        QTest::newRow("\"JVMHeapMemory\":-?\\d+") << "\"JVMHeapMemory\":9223372036854775807";
        QTest::newRow("\"nowMs\":\\d+") << "\"nowMs\":9223372036854775807";
        QTest::newRow("\"id\":0,\"attempt\"") << "\"id\":999,\"attempt\"";
    }

    void refusesWhatIsOutOfRange()
    {
        QFETCH(QString, replacement);
        QString json = wholeJson();
        const auto match = QRegularExpression(QTest::currentDataTag()).match(json);
        QVERIFY(match.hasMatch());
        QVERIFY(!decodeSnapshot(json.replace(match.capturedStart(), match.capturedLength(), replacement).toUtf8()));
    }

    void survivesChangedDigits()
    {
        const QByteArray json = wholeJson();
        std::mt19937 random(1);
        int accepted = 0;
        for (int round = 0; round < 150; ++round) {
            QByteArray changed = json;
            for (int edits = 0; edits < 5;) {
                if (char& c = changed[random() % changed.size()]; c >= '0' && c <= '9')
                    c = static_cast<char>('1' + (random() + ++edits) % 9);
            }
            if (const auto application = decodeSnapshot(changed))
                accepted += makeProfile(*application) ? 1 : 0;
        }
        QVERIFY(accepted > 0 && accepted < 150);
    }
};

SKEWSCOPE_SUITE(SnapshotTest)
#include "tst_snapshot.moc"
