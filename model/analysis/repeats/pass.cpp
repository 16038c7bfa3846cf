#include "model/analysis/repeats/pass.h"

#include "model/core/sorted.h"
#include "model/text/ascii.h"

#include <unordered_map>

namespace skewscope {
namespace {

using Kind = OperatorKind;
using Role = PassStep::Role;

/// What an operator usually takes for each row, in nanoseconds. Only their proportions matter much.
namespace usualNs {
constexpr double columnarRow = 2;
constexpr double columnarValue = 20;
constexpr double textRow = 300;
constexpr double textByte = 10;
constexpr double textValue = 100;
constexpr double simple = 15;
constexpr double parsing = 300;
constexpr double costly = 1000;
constexpr double hashLookUp = 50;
constexpr double shuffleRead = 250;
constexpr double sort = 300;
constexpr double output = 400;
constexpr double writtenByte = 60;
constexpr double sentByte = 20;
} // namespace usualNs

/// A step of known cost can take this many times as long, on a slow machine or with long values.
constexpr double slowestFactor = 10;
/// Beside a costly step, the time that the usual costs do not explain is that step's.
constexpr double slowestFactorBesideCostly = 1.5;
constexpr std::size_t mostSteps = 400;
constexpr std::size_t mostInheritedSteps = 64;
constexpr int mostNodesOfSideInput = 100;

/// Any function that is not listed may be the user's own.
double usualNsOfCall(std::string_view name)
{
    static const auto costs = [] {
        std::unordered_map<std::string_view, double> byName;
        const auto add = [&](double ns, std::string_view names) {
            for (const std::string_view each : splitList(names))
                byName.emplace(each, ns);
        };
        add(0,
            "ansi_cast, arraytype, assertnotnull, avg, cast, checkoverflow, coalesce, corr, count, decimal, "
            "decimaltype, dense_rank, explode, first, isnan, isnotnull, isnull, knownfloatingpointnormalized, "
            "knownnotnull, "
            "lag, last, lead, list, makedecimal, maptype, max, max_by, min, min_by, named_struct, nanvl, "
            "normalizenanandzero, ntile, "
            "posexplode, promote_precision, rank, row_number, some, specifiedwindowframe, stddev, stddev_pop, "
            "stddev_samp, struct, structfield, structtype, sum, toprettystring, unscaledvalue, var_pop, var_samp, "
            "variance, "
            "windowspecdefinition, checkoverflowinsum, checkoverflowintableinsert, covar_pop, covar_samp, cume_dist, "
            "dynamicpruningexpression, empty2null, explode_outer, knownnotcontainsnull, knownnullable, nth_value, "
            "percent_rank, precisetimestampconversion, promoteprecision, spark_partition_id, try_cast");
        add(usualNs::simple,
            "abs, add_months, array, array_contains, atleastnnonnulls, atleastnnulls, ceil, concat, concat_ws, "
            "contains, cos, date_add, "
            "date_sub, datediff, dayofmonth, dayofweek, dayofyear, element_at, endswith, exp, floor, greatest, hash, "
            "hour, instr, least, "
            "length, ln, log, lower, lpad, ltrim, might_contain, minute, monotonically_increasing_id, month, pmod, "
            "pow, power, "
            "quarter, rand, randn, rpad, rtrim, shiftleft, shiftright, sin, size, sqrt, startswith, substr, substring, "
            "trim, upper, "
            "weekofyear, xxhash64, year, acos, array_max, array_min, ascii, asin, atan, atan2, cbrt, degrees, hex, "
            "hypot, input_file_name, last_day, locate, log10, log1p, log2, make_date, map, map_keys, map_values, "
            "next_day, radians, second, sign, signum, slice, substring_index, tan, timestamp_micros, timestamp_millis, "
            "timestamp_seconds, unix_date, weekday");
        add(usualNs::parsing,
            "approx_count_distinct, bround, date_format, date_trunc, format_string, from_unixtime, from_utc_timestamp, "
            "gettimestamp, "
            "initcap, months_between, repeat, replace, reverse, round, split, to_date, to_timestamp, translate, trunc, "
            "unix_timestamp, format_number, make_timestamp, to_unix_timestamp, to_utc_timestamp, uuid");
        return byName;
    }();
    for (const std::string_view phase : {"partial_", "finalmerge_", "merge_", "gpu"}) {
        if (name.starts_with(phase))
            name.remove_prefix(phase.size());
    }
    std::string lowerName(name);
    std::ranges::transform(name, lowerName.begin(), ascii::toLower);
    const auto found = costs.find(lowerName);
    return found == costs.end() ? usualNs::costly : found->second;
}

bool mentionsAny(std::string_view text, std::initializer_list<std::string_view> words)
{
    return std::ranges::any_of(words, [&](std::string_view word) { return contains(text, word); });
}

SourceKind kindOfScan(const PlanReader& reader, int node)
{
    const std::string_view name = reader.name(node);
    if (mentionsAny(name, {"Range", "LocalTableScan", "OneRowRelation"}))
        return SourceKind::Generated;
    if (name.starts_with("Scan hive") || contains(name, "HiveTableScan"))
        return mentionsAny(reader.description(node), {"Parquet", "Orc"}) ? SourceKind::Columnar : SourceKind::Text;
    if (mentionsAny(name, {" csv", " json", " text", " xml", " avro", " binaryFile"}))
        return SourceKind::Text;
    const bool readsFiles = !locationOf(reader, node).empty() || contains(name, "BatchScan");
    return readsFiles && !contains(reader.description(node), "JDBC") ? SourceKind::Columnar : SourceKind::External;
}

/// A cached plan keeps its #ids from query to query.
Fingerprint cacheFingerprint(const PlanReader& reader, int node)
{
    constexpr int nodesHashed = 8;
    const int end = reader[node].subtreeEnd;
    auto fingerprint = static_cast<Fingerprint>(end - node);
    for (int below = node + 1; below < std::min(end, node + nodesHashed); ++below)
        fingerprint = combined(fingerprint, static_cast<Fingerprint>(reader[below].description));
    return fingerprint;
}

/// Turns operators, met from the source upwards, into steps. Until their time is divided, `ms` is their usual cost.
class PassBuilder {
public:
    PassBuilder(const Application& application, const StageAnalysis& stage, bool readsCache, bool isBranch)
        : m_application(application)
        , m_facts(stage)
        , m_stage(*stage.stage)
        , m_reader(*stage.plan.plan, application.text)
        , m_readsCache(readsCache)
        , m_isBranch(isBranch)
        , m_pass{.stage = &stage}
    {
    }

