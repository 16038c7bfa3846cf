#pragma once

#include <QString>

#include <optional>

namespace skewscope {

/// The text of a value that was typed as in SQL, without its quotes, escapes and DATE or TIMESTAMP prefix.
/// Nothing for NULL.
std::optional<QString> literalText(const QString& literal);

} // namespace skewscope
