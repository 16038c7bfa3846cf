#include "model/import/eventlog/lineparser.h"

#include "model/core/sorted.h"
#include "model/import/eventlog/accumulables.h"
#include "model/import/eventlog/eventreaders.h"
#include "model/import/eventlog/lineshape.h"
#include "model/import/eventlog/sampleselector.h"

#include <map>

namespace skewscope {

static_assert(LineParser::padding >= json::padding);

namespace {

constexpr std::size_t mostShapes = 8;
/// A log that has needed this many shapes varies in the numbers that we do not read, too.
constexpr int shapesWithFixedZeros = 8;
/// Past this, most selectors are of stages that have ended. To forget one only lets more of its tasks through.
constexpr std::size_t mostSelectors = 256;

std::string_view trimmed(std::string_view line)
{
    constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
    if (line.starts_with(byteOrderMark))
        line.remove_prefix(byteOrderMark.size());
    const auto isBlank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
    while (!line.empty() && isBlank(line.front()))
        line.remove_prefix(1);
    while (!line.empty() && isBlank(line.back()))
        line.remove_suffix(1);
    return line;
}

bool areAllBrief(std::span<const event::Task> tasks, const event::StageInfo& stage)
{
    int starts = 0;
    int briefEnds = 0;
    for (const event::Task& task : tasks) {
        if (task.stage != stage.key)
            continue;
        const TaskRecord& record = task.record;
        const bool isBrief = !task.failure && record.launchMs > 0 && record.finishMs >= record.launchMs
            && record.finishMs - record.launchMs < shortestNotableTaskMs;
        if (task.isEnd && !isBrief)
            return false;
        ++(task.isEnd ? briefEnds : starts);
    }
    return starts == stage.numTasks && briefEnds == stage.numTasks;
}

/// The stages that lie in the batch from start to end, and will keep no samples. Sorted.
std::vector<StageKey> briefStagesOf(const EventBatch& batch)
{
    std::vector<StageKey> brief;
    std::vector<std::pair<StageKey, std::size_t>> firstTasks;
    for (const auto& [tasksBefore, other] : batch.others) {
        if (const auto* submitted = std::get_if<event::StageSubmitted>(&other))
            firstTasks.emplace_back(submitted->key, tasksBefore);
        const auto* completed = std::get_if<event::StageCompleted>(&other);
        if (!completed)
            continue;
        const auto first = std::ranges::find(firstTasks, completed->key, &std::pair<StageKey, std::size_t>::first);
        if (first != firstTasks.end()
            && areAllBrief(std::span(batch.tasks).first(tasksBefore).subspan(first->second), *completed))
            brief.push_back(completed->key);
    }
    std::ranges::sort(brief);
    return brief;
}

} // namespace

struct LineParser::State {
    Mode mode = Mode::Fast;
    json::Parser json;
    std::vector<ValuePlace> places;
    std::array<std::vector<LineShape>, 2> shapes; ///< of starts and of ends, the latest to match first
    int shapesLearnt = 0;
    std::map<StageKey, SampleSelector> selectors;
    struct Candidate {
        std::size_t task = 0; ///< its position in the batch
        std::string_view accumulables;
    };
    std::vector<Candidate> candidates;
    std::string eventName;

    std::string_view nameOf(std::string_view line)
    {
        constexpr std::string_view usualStart = R"({"Event":")";
        if (line.starts_with(usualStart))
            return line.substr(usualStart.size(), line.find('"', usualStart.size()) - usualStart.size());
        eventName.clear();
        json::forEachField(json.parsePadded(line), [&](std::string_view key, json::Value value) {
            if (key == "Event")
                eventName = json::toText(value);
        });
        return eventName;
    }

    bool matchShape(std::string_view line, bool isEnd, TaskLine& reading)
    {
        std::vector<LineShape>& known = shapes[isEnd];
        const auto found =
            std::ranges::find_if(known, [&](const LineShape& shape) { return shape.match(line, reading); });
        if (found == known.end())
            return false;
        std::rotate(known.begin(), found, found + 1);
        return true;
    }