    /// `nodes` are in preorder. `share` is the part of their rows that come from this pass.
    void add(std::span<const int> nodes, double share)
    {
        const auto isSource = [&](int node) {
            const Kind kind = m_reader.kind(node);
            return kind == Kind::Scan || kind == Kind::CacheScan;
        };
        m_hasScan = m_hasScan || std::ranges::any_of(nodes, isSource);
        for (std::size_t at = nodes.size(); at-- > 0 && m_pass.steps.size() < mostSteps;) {
            m_node = nodes[at];
            const Kind kind = m_reader.kind(m_node);
            if (kind == Kind::Wrapper || kind == Kind::ShuffleRead)
                continue;
            const bool isLeaf = at + 1 == nodes.size() || nodes[at + 1] >= m_reader[m_node].subtreeEnd;
            const bool isTop = m_node == m_facts.plan.nodes.front();
            // Photon broadcasts by way of a shuffle.
            if (!isTop && (kind == Kind::Broadcast || (kind == Kind::Shuffle && m_hasScan))) {
                m_sideInputs.push_back(m_node);
                continue;
            }
            for (; !m_sideInputs.empty() && m_sideInputs.back() < m_reader[m_node].subtreeEnd; m_sideInputs.pop_back())
                addSideInput(m_sideInputs.back());
            const std::int64_t counted = metric({"number of output rows", "output rows"});
            m_rowsOut = isKnown(counted) ? scaled(counted, m_metricScale * share) : m_rows;
            if (kind == Kind::Scan || (kind == Kind::CacheScan && isLeaf))
                addScan(kind, counted);
            else
                addOperator(kind, isTop);
            m_rows = m_rowsOut;
        }
    }

