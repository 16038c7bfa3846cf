#pragma once

#include "model/import/bytes/input.h"
#include "model/import/eventlog/lineparser.h"
#include "model/import/eventlog/listener.h"

namespace skewscope {

/// A stretch of a log's text, with its whole lines parsed. It starts and ends anywhere, even within one long line.
struct Chunk {
    std::string head; ///< before the first newline
    bool hasNewline = false;
    EventBatch batch;
    std::string tail; ///< after the last newline

    std::int64_t storedBytes = 0; ///< what it took up in the file
    Health health = Health::Whole;
    bool endsFile = false;
    bool startsFile = false;

    /// The text must be padded.
    void parse(std::string_view text, LineParser& parser);
    std::size_t heldBytes() const { return sizeof(Chunk) + head.size() + tail.size() + batch.heldBytes(); }
};

/// Takes chunks in order, puts together the lines that span them, and hands all events to the listener.
class LineJoiner {
public:
    /// The error is the cause alone.
    std::optional<Error> add(Chunk& chunk);

    /// An error where no event of Spark's was among the chunks, which says what they looked like.
    std::optional<Error> whyNoLog() const;
    std::shared_ptr<const Application> publish(QStringList warnings);
    std::shared_ptr<const Application> publishOutline() { return m_listener.publishOutline(); }
    bool hasEnded() { return m_listener.hasEnded(); }

private:
    enum class IfBroken : std::uint8_t { Count, Keep };
    std::optional<Error> applyOpenLine(IfBroken ifBroken);

    Listener m_listener;
    std::string m_openLine;
    std::string m_opening; ///< the first bytes
    bool m_isCut = false;
    int m_cutFiles = 0;
    bool m_isCorrupt = false;
};

} // namespace skewscope
