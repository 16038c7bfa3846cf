#include "app/window/statusline.h"

#include "app/window/session.h"
#include "app/window/sourcenames.h"
#include "model/core/format.h"
#include "model/profile.h"
#include "widgets/controls/label.h"
#include "widgets/controls/plaintext.h"

namespace skewscope {

StatusLine::StatusLine(Session& session)
    : m_session(session)
    , m_source(new Label({}, FontRole::Small, Label::Ink::Muted))
    , m_fetching(new Label({}, FontRole::Small))
    , m_selection(new Label({}, FontRole::Small))
{
    setSizeGripEnabled(false);
    setFont(themeFont(FontRole::Small));
    setFixedHeight(25);
    auto* hint = new Label("Press ? for the keys", FontRole::Small, Label::Ink::Muted);
    addWidget(m_source, 1);
    for (Label* label : {m_fetching, m_selection, hint})
        addPermanentWidget(label);
    for (Label* label : {m_source, m_fetching, m_selection, hint})
        label->setContentsMargins(10, 0, 10, 0);

    connect(&session.state(), &ViewState::changed, this, [this](ViewState::Aspects aspects) {
        if (aspects.testAnyFlags(ViewState::ProfileAspect | ViewState::SelectionAspect))
            showSelection();
        if (aspects.testFlag(ViewState::ProfileAspect))
            showSource();
    });
    connect(&session, &Session::caughtUp, this, [this](qint64 done, qint64 total) {
        m_fetching->setText(done < total ? "Fetching tasks: " + formatPercent(1.0 * done / total) : QString());
    });
    connect(&session, &Session::replaced, m_fetching, &Label::clear);
}

void StatusLine::flash(const QString& message)
{
    showMessage(' ' + oneLine(message), 5000);
}

void StatusLine::showSelection()
{
    const Row selected = m_session.state().selection().count();
    m_selection->setText(selected > 0 ? formatCounted(selected, "task") + " selected · Esc clears" : QString());
}

void StatusLine::showSource()
{
    const ViewState& state = m_session.state();
    if (!state.profile())
        return m_source->clear();

    std::int64_t taskCount = 0;
    for (const auto& stage : state.profile()->stages)
        taskCount += stage->stage->tasks.size();
    // A filtered profile hides names, which the source's would give away.
    const bool isFiltered = m_session.isFiltered();
    m_source->setText(
        dotted({formatCounted(std::ssize(state.profile()->application->jobs), "job"),
                formatCounted(std::ssize(state.profile()->stages), "stage"), formatCounted(taskCount, "task")})
        + (isFiltered ? QString() : " from " + fullSourceName(m_session.request().location)));
}

} // namespace skewscope
