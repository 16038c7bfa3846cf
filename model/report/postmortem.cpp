#include "model/report/postmortem.h"

#include "model/analysis/memory.h"
#include "model/analysis/sizing.h"
#include "model/analysis/streams.h"
#include "model/analysis/volume.h"
#include "model/core/names.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/fixlist.h"
#include "model/diagnosis/profile.h"
#include "model/report/failurelog.h"
#include "model/report/findingsection.h"
#include "model/report/runfacts.h"
#include "model/report/runningwords.h"
#include "model/report/runsections.h"
#include "model/text/format.h"
#include "model/text/words.h"

#include <set>

namespace skewscope {
namespace {

using doc::Mood;
using Kind = doc::Table::Kind;

constexpr std::size_t accountRows = 8;
constexpr qsizetype widestAccountLabel = 160;
constexpr std::size_t findingsInFull = 5;
constexpr std::size_t findingsInBrief = 15;
constexpr std::size_t stagesListed = 10;
constexpr std::size_t failuresListed = 40;

QString formatCoreHours(std::int64_t coreMs)
{
    const double hours = static_cast<double>(coreMs) / 3'600'000;
    if (!isKnown(coreMs) || hours >= 10)
        return formatCount(isKnown(coreMs) ? std::llround(hours) : unknown);
    return coreMs > 0 && hours < 0.001 ? QString("<0.001") : QString::number(hours, 'g', 2);
}

/// The time in which any job ran. A query can be open for much longer than its jobs run.
std::int64_t jobTimeMs(const Application& application)
{
    std::vector<TimeSpan> spans;
    for (const Job& job : application.jobs) {
        if (isKnown(job.submittedMs))
            spans.push_back({job.submittedMs, isKnown(job.completedMs) ? job.completedMs : application.nowMs});
    }
    return totalMs(united(std::move(spans)));
}

std::vector<const StageProfile*> longestStagesOf(const Profile& profile)
{
    std::vector<const StageProfile*> stages;
    for (const auto& stage : profile.stages)
        stages.push_back(stage.get());
    const auto end = stages.begin() + std::min(std::ssize(stages), std::ptrdiff_t{stagesListed});
    std::ranges::partial_sort(stages, end, {}, [&](const StageProfile* stage) {
        return std::pair(-stage->stage->span(profile.application->nowMs).durationMs(), stage->stage->key);
    });
    stages.erase(end, stages.end());
    return stages;
}

class PostmortemWriter {
public:
    explicit PostmortemWriter(const std::shared_ptr<const Profile>& profile)
        : m_profile(profile)
        , m_application(*profile->application)
        , m_workload(workloadOf(*profile))
        , m_outcome(outcomeOf(*profile))
        , m_longestStages(longestStagesOf(*profile))
    {
    }

    doc::Document write(int askedCores)
    {
        m_document = {
            "Spark postmortem", applicationName(m_application), {withCapital(applicationOrigin(m_application))}};
        addHeadline();
        addTimeLeft(m_document, *m_profile);
        if (!m_profile->stages.empty()) {
            m_document.add(accountTable(*m_profile, accountRows, widestAccountLabel));
            addFixesInOrder();
            if (!m_application.streams.empty())
                m_document.add(streamBullets(*m_profile));
            m_document.add(sizeAndMemory(*m_profile, askedCores));
            addSizeFigure();
        }
        addCourse();
        addFindings();
        if (doc::Table failures = failureLog(*m_profile, failuresListed); !failures.rows.empty()) {
            m_document.add(doc::Heading{"Failures, in order of time"});
            m_document.add(std::move(failures));
        }
        addDumpedStacks(m_document, m_application);
        addLongestStages();
        addSettings(m_document, m_application, m_explained);
        return std::move(m_document);
    }

private:
    void addHeadline()
    {
        const Explanation explanation = explainApplication(*m_profile);
        const bool isHealthy = !explanation.cause && m_application.warnings.isEmpty();
        const QString fix = explanation.fixes.empty() ? QString() : explanation.fixes.front().title + '.';
        m_document.add(doc::Headline{{explanation.headline, isHealthy ? Mood::Good : doc::moodOf(explanation.severity)},
                                     {sentences({fix, explanation.win})}});

        const std::int64_t lostMs = timeLostMs(*m_profile);
        const bool isBound = std::ranges::any_of(m_profile->findings, [](const Finding& finding) {
            return finding.isUpperBound && finding.severity > Severity::Info;
        });
        const std::int64_t heldMs = m_profile->analysis->schedule.heldCoreMs;
        const std::int64_t usedMs = m_profile->analysis->schedule.usedCoreMs;
        const QString failed = m_workload.failedTaskCount > 0 ? formatCount(m_workload.failedTaskCount) : "none";
        const std::int64_t spilledBytes = spilledBytesOf(m_workload.totals);
        m_document.add(doc::KeyFigures{
            {"Duration", {formatDuration(m_workload.durationMs)}, outcomeName(m_outcome)},
            {"Time lost",
             {lostMs == 0 ? "none found" : formatDuration(lostMs), lostMs > 0 ? Mood::Hot : Mood::Neutral},
             lostMs > 0 ? (isBound ? "at most " : "about ") + formatPercent(ratioOf(lostMs, m_workload.durationMs))
                     + " of the run"
                        : QString(lostMs == 0 ? "no rule warns" : "the log cannot tell")},
            {"Core-hours used",
             {usedMs > 0 || isKnown(heldMs) ? formatCoreHours(usedMs) : "unknown"},
             heldMs > 0 ? "of " + formatCoreHours(heldMs) + " held, "
                     + formatPercent(std::max(0.0, 1 - ratioOf(usedMs, heldMs))) + " idle"
                        : "the log lacks cores or tasks"},
            {"Tasks", {formatCount(m_workload.taskCount)}, failed + " failed"},
            {"Shuffled",
             {formatBytes(m_workload.totals[Metric::ShuffleWriteBytes])},
             spilledBytes > 0 ? formatBytes(spilledBytes) + " spilled" : QString(spilledBytes == 0 ? "no spill" : "")},
        });
    }

