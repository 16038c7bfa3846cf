#include "model/analysis/running/timeleft.h"
#include "model/diagnosis/rules/stragglers/suspects.h"

#include "model/analysis/tasktime.h"
#include "model/core/sorted.h"
#include "model/plan/stagelabel.h"

#include <map>
#include <numeric>
#include <set>

namespace skewscope {
namespace {

struct StragglerGroup {
    Straggling straggling;
    Change change;
    std::vector<Row> otherRows; ///< the stragglers with other causes
};

using SuspectsByKind = std::map<StragglerKind, std::vector<const Suspect*>>;

class Judge {
public:
    Judge(const StageCase& stageCase, const Suspects& suspects)
        : m_case(stageCase)
        , m_suspects(suspects)
        , m_machines(stageCase, suspects)
        , m_explosions(stageCase, suspects)
        , m_runsPython(stageCase.runsPython())
        , m_mergeTargetBytes(stageCase.mergeTargetBytes().value_or(0))
    {
        auto suspect = suspects.all().begin();
        for (Row row = 0; row < stageCase.tasks.size(); ++row) {
            if (suspect != suspects.all().end() && suspect->row == row) {
                ++suspect;
            } else if (stageCase.tasks.status(row) == TaskStatus::Success) {
                widen(m_largestOrdinaryShuffle, stageCase.shuffleRead(row));
                widen(m_largestOrdinaryInput, stageCase.inputRead(row));
            }
        }
    }

    /// Nothing for a task that turns out to be ordinary, nor for a dying one whose data is not to blame: its failures
    /// speak for themselves.
    std::optional<StragglerKind> kindOf(const Suspect& suspect) const
    {
        const double dataRatio = explainingDataRatio(suspect);
        const double slowdown = m_machines.slowdownAt(suspect.row);
        if (const auto explosion = m_explosions.find(suspect); explosion && explosion->ratio > dataRatio)
            return StragglerKind::RowExplosion;
        const bool died = m_case.tasks.status(suspect.row) == TaskStatus::Failed;
        if (!died && (isOnlyMildlySlow(suspect) || isMerelyFull(suspect)))
            return std::nullopt;
        if (dataRatio >= threshold::moreDataRatio && dataRatio > slowdown)
            return suspect.reading.fromShuffle ? StragglerKind::HotKey : StragglerKind::InputSkew;
        if (died)
            return std::nullopt;
        if (m_machines.wasWarmingUp(suspect))
            return StragglerKind::ColdStart;
        if (spentOn(Metric::GcTime, suspect) >= threshold::explainedShare)
            return StragglerKind::GcPressure;
        if (slowdown > 1)
            return StragglerKind::SlowExecutor;
        if (spentOn(Metric::FetchWaitTime, suspect) >= threshold::explainedShare)
            return StragglerKind::SlowFetch;
        // A running task has not reported its times, and Spark does not count Python's CPU time.
        const bool worked =
            computed(suspect) || (m_runsPython && m_case.tasks.status(suspect.row) == TaskStatus::Success);
        return worked && !m_explosions.mayBeHidden(suspect) ? StragglerKind::ExpensiveRows : StragglerKind::Unexplained;
    }

    StragglerGroup describe(StragglerKind kind, const std::vector<const Suspect*>& members, const Suspect& lead) const
    {
        Straggling straggling{.kind = kind,
                              .lead = lead.row,
                              .leadMs = lead.elapsedMs,
                              .typical = m_suspects.typicalFor(lead.row),
                              .reading = lead.reading,
                              .computed = computed(lead),
                              .readsCache = !lead.reading.fromShuffle && m_case.readsCache()};
        straggling.countsBatches = straggling.readsCache
            || (lead.reading.fromShuffle && m_runsPython && shuffledRddOf(m_case.application, m_case.stage));
        std::vector<std::int64_t> indexes;
        for (const Suspect* member : members) {
            straggling.rows.push_back(member->row);
            indexes.push_back(m_case.tasks.index[member->row]);
        }
        std::ranges::sort(indexes);
        straggling.taskCount = static_cast<int>(std::unique(indexes.begin(), indexes.end()) - indexes.begin());
        if (kind == StragglerKind::ColdStart)
            return {std::move(straggling)};

        if (const auto explosion = m_explosions.find(lead); explosion && kind == StragglerKind::RowExplosion) {
            straggling.explodingNode = explosion->node;
            straggling.explodesInJoin =
                isKnown(explosion->node) && m_case.plan->kind(explosion->node) != OperatorKind::Generate;
            straggling.rowsOut = explosion->rowsOut;
            straggling.typicalRowsOut = explosion->typicalRowsOut;
        }
        straggling.remainingMs = withinTimeLeft(remainingMs(lead));
        addExecutors(kind, straggling);
        addDeaths(straggling);
        straggling.heldMs = heldMs(straggling.rows);
        return {std::move(straggling)};
    }

