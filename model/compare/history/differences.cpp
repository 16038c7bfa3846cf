#include "model/compare/history/differences.h"

#include <QRegularExpression>

namespace skewscope {
namespace {

using Growth = Differences::Growth;
using Work = RunSummary::Work;

constexpr double leastGrowth = 1.15;
// Shares of the extra time.
constexpr double notableShare = 0.3;
constexpr double mainShare = 0.6;

/// The one with the median duration, of those that were read.
RunPointer typicalRun(std::span<const RunPointer> runs)
{
    std::vector<RunPointer> read;
    std::ranges::copy_if(runs, std::back_inserter(read), &RunSummary::wasRead);
    std::ranges::sort(read, {}, [](const RunPointer& run) { return run->listing.durationMs; });
    return read.empty() ? nullptr : read[(read.size() - 1) / 2];
}

QRegularExpression keysWith(const char* words)
{
    return QRegularExpression(words, QRegularExpression::CaseInsensitiveOption);
}

const QRegularExpression& speedKeys()
{
    static const auto keys = keysWith(
        "^Spark's|shuffle|adaptive|broadcast|memory|parallelism|partition|codegen|compress|serializer|specul|locality|"
        "cpus|cores|instances|executors$|vectoriz|arrow|pushdown|prun|join|spill|cache|batchsize|fetchsize|buffer|"
        "optimiz|\\.cbo\\.|\\.files\\.|maxRecords|committer|photon|rapids|worker\\.reuse|mergeSchema|scheduler\\.|"
        "maxSizeInFlight|bucketing|\\.reuse|aggregate|inMemory");
    return keys;
}

const QRegularExpression& planKeys()
{
    static const auto keys = keysWith(
        "broadcast|join|codegen|adaptive\\.enabled|prun|pushdown|optimiz|\\.cbo\\.|photon|rapids|bucketing|\\.reuse");
    return keys;
}

const QRegularExpression& skewKeys()
{
    static const auto keys = keysWith("adaptive|skew|partitions$|partitionBytes|specul|broadcast");
    return keys;
}

std::vector<Differences::ChangedSetting> settingsThatChanged(std::span<const RunPointer> before,
                                                             std::span<const RunPointer> after)
{
    using Value = std::optional<QString>;
    std::vector<std::map<QString, QString>> earlier;
    std::vector<std::map<QString, QString>> later;
    std::map<QString, QString> keys;
    for (const auto& [runs, side] : {std::pair(before, &earlier), std::pair(after, &later)}) {
        for (const RunPointer& run : runs) {
            // A log that has lost its settings tells only Spark's version.
            if (auto settings = run->settings(); settings.size() > 1) {
                keys.insert(settings.begin(), settings.end());
                side->push_back(std::move(settings));
            }
        }
    }
    std::vector<Differences::ChangedSetting> changes;
    for (const auto& entry : earlier.empty() || later.empty() ? decltype(keys)() : keys) {
        const QString& key = entry.first;
        const auto valueIn = [&](const std::map<QString, QString>& settings) {
            return settings.contains(key) ? Value(settings.at(key)) : std::nullopt;
        };
        const Value then = valueIn(earlier.back());
        const Value now = valueIn(later.front());
        if (then != now && std::ranges::count(earlier, then, valueIn) == std::ssize(earlier)
            && std::ranges::count(later, now, valueIn) == std::ssize(later) && key.contains(speedKeys()))
            changes.push_back({key, then, now});
    }
    // Settings that turn a feature on or off come before its thresholds.
    std::stable_partition(changes.begin(), changes.end(),
                          [](const auto& change) { return change.key.endsWith(u".enabled"); });
    return changes;
}

/// Sets a typical slower run against a typical earlier one, and weighs each difference by the time that it explains.
class RunPair {
public:
    RunPair(const RunSummary& before, const RunSummary& after)
        : m_before(before)
        , m_after(after)
        , m_extraMs(std::max<std::int64_t>(1, after.listing.durationMs - before.listing.durationMs))
    {
    }

    double shareOf(std::int64_t timeMs) const { return ratioOf(timeMs, m_extraMs); }

    /// The table that gained most rows if it alone explains the growth, else the whole input.
    std::optional<Growth> inputGrowth() const
    {
        std::vector<Growth> grown;
        for (const auto& [key, table] : m_after.tables) {
            if (const auto growth = tableGrowth(table.name); growth && growthOf(*growth) >= leastGrowth)
                grown.push_back(*growth);
        }
        const Growth whole{{}, m_before.input, m_after.input};
        if (grown.size() == 1 || (!grown.empty() && growthOf(whole) < leastGrowth))
            return std::ranges::max(grown, {},
                                    [](const Growth& one) { return one.after.records - one.before.records; });
        return growthOf(whole) >= leastGrowth ? std::optional(whole) : std::nullopt;
    }

