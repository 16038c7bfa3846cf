#include "app/window/applicationdialog.h"

#include "model/text/format.h"
#include "widgets/controls/label.h"
#include "widgets/controls/parts.h"
#include "widgets/tables/tableview.h"

#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPushButton>

namespace skewscope {
namespace {

std::vector<Column> applicationColumns()
{
    return {
        {"Name", "As the application named itself.", Column::Kind::Text},
        {"User", "Who started it.", Column::Kind::Text},
        {"Start", "When it started."},
        {"Duration", "Unknown for one that has not ended, and where only reading its whole log would tell."},
        {"Size", "Of its event log, as stored."},
        {"ID", "With the attempt, where there is one.", Column::Kind::Text},
        {"File", "The log's name, where it is not named after the ID.", Column::Kind::Text},
    };
}

QString fileNameOf(const ApplicationListing& listing)
{
    return listing.location.contains(listing.id) ? QString() : listing.location.section('/', -1);
}

std::vector<Cell> cellsOf(const ApplicationListing& listing)
{
    return {
        {listing.name.isEmpty() ? listing.location.section('/', -1) : listing.name},
        {listing.user},
        {isKnown(listing.startMs) ? formatTimestamp(listing.startMs) : "–", listing.startMs},
        Cell::ofValue(listing.durationMs, Unit::Milliseconds),
        Cell::ofValue(listing.sizeBytes, Unit::Bytes),
        {listing.idAndAttempt(), {}, Cell::Ink::Muted},
        {fileNameOf(listing), {}, Cell::Ink::Muted},
    };
}

} // namespace

ApplicationDialog::ApplicationDialog(const QString& sourceName, std::vector<ApplicationListing> applications,
                                     QWidget* parent)
    : QDialog(parent)
    , m_applications(std::move(applications))
    , m_searchBox(newFilterBox("Search by name, user, date, ID or file"))
    , m_table(new CellTable(applicationColumns(), "Applications"))
{
    setWindowTitle("Choose an application");
    fillWithPageColour(*this);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel);
    m_openButton = buttons->button(QDialogButtonBox::Open);
    const QString title = formatCounted(std::ssize(m_applications), "application") + " in " + sourceName;
    setLayout(newColumn({new Label(title, FontRole::Headline), m_searchBox, m_table, buttons}, 12, {24, 20, 24, 18}));
    const bool showsFiles =
        std::ranges::any_of(m_applications, [](const auto& one) { return !fileNameOf(one).isEmpty(); });
    m_table->setColumnHidden(m_table->cells().columnCount() - 1, !showsFiles);
    resize(showsFiles ? 1240 : 1000, 540);

    m_table->setSelectionMode(TableView::SingleSelection);
    m_table->setEmptyNote("No application matches.");
    m_table->stretchColumn(0, 180);
    connect(m_searchBox, &QLineEdit::textChanged, this, &ApplicationDialog::list);
    connect(&m_table->cells(), &CellTableModel::modelReset, this, [this] { m_table->selectRow(0); });
    connect(m_table, &TableView::doubleClicked, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    list();
    m_searchBox->setFocus();
}

std::size_t ApplicationDialog::chosenIndex() const
{
    return m_table->cells().idAt(std::max(0, m_table->currentIndex().row()));
}

void ApplicationDialog::keyPressEvent(QKeyEvent* event)
{
    const int step = event->key() == Qt::Key_Down ? 1 : -1;
    if (m_searchBox->hasFocus() && (event->key() == Qt::Key_Down || event->key() == Qt::Key_Up))
        m_table->selectRow(m_table->currentIndex().row() + step);
    else
        QDialog::keyPressEvent(event);
}

void ApplicationDialog::list()
{
    const QStringList words = m_searchBox->text().split(' ', Qt::SkipEmptyParts);
    std::vector<CellTableModel::Line> lines;
    for (std::size_t index = 0; index < m_applications.size(); ++index) {
        std::vector<Cell> cells = cellsOf(m_applications[index]);
        const auto occurs = [&cells](const QString& word) {
            return std::ranges::any_of(cells,
                                       [&](const Cell& cell) { return cell.text.contains(word, Qt::CaseInsensitive); });
        };
        if (std::ranges::all_of(words, occurs))
            lines.push_back({index, std::move(cells)});
    }
    m_openButton->setEnabled(!lines.empty());
    m_table->cells().setLines(std::move(lines));
}

} // namespace skewscope
