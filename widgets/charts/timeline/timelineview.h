#pragma once

#include "widgets/charts/timeline/laneindex.h"
#include "widgets/charts/timeline/laneraster.h"
#include "widgets/charts/timeview.h"

#include <QTimer>

namespace skewscope {

/// Every task of the current stage over time, in lanes by executor.
class TimelineView : public TimeView {
public:
    explicit TimelineView(ViewState& state);

    QString title() const override { return "Task timeline"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
    ViewState::Aspects aspects() const override
    {
        return ViewState::SelectionAspect | ViewState::TimelineAspect | ViewState::NotesAspect;
    }
    int pictureHeight(int width, int limit) const override;
    QString text() const override;

    Hint hintAt(QPointF position) const override;
    void click(QPointF position) override;
    void doubleClick(QPointF position) override;
    QRectF drag(const Drag& drag) override;
    bool wheel(QPointF position, QPointF notches, Qt::KeyboardModifiers modifiers) override;
    bool key(int key, std::optional<QPointF> pointer) override;
    std::optional<QPointF> selectedPoint() const override;
    void fillMenu(QMenu& menu, QPointF position) override;
    void fillDropDown(QMenu& menu, QPointF position) override;

    /// Where a task is drawn; empty while it is out of sight.
    QRectF rectOf(Row row) const;

private:
    std::optional<TimeSpan> zoom() const override { return state().timelineZoom(); }
    void setZoom(std::optional<TimeSpan> span) override { state().setTimelineZoom(span); }
    std::optional<TimeSpan> selectedSpan() const override;

    void updateIndex();
    /// Gives the top of what follows.
    double drawHeader(QPainter& painter, const Canvas& canvas);
    LaneLayout layout() const { return {*m_index, scale(), state().lanes()}; }
    QRectF scrollThumb() const;

    std::optional<Row> firstSelected() const;
    std::optional<TaskHit> taskAt(QPointF position) const;
    const LaneIndex::Group* executorAt(QPointF position) const;
    Hint executorHint(const LaneIndex::Group& group) const;

    void zoomLanes(double y, double factor);
    void scrollLanes(double pixels);
    void pick(Row row);
    void pickNeighbour(int direction);
    void pickStraggler(int direction);

    std::shared_ptr<const StageProfile> m_stage;
    TimeMs m_indexedAtMs = 0;
    std::optional<LaneIndex> m_index;
    std::optional<LaneBrush> m_brush;
    std::optional<TaskShades> m_shades;
    LaneRaster m_raster;
    QTimer m_nextFrame;
    std::vector<DrawnBar> m_prominent;
    QRectF m_colourControl;
    QRectF m_legend;
};

} // namespace skewscope
