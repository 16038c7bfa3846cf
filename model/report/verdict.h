#pragma once

#include "model/compare/comparison.h"
#include "model/report/document.h"

// A comparison in words. Findings keep those of the diagnosis.
namespace skewscope {

struct Explanation;

/// One sentence: whether the later run is better or worse, and why.
doc::Text verdictOf(const Comparison& comparison);

/// The spike as a finding of the later run, with no evidence of its own.
Finding findingOf(const TaskSpike& spike);
/// With the fix for a long IN list, where the later run has one.
Explanation explainSpike(const Comparison& comparison, const TaskSpike& spike);

/// "now: Scan orders", "now part of stage 4", "new"; empty for stages that are the same.
QString matchWords(const StagePair& pair);

/// "−45%", "+12%", "3.1×", "same", "new" or "gone"; empty where either figure is unknown. Less is taken to be better.
doc::Text growthText(std::int64_t before, std::int64_t after);
/// The same, but muted where it is less than a second.
doc::Text changeOfTime(std::int64_t beforeMs, std::int64_t afterMs);

struct SettingTexts {
    QString key;
    std::optional<QString> before; ///< nothing where it was not set
    std::optional<QString> after;
};
SettingTexts textsOf(const Comparison& comparison, const SettingChange& change);

} // namespace skewscope
