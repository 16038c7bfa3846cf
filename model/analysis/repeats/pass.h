#pragma once

#include "model/analysis/repeats/stagework.h"
#include "model/plan/fingerprint.h"

namespace skewscope {

enum class SourceKind : std::uint8_t {
    Columnar,  ///< files of which only the needed columns are read
    Text,      ///< files that are parsed whole
    External,  ///< a database, or the program's own RDD
    Generated, ///< a range, or rows within the plan
    Cache,
    Shuffle,
};

/// One thing that a pass does to each row.
struct PassStep {
    enum class Role : std::uint8_t {
        Version, ///< no work: the size of the source, which shows that it was rewritten between two passes
        Read,    ///< done to all rows of the source, whatever follows
        Call,
        Narrow, ///< decides which rows go on: a condition, a join, an aggregate
        Define, ///< gives a column its value
        Output, ///< hands the rows on, which no cache spares
    };

    Role role = Role::Call;
    Fingerprint fingerprint = 0;
    Fingerprint defined = 0; ///< the column that it defines, or the source whose version it is
    int node = unknown;
    bool isCostly = false; ///< nothing bounds its time: a UDF, a digest, a regular expression
    std::string_view name; ///< of the function or the column
    double ms = 0;         ///< its estimated part of the stage's task time
    std::int64_t rows = 0; ///< that go on from it
};

/// The rows of one source on their way through one stage. Spark times no single expression, so the stage's time is
/// divided among the steps by their usual cost for each row. Borrows from the analysis.
struct Pass {
    const StageAnalysis* stage = nullptr;
    SourceKind sourceKind = SourceKind::Shuffle;
    Fingerprint source = 0; ///< 0 for a shuffle, until inherit() has been called
    int sourceNode = unknown;
    std::vector<PassStep> steps; ///< in the order in which a row meets them

    /// Takes over the source and the choice of rows from a pass that wrote one of the shuffles that this one reads.
    void inherit(const Pass& feeder);
};

/// One for each branch of a union, else one. None for a stage outside any plan. O(the size of its operators).
std::vector<Pass> passesOf(const Analysis& analysis, const StageAnalysis& stage, const CacheRead& cacheRead);

/// What a pass does that an earlier one over the same source did too, to the same rows or to more.
struct Overlap {
    double ms = 0;     ///< in the pass in which it took less
    double readMs = 0; ///< the part of that which only reads the source
    double ownMs = 0;  ///< the rest of the later pass, without the condition at which the two part
    bool goesBeyondReading = false;
    bool picksOtherRows = false;   ///< each of the two keeps rows that the other drops
    bool isEstimate = false;       ///< both also do costly work of their own, so neither one's time measures it
    int node = unknown;            ///< the last shared operator
    std::int64_t rows = 0;         ///< that leave it
    std::string_view costlyCall;   ///< the outermost shared function that is costly, if any
    std::string_view costlyColumn; ///< the column that it makes, if that is shared too
};
/// Nothing where the two read different data. O(n log n) in their steps.
std::optional<Overlap> overlapOf(const Pass& earlier, const Pass& later);

} // namespace skewscope
