#pragma once

#include "model/import/eventlog/eventbatch.h"

namespace skewscope {

/// Turns a log's lines into events. For one thread at a time; it gets faster as it learns the log's layout.
class LineParser {
public:
    enum class Mode : std::uint8_t { Fast, GeneralOnly };

    /// Readable bytes that must follow the text.
    static constexpr std::size_t padding = 64;

    explicit LineParser(Mode mode = Mode::Fast);
    ~LineParser();

    /// It keeps its buffers and the layouts that it has learnt, which a folder of small logs would pay for each time.
    static LineParser& ofThisThread();
    /// Forgets the stages of the log before.
    void beginLog();

    /// Takes whole lines; the last needs no newline. Those that are no events are counted in the batch.
    void parse(std::string_view lines, EventBatch& batch);
    /// The same, but gives back what follows the last newline instead of parsing it.
    std::string_view parseEndedLines(std::string_view text, EventBatch& batch);

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace skewscope
