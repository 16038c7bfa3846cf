#pragma once

#include "model/report/document.h"

// Lays out the diagnosis, in its own words, for the window and for every report.
namespace skewscope {

/// The questions with their evidence, the fixes, how far it went, and the notes.
void addExplanation(doc::Document& document, const Explanation& explanation);

/// Lists the first few of the findings that are wanted, and counts the rest. Adds nothing where there are none.
void addFindingList(doc::Document& document, const QString& label, const Profile& profile, std::size_t mostListed,
                    const std::function<bool(const Finding&)>& isWanted);

/// Spark's summary metrics, the most telling few.
doc::Table percentileTable(const Profile& profile, const StageProfile& stage);
/// Few enough rows and columns to paste into a chat.
doc::Table briefPercentileTable(const StageProfile& stage);

} // namespace skewscope
