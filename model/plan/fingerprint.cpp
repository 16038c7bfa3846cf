#include "model/plan/fingerprint.h"

#include "model/core/textpool.h"
#include "model/plan/condition.h"
#include "model/text/ascii.h"

#include <QVarLengthArray>

namespace skewscope {
namespace {

Expressions withoutNullTests(Expressions conditions)
{
    std::erase_if(conditions, [](std::string_view condition) {
        return (condition.starts_with("isnotnull(") || condition.starts_with("gpuisnotnull("))
            && !contains(enclosedBy(condition, "("), "(");
    });
    return conditions;
}

Fingerprint fingerprintWithIds(std::string_view text)
{
    return std::hash<std::string_view>()(text);
}

} // namespace

Fingerprint fingerprintOf(std::string_view text, const std::function<void(const FunctionCall&)>& onCall)
{
    constexpr Fingerprint prime = 0x100000001B3;
    QVarLengthArray<FunctionCall, 16> open; // each with the fingerprint of the text before it
    Fingerprint fingerprint = 0;
    std::size_t wordStart = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char character = text[at];
        if (character == '#') {
            at += ascii::countWhile(text.substr(at + 1), ascii::isDigit);
        } else if (character == '(') {
            open.push_back({text.substr(wordStart, at - wordStart), fingerprint});
            fingerprint = fingerprintWithIds(open.back().name);
        } else if (character == ')' && !open.empty()) {
            const FunctionCall call = open.back();
            open.pop_back();
            // Python's lambdas all have one name, and only the id of the result tells them apart.
            if (const std::string_view rest = text.substr(at + 1); call.name == "<lambda>" && rest.starts_with('#')) {
                const std::string_view id = rest.substr(1, ascii::countWhile(rest.substr(1), ascii::isDigit));
                fingerprint = combined(fingerprint, fingerprintWithIds(id));
            }
            if (onCall && !call.name.empty())
                onCall({call.name, fingerprint});
            // from_json prints its schema, which each query prunes to the fields that it needs.
            fingerprint = call.name == "StructField" ? 0 : combined(call.fingerprint, fingerprint);
        } else {
            fingerprint = (fingerprint ^ static_cast<unsigned char>(character)) * prime;
            if (ascii::isLetterOrDigit(character) || character == '_' || character == '<' || character == '>')
                continue;
        }
        wordStart = at + 1;
    }
    return fingerprint;
}

Fingerprint scanFingerprint(const PlanReader& reader, int node)
{
    const std::string_view name = reader.name(node);
    const std::string_view description = reader.description(node);
    // Rows that the program made have no name, but their columns keep their ids.
    if (contains(name, "ExistingRDD") || contains(name, "LocalTableScan") || name == "Scan")
        return fingerprintWithIds(description);
    if (const std::string_view location = locationOf(reader, node); !location.empty()) {
        Fingerprint filters = 0;
        for (const std::string_view filter : partitionFiltersOf(reader, node))
            filters += fingerprintOf(filter);
        return combined(combined(fingerprintWithIds(name), fingerprintWithIds(enclosedBy(location, "["))), filters);
    }
    // "Scan JDBCRelation(orders) [id#1,total#2] PushedFilters: [*EqualTo(id,7)], ReadSchema: struct<…>"
    const std::string_view table = description.substr(0, description.find("ReadSchema"));
    const std::size_t column = table.find('#');
    if (column == std::string_view::npos)
        return fingerprintOf(table);
    return combined(fingerprintOf(table.substr(0, table.rfind('[', column))),
                    fingerprintOf(table.substr(std::min(table.size(), table.find(']', column)))));
}

std::string_view locationOf(const PlanReader& reader, int node)
{
    if (reader[node].location != TextId::None)
        return reader.text().view(reader[node].location);
    const std::string_view description = reader.description(node);
    const std::size_t start = description.find("Location: ");
    return start == std::string_view::npos ? "" : description.substr(start, description.find(", P", start) - start);
}

bool isIcebergScan(const PlanReader& reader, int node)
{
    return contains(reader.description(node), "[filters=") || contains(reader.description(node), "IcebergScan(");
}

std::string_view firstPathOf(std::string_view location)
{
    const std::string_view paths = enclosedBy(location, "[");
    return paths.substr(0, std::min(paths.find(", "), paths.find("...")));
}

Expressions partitionFiltersOf(const PlanReader& reader, int node)
{
    const TextId whole = reader[node].partitionFilters;
    const std::string_view list = whole == TextId::None ? enclosedBy(reader.description(node), "PartitionFilters: [")
                                                        : enclosedBy(reader.text().view(whole), "[");
    Expressions conditions;
    for (const std::string_view filter : splitList(list))
        std::ranges::copy(conjunctsOf(filter), std::back_inserter(conditions));
    return withoutNullTests(std::move(conditions));
}

Expressions writtenConditionsOf(const PlanReader& reader, int node)
{
    const std::string_view description = reader.description(node);
    if (reader.kind(node) != OperatorKind::Scan)
        return withoutNullTests(conjunctsOf(description.substr(description.find(' ') + 1)));
    return withoutNullTests(splitList(enclosedBy(description, "RequiredDataFilters: [")));
}

} // namespace skewscope
