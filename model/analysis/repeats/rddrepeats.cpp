#include "model/analysis/repeats/repeats.h"

#include <cmath>
#include <unordered_map>

// The log does not time an RDD, but none costs more than the cheapest stage that computes it.
namespace skewscope {
namespace {

constexpr double equallySlowRatio = 1.5;
constexpr std::size_t mostStagesCompared = 8;
/// From this many stages of one line on, those over a cache or a shuffle are the passes of an iterative algorithm.
constexpr int fewestIterations = 3;
/// The most that it plausibly takes to read input and do nothing with it.
constexpr double slowestReadNsPerRecord = 2000;
constexpr double slowestReadNsPerByte = 40;
constexpr double slowestGroupNsPerRecord = 5000;

/// The RDDs that a stage computed, which are those above the cache that it read.
struct Chain {
    const StageAnalysis* facts = nullptr;
    std::vector<const RddInfo*> rdds; ///< sorted by id
    double ms = 0;                    ///< without the shuffle write
    bool readsCache = false;

    const Stage& stage() const { return *facts->stage; }
    std::int64_t total(Metric metric) const { return std::max<std::int64_t>(0, stage().totals[metric]); }
    bool readsInput() const { return !readsCache && total(Metric::InputRecords) > 0; }
};

bool areEquallySlow(const Chain& first, const Chain& second)
{
    return std::max(first.ms, second.ms) <= equallySlowRatio * std::min(first.ms, second.ms);
}

/// Readers fetch a little beyond the end of a split, so the bytes of two reads of the same files differ slightly.
bool readTheSameInput(const Chain& first, const Chain& second)
{
    constexpr double tolerance = 1e-4;
    return first.total(Metric::InputRecords) == second.total(Metric::InputRecords)
        && std::abs(first.total(Metric::InputBytes) - second.total(Metric::InputBytes))
        <= scaled(first.total(Metric::InputBytes), tolerance);
}

class RddRepeatFinder {
public:
    RddRepeatFinder(const Application& application, std::vector<Chain> chains)
        : m_application(application)
        , m_chains(std::move(chains))
    {
        for (const Chain& chain : m_chains) {
            ++m_stageCounts[chain.stage().name];
            for (const RddInfo* rdd : chain.rdds) {
                Uses& uses = m_uses.try_emplace(rdd->id, Uses{&chain, &chain}).first->second;
                uses.cheapest = chain.ms < uses.cheapest->ms ? &chain : uses.cheapest;
            }
        }
        for (const Executor& executor : application.executors) {
            if (isKnown(executor.removedMs))
                m_removalsMs.push_back(executor.removedMs);
        }
        std::ranges::sort(m_removalsMs);
    }

    std::vector<Repeat> find()
    {
        std::vector<Repeat> repeats;
        for (const Chain& chain : m_chains) {
            const std::optional<Repeat> byIds = repeatByIds(chain);
            const std::optional<Repeat> byScopes = repeatByScopes(chain);
            if (byIds || byScopes)
                repeats.push_back(byIds ? *byIds : *byScopes);
            std::vector<const Chain*>& latest = m_latestByRoot[chain.rdds.front()->id];
            if (latest.size() == mostStagesCompared)
                latest.erase(latest.begin());
            latest.push_back(&chain);
        }
        return repeats;
    }

private:
    struct Uses {
        const Chain* first = nullptr;
        const Chain* cheapest = nullptr;
    };

    std::string_view text(TextId id) const { return m_application.text.view(id); }

    static Repeat repeatOf(Repeat::Sign sign, const Chain& chain, const Chain& earlier, double ms)
    {
        const bool readsShuffle = chain.total(Metric::ShuffleReadRecords) > 0;
        const SourceKind stored = readsShuffle ? SourceKind::Shuffle : SourceKind::Cache;
        return {.sign = sign,
                .stage = chain.facts,
                .earlier = earlier.facts,
                .sourceKind = readsShuffle || chain.readsCache ? stored : SourceKind::External,
                .source = static_cast<Fingerprint>(chain.rdds.front()->id),
                .overlap = {.ms = ms,
                            .goesBeyondReading = true,
                            .isEstimate = true,
                            .rows = chain.total(Metric::InputRecords) + chain.total(Metric::ShuffleReadRecords)}};
    }