    /// The headline already names the fix of a finding that is alone.
    void addFixesInOrder()
    {
        const std::vector<std::size_t> listed = listedFindings(*m_profile);
        const auto isListed = [&](const Finding& finding) {
            return std::ranges::count(listed, static_cast<std::size_t>(&finding - m_profile->findings.data())) > 0;
        };
        if (!m_profile->leadFinding() || listed.size() > 1)
            addFindingList(m_document, "What to fix, in order", *m_profile, listed.size(), isListed);
    }

    /// Without the charts that would only say why they are empty.
    void addSizeFigure()
    {
        doc::Figure figure{.name = "size", .profile = m_profile};
        if (whyNoSizing(*m_profile->analysis).isEmpty()) {
            figure.views += "what-if";
            figure.caption = "What the run would take on other numbers of cores.";
        }
        if (memoryOf(m_application).hasPeaks()) {
            figure.views += "memory";
            figure.caption = sentences({figure.caption, "The peak memory of each process against what it was given."});
        }
        if (!figure.views.isEmpty())
            m_document.add(std::move(figure));
    }

    QString courseOfTheRun() const
    {
        constexpr std::array endings{" finished after %1.", " ran for %1, and a job failed.",
                                     " had run for %1 where its record ends."};
        QString text = "The application"
            + QString(endings.at(static_cast<std::size_t>(m_outcome))).arg(formatDuration(m_workload.durationMs));
        if (m_profile->stages.empty())
            return text + " No stage ran.";

        const int cores = m_profile->analysis->cluster.mostCores(m_application.span());
        text += " It ran " + formatCounted(std::ssize(m_application.jobs), "job") + " in "
            + formatCounted(std::ssize(m_profile->stages), "stage") + " on "
            + formatCounted(std::max(mostExecutors(m_application), 1), "executor")
            + (isKnown(cores) ? ", with up to " + formatCounted(cores, "core") + " at a time." : QString("."));
        const StageProfile& longest = *m_profile->longestStage;
        return text + " Jobs were running for " + formatDuration(jobTimeMs(m_application)) + ". The longest stage was "
            + formatStageKey(longest.stage->key) + " (" + longest.label->title + "), whose tasks ran for "
            + formatDuration(longest.activeMs) + '.';
    }

    void addCourse()
    {
        m_document.add(doc::Heading{"What happened"});
        m_document.add(doc::Paragraph{{courseOfTheRun()}});
        for (const QString& warning : m_application.warnings)
            m_document.add(doc::Paragraph{{warning, Mood::Notice}});
        if (m_profile->stages.empty())
            return;
        m_document.add(doc::Figure{{"overview"},
                                   "overview",
                                   "The whole run: its jobs and stages, and how many cores were busy.",
                                   m_profile,
                                   m_profile->defaultStage()->stage->key});
        if (!m_application.streams.empty())
            m_document.add(
                doc::Figure{{"batches"},
                            "batches",
                            "The stream's batches: how long they took, how fast rows came and went, and the state.",
                            m_profile});
        if (m_profile->analysis->taskTime.totalMs() > 0)
            m_document.add(doc::TimeShares{"Where task time went", m_profile->analysis->taskTime});
    }

    static QString describe(const StageProfile& stage)
    {
        const StageLabel& label = *stage.label;
        const bool repeatsTitle = label.subtitle.startsWith(label.title, Qt::CaseInsensitive);
        return dotted({"Stage " + formatStageKey(stage.stage->key), repeatsTitle ? QString() : label.title,
                       label.subtitle, label.callSite});
    }

