#include "model/redaction/prose.h"

#include "model/redaction/vocabulary.h"

namespace skewscope {
namespace {

/// "spark.executor.memoryOverhead"
bool isSparkKey(std::string_view word)
{
    if (!word.starts_with("spark."))
        return false;
    std::string hyphenated(word);
    std::ranges::replace(hyphenated, '.', '-');
    return isCommonWord(hyphenated);
}

bool isException(std::string_view word)
{
    return word.ends_with("Exception") || word.ends_with("Error");
}

bool isMailbox(const Word& word)
{
    return word.rest.size() > 1 && word.rest[0] == '@' && isWordByte(word.rest[1]);
}

/// Nobody names a setting of their own like this, and the diagnosis looks for misspelt keys here.
bool isAboutAqe(std::string_view key)
{
    return key.starts_with("spark.sql.adaptive.") || key.starts_with("spark.adaptive.");
}

/// False also for the keys that end in a name of the user's choice, such as a variable's or a label's.
bool isDefinedBySpark(std::string_view key)
{
    const auto takesAnyName = [](std::string_view part) {
        return part.ends_with("Env") || part.starts_with("secret") || part == "label" || part == "annotation"
            || part == "selector" || part == "volumes";
    };
    static constexpr std::array areas{"blacklist",  "broadcast", "buffer",           "cleaner",    "cores",
                                      "databricks", "dataproc",  "default",          "driver",     "dynamicAllocation",
                                      "emr",        "eventLog",  "excludeOnFailure", "executor",   "files",
                                      "hadoop",     "io",        "kryoserializer",   "kubernetes", "locality",
                                      "master",     "memory",    "network",          "python",     "rapids",
                                      "reducer",    "rpc",       "scheduler",        "shuffle",    "speculation",
                                      "sql",        "stage",     "storage",          "streaming",  "task",
                                      "ui",         "yarn"};
    const std::vector<std::string_view> parts = splitAtDots(key);
    return isAboutAqe(key)
        || (parts.size() > 1 && parts[0] == "spark" && std::ranges::count(areas, parts[1]) > 0
            && std::ranges::none_of(parts, takesAnyName) && hasOnlySparksWords(key));
}

/// A private class, whose name can say as much as its package. That it is an exception stays.
std::string aliasOfClass(std::string_view word, AliasTable& aliases)
{
    const std::size_t dot = word.rfind('.');
    const std::string_view name = word.substr(dot + 1);
    std::string alias =
        dot == std::string_view::npos ? "" : aliases.aliasOf(word.substr(0, dot), AliasKind::Name) + '.';
    if (isCommonWord(name))
        return alias.append(name);
    return alias + aliases.aliasOf(name, AliasKind::Name) + (isException(name) ? "_Exception" : "");
}

/// Too long for a count in a text: an account, an order or a telephone.
bool isLongNumber(const Word& word)
{
    constexpr std::size_t fewestDigits = 9;
    return word.text.size() >= fewestDigits && std::ranges::all_of(word.text, ascii::isDigit);
}

/// A quotation opens before a word, so the apostrophe of "can't" opens none. It ends with its line at the latest.
void followQuotes(const Word& word, char& quote)
{
    for (std::size_t i = 0; i < word.gap.size(); ++i) {
        const char c = word.gap[i];
        const bool isApostrophe = c == '\'' && word.gap.size() == 1 && !word.previous.empty();
        if (c == '\n' || (c == quote && !isApostrophe))
            quote = 0;
        else if (quote == 0 && (c == '"' || c == '`' || (c == '\'' && (i > 0 || word.previous.empty()))))
            quote = c;
    }
}

/// Decides on the words of one text, in order.
class ProseRedactor {
public:
    ProseRedactor(AliasTable& aliases, Kept kept)
        : m_aliases(aliases)
        , m_kept(kept)
    {
    }

    std::string operator()(const Word& word)
    {
        followQuotes(word, m_quote);
        // "Foo.bar(Foo.scala:12)" or "Foo@5fc7852b"
        const bool belongsToClass = m_wasPublicClass
            && ((word.gap == "(" && word.text != withoutExtensions(word.text))
                || (word.gap == "@" && word.text.find_first_not_of("0123456789abcdef") == std::string_view::npos));
        m_wasPublicClass = isPublicClass(word.text) && !m_aliases.findIdentity(word.text);
        if (m_wasPublicClass || belongsToClass)
            return {};
        if (word.isInPath || word.rest.starts_with(":/"))
            return m_aliases.aliasInPath(word);
        if (word.isAddress() || word.gap == "@")
            return m_aliases.aliasOf(word.text, AliasKind::Host);
        if (isMailbox(word))
            return m_aliases.aliasOf(word.text, AliasKind::User);
        if (word.isNumber())
            return countsSomething(word) ? std::string() : m_aliases.aliasOf(word.text, AliasKind::Value);
        if (m_quote != 0)
            return m_aliases.aliasOfParts(word.text, AliasKind::Value);
        return plainWord(word);
    }

private:
    bool countsSomething(const Word& word) const
    {
        if (m_kept == Kept::NoNumbers)
            return false;
        if (m_kept == Kept::Quantities)
            return !isLongNumber(word) || (word.previous.empty() && word.rest.empty());
        if (m_quote != 0 || (isLongNumber(word) && !isListed(WordList::Units, word.next())))
            return false;
        const bool isLineOrPort =
            word.couldBePort() && (word.gap == ">:" || (word.gap == ":" && !isListed(WordList::Prose, word.previous)));
        const bool isCompared = word.gap.find_first_of("=<>") != std::string_view::npos;
        return isLineOrPort || !ascii::isDigit(word.text.back()) || isListed(WordList::Units, word.next())
            || (!isCompared && (word.text.size() == 1 || isListed(WordList::Counters, word.previous)));
    }