    /// Whether the RDD holds none of the user's functions: it is made by the call that reads the source.
    bool isBareSource(const Chain& chain, const RddInfo& rdd) const
    {
        const RddInfo& root = *chain.rdds.front();
        if (chain.readsCache)
            return false;
        // The REST API names no RDD, but a reader of files makes two.
        if (rdd.name == TextId::None)
            return &rdd == &root || (chain.readsInput() && &rdd == chain.rdds[1]);
        return &rdd == &root
            || (rdd.scope != TextId::None && (rdd.scope == root.scope || contains(text(rdd.callSite), "PythonRDD.")));
    }

    bool isIterative(const Chain& chain)
    {
        return m_stageCounts[chain.stage().name] >= fewestIterations
            || isOfAlgorithmLibrary(m_application, chain.stage());
    }

    /// Spark computes a shuffle again once it is lost with its executor.
    bool remakesLostShuffle(const Chain& chain, const Chain& earlier) const
    {
        const auto removal = std::ranges::lower_bound(m_removalsMs, earlier.stage().submittedMs);
        return chain.rdds.back()->id == earlier.rdds.back()->id && chain.total(Metric::ShuffleWriteRecords) > 0
            && removal != m_removalsMs.end() && *removal <= chain.stage().submittedMs;
    }

    std::optional<Repeat> repeatByIds(const Chain& chain)
    {
        const auto last = std::find_if(chain.rdds.rbegin(), chain.rdds.rend(),
                                       [&](const RddInfo* rdd) { return m_uses[rdd->id].first != &chain; });
        if (last == chain.rdds.rend())
            return std::nullopt;
        const RddInfo& rdd = **last;
        const Uses& uses = m_uses[rdd.id];
        const bool startsFromStored = chain.readsCache || chain.total(Metric::ShuffleReadRecords) > 0;
        // The REST API does not tell what is persisted, but a cache has another size than the input.
        const bool mayReadCache = rdd.storageLevel == StorageLevel::Unknown && !readTheSameInput(chain, *uses.first);
        if ((chain.facts->plan.plan && uses.first->facts->plan.plan) || mayReadCache
            || (startsFromStored && isIterative(chain)) || remakesLostShuffle(chain, *uses.first))
            return std::nullopt;

        Repeat repeat = repeatOf(Repeat::Sign::SameRdd, chain, *uses.first, uses.cheapest->ms);
        if (text(chain.rdds.front()->name) == "CoGroupedRDD" && isBareSource(chain, rdd)) {
            // Each reader of a join's shuffles deserialises and groups both sides anew.
            const double groupNs =
                slowestGroupNsPerRecord * static_cast<double>(chain.total(Metric::ShuffleReadRecords));
            repeat.overlap.ms = std::min(repeat.overlap.ms, groupNs / nsPerMs);
        } else if (isBareSource(chain, rdd)) {
            const double readNs = slowestReadNsPerRecord * static_cast<double>(chain.total(Metric::InputRecords))
                + slowestReadNsPerByte * static_cast<double>(chain.total(Metric::InputBytes));
            repeat.overlap.readMs = repeat.overlap.ms = std::min(repeat.overlap.ms, readNs / nsPerMs);
            repeat.overlap.goesBeyondReading = false;
        } else {
            const Chain& cheapest = *uses.cheapest;
            const bool addsNothing =
                cheapest.total(Metric::ShuffleWriteRecords) > 0 || text(cheapest.stage().name).starts_with("count at");
            repeat.overlap.isEstimate = cheapest.rdds.back()->id != rdd.id || !addsNothing;
        }
        if (const Chain* twin = fusedTwinOf(chain, rdd); twin && std::min(twin->ms, chain.ms) > repeat.overlap.ms)
            repeat = repeatOf(Repeat::Sign::SameSourceInPython, chain, *twin, std::min(twin->ms, chain.ms));
        repeat.rdd = &rdd;
        return repeat.overlap.ms > 0 ? std::optional(repeat) : std::nullopt;
    }

