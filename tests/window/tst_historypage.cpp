#include "app/window/comparer.h"
#include "model/compare/comparison.h"
#include "model/diagnosis/profile.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/openedsource.h"
#include "tests/support/program.h"
#include "tests/support/recordedserver.h"
#include "tests/support/suite.h"
#include "tests/window/windowrig.h"
#include "widgets/charts/viewwidget.h"
#include "widgets/compare/comparepage.h"
#include "widgets/tables/tablemodel.h"
#include "widgets/tables/tableview.h"

#include <QJsonDocument>
#include <QLabel>
#include <QTest>

#include <future>

using namespace skewscope;
using namespace skewscope::test;

/// The history in the window and on the command line. "enrich" is slower from day 3, and "score" ran on days 5 and 6.
class HistoryPageTest : public QObject {
    Q_OBJECT

    const QStringList m_nights{"enrich.usual", "enrich.usual", "enrich.usual", "enrich.data",
                               "enrich.data",  "score.usual",  "score.usual"};
    LogFolder m_folder;

    static QString textAt(const TableView& table, int row, const QString& column)
    {
        return row < table.table().rowCount() ? table.table().cell(row, columnTitled(table, column)).text : QString();
    }

    static QString idOf(const std::shared_ptr<const Profile>& profile)
    {
        return profile ? profile->application->text[profile->application->info.id] : QString();
    }

    /// Gives the table of jobs once all logs have been read.
    static TableView& openHistory(WindowRig& rig, const QString& location)
    {
        rig.open(location);
        auto* jobs = rig.find<TableView>("Jobs");
        if (!jobs || !OpenedSource::waitUntil([&] {
                return textAt(*jobs, 0, "Trend").endsWith("more data") && textAt(*jobs, 1, "Last run") == "finished";
            }))
            qFatal("The history did not fill in.");
        return *jobs;
    }

    void serveNights(RecordedServer& server) const
    {
        QJsonArray applications;
        for (int day = 0; day < m_nights.size(); ++day) {
            const QString start = QString("2027-01-0%1T00:00:00.000GMT").arg(day + 1);
            const QJsonObject attempt{{"startTime", start}, {"duration", 5000}, {"completed", true}};
            applications += QJsonObject{{"id", QString("app-%1").arg(day)},
                                        {"name", m_nights[day].section('.', 0, 0)},
                                        {"attempts", QJsonArray{attempt}}};
        }
        server.lists["applications"] = applications;
        server.intercept = [this](const HttpRequest& request) -> std::optional<HttpResponse> {
            if (!request.path.endsWith("/logs"))
                return std::nullopt;
            const QString id = request.path.section('/', -2, -2);
            return id == "app-0" ? HttpResponse{403} : HttpResponse{200, zipOf({{id, readFile(m_folder.path(id))}})};
        };
    }

    static QString downloadsFrom(RecordedServer& server)
    {
        QStringList days;
        for (const HttpRequest& request : std::exchange(server.requests, {})) {
            if (request.path.endsWith("/logs"))
                days += request.path.section('/', -2, -2).back();
        }
        days.sort();
        return days.join(QString());
    }

private Q_SLOTS:
    void initTestCase()
    {
        for (int day = 0; day < m_nights.size(); ++day)
            m_folder.put(QString("app-%1").arg(day),
                         logOfDay("nights/score." + m_nights[day].section('.', 1) + ".zstd", day,
                                  m_nights[day].section('.', 0, 0)));
        m_folder.put("broken.zstd", "broken");
    }

