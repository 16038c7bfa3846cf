#pragma once

#include "model/report/document.h"

// The parts of a report that set out the diagnosis, in its own words.
namespace skewscope {

struct Explanation;

/// The questions with their evidence, how far it went, the fixes and the advice.
void addExplanation(doc::Document& document, const Explanation& explanation);

/// The recommended fix alone, if there is one.
void addFirstRemedy(doc::Document& document, const Explanation& explanation);

/// Spark's summary metrics, the most telling few.
doc::Table percentileTable(const Profile& profile, const StageProfile& stage);

} // namespace skewscope
