#include "model/analysis/repeats/repeats.h"
#include "model/core/names.h"
#include "model/core/sorted.h"
#include "model/diagnosis/rules/waste/needlesswork.h"
#include "model/plan/callsite.h"
#include "model/plan/queryoperators.h"

#include <cmath>
#include <map>

namespace skewscope {
namespace {

using Sign = Repeat::Sign;

constexpr Cause repeatedWorkCause{"repeated-work", "repeated work"};

/// What a cache costs: a share of the work that it stands for, and a time for each row that it holds.
struct CacheCost {
    double share = 0;
    double columnarShare = 0; ///< of the time that a Parquet or ORC scan took, since a cache is much like such a file
    double nsPerRow = 0;
    double nsPerDiskByte = 0;

    double msFor(const Repeat& repeat, std::int64_t diskBytes) const
    {
        // Where a filter has dropped most rows, the cache is that much smaller than the scan.
        const Overlap& overlap = repeat.overlap;
        const double keptShare =
            std::min(1.0, ratioOf(overlap.rows, repeat.stage->stage->totals[Metric::InputRecords]));
        const double scanMs = repeat.sourceKind == SourceKind::Columnar ? overlap.readMs * keptShare : 0;
        return share * overlap.ms + nsPerDiskByte * static_cast<double>(diskBytes) / nsPerMs
            + std::max(columnarShare * scanMs, nsPerRow * static_cast<double>(overlap.rows) / nsPerMs);
    }
};
constexpr CacheCost fillingCost{0.1, 1, 1000, 10};
constexpr CacheCost readingCost{0.05, 0.5, 200, 5};
/// A self-join reads its table twice, and two reports may well start from one table.
constexpr std::size_t fewestPassesToMerge = 3;

/// The part of the executors' unified memory that execution cannot take from a cache.
constexpr double storageShare = 0.5;
constexpr double javaObjectsFactor = 3;

/// Rough: a cached row takes about what it took in the input.
std::int64_t serializedBytesOf(const Repeat& repeat)
{
    constexpr double leastRowBytes = 24;
    const MetricValues& totals = repeat.stage->stage->totals;
    return scaled(repeat.overlap.rows,
                  std::max({leastRowBytes, ratioOf(totals[Metric::InputBytes], totals[Metric::InputRecords]),
                            ratioOf(totals[Metric::ShuffleReadBytes], totals[Metric::ShuffleReadRecords])}));
}

bool wouldCacheRdd(const Application& application, const Repeat& repeat)
{
    const Stage& stage = *repeat.stage->stage;
    const bool mayBeOfDataFrame = repeat.sign == Sign::SameScopes || isOfAlgorithmLibrary(application, stage);
    return repeat.sign != Sign::SamePlan
        && (!mayBeOfDataFrame || application.text.view(firstRddOf(stage)->name) != "FileScanRDD");
}

std::int64_t cachedBytesOf(const Application& application, const Repeat& repeat)
{
    return scaled(serializedBytesOf(repeat), wouldCacheRdd(application, repeat) ? javaObjectsFactor : 1);
}

/// What a cache of the repeated rows would have to keep on disk.
std::int64_t diskBytesOf(const Application& application, const Repeat& repeat)
{
    constexpr std::int64_t alwaysFittingBytes = 32 * mebibyte;
    const std::int64_t bytes = serializedBytesOf(repeat);
    const std::int64_t capacity =
        bytes > alwaysFittingBytes ? cacheCapacityBytes(application, repeat.stage->stage->firstLaunchMs) : unknown;
    if (!isKnown(capacity))
        return 0;
    return scaled(bytes, std::max(0.0, 1 - storageShare * ratioOf(capacity, cachedBytesOf(application, repeat))));
}

/// The task time that a fix takes off each stage.
class Saving {
public:
    void add(const StageAnalysis* stage, double ms)
    {
        m_msByStage.try_emplace(stage->stage->key, stage, 0).first->second.second += ms;
    }

    double totalMs() const
    {
        double sumMs = 0;
        for (const auto& entry : m_msByStage)
            sumMs += entry.second.second;
        return sumMs;
    }