    /// The extra time of the work that reads more than before, and the work that gained most.
    std::pair<double, std::optional<Growth>> dataShare() const
    {
        std::int64_t totalMs = 0;
        std::int64_t largestMs = 0;
        std::optional<Growth> largest;
        for (const auto& [shape, now] : m_after.work) {
            const auto then = m_before.work.find(shape);
            const Growth growth{{}, then == m_before.work.end() ? now.read : then->second.read, now.read};
            if (growthOf(growth) < leastGrowth)
                continue;
            // Sorts and spills grow faster than their rows.
            const std::int64_t extraMs =
                std::min(now.wallMs - then->second.wallMs, scaled(then->second.wallMs, 2 * (growthOf(growth) - 1)));
            totalMs += std::max<std::int64_t>(0, extraMs);
            if (extraMs > largestMs)
                std::tie(largestMs, largest) = std::pair(extraMs, growth);
        }
        // More input can also come as other stages, or as the driver's time for more files.
        const double evenGrowth = std::max(0.0, wholeInputGrowth() - 1);
        return {std::max(shareOf(totalMs),
                         wholeInputGrowth() < leastGrowth ? 0 : shareOf(scaled(m_before.tasksRanMs, evenGrowth))),
                largest};
    }

    /// Of the work that slowed down most among those whose joins put out far more rows from about the same input.
    std::optional<Growth> joinGrowth() const
    {
        std::optional<Growth> largest;
        double largestShare = notableShare;
        for (const auto& [shape, now] : m_after.work) {
            const Work* then = sameWorkIn(m_before, shape, now);
            if (!then || then->joinedRows <= 0)
                continue;
            const double inputGrowth = std::max(growthOf(Growth{{}, then->read, now.read}), wholeInputGrowth());
            const double share = shareOf(now.wallMs - then->wallMs);
            if (ratioOf(now.joinedRows, then->joinedRows) >= 2 * std::max(1.0, inputGrowth) && share >= largestShare) {
                largest = {{}, {0, then->joinedRows}, {0, now.joinedRows}};
                largestShare = share;
            }
        }
        return largest;
    }

    /// The cause whose time to win grew most, if that is half of the extra time and more than the whole run grew.
    std::pair<std::optional<Cause>, std::int64_t> newCause() const
    {
        std::pair<std::optional<Cause>, std::int64_t> found;
        std::int64_t largestMs = m_extraMs / 2;
        const double runGrowth = ratioOf(m_after.listing.durationMs, m_before.listing.durationMs);
        for (const auto& [cause, lostMs] : m_after.lostMsByCause) {
            const auto then = std::ranges::find(m_before.lostMsByCause, cause, &std::pair<Cause, std::int64_t>::first);
            const std::int64_t beforeMs = then == m_before.lostMsByCause.end() ? 0 : then->second;
            if (lostMs - beforeMs > largestMs && lostMs > scaled(beforeMs, 1.5 * runGrowth)) {
                found = {cause, lostMs};
                largestMs = lostMs - beforeMs;
            }
        }
        return found;
    }

    /// Fewer cores cost time only where fewer tasks ran at once.
    double clusterShare() const
    {
        if (m_after.cores <= 0 || ratioOf(m_before.cores, m_after.cores) < leastGrowth)
            return 0;
        const double tasksAtOnceBefore = std::max(1.0, ratioOf(m_before.taskMs, m_before.tasksRanMs));
        const double tasksAtOnceAfter = ratioOf(m_after.taskMs, m_after.tasksRanMs);
        // New skew also leaves fewer tasks running, and with dynamic allocation fewer cores.
        const double idleBySkew = std::max(0.0, skewShare());
        return shareOf(scaled(m_after.tasksRanMs, std::max(0.0, 1 - tasksAtOnceAfter / tasksAtOnceBefore)))
            - idleBySkew;
    }

    /// Skew that was there before grows with the rest of the work, and is not new.
    double skewShare() const
    {
        const double restGrowth = ratioOf(m_after.tasksRanMs - m_after.skewMs, m_before.tasksRanMs - m_before.skewMs);
        return shareOf(m_after.skewMs - scaled(m_before.skewMs, std::max({1.0, wholeInputGrowth(), restGrowth})));
    }

