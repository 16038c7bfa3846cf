#pragma once

#include "model/analysis/tasksummary.h"

#include <QString>

#include <vector>

// A stage's percentiles as a table of text, the same in the window and in reports.
namespace skewscope {

struct Profile;
struct StageProfile;

/// A label, six percentiles, two ratios and their reading.
inline constexpr std::size_t summaryColumnCount = 10;
inline constexpr std::size_t summaryMaxColumn = 6;
inline constexpr std::size_t summaryReadingColumn = 9;
using SummaryCells = std::array<QString, summaryColumnCount>;

inline constexpr auto summaryReadingRule =
    "Max ÷ median up to 3 (1.5 in a stage with a straggler) reads as healthy, up to 10 as uneven, beyond that as skew "
    "and over 50 "
    "as severe; max ÷ 75% over 10 is skew too, and over 100 severe. A high ratio on short "
    "tasks can cost no time: the diagnosis goes by the time to win.";

struct SummaryLine {
    enum class Emphasis : std::uint8_t { None, Uneven, Skewed };

    Metric metric = Metric::RunTime;
    SummaryCells cells;
    bool isEmpty = false;               ///< zero or unknown throughout
    Emphasis emphasis = Emphasis::None; ///< only where the maximum stands out and matters
};

SummaryCells summaryHeader(const TaskSummary& summary);
/// One for each metric, the most telling first.
std::vector<SummaryLine> summaryLines(const Profile& profile, const StageProfile& stage);
/// In the order of their columns.
std::array<std::int64_t, 6> summaryValues(const Percentiles& values);
/// Whether the figures leave out a straggler, because that one has not succeeded.
bool summaryMissesStraggler(const StageProfile& stage);

} // namespace skewscope
