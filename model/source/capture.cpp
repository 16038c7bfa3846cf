#include "model/source/capture.h"

#include "model/core/application.h"
#include "model/snapshot/snapshot.h"

#include <QDateTime>
#include <QDir>
#include <QElapsedTimer>
#include <QRegularExpression>

namespace skewscope {

static constexpr qint64 minIntervalMs = 10'000;
static constexpr int restPerSave = 50;

static QString fileNameFor(const Application& application)
{
    const QString id =
        application.text[application.info.id].left(80).replace(QRegularExpression("[^A-Za-z0-9_-]"), "_");
    return id + QDateTime::currentDateTime().toString("_yyyy-MM-dd_HHmmss.zzz") + ".skewscope";
}

Capture::Capture(QString folder)
    : m_folder(std::move(folder))
{
}

void Capture::keep(const Application& application)
{
    if (m_folder.isEmpty())
        return;
    QElapsedTimer saving;
    saving.start();
    if (!QDir(m_folder).exists() && QDir().mkpath(m_folder))
        QFile::setPermissions(m_folder, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);

    const QString file = m_file.isEmpty() ? QDir(m_folder).filePath(fileNameFor(application)) : m_file;
    const std::optional<Error> error = saveSnapshot(application, file);
    m_problem = error ? "This capture is not being kept: save a snapshot yourself. " + error->message : QString();
    if (!error)
        m_file = file;
    m_due.setRemainingTime(std::max(minIntervalMs, restPerSave * saving.elapsed()));
}

} // namespace skewscope
