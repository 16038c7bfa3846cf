#include "model/diagnosis/explanation.h"
#include "model/import/snapshot/snapshot.h"
#include "model/import/source/capture.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/openedsource.h"
#include "tests/support/recordedserver.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace skewscope;
using namespace skewscope::test;
using Answer = std::optional<HttpResponse>;

class ServerSourceTest : public QObject {
    Q_OBJECT

    static void addVersions()
    {
        QTest::addColumn<QString>("version");
        for (const char* version : {"2.4", "3.5", "4.1"})
            QTest::newRow(version) << version;
    }

    static QString logOf(const QString& version) { return fixturePath("rest/" + version + "/log.zstd"); }

    static bool reaches(OpenedSource& opened, Contact::State state)
    {
        return OpenedSource::waitUntil([&] { return opened.contact.state == state; });
    }

private Q_SLOTS:
    void agreesWithTheLog_data() { addVersions(); }
    void agreesWithTheLog()
    {
        QFETCH(QString, version);
        RecordedServer server(version + "/idle");
        OpenedSource opened({.location = server.url()});
        QCOMPARE(opened.waitForEnd().error, "");
        QCOMPARE(opened.application().warnings, QStringList());
        const auto fromLog = makeProfile(loadLog(logOf(version)));

        QCOMPARE(opened.profile->stages.size(), fromLog->stages.size());
        for (const auto& logged : fromLog->stages) {
            const StageProfile& served = *opened.profile->findStage(logged->stage->key);
            const auto facts = [](const Stage& stage) {
                const MetricValues totals = stage.totals;
                return QList<qint64>{stage.key.id,
                                     static_cast<int>(stage.status),
                                     stage.jobId,
                                     stage.numCompleteTasks,
                                     stage.numFailedTasks,
                                     stage.submittedMs,
                                     stage.completedMs,
                                     stage.tasks.size(),
                                     std::ssize(stage.failures)}
                + QList<qint64>(totals.values.begin(), totals.values.end());
            };
            QCOMPARE(facts(*served.stage), facts(*logged->stage));
            QVERIFY(served.summary.metrics == logged->summary.metrics);
            if (version != "2.4" && logged->plan.plan)
                QCOMPARE(served.label->title, logged->label->title);
        }
        const auto failure = [](const Application& application) {
            const TaskFailure& first = application.stages.front()->failures.front();
            return QStringList{application.text[first.className], application.text[first.message].trimmed()};
        };
        QCOMPARE(failure(opened.application()), failure(*fromLog->application));

        // The recorded job pauses on the driver, which can cost more than its skewed join.
        const auto skew = std::ranges::find_if(fromLog->findings, &Finding::hasStage);
        QVERIFY(skew != fromLog->findings.end());
        const Finding& expected = *skew;
        const Finding& found = opened.profile->findings.at(skew - fromLog->findings.begin());
        QCOMPARE(found.stage, expected.stage);
        QCOMPARE(found.severity, expected.severity);
        QCOMPARE(expected.cause.name, "null-key");
        QCOMPARE(found.cause.name, version == "2.4" ? "hot-key" : "null-key");
    }

