#include "model/core/secrets.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <string>

namespace skewscope {

namespace {

using namespace std::string_view_literals;
using Text = std::string_view;
constexpr std::size_t npos = Text::npos;

/// Bounds every look around a cue, which keeps the scan linear.
constexpr std::size_t longestName = 200;

struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;
};

constexpr bool isDigit(char c)
{
    return c >= '0' && c <= '9';
}
constexpr bool isLetter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}
constexpr bool isNameCharacter(char c)
{
    return isLetter(c) || isDigit(c) || c == '_' || c == '.' || c == '-';
}
constexpr bool isTokenCharacter(char c)
{
    return isNameCharacter(c) || c == '+' || c == '/' || c == '=' || c == '~';
}
constexpr bool isQuote(char c)
{
    return c == '"' || c == '\'' || c == '`';
}

template <typename Test>
std::size_t skipWhile(Text text, std::size_t at, Test test)
{
    while (at < text.size() && test(text[at]))
        ++at;
    return at;
}

std::size_t findOrEnd(Text text, Text characters, std::size_t from)
{
    return std::min(text.find_first_of(characters, from), text.size());
}

/// Lower case and without separators, so that apiKey, API_KEY and api.key are one name.
std::string squeezed(Text name)
{
    std::string letters;
    for (const char c : name) {
        if (isLetter(c))
            letters += static_cast<char>(c | 0x20);
    }
    return letters;
}

/// For a name in free text, where "key" alone is far more often a column's.
bool isSecretName(Text key)
{
    static constexpr std::array words{
        "password"sv,     "passwd"sv,     "passphrase"sv,      "secret"sv,        "token"sv,         "credential"sv,
        "accesskey"sv,    "accountkey"sv, "apikey"sv,          "privatekey"sv,    "encryptionkey"sv, "sharedkey"sv,
        "masterkey"sv,    "licensekey"sv, "authkey"sv,         "authorization"sv, "signature"sv,     "azuresas"sv,
        "authuserinfo"sv, "cookie"sv,     "subscriptionkey"sv, "signingkey"sv,    "storepass"sv,     "keypass"sv,
        "pgpass"sv,       "dbpass"sv};
    static constexpr std::array lastWords{"pwd"sv, "pw"sv, "pass"sv, "sig"sv, "sas"sv, "auth"sv, "creds"sv};
    const std::string name = squeezed(key);
    if (name.ends_with("provider") || name.ends_with("enabled"))
        return false;
    const std::string lastWord = squeezed(key.substr(key.find_last_of("._-") + 1));
    return std::ranges::any_of(words, [&](Text word) { return name.find(word) != npos; })
        || std::ranges::find(lastWords, lastWord) != lastWords.end();
}

/// Of the token at the start of the text, or 0 where it is short, a column, or no mix of cases and digits.
std::size_t randomLength(Text text)
{
    constexpr std::size_t shortest = 16;
    const Text token = text.substr(0, skipWhile(text.substr(0, longestName), 0, isTokenCharacter));
    const auto kinds = std::ranges::count_if(std::array{"09"sv, "az"sv, "AZ"sv}, [&](Text ends) {
        return std::ranges::any_of(token, [&](char c) { return c >= ends[0] && c <= ends[1]; });
    });
    const bool isRandom = token.size() >= shortest && kinds > 1 && !text.substr(token.size()).starts_with('#');
    return isRandom ? skipWhile(text, 0, isTokenCharacter) : 0;
}

std::optional<Range> randomAt(Text text, std::size_t at)
{
    const std::size_t length = randomLength(text.substr(at));
    return length > 0 ? std::optional(Range{at, at + length}) : std::nullopt;
}