    /// Data can be spread, but its work remains. Time lost to a machine or a wait is simply gone. The stragglers are
    /// cured together, since a stage ends no sooner while any of them stays slow.
    Change cureOf(const SuspectsByKind& stragglers, const std::vector<Row>& rowsOfSlowExecutors) const
    {
        enum class Cure : std::uint8_t { None, UsualTime, Spread };
        std::vector<Cure> cures(m_case.tasks.size());
        for (const Row row : rowsOfSlowExecutors)
            cures[row] = Cure::UsualTime;
        for (const auto& [kind, members] : stragglers) {
            for (const Suspect* member : members)
                cures[member->row] =
                    kind == StragglerKind::HotKey || kind == StragglerKind::InputSkew ? Cure::Spread : Cure::UsualTime;
        }
        std::int64_t taskMs = 0;
        std::int64_t longestKeptMs = 0;
        Change change = m_case.withTaskTimes([&](Row row) {
            std::int64_t ms = m_case.elapsedMs(row);
            if (cures[row] == Cure::UsualTime && ms > m_suspects.typicalFor(row)[Metric::WallTime])
                ms = std::min(ms, m_machines.expectedMs(row));
            taskMs += ms;
            if (cures[row] != Cure::Spread && m_case.tasks.status(row) != TaskStatus::Failed)
                longestKeptMs = std::max(longestKeptMs, ms);
            return ms;
        });
        if (std::ranges::count(cures, Cure::Spread) == 0)
            return change;
        // No piece is shorter than the tasks that stay as they are. Tasks that AQE merged would be cut anew.
        const std::int64_t slotCount = m_case.capacity.count;
        const std::int64_t mostPieces = m_mergeTargetBytes > 0
            ? 2 * slotCount
            : std::min<std::int64_t>(taskMs / std::max<std::int64_t>(1, longestKeptMs),
                                     std::max<std::int64_t>(m_case.tasks.size(), 2 * slotCount));
        change.spreadOver(m_case.stage.key,
                          static_cast<int>(mostPieces < slotCount ? mostPieces : mostPieces / slotCount * slotCount));
        return change;
    }

private:
    static void widen(Volume& largest, Volume volume)
    {
        largest = {std::max(largest.bytes, volume.bytes), std::max(largest.records, volume.records)};
    }

    bool quickTaskReadAsMuch(const Reading& reading) const
    {
        const Volume& largest = reading.fromShuffle ? m_largestOrdinaryShuffle : m_largestOrdinaryInput;
        return reading.own.bytes <= scaled(largest.bytes, threshold::sameSizeRatio)
            && reading.own.records <= scaled(largest.records, threshold::sameSizeRatio);
    }

    /// Short of the usual ratio, a task counts only if its data sets it apart.
    bool isOnlyMildlySlow(const Suspect& suspect) const
    {
        return suspect.timeRatio() <= threshold::stragglerRatio
            && (suspect.reading.ratio() < threshold::moreDataRatio || quickTaskReadAsMuch(suspect.reading));
    }

