#include "model/compare/history/history.h"

#include "model/compare/samejob.h"
#include "model/compare/workload.h"

namespace skewscope {
namespace {

using Indices = std::vector<std::size_t>;

/// How much of their stages and tables two runs have in common, from 0 to 1.
double likenessOf(const RunSummary& first, const RunSummary& second)
{
    const auto shared =
        std::ranges::count_if(first.work, [&](const auto& work) { return second.work.contains(work.first); })
        + std::ranges::count_if(first.tables, [&](const auto& table) { return second.tables.contains(table.first); });
    const auto all = std::ssize(first.work) + std::ssize(first.tables) + std::ssize(second.work)
        + std::ssize(second.tables) - shared;
    return all == 0 ? 1 : ratioOf(shared, all);
}

class Grouping {
public:
    explicit Grouping(const std::vector<RunPointer>& runs)
        : m_runs(runs)
    {
    }

    std::vector<JobHistory> jobs()
    {
        std::map<QString, Indices> byName;
        for (const std::size_t index : distinctRunsOldestFirst()) {
            if (const QString& name = m_runs[index]->listing.name; !name.isEmpty() || m_runs[index]->wasRead())
                byName[withoutDatesAndIds(name)].push_back(index);
            else
                addJob({}, {index});
        }
        // A name that occurs only once may hold a counter or a random suffix: "load-17", "load-x7k2p".
        std::map<QString, Indices> byStem;
        for (const auto& [name, indices] : byName) {
            if (isDefaultApplicationName(name))
                addJobsByWork(name, indices);
            else if (indices.size() == 1 && withoutNumberedWords(name) != name)
                byStem[withoutNumberedWords(name)].push_back(indices.front());
            else
                addJob(name, indices);
        }
        for (auto& [stem, indices] : byStem) {
            sortOldestFirst(indices);
            addJobsByWork(stem, indices);
        }
        return std::move(m_jobs);
    }

private:
    void sortOldestFirst(Indices& indices) const
    {
        std::ranges::sort(indices, {},
                          [this](std::size_t index) { return std::pair(m_runs[index]->listing.startMs, index); });
    }

    /// Of two copies of a log, the one that tells more stays.
    Indices distinctRunsOldestFirst() const
    {
        const auto rankOf = [](const RunSummary& run) { return std::pair(run.wasRead(), run.listing.durationMs); };
        std::map<std::pair<TimeMs, QString>, std::size_t> copies;
        for (std::size_t index = 0; index < m_runs.size(); ++index) {
            const ApplicationListing& listing = m_runs[index]->listing;
            std::size_t& kept =
                copies
                    .try_emplace({listing.startMs, listing.id.isEmpty() ? listing.location : listing.idAndAttempt()},
                                 index)
                    .first->second;
            if (rankOf(*m_runs[index]) > rankOf(*m_runs[kept]))
                kept = index;
        }
        Indices indices;
        for (const auto& [identity, index] : copies)
            indices.push_back(index);
        return indices;
    }

    /// Runs that tell nothing of their work, such as those not read yet, make one job.
    void addJobsByWork(const QString& name, const Indices& indices)
    {
        constexpr double leastLikeness = 0.4;
        constexpr std::ptrdiff_t mostJobsTried = 200;
        std::vector<Indices> groups;
        for (const std::size_t index : indices) {
            const RunSummary& run = *m_runs[index];
            const auto likeness = [&](const Indices& group) {
                const auto finished = std::find_if(group.rbegin(), group.rend(), [this](std::size_t other) {
                    return m_runs[other]->countsForTrend();
                });
                const RunSummary& latest = *m_runs[finished == group.rend() ? group.back() : *finished];
                if (latest.listing.user != run.listing.user)
                    return 0.0;
                // A run that stopped early did only a part of the work, or none.
                const bool mayBePart =
                    (run.status != RunStatus::NotRead && run.status != RunStatus::Finished) && run.work.empty();
                return mayBePart ? leastLikeness : likenessOf(run, latest);
            };
            const auto best = std::ranges::max_element(groups.end() - std::min(std::ssize(groups), mostJobsTried),
                                                       groups.end(), {}, likeness);
            if (best != groups.end() && likeness(*best) >= leastLikeness)
                best->push_back(index);
            else
                groups.push_back({index});
        }
        for (const Indices& group : groups)
            addJob(name, group);
    }

    void addJob(const QString& commonName, const Indices& indices)
    {
        JobHistory& job = m_jobs.emplace_back();
        job.indices = indices;
        int rowRuns = 0; // less those that tell bytes
        for (const std::size_t index : indices) {
            const RunSummary& run = *job.runs.emplace_back(m_runs[index]);
            job.failedRuns += run.status == RunStatus::Failed ? 1 : 0;
            rowRuns += isBetterToldInRows(run.input) ? 1 : -int{run.input.bytes > 0};
            job.totalMs = sumOfKnown(job.totalMs, run.listing.durationMs);
            job.idleCoreMs = sumOfKnown(job.idleCoreMs, run.idleCoreMs);
            job.wastedCoreMs = sumOfKnown(job.wastedCoreMs, run.wastedCoreMs);
        }
        const ApplicationListing& latest = job.runs.back()->listing;
        const bool hasOneName =
            std::ranges::all_of(job.runs, [&](const RunPointer& run) { return run->listing.name == latest.name; });
        job.name = hasOneName || commonName.isEmpty() ? latest.name : commonName;
        if (job.name.isEmpty())
            job.name = latest.location.section('/', -1);
        job.isInputInRows = rowRuns > 0;
        job.trend = trendOf(job.runs);
    }

    const std::vector<RunPointer>& m_runs;
    std::vector<JobHistory> m_jobs;
};

} // namespace

const RunSummary::TopFinding* JobHistory::topFinding() const
{
    const auto latest = std::find_if(runs.rbegin(), runs.rend(), std::mem_fn(&RunSummary::wasRead));
    return latest != runs.rend() && (*latest)->topFinding ? &*(*latest)->topFinding : nullptr;
}

const JobHistory* History::jobWith(std::size_t index) const
{
    const auto job =
        std::ranges::find_if(jobs, [&](const JobHistory& one) { return std::ranges::count(one.indices, index) > 0; });
    return job == jobs.end() ? nullptr : &*job;
}

History historyOf(const std::vector<RunPointer>& runs)
{
    History history{Grouping(runs).jobs()};
    std::ranges::stable_sort(history.jobs, std::greater(),
                             [](const JobHistory& job) { return std::pair(job.wastedCoreMs, job.totalMs); });
    return history;
}

} // namespace skewscope
