#include "widgets/compare/comparepage.h"

#include "model/diagnosis/profile.h"
#include "model/report/comparisonparts.h"
#include "widgets/charts/viewwidget.h"
#include "widgets/compare/comparisonpicture.h"
#include "widgets/compare/pairtable.h"
#include "widgets/compare/verdictview.h"
#include "widgets/controls/label.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/plaintext.h"
#include "widgets/page/pagelayout.h"
#include "widgets/page/views.h"
#include "widgets/tables/tableview.h"

#include <QBoxLayout>
#include <QMenu>
#include <QPushButton>
#include <QSplitter>
#include <QStackedLayout>
#include <QTabBar>

namespace skewscope {
namespace {

constexpr auto text = Column::Kind::Text;

void fill(CellTableModel& model, const doc::Table& table)
{
    std::vector<CellTableModel::Line> lines;
    for (const std::vector<doc::Text>& row : table.rows) {
        lines.push_back({lines.size()});
        for (const doc::Text& cell : row)
            lines.back().cells.push_back({cell.text, {}, inkOf(cell.mood)});
    }
    model.setLines(std::move(lines));
}

std::optional<StageKey> keyOf(const StageProfile* stage)
{
    return stage ? std::optional(stage->stage->key) : std::nullopt;
}

/// The two timelines keep one scale and one colouring, whichever of them the user changes.
void mirror(ViewState& from, ViewState& to)
{
    QObject::connect(&from, &ViewState::changed, &to, [&](ViewState::Aspects aspects) {
        if (aspects != ViewState::TimelineAspect || !from.stage() || !to.stage())
            return;
        const std::int64_t shiftMs = to.stage()->stage->submittedMs - from.stage()->stage->submittedMs;
        const auto zoom = from.timelineZoom();
        const Colouring colouring = from.colouring();
        to.setTimelineZoom(zoom ? std::optional(TimeSpan{zoom->startMs + shiftMs, zoom->endMs + shiftMs})
                                : std::nullopt);
        to.setColouring(colouring);
    });
}

} // namespace

ComparePage::ComparePage()
{
    auto verdict = std::make_unique<VerdictView>(m_after);
    m_verdict = verdict.get();
    auto* columns = new QSplitter;
    columns->setChildrenCollapsible(false);
    QBoxLayout* tables = newColumn({newStages(), newTabs()}, page::gap, {0, 0, page::gap, 0});
    tables->setStretch(0, 3);
    tables->setStretch(1, 2);
    columns->addWidget(newPanel(tables));
    columns->addWidget(newCharts());
    columns->setSizes({4400, 5600}); // as shares

    QBoxLayout* content = newColumn({newViewWidget(std::move(verdict))}, page::gap);
    content->addWidget(columns, 1);
    m_content = newPanel(content);
    QSizePolicy keepsItsPlace = m_content->sizePolicy();
    keepsItsPlace.setRetainSizeWhenHidden(true);
    m_content->setSizePolicy(keepsItsPlace);
    QBoxLayout* layout = newColumn({newHeader()}, page::gap, {page::margin, page::gap, page::margin, page::gap});
    layout->addWidget(m_content, 1);
    setLayout(layout);
    setFocusProxy(m_pairTable);
    mirror(m_before, m_after);
    mirror(m_after, m_before);
    setComparison(nullptr);
}

ComparePage::~ComparePage()
{
    delete m_content; // its views observe the states, which go before a widget's children do
}

TableView& ComparePage::table() const
{
    auto* focused = qobject_cast<TableView*>(focusWidget());
    return focused ? *focused : *m_pairTable;
}

ViewWidget* ComparePage::newViewWidget(std::unique_ptr<View> view)
{
    auto* widget = new ViewWidget(std::move(view));
    connect(widget, &ViewWidget::menuOpening, this, &ComparePage::viewMenuOpening);
    return widget;
}

QWidget* ComparePage::newHeader()
{
    m_runs = new Label({}, FontRole::Body, Label::Ink::Muted);
    auto* swap = new QPushButton("Swap before and after");
    auto* close = new QPushButton("Close the comparison");
    connect(swap, &QPushButton::clicked, this, &ComparePage::swapWanted);
    connect(close, &QPushButton::clicked, this, &ComparePage::closeWanted);
    QBoxLayout* row = newRow({m_runs, swap, close}, page::gap);
    row->setStretch(0, 1);
    return newPanel(row);
}

TableView* ComparePage::newTable(const QString& name, TableModel* model, int stretchedColumn, const QString& emptyNote)
{
    constexpr int leastWidth = 150;
    model->setParent(this);
    auto* table = new TableView(*model, name);
    table->setEmptyNote(emptyNote);
    table->stretchColumn(stretchedColumn, leastWidth);
    table->setSelectionMode(QAbstractItemView::SingleSelection);
    connect(table, &TableView::menuOpening, this, &ComparePage::tableMenuOpening);
    return table;
}

QWidget* ComparePage::newStages()
{
    m_pairs = new PairTable;
    m_pairTable = newTable("Stages", m_pairs, 1, "Neither run has a stage.");
    connect(m_pairTable, &TableView::rowsPicked, this, [this] {
        for (const int row : m_pairTable->pickedRows())
            showPair(&m_pairs->pairAt(row));
    });
    return m_pairTable;
}

QWidget* ComparePage::newTabs()
{
    auto* tabs = new QTabBar;
    tabs->setAccessibleName("What changed");
    tabs->setExpanding(false);
    tabs->setDrawBase(false);
    auto* tables = new QStackedLayout(new QWidget); // without a parent, its first page would show as a window
    connect(tabs, &QTabBar::currentChanged, tables, &QStackedLayout::setCurrentIndex);
    const auto addTab = [&](TableView* table) {
        tables->addWidget(table);
        tabs->addTab(table->accessibleName());
        return table;
    };

    m_findings = new CellTableModel({{"Status", "What became of it in the later run.", text},
                                     {"Finding", "Warnings and critical findings of either run.", text},
                                     {"Time to win", "In the run in which it was found."}},
                                    nullptr);
    m_settings = new CellTableModel({{"Setting", "Without the ids, addresses and times that always change.", text},
                                     {"Before", "Its value in the earlier run.", text},
                                     {"After", "Its value in the later run.", text}},
                                    nullptr);
    m_times = new CellTableModel({{"Time in", "The rows of the time account that grew or shrank most.", text},
                                  {"Before", "In the earlier run."},
                                  {"After", "In the later run."},
                                  {"Change", "From the earlier run to the later."}},
                                 nullptr);
    m_totals = new CellTableModel({{"The whole run", "Sums over all stages.", text},
                                   {"Before", "In the earlier run."},
                                   {"After", "In the later run."},
                                   {"Change", "From the earlier run to the later."}},
                                  nullptr);
    TableView* findings = addTab(newTable("Findings", m_findings, 1, "Neither run has a warning."));
    addTab(newTable("Settings", m_settings, 0, "No setting is known to have changed."));
    addTab(newTable("Time", m_times, 0, {}))->setSortingEnabled(false);
    addTab(newTable("Totals", m_totals, 0, {}))->setSortingEnabled(false);
    connect(findings, &TableView::rowsPicked, this, [this, findings] {
        for (const int row : findings->pickedRows())
            showPairOf(m_findingStages[m_findings->idAt(row)]);
    });

    QBoxLayout* layout = newColumn({tabs, newRule()});
    layout->addWidget(tables->parentWidget(), 1);
    return newPanel(layout);
}

QWidget* ComparePage::newCharts()
{
    QBoxLayout* layout = newColumn({}, 4, {page::margin - page::focusRingRoom.left(), 6, 0, 0});
    const auto newChart = [this](const QString& name, ViewState& state) {
        ViewWidget* chart = newViewWidget(makeView(name, state));
        chart->setContentsMargins(page::focusRingRoom);
        return chart;
    };
    m_histograms = new QStackedLayout(new QWidget);
    for (const std::size_t side : {0U, 1U}) {
        ViewState& state = side == 0 ? m_before : m_after;
        m_captions.at(side) = new Label({}, FontRole::Body, Label::Ink::Muted);
        m_timelines.at(side) = newChart("timeline", state);
        QBoxLayout* heading =
            newRow({new Label(side == 0 ? "Before" : "After", FontRole::Heading), m_captions.at(side)}, page::gap);
        heading->setContentsMargins(page::focusRingRoom.left(), 0, 0, 0);
        heading->setStretch(1, 1);
        layout->addLayout(heading);
        layout->addWidget(m_timelines.at(side), 4);
        m_histograms->addWidget(
            newPanel(newRow({newChart("duration", state), newChart("shuffle-read", state)}, page::margin)));
    }
    layout->addWidget(m_histograms->parentWidget(), 3);
    return newPanel(layout);
}

void ComparePage::setComparison(const std::shared_ptr<const Comparison>& comparison)
{
    const auto shownKeys = std::pair(keyOf(m_before.stage().get()), keyOf(m_after.stage().get()));
    m_comparison = comparison;
    m_pairs->setComparison(comparison);
    m_content->setVisible(comparison != nullptr);
    if (!comparison) {
        m_runs->clear();
        m_before.open(nullptr);
        m_after.open(nullptr);
        return;
    }
    m_verdict->setComparison(*comparison);
    m_runs->setText(oneLine(runsDescription(*comparison)));
    m_before.refresh(comparison->before);
    m_after.refresh(comparison->after);
    fillTables();

    const auto same = std::ranges::find_if(comparison->stages, [&](const StagePair& pair) {
        return std::pair(keyOf(pair.before), keyOf(pair.after)) == shownKeys;
    });
    if (same != comparison->stages.end())
        showPair(&*same);
    else
        showPair(comparison->stages.empty() ? nullptr : notablePairs(*comparison).front());
}

void ComparePage::fillTables()
{
    std::vector<CellTableModel::Line> lines;
    m_findingStages.clear();
    for (const FindingChange& change : findingChanges(*m_comparison)) {
        lines.push_back({lines.size(),
                         {{change.status.text, {}, inkOf(change.status.mood)},
                          {change.headline},
                          {.text = change.winText(), .number = change.recoverableMs, .unit = Unit::Milliseconds}}});
        m_findingStages.push_back(change.stage);
    }
    m_findings->setLines(std::move(lines));
    fill(*m_settings, settingChanges(*m_comparison));
    fill(*m_times, timeChanges(*m_comparison));
    fill(*m_totals, totalChanges(*m_comparison));
}

void ComparePage::showPairOf(const StageProfile* stage)
{
    if (const StagePair* pair = m_comparison->pairOf(stage))
        showPair(pair);
}

void ComparePage::showPair(const StagePair* pair)
{
    const StagePair shown = pair ? *pair : StagePair();
    const bool isSamePair = shown.before == m_before.stage().get() && shown.after == m_after.stage().get();
    m_pairs->mark(pair);
    for (const std::size_t side : {0U, 1U}) {
        ViewState& state = side == 0 ? m_before : m_after;
        if (!isSamePair)
            state.setTimelineZoom({});
        state.setStage(keyOf(side == 0 ? shown.before : shown.after).value_or(StageKey()));
        state.setFixedDurationMs(sharedDurationMs(*m_comparison, shown));
        m_captions.at(side)->setText(sideCaption(state));
        m_timelines.at(side)->setVisible(state.stage() != nullptr);
    }
    m_after.setOverlay({m_before.stage(), "before", "after"});
    m_histograms->setCurrentIndex(shown.after ? 1 : 0);
    if (pair)
        m_pairTable->scrollTo(m_pairs->index(m_pairs->rowOf(*pair), 0));
}

} // namespace skewscope
