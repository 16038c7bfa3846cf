#include "model/report/textreport.h"

#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/report/findingsection.h"
#include "model/report/formats.h"
#include "model/report/runfacts.h"
#include "model/report/runningwords.h"
#include "model/report/runsections.h"
#include "model/text/format.h"
#include "model/text/words.h"

namespace skewscope {
namespace {

QStringList contextLines(const Profile& profile, const StageProfile* stage)
{
    const Application& application = *profile.application;
    const QString version = application.text[application.info.sparkVersion];
    QStringList lines{
        dotted({applicationName(application), application.text[application.info.id],
                version.isEmpty() ? version : "Spark " + version,
                formatDuration(application.span().durationMs()) + (application.info.completed ? "" : " so far")})};
    if (stage) {
        const StageLabel& label = *stage->label;
        lines +=
            dotted({"Stage " + formatStageKey(stage->stage->key) + ": "
                        + (label.subtitle.contains(u" JOIN ") ? label.subtitle : label.title),
                    label.callSite,
                    isKnown(stage->stage->queryId) ? "query " + QString::number(stage->stage->queryId) : QString()});
    }
    if (!application.warnings.isEmpty())
        lines += "The source is incomplete; see the end.";
    return lines;
}

} // namespace

QString textReport(const Profile& profile, int askedCores)
{
    constexpr std::size_t mostListed = 5;
    constexpr std::size_t accountRows = 6;
    constexpr qsizetype widestLabel = 68;
    Explanation explanation = explainApplication(profile);
    const Finding* lead = profile.leadFinding();
    const StageProfile* stage = profile.findStage(explanation.stage);
    // Where tasks failed and none straggled, how fast the others ran is beside the point.
    const bool isAboutFailures = stage && !stage->stage->failures.empty() && stage->stragglers.empty();
    if (isAboutFailures && explanation.steps.size() > 1)
        explanation.steps.resize(1);
    doc::Document document;
    const QString severity = lead ? QString(severityName(lead->severity)).toUpper() + ": " : QString();
    document.add(doc::Headline{{severity + explanation.headline}, contextLines(profile, stage)});
    addTimeLeft(document, profile);
    for (const TaskDumps& task : dumpedTasks(*profile.application))
        document.add(doc::Paragraph{{task.reading}});
    if (!profile.stages.empty())
        document.add(accountTable(profile, accountRows, widestLabel));
    addExplanation(document, explanation);

    const bool hasWarning = !profile.findings.empty() && profile.findings.front().severity > Severity::Info;
    const char* label = hasWarning ? "What to fix, in order" : "Minor findings";
    addFindingList(document, lead ? "Other findings" : label, profile, mostListed,
                   [lead](const Finding& finding) { return &finding != lead && !finding.cause.isHarmless; });
    if (!profile.application->streams.empty())
        document.add(streamBullets(profile));
    if (!profile.stages.empty())
        document.add(sizeAndMemory(profile, askedCores));
    if (stage && !stage->stragglers.empty() && stage->summary.successfulTasks > 1)
        document.add(briefPercentileTable(*stage));
    if (!profile.application->warnings.isEmpty())
        document.add(doc::Bullets{profile.application->warnings, "Damage"});
    return toPlainText(document);
}

} // namespace skewscope
