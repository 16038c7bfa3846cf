#include "app/window/applicationdialog.h"
#include "app/window/comparer.h"
#include "app/window/keysdialog.h"
#include "app/window/preferences.h"
#include "model/diagnosis/profile.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/suite.h"
#include "tests/window/windowrig.h"
#include "widgets/charts/drawing.h"
#include "widgets/charts/viewwidget.h"
#include "widgets/controls/flatstyle.h"
#include "widgets/history/historypage.h"
#include "widgets/page/detailtabs.h"
#include "widgets/page/views.h"
#include "widgets/tables/tableview.h"
#include "widgets/theme.h"

#include <QAccessible>
#include <QApplication>
#include <QClipboard>
#include <QDropEvent>
#include <QLabel>
#include <QMimeData>
#include <QPainter>
#include <QSplitter>
#include <QTest>
#include <QTextDocument>
#include <QWindow>

#include <sys/stat.h>

using namespace skewscope;
using namespace skewscope::test;

namespace {

QString shownName(const WindowRig& rig)
{
    const auto& profile = rig.state().profile();
    return profile ? profile->application->text[profile->application->info.name] : QString();
}

QString nameOf(QWidget* widget)
{
    return QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name);
}

QByteArray logNamed(const QByteArray& name)
{
    QString log = fixtureLines("codecs/tiny.zstd").join();
    return log.replace(QRegularExpression("\"App Name\":\"[^\"]*\""), "\"App Name\":\"" + name + '"')
        .replace("\"App ID\":\"", "\"App ID\":\"" + name.toHex())
        .toUtf8();
}

} // namespace

class MainWindowTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void opensTheSampleFromTheStartPage()
    {
        WindowRig rig;
        rig.click("Try the sample");
        rig.waitForLoad();
        QCOMPARE(rig.state().stage().get(), rig.state().profile()->defaultStage());
        QVERIFY(rig.window().windowTitle().startsWith("daily-revenue"));
        QVERIFY(rig.find("Stages"));
        QVERIFY(preferences::recentSources().empty());

        rig.press(Qt::Key_W, Qt::ControlModifier);
        QVERIFY(!rig.state().profile());
        QVERIFY(rig.find("Try the sample"));
    }

    void opensADroppedFileWithoutMovingIt()
    {
        WindowRig rig;
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(samplePath())});
        QDragEnterEvent enter(QPoint(50, 50), Qt::MoveAction | Qt::CopyAction, &data, Qt::LeftButton,
                              Qt::ShiftModifier);
        QApplication::sendEvent(&rig.window(), &enter);
        QVERIFY(enter.isAccepted());
        QDropEvent drop({50, 50}, Qt::MoveAction | Qt::CopyAction, &data, Qt::LeftButton, Qt::ShiftModifier);
        QApplication::sendEvent(&rig.window(), &drop);
        QCOMPARE(drop.dropAction(), Qt::CopyAction);
        rig.waitForLoad();
        QCOMPARE(shownName(rig), "daily-revenue");
    }

    void opensACopiedPathAndNothingElse()
    {
        WindowRig rig;
        QApplication::clipboard()->setText("some words");
        rig.press(Qt::Key_V, Qt::ControlModifier);
        QVERIFY(!rig.session().isLoading() && rig.banner("Error").isEmpty());
        QApplication::clipboard()->setText(samplePath());
        rig.press(Qt::Key_V, Qt::ControlModifier);
        rig.waitForLoad();
        QCOMPARE(shownName(rig), "daily-revenue");
    }

    void aFailureOrACancellationLosesNothing()
    {
        const LogFolder folder;
        WindowRig rig;
        rig.open(samplePath());
        rig.state().select(TaskSelection(std::vector<Row>{3}));
        const auto profile = rig.state().profile();

        rig.open(folder.put("notes.txt", "no log at all\n"));
        QVERIFY(rig.banner("Error").contains("notes.txt"));

        rig.window().opener().open(fixturePath("troubled.zstd"));
        QVERIFY(rig.banner("Error").isEmpty());
        QTest::keyClick(&rig.window(), Qt::Key_Escape);
        QVERIFY(!rig.session().isLoading());
        QTest::qWait(100);
        QCOMPARE(rig.state().profile(), profile);
        QCOMPARE(rig.state().selection().count(), 1U);
    }

    void aLongLoadShowsAPartialOverviewAndNoDiagnosis_data()
    {
        QTest::addColumn<QString>("ending");
        for (const char* ending : {"whole", "cancelled", "failed"})
            QTest::newRow(ending) << ending;
    }

    void aLongLoadShowsAPartialOverviewAndNoDiagnosis()
    {
        QFETCH(QString, ending);
        const LogFolder folder;
        WindowRig rig;
        rig.open(samplePath());
        const auto profile = rig.state().profile();

        // A pipe loads as slowly as the test writes.
        QFile pipe(folder.path("log"));
        QCOMPARE(mkfifo(QFile::encodeName(pipe.fileName()), 0600), 0);
        rig.window().opener().open(pipe.fileName());
        QVERIFY(pipe.open(QIODevice::WriteOnly | QIODevice::Unbuffered));
        const QByteArrayList parts = splitEvenly(fixtureLines("streams/state.zstd"), 3);
        pipe.write(parts[0]);
        QTest::qWait(400);
        pipe.write(parts[1]);
        QTRY_VERIFY_WITH_TIMEOUT(rig.find("Partial overview"), 60'000);
        QWidget* overview = rig.find("Partial overview");
        QVERIFY(overview->accessibleDescription().startsWith("Partial: the first "));
        const QImage picture = overview->grab().toImage();
        const QRgb busy = busyColour(Theme::of(overview->palette())).rgb();
        int busyColumns = 0;
        for (int x = 0; x < picture.width(); ++x)
            busyColumns += picture.pixel(x, picture.height() - 22) == busy ? 1 : 0;
        QCOMPARE_GT(busyColumns, picture.width() / 4);
        QCOMPARE(rig.state().profile(), profile);

        if (ending == "cancelled")
            rig.click("Cancel");
        else
            pipe.write(ending == "whole" ? parts[2] : R"({"Event":"SparkListenerApplicationStart","App ID":"b"})");
        pipe.close();
        rig.waitForLoad();
        QVERIFY(!rig.find("Partial overview"));
        QCOMPARE(rig.banner("Error").isEmpty(), ending != "failed");
        QCOMPARE(shownName(rig), ending == "whole" ? "streams" : "daily-revenue");
    }

    void theLastOfSeveralRequestsWins()
    {
        WindowRig rig;
        for (int round = 0; round < 5; ++round)
            rig.window().opener().open(fixturePath("troubled.zstd"));
        rig.open(samplePath());
        QTest::qWait(50);
        QCOMPARE(shownName(rig), "daily-revenue");
        rig.window().opener().open(fixturePath("troubled.zstd")); // the window goes in mid-load
    }

    void neverShowsAProfileBeforeItsFilter()
    {
        const auto filtered = makeProfile(loadLog(fixturePath("codecs/tiny.zstd")));
        WindowRig rig;
        rig.session().setFilter([filtered](const auto&) { return filtered; });
        int unfiltered = 0;
        const auto counting =
            connect(&rig.state(), &ViewState::changed, [&] { unfiltered += rig.state().profile() != filtered; });
        rig.open(samplePath());
        disconnect(counting);
        QCOMPARE(rig.state().profile(), filtered);
        QCOMPARE(unfiltered, 0);
        rig.session().setFilter(nullptr);
        QCOMPARE(shownName(rig), "daily-revenue");
    }

    void saysWhatIsMissingFromACutLog()
    {
        const LogFolder folder;
        const QByteArray log = logNamed("cut");
        WindowRig rig;
        rig.open(folder.put("log", log.first(log.size() * 2 / 3)));
        QVERIFY(!rig.state().profile()->application->warnings.isEmpty());
        QVERIFY(rig.banner("Warnings").contains(rig.state().profile()->application->warnings.front()));
        rig.open(samplePath());
        QVERIFY(rig.banner("Warnings").isEmpty());
    }

    void aCutLogCallsNoStageRunning()
    {
        const LogFolder folder;
        const QByteArray log = logNamed("cut");
        WindowRig rig;
        rig.open(folder.put("log", log.first(log.lastIndexOf("SparkListenerStageCompleted"))));
        const QAbstractItemModel& stages = *rig.find<QAbstractItemView>("Stages")->model();
        QCOMPARE(stages.match(stages.index(0, 0), Qt::DisplayRole, "unfinished", -1, Qt::MatchContains).size(), 1);
    }

    void theSummaryScrollsToItsLastMetricBelowItsHeader()
    {
        WindowRig rig;
        rig.open(samplePath());
        rig.press(Qt::Key_1);
        auto* summary = rig.find<ViewWidget>("Summary metrics");
        const auto header = [summary] { return summary->grab({0, 0, summary->width(), 18}).toImage(); };
        const QImage headerBefore = header();
        const auto isInSight = [summary](const QString& label) {
            summary->grab();
            bool isFound = false;
            for (int y = 0; y < summary->height(); y += 10)
                isFound |= summary->view().hintAt(QPoint(20, y)).toolTip.contains("<b>" + label);
            return isFound;
        };
        const QString last = summary->view().text().section('\n', -1).section('\t', 0, 0);
        QVERIFY(isInSight("Duration") && !isInSight(last));
        rig.press(Qt::Key_Down);
        QVERIFY(!isInSight("Duration") && isInSight("Wall time"));
        for (int page = 0; page < 8; ++page)
            rig.press(Qt::Key_PageDown);
        QVERIFY(isInSight(last));
        QCOMPARE(header(), headerBefore);
    }

    void showsJobsAndExecutorsInATallWindowOrOnRequest()
    {
        WindowRig rig;
        rig.open(samplePath());
        auto* overview = rig.find<ViewWidget>("Application overview");
        const auto showsBoth = [overview] {
            overview->grab();
            QString tips;
            for (int y = 0; y < overview->height(); y += 2)
                tips += overview->view().hintAt(QPoint(overview->width() / 2, y)).toolTip;
            return tips.contains("<b>Job") && tips.contains("<b>Executor");
        };
        QVERIFY(!showsBoth());
        rig.press(Qt::Key_O);
        QVERIFY(showsBoth());
        rig.press(Qt::Key_O);
        QVERIFY(!showsBoth());
        pickFromMenu(rig.find("View"), {"Reset the layout"});
        rig.window().resize(1600, 1000);
        QTRY_VERIFY(showsBoth());
    }

    void aStageWithOnlyFailuresOpensOnThem()
    {
        WindowRig rig;
        rig.open(fixturePath("troubled.zstd"));
        QCOMPARE(rig.state().stage()->summary.successfulTasks, 0);
        QVERIFY(rig.find("Stack trace"));
        QVERIFY(!rig.find("Duration (wall time)"));
        QTRY_VERIFY(rig.window().findChild<DetailTabs*>()->height() > rig.find("Task timeline")->height());
        rig.open(samplePath());
        QVERIFY(rig.find("Summary metrics") && rig.find("Duration (wall time)"));
    }

    void offersASearchableListOfRunsToCompareWith()
    {
        const LogFolder folder;
        for (const char* name : {"alpha", "beta", "gamma"})
            folder.put(QString("app-") + name, logNamed(name));
        WindowRig rig;
        rig.open(samplePath());
        rig.window().findChild<Comparer*>()->opener().open(folder.path());
        QTRY_VERIFY(qobject_cast<ApplicationDialog*>(QApplication::activeWindow()));
        const auto* table = rig.find<TableView>("Applications");
        QCOMPARE(table->model()->rowCount(), 3);

        rig.type("BETAx");
        rig.press(Qt::Key_Return);
        QCOMPARE(table->model()->rowCount(), 0);
        rig.press(Qt::Key_Backspace);
        rig.press(Qt::Key_Return);
        QTRY_COMPARE(preferences::recentSources().front().location, folder.path("app-beta"));
    }

    void remembersThemeLayoutAndRecentSources()
    {
        WindowRig rig;
        rig.open(samplePath());
        rig.press(Qt::Key_D, Qt::ControlModifier);
        QVERIFY(Theme::of(rig.find("Stages")->palette()).isDark);
        const int usualWidth = rig.find("Stages")->width();
        QWidget* handle = qobject_cast<QSplitter*>(rig.find("Stages")->parent()->parent())->handle(1);
        const QPoint grip = handle->rect().center();
        QTest::mousePress(handle, Qt::LeftButton, {}, grip);
        QTest::mouseMove(handle, grip + QPoint(40, 0));
        QTest::mouseRelease(handle, Qt::LeftButton);
        const int draggedWidth = rig.find("Stages")->width();
        QVERIFY(draggedWidth > usualWidth);

        applyTheme(Theme::light());
        rig.restart();
        rig.click("daily-revenue");
        rig.waitForLoad();
        QVERIFY(Theme::of(rig.find("Stages")->palette()).isDark);
        QTRY_COMPARE(rig.find("Stages")->width(), draggedWidth);
        pickFromMenu(rig.find("View"), {"Reset the layout"});
        QTRY_COMPARE(rig.find("Stages")->width(), usualWidth);
    }

    void followsTheSystemsThemeUntilOneIsChosen()
    {
        WindowRig rig;
        const auto isDarkAfterAChange = [&rig] {
            QEvent change(QEvent::ThemeChange);
            QApplication::sendEvent(rig.window().windowHandle(), &change);
            return Theme::of(QApplication::palette()).isDark;
        };
        applyTheme(Theme::dark()); // as if the system had been dark, and were light now
        QVERIFY(!isDarkAfterAChange());
        rig.press(Qt::Key_D, Qt::ControlModifier);
        QVERIFY(isDarkAfterAChange());
    }

    void fitsASmallScreenOnEveryTab()
    {
        WindowRig rig;
        rig.open(fixturePath("troubled.zstd"));
        for (const Qt::Key key : {Qt::Key_2, Qt::Key_3, Qt::Key_4, Qt::Key_5, Qt::Key_6}) {
            rig.openTab(key);
            QVERIFY(rig.window().minimumSizeHint().width() <= 960);
            QVERIFY(rig.window().minimumSizeHint().height() <= 640);
        }
    }

    void theTabsCanTakeTheRoomOfTheCharts()
    {
        WindowRig rig;
        rig.open(samplePath());
        const TableView& table = rig.openTab(Qt::Key_2);
        const int usualHeight = table.height();
        rig.press(Qt::Key_E);
        QTRY_VERIFY(table.height() > 2 * usualHeight);
        rig.press(Qt::Key_T);
        QTRY_COMPARE(table.height(), usualHeight);
        QCOMPARE(QApplication::focusWidget(), rig.find("Task timeline"));
    }

    void listsEveryShortcut()
    {
        WindowRig rig;
        rig.press(Qt::Key_Question);
        const auto* dialog = rig.window().findChild<KeysDialog*>();
        QVERIFY(dialog && dialog->isVisible());
        QVERIFY(dialog->sizeHint().height() < 720);
        QStringList texts;
        for (const QLabel* label : dialog->findChildren<QLabel*>()) {
            texts += label->text().split(" or ");
            QVERIFY2(label->width() >= label->sizeHint().width(), qPrintable(label->text()));
        }
        for (const QAction* action : rig.window().findChildren<QAction*>()) {
            for (const QKeySequence& key : action->shortcuts()) {
                const QString name = key.toString(QKeySequence::NativeText);
                QVERIFY2(texts.contains(name.front().isDigit() ? "1 to 6" : name), qPrintable(name));
            }
        }
        QVERIFY(texts.contains("Filter the list") && texts.contains("N, P"));
    }

    void everyControlOfEveryPageHasAName()
    {
        const LogFolder folder;
        folder.put("monday", logNamed("alpha"));
        folder.put("tuesday", logNamed("beta"));
        WindowRig rig;
        rig.open(fixturePath("planted/driver-pause.zstd"));
        for (const Qt::Key key : {Qt::Key_2, Qt::Key_3, Qt::Key_4, Qt::Key_5, Qt::Key_6})
            rig.openTab(key);
        rig.window().opener().askForServer();
        rig.open(folder.path());
        QVERIFY(rig.window().findChild<HistoryPage*>());
        for (QWidget* widget : rig.window().findChildren<QWidget*>()) {
            if ((widget->focusPolicy() & Qt::TabFocus) != 0 && !widget->focusProxy() && !widget->isHidden())
                QVERIFY2(!nameOf(widget).isEmpty(), widget->metaObject()->className());
        }
    }

    void tabReachesEveryPanelAndEachHasAName_data()
    {
        QTest::addColumn<Qt::Key>("key");
        QTest::newRow("forward") << Qt::Key_Tab;
        QTest::newRow("backward") << Qt::Key_Backtab;
    }

    void tabReachesEveryPanelAndEachHasAName()
    {
        QFETCH(const Qt::Key, key);
        WindowRig rig;
        rig.open(samplePath());
        rig.openTab(Qt::Key_4);
        QStringList visited;
        const QWidget* first = QApplication::focusWidget();
        do {
            rig.press(key);
            QWidget* focus = QApplication::focusWidget();
            visited.append(nameOf(focus));
            QVERIFY2(qobject_cast<QAbstractScrollArea*>(focus) || !focus->visibleRegion().isEmpty(),
                     qPrintable(visited.last()));
            QVERIFY2(!visited.last().isEmpty(), focus->metaObject()->className());
        } while (QApplication::focusWidget() != first && visited.size() < 100);
        QVERIFY(visited.size() < 100);
        for (const char* name :
             {"Open", "Whole run", "Filter", "Stages", "Task timeline", "Plan", "Diagnosis", "Try another key"})
            QVERIFY2(visited.contains(name), qPrintable(name + (" in " + visited.join(", "))));
    }

    void markupInALogStaysText()
    {
        const LogFolder folder;
        const QString markup = "<b>bold<img src=x> &amp;";
        WindowRig rig;
        QByteArray log = logNamed(markup.toUtf8());
        log.replace("\"User\":\"", "\"User\":\"" + markup.toUtf8());
        rig.open(folder.put("log", log));
        rig.open(folder.path("missing " + markup));

        const auto rendered = [](const QString& toolTip) {
            QTextDocument document;
            document.setHtml(toolTip);
            return document.toPlainText();
        };
        int labels = 0;
        int toolTips = 0;
        for (const QWidget* widget : rig.window().findChildren<QWidget*>()) {
            if (const auto* label = qobject_cast<const QLabel*>(widget); label && label->text().contains(markup)) {
                QCOMPARE(label->textFormat(), Qt::PlainText);
                ++labels;
            }
            if (widget->toolTip().contains("bold")) {
                QVERIFY(rendered(widget->toolTip()).contains(markup));
                ++toolTips;
            }
        }
        QVERIFY(labels >= 2 && toolTips >= 1);
    }

    void showsALogWithNoStage()
    {
        const LogFolder folder;
        QByteArrayList lines = fixtureLines("codecs/tiny.zstd");
        lines.removeIf(
            [](const QByteArray& line) { return !line.contains("LogStart") && !line.contains("ApplicationStart"); });
        WindowRig rig;
        rig.open(folder.put("log", lines.join()));
        QVERIFY(rig.state().profile() && !rig.state().stage());
        QVERIFY(rig.find("Settings") && !QApplication::focusWidget()->inherits("QLineEdit"));
        rig.press(Qt::Key_J);
        for (const Qt::Key key : {Qt::Key_2, Qt::Key_3, Qt::Key_4, Qt::Key_5, Qt::Key_6})
            QCOMPARE(rig.openTab(key).model()->rowCount(), 0);
        QVERIFY(rig.find("Headline")->accessibleDescription().contains("No job has started yet."));
        QVERIFY(!rig.find("Task timeline"));
    }

    void paintsThePageAtAnySize_data()
    {
        QTest::addColumn<QSize>("size");
        for (const QSize size : {QSize(480, 360), QSize(800, 600), QSize(1000, 700), QSize(1600, 1000)})
            QTest::addRow("%dx%d", size.width(), size.height()) << size;
    }

    void paintsThePageAtAnySize()
    {
        QFETCH(const QSize, size);
        ViewState state;
        state.open(makeProfile(loadLog(samplePath())));
        QImage image(size, QImage::Format_RGB32);
        image.fill(Theme::light().page);
        QPainter painter(&image);
        makeView("window", state)->paint(painter, {Theme::light(), image.rect(), Medium::Picture});
        const auto pixels = std::span(reinterpret_cast<const QRgb*>(image.constBits()), size.width() * size.height());
        QVERIFY(std::ranges::count(pixels, Theme::light().hot.fill.rgb()) > 0);
    }
};

SKEWSCOPE_SUITE(MainWindowTest)
#include "tst_mainwindow.moc"
