#include "model/diagnosis/profile.h"
#include "tests/support/fixtures.h"
#include "tests/support/logfiles.h"
#include "tests/support/recordedserver.h"
#include "tests/support/suite.h"
#include "tests/support/syntheticrun.h"
#include "tests/window/windowrig.h"
#include "widgets/charts/viewwidget.h"

#include <QApplication>
#include <QDesktopServices>
#include <QDialog>
#include <QMenu>
#include <QTest>
#include <QTimer>
#include <QWindow>

#include <random>

using namespace skewscope;
using namespace skewscope::test;

namespace {

/// Clicks, drags, scrolls and types anywhere below the top bar, and picks from the menus that this opens.
class RandomUser {
public:
    RandomUser(QWidget& window, unsigned seed)
        : m_window(window)
        , m_random(seed)
    {
    }

    /// Gives what it did.
    QString act()
    {
        if (auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget()))
            return pickFrom(*menu);
        QWindow* screen = m_window.windowHandle();
        const QPoint at = anywhere();
        const QString place = QString(" at %1,%2").arg(at.x()).arg(at.y());
        QTest::mouseMove(screen, at);
        switch (below(12)) {
        case 0:
        case 1:
        case 2:
            QTest::mouseClick(screen, Qt::LeftButton, {}, at, 500); // too late for a double click
            return "click" + place;
        case 3:
            QTest::mouseDClick(screen, Qt::LeftButton, {}, at);
            return "double click" + place;
        case 4:
            QTest::mouseClick(screen, Qt::RightButton, {}, at);
            return "right click" + place;
        case 5:
        case 6:
            drag(at, below(3) == 0 ? Qt::RightButton : Qt::LeftButton);
            return "drag" + place;
        case 7:
            turnWheel(at);
            return "wheel" + place;
        default:
            return pressKey();
        }
    }

private:
    int below(qsizetype count) { return static_cast<int>(m_random() % static_cast<unsigned>(count)); }
    QPoint anywhere() { return {below(m_window.width()), 48 + below(m_window.height() - 48)}; }

    void drag(QPoint from, Qt::MouseButton button)
    {
        const QPoint to = below(2) == 0 ? anywhere() : from + QPoint{below(120) - 60, below(60) - 30};
        QTest::mousePress(m_window.windowHandle(), button, {}, from);
        for (const QPoint step : {(from + to) / 2, to})
            QTest::mouseMove(m_window.windowHandle(), step);
        QTest::mouseRelease(m_window.windowHandle(), button, {}, to);
    }

    void turnWheel(QPoint at)
    {
        QWidget* target = m_window.childAt(at);
        const QPoint turn(0, (below(25) - 12) * QWheelEvent::DefaultDeltasPerStep);
        QWheelEvent event(target->mapFrom(&m_window, at), m_window.mapToGlobal(at), {}, turn, {},
                          below(4) == 0 ? Qt::ShiftModifier : Qt::NoModifier, Qt::NoScrollPhase, false);
        QCoreApplication::sendEvent(target, &event);
    }

    QString pressKey()
    {
        static const QStringList keys = QString("Up Down Left Right Home End PgUp PgDown Return Space Esc Tab Menu "
                                                "W A S D F J K N P R Q T C M G E O L + - / 1 2 3 4 5 6 Ctrl+A Ctrl+C")
                                            .split(' ');
        const QString& name = keys[below(keys.size())];
        const QKeyCombination key = QKeySequence(name)[0];
        QTest::keyClick(m_window.windowHandle(), key.key(), key.keyboardModifiers());
        return "key " + name;
    }

    QString pickFrom(QMenu& menu)
    {
        QAction* action = menu.actions().value(below(menu.actions().size() + 1));
        const QString name = action && action->isEnabled() && !action->isSeparator() ? action->text() : QString();
        if (name.isEmpty())
            menu.close();
        else
            QTest::mouseClick(&menu, Qt::LeftButton, {}, menu.actionGeometry(action).center());
        return "menu " + name;
    }

    QWidget& m_window;
    std::mt19937 m_random;
};

