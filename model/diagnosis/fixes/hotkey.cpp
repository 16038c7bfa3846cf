#include "model/diagnosis/fixes/hotkey.h"

#include "model/diagnosis/fixes/sqltext.h"

#include <QRegularExpression>

namespace skewscope {
namespace {

constexpr int defaultSaltCount = 10;
constexpr int maxSaltColumns = 6;
constexpr int confirmedKeyCount = 20;

QString eachKey(const FixInput& input, const QString& test, const QString& separator)
{
    return sql::terms(input.keys).join(test + separator) + test;
}

/// Spark's planner makes columns such as _w0 and _groupingexpression, which the user's DataFrame lacks.
bool isInternal(const QString& column)
{
    static const QRegularExpression internal(R"(^_(?!c\d+$))");
    return internal.match(column).hasMatch();
}

} // namespace

HotKey::HotKey(const FixRequest& request)
    : m_input(request.shuffleOperator == ShuffleOperator::Join && request.hotSide == JoinSide::Right ? request.right
                                                                                                     : request.left)
    , m_saltCount(request.saltCount > 1 ? request.saltCount : defaultSaltCount)
{
    if (request.hotKey.size() == m_input.keys.size())
        std::ranges::transform(request.hotKey, std::back_inserter(m_values), sql::value);
}

QString HotKey::spelling() const
{
    return m_values.size() == 1 ? m_values.front() : u'(' + m_values.join(", ") + u')';
}

QString HotKey::equals(const FixInput& input) const
{
    QStringList tests = sql::terms(input.keys);
    for (qsizetype i = 0; i < tests.size(); ++i)
        tests[i] += m_values[i] == u"NULL" ? " IS NULL" : " <=> " + m_values[i];
    return tests.join(" AND ");
}

QString HotKey::setApart() const
{
    return isNull() ? eachKey(m_input, " IS NULL", " OR ") : equals(m_input);
}

QString HotKey::kept() const
{
    return isNull() ? eachKey(m_input, " IS NOT NULL", " AND ") : "NOT (" + equals(m_input) + u')';
}

QString HotKey::rowHash() const
{
    QStringList columns = m_input.otherColumns;
    columns.removeIf(
        [this](const QString& column) { return isInternal(column) || m_input.mapColumns.contains(column); });
    columns = columns.mid(0, maxSaltColumns);
    std::ranges::transform(columns, columns.begin(), sql::name);
    return "hash(" + (columns.isEmpty() ? "*" : columns.join(", ")) + u')';
}

QString HotKey::salt() const
{
    const QString spread = "pmod(" + rowHash() + ", " + QString::number(m_saltCount) + u')';
    return isKnown() ? "IF(" + equals(m_input) + ", " + spread + ", 0)" : spread;
}

QString HotKey::everySalt(const FixInput& other) const
{
    const QString last = QString::number(m_saltCount - 1);
    return "explode(sequence(0, " + (isKnown() ? "IF(" + equals(other) + ", " + last + ", 0)" : last) + "))";
}

QString HotKey::saltAdvice() const
{
    return isKnown() ? "Only the key " + spelling() + " is salted, so confirm first that it is the hot one."
                     : "The log does not tell the key, so every key is salted.";
}

QString confirmQuery(const FixInput& input)
{
    const QString keys = sql::terms(input.keys).join(", ");
    const QString& table = input.table.isEmpty() ? input.keyTable : input.table;
    return QString("SELECT %1, count(*) AS row_count\nFROM %2\nGROUP BY %1\nORDER BY row_count DESC LIMIT %3")
        .arg(keys, table.isEmpty() ? "df" : sql::path(table), QString::number(confirmedKeyCount));
}

} // namespace skewscope
