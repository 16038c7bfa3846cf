#pragma once

#include "model/import/eventlog/sampleselector.h"

#include <map>
#include <memory_resource>
#include <set>

namespace skewscope {

/// Builds jobs, stages and tasks from the scheduler's events, and counts them as Spark's own listener does.
class StageListener {
public:
    explicit StageListener(ApplicationBuilder& builder)
        : m_builder(builder)
    {
    }

    void apply(const event::Task& task);
    void apply(const event::JobStart& start);
    void apply(const event::JobEnd& end);
    void apply(event::StageSubmitted& submitted);
    void apply(event::StageCompleted& completed);

    /// Makes the stages that are still open fit to be published.
    void settle();
    /// Drops what it holds on the stages that the builder has forgotten.
    void forgetOldStages();
    bool isAnyJobRunning() const { return !m_runningJobs.empty(); }
    /// Completed stages with fewer task ends than tasks.
    std::vector<StageKey> stagesLackingEnds() const;
    /// Stages that read as skipped, although their tasks must have run.
    std::vector<StageKey> stagesLackingAllEvents() const;

private:
    /// A stage from its submission until it has finished and its last task has ended.
    struct OpenStage {
        int activeTasks = 0;
        bool changed = false;
        MetricValues totals;
        StageSamples samples;

        void writeTo(Stage& stage) const;
    };
    struct Owners {
        int jobId = unknown;
        int runningJobs = 0;
    };

    OpenStage* open(Stage& stage);
    void activate(Stage& stage);
    void describe(Stage& stage, event::StageInfo& info);
    void end(Stage& stage, OpenStage& open, const event::Task& task);
    void explainSkippedIds(std::int64_t count);
    void closeIfDone(Stage& stage, OpenStage& open);

    ApplicationBuilder& m_builder;
    std::pmr::unsynchronized_pool_resource m_nodePool;
    std::pmr::map<StageKey, OpenStage> m_open{&m_nodePool};
    std::pmr::map<int, Owners> m_owners{&m_nodePool};
    std::pmr::map<int, std::pmr::vector<StageKey>> m_pendingOfJob{&m_nodePool};
    std::set<StageKey> m_shortOfEnds;
    std::pmr::set<int> m_runningJobs{&m_nodePool};
    std::int64_t m_nextTaskId = 0;
    int m_idJumps = 0;
    StageKey m_lastSkippedResult; ///< the last stage of a job that succeeded
    std::set<StageKey> m_mayLackAllEvents;
    TimeMs m_lastSubmittedMs = unknown;
};

} // namespace skewscope
