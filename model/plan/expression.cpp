#include "model/plan/expression.h"

#include "model/text/ascii.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <string>

namespace skewscope {
namespace {

constexpr auto npos = std::string_view::npos;

int nestingChange(char character)
{
    if (character == '(' || character == '[')
        return 1;
    return character == ')' || character == ']' ? -1 : 0;
}

std::string_view trimmed(std::string_view text)
{
    const std::size_t first = text.find_first_not_of(' ');
    return first == npos ? std::string_view() : text.substr(first, text.find_last_not_of(' ') - first + 1);
}

/// The length of the "#12L" at the start of a text, or 0.
std::size_t idLength(std::string_view text)
{
    const std::size_t digits = text.starts_with('#') ? ascii::countWhile(text.substr(1), ascii::isDigit) : 0;
    return digits == 0 ? 0 : 1 + digits + (text.substr(1 + digits).starts_with('L') ? 1 : 0);
}

/// The argument, where the whole expression is one call of this function.
std::string_view argumentOf(std::string_view expression, std::string_view opening)
{
    const std::string_view argument = expression.starts_with(opening) ? enclosedBy(expression, opening) : "";
    return opening.size() + argument.size() + 1 == expression.size() ? argument : "";
}

} // namespace

Expressions splitList(std::string_view list)
{
    Expressions parts;
    int depth = 0;
    std::size_t start = 0;
    for (std::size_t i = 0; i <= list.size(); ++i) {
        if (i < list.size() && (list[i] != ',' || depth > 0)) {
            depth = std::max(0, depth + nestingChange(list[i]));
            continue;
        }
        if (const std::string_view part = trimmed(list.substr(start, i - start)); !part.empty())
            parts.push_back(part);
        start = i + 1;
    }
    return parts;
}

std::string_view enclosedBy(std::string_view text, std::string_view opening)
{
    const std::size_t found = text.find(opening);
    if (found == npos)
        return {};
    const std::string_view rest = text.substr(found + opening.size());
    int depth = 1;
    for (std::size_t i = 0; i < rest.size(); ++i) {
        depth += nestingChange(rest[i]);
        if (depth == 0)
            return rest.substr(0, i);
    }
    return rest;
}

bool isAttribute(std::string_view expression)
{
    const std::size_t hash = expression.find('#');
    return hash != npos && hash > 0 && hash + idLength(expression.substr(hash)) == expression.size()
        && expression.front() != '(';
}

Aliased splitAlias(std::string_view text)
{
    // Spark's own aliases quote the expression, so a later " AS " can be part of the name.
    constexpr std::string_view keyword = " AS ";
    int depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        depth += nestingChange(text[i]);
        if (depth <= 0 && text.substr(i).starts_with(keyword))
            return {text.substr(0, i), text.substr(i + keyword.size())};
    }
    return {text, text};
}

std::string_view sortDirectionOf(std::string_view key)
{
    std::string_view rest = key;
    for (const std::string_view suffix : {" NULLS FIRST", " NULLS LAST", " ASC", " DESC"}) {
        if (rest.ends_with(suffix))
            rest.remove_suffix(suffix.size());
    }
    return key.substr(rest.size());
}

std::string_view bareKey(std::string_view key)
{
    key.remove_suffix(sortDirectionOf(key).size());
    for (const std::string_view wrapper : {"knownfloatingpointnormalized(", "normalizenanandzero("}) {
        if (const std::string_view argument = argumentOf(key, wrapper); !argument.empty())
            key = argument;
    }
    return key;
}

Cast splitCast(std::string_view expression)
{
    constexpr std::string_view keyword = " as ";
    for (const std::string_view opening : {"cast(", "ansi_cast("}) {
        const std::string_view argument = argumentOf(expression, opening);
        if (const std::size_t found = argument.rfind(keyword); found != npos)
            return {argument.substr(0, found), argument.substr(found + keyword.size())};
    }
    return {expression, {}};
}

