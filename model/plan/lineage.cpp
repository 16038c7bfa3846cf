#include "model/plan/lineage.h"

#include "model/core/textpool.h"
#include "model/plan/spelling.h"

namespace skewscope {
namespace {

using Kind = OperatorKind;

constexpr std::string_view textFunctions[] = {
    "lower(",       "upper(", "trim(",           "concat_ws(",      "md5(",
    "date_format(", "sha2(",  "regexp_extract(", "regexp_replace(", "get_json_object("};

std::string_view unqualified(std::string_view table)
{
    return table.substr(table.rfind('.') + 1);
}

/// Scans are named "Scan parquet db.orders", "Scan JDBCRelation(orders)", "BatchScan orders" or just "Scan csv ".
std::string_view scannedTable(const PlanReader& reader, int node)
{
    const std::string_view name = reader.name(node);
    if (const std::string_view table = enclosedBy(name, "JDBCRelation("); !table.empty())
        return contains(table, " ") ? "" : unqualified(table);

    const std::string_view lastWord = name.substr(name.rfind(' ') + 1);
    const auto words = std::ranges::count(name, ' ') + 1;
    if (!lastWord.empty() && words == (name.starts_with("BatchScan") ? 2 : 3))
        return contains(lastWord, "/") ? folderName(lastWord) : unqualified(lastWord);

    // Before Spark 3.4, Iceberg's table is only in the description: "BatchScan[id#1] lake.orders [filters=]".
    if (const std::string_view text = reader.description(node); name == "BatchScan" && contains(text, " [filters=")) {
        const std::string_view rest = text.substr(std::min(text.size(), text.find(']') + 2));
        return unqualified(rest.substr(0, rest.find(' ')));
    }

    std::string_view location = reader.text().view(reader[node].location);
    if (location.empty())
        location = enclosedBy(reader.description(node), "paths)[");
    else
        location = enclosedBy(location, "[");
    return folderName(location.substr(0, location.find(',')));
}

std::string_view writtenTable(std::string_view description)
{
    if (const std::size_t last = description.rfind('`'); last != std::string_view::npos && last > 0) {
        const std::size_t first = description.rfind('`', last - 1);
        if (first != std::string_view::npos)
            return description.substr(first + 1, last - first - 1);
    }
    const std::size_t scheme = description.find(":/");
    return scheme == std::string_view::npos
        ? ""
        : folderName(description.substr(scheme + 1, description.find(',', scheme) - scheme - 1));
}

/// Where a column comes from: a scan that reads it, or an operator that computes it from an expression.
struct Definition {
    int node = unknown;
    std::string_view expression;
};

Definition findDefinition(const PlanReader& reader, int below, std::string_view attribute)
{
    for (int node = below + 1; node < reader[below].subtreeEnd; ++node) {
        const Kind kind = contains(reader.description(node), attribute) ? reader.kind(node) : Kind::Other;
        if (kind != Kind::Project && kind != Kind::Scan)
            continue;
        for (const std::string_view column : splitList(enclosedBy(reader.description(node), "["))) {
            const Aliased aliased = splitAlias(column);
            if (aliased.attribute == attribute && (kind == Kind::Scan || aliased.expression != attribute))
                return {node, kind == Kind::Scan ? "" : aliased.expression};
        }
    }
    return {};
}

/// From "struct<id:bigint,price:decimal(10,2),tags:array<string>>".
std::string_view fieldType(std::string_view schema, std::string_view name)
{
    int depth = 0;
    for (std::size_t i = 0; i < schema.size(); ++i) {
        depth += schema[i] == '<' ? 1 : (schema[i] == '>' ? -1 : 0);
        const std::string_view rest = schema.substr(i + 1);
        if (depth == 1 && (schema[i] == '<' || schema[i] == ',') && rest.starts_with(name)
            && rest.substr(name.size()).starts_with(':')) {
            const Expressions fields = splitList(rest.substr(name.size() + 1));
            return fields.empty() ? "" : fields.front().substr(0, fields.front().find('>'));
        }
    }
    return {};
}

KeyType typeNamed(std::string_view name)
{
    return KeyType::fromName(toQString(name));
}

bool isCutShort(const Expressions& list)
{
    return !list.empty() && list.back().starts_with("...");
}

} // namespace

std::string_view folderName(std::string_view path)
{
    while (!path.empty()) {
        const std::size_t slash = path.rfind('/');
        const std::string_view part = path.substr(slash + 1);
        if (part.ends_with("..."))
            return {};
        constexpr std::string_view formats[]{"avro", "bz2", "csv", "gz", "gzip", "json", "orc", "parquet"};
        const bool namesOnlyFormat = std::ranges::count(formats, part) > 0 && std::ranges::count(path, '/') > 3;
        if (!part.empty() && part.find_first_of("=*{") == std::string_view::npos && !part.starts_with("part-")
            && !namesOnlyFormat)
            return part;
        path = path.substr(0, slash == std::string_view::npos ? 0 : slash);
    }
    return {};
}

QString tableOf(const PlanReader& reader, int node)
{
    return toQString(reader.kind(node) == Kind::Write ? writtenTable(reader.description(node))
                                                      : scannedTable(reader, node));
}

QStringList tablesBelow(const PlanReader& reader, int node, int limit)
{
    QStringList tables;
    const int end = reader[node].subtreeEnd;
    for (; node < end && tables.size() < limit; ++node) {
        const std::string_view name = reader.name(node);
        if (contains(name, "Subquery")) {
            node = reader[node].subtreeEnd - 1;
        } else if (contains(name, "Scan") && reader.kind(node) == Kind::Scan) {
            if (const QString table = tableOf(reader, node); !table.isEmpty() && !tables.contains(table))
                tables += table;
        }
    }
    return tables;
}

QString onlyTableBelow(const PlanReader& reader, int node)
{
    const QStringList tables = tablesBelow(reader, node, 2);
    return tables.size() == 1 ? tables.front() : QString();
}

QStringList outputColumns(const PlanReader& reader, int node)
{
    for (; isKnown(node); node = reader.inputOf(node)) {
        const Kind kind = reader.kind(node);
        if (reader.name(node) == "Range")
            return {QStringLiteral("id")};
        if (kind == Kind::Project || kind == Kind::Scan || kind == Kind::CacheScan) {
            const Expressions columns = splitList(enclosedBy(reader.description(node), "["));
            QStringList names;
            for (const std::string_view column : columns)
                names += readable(splitAlias(column).attribute);
            return isCutShort(columns) ? QStringList() : names;
        }
        const bool keepsColumns = kind == Kind::Wrapper || kind == Kind::Shuffle || kind == Kind::ShuffleRead
            || kind == Kind::Filter || kind == Kind::Sort || kind == Kind::Union || kind == Kind::Coalesce
            || kind == Kind::Broadcast;
        if (!keepsColumns)
            break;
    }
    return {};
}

Expressions writtenKeys(const PlanReader& reader, int node, const Expressions& keys)
{
    Expressions written;
    for (std::string_view key : keys) {
        key = bareKey(splitAlias(key).expression);
        if (key.starts_with('_') && isAttribute(key)) {
            if (const Definition definition = findDefinition(reader, node, key); !definition.expression.empty())
                key = definition.expression;
        }
        // Any other cast may be the user's, and may make different values equal.
        const Cast cast = splitCast(key);
        const bool widens = cast.type == "bigint" && keyType(reader, node, cast.operand).kind == KeyType::Kind::Int;
        written.push_back(widens ? cast.operand : key);
    }
    return written;
}

QStringList keyNames(const PlanReader& reader, int node, const Expressions& keys)
{
    QStringList names;
    for (const std::string_view key : writtenKeys(reader, node, keys))
        names += isAttribute(key) ? readable(key) : sql::fromPlan(key).value_or(readable(key));
    return names;
}

QString tableWithColumns(const PlanReader& reader, int node, const Expressions& columns)
{
    int scan = unknown;
    for (const std::string_view column : columns) {
        const Definition definition = findDefinition(reader, node, column);
        if (!isKnown(definition.node) || !definition.expression.empty() || (isKnown(scan) && scan != definition.node))
            return {};
        scan = definition.node;
    }
    return isKnown(scan) ? tableOf(reader, scan) : QString();
}

bool mentions(const PlanReader& reader, int node, std::string_view attribute)
{
    for (const int end = reader[node].subtreeEnd; node < end; ++node) {
        const std::string_view text = reader.description(node);
        for (std::size_t at = text.find(attribute); at != std::string_view::npos; at = text.find(attribute, at + 1)) {
            if (text.substr(at + attribute.size()).find_first_of("0123456789") != 0)
                return true;
        }
    }
    return false;
}

KeyType keyType(const PlanReader& reader, int node, std::string_view key)
{
    while (isKnown(node)) {
        key = bareKey(key);
        if (const Cast cast = splitCast(key); !cast.type.empty())
            return typeNamed(cast.type);
        if (key.starts_with("isnull("))
            return {KeyType::Kind::Boolean};
        if (key.starts_with("collationkey(") || key.starts_with("collate("))
            return {KeyType::Kind::Collated};
        if (std::ranges::any_of(textFunctions, [key](std::string_view opening) { return key.starts_with(opening); })) {
            // The result of a text function has the collation of its input.
            const auto scans = std::span(reader.plan().nodes.items()).subspan(node, reader[node].subtreeEnd - node);
            const auto isCollated = [&](const PlanNode& scan) {
                return contains(reader.text().view(scan.readSchema), " collate ");
            };
            return {std::ranges::any_of(scans, isCollated) ? KeyType::Kind::Collated : KeyType::Kind::String};
        }
        if (key.starts_with("coalesce(")) {
            const Expressions arguments = splitList(enclosedBy(key, "("));
            key = arguments.empty() ? "" : arguments.front();
        }
        if (!isAttribute(key))
            break;
        if (key.ends_with('L'))
            return {KeyType::Kind::Long};
        const Definition definition = findDefinition(reader, node, key);
        node = definition.node;
        if (isKnown(node) && definition.expression.empty())
            return typeNamed(fieldType(reader.text().view(reader[node].readSchema), key.substr(0, key.find('#'))));
        key = definition.expression;
    }
    return {};
}

std::string_view nullOnlyWith(const PlanReader& reader, int node, std::string_view key)
{
    constexpr int deepestNesting = 8;
    key = bareKey(key);
    for (int depth = 0; depth < deepestNesting && !isAttribute(key); ++depth) {
        const Cast cast = splitCast(key);
        const std::string_view function = key.substr(0, key.find('('));
        const Expressions arguments = splitList(enclosedBy(key, "("));
        if (cast.type == "string"
            || (cast.type == "bigint" && keyType(reader, node, cast.operand).kind == KeyType::Kind::Int))
            key = cast.operand;
        else if ((function == "lower" || function == "upper" || function == "trim") && !arguments.empty())
            key = arguments.front();
    }
    return key;
}

bool excludesNull(const PlanReader& reader, int shuffle, std::string_view key)
{
    key = bareKey(key);
    if (key.starts_with("isnull("))
        return true;
    const std::string test = "isnotnull(" + std::string(nullOnlyWith(reader, shuffle, key)) + ')';
    for (int node = shuffle; node < reader[shuffle].subtreeEnd; ++node) {
        const Kind kind = reader.kind(node);
        const std::string_view text = reader.description(node);
        if (kind == Kind::Filter && contains(text, test) && !contains(text, " OR "))
            return true;
        // These can bring back NULLs that a filter below them removed.
        if (kind == Kind::Union || reader.name(node) == "Expand" || (contains(text, "Join") && contains(text, "Outer")))
            node = reader[node].subtreeEnd - 1;
    }
    return false;
}

} // namespace skewscope
