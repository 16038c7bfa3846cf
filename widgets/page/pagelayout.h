#pragma once

#include "widgets/charts/view.h"

#include <QMargins>

// The proportions that a page starts with on screen and has in a picture.
namespace skewscope::page {

inline constexpr int margin = 16;
inline constexpr int gap = 10;
/// Between a view and its focus ring. It comes out of the margins and gaps.
inline constexpr QMargins focusRingRoom(6, 2, 6, 2);
inline constexpr int lowOverviewHeight = 88;
inline constexpr int fullOverviewHeight = 164; ///< with jobs and executors
inline constexpr QMargins overviewMargins(12, 0, 12, 0);

/// Whether the list of fixes stands above the diagnosis.
bool hasFixList(const ViewState& state);

/// The place of the row that the state's page begins with, among the viewRows() of that page.
int firstRow(const ViewState& state);
/// How the rows of the state's page share this height, in their order. The view is that of firstRow().
QList<int> rowHeights(const View& first, int height);

constexpr int overviewHeight(int pageHeight)
{
    return pageHeight < 960 ? lowOverviewHeight : fullOverviewHeight;
}

constexpr int stagesWidth(int pageWidth)
{
    return std::clamp(pageWidth * 18 / 100, 210, 320);
}

constexpr int diagnosisWidth(int pageWidth)
{
    return std::clamp(pageWidth * 28 / 100, 300, 480);
}

} // namespace skewscope::page