    /// AQE fills each task up to a target size, and those before a large partition or at the end get what is left.
    /// Beside these, a full task is no skew, unless it packs more rows into its bytes, as a hot key does.
    bool isMerelyFull(const Suspect& suspect) const
    {
        const Reading& reading = suspect.reading;
        const double bytesRatio = ratioOf(reading.own.bytes, reading.typical.bytes);
        return reading.fromShuffle && reading.own.bytes <= scaled(m_mergeTargetBytes, threshold::sameSizeRatio)
            && reading.ratio() >= threshold::moreDataRatio && reading.ratio() < threshold::moreDataRatio * bytesRatio
            && suspect.timeRatio() <= threshold::stragglerRatio * reading.ratio();
    }

    /// More data is no explanation where it falls far short of the extra time, and a quick task read as much.
    double explainingDataRatio(const Suspect& suspect) const
    {
        const double ratio = suspect.reading.ratio();
        const bool fallsShort = suspect.timeRatio() > threshold::stragglerRatio * ratio;
        return fallsShort && quickTaskReadAsMuch(suspect.reading) ? 1 : ratio;
    }

    /// The share of a suspect's extra time that a metric accounts for.
    double spentOn(Metric metric, const Suspect& suspect) const
    {
        const std::int64_t own = m_case.tasks.value(metric, suspect.row);
        const std::int64_t extra = own - std::max<std::int64_t>(0, m_suspects.typicalFor(suspect.row)[metric]);
        return isKnown(own) ? ratioOf(metric == Metric::CpuTime ? extra / nsPerMs : extra, suspect.excessMs) : 0;
    }

    /// Where slots outnumber real cores, even a task that computes throughout gets only part of one.
    bool computed(const Suspect& suspect) const
    {
        const MetricValues& typical = m_suspects.typicalFor(suspect.row);
        const double usualCpuShare = ratioOf(typical[Metric::CpuTime] / nsPerMs, typical[Metric::WallTime]);
        return spentOn(Metric::CpuTime, suspect) >= threshold::explainedShare * std::clamp(usualCpuShare, 0.5, 1.0);
    }

    /// From the share of its partition that it has read. A sort reads everything first, and then the pace of its peers
    /// is all there is to go by.
    std::int64_t remainingMs(const Suspect& suspect) const
    {
        if (m_case.tasks.status(suspect.row) != TaskStatus::Running || suspect.elapsedMs < threshold::warningMs)
            return unknown;
        const double progress = ratioOf(m_case.shuffleRead(suspect.row).records, suspect.reading.own.records);
        if (suspect.reading.isEstimate && progress >= 0.02 && progress <= 0.95)
            return scaled(suspect.elapsedMs, (1 - progress) / progress);
        const std::int64_t expectedMs = scaled(suspect.elapsedMs - suspect.excessMs, suspect.reading.ratio());
        return suspect.reading.typical.records > 0 && expectedMs > suspect.elapsedMs ? expectedMs - suspect.elapsedMs
                                                                                     : unknown;
    }

    /// The window shows the stage's range beside this figure, and no task outlasts its stage.
    std::int64_t withinTimeLeft(std::int64_t taskMs) const
    {
        const TimeLeft left = isKnown(taskMs) ? timeLeftOf(m_case.analysis) : TimeLeft();
        const StageTimeLeft* stage = left.findStage(m_case.stage.key);
        return stage && stage->range && isKnown(stage->range->mostMs) ? std::min(taskMs, stage->range->mostMs) : taskMs;
    }

    void addExecutors(StragglerKind kind, Straggling& straggling) const
    {
        const TaskTable& tasks = m_case.tasks;
        std::set<int> executors{static_cast<int>(tasks.executor[straggling.lead])};
        if (kind == StragglerKind::SlowExecutor) {
            for (const Row row : straggling.rows)
                executors.insert(static_cast<int>(tasks.executor[row]));
            straggling.slowExecutors.assign(executors.begin(), executors.end());
        }
        std::vector<std::int64_t> slowdownPercents;
        for (Row row = 0; row < tasks.size(); ++row) {
            if (!executors.contains(static_cast<int>(tasks.executor[row])) || tasks.status(row) != TaskStatus::Success
                || (kind != StragglerKind::SlowExecutor && std::ranges::binary_search(straggling.rows, row)))
                continue;
            straggling.rowsBeside.push_back(row);
            slowdownPercents.push_back(scaled(100, ratioOf(m_case.elapsedMs(row), m_machines.expectedMs(row))));
        }
        straggling.slowdown = kind == StragglerKind::SlowExecutor
            ? m_machines.slowdownAt(straggling.lead)
            : ratioOf(percentilesOf(slowdownPercents).median, 100);
    }

