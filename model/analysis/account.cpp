#include "model/analysis/account.h"

#include "model/analysis/analysis.h"
#include "model/analysis/volume.h"
#include "model/core/idsearch.h"
#include "model/core/names.h"
#include "model/core/sorted.h"
#include "model/plan/callsite.h"
#include "model/plan/lineage.h"
#include "model/text/words.h"

#include <QHash>

#include <cmath>
#include <unordered_map>

namespace skewscope {
namespace {

/// A gap of this share of the run keeps a row of its own, and is named by what the driver worked on.
constexpr double notableGapShare = 0.02;
constexpr std::int64_t shortestNotableGapMs = 1000;

void addTimes(AccountRow& row, const AccountRow& part)
{
    row.wallMs += part.wallMs;
    row.driverMs += part.driverMs;
    row.taskMs += part.taskMs;
    row.usedCoreMs += part.usedCoreMs;
    if (isKnown(part.heldCoreMs))
        row.heldCoreMs = std::max<std::int64_t>(0, row.heldCoreMs) + part.heldCoreMs;
    row.taskTime += part.taskTime;
}

/// What a stage scans, or else writes, or else gets through its shuffles.
QString tablesOf(const Application& application, const StageAnalysis& stage)
{
    QStringList tables;
    if (!stage.plan.plan) {
        for (const RddInfo& rdd : stage.stage->rdds) {
            if (const QString path = application.text[rdd.name]; path.contains(u'/') && !path.contains(u' '))
                tables += path.section(u',', 0, 0).section(u'/', -1, -1, QString::SectionSkipEmpty);
        }
    } else {
        const PlanReader reader(*stage.plan.plan, application.text);
        for (const OperatorKind kind : {OperatorKind::Scan, OperatorKind::Write}) {
            for (const int node : tables.isEmpty() ? stage.plan.nodes : std::vector<int>()) {
                if (const QString table = reader.kind(node) == kind ? tableOf(reader, node) : QString();
                    !table.isEmpty())
                    tables += table;
            }
        }
        if (tables.isEmpty() && !stage.plan.nodes.empty())
            tables = tablesBelow(reader, stage.plan.nodes.front(), 4);
    }
    tables.sort();
    tables.removeDuplicates();
    return shortList(tables);
}

/// Listing files and reading their schema make the same RDDs, and only their titles tell them apart.
std::uint64_t shapeOf(const StageAnalysis& stage)
{
    return stage.plan.plan ? stage.label->shape : qHash(stage.label->title, stage.label->shape);
}

class AccountBuilder {
public:
    AccountBuilder(const Analysis& analysis, AccountGrouping grouping)
        : m_analysis(analysis)
        , m_application(*analysis.application)
        , m_grouping(grouping)
        , m_takesInGaps(grouping == AccountGrouping::Line || grouping == AccountGrouping::Query)
    {
        m_groupOfStage.reserve(analysis.stages.size());
    }

    TimeAccount build()
    {
        for (std::size_t stage = 0; stage < m_analysis.stages.size(); ++stage)
            addStage(stage);
        sortMostlySorted(m_groupsByQuery, &GroupOfQuery::first);
        eraseRepeats(m_groupsByQuery, &GroupOfQuery::first);
        for (const Gap& gap : m_analysis.schedule.gaps)
            addGap(gap);

        TimeAccount account{.total = {.title = "The whole run", .spans = {m_analysis.schedule.span}}};
        for (Group& group : m_groups) {
            if (group.row.gap)
                nameGaps(group);
            else
                nameStages(group);
            group.row.spans = SharedVector(united(std::move(group.spans)));
            addTimes(account.total, group.row);
            account.rows.push_back(std::move(group.row));
        }
        account.total.usedCoreMs = m_analysis.schedule.usedCoreMs;
        account.total.heldCoreMs = m_analysis.schedule.heldCoreMs;
        std::ranges::stable_sort(account.rows, std::greater(), &AccountRow::wallMs);
        return account;
    }

private:
    using Action = std::pair<std::int64_t, int>; ///< a query with the queries within it, or a job outside any
    using GroupOfQuery = std::pair<std::int64_t, std::size_t>;