    void oneClickComparesTheFirstSlowRun()
    {
        WindowRig rig;
        const TableView& jobs = openHistory(rig, m_folder.path());
        QCOMPARE(textAt(jobs, 0, "Job"), "enrich");
        QTRY_VERIFY(textAt(jobs, 2, "Top finding").contains("not a Spark event log"));
        QVERIFY(rig.find<QLabel>("Trend")->text().contains("visits grew"));

        rig.click("Compare with the run before");
        const Comparer& comparer = *rig.window().findChild<Comparer*>();
        QTRY_VERIFY_WITH_TIMEOUT(comparer.shownPage(), 30'000);
        QCOMPARE(idOf(comparer.shownPage()->comparison()->before), "app-2");
        QCOMPARE(idOf(comparer.shownPage()->comparison()->after), "app-3");

        rig.press(Qt::Key_H, Qt::ControlModifier);
        QVERIFY(!rig.session().isOpen());
        QVERIFY(jobs.isVisible());
        rig.open(samplePath());
        rig.press(Qt::Key_W, Qt::ControlModifier);
        QVERIFY(!jobs.isVisible());
    }

    void aRunOpensFromTheChartOrBySearch()
    {
        const LogFolder other;
        NamedFiles members;
        for (const QString& name : QDir(m_folder.path()).entryList(QDir::Files))
            members.append({name, readFile(m_folder.path(name))});
        for (const QString& location : {m_folder.path(), other.put("logs.tar", tarOf(members))}) {
            WindowRig rig;
            openHistory(rig, location);
            auto* chart = rig.find<ViewWidget>("Runs");
            QTest::qWait(0); // the table of jobs gives its spare room to the chart
            chart->repaint();
            QTest::mouseClick(chart, Qt::LeftButton, {}, {chart->width() - 40, chart->height() / 3});
            rig.click("Open this run");
            rig.waitForLoad();
            QCOMPARE(idOf(rig.session().profile()), "app-4");

            rig.press(Qt::Key_H, Qt::ControlModifier);
            rig.type("APP-5");
            QCOMPARE(rig.find<TableView>("Jobs")->table().rowCount(), 1);
            rig.press(Qt::Key_Return);
            rig.waitForLoad();
            QCOMPARE(idOf(rig.session().profile()), "app-5");
        }
    }

    void redactionLeavesNoName()
    {
        WindowRig rig;
        const TableView& jobs = openHistory(rig, m_folder.path());
        rig.press(Qt::Key_R, Qt::ControlModifier);
        QStringList texts;
        for (const QLabel* label : rig.find("History")->findChildren<QLabel*>())
            texts += label->text();
        for (const TableView* table : {&jobs, static_cast<const TableView*>(rig.find<TableView>("Runs of the job"))}) {
            for (int cell = 0; cell < table->table().rowCount() * table->table().columnCount(); ++cell)
                texts +=
                    table->table().cell(cell / table->table().columnCount(), cell % table->table().columnCount()).text;
        }
        for (const char* format : {"text", "json", "markdown", "html"})
            texts += runProgram({"history", m_folder.path(), "--redact", "--format", format}).output;
        QCOMPARE(texts.filter("The input from table_").size(), 5);
        const QRegularExpression names("enrich|score|visits|broken|" + QDir(m_folder.path()).dirName());
        QCOMPARE(texts.filter(names), QStringList());
    }

    void onlyTheOpenedJobIsDownloaded()
    {
        RecordedServer server("4.1/idle");
        serveNights(server);
        WindowRig rig;
        rig.open(server.url());
        auto* jobs = rig.find<TableView>("Jobs");
        QTRY_COMPARE(textAt(*jobs, 1, "Job"), "score");
        QCOMPARE(downloadsFrom(server), "");
        clickRow(*jobs, 1);
        QVERIFY(OpenedSource::waitUntil(
            [&] { return textAt(*jobs, 0, "Last run") == "finished" && !rig.find("Logs read"); }));
        QCOMPARE(downloadsFrom(server), "56");
        rig.click("Open this run");
        rig.waitForLoad();
        QCOMPARE(idOf(rig.session().profile()), "app-6");
    }

    void onlyTheNamedJobIsDownloaded()
    {
        RecordedServer server("4.1/idle");
        serveNights(server);
        const auto jobsOf = [](const QStringList& arguments) {
            auto run = std::async(std::launch::async, [&] {
                return runProgram(QStringList{"history", "--format=json"} + arguments);
            });
            OpenedSource::waitUntil([&] { return run.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
            return QJsonDocument::fromJson(run.get().output)["jobs"].toArray();
        };
        QCOMPARE(jobsOf({server.url()}).size(), 2);
        QCOMPARE(downloadsFrom(server), "");
        QCOMPARE(jobsOf({server.url() + "/history/app-6/jobs/"}).size(), 1);
        QCOMPARE(downloadsFrom(server), "56");

        const QJsonValue job = jobsOf({server.url(), "--app", "enrich"}).first();
        QCOMPARE(downloadsFrom(server), "01234");
        QVERIFY(job["runs"][0]["problem"].toString().contains("403"));
        QCOMPARE(job["changes"][0]["runId"], "app-3");
        QCOMPARE(job["changes"][0]["reason"], "data");
    }

    void reportsHaveTheChart()
    {
        const LogFolder output;
        QCOMPARE(runProgram({"history", m_folder.path(), "-o", output.path("h.md")}).status, 0);
        QVERIFY(readFile(output.path("h.md")).contains("(h-job-1.svg)"));
        QVERIFY(readFile(output.path("h-job-1.svg")).contains("more data"));
        QCOMPARE(runProgram({"history", m_folder.path(), "--app", "absent"}).status, 2);
        QVERIFY(runProgram({"history", "--sample"}).output.contains("1 run of 1 job"));
    }
};

SKEWSCOPE_SUITE(HistoryPageTest)
#include "tst_historypage.moc"
