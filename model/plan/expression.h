#pragma once

#include <QStringList>

#include <string_view>
#include <vector>

// Spark prints a plan's expressions for people: literals have no quotes, and long lists are cut short. So these
// functions accept any text, and take linear time.
namespace skewscope {

using Expressions = std::vector<std::string_view>;

inline bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

inline QString toQString(std::string_view text)
{
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// Splits at the commas outside any bracket, and trims the parts.
Expressions splitList(std::string_view list);

/// What the bracket encloses that is the last character of `opening`, such as "keys=[". Empty where that is absent.
std::string_view enclosedBy(std::string_view text, std::string_view opening);

/// Whether it is a plain column, such as "user_id#12L".
bool isAttribute(std::string_view expression);

/// For "EXPRESSION AS name#1". Without an alias both are the whole text.
struct Aliased {
    std::string_view expression;
    std::string_view attribute;
};
Aliased splitAlias(std::string_view text);

/// " DESC NULLS LAST", or nothing.
std::string_view sortDirectionOf(std::string_view key);

/// Without the calls that Spark wraps around a floating-point key, and without a sort order.
std::string_view bareKey(std::string_view key);

/// The operand and the type's name of "cast(x#1 as bigint)". The type is empty for any other expression.
struct Cast {
    std::string_view operand;
    std::string_view type;
};
Cast splitCast(std::string_view expression);

/// A join with <=> compares coalesce(key, 0) and isnull(key). Gives the keys as written where all are so, else none.
Expressions nullSafeKeys(const Expressions& keys);

/// Whether all of the first keys are among the second.
bool keysWithin(const Expressions& keys, const Expressions& others);

/// The names of the columns that expressions read, each once. Of a name with spaces, only a whole key is found.
QStringList columnsOf(const Expressions& expressions);

/// The longest "x IN (…)" or "x INSET …" in a condition. The length is 0 where there is none.
struct InList {
    std::string_view operand;
    int length = 0;
};
InList longestInList(std::string_view condition);

/// The weights and centres of an iterative algorithm show in its plans as numbers of many decimals. Their aliases in a
/// redacted plan, such as fraction_1, count too.
bool holdsComputedNumber(std::string_view expression);

/// Without #ids.
QString readable(std::string_view expression);

} // namespace skewscope
