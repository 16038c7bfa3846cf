#pragma once

#include "model/core/result.h"

#include <QByteArrayView>

#include <optional>
#include <vector>

namespace skewscope {

/// Writes the file whole or not at all: on an error, an existing file stays as it was.
[[nodiscard]] std::optional<Error> writeFile(const QString& path, QByteArrayView bytes);

struct OutputFile {
    QString path;
    QByteArray bytes;
};

/// Likewise for files that belong together: none is replaced until all are on the disk.
[[nodiscard]] std::optional<Error> writeFiles(const std::vector<OutputFile>& files);

/// An error where writing to the path would change the source itself, or any event log.
[[nodiscard]] std::optional<Error> refuseToOverwrite(const QString& path, const QString& source);

} // namespace skewscope
