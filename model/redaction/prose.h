#pragma once

#include "model/redaction/aliastable.h"

namespace skewscope {

/// For messages, descriptions and call sites: keeps Spark's words, public classes and the numbers that count things.
QByteArray redactProse(std::string_view text, AliasTable& aliases);

/// Like prose, but every number outside a path stays.
QByteArray redactSettingValue(std::string_view text, AliasTable& aliases);

/// For what has to stay recognisable, such as an application's name or a setting's key: replaces only paths, addresses
/// and the private words that are known from elsewhere.
QByteArray redactKnownWords(std::string_view text, AliasTable& aliases);

} // namespace skewscope
