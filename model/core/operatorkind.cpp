#include "model/core/operatorkind.h"

#include <QHash>

#include <algorithm>
#include <array>

namespace skewscope {
namespace {

using Kind = OperatorKind;

/// The first part that a name's first word contains decides, so the special comes before the general.
constexpr std::pair<std::string_view, Kind> kindsByNamePart[] = {
    {"WholeStageCodegen", Kind::Wrapper},
    {"InputAdapter", Kind::Wrapper},
    {"InputIterator", Kind::Wrapper}, // Gluten's
    {"TakeOrdered", Kind::Other},
    {"Project", Kind::Project},
    {"Filter", Kind::Filter},
    {"QueryStage", Kind::Wrapper},
    {"AdaptiveSparkPlan", Kind::Wrapper},
    {"RowTo", Kind::Wrapper},
    {"ColumnarTo", Kind::Wrapper},
    {"ResultStage", Kind::Wrapper},
    {"ReusedExchange", Kind::Wrapper},
    {"ExchangeS", Kind::Wrapper}, // Photon's source and sink, on either side of its map stage
    {"ShuffleMapStage", Kind::Shuffle},
    {"BroadcastExchange", Kind::Broadcast},
    {"Subquery", Kind::Broadcast},
    {"Exchange", Kind::Shuffle},
    {"ShuffleRead", Kind::ShuffleRead},
    {"InMemoryTableScan", Kind::CacheScan},
    {"Scan", Kind::Scan},
    {"Range", Kind::Scan},
    {"BroadcastHashJoin", Kind::BroadcastJoin},
    {"NestedLoopJoin", Kind::BroadcastJoin},
    {"CartesianProduct", Kind::BroadcastJoin},
    {"Join", Kind::ShuffleJoin},
    {"WindowGroupLimit", Kind::Other},
    {"Window", Kind::Window},
    {"MapGroups", Kind::GroupedMap},
    {"CoGroup", Kind::GroupedMap},
    {"AggregateInPandas", Kind::GroupedMap},
    {"AggregatePython", Kind::GroupedMap},
    {"Agg", Kind::Aggregate},
    {"Sort", Kind::Sort},
    {"Generate", Kind::Generate},
    {"Python", Kind::Python},
    {"MapIn", Kind::Python},
    {"Union", Kind::Union},
    {"Batches", Kind::Wrapper}, // RAPIDS and Gluten merge or split columnar batches
    {"ShuffleCoalesce", Kind::Wrapper},
    {"Coalesce", Kind::Coalesce},
    {"Write", Kind::Write},
    {"Overwrite", Kind::Write},
    {"AppendData", Kind::Write},
    {"ReplaceData", Kind::Write}, // how Iceberg merges, updates and deletes
    {"AsSelect", Kind::Write},
    {"Insert", Kind::Write},
    {"SaveInto", Kind::Write},
};

Kind kindByNamePart(std::string_view name)
{
    for (const auto& [part, kind] : kindsByNamePart) {
        if (name.find(part) != std::string_view::npos)
            return kind;
    }
    return Kind::Other;
}

} // namespace

OperatorKind operatorKind(std::string_view name)
{
    if (name.starts_with("Execute "))
        name.remove_prefix(name.find(' ') + 1);
    name = name.substr(0, name.find(' '));

    // Plans use a few dozen names, and a look-up is ten times cheaper than the search.
    constexpr qsizetype mostRemembered = 1000;
    thread_local QHash<QByteArray, Kind> kinds;
    if (const auto found = kinds.constFind(QByteArray::fromRawData(name.data(), std::ssize(name)));
        found != kinds.cend())
        return *found;
    if (kinds.size() == mostRemembered)
        kinds.clear();
    return kinds[QByteArray(name.data(), std::ssize(name))] = kindByNamePart(name);
}

bool isReadersMetric(std::string_view name)
{
    return std::ranges::any_of(std::array{" read", "fetch", "merged", "reqs"},
                               [&](const char* part) { return name.find(part) != std::string_view::npos; });
}

} // namespace skewscope
