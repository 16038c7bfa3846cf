#include "app/export/reportfile.h"
#include "model/import/snapshot/snapshot.h"
#include "model/redaction/redactor.h"
#include "model/report/comparisonreport.h"
#include "model/report/formats.h"
#include "model/report/graph/queryplan.h"
#include "model/report/historyreport.h"
#include "model/report/postmortem.h"
#include "model/report/textreport.h"
#include "tests/support/fixtures.h"
#include "tests/support/jsonreport.h"
#include "tests/support/logfiles.h"
#include "tests/support/markedlog.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/window/chartrig.h"
#include "widgets/compare/comparisonpicture.h"
#include "widgets/export/tables.h"
#include "widgets/export/viewpicture.h"
#include "widgets/history/runchart.h"
#include "widgets/page/views.h"
#include "widgets/theme.h"

#include <QDir>
#include <QTest>
#include <QXmlStreamReader>

using namespace skewscope;

namespace {

using Outputs = QMap<QString, QByteArray>;

/// Null where it is no well-formed XML, or holds an element that markup in a log made.
QString textOfSvg(const QByteArray& svg)
{
    QString text = "";
    QXmlStreamReader reader(svg);
    while (!reader.atEnd() && reader.name() != u"img") {
        if (reader.readNext() == QXmlStreamReader::Characters)
            text += reader.text();
    }
    return reader.atEnd() && !reader.hasError() ? text : QString();
}

QByteArray exportedSvg(const QString& view, const ViewState& state)
{
    return toSvg(pictureOf(view, state), Theme::light());
}

/// Everything that can be made of the later run and of the comparison, by a file name.
Outputs outputsOf(const std::shared_ptr<const Comparison>& comparison)
{
    const std::shared_ptr<const Profile>& profile = comparison->after;
    Outputs outputs{
        {"report.txt", textReport(*profile).toUtf8()},
        {"report.json", jsonReport(*profile)},
        {"report.html", htmlReport(postmortemOf(profile))},
        {"report.md", toMarkdown(postmortemOf(profile), {}).toUtf8()},
        {"compare.txt", toPlainText(comparisonReport(*comparison)).toUtf8()},
        {"compare.json", jsonReport(*comparison)},
        {"compare.html", htmlReport(comparisonReport(*comparison))},
        {"compare.md", toMarkdown(comparisonReport(*comparison), {}).toUtf8()},
        {"stages.csv", stagesCsv(*profile)},
        {"snapshot.json", jsonReport(*makeProfile(*decodeSnapshot(encodeSnapshot(*profile->application))))}};
    ViewState state;
    state.open(profile);
    outputs["compare.svg"] = toSvg(comparisonPicture(comparison, state, state), Theme::light());
    outputs["tasks.csv"] = tasksCsv(*profile, *state.stage());
    for (const QString& view : viewNames())
        outputs[view + ".svg"] = exportedSvg(view, state);
    for (const auto& query : profile->application->queries) {
        const QueryPlan plan(profile, *query);
        outputs["operators.txt"] += plan.text().toUtf8();
        for (const int node : plan.timedOrListed())
            outputs["operators.txt"] += (plan.title(node) + plan.details(node)).toUtf8();
    }
    state.setQuery(state.stage()->stage->queryId);
    outputs["query-page.svg"] = exportedSvg("window", state);
    JsonWriter json;
    writeReport(json, *profile, {.operators = true});
    outputs["operators.json"] = json.finish();
    return outputs;
}

/// Of a job that did the quick run three times, and then the marked one, which is made to take far longer.
Outputs historyOutputs(const Profile& quick, const Profile& marked, const HistoryWords& words)
{
    std::vector<RunPointer> runs;
    const QString name = summarizeRun(marked, {}).listing.name;
    for (std::int64_t day = 0; day < 6; ++day) {
        const auto run = std::make_shared<RunSummary>(summarizeRun(day < 3 ? quick : marked, {}));
        run->status = RunStatus::Finished;
        run->listing = {"app-" + QString::number(day), {}, name, "zqprivate2", day * 86'400'000,
                        day < 3 ? 60'000 : 900'000};
        run->listing.location = "/zqprivate3/log";
        runs.push_back(run);
    }
    const History history = historyOf(runs);
    const doc::Document document = historyReport(history, words, runChartSvg);
    JsonWriter json;
    writeReport(json, history, words);
    return {{"history.html", toHtml(document).toUtf8()},
            {"history.md", toMarkdown(document, {}).toUtf8()},
            {"history.txt", toPlainText(document).toUtf8()},
            {"history.json", json.finish()},
            {"history.svg", runChartSvg(history.jobs.front())}};
}

} // namespace