    void addCharts(const StageProfile& stage)
    {
        const auto add = [&](const QStringList& views, const char* name, const QString& caption) {
            m_document.add(doc::Figure{views, "stage-" + formatStageKey(stage.stage->key) + name, caption, m_profile,
                                       stage.stage->key});
        };
        add({"timeline"}, "-timeline",
            "Each bar is one task of stage " + formatStageKey(stage.stage->key)
                + ", and each row one task slot of an executor.");
        if (stage.summary.successfulTasks < 2)
            return;
        if (readsData(*stage.stage))
            add({"duration", "shuffle-read", "scatter"}, "-tasks",
                "How long its tasks took, how much they read, and whether the one explains the other.");
        else
            add({"duration"}, "-tasks", "How long its tasks took. They read no shuffle data and no input.");
    }

    void addPlan(std::int64_t queryId)
    {
        const Query* query = m_application.findQuery(queryId);
        if (!query || query->plan.nodes.empty() || !m_queriesShown.insert(queryId).second)
            return;
        const QString id = QString::number(queryId);
        doc::Figure figure{{"plan"}, "query-" + id + "-plan", "The plan of query " + id + '.', m_profile};
        figure.queryId = queryId;
        m_document.add(std::move(figure));
    }

    void addSection(const Explanation& explanation, std::vector<doc::Text> tags)
    {
        const StageProfile* stage = m_profile->findStage(explanation.stage);
        m_document.add(doc::Heading{explanation.headline, 2, stage ? describe(*stage) : QString(), std::move(tags)});
        const bool isNew = stage && stage->stage->tasks.size() > 0 && m_stagesShown.insert(explanation.stage).second;
        const Finding* finding = explanation.finding;
        const bool isAboutTasks = !finding || finding->page() == Level::Stage;
        if (isNew && isAboutTasks)
            addCharts(*stage);
        addPlan(finding ? finding->queryId : stage ? stage->stage->queryId : unknown);
        addExplanation(m_document, explanation);
        if (isNew && isAboutTasks && stage->summary.successfulTasks > 1) {
            m_document.add(doc::Heading{"Percentiles of stage " + formatStageKey(explanation.stage), 3});
            m_document.add(percentileTable(*m_profile, *stage));
        }
        m_explained.push_back(explanation);
    }

    void addFindings()
    {
        std::span<const Finding> rest = m_profile->findings;
        for (std::size_t number = 1;
             number <= findingsInFull && !rest.empty() && rest.front().severity != Severity::Info;
             ++number, rest = rest.subspan(1)) {
            const Finding& finding = rest.front();
            addSection(explainFinding(*m_profile, finding),
                       {{"Finding " + QString::number(number), Mood::Muted},
                        {severityName(finding.severity), doc::moodOf(finding.severity)},
                        {finding.cause.label, doc::moodOf(finding.severity)}});
        }
        if (const StageProfile* stage = m_profile->defaultStage(); stage && rest.size() == m_profile->findings.size()) {
            const char* tag = stage == m_profile->longestStage ? "The longest stage" : "A closer look";
            addSection(explainStage(*m_profile, *stage), {{tag, Mood::Muted}});
        }
        addFindingList(m_document, "Smaller findings", *m_profile, findingsInBrief,
                       [rest](const Finding& finding) { return &finding >= rest.data(); });
    }

    void addLongestStages()
    {
        if (m_profile->stages.empty())
            return;
        doc::Table table{{{"Stage"}}};
        for (const char* title : {"Duration", "Tasks", "Median task", "Slowest task", "Shuffle read", "Spill"})
            table.columns.push_back({title, Kind::Number});
        for (const StageProfile* stage : m_longestStages) {
            const Workload work = workloadOf(*m_profile, *stage);
            const std::int64_t medianMs = stage->summary.metrics[Metric::WallTime].median;
            table.rows.push_back({{stageTitle(*stage)},
                                  {formatDuration(work.durationMs)},
                                  {formatCount(work.taskCount)},
                                  {isKnown(medianMs) ? formatDuration(medianMs) : "–"},
                                  {isKnown(work.slowestTaskMs) ? formatDuration(work.slowestTaskMs) : "–"},
                                  {formatBytes(work.totals[Metric::ShuffleReadBytes])},
                                  {formatBytes(spilledBytesOf(work.totals))}});
        }
        table.noteRowsLeftOut(m_profile->stages.size());
        m_document.add(doc::Heading{"The longest stages"});
        m_document.add(std::move(table));
    }

    const std::shared_ptr<const Profile>& m_profile;
    const Application& m_application;
    Workload m_workload;
    Outcome m_outcome;
    std::vector<const StageProfile*> m_longestStages;
    doc::Document m_document;
    std::set<StageKey> m_stagesShown;
    std::set<std::int64_t> m_queriesShown;
    std::vector<Explanation> m_explained;
};

} // namespace

doc::Document postmortemOf(const std::shared_ptr<const Profile>& profile, int askedCores)
{
    return PostmortemWriter(profile).write(askedCores);
}

} // namespace skewscope