    struct Member {
        std::int64_t wallMs = 0;
        StageKey stage;
    };

    struct Group {
        AccountRow row;
        std::vector<Member> stages;
        std::vector<TimeSpan> spans;
        const Gap* longestGap = nullptr;
        GapSubject subject; ///< summed over its gaps
        std::optional<StageKey> lastBefore;
    };

    Action actionOf(const Stage& stage) const
    {
        const Query* query = m_application.findQuery(stage.queryId);
        return {query && isKnown(query->rootId) ? query->rootId : stage.queryId,
                isKnown(stage.queryId) ? unknown : stage.jobId};
    }

    std::size_t groupFor(std::size_t key)
    {
        const auto [entry, isNew] = m_groupsByKey.try_emplace(key, m_groups.size());
        if (isNew)
            m_groups.emplace_back();
        return entry->second;
    }

    const QString& tablesFor(const StageAnalysis& stage)
    {
        const auto [entry, isNew] =
            m_tablesByShape.try_emplace(qHashMulti(0, stage.label->shape, stage.label->title, stage.label->callSite));
        if (isNew)
            entry->second = tablesOf(m_application, stage);
        return entry->second;
    }

    /// Where the stack does not reach the user's own line, all lines of a library's file are one call of the user's.
    const QString& lineOf(const StageAnalysis& stage)
    {
        const QString& place = stage.label->callSite;
        QString& line = m_linesByPlace[place];
        if (line.isEmpty()) {
            const bool isLibrarys = m_application.text[stage.stage->name].endsWith(place)
                && callSiteOf(m_application, *stage.stage).isInLibrary;
            line = isLibrarys ? place.section(u':', 0, 0) : place;
        }
        return line;
    }

    std::size_t keyOf(const StageAnalysis& stage)
    {
        const StageLabel& label = *stage.label;
        if (m_grouping == AccountGrouping::Stage)
            return qHashMulti(0, shapeOf(stage), stage.plan.plan ? QString() : label.callSite);
        if (m_grouping == AccountGrouping::Table)
            return qHash(tablesFor(stage));
        if (m_grouping == AccountGrouping::Line && !label.callSite.isEmpty())
            return qHash(lineOf(stage));
        // Without a line, queries that do the same work are taken to come from the same one.
        if (m_shapesByAction.isEmpty()) {
            for (const auto& each : m_analysis.stages)
                m_shapesByAction[actionOf(*each->stage)] += shapeOf(*each);
        }
        return qHashMulti(0, m_shapesByAction[actionOf(*stage.stage)]);
    }

    void addStage(std::size_t position)
    {
        const StageAnalysis& stage = *m_analysis.stages[position];
        const StageActivity& activity = m_analysis.schedule.stages[position];
        const bool isRetry = position > 0 && m_analysis.stages[position - 1]->stage->key.id == stage.stage->key.id;
        m_groupOfStage.push_back(isRetry ? m_groupOfStage.back() : groupFor(keyOf(stage)));
        if (m_takesInGaps && isKnown(stage.stage->queryId))
            m_groupsByQuery.emplace_back(stage.stage->queryId, m_groupOfStage.back());

        Group& group = m_groups[m_groupOfStage.back()];
        group.stages.push_back({activity.wallMs, stage.stage->key});
        group.spans.insert(group.spans.end(), activity.spans.begin(), activity.spans.end());
        addTimes(group.row,
                 {.wallMs = activity.wallMs,
                  .taskMs = activity.taskMs,
                  .usedCoreMs = activity.usedCoreMs,
                  .heldCoreMs = activity.heldCoreMs,
                  .taskTime = stage.taskTime()});
    }

