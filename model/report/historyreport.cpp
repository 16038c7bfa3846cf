#include "model/report/historyreport.h"

#include "model/core/jsonwriter.h"
#include "model/text/format.h"
#include "model/text/words.h"

namespace skewscope {
namespace {

constexpr auto numberColumn = doc::Table::Kind::Number;

QString orDash(std::int64_t value, QString (*format)(std::int64_t))
{
    return isKnown(value) ? format(value) : "–";
}

doc::Table jobTable(const History& history, const HistoryWords& words)
{
    doc::Table table{{{"Job"},
                      {"Runs", numberColumn},
                      {"Last run"},
                      {"Recent duration", numberColumn},
                      {"Trend"},
                      {"Idle cores", numberColumn},
                      {"Top finding"}}};
    for (const JobHistory& job : history.jobs) {
        const RunSummary::TopFinding* finding = job.topFinding();
        table.rows.push_back({{shortened(words.nameOf(job), 50)},
                              {formatCount(std::ssize(job.runs))},
                              HistoryWords::statusOf(*job.runs.back()),
                              {orDash(job.trend.usualMs, formatDuration)},
                              HistoryWords::trendOf(job),
                              {orDash(job.idleCoreMs, formatCoreTime)},
                              finding ? doc::Text{finding->cause.label, doc::moodOf(finding->severity)} : doc::Text()});
    }
    return table;
}

/// The latest runs, and those around each slowdown.
doc::Table runTable(const JobHistory& job, const HistoryWords& words)
{
    constexpr std::size_t latestRuns = 10;
    doc::Table table{{{"Started"},
                      {"Application"},
                      {"Status"},
                      {"Duration", numberColumn},
                      {"Input", numberColumn},
                      {"Cores", numberColumn},
                      {"Remark"}}};
    for (std::size_t position = 0; position < job.runs.size(); ++position) {
        const auto isNear = [&](const Slowdown& one) {
            return position + 2 > one.runBefore && position < one.firstRun + 2;
        };
        if (position + latestRuns < job.runs.size() && std::ranges::none_of(job.trend.slowdowns, isNear))
            continue;
        const RunSummary& run = *job.runs[position];
        doc::Text remark = words.remarkOn(job, position);
        remark.text = shortened(remark.text, 70);
        table.rows.push_back({{HistoryWords::dateOf(job, position)},
                              {words.idOf(run)},
                              HistoryWords::statusOf(run),
                              {orDash(run.listing.durationMs, formatDuration)},
                              {HistoryWords::inputOf(job, run)},
                              {orDash(run.cores, formatCount)},
                              remark});
    }
    if (table.rows.size() < job.runs.size())
        table.footnote = "These are " + formatCount(std::ssize(table.rows)) + " of the "
            + formatCounted(std::ssize(job.runs), "run") + ". The JSON report has all.";
    return table;
}

void addJob(doc::Document& document, const JobHistory& job, const HistoryWords& words, const JobChartDrawer& drawChart)
{
    document.add(doc::Heading{words.nameOf(job)});
    if (const QString failures = HistoryWords::latestFailuresOf(job); !failures.isEmpty())
        document.add(doc::Paragraph{{failures, doc::Mood::Bad}});
    for (const Slowdown& slowdown : job.trend.slowdowns)
        document.add(doc::Paragraph{
            {words.summaryOf(job, slowdown), slowdown.recoveredRun ? doc::Mood::Neutral : doc::Mood::Hot}});
    if (job.trend.slowdowns.empty())
        document.add(doc::Paragraph{{HistoryWords::summaryWithoutSlowdown(job)}});
    if (drawChart && job.runs.size() > 1) {
        const auto isFigure = [](const doc::Block& block) { return std::holds_alternative<doc::Figure>(block); };
        document.add(doc::Figure{.name = "job-" + QString::number(std::ranges::count_if(document.blocks, isFigure) + 1),
                                 .caption = "The duration and the input of each run, oldest first.",
                                 .svg = drawChart(job)});
    }
    document.add(runTable(job, words));
}

doc::Text headlineOf(const History& history, const HistoryWords& words)
{
    QStringList slower;
    QStringList failing;
    bool hasTrend = false;
    for (const JobHistory& job : history.jobs) {
        hasTrend |= job.trend.countedRuns >= 3;
        if (std::ranges::any_of(job.trend.slowdowns, [](const Slowdown& one) { return !one.recoveredRun; }))
            slower += words.nameOf(job);
        if (job.runs.back()->status == RunStatus::Failed)
            failing += words.nameOf(job);
    }
    const QString failures =
        failing.isEmpty() ? QString() : " The last run failed for " + asSentence(shortList(failing));
    if (!slower.isEmpty())
        return {formatCounted(slower.size(), "job") + (slower.size() == 1 ? " has" : " have")
                    + " become lastingly slower: " + asSentence(shortList(slower)) + failures,
                doc::Mood::Hot};
    if (!hasTrend)
        return {"No job has the 3 finished runs that a trend needs." + failures};
    return {"No job is lastingly slower than it was." + failures,
            failing.isEmpty() ? doc::Mood::Good : doc::Mood::Notice};
}

void writeRun(JsonWriter& json, const RunSummary& run, const HistoryWords& words)
{
    json.beginObject();
    json.key("id").text(run.listing.attemptId.isEmpty() ? words.idOf(run) : words.idOf(run).section('/', 0, -2));
    json.key("attemptId").textOrNull(run.listing.attemptId.isEmpty() ? QString() : words.idOf(run).section('/', -1));
    json.key("startTimeEpoch").known(run.listing.startMs);
    json.key("durationMs").known(run.listing.durationMs);
    json.key("status").text(HistoryWords::statusOf(run).text.replace(' ', '-'));
    json.key("problem").textOrNull(words.problemOf(run));
    json.key("inputBytes").known(run.wasRead() ? run.input.bytes : unknown);
    json.key("inputRecords").known(run.wasRead() ? run.input.records : unknown);
    json.key("cores").known(run.cores);
    json.key("idleCoreMs").known(run.idleCoreMs);
    json.key("topFinding");
    if (const auto& finding = run.topFinding) {
        json.beginObject().key("cause").text(finding->cause.name).key("severity").text(severityName(finding->severity));
        json.key("recoverableMs")
            .known(finding->recoverableMs)
            .key("summary")
            .text(words.findingOf(&*finding).text)
            .endObject();
    } else {
        json.null();
    }
    json.key("location").textOrNull(words.isRedacted() ? QString() : run.listing.location);
    json.endObject();
}

void writeSlowdown(JsonWriter& json, const JobHistory& job, const Slowdown& slowdown, const HistoryWords& words)
{
    constexpr std::array reasons{"data", "plan", "settings", "skew", "cluster", "unknown"};
    const auto idAt = [&](std::size_t position) { return words.idOf(*job.runs[position]).section('/', 0, 0); };
    json.beginObject();
    json.key("runId").text(idAt(slowdown.firstRun));
    json.key("reason").text(reasons.at(static_cast<std::size_t>(slowdown.differences.reason)));
    const std::optional<Cause>& cause = slowdown.differences.newCause;
    json.key("cause").textOrNull(cause ? QString(cause->name) : QString());
    json.key("summary").text(words.summaryOf(job, slowdown));
    json.key("previousRunId").text(idAt(slowdown.runBefore));
    json.key("beforeMs").integer(slowdown.beforeMs).key("afterMs").integer(slowdown.afterMs);
    json.key("gradual").boolean(slowdown.isGradual);
    json.key("recoveredRunId").textOrNull(slowdown.recoveredRun ? idAt(*slowdown.recoveredRun) : QString());
    json.endObject();
}

} // namespace

doc::Document historyReport(const History& history, const HistoryWords& words, const JobChartDrawer& drawChart)
{
    constexpr int mostSteadyJobs = 3;
    std::int64_t runs = 0;
    std::int64_t unread = 0;
    doc::Table unreadable{{{"Log"}, {"Reason"}}};
    for (const JobHistory& job : history.jobs) {
        runs += std::ssize(job.runs);
        for (const RunPointer& run : job.runs) {
            unread += run->status == RunStatus::NotRead ? 1 : 0;
            if (run->status == RunStatus::Unreadable)
                unreadable.rows.push_back({{words.idOf(*run)}, {words.problemOf(*run)}});
        }
    }
    doc::Document document{"Spark history",
                           formatCounted(runs, "run") + " of " + formatCounted(std::ssize(history.jobs), "job")};
    document.add(doc::Headline{headlineOf(history, words)});
    if (unread > 0) {
        document.add(doc::Paragraph{{"The logs of " + formatCounted(unread, "run")
                                         + " were not read, so only their durations are known. To download the runs of "
                                           "a job, name it with --app.",
                                     doc::Mood::Notice}});
    }
    document.add(jobTable(history, words));
    int steadyJobs = 0;
    for (const JobHistory& job : history.jobs) {
        const bool hasSeries = job.runs.size() >= 3 || history.jobs.size() == 1;
        if (!job.trend.slowdowns.empty() || (hasSeries && ++steadyJobs <= mostSteadyJobs))
            addJob(document, job, words, drawChart);
    }
    if (!unreadable.rows.empty()) {
        document.add(doc::Heading{"Logs that cannot be read"});
        document.add(std::move(unreadable));
    }
    return document;
}

void writeReport(JsonWriter& json, const History& history, const HistoryWords& words)
{
    json.beginObject().key("schema").integer(1).key("jobs").beginArray();
    for (const JobHistory& job : history.jobs) {
        json.beginObject().key("name").text(words.nameOf(job));
        json.key("usualDurationMs").known(job.trend.usualMs);
        json.key("idleCoreMs").known(job.idleCoreMs).key("wastedCoreMs").known(job.wastedCoreMs);
        json.key("runs").beginArray();
        for (const RunPointer& run : job.runs)
            writeRun(json, *run, words);
        json.endArray().key("changes").beginArray();
        for (const Slowdown& slowdown : job.trend.slowdowns)
            writeSlowdown(json, job, slowdown, words);
        json.endArray().endObject();
    }
    json.endArray().endObject();
}

} // namespace skewscope
