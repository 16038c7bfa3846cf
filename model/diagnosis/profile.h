#pragma once

#include "model/analysis/account.h"
#include "model/analysis/analysis.h"
#include "model/diagnosis/finding.h"

namespace skewscope {

/// The end of a stage, in which most cores had nothing to do while its stragglers ran.
struct IdleTail {
    TimeSpan span;
    int idleCores = unknown; ///< both unknown where the source does not tell the executors' cores
    int totalCores = unknown;
};

/// What the rules found in one stage attempt.
struct StageDiagnosis {
    std::vector<Row> stragglers; ///< sorted
    std::optional<IdleTail> idleTail;
    std::vector<Finding> candidates; ///< not yet ranked or merged; Profile::findingsOf() has the outcome
};

/// The members are those of StageDiagnosis, in forms that take little room in the many stages where they are empty.
struct StageProfile : StageAnalysis {
    SharedVector<Row> stragglers;
    std::shared_ptr<const IdleTail> idleTail;
    SharedVector<Finding> candidates;

    bool isStraggler(Row row) const { return std::ranges::binary_search(stragglers, row); }
    /// The summary counts only successes, and the task that held the stage may have failed or still run. This counts
    /// both.
    std::int64_t slowestTaskMs(TimeMs nowMs) const;
};

struct LargeRow {
    AccountRow row;
    std::int64_t twiceCoresMs = unknown; ///< what twice the cores would win in its stages
};

/// An application with its analysis and diagnosis: what every view and report shows. Immutable.
struct Profile {
    std::shared_ptr<const Application> application;
    std::shared_ptr<const Analysis> analysis;
    std::vector<std::shared_ptr<const StageProfile>> stages; ///< those that ran, sorted by key
    std::vector<Finding> findings;      ///< the one to act on first comes first; repeats are merged
    std::vector<Finding> stageFindings; ///< each stage's own, sorted by stage and then like findings
    /// The further stages that findings concern, each with the finding's position. Sorted.
    std::vector<std::pair<StageKey, std::size_t>> alsoConcerned;
    AccountGrouping grouping{};      ///< the one that suits the run
    TimeAccount account;             ///< by that grouping
    std::vector<LargeRow> largeRows; ///< the largest row of the account, and the others that take a tenth of the run
    /// By the time in which its tasks ran, since a stage can queue for long behind others. Null where none ran.
    const StageProfile* longestStage = nullptr;

    /// The finding that the headline is about, which is the first. Null where the largest row of the account leads.
    const Finding* leadFinding() const;
    /// The page that shows the evidence for the headline: Run, or the lead finding's Query or Stage.
    Level firstPage() const;

    const StageProfile* findStage(StageKey key) const;
    /// The lead finding's stage, else that of the first warning, else the longest; null where none ran.
    const StageProfile* defaultStage() const;

    /// O(log n). A repeat has the severity of its group, and its own win.
    std::span<const Finding> findingsOf(StageKey key) const;
    /// The largest win among the stage's findings: 0 without any, unknown where none can be measured.
    std::int64_t recoverableMs(StageKey key) const;
};

/// Uses all cores. Work on stages that have not changed is taken over from the previous profile.
std::shared_ptr<const Profile> makeProfile(std::shared_ptr<const Application> application,
                                           const Profile* previous = nullptr);

} // namespace skewscope
