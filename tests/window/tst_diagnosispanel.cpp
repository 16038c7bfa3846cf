#include "model/diagnosis/profile.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/window/windowrig.h"
#include "widgets/diagnosis/diagnosispanel.h"

#include <QAccessible>
#include <QApplication>
#include <QBuffer>
#include <QClipboard>
#include <QDir>
#include <QPainter>
#include <QScrollBar>
#include <QSvgGenerator>
#include <QTest>

using namespace skewscope;
using namespace skewscope::test;

namespace {

/// All the text that the panel paints, on one line.
QString paintedText(QWidget* panel, QSizeF size)
{
    QBuffer buffer;
    QSvgGenerator svg;
    svg.setOutputDevice(&buffer);
    QPainter painter(&svg);
    qobject_cast<DiagnosisPanel*>(panel)->view().paint(painter, {Theme::light(), {{}, size}, Medium::Picture});
    painter.end();
    return QString(buffer.data()).remove(QRegularExpression("<[^>]*>")).simplified();
}

Explanation stageExplanation(const WindowRig& rig)
{
    return explainStage(*rig.state().profile(), *rig.state().stage());
}

DiagnosisPanel& panelOf(const WindowRig& rig)
{
    return *rig.find<DiagnosisPanel>("Diagnosis");
}

/// Scrolls to the text, and gives where it starts and ends in the viewport.
QLine placeOf(DiagnosisPanel& panel, const QString& text)
{
    const auto start = static_cast<int>(panel.toPlainText().indexOf(text));
    if (start < 0)
        qFatal("The panel does not say: %s", qPrintable(text));
    QTextCursor cursor(panel.document());
    cursor.setPosition(start);
    panel.setTextCursor(cursor);
    panel.verticalScrollBar()->setValue(panel.verticalScrollBar()->value() + panel.cursorRect().top() - 200);
    const QPoint from = panel.cursorRect(cursor).center();
    cursor.setPosition(start + static_cast<int>(text.size()));
    return {from, panel.cursorRect(cursor).center()};
}

void clickOn(const WindowRig& rig, const QString& text)
{
    DiagnosisPanel& panel = panelOf(rig);
    QTest::mouseClick(panel.viewport(), Qt::LeftButton, {}, placeOf(panel, text).p1() + QPoint(6, 0));
}

} // namespace

class DiagnosisPanelTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aStepSelectsItsTasks()
    {
        WindowRig rig;
        rig.open(samplePath());
        clickOn(rig, "Is the slowest task");
        QVERIFY(rig.state().selection().rows() == rig.state().stage()->stragglers);
        clickOn(rig, "Is the slowest task");
        QVERIFY(rig.state().selection().isEmpty());

        panelOf(rig).moveCursor(QTextCursor::Start);
        rig.press(Qt::Key_Tab);
        rig.press(Qt::Key_Return);
        QVERIFY(rig.state().selection().rows() == rig.state().stage()->stragglers);
    }

    void aScreenReaderFindsAndPressesItsButtons()
    {
        WindowRig rig;
        rig.open(samplePath());
        QAccessibleInterface* button = QAccessible::queryAccessibleInterface(rig.find("Copy as PySpark"));
        QVERIFY(button && button->role() == QAccessible::Button);
        button->actionInterface()->doAction(QAccessibleActionInterface::pressAction());
        QTRY_COMPARE(QApplication::clipboard()->text(), stageExplanation(rig).fixes.front().pyspark);
    }

    void itsTextCanBeSelectedAndCopiedThroughARefresh()
    {
        WindowRig rig;
        rig.open(samplePath());
        DiagnosisPanel& panel = panelOf(rig);
        const QString title = stageExplanation(rig).fixes.front().title;
        const QLine place = placeOf(panel, title);
        QTest::mousePress(panel.viewport(), Qt::LeftButton, {}, place.p1());
        QTest::mouseMove(panel.viewport(), place.p2());
        QTest::mouseRelease(panel.viewport(), Qt::LeftButton, {}, place.p2());
        rig.state().refresh(makeProfile(rig.state().profile()->application));
        rig.press(Qt::Key_C, Qt::ControlModifier);
        QCOMPARE(QApplication::clipboard()->text(), title);
    }

    void textFromALogIsNoMarkup()
    {
        const QString markup = "<b>bold</b> <img src=x> &amp; <a href='0'>link</a>";
        PanelChoices choices;
        const RichDocument rich({.blocks = {doc::Bullets{{markup}}, doc::Fixes{{{.title = markup, .sql = markup}}}}},
                                Theme::light(), 400, choices);
        QCOMPARE(rich.toPlainText().count(markup), 3);
    }

    void copiesTheFixInEachLanguage()
    {
        WindowRig rig;
        rig.open(samplePath());
        const Explanation explanation = stageExplanation(rig);
        const Fix& fix = explanation.fixes.front();
        clickOn(rig, "Copy as PySpark");
        QCOMPARE(QApplication::clipboard()->text(), fix.pyspark);
        clickOn(rig, "Scala  ");
        clickOn(rig, "Copy as Scala");
        QCOMPARE(QApplication::clipboard()->text(), fix.scala);
        clickOn(rig, "SQL  ");
        clickOn(rig, "Copy as SQL");
        QCOMPARE(QApplication::clipboard()->text(), fix.sql);
        clickOn(rig, "Copy a query to confirm");
        QCOMPARE(QApplication::clipboard()->text(), fix.confirmQuery);

        const Fix& other = explanation.fixes.at(1);
        clickOn(rig, other.title);
        clickOn(rig, "Copy as SQL");
        QCOMPARE(QApplication::clipboard()->text(), other.sql);
    }

    void triesAnotherKeyThroughARefresh()
    {
        WindowRig rig;
        rig.open(fixturePath("planted/anti-null.zstd"));
        placeOf(panelOf(rig), "Is the hot key");
        rig.click("Try another key");
        rig.type("12");
        rig.state().refresh(makeProfile(rig.state().profile()->application));
        rig.type("34");
        QVERIFY(panelOf(rig).toPlainText().contains(tryKey(*rig.state().stage(), "1234").sentence));
    }

    void leadsWithTheRunWhereNoStageIsToBlame_data()
    {
        QTest::addColumn<QString>("log");
        for (const char* log : {"driver-pause", "cold-executors"})
            QTest::newRow(log) << QString("planted/%1.zstd").arg(log);
    }

    void leadsWithTheRunWhereNoStageIsToBlame()
    {
        QFETCH(const QString, log);
        WindowRig rig;
        rig.open(fixturePath(log));
        const QString headline = explainApplication(*rig.state().profile()).headline;
        QVERIFY(!headline.isEmpty());
        QVERIFY(rig.find("Headline")->accessibleDescription().startsWith(headline));
        QVERIFY(panelOf(rig).toPlainText().contains("Diagnosis of the run"));
    }

    void followsThePageAndLinksToAFindingOfTheRun()
    {
        WindowRig rig;
        rig.open(fixturePath("planted/driver-pause.zstd"));
        const Stage& stage = *rig.state().profile()->longestStage->stage;
        rig.state().setQuery(stage.queryId);
        QVERIFY(panelOf(rig).toPlainText().startsWith(QString("Diagnosis of query %1").arg(stage.queryId)));
        rig.state().setStage(stage.key);
        clickOn(rig, "Open the run");
        QCOMPARE(rig.state().page(), Page::Run);
        QCOMPARE(rig.state().profile()->findings.at(rig.state().pickedFinding().value_or(99)).cause.name,
                 "driver-time");
    }

    void theFixIsInSightOnASmallScreen()
    {
        WindowRig rig;
        rig.open(samplePath());
        const Explanation explanation = stageExplanation(rig);
        const QString evidence = explanation.steps.at(1).evidence;
        QVERIFY(!rig.find("Fix: ") && !panelOf(rig).toPlainText().contains(evidence));
        clickOn(rig, "More");
        QVERIFY(panelOf(rig).toPlainText().contains(evidence));
    }

    void longEvidenceGivesWayToTheAdviceOnEveryPage()
    {
        WindowRig rig;
        const auto showsAdvice = [&] {
            QCoreApplication::processEvents();
            const double bottom = dynamic_cast<RichDocument&>(*panelOf(rig).document()).fixAdviceBottom();
            return bottom > 0 && bottom <= panelOf(rig).height();
        };
        for (const char* log : {"planted/looped-join.zstd", "planted/full-outer-hot.zstd"}) {
            rig.open(fixturePath(log));
            QVERIFY2(showsAdvice(), log);
            rig.press(Qt::Key_R);
            QVERIFY2(showsAdvice(), log);
        }
        clickOn(rig, "Show all the evidence");
        QVERIFY(!showsAdvice() && !panelOf(rig).toPlainText().contains("Show all the evidence"));
    }

    void stepsThatWereNotNeededAreOneLine()
    {
        WindowRig rig;
        rig.open(fixturePath("planted/coalesce-one.zstd"));
        QCOMPARE(panelOf(rig).toPlainText().count("not needed"), 1);
    }

    void aLowWindowStillNamesTheFix()
    {
        WindowRig rig;
        rig.window().resize(1366, 560);
        rig.open(samplePath());
        clickOn(rig, "Show all the evidence");
        rig.click("Fix: " + stageExplanation(rig).fixes.front().title);
        QVERIFY(!rig.find("Fix: "));
        const QTextCursor button = panelOf(rig).document()->find("Copy as PySpark");
        QVERIFY(!button.isNull() && panelOf(rig).rect().contains(panelOf(rig).cursorRect(button)));
    }

    void aLowPictureStillHoldsTheFix()
    {
        WindowRig rig;
        rig.open(samplePath());
        const QString title = stageExplanation(rig).fixes.front().title;
        for (const double height : {400, 600, 700, 1000}) {
            const QString text = paintedText(rig.find("Diagnosis"), {400, height});
            QVERIFY(text.contains(title) && !text.contains("Copy"));
        }
    }

    void anotherStageLinksBackToTheFinding()
    {
        WindowRig rig;
        rig.open(samplePath());
        const auto worst = rig.state().stageKey();
        rig.state().setStage({1});
        QVERIFY(panelOf(rig).toPlainText().contains("Where the task time went"));
        clickOn(rig, QString("Open stage %1").arg(worst->id));
        QVERIFY(rig.state().stageKey() == worst);
    }

    void nothingIsWiderThanANarrowPanel()
    {
        constexpr int width = 282;
        for (const QFileInfo& log : QDir(fixturePath("planted")).entryInfoList(QDir::Files)) {
            ViewState state;
            state.open(makeProfile(loadLog(log.filePath())));
            PanelChoices choices;
            const RichDocument rich(DiagnosisView(state).document(), Theme::light(), width, choices, &state);
            QVERIFY2(!rich.isEmpty() && rich.size().width() <= width, qPrintable(log.fileName()));
        }
    }
};

SKEWSCOPE_SUITE(DiagnosisPanelTest)
#include "tst_diagnosispanel.moc"
