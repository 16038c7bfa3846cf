#include "app/window/exporter.h"

#include "app/export/reportfile.h"
#include "app/window/comparer.h"
#include "app/window/mainwindow.h"
#include "app/window/notekeeper.h"
#include "app/window/notices.h"
#include "app/window/sourcenames.h"
#include "app/window/statusline.h"
#include "model/core/names.h"
#include "model/core/outputfile.h"
#include "model/diagnosis/profile.h"
#include "model/import/snapshot/snapshot.h"
#include "model/report/comparisonreport.h"
#include "model/report/postmortem.h"
#include "model/report/runfacts.h"
#include "widgets/charts/plot/plot.h"
#include "widgets/compare/comparepage.h"
#include "widgets/compare/comparisonpicture.h"
#include "widgets/export/tables.h"
#include "widgets/page/detailtabs.h"
#include "widgets/page/profilepage.h"
#include "widgets/tables/tablemodel.h"
#include "widgets/tables/tableview.h"
#include "widgets/theme.h"

#include <QClipboard>
#include <QFileDialog>
#include <QGuiApplication>

namespace skewscope {
namespace {

/// Twice the pixels, so that it is sharp wherever it is pasted.
Picture sharpened(Picture picture)
{
    picture.size *= 2;
    picture.scale *= 2;
    return picture;
}

/// Puts the author's sections after the headline and its key figures.
void addAuthorTexts(doc::Document& document, const AuthorTexts& texts)
{
    std::vector<doc::Block> blocks;
    for (std::size_t section = 0; section < texts.size(); ++section) {
        if (!texts.at(section).isEmpty())
            blocks.emplace_back(doc::Heading{authorSections.at(section)});
        for (const QString& line : texts.at(section).split('\n', Qt::SkipEmptyParts)) {
            if (!line.startsWith(u"- ") && !line.startsWith(u"* "))
                blocks.emplace_back(doc::Paragraph{{line}});
            else if (auto* list = std::get_if<doc::Bullets>(&blocks.back()))
                list->items += line.sliced(2);
            else
                blocks.emplace_back(doc::Bullets{{line.sliced(2)}});
        }
    }
    if (blocks.empty())
        return;
    blocks.emplace_back(doc::Heading{"The run at a glance"});
    const auto figures = std::ranges::find_if(
        document.blocks, [](const doc::Block& block) { return std::holds_alternative<doc::KeyFigures>(block); });
    document.blocks.insert(figures + (figures != document.blocks.end() ? 1 : 0), blocks.begin(), blocks.end());
}

} // namespace

template <typename Work, typename Use>
void Exporter::runInBackground(Work work, Use use)
{
    auto* watcher = new QFutureWatcher<std::invoke_result_t<Work>>(this);
    QObject::connect(watcher, &QFutureWatcherBase::finished, this, [watcher, use] {
        use(watcher->result());
        watcher->deleteLater();
    });
    watcher->setFuture(QtConcurrent::run(std::move(work)));
    std::erase_if(m_jobs, [](const QFuture<void>& job) { return job.isFinished(); });
    m_jobs.emplace_back(watcher->future());
}

Exporter::Exporter(MainWindow& window, Comparer& comparer)
    : QObject(&window)
    , m_window(window)
    , m_comparer(comparer)
{
}

Exporter::~Exporter()
{
    for (const QFuture<void>& job : m_jobs)
        waitForPlots(job);
}

std::function<std::shared_ptr<ViewState>()> Exporter::stateNow() const
{
    Session& session = m_window.session();
    return [state = detachedCopy(session.state()), plain = session.awaitsFilter() ? session.profile() : nullptr,
            notebook = m_window.noteKeeper().notebook()] {
        if (plain) {
            state->refresh(notebook.redactor->redact(*plain));
            state->setNotes(notebook.pinnedNotes());
        }
        return state;
    };
}

std::function<Picture()> Exporter::pictureNow(const QString& view) const
{
    if (ComparePage* page = m_comparer.shownPage()) {
        const auto before = detachedCopy(page->before());
        const auto after = detachedCopy(page->after());
        return [picture = comparisonPicture(page->comparison(), *before, *after)] { return picture; };
    }
    const QSize size = view == "window" ? m_window.size() : QSize();
    return [view, size, state = stateNow()] { return pictureOf(view, *state(), size); };
}

QString Exporter::pictureName(const QString& view) const
{
    return m_comparer.shownPage() ? "comparison" : view;
}

QString Exporter::fileName(const QString& ending) const
{
    constexpr qsizetype longestName = 60;
    static const QRegularExpression unsafe("[^\\w\\p{M}]+", QRegularExpression::UseUnicodePropertiesOption);
    const QString name = m_redactor ? QString("redacted") : applicationName(*m_window.session().profile()->application);
    return (name.left(longestName).split(unsafe, Qt::SkipEmptyParts) << ending).join('-');
}

void Exporter::copyPicture(const QString& view)
{
    runInBackground([picture = pictureNow(view),
                     theme = &Theme::of(m_window.palette())] { return toImage(sharpened(picture()), *theme); },
                    [this, what = pictureName(view), isRedacted = m_redactor.has_value()](const QImage& image) {
                        if (m_redactor && !isRedacted)
                            return;
                        QGuiApplication::clipboard()->setImage(image);
                        m_window.statusLine().flash("Copied the " + what + " picture.");
                    });
}

void Exporter::savePictureAs(const QString& view)
{
    askAndSave("Save a picture", pictureName(view) + ".png", {"PNG (*.png)", "SVG (*.svg)", "PDF (*.pdf)"},
               [picture = pictureNow(view), theme = &Theme::of(m_window.palette())](const QString& path) {
                   const bool hasPixels = path.endsWith(".png", Qt::CaseInsensitive);
                   return savePicture(hasPixels ? sharpened(picture()) : picture(), *theme, path);
               });
}

void Exporter::saveReportAs()
{
    const ComparePage* page = m_comparer.shownPage();
    const auto comparison = page ? page->comparison() : nullptr;
    askAndSave("Export a report", page ? "comparison.html" : "postmortem.html", {"HTML (*.html)", "Markdown (*.md)"},
               [comparison, stateNow = stateNow(), notebook = m_window.noteKeeper().notebook()](const QString& path) {
                   const auto state = comparison ? std::make_shared<ViewState>() : stateNow();
                   doc::Document document = comparison ? comparisonReport(*comparison) : postmortemOf(state->profile());
                   if (!comparison)
                       addAuthorTexts(document, notebook.authorTexts());
                   return path.endsWith(".md", Qt::CaseInsensitive)
                       ? saveMarkdownReport(std::move(document), path, state->notes())
                       : writeFile(path, htmlReport(std::move(document), state->notes()));
               });
}

void Exporter::saveTableAs()
{
    if (m_window.session().awaitsFilter())
        return m_window.statusLine().flash("The table can be saved once it is redacted.");
    const ComparePage* page = m_comparer.shownPage();
    const TableView* table = page ? &page->table() : m_window.page().tabs().table();
    const QString name = table ? table->accessibleName().toLower() : "summary";
    if (page || (table && dynamic_cast<const CellTableModel*>(&table->table()))) {
        saveCsv(name, [bytes = tableCsv(table->table())] { return bytes; });
    } else if (const auto stage = m_window.session().state().stage()) {
        saveCsv("stage-" + formatStageKey(stage->stage->key) + '-' + name, [isSummary = !table, stateNow = stateNow()] {
            const auto state = stateNow();
            return isSummary ? summaryCsv(*state->stage()) : tasksCsv(*state->profile(), *state->stage());
        });
    } else {
        m_window.statusLine().flash("The table is empty.");
    }
}

void Exporter::saveStagesAs()
{
    saveCsv("stages", [state = stateNow()] { return stagesCsv(*state()->profile()); });
}

void Exporter::saveSnapshotAs()
{
    const auto save = [state = stateNow()](const QString& path) {
        return saveSnapshot(*state()->profile()->application, path);
    };
    askAndSave("Save a snapshot", "snapshot.skewscope", {"Snapshots (*.skewscope)"}, save, OutputKind::Snapshot);
}

void Exporter::saveCsv(const QString& name, const std::function<QByteArray()>& csv)
{
    askAndSave("Save a table", name + ".csv", {"CSV (*.csv)"},
               [csv](const QString& path) { return writeFile(path, csv()); });
}

void Exporter::askAndSave(const QString& title, const QString& name, const QStringList& filters, const Save& save,
                          OutputKind kind)
{
    const auto suffixOf = [](const QString& filter) { return filter.section('.', -1).chopped(1); };
    auto* dialog = new QFileDialog(&m_window, title, m_folder);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setNameFilters(filters);
    dialog->setDefaultSuffix(suffixOf(filters.front()));
    dialog->selectFile(fileName(name));
    connect(dialog, &QFileDialog::filterSelected, dialog,
            [=](const QString& filter) { dialog->setDefaultSuffix(suffixOf(filter)); });
    connect(dialog, &QFileDialog::fileSelected, this,
            [this, save, kind](const QString& path) { startSaving(path, save, kind); });
    dialog->open();
}

void Exporter::startSaving(const QString& path, const Save& save, OutputKind kind)
{
    m_folder = QFileInfo(path).path();
    m_window.statusLine().flash(m_redactor ? "Saving…" : "Saving " + shortSourceName(path) + "…");
    const QStringList sources{m_window.session().request().location, m_comparer.otherLocation()};
    runInBackground(
        [path, sources, save, kind] {
            for (const QString& source : sources) {
                if (auto error = refuseToOverwrite(path, source, kind))
                    return error;
            }
            return save(path);
        },
        [this, path](const std::optional<Error>& error) {
            if (error)
                m_window.notices().showError(error->message);
            m_window.statusLine().flash(error ? "Nothing was saved."
                                              : "Saved " + (m_redactor ? "the file." : fullSourceName(path)));
        });
}

} // namespace skewscope