    Pass take(double share)
    {
        // What is done with a DataFrame's RDD, or by a sink other than files, the plan does not show.
        const int top = m_facts.plan.nodes.front();
        const bool leavesPlan = !isKnown(m_facts.plan.writtenExchange)
            && (m_stage.totals[Metric::ShuffleWriteRecords] > 0
                || contains(m_reader.name(std::max(top, firstBelow(m_reader, top, {Kind::Wrapper}))), "Deserialize"));
        push({.role = Role::Output, .isCostly = leavesPlan}, leavesPlan ? usualNs::costly : usualNs::output);
        const auto total = [&](Metric metric) {
            return static_cast<double>(std::max<std::int64_t>(0, m_stage.totals[metric]));
        };
        m_pass.steps.back().ms += share / nsPerMs
            * (usualNs::writtenByte * total(Metric::OutputBytes)
               + usualNs::sentByte * (total(Metric::ShuffleWriteBytes) + total(Metric::ResultSize)));
        return std::move(m_pass);
    }

    /// Spark's own timer of the scan, or unknown.
    std::int64_t scanMs() const { return m_scanMs; }

private:
    std::int64_t metric(std::initializer_list<std::string_view> names) const
    {
        return nodeMetricOf(m_application, m_facts, m_node, names);
    }

    void push(PassStep step, double nsPerRow)
    {
        step.node = m_node;
        step.rows = m_rows;
        step.ms = m_isSideInput ? 0 : nsPerRow * static_cast<double>(std::max<std::int64_t>(1, m_rows)) / nsPerMs;
        m_pass.steps.push_back(step);
    }

    void narrow(Fingerprint fingerprint, double nsPerRow, bool isLast = true)
    {
        push({.role = Role::Narrow, .fingerprint = fingerprint, .isCostly = nsPerRow >= usualNs::costly}, nsPerRow);
        m_pass.steps.back().rows = isLast ? m_rowsOut : m_rows;
    }

    /// Scala's UDFs all have one name, so the column that they make tells them apart.
    Fingerprint addCalls(std::string_view expression, Fingerprint column = 0)
    {
        return fingerprintOf(expression, [this, column](const FunctionCall& call) {
            const Fingerprint fingerprint = call.fingerprint + (call.name == "UDF" ? column : 0);
            const double ns = m_isSideInput || m_pass.steps.size() >= mostSteps ? 0 : usualNsOfCall(call.name);
            if (ns > 0)
                push({.fingerprint = fingerprint, .isCostly = ns >= usualNs::costly, .name = call.name}, ns);
        });
    }

    Fingerprint addCalls(const Expressions& expressions)
    {
        Fingerprint sum = 0;
        for (const std::string_view expression : expressions)
            sum += addCalls(expression);
        return sum;
    }

    void addScan(Kind kind, std::int64_t countedRows)
    {
        // A plan that runs again adds to the metrics of its first run.
        const std::int64_t inputRows = m_stage.totals[Metric::InputRecords];
        const bool isRdd = contains(m_reader.name(m_node), "ExistingRDD") || m_reader.name(m_node) == "Scan";
        const bool isCache = kind == Kind::CacheScan || (isRdd && m_readsCache);
        if (!m_isBranch && !isCache && inputRows > 0 && countedRows >= 2 * inputRows)
            m_metricScale = ratioOf(inputRows, countedRows);
        m_rows = m_rowsOut = isKnown(countedRows) ? scaled(countedRows, m_metricScale) : inputRows;

        Fingerprint source =
            kind == Kind::CacheScan ? cacheFingerprint(m_reader, m_node) : scanFingerprint(m_reader, m_node);
        if (const RddInfo* first = firstRddOf(m_stage); first && isRdd && !m_isBranch)
            source = combined(source, static_cast<Fingerprint>(first->id));
        m_pass.source += source;
        m_pass.sourceNode = m_node;
        m_pass.sourceKind = isCache ? SourceKind::Cache : kindOfScan(m_reader, m_node);

        const std::int64_t bytes = metric({"size of files read"});
        if (!isCache) {
            push({.role = Role::Version,
                  .fingerprint = combined(source, static_cast<Fingerprint>(isKnown(bytes) ? bytes : m_rows)),
                  .defined = combined(source, isKnown(bytes))},
                 0);
        }
        if (m_pass.sourceKind == SourceKind::External || m_pass.sourceKind == SourceKind::Generated) {
            const bool isCostly = m_pass.sourceKind == SourceKind::External;
            push({.role = Role::Read, .fingerprint = source, .isCostly = isCostly},
                 isCostly ? usualNs::costly : usualNs::columnarRow);
            return;
        }
        const bool isText = m_pass.sourceKind == SourceKind::Text;
        const double rowBytes = ratioOf(isKnown(bytes) ? bytes : m_stage.totals[Metric::InputBytes], m_rows);
        push({.role = Role::Read, .fingerprint = source},
             isText ? usualNs::textRow + usualNs::textByte * std::max(0.0, rowBytes) : usualNs::columnarRow);
        for (const std::string_view column : splitList(enclosedBy(m_reader.description(m_node), "[")))
            push({.role = Role::Read, .fingerprint = combined(source, fingerprintOf(column))},
                 isText ? usualNs::textValue : usualNs::columnarValue);
        const std::int64_t photonNs =
            m_reader.name(m_node).starts_with("Photon") ? metric({"cumulative time"}) : unknown;
        const std::int64_t timerMs = isKnown(photonNs) ? photonNs / nsPerMs : metric({"scan time"});
        if (timerMs > 0 && m_pass.sourceKind == SourceKind::Columnar)
            m_scanMs = scaled(timerMs, m_metricScale);
        addFilter();
    }