/// Empty where all is well.
QString faultOf(const WindowRig& rig)
{
    const ViewState& state = rig.state();
    if (!state.selection().isEmpty()
        && (!state.stage() || state.selection().rows().back() >= state.stage()->stage->tasks.size()))
        return "a task is selected that the stage does not have";
    for (ViewWidget* widget : rig.window().findChildren<ViewWidget*>()) {
        if (!widget->isVisible())
            continue;
        const View& view = widget->view();
        QEvent leave(QEvent::Leave); // which takes the outline off the mark under the pointer
        QCoreApplication::sendEvent(widget, &leave);
        const QImage shown = widget->grab().toImage();
        view.repaint();
        if (widget->grab().toImage() != shown)
            return view.title() + " is out of date";
        if (view.text().contains(QRegularExpression("\\b(nan|inf)\\b|(^|\\s)-1\\b|%[1-9]")))
            return view.title() + " says " + view.text();
    }
    return {};
}

std::shared_ptr<const Profile> hugeProfile()
{
    SyntheticRun run({.executors = 200});
    run.addStage({.tasks = 20'000, .hotTail = 2});
    for (int stage = 0; stage < 2100; ++stage)
        run.addStage({.tasks = 2});
    run.addQuery(100);
    return makeProfile(run.publish());
}

} // namespace

/// SKEWSCOPE_RANDOM_SEED and SKEWSCOPE_RANDOM_STEPS make other and longer runs.
class RandomInputTest : public QObject {
    Q_OBJECT

public Q_SLOTS:
    void ignoreUrl(const QUrl& /*url*/) { }

private Q_SLOTS:
    /// A link to an executor's log must not start a browser.
    void initTestCase()
    {
        for (const char* scheme : {"http", "https"})
            QDesktopServices::setUrlHandler(scheme, this, "ignoreUrl");
    }

    void cleanupTestCase()
    {
        for (const char* scheme : {"http", "https"})
            QDesktopServices::unsetUrlHandler(scheme);
    }

    void everyPageSurvives_data()
    {
        QTest::addColumn<QString>("source");
        for (const char* source : {"huge", "failed", "empty", "live", "batches", "history"})
            QTest::newRow(source) << source;
    }

    void everyPageSurvives()
    {
        QFETCH(const QString, source);
        QTest::failOnWarning(QRegularExpression("^(QPainter|QObject|QAbstract|QWidget|QLayout|QFont)"));
        const LogFolder folder;
        const RecordedServer server("3.5/straggling");
        WindowRig rig;
        if (source == "history") {
            for (int day = 0; day < 5; ++day)
                folder.put(QString::number(day),
                           logOfDay(day < 3 ? "nights/score.usual.zstd" : "nights/score.data.zstd", day));
            folder.put("broken.zstd", "broken");
        } else if (source == "empty") {
            folder.put("log", fixtureLines("codecs/tiny.zstd").first(2).join());
        }
        const QHash<QString, QString> locations{{"huge", samplePath()},
                                                {"failed", fixturePath("planted/divide-by-zero.zstd")},
                                                {"empty", folder.path("log")},
                                                {"live", server.url()},
                                                {"batches", fixturePath("streams/state.zstd")},
                                                {"history", folder.path()}};
        rig.open(locations[source]);
        if (source == "huge")
            rig.state().open(hugeProfile());

        QTimer dialogCloser; // some dialogs run an event loop of their own
        const auto closeDialogs = [] {
            for (QWidget* widget : QApplication::topLevelWidgets()) {
                if (auto* dialog = qobject_cast<QDialog*>(widget); dialog && dialog->isVisible())
                    dialog->reject();
            }
        };
        dialogCloser.callOnTimeout(closeDialogs);
        dialogCloser.start(20);

        RandomUser user(rig.window(), qEnvironmentVariableIntValue("SKEWSCOPE_RANDOM_SEED") + source.size());
        const int steps = std::max(90, qEnvironmentVariableIntValue("SKEWSCOPE_RANDOM_STEPS"));
        QStringList done;
        for (int step = 0; step < steps; ++step) {
            if (step % 30 == 0 && source != "history")
                rig.press(std::array{Qt::Key_R, Qt::Key_Q, Qt::Key_T}.at(step / 30 % 3));
            done += user.act();
            closeDialogs();
            QCoreApplication::processEvents();
            QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
            if (step % 5 != 4 || QApplication::activePopupWidget())
                continue;
            const QString fault = faultOf(rig);
            QVERIFY2(fault.isEmpty(), qPrintable(fault + ", after " + done.last(5).join("; ")));
        }
    }
};

SKEWSCOPE_SUITE(RandomInputTest)
#include "tst_randominput.moc"
