#include "model/plan/operators.h"

#include "model/core/stage.h"
#include "model/core/textpool.h"

#include <charconv>

namespace skewscope {
namespace {

using Kind = OperatorKind;

std::optional<JoinType> joinTypeOf(std::string_view word)
{
    constexpr std::pair<std::string_view, JoinType> types[] = {
        {"Inner", JoinType::Inner},           {"Cross", JoinType::Cross},
        {"LeftOuter", JoinType::LeftOuter},   {"RightOuter", JoinType::RightOuter},
        {"FullOuter", JoinType::FullOuter},   {"LeftSemi", JoinType::LeftSemi},
        {"LeftAnti", JoinType::LeftAnti},     {"ExistenceJoin", JoinType::Existence},
        {"LeftSingle", JoinType::LeftSingle},
    };
    for (const auto& [name, type] : types) {
        if (word.substr(0, word.find('(')) == name)
            return type;
    }
    return std::nullopt;
}

/// The comma-separated arguments that follow an operator's name.
Expressions argumentsOf(std::string_view description)
{
    const std::size_t space = description.find(' ');
    return space == std::string_view::npos ? Expressions() : splitList(description.substr(space));
}

Expressions itemsOf(std::string_view list)
{
    return splitList(enclosedBy(list, "["));
}

/// "Window [functions], [partition], [order]" leaves out each list that is empty.
GroupingInfo windowOf(const Expressions& arguments)
{
    GroupingInfo window;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (!arguments[i].starts_with('['))
            continue;
        if (i == 0)
            window.functions = itemsOf(arguments[i]);
        else
            (contains(arguments[i], " NULLS ") ? window.order : window.keys) = itemsOf(arguments[i]);
    }
    return window;
}

} // namespace

std::string_view PlanReader::name(int node) const
{
    return m_text.view(m_plan.nodes[node].name);
}

std::string_view PlanReader::description(int node) const
{
    return m_text.view(m_plan.nodes[node].description);
}

OperatorKind PlanReader::kind(int node) const
{
    const Kind kind = operatorKind(name(node));
    return kind == Kind::Shuffle && contains(description(node), "EXECUTOR_BROADCAST") ? Kind::Broadcast : kind;
}

JoinInfo PlanReader::join(int node) const
{
    JoinInfo join;
    if (contains(name(node), "Cartesian"))
        join.type = JoinType::Inner; // it prints only its condition
    for (const std::string_view argument : argumentsOf(description(node))) {
        if (argument.starts_with('[') && !join.type)
            (join.leftKeys.empty() ? join.leftKeys : join.rightKeys) = itemsOf(argument);
        else if (!join.type)
            join.type = joinTypeOf(argument);
        else if (contains(argument, "#"))
            join.condition = argument;
    }
    Expressions leftKeys = nullSafeKeys(join.leftKeys);
    Expressions rightKeys = nullSafeKeys(join.rightKeys);
    if (!leftKeys.empty() && !rightKeys.empty())
        return {std::move(leftKeys), std::move(rightKeys), join.type, join.condition, true};
    return join;
}

JoinSide PlanReader::builtSide(int node) const
{
    return contains(description(node), "BuildLeft") ? JoinSide::Left : JoinSide::Right;
}

ShuffleInfo PlanReader::shuffle(int node) const
{
    using Scheme = ShuffleInfo::Scheme;
    using Origin = ShuffleInfo::Origin;
    const bool describedBySink = name(node).ends_with("MapStage") && isKnown(inputOf(node));
    const std::string_view text = description(describedBySink ? inputOf(node) : node);

    ShuffleInfo shuffle;
    constexpr std::pair<std::string_view, Scheme> schemes[] = {{"hashpartitioning(", Scheme::Hash},
                                                               {"rangepartitioning(", Scheme::Range},
                                                               {"RoundRobinPartitioning(", Scheme::RoundRobin}};
    for (const auto& [opening, scheme] : schemes) {
        Expressions arguments = splitList(enclosedBy(text, opening));
        if (arguments.empty())
            continue;
        const std::string_view count = arguments.back();
        std::from_chars(count.data(), count.data() + count.size(), shuffle.partitionCount);
        arguments.pop_back();
        shuffle.scheme = scheme;
        shuffle.keys = std::move(arguments);
        break;
    }
    if (shuffle.scheme == Scheme::Unknown && contains(text, "SinglePartition")) {
        shuffle.scheme = Scheme::Single;
        shuffle.partitionCount = 1;
    }
    if (contains(text, ", ENSURE_REQUIREMENTS"))
        shuffle.origin = Origin::Operator;
    else if (contains(text, ", REPARTITION"))
        shuffle.origin = Origin::Repartition;
    else if (contains(text, ", REBALANCE"))
        shuffle.origin = Origin::Rebalance;
    return shuffle;
}

GroupingInfo PlanReader::grouping(int node) const
{
    const std::string_view text = description(node);
    GroupingInfo grouping;
    switch (kind(node)) {
    case Kind::Aggregate:
        grouping.keys = splitList(enclosedBy(text, contains(text, "(key=[") ? "key=[" : "keys=["));
        grouping.functions = splitList(enclosedBy(text, "functions=["));
        grouping.isPartial = !grouping.functions.empty()
            && std::ranges::all_of(grouping.functions, [](auto call) { return call.starts_with("partial_"); });
        break;
    case Kind::Window:
        return windowOf(argumentsOf(text));
    case Kind::Sort:
        grouping.order = itemsOf(text);
        grouping.isPartial = !contains(text, "], true");
        break;
    default:
        grouping.keys = itemsOf(text);
    }
    return grouping;
}

std::int64_t PlanReader::accumulatorId(int node, std::string_view name) const
{
    // Photon keeps an exchange's metrics on the sink below its map stage and on the source above, under other names.
    if (this->name(node).ends_with("ShuffleMapStage") && name == "data size" && isKnown(inputOf(node))) {
        node = inputOf(node);
        name = "num uncompressed bytes written";
    } else if (this->name(node).ends_with("ShuffleMapStage") && isReadersMetric(name)) {
        while (isKnown(m_plan.nodes[node].parent) && !this->name(node).ends_with("ExchangeSource"))
            node = m_plan.nodes[node].parent;
        name = name == "records read" ? "number of output rows" : name;
    }

    for (const PlanMetric& metric : m_plan.metricsOf(node)) {
        if (m_text.view(metric.name).starts_with(name))
            return m_plan.accumulatorId(metric);
    }
    return unknown;
}

std::optional<std::int64_t> PlanReader::metric(int node, std::string_view name,
                                               const std::vector<Accumulable>& values) const
{
    const std::optional<std::int64_t> value = findAccumulable(values, accumulatorId(node, name));
    return value && isKnown(*value) ? value : std::nullopt;
}

int findOperator(const PlanReader& reader, const std::vector<int>& nodes, OperatorKind kind)
{
    const auto found = std::ranges::find(nodes, kind, [&](int node) { return reader.kind(node); });
    return found == nodes.end() ? unknown : *found;
}

int firstBelow(const PlanReader& reader, int node, std::initializer_list<OperatorKind> passed)
{
    while (isKnown(node) && std::ranges::find(passed, reader.kind(node)) != passed.end())
        node = reader.inputOf(node);
    return node;
}

bool isAdaptivePlan(const PlanReader& reader, int node)
{
    while (isKnown(node) && reader.name(node) != "AdaptiveSparkPlan")
        node = reader[node].parent;
    return isKnown(node);
}

} // namespace skewscope