/// What follows a secret-sounding name in a schema or plan without being its value.
bool isTypeOrColumn(Text value)
{
    static constexpr std::array types{"string"sv, "int"sv,       "bigint"sv, "binary"sv, "boolean"sv,
                                      "double"sv, "timestamp"sv, "date"sv,   "array"sv,  "struct"sv,
                                      "map"sv,    "decimal"sv,   "true"sv,   "false"sv,  "null"sv};
    const Text word = value.substr(0, skipWhile(value, 0, isNameCharacter));
    const Text rest = value.substr(word.size());
    if (std::ranges::find(types, word) != types.end())
        return rest.empty() || ",<>(.)"sv.find(rest[0]) != npos;
    const std::size_t idEnd = skipWhile(rest, 1, [](char c) { return isDigit(c) || c == 'L'; });
    return rest.starts_with('#') && idEnd > 1 && (idEnd == rest.size() || ",)]"sv.find(rest[idEnd]) != npos);
}

std::optional<Range> valueAt(Text text, std::size_t at)
{
    // Python's b'…' and u'…'
    if (at + 1 < text.size() && (text[at] == 'b' || text[at] == 'u') && isQuote(text[at + 1]))
        ++at;
    if (text.substr(at).starts_with("\\\""))
        return Range{at + 2, std::min(text.find("\\\"", at + 2), text.size())};
    if (at < text.size() && (isQuote(text[at]) || text[at] == '{')) {
        const char closing = text[at] == '{' ? '}' : text[at];
        std::size_t end = at + 1;
        while (end < text.size() && text[end] != closing)
            end += text[end] == '\\' ? 2 : 1;
        return Range{at + 1, std::min(end, text.size())};
    }
    for (const Text scheme :
         {"Bearer "sv, "bearer "sv, "Basic "sv, "Token "sv, "token "sv, "Negotiate "sv, "ApiKey "sv, "SharedKey "sv})
        at += text.substr(at).starts_with(scheme) ? scheme.size() : 0;
    if (isTypeOrColumn(text.substr(at, longestName)))
        return std::nullopt;
    constexpr Text endings = " \t\r\n&;\"'";
    std::size_t end = findOrEnd(text, endings, at);
    // An ampersand ends the value only where another parameter follows.
    while (text.substr(end).starts_with('&')
           && !text.substr(skipWhile(text, end + 1, isNameCharacter)).starts_with('='))
        end = findOrEnd(text, endings, end + 1);
    // Brackets and commas can be part of a password, so only those at its very end are left.
    while (end > at && ",)]}"sv.find(text[end - 1]) != npos)
        --end;
    return Range{at, end};
}

/// <password>x</password>, or Hadoop's <name>password</name><value>x</value>, from the end of the name.
std::optional<Range> xmlValue(Text text, std::size_t at)
{
    constexpr Text closing = "</name>";
    constexpr Text opening = "<value";
    if (text.substr(at).starts_with(closing)) {
        at = skipWhile(text, at + closing.size(), [](char c) { return c > 0 && c <= ' '; });
        at += text.substr(at).starts_with(opening) ? opening.size() : 0;
    }
    const Text rest = text.substr(at, 2 * longestName);
    const std::size_t end = rest.find('<');
    if (!rest.starts_with('>') || end == npos || !rest.substr(end).starts_with("</"))
        return std::nullopt;
    return Range{at + 1, at + end};
}

