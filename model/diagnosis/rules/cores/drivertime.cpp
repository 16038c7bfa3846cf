#include "model/core/jsonwriter.h"
#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/rules/cores/gapgroup.h"
#include "model/plan/callsite.h"

namespace skewscope {
namespace {

constexpr Cause driverTimeCause{"driver-time", "driver time", Cause::Scale::Own};
constexpr std::int64_t shortestDriverGapMs = 2000;
constexpr std::int64_t shortestStallMs = 30'000;
constexpr std::int64_t shortestFirstStallMs = 55'000; ///< a slow start-up can be part of it
constexpr double idleShareOfRun = 0.2;
constexpr int largePlanSize = 100; ///< in operators or columns
constexpr int hugePlanSize = 300;
constexpr std::int64_t largeResultBytes = 4 * mebibyte;

/// Why the driver was busy, as far as that decides the fix.
enum class DriverWork : std::uint8_t { LargePlan, LargeResult, Commit, Listing, Broadcast, OtherInQuery, Stall, Idle };

/// Whether a person or a client decides when the next job comes, as in a shell, a notebook or a server.
bool waitsForUser(const Application& application)
{
    const QString name = application.text[application.info.name].toLower();
    const auto isInName = [&](const char* word) { return name.contains(QLatin1String(word)); };
    if (const auto source = application.setting("spark.databricks.clusterSource"))
        return source != "JOB";
    if (application.setting("spark.repl.class.uri") || application.setting("spark.repl.class.outputDir")
        || std::ranges::any_of(std::array{"shell", "notebook", "jupyter", "zeppelin", "livy", "thrift", "kyuubi",
                                          "connect server", "sparksql::", "sparklyr"},
                               isInName))
        return true;
    // Python starts Spark as a shell from a notebook and from a script alike. Only a call site tells them apart.
    bool namesScript = false;
    for (const Job& job : application.jobs) {
        const std::string_view callSite = application.text.view(job.callSite);
        if (contains(callSite, "ipykernel") || contains(callSite, "<ipython") || contains(callSite, "<stdin>"))
            return true;
        namesScript = namesScript || contains(callSite, ".py:");
    }
    return !namesScript && application.setting("spark.ui.showConsoleProgress") == "true";
}

bool waitsForTriggers(const Application& application)
{
    return !application.streams.empty() || std::ranges::any_of(application.jobs, [&](const Job& job) {
        return isKnown(job.streamingBatchId) || application.text.view(job.description).starts_with("Streaming job");
    });
}

class GapJudge {
public:
    explicit GapJudge(const Application& application)
        : m_application(application)
        , m_isStream(waitsForTriggers(application))
        , m_isUnattended(!m_isStream && !waitsForUser(application))
    {
    }

    std::optional<DriverWork> workIn(const Gap& gap) const
    {
        const bool isLong = gap.span.durationMs() >= shortestDriverGapMs;
        if (gap.kind == GapKind::Unknown || gap.kind == GapKind::WaitingForExecutors || (m_isStream && !gap.isInQuery))
            return std::nullopt;
        if (gap.kind == GapKind::Planning && isLargePlan(gap))
            return DriverWork::LargePlan;
        if (gap.kind == GapKind::Collect && subjectOf(m_application, gap).bytes >= largeResultBytes) {
            // What a library such as MLlib collects is part of its method, and not the user's to change.
            const bool isOwn = !callSiteOf(m_application, *m_application.findStage(gap.before)).isInLibrary;
            return isOwn ? std::optional(DriverWork::LargeResult) : std::nullopt;
        }
        if (!isLong)
            return std::nullopt;
        if (gap.kind == GapKind::Commit)
            return DriverWork::Commit;
        if (gap.kind == GapKind::Listing)
            return DriverWork::Listing;
        if (gap.kind == GapKind::Broadcast)
            return DriverWork::Broadcast;
        if (gap.isInQuery)
            return DriverWork::OtherInQuery;
        if (gap.kind == GapKind::StartUp)
            return std::nullopt;
        // On Databricks the application is the cluster, which starts before the job and ends after it.
        const bool isEdge = !isKnown(gap.before.id) || !isKnown(gap.after.id);
        const std::int64_t leastMs = isKnown(gap.before.id) ? shortestStallMs : shortestFirstStallMs;
        const bool isStall = m_isUnattended && gap.kind == GapKind::BetweenJobs && gap.span.durationMs() >= leastMs
            && !(isEdge && m_application.setting("spark.databricks.clusterSource"));
        return isStall ? DriverWork::Stall : DriverWork::Idle;
    }

    bool isUnattended() const { return m_isUnattended; }

private:
    int sizeOf(std::int64_t queryId) const
    {
        const PlanSize plan = planSizeOf(m_application, queryId);
        return std::max(plan.operators, plan.columns);
    }