    /// The slowest of the earlier stages that ran Python over the same source, and took about as long.
    const Chain* fusedTwinOf(const Chain& chain, const RddInfo& shared)
    {
        const auto runsOwnPython = [&](const Chain& each) {
            return each.facts->runsPython && std::ranges::any_of(each.rdds, [&](const RddInfo* rdd) {
                       return rdd->id > shared.id && (rdd->name == TextId::None || text(rdd->name) == "PythonRDD");
                   });
        };
        // A loop over a list from the driver is usually a simulation, or a sweep over parameters.
        const bool isSweep = chain.total(Metric::InputRecords) == 0 && isIterative(chain);
        if (chain.readsCache || isSweep || !runsOwnPython(chain))
            return nullptr;
        const Chain* twin = nullptr;
        for (const Chain* earlier : m_latestByRoot[chain.rdds.front()->id]) {
            if (runsOwnPython(*earlier) && areEquallySlow(chain, *earlier) && (!twin || earlier->ms > twin->ms))
                twin = earlier;
        }
        return twin;
    }

    /// Each DataFrame.rdd makes new RDDs and logs no plan, which is how MLlib reads its input.
    std::optional<Repeat> repeatByScopes(const Chain& chain)
    {
        if (!chain.readsInput() || chain.rdds.front()->name == TextId::None)
            return std::nullopt;
        Fingerprint scopes = combined(static_cast<Fingerprint>(chain.total(Metric::InputRecords)),
                                      static_cast<Fingerprint>(chain.total(Metric::ShuffleWriteRecords)));
        for (const RddInfo* rdd : chain.rdds)
            scopes =
                combined(combined(scopes, static_cast<Fingerprint>(rdd->name)), static_cast<Fingerprint>(rdd->scope));
        const Chain* earlier = std::exchange(m_latestByScopes[scopes], &chain);
        if (!earlier || (chain.facts->plan.plan && earlier->facts->plan.plan) || !readTheSameInput(chain, *earlier)
            || !areEquallySlow(chain, *earlier) || earlier->rdds.front()->id == chain.rdds.front()->id)
            return std::nullopt;
        Repeat repeat = repeatOf(Repeat::Sign::SameScopes, chain, *earlier, std::min(chain.ms, earlier->ms));
        repeat.source = scopes;
        return repeat;
    }

    const Application& m_application;
    const std::vector<Chain> m_chains;
    std::unordered_map<int, Uses> m_uses;
    std::unordered_map<TextId, int> m_stageCounts; ///< by call site
    std::vector<TimeMs> m_removalsMs;
    std::unordered_map<int, std::vector<const Chain*>> m_latestByRoot;
    std::unordered_map<Fingerprint, const Chain*> m_latestByScopes;
};

} // namespace

std::vector<Repeat> rddRepeatsOf(const Analysis& analysis, const std::vector<bool>& isCandidate,
                                 const std::vector<CacheRead>& cacheReads)
{
    bool lacksPlans = false;
    for (std::size_t position = 0; position < isCandidate.size(); ++position)
        lacksPlans = lacksPlans || (isCandidate[position] && !analysis.stages[position]->plan.plan);

    std::vector<Chain> chains;
    for (std::size_t position = 0; lacksPlans && position < isCandidate.size(); ++position) {
        if (!isCandidate[position])
            continue;
        const RddInfo* cache = cacheReads[position].rdd;
        Chain chain{.facts = analysis.stages[position].get(), .readsCache = cache != nullptr};
        for (const RddInfo& rdd : chain.stage().rdds) {
            if (!cache || rdd.id > cache->id)
                chain.rdds.push_back(&rdd);
        }
        std::ranges::sort(chain.rdds, {}, &RddInfo::id);
        chain.ms = steadyMsOf(analysis, *chain.facts) - ratioOf(chain.total(Metric::ShuffleWriteTime), nsPerMs);
        if (!chain.rdds.empty() && chain.ms > 0)
            chains.push_back(std::move(chain));
    }
    return RddRepeatFinder(*analysis.application, std::move(chains)).find();
}

} // namespace skewscope