class Export : public QObject {
    Q_OBJECT

    std::shared_ptr<const Profile> m_sample = makeProfile(test::loadLog(test::samplePath()));

private Q_SLOTS:
    void noMarkerGetsOut_data()
    {
        QTest::addColumn<QByteArray>("log");
        for (const char* name :
             {"troubled.zstd", "planted/divide-by-zero.zstd", "planted/anti-null.zstd", "planted/large-row-group.zstd",
              "needless/parsed-again.zstd", "operators/formatted-day.zstd"})
            QTest::newRow(name) << test::markedLog(name);
        QTest::newRow("every field of a stream") << test::logWithEveryFieldMarked("streams/behind.zstd");
    }

    void noMarkerGetsOut()
    {
        QFETCH(QByteArray, log);
        const auto marked = makeProfile(*test::LogFolder().load(log));
        Outputs plain = outputsOf(compareRuns(m_sample, marked));
        plain.insert(historyOutputs(*m_sample, *marked, HistoryWords()));
        QVERIFY(plain["timeline.svg"].contains(test::privateMarker));
        QVERIFY(plain["report.html"].contains("&lt;img src=x") && plain["history.html"].contains("&lt;img src=x"));
        QVERIFY(textOfSvg(plain["timeline.svg"]).contains(test::markupMarker));
        for (const auto& [name, bytes] : plain.asKeyValueRange()) {
            QVERIFY2(!bytes.contains(test::secretMarker), qPrintable(name));
            if (name.endsWith(".html") || name.endsWith(".md"))
                QVERIFY2(!bytes.contains("<img") && !bytes.contains(name.endsWith(".md") ? "![zq]" : "<script"),
                         qPrintable(name));
            if (name.endsWith(".svg"))
                QVERIFY2(!textOfSvg(bytes).isNull(), qPrintable(name));
        }
        Outputs redacted = outputsOf(compareRuns(*m_sample, *marked, Redactor()));
        redacted.insert(historyOutputs(*m_sample, *marked, HistoryWords(Redactor())));
        for (const auto& [name, bytes] : redacted.asKeyValueRange())
            QVERIFY2(!bytes.contains(test::privateMarker) && !bytes.contains(test::secretMarker), qPrintable(name));
    }

    void everyPictureSaysWhatItIsOf()
    {
        ViewState state;
        state.open(m_sample);
        for (const QString& view : viewNames()) {
            const QString text = textOfSvg(exportedSvg(view, state));
            QVERIFY2(text.contains("daily-revenue") && text.contains(" UTC") && text.contains("stage 4"),
                     qPrintable(text));
        }
    }

