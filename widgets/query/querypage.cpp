#include "widgets/query/querypage.h"

#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/report/graph/queryplan.h"
#include "widgets/charts/viewwidget.h"
#include "widgets/controls/label.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/plaintext.h"
#include "widgets/query/planview.h"
#include "widgets/tables/tabletab.h"
#include "widgets/tables/tableview.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QSplitter>
#include <QStackedLayout>
#include <QTabBar>
#include <QTimer>
#include <QToolButton>

namespace skewscope {
namespace {

using Lines = std::vector<CellTableModel::Line>;

std::vector<Column> operatorColumns()
{
    return {
        {"Operator", "From the tables down to the result. Pick a row for its metrics and arguments.",
         Column::Kind::Text},
        {"Stage", "The stage that ran it; of several, the costliest."},
        {"Time",
         "Over all tasks, where Spark measures it. Fused operators are timed only together, as generated code. "
         "A grey time includes that of the operators around it, so those do not add up."},
        {"Rows out", "The rows that it put out, over all task attempts."},
        {"Size", "Of the files that it read or wrote, or of its shuffle or broadcast before compression."},
        {"Spill", "What it spilled for lack of memory."},
    };
}

Lines operatorLines(const QueryPlan& plan, const std::vector<int>& nodes)
{
    Lines lines;
    for (const int node : nodes) {
        const Operator& op = plan.operators()[node];
        const bool isGroup = op.kind == OperatorKind::Wrapper;
        const std::optional<StageKey> stage = plan.stageOf(node);
        Cell title{oneLine(plan.title(node) + (op.timeIncludesInput ? ", timed with its input" : ""))};
        Cell time = Cell::ofValue(isGroup ? op.metric("duration") : op.ownTimeMs, Unit::Milliseconds);
        if (isGroup || op.timeIncludesInput)
            time.ink = Cell::Ink::Muted;
        if (isGroup || plan.tagOf(node))
            title.ink = isGroup ? Cell::Ink::Muted : Cell::Ink::Hot;
        lines.push_back({static_cast<std::size_t>(node),
                         {title, stage ? Cell::ofId(stage->id) : Cell::ofValue(unknown, Unit::Count), time,
                          Cell::ofValue(isGroup ? unknown : op.rowsOut, Unit::Count),
                          Cell::ofValue(op.bytes, Unit::Bytes), Cell::ofValue(op.spillBytes, Unit::Bytes)}});
    }
    return lines;
}

std::vector<Column> stageColumns()
{
    return {
        {"Stage", "Click a stage, or press Enter, to open it."},
        {"Work", "What the stage did.", Column::Kind::Text},
        {"Share", "Of the query's task time."},
        {"Task time", "The time of its tasks, summed."},
        {"Duration", "From its submission to its end. Stages can run side by side."},
        {"Tasks", "The number of its partitions."},
        {"Findings", "What the diagnosis found in it.", Column::Kind::Text},
    };
}

Lines stageLines(const QueryPlan& plan)
{
    Lines lines;
    for (const StageProfile* stage : plan.stages()) {
        const StageKey key = stage->stage->key;
        const std::int64_t taskMs = plan.taskMs(key);
        QStringList tags;
        for (const Tag& tag : tagsOf(plan.profile(), key))
            tags += tag.label;
        lines.push_back(
            {lines.size(),
             {{formatStageKey(key), key.id},
              {oneLine(stage->label->title)},
              {formatPercent(plan.shareOf(taskMs)), std::llround(100 * plan.shareOf(taskMs))},
              Cell::ofValue(taskMs, Unit::Milliseconds),
              Cell::ofValue(stage->stage->span(plan.profile().application->nowMs).durationMs(), Unit::Milliseconds),
              Cell::ofCount(stage->stage->numTasks),
              {tags.join(", "), {}, Cell::Ink::Hot}}});
    }
    return lines;
}

CellTable* newTable(std::vector<Column> columns, const QString& name, const QString& emptyNote)
{
    auto* table = new CellTable(std::move(columns), name);
    table->setSelectionMode(TableView::SingleSelection);
    table->limitColumnWidth(250);
    table->setEmptyNote(emptyNote);
    return table;
}

QToolButton* newSmallButton(const QString& text, const QString& toolTip)
{
    auto* button = new QToolButton;
    button->setText(text);
    button->setToolTip(toolTip);
    button->setFont(themeFont(FontRole::Small));
    return button;
}

} // namespace

QueryPage::QueryPage(ViewState& state)
    : m_state(state)
    , m_bar(new QTabBar)
    , m_tabs(new QStackedLayout)
    , m_graph(new ViewWidget(std::make_unique<PlanView>(state)))
    , m_operators(newTable(operatorColumns(), "Operators", "No operator matches, or the source has no plan."))
    , m_stages(newTable(stageColumns(), "The query's stages", "The query ran no stage."))
    , m_text(newTextPane("The plan as text"))
    , m_searchBox(newFilterBox("Find an operator"))
    , m_foundCount(new Label({}, FontRole::Small, Label::Ink::Muted))
    , m_foldButton(newSmallButton("Show all operators", {}))
    , m_fitButton(newSmallButton("Fit", "Fit the whole plan (Home)"))
    , m_detailTitle(new Label({}, FontRole::Strong))
    , m_stageButton(newSmallButton("Open stage", "Open the stage that ran this operator (Enter)"))
    , m_detailText(newTextPane("Details of the operator"))
    , m_details(newDetails())
{
    m_bar->setAccessibleName("Views of the query");
    m_bar->setExpanding(false);
    m_bar->setDrawBase(false);
    for (const char* title : {"Plan", "Operators", "Stages", "Text"})
        m_bar->addTab(title);
    m_searchBox->setFixedSize(140, 26);
    m_text->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_operators->stretchColumn(0, 200);
    m_stages->stretchColumn(1, 150);
    m_stages->sortByColumn(3, Qt::DescendingOrder);
    for (QWidget* tab : std::initializer_list<QWidget*>{m_graph, m_operators, m_stages, m_text})
        m_tabs->addWidget(tab);

    QBoxLayout* controls = newRow({m_bar, m_foldButton, m_fitButton, m_foundCount, m_searchBox}, 4);
    controls->insertStretch(1);
    auto* tabs = new QWidget;
    tabs->setLayout(m_tabs);
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(tabs);
    splitter->addWidget(m_details);
    splitter->setSizes({6500, 3500});
    QBoxLayout* layout = newColumn({newPanel(controls), newRule()});
    layout->addWidget(splitter, 1);
    setLayout(layout);
    setContentsMargins(6, 0, 6, 0);

    connect(m_bar, &QTabBar::currentChanged, this, [this](int tab) {
        m_tabs->setCurrentIndex(tab);
        m_missed |= ViewState::ProfileAspect;
        catchUp();
    });
    connect(m_fitButton, &QToolButton::clicked, this, [this] { view().fit(); });
    connect(m_foldButton, &QToolButton::clicked, this,
            [this] { view().showAll(!m_state.planSight().showsAll && m_state.planSight().opened.empty()); });
    connect(m_searchBox, &QLineEdit::textChanged, this, [this] {
        search();
        fillTab();
        showFirstFound();
    });
    connect(m_searchBox, &QLineEdit::returnPressed, this, &QueryPage::pickNextFound);
    connect(m_operators, &TableView::rowsPicked, this, [this] {
        if (const auto node = m_operators->pickedId())
            view().showOperator(static_cast<int>(*node));
    });
    connect(m_operators, &TableView::activated, m_stageButton, &QToolButton::click);
    for (const auto signal : {&TableView::clicked, &TableView::activated}) {
        connect(m_stages, signal, this, [this](const QModelIndex& index) {
            if (isVisible())
                m_state.setStage(view().plan()->stages()[m_stages->cells().idAt(index.row())]->stage->key);
        });
    }
    connect(&state, &ViewState::changed, this, [this](ViewState::Aspects aspects) {
        m_missed |= aspects;
        if (isVisible())
            catchUp();
        else if (aspects.testFlag(ViewState::ProfileAspect))
            view().forgetPlan();
    });
}

PlanView& QueryPage::view() const
{
    return static_cast<PlanView&>(m_graph->view());
}

QWidget* QueryPage::newDetails()
{
    QToolButton* close = newSmallButton("Close", "Put the details away (Esc)");
    connect(close, &QToolButton::clicked, this, [this] { m_state.pickOperator({}); });
    connect(m_stageButton, &QToolButton::clicked, this, [this] {
        const std::optional<int> picked = view().pickedOperator();
        if (const auto stage = picked ? view().plan()->stageOf(*picked) : std::nullopt)
            m_state.setStage(*stage);
    });
    QBoxLayout* header = newRow({m_detailTitle, m_stageButton, close}, 4, {8, 2, 0, 0});
    header->setStretch(0, 1);
    QWidget* details = newPanel(newColumn({newPanel(header), m_detailText}));
    details->hide();
    return details;
}

void QueryPage::open(Tab tab)
{
    m_bar->setCurrentIndex(tab);
    m_tabs->currentWidget()->setFocus(Qt::ShortcutFocusReason);
}

void QueryPage::showEvent(QShowEvent* /*event*/)
{
    catchUp();
}

void QueryPage::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Escape && m_state.pickedOperator())
        m_state.pickOperator({});
    else
        QWidget::keyPressEvent(event);
}

