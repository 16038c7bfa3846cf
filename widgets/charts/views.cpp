#include "widgets/charts/views.h"

#include "widgets/charts/histogramview.h"
#include "widgets/charts/overviewview.h"
#include "widgets/charts/scatterview.h"
#include "widgets/charts/summaryview.h"
#include "widgets/charts/timelineview.h"

namespace skewscope {

std::unique_ptr<View> makeView(ViewKind kind, ViewState& state)
{
    switch (kind) {
    case ViewKind::Overview:
        return std::make_unique<OverviewView>(state);
    case ViewKind::Timeline:
        return std::make_unique<TimelineView>(state);
    case ViewKind::Duration:
        return std::make_unique<HistogramView>(state, Metric::WallTime);
    case ViewKind::ShuffleRead:
        return std::make_unique<HistogramView>(state, std::nullopt);
    case ViewKind::Scatter:
        return std::make_unique<ScatterView>(state);
    case ViewKind::Summary:
        break;
    }
    return std::make_unique<SummaryView>(state);
}

std::vector<KeyHelp> chartKeys()
{
    return {
        {"W, S or wheel", "Zoom in and out at the pointer"},
        {"A, D or right drag", "Pan"},
        {"F", "Fit the selection, or everything"},
        {"Home", "Show everything"},
        {"+, − or wheel over the executors", "Taller and flatter lanes"},
        {"↑, ↓", "Scroll the lanes"},
        {"←, →", "Select the previous or next task, bar or stage"},
        {"N, P", "Select the next or previous straggler"},
        {"C", "Colour by status, phase or metric"},
        {"Drag", "Select tasks; in the overview, filter stages by time"},
        {"Double click", "Fit a task or stage"},
        {"Esc", "Clear the selection"},
        {"Ctrl+C", "Copy the view as text"},
    };
}

} // namespace skewscope
