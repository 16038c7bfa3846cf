#pragma once

#include <QByteArray>

#include <string_view>

namespace skewscope {

inline constexpr std::string_view secretMask = "*********(redacted)";

/// Whether a setting, option or parameter of this name holds a credential.
bool isSecretKey(std::string_view key);

/// The text with its passwords, tokens and keys replaced by secretMask. Linear in its length.
QByteArray maskSecrets(std::string_view text);

} // namespace skewscope