/// password=x, "token": "x", secret -> x, (password,x), PASSWORD 'x', --password x, (password#3 = x), ?key=x
std::optional<Range> namedValue(Text text, std::size_t cue)
{
    std::size_t begin = cue;
    while (begin > 0 && cue - begin < longestName && isNameCharacter(text[begin - 1]))
        --begin;
    std::size_t at = skipWhile(text.substr(0, cue + longestName), cue, isNameCharacter);
    const Text name = text.substr(begin, at - begin);
    static constexpr std::array codeEndings{".scala"sv, ".java"sv, ".py"sv, "Exception"sv, "Error"sv};
    if (name == "key" && begin > 0 && "?&"sv.find(text[begin - 1]) != npos && text.substr(at).starts_with('='))
        return randomAt(text, at + 1);
    if (!(name.starts_with("-D") ? isSecretKey(name.substr(2)) : isSecretName(name))
        || std::ranges::any_of(codeEndings, [&](Text ending) { return name.ends_with(ending); }))
        return std::nullopt;
    if (const std::optional<Range> value = xmlValue(text, at))
        return value;
    if (text.substr(at).starts_with("%3D"))
        return valueAt(text, at + "%3D"sv.size());
    if (name.ends_with("Cookie") && text.substr(at).starts_with(": "))
        return Range{at + 2, findOrEnd(text, "\r\n\"'", at)};

    const bool isColumn = text.substr(at).starts_with('#');
    if (isColumn)
        at = skipWhile(text, at + 1, [](char c) { return isDigit(c) || c == 'L'; });
    const std::size_t nameEnd = skipWhile(text, at, [](char c) { return isQuote(c) || c == '\\'; });
    const bool isQuoted = nameEnd > at;
    at = skipWhile(text, nameEnd, [](char c) { return c == ' '; });
    const Text rest = text.substr(at);

    const bool isLabel = rest.starts_with(':') && !rest.starts_with("://");
    const bool isPair = rest.starts_with(',')
        && (name.starts_with("--") || text.substr(0, begin - (isQuoted && begin > 0 ? 1 : 0)).ends_with('('));
    if (rest.starts_with("->") || rest.starts_with("=>") || rest.starts_with("=="))
        at += 2;
    else if (rest.starts_with('=') || (!isColumn && (isLabel || isPair)))
        at += 1;
    else if (at == nameEnd || rest.empty())
        return std::nullopt;
    else if (!isQuote(rest[0]) && !name.starts_with("--"))
        return isColumn || isQuoted ? std::nullopt : randomAt(text, at);
    return valueAt(text, skipWhile(text, at, [](char c) { return c == ' '; }));
}

/// scheme://user:password@host. Passwords hold slashes and at signs more often than they should.
std::optional<Range> urlPassword(Text text, std::size_t cue)
{
    const std::size_t begin = cue + "://"sv.size();
    Text url = text.substr(begin, 2 * longestName);
    url = url.substr(0, url.find_first_of(" \t\r\n\"'"));
    const std::size_t colon = url.find_first_of(":/");
    // Git hosts, package indexes and Sentry take a token as the user's name.
    const std::size_t userEnd = url.substr(0, colon).find('@');
    if (userEnd != npos && text.substr(0, cue).ends_with("https") && randomLength(url) == userEnd)
        return Range{begin, begin + userEnd};
    if (colon == npos || url[colon] != ':')
        return std::nullopt;
    const std::size_t afterDigits = skipWhile(url, colon + 1, isDigit);
    const bool isPort =
        afterDigits > colon + 1 && (afterDigits == url.size() || "/;,?"sv.find(url[afterDigits]) != npos);
    const std::size_t firstAt = url.find('@', colon);
    if (isPort || firstAt == npos)
        return std::nullopt;
    return Range{begin + colon + 1, begin + url.rfind('@', url.find_first_of("/,;?", firstAt))};
}

/// jdbc:oracle:thin:user/password@host
std::optional<Range> oraclePassword(Text text, std::size_t cue)
{
    const Text url = text.substr(cue, longestName);
    const std::size_t slash = url.find_first_of("/@ ");
    const std::size_t at = url.find_first_of("@ ", slash);
    if (at == npos || url[slash] != '/' || url[at] != '@')
        return std::nullopt;
    return Range{cue + slash + 1, cue + at};
}

std::optional<Range> privateKey(Text text, std::size_t cue)
{
    constexpr Text opening = "PRIVATE KEY-----";
    if (text.substr(cue - std::min<std::size_t>(cue, 20), std::min<std::size_t>(cue, 20)).find("BEGIN") == npos)
        return std::nullopt;
    return Range{cue + opening.size(), std::min(text.find("-----END", cue), text.size())};
}