    std::string plainWord(const Word& word)
    {
        // A table may be called "output" or a user "spark". Among Spark's own words that gives nothing away.
        if (word.text.size() == 1 || isListed(WordList::Prose, word.text) || isListed(WordList::Units, word.text))
            return {};
        if (const std::string* alias = m_aliases.findIdentity(word.text))
            return *alias;
        const std::string_view name = withoutExtensions(word.text);
        if (name == word.text && word.rest.size() > 1 && word.rest[0] == ':' && ascii::isDigit(word.rest[1]))
            return m_aliases.aliasOf(word.text, AliasKind::Host);
        if ((isCommonWord(name) && !m_aliases.findIdentity(name)) || isSparkKey(word.text))
            return {};
        return isException(word.text) ? aliasOfClass(word.text, m_aliases)
                                      : m_aliases.aliasOfParts(word.text, AliasKind::Name);
    }

    AliasTable& m_aliases;
    Kept m_kept;
    bool m_wasPublicClass = false;
    char m_quote = 0;
};

/// Replaces the longest known words that start and end at a dot, hyphen or underscore, or at an end of the word.
std::string withKnownPartsReplaced(std::string_view word, const AliasTable& aliases)
{
    constexpr std::string_view separators = ".-_";
    constexpr std::size_t longestKnownWord = 253;
    std::string result;
    while (!word.empty()) {
        const std::string* alias = nullptr;
        std::string_view part = word.substr(0, longestKnownWord);
        for (std::size_t end = part.size(); end != std::string_view::npos && !alias;
             end = part.find_last_of(separators)) {
            part = part.substr(0, end);
            if (!isListed(WordList::Prose, part) && !std::ranges::all_of(part, ascii::isDigit))
                alias = aliases.findIdentity(part);
        }
        result.append(alias ? std::string_view(*alias) : part).append(word.substr(part.size(), 1));
        word.remove_prefix(std::min(word.size(), part.size() + 1));
    }
    return result;
}

std::string knownWord(const Word& word, AliasTable& aliases)
{
    if (isPublicClass(word.text) && !aliases.findIdentity(word.text))
        return {};
    if (word.isInPath || isMailbox(word) || word.gap == "@")
        return aliases.aliasInPath(word);
    if (word.isAddress())
        return aliases.aliasOf(word.text, AliasKind::Host);
    const std::size_t dot = word.text.rfind('.');
    const bool isClass =
        isException(word.text) || (dot != std::string_view::npos && ascii::isUpper(word.text[dot + 1]));
    return isClass && !word.text.starts_with("spark.") ? aliasOfClass(word.text, aliases)
                                                       : withKnownPartsReplaced(word.text, aliases);
}

} // namespace

QByteArray redactProse(std::string_view text, AliasTable& aliases)
{
    return rewriteWords(text, ProseRedactor(aliases, Kept::Counts));
}

Kept keptOfSetting(std::string_view key)
{
    // The hash of a timestamp key depends on it.
    if (key == "spark.sql.session.timeZone")
        return Kept::All;
    if (!isDefinedBySpark(key))
        return Kept::NoNumbers;
    const std::vector<std::string_view> words = wordsOfName(key);
    const bool isId = words.back() == "id" || words.back() == "Id" || words.back() == "ID";
    const bool isQuantity =
        std::ranges::any_of(words, [](std::string_view word) { return isListed(WordList::Quantities, word); });
    return isQuantity && !isId ? Kept::Quantities : Kept::Counts;
}

QByteArray redactSettingValue(std::string_view text, Kept kept, AliasTable& aliases)
{
    return kept == Kept::All ? QByteArrayView(text).toByteArray() : rewriteWords(text, ProseRedactor(aliases, kept));
}

QByteArray MessageRedactor::operator()(std::string_view message)
{
    m_aliases.setSharingWhenLarge(true);
    m_buffer.resize(0);
    appendLines(message);
    m_aliases.setSharingWhenLarge(false);
    const auto same = m_results.constFind(m_buffer);
    return same != m_results.cend() ? *same : *m_results.insert(QByteArray(m_buffer.constData(), m_buffer.size()));
}

void MessageRedactor::appendLines(std::string_view message)
{
    constexpr std::size_t mostFrames = 50'000;
    while (!message.empty()) {
        const std::string_view line = message.substr(0, std::min(message.find('\n'), message.size() - 1) + 1);
        message.remove_prefix(line.size());
        if (const auto known = m_frames.find(line); known != m_frames.end()) {
            m_buffer += known->second;
            continue;
        }
        const QByteArray redacted = redactProse(line, m_aliases);
        m_buffer += redacted;
        const bool isFrame = line.front() == '\t' || line.front() == ' ';
        if (isFrame && m_frames.size() < mostFrames)
            m_frames.emplace(line, redacted);
    }
}

QByteArray redactKnownWords(std::string_view text, AliasTable& aliases)
{
    return rewriteWords(text, [&](const Word& word) { return knownWord(word, aliases); });
}

QByteArray redactSettingKey(std::string_view key, AliasTable& aliases)
{
    return rewriteWords(key, [&](const Word& word) {
        std::string result;
        for (const std::string_view part : splitAtDots(word.text)) {
            const bool isOneWord = isListed(WordList::Settings, part) || isListed(WordList::Prose, part);
            const bool stays =
                isOneWord || ((isAboutAqe(key) || hasOnlySparksWords(part)) && !aliases.findIdentity(part));
            result.append(result.empty() ? "" : ".").append(stays ? part : aliases.aliasOf(part, AliasKind::Name));
        }
        return result;
    });
}

} // namespace skewscope