    /// As when each pass of a loop builds on the one before. A pass may run two queries.
    bool isGrowing(std::int64_t queryId) const
    {
        constexpr int passes = 3;
        int laterSize = sizeOf(queryId);
        for (int pass = 0; pass < passes; ++pass) {
            queryId -= 2;
            const int size = sizeOf(queryId);
            if (size == 0 || size >= std::exchange(laterSize, size))
                return false;
        }
        return true;
    }

    /// A report with a few hundred operators or columns takes some seconds to plan, and there is nothing to shorten.
    bool isLargePlan(const Gap& gap) const
    {
        const int size = sizeOf(gap.queryId);
        return size >= hugePlanSize
            || (size >= largePlanSize && (gap.span.durationMs() >= threshold::warningMs || isGrowing(gap.queryId)));
    }

    const Application& m_application;
    bool m_isStream;
    bool m_isUnattended;
};

Fix shortenPlanFix(const PlanSize& plan)
{
    if (plan.columns > plan.operators) {
        return {.name = "shorten-plan",
                .title = "Add the columns in one step",
                .advice = "Each withColumn() makes Spark analyse the whole plan again. Collect the "
                    + formatCount(plan.columns) + " columns in a list, and pass it to one select() or withColumns()."};
    }
    Fix fix{.name = "shorten-plan",
            .title = "Shorten the plan with a checkpoint",
            .advice = "Spark analyses the whole plan again at each step, and cache() does not shorten it. In a loop, "
                      "call this function "
                      "every few passes. Where executors may be lost, use checkpoint(), or write the rows "
                      "and read them back. Replace a union for each file or value by one read or join."};
    Snippet snippet("cut_plan");
    snippet.finish({snippet.addParameter({}, "df"), {{"localCheckpoint", {}}}, {}}, fix);
    fix.sql.clear();
    return fix;
}

struct DriverTimeEvidence : GapGroup {
    DriverWork work = DriverWork::Idle;

    QString headline(const FindingContext& context) const override
    {
        const QString time = formatDuration(totalMs());
        const Gap& gap = longest();
        const GapSubject subject = subjectOf(context.application, gap);
        const QString start = "The driver spent " + time + ' ';
        switch (work) {
        case DriverWork::LargePlan:
            return start + "planning, with no task running. The plan of query " + QString::number(gap.queryId) + " has "
                + planInWords(context) + '.';
        case DriverWork::LargeResult:
            return start + "on collected rows, with no task running. Stage " + QString::number(gap.before.id)
                + " had sent it " + formatBytes(subject.bytes) + '.';
        case DriverWork::OtherInQuery:
            return "The driver worked alone for " + time
                + (gaps.size() == 1 ? " in query " + QString::number(gap.queryId) : " within queries")
                + ", with no task running.";
        case DriverWork::Stall:
            return "For " + time + " no query or job ran, while the driver ran your own code or waited for something.";
        case DriverWork::Idle:
            return "For " + time + " no job ran: the driver was idle, or ran your own code.";
        default:
            break;
        }
        if (ratioOf(gap.span.durationMs(), totalMs()) >= 0.95)
            return start + gapTitle(gap.kind, subject) + ", with no task running.";
        return start + gapTitle(gap.kind, {}) + ", with no task running. The longest was "
            + formatDuration(gap.span.durationMs()) + ", " + gapTitle(gap.kind, subject) + '.';
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const bool isBetween = work == DriverWork::Stall || work == DriverWork::Idle;
        explanation.steps = {whereStep(context, isBetween ? "Outside any job" : "To the driver"), whatStep(context)};
        if (std::optional<Fix> fix = fixFor(context))
            explanation.fixes = {std::move(*fix)};
        else if (work == DriverWork::Idle && !isKnown(longest().after.id))
            explanation.notes += "The longest gap follows the last job. Stop the session when its work is done.";
        else
            explanation.notes += "Thread dumps of the driver, taken during such a gap, show what it is doing.";
        const bool givesBack = isBetween && holdsIdleExecutors(*context.profile.analysis);
        explanation.notes += QString("More executors would not shorten this time.")
            + (givesBack ? " Dynamic allocation would give the idle ones back." : "");
    }

    void writeFields(JsonWriter& json) const override { json.key("phase").text(gapKindName(longest().kind)); }

    QString planInWords(const FindingContext& context) const
    {
        const PlanSize plan = planSizeOf(context.application, longest().queryId);
        return plan.columns > plan.operators ? formatCounted(plan.columns, "column")
                                             : formatCounted(plan.operators, "operator");
    }

