#include "model/import/rest/httpclient.h"
#include "tests/support/logfiles.h"
#include "tests/support/openedsource.h"
#include "tests/support/recordedserver.h"
#include "tests/support/suite.h"

#include <QJsonDocument>
#include <QTest>
#include <QTimer>

using namespace skewscope;
using namespace skewscope::test;

/// One reading of a server that fails in some way. What had arrived is kept, and a warning names the rest.
class FailingServer : public QObject {
    Q_OBJECT

    using Reading = std::shared_ptr<const Application>;

    static Reading read(const RecordedServer& server)
    {
        OpenedSource opened({server.url()});
        return opened.waitForEnd().profile ? opened.profile->application : nullptr;
    }

    static void failWhere(RecordedServer& server, int status, const std::function<bool(const HttpRequest&)>& fails)
    {
        server.intercept = [=](const HttpRequest& request) {
            return fails(request) ? std::optional(HttpResponse{status}) : std::nullopt;
        };
    }

    static qsizetype factsIn(const Application& application)
    {
        std::size_t facts = application.settings.size() + application.executors.size() + application.jobs.size();
        for (const auto& stage : application.stages)
            facts += 1 + static_cast<std::size_t>(stage->tasks.size());
        return static_cast<qsizetype>(facts);
    }

    static void addTasks(RecordedServer& server, int total)
    {
        QJsonArray& tasks = server.taskLists["0/0"];
        QJsonObject task = tasks.last().toObject();
        task.remove("taskMetrics");
        for (; tasks.size() < total; tasks.append(task))
            task["taskId"] = 1000 + tasks.size();
        server.setStageField(0, "numCompleteTasks", total - 1); // one has failed
    }

private Q_SLOTS:
    void theDriverMayDieAtAnyRequest()
    {
        qsizetype factsBefore = 0;
        for (int answered = 1; answered <= 12; ++answered) {
            RecordedServer server("3.5/straggling");
            server.intercept = [&](const HttpRequest&) -> std::optional<HttpResponse> {
                if (server.requests.size() <= answered)
                    return std::nullopt;
                QTimer::singleShot(0, this, [&] { server.stop(); });
                return HttpResponse{.delivery = HttpResponse::Delivery::Never};
            };
            const Reading reading = read(server);
            QVERIFY2(reading, QByteArray::number(answered));
            QCOMPARE(reading->text[reading->info.id], server.applicationId());
            QVERIFY(reading->warnings.last().contains("stopped answering"));
            QCOMPARE(reading->warnings.join(' ').contains("the list of stages"), answered < 7);
            if (answered <= 7) // later requests are sent side by side
                QCOMPARE_GE(factsIn(*reading), std::exchange(factsBefore, factsIn(*reading)));
        }
        QCOMPARE_GT(factsBefore, 30);
    }

    void aRefusedUserIsAskedToSignIn()
    {
        for (const int status : {401, 403}) {
            RecordedServer server("3.5/idle");
            failWhere(server, status,
                      [](const HttpRequest& request) { return !request.path.endsWith("applications"); });
            QCOMPARE(OpenedSource({server.url()}).waitForEnd().remedy, Remedy::Credentials);
        }
    }

    void everyFourthReplyMayFail()
    {
        const Reading whole = read(RecordedServer("3.5/idle"));
        for (const int first : {1, 3}) {
            RecordedServer server("3.5/idle");
            failWhere(server, 503, [&](const HttpRequest&) { return server.requests.size() % 4 == first; });
            const Reading reading = read(server);
            QCOMPARE(reading->warnings, QStringList());
            QCOMPARE(factsIn(*reading), factsIn(*whole));
        }
    }

    void aPageThatFailsIsNamed_data()
    {
        QTest::addColumn<QString>("pathPattern");
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("missing");
        const auto row = [](const char* pattern, int status, const char* missing) {
            QTest::addRow("%s %d", pattern, status) << pattern << status << missing;
        };
        row("environment$", 403, "the settings");
        row("allexecutors$", 500, "the executors");
        row("jobs$", 500, "the list of jobs");
        row("taskList$", 500, "tasks of");
        row("sql$", 500, "the SQL queries");
        row("sql$", 404, "the SQL queries");
        row("sql/\\d+$", 403, "4 query plans");
    }

    void aPageThatFailsIsNamed()
    {
        QFETCH(QString, pathPattern);
        QFETCH(int, status);
        QFETCH(QString, missing);
        RecordedServer server("3.5/straggling");
        const Reading whole = read(server);
        const QRegularExpression pattern(pathPattern);
        failWhere(server, status, [&](const HttpRequest& request) { return request.path.contains(pattern); });
        const Reading reading = read(server);
        QVERIFY2(reading->warnings.size() == 1 && reading->warnings.first().contains(missing)
                     && reading->warnings.first().startsWith("The server did not send"),
                 qPrintable(reading->warnings.join(' ')));
        QCOMPARE(reading->stages.size(), whole->stages.size());
        QCOMPARE(reading->stages.back()->tasks.size(), pathPattern == "taskList$" ? 0 : 50);
    }

    void aServerThatIgnoresOffsetsIsAskedForTheWholeList()
    {
        RecordedServer server("3.5/idle");
        addTasks(server, 7000);
        int pages = 0;
        server.intercept = [&](HttpRequest request) {
            pages += request.path.contains("/stages/0/0/") ? 1 : 0;
            request.query.removeQueryItem("offset");
            return server.recordedAnswer(request);
        };
        const Reading reading = read(server);
        QCOMPARE(reading->stages.front()->tasks.size(), 7000);
        QCOMPARE(reading->warnings, QStringList());
        QCOMPARE_LE(pages, 4);
    }

    void anEndlessListIsLeft()
    {
        RecordedServer server("3.5/idle");
        server.intercept = [&](const HttpRequest& request) {
            if (!request.path.contains("/stages/0/0/"))
                return server.recordedAnswer(request);
            QJsonArray page;
            const int offset = request.query.queryItemValue("offset").toInt();
            for (int left = request.query.queryItemValue("length").toInt(); left > 0; --left)
                page.append(QJsonObject{{"taskId", offset + page.size()}, {"status", "SUCCESS"}});
            return HttpResponse{200, QJsonDocument(page).toJson()};
        };
        QCOMPARE(read(server)->stages.front()->tasks.size(), 10'998);
    }

    void aTricklingReplyIsGivenUp()
    {
        for (const int status : {200, 503}) {
            RecordedServer server("3.5/idle");
            server.intercept = [&](const HttpRequest&) {
                return HttpResponse{status, QByteArray(100'000, '['), {}, HttpResponse::Delivery::ByteByByte};
            };
            rest::HttpClient client({}, [] { return false; });
            client.setRoot(server.url());
            client.setTimeout(std::chrono::milliseconds(500));
            QVERIFY(client.get("/applications").fault.value().tookTooLong());
        }
    }
};

SKEWSCOPE_SUITE(FailingServer)
#include "tst_failingserver.moc"
