#include "model/diagnosis/rules/stragglers/suspects.h"

#include "model/core/applicationbuilder.h"

#include <map>
#include <set>

namespace skewscope {
namespace {

constexpr std::array comparedMetrics{Metric::CpuTime,
                                     Metric::GcTime,
                                     Metric::FetchWaitTime,
                                     Metric::DeserializeTime,
                                     Metric::InputBytes,
                                     Metric::InputRecords,
                                     Metric::ShuffleReadBytes,
                                     Metric::ShuffleReadRecords,
                                     Metric::ShuffleWriteRecords,
                                     Metric::OutputRecords};

std::int64_t medianOf(const std::invocable<Row> auto& valueOf, const std::vector<Row>& rows,
                      std::vector<std::int64_t>& values)
{
    if (rows.empty())
        return unknown;
    constexpr std::size_t mostRowsVisited = 4000;
    const std::size_t stride = rows.size() / mostRowsVisited | 1;
    values.clear();
    for (std::size_t i = 0; i < rows.size(); i += stride)
        values.push_back(valueOf(rows[i]));
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

std::int64_t medianOf(const IntColumn& column, const std::vector<Row>& rows, std::vector<std::int64_t>& values)
{
    return !rows.empty() && column.isConstant() ? column[0]
                                                : medianOf([&](Row row) { return column[row]; }, rows, values);
}

/// Most stages end here, for the price of a look at their percentiles.
bool mayHaveStraggler(const StageCase& stageCase)
{
    const Stage& stage = stageCase.stage;
    const Percentiles wall = stageCase.facts.summary.times();
    const bool allSucceeded = stageCase.facts.summary.successfulTasks == stageCase.tasks.size();
    if (!isKnown(wall.min) || stageCase.tasks.size() < 2)
        return false;
    if (!allSucceeded)
        return true;
    const std::int64_t baseMs = stage.numTasks < 8 ? wall.min : wall.p25;
    const std::int64_t longestMs = std::max(wall.max, stageCase.facts.summary.metrics[Metric::RunTime].max);
    return longestMs - baseMs >= threshold::stragglerExcessMs
        && ratioOf(longestMs, baseMs) > threshold::fewWavesStragglerRatio;
}

/// For each branch of the stage's union, one past its last partition. At most one for a stage without a union.
std::vector<std::int64_t> branchEnds(const Stage& stage, const TextPool& text)
{
    const auto isUnion = [&](const RddInfo& rdd) { return text.view(rdd.name) == "UnionRDD"; };
    if (std::ranges::none_of(stage.rdds, isUnion))
        return {};
    std::map<int, const RddInfo*> all;
    for (const RddInfo& rdd : stage.rdds)
        all[rdd.id] = &rdd;
    std::set<int> visited;
    std::vector<std::int64_t> ends;
    for (std::vector waiting{all.rbegin()->second}; !waiting.empty();) {
        const RddInfo& rdd = *waiting.back();
        waiting.pop_back();
        std::vector<const RddInfo*> parents;
        std::int64_t partitions = 0;
        for (const int id : rdd.parentIds) {
            if (const auto parent = all.find(id); parent != all.end()) {
                parents.push_back(parent->second);
                partitions += parent->second->numPartitions;
            }
        }
        const bool passesOn = parents.size() == 1 || (!parents.empty() && isUnion(rdd));
        if (passesOn && partitions == rdd.numPartitions && visited.insert(rdd.id).second)
            waiting.insert(waiting.end(), parents.rbegin(), parents.rend());
        else
            ends.push_back((ends.empty() ? 0 : ends.back()) + std::max(0, rdd.numPartitions));
    }
    return ends;
}

/// Spark drops events when it falls behind, and a task whose end it dropped seems to run for ever. Such a task is
/// taken out once other tasks have filled all the slots of its executor. O(n log n) in the tasks.
void eraseEnded(std::vector<Row>& rows, const StageCase& stageCase)
{
    const TaskTable& tasks = stageCase.tasks;
    struct Load {
        std::vector<std::pair<TimeMs, int>> steps;
        TimeMs lastFullMs = unknown;
    };
    std::map<std::int64_t, Load> loads;
    for (const Row row : rows) {
        if (tasks.status(row) == TaskStatus::Running)
            loads[tasks.executor[row]];
    }
    for (Row row = 0; row < tasks.size() && !loads.empty(); ++row) {
        // The driver stamps a finish after the next launch, so only the executor's own timing is sure.
        const std::int64_t runMs = std::min(tasks.value(Metric::RunTime, row), tasks.value(Metric::WallTime, row));
        if (const auto load = loads.find(tasks.executor[row]); load != loads.end() && runMs > 0) {
            load->second.steps.emplace_back(tasks.launchMs[row], 1);
            load->second.steps.emplace_back(tasks.launchMs[row] + runMs, -1);
        }
    }
    for (auto& [executor, load] : loads) {
        const int slotCount = stageCase.application.executors[executor].cores / stageCase.capacity.coresPerTask;
        std::ranges::sort(load.steps);
        int busy = 0;
        for (const auto& [timeMs, step] : load.steps) {
            busy += step;
            if (slotCount > 0 && busy >= slotCount)
                load.lastFullMs = timeMs;
        }
    }
    std::erase_if(rows, [&](Row row) {
        return tasks.status(row) == TaskStatus::Running && loads[tasks.executor[row]].lastFullMs > tasks.launchMs[row];
    });
}

} // namespace

double Reading::ratio() const
{
    const bool moreBytes = own.bytes - typical.bytes >= threshold::moreDataExcess.bytes;
    const bool moreRecords = own.records - typical.records >= threshold::moreDataExcess.records;
    return std::max(moreBytes ? ratioOf(own.bytes, typical.bytes) : 1,
                    moreRecords ? ratioOf(own.records, typical.records) : 1);
}

Suspects::Suspects(const StageCase& stageCase, const std::optional<Failures>& failures)
    : m_case(stageCase)
{
    if (!mayHaveStraggler(stageCase))
        return;
    choosePeers();
    std::vector<Row> rows = slowRows();
    eraseEnded(rows, stageCase);
    if (const std::optional<Row> dying = failures ? dyingRow() : std::nullopt)
        rows.insert(std::ranges::lower_bound(rows, *dying), *dying);
    if (rows.empty())
        return;

    std::vector<std::int64_t> scratch;
    for (Peers& peers : m_peers) {
        for (const Metric metric : comparedMetrics)
            peers.typical[metric] = medianOf(stageCase.tasks.metrics[metric], peers.rows, scratch);
    }
    admit(rows);
}

/// A task that has not finished is taken to read what the others left.
void Suspects::admit(const std::vector<Row>& rows)
{
    const TaskTable& tasks = m_case.tasks;
    const bool dying = std::ranges::any_of(rows, [&](Row row) { return tasks.status(row) == TaskStatus::Failed; });
    const auto isUnfinished = [&](Row row) { return tasks.status(row) != TaskStatus::Success; };
    const auto isOriginal = [&](Row row) { return isUnfinished(row) && !tasks.state[row].speculative; };
    const int sharers = dying ? 1 : static_cast<int>(std::ranges::count_if(rows, isOriginal));
    const std::optional<Volume> unread = sharers > 0 ? unreadShare(sharers, dying) : std::nullopt;

    for (const Row row : rows) {
        const std::int64_t typicalMs = typicalFor(row)[Metric::WallTime];
        Suspect suspect{row, m_case.elapsedMs(row), m_case.elapsedMs(row) - typicalMs, readingOf(row)};
        const bool died = tasks.status(row) == TaskStatus::Failed;
        if (unread && (dying ? died : isUnfinished(row)) && unread->bytes > m_case.shuffleRead(row).bytes) {
            const MetricValues& typical = m_peers[m_isUnion ? 1 : 0].typical;
            suspect.reading = {
                *unread, {typical[Metric::ShuffleReadBytes], typical[Metric::ShuffleReadRecords]}, true, true};
        }
        // The slowest task may have put out more rows than its peers, though it read no more.
        const bool mayHaveMultiplied =
            m_case.plan && suspect.elapsedMs == m_case.facts.summary.metrics[Metric::WallTime].max;
        if (died || suspect.timeRatio() > threshold::stragglerRatio
            || suspect.reading.ratio() >= threshold::moreDataRatio || mayHaveMultiplied)
            m_suspects.push_back(suspect);
    }
    // Several long tasks among empty ones are just the few partitions that have any rows.
    if (m_peers[0].areEmpty && sharers > 1)
        m_suspects.clear();
}

/// A union's branches do different work, so the tasks of a branch of three or more are compared only with each other. A
/// few large files beside many small ones are uneven input all the same.
void Suspects::separateBranches()
{
    constexpr std::int64_t fewestTasks = 3;
    const TaskTable& tasks = m_case.tasks;
    const std::vector<std::int64_t> ends = branchEnds(m_case.stage, m_case.application.text);
    if (ends.size() < 2)
        return;
    struct Branch {
        std::vector<Row> rows;
        std::int64_t inputBytes = 0;
    };
    std::vector<Branch> branches(ends.size());
    for (Row row = 0; row < tasks.size(); ++row) {
        const std::int64_t partition = partitionOf(m_case.stage, row);
        if (!isKnown(partition) || partition >= ends.back())
            continue;
        Branch& branch = branches[std::ranges::upper_bound(ends, partition) - ends.begin()];
        branch.rows.push_back(row);
        branch.inputBytes = std::min(branch.inputBytes + m_case.inputRead(row).bytes, totalLimit);
    }
    const auto isFinished = [&](Row row) { return tasks.status(row) == TaskStatus::Success && m_case.hadData(row); };
    const std::int64_t usualBytes = m_case.facts.summary.metrics[Metric::InputBytes].median;
    m_branchOfRow.resize(tasks.size());
    for (const auto& [rows, inputBytes] : branches) {
        if (std::ranges::count_if(rows, isFinished) < fewestTasks
            || (std::ssize(rows) < m_case.capacity.count && usualBytes > 0
                && ratioOf(inputBytes / std::ssize(rows), usualBytes) >= threshold::moreDataRatio))
            continue;
        for (const Row row : rows)
            m_branchOfRow[row] = m_peers.size();
        m_peers.emplace_back();
    }
}

void Suspects::choosePeers()
{
    const TaskTable& tasks = m_case.tasks;
    const MetricValues& totals = m_case.stage.totals;
    const MetricPercentiles& percentiles = m_case.facts.summary.metrics;
    m_isUnion = totals[Metric::ShuffleReadBytes] > 0 && totals[Metric::InputRecords] > 0
        && percentiles[Metric::ShuffleReadBytes].min == 0 && percentiles[Metric::InputRecords].min == 0;

    m_peers.resize(2);
    separateBranches();

    std::vector<Row> emptyRows;
    std::vector<std::optional<Row>> slowest(m_peers.size());
    const auto join = [&](std::size_t group, Row row) {
        if (!slowest[group] || m_case.elapsedMs(row) > m_case.elapsedMs(*slowest[group]))
            slowest[group] = row;
        if (tasks.status(row) == TaskStatus::Success)
            m_peers[group].rows.push_back(row);
    };
    m_peers[0].rows.reserve(tasks.size());
    for (Row row = 0; row < tasks.size(); ++row) {
        if (tasks.status(row) == TaskStatus::Success && !m_case.hadData(row)) {
            emptyRows.push_back(row);
            continue;
        }
        join(poolOf(row), row);
        if (groupOf(row) != poolOf(row))
            join(groupOf(row), row);
    }
    std::vector<std::int64_t> scratch;
    for (std::size_t kind = 0; kind < m_peers.size(); ++kind) {
        Peers& peers = m_peers[kind];
        std::erase(peers.rows, slowest[kind]);
        dropOversized(peers.rows);
        if (kind == 0 && peers.rows.empty() && !m_isUnion) {
            peers.rows = emptyRows;
            peers.areEmpty = true;
        }
        peers.typical[Metric::WallTime] = medianOf([&](Row row) { return m_case.elapsedMs(row); }, peers.rows, scratch);
    }
}

/// After AQE has merged the small partitions, the hot ones can be most of the tasks. No merged task is far over the
/// target size, so one that is cannot be a yardstick.
void Suspects::dropOversized(std::vector<Row>& peers) const
{
    constexpr std::size_t fewPeers = 16;
    const auto targetBytes = !peers.empty() && peers.size() < fewPeers ? m_case.mergeTargetBytes() : std::nullopt;
    const auto isOversized = [&](Row row) {
        return ratioOf(m_case.shuffleRead(row).bytes, *targetBytes) > threshold::moreDataRatio;
    };
    if (!targetBytes || std::ranges::all_of(peers, isOversized))
        return;
    // Where the partitions are about as large as the target, little was merged, and a small task is the exception.
    const int partitionCount = m_case.plan->shuffle(m_case.facts.plan.readExchanges.front()).partitionCount;
    if (m_case.stage.numTasks <= partitionCount / 4)
        std::erase_if(peers, isOversized);
}

/// In a stage of few waves this takes in tasks that only count if they also read or put out more.
std::vector<Row> Suspects::slowRows() const
{
    const TaskTable& tasks = m_case.tasks;
    const std::int64_t unfinished = std::max(0, m_case.stage.numTasks - m_case.stage.numCompleteTasks);
    const std::int64_t peerCount = std::ssize(m_peers[0].rows) + std::ssize(m_peers[1].rows);
    const bool hasFewWaves = peerCount + unfinished <= std::int64_t{threshold::fewWaves} * m_case.capacity.count;
    const double ratio = hasFewWaves ? threshold::fewWavesStragglerRatio : threshold::stragglerRatio;
    // While most tasks still run, those that have finished are merely the quickest.
    const bool peersAreTypical = 2 * m_case.facts.summary.successfulTasks >= tasks.size() - m_case.stage.numFailedTasks;

    std::vector<Row> rows;
    for (Row row = 0; row < tasks.size(); ++row) {
        const std::int64_t typicalMs = typicalFor(row)[Metric::WallTime];
        const std::int64_t elapsedMs = m_case.elapsedMs(row);
        if (!isKnown(typicalMs) || elapsedMs - typicalMs < threshold::stragglerExcessMs
            || ratioOf(elapsedMs, typicalMs) <= ratio)
            continue;
        if (tasks.status(row) == TaskStatus::Success || (tasks.status(row) != TaskStatus::Failed && peersAreTypical))
            rows.push_back(row);
    }
    return rows;
}

/// The longest attempt at the task that lost the most time by dying. Those that ran beside it die too, but later
/// succeed, or at least began later.
std::optional<Row> Suspects::dyingRow() const
{
    struct Deaths {
        std::int64_t lostMs = 0;
        Row longest = 0;
    };
    // One partition does not cause so many failures, and reading all their texts would take seconds.
    constexpr std::size_t mostFailures = 10'000;
    if (m_case.stage.failures.size() > mostFailures)
        return std::nullopt;
    std::map<std::int64_t, Deaths> deathsByIndex;
    const TaskTable& tasks = m_case.tasks;
    for (const TaskFailure& failure : m_case.stage.failures) {
        if (tasks.status(failure.row) != TaskStatus::Failed || !isDeath(failure, m_case.application.text))
            continue;
        Deaths& deaths = deathsByIndex.try_emplace(tasks.index[failure.row], Deaths{0, failure.row}).first->second;
        deaths.lostMs += m_case.elapsedMs(failure.row);
        if (m_case.elapsedMs(failure.row) > m_case.elapsedMs(deaths.longest))
            deaths.longest = failure.row;
    }
    for (Row row = 0; row < tasks.size() && !deathsByIndex.empty(); ++row) {
        if (tasks.status(row) == TaskStatus::Success)
            deathsByIndex.erase(tasks.index[row]);
    }
    if (deathsByIndex.empty() || deathsByIndex.size() > m_case.facts.summary.successfulTasks)
        return std::nullopt;
    const Row row = std::ranges::max_element(deathsByIndex, {}, [](const auto& entry) {
                        return entry.second.lostMs;
                    })->second.longest;
    return isKnown(typicalFor(row)[Metric::WallTime]) ? std::optional(row) : std::nullopt;
}

/// What the map stages wrote and no finished task read, less the usual amount for each other unfinished task.
std::optional<Volume> Suspects::unreadShare(int sharers, bool othersMayWait) const
{
    const Stage& stage = m_case.stage;
    const std::optional<Volume> shuffled = m_case.shuffledVolume();
    if (!shuffled || stage.key.attempt > 0 || m_isUnion)
        return std::nullopt;
    const std::vector<FinishedTask> finished = finishedTasks({&stage});
    const std::int64_t others = stage.numTasks - std::ssize(finished) - sharers;
    const bool allLaunched = std::int64_t{m_case.tasks.size()} - stage.numFailedTasks >= stage.numTasks;
    const bool rowsAreMissing = std::int64_t{m_case.facts.summary.successfulTasks} < stage.numCompleteTasks;
    if (others < 0 || rowsAreMissing || (!allLaunched && !othersMayWait))
        return std::nullopt;

    Volume unread = *shuffled;
    for (const FinishedTask& task : finished) {
        const Volume read = m_case.shuffleRead(task.row);
        unread += {-read.bytes, -read.records};
    }
    const auto shareOf = [&](std::int64_t total, Metric metric) {
        // A rest that is small beside the other tasks' estimate is only the error of that estimate.
        const std::int64_t othersShare = scaled(m_peers[0].typical[metric], static_cast<double>(others));
        return total - othersShare > othersShare / 4 ? (total - othersShare) / sharers : 0;
    };
    return Volume{shareOf(unread.bytes, Metric::ShuffleReadBytes), shareOf(unread.records, Metric::ShuffleReadRecords)};
}

Reading Suspects::readingOf(Row row) const
{
    const MetricValues& typical = typicalFor(row);
    const auto typicalVolume = [&](Metric bytes, Metric records) {
        return Volume{std::max<std::int64_t>(0, typical[bytes]), std::max<std::int64_t>(0, typical[records])};
    };
    const Reading shuffle{m_case.shuffleRead(row), typicalVolume(Metric::ShuffleReadBytes, Metric::ShuffleReadRecords),
                          true};
    const Reading input{m_case.inputRead(row), typicalVolume(Metric::InputBytes, Metric::InputRecords)};
    if (shuffle.ratio() != input.ratio())
        return shuffle.ratio() > input.ratio() ? shuffle : input;
    return shuffle.typical.bytes > input.typical.bytes ? shuffle : input;
}

} // namespace skewscope