void QueryPage::catchUp()
{
    const ViewState::Aspects missed = std::exchange(m_missed, {});
    const bool isNewContent = missed.testAnyFlags(ViewState::ProfileAspect | ViewState::PageAspect);
    if (isNewContent) {
        search();
        fillTab();
    }
    if (isNewContent || missed.testFlag(ViewState::OperatorAspect))
        showDetails();
    showControls();
}

void QueryPage::fillTab()
{
    const QueryPlan* plan = view().plan();
    if (m_bar->currentIndex() == Operators) {
        const bool isFiltered = !m_searchBox->text().trimmed().isEmpty();
        m_operators->cells().setLines(plan ? operatorLines(*plan, isFiltered ? m_found : plan->timedOrListed())
                                           : Lines());
    } else if (m_bar->currentIndex() == Stages) {
        m_stages->cells().setLines(plan ? stageLines(*plan) : Lines());
    } else if (m_bar->currentIndex() == Text) {
        const QString text = plan ? plan->text() : QString();
        if (text != m_text->toPlainText())
            m_text->setPlainText(text);
    }
}

void QueryPage::showControls()
{
    const QueryPlan* plan = view().plan();
    const bool hasGraph = m_bar->currentIndex() == Graph && plan && plan->operators().size() > 0;
    const bool isFolded = !m_state.planSight().showsAll && m_state.planSight().opened.empty();
    if (hasGraph)
        m_foldButton->setText(isFolded ? "Show all " + formatCounted(plan->listedCount(), "operator") : "Fold again");
    m_foldButton->setVisible(hasGraph);
    m_fitButton->setVisible(hasGraph);
    m_searchBox->setVisible(m_bar->currentIndex() != Stages);
    m_foundCount->setVisible(m_searchBox->isVisibleTo(this) && !m_foundCount->text().isEmpty());
}

