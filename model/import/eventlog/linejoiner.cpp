#include "model/import/eventlog/linejoiner.h"

#include "model/core/limits.h"
#include "model/text/format.h"

namespace skewscope {

/// Text that has shown no event by then is not worth reading to its end.
static constexpr std::int64_t mostLinesBeforeAnEvent = 10'000;
static constexpr std::size_t openingBytes = 256;

void Chunk::parse(std::string_view text, LineParser& parser)
{
    const std::size_t first = text.find('\n');
    head = text.substr(0, first);
    hasNewline = first != std::string_view::npos;
    if (hasNewline)
        tail = parser.parseEndedLines(text.substr(first + 1), batch);
}

std::optional<Error> LineJoiner::applyOpenLine(IfBroken ifBroken)
{
    if (m_opening.empty())
        m_opening = m_openLine.substr(0, openingBytes);
    EventBatch batch;
    m_openLine.reserve(m_openLine.size() + LineParser::padding);
    LineParser::ofThisThread().parse(m_openLine, batch);
    if (batch.brokenLines > 0 && ifBroken == IfBroken::Keep)
        return std::nullopt;
    m_openLine.clear();
    return m_listener.apply(batch);
}

std::optional<Error> LineJoiner::add(Chunk& chunk)
{
    if (chunk.health == Health::Failed)
        return Error{"reading it failed part of the way through, as where a disk or a network share is lost"};
    if (chunk.startsFile) {
        m_cutFiles += m_isCut ? 1 : 0;
        m_openLine.clear();
    }
    if (std::ssize(m_openLine) + std::ssize(chunk.head) > limits::lineBytes)
        return Error{"a line is longer than the limit of " + formatBytes(limits::lineBytes)};
    m_openLine += chunk.head;

    std::optional<Error> error;
    if (chunk.hasNewline) {
        if ((error = applyOpenLine(IfBroken::Count)) || (error = m_listener.apply(chunk.batch)))
            return error;
        m_openLine = chunk.tail;
    }
    // A last line counts if it parses. If not, Spark may yet write the rest of it.
    if (chunk.endsFile)
        error = applyOpenLine(IfBroken::Keep);
    m_isCut = chunk.endsFile && (chunk.health == Health::Cut || !m_openLine.empty());
    m_isCorrupt = m_isCorrupt || chunk.health == Health::Corrupt;
    return error || m_listener.brokenLines() < mostLinesBeforeAnEvent ? error : whyNoLog();
}

std::optional<Error> LineJoiner::whyNoLog() const
{
    if (m_listener.sparkEvents() > 0)
        return std::nullopt;
    const QByteArray opening = QByteArray::fromStdString(m_opening).trimmed();
    const bool isBinary =
        std::ranges::any_of(opening, [](char c) { return c >= 0 && c < '\t'; }) || opening.startsWith("\x89PNG");
    if (opening.isEmpty() && m_listener.brokenLines() == 0)
        return Error{m_isCut || m_isCorrupt ? "its compressed data is cut short or corrupt before the first event"
                                            : "it is empty"};
    if (isBinary)
        return Error{"it holds binary data, not a Spark event log"};
    if (opening.startsWith('<'))
        return Error{"it holds HTML or XML, such as the error page of a failed download, not a Spark event log"};
    if (opening.contains("}\r{"))
        return Error{"its lines end in a bare carriage return, where Spark writes a newline"};
    if (opening.startsWith("{\"Event\""))
        return Error{"it holds no whole event of Spark's"};
    if (opening.startsWith('{') || opening.startsWith('['))
        return Error{"it is JSON, but not a Spark event log, which has one {\"Event\": …} object on each line"};
    return Error{"it is text, but not a Spark event log. Spark writes those into spark.eventLog.dir when "
                 "spark.eventLog.enabled is true"};
}

std::shared_ptr<const Application> LineJoiner::publish(QStringList warnings)
{
    if (m_isCorrupt)
        warnings += "Some of the compressed data is corrupt or cut short, and the events in it are lost.";
    if (m_cutFiles > 0)
        warnings += "Events are lost where " + formatCounted(m_cutFiles, "part") + " of the log broke off.";
    if (m_isCut)
        warnings += "The log breaks off before its end, as it does while Spark still writes it or after the driver "
                    "died. Whatever came later is missing.";
    return m_listener.publish(std::move(warnings));
}

} // namespace skewscope
