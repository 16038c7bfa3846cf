#pragma once

#include "model/redaction/aliastable.h"

namespace skewscope {

/// For messages, descriptions and call sites: keeps Spark's words, public classes and the numbers that count things.
QByteArray redactProse(std::string_view text, AliasTable& aliases);

/// Like prose, but numbers stay, except in a path and long ones among other words.
QByteArray redactSettingValue(std::string_view text, AliasTable& aliases);

/// For what has to stay recognisable, such as a setting's key: replaces only paths, addresses, the packages of
/// exceptions and the private words that are known from elsewhere.
QByteArray redactKnownWords(std::string_view text, AliasTable& aliases);

/// For an application's name or a note: the same, and also quotations, long numbers and names with dots.
QByteArray redactTitle(std::string_view text, AliasTable& aliases);

} // namespace skewscope
