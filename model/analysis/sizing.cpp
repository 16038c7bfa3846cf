#include "model/analysis/sizing.h"

#include "model/analysis/analysis.h"
#include "model/analysis/failuregroups.h"
#include "model/analysis/sparksettings.h"
#include "model/analysis/volume.h"
#include "model/core/sorted.h"
#include "model/text/format.h"
#include "model/text/words.h"

#include <cmath>

namespace skewscope {
namespace {

constexpr std::array sizeFactors{1 / 16.0, 1 / 8.0, 1 / 4.0, 1 / 2.0, 3 / 4.0, 1.0, 1.5, 2.0, 4.0, 8.0};
constexpr double nearlyAsFast = 1.1;
constexpr double mostlyIdleShare = 0.4;

/// A cluster changes by whole executors, and a single executor by whole tasks.
int coresPerStep(const Application& application)
{
    const int taskCpus = application.stages.empty() ? 1 : application.taskCpus(*application.stages.front());
    if (application.executors.size() == 1)
        return taskCpus;
    const auto executor = std::ranges::find_if(application.executors,
                                               [](const Executor& each) { return isPlausibleCoreCount(each.cores); });
    return executor == application.executors.end() ? taskCpus : executor->cores;
}

bool lacksPartitions(const Application& application, int cores)
{
    std::vector<TimeSpan> narrow;
    std::vector<TimeSpan> wide;
    for (const auto& stage : application.stages) {
        const bool isNarrow = std::int64_t{stage->numTasks} * application.taskCpus(*stage) <= cores;
        (isNarrow ? narrow : wide).push_back(stage->span(application.nowMs));
    }
    return 3 * totalMs(difference(united(std::move(narrow)), united(std::move(wide))))
        > application.span().durationMs();
}

/// A run that ended in a failure left work undone, of which the log tells nothing. A session that had done much else
/// can still be sized.
bool wasCutShort(const Analysis& analysis)
{
    const Application& application = *analysis.application;
    if (application.jobs.empty())
        return false;
    const Job& last = application.jobs.back();
    return last.status == JobStatus::Failed && !isCancellation(application.text.view(last.failureReason))
        && 3 * (last.completedMs - last.submittedMs) > analysis.busyMs;
}

/// A replay has only the tasks that were launched, and those that still queue are what more cores would run.
bool hasLongQueue(const Analysis& analysis)
{
    std::int64_t queuedMs = 0;
    for (const StageActivity& activity : analysis.schedule.stages)
        queuedMs += activity.stage->hasQueuedTasks() ? activity.wallMs : 0;
    return 10 * queuedMs > analysis.schedule.span.durationMs();
}

/// Time and cost weigh alike: twice the cores are worth their price if they save three tenths of the time.
Prediction fastestWorthPayingFor(const Sizing& sizing)
{
    const auto burden = [](const Prediction& size) {
        return static_cast<double>(size.durationMs) * static_cast<double>(size.heldCoreMs);
    };
    Prediction fastest = sizing.own;
    for (const Prediction& size : sizing.curve) {
        const bool isFaster =
            static_cast<double>(size.durationMs) * nearlyAsFast < static_cast<double>(fastest.durationMs);
        if (size.cores > fastest.cores && isFaster && burden(size) <= burden(fastest))
            fastest = size;
    }
    // Under dynamic allocation more cores cost little, so far fewer may be nearly as fast.
    return *std::ranges::find_if(sizing.curve, [&](const Prediction& size) {
        return size.cores >= sizing.own.cores
            && static_cast<double>(size.durationMs) <= nearlyAsFast * static_cast<double>(fastest.durationMs);
    });
}

double idleShareOf(const Analysis& analysis)
{
    if (!holdsIdleExecutors(analysis))
        return 0;
    std::int64_t idleMs = 0;
    for (const Gap& gap : analysis.schedule.gaps)
        idleMs += gap.kind == GapKind::BetweenJobs ? gap.span.durationMs() : 0;
    constexpr std::int64_t usualIdleTimeoutMs = 60'000;
    return idleMs < usualIdleTimeoutMs ? 0 : ratioOf(idleMs, analysis.schedule.span.durationMs());
}

QString outcomeOn(const Prediction& size, double price)
{
    return "The run would then take " + formatDuration(size.durationMs) + " and cost "
        + formatCost(size.heldCoreMs, price);
}

QString onFewerCores(const Sizing& sizing)
{
    const auto own = std::ranges::lower_bound(sizing.curve, sizing.own.cores, {}, &Prediction::cores);
    if (own == sizing.curve.begin())
        return {};
    if (sizing.cheapest.cores < own->cores)
        return (sizing.isDynamic ? "A limit of " : "") + formatCounted(sizing.cheapest.cores, "core") + " instead of "
            + formatCount(own->cores) + " would be nearly as fast.";
    const Prediction& smaller = *std::prev(own);
    return "On " + formatCounted(smaller.cores, "core") + " the run would take " + formatDuration(smaller.durationMs)
        + '.';
}

QString againstMoreCores(const Sizing& sizing)
{
    const Prediction& own = sizing.own;
    const QString unless = sizing.lacksPartitions ? " without more partitions" : "";
    const Prediction twice = sizing.at(2 * own.cores);
    const std::int64_t savedMs = own.durationMs - twice.durationMs;
    if (savedMs < std::max<std::int64_t>(1000, own.durationMs / 100))
        return "More cores would not make it faster" + unless + '.';
    const std::int64_t extraMs = twice.heldCoreMs - own.heldCoreMs;
    return "More cores are not worth paying for" + unless + ": " + formatCount(2 * own.cores) + " would save "
        + formatDuration(savedMs) + (extraMs > 0 ? " and cost " + formatCoreTime(extraMs) + " more." : ".");
}

} // namespace

QString whyNoSizing(const Analysis& analysis)
{
    const Simulator& simulator = analysis.simulator;
    const QString conclusion = ", so Skewscope predicts nothing for other sizes.";
    if (analysis.isMostlyStreams)
        return "A stream runs until it is stopped, so no number of cores would end this run sooner.";
    if (wasCutShort(analysis))
        return "The last job failed before its work was done" + conclusion;
    if (!simulator.isReliable()) {
        return "A simulation of this run misses its real duration by " + formatPercent(simulator.error())
            + ", so Skewscope predicts nothing for it.";
    }
    if (!isKnown(simulator.cores()))
        return "The source does not tell how many cores the executors had" + conclusion;
    if (!simulator.canResize())
        return "The source lacks the events of much of this run" + conclusion;
    if (hasLongQueue(analysis))
        return "A long stage still has tasks waiting for a core. More cores would start them sooner, but the source "
               "does not tell how long they will take.";
    return {};
}

QString formatCost(std::int64_t coreMs, double coreHourPrice)
{
    constexpr double msPerHour = 3'600'000;
    const double price = coreHourPrice * static_cast<double>(coreMs) / msPerHour;
    return formatCoreTime(coreMs)
        + (price > 0 ? " (" + QString::number(price, 'f', price < 0.1 ? 3 : 2) + " at your price)" : QString());
}

Prediction Sizing::at(int cores) const
{
    const auto above = std::ranges::lower_bound(curve, cores, {}, &Prediction::cores);
    if (above == curve.end())
        return curve.back();
    if (above == curve.begin() || above->cores == cores)
        return *above;
    // The time of even tasks is linear in 1 / cores, and the cost of idle cores in cores.
    const Prediction& below = *std::prev(above);
    const double byCores = static_cast<double>(cores - below.cores) / (above->cores - below.cores);
    const auto between = [](std::int64_t from, std::int64_t to, double share) {
        return std::llround(std::lerp(static_cast<double>(from), static_cast<double>(to), share));
    };
    return {cores, between(below.durationMs, above->durationMs, byCores * above->cores / cores),
            between(below.heldCoreMs, above->heldCoreMs, byCores)};
}

QString Sizing::conclusion() const
{
    if (curve.empty())
        return whyNoCurve;
    QString words = formatCounted(own.cores, "core") + (own.cores == 1 ? " is" : " are") + " about right"
        + (idleShare >= mostlyIdleShare ? " while jobs run." : " for this run.");
    if (fastest.cores > own.cores)
        words = (fastest.cores == curve.back().cores ? "Even " : "Up to ") + formatCount(fastest.cores)
            + " cores instead of " + formatCount(own.cores) + " are worth paying for.";
    else if (cheapest.cores < own.cores)
        words = onFewerCores(*this);
    return isSoFar ? "So far, " + words.first(1).toLower() + words.sliced(1) : words;
}

QString Sizing::details(double coreHourPrice) const
{
    if (curve.empty())
        return {};
    const QString idle = idleShare >= mostlyIdleShare ? "No job ran for " + formatPercent(idleShare)
            + " of the time, and dynamic allocation would give idle executors back."
                                                      : QString();
    if (fastest.cores > own.cores)
        return sentences({outcomeOn(fastest, coreHourPrice) + (isDynamic ? ", if idle executors are given back." : "."),
                          idle, onFewerCores(*this)});
    return sentences({cheapest.cores < own.cores ? outcomeOn(cheapest, coreHourPrice) + '.' : QString(), idle,
                      cheapest.cores < own.cores || !idle.isEmpty() ? QString() : onFewerCores(*this),
                      againstMoreCores(*this)});
}

QString Sizing::summary() const
{
    return sentences({conclusion(), details()});
}

Sizing sizingOf(const Analysis& analysis, const Change& change, int askedCores)
{
    const Application& application = *analysis.application;
    const Simulator& simulator = analysis.simulator;
    Sizing sizing{.whyNoCurve = whyNoSizing(analysis),
                  .isSoFar = !application.info.completed,
                  .coresPerExecutor = coresPerStep(application)};
    if (!sizing.whyNoCurve.isEmpty())
        return sizing;
    const int ownCores = simulator.cores();
    const bool isLocal = SparkSettings(application, nullptr).isLocal();
    std::vector<int> sizes{ownCores};
    for (const double factor : sizeFactors) {
        const bool addsSecondExecutor = factor > 1 && application.executors.size() == 1 && !isLocal;
        const int step = addsSecondExecutor ? std::max(1, ownCores) : sizing.coresPerExecutor;
        const int steps = static_cast<int>(std::lround(factor * ownCores / step));
        sizes.push_back(factor == 1 ? ownCores : std::max(1, steps) * step);
    }
    if (askedCores > 0)
        sizes.push_back(askedCores);
    std::ranges::sort(sizes);
    eraseRepeats(sizes);

    sizing.curve = simulator.predict(change, sizes);
    sizing.own = sizing.at(ownCores);
    sizing.lacksPartitions = lacksPartitions(application, ownCores);
    sizing.isDynamic = simulator.hasDynamicAllocation();
    sizing.idleShare = idleShareOf(analysis);
    sizing.cheapest = *std::ranges::find_if(sizing.curve, [&](const Prediction& size) {
        return static_cast<double>(size.durationMs) <= nearlyAsFast * static_cast<double>(sizing.own.durationMs);
    });
    sizing.fastest = fastestWorthPayingFor(sizing);
    return sizing;
}

} // namespace skewscope