    void aPictureKeepsTheZoomSelectionAndNotes()
    {
        ViewState state;
        state.open(m_sample);
        const QByteArray whole = exportedSvg("timeline", state);
        const TimeMs startMs = state.stage()->stage->submittedMs;
        state.setTimelineZoom(TimeSpan{startMs, startMs + 30'000});
        state.select(TaskSelection(std::array<Row, 2>{0, 1}));
        state.setNotes({{*state.stageKey(), {}, startMs + 10'000, "paged here"}});
        const Picture picture = pictureOf("timeline", state);
        state.open(nullptr);
        const QString text = textOfSvg(toSvg(picture, Theme::light()));
        QVERIFY(text.contains("paged here") && text.contains("2 of 200 tasks selected"));
        QVERIFY(textOfSvg(whole).contains("1 min 30 s") && !text.contains("1 min 30 s"));
    }

    void aPictureHasTheSizeAndFormatThatWereAskedFor()
    {
        ViewState state;
        state.open(m_sample);
        const test::LogFolder folder;
        for (const QSize size : {QSize(200, 200), QSize(1401, 903), QSize(3200, 2000)}) {
            QVERIFY(!savePicture(pictureOf("timeline", state, size), Theme::dark(), folder.path("a.PNG")));
            const QImage image(folder.path("a.PNG"), "PNG");
            QCOMPARE(image.size(), size);
            QCOMPARE(image.pixelColor(0, 0), Theme::dark().page);
        }
        QVERIFY(!savePicture(pictureOf("window", state), Theme::light(), folder.path("a.pdf")));
        QVERIFY(test::readFile(folder.path("a.pdf")).trimmed().endsWith("%%EOF"));
        QVERIFY(savePicture(pictureOf("window", state), Theme::light(), folder.path("a.jpg")));
        QVERIFY(!QFile::exists(folder.path("a.jpg")));
    }

    void aMillionTasksMakeASmallSvg()
    {
        ViewState state;
        state.open(test::profileOf({.tasks = 1'000'000, .hotTail = 0.5}, {.executors = 250, .cores = 8}));
        for (const auto& [view, label] : {std::pair("window", "Diagnosis of stage"),
                                          {"timeline", "1,000,000 tasks"},
                                          {"scatter", "the median bytes"}}) {
            const QByteArray svg = exportedSvg(view, state);
            QVERIFY2(textOfSvg(svg).contains(label), view);
            QVERIFY2(svg.contains("<image")
                         || svg.count("<path") + svg.count("<rect") + svg.count("<circle") + svg.count("<ellipse") > 30,
                     view);
            QVERIFY2(svg.size() < 3'000'000, view);
        }
    }

    void aReportSaysNothingTwiceOfSizeAndMemory()
    {
        const QByteArray html = htmlReport(postmortemOf(makeProfile(test::loadLog(test::samplePath()))));
        QVERIFY(html.contains("What if") && html.contains("heap limit"));
        QCOMPARE(html.count("Tasks used"), 1);
        QCOMPARE(html.count("peaked at"), 1);
    }

    void markdownHasItsPicturesBesideIt()
    {
        const test::LogFolder folder;
        QVERIFY(!saveMarkdownReport(postmortemOf(m_sample), folder.path("slow night (1).md")));
        QStringList linked{"slow night (1).md"};
        for (const auto& link :
             QRegularExpression("!\\[[^]]*]\\(([^) ]+)\\)").globalMatch(test::readFile(folder.path(linked[0]))))
            linked += QUrl::fromPercentEncoding(link.captured(1).toUtf8());
        linked.sort();
        QVERIFY(linked.size() > 3);
        QCOMPARE(QDir(folder.path()).entryList(QDir::Files, QDir::Name), linked);
    }

    void theCommandLineComparesAndTrips()
    {
        const QString slow = test::fixturePath("pairs/broadcast.before.zstd");
        const QString fast = test::fixturePath("pairs/broadcast.after.zstd");
        const test::ProgramRun fixed = test::runProgram({"compare", slow, fast, "--fail-on", "warning"});
        QCOMPARE(fixed.status, 0);
        QVERIFY(fixed.output.contains("is resolved"));
        QCOMPARE(test::runProgram({"compare", fast, slow, "--fail-on", "warning", "--format", "json"}).status, 1);
        QCOMPARE(test::runProgram({"compare", fast, slow, "--fail-on", "critical"}).status, 0);
        QCOMPARE(test::runProgram({"compare", slow, slow, "--fail-on", "warning"}).status, 0);
    }

    void theCommandLineDrawsAndSaves()
    {
        const test::LogFolder folder;
        QCOMPARE(test::runProgram({"save", "--sample", "--redact", "-o", folder.path("a.skewscope")}).status, 0);
        QCOMPARE(
            test::runProgram({"shot", folder.path("a.skewscope"), "--view", "timeline", "-o", folder.path("a.svg")})
                .status,
            0);
        QVERIFY(test::readFile(folder.path("a.svg")).contains("host_1"));
        const test::ProgramRun missing =
            test::runProgram({"shot", "--sample", "--stage", "999", "-o", folder.path("b.png")});
        QCOMPARE(missing.status, 2);
        QVERIFY(missing.errors.contains("Stage 999 is not in") && !QFile::exists(folder.path("b.png")));
    }

    void tasksAreNumbersInSparksUnits()
    {
        const StageProfile& stage = *m_sample->defaultStage();
        const QByteArrayList lines = tasksCsv(*m_sample, stage).trimmed().split('\n');
        QCOMPARE(lines.size(), 201);
        const qsizetype column =
            lines[0].split(',').indexOf('"' + QByteArray(metricInfo(Metric::ShuffleReadBytes).label) + " (bytes)\"");
        std::int64_t sum = 0;
        for (const QByteArray& line : lines.mid(1))
            sum += line.split(',').value(column).toLongLong();
        QCOMPARE(sum, stage.stage->totals[Metric::ShuffleReadBytes]);
    }
};

SKEWSCOPE_SUITE(Export)
#include "tst_export.moc"
