#include "app/window/opener.h"

#include "app/window/applicationdialog.h"
#include "app/window/attachdialog.h"
#include "app/window/preferences.h"
#include "app/window/session.h"
#include "app/window/sourcenames.h"
#include "model/diagnosis/profile.h"
#include "model/import/source/location.h"
#include "model/report/runfacts.h"
#include "widgets/controls/plaintext.h"

#include <QFileDialog>
#include <QMenu>
#include <QMimeData>

namespace skewscope {
namespace {

/// The runs of one application get the same number. A file's name is left out, since it can be anything.
void hideNames(std::vector<ApplicationListing>& listings)
{
    QHash<QString, qsizetype> numbers;
    for (ApplicationListing& listing : listings) {
        const qsizetype number = numbers.value(listing.name, numbers.size() + 1);
        numbers.insert(listing.name, number);
        listing.name = "Application " + QString::number(number);
        listing.user.clear();
        listing.location.clear();
    }
}

} // namespace

Opener::Opener(Session& session, QWidget& window)
    : m_session(session)
    , m_window(window)
{
    connect(&session, &Session::ambiguous, this, &Opener::offer);
    connect(&session, &Session::replaced, this, &Opener::rememberSource);
    connect(&session, &Session::contactChanged, this, &Opener::rememberCapture);
}

void Opener::open(const QString& location)
{
    if (!location.isEmpty())
        m_session.open({.location = location});
}

void Opener::askForFile()
{
    open(QFileDialog::getOpenFileName(&m_window, "Open an event log, an archive or a snapshot", startFolder()));
}

void Opener::askForFolder()
{
    open(QFileDialog::getExistingDirectory(&m_window, "Open a folder of event logs", startFolder()));
}

void Opener::askForServer(const SourceRequest& earlier, Remedy remedy)
{
    auto* dialog = new AttachDialog(earlier, remedy, &m_window);
    if (m_session.isFiltered())
        dialog->hideEarlierEntries();
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog] { m_session.open(dialog->request()); });
    dialog->open();
}

bool Opener::hasOtherApplications() const
{
    return !m_session.request().application.isEmpty();
}

void Opener::askForApplication()
{
    SourceRequest request = m_session.request();
    request.application.clear();
    m_session.open(request);
}

void Opener::offer(const SourceRequest& request, const std::vector<ListedRun>& runs)
{
    if (request.isForHistory)
        return;
    std::vector<ApplicationListing> shown(runs.begin(), runs.end());
    const bool hidesNames = m_session.isFiltered();
    if (hidesNames)
        hideNames(shown);
    auto* dialog =
        new ApplicationDialog(hidesNames ? "the source" : shortSourceName(request.location), shown, &m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog, runs, chosen = request]() mutable {
        chosen.application = runs[dialog->chosenIndex()].location;
        m_session.open(chosen);
    });
    dialog->open();
}

void Opener::fillRecentMenu(QMenu& menu)
{
    menu.clear();
    for (const preferences::RecentSource& source : preferences::recentSources()) {
        const QString place = source.isCapture ? "live capture" : shortSourceName(source.location);
        const QString label = m_session.isFiltered() ? QString("Source %1").arg(menu.actions().size() + 1)
                                                     : shortened(source.title, 40) + " · " + place;
        menu.addAction(menuText(label), this, [this, source] { open(source.location); });
    }
    const bool hasAny = !menu.isEmpty();
    menu.addSeparator();
    menu.addAction("Clear the list", this,
                   [this] {
                       preferences::clearRecentSources();
                       Q_EMIT recentSourcesChanged();
                   })
        ->setEnabled(hasAny);
}

QString Opener::locationIn(const QMimeData& data)
{
    const QUrl url = data.urls().value(0);
    if (url.isLocalFile())
        return url.toLocalFile();
    const QString text = url.isEmpty() ? data.text().trimmed() : url.toString();
    return isServerLocation(text) || (QDir::isAbsolutePath(text) && QFile::exists(text)) ? text : QString();
}

void Opener::rememberSource()
{
    const SourceRequest& request = m_session.request();
    if (!m_session.isOpen() || request.location == sampleLocation)
        return;
    // A member of an archive cannot be opened by itself.
    const bool standsAlone = isServerLocation(request.application)
        || (QDir::isAbsolutePath(request.application) && QFile::exists(request.application));
    preferences::addRecentSource({standsAlone ? request.application : request.location,
                                  oneLine(applicationName(*m_session.profile()->application))});
}

void Opener::rememberCapture()
{
    const QString& file = m_session.contact().captureFile;
    if (std::exchange(m_rememberedCapture, file) != file && !file.isEmpty())
        preferences::addRecentSource({file, oneLine(applicationName(*m_session.profile()->application)), true});
}

QString Opener::startFolder() const
{
    // The system's file chooser cannot be redacted, so it does not open among the logs.
    if (m_session.isFiltered())
        return QDir::rootPath();
    for (const preferences::RecentSource& source : preferences::recentSources()) {
        if (!source.isCapture && !isServerLocation(source.location))
            return QFileInfo(source.location).path();
    }
    return {};
}

} // namespace skewscope
