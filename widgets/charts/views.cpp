#include "widgets/charts/views.h"

namespace skewscope {
namespace {

class BlankView : public View {
public:
    using View::View;
    QString title() const override { return {}; }
    void paint(QPainter&, const Canvas&) override { }
};

} // namespace

std::unique_ptr<View> makeView(ViewKind, ViewState& state)
{
    return std::make_unique<BlankView>(state);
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
