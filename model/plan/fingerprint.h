#pragma once

#include "model/plan/operators.h"

#include <functional>

// Hashes of the parts of a plan, equal wherever the same thing is computed. They leave out #ids, and take linear time.
namespace skewscope {

using Fingerprint = std::uint64_t;

/// The order matters.
constexpr Fingerprint combined(Fingerprint first, Fingerprint second)
{
    const Fingerprint mixed = (first ^ (first >> 29)) * 0x9E3779B97F4A7C15 + second + 1;
    return (mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93;
}

/// A call within an expression.
struct FunctionCall {
    std::string_view name;
    Fingerprint fingerprint = 0; ///< with its arguments
};

/// Also reports each call in the text, the inner ones first.
Fingerprint fingerprintOf(std::string_view text, const std::function<void(const FunctionCall&)>& onCall = {});

/// Of the rows that a scan reads, whichever of their columns it takes. Other partition filters mean other rows.
Fingerprint scanFingerprint(const PlanReader& reader, int node);

/// A scan's "InMemoryFileIndex(1 paths)[file:/data/orders]". Empty for a scan that reads no files.
std::string_view locationOf(const PlanReader& reader, int node);
bool isIcebergScan(const PlanReader& reader, int node);
/// As far as Spark printed it.
std::string_view firstPathOf(std::string_view location);
/// The conditions by which a scan picks its folders.
Expressions partitionFiltersOf(const PlanReader& reader, int node);
/// The conditions of a Filter, or of a Photon scan, which filters by itself. Leaves out the tests for NULL that Spark
/// adds of its own accord.
Expressions writtenConditionsOf(const PlanReader& reader, int node);

} // namespace skewscope
