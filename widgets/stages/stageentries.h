#pragma once

#include "model/core/types.h"

#include <QString>

#include <optional>
#include <vector>

namespace skewscope {

struct Profile;
struct StageProfile;

enum class StageOrder : std::uint8_t { TimeToWin, Duration, Tasks, DataRead, Spill, Number };

/// Which stages a list shows, and in what order.
struct StageFilter {
    QString text; ///< words that must all occur in what names the stage, its job or its causes
    std::optional<std::int64_t> queryId;
    std::optional<TextId> jobGroup;
    std::optional<TimeSpan> timeRange;
    StageOrder order = StageOrder::TimeToWin;
    bool foldsRepeats = true;

    bool narrows() const { return !text.trimmed().isEmpty() || queryId || jobGroup || timeRange; }
};

struct StageEntry {
    const StageProfile* stage = nullptr;
    std::int64_t value = unknown; ///< what the list is ordered by; a time to win includes that of folded repeats
    int repeatCount = 1;          ///< how many stages it stands for
    bool hasTags = false;
};

/// O(stages log stages). The entries point into the profile. Repeats of a finding fold into its worst stage only in
/// the whole list by time to win, where nothing else would tell them apart.
std::vector<StageEntry> listStages(const Profile& profile, const StageFilter& filter);

} // namespace skewscope
