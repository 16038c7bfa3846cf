#pragma once

#include "widgets/charts/computed.h"
#include "widgets/charts/overview/corechart.h"
#include "widgets/charts/overview/spantrack.h"
#include "widgets/charts/timeview.h"

namespace skewscope {

/// The whole application over time: stages and busy cores and, given the height, jobs and executors.
class OverviewView : public TimeView {
public:
    using TimeView::TimeView;

    QString title() const override { return "Application overview"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
    ViewState::Aspects aspects() const override
    {
        return ViewState::OverviewAspect | ViewState::TimeRangeAspect | ViewState::AccountAspect;
    }
    QString text() const override;

    Hint hintAt(QPointF position) const override;
    void click(QPointF position) override;
    void doubleClick(QPointF position) override;
    QRectF drag(const Drag& drag) override;
    bool key(int key, std::optional<QPointF> pointer) override;
    void fillMenu(QMenu& menu, QPointF position) override;

    /// What it needs beyond the usual height to name the long stages that ran side by side.
    int extraHeight();

    /// Where a stage is drawn; empty while it is out of sight.
    QRectF rectOf(StageKey key) const;

private:
    struct Track {
        SpanTrack spans;
        QRectF area; ///< empty where it is not shown
    };

    std::optional<TimeSpan> zoom() const override { return state().overviewZoom(); }
    void setZoom(std::optional<TimeSpan> span) override { state().setOverviewZoom(span); }
    std::optional<TimeSpan> selectedSpan() const override;

    void clearMarks();
    void updateTracks();
    void layOut(const QRectF& area, bool isTall);
    void drawTracks(QPainter& painter, const Canvas& canvas);
    std::vector<LegendItem> legend(const Theme& theme) const;
    void drawMarks(QPainter& painter, const Theme& theme) const;

    TimeScale scaleOf(const QRectF& area) const { return {scale().span, area}; }
    const SpanTrack::Item* itemAt(const Track& track, QPointF position) const;
    const SpanTrack::Item* findStage(std::optional<StageKey> key) const;

    std::shared_ptr<const Profile> m_profile;
    Track m_jobs;
    Track m_stages;
    Track m_executors;
    Computed<CoreChart> m_cores;
    QRectF m_coresArea;
};

} // namespace skewscope