    void flagsARunningStraggler_data() { addVersions(); }
    void flagsARunningStraggler()
    {
        QFETCH(QString, version);
        RecordedServer server(version + "/straggling");
        OpenedSource opened({.location = server.url() + "/stages/stage/?id=2&attempt=0"});
        QCOMPARE(opened.waitForEnd().requestedStage, (StageKey{2, 0}));

        QVERIFY(!opened.profile->findings.empty());
        const StageProfile& join = *opened.profile->findStage(opened.profile->findings.front().stage);
        QVERIFY(join.stage->isRunning() && opened.profile->findings.front().severity > Severity::Info);
        QCOMPARE(join.stragglers, std::vector<Row>{42});
        if (version != "2.4")
            QCOMPARE(join.label->title, "Left join on user_id");

        // 3.5.5 reports these under other names while the task runs.
        const auto log = loadLog(logOf(version));
        const TaskTable& ended = log->findStage(join.stage->key)->tasks;
        for (const Metric metric : {Metric::ShuffleReadBytes, Metric::ShuffleRemoteBytes, Metric::OutputBytes})
            QCOMPARE(join.stage->tasks.value(metric, 42), ended.value(metric, 42));
        QVERIFY(join.stage->tasks.value(Metric::ShuffleReadRecords, 42) >= 30'000);
        QCOMPARE(join.stage->tasks.value(Metric::RunTime, 42), unknown);
    }

    void namesNoStageWronglyWithoutMetrics_data() { addVersions(); }
    void namesNoStageWronglyWithoutMetrics()
    {
        QFETCH(QString, version);
        RecordedServer server(version + "/idle");
        server.intercept = [&](const HttpRequest& request) {
            HttpResponse response = server.recordedAnswer(request);
            response.body.replace("\"metrics\"", "\"withheld\""); // as they are while a query runs
            return response;
        };
        OpenedSource opened({.location = server.url()});
        const auto fromLog = makeProfile(loadLog(logOf(version)));
        int placed = 0;
        for (const auto& served : opened.waitForEnd().profile->stages) {
            if (served->plan.plan) {
                QCOMPARE(served->label->title, fromLog->findStage(served->stage->key)->label->title);
                ++placed;
            }
        }
        QVERIFY(version == "2.4" ? placed == 0 : placed >= 8);
    }

    void downloadsTheLogFromAHistoryServer()
    {
        RecordedServer server("4.1/idle");
        server.becomeHistoryServer(zipOf({{"app.zstd", readFile(logOf("4.1"))}}));
        OpenedSource opened(
            {.location = server.url() + "/history/" + server.applicationId() + "/jobs/", .follow = true});
        QCOMPARE(describe(opened.waitForEnd().application()), describe(*loadLog(logOf("4.1"))));
        QCOMPARE(server.requests.size(), 2);
    }

    void downloadsAnUnfinishedLogAgain()
    {
        const QByteArrayList parts = splitEvenly(fixtureLines("rest/4.1/log.zstd"), 3);
        RecordedServer server("4.1/idle");
        const auto offer = [&](const QByteArray& log, int secondsAgo, bool isCompleted) {
            server.becomeHistoryServer(zipOf({{"app", log}}));
            server.setAttemptField("completed", isCompleted);
            server.setAttemptField(
                "lastUpdated",
                QDateTime::currentDateTimeUtc().addSecs(-secondsAgo).toString(Qt::ISODateWithMs).replace('Z', "GMT"));
        };
        offer(parts[0] + parts[1], 20, false);
        OpenedSource opened({.location = server.url(), .follow = true});
        QVERIFY(reaches(opened, Contact::State::Live));
        QVERIFY(opened.waitUntil([&] { return server.requests.size() == 3; }));
        QVERIFY(!server.requests.last().path.endsWith("/logs"));

        offer(parts[0], 10, false);
        QVERIFY(reaches(opened, Contact::State::Lost));
        QVERIFY(opened.contact.problem.contains("cut short"));
        QCOMPARE(opened.publications, 1);

        offer(parts.join(), 0, true);
        QCOMPARE(opened.waitForEnd().contact.state, Contact::State::Static);
        QCOMPARE(describe(opened.application()), describe(*loadLog(logOf("4.1"))));
    }

    void retriesACutDownload()
    {
        RecordedServer server("4.1/idle");
        server.becomeHistoryServer(zipOf({{"app.zstd", readFile(logOf("4.1"))}}));
        server.intercept = [&](const HttpRequest& request) {
            HttpResponse response = server.recordedAnswer(request);
            if (server.requests.size() == 2)
                response.delivery = HttpResponse::Delivery::CutInHalf;
            return response;
        };
        QCOMPARE(describe(OpenedSource({server.url()}).waitForEnd().application()), describe(*loadLog(logOf("4.1"))));
    }

    void showsTheFirstPageWithoutWaitingForTheSecond()
    {
        RecordedServer server("3.5/idle");
        QJsonArray& tasks = server.taskLists["0/0"];
        for (QJsonObject task = tasks.last().toObject(); tasks.size() < 1000; tasks.append(task))
            task["taskId"] = 1000 + tasks.size();
        server.setStageField(0, "numCompleteTasks", 100'000);
        server.intercept = [](const HttpRequest& request) {
            const bool isLater = request.path.endsWith("taskList") && request.query.queryItemValue("offset") != "0";
            return isLater ? HttpResponse{.delivery = HttpResponse::Delivery::Never} : Answer();
        };
        OpenedSource opened({.location = server.url() + "/stages/stage/?id=0", .follow = true});
        QVERIFY(opened.waitUntil([&] { return opened.contact.state != Contact::State::Static; }));
        QCOMPARE(opened.contact.state, Contact::State::Live);
        QCOMPARE(opened.application().stages.front()->tasks.size(), 1000);
    }

    void callsNoStageHealthyOnSomeOfItsTasks()
    {
        RecordedServer server("4.1/idle");
        const auto headline = [&] {
            const auto profile = OpenedSource({server.url()}).waitForEnd().profile;
            return explainStage(*profile, *profile->findStage({4, 0})).headline;
        };
        QVERIFY(headline().contains("No task stands out"));
        server.taskLists["4/0"].removeLast();
        QVERIFY2(headline().contains("has only 1 finished task"), qPrintable(headline()));
    }

    void usesThePagesWhereTheLogIsRefused()
    {
        for (const QByteArray& download : {QByteArray(), zipOf({})}) {
            RecordedServer server("4.1/idle");
            server.becomeHistoryServer(download);
            OpenedSource opened({.location = server.url(), .follow = true});
            QCOMPARE(opened.waitForEnd().contact.state, Contact::State::Static);
            QCOMPARE(std::ssize(opened.application().stages), server.lists["stages"].size());
            QCOMPARE(opened.application().warnings, QStringList());
        }
    }

    void listsApplicationsAndAttempts()
    {
        RecordedServer server("3.5/idle");
        server.becomeHistoryServer({});
        server.setAttemptField("attemptId", "2");
        QJsonObject application = server.lists["applications"].first().toObject();
        QJsonObject earlier = application["attempts"].toArray().first().toObject();
        earlier["attemptId"] = "1";
        application["attempts"] = application["attempts"].toArray() << earlier;
        QJsonObject other = application;
        other["id"] = "app-other";
        server.lists["applications"] = {application, other};

        OpenedSource all({.location = server.url()});
        QCOMPARE(all.waitForEnd().choices.size(), 4);
        QCOMPARE(all.choices[1].location, server.url() + "/history/" + server.applicationId() + "/1");
        QCOMPARE(OpenedSource({server.url() + "/history/app-other/jobs/"}).waitForEnd().choices.size(), 2);
        for (const SourceRequest& request :
             {SourceRequest{all.choices[1].location}, SourceRequest{server.url(), all.choices[1].location},
              SourceRequest{server.url(), server.applicationId() + "/1"}}) {
            OpenedSource one(request);
            QCOMPARE(one.waitForEnd().publications, 1);
            QCOMPARE(one.application().text[one.application().info.attemptId], "1");
        }
    }

    void retriesACutReply()
    {
        RecordedServer server("3.5/idle");
        QSet<QString> cutPaths;
        server.intercept = [&](const HttpRequest& request) {
            HttpResponse response = server.recordedAnswer(request);
            if (request.path.contains("/stages/0/") && !cutPaths.contains(request.path))
                response.delivery = HttpResponse::Delivery::CutInHalf;
            cutPaths.insert(request.path);
            return response;
        };
        OpenedSource opened({.location = server.url()});
        QCOMPARE(opened.waitForEnd().application().stages.front()->tasks.size(), 13);
        QCOMPARE(opened.application().warnings, QStringList());
    }

    void getsPastAPageThatKeepsFailing()
    {
        RecordedServer server("3.5/idle");
        server.intercept = [](const HttpRequest& request) {
            return request.path.contains("/stages/0/") ? HttpResponse{500} : Answer();
        };
        OpenedSource opened({.location = server.url()});
        QCOMPARE(opened.waitForEnd().application().warnings.size(), 1);
        QVERIFY(opened.application().warnings.first().startsWith("The server did not send 12 tasks of stage 0."));
    }

    void keepsWhatCameBeforeAFault()
    {
        for (const int status : {401, 404, 502}) {
            RecordedServer server("3.5/straggling");
            int taskLists = 0;
            server.intercept = [&](const HttpRequest& request) {
                taskLists += request.path.endsWith("taskList") ? 1 : 0;
                return taskLists > 3 ? HttpResponse{status} : Answer();
            };
            OpenedSource opened({.location = server.url()});
            QCOMPARE(opened.waitForEnd().application().stages.back()->tasks.size(), 50);
            const QString warnings = opened.application().warnings.join(' ');
            QCOMPARE(warnings.contains("Sign in again"), status == 401);
            QVERIFY2(warnings.contains("Not fetched yet") && !warnings.contains("no longer had"), qPrintable(warnings));
        }
    }

    void survivesTheDriverAndReconnectsOnlyToTheSame()
    {
        const LogFolder folder;
        RecordedServer server("3.5/straggling");
        OpenedSource opened({.location = server.url(), .follow = true, .captureFolder = folder.path("captures")});
        QVERIFY(opened.waitUntil(
            [&] { return opened.contact.state == Contact::State::Live && opened.application().warnings.isEmpty(); }));

        server.stop();
        QVERIFY(reaches(opened, Contact::State::Lost));
        QVERIFY(opened.contact.lastContact.isValid() && opened.contact.problem.contains("Cannot reach"));
        const QStringList lastSeen = describe(opened.application());
        QCOMPARE(describe(**loadSnapshot(opened.contact.captureFile)), lastSeen);

        server.load("4.1/idle");
        server.restart();
        QVERIFY(opened.waitUntil([&] { return opened.contact.problem.contains("Another application"); }));
        QCOMPARE(describe(opened.application()), lastSeen);

        server.load("3.5/idle");
        QVERIFY(reaches(opened, Contact::State::Live));
        QVERIFY(std::ranges::none_of(opened.application().stages, &Stage::isRunning));

        const QString capture = opened.contact.captureFile;
        opened.source.reset();
        QVERIFY(opened.waitUntil(
            [&] { return std::ranges::none_of((*loadSnapshot(capture))->stages, &Stage::isRunning); }));
    }

    void reusesACaptureUnlessItHoldsMore()
    {
        const LogFolder folder;
        RecordedServer server("3.5/straggling");
        const auto read = [&] { return OpenedSource({server.url()}).waitForEnd().profile->application; };
        const auto keep = [&](const Application& application) {
            Capture capture(folder.path());
            capture.keep(application);
            return capture.file();
        };
        const auto holds = [](const QString& file, const Application& application) {
            return describe(**loadSnapshot(file)) == describe(application);
        };
        const auto running = read();
        server.load("3.5/idle");
        const auto ended = read();

        Capture stale(folder.path());
        stale.keep(*running);
        QCOMPARE(keep(*ended), stale.file());
        stale.keep(*running);
        QVERIFY(holds(stale.file(), *ended));
        QCOMPARE(QDir(folder.path()).entryList(QDir::Files).size(), 1);

        // One task has been evicted, and another is new.
        QJsonObject task = server.taskLists["0/0"].takeAt(0).toObject();
        task["taskId"] = 9999;
        server.taskLists["0/0"].append(task);
        const auto later = read();
        Capture catchingUp(folder.path());
        catchingUp.keepIfDue(*later, false);
        QVERIFY(catchingUp.file().isEmpty());
        QVERIFY(holds(keep(*later), *later) && holds(stale.file(), *ended));
        keep(*later);
        QCOMPARE(QDir(folder.path()).entryList(QDir::Files).size(), 2);
    }

    void saysWhenTheCaptureCannotBeKept()
    {
        const LogFolder folder;
        RecordedServer server("3.5/straggling");
        OpenedSource opened({.location = server.url(), .follow = true, .captureFolder = folder.put("a-file", "")});
        QVERIFY(reaches(opened, Contact::State::Live));
        QVERIFY(opened.contact.captureFile.isEmpty() && opened.contact.problem.contains("not being kept"));
    }
};

SKEWSCOPE_SUITE(ServerSourceTest)
#include "tst_serversource.moc"