void QueryPage::showDetails()
{
    const std::optional<int> picked = m_bar->currentIndex() <= Operators ? view().pickedOperator() : std::nullopt;
    const bool opens = picked && m_details->isHidden();
    m_details->setVisible(picked.has_value());
    m_operators->cells().mark([picked](std::size_t node) { return static_cast<int>(node) == picked; });
    if (!picked)
        return m_operators->forgetPicks();
    const QueryPlan& plan = *view().plan();
    const std::optional<StageKey> stage = plan.stageOf(*picked);
    m_detailTitle->setText(oneLine(plan.title(*picked)));
    m_stageButton->setText(stage ? "Open stage " + formatStageKey(*stage) : "No stage ran it");
    m_stageButton->setEnabled(stage.has_value());
    showDetail(*m_detailText, plan.details(*picked));
    if (opens) { // the details may cover the operator, once they have their room
        QTimer::singleShot(0, this, [this] {
            m_graph->repaint();
            view().revealPicked();
        });
    }
}

void QueryPage::search()
{
    const QString words = m_searchBox->text().trimmed();
    m_found = view().plan() && !words.isEmpty() ? view().plan()->search(words) : std::vector<int>();
    m_foundCount->setText(words.isEmpty() ? QString() : formatCount(std::ssize(m_found)) + " found");
    m_searchBox->setToolTip(m_found.empty() ? QString() : "Enter goes to the next one.");
    showControls();
}

/// Follows the typing. What the last letter had unfolded is folded again.
void QueryPage::showFirstFound()
{
    if (m_bar->currentIndex() == Text) {
        m_text->moveCursor(QTextCursor::Start);
        pickNextFound();
    } else if (m_bar->currentIndex() == Graph && !m_found.empty()) {
        PlanSight sight = m_state.planSight();
        sight.opened.erase(m_unfoldedByTyping);
        m_unfoldedByTyping = sight.opened.contains(m_found.front()) ? unknown : m_found.front();
        m_state.setPlanSight(sight);
        showFound(0);
    } else if (m_searchBox->text().isEmpty()) {
        m_unfoldedByTyping = unknown;
    }
}

void QueryPage::showFound(std::size_t position)
{
    m_foundCount->setText(formatCount(static_cast<std::int64_t>(position) + 1) + " of "
                          + formatCount(std::ssize(m_found)));
    view().showOperator(m_found[position]);
}

void QueryPage::pickNextFound()
{
    if (m_bar->currentIndex() == Text) {
        if (!m_text->find(m_searchBox->text())) {
            m_text->moveCursor(QTextCursor::Start);
            m_text->find(m_searchBox->text());
        }
    } else if (!m_found.empty()) {
        const auto current = std::ranges::find(m_found, view().pickedOperator().value_or(unknown));
        showFound(current == m_found.end() ? 0
                                           : static_cast<std::size_t>(current + 1 - m_found.begin()) % m_found.size());
    }
}

} // namespace skewscope
