#pragma once

#include <QByteArray>
#include <QString>

namespace skewscope {

/// RFC 4180, in UTF-8 with the byte order mark that Excel needs. A spreadsheet takes no cell for a formula.
class CsvWriter {
public:
    /// Always quoted; after an apostrophe where it would otherwise be evaluated.
    void text(const QString& text);
    /// An empty cell where it is unknown.
    void number(std::int64_t number);
    void endRow();

    const QByteArray& bytes() const { return m_bytes; }

private:
    void separate();

    QByteArray m_bytes = "\xEF\xBB\xBF";
    bool m_isRowStarted = false;
};

} // namespace skewscope
