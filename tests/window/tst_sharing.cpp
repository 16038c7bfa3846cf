#include "app/window/applicationdialog.h"
#include "app/window/comparer.h"
#include "app/window/notekeeper.h"
#include "app/window/preferences.h"
#include "model/compare/comparison.h"
#include "model/diagnosis/profile.h"
#include "model/import/source/location.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/markedlog.h"
#include "tests/support/openedsource.h"
#include "tests/support/suite.h"
#include "tests/window/windowrig.h"
#include "widgets/compare/comparepage.h"
#include "widgets/compare/pairtable.h"
#include "widgets/export/tables.h"
#include "widgets/tables/tableview.h"

#include <QApplication>
#include <QClipboard>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTest>

using namespace skewscope;

namespace {

/// Types the path into the file dialog once it is open, and accepts whatever it asks.
void answerDialog(const QString& path)
{
    QTimer::singleShot(5, [path] {
        auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget());
        if (!dialog)
            return answerDialog(path);
        dialog->setOption(QFileDialog::DontConfirmOverwrite);
        auto* name = dialog->findChild<QLineEdit*>("fileNameEdit");
        name->setText(path);
        QTest::keyClick(name, Qt::Key_Return);
    });
}

/// Empty where no such file appears.
QByteArray savedBy(test::WindowRig& rig, const QString& entry, const QString& path)
{
    const auto actions = rig.window().actions();
    const auto action =
        std::ranges::find_if(actions, [&](const QAction* one) { return one->text().startsWith(entry); });
    (*action)->trigger();
    answerDialog(path);
    // Saving waits for the disk to sync, which on a busy machine can outlast Qt's default of five seconds.
    if (!test::OpenedSource::waitUntil([&] { return QFile::exists(path); }))
        qWarning() << "Not saved. Open dialog:" << QApplication::activeModalWidget() << "Error:" << rig.banner("Error");
    return QFile::exists(path) ? test::readFile(path) : QByteArray();
}

ComparePage* compareWith(test::WindowRig& rig, const QString& path)
{
    answerDialog(path);
    rig.press(Qt::Key_K, Qt::ControlModifier);
    return rig.window().findChild<ComparePage*>();
}

} // namespace

