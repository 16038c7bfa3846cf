#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/openedsource.h"
#include "tests/support/program.h"
#include "tests/support/recordedserver.h"
#include "tests/support/suite.h"
#include "widgets/page/views.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QTest>

#include <future>

using namespace skewscope::test;

/// The built program, as a shell would run it, with no display.
class CommandLine : public QObject {
    Q_OBJECT

    const QString m_healthy = fixturePath("codecs/tiny.lz4");

    /// Keeps the event loop running, for a server on this thread.
    static ProgramRun runBesideServer(const QStringList& arguments)
    {
        auto run = std::async(std::launch::async, [&] { return runProgram(arguments); });
        OpenedSource::waitUntil([&] { return run.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
        return run.get();
    }

private Q_SLOTS:
    void helpNamesEveryOptionOfTheManualAndCompletions()
    {
        const ProgramRun help = runProgram({"--help"});
        QCOMPARE(help.status, 0);
        const auto optionsIn = [](QByteArray text) {
            QSet<QString> options;
            for (const auto& match :
                 QRegularExpression("--[a-z][-a-z]+").globalMatch(QString::fromUtf8(text.replace("\\-", "-"))))
                options += match.captured();
            return options - QSet<QString>{"--help", "--version"};
        };
        QVERIFY(optionsIn(help.output).contains("--query"));
        for (const char* file :
             {"packaging/skewscope.1", "packaging/completion.bash", "packaging/completion.zsh", "docs/command-line.md"})
            QCOMPARE(optionsIn(readFile(SKEWSCOPE_SOURCE_DIR "/" + QString(file))), optionsIn(help.output));
        QVERIFY(help.output.simplified().contains(skewscope::viewNames().join(", ").toUtf8() + " --stage"));
        QVERIFY(runProgram({"--version"}).output.startsWith("skewscope 0."));
    }

    void aPipeGivesTheFilesReport()
    {
        const ProgramRun fromFile = runProgram({"report", m_healthy, "--format", "json"});
        QCOMPARE(fromFile.errors, "");
        QCOMPARE(QJsonDocument::fromJson(fromFile.output)["application"]["name"], "tiny");
        QCOMPARE(runProgram({"report", "-", "--format", "json"}, readFile(m_healthy)).output, fromFile.output);
        QCOMPARE(runProgram({"report", "-", "--format=json"}, zipOf({{"log", readFile(m_healthy)}})).output,
                 fromFile.output);
    }

    void aSnapshotCanBePiped()
    {
        const QString file = fixturePath("snapshots/version1.skewscope");
        const ProgramRun piped = runProgram({"report", "-", "--format", "json"}, readFile(file));
        QCOMPARE(piped.errors, "");
        QCOMPARE(piped.output, runProgram({"report", file, "--format", "json"}).output);
    }

    void shotDrawsTheStageOfAStagePage()
    {
        const LogFolder folder;
        const RecordedServer server("3.5/idle");
        const QString file = folder.path("stage.svg");
        QCOMPARE(
            runBesideServer({"shot", server.url() + "/stages/stage/?id=2", "--view", "timeline", "-o", file}).status,
            0);
        QVERIFY(readFile(file).contains("Stage 2"));
    }

    void saveSaysWhatIsMissing()
    {
        const LogFolder folder;
        RecordedServer server("3.5/idle");
        server.taskLists["0/0"].removeFirst();
        const ProgramRun run = runBesideServer({"save", server.url(), "-o", folder.path("a.skewscope")});
        QCOMPARE(run.status, 0);
        QVERIFY(run.errors.contains("no longer had 1 task"));
    }

    void failOnTripsOnlyAtItsSeverity()
    {
        QCOMPARE(runProgram({"report", "--sample"}).status, 0);
        QCOMPARE(runProgram({"report", "--sample", "--fail-on", "warning"}).status, 1);
        QCOMPARE(runProgram({"report", m_healthy, "--fail-on", "critical"}).status, 0);
    }

    void failOnPassesNoRunThatItCannotJudge()
    {
        const LogFolder folder;
        const QByteArray whole = fixtureLines("codecs/tiny.zstd").join();
        const auto upTo = [&](const char* event) {
            return whole.left(whole.lastIndexOf('\n', whole.indexOf(event)) + 1);
        };
        for (const QByteArray& log :
             {whole + "broken\n", upTo("ListenerJobStart"), upTo("ListenerTaskEnd"), upTo("ListenerJobEnd")}) {
            const QString path = folder.put("log", log);
            const ProgramRun run = runProgram({"report", path, "--fail-on", "warning"});
            QCOMPARE(run.status, 3);
            QVERIFY(run.errors.contains("cannot judge") && run.output.contains("tiny"));
            QCOMPARE(runProgram({"report", path}).status, 0);
            QCOMPARE(runProgram({"compare", m_healthy, path, "--fail-on", "warning"}).status, 3);
        }
        QCOMPARE(runProgram({"report", "-", "--fail-on", "warning"}, readFile(samplePath()) + "broken").status, 1);
    }

    void aFailedReadingLeavesAFullerSnapshot()
    {
        const LogFolder folder;
        RecordedServer server("3.5/idle");
        const QStringList save{"save", server.url(), "-o", folder.path("a.skewscope")};
        QCOMPARE(runBesideServer(save).status, 0);
        const QByteArray full = readFile(save.last());
        server.taskLists.clear();
        QVERIFY(runBesideServer(save).errors.contains("a-2.skewscope"));
        QCOMPARE(readFile(save.last()), full);
        QCOMPARE(runProgram({"report", folder.path("a-2.skewscope")}).status, 0);
    }

    void markdownReplacesOnlyItsOwnPictures()
    {
        const LogFolder folder;
        const QString unrelated = folder.put("x-overview.svg", "<svg/>");
        for (const QString& log : {samplePath(), m_healthy}) {
            QCOMPARE(runProgram({"report", log, "-o", folder.path("x.md")}).status, 0);
            QCOMPARE(readFile(unrelated), "<svg/>");
            QVERIFY(readFile(folder.path("x.md")).contains("(x-2-overview.svg)"));
            QVERIFY(readFile(folder.path("x-2-overview.svg")).contains("Drawn by Skewscope"));
        }
    }

    /// A limit on the size of files cuts a write short, as a full disk does.
    void aShortWriteNamesItsCause()
    {
        const LogFolder folder;
        const QString script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" report --sample -o \"$1\"";
        for (const char* name : {"x.md", "x.html", "x.json"}) {
            const ProgramRun run = runProcess(
                "sh", {"-c", script, QCoreApplication::applicationDirPath() + "/skewscope", folder.path(name)});
            QCOMPARE(run.status, 2);
            QVERIFY2(run.errors.contains("File too large"), run.errors);
        }
        QVERIFY(QDir(folder.path()).isEmpty());
    }

    void severalApplicationsAreListedAndPicked()
    {
        const LogFolder folder;
        const QByteArray text = fixtureLines("codecs/tiny.zstd").join();
        for (const QByteArray id : {"first", "second"})
            folder.put(id, QByteArray(text).replace("\"App ID\":\"", "\"App ID\":\"" + id + "\",\"Was\":\""));
        const ProgramRun listing = runProgram({"report", folder.path()});
        QCOMPARE(listing.status, 2);
        QVERIFY(listing.errors.contains("\nfirst ") && listing.errors.contains("\nsecond "));
        QCOMPARE(QJsonDocument::fromJson(runProgram({"report", folder.path(), "--app", "second", "--format", "json"})
                                             .output)["application"]["id"],
                 "second");

        const QString copy = folder.put("copy", readFile(folder.path("first")));
        QCOMPARE(runProgram({"report", folder.path(), "--app", "first"}).status, 2);
        QCOMPARE(runProgram({"report", folder.path(), "--app", copy}).status, 0);
    }

    void aLogCannotDriveTheTerminal()
    {
        const QByteArray text =
            fixtureLines("codecs/tiny.zstd").join().replace("\"App Name\":\"", "\"App Name\":\"\\u001b[2J");
        const QByteArray report = runProgram({"report", "-"}, text).output;
        QVERIFY(report.contains("[2Jtiny") && !report.contains('\x1b'));
    }

    void wrongUsageNamesItsCause_data()
    {
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QByteArray>("cause");
        const auto row = [](const char* arguments, const char* cause) {
            QTest::newRow(arguments) << arguments << QByteArray(cause);
        };
        row("report", "takes one source");
        row("compare a", "takes two sources");
        row("compare - -", "Standard input");
        row("reprot a", "\"reprot\" is no command");
        row("report absent.zstd", "absent.zstd");
        row("report a --colour", "colour");
        row("report a --format xml", "text, json, markdown, html");
        row("report a --theme dark", "does not apply to report");
        row("report a --header nocolon", "'Name: value'");
        row("shot a", "-o");
        row("shot a -o b.jpg", ".png, .svg or .pdf");
        row("report a/password=hunter2", "password=*********(redacted)");
        row("report s3a://bucket/log", "pipe it in");
        row("report a -o b.pdf", "print the HTML");
        row("report a --app b --app c", "more often");
        row("shot a -o b.png --size 9999999x10", "limit");
        row("shot a -o b.png --stage 4.x", "ID.ATTEMPT");
        row("--sample", "no display");
    }

    void wrongUsageNamesItsCause()
    {
        QFETCH(QString, arguments);
        QFETCH(QByteArray, cause);
        const ProgramRun run = runProgram(arguments.split(' '));
        QCOMPARE(run.status, 2);
        QCOMPARE(run.output, "");
        QVERIFY2(run.errors.contains(cause), run.errors);
    }
};

SKEWSCOPE_SUITE(CommandLine)
#include "tst_commandline.moc"
