#include "model/report/comparisonreport.h"

#include "model/core/names.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/report/comparisonparts.h"
#include "model/report/findingsection.h"
#include "model/report/runfacts.h"
#include "model/report/verdict.h"
#include "model/text/words.h"

namespace skewscope {
namespace {

void addFindings(doc::Document& document, const Comparison& comparison)
{
    doc::Table table{{{"Status"}, {"Finding"}, {"Time to win", doc::Table::Kind::Number}}};
    for (const FindingChange& change : findingChanges(comparison))
        table.rows.push_back({change.status, {change.headline}, {change.winText()}});
    if (table.rows.empty())
        return;
    document.add(doc::Heading{"Findings"});
    document.add(std::move(table));
    if (!comparison.introduced.empty()) {
        const Explanation explanation = explainFinding(*comparison.after, *comparison.introduced.front());
        if (!explanation.fixes.empty())
            document.add(doc::Fixes{{explanation.fixes.front()}, explanation.win});
    } else if (!comparison.spikes.empty()) {
        addExplanation(document, explainSpike(comparison, comparison.spikes.front()));
    }
}

void addPair(doc::Document& document, const Comparison& comparison, const StagePair& pair)
{
    const StageProfile& named = pair.before ? *pair.before : *pair.after;
    document.add(doc::Heading{named.label->title, 2, dotted({"Stage " + pairIds(pair), matchWords(pair)})});
    if (pair.before && pair.after)
        document.add(keyChanges(comparison, pair));
    const auto addTimeline = [&](const QString& run, const std::shared_ptr<const Profile>& profile,
                                 const StageProfile* stage) {
        if (!stage)
            return;
        const QString key = formatStageKey(stage->stage->key);
        document.add(doc::Figure{{"timeline"},
                                 run.toLower() + "-stage-" + key,
                                 run + ": the tasks of stage " + key
                                     + (pair.before && pair.after ? ", on a shared time scale." : "."),
                                 profile,
                                 stage->stage->key,
                                 sharedDurationMs(comparison, pair),
                                 nullptr,
                                 run});
    };
    addTimeline("Before", comparison.before, pair.before);
    addTimeline("After", comparison.after, pair.after);
    if (pair.before && pair.after) {
        const auto readsShuffle = [](const StageProfile* stage) {
            return stage->stage->totals[Metric::ShuffleReadBytes] > 0;
        };
        const bool readAlike = readsShuffle(pair.before) == readsShuffle(pair.after) && readsData(*pair.after->stage);
        document.add(doc::Figure{.views = readAlike ? QStringList{"duration", "shuffle-read"} : QStringList{"duration"},
                                 .name = "after-stage-" + formatStageKey(pair.after->stage->key) + "-tasks",
                                 .caption = "The tasks of both runs, with those of the earlier one in outline.",
                                 .profile = comparison.after,
                                 .stage = pair.after->stage->key,
                                 .earlier = {comparison.before, pair.before}});
    }
}

QString runDescription(const Profile& profile)
{
    return dotted({applicationName(*profile.application), applicationOrigin(*profile.application)});
}

} // namespace

doc::Document comparisonReport(const Comparison& comparison)
{
    doc::Document document{
        "Before and after",
        applicationName(*comparison.after->application),
        {"Before: " + runDescription(*comparison.before), "After: " + runDescription(*comparison.after)}};
    document.add(doc::Headline{verdictOf(comparison)});
    document.add(keyChanges(comparison));
    for (const auto& [run, profile] : {std::pair("Before: ", comparison.before), {"After: ", comparison.after}}) {
        for (const QString& warning : profile->application->warnings)
            document.add(doc::Paragraph{{run + warning, doc::Mood::Notice}});
    }
    document.add(doc::Heading{"Where the time went"});
    document.add(timeChanges(comparison));
    addFindings(document, comparison);
    for (const StagePair* pair : notablePairs(comparison))
        addPair(document, comparison, *pair);
    if (!comparison.stages.empty()) {
        document.add(doc::Heading{"Stages, by how much their duration changed"});
        document.add(stageChanges(comparison));
    }
    document.add(doc::Heading{"Totals"});
    document.add(totalChanges(comparison));
    document.add(doc::Heading{"Settings that changed"});
    if (comparison.before->application->settings.empty() || comparison.after->application->settings.empty())
        document.add(doc::Paragraph{{"Unknown, since a source tells no settings."}});
    else if (comparison.settings.empty())
        document.add(doc::Paragraph{{"None, beyond the ids, addresses and times that always do."}});
    else
        document.add(settingChanges(comparison));
    return document;
}

} // namespace skewscope