    const StageAnalysis& largest() const
    {
        return *std::ranges::max_element(m_msByStage, {}, [](const auto& entry) {
                    return entry.second.second;
                })->second.first;
    }

    Change change(const Analysis& analysis) const
    {
        Change change;
        for (const auto& entry : m_msByStage)
            removeTaskMs(change, analysis, *entry.second.first, entry.second.second);
        return change;
    }

    std::vector<const Repeat*> repeats; ///< those that the fix is for

private:
    std::map<StageKey, std::pair<const StageAnalysis*, double>> m_msByStage;
};

double sharedMsOf(const Repeat* repeat)
{
    return repeat->overlap.ms + repeat->feedersMs;
}

Saving savingOfCache(const Analysis& analysis, const RepeatGroup& group)
{
    Saving saving;
    std::map<const StageAnalysis*, double> repeatedMs;
    for (const Repeat& repeat : group.repeats)
        repeatedMs[repeat.stage] += repeat.overlap.ms;
    // A feeder goes altogether, unless a cache of its own work spares it more.
    for (const NeedlessFeeder& feeder : group.feeders) {
        if (const double ms = feeder.share * taskMsOf(analysis, *feeder.stage); ms >= repeatedMs[feeder.stage]) {
            saving.add(feeder.stage, ms);
            repeatedMs.erase(feeder.stage);
        }
    }
    for (const Repeat& repeat : group.repeats) {
        const double readingMs = readingCost.msFor(repeat, diskBytesOf(*analysis.application, repeat));
        if (repeatedMs.contains(repeat.stage) && sharedMsOf(&repeat) > readingMs) {
            saving.add(repeat.stage, repeat.overlap.ms - readingMs);
            saving.repeats.push_back(&repeat);
        }
    }
    if (saving.repeats.empty())
        return {};
    const Repeat* largest = *std::ranges::max_element(saving.repeats, {}, sharedMsOf);
    saving.add(saving.repeats.front()->earlier,
               -fillingCost.msFor(*largest, diskBytesOf(*analysis.application, *largest)));
    return saving;
}

/// Passes can become one where they are parts of one query, or the same query but for a filter.
Saving savingOfOnePass(const RepeatGroup& group)
{
    Saving saving;
    for (const Repeat& repeat : group.repeats) {
        const bool isOneQuery = repeat.stage->stage->queryId == repeat.earlier->stage->queryId;
        if (repeat.sign == Sign::SamePlan && repeat.sourceKind <= SourceKind::External
            && (isOneQuery
                || (repeat.overlap.picksOtherRows && repeat.stage->label->shape == repeat.earlier->label->shape))) {
            saving.add(repeat.stage, repeat.overlap.ms);
            saving.repeats.push_back(&repeat);
        }
    }
    return saving.repeats.size() + 1 >= fewestPassesToMerge ? saving : Saving();
}

bool samplesForSort(const Repeat& repeat)
{
    const StageAnalysis& earlier = *repeat.earlier;
    return repeat.stage != &earlier && repeat.stage->plan.plan == earlier.plan.plan
        && isKnown(earlier.plan.writtenExchange) && repeat.stage->plan.writtenExchange == earlier.plan.writtenExchange
        && earlier.stage->totals[Metric::ShuffleWriteBytes] <= 0;
}

struct RepeatedWorkEvidence : Evidence {
    Repeat largest;
    std::vector<StageKey> stages; ///< that do the work of the largest repeat, the first one too
    std::int64_t passCount = 0;
    std::int64_t repeatedMs = 0; ///< of task time
    bool hasPassWithoutPlan = false;
    bool mergesPasses = false;
    bool isUpperBound = false;

    const Stage& stage() const { return *largest.stage->stage; }

    /// Only a plan shows the branches of a union, so in stages that have none they count as one.
    QString howOften() const
    {
        const bool mayBeMore = passCount > std::ssize(stages) && hasPassWithoutPlan;
        return passCount == 2 ? "twice" : (mayBeMore ? "at least " : "") + formatCount(passCount) + " times";
    }

    QString table(const Application& application) const
    {
        return inputNameOf(application, *largest.stage, mergesPasses ? largest.sourceNode : largest.overlap.node);
    }

