#pragma once

#include "model/analysis/gaps.h"
#include "model/analysis/tasktime.h"
#include "model/core/sharedvector.h"

#include <optional>

namespace skewscope {

struct Analysis;

enum class AccountGrouping : std::uint8_t { Line, Query, Table, Stage };
inline constexpr std::array allAccountGroupings{AccountGrouping::Line, AccountGrouping::Query, AccountGrouping::Table,
                                                AccountGrouping::Stage};

const char* groupingLabel(AccountGrouping grouping); ///< "line of code"

/// The stages of one line, query, table or kind, or gaps of one kind. Repeats are one row.
struct AccountRow {
    std::optional<GapKind> gap; ///< nothing for a row of tasks
    QString title;              ///< "reports.py:52 save", "Scan parcels", "Committing 1,872 files to orders"
    QString subtitle;           ///< "Scan parcels · stages 3 and 5"; may be empty
    QString callSite;           ///< the user's own line: "reports.py:52"; may be empty
    int count = 0;              ///< of its stages or gaps

    std::vector<StageKey> stages;   ///< the longest first; empty for a gap
    std::int64_t queryId = unknown; ///< of its longest stage or gap
    SharedVector<TimeSpan> spans;   ///< to mark in the overview

    std::int64_t wallMs = 0;
    std::int64_t driverMs = 0; ///< the part of wallMs with no task: rows of lines and queries take in their short gaps
    std::int64_t taskMs = 0;
    std::int64_t usedCoreMs = 0;
    std::int64_t heldCoreMs = unknown;
    TaskTime taskTime;

    /// The share of the cores that ran tasks, from 0 to 1. Nothing where the source does not tell the cores.
    std::optional<double> busyShare() const;
};

/// Where the time of a run went. The rows add up to its duration.
struct TimeAccount {
    std::vector<AccountRow> rows; ///< the longest first
    AccountRow total;             ///< "The whole run"

    /// The cores that a row of tasks held on average, where the large rows differ in that, as under dynamic
    /// allocation: 90% busy may then be few cores. Else unknown.
    std::int64_t varyingCoresOf(const AccountRow& row) const;
    /// The longest rows, and one more for all the others: "14 smaller items". At most this many in all.
    std::vector<AccountRow> shortened(std::size_t rowCount) const;
};

/// O(n log n) in stages and gaps; reads no tasks.
TimeAccount timeAccount(const Analysis& analysis, AccountGrouping grouping);

/// By line of code where the source names the lines for most of the task time and they differ, else by stage.
AccountGrouping bestGrouping(const Analysis& analysis);

} // namespace skewscope
