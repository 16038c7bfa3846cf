#include "model/analysis/account.h"
#include "model/diagnosis/fixlist.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "tests/support/fixtures.h"
#include "tests/support/sketchedrun.h"
#include "tests/support/suite.h"
#include "tests/window/chartrig.h"
#include "tests/window/windowrig.h"
#include "widgets/charts/overview/overviewview.h"
#include "widgets/page/headlineview.h"
#include "widgets/run/fixlistview.h"
#include "widgets/stages/pagelist.h"

#include <QAbstractItemModelTester>
#include <QInputDialog>
#include <QLineEdit>
#include <QPainter>
#include <QTabBar>
#include <QTest>

using namespace skewscope;
using namespace skewscope::test;

namespace {

template <typename ViewType>
ViewType& paintedView(const WindowRig& rig, const QString& title)
{
    auto* widget = rig.find<ViewWidget>(title);
    if (!widget)
        qFatal("The window shows no \"%s\".", qPrintable(title));
    widget->grab();
    return dynamic_cast<ViewType&>(widget->view());
}

std::optional<QPointF> accountRow(ChartRig& rig, const AccountRow& row)
{
    return pointWithToolTip(rig.view<View>(), row.title, {100, 50, 1, 350});
}

/// Where the what-if curve passes this number of cores.
QPointF curveAt(const View& view, int cores)
{
    return pointWithToolTip(view, formatCounted(cores, "core"), {0, 60, 800, 1}).value();
}

void clickIn(const WindowRig& rig, const QString& title, const QRectF& rect)
{
    QTest::mouseClick(rig.find(title), Qt::LeftButton, {}, rect.center().toPoint());
}

void followLink(const WindowRig& rig, const QString& text)
{
    clickIn(rig, "Headline", paintedView<HeadlineView>(rig, "Headline").rectOfLink(text));
}

std::shared_ptr<const Profile> twoSkewedStages()
{
    SyntheticRun run;
    run.addStage({.hotTail = 4});
    run.addStage({.tasks = 100, .hotTail = 6});
    return makeProfile(run.publish());
}

} // namespace

class RunPageTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aLogOpensOnTheEvidenceForItsHeadline()
    {
        WindowRig rig;
        for (const auto& [log, view] : {std::pair(samplePath(), "Task timeline"),
                                        {fixturePath("planted/driver-pause.zstd"), "Where the time went"},
                                        {fixturePath("codecs/tiny.zstd"), "Where the time went"}}) {
            rig.open(log);
            QVERIFY2(rig.find(view), qPrintable(log));
            const QString headline = explainApplication(*rig.state().profile()).headline;
            QVERIFY(paintedView<View>(rig, "Headline").text().startsWith(headline));
        }
    }

    void theStageThatALogOpensOnTellsOfTheWholeRun()
    {
        SketchedRun run;
        run.addStage({.taskMs = evenTasks(40, 30'000)});
        run.addStage({.submittedMs = 300'000, .taskMs = {200'000, 1000, 1000, 1000, 1000, 1000, 1000, 1000}});
        ViewState state;
        state.open(makeProfile(run.finish()));
        QVERIFY(state.page() == Page::Stage && state.stageKey() == StageKey{1});
        HeadlineView headline(state);
        QImage image(800, 120, QImage::Format_RGB32);
        QPainter painter(&image);
        headline.paint(painter, {Theme::light(), image.rect(), Medium::Picture});
        const QString text = headline.text();
        QVERIFY2(text.contains("(stage 0) took 5 min, 60% of the run."), qPrintable(text));
        QVERIFY2(text.contains("busy for 70% of its 8 min 20 s. Up to 8 cores instead of 4"), qPrintable(text));
        state.setStage({0});
        QVERIFY(!headline.text().contains("cores instead of"));
    }

    void theAccountLeadsARunWithoutStreams()
    {
        WindowRig rig;
        rig.open(samplePath());
        rig.press(Qt::Key_R);
        QCOMPARE(rig.window().focusWidget(), rig.find("Where the time went"));
        QVERIFY(rig.find("Where the time went")->height() > rig.find("What if")->height() * 3 / 4);
    }

    void everyRowOfTheListHasRoomForItsTags()
    {
        ViewState state;
        state.open(makeProfile(loadLog(fixturePath("needless/four-reports.zstd"))));
        QVERIFY(!state.profile()->alsoConcerned.empty());
        const Listing listing = stageListing(state.profile(), false, {});
        for (std::size_t index = 0; index < listing.items.size(); ++index)
            QCOMPARE(listing.items[index].hasPills, !listing.rowAt(index, Theme::light()).pills.empty());
    }

    void linksAndKeysLeadUpAndDown()
    {
        WindowRig rig;
        rig.open(samplePath());
        followLink(rig, "Query 2");
        QCOMPARE(rig.state().page(), Page::Query);
        QCOMPARE(rig.state().queryId(), 2);
        followLink(rig, "Whole run");
        QVERIFY(rig.find("Where the time went") && !rig.find("Task timeline"));
        followLink(rig, "Show stage 4");
        QVERIFY(rig.find("Task timeline"));

        for (const auto& [key, page] :
             {std::pair(Qt::Key_R, Page::Run), {Qt::Key_Q, Page::Query}, {Qt::Key_T, Page::Stage}}) {
            rig.press(key);
            QCOMPARE(rig.state().page(), page);
        }
        rig.click("Whole run");
        QCOMPARE(rig.state().page(), Page::Run);
        rig.press(Qt::Key_J);
        QVERIFY(rig.find("Task timeline") && rig.state().stageKey() == StageKey{4});
    }

    void aRowOfTheAccountOpensItsStageAndMarksItsTime()
    {
        ViewState state;
        state.open(makeProfile(loadLog(samplePath())));
        state.showRun();
        ChartRig rig("account", state, {800, 400});
        ChartRig overview("overview", state, {900, 88});
        const int unmarked = countPixels(overview.picture(), Theme::light().accent.fill);
        rig.click({780, 10});
        QVERIFY(rig.choose("By stage"));
        const AccountRow second = timeAccount(*state.profile()->analysis, AccountGrouping::Stage).rows[1];
        rig.click(accountRow(rig, second).value());
        QCOMPARE(state.page(), Page::Stage);
        QVERIFY(state.stageKey() == second.stages.front() && state.markedSpans() == second.spans);
        QVERIFY(countPixels(overview.picture(), Theme::light().accent.fill) > unmarked + 100);

        rig.press(Qt::Key_Up);
        rig.press(Qt::Key_Return);
        QCOMPARE(state.stageKey()->id, 4);
    }

    void aLowAccountOfManyEqualRowsShowsMoreOfThem()
    {
        const auto rowsShown = [](std::int64_t firstMs) {
            SketchedRun run;
            TimeMs nowMs = run.addStage({.taskMs = evenTasks(4, firstMs)});
            for (int stage = 0; stage < 12; ++stage)
                nowMs = run.addStage({.submittedMs = nowMs, .taskMs = evenTasks(4, 1000)});
            ViewState state;
            state.open(makeProfile(run.finish()));
            ChartRig rig("account", state, {700, 240});
            rig.picture();
            return rig.view<View>().text().count("sketch.py");
        };
        QVERIFY(rowsShown(1000) > rowsShown(100'000));
    }

    void aLowAccountLeadsToEveryRow()
    {
        ViewState state;
        state.open(makeProfile(loadLog(samplePath())));
        state.setGrouping(AccountGrouping::Stage);
        ChartRig rig("account", state, {700, 200});
        const TimeAccount account = timeAccount(*state.profile()->analysis, AccountGrouping::Stage);
        QVERIFY(account.rows.size() > 4);
        for (const AccountRow& row : account.rows) {
            if (!accountRow(rig, row))
                rig.click({100, 150});
            QVERIFY2(accountRow(rig, row), qPrintable(row.title));
        }
        QVERIFY(rig.view<View>().text().section('\n', -1).contains(formatDuration(account.total.wallMs)));
    }

    void theHandleTriesOtherSizes()
    {
        ViewState state;
        state.open(profileOf({.tasks = 640}));
        const Profile& profile = *state.profile();
        ChartRig rig("what-if", state, {500, 300});
        auto& view = rig.view<View>();
        QVERIFY(view.text().contains("cores instead of 16 are worth paying for") && !view.text().contains("With "));
        rig.drag(curveAt(view, 16), curveAt(view, 32));
        QCOMPARE(state.whatIf().cores, 32);
        const Prediction doubled = profile.analysis->simulator.predict(Change(), {32}).at(0);
        QVERIFY(rig.view<View>().text().startsWith("With 32 cores: about " + formatDuration(doubled.durationMs)));
        rig.press(Qt::Key_Left);
        QCOMPARE(state.whatIf().cores, 28);
        rig.press(Qt::Key_Home);
        QCOMPARE(state.whatIf().cores, 16);
    }

    void theCurvesStayInPlaceWhileTheHandleMoves()
    {
        ViewState state;
        state.open(profileOf({.tasks = 640}));
        for (const int width : {340, 420, 500}) {
            ChartRig rig("what-if", state, {width, 300});
            const auto& view = rig.view<View>();
            const auto markOf8 = [&] { return view.hintAt(curveAt(view, 8)).highlight; };
            const QRectF before = markOf8();
            rig.drag(curveAt(view, 16), curveAt(view, 32));
            QVERIFY(rig.view<View>().text().startsWith("With 32 cores"));
            QCOMPARE(markOf8(), before);
            rig.press(Qt::Key_Home);
        }
    }

    void aSmallClusterHasATickForEachDoubling()
    {
        ViewState state;
        state.open(profileOf({}, {.executors = 4, .cores = 1}));
        QCOMPARE(textsOf("what-if", state, {400, 300}).filter(QRegularExpression("^[1-9]\\d*$")).first(4),
                 QStringList({"1", "2", "4", "8"}));
    }

    void aLargeRunIsReplayedWithoutHoldingUpTheFrame()
    {
        ViewState state;
        state.open(profileOf({.tasks = 50'000}));
        ChartRig rig("what-if", state);
        QCOMPARE(rig.view<View>().text(), QString());
        QTRY_VERIFY(rig.view<View>().text().contains("are worth paying for"));
    }

    void tickedFixesChangeTheCurve()
    {
        WindowRig rig;
        rig.open(samplePath());
        rig.state().open(twoSkewedStages());
        rig.press(Qt::Key_R);
        const QString fixes = "What to fix";
        const auto curveHeight = [&] { return -curveAt(paintedView<View>(rig, "What if"), 16).y(); };
        const double withAll = curveHeight();
        QVERIFY(paintedView<View>(rig, "What if").text().contains(" fix"));
        const std::size_t count = listedFindings(*rig.state().profile()).size();
        for (std::size_t place = 0; place < count; ++place)
            clickIn(rig, fixes, paintedView<FixListView>(rig, fixes).tickBoxOf(place));
        QVERIFY(!paintedView<View>(rig, "What if").text().contains(" fix"));
        QVERIFY(curveHeight() > withAll + 20);

        rig.press(Qt::Key_Down);
        rig.press(Qt::Key_Space);
        QCOMPARE(tickedFindings(rig.state()), std::vector{rig.state().pickedFinding().value()});
        const Finding& picked = rig.state().profile()->findings[*rig.state().pickedFinding()];
        QVERIFY(paintedView<View>(rig, "Headline").text().startsWith(headlineOf(*rig.state().profile(), picked)));
    }

    void aPriceTurnsCoreHoursIntoMoneyAndIsKept()
    {
        WindowRig rig;
        rig.open(samplePath());
        rig.press(Qt::Key_R);
        QVERIFY(!paintedView<View>(rig, "What if").text().contains("costing"));
        clickIn(rig, "What if", QRectF(rig.find("What if")->width() - 30, 10, 1, 1));
        auto* dialog = rig.window().findChild<QInputDialog*>();
        QVERIFY(dialog);
        auto* field = dialog->findChild<QLineEdit*>();
        field->selectAll();
        QTest::keyClicks(field, "$36,00");
        dialog->accept();
        const double price = static_cast<double>(rig.state().profile()->analysis->schedule.heldCoreMs) / 100'000;
        QVERIFY(paintedView<View>(rig, "What if").text().contains(QString::number(price, 'f', 2) + " at your price"));
        rig.restart();
        QCOMPARE(rig.state().whatIf().coreHourPrice, 36.0);
    }

    void theMemoryChartShowsPeaksOrSaysWhyNot()
    {
        ViewState state;
        state.open(makeProfile(loadLog(fixturePath("spark2.zstd"))));
        QVERIFY(!textsOf("memory", state).contains("heap"));
        QVERIFY(textsOf("memory", state).join(' ').size() > 60);
        state.open(makeProfile(loadLog(samplePath())));
        const QStringList texts = textsOf("memory", state);
        QVERIFY(texts.contains("heap") && texts.contains("executor 2") && texts.contains("granted"));
    }

    void theListOfQueriesKeepsRepeatsTogether()
    {
        WindowRig rig;
        rig.open(fixturePath("planted/looped-join.zstd"));
        auto* tabs = rig.find<QTabBar>("What to list");
        QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(1).center());
        auto* list = rig.find<PageList>("Queries");
        const QAbstractItemModelTester tester(list->model());
        const Application& application = *rig.state().profile()->application;
        QVERIFY(list->count() < std::ssize(application.queries));
        const QModelIndex first = list->model()->index(0, 0);
        QVERIFY(first.data().toString().contains(QRegularExpression("\\d+ times")));
        QVERIFY(first.data().toString().contains(rig.state().profile()->findings.front().cause.label));

        QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualRect(first).center());
        QCOMPARE(rig.state().page(), Page::Query);
        QVERIFY(first.data().toString().startsWith(QString("Query %1 ").arg(rig.state().queryId())));
        rig.press(Qt::Key_Slash);
        rig.type(QString::number(application.queries.back()->id));
        QTRY_COMPARE(list->count(), 1);
    }

    void aStageOfOneTaskShowsWhatThatTaskDid()
    {
        WindowRig rig;
        rig.open(fixturePath("planted/one-archive.zstd"));
        QVERIFY(rig.find("Task timeline") && !rig.find("Duration (wall time)"));
        const QStringList texts = textsOf("summary", rig.state());
        QCOMPARE(texts.filter("Task 0 took").size(), 1);
        QCOMPARE(texts.filter(formatBytes(rig.state().stage()->stage->totals[Metric::InputBytes]) + " · ").size(), 1);
        QVERIFY(!texts.contains("Median"));
    }

    void longStagesSideBySideKeepTheirLabels()
    {
        SyntheticRun run;
        for (int stage = 0; stage < 12; ++stage)
            run.addStage({.tasks = 16});
        // The short ones begin first, and would take the lanes that have room for words.
        const TimeSpan whole = run.publish()->span();
        for (int id = 0; id < 12; ++id) {
            Stage& stage = run.builder().stage({id});
            stage.submittedMs = whole.startMs + id;
            stage.completedMs = id < 8 ? whole.startMs + 100 : whole.endMs;
        }
        ViewState state;
        state.open(makeProfile(run.publish()));
        const QStringList texts = textsOf("overview", state, {1300, 88 + OverviewView(state).extraHeight()});
        QCOMPARE(texts.filter(QRegularExpression("^(8|9|10|11) · ")).size(), 4);
    }
};

SKEWSCOPE_SUITE(RunPageTest)
#include "tst_runpage.moc"