    void addOperator(Kind kind, bool isTop)
    {
        const std::string_view description = m_reader.description(m_node);
        switch (kind) {
        case Kind::Shuffle:
            if (!isTop) {
                m_rows = m_rowsOut = m_stage.totals[Metric::ShuffleReadRecords]
                    / std::max<std::int64_t>(1, std::ssize(m_facts.plan.readExchanges));
                push({.role = Role::Read}, usualNs::shuffleRead);
            }
            return;
        case Kind::Sort:
            return push({.role = Role::Read, .fingerprint = fingerprintOf(description)}, usualNs::sort);
        case Kind::Filter:
            return addFilter();
        case Kind::Project:
            return addDefinitions(splitList(enclosedBy(description, "[")), usualNs::simple);
        case Kind::Window:
            return addDefinitions(m_reader.grouping(m_node).functions, usualNs::sort);
        case Kind::ShuffleJoin:
        case Kind::BroadcastJoin:
            return addJoin();
        case Kind::Aggregate:
            return addAggregate();
        case Kind::Generate:
            return narrow(addCalls(description.substr(0, description.find(", ["))), usualNs::hashLookUp);
        case Kind::Python:
            if (!contains(m_reader.name(m_node), "Eval"))
                return narrow(fingerprintOf(description), usualNs::costly);
            addCalls(enclosedBy(description, "["));
            return;
        case Kind::GroupedMap:
            return narrow(fingerprintOf(description), usualNs::costly);
        case Kind::Other:
            if (mentionsAny(m_reader.name(m_node), {"MapElements", "MapPartitions", "AppendColumns", "Script"}))
                narrow(fingerprintOf(description), usualNs::costly);
            else if (mentionsAny(m_reader.name(m_node), {"Limit", "Sample", "Expand", "TakeOrdered"}))
                narrow(fingerprintOf(description), 0);
            return;
        default:
            return;
        }
    }

    void addFilter()
    {
        const Expressions conditions = writtenConditionsOf(m_reader, m_node);
        for (const std::string_view& condition : conditions) {
            const bool isCostly = mentionsAny(condition, {" RLIKE ", ".apply"}); // the latter is a Scala function
            narrow(addCalls(condition), isCostly ? usualNs::costly : usualNs::simple, &condition == &conditions.back());
        }
    }

    void addDefinitions(const Expressions& columns, double nsPerRow)
    {
        for (const std::string_view column : columns) {
            const Aliased aliased = splitAlias(column);
            // Spark numbers the results of Python functions anew in each plan.
            if (aliased.expression == column || aliased.expression.starts_with("pythonUDF"))
                continue;
            const Fingerprint defined = fingerprintOf(aliased.attribute);
            const Fingerprint value = addCalls(aliased.expression, defined);
            push({.role = Role::Define,
                  .fingerprint = combined(defined, value),
                  .defined = defined,
                  .name = aliased.attribute},
                 nsPerRow);
        }
    }

    void addJoin()
    {
        const JoinInfo join = m_reader.join(m_node);
        const Fingerprint keys = addCalls(join.leftKeys) + addCalls(join.rightKeys) + addCalls(join.condition);
        narrow(combined(keys, static_cast<Fingerprint>(join.type.value_or(JoinType::Inner))),
               join.leftKeys.empty() ? usualNs::costly : usualNs::hashLookUp);
    }

