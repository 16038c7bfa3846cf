
#include "model/analysis/failuregroups.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/report/runfacts.h"
#include "model/text/format.h"
#include "widgets/controls/plaintext.h"
#include "widgets/controls/shapes.h"
#include "widgets/stages/listing.h"
#include "widgets/theme.h"

namespace skewscope {
namespace {

struct StageRow {
    const Profile& profile;
    const StageEntry& entry;
    StageOrder order;
    bool isLive;
};

/// Set only where it is far below the stage's duration, as for one that queued behind another. Since the list goes by
/// this time, it would look unsorted without it.
std::optional<std::int64_t> shorterTimeAtWorkMs(const StageRow& row)
{
    const std::int64_t durationMs = row.entry.stage->stage->span(row.profile.application->nowMs).durationMs();
    const std::int64_t atWorkMs = row.entry.stage->activeMs;
    const bool isShorter = atWorkMs > 0 && durationMs - atWorkMs >= std::max<std::int64_t>(1000, durationMs / 5);
    return isShorter ? std::optional(atWorkMs) : std::nullopt;
}

QString figuresOf(const StageRow& row)
{
    const Stage& stage = *row.entry.stage->stage;
    const QString done = stage.isRunning() ? formatCount(stage.numCompleteTasks) + " of " : QString();
    const auto atWorkMs = shorterTimeAtWorkMs(row);
    return dotted({done + formatCounted(stage.numTasks, "task"),
                   (atWorkMs ? formatDuration(*atWorkMs) + " of " : QString())
                       + formatDuration(stage.span(row.profile.application->nowMs).durationMs())});
}

QString valueOf(const StageRow& row)
{
    if (row.entry.value <= 0)
        return {};
    if (row.order == StageOrder::Tasks)
        return formatCount(row.entry.value);
    const bool isSize = row.order == StageOrder::DataRead || row.order == StageOrder::Spill;
    if (isSize)
        return formatBytes(row.entry.value);
    const auto findings = row.profile.findingsOf(row.entry.stage->stage->key);
    const bool isBound = row.order == StageOrder::TimeToWin && !findings.empty()
        && std::ranges::max_element(findings, {}, &Finding::recoverableMs)->isUpperBound;
    return formatWin(row.entry.value, isBound);
}

std::vector<ListRow::Pill> pillsOf(const StageRow& row, const Theme& theme)
{
    const Stage& stage = *row.entry.stage->stage;
    std::vector<ListRow::Pill> pills;
    if (stage.isRunning())
        pills.push_back({row.isLive ? "running" : "unfinished", &theme.accent});
    const bool saysFailures =
        std::ranges::any_of(row.profile.findingsOf(stage.key), &Cause::isFailure, &Finding::cause);
    if (stage.status == StageStatus::Failed && !saysFailures)
        pills.push_back(wasCancelled(*row.profile.application, stage) ? ListRow::Pill{"cancelled", &theme.neutral}
                                                                      : ListRow::Pill{"failed", &theme.failure});
    const std::ptrdiff_t firstCause = std::ssize(pills);
    for (const Tag& tag : tagsOf(row.profile, stage.key))
        pills.push_back({tag.label, &severityTone(theme, tag.severity)});
    // Repeats can add up to something although each is too small for a tag.
    if (row.entry.repeatCount > 1 && pills.empty())
        pills.push_back({row.profile.findingsOf(stage.key).front().cause.label, &theme.neutral});
    if (row.entry.repeatCount > 1)
        pills.insert(pills.begin() + std::min(firstCause + 1, std::ssize(pills)),
                     {formatCounted(row.entry.repeatCount, "time"), &theme.neutral});
    return pills;
}

ListRow listRowOf(const StageRow& stage, const Theme& theme)
{
    const StageLabel& label = *stage.entry.stage->label;
    ListRow row{oneLine(stageTitle(*stage.entry.stage)), valueOf(stage), oneLine(label.callSite), figuresOf(stage),
                pillsOf(stage, theme)};
    QStringList lines{"Stage " + row.title,
                      oneLine(label.subtitle),
                      dotted({row.callSite, row.figures}),
                      shorterTimeAtWorkMs(stage) ? "For the rest of that time, none of its tasks ran." : "",
                      row.pillsText(),
                      row.value.isEmpty() ? QString() : orderName(stage.order) + ": " + row.value};
    lines.removeAll(QString());
    row.description = lines.join('\n');
    return row;
}

} // namespace

Listing stageListing(const std::shared_ptr<const Profile>& profile, bool isLive, const StageFilter& filter)
{
    Listing listing{.emptyNote = profile->stages.empty() ? "No stage has run." : "No stage matches the filter."};
    std::vector<StageEntry> entries = listStages(*profile, filter);
    for (const StageEntry& entry : entries)
        listing.items.push_back({entry.stage->stage->key, unknown, entry.hasTags});
    listing.rowAt = [profile, entries = std::move(entries), order = filter.order, isLive](std::size_t index,
                                                                                          const Theme& theme) {
        return listRowOf({*profile, entries[index], order, isLive}, theme);
    };
    return listing;
}

QString orderName(StageOrder order)
{
    constexpr std::array names{"Time to win", "Duration", "Tasks", "Data read", "Spill", "Number"};
    return names.at(static_cast<std::size_t>(order));
}

QString orderMeaning(StageOrder order)
{
    constexpr std::array meanings{
        "Time to win is how much sooner the run would end with the stage's fix. Failures and warnings come first, "
        "and a win of “up to” counts half.",
        "Duration is from the stage's submission to its completion.",
        "Tasks are those that the stage was to run, without retries.",
        "Data read is input and shuffle read together.",
        "Spill is the size on disk of data that did not fit in memory.",
        "The number is Spark's id of the stage."};
    return meanings.at(static_cast<std::size_t>(order));
}

} // namespace skewscope
