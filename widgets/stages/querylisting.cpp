#include "widgets/stages/listing.h"

#include "model/analysis/failuregroups.h"
#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/plan/queryoperators.h"
#include "model/text/format.h"
#include "widgets/controls/plaintext.h"
#include "widgets/controls/shapes.h"
#include "widgets/theme.h"

#include <unordered_map>

namespace skewscope {
namespace {

/// One query, or the longest of its repeats with the sums of them all.
struct QueryEntry {
    const Query* query = nullptr;
    TimeSpan span;
    std::int64_t totalMs = 0;
    int count = 1;
    int stageCount = 0;
    bool hasNestedQueries = false;
    const StageProfile* longestStage = nullptr;
    std::vector<const Finding*> findings; ///< one for each cause
    std::vector<std::int64_t> repeatIds;

    void add(const Finding* finding)
    {
        if (std::ranges::count(findings, finding->cause, &Finding::cause) == 0)
            findings.push_back(finding);
    }
};

/// In the order of Application::queries.
std::vector<QueryEntry> entriesOfQueries(const Profile& profile)
{
    const Application& application = *profile.application;
    const StagesByQuery stages(application);
    std::vector<QueryEntry> entries;
    entries.reserve(application.queries.size());
    for (const auto& query : application.queries) {
        const TimeSpan span = querySpan(application, *query, stages.of(query->id));
        entries.push_back({query.get(), span, span.durationMs()});
    }
    QueryEntry none;
    const auto entryOf = [&](std::int64_t id) -> QueryEntry& {
        const auto found =
            std::ranges::lower_bound(entries, id, {}, [](const QueryEntry& each) { return each.query->id; });
        return found != entries.end() && found->query->id == id ? *found : none;
    };
    for (const auto& query : application.queries) {
        if (query->rootId != query->id)
            entryOf(query->rootId).hasNestedQueries = true;
    }
    for (const Finding& finding : profile.findings) {
        if (!finding.isWorthMentioning())
            continue;
        entryOf(finding.queryId).add(&finding);
        for (const std::int64_t id : finding.alsoQueries)
            entryOf(id).add(&finding);
    }
    for (const auto& stage : profile.stages) {
        QueryEntry& entry = entryOf(stage->stage->queryId);
        ++entry.stageCount;
        if (!entry.longestStage || stage->activeMs > entry.longestStage->activeMs)
            entry.longestStage = stage.get();
        for (const Finding& finding : profile.findingsOf(stage->stage->key)) {
            if (finding.isWorthMentioning())
                entry.add(&finding);
        }
    }
    // Spark wraps a command's query in one more, which would list the same time twice.
    std::erase_if(entries, [](const QueryEntry& entry) { return entry.hasNestedQueries && entry.stageCount == 0; });
    return entries;
}

/// The same for the runs of one plan from one line, whatever their literals.
std::size_t repeatKeyOf(const Query& query)
{
    std::size_t key = qHash(query.stream);
    const auto add = [&](auto... texts) { key = qHashMulti(key, static_cast<std::uint32_t>(texts)...); };
    add(query.description, query.callSite, query.details, query.error);
    for (const PlanNode& node : query.plan.nodes)
        add(node.name, node.readSchema);
    return key;
}

std::vector<QueryEntry> withRepeatsTogether(std::vector<QueryEntry> entries)
{
    std::vector<QueryEntry> groups;
    std::unordered_map<std::size_t, std::size_t> groupOfKey;
    for (QueryEntry& entry : entries) {
        const auto [place, isNew] = groupOfKey.try_emplace(repeatKeyOf(*entry.query), groups.size());
        if (isNew) {
            groups.push_back(std::move(entry));
            continue;
        }
        QueryEntry& group = groups[place->second];
        if (entry.span.durationMs() > group.span.durationMs()) {
            std::swap(group, entry);
            std::swap(group.repeatIds, entry.repeatIds);
        }
        group.repeatIds.push_back(entry.query->id);
        group.count += entry.count;
        group.totalMs += entry.totalMs;
        for (const Finding* finding : entry.findings)
            group.add(finding);
    }
    return groups;
}

bool matchesWords(const Application& application, const QueryEntry& entry, const QStringList& words)
{
    return std::ranges::all_of(words, [&](const QString& word) {
        bool isNumber = false;
        if (const qint64 number = word.toLongLong(&isNumber); isNumber && words.size() == 1)
            return number == entry.query->id;
        const auto occursIn = [&](const QString& text) { return text.contains(word, Qt::CaseInsensitive); };
        return occursIn(application.text[entry.query->description]) || occursIn(application.text[entry.query->callSite])
            || (entry.longestStage
                && (occursIn(entry.longestStage->label->title) || occursIn(entry.longestStage->label->callSite)))
            || std::ranges::any_of(entry.findings, [&](const Finding* each) { return occursIn(each->cause.label); });
    });
}

ListRow listRowOfQuery(const Application& application, const QueryEntry& entry, bool isLive, const Theme& theme)
{
    const Query& query = *entry.query;
    const StageLabel label = entry.longestStage ? *entry.longestStage->label : StageLabel();
    // Spark describes a query by its call site, unless the job gave it a description.
    const bool isDescribed = query.description != TextId::None && query.description != query.callSite;
    // The queries of a notebook's cell share its code as their description, so their work tells them apart.
    const bool isOfCell = isDescribed && label.callSite.isEmpty() && !label.title.isEmpty() && !isKnown(query.stream)
        && application.text.view(query.description).find('\n') != std::string_view::npos;
    QString name = label.title.isEmpty() || (isDescribed && !isOfCell) ? queryTitle(application, query) : label.title;
    if (entry.count > 1 && isKnown(query.stream)) // the row stands for many batches
        name = streamName(application, static_cast<std::size_t>(query.stream));
    const QString work = isOfCell ? queryTitle(application, query) : label.title;
    const QString place = isDescribed && label.callSite.isEmpty() ? work : label.callSite;
    ListRow row{oneLine(dotted({QString::number(query.id), name})), formatDuration(entry.totalMs), oneLine(place),
                entry.count > 1 ? formatCounted(entry.count, "time") : formatCounted(entry.stageCount, "stage")};
    if (!isKnown(query.endMs))
        row.pills.push_back({isLive ? "running" : "unfinished", &theme.accent});
    if (query.error != TextId::None)
        row.pills.push_back(wasCancelled(application, query) ? ListRow::Pill{"cancelled", &theme.neutral}
                                                             : ListRow::Pill{"failed", &theme.failure});
    for (const Finding* finding : entry.findings)
        row.pills.push_back({finding->cause.label, &severityTone(theme, finding->severity)});
    row.description = "Query " + row.title + '\n' + dotted({row.callSite, row.figures, row.value, row.pillsText()});
    if (entry.count > 1)
        row.description += "\nThe time is that of all repeats. This is the longest of them, which took "
            + formatDuration(entry.span.durationMs()) + '.';
    return row;
}

} // namespace

Listing queryListing(const std::shared_ptr<const Profile>& profile, bool isLive, const StageFilter& filter)
{
    const Application& application = *profile->application;
    std::vector<QueryEntry> entries = entriesOfQueries(*profile);
    const QStringList words = filter.text.split(' ', Qt::SkipEmptyParts);
    std::erase_if(entries, [&](const QueryEntry& entry) {
        return (filter.timeRange && !filter.timeRange->overlaps(entry.span))
            || !matchesWords(application, entry, words);
    });
    if (words.isEmpty() && !filter.timeRange)
        entries = withRepeatsTogether(std::move(entries));
    std::ranges::stable_sort(entries, std::greater(), &QueryEntry::totalMs);

    Listing listing{.emptyNote =
                        application.queries.empty() ? "This run has no SQL query." : "No query matches the filter."};
    for (QueryEntry& entry : entries)
        listing.items.push_back(
            {{},
             entry.query->id,
             !entry.findings.empty() || !isKnown(entry.query->endMs) || entry.query->error != TextId::None,
             std::move(entry.repeatIds)});
    listing.rowAt = [profile, entries = std::move(entries), isLive](std::size_t index, const Theme& theme) {
        return listRowOfQuery(*profile->application, entries[index], isLive, theme);
    };
    return listing;
}

} // namespace skewscope
