#include "widgets/page/pagelayout.h"

#include "model/diagnosis/fixlist.h"
#include "widgets/page/views.h"

namespace skewscope::page {

bool hasFixList(const ViewState& state)
{
    return state.page() == Page::Run && state.profile() && !listedFindings(*state.profile()).empty();
}

int firstRow(const ViewState& state)
{
    int place = 0;
    for (const ViewRow& row : viewRows()) {
        if (row.page == state.page() && row.isShown(state))
            break;
        place += row.page == state.page() ? 1 : 0;
    }
    return place;
}

QList<int> rowHeights(const View& first, int height)
{
    const ViewState& state = first.state();
    QList<int> heights;
    int totalWeight = 0;
    int hiddenWeight = 0;
    for (const ViewRow& row : viewRows()) {
        if (row.page != state.page())
            continue;
        heights += row.weight;
        totalWeight += row.weight;
        hiddenWeight += row.isShown(state) ? 0 : row.weight;
    }
    // The last row takes the room that another does not need: that of the histograms, or of a short account.
    if (state.page() == Page::Stage)
        heights.back() += std::exchange(hiddenWeight, 0);
    for (int& weight : heights)
        weight = weight * height / (totalWeight - hiddenWeight);
    if (state.page() == Page::Run) {
        const int needed = std::max(first.pictureHeight(0, height) + 3 * gap, height / 3);
        int& top = heights[firstRow(state)];
        heights.back() += std::max(0, top - needed);
        top = std::min(top, needed);
    }
    return heights;
}

} // namespace skewscope::page