    QString input(const Application& application) const
    {
        const std::int64_t bytes = stage().totals[Metric::InputBytes];
        if (const QString name = table(application); !name.isEmpty())
            return name;
        return bytes >= mebibyte && largest.sourceKind <= SourceKind::External ? formatBytes(bytes) + " of input"
                                                                               : QString();
    }

    /// "flatMap at Job.scala:66"
    QString rddName(const Application& application) const
    {
        const CallSite site = callSiteOf(application.text.view(largest.rdd->callSite), {});
        const bool isUsers = !site.place.isEmpty() && !site.place.startsWith(u"PythonRDD.");
        return "RDD " + QString::number(largest.rdd->id)
            + (isUsers ? " (" + site.action + " at " + site.place + ')' : "");
    }

    QString headline(const FindingContext& context) const override
    {
        const QString source = input(context.application);
        const QString times = howOften();
        const QString where = ", in " + stageNames(stages) + '.';
        const QString from = source.isEmpty() ? "" : " from " + source;
        if (mergesPasses || !largest.overlap.goesBeyondReading)
            return "Spark read " + (source.isEmpty() ? "the same input" : source) + ' ' + times + where;
        if (largest.sign == Sign::SameRdd)
            return "Spark computed " + rddName(context.application) + from + ' ' + times + where;
        return (largest.sign == Sign::SamePlan ? "Spark computed the same rows"
                                               : "Spark probably computed the same rows")
            + from + ' ' + times + where;
    }

    FlowStep repeatsStep(const Application& application) const
    {
        constexpr qsizetype mostActions = 4;
        QStringList actions;
        for (std::size_t position = 0; position < stages.size() && actions.size() <= mostActions; ++position) {
            const CallSite site = callSiteOf(application, *application.findStage(stages[position]));
            const QString action = site.place.isEmpty() ? site.action : (site.action + " at " + site.place).trimmed();
            if (!action.isEmpty() && !actions.contains(action))
                actions += action;
        }
        if (actions.size() > mostActions)
            actions.back() = "others";
        return {.question = "Was the same work done more than once?",
                .answer = (largest.sign <= Sign::SameRdd ? "Yes, " : "Probably, ") + howOften(),
                .evidence = sentences(
                    {"The repeats took " + QString(isUpperBound ? "up to " : "about ") + formatDuration(repeatedMs)
                         + " of task time.",
                     actions.isEmpty() ? "" : "The stages come from " + listInWords(actions) + '.',
                     std::ssize(stages) < passCount ? "Each branch of a union computes its input anew." : "",
                     samplesForSort(largest) ? "A sort computes its input twice, the first time to choose its ranges."
                                             : ""})};
    }

    FlowStep sharedStep(const Application& application) const
    {
        FlowStep step{.question = "What do the stages share?"};
        const QString read = volumeText({stage().totals[Metric::InputBytes], stage().totals[Metric::InputRecords]});
        if (largest.sign == Sign::SameScopes) {
            step.answer = "Their input and their calls";
            step.evidence = "Each read " + read
                + " through the same calls, and took about as long. The log has no plan for them, so the functions "
                  "that they ran may differ.";
        } else if (largest.sign == Sign::SameSourceInPython) {
            step.answer = "Their source";
            step.evidence = "Each starts from " + rddName(application)
                + " and took about as long. PySpark runs a chain of functions as one, so the log does not show how "
                  "many of them are the same.";
        } else if (largest.sign == Sign::SameRdd) {
            step.answer = rddName(application);
            step.evidence = largest.overlap.isEstimate
                ? "Spark does not time an RDD, but this one cannot take longer than the quickest of these stages."
                : "One of the stages computes nothing but this RDD, so that stage shows how long the RDD takes.";
        } else {
            const PlanReader plan(*largest.stage->plan.plan, application.text);
            const std::string_view call = largest.overlap.costlyCall;
            const QString column = readable(largest.overlap.costlyColumn);
            step.answer = largest.overlap.goesBeyondReading ? "A part of their plan" : "The scan";
            step.evidence =
                sentences({"The stages read the same data, and their plans are the same up to the operator \""
                               + operatorTitle(plan, largest.overlap.node) + "\".",
                           call.empty() ? ""
                                        : "That includes the call of " + toQString(call)
                                   + (column.isEmpty() ? "" : " for the column " + column) + '.',
                           largest.feedersMs > 0 ? "The shuffles that feed it were written again too." : "",
                           largest.overlap.picksOtherRows ? "After that, they filter for different rows." : ""});
        }
        return step;
    }

