#include "widgets/page/profilepage.h"

#include "model/diagnosis/profile.h"
#include "widgets/charts/overview/overviewview.h"
#include "widgets/charts/viewwidget.h"
#include "widgets/controls/parts.h"
#include "widgets/diagnosis/diagnosispanel.h"
#include "widgets/page/detailtabs.h"
#include "widgets/page/headlineview.h"
#include "widgets/page/pagelayout.h"
#include "widgets/page/views.h"
#include "widgets/query/querypage.h"
#include "widgets/run/fixlistview.h"
#include "widgets/stages/pagelist.h"
#include "widgets/stages/stagepanel.h"

#include <QApplication>
#include <QBoxLayout>
#include <QKeyEvent>
#include <QPainter>
#include <QSplitter>
#include <QStackedLayout>

namespace skewscope {
namespace {

constexpr int ringRoom = page::focusRingRoom.left();

ViewWidget* newRingedWidget(std::unique_ptr<View> view)
{
    auto* widget = new ViewWidget(std::move(view));
    widget->setContentsMargins(page::focusRingRoom);
    return widget;
}

/// A splitter whose handles are white space, with a grip while the pointer is there.
class QuietSplitter : public QSplitter {
public:
    using QSplitter::QSplitter;

protected:
    class Handle : public QSplitterHandle {
    public:
        using QSplitterHandle::QSplitterHandle;

    protected:
        void paintEvent(QPaintEvent* /*event*/) override
        {
            if (underMouse())
                QPainter(this).fillRect(0, height() / 2, width(), 1, Theme::of(palette()).accent.fill);
        }
    };

