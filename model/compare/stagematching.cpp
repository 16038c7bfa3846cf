#include "model/compare/comparison.h"

#include "model/diagnosis/profile.h"
#include "model/plan/lineage.h"

#include <QHash>

#include <numeric>
#include <unordered_map>
#include <unordered_set>

namespace skewscope {
namespace {

using Stages = std::vector<const StageProfile*>;

/// Of the stages that share one piece of work, this many are tried, which keeps thousands of repeats linear.
constexpr std::size_t candidatesPerWork = 16;
constexpr double leastLikeness = 0.25;

/// The pieces of work that a stage does, hashed, each with how much it says about the stage.
using Work = std::map<std::size_t, int>;

void addPlanWork(Work& work, const PlanReader& reader, const StagePlan& plan, int node)
{
    const auto addEach = [&](const char* verb, const QStringList& objects, int weight) {
        for (const QString& object : objects)
            work[qHashMulti(0, QByteArrayView(verb), object)] = std::max(1, weight / static_cast<int>(objects.size()));
    };
    switch (const OperatorKind kind = reader.kind(node)) {
    case OperatorKind::ShuffleJoin:
    case OperatorKind::BroadcastJoin:
        // A broadcast casts its keys and a salt adds one, so only the first key's name carries over.
        addEach("join", keyNames(reader, node, reader.join(node).leftKeys).mid(0, 1), 12);
        break;
    case OperatorKind::Aggregate:
    case OperatorKind::GroupedMap:
    case OperatorKind::Window:
        if (const GroupingInfo grouping = reader.grouping(node); !grouping.isPartial)
            addEach(kind == OperatorKind::Window ? "window" : "group",
                    grouping.keys.empty() ? QStringList(QString()) : keyNames(reader, node, grouping.keys), 8);
        break;
    case OperatorKind::Sort:
        if (const GroupingInfo sort = reader.grouping(node); !sort.isPartial)
            addEach("sort", keyNames(reader, node, sort.order).mid(0, 1), 8);
        break;
    case OperatorKind::Scan: {
        // The columns count too, since a fix can be a copy of the table that is laid out better.
        const QString table = tableOf(reader, node);
        addEach("scan", {table.isEmpty() ? readable(reader.description(node)) : table}, 4);
        addEach("columns", {outputColumns(reader, node).join(',')}, 3);
        break;
    }
    case OperatorKind::Write:
        if (const QString table = tableOf(reader, node); !table.isEmpty())
            addEach("write", {table}, 6);
        break;
    case OperatorKind::Shuffle:
        if (const ShuffleInfo shuffle = reader.shuffle(node); shuffle.origin > ShuffleInfo::Origin::Operator)
            addEach(node == plan.writtenExchange ? "spread" : "gather", keyNames(reader, node, shuffle.keys).mid(0, 1),
                    4);
        break;
    default:
        break;
    }
}

Work workOf(const Application& application, const StageProfile& stage)
{
    Work work;
    if (stage.plan.plan) {
        const PlanReader reader(*stage.plan.plan, application.text);
        for (const int node : stage.plan.nodes)
            addPlanWork(work, reader, stage.plan, node);
    } else {
        for (const RddInfo& rdd : stage.stage->rdds)
            work[std::hash<std::string_view>()(application.text.view(rdd.scope))] = 2;
    }
    if (work.empty())
        work[qHash(stage.label->title.section(' ', 0, 0))] = 2;
    return work;
}

int weightOf(const Work& work)
{
    return std::accumulate(work.begin(), work.end(), 0, [](int sum, const auto& piece) { return sum + piece.second; });
}

double likeness(const Work& first, const Work& second)
{
    int shared = 0;
    for (const auto& [piece, weight] : first) {
        if (const auto found = second.find(piece); found != second.end())
            shared += std::min(weight, found->second);
    }
    return static_cast<double>(shared) / (weightOf(first) + weightOf(second) - shared);
}

/// Equal for repeats of one stage. The shape alone does not tell two sources apart that have no name.
std::uint64_t kindOf(const StageProfile& stage)
{
    return qHashMulti(0, stage.label->shape, stage.stage->numTasks);
}

bool runs(const Profile& profile, const StageProfile& stage, OperatorKind kind)
{
    return std::ranges::any_of(stage.plan.nodes, [&](int node) {
        return PlanReader(*stage.plan.plan, profile.application->text).kind(node) == kind;
    });
}

/// Which of a query's parallel stages gets the lower id is chance, so their places in the plan decide.
Stages inPlanOrder(const Profile& profile)
{
    Stages stages;
    for (const auto& stage : profile.stages)
        stages.push_back(stage.get());
    std::ranges::stable_sort(stages, {}, [](const StageProfile* stage) {
        return std::pair(stage->stage->queryId, stage->plan.writtenExchange);
    });
    return stages;
}

class Matcher {
public:
    Matcher(const Profile& before, const Profile& after)
        : m_before(before)
        , m_after(after)
        , m_leftBefore(inPlanOrder(before))
        , m_leftAfter(inPlanOrder(after))
    {
    }