    std::optional<std::size_t> groupOf(StageKey key) const
    {
        const StageActivity* activity = m_analysis.schedule.findStage(key);
        return activity ? std::optional(m_groupOfStage[activity - m_analysis.schedule.stages.data()]) : std::nullopt;
    }

    /// The row of the query that the gap belongs to, or of the loop that it interrupts.
    std::optional<std::size_t> groupAround(const Gap& gap) const
    {
        if (!m_takesInGaps || gap.kind == GapKind::Unknown || gap.kind == GapKind::WaitingForExecutors)
            return std::nullopt;
        if (const GroupOfQuery* found = findById(m_groupsByQuery, gap.queryId, &GroupOfQuery::first))
            return found->second;
        const std::optional<std::size_t> before = groupOf(gap.before);
        return before == groupOf(gap.after) ? before : std::nullopt;
    }

    void addGap(const Gap& gap)
    {
        const std::int64_t durationMs = gap.span.durationMs();
        const bool isNotable = durationMs >= shortestNotableGapMs
            && ratioOf(durationMs, m_analysis.schedule.span.durationMs()) >= notableGapShare;
        std::optional<std::size_t> position = isNotable ? std::nullopt : groupAround(gap);
        if (!position) {
            position = isNotable ? groupOfNotable(gap) : groupOfSlight(gap);
            Group& group = m_groups[*position];
            ++group.row.count;
            if (!group.longestGap || durationMs > group.longestGap->span.durationMs())
                group.longestGap = &gap;
        }
        AccountRow& row = m_groups[*position].row;
        appendJoined(m_groups[*position].spans, gap.span);
        row.wallMs += durationMs;
        row.driverMs += durationMs;
        if (m_analysis.cluster.knowsCores())
            row.heldCoreMs = std::max<std::int64_t>(0, row.heldCoreMs) + m_analysis.cluster.coreMs(gap.span);
    }

    std::size_t groupOfGaps(GapKind kind, const GapSubject& subject)
    {
        const std::size_t position =
            groupFor(qHashMulti(1, static_cast<int>(kind), subject.table, subject.command, subject.isBetweenBatches,
                                isKnown(subject.fileCount) || isKnown(subject.bytes)));
        m_groups[position].row.gap = kind;
        m_groups[position].subject.isBetweenBatches = subject.isBetweenBatches;
        return position;
    }

    std::size_t groupOfNotable(const Gap& gap)
    {
        const GapSubject subject = subjectOf(m_application, gap);
        const std::size_t position = groupOfGaps(gap.kind, subject);
        // The end of a query can cut one commit or collect in two.
        if (std::exchange(m_groups[position].lastBefore, gap.before) != gap.before)
            addSubject(m_groups[position].subject, subject);
        return position;
    }

    std::size_t groupOfSlight(const Gap& gap)
    {
        std::optional<std::size_t>& position = m_slightGroups[static_cast<std::size_t>(gap.kind)][gap.isBetweenBatches];
        if (!position)
            position = groupOfGaps(gap.kind, {.isBetweenBatches = gap.isBetweenBatches});
        return *position;
    }

    static void addSubject(GapSubject& sum, const GapSubject& subject)
    {
        const auto add = [](std::int64_t& total, std::int64_t value) {
            if (isKnown(value))
                total = std::max<std::int64_t>(0, total) + value;
        };
        sum.table = subject.table;
        sum.command = subject.command;
        add(sum.fileCount, subject.fileCount);
        add(sum.bytes, subject.bytes);
    }

