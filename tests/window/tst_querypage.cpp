#include "model/report/graph/queryplan.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/window/chartrig.h"
#include "tests/window/windowrig.h"
#include "widgets/query/planview.h"
#include "widgets/tables/tablemodel.h"
#include "widgets/tables/tableview.h"

#include <QPlainTextEdit>
#include <QTabBar>
#include <QTest>

using namespace skewscope;
using namespace skewscope::test;

namespace {

/// The window on the page of the query that its first stage belongs to.
class QueryRig : public WindowRig {
public:
    explicit QueryRig(const QString& log = samplePath())
    {
        open(log);
        state().setQuery(state().profile()->defaultStage()->stage->queryId);
        settle();
    }

    ViewWidget& graph() const { return *find<ViewWidget>("Query plan"); }
    PlanView& view() const { return static_cast<PlanView&>(graph().view()); }
    int nodeOf(const QString& words) const { return view().plan()->search(words).at(0); }

    void settle() const
    {
        QTest::qWait(1);
        if (find("Query plan"))
            graph().repaint();
    }

    void clickAt(QPointF position) const
    {
        QTest::mouseClick(&graph(), Qt::LeftButton, {}, position.toPoint());
        settle();
    }

    void showTab(int tab) const
    {
        auto* bar = find<QTabBar>("Views of the query");
        QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(tab).center());
        settle();
    }
};

} // namespace

class QueryPageTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aPickedOperatorShowsItsMetricsAndOpensItsStage()
    {
        const QueryRig rig;
        const int join = rig.view().plan()->focus();
        QVERIFY(QRectF(rig.graph().rect()).contains(rig.view().rectOf(join)));
        rig.clickAt(rig.view().rectOf(join).center());
        QCOMPARE(rig.state().pickedOperator(), join);
        const QString details = rig.find<QPlainTextEdit>("Details of the operator")->toPlainText();
        QVERIFY2(details.contains("number of output rows") && details.contains("LeftOuter"), qPrintable(details));
        QVERIFY(QRectF(rig.graph().rect()).contains(rig.view().rectOf(join)));

        rig.press(Qt::Key_Escape);
        QVERIFY(!rig.find("Details of the operator"));
        rig.press(Qt::Key_Up);
        rig.click("Open stage");
        QCOMPARE(rig.state().page(), Page::Stage);
        QCOMPARE(rig.state().stageKey(), rig.state().profile()->findings.front().stage);
    }

    void aClickUnfoldsAndLeavesTheBoxInPlace()
    {
        const QueryRig rig;
        const int join = rig.view().plan()->focus();
        const QRectF before = rig.view().rectOf(join);
        QVERIFY(!rig.view().text().contains("Project"));
        rig.clickAt(before.topRight() + QPointF(-14, 10));
        QVERIFY(rig.view().text().contains("Project"));
        QCOMPARE_LE((rig.view().rectOf(join).center() - before.center()).manhattanLength(), 2);
        rig.click("Fold again");
        QVERIFY(!rig.view().text().contains("Project"));
        rig.click("Show all");
        QCOMPARE(rig.view().text().count('\n'), rig.view().plan()->listedCount());
    }

    void zoomsAtThePointerPansAndFits()
    {
        ViewState state;
        state.open(makeProfile(loadLog(samplePath())));
        state.setQuery(state.profile()->findings.front().queryId);
        ChartRig rig("plan", state, {700, 300});
        const auto& view = rig.view<PlanView>();
        const int join = view.plan()->focus();
        const QRectF before = view.rectOf(join);
        rig.wheel(before.center(), 2);
        QCOMPARE_GT(view.rectOf(join).width(), 1.5 * before.width());
        QCOMPARE_LE((view.rectOf(join).center() - before.center()).manhattanLength(), 3);
        const QPointF zoomed = view.rectOf(join).center();
        rig.drag({50, 50}, {90, 80}, Qt::RightButton);
        QCOMPARE(view.rectOf(join).center(), zoomed + QPointF(40, 30));
        rig.press(Qt::Key_Home);
        for (int node = 0; node < view.plan()->operators().size(); ++node)
            QVERIFY(QRectF(rig.widget().rect()).contains(view.rectOf(node)));
    }

    void theArrowsFollowTheRows()
    {
        const QueryRig rig;
        rig.graph().setFocus();
        rig.press(Qt::Key_Down);
        const int join = rig.state().pickedOperator().value_or(unknown);
        rig.press(Qt::Key_Up);
        QCOMPARE_GT(rig.state().pickedOperator().value_or(unknown), join);
        rig.press(Qt::Key_Down);
        QCOMPARE(rig.state().pickedOperator(), join);
        rig.press(Qt::Key_Return);
        QCOMPARE(rig.state().page(), Page::Stage);
    }

    void theSearchFindsAFoldedOperator()
    {
        const QueryRig rig;
        rig.click("Find an operator");
        rig.type("shuffle by");
        const int shuffle = rig.nodeOf("shuffle by");
        QCOMPARE(rig.state().planSight().opened, std::set{shuffle});
        QCOMPARE(rig.state().pickedOperator(), shuffle);
        QVERIFY(rig.view().text().contains("Shuffle by"));
        QVERIFY(QRectF(rig.graph().rect()).contains(rig.view().rectOf(shuffle)));
        rig.press(Qt::Key_Return);
        QVERIFY(rig.state().pickedOperator() != shuffle);
    }

    void theOperatorsSortBySpillAndTheStagesOpen()
    {
        const QueryRig rig;
        rig.showTab(1);
        TableView& operators = *rig.find<TableView>("Operators");
        clickHeader(operators, "Spill");
        QVERIFY2(operators.table().cell(0, 0).text.startsWith("Sort"), qPrintable(operators.table().cell(0, 0).text));
        QCOMPARE_GT(operators.table().cell(0, columnTitled(operators, "Spill")).number.value_or(0), 0);
        clickRow(operators, 0);
        QVERIFY(rig.find<QPlainTextEdit>("Details of the operator")->toPlainText().contains("spill size"));

        rig.showTab(3);
        QVERIFY(rig.find<QPlainTextEdit>("The plan as text")->toPlainText().contains("+- SortMergeJoin"));
        rig.showTab(2);
        clickRow(*rig.find<TableView>("The query's stages"), 0);
        QCOMPARE(rig.state().page(), Page::Stage);
    }

    void aPictureHoldsTheWholePlanAndNoControls()
    {
        ViewState state;
        state.open(makeProfile(loadLog(samplePath())));
        state.setQuery(state.profile()->findings.front().queryId);
        const QStringList texts = textsOf("plan", state, {900, 700});
        for (const char* text : {"Scan events", "Scan users", "Sort-merge join on user_id", "NULL key"})
            QVERIFY2(texts.contains(text), text);
        QVERIFY(texts.filter(QRegularExpression("^\\+\\d")).isEmpty());
        QVERIFY2(texts.filter(QRegularExpression("\\w…")).isEmpty(), "a word is cut in half");
        state.setQuery(12345);
        QVERIFY(textsOf("plan", state).join(' ').contains("No query is shown"));
    }
};

SKEWSCOPE_SUITE(QueryPageTest)
#include "tst_querypage.moc"
