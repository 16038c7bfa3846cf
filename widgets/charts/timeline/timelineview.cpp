#include "widgets/charts/timeline/timelineview.h"

#include "model/analysis/slots.h"
#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "model/text/words.h"
#include "widgets/charts/binnedmetric.h"
#include "widgets/charts/menus.h"
#include "widgets/charts/timeline/timelineframe.h"
#include "widgets/charts/tooltip.h"
#include "widgets/taskfacts.h"

#include <QMenu>

namespace skewscope {
namespace {

constexpr double timelineAxisHeight = 17;
constexpr double scrollBarWidth = 7;
constexpr double lanesZoomPerStep = 1.5;
/// A drag that stays flatter than this takes the tasks of all lanes.
constexpr double flatDragHeight = 10;

QString colouringName(Colouring colouring)
{
    if (colouring.by == Colouring::By::Metric)
        return chartLabel(colouring.metric);
    return colouring.by == Colouring::By::Status ? "status" : "phase";
}

QString colouringToolTip(Colouring colouring)
{
    ToolTip tip("Colour by " + colouringName(colouring));
    if (colouring.by == Colouring::By::Metric)
        return tip.note(metricInfo(colouring.metric).meaning).html();
    if (colouring.by == Colouring::By::Phase) {
        for (const Phase phase : allPhases)
            tip.note(withCapital(phaseLabel(phase)) + ": " + phaseMeaning(phase));
        return tip.html();
    }
    return tip.note("A straggler ran far longer than a typical task.")
        .note("A task that spilled wrote to disk what did not fit in memory.")
        .note("A speculative task is a second copy, which Spark races against a slow one. It kills the loser.")
        .html();
}

Colouring nextColouring(Colouring colouring, const StageProfile& stage)
{
    if (colouring.by == Colouring::By::Status)
        return {Colouring::By::Phase};
    return colouring.by == Colouring::By::Phase ? Colouring{Colouring::By::Metric, sizeMetricOf(stage)} : Colouring{};
}

void addColouringChoices(QMenu& menu, ViewState& state)
{
    using By = Colouring::By;
    const Colouring current = state.colouring();
    addChoice(menu, "Status", current.by == By::Status, [&state] { state.setColouring({By::Status}); });
    addChoice(menu, "Phase", current.by == By::Phase, [&state] { state.setColouring({By::Phase}); });
    menu.addSeparator();
    addMetricChoices(menu, *state.stage(), current.by == By::Metric ? std::optional(current.metric) : std::nullopt,
                     [&state](Metric metric) {
                         state.setColouring({By::Metric, metric});
                     });
}

} // namespace

TimelineView::TimelineView(ViewState& state)
    : TimeView(state)
{
    m_nextFrame.setSingleShot(true);
    m_nextFrame.callOnTimeout([this] { repaint(); });
}

void TimelineView::updateIndex()
{
    const Application& application = *state().profile()->application;
    const auto stage = state().stage();
    const TimeMs nowMs = stage->stage->isRunning() ? application.nowMs : 0;
    if (!m_stage || m_stage->stage != stage->stage || m_indexedAtMs != nowMs)
        m_brush.emplace(m_index.emplace(application, *stage->stage));
    if (m_stage != stage || m_indexedAtMs != nowMs || m_shades->colouring() != state().colouring()) {
        m_shades.emplace(stage, *m_index, state().colouring(), application.nowMs);
        m_raster = {};
    }
    m_stage = stage;
    m_indexedAtMs = nowMs;
}

double TimelineView::drawHeader(QPainter& painter, const Canvas& canvas)
{
    const bool isPicture = canvas.medium == Medium::Picture;
    QString heading = title();
    if (isPicture && state().colouring().by != Colouring::By::Status)
        heading += ", coloured by " + colouringName(state().colouring());
    QRectF room = drawTitle(painter, canvas, heading);
    room.setLeft(room.right() + 14);
    m_colourControl =
        isPicture ? QRectF() : drawDropDown(painter, canvas, "Colour by: " + colouringName(state().colouring()));
    room.setRight(isPicture ? canvas.rect.right() : m_colourControl.left() - 16);

    const std::vector<LegendItem> legend = m_shades->legend(canvas.theme);
    const double width = legendWidth(legend);
    const bool fitsBeside = width <= room.width();
    m_legend = fitsBeside ? room : QRectF(canvas.rect.left(), room.bottom(), canvas.rect.width(), smallLineHeight + 2);
    m_legend.setLeft(std::max(m_legend.left(), m_legend.right() - width));
    drawLegend(painter, m_legend, legend, canvas.theme);

    const Row selected = state().selection().count();
    const Stage& stage = *m_stage->stage;
    const QString all =
        formatCounted(stage.tasks.size(), stage.numFailedTasks + stage.numKilledTasks > 0 ? "attempt" : "task");
    QString status = all + " on " + formatCounted(std::ssize(m_index->groups()), "executor");
    if (selected > 0)
        status = formatCount(selected) + " of " + all + " selected";
    else if (!isPicture && (zoom() || state().lanes() != LaneRange{}))
        status = "Zoomed in · Home shows all";
    if (textWidth(status, FontRole::Small) <= room.width() - (fitsBeside ? width + 14 : 0))
        drawText(painter, room.translated(-4, 1), status,
                 {FontRole::Small, selected > 0 ? canvas.theme.accent.text : canvas.theme.mutedText});
    return canvas.rect.top() + headerHeight + (fitsBeside ? 0 : smallLineHeight);
}

int TimelineView::pictureHeight(int /*width*/, int limit) const
{
    constexpr int laneHeight = 30;
    constexpr int executorGap = 6;
    constexpr int chromeHeight = 66;
    constexpr int leastHeight = 150;
    const Application& application = *state().profile()->application;
    const auto stage = state().stage();
    std::int64_t height = chromeHeight;
    for (const Executor& executor : application.executors) {
        // One that was only ever removed has no host, and no lane.
        if (stage && executor.host != TextId::None
            && lifetimeOf(executor).overlaps(stage->stage->span(application.nowMs)))
            height += executorGap + std::int64_t{laneHeight} * (executor.cores > 0 ? executor.cores : 2);
    }
    return static_cast<int>(std::clamp<std::int64_t>(height, leastHeight, limit));
}

void TimelineView::paint(QPainter& painter, const Canvas& canvas)
{
    clearPlot();
    m_colourControl = m_legend = {};
    if (const QString reason = reasonForNoTasks(state()); !reason.isEmpty()) {
        drawTitle(painter, canvas, title());
        drawReason(painter, canvas, reason, headerHeight);
        m_index.reset();
        m_stage.reset();
        return;
    }
    updateIndex();

    const double axisTop = drawHeader(painter, canvas);
    const double gutterWidth = executorNamesWidth(state(), canvas.rect.width());
    const double footer = m_stage->idleTail ? idleTailLabelHeight : 2;
    const QRectF area(QPointF(canvas.rect.left() + gutterWidth, axisTop + timelineAxisHeight),
                      canvas.rect.bottomRight() - QPointF(scrollBarWidth, footer));
    if (area.width() < 20 || area.height() < 8)
        return;
    TimeSpan whole = m_index->span();
    const std::int64_t headroomMs = m_stage->stage->isRunning() ? whole.durationMs() / 14 : 0;
    whole.endMs = whole.startMs + std::max(whole.durationMs() + headroomMs, state().fixedDurationMs());
    setPlot(area.toRect(), whole);

    const LaneLayout lanes = layout();
    const TimelineFrame frame{painter, canvas, state(), lanes, *m_shades, *state().profile()->application, *m_stage};
    drawIdleTail(frame);
    drawAxis(painter, canvas,
             {plot().left() - 6, axisTop - 1, canvas.rect.right() - plot().left() + 6, timelineAxisHeight},
             whole.startMs);
    if (canvas.medium == Medium::Picture)
        drawText(painter, {canvas.rect.left(), axisTop - 1, gutterWidth - 10, timelineAxisHeight}, "stage time",
                 {FontRole::Small, canvas.theme.mutedText});
    drawExecutorNames(frame);
    drawWait(frame);
    const NotableBars bars = drawTaskBars(frame, m_raster);
    if (m_raster.needsAnotherFrame())
        m_nextFrame.start(16);
    drawAnnotations(frame, bars, state().isLive() ? "now" : "last seen");
    m_prominent = bars.prominent;
    if (canvas.medium == Medium::Screen && state().lanes() != LaneRange{})
        fillRounded(painter, scrollThumb(), 2, canvas.theme.faintText);
}

QRectF TimelineView::scrollThumb() const
{
    const LaneRange range = state().lanes();
    const double height = std::max(12.0, (range.bottom - range.top) * plot().height());
    return {plot().right() + 3, std::min(plot().top() + range.top * plot().height(), plot().bottom() - height), 4,
            height};
}

QString TimelineView::text() const
{
    if (const QString reason = reasonForNoTasks(state()); !reason.isEmpty())
        return reason;
    constexpr std::size_t mostListed = 20;
    const StageProfile& stage = *state().stage();
    const TimeMs nowMs = state().profile()->application->nowMs;
    QStringList lines{"Stage " + formatStageKey(stage.stage->key) + ": "
                      + formatCounted(stage.stage->tasks.size(), "task") + " in "
                      + formatDuration(stage.stage->span(nowMs).durationMs()) + ", "
                      + formatCounted(std::ssize(stage.stragglers), "straggler")};
    for (const Row row : std::span(stage.stragglers).first(std::min(mostListed, stage.stragglers.size())))
        lines << taskCaption(stage, row, nowMs);
    return lines.join('\n');
}

QRectF TimelineView::rectOf(Row row) const
{
    const LaneIndex::Place place = m_index->find(row);
    return layout().barRect(place.lane, *place.bar);
}

std::optional<Row> TimelineView::firstSelected() const
{
    return state().selection().firstBelow(m_stage->stage->tasks.size());
}

std::optional<TaskHit> TimelineView::taskAt(QPointF position) const
{
    if (!hasPlot() || !plot().adjusted(-clickTolerance, 0, clickTolerance, 0).contains(position))
        return {};
    const LaneLayout lanes = layout();
    const double slack = lanes.laneHeight() < 4 ? clickTolerance : 0;
    for (const DrawnBar& bar : m_prominent) {
        if (bar.rect.adjusted(-slack, -slack, slack, slack).contains(position))
            return TaskHit{bar.row, bar.rect, 1};
    }

    return lanes.taskAt(position);
}

const LaneIndex::Group* TimelineView::executorAt(QPointF position) const
{
    if (!hasPlot() || position.x() >= plot().left() - clickTolerance || position.y() < plot().top()
        || position.y() > plot().bottom())
        return nullptr;
    const int lane = layout().laneAt(position.y());
    return lane < std::ssize(m_index->lanes()) ? &m_index->groups()[m_index->lanes()[lane].group] : nullptr;
}

Hint TimelineView::hintAt(QPointF position) const
{
    if (m_colourControl.contains(position))
        return {.cursor = Qt::PointingHandCursor};
    if (m_legend.contains(position))
        return {colouringToolTip(state().colouring())};
    if (const auto hit = taskAt(position)) {
        ToolTip tip = taskToolTip(*state().profile()->application, *m_stage, hit->row);
        if (state().colouring().by == Colouring::By::Phase)
            tip.note(phasesInWords(phasesOf(m_stage->stage->tasks, hit->row)));
        if (hit->taskCount > 1)
            tip.note("The longest of " + formatCounted(static_cast<std::int64_t>(hit->taskCount), "task")
                     + " here. The wheel zooms in time, and + makes the lanes taller.");
        return {tip.html(), hit->rect, Qt::PointingHandCursor};
    }
    const LaneIndex::Group* group = executorAt(position);
    return group ? executorHint(*group) : Hint{};
}

Hint TimelineView::executorHint(const LaneIndex::Group& group) const
{
    std::int64_t taskCount = 0;
    for (int lane = group.firstLane; lane < group.endLane; ++lane)
        taskCount += std::ssize(m_index->lanes()[lane].bars);
    ToolTip tip = executorToolTip(*state().profile()->application, group.executor);
    tip.row("Tasks in this stage", formatCount(taskCount));
    const LaneLayout lanes = layout();
    const QRectF name(QPointF(1, lanes.laneTop(group.firstLane)),
                      QPointF(plot().left() - 4, lanes.laneTop(group.endLane - 1) + lanes.laneHeight()));
    return {tip.html(), name.intersected({0, plot().top(), plot().left(), plot().height()}), Qt::PointingHandCursor};
}

void TimelineView::click(QPointF position)
{
    if (const auto hit = taskAt(position))
        state().select(TaskSelection({&hit->row, 1}));
    else if (const LaneIndex::Group* group = executorAt(position))
        state().select(m_brush->moveTo(group->firstLane, group->endLane, m_index->span()));
    else
        state().select({});
}

void TimelineView::doubleClick(QPointF position)
{
    if (const auto hit = taskAt(position))
        fit(m_index->spanOf(*m_index->find(hit->row).bar));
    else
        key(Qt::Key_Home, {});
}

QRectF TimelineView::drag(const Drag& drag)
{
    if (!hasPlot())
        return {};
    const LaneRange range = state().lanes();
    if (drag.origin.x() > plot().right() && range != LaneRange{}) {
        scrollLanes(-drag.step.y() / (range.bottom - range.top));
        return {};
    }
    if (drag.kind == Drag::Kind::Pan) {
        pan(drag.step.x());
        scrollLanes(drag.step.y());
        return {};
    }
    QRectF band = QRectF(drag.origin, drag.position).normalized();
    const bool takesAllLanes = band.height() < flatDragHeight || drag.origin.y() < plot().top();
    if (takesAllLanes)
        band = {band.left(), plot().top(), band.width(), plot().height()};
    if (band.right() < plot().left())
        band.setRight(plot().right());
    band = band.adjusted(0, 0, band.width() > 0 ? 0 : 1, 0).intersected(plot());
    const LaneLayout lanes = layout();
    if (!band.isEmpty())
        state().select(m_brush->moveTo(lanes.laneAt(band.top()), lanes.endLaneAt(band.bottom()),
                                       scale().spanBetween(band.left(), band.right())));
    return band;
}

void TimelineView::zoomLanes(double y, double factor)
{
    const LaneRange range = state().lanes();
    const double leastShare =
        plot().height() / (LaneLayout::tallestLane * static_cast<double>(m_index->lanes().size()));
    const double share = std::min(1.0, std::max(leastShare, (range.bottom - range.top) / factor));
    const double anchor = std::clamp((y - plot().top()) / plot().height(), 0.0, 1.0);
    const double top = std::clamp(range.top + anchor * (range.bottom - range.top - share), 0.0, 1 - share);
    state().setLanes(share > 0.99 ? LaneRange{} : LaneRange{top, top + share});
}

void TimelineView::scrollLanes(double pixels)
{
    const double share = state().lanes().bottom - state().lanes().top;
    const double top = std::clamp(state().lanes().top - pixels / plot().height() * share, 0.0, 1 - share);
    state().setLanes({top, top + share});
}

bool TimelineView::wheel(QPointF position, QPointF notches, Qt::KeyboardModifiers modifiers)
{
    if (!hasPlot() || position.x() >= plot().left())
        return TimeView::wheel(position, notches, modifiers);
    zoomLanes(position.y(), std::pow(lanesZoomPerStep, notches.y()));
    return true;
}

bool TimelineView::key(int key, std::optional<QPointF> pointer)
{
    if (!hasPlot())
        return false;
    switch (key) {
    case Qt::Key_Plus:
    case Qt::Key_Equal:
    case Qt::Key_Minus:
        zoomLanes(pointer.value_or(plot().center()).y(),
                  key == Qt::Key_Minus ? 1 / lanesZoomPerStep : lanesZoomPerStep);
        return true;
    case Qt::Key_Up:
    case Qt::Key_Down:
        scrollLanes(plot().height() * (key == Qt::Key_Up ? 0.2 : -0.2));
        return true;
    case Qt::Key_Left:
    case Qt::Key_Right:
        pickNeighbour(key == Qt::Key_Right ? 1 : -1);
        return true;
    case Qt::Key_N:
    case Qt::Key_P:
        pickStraggler(key == Qt::Key_N ? 1 : -1);
        return true;
    case Qt::Key_C:
        state().setColouring(nextColouring(state().colouring(), *m_stage));
        return true;
    case Qt::Key_F:
    case Qt::Key_Home:
        if (key == Qt::Key_Home || state().selection().count() != 1)
            state().setLanes({});
        else if (const auto row = firstSelected())
            pick(*row);
        [[fallthrough]];
    default:
        return TimeView::key(key, pointer);
    }
}

std::optional<TimeSpan> TimelineView::selectedSpan() const
{
    const TaskTable& tasks = m_stage->stage->tasks;
    std::optional<TimeSpan> span;
    state().selection().forEachIn(0, tasks.size(), [&](Row row) {
        const TimeSpan own{tasks.launchMs[row], tasks.endMs(row, state().profile()->application->nowMs)};
        span = span ? TimeSpan{std::min(span->startMs, own.startMs), std::max(span->endMs, own.endMs)} : own;
    });
    return span;
}

void TimelineView::pick(Row row)
{
    const LaneIndex::Place place = m_index->find(row);
    state().select(TaskSelection({&row, 1}));
    reveal(m_index->spanOf(*place.bar));
    const LaneLayout lanes = layout();
    if (place.lane < lanes.firstVisibleLane() || place.lane >= lanes.endVisibleLane())
        scrollLanes(plot().center().y() - lanes.laneTop(place.lane));
}

void TimelineView::pickNeighbour(int direction)
{
    const Row count = m_stage->stage->tasks.size();
    const auto current = firstSelected();
    pick(current ? (*current + count + direction) % count : 0);
}

void TimelineView::pickStraggler(int direction)
{
    const std::vector<Row>& rows = m_stage->stragglers;
    if (rows.empty())
        return;
    const auto current = firstSelected();
    auto position = rows.begin();
    if (current)
        position = direction > 0 ? std::ranges::upper_bound(rows, *current) : std::ranges::lower_bound(rows, *current);
    pick(rows[(position - rows.begin() + (direction > 0 ? 0 : rows.size() - 1)) % rows.size()]);
}

void TimelineView::fillDropDown(QMenu& menu, QPointF position)
{
    if (m_colourControl.contains(position))
        addColouringChoices(menu, state());
}

std::optional<QPointF> TimelineView::selectedPoint() const
{
    if (!hasPlot() || m_prominent.empty() || firstSelected() != m_prominent.front().row)
        return {};
    return m_prominent.front().rect.center();
}

void TimelineView::fillMenu(QMenu& menu, QPointF position)
{
    if (!hasPlot())
        return;
    menu.addAction("Zoom to the selection\tF", &menu, [this] { key(Qt::Key_F, {}); })
        ->setEnabled(!state().selection().isEmpty());
    menu.addAction("Show everything\tHome", &menu, [this] { key(Qt::Key_Home, {}); });
    addColouringChoices(*menu.addMenu("Colour by"), state());
    menu.addSeparator();
    const auto hit = taskAt(position);
    const TimeMs timeMs = scale().spanBetween(position.x(), position.x()).startMs;

    addNoteActions(menu, state(), hit ? std::optional(hit->row) : std::nullopt, timeMs);
}

std::unique_ptr<View> makeTimelineView(ViewState& state)
{
    return std::make_unique<TimelineView>(state);
}

bool hasStage(const ViewState& state)
{
    return state.stageKey().has_value();
}

} // namespace skewscope
