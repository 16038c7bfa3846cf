#include "app/cli/commands.h"

#include "app/export/reportfile.h"
#include "model/core/jsonwriter.h"
#include "model/core/names.h"
#include "model/core/outputfile.h"
#include "model/diagnosis/profile.h"
#include "model/import/snapshot/snapshot.h"
#include "model/import/source/location.h"
#include "model/redaction/redactor.h"
#include "model/report/comparisonreport.h"
#include "model/report/formats.h"
#include "model/report/historyreport.h"
#include "model/report/jsonreport.h"
#include "model/report/postmortem.h"
#include "model/report/textreport.h"
#include "model/text/inert.h"
#include "widgets/export/viewpicture.h"
#include "widgets/history/runchart.h"
#include "widgets/theme.h"

#include <QDir>

namespace skewscope {
namespace {

ExitStatus statusOf(const std::optional<Error>& error)
{
    return error ? refuse(*error) : Done;
}

/// Why a run without findings may still have a fault; empty where the source tells enough.
QString doubtAbout(const Profile& profile, const QString& location)
{
    const Application& application = *profile.application;
    if (!application.warnings.isEmpty())
        return application.warnings.first();
    if (!profile.longestStage)
        return "It has no tasks.";
    if (profile.longestStage->summary.successfulTasks == 0 && profile.longestStage->stage->numTasks > 0)
        return "It has no finished task of its longest stage.";
    const bool endsInJob =
        !application.info.completed && std::ranges::count(application.jobs, JobStatus::Running, &Job::status) > 0;
    if (endsInJob && !isServerLocation(location) && !isSnapshotFile(location))
        return "The log ends while a job is running.";
    return {};
}

/// The status that --fail-on asks for, given the worst finding that counts.
ExitStatus gate(const Options& options, const Profiles& profiles, std::optional<Severity> worst)
{
    if (!options.failOn)
        return Done;
    if (worst >= options.failOn)
        return FindingTripped;
    for (std::size_t i = 0; i < profiles.size(); ++i) {
        if (const QString doubt = doubtAbout(*profiles[i], options.sources[i].location); !doubt.isEmpty()) {
            const QString run =
                profiles.size() == 1 ? "run" : QStringList{"earlier run", "later run"}.at(static_cast<qsizetype>(i));
            warn("--fail-on cannot judge the " + run + ". " + doubt);
            return NotJudged;
        }
    }
    return Done;
}

std::optional<Error> writeOutput(const Options& options, const FileContent& content)
{
    return options.output.isEmpty() ? writeStandardOutput(content) : writeFile(options.output, content);
}

std::optional<Error> writeText(const Options& options, const QString& text)
{
    return writeOutput(options, contentOf(withoutControls(text).toUtf8()));
}

std::optional<Error> writeJson(const Options& options, const auto&... reported)
{
    return writeOutput(options, [&](const ByteSink& sink) {
        JsonWriter json(sink);
        writeReport(json, reported...);
        sink(json.finish());
    });
}

std::optional<Error> writeDocument(const Options& options, doc::Document document)
{
    if (!drawsPictures(options))
        return writeText(options,
                         options.format == ReportFormat::Text ? toPlainText(document) : toMarkdown(document, {}));
    if (options.format == ReportFormat::Markdown)
        return saveMarkdownReport(std::move(document), options.output);
    return writeText(options, htmlReport(std::move(document)));
}

std::optional<Error> writeRunReport(const Options& options, const std::shared_ptr<const Profile>& profile)
{
    if (options.format == ReportFormat::Json)
        return writeJson(options, *profile, ReportOptions{.operators = options.operators, .cores = options.cores});
    if (options.format == ReportFormat::Text)
        return writeText(options, textReport(*profile, options.cores));
    return writeDocument(options, postmortemOf(profile, options.cores));
}

ExitStatus report(const Options& options, const std::shared_ptr<const Profile>& profile)
{
    if (const auto error = writeRunReport(options, profile))
        return refuse(*error);
    std::optional<Severity> worst;
    for (const Finding& finding : profile->findings)
        worst = std::max(worst.value_or(finding.severity), finding.severity);
    return gate(options, {profile}, worst);
}

/// Whether the file is a snapshot of the same run that has more tasks.
bool holdsMoreOf(const QString& file, const Application& application)
{
    const auto taskCount = [](const Application& counted) {
        std::int64_t count = 0;
        for (const auto& stage : counted.stages)
            count += stage->tasks.size();
        return count;
    };
    const auto earlier = isSnapshotFile(file) ? loadSnapshot(file) : Error();
    return earlier && (*earlier)->info.startMs == application.info.startMs
        && taskCount(**earlier) > taskCount(application);
}

ExitStatus save(const Options& options, const Application& application)
{
    // While the driver lives, there is still time to save again.
    std::ranges::for_each(application.warnings, warn);
    QString path = options.output;
    if (!application.warnings.isEmpty() && holdsMoreOf(path, application)) {
        const QFileInfo kept(path);
        for (int number = 2; QFileInfo::exists(path); ++number)
            path = kept.dir().filePath(kept.completeBaseName() + '-' + QString::number(number) + ".skewscope");
        warn(options.output + " holds more of this run and stays. This reading goes to " + path + '.');
    }
    return statusOf(saveSnapshot(application, path));
}

ExitStatus compare(const Options& options, const Profiles& profiles)
{
    const auto comparison =
        options.redact ? compareRuns(*profiles[0], *profiles[1], Redactor()) : compareRuns(profiles[0], profiles[1]);
    const std::optional<Error> error = options.format == ReportFormat::Json
        ? writeJson(options, *comparison)
        : writeDocument(options, comparisonReport(*comparison));
    return error ? refuse(*error) : gate(options, profiles, comparison->newSeverity());
}

Error explainMissingStage(const Profile& profile, StageKey key)
{
    const QString name = "Stage " + formatStageKey(key);
    if (profile.application->findStage(key))
        return {name + " did not run, so there is nothing to draw."};
    if (profile.stages.empty())
        return {name + " is not in this application, which ran no stage."};
    return {name + " is not in this application, whose stages go from "
            + formatStageKey(profile.stages.front()->stage->key) + " to "
            + formatStageKey(profile.stages.back()->stage->key) + '.'};
}

ExitStatus shot(const Options& options, const std::shared_ptr<const Profile>& profile)
{
    ViewState state;
    state.open(profile);
    if (options.stage && !profile->findStage(*options.stage))
        return refuse(explainMissingStage(*profile, *options.stage));
    if (options.stage)
        state.setStage(*options.stage);
    if (isKnown(options.queryId) && !profile->application->findQuery(options.queryId))
        return refuse({QString("Query %1 is not in this application.").arg(options.queryId)});
    if (isKnown(options.queryId))
        state.setQuery(options.queryId);
    return statusOf(savePicture(pictureOf(options.view, state, options.size),
                                options.darkTheme ? Theme::dark() : Theme::light(), options.output));
}

} // namespace

ExitStatus runCommand(const Options& options, const Profiles& profiles)
{
    if (options.command == Command::Compare)
        return compare(options, profiles);
    const auto profile = options.redact ? Redactor().redact(*profiles.front()) : profiles.front();
    if (options.command == Command::Save)
        return save(options, *profile->application);
    return options.command == Command::Shot ? shot(options, profile) : report(options, profile);
}

ExitStatus runHistoryCommand(const Options& options)
{
    const Result<History> history = loadHistory(options.sources.front());
    if (!history)
        return refuse(history.error());
    const HistoryWords words(options.redact ? std::optional(Redactor()) : std::nullopt);
    if (options.format == ReportFormat::Json)
        return statusOf(writeJson(options, *history, words));
    return statusOf(
        writeDocument(options, historyReport(*history, words, drawsPictures(options) ? runChartSvg : nullptr)));
}

bool drawsPictures(const Options& options)
{
    if (options.command == Command::Shot || options.command == Command::Save)
        return options.command == Command::Shot;
    // On standard output, Markdown's pictures would have nothing to lie beside.
    return options.format == ReportFormat::Html
        || (options.format == ReportFormat::Markdown && !options.output.isEmpty());
}

} // namespace skewscope
