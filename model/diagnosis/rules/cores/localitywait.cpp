#include "model/diagnosis/fixes/snippet.h"
#include "model/diagnosis/rule.h"

namespace skewscope {
namespace {

constexpr Cause localityWaitCause{"locality-wait", "locality wait"};
constexpr const char* localityWait = "spark.locality.wait";
/// The driver cannot launch tasks much faster than this, whatever their locality.
constexpr double mostLaunchesPerMs = 0.2;

/// The waits that are in force: the general one, and any for a single level that override it.
SettingList waitsToLift(const Application& application)
{
    const auto isZero = [](std::string_view value) {
        return value.find_first_of("123456789") == std::string_view::npos;
    };
    SettingList settings;
    if (!isZero(application.setting(localityWait).value_or("3s")))
        settings.emplace_back(localityWait, "0s");
    for (const char* key : {"spark.locality.wait.process", "spark.locality.wait.node", "spark.locality.wait.rack"}) {
        if (!isZero(application.setting(key).value_or("0")))
            settings.emplace_back(key, "0s");
    }
    return settings;
}

struct LocalityWaitEvidence : Evidence {
    std::vector<Row> rows;       ///< that launched after the first wave
    std::vector<int> favourites; ///< the executors that ran far more than their share
    int slotLimit = unknown;

    QString headline(const FindingContext& context) const override
    {
        return "The tasks of " + context.stageName() + " queued for a place near their data, while "
            + (isKnown(slotLimit) ? formatCount(context.stage->capacity.count - slotLimit) + " of " : QString("all "))
            + formatCounted(context.stage->capacity.count, "slot") + " were free.";
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const std::optional<std::string_view> wait = context.application.setting(localityWait);
        explanation.steps = firstSteps(context.profile, *context.stage, &context.finding);
        explanation.steps.push_back(
            {.question = "Did tasks queue while slots were free?",
             .answer = "Yes",
             .evidence = sentences(
                 {favourites.empty() ? QString() : "Most tasks ran on " + context.executorNames(favourites) + '.',
                  "Spark holds a task back for an executor near its data for up to " + QString(localityWait)
                      + ", which is " + toQString(wait.value_or("3s"))
                      + ", and waits anew whenever a task gets such a place."}),
             .rows = rows});
        explanation.fixes = {
            withSettings({.name = "lower-locality-wait",
                          .title = "Let tasks take any free slot",
                          .advice = "They then read their data over the network, which costs far less than the wait."},
                         waitsToLift(context.application))};
    }
};

/// Spark also says PROCESS_LOCAL of a task that has no preference.
bool hasPreference(const StageCase& stageCase, Locality locality)
{
    return locality == Locality::ProcessLocal ? std::ranges::any_of(stageCase.stage.rdds, &RddInfo::isPersisted)
                                              : locality != Locality::Unknown && locality != Locality::NoPreference;
}

} // namespace

void findLocalityWait(const StageCase& stageCase, StageDiagnosis& found)
{
    const Stage& stage = stageCase.stage;
    const TimeSpan span = stage.span(stageCase.application.nowMs);
    if (stageCase.analysis.schedule.findStage(stage.key)->lastLaunchMs - span.startMs < threshold::mentionMs)
        return;
    const int slotLimit = stageCase.analysis.simulator.slotLimitOf(stage.key);
    const bool pausedAll = span.durationMs() - stageCase.facts.activeMs >= threshold::mentionMs;
    if ((!isKnown(slotLimit) && !pausedAll) || slotLimit >= stageCase.capacity.count || stage.numFailedTasks > 0
        || stageCase.tasks.size() == 0 || stageCase.settings.isLocal() || waitsToLift(stageCase.application).isEmpty())
        return;

    const TaskTable& tasks = stageCase.tasks;
    auto evidence = std::make_shared<LocalityWaitEvidence>();
    evidence->slotLimit = slotLimit;
    std::map<int, std::int64_t> tasksByExecutor;
    TimeSpan queuing{span.startMs, span.startMs};
    bool gaveUp = false;
    for (Row row = 0; row < tasks.size(); ++row) {
        const Locality locality = tasks.state[row].locality;
        if (tasks.state[row].speculative || !hasPreference(stageCase, locality))
            continue;
        ++tasksByExecutor[static_cast<int>(tasks.executor[row])];
        if (tasks.launchMs[row] - span.startMs < threshold::mentionMs)
            continue;
        evidence->rows.push_back(row);
        queuing.endMs = std::max(queuing.endMs, tasks.launchMs[row]);
        gaveUp = gaveUp || locality == Locality::RackLocal || locality == Locality::Any;
    }
    for (const auto& [executor, count] : tasksByExecutor) {
        const double share = ratioOf(stageCase.application.executors[executor].cores, stageCase.capacity.cores);
        if (ratioOf(count, tasks.size()) > 1.3 * share)
            evidence->favourites.push_back(executor);
    }
    // Without a sign of locality, slots stay free because a task needs a GPU, or because executors had yet to come.
    const bool hadExecutors = isKnown(stageCase.analysis.cluster.mostCores({span.startMs, span.startMs}));
    const bool showsLocality = isKnown(slotLimit) ? gaveUp || !evidence->favourites.empty() : gaveUp && hadExecutors;
    if (!showsLocality || evidence->rows.empty() || ratioOf(tasks.size(), queuing.durationMs()) > mostLaunchesPerMs)
        return;

    Change change = Change().liftLocalityWait(stage.key);
    if (hadExecutors)
        change.shortenGaps(queuing);
    found.candidates.push_back(
        stageCase.place({.cause = localityWaitCause, .change = std::move(change), .evidence = evidence}));
}

} // namespace skewscope
