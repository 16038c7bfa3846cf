#include "widgets/stages/stagepanel.h"

#include "model/analysis/timespans.h"
#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/plan/queryoperators.h"
#include "model/text/format.h"
#include "widgets/charts/menus.h"
#include "widgets/controls/barebutton.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/plaintext.h"
#include "widgets/controls/shapes.h"
#include "widgets/stages/listing.h"
#include "widgets/stages/pagelist.h"
#include "widgets/theme.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenu>
#include <QToolButton>

#include <QPainter>
#include <QTabBar>
#include <map>

namespace skewscope {
namespace {

constexpr std::size_t maxMenuChoices = 25;

/// Whether listing its stages or queries would take too much of a frame.
bool hasLongLists(const Profile* profile)
{
    return profile && profile->stages.size() + profile->application->queries.size() > 2000;
}

/// The keys whose stages ran longest, with that time: stages side by side count once. The shown stage's key is always
/// among them.
template <typename Key, typename KeyOf>
std::vector<std::pair<Key, std::int64_t>> costliestKeys(const ViewState& state, KeyOf keyOf)
{
    std::map<Key, std::vector<TimeSpan>> spans;
    for (const auto& stage : state.profile()->stages) {
        if (const std::optional<Key> key = keyOf(*stage->stage))
            spans[*key].push_back(stage->stage->span(state.profile()->application->nowMs));
    }
    const std::optional<Key> shown = state.stage() ? keyOf(*state.stage()->stage) : std::nullopt;
    std::vector<std::pair<Key, std::int64_t>> keys;
    keys.reserve(spans.size());
    for (const auto& [key, ran] : spans)
        keys.emplace_back(key, totalMs(united(ran)));
    std::ranges::sort(keys, std::greater(), [&](const auto& key) { return std::pair(key.first == shown, key.second); });
    keys.resize(std::min(keys.size(), maxMenuChoices));
    std::ranges::sort(keys);
    return keys;
}

QString scopeText(const StageFilter& filter, const Application& application)
{
    const TimeMs startMs = application.span().startMs;
    QStringList parts;
    if (filter.queryId)
        parts.append(QString("query %1").arg(*filter.queryId));
    if (filter.jobGroup)
        parts.append(shortened(application.text[*filter.jobGroup], 24));
    if (filter.timeRange) {
        const auto since = [startMs](TimeMs ms) { return formatDuration(std::max<std::int64_t>(0, ms - startMs)); };
        parts.append(since(filter.timeRange->startMs) + " to " + since(filter.timeRange->endMs));
    }
    return dotted(parts);
}

class WholeRunButton : public BareButton {
public:
    explicit WholeRunButton(ViewState& state)
        : m_state(state)
    {
        setAccessibleName("Whole run");
        connect(this, &QAbstractButton::clicked, &state, [&state] { state.showRun(); });
        connect(&state, &ViewState::changed, this, [this](ViewState::Aspects aspects) {
            if (!m_state.profile() || !aspects.testAnyFlags(ViewState::ProfileAspect | ViewState::PageAspect))
                return;
            const ListRow row = wholeRunRow(m_state, Theme::light());
            setFixedHeight(row.height());
            setToolTip(plainToolTip(row.description));
            update();
        });
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        const Theme& theme = Theme::of(palette());
        QPainter painter(this);
        if (underMouse())
            painter.fillRect(rect(), theme.chrome);
        if (m_state.profile())
            wholeRunRow(m_state, theme).paint(painter, theme, rect(), m_state.page() == Page::Run);
        if (hasKeyboardFocus(*this))
            drawBox(painter, rect(), {}, theme.accent.fill, 0);
    }

private:
    ViewState& m_state;
};

enum ListTab { StagesTab, QueriesTab };

} // namespace

StagePanel::StagePanel(ViewState& state)
    : m_state(state)
    , m_tabs(new QTabBar)
    , m_stageControls(new QWidget)
    , m_filterBox(newFilterBox("Filter"))
    , m_scopeButton(newMenuButton({}))
    , m_orderButton(newMenuButton({}))
    , m_clearButton(new QToolButton)
    , m_list(new PageList(state))
{
    m_filterBox->setToolTip("By number, name, table, call site, job description or cause");
    m_scopeButton->setToolTip("Show one query, job group or time range");
    m_orderButton->menu()->setToolTipsVisible(true);
    m_clearButton->setToolTip("Show all stages again");
    m_clearButton->setCheckable(true);
    m_clearButton->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

    QBoxLayout* buttons = newRow({m_scopeButton, m_orderButton}, 0, {5, 0, 4, 4});
    buttons->insertStretch(1);
    m_stageControls->setLayout(buttons);
    m_tabs->setAccessibleName("What to list");
    m_tabs->setExpanding(false);
    m_tabs->setDrawBase(false);
    m_tabs->addTab("Stages");
    m_tabs->addTab("Queries");
    setLayout(newColumn({new WholeRunButton(state), newPanel(newRow({m_tabs}, 0, {14, 2, 0, 0})),
                         newPanel(newColumn({m_filterBox, m_clearButton}, 6, {12, 6, 12, 6})), m_stageControls,
                         newRule(), m_list}));

    m_inputPause.setSingleShot(true);
    m_inputPause.setInterval(80);
    connect(&m_inputPause, &QTimer::timeout, this, &StagePanel::applyFilter);
    connect(m_filterBox, &QLineEdit::textEdited, &m_inputPause, qOverload<>(&QTimer::start));
    connect(m_tabs, &QTabBar::currentChanged, this, &StagePanel::applyFilter);
    connect(m_clearButton, &QToolButton::clicked, this, &StagePanel::clearFilter);
    connect(m_scopeButton->menu(), &QMenu::aboutToShow, this, [this] { fillScopeMenu(*m_scopeButton->menu()); });
    connect(m_orderButton->menu(), &QMenu::aboutToShow, this, [this] { fillOrderMenu(*m_orderButton->menu()); });
    connect(&state, &ViewState::changed, this, [this](ViewState::Aspects aspects) {
        if (aspects.testFlag(ViewState::ApplicationAspect)) {
            m_list->list({});
            clearFilter();
        } else if (aspects == ViewState::TimeRangeAspect && m_state.timeRange()
                   && hasLongLists(m_state.profile().get())) {
            m_inputPause.start(); // until the drag pauses
        } else if (aspects.testFlag(ViewState::TimeRangeAspect)) {
            applyFilter();
        } else if (aspects.testFlag(ViewState::ProfileAspect)) {
            relist();
        }
        if (aspects.testFlag(ViewState::PageAspect) && m_state.page() != Page::Run)
            m_tabs->setCurrentIndex(m_state.page() == Page::Query ? QueriesTab : StagesTab);
    });
    relist();
}

void StagePanel::focusFilter()
{
    m_filterBox->setFocus(Qt::ShortcutFocusReason);
    m_filterBox->selectAll();
}

void StagePanel::clearFilter()
{
    m_filterBox->clear();
    m_filter = {.order = m_filter.order, .foldsRepeats = m_filter.foldsRepeats};
    m_state.setTimeRange({});
    applyFilter();
}

void StagePanel::keyPressEvent(QKeyEvent* event)
{
    const bool leavesBox = event->key() == Qt::Key_Down || event->key() == Qt::Key_Return;
    if (event->key() == Qt::Key_Escape && m_filter.narrows()) {
        clearFilter();
    } else if (leavesBox && m_filterBox->hasFocus()) {
        m_opensCurrentRow = true;
        applyFilter();
        m_list->setFocus();
    } else {
        QWidget::keyPressEvent(event);
    }
}

void StagePanel::applyFilter()
{
    m_inputPause.stop();
    m_scrollsToTop = true;
    relist();
}

void StagePanel::relist()
{
    m_filter.text = m_filterBox->text();
    m_filter.timeRange = m_state.timeRange();
    const bool listsStages = m_tabs->currentIndex() == StagesTab;
    m_stageControls->setVisible(listsStages);
    m_orderButton->setText(orderName(m_filter.order));
    m_orderButton->setToolTip(plainToolTip("Sort the stages. " + orderMeaning(m_filter.order)));
    m_list->setAccessibleName(m_tabs->tabText(m_tabs->currentIndex()));
    const auto make = [list = listsStages ? stageListing : queryListing, profile = m_state.profile(),
                       isLive = m_state.isLive(),
                       filter = m_filter] { return profile ? list(profile, isLive, filter) : Listing(); };
    m_listingJob.cancel();
    if (hasLongLists(m_state.profile().get()))
        m_listingJob.run(make, [this](Listing listing) { showListing(std::move(listing)); });
    else
        showListing(make());
}

void StagePanel::showListing(Listing listing)
{
    m_list->list(std::move(listing));
    if (std::exchange(m_scrollsToTop, false)) {
        m_list->scrollToTop();
        m_list->scrollTo(m_list->currentIndex());
    }
    const Profile* profile = m_state.profile().get();
    const std::int64_t total = profile ? std::ssize(profile->stages) : 0;
    const QString scope = profile ? scopeText(m_filter, *profile->application) : QString();
    m_scopeButton->setText(m_filter.narrows() ? formatCount(m_list->count()) + " of " + formatCount(total)
                                              : formatCounted(total, "stage"));
    m_clearButton->setText(menuText(scope) + "  ×");
    m_clearButton->setChecked(true);
    m_clearButton->setVisible(!scope.isEmpty());
    if (std::exchange(m_opensCurrentRow, false))
        m_list->step(0);
}

void StagePanel::fillScopeMenu(QMenu& menu)
{
    menu.clear();
    qDeleteAll(menu.findChildren<QMenu*>());
    menu.addAction("All stages", this, &StagePanel::clearFilter)->setEnabled(m_filter.narrows());
    menu.addSeparator();
    addQueryChoices(*menu.addMenu("Query"));
    addJobGroupChoices(*menu.addMenu("Job group"));
    QMenu* times = menu.addMenu("Time range");
    if (const auto stage = m_state.stage()) {
        const TimeSpan span = stage->stage->span(m_state.profile()->application->nowMs);
        times->addAction("While stage " + formatStageKey(stage->stage->key) + " ran", this,
                         [this, span] { m_state.setTimeRange(span); });
    }
    times->addAction("Or drag across the overview")->setEnabled(false);
}

void StagePanel::addQueryChoices(QMenu& menu)
{
    const Application& application = *m_state.profile()->application;
    const auto queries = costliestKeys<std::int64_t>(m_state, [](const Stage& stage) {
        return isKnown(stage.queryId) ? std::optional(stage.queryId) : std::nullopt;
    });
    const StagesByQuery stages(application);
    for (const auto& [id, stagesMs] : queries) {
        const Query* query = application.findQuery(id);
        const QString name = dotted({QString::number(id), query ? queryTitle(application, *query) : QString()});
        const std::int64_t durationMs = query ? querySpan(application, *query, stages.of(id)).durationMs() : stagesMs;
        addChoice(menu, menuText(name) + '\t' + formatDuration(durationMs), m_filter.queryId == id,
                  [this, chosen = id] {
                      m_filter.queryId = m_filter.queryId == chosen ? std::nullopt : std::optional(chosen);
                      applyFilter();
                  });
    }
    if (queries.empty())
        menu.addAction("No stage belongs to a SQL query")->setEnabled(false);
    else if (queries.size() == maxMenuChoices)
        menu.addAction("These are the longest; type a description to find another")->setEnabled(false);
}

void StagePanel::addJobGroupChoices(QMenu& menu)
{
    const Application& application = *m_state.profile()->application;
    const auto groups = costliestKeys<TextId>(m_state, [&](const Stage& stage) {
        const Job* job = application.findJob(stage.jobId);
        return job && job->group != TextId::None ? std::optional(job->group) : std::nullopt;
    });
    for (const auto& [id, totalMs] : groups) {
        const QString name = application.text[id];
        addChoice(menu, menuText(name) + '\t' + formatDuration(totalMs), m_filter.jobGroup == id, [this, chosen = id] {
            m_filter.jobGroup = m_filter.jobGroup == chosen ? std::nullopt : std::optional(chosen);
            applyFilter();
        });
    }
    if (groups.empty())
        menu.addAction("No job has a group")->setEnabled(false);
    else if (groups.size() == maxMenuChoices)
        menu.addAction("These are the longest; type a name to find another")->setEnabled(false);
}

void StagePanel::fillOrderMenu(QMenu& menu)
{
    menu.clear();
    for (const StageOrder order : {StageOrder::TimeToWin, StageOrder::Duration, StageOrder::Tasks, StageOrder::DataRead,
                                   StageOrder::Spill, StageOrder::Number}) {
        addChoice(menu, orderName(order), order == m_filter.order, [this, order] {
            m_filter.order = order;
            applyFilter();
        })->setToolTip(plainToolTip(orderMeaning(order)));
    }
    menu.addSeparator();
    addChoice(menu, "Show repeats once", m_filter.foldsRepeats, [this] {
        m_filter.foldsRepeats = !m_filter.foldsRepeats;
        applyFilter();
    });
    menu.actions().constLast()->setEnabled(m_filter.order == StageOrder::TimeToWin);
}

} // namespace skewscope
