#include "model/import/rest/api.h"
#include "model/import/rest/crawler.h"
#include "model/import/source/pace.h"
#include "tests/support/recordedserver.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace skewscope;
using namespace skewscope::rest;
using namespace skewscope::test;
using namespace std::chrono_literals;

namespace {

/// A crawler that is stepped by hand.
struct Attachment {
    explicit Attachment(const QString& recording)
        : server(recording)
    {
        client.setRoot(server.url());
        api.emplace(client, parsed(parseApplications, client.get("/applications"), client).front());
        crawler.emplace(*api);
    }

    std::shared_ptr<const Application> poll()
    {
        server.requests.clear();
        crawler->poll();
        while (!crawler->backlog().isEmpty())
            crawler->backlog().fetchSome(3, {});
        return crawler->publish();
    }

    QStringList paths(const QString& part) const
    {
        QStringList all;
        for (const HttpRequest& request : server.requests)
            all.append(request.path.section(server.applicationId(), 1));
        return all.filter(part);
    }

    /// The straggling stage.
    int joinId() const
    {
        const QJsonArray stages = server.lists["stages"];
        return (*std::find_if(stages.begin(), stages.end(),
                              [](const QJsonValue& stage) { return stage["numTasks"] == 50; }))
            .toObject()["stageId"]
            .toInt();
    }
    QJsonArray& joinTasks() { return server.taskLists[QString("%1/0").arg(joinId())]; }

    void addFinishedTasks(int count)
    {
        QJsonArray& tasks = joinTasks();
        QJsonObject task = tasks.last().toObject();
        task.remove("taskMetrics");
        for (int i = 0; i < count; ++i) {
            task["taskId"] = task["taskId"].toInt() + 1;
            tasks.append(task);
        }
        server.setStageField(joinId(), "numCompleteTasks",
                             server.lists["stages"].first()["numCompleteTasks"].toInt() + count);
    }

    void evictFinishedTasks(int count)
    {
        QJsonArray kept;
        for (const QJsonValue task : std::as_const(joinTasks())) {
            if (task["status"] == "RUNNING" || count-- <= 0)
                kept.append(task);
        }
        joinTasks() = kept;
    }

    RecordedServer server;
    HttpClient client{{}, [] { return false; }};
    std::optional<Api> api;
    std::optional<Crawler> crawler;
};

} // namespace

class CrawlerTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void pollsOnlyWhatCanChange()
    {
        for (const QString version : {"2.4", "3.5", "4.1"}) {
            Attachment attachment(version + "/straggling");
            const auto first = attachment.poll();
            const auto second = attachment.poll();
            const QStringList taskLists = attachment.paths("taskList");
            QVERIFY(attachment.server.requests.size() - taskLists.size() <= 5);
            QCOMPARE(taskLists, QStringList{QString("/stages/%1/0/taskList").arg(attachment.joinId())});
            QCOMPARE(second->stages.front(), first->stages.front());

            attachment.server.load(version + "/idle");
            const auto ended = attachment.poll();
            QVERIFY(attachment.paths("/stages/0").isEmpty() && !attachment.paths("").contains("/jobs"));
            QVERIFY(std::ranges::none_of(ended->stages, &Stage::isRunning));
            QCOMPARE(std::ssize(ended->jobs), attachment.server.lists["jobs"].size());
            QCOMPARE(std::ssize(ended->stages), attachment.server.lists["stages"].size());
            attachment.poll();
            QVERIFY(attachment.server.requests.size() <= 5 && attachment.paths("taskList").isEmpty());
        }
    }

    void fetchesThePreferredStageFirst()
    {
        Attachment attachment("3.5/straggling");
        attachment.crawler->poll();
        attachment.crawler->backlog().fetchSome(1, StageKey{2, 0});
        attachment.crawler->backlog().fetchSome(1, {});
        QCOMPARE(attachment.paths("taskList"),
                 (QStringList{"/stages/2/0/taskList", QString("/stages/%1/0/taskList").arg(attachment.joinId())}));
    }

    void pagesAndKeepsEvictedTasks()
    {
        Attachment attachment("3.5/straggling");
        attachment.addFinishedTasks(12000);
        QCOMPARE(attachment.poll()->stages.back()->tasks.size(), 12050);

        attachment.evictFinishedTasks(3000);
        attachment.addFinishedTasks(100);
        const auto application = attachment.poll();
        QCOMPARE(application->stages.back()->tasks.size(), 12150);
        QCOMPARE(application->stages.back()->tasks.status(42), TaskStatus::Running);
        QCOMPARE(application->warnings, QStringList());
    }

    void saysWhatWasGoneBefore()
    {
        Attachment attachment("3.5/straggling");
        attachment.evictFinishedTasks(20);
        attachment.server.lists["jobs"].removeLast();
        attachment.server.lists["stages"].removeLast();
        attachment.server.lists["stages"].removeLast();
        const auto application = attachment.poll();
        const QString warnings = application->warnings.join('\n');
        QVERIFY2(warnings.contains("20 tasks of stage") && warnings.contains("first 1 job and 1 stage"),
                 qPrintable(warnings));
        QCOMPARE(application->stages.back()->numCompleteTasks, 49);
        QCOMPARE(application->stages.back()->totals[Metric::WallTime], unknown);
    }

    void endsATaskThatWasEvictedUnseen()
    {
        Attachment attachment("3.5/straggling");
        attachment.poll();
        attachment.joinTasks().removeAt(42);
        QCOMPARE(attachment.poll()->stages.back()->tasks.status(42), TaskStatus::NoEnd);
    }

    void findsAJobPastASkippedId()
    {
        Attachment attachment("3.5/straggling");
        const QJsonArray jobs = attachment.server.lists["jobs"];
        const QJsonArray stages = attachment.server.lists["stages"];
        for (int i = 0; i < 3; ++i)
            attachment.server.lists["stages"].removeFirst();
        attachment.server.lists["jobs"].removeFirst();
        attachment.poll();

        QJsonObject job = jobs.first().toObject();
        job["jobId"] = 100;
        attachment.server.lists["jobs"].prepend(job);
        attachment.server.lists["stages"] = stages;
        QCOMPARE(attachment.poll()->stages.back()->jobId, 100);
    }

    void tellsTheTimeByTheDriversClock()
    {
        Attachment modern("3.5/straggling");
        modern.server.setAttemptField("duration", 3'600'000);
        const auto application = modern.poll();
        QCOMPARE((application->nowMs - application->info.startMs) / 60'000, 60);

        // Spark 2 tells no duration, and a gateway's Date header is not the driver's.
        Attachment old("2.4/straggling");
        QByteArray headers = "Date: Fri, 01 Jan 2100 00:00:00 GMT\r\n";
        old.server.intercept = [&](const HttpRequest& request) {
            HttpResponse response = old.server.recordedAnswer(request);
            response.headers = headers;
            return response;
        };
        const auto behindGateway = old.poll();
        const std::int64_t elapsedMs =
            behindGateway->findStage({old.joinId()})->tasks.elapsedMs(42, behindGateway->nowMs);
        const int reportedMs = old.joinTasks().at(42)["duration"].toInt();
        QVERIFY(elapsedMs >= reportedMs && elapsedMs < reportedMs + 60'000);
        headers += "Server: Jetty(9.3.z-SNAPSHOT)\r\n";
        QCOMPARE(old.poll()->nowMs / 60'000, 4'102'444'800'000 / 60'000);
    }

    void aQueryBetweenTwoJobsStillRuns()
    {
        Attachment attachment("3.5/straggling");
        const auto report = [&](int queryMs) {
            attachment.server.setAttemptField("appSparkVersion", "3.3.2");
            attachment.server.setAttemptField("duration", 600'000);
            QJsonObject query = attachment.server.lists["sql"].last().toObject();
            query["status"] = "COMPLETED";
            query["duration"] = queryMs;
            attachment.server.lists["sql"][4] = query;
            return attachment.poll();
        };
        const auto between = report(600'000); // its duration reaches up to the request
        QCOMPARE(between->findQuery(4)->endMs, unknown);
        QVERIFY(isKnown(between->findQuery(3)->endMs));

        attachment.server.load("3.5/idle");
        const auto ended = report(24'614);
        QCOMPARE(ended->findQuery(4)->endMs, ended->findQuery(4)->startMs + 24'614);
        QCOMPARE(ended->findJob(13)->queryId, 4);
        QCOMPARE(attachment.paths("/sql/"), QStringList("/sql/4"));
    }

    void backsOff()
    {
        Pace pace;
        QCOMPARE(Pace::afterPoll(20ms), 1s);
        QCOMPARE(Pace::afterPoll(3s), 12s);
        QCOMPARE(Pace::afterDownload(3s), 30s);
        QCOMPARE(Pace::afterDownload(10min), 10min);
        QCOMPARE(pace.afterRound(300ms), 0s);
        QCOMPARE(pace.afterRound(8s), 8s);
        QCOMPARE(pace.requestsInFlight(), 1);
        for (const auto wait : {1s, 2s, 4s, 8s, 16s, 16s})
            QCOMPARE(pace.afterFault(), wait);
    }
};

SKEWSCOPE_SUITE(CrawlerTest)
#include "tst_crawler.moc"
