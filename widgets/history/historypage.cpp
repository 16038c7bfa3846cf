#include "widgets/history/historypage.h"

#include "model/text/format.h"
#include "model/text/words.h"
#include "widgets/charts/viewwidget.h"
#include "widgets/controls/label.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/plaintext.h"
#include "widgets/history/runchart.h"
#include "widgets/tables/tableview.h"

#include <QApplication>
#include <QBoxLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QScrollBar>
#include <QSplitter>

namespace skewscope {
namespace {

constexpr auto textColumn = Column::Kind::Text;

std::vector<Column> jobColumns()
{
    return {
        {"Job", "The applications of one name, without its dates and ids.", textColumn},
        {"Runs", "The number of runs, failed ones included."},
        {"Failed", "The runs in which a Spark job failed."},
        {"Last run", "The status of the latest run.", textColumn},
        {"Recent duration", "The median of the latest finished runs."},
        {"Trend", "The latest lasting change in duration.", textColumn},
        {"Idle cores", "Cores that were held and ran no task, over all runs."},
        {"Wasted in all",
         "For each run, the idle time or what its top finding cost, whichever is more. All of a failed run is wasted."},
        {"Top finding", "The first warning of the latest run.", textColumn}};
}

std::vector<Column> runColumns()
{
    return {{"Started", "When the run began, in UTC.", textColumn},
            {"Status", "A run has failed if any of its Spark jobs did.", textColumn},
            {"Duration", "From the application's start to its end."},
            {"Input", "What all its stages read from files, tables and caches."},
            {"Cores", "The most cores that the run had at any moment."},
            {"Remark", "A slowdown, the top finding, or why the log cannot be read.", textColumn}};
}

Cell cellOf(const doc::Text& text, std::optional<std::int64_t> sortValue = {})
{
    using enum Cell::Ink;
    constexpr std::array inks{Normal, Muted, Normal, Hot, Hot, Failure};
    return {text.text, sortValue, inks.at(static_cast<std::size_t>(text.mood))};
}

Cell coreTimeCell(std::int64_t coreMs)
{
    return isKnown(coreMs) ? Cell{formatCoreTime(coreMs), coreMs} : Cell::ofValue(coreMs, Unit::Count);
}

std::vector<Cell> cellsOf(const JobHistory& job, const HistoryWords& words)
{
    const RunSummary& last = *job.runs.back();
    const bool wasRead = std::ranges::any_of(job.runs, &RunSummary::wasRead);
    doc::Text finding = words.findingOf(job.topFinding());
    if (last.status == RunStatus::Unreadable)
        finding = {words.problemOf(last), doc::Mood::Bad};
    else if (wasRead && finding.text.isEmpty())
        finding = {"no warning", doc::Mood::Muted};
    return {{words.nameOf(job)},
            Cell::ofCount(std::ssize(job.runs)),
            wasRead ? Cell::ofCount(job.failedRuns, Cell::Ink::Failure) : Cell::ofValue(unknown, Unit::Count),
            cellOf(HistoryWords::statusOf(last)),
            Cell::ofValue(job.trend.usualMs, Unit::Milliseconds),
            cellOf(HistoryWords::trendOf(job), std::llround(1000 * job.trend.change)),
            coreTimeCell(job.idleCoreMs),
            coreTimeCell(job.wastedCoreMs),
            cellOf(finding)};
}

std::vector<Cell> cellsOf(const JobHistory& job, std::size_t position, const HistoryWords& words)
{
    const RunSummary& run = *job.runs[position];
    return {{HistoryWords::dateOf(job, position).remove(" UTC"), run.listing.startMs},
            cellOf(HistoryWords::statusOf(run)),
            Cell::ofValue(run.listing.durationMs, Unit::Milliseconds),
            {HistoryWords::inputOf(job, run), job.inputOf(run)},
            Cell::ofValue(run.cores, Unit::Count),
            cellOf(words.remarkOn(job, position))};
}

bool mentions(const RunSummary& run, const QString& word)
{
    const ApplicationListing& listing = run.listing;
    const QStringView fileName = QStringView(listing.location).sliced(listing.location.lastIndexOf('/') + 1);
    return std::ranges::any_of(std::array<QStringView, 4>{listing.name, listing.user, listing.id, fileName},
                               [&](QStringView text) { return text.contains(word, Qt::CaseInsensitive); });
}

/// Keeps the scroll position, since the lines change several times a second while logs are read.
void refill(CellTable& table, std::vector<CellTableModel::Line> lines)
{
    const int scrolled = table.verticalScrollBar()->value();
    table.cells().setLines(std::move(lines));
    table.doItemsLayout();
    table.verticalScrollBar()->setValue(scrolled);
}

void markLine(CellTable& table, std::size_t id)
{
    CellTableModel& model = table.cells();
    model.mark([id](std::size_t line) { return line == id; });
    table.forgetPicks();
    const QSignalBlocker quiet(table.selectionModel());
    for (int row = 0; row < model.rowCount(); ++row) {
        if (model.idAt(row) == id)
            table.selectionModel()->setCurrentIndex(model.index(row, 0), QItemSelectionModel::NoUpdate);
    }
}

QPushButton* newButton(const QString& text)
{
    auto* button = new QPushButton(text);
    button->setAutoDefault(true); // so that Return presses it
    return button;
}

} // namespace

HistoryPage::HistoryPage()
    : m_jobTable(newTable(jobColumns(), "Jobs", &HistoryPage::pickJob))
{
    setAccessibleName("History");

    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(m_jobTable);
    splitter->addWidget(m_jobPanel = newJobPanel());
    splitter->setSizes({3200, 6800});
    QBoxLayout* layout = newColumn({newHeader(), newRule()});
    layout->addWidget(splitter, 1);
    setLayout(layout);
    setFocusProxy(m_filter);
    setHistory(nullptr);
}

CellTable* HistoryPage::newTable(std::vector<Column> columns, const QString& name,
                                 void (HistoryPage::*pick)(std::size_t))
{
    auto* table = new CellTable(std::move(columns), name);
    table->setSelectionMode(TableView::SingleSelection);
    table->stretchColumn(table->cells().columnCount() - 1, 160);
    table->installEventFilter(this);
    connect(table, &TableView::rowsPicked, this, [this, table, pick] {
        if (const auto id = table->pickedId())
            (this->*pick)(*id);
    });
    connect(table, &TableView::doubleClicked, this, &HistoryPage::openRun);
    return table;
}

QWidget* HistoryPage::newHeader()
{
    m_title = new Label({}, FontRole::Headline);
    m_progressText = new Label({}, FontRole::Body, Label::Ink::Muted);
    m_progress = new QProgressBar;
    m_progress->setAccessibleName("Logs read");
    m_progress->setFixedSize(180, 10);
    m_filter = newFilterBox("Search by name, user, ID or file");
    m_filter->setFixedWidth(260);
    m_filter->installEventFilter(this);
    QPushButton* exportButton = newButton("Export the history…");
    connect(m_filter, &QLineEdit::textChanged, this, &HistoryPage::listJobs);
    connect(exportButton, &QPushButton::clicked, this, &HistoryPage::exportWanted);
    QBoxLayout* row = newRow({m_title, m_progressText, m_progress, m_filter, exportButton}, 12, {16, 10, 16, 10});
    row->setStretch(0, 1);
    return newPanel(row);
}

QWidget* HistoryPage::newJobPanel()
{
    m_jobName = new Label({}, FontRole::Headline);
    m_runName = new Label({}, FontRole::Body, Label::Ink::Muted);
    m_trend = Label::wrapping({});
    m_trend->setAccessibleName("Trend");
    m_trend->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_readButton = newButton("Read its logs");
    m_openButton = newButton("Open this run");
    m_compareButton = newButton("Compare with the run before");
    connect(m_readButton, &QPushButton::clicked, this,
            [this] { pickJob(static_cast<std::size_t>(m_job - m_history->jobs.data())); });
    connect(m_openButton, &QPushButton::clicked, this, &HistoryPage::openRun);
    connect(m_compareButton, &QPushButton::clicked, this, [this] {
        m_runOfPickedJob = m_pickedRun = m_job->indices[m_run];
        Q_EMIT compareWanted(m_job->indices[*runToCompareWith()], *m_pickedRun);
    });
    QBoxLayout* heading = newRow({m_jobName, m_readButton, m_runName, m_openButton, m_compareButton}, 10);
    heading->insertStretch(2);

    auto chart = std::make_unique<RunChart>(m_chartState);
    m_chart = chart.get();
    m_chart->onPicked = [this](std::size_t run) {
        pickRun(run);
        m_runTable->scrollTo(m_runTable->currentIndex());
    };
    m_chart->onOpened = [this](std::size_t run) {
        pickRun(run);
        openRun();
    };
    m_chartWidget = new ViewWidget(std::move(chart));
    m_chartWidget->setContentsMargins(16, 6, 16, 8);
    m_chartWidget->setMinimumSize(360, 240);

    m_runTable = newTable(runColumns(), "Runs of the job", &HistoryPage::pickRun);

    auto* splitter = new QSplitter;
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(m_chartWidget);
    splitter->addWidget(m_runTable);
    splitter->setSizes({4700, 5300});
    QBoxLayout* layout = newColumn({newPanel(newColumn({newPanel(heading), m_trend}, 6, {16, 10, 16, 10})), newRule()});
    layout->addWidget(splitter, 1);
    return newPanel(layout);
}

void HistoryPage::setHistory(std::shared_ptr<const History> history)
{
    m_history = std::move(history);
    if (!m_history) {
        m_runOfPickedJob = m_pickedRun = std::nullopt;
        const QSignalBlocker quiet(m_filter);
        m_filter->clear();
    }
    listJobs();
}

void HistoryPage::setWords(HistoryWords words, const QString& sourceName)
{
    m_words = std::move(words);
    m_sourceName = sourceName;
    if (m_words.isRedacted())
        m_filter->clear();
    listJobs();
}

void HistoryPage::setProgress(int readRuns, int wantedRuns)
{
    m_progress->setRange(0, wantedRuns);
    m_progress->setValue(readRuns);
    m_progressText->setText("Read " + formatCount(readRuns) + " of " + formatCounted(wantedRuns, "log"));
    m_progress->setVisible(readRuns < wantedRuns);
    m_progressText->setVisible(readRuns < wantedRuns);
    m_readButton->setEnabled(readRuns >= wantedRuns);
}

void HistoryPage::listJobs()
{
    const QStringList words = m_filter->text().split(' ', Qt::SkipEmptyParts);
    const JobHistory* picked = m_history && m_runOfPickedJob ? m_history->jobWith(*m_runOfPickedJob) : nullptr;
    std::vector<CellTableModel::Line> lines;
    std::int64_t runs = 0;
    std::int64_t unreadable = 0;
    m_job = nullptr;
    for (const JobHistory& job : m_history ? std::span(m_history->jobs) : std::span<const JobHistory>()) {
        runs += std::ssize(job.runs);
        unreadable += std::ranges::count(job.runs, RunStatus::Unreadable, &RunSummary::status);
        const auto isMentioned = [&](const QString& word) {
            return std::ranges::any_of(job.runs, [&](const RunPointer& run) { return mentions(*run, word); })
                || m_words.nameOf(job).contains(word, Qt::CaseInsensitive);
        };
        if (!std::ranges::all_of(words, isMentioned))
            continue;
        lines.push_back({static_cast<std::size_t>(&job - m_history->jobs.data()), cellsOf(job, m_words)});
        // Until the user picks one, the first job that has become slower is shown.
        const bool isBetter =
            m_job && m_job != picked && m_job->trend.slowdowns.empty() && !job.trend.slowdowns.empty();
        m_job = !m_job || &job == picked || isBetter ? &job : m_job;
    }
    const QString where = (m_words.isRedacted() ? QString() : " in " + oneLine(m_sourceName))
        + (unreadable > 0 ? " (" + formatCount(unreadable) + " unreadable)" : QString());
    m_title->setText(m_history ? formatCounted(runs, "run") + " of " + formatCounted(std::ssize(m_history->jobs), "job")
                             + where
                               : QString());
    m_jobTable->setEmptyNote(m_history ? "No job matches." : "");
    const bool wasInView =
        m_jobTable->viewport()->rect().intersects(m_jobTable->visualRect(m_jobTable->currentIndex()));
    refill(*m_jobTable, std::move(lines));
    // A few jobs leave their room to the chart.
    const int rowsHeight = m_jobTable->horizontalHeader()->sizeHint().height() + m_jobTable->verticalHeader()->length();
    m_jobTable->setMaximumHeight(m_job ? rowsHeight + m_jobTable->horizontalScrollBar()->sizeHint().height()
                                       : QWIDGETSIZE_MAX);
    showJob();
    // A job moves up the list as its logs are read.
    if (picked && wasInView)
        m_jobTable->scrollTo(m_jobTable->currentIndex());
}

void HistoryPage::pickJob(std::size_t job)
{
    const bool isAnother = std::exchange(m_job, &m_history->jobs[job]) != &m_history->jobs[job];
    m_runOfPickedJob = m_job->indices.back();
    showJob();
    if (isAnother)
        m_runTable->scrollTo(m_runTable->currentIndex());
    Q_EMIT jobOpened({m_job->indices.rbegin(), m_job->indices.rend()});
}

void HistoryPage::showJob()
{
    constexpr qsizetype mostSlowdownsTold = 3;
    m_jobPanel->setVisible(m_job != nullptr);
    if (!m_job) {
        m_chart->setJob(nullptr);
        return m_runTable->cells().setLines({});
    }
    markLine(*m_jobTable, static_cast<std::size_t>(m_job - m_history->jobs.data()));
    m_jobName->setText(oneLine(m_words.nameOf(*m_job)));
    QStringList summaries;
    for (const Slowdown& slowdown : m_job->trend.slowdowns)
        summaries.prepend(m_words.summaryOf(*m_job, slowdown));
    const RunSummary& last = *m_job->runs.back();
    if (summaries.isEmpty())
        summaries += last.status == RunStatus::Unreadable && m_job->runs.size() == 1
            ? m_words.problemOf(last)
            : HistoryWords::summaryWithoutSlowdown(*m_job);
    m_trend->setText(
        sentences({HistoryWords::latestFailuresOf(*m_job), summaries.mid(0, mostSlowdownsTold).join('\n')}));
    m_readButton->setVisible(m_readButton->isEnabled()
                             && std::ranges::count(m_job->runs, RunStatus::NotRead, &RunSummary::status) > 0);

    std::vector<CellTableModel::Line> lines;
    for (std::size_t position = m_job->runs.size(); position-- > 0;)
        lines.push_back({position, cellsOf(*m_job, position, m_words)});
    refill(*m_runTable, std::move(lines));

    // Unless the user has picked one: the run that was searched for, the latest slowdown, or the last run.
    m_run = m_job->trend.slowdowns.empty() ? m_job->runs.size() - 1 : m_job->trend.slowdowns.back().firstRun;
    const auto isSought = [word = m_filter->text().trimmed()](const RunPointer& run) { return mentions(*run, word); };
    if (const auto picked = std::ranges::find(m_job->indices, m_pickedRun); picked != m_job->indices.end())
        m_run = static_cast<std::size_t>(picked - m_job->indices.begin());
    else if (std::ranges::count_if(m_job->runs, isSought) == 1)
        m_run = static_cast<std::size_t>(std::ranges::find_if(m_job->runs, isSought) - m_job->runs.begin());
    showRun();
}

void HistoryPage::pickRun(std::size_t run)
{
    m_run = run;
    m_runOfPickedJob = m_pickedRun = m_job->indices[run];
    showRun();
}

void HistoryPage::showRun()
{
    markLine(*m_runTable, m_run);
    m_chart->setJob(m_job, m_run);
    m_chartWidget->invalidate();
    const RunSummary& run = *m_job->runs[m_run];
    m_runName->setText(oneLine(
        dotted({isKnown(run.listing.startMs) ? HistoryWords::dateOf(*m_job, m_run) : QString(), m_words.idOf(run)})));
    m_compareButton->setEnabled(run.status != RunStatus::Unreadable && runToCompareWith());
}

void HistoryPage::openRun()
{
    if (m_job) {
        pickRun(m_run);
        Q_EMIT openWanted(*m_pickedRun);
    }
}

/// The last one that finished, since a run that broke off is no yardstick; else any that can be read.
std::optional<std::size_t> HistoryPage::runToCompareWith() const
{
    std::optional<std::size_t> readable;
    for (std::size_t position = m_run; position-- > 0;) {
        const RunSummary& run = *m_job->runs[position];
        if (run.status == RunStatus::Unreadable)
            continue;
        if (run.countsForTrend())
            return position;
        readable = readable.value_or(position);
    }
    return readable;
}

bool HistoryPage::eventFilter(QObject* watched, QEvent* event)
{
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    if (key == Qt::Key_Return || key == Qt::Key_Enter)
        openRun();
    else if (watched == m_filter && (key == Qt::Key_Down || key == Qt::Key_Up))
        QApplication::sendEvent(m_jobTable, event);
    else
        return false;
    return true;
}

} // namespace skewscope
