#include "app/window/threaddialog.h"

#include "app/window/commands.h"
#include "app/window/mainwindow.h"
#include "app/window/sourcenames.h"
#include "app/window/topbar.h"
#include "model/diagnosis/profile.h"
#include "model/report/runningwords.h"
#include "widgets/controls/label.h"
#include "widgets/controls/parts.h"
#include "widgets/page/detailtabs.h"
#include "widgets/page/profilepage.h"

#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QPlainTextEdit>
#include <QPushButton>

namespace skewscope {
namespace {

/// The one on screen, else the one that has run longest. Null where none runs.
const Stage* runningStageToAskAbout(const ViewState& state)
{
    if (const auto shown = state.stage(); shown && shown->stage->isRunning())
        return shown->stage.get();
    const Stage* oldest = nullptr;
    if (!state.profile())
        return oldest;
    for (const auto& stage : state.profile()->application->stages) {
        if (stage->isRunning() && stage->tasks.size() > 0 && (!oldest || stage->submittedMs < oldest->submittedMs))
            oldest = stage.get();
    }
    return oldest;
}

/// A selected one, else the one that has run longest.
std::optional<Row> runningTaskToAskAbout(const ViewState& state, const Stage& stage)
{
    const TaskTable& tasks = stage.tasks;
    const auto rankOf = [&](Row row) {
        return std::pair(state.stageKey() == stage.key && state.selection().contains(row), -tasks.launchMs[row]);
    };
    std::optional<Row> best;
    for (Row row = 0; row < tasks.size(); ++row) {
        if (tasks.status(row) == TaskStatus::Running && (!best || rankOf(row) > rankOf(*best)))
            best = row;
    }
    return best;
}

} // namespace

ThreadDialog::ThreadDialog(Session& session, StageKey stage, std::int64_t taskId, QWidget* parent)
    : QDialog(parent)
    , m_session(session)
    , m_stage(stage)
    , m_taskId(taskId)
    , m_reading(Label::wrapping({}))
    , m_status(Label::wrapping({}, Label::Ink::Muted))
    , m_frames(new QPlainTextEdit)
{
    setWindowTitle("What is it doing?");
    setAttribute(Qt::WA_DeleteOnClose);
    fillWithPageColour(*this);
    m_reading->setAccessibleName("Reading");
    m_reading->setFont(themeFont(FontRole::Heading));
    m_reading->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_status->setAccessibleName("Status");
    m_frames->setAccessibleName("Frames");
    m_frames->setReadOnly(true);
    m_frames->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_frames->setFont(themeFont(FontRole::Code));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    m_againButton = buttons->addButton("Look again", QDialogButtonBox::ActionRole);
    setLayout(newColumn({m_reading, m_status, m_frames, buttons}, 10, {24, 20, 24, 18}));
    resize(980, 560);

    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(m_againButton, &QPushButton::clicked, this, &ThreadDialog::takeDumps);
    connect(&session, &Session::refreshed, this, &ThreadDialog::showDumps);
    connect(&session, &Session::replaced, this, &QDialog::reject);
    connect(&session, &Session::filterChanged, this, &QDialog::reject);
    connect(&session, &Session::threadDumpsEnded, this, [this](const QString& problem) {
        const QString shown = m_session.isFiltered() ? withoutPlaces(problem, m_session.request().location) : problem;
        m_status->setText(problem.isEmpty() ? "Below is the last dump, with the innermost frame first. The dumps go "
                                              "into the capture and the postmortem."
                                            : shown);
        m_againButton->setEnabled(true);
    });
    showDumps();
    takeDumps();
}

void ThreadDialog::takeDumps()
{
    m_againButton->setEnabled(false);
    m_status->setText("Asking the driver for a few thread dumps…");
    m_session.takeThreadDumps(m_stage, m_taskId);
}

void ThreadDialog::showDumps()
{
    const std::vector<TaskDumps> tasks = dumpedTasks(*m_session.state().profile()->application);
    const auto task = std::ranges::find(tasks, m_taskId, &TaskDumps::taskId);
    m_reading->setText(task == tasks.end() ? "The task with TID " + QString::number(m_taskId) : task->reading);
    // Setting the same text would undo the user's scrolling and selection.
    if (task != tasks.end() && m_frames->toPlainText() != task->frames.join('\n'))
        m_frames->setPlainText(task->frames.join('\n'));
}

void addThreadDumpCommand(MainWindow& window, Commands& commands)
{
    Session& session = window.session();
    const ViewState& state = session.state();
    QAction* action =
        commands.add("What is it doing? Dump a running task's thread", Qt::Key_I, Commands::Needs::Nothing, [&] {
            const Stage* stage = session.awaitsFilter() ? nullptr : runningStageToAskAbout(state);
            if (const std::optional<Row> row = stage ? runningTaskToAskAbout(state, *stage) : std::nullopt)
                (new ThreadDialog(session, stage->key, stage->tasks.taskId[*row], &window))->open();
        });
    action->setIconText("What is it doing?");
    window.topBar().addButton(action);
    const auto update = [&, action] {
        action->setVisible(session.contact().offersThreadDumps);
        action->setEnabled(action->isVisible() && runningStageToAskAbout(state));
    };
    QObject::connect(&session, &Session::contactChanged, action, update);
    QObject::connect(&state, &ViewState::changed, action, update);
    update();

    const auto offer = [&state, action](QMenu* menu) {
        if (!action->isEnabled() || !state.stage() || !state.stage()->stage->isRunning())
            return;
        if (const std::optional<Row> row = runningTaskToAskAbout(state, *state.stage()->stage))
            menu->addAction(QString("What is task %1 doing?\tI").arg(state.stage()->stage->tasks.index[*row]), action,
                            &QAction::trigger);
    };
    QObject::connect(&window.page(), &ProfilePage::viewMenuOpening, action, offer);
    QObject::connect(&window.page().tabs(), &DetailTabs::tableMenuOpening, action, offer);
}

} // namespace skewscope