    /// The half of an aggregate that comes before a shuffle has no result that could be cached.
    void addAggregate()
    {
        const GroupingInfo grouping = m_reader.grouping(m_node);
        const bool isPartial = grouping.isPartial || (grouping.functions.empty() && m_hasScan);
        const Fingerprint keys = combined(addCalls(grouping.keys), isPartial);
        std::vector<Fingerprint> results{keys};
        for (const std::string_view function : grouping.functions)
            results.push_back(combined(keys, addCalls(function)));
        if (isPartial)
            push({.role = Role::Output}, grouping.keys.empty() ? usualNs::columnarRow : usualNs::hashLookUp);
        for (const Fingerprint result : results)
            narrow(result, isPartial ? 0 : usualNs::hashLookUp, !isPartial);
    }

    /// A broadcast or a subquery costs this stage nothing, but decides which rows it keeps.
    void addSideInput(int top)
    {
        const int reader = std::exchange(m_node, top);
        m_isSideInput = true;
        m_rowsOut = m_rows;
        for (const int end = std::min(m_reader[top].subtreeEnd, top + mostNodesOfSideInput); m_node < end; ++m_node) {
            const Kind kind = m_reader.kind(m_node);
            if (kind == Kind::Scan) {
                narrow(scanFingerprint(m_reader, m_node), 0);
                addFilter();
            } else if (kind == Kind::CacheScan) {
                narrow(cacheFingerprint(m_reader, m_node), 0);
                m_node = m_reader[m_node].subtreeEnd - 1;
            } else if (kind != Kind::Shuffle && kind != Kind::Sort) {
                addOperator(kind, false);
            }
        }
        m_isSideInput = false;
        m_node = reader;
    }

    const Application& m_application;
    const StageAnalysis& m_facts;
    const Stage& m_stage;
    const PlanReader m_reader;
    const bool m_readsCache;
    const bool m_isBranch;
    Pass m_pass;
    std::vector<int> m_sideInputs; ///< that no operator has taken up yet
    int m_node = unknown;
    std::int64_t m_rows = 0; ///< that reach the node
    std::int64_t m_rowsOut = 0;
    std::int64_t m_scanMs = unknown;
    double m_metricScale = 1;
    bool m_hasScan = false;
    bool m_isSideInput = false;
};

/// A stage's operators, cut at its unions.
struct Branches {
    std::vector<std::span<const int>> inputs;
    std::vector<int> common;
};

Branches branchesOf(const PlanReader& reader, const std::vector<int>& nodes)
{
    std::vector<int> unions;
    std::ranges::copy_if(nodes, std::back_inserter(unions), [&](int node) { return reader.kind(node) == Kind::Union; });
    if (unions.empty())
        return {.inputs = {nodes}};
    Branches branches;
    for (auto node = nodes.begin(); node != nodes.end();) {
        const int end = reader[*node].subtreeEnd;
        const auto nextUnion = std::ranges::lower_bound(unions, *node);
        if (std::ranges::binary_search(unions, reader[*node].parent)
            && (nextUnion == unions.end() || *nextUnion >= end)) {
            const auto first = std::exchange(node, std::lower_bound(node, nodes.end(), end));
            branches.inputs.emplace_back(first, node);
        } else {
            branches.common.push_back(*node++);
        }
    }
    branches.common.resize(std::min(branches.common.size(), mostSteps));
    return branches;
}

/// Where a stage reads a cache, the cache's own plan ran at most for lost blocks. Also tells whether the
/// plan shows any stored rows.
std::pair<std::vector<int>, bool> nodesAboveCaches(const PlanReader& reader, const std::vector<int>& nodes)
{
    std::vector<int> above;
    int cachedUntil = 0;
    bool readsStoredRows = false;
    for (const int node : nodes) {
        if (node < cachedUntil)
            continue;
        above.push_back(node);
        const bool isCache = reader.kind(node) == Kind::CacheScan;
        cachedUntil = isCache ? reader[node].subtreeEnd : 0;
        readsStoredRows = readsStoredRows || isCache || contains(reader.name(node), "ExistingRDD");
    }
    return {above, readsStoredRows};
}

/// From usual costs to parts of the time that the stage took. The steps of a timed scan get the timer's time.
void divideTime(std::vector<Pass>& passes, const std::vector<std::int64_t>& scansMs, double stageMs)
{
    std::vector<PassStep*> untimed;
    double leftMs = stageMs;
    for (std::size_t position = 0; position < passes.size(); ++position) {
        Pass& pass = passes[position];
        const auto isTimed = [&](const PassStep& step) {
            return isKnown(scansMs[position]) && step.role == Role::Read && step.node == pass.sourceNode;
        };
        double usualMs = 0;
        for (const PassStep& step : pass.steps)
            usualMs += isTimed(step) ? step.ms : 0;
        const double timerMs = std::clamp(static_cast<double>(scansMs[position]), 0.0, leftMs);
        leftMs -= timerMs;
        for (PassStep& step : pass.steps) {
            if (isTimed(step))
                step.ms *= timerMs / usualMs;
            else
                untimed.push_back(&step);
        }
    }
    double boundedMs = 0;
    double costlyMs = 0;
    for (const PassStep* step : untimed)
        (step->isCostly ? costlyMs : boundedMs) += step->ms;
    const double factor =
        std::min(leftMs / (boundedMs + costlyMs), costlyMs > 0 ? slowestFactorBesideCostly : slowestFactor);
    for (PassStep* step : untimed)
        step->ms *= step->isCostly && costlyMs > 0 ? (leftMs - factor * boundedMs) / costlyMs : factor;
}

/// The steps of a pass, as another pass looks them up.
class StepIndex {
public:
    explicit StepIndex(const Pass& pass)
    {
        for (std::size_t position = 0; position < pass.steps.size(); ++position) {
            const PassStep& step = pass.steps[position];
            if (step.role != Role::Output)
                m_positions.emplace_back(step.fingerprint, position);
            if (step.defined != 0)
                m_defined.push_back(step.defined);
        }
        std::ranges::sort(m_positions);
        std::ranges::sort(m_defined);
    }