    QSplitterHandle* createHandle() override { return new Handle(orientation(), this); }
};

} // namespace

ProfilePage::ProfilePage(ViewState& state)
    : m_state(state)
    , m_overviewAndPage(new QSplitter(Qt::Vertical))
    , m_columns(new QSplitter(Qt::Horizontal))
    , m_stages(new StagePanel(state))
    , m_tabs(new DetailTabs(state))
    , m_diagnosis(new DiagnosisPanel(state))
{
    fillWithPageColour(*this);
    m_stages->setMinimumWidth(210);
    m_columns->addWidget(m_stages);
    m_columns->addWidget(newCentre());
    m_fixes = newPanel(newColumn({newRingedWidget(std::make_unique<FixListView>(state)), newRule()}, 6,
                                 {page::margin - ringRoom, page::gap, page::margin - ringRoom, 0}));
    QBoxLayout* right = newColumn({m_fixes});
    right->addWidget(m_diagnosis, 1);
    m_columns->addWidget(newPanel(right));
    m_columns->setStretchFactor(1, 1);
    m_columns->setCollapsible(1, false);

    auto* overview = new ViewWidget(makeView("overview", state));
    overview->setContentsMargins(page::overviewMargins);
    overview->setMinimumHeight(page::lowOverviewHeight);
    m_overviewAndPage->addWidget(overview);
    m_overviewAndPage->addWidget(m_columns);
    m_overviewAndPage->setStretchFactor(1, 1);
    m_overviewAndPage->setCollapsible(1, false);
    setLayout(newColumn({m_overviewAndPage}));
    m_overviewAndPage->setObjectName("rows");
    m_columns->setObjectName("columns");
    for (QSplitter* splitter : splitters())
        connect(splitter, &QSplitter::splitterMoved, this, [this, splitter] { m_dragged.insert(splitter); });

    for (const ViewWidget* widget : findChildren<ViewWidget*>())
        connect(widget, &ViewWidget::menuOpening, this, &ProfilePage::viewMenuOpening);
    connect(m_diagnosis, &DiagnosisPanel::menuOpening, this, &ProfilePage::viewMenuOpening);
    connect(qApp, &QApplication::focusChanged, &m_lifetime, [this](QWidget*, QWidget* focus) { trackFocus(focus); });
}

QWidget* ProfilePage::newPart(const QString& view)
{
    if (view == "summary") {
        m_tabs->setContentsMargins(ringRoom, 0, ringRoom, 0);
        return m_tabs;
    }
    if (view == "plan") {
        auto* query = new QueryPage(m_state);
        query->setMinimumWidth(400); // its row of controls gives way in a narrow window
        return query;
    }
    return newRingedWidget(makeView(view, m_state));
}

QWidget* ProfilePage::newCentre()
{
    m_pages = new QStackedLayout(new QWidget); // without a parent, its first page would show as a window
    m_pages->setContentsMargins({});
    for (const char* name : {"run", "query", "charts"}) {
        auto* splitter = new QuietSplitter(Qt::Vertical);
        splitter->setObjectName(name);
        splitter->setHandleWidth(page::gap - 2 * page::focusRingRoom.top());
        m_pages->addWidget(splitter);
    }
    splitterOf(Page::Run).setContentsMargins(0, 0, 0, 6);
    for (const ViewRow& row : viewRows()) {
        QBoxLayout* parts = newRow({}, page::margin - 2 * ringRoom);
        for (const QString& view : row.views)
            parts->addWidget(m_parts[view] = newPart(view), 1);
        QWidget* panel = m_rows.emplace_back(newPanel(parts));
        panel->setMinimumHeight(100);
        QSplitter& splitter = splitterOf(row.page);
        splitter.addWidget(panel);
        splitter.setCollapsible(splitter.count() - 1, row.views.size() > 1);
    }
    m_focusedView = &static_cast<ViewWidget*>(m_parts["timeline"])->view();
    connect(m_tabs, &DetailTabs::enlargedChanged, this, &ProfilePage::showRows);
    connect(&m_state, &ViewState::changed, this, [this](ViewState::Aspects aspects) {
        if (aspects.testAnyFlags(ViewState::ProfileAspect | ViewState::PageAspect | ViewState::StageAspect))
            showRows();
        if (aspects.testFlag(ViewState::ApplicationAspect)
            || (aspects == ViewState::AccountAspect && m_state.page() == Page::Run))
            shareOutRoom();
    });

    QBoxLayout* centre =
        newColumn({newRingedWidget(std::make_unique<HeadlineView>(m_state))}, page::gap - 3 * page::focusRingRoom.top(),
                  {page::margin - ringRoom, page::gap, page::margin - ringRoom, 0});
    centre->addWidget(m_pages->parentWidget(), 1);
    return newPanel(centre);
}

QSplitter& ProfilePage::splitterOf(Page page) const
{
    return *static_cast<QSplitter*>(m_pages->widget(static_cast<int>(page)));
}

std::array<QSplitter*, 4> ProfilePage::splitters() const
{
    return {m_overviewAndPage, m_columns, &splitterOf(Page::Run), &splitterOf(Page::Stage)};
}

void ProfilePage::showRows()
{
    // With no stage, the overview would only repeat the headline.
    m_overviewAndPage->widget(0)->setVisible(m_state.stageKey().has_value());
    // The keyboard follows to the new page.
    const bool hadFocus = m_pages->currentWidget()->isAncestorOf(focusWidget());
    const bool hasTurned = m_pages->currentWidget() != &splitterOf(m_state.page());
    bool hasChanged = hasTurned;
    m_pages->setCurrentWidget(&splitterOf(m_state.page()));
    if (hasTurned && hadFocus)
        focusCentre(Qt::OtherFocusReason);
    m_fixes->setVisible(page::hasFixList(m_state));
    for (std::size_t index = 0; index < m_rows.size(); ++index) {
        const ViewRow& row = viewRows()[index];
        QWidget& panel = *m_rows[index];
        const bool givesWay = row.page == Page::Stage && m_tabs->isEnlarged() && !panel.isAncestorOf(m_tabs);
        const bool isShown = !givesWay && row.isShown(m_state);
        hasChanged |= panel.isHidden() == isShown;
        panel.setVisible(isShown);
    }
    if (!hasChanged)
        return;
    if (hasTurned || m_state.page() == Page::Run)
        m_focusedView = &firstView().view();
    shareOutRoom();
}

void ProfilePage::trackFocus(QWidget* focus)
{
    if (!isAncestorOf(focus))
        return;
    if (const auto* widget = qobject_cast<ViewWidget*>(focus))
        m_focusedView = &widget->view();
    else if (m_diagnosis->isAncestorOf(focus))
        m_focusedView = &m_diagnosis->view();
}

ViewWidget& ProfilePage::firstView() const
{
    return *splitterOf(m_state.page()).widget(page::firstRow(m_state))->findChild<ViewWidget*>();
}

void ProfilePage::focusCentre(Qt::FocusReason reason)
{
    QWidget& view = firstView();
    view.clearFocus(); // so that it hears the reason, and shows its ring or not
    (view.isVisibleTo(this) ? view : m_stages->list()).setFocus(reason);
}

void ProfilePage::open(Page shown)
{
    const Profile& profile = *m_state.profile();
    const Finding* told = m_state.pickedFinding() ? &profile.findings[*m_state.pickedFinding()] : profile.leadFinding();
    if (shown == Page::Query && m_state.page() == Page::Run && told && profile.application->findQuery(told->queryId))
        m_state.setQuery(told->queryId);
    if (shown == Page::Query && !profile.application->findQuery(m_state.queryId()))
        return announce(*this, "The stage belongs to no SQL query.");
    if (shown == Page::Stage && m_tabs->isEnlarged())
        m_tabs->toggleEnlarged();
    if (shown == Page::Run)
        m_state.showRun();
    m_state.setPage(shown);
    if (shown == Page::Query)
        openTab(QueryPage::Graph);
    focusCentre(Qt::ShortcutFocusReason);
}

void ProfilePage::openTab(int tab)
{
    if (m_state.page() == Page::Query && tab <= QueryPage::Text)
        static_cast<QueryPage*>(m_parts["plan"])->open(QueryPage::Tab(tab));
    else
        m_tabs->open(DetailTabs::Tab(tab));
}

void ProfilePage::focusDiagnosis()
{
    m_diagnosis->setFocus(Qt::ShortcutFocusReason);
}

int ProfilePage::extraOverviewHeight() const
{
    return static_cast<OverviewView&>(static_cast<ViewWidget*>(m_overviewAndPage->widget(0))->view()).extraHeight();
}

void ProfilePage::toggleFullOverview()
{
    const int full = page::fullOverviewHeight + extraOverviewHeight();
    const int height =
        m_overviewAndPage->sizes().front() < full ? full : page::lowOverviewHeight + extraOverviewHeight();
    m_overviewAndPage->setSizes({height, m_overviewAndPage->height() - m_overviewAndPage->handleWidth() - height});
    m_dragged.insert(m_overviewAndPage);
}

QVariantMap ProfilePage::saveLayout() const
{
    QVariantMap layout;
    for (const QSplitter* splitter : m_dragged)
        layout[splitter->objectName()] = splitter->saveState();
    return layout;
}

void ProfilePage::restoreLayout(const QVariantMap& layout)
{
    m_dragged.clear();
    for (QSplitter* splitter : splitters()) {
        if (splitter->restoreState(layout[splitter->objectName()].toByteArray()))
            m_dragged.insert(splitter);
    }
    shareOutRoom();
}

void ProfilePage::shareOutRoom()
{
    const auto propose = [this](QSplitter* splitter, const QList<int>& sizes) {
        if (!m_dragged.contains(splitter))
            splitter->setSizes(sizes);
    };
    const QSize whole = window()->size();
    const int left = page::stagesWidth(whole.width());
    const int right = page::diagnosisWidth(whole.width());
    propose(m_overviewAndPage, {page::overviewHeight(whole.height()) + extraOverviewHeight(), whole.height() / 2});
    propose(m_columns, {left, whole.width() - left - right - 2 * m_columns->handleWidth(), right});
    QSplitter& centre = splitterOf(m_state.page());
    constexpr int barsAndHeadlineHeight = 125;
    const int height = whole.height() - page::overviewHeight(whole.height()) - barsAndHeadlineHeight;
    propose(&centre, page::rowHeights(firstView().view(), std::max(height, 100)));
}

void ProfilePage::resizeEvent(QResizeEvent* /*event*/)
{
    shareOutRoom();
}

void ProfilePage::keyPressEvent(QKeyEvent* event)
{
    if (event->key() != Qt::Key_Escape)
        return QWidget::keyPressEvent(event);
    m_state.select({});
    m_state.markSpans({});
}

} // namespace skewscope
