#include "model/core/outputfile.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/openedsource.h"
#include "tests/support/suite.h"

#include <QTest>
#include <QThread>

using namespace skewscope;
using namespace skewscope::test;

class LogSourceTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void anOutlineChangesNothingOfTheLoad()
    {
        const QString path = fixturePath("streams/state.zstd");
        EventLogReader reader(findEventLogs(path)->front());
        std::vector<std::shared_ptr<const Application>> outlines;
        reader.setOutlineCallback([&](const auto& outline) { outlines.push_back(outline); });
        int chunks = 0;
        const auto whole = reader.read([&](std::int64_t, std::int64_t) {
            QThread::msleep(++chunks % 8 == 5 ? 310 : 0);
            return true;
        });
        QCOMPARE_GE(outlines.size(), 2U);
        QCOMPARE_LT(outlines.front()->stages.size(), (*whole)->stages.size());
        QCOMPARE(describe(**whole), describe(*loadLog(path)));
    }

    void choosesAmongApplications()
    {
        const LogFolder folder;
        folder.put("first", readFile(fixturePath("troubled.zstd")));
        folder.put("second", readFile(fixturePath("spark2.zstd")));
        OpenedSource both({.location = folder.path()});
        QCOMPARE(both.waitForEnd().choices.size(), 2);

        const ApplicationListing wanted = both.choices.back();
        for (const QString& choice : {wanted.id, wanted.location}) {
            OpenedSource one({.location = folder.path(), .application = choice});
            QCOMPARE(one.waitForEnd().publications, 1);
            QCOMPARE(one.application().text[one.application().info.id], wanted.id);
        }
        for (const QString& location : {folder.path(), folder.path("first")})
            QVERIFY(OpenedSource({location, "app-none"}).waitForEnd().error.contains("no application \"app-none\""));
    }

    void followsAGrowingLog()
    {
        const LogFolder folder;
        const QByteArrayList parts = splitEvenly(fixtureLines("troubled.zstd"), 2);
        OpenedSource opened({.location = folder.put("app.inprogress", parts[0]), .follow = true});
        QVERIFY(opened.waitUntil([&] { return opened.contact.state == Contact::State::Live; }));
        QVERIFY(!opened.application().info.completed);

        folder.append("app.inprogress", parts[1]);
        QCOMPARE(opened.waitForEnd().contact.state, Contact::State::Static);
        QCOMPARE(describe(opened.application()), describe(*loadLog(fixturePath("troubled.zstd"))));
    }

    void outlastsAReadError()
    {
        const LogFolder folder;
        const QByteArrayList parts = splitEvenly(fixtureLines("troubled.zstd"), 3);
        const QString path = folder.put("app.inprogress", parts[0] + parts[1]);
        OpenedSource opened({.location = path, .follow = true});
        QVERIFY(opened.waitUntil([&] { return opened.contact.state == Contact::State::Live; }));
        const QStringList shown = describe(opened.application());

        QVERIFY(QFile::rename(path, folder.path("away")));
        QVERIFY(opened.waitUntil([&] { return opened.contact.problem.contains("Cannot open"); }));
        folder.put("app.inprogress", parts[0]);
        QVERIFY(opened.waitUntil([&] { return opened.contact.problem.contains("no longer holds"); }));
        QCOMPARE(describe(opened.application()), shown);

        QVERIFY(QFile::remove(path));
        folder.put("app", parts.join());
        QCOMPARE(opened.waitForEnd().contact.state, Contact::State::Static);
        QCOMPARE(describe(opened.application()), describe(*loadLog(fixturePath("troubled.zstd"))));
    }

    void followsALogThatIsReplacedByALongerCopy()
    {
        const LogFolder folder;
        const QByteArrayList parts = splitEvenly(fixtureLines("troubled.zstd"), 2);
        const QString path = folder.put("app.inprogress", parts[0]);
        const QDateTime writtenAt = QFileInfo(path).lastModified();
        OpenedSource opened({.location = path, .follow = true});
        QVERIFY(opened.waitUntil([&] { return opened.contact.state == Contact::State::Live; }));
        QVERIFY(!writeFile(path, parts.join()));
        QFile copy(path); // as on a file system whose clock has not ticked meanwhile
        QVERIFY(copy.open(QIODevice::Append) && copy.setFileTime(writtenAt, QFile::FileModificationTime));
        QVERIFY(opened.waitForEnd().application().info.completed);
    }

    void doesNotMergeALogThatIsCopiedOverIt()
    {
        for (const QString name : {"app.inprogress", "events_1_app"}) {
            const LogFolder folder;
            const QByteArrayList parts = splitEvenly(fixtureLines("codecs/tiny.zstd"), 2);
            folder.put("appstatus_app.inprogress", "");
            QFile log(folder.put(name, parts[0]));
            const auto overwrite = [&](const QByteArray& bytes) {
                QVERIFY(log.open(QIODevice::WriteOnly) && log.write(bytes) == bytes.size());
                log.close();
            };
            OpenedSource opened({.location = log.fileName(), .follow = true});
            QVERIFY(opened.waitUntil([&] { return opened.contact.state == Contact::State::Live; }));
            overwrite(fixtureLines("troubled.zstd").join());
            QVERIFY(opened.waitUntil([&] { return opened.contact.problem.contains("Another application"); }));
            QCOMPARE(opened.publications, 1);

            overwrite(parts.join());
            QCOMPARE(describe(opened.waitForEnd().application()), describe(*loadLog(fixturePath("codecs/tiny.zstd"))));
        }
    }

    void doesNotCallAnOldLogLive()
    {
        const LogFolder folder;
        QFile log(folder.put("app.inprogress", splitEvenly(fixtureLines("troubled.zstd"), 2).first()));
        QVERIFY(log.open(QIODevice::Append));
        QVERIFY(log.setFileTime(QDateTime::currentDateTime().addDays(-1), QFile::FileModificationTime));
        OpenedSource opened({.location = log.fileName(), .follow = true});
        QVERIFY(opened.waitUntil([&] { return opened.contact.state != Contact::State::Static; }));
        QCOMPARE(opened.contact.state, Contact::State::Lost);
    }

    void signalsNothingOnceDeleted()
    {
        OpenedSource deleted({.location = samplePath()});
        deleted.source.reset();
        OpenedSource({.location = samplePath()}).waitForEnd();
        QVERIFY(!deleted.profile && !deleted.hasEnded);
    }
};

SKEWSCOPE_SUITE(LogSourceTest)
#include "tst_logsource.moc"