    bool wasUnpersisted(const Application& application) const
    {
        const Stage& first = *application.findStage(stages.front());
        return std::ranges::any_of(application.unpersists, [&](const Unpersist& unpersist) {
            const auto rdd = std::ranges::find(first.rdds, unpersist.rddId, &RddInfo::id);
            return rdd != first.rdds.end() && rdd->isPersisted() && unpersist.timeMs >= first.submittedMs
                && unpersist.timeMs <= stage().submittedMs;
        });
    }

    FlowStep fitStep(const Application& application) const
    {
        const std::int64_t capacity = cacheCapacityBytes(application, stage().firstLaunchMs);
        FlowStep step{.question = "Would the result fit in memory?", .answer = "Cannot tell"};
        if (largest.overlap.rows <= 0) {
            step.evidence = "The log does not count its rows.";
            return step;
        }
        const std::int64_t bytes = cachedBytesOf(application, largest);
        step.evidence = (largest.sign == Sign::SamePlan ? "Its " : "The input's ")
            + formatShortCount(largest.overlap.rows) + " rows would take roughly " + formatBytes(bytes)
            + ", or more if the input is compressed.";
        if (isKnown(capacity)) {
            const bool fits = bytes <= scaled(capacity, storageShare);
            step.answer = fits ? "Probably" : "Probably not";
            step.evidence += " The executors had " + formatBytes(capacity) + " for caches and execution together.";
            if (!fits)
                step.evidence += " What does not fit goes to their disks, which the time to win allows for. Keep only "
                                 "the columns that are needed.";
        }
        return step;
    }

