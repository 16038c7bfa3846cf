#pragma once

#include "model/diagnosis/explanation.h"
#include "model/plan/queryoperators.h"

#include <map>

namespace skewscope {

/// A query's operators with what the analysis and the diagnosis say of them: what the query page shows. Building it
/// takes O(stages of the application + n log n in the plan's size).
class QueryPlan {
public:
    QueryPlan(std::shared_ptr<const Profile> profile, const Query& query);

    const Profile& profile() const { return *m_profile; }
    const Query& query() const { return m_query; }
    const QueryOperators& operators() const { return m_operators; }
    /// Those that ran, sorted by key.
    const std::vector<const StageProfile*>& stages() const { return m_stages; }

    /// The time of all the query's tasks.
    std::int64_t taskMs() const { return m_taskMs; }
    std::int64_t taskMs(StageKey stage) const;
    /// Of the query's task time, from 0 to 1.
    double shareOf(std::int64_t taskMs) const;
    double shareOf(const std::vector<StageKey>& stages) const;
    /// Whether one stage's few tasks held the query for far longer than its task time shows. Stages are then shaded by
    /// their share of the time in which the query's tasks ran.
    bool isShadedByWallTime() const { return m_isShadedByWallTime; }
    double shadeOf(const std::vector<StageKey>& stages) const;
    /// By the operator's own timers. 0 where those also cover its input, or run on the driver.
    double ownShare(int node) const;

    /// Spark prints a reused exchange, subquery or cache at each use. This is the one copy of a node that is drawn.
    int original(int node) const;
    bool isCopy(int node) const { return original(node) != node; }
    /// Whether it does work of its own, and is no copy.
    bool isListed(int node) const;
    int listedCount() const { return m_listedCount; }
    /// The listed operators and the groups of generated code that Spark timed, from the tables down.
    std::vector<int> timedOrListed() const;
    /// The costliest of the stages that ran a node.
    std::optional<StageKey> stageOf(int node) const;

    struct Mark {
        Tag tag;
        bool isAboutStage = false; ///< the finding names no operator, so its stage's main one stands in
    };
    /// The operators that must stay in sight, because of a finding.
    const std::map<int, Mark>& marks() const { return m_marks; }
    /// That of a finding about this very operator, or null.
    const Tag* tagOf(int node) const;
    /// That of the first finding, else the main operator of the costliest stage. Unknown where there is neither.
    int focus() const { return m_focus; }

    /// Where most of the query's time went, if the plan does not show that: to a query that it started, or to stages
    /// that run RDD code.
    struct Elsewhere {
        QString sentence;
        std::int64_t queryId = unknown;
        std::optional<StageKey> stage;
    };
    const std::optional<Elsewhere>& elsewhere() const { return m_elsewhere; }

    /// The rows that a node put out for each row of its largest input. Nothing where either is unknown, or where
    /// it may not have read all of that input.
    std::optional<double> rowFactor(int node) const;
    /// operatorTitle(), but a group of generated code is named by what it holds.
    QString title(int node) const;
    /// How its time was measured, or that it was not: a sentence.
    QString timingNote(int node) const;
    /// Its metrics and arguments, for a font of fixed width.
    QString details(int node) const;
    /// The whole plan, much as Spark prints it.
    QString text() const;
    /// The listed operators whose title, name or arguments hold the words, from the tables down.
    std::vector<int> search(const QString& words) const;

private:
    std::int64_t wallMs(StageKey stage) const;
    /// Whether a limit, or a stage that has not succeeded, may have stopped it short of what another stage wrote.
    bool leftRowsUnread(int node) const;
    void chooseOriginals();
    void markFindings();
    std::optional<Elsewhere> findElsewhere() const;
    int mainOperatorOf(const StageProfile& stage) const;

    std::shared_ptr<const Profile> m_profile;
    const Query& m_query;
    QueryOperators m_operators;
    std::vector<const StageProfile*> m_stages;
    std::int64_t m_taskMs = 0;
    std::int64_t m_wallMs = 0;
    bool m_isShadedByWallTime = false;
    std::vector<int> m_originals; ///< by the first node of each set of copies
    int m_listedCount = 0;
    std::map<int, Mark> m_marks;
    int m_focus = unknown;
    std::optional<Elsewhere> m_elsewhere;
};

/// Whether the node is a subquery, whose result is a value and not an input's rows.
bool isSubquery(const PlanReader& reader, int node);

} // namespace skewscope