    void addDeaths(Straggling& straggling) const
    {
        const Application& application = m_case.application;
        std::set<std::int64_t> lost;
        for (const Stage* attempt : m_case.attempts()) {
            for (const TaskFailure& failure : attempt->failures) {
                if (!isSameTask(m_case.stage, straggling.lead, *attempt, failure.row)
                    || !isDeath(failure, application.text))
                    continue;
                ++straggling.deaths;
                // An executor that reports an OutOfMemoryError exits just afterwards.
                constexpr std::int64_t exitMs = 15'000;
                const std::int64_t executor = attempt->tasks.executor[failure.row];
                const TimeMs removedMs = application.executors[executor].removedMs;
                if (failure.kind == FailureKind::ExecutorLost
                    || (isKnown(removedMs)
                        && removedMs <= attempt->tasks.endMs(failure.row, application.nowMs) + exitMs))
                    lost.insert(executor);
            }
        }
        straggling.executorsLost = static_cast<int>(lost.size());
    }

    std::int64_t heldMs(const std::vector<Row>& rows) const
    {
        TimeMs othersEndMs = 0;
        TimeSpan own{std::numeric_limits<TimeMs>::max(), 0};
        auto member = rows.begin();
        for (Row row = 0; row < m_case.tasks.size(); ++row) {
            if (member != rows.end() && *member == row) {
                ++member;
                own = hullOf(own, {m_case.tasks.launchMs[row], m_case.endMs(row)});
            } else if (m_case.tasks.status(row) != TaskStatus::Failed && !m_case.tasks.state[row].speculative) {
                othersEndMs = std::max(othersEndMs, m_case.endMs(row));
            }
        }
        return std::max<std::int64_t>(0, own.endMs - std::max(othersEndMs, own.startMs));
    }

