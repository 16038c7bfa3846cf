#pragma once

#include "model/keys/sparkhash.h"
#include "model/plan/operators.h"

// Where the rows and columns that reach an operator come from.
namespace skewscope {

/// The table or folder that a scan reads or a write fills. Empty where the plan names none.
QString tableOf(const PlanReader& reader, int node);

/// The first few distinct tables at or below a node, subqueries aside.
QStringList tablesBelow(const PlanReader& reader, int node, int limit);

/// The columns that a node hands on. Empty where the plan does not list them all.
QStringList outputColumns(const PlanReader& reader, int node);

/// A key as the user wrote it: without the casts and helper columns that Spark adds below the node.
QString keyName(const PlanReader& reader, int node, std::string_view key);
QStringList keyNames(const PlanReader& reader, int node, const Expressions& keys);

/// Whether a node, or any below it, names a column.
bool mentions(const PlanReader& reader, int node, std::string_view attribute);

/// The type in which a shuffle hashes one of its keys.
KeyType keyType(const PlanReader& reader, int shuffle, std::string_view key);

/// Whether the plan shows that this key is never NULL at the shuffle.
bool excludesNull(const PlanReader& reader, int shuffle, std::string_view key);

} // namespace skewscope
