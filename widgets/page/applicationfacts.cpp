#include "widgets/page/applicationfacts.h"

#include "model/diagnosis/profile.h"
#include "model/report/runfacts.h"
#include "model/text/format.h"
#include "widgets/controls/plaintext.h"

#include <QSet>

namespace skewscope {
namespace {

QString clusterSize(const Application& application)
{
    const bool isLocal = application.executors.size() == 1 && application.isDriver(application.executors.front());
    QSet<int> coreCounts;
    for (const Executor& executor : application.executors) {
        if (executor.cores > 0)
            coreCounts.insert(executor.cores);
    }
    const int peak = mostExecutors(application);
    const int cores = coreCounts.size() == 1 ? *coreCounts.cbegin() : unknown;
    if (peak == 0)
        return {};
    if (isLocal)
        return cores > 0 ? "local, " + formatCounted(cores, "core") : "local";
    return formatCounted(peak, "executor") + (cores > 0 ? " × " + formatCounted(cores, "core") : "");
}

} // namespace

QString applicationFacts(const Profile& profile, bool isLive)
{
    const Application& application = *profile.application;
    const QString version = oneLine(application.text[application.info.sparkVersion]);
    const std::int64_t durationMs = application.span().durationMs();
    return dotted({version.isEmpty() ? QString() : "Spark " + version,
                   durationMs > 0 ? formatDuration(durationMs) : QString(), clusterSize(application),
                   isLive ? "running" : outcomeName(outcomeOf(profile))});
}

QString applicationDetails(const Application& application)
{
    const ApplicationInfo& info = application.info;
    QStringList lines;
    for (const auto& [label, text] :
         {std::pair("Application ", info.id), {"Attempt ", info.attemptId}, {"User ", info.user}}) {
        if (text != TextId::None)
            lines.append(label + oneLine(application.text[text]));
    }
    if (isKnown(info.startMs))
        lines.append("Started " + formatTimestamp(info.startMs));
    return lines.join('\n');
}

} // namespace skewscope
