#include "model/analysis/streams.h"
#include "model/core/names.h"
#include "model/diagnosis/rule.h"

#include <charconv>
#include <numeric>

namespace skewscope {
namespace {

constexpr Cause stateGrowthCause{"state-growth", "state grows", Cause::Scale::Own};
constexpr std::int64_t dayMs = 86'400'000;

/// The last batches in which one operator's state only grew, at a pace that does not slacken. Else none.
std::span<const Batch> batchesOfGrowth(std::span<const Batch> batches, std::size_t position)
{
    const auto rowsOf = [&](const Batch& batch) {
        return position < batch.state.size() ? batch.state[position].totalRows : unknown;
    };
    std::size_t first = batches.size() - 1;
    std::size_t rises = 0;
    std::size_t withInput = 0;
    for (; first > 0; --first) {
        const Batch& batch = batches[first];
        if (!isKnown(rowsOf(batches[first - 1])) || rowsOf(batch) < rowsOf(batches[first - 1]))
            break;
        if (batch.state[position].removedRows > 0)
            return {};
        rises += rowsOf(batch) > rowsOf(batches[first - 1]) ? 1 : 0;
        withInput += batch.inputRows != 0 ? 1 : 0;
    }
    // State that shrank before is cleared now and then, as that of daily windows is.
    if (rises < 4 || 10 * rises < 8 * withInput || (first > 0 && isKnown(rowsOf(batches[first - 1]))))
        return {};
    // The state of a fixed set of keys levels off.
    batches = batches.subspan(first);
    const auto paceOver = [&](std::span<const Batch> part) {
        const auto addRows = [](double sum, const Batch& batch) {
            return sum + static_cast<double>(std::max<std::int64_t>(batch.inputRows, 1));
        };
        return static_cast<double>(rowsOf(part.back()) - rowsOf(part.front()))
            / std::accumulate(part.begin() + 1, part.end(), 0.0, addRows);
    };
    const std::size_t third = std::max<std::size_t>(batches.size() / 3, 1) + 1;
    const double firstPace = paceOver(batches.first(third));
    const bool keepsPace = paceOver(batches.last(third)) >= 0.6 * firstPace
        && paceOver(batches.last(std::max<std::size_t>(batches.size() / 20, 3) + 1)) >= 0.2 * firstPace;
    return keepsPace ? batches : std::span<const Batch>();
}

/// A stateful operator, as the last batch's plan prints it.
struct StatefulOperator {
    std::string_view name;
    std::string_view description;

    /// The longest watermark delay among its columns, which are printed as "time#3-T10000ms". Else unknown.
    std::int64_t delayMs() const
    {
        std::int64_t longestMs = unknown;
        for (std::size_t at = 0; (at = description.find("-T", at)) != std::string_view::npos; at += 2) {
            const char* end = description.data() + description.size();
            int ms = 0;
            const auto [next, error] = std::from_chars(description.data() + at + 2, end, ms);
            if (std::string_view(next, end).starts_with("ms") && error != std::errc::invalid_argument)
                longestMs = std::max<std::int64_t>(longestMs, error == std::errc() ? ms : 365 * dayMs);
        }
        return longestMs;
    }

    bool isJoin() const { return contains(name, "Join"); }
    bool isUsersOwn() const { return contains(name, "WithState"); }
    bool isComplete() const { return contains(description, ", Complete"); }

    /// Whether Spark will remove rows once they are old enough.
    bool expires(bool hasWatermark) const
    {
        if (name.empty())
            return hasWatermark;
        if (isJoin()) // it ends in "state cleanup [ left = null, right = null ]", where null is never
            return !contains(description.substr(std::min(description.rfind("[ "), description.size())), "= null");
        if (isUsersOwn())
            return !contains(description, "NoTimeout");
        return contains(name, "WithinWatermark") || (isKnown(delayMs()) && !isComplete());
    }
};

/// Empty where the source has no plan that fits the batch.
StatefulOperator statefulOperatorOf(const Application& application, int stream, const Batch& batch,
                                    std::size_t position)
{
    for (const Query* query : workOfBatch(application, stream, batch.id).queries) {
        std::vector<StatefulOperator> found;
        for (const PlanNode& node : query->plan.nodes) {
            if (keepsState(application.text.view(node.name)))
                found.push_back({application.text.view(node.name), application.text.view(node.description)});
        }
        if (found.size() == batch.state.size())
            return found[position];
    }
    return {};
}

struct StateGrowthEvidence : Evidence {
    OperatorState first;
    OperatorState last;
    std::int64_t batchCount = 0;
    std::int64_t spanMs = 0;
    StatefulOperator source; ///< views the text of the application that the finding is about
    bool hasWatermark = false;

    std::int64_t rowsADay() const { return scaled(last.totalRows - first.totalRows, ratioOf(dayMs, spanMs)); }

