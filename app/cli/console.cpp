#include "app/cli/console.h"

#include "model/core/format.h"
#include "model/core/outputfile.h"

#include <cstdio>
#include <unistd.h>

namespace skewscope {

QString withoutControls(QString text)
{
    for (QChar& c : text) {
        if (c.category() == QChar::Other_Control && c != '\n' && c != '\t')
            c = QChar::ReplacementCharacter;
    }
    return text;
}

void warn(const QString& message)
{
    std::fprintf(stderr, "skewscope: %s\n", qUtf8Printable(withoutControls(message)));
}

ExitStatus refuse(const Error& error)
{
    warn(error.message);
    return Refused;
}

std::optional<Error> writeOutput(const QString& path, const QByteArray& bytes)
{
    if (!path.isEmpty())
        return writeFile(path, bytes);
    const auto size = static_cast<std::size_t>(bytes.size());
    if (std::fwrite(bytes.constData(), 1, size, stdout) != size || std::fflush(stdout) != 0)
        return Error{"Cannot write to standard output: " + qt_error_string() + '.'};
    return std::nullopt;
}

ProgressLine::~ProgressLine()
{
    if (m_isShown)
        std::fputs("\r\x1b[K", stderr);
}

void ProgressLine::show(std::int64_t done, std::int64_t total)
{
    if (isatty(STDERR_FILENO) == 0)
        return;
    m_isShown = true;
    const QString amount =
        total > 0 ? formatPercent(static_cast<double>(done) / static_cast<double>(total)) : formatBytes(done);
    std::fprintf(stderr, "\rLoading: %s\x1b[K", qUtf8Printable(amount));
}

} // namespace skewscope