    void nameGaps(Group& group) const
    {
        AccountRow& row = group.row;
        const Gap& longest = *group.longestGap;
        const QString title = gapTitle(longest.kind, group.subject);
        const bool isOfDriver = longest.kind != GapKind::StartUp && longest.kind != GapKind::WaitingForExecutors
            && longest.kind != GapKind::Unknown;
        row.title = isOfDriver ? "Driver: " + title : withCapital(title);
        row.queryId = longest.queryId;
        if (const Query* query = m_application.findQuery(longest.queryId))
            row.callSite =
                callSiteOf(m_application.text.view(query->callSite), m_application.text.view(query->details)).place;

        const bool looksAhead = longest.kind == GapKind::Planning || longest.kind == GapKind::Listing
            || longest.kind == GapKind::WaitingForExecutors || !isKnown(longest.before.id);
        const bool isBefore = looksAhead && isKnown(longest.after.id);
        const StageKey neighbour = isBefore ? longest.after : longest.before;
        const char* side = longest.before == longest.after ? "during" : (isBefore ? "before" : "after");
        const QString place = isKnown(neighbour.id) ? side + (" stage " + formatStageKey(neighbour)) : QString();
        row.subtitle = row.count == 1 ? withCapital(place)
                                      : formatCount(row.count) + " times, the longest "
                + formatDuration(longest.span.durationMs()) + (place.isEmpty() ? place : ' ' + place);
    }

    void nameStages(Group& group)
    {
        AccountRow& row = group.row;
        std::ranges::stable_sort(group.stages, std::greater(), &Member::wallMs);
        row.stages.resize(group.stages.size());
        std::ranges::transform(group.stages, row.stages.begin(), &Member::stage);
        const StageAnalysis& longest = *m_analysis.findStage(row.stages.front());
        row.count = static_cast<int>(row.stages.size());
        row.queryId = longest.stage->queryId;
        row.callSite = longest.label->callSite;

        const QString stages = row.count > 3 ? formatCounted(row.count, "stage") : stageNames(row.stages);
        if (m_grouping == AccountGrouping::Stage) {
            row.title = longest.label->title;
            row.subtitle = dotted({withCapital(stages), row.callSite});
        } else if (m_grouping == AccountGrouping::Table) {
            row.title = tablesFor(longest).isEmpty() ? "No table named" : tablesFor(longest);
            row.subtitle = dotted({longest.label->title, stages});
        } else {
            nameActions(group, longest, stages);
        }
    }

    void nameActions(Group& group, const StageAnalysis& longest, const QString& stages) const
    {
        AccountRow& row = group.row;
        std::vector<Action> actions(group.stages.size());
        std::ranges::transform(row.stages, actions.begin(),
                               [this](StageKey stage) { return actionOf(*m_application.findStage(stage)); });
        std::ranges::sort(actions);
        eraseRepeats(actions);
        const bool isQuery = isKnown(row.queryId);
        const QString repeats =
            actions.size() > 1 ? formatCount(std::ssize(actions)) + (isQuery ? " queries" : " jobs") : QString();
        const QString action = callSiteOf(m_application, *longest.stage).action;
        const QString line = QStringList{row.callSite, action}.join(u' ').trimmed();
        if (m_grouping == AccountGrouping::Line && !row.callSite.isEmpty()) {
            const auto isOfLine = [&](StageKey key) {
                return m_analysis.findStage(key)->label->callSite == row.callSite;
            };
            row.title = std::ranges::all_of(row.stages, isOfLine) ? line : m_linesByPlace.value(row.callSite);
            row.subtitle = dotted({longest.label->title, repeats.isEmpty() ? stages : repeats});
            return;
        }
        const Query* query = m_application.findQuery(row.queryId);
        const Job* job = m_application.findJob(longest.stage->jobId);
        const QString description = query
            ? (query->description == query->callSite ? QString() : queryTitle(m_application, *query))
            : job ? jobTitle(m_application, *job)
                  : QString();
        const QString name = isQuery ? "Query " + QString::number(row.queryId)
            : job                    ? "Job " + QString::number(job->id)
                                     : QString();
        const QString prefix = repeats.isEmpty() ? name : repeats;
        constexpr int longestDescription = 60;
        row.title = (prefix.isEmpty() ? prefix : prefix + ": ") + longest.label->title;
        row.subtitle =
            dotted({description.isEmpty() ? line : skewscope::shortened(description, longestDescription), stages});
    }

