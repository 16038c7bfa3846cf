#include "app/cli/commands.h"

#include "model/profile.h"
#include "model/report/jsonreport.h"
#include "model/report/textreport.h"

namespace skewscope {

static ExitStatus report(const Options& options, const Profile& profile)
{
    const QByteArray bytes =
        options.format == ReportFormat::Json ? jsonReport(profile) : withoutControls(textReport(profile)).toUtf8();
    if (const auto error = writeOutput(options.output, bytes))
        return refuse(*error);
    const auto trips = [&](const Finding& finding) { return options.failOn && finding.severity >= *options.failOn; };
    return std::ranges::any_of(profile.findings, trips) ? FindingTripped : Done;
}

ExitStatus runCommand(const Options& options, const Profiles& profiles)
{
    if (options.command != Command::Report || drawsPictures(options) || options.redact)
        return refuse({"This is not built yet."});
    return report(options, *profiles.front());
}

bool drawsPictures(const Options& options)
{
    return options.command == Command::Shot || options.format == ReportFormat::Markdown
        || options.format == ReportFormat::Html;
}

} // namespace skewscope
