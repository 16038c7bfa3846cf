#include "model/core/outputfile.h"

#include "model/eventlog/eventlog.h"

#include <QDir>
#include <QSaveFile>

namespace skewscope {

std::optional<Error> writeFile(const QString& path, QByteArrayView bytes)
{
    QSaveFile file(path);
    // Qt 6.4's commit() overlooks a failure of its own flush, which is where a full disk shows.
    if (file.open(QIODevice::WriteOnly) && file.write(bytes.data(), bytes.size()) == bytes.size() && file.flush()
        && file.commit())
        return std::nullopt;
    return Error{"Cannot write " + QDir::toNativeSeparators(path) + ": " + file.errorString() + '.'};
}

std::optional<Error> refuseToOverwrite(const QString& path, const QString& source)
{
    const QFileInfo target(path);
    if (target.isFile() && (target == QFileInfo(source) || isEventLogFile(path)))
        return Error{QDir::toNativeSeparators(path)
                     + " is the source or another event log, and Skewscope never changes one. Choose another path."};
    return std::nullopt;
}

} // namespace skewscope
