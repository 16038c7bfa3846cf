#include "model/core/outputfile.h"

#include "model/eventlog/eventlog.h"

#include <QDir>
#include <QSaveFile>

#include <list>

namespace skewscope {

std::optional<Error> writeFiles(const std::vector<OutputFile>& files)
{
    const auto errorOf = [](const QSaveFile& file) {
        return Error{"Cannot write " + QDir::toNativeSeparators(file.fileName()) + ": " + file.errorString() + '.'};
    };
    std::list<QSaveFile> pending;
    for (const auto& [path, bytes] : files) {
        QSaveFile& file = pending.emplace_back(path);
        // Qt 6.4's commit() overlooks a failure of its own flush, which is where a full disk shows.
        if (!file.open(QIODevice::WriteOnly) || file.write(bytes) != bytes.size() || !file.flush())
            return errorOf(file);
    }
    for (QSaveFile& file : pending) {
        if (!file.commit())
            return errorOf(file);
    }
    return std::nullopt;
}

std::optional<Error> writeFile(const QString& path, QByteArrayView bytes)
{
    return writeFiles({{path, QByteArray::fromRawData(bytes.data(), bytes.size())}});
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
