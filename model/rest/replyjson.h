#pragma once

#include "model/core/json.h"

#include <QByteArrayView>

#include <optional>

// What the reply parsers share.
namespace skewscope::rest {

/// From "2027-01-02T02:34:54.314GMT"; unknown for anything else.
TimeMs toTime(json::Value value);

/// Calls read(object, replies) for the root, or for each of its elements.
template <typename Reply, typename Read>
std::optional<std::vector<Reply>> parseObjects(QByteArrayView bytes, Read read)
{
    std::vector<Reply> replies;
    try {
        thread_local json::Parser parser; // fresh buffers for each page would cost a third of the time
        json::Value root = parser.parse({bytes.data(), static_cast<std::size_t>(bytes.size())});
        if (root.type() == json::Type::array)
            json::forEachElement(root, [&](json::Value object) { read(object, replies); });
        else
            read(root, replies);
        if (!parser.isAtEnd())
            return std::nullopt;
    } catch (const json::Malformed&) {
        return std::nullopt;
    }
    return replies;
}

} // namespace skewscope::rest
