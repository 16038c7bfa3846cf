#pragma once

#include "widgets/charts/lanelayout.h"
#include "widgets/charts/taskshades.h"

namespace skewscope {

struct Application;
class BarPainter;

/// A task that was drawn larger than its lane, so as to be seen.
struct EnlargedBar {
    QRectF rect;
    Row row = 0;
};

/// Paints one frame of the timeline's plot and of the executors' names to its left.
class TimelinePainter {
public:
    /// The strip below the lanes that holds the idle tail's label.
    static constexpr double footerHeight = 18;

    TimelinePainter(QPainter& painter, const Canvas& canvas, const ViewState& state, const LaneLayout& layout,
                    const TaskShades& shades);

    /// What lies behind the grid.
    void drawIdleTail();
    void drawExecutors();
    /// Explains the blank before the first task, where it is wide enough for words.
    void drawWait();
    /// Gives the prominent bars, the foremost first.
    std::vector<EnlargedBar> drawTasks();
    void drawAnnotations(const std::vector<EnlargedBar>& prominent, const QString& nowLabel);

private:
    void drawExecutorName(const LaneIndex::Group& group, bool hasStraggler, LabelSpace& space);
    std::vector<EnlargedBar> longestInSight(const std::vector<Row>& rows) const;
    QRectF enlargedRect(Row row) const;
    void addBar(BarPainter& bars, const QRectF& rect, Row row, bool isPaler = false) const;
    void addPhases(BarPainter& bars, const QRectF& rect, Row row, bool isFaded) const;
    void drawSelectionRings(const std::vector<EnlargedBar>& bars);
    bool drawCaptionInside(const EnlargedBar& bar, LabelSpace& space);
    void drawCaptionBeside(const EnlargedBar& bar, LabelSpace& space);
    void drawNote(const Note& note, LabelSpace& space);
    void drawNow(const QString& label, LabelSpace& space);
    bool isStraggler(Row row) const;

    QPainter& m_painter;
    const Canvas& m_canvas;
    const Theme& m_theme;
    const ViewState& m_state;
    const Application& m_application;
    const StageProfile& m_stage;
    const LaneLayout& m_layout;
    const TaskShades& m_shades;
    std::vector<Shade> m_palette;
};

} // namespace skewscope
