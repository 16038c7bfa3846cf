// The words for a whole run or query: where its time went, and what limits each large part.

#include "model/analysis/failuregroups.h"
#include "model/analysis/sizing.h"
#include "model/analysis/streams.h"
#include "model/core/names.h"
#include "model/diagnosis/ranking.h"
#include "model/diagnosis/rule.h"
#include "model/plan/queryoperators.h"

namespace skewscope {
namespace {

const char* activityOf(const TaskTime& time)
{
    switch (time.largest()) {
    case Phase::Scheduling:
        return "being scheduled";
    case Phase::Deserializing:
        return "being deserialised";
    case Phase::FetchWait:
        return "waiting for shuffle blocks";
    case Phase::Compute:
        return time.lacksCpuTime() ? "computing or waiting" : "computing";
    case Phase::Waiting:
        return time.mayBePython ? "in Python or waiting" : "waiting, off the CPU";
    case Phase::Gc:
        return "collecting garbage";
    case Phase::ShuffleWrite:
        break;
    }
    return "writing shuffle files";
}

/// "were mostly computing", to follow "the tasks".
QString mainActivityOf(const TaskTime& time)
{
    const double share = ratioOf(time[time.largest()], time.totalMs());
    return share >= 0.5 ? QString("were mostly ") + activityOf(time)
                        : "spent " + formatPercent(share) + " of their time " + activityOf(time);
}

/// "All 32 cores were busy, and the tasks were mostly computing. Twice the cores would take 12 min instead of 23 min."
QString limitOf(const LargeRow& large, bool coresVary = false)
{
    const AccountRow& row = large.row;
    if (row.gap == GapKind::Unknown || row.gap == GapKind::WaitingForExecutors)
        return {};
    if (row.gap || 2 * row.driverMs > row.wallMs)
        return (row.gap ? "No task ran in that time" : "No task ran for most of that time")
            + QString(", so more cores would not help.");

    constexpr double fullShare = 0.85;
    QString cores;
    if (const std::optional<double> share = row.busyShare(); share && row.heldCoreMs > 0) {
        const std::int64_t held = std::max<std::int64_t>(1, std::llround(ratioOf(row.heldCoreMs, row.wallMs)));
        if (coresVary)
            cores = "The cores, " + formatCount(held) + " on average, were busy for " + formatPercent(*share)
                + " of that time";
        else if (*share >= fullShare && held == 2)
            cores = "Both cores were busy";
        else if (*share >= fullShare)
            cores = held == 1 ? "The only core was busy"
                              : (*share >= 0.95 ? "All " : "Nearly all ") + formatCount(held) + " cores were busy";
        else
            cores = "The " + (held == 1 ? "only core was" : formatCount(held) + " cores were") + " busy for "
                + formatPercent(*share) + " of that time";
    }
    const QString tasks = row.taskTime.totalMs() > 0 ? "the tasks " + mainActivityOf(row.taskTime) : QString();
    const QString state = withCapital(cores + (cores.isEmpty() || tasks.isEmpty() ? "" : ", and ") + tasks);
    QString twice;
    if (isKnown(large.twiceCoresMs) && !tasks.isEmpty()) {
        // The win is that of the run. It can exceed half of the row, which shares its time with stages beside it.
        twice = ratioOf(large.twiceCoresMs, row.wallMs) < threshold::leadShare
            ? "More cores would hardly help."
            : "Twice the cores would take " + formatDuration(std::max(row.wallMs / 2, row.wallMs - large.twiceCoresMs))
                + " instead of " + formatDuration(row.wallMs) + '.';
    }
    return sentences({state.isEmpty() ? state : state + '.', twice});
}

/// "“Scan parcels” (stages 3 and 5)"
QString nameOf(const AccountRow& row)
{
    return "“" + row.title + "”" + (row.stages.empty() ? QString() : " (" + stageNames(row.stages, 3) + ')');
}

QString shareOfRun(const Profile& profile, const AccountRow& row)
{
    return formatDuration(row.wallMs) + ", "
        + formatPercent(ratioOf(row.wallMs, profile.application->span().durationMs())) + " of the run";
}

/// What took the row's time, as a sentence.
QString timeOfRow(const Profile& profile, const AccountRow& row)
{
    const QString time = shareOfRun(profile, row);
    if (!row.gap)
        return nameOf(row) + (profile.application->info.completed ? " took " : " has taken ") + time + '.';
    if (row.gap == GapKind::Unknown)
        return "The source lacks the events of " + time + '.';
    // The title of a gap is "Starting up", or "Driver: planning queries".
    const bool isOfDriver = row.title.startsWith(u"Driver: ");
    const QString activity = isOfDriver ? row.title.section(u' ', 1) : row.title.toLower();
    return (isOfDriver ? "The driver spent " : "The application spent ") + time + ", " + activity + '.';
}

/// Why a row of tasks left cores idle, where that is plain. May be empty.
QString idleCoresOf(const Profile& profile, const AccountRow& row)
{
    if (row.stages.size() < 2 || row.busyShare().value_or(1) > 0.5)
        return {};
    const auto singleCount =
        std::ranges::count(row.stages, 1, [&](StageKey key) { return profile.application->findStage(key)->numTasks; });
    if (2 * singleCount <= std::ssize(row.stages))
        return {};
    return (singleCount == std::ssize(row.stages) ? "Each" : formatCount(singleCount)) + " of its "
        + formatCounted(std::ssize(row.stages), "stage") + " had a single task.";
}

QString statementOf(const Profile& profile, const LargeRow& large)
{
    return sentences({timeOfRow(profile, large.row), limitOf(large, isKnown(profile.account.varyingCoresOf(large.row))),
                      idleCoresOf(profile, large.row)});
}

/// A wait for executors names the stage that waited, but is about gaps too.
bool isAboutGaps(const Finding& finding)
{
    return finding.level == Level::Run && (!finding.hasStage() || (finding.change && finding.change->stages().empty()));
}

/// Whether a finding that is listed for the row's longest stage or for its gaps accounts for much of its time.
bool hasFinding(const Profile& profile, const AccountRow& row)
{
    const auto counts = [&](const Finding& finding) {
        return finding.severity > Severity::Info || &finding == profile.leadFinding();
    };
    if (row.stages.empty()) {
        const std::optional<std::size_t> position = findingOfGaps(profile, row);
        return position && counts(profile.findings[*position]);
    }
    const StageKey longest = row.stages.front();
    return std::ranges::any_of(profile.findings, [&](const Finding& finding) {
        return counts(finding) && !isAboutGaps(finding)
            && (finding.stage == longest || std::ranges::binary_search(finding.repeats, longest)
                || std::ranges::binary_search(finding.alsoStages, longest));
    });
}

/// Whether the row is time on the driver that took most of the run, and that no finding tells of.
bool isMostlyDriver(const Profile& profile, const AccountRow& row)
{
    return row.gap && row.gap != GapKind::StartUp && 2 * row.wallMs > profile.application->span().durationMs()
        && !hasFinding(profile, row);
}

/// What keeps the run from being judged, or what went wrong in it without a finding. May be empty.
QString troubleOf(const Profile& profile)
{
    const Application& application = *profile.application;
    if (profile.stages.empty())
        return application.info.completed ? "No stage ran." : "No stage has run so far.";
    const auto failed = std::ranges::find_if(application.queries, [&](const auto& query) {
        return query->error != TextId::None && !wasCancelled(application, *query);
    });
    if (failed != application.queries.end()) {
        return "No stage is to blame, but query " + QString::number((*failed)->id)
            + " ended in an error: " + asSentence(failureSummary({.message = (*failed)->error}, application.text));
    }
    const StageProfile& longest = *profile.longestStage;
    if (longest.unseenTaskCount() > 0 && longest.summary.successfulTasks == 0)
        return "The run cannot be judged: the source has no finished task of its longest stage, stage "
            + formatStageKey(longest.stage->key) + '.';
    return {};
}

/// For a run that is mostly streams, none of which falls behind. Else empty.
QString paceOfStreams(const Profile& profile)
{
    constexpr std::size_t fewestBatches = 4;
    const Application& application = *profile.application;
    const std::vector<StreamFacts>& streams = profile.analysis->streams;
    double busiestShare = 0;
    std::int64_t longestMs = 0;
    for (const StreamFacts& facts : streams) {
        const std::span<const Batch> batches = facts.batches();
        if (batches.size() < fewestBatches)
            continue;
        std::int64_t busyMs = 0;
        for (const Batch& batch : batches)
            busyMs += batch.durationMs;
        const std::int64_t spanMs = batches.back().startMs + batches.back().durationMs - batches.front().startMs;
        longestMs = std::max(longestMs, spanMs);
        busiestShare = std::max(busiestShare, std::min(1.0, ratioOf(busyMs, spanMs)));
    }
    if (2 * longestMs <= application.span().durationMs())
        return {};
    if (const auto limited = std::ranges::find_if(streams, &StreamFacts::isAtItsLimit); limited != streams.end())
        return "The batches of " + streamName(application, limited - streams.begin())
            + " run back to back with equal rows, as under a limit on each batch, so the stream may be behind.";
    const QString share = " ran for " + formatPercent(busiestShare) + " of the time.";
    if (streams.size() > 1)
        return "None of the " + formatCount(std::ssize(streams))
            + " streams shows a sign of falling behind. The batches of the busiest" + share;
    const bool isNamed = streams.front().stream->name != TextId::None;
    return "The stream " + (isNamed ? streamName(application, 0) + ' ' : QString())
        + "shows no sign of falling behind. Its batches" + share;
}

/// That no rule fired does not mean that nothing could be fixed, so this says only what was looked for.
FlowStep ruledOutStep(const Profile& profile)
{
    const auto failure = std::ranges::find_if(
        profile.findings, [](const Finding& finding) { return finding.hasFailures && finding.hasStage(); });
    const bool lacksEvents = profile.longestStage->unseenTaskCount() > 0
        || std::ranges::any_of(profile.analysis->schedule.gaps,
                               [](const Gap& gap) { return gap.kind == GapKind::Unknown; });
    const std::vector<RddInfo>& rdds = profile.longestStage->stage->rdds;
    return {.question = "Do the stages have a costly fault?",
            .answer = lacksEvents ? "Cannot tell" : "None found",
            .evidence = sentences(
                {"Skewscope found no straggler, failure, lack of tasks or needless work that cost a tenth of the run.",
                 "It cannot see what your own functions do.",
                 failure == profile.findings.end()
                     ? QString()
                     : "Tasks failed in stage " + formatStageKey(failure->stage) + ", but that cost little of the run.",
                 lacksEvents ? "The source lacks some of the tasks." : "",
                 !rdds.empty() && rdds.front().name == TextId::None
                     ? "The REST API does not describe RDDs, so only the event log can show a cache that overflows or "
                       "a costly join of RDDs."
                     : "",
                 profile.analysis->simulator.isReliable()
                     ? ""
                     : "Skewscope cannot simulate this run closely enough to predict anything."})};
}

/// Where no finding leads, the largest row still tells where a change would count most.
std::optional<FlowStep> whereToStartStep(const Profile& profile, const LargeRow& largest)
{
    const AccountRow& row = largest.row;
    const auto step = [](const char* answer, const QString& evidence) {
        return FlowStep{.question = "Where would a change count most?", .answer = answer, .evidence = evidence};
    };
    if (row.gap == GapKind::Unknown || profile.analysis->isMostlyStreams)
        return std::nullopt;
    const bool isStart = row.gap == GapKind::StartUp || row.gap == GapKind::WaitingForExecutors;
    if (isStart && !profile.application->info.completed)
        return std::nullopt;
    if (isStart)
        return step("In the start",
                    "The run is short beside the time that Spark took to start. Do more work in each application, or "
                    "keep one session for several jobs.");
    if (row.gap == GapKind::BetweenJobs) {
        return step(
            "On the driver",
            sentences({"Spark logs nothing outside jobs. In a shell or notebook, probably nobody ran anything. "
                       "In a batch job, thread dumps of the driver show what it does.",
                       holdsIdleExecutors(*profile.analysis) ? "Dynamic allocation would give the idle executors back."
                                                             : ""}));
    }
    if (row.gap || 2 * row.driverMs > row.wallMs)
        return step("On the driver", "Spark pays this time for each query or job, so run fewer and larger ones.");
    const bool hasQueue = !row.stages.empty() && profile.application->findStage(row.stages.front())->hasQueuedTasks();
    const bool coresHelp = hasQueue || (isKnown(largest.twiceCoresMs) && 4 * largest.twiceCoresMs >= row.wallMs);
    return step("In the work itself",
                (coresHelp ? "Add cores, or give " : "Give ") + nameOf(row)
                    + " fewer rows or columns, or cheaper functions.");
}

} // namespace

std::optional<std::size_t> findingOfGaps(const Profile& profile, const AccountRow& row)
{
    for (std::size_t position = 0; row.gap && position < profile.findings.size(); ++position) {
        const Finding& finding = profile.findings[position];
        if (!isAboutGaps(finding) || !finding.isWorthMentioning())
            continue;
        std::vector spans{finding.span};
        for (std::size_t gap = 0; finding.change && gap < finding.change->gaps().size(); ++gap)
            spans.push_back(finding.change->gaps()[gap].span);
        const TimeSpans own = united(std::move(spans));
        if (2 * totalMs(intersection(row.spans, own)) > std::min(totalMs(own), row.wallMs))
            return position;
    }
    return {};
}

std::vector<Tag> tagsOf(const Profile& profile, const AccountRow& row)
{
    if (const std::optional<std::size_t> position = findingOfGaps(profile, row)) {
        const Finding& finding = profile.findings[*position];
        return finding.severity > Severity::Info ? std::vector<Tag>{{finding.cause.label, finding.severity}}
                                                 : std::vector<Tag>();
    }
    QStringList seen;
    for (const Finding& finding : profile.findings) {
        if (isAboutGaps(finding))
            seen += finding.cause.label;
    }
    constexpr std::size_t mostStagesAsked = 200;
    std::vector<Tag> tags;
    for (const StageKey key : std::span(row.stages).first(std::min(mostStagesAsked, row.stages.size()))) {
        for (const Tag& tag : tagsOf(profile, key)) {
            if (!seen.contains(tag.label)) {
                seen += tag.label;
                tags.push_back(tag);
            }
        }
    }
    std::ranges::stable_sort(tags, std::greater(), &Tag::severity);
    return tags;
}

Explanation explainApplication(const Profile& profile)
{
    const Finding* lead = profile.leadFinding();
    Explanation explanation = lead
        ? explainFinding(profile, *lead)
        : Explanation{.headline = troubleOf(profile), .taskTime = profile.analysis->taskTime};
    if (profile.stages.empty())
        return explanation;
    if (explanation.headline.isEmpty())
        explanation.headline = paceOfStreams(profile);
    std::span<const LargeRow> rows = profile.largeRows;
    if (explanation.headline.isEmpty() && !rows.empty() && rows.front().row.wallMs > 0) {
        explanation.headline = statementOf(profile, rows.front());
        if (std::optional<FlowStep> step = whereToStartStep(profile, rows.front()))
            explanation.steps.push_back(std::move(*step));
        if (const std::int64_t unseen = profile.longestStage->unseenTaskCount(); unseen > 0)
            explanation.headline +=
                " The source lacks the end of " + formatCounted(unseen, "task") + " of the longest stage.";
        rows = rows.subspan(1);
    } else if (explanation.headline.isEmpty()) {
        explanation.headline = "No task ran.";
    }
    if (lead && !profile.analysis->isMostlyStreams && !lead->failedJob && !rows.empty()
        && isMostlyDriver(profile, rows.front().row)) {
        explanation.headline += ' ' + timeOfRow(profile, rows.front().row);
        rows = rows.subspan(1);
    }
    for (const LargeRow& large : rows) {
        if (!hasFinding(profile, large.row))
            explanation.notes += statementOf(profile, large);
    }

    if (!lead)
        explanation.steps.push_back(ruledOutStep(profile));
    return explanation;
}

QString largestOtherPart(const Profile& profile)
{
    const Finding* lead = profile.leadFinding();
    if (!lead || profile.largeRows.empty())
        return {};
    const AccountRow& row = profile.largeRows.front().row;
    const bool isOfLead =
        row.gap ? findingOfGaps(profile, row) == 0U : std::ranges::find(row.stages, lead->stage) != row.stages.end();
    return isOfLead ? QString() : timeOfRow(profile, row);
}

QString useOfCores(const Profile& profile)
{
    const Schedule& schedule = profile.analysis->schedule;
    const Simulator& simulator = profile.analysis->simulator;
    if (!isKnown(simulator.cores()) || schedule.heldCoreMs <= 0)
        return "The source does not tell how busy the run's cores were.";
    const Sizing sizing = sizingOf(*profile.analysis);
    const std::optional<std::int64_t> meanCores = meanOfVaryingCores(*profile.analysis);
    return sentences({(meanCores ? "The run held " + formatCounted(*meanCores, "core") + " on average, busy for "
                                 : QString("The run's cores were busy for "))
                          + formatPercent(std::min(1.0, ratioOf(schedule.usedCoreMs, schedule.heldCoreMs))) + " of its "
                          + formatDuration(schedule.span.durationMs()) + '.',
                      sizing.curve.empty() ? QString() : sizing.conclusion()});
}

Explanation explainQuery(const Profile& profile, std::int64_t queryId)
{
    const Application& application = *profile.application;
    const Query* query = application.findQuery(queryId);
    std::vector<const Stage*> stages;
    const StageActivity* longest = nullptr;
    std::int64_t stagesMs = 0;
    Explanation explanation;
    // A command such as Delta's CREATE TABLE does its work in queries that it starts.
    const auto isWithin = [&](std::int64_t id) {
        const Query* other = application.findQuery(id);
        return id == queryId || (other && other->rootId == queryId);
    };
    for (const StageActivity& activity : profile.analysis->schedule.stages) {
        if (!isWithin(activity.stage->queryId))
            continue;
        stages.push_back(activity.stage);
        stagesMs += totalMs(activity.spans);
        explanation.taskTime += profile.findStage(activity.stage->key)->taskTime();
        if (!longest || activity.wallMs > longest->wallMs)
            longest = &activity;
    }
    const std::int64_t durationMs = querySpan(application, query ? *query : Query(), stages).durationMs();
    const auto leads = [&](const Finding& finding) {
        const bool concerns = isWithin(finding.queryId) || std::ranges::binary_search(finding.alsoQueries, queryId);
        return concerns && (finding.severity > Severity::Info || canLead(finding, durationMs));
    };
    for (const std::vector<Finding>* findings : {&profile.findings, &profile.stageFindings}) {
        if (const auto found = std::ranges::find_if(*findings, leads); found != findings->end())
            return explainFinding(profile, *found);
    }

    const bool isRunning = query && !isKnown(query->endMs) && !application.info.completed;
    explanation.headline =
        "Query " + QString::number(queryId) + (isRunning ? " has run for " : " took ") + formatDuration(durationMs);
    if (query && query->error != TextId::None) {
        explanation.headline +=
            ", and ended in an error: " + asSentence(failureSummary({.message = query->error}, application.text));
    } else if (!longest) {
        explanation.headline += ". The source has no stage of it.";
    } else if (2 * stagesMs < durationMs) {
        explanation.headline +=
            ". Its tasks ran for only " + formatDuration(stagesMs) + " of that, so more cores would hardly help.";
    } else {
        const StageKey key = longest->stage->key;
        const AccountRow row{.wallMs = longest->wallMs,
                             .usedCoreMs = longest->usedCoreMs,
                             .heldCoreMs = longest->heldCoreMs,
                             .taskTime = profile.findStage(key)->taskTime()};
        explanation.headline +=
            ". The largest part, " + formatDuration(row.wallMs) + ", went to " + stageReference(profile, key) + '.';
        explanation.steps = {
            {.question = "What limits stage " + formatStageKey(key) + '?',
             .answer = row.taskTime.totalMs() > 0 ? "Its tasks " + mainActivityOf(row.taskTime) : "Cannot tell",
             .evidence = limitOf({row, twiceCoresMs(*profile.analysis, {key})})}};
    }
    return explanation;
}

} // namespace skewscope