    FlowStep whatStep(const FindingContext& context) const
    {
        const Gap& gap = longest();
        const TextPool& text = context.application.text;
        const QString line = context.query
            ? callSiteOf(text.view(context.query->callSite), text.view(context.query->details)).place
            : QString();
        const QString query = "query " + QString::number(gap.queryId) + (line.isEmpty() ? line : " (" + line + ')');
        const GapSubject subject = subjectOf(context.application, gap);
        FlowStep step{.question = "What was the driver doing?", .answer = withCapital(gapTitle(gap.kind, subject))};
        if (work == DriverWork::LargePlan) {
            step.answer = gap.isInQuery ? "Planning" : "Probably planning";
            step.evidence = (gap.isInQuery ? "The gap lies within " : "The gap ends with the start of ") + query
                + ", whose plan has " + planInWords(context) + '.';
        } else if (work == DriverWork::LargeResult) {
            step.answer = gap.isInQuery ? "Collecting rows" : "Probably working on collected rows";
            step.evidence = "The gap follows " + formatBytes(subject.bytes)
                + " of results, which one thread of the driver has to turn into objects.";
        } else if (work == DriverWork::Stall) {
            step.answer = "Cannot tell";
            step.evidence = "Spark logs nothing between jobs. The usual reasons are code that runs on the driver "
                            "alone, such as pandas, a wait for another system, and moving or listing files.";
        } else if (work == DriverWork::Idle) {
            step.answer = "Cannot tell";
            step.evidence = "Spark logs nothing between jobs. In a shell or notebook, probably nobody ran anything.";
        } else if (work == DriverWork::OtherInQuery && subject.command.isEmpty()) {
            step.answer = "Cannot tell";
            step.evidence = "The gap lies within " + query
                + ". The driver may have been asking the metastore, listing files, planning or running your own code.";
        } else if (context.query) {
            step.evidence = "The gap lies within " + query + '.';
        }
        return step;
    }

    std::optional<Fix> fixFor(const FindingContext& context) const
    {
        const GapSubject subject = subjectOf(context.application, longest());
        const QString table = subject.table.isEmpty() ? "the table" : subject.table;
        switch (work) {
        case DriverWork::LargePlan:
            return shortenPlanFix(planSizeOf(context.application, longest().queryId));
        case DriverWork::LargeResult:
            return Fix{"keep-on-executors", "Keep the rows on the executors",
                       "Do the work on these rows with DataFrame functions, and collect only the result. To hand them "
                       "on, write them to storage. To use them in another query, join with them."};
        case DriverWork::Commit:
            return Fix{"commit-faster", "Make the commit faster",
                       "The driver moves each file into place and registers each partition, one after another, and on "
                       "an object store each move is a copy. Write fewer files and partitions to "
                           + table
                           + ", or use a committer made for the store, or a table format such as Delta or Iceberg."};
        case DriverWork::Listing:
            return Fix{"list-less", "List fewer files",
                       "Filter " + table
                           + " on its partition columns, or read only the folders that you need. "
                             "Compact small files. A table format such as Delta or Iceberg needs no listing."};
        case DriverWork::Broadcast:
            return Fix{"broadcast-less", "Broadcast less",
                       "One thread of the driver builds the hash table. Drop columns and rows from the broadcast side, "
                       "or give that join a shuffle_hash or merge hint. Look at the driver's GC too."};
        default:
            return std::nullopt;
        }
    }
};

} // namespace

void findDriverTime(const Analysis& analysis, std::vector<Finding>& candidates)
{
    if (analysis.stages.empty())
        return;
    const GapJudge judge(*analysis.application);
    std::map<DriverWork, std::shared_ptr<DriverTimeEvidence>> groups;
    for (const Gap& gap : unclaimedGaps(analysis, candidates)) {
        if (const std::optional<DriverWork> work = judge.workIn(gap)) {
            auto& group = groups[*work];
            group = group ? group : std::make_shared<DriverTimeEvidence>();
            group->work = *work;
            group->gaps.push_back(gap);
        }
    }
    for (const auto& [work, group] : groups) {
        const bool knowsReason = work == DriverWork::LargePlan || work == DriverWork::LargeResult;
        if (knowsReason ? group->totalMs() < threshold::warningMs : !group->isUnusual())
            continue;
        // Outside a query, a person may have been thinking for a part of the time.
        const bool isMeasured =
            work == DriverWork::Commit || (knowsReason && (judge.isUnattended() || group->longest().isInQuery));
        const double keptShare = work == DriverWork::LargeResult || !isMeasured ? 0 : 0.1;
        Finding finding = gapFinding(analysis, driverTimeCause, group, keptShare, !isMeasured);
        if (work == DriverWork::Idle) {
            finding.severity = Severity::Info;
            finding.change = {};
            finding.recoverableMs = unknown;
            finding.isUpperBound = false;
        }
        if (work != DriverWork::Idle
            || ratioOf(group->totalMs(), analysis.schedule.span.durationMs()) >= idleShareOfRun)
            candidates.push_back(std::move(finding));
    }
}

} // namespace skewscope