/// A token that its prefix gives away.
template <std::size_t Kept, std::size_t Shortest>
std::optional<Range> prefixedToken(Text text, std::size_t cue)
{
    if (cue > 0 && (isLetter(text[cue - 1]) || isDigit(text[cue - 1])))
        return std::nullopt;
    const std::size_t end = skipWhile(text, cue + Kept, isTokenCharacter);
    return end - cue - Kept >= Shortest ? std::optional(Range{cue + Kept, end}) : std::nullopt;
}

/// A token after words that ordinary text has too.
template <std::size_t Kept>
std::optional<Range> randomToken(Text text, std::size_t cue)
{
    const bool startsWord = cue == 0 || !isNameCharacter(text[cue - 1]) || !isLetter(text[cue]);
    return startsWord && !text.substr(0, cue).ends_with('/') ? randomAt(text, cue + Kept) : std::nullopt;
}

/// curl -u user:password, also as Python prints a command: '-u', 'user:password'
std::optional<Range> userOption(Text text, std::size_t cue)
{
    const Text option = text.substr(cue, longestName);
    const std::size_t user =
        skipWhile(option, "-u"sv.size(), [](char c) { return isQuote(c) || c == ',' || c == ' '; });
    const std::size_t colon = skipWhile(option, user, [](char c) { return isNameCharacter(c) || c == '@'; });
    if (cue == 0 || isNameCharacter(text[cue - 1]) || !option.substr(colon).starts_with(':')
        || option.substr(user).starts_with("jdbc:") || option.substr(colon).starts_with("://"))
        return std::nullopt;
    return Range{cue + colon + 1, findOrEnd(text, " \t\r\n\"'", cue + colon)};
}

/// CREATE USER x IDENTIFIED BY 'y'
std::optional<Range> sqlPassword(Text text, std::size_t cue)
{
    const std::size_t at = cue + "identified by "sv.size();
    return at < text.size() && isQuote(text[at]) ? valueAt(text, at) : std::nullopt;
}

/// The second argument of aes_encrypt or aes_decrypt, which a plan prints as "aesEncrypt, input, 0x6B6579".
std::optional<Range> aesKey(Text text, std::size_t cue)
{
    const Text call = text.substr(cue, 2 * longestName);
    const std::size_t nameEnd = skipWhile(call, 0, isNameCharacter);
    if (const std::string name = squeezed(call.substr(0, nameEnd)); name != "aesencrypt" && name != "aesdecrypt")
        return std::nullopt;
    const auto argumentEnd = [&](std::size_t at) {
        for (int depth = 0; at < call.size() && (depth > 0 || (call[at] != ',' && call[at] != ')')); ++at)
            depth += (call[at] == '(') - (call[at] == ')');
        return std::min(at, call.size());
    };
    const std::size_t comma = argumentEnd(nameEnd + 1);
    if (!call.substr(comma).starts_with(',') || "(,"sv.find(call[nameEnd]) == npos)
        return std::nullopt;
    const std::size_t begin = skipWhile(call, comma + 1, [](char c) { return c == ' '; });
    const Text key = call.substr(begin, argumentEnd(begin) - begin);
    return isTypeOrColumn(key) ? std::nullopt : std::optional(Range{cue + begin, cue + begin + key.size()});
}

std::optional<Range> databricksToken(Text text, std::size_t cue)
{
    const Text digits = text.substr(cue + 4, 32);
    const bool isHex = digits.size() == 32 && digits.find_first_not_of("0123456789abcdef") == npos;
    return isHex ? prefixedToken<0, 32>(text, cue) : std::nullopt;
}

struct Cue {
    Text start;
    bool ignoresCase;
    std::optional<Range> (*findSecret)(Text text, std::size_t cue);
};

