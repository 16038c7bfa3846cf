#include "model/redaction/plantext.h"

#include "model/plan/expression.h"
#include "model/redaction/vocabulary.h"

#include <vector>

namespace skewscope {
namespace {

constexpr auto npos = std::string_view::npos;

bool startsWithId(std::string_view text)
{
    return text.size() > 1 && text[0] == '#' && ascii::isDigit(text[1]);
}

std::string lowerCase(std::string_view word)
{
    std::string lower(word);
    std::ranges::transform(lower, lower.begin(), ascii::toLower);
    return lower;
}

std::string columnKey(std::string_view name, std::string_view id)
{
    return lowerCase(name).append("#").append(id.substr(0, ascii::countWhile(id, ascii::isDigit)));
}

/// Whether a column's id occurs before the next closing bracket. True also where that bracket is far away.
bool hasIdInBracket(std::string_view rest)
{
    constexpr std::size_t longestLook = 200;
    const std::size_t end = rest.substr(0, longestLook).find_first_of("#)");
    return end == npos || rest[end] == '#';
}

/// Where in an operator's description the latest word stands.
struct PlanPlace {
    struct Bracket {
        std::string_view call; ///< the word that it follows directly
        bool isList = false;   ///< of the operator itself, as opposed to an array among its literals
        int commas = 0;
    };

    void moveTo(const Word& word)
    {
        for (std::size_t i = 0; i < word.gap.size(); ++i) {
            const char c = word.gap[i];
            if (c == '(' || c == '[') {
                const bool isList = c == '[' && (brackets.empty() || word.gap.starts_with("=["));
                brackets.push_back({i == 0 ? word.previous : std::string_view(), isList});
            } else if ((c == ')' || c == ']') && !brackets.empty()) {
                brackets.pop_back();
            } else if (c == ',' && !brackets.empty()) {
                ++brackets.back().commas;
            }
        }
        isInSchema = isInSchema || (word.text == "struct" && word.rest.starts_with('<'));
        isAmongValues = isAmongValues || word.text == "INSET" || word.text == "LIKE" || word.text == "THEN";
    }

    Bracket innermost() const { return brackets.empty() ? Bracket() : brackets.back(); }

    bool isField(const Word& word) const
    {
        return isInSchema && word.rest.starts_with(':') && (word.gap.ends_with('<') || word.gap.ends_with(','));
    }

    /// For a word that an id follows.
    bool provesColumn(const Word& word) const
    {
        const std::string_view after = word.rest.substr(1 + ascii::countWhile(word.rest.substr(1), isWordByte));
        const bool endsItem = after.starts_with(',') || after.starts_with(']') || after.starts_with(" ASC ")
            || after.starts_with(" DESC ");
        const bool isListItem = innermost().isList && endsItem && !isAmongValues && !word.gap.ends_with('=');
        // Spark folds an expression of literals alone, so an expression's only operand with an id is a column.
        const bool isOnlyOperand = word.gap.ends_with('(') && word.previous != "IN" && !hasIdInBracket(after);
        const bool isTested = after.starts_with(" IN ") || after.starts_with(" INSET ") || after.starts_with(" LIKE ");
        return word.previous == "AS" || isListItem || isOnlyOperand || isTested
            || innermost().call.ends_with("artitioning");
    }

    /// pivotfirst(country#1, sum(x)#2, Canada, China, 0, 0)
    bool isAmongPivotValues() const { return innermost().call.ends_with("pivotfirst") && innermost().commas >= 2; }

    std::vector<Bracket> brackets;
    bool isInSchema = false;
    bool isAmongValues = false; ///< literals can follow outside any bracket
};

/// Decides on the words of one text, in order.
class PlanRedactor {
public:
    PlanRedactor(const ColumnNames& columns, AliasTable& aliases)
        : m_columns(columns)
        , m_aliases(aliases)
    {
    }

    std::string operator()(const Word& word)
    {
        m_place.moveTo(word);
        const bool isOperator =
            word.previous.empty() && word.gap.empty() && !word.isInPath && word.text.find_first_of(".-_") == npos;
        if (isOperator)
            m_operator = word.text;

        if (word.isInPath || word.rest.starts_with(":/"))
            return m_aliases.aliasInPath(word);
        if (word.isAddress())
            return m_aliases.aliasOf(word.text, AliasKind::Host);
        if (word.gap.ends_with('#') && !word.gap.ends_with(" #") && ascii::isDigit(word.text.front()))
            return id(word);
        if (isOperator)
            return {};
        const bool isName = m_place.isField(word) || startsWithId(word.rest);
        if (!isName && holdsComputedNumber(word.text))
            return m_aliases.aliasOf(word.text, AliasKind::Fraction);
        if (word.isNumber() && !isName)
            return isStructure(word) ? std::string() : m_aliases.aliasOf(word.text, AliasKind::Value);
        const bool stays =
            isName ? isColumn(word) : isSyntax(word) || (isColumn(word) && !m_aliases.findIdentity(word.text));
        return stays && !comesFromPivot(word) ? std::string() : m_aliases.aliasOfParts(word.text, AliasKind::Value);
    }

private:
    /// What may be a literal's number still reads as an id afterwards, so a real column can still be traced.
    std::string id(const Word& word)
    {
        const bool isOfExpression = word.gap.ends_with(")#") || word.gap.ends_with("`#") || word.gap == "=#";
        if (isOfExpression || m_columns.withIds.contains(columnKey(word.previous, word.text)))
            return {};
        const std::string_view number = word.text.substr(0, word.text.find('.'));
        const std::string_view fields = word.text.substr(number.size());
        return m_aliases.aliasOfId(number) + (number.ends_with('L') ? "L" : "")
            + (fields.empty() ? "" : '.' + m_aliases.aliasOfParts(fields.substr(1), AliasKind::Value));
    }