    std::optional<Differences::Plan> planChange(std::span<const RunPointer> laterRuns) const
    {
        Differences::Plan plan;
        std::int64_t newMs = 0;
        std::int64_t goneMs = 0;
        std::int64_t longestMs = 0;
        std::uint64_t longestShape = 0;
        for (const auto& [shape, now] : m_after.work) {
            const Work* then = sameWorkIn(m_before, shape, now);
            const int countBefore = then ? then->stageCount : 0;
            const std::int64_t addedMs =
                scaled(now.wallMs, std::max(0.0, ratioOf(now.stageCount - countBefore, now.stageCount)));
            newMs += addedMs;
            if (addedMs > longestMs)
                std::tie(longestMs, longestShape, plan.newStage) = std::tuple(addedMs, shape, now.title);
        }
        for (const auto& [shape, then] : m_before.work)
            goneMs += sameWorkIn(m_after, shape, then) ? 0 : then.wallMs;

        if (shareOf(newMs - goneMs) >= notableShare)
            plan.lostBroadcast = lostBroadcast();
        if (const auto growth = plan.lostBroadcast ? tableGrowth(plan.lostBroadcast->broadcastTable) : std::nullopt;
            growth && growthOf(*growth) > 1.02)
            plan.broadcastGrowth = growth;
        plan.unprunedTable = dataShare().first >= notableShare ? unprunedTable() : QString();
        plan.lostCache = m_after.cachedRddCount < m_before.cachedRddCount
            && (m_after.cachedRddCount == 0 || tablesGrowth() < leastGrowth)
            && shareOf(m_after.tasksRanMs - m_before.tasksRanMs) >= mainShare;
        plan.addedOperators = operatorsOnlyIn(m_after, m_before);
        plan.droppedOperators = operatorsOnlyIn(m_before, m_after);

        // Work that was only reworded, or a loop over more files, takes longer as the input grows.
        const bool hasNewWork = shareOf(newMs - scaled(goneMs, std::max(1.0, tablesGrowth()))) >= notableShare;
        const bool isMoreOfTheSame = goneMs == 0 && plan.addedOperators.isEmpty() && tablesGrowth() >= leastGrowth;
        // Stages that name a temporary table look new in every run.
        const bool isInEveryRun = std::ranges::all_of(
            laterRuns, [&](const RunPointer& run) { return !run->wasRead() || run->work.contains(longestShape); });
        const bool isEvident = isInEveryRun || !plan.addedOperators.isEmpty();
        const bool hasChanged = plan.lostBroadcast || plan.lostCache || !plan.unprunedTable.isEmpty()
            || (hasNewWork && isEvident && !isMoreOfTheSame);
        return hasChanged ? std::optional(plan) : std::nullopt;
    }

    std::optional<QString> slowerStage() const
    {
        if (shareOf(m_after.tasksRanMs - m_before.tasksRanMs) < 0.5 || m_after.work.empty())
            return std::nullopt;
        const auto extraMs = [this](const auto& now) {
            return now.second.wallMs - (m_before.work.contains(now.first) ? m_before.work.at(now.first).wallMs : 0);
        };
        return std::ranges::max_element(m_after.work, {}, extraMs)->second.title;
    }

private:
    /// A shape does not tell a hash join from a nested loop, or one kind of aggregate from another.
    static const Work* sameWorkIn(const RunSummary& run, std::uint64_t shape, const Work& work)
    {
        const auto found = run.work.find(shape);
        if (found == run.work.end())
            return nullptr;
        const QStringList& names = found->second.operatorNames;
        return names.isEmpty() || work.operatorNames.isEmpty() || names == work.operatorNames ? &found->second
                                                                                              : nullptr;
    }

    double wholeInputGrowth() const { return growthOf(Growth{{}, m_before.input, m_after.input}); }

    /// Counts each table once, so that reading one twice is no growth.
    double tablesGrowth() const
    {
        Growth sum;
        for (const auto& [key, table] : m_after.tables) {
            if (const auto growth = tableGrowth(table.name)) {
                sum.before += growth->before;
                sum.after += growth->after;
            }
        }
        return sum.before.records > 0 ? growthOf(sum) : wholeInputGrowth();
    }

    std::optional<Growth> tableGrowth(const QString& name) const
    {
        const auto then = m_before.tables.find(withoutDigits(name));
        const auto now = m_after.tables.find(withoutDigits(name));
        if (then == m_before.tables.end() || now == m_after.tables.end())
            return std::nullopt;
        return Growth{now->second.name, then->second.read, now->second.read};
    }

    static std::vector<RunSummary::Join> joinsOf(const RunSummary& run, bool isBroadcast, const QString& key = {})
    {
        std::vector<RunSummary::Join> joins;
        for (const auto& [shape, work] : run.work) {
            std::ranges::copy_if(work.joins, std::back_inserter(joins), [&](const RunSummary::Join& join) {
                return join.isBroadcast == isBroadcast && !join.key.isEmpty() && (key.isEmpty() || join.key == key);
            });
        }
        return joins;
    }

    std::optional<RunSummary::Join> lostBroadcast() const
    {
        for (RunSummary::Join& join : joinsOf(m_before, true)) {
            const std::vector<RunSummary::Join> shuffled = joinsOf(m_after, false, join.key);
            const bool isStillBroadcast = std::ranges::count(joinsOf(m_after, true, join.key), join.broadcastTable,
                                                             &RunSummary::Join::broadcastTable)
                > 0;
            if (!isStillBroadcast && shuffled.size() > joinsOf(m_before, false, join.key).size()) {
                join.operatorName = shuffled.front().operatorName;
                return join;
            }
        }
        return std::nullopt;
    }

