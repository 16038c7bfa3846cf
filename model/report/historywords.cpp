#include "model/report/historyreport.h"
#include "model/text/format.h"
#include "model/text/words.h"

namespace skewscope {
namespace {

QString formatChange(double ratio)
{
    if (ratio >= 2)
        return formatRatio(ratio);
    return (ratio >= 1 ? "+" : "−") + formatPercent(std::abs(ratio - 1));
}

/// "from 1.2 M to 3.5 M rows", or in bytes where those grew more.
QString fromTo(const Differences::Growth& growth)
{
    if (growth.before.records <= 0 || growthOf(growth) > 1.2 * ratioOf(growth.after.records, growth.before.records))
        return "from " + formatBytes(growth.before.bytes) + " to " + formatBytes(growth.after.bytes);
    return "from " + formatShortCount(growth.before.records) + " to " + formatShortCount(growth.after.records)
        + " rows";
}

const Slowdown* latestLastingSlowdown(const JobHistory& job)
{
    const std::vector<Slowdown>& all = job.trend.slowdowns;
    const auto latest = std::find_if(all.rbegin(), all.rend(), [](const Slowdown& one) { return !one.recoveredRun; });
    return latest == all.rend() ? nullptr : &*latest;
}

} // namespace

HistoryWords::HistoryWords(std::optional<Redactor> redactor)
    : m_redactor(std::move(redactor))
{
}

QString HistoryWords::nameOf(const JobHistory& job) const
{
    constexpr qsizetype longestName = 200;
    return shortened((m_redactor ? m_redactor->aliasOfApplication(job.name) : job.name).simplified(), longestName);
}

QString HistoryWords::idOf(const RunSummary& run) const
{
    if (!run.listing.id.isEmpty())
        return m_redactor ? m_redactor->redactId(run.listing.idAndAttempt()) : run.listing.idAndAttempt();
    const QString fileName = run.listing.location.section('/', -1);
    return m_redactor ? m_redactor->aliasOfApplication(fileName) : fileName;
}

QString HistoryWords::problemOf(const RunSummary& run) const
{
    // The problem of a log that was read is a warning, which quotes nothing.
    return m_redactor && run.status == RunStatus::Unreadable
        ? "The log cannot be read. The reason is left out, since it can name a path or a host."
        : run.problem;
}

doc::Text HistoryWords::findingOf(const RunSummary::TopFinding* finding) const
{
    if (!finding)
        return {};
    const QString label = withCapital(finding->cause.label);
    return {m_redactor ? label : label + ": " + finding->headline, doc::moodOf(finding->severity)};
}

QString HistoryWords::tableName(const QString& name) const
{
    return m_redactor ? m_redactor->aliasOfTable(name) : name;
}

QString HistoryWords::stageName(const QString& title) const
{
    return m_redactor || title.isEmpty() ? QString("one stage") : "the stage “" + title + "”";
}

QString HistoryWords::dataInWords(const Differences& found) const
{
    if (found.joinedRows)
        return "A join puts out far more rows for each row that it reads: its output grew " + fromTo(*found.joinedRows)
            + ". Look for keys that have become duplicates.";
    if (found.input) {
        if (found.plan) // which may only read the same tables more often
            return "What the stages read grew " + fromTo(*found.input) + '.';
        const QString& table = found.input->table;
        return (table.isEmpty() ? "The input" : "The input from " + tableName(table)) + " grew " + fromTo(*found.input)
            + '.';
    }
    return found.stageRows
        ? "The input is about as large, but what one stage reads grew " + fromTo(*found.stageRows) + '.'
        : QString();
}

QString HistoryWords::planInWords(const Differences& found) const
{
    if (!found.plan)
        return {};
    const Differences::Plan& plan = *found.plan;
    if (const auto& join = plan.lostBroadcast) {
        const QString table =
            join->broadcastTable.isEmpty() ? "One side" : "The table " + tableName(join->broadcastTable);
        const QString strategy = join->operatorName.contains("SortMerge") ? "sort-merge" : "shuffled hash";
        const bool isBySetting = found.reason == SlowdownReason::Settings;
        return table
            + (plan.broadcastGrowth && !isBySetting ? " grew past the broadcast limit, " + fromTo(*plan.broadcastGrowth)
                                                    : " is no longer broadcast")
            + ", and the join" + (m_redactor ? "" : " on " + join->key) + " is now a " + strategy + " join.";
    }
    if (!plan.unprunedTable.isEmpty())
        return "The scan of " + tableName(plan.unprunedTable) + " has lost its partition filter, and reads more.";
    if (plan.lostCache)
        return "The job no longer caches data that it used to cache.";
    QStringList changes;
    if (!plan.addedOperators.isEmpty())
        changes += "now has " + listInWords(plan.addedOperators.mid(0, 4));
    if (!plan.droppedOperators.isEmpty())
        changes += "no longer has " + listInWords(plan.droppedOperators.mid(0, 4), "or");
    if (found.before->stageCount != found.after->stageCount)
        changes += "runs " + formatCounted(found.after->stageCount, "stage") + " instead of "
            + formatCount(found.before->stageCount);
    return sentences({changes.isEmpty() ? "The plan has changed." : "The plan " + changes.join(", and ") + '.',
                      m_redactor || plan.newStage.isEmpty()
                          ? QString()
                          : "The longest new work is " + stageName(plan.newStage) + '.'});
}

QString HistoryWords::settingsInWords(const Differences& found) const
{
    constexpr std::size_t mostNamed = 3;
    constexpr qsizetype longestValue = 60;
    QStringList changes;
    for (const auto& setting : std::span(found.settings).first(std::min(found.settings.size(), mostNamed))) {
        const bool isVersion = setting.key == sparkVersionKey;
        const auto shown = [&](const std::optional<QString>& value) {
            if (!value)
                return QString("its default");
            if (m_redactor)
                return shortened(isVersion ? m_redactor->redactId(*value)
                                           : m_redactor->redactValueOf(setting.key, *value),
                                 longestValue);
            return shortened(*value, longestValue);
        };
        const QString key = m_redactor && !isVersion ? m_redactor->redactKey(setting.key) : setting.key;
        changes += (isVersion ? key : "The setting " + key) + " went from " + shown(setting.before) + " to "
            + shown(setting.after) + '.';
    }
    if (found.settings.size() > mostNamed)
        changes += formatCounted(std::ssize(found.settings) - std::ssize(changes), "more setting") + " changed.";
    return sentences(changes);
}

QString HistoryWords::reasonInWords(const Differences& found, SlowdownReason reason) const
{
    using enum SlowdownReason;
    switch (reason) {
    case Data:
        // A plan's sentence tells of the growth that goes with it, and other work reads other amounts.
        return found.plan && (found.plan->broadcastGrowth || !found.plan->unprunedTable.isEmpty() || !found.input)
            ? QString()
            : dataInWords(found);
    case Plan:
        return planInWords(found);
    case Settings:
        return settingsInWords(found);
    case Skew:
        return found.hasNewSkew ? "There is new skew in " + stageName(found.after->skewedStage)
                + ": tasks with far more rows than their peers hold the run up for "
                + formatDuration(found.after->skewMs) + '.'
                                : QString();
    case Cluster:
        return sentences({found.hasFewerCores ? "The cluster shrank from " + formatCount(found.before->cores) + " to "
                                  + formatCounted(found.after->cores, "core") + '.'
                                              : QString(),
                          found.hasSlowMachine ? "A slow or lost executor holds the run up for "
                                  + formatDuration(found.after->slowMachineMs) + '.'
                                               : QString()});
    case Unknown:
        break;
    }
    if (!found.before)
        return "The reason is unknown, since the logs of these runs have not been read.";
    return (found.newCause ? "" : "The data, the plan, the settings and the cores do not explain it. ")
        + QString("Most of the extra time ")
        + (found.slowerStage ? "is spent in tasks, above all in " + stageName(*found.slowerStage)
                             : "passes while no task runs")
        + '.';
}

QString HistoryWords::summaryOf(const JobHistory& job, const Slowdown& slowdown) const
{
    using enum SlowdownReason;
    const Differences& found = slowdown.differences;
    const QString since = dateOf(job, slowdown.firstRun);
    QString period = slowdown.isGradual ? "Slower run by run, and clearly so since " + since : "Slower since " + since;
    if (slowdown.recoveredRun)
        period = "Slower from " + since + " until it recovered on " + dateOf(job, *slowdown.recoveredRun);
    QStringList parts{period + ": " + formatDuration(slowdown.afterMs) + " instead of "
                          + formatDuration(slowdown.beforeMs) + " ("
                          + formatChange(ratioOf(slowdown.afterMs, slowdown.beforeMs)) + ").",
                      reasonInWords(found, found.reason)};
    for (const SlowdownReason other : {Plan, Skew, Cluster, Data, Settings})
        parts += other == found.reason || found.reason == Unknown ? QString() : reasonInWords(found, other);
    if (found.newCause && !found.hasNewSkew)
        parts += "The slower runs have a new finding, “" + QString(found.newCause->label) + "”, which costs "
            + formatDuration(found.newCauseMs) + '.';
    return sentences(parts);
}

QString HistoryWords::summaryWithoutSlowdown(const JobHistory& job)
{
    const Trend& trend = job.trend;
    if (trend.countedRuns < 3)
        return "A trend needs at least 3 finished runs, and this job has "
            + (trend.countedRuns == 0 ? "none" : formatCount(trend.countedRuns)) + '.';
    return "No lasting slowdown in " + formatCounted(trend.countedRuns, "finished run") + ". The job usually takes "
        + formatDuration(trend.usualMs) + '.'
        + (trend.isLastRunSlow ? " The last run was slower, but it is too early to tell whether that lasts." : "");
}

QString HistoryWords::latestFailuresOf(const JobHistory& job)
{
    std::size_t first = job.runs.size();
    while (first > 0 && job.runs[first - 1]->status == RunStatus::Failed)
        --first;
    const auto count = static_cast<std::int64_t>(job.runs.size() - first);
    if (count <= 1)
        return count == 0 ? QString() : "The last run failed.";
    return "The last " + formatCount(count) + " runs failed, since " + dateOf(job, first) + '.';
}

doc::Text HistoryWords::remarkOn(const JobHistory& job, std::size_t run) const
{
    const auto slowdown = std::ranges::find(job.trend.slowdowns, run, &Slowdown::firstRun);
    if (slowdown != job.trend.slowdowns.end())
        return {"Slower from here on: " + reasonLabel(slowdown->differences), doc::Mood::Hot};
    const RunSummary& summary = *job.runs[run];
    if (summary.topFinding)
        return findingOf(&*summary.topFinding);
    return {problemOf(summary), summary.status == RunStatus::Unreadable ? doc::Mood::Bad : doc::Mood::Muted};
}

doc::Text HistoryWords::statusOf(const RunSummary& run)
{
    using enum doc::Mood;
    static const std::array<doc::Text, 5> texts{
        {{"not read", Muted}, {"finished"}, {"failed", Bad}, {"unfinished", Notice}, {"unreadable", Bad}}};
    return texts.at(static_cast<std::size_t>(run.status));
}

doc::Text HistoryWords::trendOf(const JobHistory& job)
{
    if (const Slowdown* slowdown = latestLastingSlowdown(job)) {
        return {formatChange(ratioOf(job.trend.usualMs, slowdown->beforeMs)) + " since "
                    + dateOf(job, slowdown->firstRun) + ": " + reasonLabel(slowdown->differences),
                doc::Mood::Hot};
    }
    if (job.trend.isLastRunSlow)
        return {"last run slower", doc::Mood::Notice};
    if (job.trend.change < 1)
        return {formatChange(job.trend.change) + ", faster than before", doc::Mood::Good};
    if (job.trend.countedRuns < 3)
        return {"too few runs", doc::Mood::Muted};
    return {job.trend.slowdowns.empty() ? "not slower" : "recovered"};
}

QString HistoryWords::reasonLabel(const Differences& found)
{
    if (found.reason == SlowdownReason::Unknown && found.newCause)
        return found.newCause->label;
    if (!found.before)
        return "logs not read";
    constexpr std::array labels{"more data", "another plan", "a setting", "new skew", "the cluster", "reason unknown"};
    return labels.at(static_cast<std::size_t>(found.reason));
}

QString HistoryWords::dateOf(const JobHistory& job, std::size_t run)
{
    constexpr std::int64_t mostOfADayMs = std::int64_t{16} * 3'600'000;
    const TimeMs startMs = job.runs[run]->listing.startMs;
    if (!isKnown(startMs))
        return "–";
    const std::int64_t spanMs = job.runs.back()->listing.startMs - job.runs.front()->listing.startMs;
    const bool runsDaily = job.runs.size() > 1 && spanMs / (std::ssize(job.runs) - 1) >= mostOfADayMs;
    return runsDaily ? formatTimestamp(startMs).left(std::size("2027-01-05") - 1) : formatTimestamp(startMs);
}

QString HistoryWords::inputOf(const JobHistory& job, const RunSummary& run)
{
    if (!run.wasRead())
        return "–";
    return job.isInputInRows ? formatShortCount(run.input.records) + " rows" : formatBytes(run.input.bytes);
}

} // namespace skewscope