    const Analysis& m_analysis;
    const Application& m_application;
    AccountGrouping m_grouping;
    bool m_takesInGaps;
    std::vector<Group> m_groups;
    std::unordered_map<std::size_t, std::size_t> m_groupsByKey;
    std::vector<GroupOfQuery> m_groupsByQuery;
    /// By the kind of gap, and whether it lies between batches.
    std::array<std::array<std::optional<std::size_t>, 2>, static_cast<std::size_t>(GapKind::Unknown) + 1>
        m_slightGroups;
    std::vector<std::size_t> m_groupOfStage;
    QHash<Action, std::uint64_t> m_shapesByAction;
    std::unordered_map<std::size_t, QString> m_tablesByShape;
    QHash<QString, QString> m_linesByPlace;
};

} // namespace

const char* groupingLabel(AccountGrouping grouping)
{
    constexpr std::array labels{"line of code", "query", "table", "stage"};
    return labels[static_cast<std::size_t>(grouping)];
}

std::optional<double> AccountRow::busyShare() const
{
    return isKnown(heldCoreMs) ? std::optional(std::min(1.0, ratioOf(usedCoreMs, heldCoreMs))) : std::nullopt;
}

std::int64_t TimeAccount::varyingCoresOf(const AccountRow& row) const
{
    const auto meanCores = [](const AccountRow& each) { return ratioOf(each.heldCoreMs, each.wallMs); };
    if (row.stages.empty() || row.heldCoreMs <= 0)
        return unknown;
    const auto largest = std::ranges::find_if(rows, [](const AccountRow& each) { return !each.gap; });
    const auto differs = [&](const AccountRow& each) {
        constexpr double notableShare = 0.05;
        return !each.gap && ratioOf(each.wallMs, total.wallMs) >= notableShare
            && std::abs(meanCores(each) - meanCores(*largest)) > meanCores(*largest) / 5;
    };
    constexpr std::size_t mostNotableRows = 20;
    return std::ranges::any_of(std::span(rows).first(std::min(rows.size(), mostNotableRows)), differs)
        ? std::max<std::int64_t>(1, std::llround(meanCores(row)))
        : unknown;
}

std::vector<AccountRow> TimeAccount::shortened(std::size_t rowCount) const
{
    if (rows.size() <= rowCount || rowCount == 0)
        return rows;
    std::vector<AccountRow> kept(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(rowCount) - 1);
    AccountRow rest{.title = formatCounted(std::ssize(rows) - std::ssize(kept), "smaller item")};
    std::vector<TimeSpan> spans;
    for (const AccountRow& row : std::span(rows).subspan(kept.size())) {
        addTimes(rest, row);
        spans.insert(spans.end(), row.spans.begin(), row.spans.end());
    }
    rest.spans = SharedVector(united(std::move(spans)));
    kept.push_back(std::move(rest));
    return kept;
}

TimeAccount timeAccount(const Analysis& analysis, AccountGrouping grouping)
{
    return AccountBuilder(analysis, grouping).build();
}

AccountGrouping bestGrouping(const Analysis& analysis)
{
    std::int64_t namedMs = 0;
    std::int64_t allMs = 0;
    std::int64_t longestMs = 0;
    QHash<QString, std::int64_t> msByLine;
    for (std::size_t stage = 0; stage < analysis.stages.size(); ++stage) {
        const std::int64_t wallMs = analysis.schedule.stages[stage].wallMs;
        const QString& line = analysis.stages[stage]->label->callSite;
        allMs += wallMs;
        if (!line.isEmpty()) {
            namedMs += wallMs;
            longestMs = std::max(longestMs, msByLine[line] += wallMs);
        }
    }
    // A single row for nearly all the run, as for the one line of a SQL runner, would tell nothing.
    return 2 * namedMs > allMs && ratioOf(longestMs, allMs) < 0.9 ? AccountGrouping::Line : AccountGrouping::Stage;
}

} // namespace skewscope