class Sharing : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void savesASnapshotThatOpensAgainButNeverOverALog()
    {
        const test::LogFolder folder;
        const QByteArray log = test::readFile(test::samplePath());
        const QString logPath = folder.put("logs/app.zstd", log);
        test::WindowRig rig;
        rig.open(folder.path("logs"));
        const QString headline = rig.find("Headline")->accessibleDescription();
        answerDialog(logPath);
        rig.press(Qt::Key_S, Qt::ControlModifier);
        QTRY_VERIFY(rig.banner("Error").contains("never changes"));
        QCOMPARE(test::readFile(logPath), log);

        rig.waitForLoad();
        answerDialog(folder.path("kept"));
        rig.press(Qt::Key_S, Qt::ControlModifier);
        QTRY_VERIFY(QFile::exists(folder.path("kept.skewscope")));
        rig.restart();
        rig.open(folder.path("kept.skewscope"));
        QVERIFY(headline.contains("NULL"));
        QTRY_COMPARE(rig.find("Headline")->accessibleDescription(), headline);
    }

    void suggestsAFileNameInTheApplicationsScript()
    {
        const test::LogFolder folder;
        test::WindowRig rig;
        rig.open(folder.put(
            "log",
            test::fixtureLines("codecs/tiny.zstd").join().replace("\"App Name\":\"", "\"App Name\":\"../отчёт: ")));
        QString suggestion;
        QTimer poll;
        poll.callOnTimeout([&] {
            if (auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget())) {
                suggestion = dialog->findChild<QLineEdit*>("fileNameEdit")->text();
                dialog->reject();
            }
        });
        poll.start(5);
        rig.press(Qt::Key_E, Qt::ControlModifier);
        QTRY_COMPARE(suggestion, "отчёт-tiny-postmortem.html");
    }

    void oneKeyCopiesTheViewAndAnotherTheWindow()
    {
        test::WindowRig rig;
        rig.open(test::samplePath());
        QClipboard* clipboard = QApplication::clipboard();
        clipboard->clear();
        rig.press(Qt::Key_Y);
        QTRY_COMPARE(clipboard->image().width(), 2200);
        rig.press(Qt::Key_C, Qt::ControlModifier | Qt::ShiftModifier);
        QTRY_COMPARE(clipboard->image().size(), rig.window().size() * 2);
    }

    void savesEachKindOfFile()
    {
        test::WindowRig rig;
        const test::LogFolder folder;
        rig.open(test::samplePath());
        QVERIFY(savedBy(rig, "Export postmortem", folder.path("a.html")).contains("<svg"));
        QVERIFY(savedBy(rig, "Export postmortem", folder.path("a.md")).contains("(a-overview.svg)"));
        QVERIFY(savedBy(rig, "Save this view", folder.path("a.svg")).contains("Task timeline"));
        QVERIFY(savedBy(rig, "Save the window", folder.path("a.pdf")).startsWith("%PDF"));
        QVERIFY(savedBy(rig, "Save all stages", folder.path("stages.csv")).contains("Left join on user_id"));
        QVERIFY(savedBy(rig, "Save this table", folder.path("summary.csv")).contains("\"Median\""));
    }

    void savesTheTableThatIsOpen_data()
    {
        QTest::addColumn<Qt::Key>("key");
        QTest::addColumn<QByteArray>("header");
        QTest::newRow("tasks") << Qt::Key_2 << QByteArray("\"Launched after (ms)\"");
        QTest::newRow("executors") << Qt::Key_3 << QByteArray("\"Task time (ms)\"");
    }

    void savesTheTableThatIsOpen()
    {
        QFETCH(Qt::Key, key);
        QFETCH(QByteArray, header);
        test::WindowRig rig;
        const test::LogFolder folder;
        rig.open(test::samplePath());
        const TableModel& table = rig.openTab(key).table();
        QTRY_VERIFY(table.rowCount() > 0);
        const QByteArray csv = savedBy(rig, "Save this table", folder.path("a.csv"));
        QVERIFY(csv.contains(header));
        QCOMPARE(csv.count("\r\n"), table.rowCount() + 1);
    }

    void refusesToOverwriteTheSource()
    {
        test::WindowRig rig;
        const test::LogFolder folder;
        const QByteArray log = test::readFile(test::samplePath());
        const QString path = folder.put("log.html", log);
        rig.open(path);
        rig.press(Qt::Key_E, Qt::ControlModifier);
        answerDialog(path);
        QTRY_VERIFY(rig.banner("Error").contains("never changes"));
        QCOMPARE(test::readFile(path), log);
    }

    void aRedactedPictureHasItsNotesRedacted()
    {
        test::WindowRig rig;
        const test::LogFolder folder;
        rig.open(test::samplePath());
        const Stage& stage = *rig.state().stage()->stage;
        rig.state().setNotes({{.stage = stage.key, .timeMs = stage.span(0).startMs, .text = "rebooted 10.9.8.7"}});
        rig.press(Qt::Key_R, Qt::ControlModifier);
        const QByteArray svg = savedBy(rig, "Save the window", folder.path("a.svg"));
        QVERIFY(svg.contains("rebooted host_") && !svg.contains("10.9.8.7"));
    }

    void theSwitchRedactsTheScreenAndWhatIsSavedAtOnce()
    {
        test::WindowRig rig;
        const test::LogFolder folder;
        rig.open(folder.put("log", test::markedLog("troubled.zstd")));
        QVERIFY(rig.window().windowTitle().contains(test::privateMarker));
        rig.press(Qt::Key_R, Qt::ControlModifier);
        const QByteArray page = savedBy(rig, "Export postmortem", folder.path("a.html"));
        QVERIFY(page.contains("host_1") && !page.contains(test::privateMarker));
        QTRY_VERIFY(!rig.window().windowTitle().contains(test::privateMarker));
        rig.click("Redact");
        QTRY_VERIFY(rig.window().windowTitle().contains(test::privateMarker));
    }

    void noNameIsShownOrCopiedWhileRedactionIsUnderWay()
    {
        test::WindowRig rig;
        const test::LogFolder folder;
        rig.open(folder.put("zqprivate.log", test::markedLog("troubled.zstd")));
        TableView& table = rig.openTab(Qt::Key_2);
        const auto shownText = [&] {
            QString text = rig.window().windowTitle();
            for (const QLabel* label : rig.window().findChildren<QLabel*>())
                text += label->isVisible() ? label->text() : QString();
            return text;
        };
        QVERIFY(shownText().contains(test::privateMarker));
        QApplication::clipboard()->clear();
        // Without a turn of the event loop, so that the redacted profile cannot have arrived.
        static_cast<QAbstractButton*>(rig.find("Redact"))->click();
        QVERIFY(rig.session().awaitsFilter() && rig.find("Redacting") && !table.isVisible() && !table.hasFocus());
        QVERIFY2(!shownText().contains(test::privateMarker), qPrintable(shownText()));
        QTRY_VERIFY(table.isVisible());
        rig.press(Qt::Key_C, Qt::ControlModifier);
        QVERIFY(QApplication::clipboard()->text().contains("host_"));
        QVERIFY(!QApplication::clipboard()->text().contains(test::privateMarker));

        rig.open(folder.path("zqprivate missing.log"));
        QVERIFY(!rig.banner("Error").isEmpty());
        rig.press(Qt::Key_W, Qt::ControlModifier);
        QVERIFY2(!shownText().contains(test::privateMarker), qPrintable(shownText()));
    }

    void theChooserOfApplicationsHidesTheirNamesUnderRedaction()
    {
        test::WindowRig rig;
        const test::LogFolder folder;
        for (const int day : {1, 2})
            folder.put("zqprivate/zqprivate" + QString::number(day), test::logOfDay("spark2.zstd", day, "zqprivate"));
        rig.open(test::samplePath());
        rig.click("Redact");
        rig.window().findChild<Comparer*>()->opener().open(folder.path("zqprivate"));
        QTRY_VERIFY(rig.window().findChild<ApplicationDialog*>());
        const auto* dialog = rig.window().findChild<ApplicationDialog*>();
        QString shown = QString::fromUtf8(tableCsv(dialog->findChild<TableView*>()->table()));
        for (const QLabel* label : dialog->findChildren<QLabel*>())
            shown += label->text();
        QVERIFY2(shown.contains("Application 1") && !shown.contains(test::privateMarker), qPrintable(shown));
    }

    void copiedTablesAndMarkdownHoldNoFormulaOrEscapeCode()
    {
        test::WindowRig rig;
        const test::LogFolder folder;
        rig.open(folder.put("log", test::markedLog("troubled.zstd")));
        rig.openTab(Qt::Key_6);
        rig.press(Qt::Key_C, Qt::ControlModifier);
        const QString copied = QApplication::clipboard()->text();
        QVERIFY(copied.contains("\t'=cmd()") && !copied.contains("\t=") && !copied.contains('\x1b'));
        const QByteArray markdown = savedBy(rig, "Export postmortem", folder.path("a.md"));
        QVERIFY(markdown.contains("2J") && !markdown.contains('\x1b'));
    }

    void thePostmortemHasTheAuthorsText()
    {
        test::WindowRig rig;
        const test::LogFolder folder;
        const auto write = [&](const QString& text) {
            rig.press(Qt::Key_E, Qt::ControlModifier | Qt::ShiftModifier);
            QDialog* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
            QVERIFY(dialog);
            auto* box = dialog->findChild<QPlainTextEdit*>();
            box->selectAll();
            QTest::keyClicks(box, text);
            QTest::mouseClick(dialog->findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Save), Qt::LeftButton);
            rig.restart();
            rig.open(test::samplePath());
        };
        const auto redact = [&] {
            rig.press(Qt::Key_R, Qt::ControlModifier);
            QTRY_VERIFY(!rig.session().awaitsFilter());
        };
        rig.open(test::samplePath());
        write("- Ana salts the key");
        const QString listed = savedBy(rig, "Export postmortem", folder.path("list.html"));
        QVERIFY(listed.contains("<li>Ana salts the key"));
        QCOMPARE_LT(listed.indexOf("Ana salts"), listed.indexOf("Where the time went"));
        rig.restart();
        rig.open(test::samplePath());
        write("analyst <b>restarted it");
        QVERIFY(savedBy(rig, "Export postmortem", folder.path("a.html")).contains("analyst &lt;b&gt;restarted it"));
        rig.restart();
        rig.open(test::samplePath());
        redact();
        write("A colleague restarted it");
        QCOMPARE(rig.window().noteKeeper().notebook().authorTexts().front(), "analyst <b>restarted it");
        redact();
        const QByteArray sent = savedBy(rig, "Export postmortem", folder.path("b.md"));
        QVERIFY(sent.contains("## Summary\n\nA colleague restarted it") && !sent.contains("analyst"));
    }

    void deletesACaptureOnceThatIsConfirmed()
    {
        test::WindowRig rig;
        const QString capture = defaultCaptureFolder() + "/app.skewscope";
        QVERIFY(QDir().mkpath(defaultCaptureFolder()) && QFile::copy(test::fixturePath("troubled.zstd"), capture));
        preferences::addRecentSource({capture, "nightly", true});
        test::pickFromMenu(rig.find("Open"), {"Delete captures"});
        QWidget* dialog = QApplication::activeModalWidget();
        QVERIFY(dialog);
        QTest::keyClick(dialog->findChild<QListWidget*>(), Qt::Key_A, Qt::ControlModifier);
        const auto* buttons = dialog->findChild<QDialogButtonBox*>();
        QTest::mouseClick(buttons->buttons().constFirst()->text().startsWith("Delete") ? buttons->buttons().constFirst()
                                                                                       : buttons->buttons().constLast(),
                          Qt::LeftButton);
        QVERIFY(QFile::exists(capture));
        QTest::mouseClick(dialog->findChild<QMessageBox*>()->button(QMessageBox::Yes), Qt::LeftButton);
        QVERIFY(!QFile::exists(capture) && preferences::recentSources().empty());
    }

    void comparesWithAnotherRun()
    {
        test::WindowRig rig;
        const test::LogFolder folder;
        rig.open(test::fixturePath("pairs/broadcast.before.zstd"));
        ComparePage* page = compareWith(rig, test::fixturePath("pairs/broadcast.after.zstd"));
        QTRY_VERIFY(page->comparison());
        QCOMPARE(page->comparison()->before, rig.session().profile());
        QCOMPARE(page->before().stageKey(), page->comparison()->resolved.front()->stage);
        QCOMPARE(page->before().fixedDurationMs(), page->after().fixedDurationMs());
        QCOMPARE(page->after().overlay().stage, page->before().stage());

        QTest::keyClick(rig.find("Task timeline"), Qt::Key_W);
        QVERIFY(page->before().timelineZoom() && page->after().timelineZoom());
        QCOMPARE(page->after().timelineZoom()->durationMs(), page->before().timelineZoom()->durationMs());

        const auto& pairs = static_cast<const PairTable&>(page->table().table());
        for (int row = 0; row < pairs.rowCount(); ++row) {
            test::clickRow(page->table(), row);
            QCOMPARE(page->before().stage().get(), pairs.pairAt(row).before);
            QCOMPARE(page->after().stage().get(), pairs.pairAt(row).after);
        }
        QVERIFY(savedBy(rig, "Export postmortem", folder.path("a.html")).contains("is resolved"));
        QVERIFY(savedBy(rig, "Save the window", folder.path("a.svg")).contains("Before and after"));

        rig.click("Swap");
        QTRY_VERIFY(page->comparison() && page->comparison()->introduced.size() == 1);
        rig.click("Close the comparison");
        QVERIFY(!page->isVisible() && rig.find("Task timeline"));
    }

    void keepsANoteThatWasPinnedInAComparison()
    {
        test::WindowRig rig;
        const QString later = test::fixturePath("pairs/broadcast.after.zstd");
        rig.open(test::fixturePath("pairs/broadcast.before.zstd"));
        ComparePage* page = compareWith(rig, later);
        QTRY_VERIFY(page->comparison());
        const std::vector<Note> notes{{.stage = *page->after().stageKey(), .timeMs = 1, .text = "after the fix"}};
        page->after().setNotes(notes);
        rig.restart();
        rig.open(later);
        QVERIFY(rig.state().notes() == notes);
    }

    void aSecondRunThatCannotBeReadLosesNothing()
    {
        test::WindowRig rig;
        const test::LogFolder folder;
        rig.open(test::samplePath());
        compareWith(rig, folder.put("notes.txt", "no log"));
        QTRY_VERIFY(!rig.banner("Error").isEmpty());
        rig.click("Close the comparison");
        QVERIFY(rig.find("Task timeline"));
    }
};

SKEWSCOPE_SUITE(Sharing)
#include "tst_sharing.moc"