    void learnShape(std::string_view line, const TaskLine& reading)
    {
        std::optional<LineShape> shape = LineShape::learn(line, reading, places, shapesLearnt < shapesWithFixedZeros);
        if (!shape)
            return;
        std::vector<LineShape>& known = shapes[reading.isEnd];
        if (known.size() == mostShapes)
            known.pop_back();
        known.insert(known.begin(), std::move(*shape));
        shapesLearnt = std::min(shapesLearnt + 1, shapesWithFixedZeros);
    }

    bool parseTask(std::string_view line, bool isEnd, EventBatch& batch)
    {
        TaskLine reading;
        const bool matched = matchShape(line, isEnd, reading);
        if (!matched) {
            reading = readTaskLine(json, line, isEnd, batch, places);
            if (!json.isAtEnd())
                return false;
            if (mode == Mode::Fast)
                learnShape(line, reading);
        }
        std::optional<event::Task> task = toTaskEvent(reading, batch);
        if (!task)
            return false;
        const std::string_view array = reading.texts[TaskLine::Accumulables];
        // Where no shape matched, the array may lie in the JSON parser's copy of the line.
        if (isEnd && array.find('{') != std::string_view::npos && selectors[task->stage].offer(*task))
            candidates.push_back({batch.tasks.size(), matched ? array : batch.keep(array)});
        batch.tasks.push_back(*task);
        return true;
    }

    bool parseLine(std::string_view line, EventBatch& batch)
    {
        if (!line.starts_with('{') || !line.ends_with('}'))
            return false;
        const std::string_view name = nameOf(line);
        const bool isSparks = name.find("Listener") != std::string_view::npos;
        const bool isTaskEnd = name == "SparkListenerTaskEnd";
        const bool isWhole = isTaskEnd || name == "SparkListenerTaskStart"
            ? parseTask(line, isTaskEnd, batch)
            : !name.empty() && readEvent(json, name, line, batch);
        batch.sparkEvents += isWhole && isSparks ? 1 : 0;
        return isWhole;
    }

    void parseOrCount(std::string_view untrimmed, EventBatch& batch)
    {
        const std::string_view line = trimmed(untrimmed);
        try {
            batch.brokenLines += line.empty() || parseLine(line, batch) ? 0 : 1;
        } catch (const json::Malformed&) {
            ++batch.brokenLines;
        }
    }

    std::vector<Accumulable> readSample(std::string_view array)
    {
        if (auto scanned = mode == Mode::Fast ? scanTaskAccumulables(array) : std::nullopt)
            return std::move(*scanned);
        try {
            return readTaskAccumulables(json.parse(array));
        } catch (const json::Malformed&) {
            return {}; // the task's own figures stand; only this sample is lost
        }
    }

    /// Reads the accumulables of those candidates that no later line has outranked.
    void keepSamples(EventBatch& batch)
    {
        const std::vector<StageKey> briefStages = briefStagesOf(batch);
        for (const Candidate& candidate : candidates) {
            event::Task& task = batch.tasks[candidate.task];
            if (!findSorted(briefStages, task.stage) && selectors[task.stage].holds(task.record.taskId))
                task.accumulables = batch.keep(readSample(candidate.accumulables));
        }
        candidates.clear();
        if (selectors.size() > mostSelectors)
            selectors.clear();
    }
};

LineParser::LineParser(Mode mode)
    : m_state(std::make_unique<State>())
{
    m_state->mode = mode;
}

LineParser::~LineParser() = default;

LineParser& LineParser::ofThisThread()
{
    thread_local LineParser parser;
    return parser;
}

void LineParser::beginLog()
{
    m_state->selectors.clear();
    m_state->candidates.clear();
    m_state->shapesLearnt = 0;
}

std::string_view LineParser::parseEndedLines(std::string_view text, EventBatch& batch)
{
    for (std::size_t length = 0; (length = text.find('\n')) != std::string_view::npos; text.remove_prefix(length + 1))
        m_state->parseOrCount(text.substr(0, length), batch);
    m_state->keepSamples(batch);
    return text;
}

void LineParser::parse(std::string_view lines, EventBatch& batch)
{
    m_state->parseOrCount(parseEndedLines(lines, batch), batch);
    m_state->keepSamples(batch);
}

} // namespace skewscope