Expressions nullSafeKeys(const Expressions& keys)
{
    Expressions written;
    for (std::size_t i = 1; i < keys.size(); i += 2) {
        if (keys[i - 1].starts_with("coalesce(") && keys[i].starts_with("isnull("))
            written.push_back(enclosedBy(keys[i], "isnull("));
    }
    return 2 * written.size() == keys.size() ? written : Expressions();
}

bool keysWithin(const Expressions& keys, const Expressions& others)
{
    return !keys.empty() && std::ranges::all_of(keys, [&](std::string_view key) {
        return std::ranges::find(others, bareKey(key), bareKey) != others.end();
    });
}

QStringList columnsOf(const Expressions& expressions)
{
    QStringList columns;
    for (const std::string_view expression : expressions) {
        const std::string_view operand = splitCast(expression).operand;
        if (isAttribute(operand)) {
            columns += readable(operand);
            continue;
        }
        std::size_t start = 0;
        for (std::size_t at = 0; at < expression.size(); ++at) {
            if (at > start && idLength(expression.substr(at)) > 0)
                columns += toQString(expression.substr(start, at - start));
            if (contains("(, #", expression.substr(at, 1)))
                start = at + 1;
        }
    }
    columns.removeDuplicates();
    return columns;
}

InList longestInList(std::string_view condition)
{
    InList longest;
    for (std::size_t at = condition.find(" IN"); at != npos; at = condition.find(" IN", at + 1)) {
        const std::string_view rest = condition.substr(at);
        if (!rest.starts_with(" IN (") && !rest.starts_with(" INSET "))
            continue;
        std::string_view values = rest.substr(0, rest.find(" IN", 1));
        values = values.substr(0, values.find(')'));
        int length = static_cast<int>(std::ranges::count(values, ',')) + 1;
        // Some versions cut the list short: "1, 2, ... 975 more fields".
        if (const std::size_t cut = values.rfind("... "); cut != npos && values.ends_with(" more fields")) {
            int more = 0;
            std::from_chars(values.data() + cut + 4, values.data() + values.size(), more);
            length += std::clamp(more, 1, std::numeric_limits<int>::max() - length) - 1;
        }
        if (length > longest.length) {
            const std::size_t start = at == 0 ? 0 : condition.find_last_of(" (", at - 1) + 1;
            longest = {condition.substr(start, at - start), length};
        }
    }
    return longest;
}

bool holdsComputedNumber(std::string_view expression)
{
    const auto precedes = [&](std::string_view mark, auto isWanted) {
        for (std::size_t at = expression.find(mark); at != std::string_view::npos; at = expression.find(mark, at + 1)) {
            const std::string_view rest = expression.substr(at + mark.size());
            const std::size_t length = ascii::countWhile(rest, ascii::isDigit);
            if (isWanted(rest.substr(0, length)) && !rest.substr(length).starts_with('#'))
                return true;
        }
        return false;
    };
    // A value such as 0.30000000000000004 is only a round number that was multiplied.
    const auto isComputed = [](std::string_view decimals) {
        constexpr std::size_t fewestDecimals = 7;
        return decimals.size() >= fewestDecimals && !contains(decimals, "0000000") && !contains(decimals, "9999999");
    };
    return precedes(".", isComputed) || precedes("fraction_", [](std::string_view digits) { return !digits.empty(); });
}

QString readable(std::string_view expression)
{
    std::string text;
    text.reserve(expression.size());
    while (!expression.empty()) {
        std::size_t length = idLength(expression);
        if (length == 0)
            text += expression.front();
        else if (const std::string_view rest = expression.substr(length);
                 rest.starts_with("-T") && contains(rest.substr(0, 24), "ms"))
            length += rest.find("ms") + 2; // the delay of a watermark: "time#3-T10000ms"
        expression.remove_prefix(std::max<std::size_t>(1, length));
    }
    return QString::fromStdString(text);
}

} // namespace skewscope
