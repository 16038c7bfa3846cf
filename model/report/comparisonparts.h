#pragma once

#include "model/compare/comparison.h"
#include "model/report/document.h"

// The figures, tables and names of a comparison that its report and the window share.
namespace skewscope {

doc::KeyFigures keyChanges(const Comparison& comparison);
/// For a pair that has both its stages.
doc::KeyFigures keyChanges(const Comparison& comparison, const StagePair& pair);
/// The few that changed most, with the repeats of a stage in one row.
doc::Table stageChanges(const Comparison& comparison);
/// The rows of the time account that grew or shrank most. The last row has all the others.
doc::Table timeChanges(const Comparison& comparison);
doc::Table totalChanges(const Comparison& comparison);
doc::Table settingChanges(const Comparison& comparison);
/// The name and start of each run, on one line.
QString runsDescription(const Comparison& comparison);

struct FindingChange {
    doc::Text status; ///< "resolved"
    QString headline;
    std::int64_t recoverableMs = unknown;
    const StageProfile* stage = nullptr; ///< of either run; null outside any stage
    bool isUpperBound = false;

    /// A dash where the finding wins nothing, or what it wins is unknown.
    QString winText() const;
};
/// New ones first, and of each kind only the first few.
std::vector<FindingChange> findingChanges(const Comparison& comparison);

/// The pairs worth a picture, best first: those with a finding that came or went, else the longest.
std::vector<const StagePair*> notablePairs(const Comparison& comparison);
/// The longer of the two durations, for timelines that share a scale.
std::int64_t sharedDurationMs(const Comparison& comparison, const StagePair& pair);
/// "Join on country (now: Scan orders)"
QString pairTitle(const StagePair& pair);
/// "4 → 6", or "4 → –" for a stage that is gone.
QString pairIds(const StagePair& pair);

} // namespace skewscope