    const StageCase& m_case;
    const Suspects& m_suspects;
    const Machines m_machines;
    const Explosions m_explosions;
    const bool m_runsPython;
    const std::int64_t m_mergeTargetBytes;
    Volume m_largestOrdinaryShuffle;
    Volume m_largestOrdinaryInput;
};

TimeMs endOfOrdinaryTasks(const StageCase& stageCase, const Suspects& suspects)
{
    TimeMs endMs = 0;
    for (Row row = 0; row < stageCase.tasks.size(); ++row) {
        if (stageCase.endMs(row) > endMs && stageCase.tasks.status(row) != TaskStatus::Failed
            && !suspects.includes(row))
            endMs = stageCase.endMs(row);
    }
    return endMs;
}

std::int64_t excessMsOf(const std::vector<const Suspect*>& suspects)
{
    return std::transform_reduce(suspects.begin(), suspects.end(), std::int64_t{0}, std::plus(),
                                 std::mem_fn(&Suspect::excessMs));
}

void addOtherKinds(const SuspectsByKind& stragglers, StragglerGroup& group)
{
    std::int64_t allMs = 0;
    for (const auto& entry : stragglers)
        allMs += excessMsOf(entry.second);
    for (const auto& [kind, members] : stragglers) {
        if (kind == group.straggling.kind)
            continue;
        group.straggling.others.push_back(
            {kind, static_cast<int>(members.size()), ratioOf(excessMsOf(members), allMs)});
        std::ranges::transform(members, std::back_inserter(group.otherRows), &Suspect::row);
    }
}

/// The first group is the one that held the stage; a slow executor beside it follows. A cold start is named only where
/// there is nothing else.
std::vector<StragglerGroup> classifyStragglers(const StageCase& stageCase, const std::optional<Failures>& failures)
{
    const Suspects suspects(stageCase, failures);
    if (suspects.all().empty())
        return {};
    const Judge judge(stageCase, suspects);
    SuspectsByKind membersByKind;
    std::vector<const Suspect*> coldStarts;
    for (const Suspect& suspect : suspects.all()) {
        if (const std::optional<StragglerKind> kind = judge.kindOf(suspect))
            membersByKind[*kind].push_back(&suspect);
    }
    if (const auto cold = membersByKind.find(StragglerKind::ColdStart);
        cold != membersByKind.end() && membersByKind.size() > 1) {
        // Beside other stragglers, a first task counts only if it is too slow for a warm-up.
        std::erase_if(cold->second, [](const Suspect* suspect) { return suspect->excessMs <= threshold::warmUpMs; });
        coldStarts = std::move(cold->second);
        membersByKind.erase(cold);
    }
    if (membersByKind.empty())
        return {};

    // A task that killed the stage matters most; else the one that it waited for the longest.
    const TimeMs othersEndMs = membersByKind.size() > 1 ? endOfOrdinaryTasks(stageCase, suspects) : 0;
    const auto weightOf = [&](const Suspect* suspect) {
        const std::int64_t waitedMs = std::min(stageCase.endMs(suspect->row) - othersEndMs, suspect->excessMs);
        return std::tuple(stageCase.tasks.status(suspect->row) == TaskStatus::Failed,
                          std::max<std::int64_t>(0, waitedMs), suspect->excessMs);
    };
    const auto leadOf = [&](const auto& entry) { return *std::ranges::max_element(entry.second, {}, weightOf); };
    auto first =
        std::ranges::max_element(membersByKind, {}, [&](const auto& entry) { return weightOf(leadOf(entry)); });
    // Among the causes that held the stage about as long, a known one with the most extra time is named.
    const auto longest = weightOf(leadOf(*first));
    first = std::ranges::max_element(membersByKind, {}, [&](const auto& entry) {
        const auto weight = weightOf(leadOf(entry));
        const bool isAsLong =
            std::get<0>(weight) == std::get<0>(longest) && 4 * std::get<1>(weight) >= 3 * std::get<1>(longest);
        return std::tuple(isAsLong, entry.first != StragglerKind::Unexplained, excessMsOf(entry.second));
    });

    std::vector<StragglerGroup> groups{judge.describe(first->first, first->second, *leadOf(*first))};
    if (first->first == StragglerKind::ColdStart)
        return groups;
    const auto slow = membersByKind.find(StragglerKind::SlowExecutor);
    if (slow != membersByKind.end() && slow != first) {
        StragglerGroup& group = groups.emplace_back(judge.describe(slow->first, slow->second, *leadOf(*slow)));
        group.change = judge.cureOf({*slow}, group.straggling.rowsBeside);
    }
    if (!coldStarts.empty())
        membersByKind[StragglerKind::ColdStart] = std::move(coldStarts);
    StragglerGroup& held = groups.front();
    held.change = judge.cureOf(membersByKind,
                               slow == membersByKind.end() ? std::vector<Row>() : groups.back().straggling.rowsBeside);

    addOtherKinds(membersByKind, held);

    return groups;
}

} // namespace

void findStragglers(const StageCase& stageCase, StageDiagnosis& found)
{
    std::optional<Failures> failures = failuresOf(stageCase);
    for (auto& [straggling, change, otherRows] : classifyStragglers(stageCase, failures)) {
        if (straggling.kind != StragglerKind::ColdStart) {
            otherRows.insert(otherRows.end(), straggling.rows.begin(), straggling.rows.end());
            if (found.stragglers.empty())
                found.idleTail = stageCase.idleTail(straggling.rows, straggling.heldMs);
            found.stragglers.insert(found.stragglers.end(), otherRows.begin(), otherRows.end());
        }
        // Where the straggler's data made tasks fail, its finding covers those failures too.
        std::optional<Failures> ownFailures;
        if (failures && straggling.isOfData() && straggling.deaths > 0) {
            change += withoutFailures(stageCase, straggling.lead);
            ownFailures = std::exchange(failures, std::nullopt);
        }
        found.candidates.push_back(
            stragglerFinding(stageCase, std::move(straggling), std::move(ownFailures), std::move(change)));
    }

    std::ranges::sort(found.stragglers);
    eraseRepeats(found.stragglers);
}

} // namespace skewscope
