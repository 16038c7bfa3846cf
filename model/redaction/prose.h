#pragma once

#include "model/redaction/aliastable.h"

#include <QSet>

namespace skewscope {

/// For names, messages, call sites and notes: keeps Spark's words, public classes and the numbers that count things.
QByteArray redactProse(std::string_view text, AliasTable& aliases);

/// Redacts many messages as prose. It works on each stack frame once, and equal results share their memory. The
/// messages must outlive it.
class MessageRedactor {
public:
    explicit MessageRedactor(AliasTable& aliases)
        : m_aliases(aliases)
    {
    }

    QByteArray operator()(std::string_view message);

private:
    void appendLines(std::string_view message);

    AliasTable& m_aliases;
    std::unordered_map<std::string_view, QByteArray> m_frames;
    QSet<QByteArray> m_results;
    QByteArray m_buffer;
};

/// What stays of a text besides Spark's words, from least to most.
enum class Kept : std::uint8_t {
    NoNumbers,
    Counts,     ///< numbers that their unit or the word before them shows to count something
    Quantities, ///< all numbers, except in a path and long ones among other words
    All,
};

/// A number stays only where the key is one of Spark's and names a quantity.
Kept keptOfSetting(std::string_view key);
QByteArray redactSettingValue(std::string_view text, Kept kept, AliasTable& aliases);

/// For Spark's ids and names of classes and metrics, which have to stay recognisable: replaces only paths, addresses,
/// private classes and the private words that are known from elsewhere.
QByteArray redactKnownWords(std::string_view text, AliasTable& aliases);

/// Keeps the parts of the key that hold only words of Spark's own keys.
QByteArray redactSettingKey(std::string_view key, AliasTable& aliases);

} // namespace skewscope
