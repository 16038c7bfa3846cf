#include "model/analysis/running/stageforecast.h"

#include "model/analysis/analysis.h"
#include "model/analysis/scheduler.h"
#include "model/analysis/sparksettings.h"
#include "model/plan/operators.h"

#include <cmath>
#include <numeric>

namespace skewscope {
namespace {

/// The run time of a task with no rows, on a quick machine and on a busy one.
constexpr Bounds emptyTaskMs{20, 100};
constexpr double stragglerRatio = 2;

double countIn(const TaskTable& tasks, Metric metric, Row row)
{
    return static_cast<double>(std::max<std::int64_t>(0, tasks.value(metric, row)));
}

double cpuMsIn(const TaskTable& tasks, Row row)
{
    return countIn(tasks, Metric::CpuTime, row) / 1e6;
}

double valueAt(std::span<const double> sorted, double share)
{
    return sorted[std::min(sorted.size() - 1, static_cast<std::size_t>(share * static_cast<double>(sorted.size())))];
}

/// The distance between the quartiles, as a share of the median.
double spreadOf(std::span<const double> sorted)
{
    return (valueAt(sorted, 0.75) - valueAt(sorted, 0.25)) / std::max(valueAt(sorted, 0.5), 1e-9);
}

double averageOf(std::span<const double> values)
{
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

std::span<const double> valuesAbove(std::span<const double> sorted, double limit)
{
    return {std::ranges::upper_bound(sorted, limit), sorted.end()};
}

std::vector<double> sortedOver(std::span<const Row> rows, const std::function<double(Row)>& valueOf)
{
    std::vector<double> values(rows.size());
    std::ranges::transform(rows, values.begin(), valueOf);
    std::ranges::sort(values);
    return values;
}

} // namespace

TimeRange rangeOf(Bounds leftMs)
{
    constexpr double narrowest = 1.9;
    constexpr double longestMs = 1e15; // so that ranges can be added up, whatever a damaged log holds
    const double slack = std::sqrt(std::max(1.0, narrowest * leftMs.low / std::max(1.0, leftMs.high)));
    return {scaled(1, std::min(leftMs.low / slack, longestMs)),
            scaled(1, std::clamp(leftMs.high * slack, 1000.0, longestMs))};
}

StageForecast::StageForecast(const Analysis& analysis, const StageAnalysis& facts)
    : m_facts(facts)
    , m_tasks(facts.stage->tasks)
    , m_nowMs(analysis.application->nowMs)
    , m_heartbeatMs(SparkSettings(*analysis.application, nullptr).heartbeatMs())
    , m_outcome{facts.stage->key, facts.stage->queryId}
{
    sortTasks();
    // Over REST, the list of tasks can be newer than the stage's count.
    const auto finished = std::max<std::int64_t>(facts.stage->numCompleteTasks, std::ssize(m_finished));
    m_outcome.waitingTasks = std::max<std::int64_t>(0, facts.stage->numTasks - finished - std::ssize(m_running));
    countUnreadRows(analysis);
    m_sorts = facts.plan.plan
        && isKnown(findOperator({*facts.plan.plan, analysis.application->text}, facts.plan.nodes, OperatorKind::Sort));
    if (m_finished.empty())
        forecastFirstWave();
    else
        forecastFromPeers();
}

double StageForecast::workMs(bool withWaitingTasks, double limitMs) const
{
    double sumMs = withWaitingTasks ? m_waitingMs.low * static_cast<double>(m_outcome.waitingTasks) : 0;
    for (const Bounds& left : m_leftMs)
        sumMs += std::min(left.low, limitMs);
    return sumMs;
}

StageTimeLeft StageForecast::timeLeft(const std::function<double(double)>& workAheadMs) const
{
    StageTimeLeft outcome = m_outcome;
    if (!m_hasForecast)
        return outcome;
    Bounds left{replayMs(&Bounds::low), replayMs(&Bounds::high)};
    if (outcome.waitingTasks > 0) {
        // The replay gives each waiting task the mean, but the stage ends with the longest of its last wave.
        const auto lastWave = static_cast<double>(std::min<std::int64_t>(m_facts.capacity.count, outcome.waitingTasks));
        if (!m_peerMs.empty())
            left.high += std::max(0.0, valueAt(m_peerMs, 1 - 1 / (lastWave + 1)) - m_waitingMs.high);
        const double delayMs = workAheadMs(left.high) / m_facts.capacity.count;
        left = {left.low + delayMs / 2, left.high + delayMs};
    }
    outcome.range = m_isOpenEnded ? TimeRange{rangeOf({left.low, left.low}).leastMs} : rangeOf(left);
    return outcome;
}

double StageForecast::elapsedMs(Row row) const
{
    return static_cast<double>(m_tasks.elapsedMs(row, m_nowMs));
}

double StageForecast::rowsRead(Row row) const
{
    return countIn(m_tasks, Metric::ShuffleReadRecords, row);
}

double StageForecast::rowsWritten(Row row) const
{
    return countIn(m_tasks, Metric::ShuffleWriteRecords, row) + countIn(m_tasks, Metric::OutputRecords, row);
}

bool StageForecast::isCold(Row row) const
{
    // Spark launches the next task a moment before it notes the end of the last.
    return m_tasks.launchMs[row] < m_firstEndMs - (m_firstEndMs - m_tasks.launchMs[m_finished.front()]) / 10;
}

void StageForecast::sortTasks()
{
    for (Row row = 0; row < m_tasks.size(); ++row) {
        if (m_tasks.status(row) == TaskStatus::Running && !m_tasks.state[row].speculative)
            m_running.push_back(row);
        if (m_tasks.status(row) == TaskStatus::Failed)
            m_failedMs += elapsedMs(row);
        if (m_tasks.status(row) != TaskStatus::Success)
            continue;
        m_finished.push_back(row);
        m_firstEndMs = std::min(m_firstEndMs, m_tasks.endMs(row, m_nowMs));
        m_finishedRows += rowsRead(row);
        m_finishedRowsWritten += rowsWritten(row);
        m_mostRowsOfPeer = std::max(m_mostRowsOfPeer, rowsRead(row));
    }
}

void StageForecast::countUnreadRows(const Analysis& analysis)
{
    const Stage& stage = *m_facts.stage;
    const std::optional<Volume> shuffled = analysis.graph.inputOf(stage, m_facts.plan);
    // A retry reads only some partitions, and rows that Spark's UI has evicted would seem unread.
    if (!shuffled || stage.key.attempt > 0 || std::ssize(m_finished) < stage.numCompleteTasks)
        return;
    m_unreadRows = std::max(0.0, static_cast<double>(shuffled->records) - m_finishedRows);

    // The REST API names no parents, so the other stages of the job stand in.
    const Job* job = analysis.application->findJob(stage.jobId);
    std::int64_t mostRows = 0;
    for (const int id : stage.parentIds.empty() && job ? job->stageIds : stage.parentIds) {
        const std::optional<MapOutput> output = id < stage.key.id ? analysis.graph.outputOf(id) : std::nullopt;
        if (output && output->volume.records <= shuffled->records)
            mostRows = std::max(mostRows, output->volume.records);
    }
    m_sideRows = mostRows > 0 ? static_cast<double>(shuffled->records - mostRows) : 0;
}

/// From the share of its work that a task had done at its last heartbeat. Nothing too near either end.
std::optional<Bounds> StageForecast::leftByProgress(Row row, double share) const
{
    if (!(share >= 0.02 && share <= 0.97))
        return std::nullopt;
    const double elapsed = elapsedMs(row);
    const double leastTotalMs = std::max(elapsed - m_heartbeatMs, elapsed / 2) / share;
    return Bounds{std::max(0.0, leastTotalMs - elapsed), elapsed / share - elapsed};
}

/// With no finished task, each is taken to have an equal share of the rows.
void StageForecast::forecastFirstWave()
{
    const double rowsEach = m_unreadRows / std::max(1, m_facts.stage->numTasks);
    for (const Row row : m_running) {
        const std::optional<Bounds> left = rowsEach > 0 ? leftByProgress(row, rowsRead(row) / rowsEach) : std::nullopt;
        if (!left)
            return;
        m_leftMs.push_back(*left);
        m_waitingMs.low += (elapsedMs(row) + left->low) / static_cast<double>(m_running.size());
        m_waitingMs.high += (elapsedMs(row) + left->high) / static_cast<double>(m_running.size());
    }
    m_hasForecast = !m_running.empty();
    m_isOpenEnded = m_sorts; // the work on the rows begins once all are read
}

void StageForecast::forecastFromPeers()
{
    m_hasForecast = true;
    const double usualRows = m_finishedRows / static_cast<double>(m_finished.size());
    const auto unfinished = static_cast<double>(std::ssize(m_running) + m_outcome.waitingTasks);
    if (m_unreadRows > 0 && m_unreadRows < unfinished * usualRows)
        m_sizeOfRest = m_unreadRows / (unfinished * usualRows);
    std::vector<Row> warm;
    std::ranges::copy_if(m_finished, std::back_inserter(warm), [this](Row row) { return !isCold(row); });
    m_finishedMs = sortedOver(m_finished, [this](Row row) { return elapsedMs(row); });
    estimateWaitingTasks(std::ssize(warm) >= std::max(2, m_facts.capacity.count / 2) ? warm : m_finished);

    std::vector<Row> stragglers;
    for (const Row row : m_running) {
        const bool hasReadFarMore = m_mostRowsOfPeer > 0 && rowsRead(row) > stragglerRatio * m_mostRowsOfPeer;
        const double longestMs = isCold(row) ? m_finishedMs.back() : m_peerMs.back();
        // Among many waiting tasks, one that is a little late does not decide the end.
        const double lateRatio = m_outcome.waitingTasks > m_facts.capacity.count ? 3 : 1.25;
        if (hasReadFarMore || elapsedMs(row) > lateRatio * longestMs + emptyTaskMs.high)
            stragglers.push_back(row);
        else
            m_leftMs.push_back(leftByPeers(row));
    }
    const double others = unfinished - static_cast<double>(stragglers.size());
    const double spareRows = m_mostRowsOfPeer > 0 ? m_unreadRows - others * usualRows : 0;
    if (!stragglers.empty())
        return addStragglers(stragglers, spareRows);
    // Any of the unfinished tasks may have them, or all may be a little larger.
    if (spareRows > std::max(stragglerRatio * m_mostRowsOfPeer, others * usualRows / 4)) {
        m_outcome.hasHotPartitionAhead = true;
        const Bounds pace = msPerRow(mainShareBeside(spareRows));
        m_hotPartitionMs = {spareRows * pace.low / m_facts.capacity.count, spareRows * pace.high};
    }
}

void StageForecast::estimateWaitingTasks(const std::vector<Row>& peers)
{
    constexpr double longestWarmUpMs = 15'000;
    const auto timeOf = [this](Row row) { return elapsedMs(row); };
    m_peerMs = sortedOver(peers, timeOf);
    m_leastPeerMs = sortedOver(peers, [&](Row row) {
        // A task that only waited had little to warm up. The compiler's threads are not in a task's CPU time.
        const double warmUpMs = elapsedMs(row) - countIn(m_tasks, Metric::RunTime, row) + 5 * cpuMsIn(m_tasks, row);
        return elapsedMs(row)
            - (isCold(row) ? std::clamp(warmUpMs, 0.0, std::min(0.9 * elapsedMs(row), longestWarmUpMs)) : 0);
    });

    const auto count = static_cast<double>(peers.size());
    const double meanMs = averageOf(m_peerMs);
    const double errorMs = std::sqrt(std::transform_reduce(m_peerMs.begin(), m_peerMs.end(), 0.0, std::plus(),
                                                           [&](double ms) { return (ms - meanMs) * (ms - meanMs); }))
        / count;
    // Spark reads files in order of size, so the latest tasks can be more like those to come.
    const auto latest = std::max<std::size_t>(2 * static_cast<std::size_t>(m_facts.capacity.count),
                                              std::min<std::size_t>(50, peers.size() / 4));
    const std::span<const Row> latestPeers = std::span(peers).last(std::min(peers.size(), latest));
    const double latestMs = averageOf(sortedOver(latestPeers, timeOf));
    // A short task holds its slot for less than its duration, since the driver notes its end late.
    const double slotMs = static_cast<double>(m_nowMs - m_tasks.launchMs[latestPeers.front()]) * m_facts.capacity.count
        / static_cast<double>(latestPeers.size());
    // Short tasks finish first, so the mean lacks the long ones that still run.
    std::vector<double> withLongOnes = m_peerMs;
    for (const Row row : m_running) {
        if (elapsedMs(row) > meanMs && elapsedMs(row) <= stragglerRatio * m_peerMs.back())
            withLongOnes.push_back(1.5 * elapsedMs(row));
    }
    const double leastMs = averageOf(m_leastPeerMs);
    m_waitingMs = {
        m_sizeOfRest * std::min({std::max(leastMs / 2, leastMs - errorMs), latestMs, std::max(slotMs, latestMs / 2)}),
        std::max(averageOf(withLongOnes) + errorMs, latestMs) + m_failedMs / static_cast<double>(m_finished.size())};
}

/// It will end as one of the finished tasks did that ran longer than it has so far.
Bounds StageForecast::leftByPeers(Row row) const
{
    const double elapsed = elapsedMs(row);
    const std::span<const double> least = valuesAbove(isCold(row) ? m_finishedMs : m_leastPeerMs, elapsed);
    const std::span<const double> most = valuesAbove(isCold(row) ? m_finishedMs : m_peerMs, elapsed);
    // The last of many tasks to end is one of the longest.
    const double share = 1 - 1 / static_cast<double>(m_running.size() + 1);
    const double margin = most.size() >= m_running.size() ? 1 : 1.2;
    const bool mayEndNow = least.empty() || (m_leastPeerMs.size() < 8 && elapsed > m_leastPeerMs.front());
    return {mayEndNow ? 0 : std::max(0.0, m_sizeOfRest * valueAt(least, 0.25) - elapsed),
            (most.empty() ? 1.6 * elapsed : margin * valueAt(most, share)) - elapsed};
}

/// The share of the other tasks' rows that come from the larger side of a join. A hot partition is nearly all from
/// that side, and the work after the join follows its rows.
double StageForecast::mainShareBeside(double hotRows) const
{
    const double otherRows = m_finishedRows + m_unreadRows - hotRows;
    return std::clamp(1 - m_sideRows / std::max(1.0, otherRows), 0.1, 1.0);
}

/// What a row of a hot partition takes, going by the finished tasks. At least one of them has read rows.
Bounds StageForecast::msPerRow(double mainShare) const
{
    constexpr std::size_t fewestPeers = 4;
    std::vector<Row> peers;
    std::ranges::copy_if(m_finished, std::back_inserter(peers), [this](Row row) { return rowsRead(row) > 0; });
    const auto isWarm = [this](Row row) { return !isCold(row); };
    const bool areWarm = static_cast<std::size_t>(std::ranges::count_if(peers, isWarm)) >= fewestPeers;
    std::erase_if(peers, [&](Row row) { return areWarm && isCold(row); });
    // Small tasks spend most of their time on other things than rows.
    const double usualRows = valueAt(sortedOver(peers, [this](Row row) { return rowsRead(row); }), 0.75);
    std::erase_if(peers, [&](Row row) { return rowsRead(row) < usualRows / 2; });

    const auto runMs = [this](Row row) { return countIn(m_tasks, Metric::RunTime, row); };
    // The time that it takes to start a task shows how busy the machine is.
    const double startMs = valueAt(sortedOver(peers, [&](Row row) { return elapsedMs(row) - runMs(row); }), 0.5);
    const double overheadMs = std::clamp(1.5 * startMs, emptyTaskMs.low, emptyTaskMs.high);
    const auto perRow = [&](const std::function<double(Row)>& timeOf) {
        return sortedOver(peers, [&](Row row) { return timeOf(row) / rowsRead(row); });
    };
    const std::vector<double> wall = perRow(runMs);
    const std::vector<double> net = perRow([&](Row row) { return std::max(0.0, runMs(row) - overheadMs); });
    const std::vector<double> cpu = perRow([this](Row row) { return cpuMsIn(m_tasks, row); });
    const double usual = valueAt(net, 0.5);
    const double spread = spreadOf(net);
    const double overheadShare = 1 - usual / std::max(valueAt(wall, 0.5), 1e-9);
    const bool waits = valueAt(cpu, 0.5) < valueAt(wall, 0.5) / 8;

    // Tasks that wait for each row, and agree on how long, give the pace to within a few percent.
    if (waits && peers.size() >= fewestPeers && spread <= 0.2 && overheadShare <= 0.3) {
        const double error = std::hypot(0.03, spread / std::sqrt(static_cast<double>(peers.size())), overheadShare / 3);
        return {usual / mainShare * (areWarm ? 1 - error : 0.8), usual / mainShare * (1 + error)};
    }
    // A busy machine only adds to a wait, so the quickest task tells the least. Tasks that take alike however many rows
    // they have wait for something else than rows.
    if (waits && peers.size() >= fewestPeers && overheadShare <= 0.3 && spreadOf(sortedOver(peers, runMs)) > spread / 2)
        return {0.85 * net.front() / mainShare, 1.05 * usual / mainShare};
    // A task that runs alone has the machine to itself, so it needs little more than the CPU time of the others. But
    // sorts and hash tables grow faster than their rows.
    const double least = std::max(valueAt(cpu, 0.25) * (areWarm ? 0.85 : 0.5), waits ? net.front() / 4 : 0);
    double most = std::max(valueAt(wall, 0.5), 1.2 * valueAt(cpu, 0.5));
    if (constexpr double shortTaskMs = 500; !waits && valueAt(m_peerMs, 0.5) < shortTaskMs)
        most = std::min(most, 2.2 * valueAt(cpu, 0.5)); // the rest of their time is not spent on rows
    // Computing tasks also spend time on the rows of the other side.
    return {least, most / std::max(mainShare, waits ? 0 : 0.4) * (areWarm ? 1.05 : 1.5)};
}

/// They share the rows that the other tasks will leave unread.
void StageForecast::addStragglers(const std::vector<Row>& rows, double spareRows)
{
    double unreadRows = spareRows;
    for (const Row row : rows)
        unreadRows -= rowsRead(row);
    unreadRows = std::max(0.0, unreadRows);
    const double mainShare = mainShareBeside(spareRows);
    const Bounds pace = spareRows > 0 ? msPerRow(mainShare) : Bounds();
    double longestMs = -1;
    for (const Row row : rows) {
        const double leastRows = rowsRead(row) + unreadRows / static_cast<double>(rows.size());
        const double mostRows = rowsRead(row) + unreadRows;
        const bool hasMoreRows = spareRows > 0 && mostRows > 1.5 * m_mostRowsOfPeer;
        const std::optional<Bounds> least = hasMoreRows ? leftByRows(row, leastRows, mainShare, pace) : std::nullopt;
        const std::optional<Bounds> most = hasMoreRows ? leftByRows(row, mostRows, mainShare, pace) : std::nullopt;
        m_leftMs.push_back({least ? least->low : 0, most ? most->high : 0});
        if (m_isOpenEnded || (most && most->high <= longestMs))
            continue;
        m_isOpenEnded = !most;
        longestMs = m_leftMs.back().high;
        m_outcome.straggler = {row, hasMoreRows ? scaled(1, leastRows) : unknown,
                               rowsRead(row) > 0 ? scaled(1, rowsRead(row)) : unknown};
    }
}

/// Nothing where it shows no progress, and has already taken longer than its rows explain.
std::optional<Bounds> StageForecast::leftByRows(Row row, double rows, double mainShare, Bounds pace) const
{
    const Bounds byPace{std::max(0.0, rows * pace.low - elapsedMs(row)), rows * pace.high - elapsedMs(row)};
    const double writtenPerRow = m_finishedRowsWritten / (m_finishedRows * mainShare);
    const double writtenShare = writtenPerRow >= 0.5 ? rowsWritten(row) / (rows * writtenPerRow) : 0;
    const std::optional<Bounds> byWriting = leftByProgress(row, writtenShare);
    const std::optional<Bounds> shown = byWriting ? byWriting : leftByProgress(row, rowsRead(row) / rows);
    if (!shown)
        return byPace.high > 0 ? std::optional(byPace) : std::nullopt;
    // A sort reads all its rows before it writes any: reading tells too little time, and writing too much.
    if (m_sorts && !byWriting)
        return Bounds{std::max(shown->low, byPace.low), std::max(2 * shown->high, byPace.high)};
    const Bounds left{m_sorts ? shown->low * writtenShare : shown->low, shown->high};
    if (const Bounds both{std::max(left.low, byPace.low), std::min(left.high, byPace.high)};
        both.low <= both.high && shown->low <= byPace.high)
        return both;
    return byWriting ? left : Bounds{left.low, std::max(left.high, byPace.high)};
}

double StageForecast::replayMs(double Bounds::*side) const
{
    constexpr std::size_t manyTasks = 100;
    std::vector<std::int64_t> sumsMs;
    double sumMs = 0;
    for (const Bounds& left : m_leftMs)
        sumsMs.push_back(scaled(1, sumMs += left.*side));
    const auto running = static_cast<int>(m_leftMs.size());
    // Tasks that wait beside many idle slots, as for locality, may go on waiting.
    const bool isHeldBack =
        side == &Bounds::high && running > 0 && running <= m_facts.capacity.count / 2 && m_finished.size() >= manyTasks;
    const int slotCount = isHeldBack ? running : std::max(m_facts.capacity.count, running);
    const QueuedStage queued{.tasks = {sumsMs, 1, m_outcome.waitingTasks, m_waitingMs.*side}};
    const CoreStep cores{0, static_cast<double>(slotCount)};
    return scheduledMs({&queued, 1}, {&cores, 1}) + m_hotPartitionMs.*side;
}

} // namespace skewscope