    bool isColumn(const Word& word) const
    {
        const bool isSparksOwn = startsWithId(word.rest)
            && (isListed(WordList::Plan, word.text)
                || (ascii::isLower(word.text.front()) && isListed(WordList::Prose, word.text)));
        return word.text.find('.') == npos && (isSparksOwn || m_columns.names.contains(lowerCase(word.text)));
    }

    /// With several aggregates, a pivot's columns are called "Canada_total" or "Canada_sum(x)".
    bool comesFromPivot(const Word& word) const
    {
        if (m_columns.pivotValues.empty())
            return false;
        for (std::size_t end = word.text.find('_'); end != npos; end = word.text.find('_', end + 1)) {
            if (m_columns.pivotValues.contains(word.text.substr(0, end)))
                return true;
        }
        return !word.rest.starts_with('(') && m_columns.pivotValues.contains(word.text);
    }

    /// Whether a number belongs to the plan rather than to the data.
    bool isStructure(const Word& word) const
    {
        const std::string_view call = m_place.innermost().call;
        if (word.text == "0" || word.text == "1" || (word.gap == "=" && isListed(WordList::Plan, word.previous))
            || word.next() == "more" || word.next() == "paths")
            return true;
        if (m_operator == "Range" || m_operator == "WholeStageCodegen"
            || (m_place.brackets.empty() && !m_place.isAmongValues))
            return true;
        return call.ends_with("artitioning") || call == "decimal" || call == "DecimalType" || call == "varchar"
            || call == "char" || call == "input";
    }

    bool isSyntax(const Word& word) const
    {
        const bool isOutputMode = m_operator.ends_with("StateStoreSave") && word.text == "Complete";
        if (isListed(WordList::Plan, word.text) || isPublicClass(word.text) || isOutputMode)
            return true;
        const bool isCall = word.rest.starts_with('(') && word.text.find('.') == npos;
        // In "(name#1 = acme(uk))" the brackets are part of a string.
        const bool mayBeLiteral = isCall && (word.gap.ends_with("= ") || word.previous == "IN")
            && !word.rest.starts_with("()") && !hasIdInBracket(word.rest);
        if (isCall && !mayBeLiteral && ascii::isLower(word.text.front()))
            return true;
        const bool isLabel = word.rest.starts_with(": ") || word.rest.starts_with('=') || word.rest.starts_with('[');
        const bool isCommand = word.previous == "Execute" && word.previous.data() == m_operator.data();
        const bool isInnerOperator = word.gap == "], " && m_place.brackets.empty() && ascii::isUpper(word.text.front());
        return isCommand
            || ((isCall || isLabel || isInnerOperator) && !m_aliases.findIdentity(word.text)
                && isCommonWord(word.text));
    }

    const ColumnNames& m_columns;
    AliasTable& m_aliases;
    std::string_view m_operator;
    PlanPlace m_place;
};

} // namespace

void collectColumns(std::string_view text, ColumnNames& columns)
{
    const bool isAggregate = contains(text, "Aggregate");
    PlanPlace place;
    // For the aggregates that pivotfirst cannot do, Spark writes "if ((country#1 <=> Canada)) x#2 else null".
    bool isComparedValue = false;
    // Spark cuts a long list of values short, but names each one that is used: "__pivot_sum(x)#4[30] AS Peru#9".
    const bool readsPivot = contains(text, "__pivot_");
    bool isPivotName = false;
    rewriteWords(text, [&](const Word& word) {
        place.moveTo(word);
        const bool hasId = startsWithId(word.rest);
        isComparedValue = contains(word.gap, "<=>") || (isComparedValue && !contains(word.gap, ")"));
        const bool isValue = isPivotName || place.isAmongPivotValues() || (isComparedValue && !hasId && isAggregate);
        if (isValue && word.gap != "#" && word.text != "0" && word.text != "1" && !isListed(WordList::Plan, word.text))
            columns.pivotValues.emplace(word.text);
        else if (place.isField(word) || (hasId && place.provesColumn(word)))
            columns.names.insert(lowerCase(word.text));
        if (hasId && !isValue && place.provesColumn(word))
            columns.withIds.insert(columnKey(word.text, word.rest.substr(1)));
        isPivotName = (readsPivot && word.text == "AS" && word.gap == "] ")
            || (isPivotName && !hasId && !word.rest.starts_with('('));
        return std::string();
    });
}

QByteArray redactPlanText(std::string_view text, const ColumnNames& columns, AliasTable& aliases)
{
    return rewriteWords(text, PlanRedactor(columns, aliases));
}

} // namespace skewscope
