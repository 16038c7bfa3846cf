#include "app/window/attachdialog.h"
#include "app/window/preferences.h"
#include "model/diagnosis/profile.h"
#include "tests/support/fixtures.h"
#include "tests/support/program.h"
#include "tests/support/recordedserver.h"
#include "tests/support/suite.h"
#include "tests/window/windowrig.h"
#include "widgets/charts/viewwidget.h"
#include "widgets/tables/tableview.h"

#include <QApplication>
#include <QJsonDocument>
#include <QLabel>
#include <QScrollBar>
#include <QSignalSpy>
#include <QTest>

using namespace skewscope;
using namespace skewscope::test;

namespace {

constexpr int patienceMs = 30'000;

bool showsRunningTasks(const WindowRig& rig)
{
    const auto stage = rig.state().stage();
    return stage && stage->stage->isRunning() && stage->stage->tasks.size() > 0;
}

} // namespace

class LiveWindowTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void followsTheRunningStageUntilTheUserTakesOver()
    {
        const RecordedServer server("3.5/straggling");
        WindowRig rig;
        rig.open(server.url());
        QTRY_VERIFY_WITH_TIMEOUT(showsRunningTasks(rig) && rig.window().follower().isFollowing(), patienceMs);
        QVERIFY(rig.find("live"));
        QVERIFY(rig.find<QAbstractItemView>("Stages")->currentIndex().data().toString().contains("running"));

        rig.press(Qt::Key_J);
        const auto picked = rig.state().stageKey();
        QVERIFY(!showsRunningTasks(rig));
        QVERIFY(QSignalSpy(&rig.session(), &Session::refreshed).wait(patienceMs));
        QTest::qWait(1);
        QVERIFY(rig.state().stageKey() == picked);
        rig.click("Follow");
        QVERIFY(showsRunningTasks(rig));
    }

    void dumpsAThreadOnlyWhenAsked()
    {
        RecordedServer server("3.5/straggling");
        WindowRig rig;
        rig.open(server.url());
        QTRY_VERIFY_WITH_TIMEOUT(showsRunningTasks(rig) && rig.find("What is it doing?"), patienceMs);
        QVERIFY(rig.find<ViewWidget>("Headline")
                    ->view()
                    .text()
                    .contains(QRegularExpression("\n.*[Ss]tage 17.* (left|unknown)")));
        const auto isDump = [](const HttpRequest& request) { return request.path.endsWith("/threads"); };
        QCOMPARE(std::ranges::count_if(server.requests, isDump), 0);

        rig.press(Qt::Key_I);
        QTRY_VERIFY_WITH_TIMEOUT(rig.find<QLabel>("Status")->text().contains("threadDumpsEnabled"), patienceMs);
        const qint64 taskId = rig.state().stage()->stage->tasks.taskId[42];
        const QJsonObject thread{
            {"threadName", QString("Executor task launch worker for task 42.0 in stage 17.0 (TID %1)").arg(taskId)},
            {"threadState", "RUNNABLE"},
            {"stackTrace",
             QJsonObject{{"elems",
                          QJsonArray{"java.base@17.0.15/sun.nio.ch.SocketDispatcher.read0(Native Method)\n",
                                     "app//com.acme.Geocoder.lookUp(Geocoder.scala:31)\n"}}}}};
        server.intercept = [&](const HttpRequest& request) {
            return isDump(request) ? std::optional(HttpResponse{200, QJsonDocument(QJsonArray{thread}).toJson()})
                                   : std::nullopt;
        };
        rig.click("Look again");
        QTRY_VERIFY_WITH_TIMEOUT(rig.find<QLabel>("Status")->text().contains("last dump"), patienceMs);
        const QString reading = QString("Task 42 (TID %1) of stage 17 was waiting on a socket").arg(taskId);
        QCOMPARE(rig.find<QLabel>("Reading")->text(),
                 reading + ", called by com.acme.Geocoder.lookUp(Geocoder.scala:31), in all 3 thread dumps.");

        const QString capture = rig.session().contact().captureFile;
        QVERIFY(runProgram({"report", capture, "--format", "markdown"}).output.contains("Geocoder"));
        const QString redacted = runProgram({"report", capture, "--format", "markdown", "--redact"}).output;
        QVERIFY(redacted.contains("was waiting on a socket") && !redacted.contains("Geocoder")
                && !redacted.contains("acme"));
    }

    void aRefreshMovesNothing()
    {
        RecordedServer server("3.5/straggling");
        WindowRig rig;
        rig.open(server.url());
        QTRY_VERIFY_WITH_TIMEOUT(showsRunningTasks(rig), patienceMs);
        rig.press(Qt::Key_W);
        TableView& table = rig.openTab(Qt::Key_2);
        clickRow(table, table.model()->rowCount() - 1);
        const auto stage = rig.state().stageKey();
        const auto zoom = rig.state().timelineZoom();
        const TaskSelection selection = rig.state().selection();
        const int scroll = table.verticalScrollBar()->value();
        QVERIFY(zoom && !selection.isEmpty() && scroll > 0);

        server.load("3.5/idle");
        QTRY_VERIFY_WITH_TIMEOUT(!rig.state().stage()->stage->isRunning(), patienceMs);
        QTest::qWait(10);
        QVERIFY(rig.state().stageKey() == stage && rig.state().timelineZoom() == zoom);
        QVERIFY(rig.state().selection() == selection);
        QCOMPARE(table.verticalScrollBar()->value(), scroll);
    }

    void aDeadDriverLeavesEverythingAndACapture()
    {
        RecordedServer server("3.5/straggling");
        WindowRig rig;
        rig.open(server.url());
        QTRY_VERIFY_WITH_TIMEOUT(showsRunningTasks(rig), patienceMs);
        const Row taskCount = rig.state().stage()->stage->tasks.size();
        const StageKey stage = *rig.state().stageKey();

        server.stop();
        QTRY_VERIFY_WITH_TIMEOUT(rig.banner("Contact").contains("kept"), patienceMs);
        QVERIFY(rig.banner("Contact").startsWith("Last contact") && rig.find("last contact"));
        QCOMPARE(rig.state().stage()->stage->tasks.size(), taskCount);

        rig.open(samplePath());
        QVERIFY(rig.banner("Contact").isEmpty() && !rig.find("last contact"));
        QVERIFY(rig.banner("Capture").contains(".skewscope"));
        rig.restart();
        const auto recent = preferences::recentSources();
        rig.open(std::ranges::find(recent, true, &preferences::RecentSource::isCapture)->location);
        QCOMPARE(rig.state().profile()->findStage(stage)->stage->tasks.size(), taskCount);
    }

    void asksForCredentialsAndNeverStoresThem()
    {
        RecordedServer server("3.5/idle");
        const QByteArray token = QByteArray("ada:hunter2").toBase64();
        server.intercept = [&](const HttpRequest& request) -> std::optional<HttpResponse> {
            if (request.headers.value("authorization") == "Basic " + token
                && request.headers.value("x-key") == "hunter3")
                return {};
            return HttpResponse{401};
        };
        WindowRig rig;
        rig.open(server.url() + "?token=hunter4");
        QVERIFY(rig.banner("Error").contains("401"));
        rig.click("Give credentials");
        QTRY_VERIFY(qobject_cast<AttachDialog*>(QApplication::activeWindow()));
        rig.type("ada\thunter2\tX-Key: hunter3");
        rig.click("Attach");
        rig.waitForLoad();
        QVERIFY(rig.session().isOpen());
        QVERIFY(rig.session().request().location.endsWith("?token=hunter4"));

        rig.session().open({.location = server.url().replace("://", "://ada:hunter2@") + "?token=hunter4",
                            .headers = {"X-Key: hunter3"}});
        rig.waitForLoad();
        QVERIFY(rig.banner("Error").isEmpty());
        rig.window().close();
        const QByteArray stored = rig.storedSettings();
        QVERIFY(stored.contains("127.0.0.1"));
        QVERIFY(!stored.contains("hunter") && !stored.contains(token));
    }

    void offersARedirectWithoutTheCredentials()
    {
        const RecordedServer driver("3.5/idle");
        RecordedServer proxy("3.5/idle");
        proxy.intercept = [&](const HttpRequest& request) {
            return HttpResponse{302, {}, "Location: " + (driver.url() + request.path).toUtf8() + "\r\n"};
        };
        WindowRig rig;
        rig.session().open({.location = proxy.url(), .headers = {"Cookie: secret"}});
        rig.waitForLoad();
        QVERIFY(driver.requests.isEmpty());
        rig.click("Attach to " + QUrl(driver.url()).authority());
        rig.waitForLoad();
        QVERIFY(rig.session().isOpen());
        for (const HttpRequest& request : driver.requests)
            QVERIFY(!request.headers.contains("cookie"));
    }

    void offersTheWayOnWhileContactIsLost()
    {
        RecordedServer server("3.5/straggling");
        WindowRig rig;
        rig.open(server.url());
        server.intercept = [](const HttpRequest&) { return HttpResponse{401}; };
        QTRY_VERIFY_WITH_TIMEOUT(rig.find("Give credentials"), patienceMs);
        server.stop();
        QTRY_VERIFY_WITH_TIMEOUT(rig.banner("Contact").contains("Cannot reach"), patienceMs);
        QVERIFY(!rig.find("Give credentials"));
    }

    void aSlowLoadCanBeCancelled()
    {
        RecordedServer server("3.5/idle");
        server.intercept = [](const HttpRequest&) { return HttpResponse{.delivery = HttpResponse::Delivery::Never}; };
        WindowRig rig;
        rig.window().opener().open(server.url());
        QTRY_VERIFY(rig.find("Loading"));
        rig.click("Cancel");
        QVERIFY(!rig.session().isLoading() && !rig.find("Loading") && rig.find("Try the sample"));
    }

    void theAttachDialogRefusesWhatIsNoAddress()
    {
        WindowRig rig;
        rig.press(Qt::Key_L, Qt::ControlModifier);
        QTRY_VERIFY(qobject_cast<AttachDialog*>(QApplication::activeWindow()));
        rig.type("not an address");
        rig.press(Qt::Key_Return);
        QVERIFY(QApplication::activeModalWidget() && !rig.session().isLoading());
    }
};

SKEWSCOPE_SUITE(LiveWindowTest)
#include "tst_livewindow.moc"