    std::optional<std::size_t> find(const PassStep& step) const
    {
        const auto* found = findSorted(m_positions, step.fingerprint, &std::pair<Fingerprint, std::size_t>::first);
        return found && step.role != Role::Output ? std::optional(found->second) : std::nullopt;
    }

    bool contradicts(const PassStep& step) const
    {
        return step.defined != 0 && std::ranges::binary_search(m_defined, step.defined) && !find(step);
    }

    /// The position of the other pass's first step after which its rows are not those of this pass.
    std::size_t partingOf(const Pass& other) const
    {
        const auto parts = [&](const PassStep& step) {
            return step.role == Role::Narrow ? !find(step) : contradicts(step);
        };
        return static_cast<std::size_t>(std::ranges::find_if(other.steps, parts) - other.steps.begin());
    }

private:
    std::vector<std::pair<Fingerprint, std::size_t>> m_positions;
    std::vector<Fingerprint> m_defined;
};

/// The overlap, in the times of one of the two passes.
struct OneSidedOverlap : Overlap {
    double argumentsMs = 0; ///< of a costly source, and of shared calls that feed a costly call of the pass's own

    OneSidedOverlap(const Pass& pass, std::size_t parting, const StepIndex& other, std::size_t otherParting)
    {
        double callsMs = 0; // the shared ones of the expression at hand
        for (std::size_t position = 0; position < pass.steps.size(); ++position) {
            const PassStep& step = pass.steps[position];
            if (step.ms <= 0)
                continue;
            const std::optional<std::size_t> twin = other.find(step);
            if (twin && (step.role == Role::Read || position <= parting || *twin <= otherParting)) {
                share(step, callsMs > 0);
                (step.role == Role::Read ? argumentsMs : callsMs) += step.isCostly ? step.ms : 0;
            } else {
                ownMs += position == parting ? 0 : step.ms;
                isEstimate = isEstimate || step.isCostly;
                argumentsMs += step.isCostly && step.role == Role::Call ? std::exchange(callsMs, 0) : 0;
            }
            callsMs = step.role == Role::Call ? callsMs : 0;
        }
    }