    QString holder() const
    {
        QStringList keys;
        for (const std::string_view key : splitList(enclosedBy(source.description, "[")))
            keys += toQString(key.substr(0, key.find('#')));
        keys.removeIf([](const QString& key) { return key.startsWith(u'_') || key.contains(u'('); });
        const QString list = shortList(keys);
        if (source.isUsersOwn())
            return "your stateful function";
        if (source.isJoin())
            return list.isEmpty() ? "the join" : "the join on " + list;
        if (contains(source.name, "Deduplicate"))
            return list.isEmpty() ? "dropDuplicates" : "dropDuplicates on " + list;
        if (contains(source.name, "StateStoreSave"))
            return list.isEmpty() ? "the aggregation" : "the aggregation by " + list;
        return "its stateful operator";
    }

    QString headline(const FindingContext& context) const override
    {
        const QString name = streamName(context.application, context.finding.stream);
        const bool isNamed = context.application.streams[context.finding.stream]->name != TextId::None;
        return "The state of " + (isNamed ? "the stream " + name : name) + " only grows: " + holder() + " holds "
            + formatCounted(last.totalRows, "row") + ", and has removed none.";
    }

    Fix fix() const
    {
        const auto watermark = [](const QString& advice) {
            return Fix{.name = "add-watermark",
                       .title = "Let a watermark remove old state",
                       .advice = advice
                           + " Rows that come later than its delay are dropped, and the stream needs a new checkpoint.",
                       .changesResult = true};
        };
        if (source.isUsersOwn())
            return {.name = "add-timeout",
                    .title = "Let old keys time out",
                    .advice = "Set a time-out on each key's state, and remove the state when it fires.",
                    .changesResult = true};
        if (source.expires(hasWatermark))
            return {.name = "add-watermark",
                    .title = "Check that the watermark advances",
                    .advice = "It should have removed state by now. An idle input, or event times that do not rise, "
                              "hold a watermark back."};
        if (source.isJoin())
            return watermark("Call withWatermark on both sides, and limit in the join's condition how far apart their "
                             "event times may be.");
        const QString first = hasWatermark ? "The stream has a watermark, but this operator does not use it."
                                           : "Call withWatermark on the event time.";
        if (contains(source.name, "Deduplicate"))
            return watermark(first
                             + " Add that column to the keys of dropDuplicates, or from Spark 3.5 call "
                               "dropDuplicatesWithinWatermark.");
        return watermark(first + " Group by a window of the event time"
                         + (source.isComplete()
                                ? ", and use the output mode append or update, since complete keeps every row."
                                : "."));
    }

    void explain(const FindingContext& /*context*/, Explanation& explanation) const override
    {
        const QString memory =
            last.memoryBytes > 0 ? "It takes " + formatBytes(last.memoryBytes) + " of memory." : QString();
        explanation.steps = {
            {.question = "Does the state keep growing?",
             .answer = "Yes",
             .evidence = sentences({"Over " + formatCount(batchCount) + " batches in " + formatDuration(spanMs)
                                        + ", it went from " + formatCount(first.totalRows) + " to "
                                        + formatCounted(last.totalRows, "row") + '.',
                                    memory, "At this pace it gains " + formatShortCount(rowsADay()) + " rows a day."})},
            {.question = "Will Spark remove any of it?",
             .answer = source.expires(hasWatermark) ? "It should have" : "No",
             .evidence = "The batches will slow down as the state grows, until it no longer fits the executors."}};
        explanation.fixes = {fix()};
    }
};

} // namespace

void findStateGrowth(const Analysis& analysis, std::vector<Finding>& candidates)
{
    constexpr std::int64_t fewestRows = 1000;
    constexpr std::int64_t warningRowsADay = 1'000'000;
    const std::vector<StreamFacts>& streams = analysis.streams;
    for (int stream = 0; stream < std::ssize(streams); ++stream) {
        const std::span<const Batch> all = streams[stream].batches();
        for (std::size_t position = 0; !all.empty() && position < all.back().state.size(); ++position) {
            const std::span<const Batch> batches = batchesOfGrowth(all, position);
            if (batches.empty() || all.back().state[position].totalRows < fewestRows)
                continue;
            const auto evidence = std::make_shared<StateGrowthEvidence>();
            evidence->first = batches.front().state[position];
            evidence->last = batches.back().state[position];
            evidence->batchCount = std::ssize(batches);
            evidence->spanMs = batches.back().startMs - batches.front().startMs;
            evidence->source = statefulOperatorOf(*analysis.application, stream, batches.back(), position);
            evidence->hasWatermark = batches.back().hasWatermark;
            // Windows and time-outs are not in the plan, and may be a day long.
            if (evidence->source.expires(evidence->hasWatermark)
                && evidence->spanMs < 2 * (dayMs + evidence->source.delayMs()))
                continue;
            candidates.push_back(
                {.cause = stateGrowthCause,
                 .severity = evidence->rowsADay() >= warningRowsADay ? Severity::Warning : Severity::Info,
                 .level = Level::Stream,
                 .stream = stream,
                 .span = {batches.front().startMs, batches.back().startMs + batches.back().durationMs},
                 .evidence = evidence});
            candidates.back().isUrgent = candidates.back().severity == Severity::Warning;
        }
    }
}

} // namespace skewscope