    QString unprunedTable() const
    {
        for (const auto& [key, now] : m_after.tables) {
            const auto growth = tableGrowth(now.name);
            if (growth && growthOf(*growth) >= leastGrowth && m_before.tables.at(key).hasPartitionFilter
                && !now.hasPartitionFilter)
                return now.name;
        }
        return {};
    }

    static QStringList operatorsOnlyIn(const RunSummary& run, const RunSummary& other)
    {
        QStringList names;
        for (const auto& [shape, work] : run.work)
            names += sameWorkIn(other, shape, work) ? QStringList() : work.operatorNames;
        for (const auto& [shape, work] : other.work)
            names.removeIf([&known = work.operatorNames](const QString& name) { return known.contains(name); });
        names.sort();
        names.removeDuplicates();
        return names;
    }

    const RunSummary& m_before;
    const RunSummary& m_after;
    std::int64_t m_extraMs;
};

bool namesNothing(const Differences::Plan& plan)
{
    return !plan.lostBroadcast && !plan.lostCache && plan.unprunedTable.isEmpty() && plan.addedOperators.isEmpty()
        && plan.droppedOperators.isEmpty();
}

/// Whether a setting of this kind has changed. Moves those to the front.
bool putFirst(std::vector<Differences::ChangedSetting>& settings, const QRegularExpression& keys)
{
    const auto matches = [&](const Differences::ChangedSetting& setting) { return setting.key.contains(keys); };
    return std::stable_partition(settings.begin(), settings.end(), matches) != settings.begin();
}

/// Names the root: a setting rather than the plan or the skew that it brought, and a plan rather than its skew.
SlowdownReason chooseReason(Differences& found, double clusterShare, double dataShare)
{
    using enum SlowdownReason;
    if (clusterShare >= 0.5 && clusterShare >= dataShare)
        return Cluster;
    if (found.plan)
        return putFirst(found.settings, planKeys()) ? Settings : Plan;
    if (found.hasNewSkew)
        return putFirst(found.settings, skewKeys()) ? Settings : Skew;
    if (found.joinedRows || (found.input && dataShare >= mainShare))
        return Data;
    if (found.hasFewerCores && clusterShare >= dataShare)
        return Cluster;
    if (!found.settings.empty())
        return Settings;
    if (dataShare >= notableShare)
        return Data;
    return found.hasSlowMachine ? Cluster : Unknown;
}

} // namespace

Differences differencesBetween(std::span<const RunPointer> before, std::span<const RunPointer> after)
{
    Differences found{.before = typicalRun(before), .after = typicalRun(after)};
    if (!found.before || !found.after)
        return {};
    const RunPair pair(*found.before, *found.after);
    const auto [dataShare, grownWork] = pair.dataShare();
    if (dataShare >= notableShare) {
        found.input = pair.inputGrowth();
        found.stageRows = found.input ? std::nullopt : grownWork;
    }
    found.joinedRows = pair.joinGrowth();
    std::tie(found.newCause, found.newCauseMs) = pair.newCause();
    found.plan = pair.planChange(after);
    found.settings = settingsThatChanged(before, after);
    found.hasNewSkew = pair.skewShare() >= (found.input ? mainShare : 0.4);
    found.hasFewerCores = pair.clusterShare() >= notableShare;
    found.hasSlowMachine = pair.shareOf(found.after->slowMachineMs - found.before->slowMachineMs) >= 0.5;
    // Stages also look new where only a table's name has changed. Any other difference then says more.
    const bool hasOtherReason = found.hasNewSkew || !found.settings.empty() || (found.input && dataShare >= mainShare);
    if (found.plan && hasOtherReason && found.before->stageCount == found.after->stageCount
        && namesNothing(*found.plan))
        found.plan.reset();
    found.slowerStage = pair.slowerStage();
    found.reason = chooseReason(found, pair.clusterShare(), dataShare);
    return found;
}

bool isBetterToldInRows(const Volume& volume)
{
    return volume.records > 0 && (volume.bytes < mebibyte || volume.bytes / volume.records < 4);
}

double growthOf(const Differences::Growth& growth)
{
    const double rows = growth.before.records > 0 ? ratioOf(growth.after.records, growth.before.records) : 0;
    const bool tellsBytes = growth.before.bytes > 0 && !isBetterToldInRows(growth.before);
    // Rows can also become wider.
    const double larger = std::max(rows, tellsBytes ? ratioOf(growth.after.bytes, growth.before.bytes) : 0);
    return larger > 0 ? larger : 1;
}

} // namespace skewscope