    void share(const PassStep& step, bool followsCostlyCall)
    {
        ms += step.ms;
        readMs += step.role == Role::Read ? step.ms : 0;
        goesBeyondReading = goesBeyondReading || step.role != Role::Read;
        if (step.role != Role::Read || !isKnown(node)) {
            node = step.node;
            rows = step.rows;
        }
        if (step.role == Role::Call && step.isCostly) {
            costlyCall = step.name;
            costlyColumn = {};
        } else if (step.role == Role::Define && followsCostlyCall) {
            costlyColumn = step.name;
        }
    }
};

} // namespace

void Pass::inherit(const Pass& feeder)
{
    source += combined(feeder.source, 1);
    std::vector<PassStep> inherited;
    for (const PassStep& step : feeder.steps) {
        if (step.role == Role::Version || step.role == Role::Narrow || step.role == Role::Define)
            inherited.push_back({.role = step.role, .fingerprint = step.fingerprint, .defined = step.defined});
    }
    // So that a chain of stages stays linear, a long history has to be equal as a whole.
    if (inherited.size() > mostInheritedSteps || steps.size() > mostSteps) {
        for (const PassStep& step : inherited)
            source += step.role == Role::Define ? 0 : step.fingerprint;
        return;
    }
    steps.insert(steps.begin(), inherited.begin(), inherited.end());
}

std::vector<Pass> passesOf(const Analysis& analysis, const StageAnalysis& stage, const CacheRead& cacheRead)
{
    if (!stage.plan.plan)
        return {};
    const PlanReader reader(*stage.plan.plan, analysis.application->text);
    // The REST API does not tell what is persisted.
    const RddInfo* first = firstRddOf(*stage.stage);
    const bool mayReadCache = first
        && (first->storageLevel == StorageLevel::Unknown
            || analysis.application->text.view(first->name) == "ReliableCheckpointRDD");
    const auto& [above, readsStoredRows] = nodesAboveCaches(reader, stage.plan.nodes);
    const std::vector<int>& nodes = cacheRead.rdd || mayReadCache ? above : stage.plan.nodes;
    if (cacheRead.rdd && !readsStoredRows)
        return {};
    const Branches branches = branchesOf(reader, nodes);
    std::vector<Pass> passes;
    std::vector<std::int64_t> scansMs;
    for (const std::span<const int> input : branches.inputs) {
        PassBuilder builder(*analysis.application, stage, cacheRead.rdd || mayReadCache, branches.inputs.size() > 1);
        builder.add(input, 1);
        const double share = 1 / static_cast<double>(branches.inputs.size());
        builder.add(branches.common, share);
        passes.push_back(builder.take(share));
        scansMs.push_back(builder.scanMs());
    }
    divideTime(passes, scansMs, steadyMsOf(analysis, stage));
    return passes;
}

std::optional<Overlap> overlapOf(const Pass& earlier, const Pass& later)
{
    if (earlier.source != later.source)
        return std::nullopt;
    const StepIndex ofEarlier(earlier);
    const StepIndex ofLater(later);
    const auto wasRewritten = [&](const PassStep& step) {
        return step.role == Role::Version && ofEarlier.contradicts(step);
    };
    if (std::ranges::any_of(later.steps, wasRewritten))
        return std::nullopt;
    const std::size_t earlierParting = ofLater.partingOf(earlier);
    const std::size_t laterParting = ofEarlier.partingOf(later);
    const OneSidedOverlap first(earlier, earlierParting, ofLater, laterParting);
    OneSidedOverlap overlap(later, laterParting, ofEarlier, earlierParting);
    overlap.isEstimate = overlap.isEstimate && first.isEstimate;
    // Two different digests of one prepared value share the cheap part, as far as anyone can tell.
    const double argumentsShare = overlap.isEstimate ? 1 : 0;
    overlap.ms =
        std::min(first.ms - argumentsShare * first.argumentsMs, overlap.ms - argumentsShare * overlap.argumentsMs);
    overlap.readMs = std::min(first.readMs, overlap.readMs);
    const auto partsAtCondition = [](const Pass& pass, std::size_t parting) {
        return parting < pass.steps.size() && pass.steps[parting].role == Role::Narrow && pass.steps[parting].ms > 0;
    };
    overlap.picksOtherRows = partsAtCondition(earlier, earlierParting) && partsAtCondition(later, laterParting);
    overlap.rows = std::max(overlap.rows, first.rows);
    return static_cast<const Overlap&>(overlap);
}

} // namespace skewscope
