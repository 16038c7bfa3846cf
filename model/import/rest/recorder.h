#pragma once

#include "model/import/rest/replies.h"

#include <map>
#include <set>

namespace skewscope::rest {

/// Turns replies, in any order and any number of times, into the Application that the same run's log would give.
class Recorder {
public:
    void putAttempt(const AttemptReply& attempt);
    void putEnvironment(const EnvironmentReply& environment);
    void putExecutor(const ExecutorReply& reply);
    void putJob(const JobReply& reply);
    void putStage(const StageReply& reply);
    void putTasks(StageKey key, std::span<const TaskReply> tasks);
    /// With its plan, where the reply has one.
    void putQuery(const QueryReply& reply);
    void putThreadDump(StageKey stage, const ThreadReply& reply, TimeMs timeMs);

    /// For what the server dropped before its end was seen.
    void abandonTask(StageKey key, std::int64_t taskId);
    void abandonStage(StageKey key);
    /// Once all rows that the server has are in: adds up the totals that it does not tell. Gives the number of
    /// successful tasks that have no row.
    int concludeTasks(StageKey key);

    const Stage* findStage(StageKey key) const { return m_builder.findStage(key); }
    bool hasJob(int id) const { return m_builder.hasJob(id); }
    int firstJobId() const { return m_firstJobId; }
    std::int64_t queryOf(int stageId) const;
    bool hasJobFor(int stageId) const { return m_jobsOfStage.contains(stageId); }
    void observeTime(TimeMs timeMs) { m_builder.observeTime(timeMs); }
    /// As ApplicationBuilder's.
    bool forgetOldBatches();
    bool isForgotten(TimeMs endMs) const { return m_builder.isForgotten(endMs); }
    bool hasQuery(std::int64_t id) const { return m_builder.hasQuery(id); }
    std::shared_ptr<const Application> publish(const QStringList& warnings);

private:
    std::vector<const Stage*> attemptsOf(int stageId) const;
    void touchStagesOf(const Job& job);
    void linkToJob(StageKey key);

    ApplicationBuilder m_builder;
    std::map<int, std::set<int>> m_jobsOfStage;
    std::map<int, std::int64_t> m_queryOfJob;
    std::map<int, std::pair<std::int64_t, std::int64_t>> m_latestBatchOfStream; ///< its id, and its first query's
    int m_firstJobId = unknown;
    std::set<StageKey> m_stageKeys;
    std::set<StageKey> m_unlinked;
    PerMetric<bool> m_serverTellsTotal;
};

/// Recovers a task's end reason from its error message, which is Spark's TaskFailedReason.toErrorString.
TaskFailure failureOf(const TaskReply& task, Row row, ApplicationBuilder& builder);

/// Gives the query the plan that its log would hold, as far as the reply tells, and ties the query's stages to their
/// operators. The API has no accumulator ids, so they are made up, and its totals are rounded to about three digits.
void rebuildPlan(const QueryReply& reply, const std::vector<StageKey>& stages, ApplicationBuilder& builder);

} // namespace skewscope::rest
