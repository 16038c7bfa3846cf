#include "model/report/runfacts.h"

#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "model/text/words.h"

namespace skewscope {

bool readsData(const Stage& stage)
{
    return std::ranges::any_of(std::array{Metric::ShuffleReadBytes, Metric::InputBytes, Metric::InputRecords},
                               [&](Metric metric) { return stage.totals[metric] > 0; });
}

const char* outcomeName(Outcome outcome)
{
    constexpr std::array names{"finished", "a job failed", "unfinished"};
    return names.at(static_cast<std::size_t>(outcome));
}

QString applicationName(const Application& application)
{
    constexpr qsizetype longestName = 200;
    for (const TextId id : {application.info.name, application.info.id}) {
        if (const QString name = application.text[id].simplified(); !name.isEmpty())
            return shortened(name, longestName);
    }
    return "Unnamed application";
}

QString applicationOrigin(const Application& application)
{
    const ApplicationInfo& info = application.info;
    return dotted(
        {isKnown(application.firstEventMs) ? "started " + formatTimestamp(application.span().startMs) : QString(),
         info.sparkVersion == TextId::None ? QString() : "Spark " + application.text[info.sparkVersion],
         application.text[info.id]});
}

QString stageTitle(const StageProfile& stage)
{
    return formatStageKey(stage.stage->key) + " · " + stage.label->title;
}

QString findingName(const Finding& finding)
{
    return finding.cause.label + (finding.hasStage() ? " in stage " + formatStageKey(finding.stage) : QString());
}

std::int64_t timeLostMs(const Profile& profile)
{
    const Application& application = *profile.application;
    // A job that failed has nothing to show for any of its time.
    std::vector<TimeSpan> failed;
    for (const Finding& finding : profile.stageFindings) {
        const Job* job = finding.failedJob ? application.findJob(application.findStage(finding.stage)->jobId) : nullptr;
        if (job && isKnown(job->submittedMs) && isKnown(job->completedMs))
            failed.push_back({job->submittedMs, job->completedMs});
    }
    std::int64_t lostMs = failed.empty() ? unknown : totalMs(united(failed));
    std::int64_t largestMs = unknown;
    int warningCount = 0;
    Change together;
    for (const Finding& finding : profile.findings) {
        warningCount += finding.severity > Severity::Info ? 1 : 0;
        if (finding.severity == Severity::Info || (finding.failedJob && !failed.empty()))
            continue;
        if (finding.change) {
            together += *finding.change;
            largestMs = std::max(largestMs, finding.recoverableMs);
        } else {
            lostMs = sumOfKnown(lostMs, finding.recoverableMs);
        }
    }
    if (warningCount == 0)
        return profile.longestStage && profile.longestStage->unseenTaskCount() > 0 ? unknown : 0;
    if (warningCount > 1 && !together.isEmpty())
        largestMs = std::max(largestMs, profile.analysis->simulator.recoverableMs(together));
    return std::min(sumOfKnown(lostMs, largestMs), application.span().durationMs());
}

} // namespace skewscope
