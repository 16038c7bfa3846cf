#pragma once

#include "model/compare/workload.h"

#include <QString>

// What reports, captions and comparisons say of a run as a whole.
namespace skewscope {

struct Application;
struct Finding;
struct Stage;

/// Whether it read a shuffle or an input, so that a chart of that has something to show.
bool readsData(const Stage& stage);

const char* outcomeName(Outcome outcome); ///< "finished"

/// Its name, else its id, as one short line; never empty.
QString applicationName(const Application& application);
/// "started 2027-01-02 02:39:25 UTC · Spark 3.5.5 · app-0042"
QString applicationOrigin(const Application& application);
/// "4 · Left join on user_id"
QString stageTitle(const StageProfile& stage);
/// "hot key in stage 4"
QString findingName(const Finding& finding);

/// What the fixes of all warnings would win together, and failed jobs in full. Unknown where no win is known.
std::int64_t timeLostMs(const Profile& profile);

} // namespace skewscope
