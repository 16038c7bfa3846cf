#pragma once

#include "model/analysis/schedule.h"
#include "model/analysis/scopes.h"
#include "model/analysis/simulator.h"
#include "model/analysis/slots.h"
#include "model/analysis/stagegraph.h"
#include "model/analysis/streams.h"
#include "model/analysis/tasksummary.h"
#include "model/analysis/tasktime.h"
#include "model/plan/stageplan.h"

namespace skewscope {

/// The facts that are worked out once for each stage attempt that ran.
struct StageAnalysis {
    std::shared_ptr<const Stage> stage;
    TaskSummary summary;
    StagePlan plan;
    std::shared_ptr<const StageLabel> label; ///< never null
    Slots capacity;
    bool runsPython = false;
    std::int64_t activeMs = 0; ///< the time in which any of its tasks ran

    TaskTime taskTime() const;
    /// The tasks that succeeded, or should have, whose ends were dropped, evicted or not yet fetched.
    std::int64_t unseenTaskCount() const;
};

/// The facts about an application, with no judgement. Immutable and thread-safe.
struct Analysis {
    /// Uses all cores. Stages that have not changed are taken over from the previous analysis.
    explicit Analysis(std::shared_ptr<const Application> analysed, const Analysis* previous = nullptr);

    std::shared_ptr<const Application> application;
    Cluster cluster;
    StageGraph graph;
    Scopes scopes;
    Schedule schedule; ///< its stages are in the same order as those below
    Simulator simulator;
    std::vector<std::shared_ptr<const StageAnalysis>> stages; ///< those that ran, sorted by key
    std::int64_t busyMs = 0;                                  ///< the time in which any query or job ran
    TaskTime taskTime;
    std::vector<StreamFacts> streams; ///< in the order of Application::streams
    bool isMostlyStreams = false;

    /// O(log n). Null for a stage that did not run.
    const StageAnalysis* findStage(StageKey key) const;
};

/// Whether the executors stay while no job runs: a cluster without dynamic allocation.
bool holdsIdleExecutors(const Analysis& analysis);

/// The cores held on average, where dynamic allocation kept them well under their peak.
std::optional<std::int64_t> meanOfVaryingCores(const Analysis& analysis);

} // namespace skewscope
