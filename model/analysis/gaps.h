#pragma once

#include "model/analysis/timespans.h"

#include <QString>

namespace skewscope {

class Cluster;
struct Application;
struct StageActivity;

enum class GapKind : std::uint8_t {
    StartUp,
    WaitingForExecutors,
    Planning,
    Listing,
    Broadcast,
    Collect,
    Commit,
    BetweenJobs,
    Unknown, ///< the source lacks events here, so tasks may well have run
};

const char* gapKindName(GapKind kind); ///< the JSON word: "between-jobs"

/// A time in which no task ran, and what the driver did in it.
struct Gap {
    TimeSpan span;
    GapKind kind : 8 = GapKind::BetweenJobs;
    bool isInQuery : 1 = false;
    bool isBetweenBatches : 1 = false; ///< of a stream
    /// The query that ran, or else the one that was being planned or whose result had just been collected.
    std::int64_t queryId : 54 = unknown;
    StageKey before; ///< the stage of the last task before it; the id is unknown where there is none
    StageKey after;  ///< the stage of the first task after it, likewise
};

/// All the time of the run that the stages leave free, in order. O(n log n) in stages, queries and gaps.
std::vector<Gap> gapsOf(const Application& application, const Cluster& cluster,
                        const std::vector<StageActivity>& stages);

/// What the driver worked on in a gap, as far as the source tells.
struct GapSubject {
    QString table;                    ///< that was committed or listed
    std::int64_t fileCount = unknown; ///< committed or listed
    std::int64_t bytes = unknown;     ///< collected or broadcast
    QString command;                  ///< that ran on the driver alone: "RepairTableCommand"
    bool isBetweenBatches = false;    ///< of a stream
};
/// O(the size of the query's plan).
GapSubject subjectOf(const Application& application, const Gap& gap);

/// "committing 1,872 files to orders"
QString gapTitle(GapKind kind, const GapSubject& subject);

/// The measures of a plan that make it slow to analyse and optimise.
struct PlanSize {
    int operators = 0;
    int columns = 0; ///< of the widest projection that computes any
};
PlanSize planSizeOf(const Application& application, std::int64_t queryId);

} // namespace skewscope
