#include "model/redaction/aliastable.h"

#include "model/redaction/vocabulary.h"

namespace skewscope {
namespace {

/// "a" to "z", then "aa".
std::string letters(std::size_t position)
{
    constexpr std::size_t alphabet = 26;
    std::string text;
    for (++position; position > 0; position = (position - 1) / alphabet)
        text.insert(text.begin(), static_cast<char>('a' + (position - 1) % alphabet));
    return text;
}

/// A lone digit after a letter is part of a name: t1 and t2 are two tables.
std::string withoutNumbers(std::string_view word)
{
    std::string stem;
    while (!word.empty()) {
        const std::size_t digits = ascii::countWhile(word, ascii::isDigit);
        if (digits == 0 || (digits == 1 && !stem.empty() && ascii::isLetter(stem.back())))
            stem += word.front();
        word.remove_prefix(std::max<std::size_t>(digits, 1));
    }
    return stem;
}

} // namespace

const std::string* AliasTable::findIdentity(std::string_view word) const
{
    const auto found = m_aliases.find(word);
    return found == m_aliases.end() || found->second.kind > AliasKind::Table ? nullptr : &found->second.text;
}

const std::string& AliasTable::aliasOf(std::string_view word, AliasKind kind)
{
    if (const auto found = m_aliases.find(word); found != m_aliases.end())
        return found->second.text;
    constexpr std::array nouns{"host", "user", "table", "application", "path", "value", "fraction", "name"};
    constexpr std::size_t largeTable = 20'000;
    if (m_sharesWhenLarge && m_aliases.size() >= largeTable
        && (kind == AliasKind::Value || std::ranges::any_of(word, ascii::isDigit)))
        return m_sharedAlias.assign(nouns.at(static_cast<std::size_t>(kind))).append("_0");
    const bool isOnlyNumbered = kind == AliasKind::Host || kind == AliasKind::User || kind == AliasKind::Fraction;
    const std::string stem = isOnlyNumbered ? std::string() : withoutNumbers(word);
    auto& families = m_families.at(static_cast<std::size_t>(kind));
    Family& family = families[stem];
    if (family.prefix.empty()) {
        family.prefix = nouns.at(static_cast<std::size_t>(kind));
        if (!stem.empty())
            family.prefix += '_' + letters(families.size() - 1 - families.count(std::string_view()));
    }
    const std::string number = stem == word ? std::string() : '_' + std::to_string(++family.numbered);
    return m_aliases.emplace(word, Alias{family.prefix + number, kind}).first->second.text;
}

std::string AliasTable::aliasOfParts(std::string_view word, AliasKind kind)
{
    if (const std::string* alias = findIdentity(word))
        return *alias;
    // "default.data" is a table, but "job.py" is a file.
    const std::string_view name = kind == AliasKind::Value ? word : withoutExtensions(word);
    std::string alias;
    for (const std::string_view part : splitAtDots(name))
        alias += (alias.empty() ? "" : ".") + aliasOf(part, kind);
    return alias.append(word.substr(name.size()));
}

std::string AliasTable::aliasOfId(std::string_view digits)
{
    constexpr std::size_t firstId = 90'000'001;
    return std::to_string(m_ids.try_emplace(std::string(digits), firstId + m_ids.size()).first->second);
}

std::string AliasTable::aliasInPath(const Word& word)
{
    const bool isPortOrLine = word.gap == ":" && word.couldBePort();
    if (isPortOrLine || (word.rest.starts_with(":/") && isListed(WordList::Prose, word.text)))
        return {};
    if (word.rest.starts_with('@'))
        return aliasOf(word.text, AliasKind::User);
    if (word.gap == "://" || word.gap.ends_with('@') || word.isAddress())
        return aliasOf(word.text, AliasKind::Host);

    // That a file is one part of a table, and how it is compressed, matter to the diagnosis.
    constexpr std::string_view partPrefix = "part-";
    const std::string_view name = withoutExtensions(word.text);
    return std::string(name.starts_with(partPrefix) ? partPrefix : "")
        .append(aliasOf(name, AliasKind::Path))
        .append(word.text.substr(name.size()));
}

} // namespace skewscope
