#pragma once

#include <QByteArrayList>

namespace skewscope::test {

// Every planted word of a kind holds that kind's marker.
inline constexpr const char* secretMarker = "zqsecret";
inline constexpr const char* privateMarker = "zqprivate"; ///< hosts, users, paths, tables, columns and literals
inline constexpr const char* markupMarker = "<img src=x onerror=zq()>";

/// A fixture's text with its hosts, user, folders and tables renamed to private markers, and with secrets, private
/// words and markup added to every field of free text.
QByteArray markedLog(const QString& fixture);

/// A fixture's text with a private word, a secret and markup in every string of every event, whether Skewscope reads
/// it or not. Only the fields that hold Spark's own ids and constants are left out.
QByteArray logWithEveryFieldMarked(const QString& fixture);

} // namespace skewscope::test
