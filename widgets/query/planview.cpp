#include "widgets/query/planview.h"

#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/report/graph/queryplan.h"
#include "model/text/words.h"
#include "widgets/charts/drawing.h"
#include "widgets/charts/tooltip.h"

#include <QMenu>
#include <QPainter>

namespace skewscope {
namespace {

constexpr double graphMargin = 10;
constexpr double legendHeight = 22;
constexpr double leastReadableScale = 0.82;
constexpr double largestScale = 2;
constexpr double zoomPerNotch = 1.3;
constexpr double panPerNotch = 80;

QRectF withinMargins(const QRectF& area)
{
    return area.adjusted(graphMargin, graphMargin, -graphMargin, -graphMargin);
}

QTransform placing(QPointF point, QPointF onScreen, double scale)
{
    const QPointF shift = onScreen - point * scale;
    return {scale, 0, 0, scale, std::round(shift.x()), std::round(shift.y())};
}

/// The camera's offset is from here, so that the graph stays where it is when the details open below it.
QPointF topMiddle(const QRectF& area)
{
    return {area.center().x(), area.top()};
}

} // namespace

const QueryPlan* PlanView::plan() const
{
    const Profile* profile = state().profile().get();
    const Query* query = profile ? profile->application->findQuery(state().queryId()) : nullptr;
    if (!m_cache.plan || &m_cache.plan->profile() != profile || &m_cache.plan->query() != query) {
        m_cache.drawing.reset();
        m_cache.plan = query ? std::make_shared<QueryPlan>(state().profile(), *query) : nullptr;
    }
    return m_cache.plan.get();
}

const PlanPainter* PlanView::drawing(double width) const
{
    if (!plan() || plan()->operators().size() == 0)
        return nullptr;
    const PlanSight& sight = state().planSight();
    // In steps, so that a change of size seldom folds the plan anew.
    constexpr double step = 20;
    const double widest = step * std::floor(width / leastReadableScale / step);
    if (!m_cache.drawing || m_cache.opened != sight.opened || m_cache.showsAll != sight.showsAll
        || (m_cache.widest != widest && !sight.showsAll)) {
        m_cache.drawing.emplace(*plan(), sight.showsAll ? wholePlan(*plan()) : foldPlan(*plan(), sight.opened, widest));
        m_cache.widest = widest;
        m_cache.opened = sight.opened;
        m_cache.showsAll = sight.showsAll;
        m_cache.text.clear();
    }
    m_cache.drawing->layOut(width - 2 * graphMargin);
    return &*m_cache.drawing;
}

std::optional<int> PlanView::pickedOperator() const
{
    return plan() && state().pickedOperator() < plan()->operators().size() ? state().pickedOperator() : std::nullopt;
}

double PlanView::fittingScale(const QRectF& area) const
{
    const QSizeF room = withinMargins(area).size().expandedTo({1, 1});
    const QSizeF size = drawing()->layout().bounds.size();
    return std::min({1.0, room.width() / size.width(), room.height() / size.height()});
}

QTransform PlanView::transformIn(const QRectF& area, Medium medium) const
{
    const GraphLayout& layout = drawing()->layout();
    const std::vector<int>& boxOf = drawing()->graph().boxOf;
    const std::optional<PlanSight::Camera>& camera = state().planSight().camera;
    if (medium == Medium::Screen && camera && camera->node < std::ssize(boxOf))
        return placing(layout.boxes[boxOf[camera->node]].center(), topMiddle(area) + camera->offset, camera->scale);

    double scale = fittingScale(area);
    if (medium == Medium::Screen && scale < leastReadableScale)
        scale = std::clamp(withinMargins(area).width() / layout.bounds.width(), leastReadableScale, 1.0);
    const QSizeF half = withinMargins(area).size() / (2 * scale);
    // The whole frame of the operator in focus where that fits, else the operator and what follows it.
    const int box = isKnown(plan()->focus()) ? boxOf[plan()->focus()] : 0;
    const QRectF frame = layout.frames[drawing()->graph().boxes[box].frame];
    const QPointF own = layout.boxes[box].center();
    const QPointF wanted(frame.width() <= 2 * half.width() ? frame.center().x() : own.x(),
                         std::clamp(frame.center().y(), own.y() - half.height() / 2, own.y() + half.height() / 3));
    const auto within = [](double middle, double low, double high) {
        return low < high ? std::clamp(middle, low, high) : (low + high) / 2;
    };
    const QRectF& all = layout.bounds;
    return placing({within(wanted.x(), all.left() + half.width(), all.right() - half.width()),
                    std::max(all.top() + half.height(), std::min(wanted.y(), all.bottom() - half.height()))},
                   area.center(), scale);
}

QRectF PlanView::rectOf(int node) const
{
    return transformIn(m_area, Medium::Screen).mapRect(drawing()->layout().boxes[drawing()->graph().boxOf[node]]);
}

void PlanView::paint(QPainter& painter, const Canvas& canvas)
{
    m_area = canvas.rect;
    m_noteArea = {};
    if (plan() && plan()->elsewhere()) {
        const bool isLink = canvas.medium == Medium::Screen;
        m_noteArea = takeTop(m_area, legendHeight);
        drawText(painter, m_noteArea, plan()->elsewhere()->sentence + (isLink ? " Open it ›" : ""),
                 {FontRole::Small, isLink ? canvas.theme.accent.text : canvas.theme.text, Qt::AlignHCenter});
    }
    if (!drawing()) {
        return drawReason(painter, canvas,
                          plan() ? "The source has no plan for this query."
                                 : "No query is shown. Jobs on RDDs have no plan.");
    }
    if (canvas.medium == Medium::Picture) {
        m_area.adjust(0, 0, 0, -legendHeight);
        drawText(painter, {m_area.bottomLeft(), QSizeF(m_area.width(), legendHeight)},
                 "Rows flow down, and wider lines carry more. Stages are shaded by their share of the query's "
                     + QString(plan()->isShadedByWallTime() ? "wall time." : "task time."),
                 {FontRole::Small, canvas.theme.mutedText, Qt::AlignHCenter});
    }
    const QTransform transform = transformIn(m_area, canvas.medium);
    const std::optional<int> picked = pickedOperator();
    painter.save();
    if (canvas.medium == Medium::Screen)
        painter.setClipRect(m_area, Qt::IntersectClip);
    painter.setTransform(transform, true);
    drawing()->paint(painter, {canvas.theme, transform.inverted().mapRect(m_area), canvas.medium}, transform.m11(),
                     picked ? std::optional(drawing()->graph().boxOf[*picked]) : std::nullopt);
    painter.restore();
    if (canvas.medium == Medium::Screen)
        paintScrollMarks(painter, canvas.theme, transform.mapRect(drawing()->layout().bounds));
}

/// Thin bars at the bottom and the right say which part of the graph is in sight.
void PlanView::paintScrollMarks(QPainter& painter, const Theme& theme, const QRectF& graph) const
{
    constexpr double thickness = 4;
    const QRectF all = graph | m_area;
    const QSizeF factor(m_area.width() / all.width(), m_area.height() / all.height());
    const QRectF seen(m_area.left() + (m_area.left() - all.left()) * factor.width(),
                      m_area.top() + (m_area.top() - all.top()) * factor.height(),
                      std::max(thickness, m_area.width() * factor.width()),
                      std::max(thickness, m_area.height() * factor.height()));
    const QColor colour = mix(theme.border, theme.mutedText, 0.5);
    if (all.width() > m_area.width() + 1)
        painter.fillRect(QRectF(seen.left(), m_area.bottom() - thickness - 2, seen.width(), thickness), colour);
    if (all.height() > m_area.height() + 1)
        painter.fillRect(QRectF(m_area.right() - thickness - 2, seen.top(), thickness, seen.height()), colour);
}

int PlanView::pictureHeight(int width, int /*limit*/) const
{
    constexpr double tallest = 1400;
    const PlanPainter* drawn = drawing(width);
    if (!drawn)
        return 120;
    const QSizeF size = drawn->layout().bounds.size();
    const double scale = std::min(1.0, (width - 2 * graphMargin) / size.width());
    return qCeil(std::min(size.height() * scale, tallest) + 2 * graphMargin
                 + legendHeight * (plan()->elsewhere() ? 2 : 1));
}

QString PlanView::text() const
{
    constexpr int mostBoxes = 200;
    if (!drawing())
        return {};
    if (m_cache.text.isEmpty()) {
        for (int box = std::min<int>(std::ssize(drawing()->graph().boxes), mostBoxes) - 1; box >= 0; --box) {
            const BoxWords& words = drawing()->words(box);
            m_cache.text +=
                dotted({words.title, words.subtitle}) + (words.edge.isEmpty() ? "" : " → " + words.edge) + '\n';
        }
    }
    return m_cache.text;
}

std::optional<int> PlanView::boxAt(QPointF position) const
{
    if (!drawing())
        return std::nullopt;
    const QPointF point = transformIn(m_area, Medium::Screen).inverted().map(position);
    const std::vector<QRectF>& boxes = drawing()->layout().boxes;
    const auto found = std::ranges::find_if(boxes, [point](const QRectF& box) { return box.contains(point); });
    return found == boxes.end() ? std::nullopt : std::optional(static_cast<int>(found - boxes.begin()));
}

/// Of the frame whose header lies there.
std::optional<StageKey> PlanView::stageAt(QPointF position) const
{
    if (!drawing())
        return std::nullopt;
    const QPointF point = transformIn(m_area, Medium::Screen).inverted().map(position);
    for (std::size_t frame = 0; frame < drawing()->graph().frames.size(); ++frame) {
        const QRectF& rect = m_cache.drawing->layout().frames[frame];
        const std::vector<StageKey>& stages = m_cache.drawing->graph().frames[frame].stages;
        if (!stages.empty() && rect.contains(point) && point.y() < rect.top() + GraphLayout::headerHeight)
            return stages.front();
    }
    return std::nullopt;
}

Hint PlanView::hintAt(QPointF position) const
{
    using Kind = PlanGraph::Box::Kind;
    if (m_noteArea.contains(position))
        return {{}, {}, Qt::PointingHandCursor};
    if (const std::optional<int> box = boxAt(position)) {
        const PlanGraph::Box& shown = drawing()->graph().boxes[*box];
        const BoxWords& words = drawing()->words(*box);
        const QRectF button = transformIn(m_area, Medium::Screen).mapRect(drawing()->openButton(*box));
        ToolTip tip(words.title);
        tip.note(words.subtitle);
        if (isKnown(shown.rows))
            tip.row("Rows that leave", formatCount(shown.rows));
        if (button.contains(position)) {
            const QString hint =
                "Show the " + formatCounted(std::ssize(shown.folded), "operator") + " folded into this one";
            return {ToolTip(hint).html(), button, Qt::PointingHandCursor};
        }
        tip.note(shown.kind == Kind::Operator     ? plan()->timingNote(shown.node)
                     : shown.kind == Kind::Reused ? "Spark computed this once. Click to go to where it is drawn."
                                                  : "Click to show its operators.");
        return {tip.html(), rectOf(shown.node), Qt::PointingHandCursor};
    }
    const std::optional<StageKey> key = stageAt(position);
    const StageProfile* stage = key ? state().profile()->findStage(*key) : nullptr;
    if (!stage)
        return {};
    const std::int64_t taskMs = plan()->taskMs(*key);
    return {ToolTip("Stage " + formatStageKey(*key) + " · " + stage->label->title)
                .row("Tasks", formatCount(stage->stage->numTasks))
                .row("Task time", formatDuration(taskMs))
                .row("Share of the query's task time", formatPercent(plan()->shareOf(taskMs)))
                .note("Click to open the stage.")
                .html(),
            {},
            Qt::PointingHandCursor};
}

void PlanView::look(QTransform transform, int anchor, const std::vector<int>& toOpen)
{
    // Some of the graph stays in sight.
    const QRectF all = transform.mapRect(drawing()->layout().bounds);
    const QRectF middle =
        m_area.adjusted(m_area.width() / 4, m_area.height() / 4, -m_area.width() / 4, -m_area.height() / 4);
    transform *= QTransform::fromTranslate(
        std::max(0.0, middle.left() - all.right()) + std::min(0.0, middle.right() - all.left()),
        std::max(0.0, middle.top() - all.bottom()) + std::min(0.0, middle.bottom() - all.top()));
    const QPointF place = transform.map(drawing()->layout().boxes[drawing()->graph().boxOf[anchor]].center());
    PlanSight sight = state().planSight();
    sight.camera = PlanSight::Camera{transform.m11(), anchor, place - topMiddle(m_area)};
    sight.opened.insert(toOpen.begin(), toOpen.end());
    state().setPlanSight(sight);
}

void PlanView::zoomAt(QPointF position, double factor)
{
    const QTransform now = transformIn(m_area, Medium::Screen);
    const double scale = std::clamp(now.m11() * factor, std::min(fittingScale(m_area), now.m11()), largestScale);
    look(placing(now.inverted().map(position), position, scale), 0);
}

void PlanView::pan(QPointF step)
{
    look(transformIn(m_area, Medium::Screen) * QTransform::fromTranslate(step.x(), step.y()), 0);
}

void PlanView::fit()
{
    if (drawing())
        look(placing(drawing()->layout().bounds.center(), m_area.center(), fittingScale(m_area)), 0);
}

void PlanView::showAll(bool showsAll)
{
    state().setPlanSight({.showsAll = showsAll});
}

void PlanView::showOperator(int node)
{
    if (!drawing())
        return;
    PlanSight sight = state().planSight();
    if (!drawing()->graph().shows(node))
        sight.opened.insert(node);
    const double scale = std::max(leastReadableScale, transformIn(m_area, Medium::Screen).m11());
    sight.camera = PlanSight::Camera{scale, node, {0, m_area.height() / 3}};
    state().setPlanSight(sight);
    state().pickOperator(node);
}

void PlanView::revealPicked()
{
    const std::optional<int> picked = pickedOperator();
    if (!picked)
        return;
    const QRectF box = rectOf(*picked);
    const QRectF room = withinMargins(m_area);
    const QPointF step(std::max(0.0, room.left() - box.left()) + std::min(0.0, room.right() - box.right()),
                       std::max(0.0, room.top() - box.top()) + std::min(0.0, room.bottom() - box.bottom()));
    if (!step.isNull())
        pan(step);
}

/// Opens a box that holds several operators, and picks one that is an operator.
void PlanView::activate(int box)
{
    using Kind = PlanGraph::Box::Kind;
    const PlanGraph::Box shown = drawing()->graph().boxes[box];
    if (shown.kind == Kind::Reused) {
        const int original = plan()->original(shown.node);
        showOperator(drawing()->graph().boxes[drawing()->graph().boxOf[original]].node);
    } else if (shown.kind == Kind::Operator) {
        look(transformIn(m_area, Medium::Screen), shown.node);
        state().pickOperator(shown.node);
    } else {
        // A box leaves its place beside the consumer when it opens. The view follows it.
        const int opened = static_cast<int>(std::min<std::size_t>(shown.folded.size(), 40));
        look(transformIn(m_area, Medium::Screen), shown.node, {shown.folded.begin(), shown.folded.begin() + opened});
    }
}

void PlanView::click(QPointF position)
{
    if (const auto elsewhere = plan() && m_noteArea.contains(position) ? plan()->elsewhere() : std::nullopt) {
        elsewhere->stage ? state().setStage(*elsewhere->stage) : state().setQuery(elsewhere->queryId);
    } else if (const std::optional<int> box = boxAt(position)) {
        const QTransform transform = transformIn(m_area, Medium::Screen);
        const PlanGraph::Box shown = drawing()->graph().boxes[*box];
        if (transform.mapRect(drawing()->openButton(*box)).contains(position))
            look(transform, shown.node, shown.folded);
        else
            activate(*box);
    } else if (const std::optional<StageKey> stage = stageAt(position)) {
        state().setStage(*stage);
    } else {
        state().pickOperator({});
    }
}

void PlanView::doubleClick(QPointF position)
{
    if (boxAt(position))
        zoomAt(position, 1 / transformIn(m_area, Medium::Screen).m11());
    else
        fit();
}

QRectF PlanView::drag(const Drag& drag)
{
    if (drawing())
        pan(drag.step);
    return {};
}

bool PlanView::wheel(QPointF position, QPointF notches, Qt::KeyboardModifiers modifiers)
{
    if (!drawing())
        return false;
    if (modifiers.testFlag(Qt::ShiftModifier) || std::abs(notches.x()) > std::abs(notches.y()))
        pan(notches * panPerNotch);
    else
        zoomAt(position, std::pow(zoomPerNotch, notches.y()));
    return true;
}

/// Picks the next box in the arrow's direction, or at first the one in focus.
void PlanView::step(int key)
{
    const PlanGraph& graph = drawing()->graph();
    const std::vector<QRectF>& rects = drawing()->layout().boxes;
    const std::optional<int> picked = pickedOperator();
    const int from = graph.boxOf[picked.value_or(std::max(plan()->focus(), 0))];
    int best = from;
    double bestDistance = std::numeric_limits<double>::max();
    for (int box = 0; picked && box < std::ssize(rects); ++box) {
        const QPointF way = rects[box].center() - rects[from].center();
        const bool isNext = key == Qt::Key_Down ? box == graph.boxes[from].consumer
            : key == Qt::Key_Up                 ? graph.boxes[box].consumer == from && !graph.boxes[box].isBeside
                                                : (key == Qt::Key_Right ? way.x() : -way.x()) > rects[from].width() / 2;
        const double distance = std::abs(way.x()) + 4 * std::abs(way.y());
        if (isNext && distance < bestDistance) {
            best = box;
            bestDistance = distance;
        }
    }
    const int node = graph.boxes[best].node;
    look(transformIn(m_area, Medium::Screen), node);
    state().pickOperator(node);
    revealPicked();
}

bool PlanView::key(int key, std::optional<QPointF> pointer)
{
    if (!drawing())
        return false;
    const std::optional<int> picked = pickedOperator();
    switch (key) {
    case Qt::Key_W:
    case Qt::Key_S:
        zoomAt(pointer.value_or(m_area.center()), key == Qt::Key_W ? zoomPerNotch : 1 / zoomPerNotch);
        return true;
    case Qt::Key_A:
    case Qt::Key_D:
        pan({key == Qt::Key_A ? panPerNotch : -panPerNotch, 0});
        return true;
    case Qt::Key_PageUp:
    case Qt::Key_PageDown:
        pan({0, m_area.height() * (key == Qt::Key_PageUp ? 0.6 : -0.6)});
        return true;
    case Qt::Key_F:
    case Qt::Key_Home:
        if (picked && key == Qt::Key_F)
            look(placing(drawing()->layout().boxes[drawing()->graph().boxOf[*picked]].center(), m_area.center(), 1),
                 *picked);
        else
            fit();
        return true;
    case Qt::Key_Up:
    case Qt::Key_Down:
    case Qt::Key_Left:
    case Qt::Key_Right:
        step(key);
        return true;
    case Qt::Key_Space:
        if (picked && drawing()->graph().shows(*picked))
            look(transformIn(m_area, Medium::Screen), *picked,
                 std::vector(drawing()->graph().boxes[drawing()->graph().boxOf[*picked]].folded));
        else if (picked)
            activate(drawing()->graph().boxOf[*picked]);
        return picked.has_value();
    case Qt::Key_Return:
    case Qt::Key_Enter:
        if (const auto stage = picked ? plan()->stageOf(*picked) : std::nullopt)
            state().setStage(*stage);
        return picked.has_value();
    default:
        return false;
    }
}

std::optional<QPointF> PlanView::selectedPoint() const
{
    return pickedOperator() ? std::optional(rectOf(*pickedOperator()).center()) : std::nullopt;
}

void PlanView::fillMenu(QMenu& menu, QPointF position)
{
    if (!drawing())
        return;
    const std::optional<int> box = boxAt(position);
    if (const auto stage = box ? plan()->stageOf(drawing()->graph().boxes[*box].node) : stageAt(position))
        menu.addAction("Open stage " + formatStageKey(*stage), [this, stage] { state().setStage(*stage); });
    menu.addAction("Fit the whole plan", [this] { fit(); });
    menu.addAction("Show all operators", [this] { showAll(true); });
    menu.addAction("Fold again", [this] { showAll(false); });
}

std::unique_ptr<View> makePlanView(ViewState& state)
{
    return std::make_unique<PlanView>(state);
}

} // namespace skewscope
