#pragma once

#include "model/analysis/repeats/pass.h"
#include "model/diagnosis/rule.h"

// What the rules about work that need not be done share.
namespace skewscope {

/// Places a finding in a stage, and spreads it over the others that the change touches. It claims those that the
/// change shortens by half or more.
Finding spreadFinding(const Analysis& analysis, const StageAnalysis& stage, Finding finding, Change change);
/// Takes task time off a stage, evenly from its tasks. A negative time adds to them.
void removeTaskMs(Change& change, const Analysis& analysis, const StageAnalysis& stage, double ms);

/// What it usually costs a task to open or to create one file.
struct FileCost {
    double localMs = 0;
    double remoteMs = 0;
};
/// The task time that a stage spent on files and tasks as such, and not on their rows. `path` tells the file system.
double fileHandlingMs(const Analysis& analysis, const StageAnalysis& stage, std::int64_t fileCount,
                      std::string_view path, FileCost cost);
/// What the rows that a stage reads and writes would take in a few large files.
double rowHandlingMs(const Stage& stage);

inline constexpr std::int64_t fewestSmallFiles = 100;
inline constexpr std::int64_t smallFileBytes = mebibyte;
inline constexpr std::int64_t goodFileBytes = 128 * mebibyte;

/// The one whole path in a scan's location. Empty where it has several, or Spark cut it short.
QString onlyPathOf(std::string_view location);
/// The table of a plan's scan, else the folder that the stage's first RDD reads. May be empty.
QString inputNameOf(const Application& application, const StageAnalysis& stage, int scan);
/// " at revenue.py:58", or nothing.
QString atPlaceOf(const Application& application, const Stage& stage);

/// Adds a function that persists a DataFrame or an RDD at a storage level.
Fix withPersist(Fix fix, const QString& table, bool isRdd, const QString& level);

} // namespace skewscope
