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
        if (!file.open(QIODevice::WriteOnly))
            return errorOf(file);
        // A write that fills the disk is only short. The next one tells why.
        for (QByteArrayView rest = bytes; !rest.isEmpty();) {
            const qint64 written = file.write(rest.data(), rest.size());
            if (written <= 0)
                return errorOf(file);
            rest = rest.sliced(written);
        }
        // Qt 6.4's commit() overlooks a failure of its own flush, which is where a full disk shows.
        if (!file.flush())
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
    if (target.isFile()
        && (target == QFileInfo(source) || target.fileName().startsWith("appstatus_") || isEventLogFile(path)))
        return Error{QDir::toNativeSeparators(path)
                     + " is the source or another event log, and Skewscope never changes one. Choose another path."};
    return std::nullopt;
}

} // namespace skewscope