    std::vector<StagePair> match()
    {
        // Many queries scan the same table, so stages of the same call go first.
        pairEqual([](const Application& application, const StageProfile& stage) {
            const Job* job = application.findJob(stage.stage->jobId);
            return qHashMulti(
                0, stage.label->shape, stage.stage->key.attempt, stage.label->callSite,
                std::hash<std::string_view>()(application.text.view(job ? job->description : TextId::None)));
        });
        pairEqual([](const Application&, const StageProfile& stage) {
            return qHashMulti(0, stage.label->shape, stage.stage->key.attempt);
        });
        pairAlike();
        addUnpaired(m_leftBefore, Match::Removed);
        addUnpaired(m_leftAfter, Match::Added);
        return std::move(m_pairs);
    }

private:
    void pair(const StageProfile*& before, const StageProfile*& after, Match match)
    {
        m_pairs.push_back({std::exchange(before, nullptr), std::exchange(after, nullptr), match});
    }

    void dropPaired()
    {
        std::erase(m_leftBefore, nullptr);
        std::erase(m_leftAfter, nullptr);
    }

    template <typename KeyOf>
    void pairEqual(KeyOf keyOf)
    {
        std::unordered_map<std::size_t, std::vector<std::size_t>> waiting; // the earliest last
        for (std::size_t position = m_leftAfter.size(); position-- > 0;)
            waiting[keyOf(*m_after.application, *m_leftAfter[position])].push_back(position);
        for (const StageProfile*& stage : m_leftBefore) {
            if (auto& partners = waiting[keyOf(*m_before.application, *stage)]; !partners.empty()) {
                pair(stage, m_leftAfter[partners.back()], Match::Same);
                partners.pop_back();
            }
        }
        dropPaired();
    }

    /// A long run's plans are read once for each kind of stage.
    const Work& cachedWork(const Profile& profile, const StageProfile& stage)
    {
        const auto [entry, isNew] = m_workByKind.try_emplace(kindOf(stage));
        if (isNew)
            entry->second = workOf(*profile.application, stage);
        return entry->second;
    }

    struct Candidate {
        double likeness = 0;
        std::size_t before = 0;
        std::size_t after = 0;
    };

    std::vector<Candidate> candidates()
    {
        std::unordered_map<std::size_t, std::vector<std::size_t>> doers;
        for (std::size_t position = 0; position < m_leftAfter.size(); ++position) {
            for (const auto& piece : cachedWork(m_after, *m_leftAfter[position]))
                doers[piece.first].push_back(position);
        }
        std::vector<Candidate> found;
        std::unordered_map<std::uint64_t, std::size_t> repeats;
        for (std::size_t position = 0; position < m_leftBefore.size(); ++position) {
            const StageProfile& stage = *m_leftBefore[position];
            const Work& work = cachedWork(m_before, stage);
            const std::size_t repeat = repeats[kindOf(stage)]++;
            for (const auto& piece : work) {
                // The nth repeat of a stage looks for its partner from the nth stage that does this work.
                const std::span<const std::size_t> all = doers[piece.first];
                const auto others = all.subspan(std::min(repeat, all.size()));
                for (const std::size_t other : others.first(std::min(others.size(), candidatesPerWork))) {
                    if (m_leftAfter[other]->stage->key.attempt == stage.stage->key.attempt)
                        found.push_back({likeness(work, cachedWork(m_after, *m_leftAfter[other])), position, other});
                }
            }
        }
        return found;
    }

    void pairAlike()
    {
        if (m_leftBefore.empty() || m_leftAfter.empty())
            return;
        std::vector<Candidate> ranked = candidates();
        std::ranges::stable_sort(ranked, std::greater(), &Candidate::likeness);
        for (const Candidate& candidate : ranked) {
            const StageProfile*& before = m_leftBefore[candidate.before];
            const StageProfile*& after = m_leftAfter[candidate.after];
            if (candidate.likeness < leastLikeness || !before || !after)
                continue;
            const bool isBroadcast = runs(m_before, *before, OperatorKind::ShuffleJoin)
                && !runs(m_after, *after, OperatorKind::ShuffleJoin)
                && runs(m_after, *after, OperatorKind::BroadcastJoin);
            pair(before, after, isBroadcast ? Match::Broadcast : Match::Changed);
        }
        dropPaired();
    }

    void addUnpaired(const Stages& stages, Match match)
    {
        if (stages.empty())
            return;
        const bool isBefore = match == Match::Removed;
        // Only a stage that changed can have taken over work, or given some up.
        std::unordered_map<std::size_t, const StageProfile*> doers;
        std::unordered_set<std::uint64_t> pairedKinds; // one more of these is a repeat, not moved work
        for (const StagePair& paired : m_pairs) {
            if (!paired.before || !paired.after)
                continue;
            const StageProfile* other = isBefore ? paired.after : paired.before;
            pairedKinds.insert(kindOf(isBefore ? *paired.before : *paired.after));
            if (paired.match == Match::Same)
                continue;
            for (const auto& piece : cachedWork(isBefore ? m_after : m_before, *other))
                doers.try_emplace(piece.first, other);
        }
        for (const StageProfile* stage : stages) {
            const Work& work = cachedWork(isBefore ? m_before : m_after, *stage);
            const auto doer = doers.find(std::ranges::max_element(work, {}, &Work::value_type::second)->first);
            m_pairs.push_back({isBefore ? stage : nullptr, isBefore ? nullptr : stage, match,
                               doer == doers.end() || pairedKinds.contains(kindOf(*stage)) ? nullptr : doer->second});
        }
    }

    const Profile& m_before;
    const Profile& m_after;
    Stages m_leftBefore;
    Stages m_leftAfter;
    std::unordered_map<std::uint64_t, Work> m_workByKind;
    std::vector<StagePair> m_pairs;
};

} // namespace

std::vector<StagePair> matchStages(const Profile& before, const Profile& after)
{
    return Matcher(before, after).match();
}

} // namespace skewscope