    Fix cacheFix(const Application& application) const
    {
        if (wasUnpersisted(application)) {
            return {.name = "cache",
                    .title = "Keep the cache until its last use",
                    .advice = "Move the call of unpersist to after the action of stage " + formatStageKey(stages.back())
                        + atPlaceOf(application, *application.findStage(stages.back())) + '.'};
        }
        const QString name = table(application);
        const bool isOneTable = !name.isEmpty() && !name.contains(u' ') && !name.contains(u'.');
        QString what = "the DataFrame" + (name.isEmpty() ? "" : " from " + name) + " that these stages share";
        if (isOfAlgorithmLibrary(application, stage()))
            what = "the data that is passed to fit or train";
        else if (largest.sign == Sign::SameRdd)
            what = rddName(application);
        else if (wouldCacheRdd(application, largest))
            what = "the last RDD that these stages share";
        else if (!largest.overlap.goesBeyondReading && isOneTable)
            what = name + ", with only the columns that are needed,";
        else if (!largest.overlap.costlyColumn.empty())
            what = "the DataFrame that holds " + readable(largest.overlap.costlyColumn);
        else if (!largest.overlap.costlyCall.empty())
            what = "the DataFrame that holds the result of " + toQString(largest.overlap.costlyCall);
        const Stage& first = *application.findStage(stages.front());
        const Fix fix{.name = "cache",
                      .title = "Compute it once, and cache it",
                      .advice = "Persist " + what + " before its first use, in stage " + formatStageKey(first.key)
                          + (isOfAlgorithmLibrary(application, first) ? QString() : atPlaceOf(application, first))
                          + ". Use the persisted result in every action, and unpersist it after the last one."};
        const QString parameter = largest.overlap.goesBeyondReading && isOneTable ? name + "_result" : name;
        return withPersist(fix, isOneTable ? parameter : QString(), wouldCacheRdd(application, largest),
                           "MEMORY_AND_DISK");
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        const Application& application = context.application;
        explanation.steps = {repeatsStep(application), sharedStep(application)};
        const QString onePass =
            "Filter once for the rows that any of the passes needs, and tell them apart afterwards: "
            "by a GROUP BY, or by aggregates such as count_if and sum(IF(…)).";
        if (mergesPasses) {
            explanation.fixes = {{.name = "cache", .title = "Do all of it in one pass", .advice = onePass}};
            explanation.notes += "A cache of the whole input would cost about as much as reading it again.";
            return;
        }
        const bool wasCached = wasUnpersisted(application);
        explanation.steps.push_back({.question = "Was it cached?",
                                     .answer = wasCached ? "Not for long enough" : "No",
                                     .evidence = wasCached
                                         ? "It was unpersisted before its last use."
                                         : "Without a cache, Spark computes the rows anew for each use."});
        if (!wasCached)
            explanation.steps.push_back(fitStep(application));
        explanation.fixes = {cacheFix(application)};
        if (largest.overlap.picksOtherRows)
            explanation.notes += "One pass would need no cache. " + onePass;
    }
};

std::optional<Finding> findingOfRepeats(const Analysis& analysis, const RepeatGroup& group)
{
    const Saving ofCache = savingOfCache(analysis, group);
    const Saving ofOnePass = savingOfOnePass(group);
    auto evidence = std::make_shared<RepeatedWorkEvidence>();
    evidence->mergesPasses = ofOnePass.totalMs() > 2 * std::max(0.0, ofCache.totalMs());
    const Saving& saving = evidence->mergesPasses ? ofOnePass : ofCache;
    if (saving.totalMs() <= 0)
        return std::nullopt;

    // A plan has more to tell than an RDD, so it speaks for the group unless its repeat is far smaller.
    const auto weightOf = [](const Repeat* repeat) {
        return sharedMsOf(repeat) * (repeat->sign == Sign::SamePlan ? 3 : 1);
    };
    const Repeat& largest = evidence->largest = **std::ranges::max_element(saving.repeats, {}, weightOf);
    double repeatedMs = 0;
    double estimatedMs = 0;
    evidence->passCount = 1;
    for (const Repeat* repeat : saving.repeats) {
        repeatedMs += sharedMsOf(repeat);
        estimatedMs += repeat->overlap.isEstimate ? repeat->overlap.ms : 0;
        const bool bothReadInput = std::max(repeat->sourceKind, largest.sourceKind) <= SourceKind::External;
        if (repeat->source == largest.source
            || (bothReadInput && std::max(repeat->sign, largest.sign) == Sign::SameScopes)) {
            ++evidence->passCount;
            evidence->hasPassWithoutPlan |= repeat->sign != Sign::SamePlan;
            evidence->stages.insert(evidence->stages.end(), {repeat->earlier->stage->key, repeat->stage->stage->key});
        }
    }
    std::ranges::sort(evidence->stages);
    eraseRepeats(evidence->stages);
    evidence->repeatedMs = std::llround(repeatedMs);
    evidence->isUpperBound = evidence->mergesPasses || 2 * estimatedMs > repeatedMs;

    // The operator to cache can lie in a short stage, behind the one that took the time.
    const StageAnalysis& slowest = saving.largest();
    const int node = evidence->mergesPasses ? largest.sourceNode : largest.overlap.node;
    const bool showsOperator = largest.sign == Sign::SamePlan;
    const StageAnalysis& shown =
        showsOperator && slowest.plan.plan == largest.stage->plan.plan ? slowest : *largest.stage;
    Finding finding = spreadFinding(analysis, shown,
                                    {.cause = repeatedWorkCause,
                                     .node = showsOperator ? node : unknown,
                                     .isUpperBound = evidence->isUpperBound,
                                     .repeatKey = largest.source,
                                     .evidence = evidence},
                                    saving.change(analysis));
    // A slow operator below a sort is better made fast than cached, so its own finding keeps both passes.
    if (saving.repeats.size() == 1 && samplesForSort(largest))
        finding.claims.clear();
    return finding;
}

} // namespace

void findRepeatedWork(const Analysis& analysis, std::vector<Finding>& candidates)
{
    std::vector<StageKey> ignored;
    for (const Finding& finding : candidates) {
        if (finding.cause.endsRepeats)
            ignored.insert(ignored.end(), finding.claims.begin(), finding.claims.end());
    }
    std::ranges::sort(ignored);
    for (const RepeatGroup& group : repeatsOf(analysis, ignored)) {
        if (std::optional<Finding> finding = findingOfRepeats(analysis, group))
            candidates.push_back(std::move(*finding));
    }
}

} // namespace skewscope