constexpr std::array cues{
    Cue{"pass", true, namedValue},
    Cue{"pwd", true, namedValue},
    Cue{"secret", true, namedValue},
    Cue{"token", true, namedValue},
    Cue{"key", true, namedValue},
    Cue{"cred", true, namedValue},
    Cue{"auth", true, namedValue},
    Cue{"sig", true, namedValue},
    Cue{"sas", true, namedValue},
    Cue{"cookie", true, namedValue},
    Cue{"dpw", true, namedValue},
    Cue{"_pw", true, namedValue},
    Cue{".pw", true, namedValue},
    Cue{"identified by ", true, sqlPassword},
    Cue{"aes", true, aesKey},
    Cue{"://", false, urlPassword},
    Cue{"-u ", false, userOption},
    Cue{"-u'", false, userOption},
    Cue{"thin:", false, oraclePassword},
    Cue{"PRIVATE KEY-----", false, privateKey},
    Cue{"Bearer ", false, prefixedToken<7, 6>},
    Cue{"AKIA", false, prefixedToken<0, 20>},
    Cue{"ASIA", false, prefixedToken<0, 20>},
    Cue{"eyJ", false, prefixedToken<0, 30>},
    Cue{"ghp_", false, prefixedToken<0, 30>},
    Cue{"gho_", false, prefixedToken<0, 30>},
    Cue{"ghs_", false, prefixedToken<0, 30>},
    Cue{"github_pat_", false, prefixedToken<0, 30>},
    Cue{"glpat-", false, prefixedToken<0, 20>},
    Cue{"xoxb-", false, prefixedToken<0, 20>},
    Cue{"xoxp-", false, prefixedToken<0, 20>},
    Cue{"sk_live_", false, prefixedToken<0, 20>},
    Cue{"ya29.", false, prefixedToken<0, 30>},
    Cue{"hooks.slack.com/", false, prefixedToken<16, 10>},
    Cue{"sk-", false, randomToken<3>},
    Cue{"hf_", false, randomToken<3>},
    Cue{"?code=", false, randomToken<6>},
    Cue{"AIza", false, prefixedToken<0, 35>},
    Cue{"dapi", false, databricksToken},
};

/// Of three characters, whatever their case.
constexpr std::size_t trigramSlot(const char* at)
{
    return static_cast<std::size_t>((at[0] & 31) << 10 | (at[1] & 31) << 5 | (at[2] & 31));
}

constexpr auto mayStartCue = [] {
    std::array<bool, 1 << 15> table{};
    for (const Cue& cue : cues)
        table[trigramSlot(cue.start.data())] = true;
    return table;
}();

std::optional<Range> secretCuedAt(Text text, std::size_t at)
{
    for (const Cue& cue : cues) {
        const Text here = text.substr(at, cue.start.size());
        if (std::ranges::equal(here, cue.start,
                               [&](char a, char b) { return (cue.ignoresCase && isLetter(a) ? a | 0x20 : a) == b; }))
            return cue.findSecret(text, at);
    }
    return std::nullopt;
}

} // namespace

bool isSecretKey(std::string_view key)
{
    static constexpr std::array ofRows{"partition"sv, "primary"sv, "record"sv, "sort"sv,   "join"sv,  "merge"sv,
                                       "hash"sv,      "row"sv,     "shard"sv,  "unique"sv, "public"sv};
    const std::string name = squeezed(key);
    return isSecretName(key) || key.ends_with("_PAT") || name.ends_with("webhook") || name.ends_with("webhookurl")
        || (name.ends_with("key") && std::ranges::none_of(ofRows, [&](Text word) {
                return Text(name).substr(0, name.size() - 3).ends_with(word);
            }));
}

QByteArray maskSecrets(std::string_view text)
{
    QByteArray masked;
    std::size_t copied = 0;
    for (std::size_t at = 0; at + 3 <= text.size(); ++at) {
        if (!mayStartCue[trigramSlot(text.data() + at)])
            continue;
        const std::optional<Range> secret = secretCuedAt(text, at);
        if (!secret || secret->begin >= secret->end || text.substr(secret->begin).starts_with(secretMask))
            continue;
        masked.append(QByteArrayView(text.substr(copied, secret->begin - copied))).append(QByteArrayView(secretMask));
        copied = secret->end;
        at = copied - 1;
    }
    if (copied == 0)
        return {text.data(), static_cast<qsizetype>(text.size())};
    return masked.append(QByteArrayView(text.substr(copied)));
}

} // namespace skewscope
