#include "widgets/charts/timeview.h"

#include "widgets/charts/drawing.h"

namespace skewscope {
namespace {

constexpr std::int64_t shortestZoomMs = 10;
constexpr double zoomPerStep = 1.3;
constexpr double panPerStep = 0.1;

} // namespace

TimeScale TimeView::scale() const
{
    TimeSpan span = zoom().value_or(m_whole.span);
    span.endMs = std::max(span.endMs, span.startMs + 1);
    return {span, m_whole.plot};
}

void TimeView::setPlot(const QRectF& plot, TimeSpan whole)
{
    whole.endMs = std::max(whole.endMs, whole.startMs + 1);
    m_whole = {whole, plot};
}

void TimeView::show(TimeMs startMs, std::int64_t durationMs)
{
    durationMs = std::max(durationMs, shortestZoomMs);
    if (durationMs >= m_whole.span.durationMs()) {
        setZoom({});
        return;
    }
    startMs = std::clamp(startMs, m_whole.span.startMs, m_whole.span.endMs - durationMs);
    setZoom(TimeSpan{startMs, startMs + durationMs});
}

void TimeView::zoomAt(double x, double factor)
{
    const TimeSpan span = scale().span;
    const double share = std::clamp((x - plot().left()) / plot().width(), 0.0, 1.0);
    const double wantedMs = std::min(span.durationMs() / factor, static_cast<double>(m_whole.span.durationMs()));
    // Rounding away from the present span lets the small steps of a touchpad move a short one.
    const std::int64_t durationMs =
        std::max<std::int64_t>(shortestZoomMs, std::llround(factor > 1 ? std::floor(wantedMs) : std::ceil(wantedMs)));
    show(span.startMs + std::llround(share * static_cast<double>(span.durationMs() - durationMs)), durationMs);
}

void TimeView::pan(double pixels)
{
    const TimeScale current = scale();
    double wholeMs = 0;
    m_unpannedMs = std::modf(m_unpannedMs - pixels / current.pixelsPerMs(), &wholeMs);
    show(current.span.startMs + std::llround(wholeMs), current.span.durationMs());
}

void TimeView::fit(TimeSpan span)
{
    const std::int64_t marginMs = span.durationMs() / 25 + 1;
    show(span.startMs - marginMs, span.durationMs() + 2 * marginMs);
}

void TimeView::reveal(TimeSpan span)
{
    if (const TimeSpan visible = scale().span; !visible.overlaps(span))
        show(span.startMs - visible.durationMs() / 4, visible.durationMs());
}

bool TimeView::wheel(QPointF position, QPointF notches, Qt::KeyboardModifiers modifiers)
{
    if (!hasPlot())
        return false;
    if (modifiers.testFlag(Qt::ShiftModifier) || std::abs(notches.x()) > std::abs(notches.y()))
        pan((notches.x() + notches.y()) * panPerStep * plot().width());
    else if (notches.y() != 0)
        zoomAt(position.x(), std::pow(zoomPerStep, notches.y()));
    return true;
}

bool TimeView::key(int key, std::optional<QPointF> pointer)
{
    if (!hasPlot())
        return false;
    const double x = pointer.value_or(plot().center()).x();
    switch (key) {
    case Qt::Key_W:
    case Qt::Key_S:
        zoomAt(x, key == Qt::Key_W ? zoomPerStep : 1 / zoomPerStep);
        return true;
    case Qt::Key_A:
    case Qt::Key_D:
        pan((key == Qt::Key_A ? panPerStep : -panPerStep) * plot().width());
        return true;
    case Qt::Key_F:
        fit(selectedSpan().value_or(m_whole.span));
        return true;
    case Qt::Key_Home:
        setZoom({});
        return true;
    default:
        return false;
    }
}

void TimeView::drawAxis(QPainter& painter, const Canvas& canvas, const QRectF& row, TimeMs originMs) const
{
    LabelSpace space(row);
    for (const Tick& tick : scale().ticks(originMs)) {
        drawVerticalLine(painter, tick.position, plot().top(), plot().bottom(), canvas.theme.grid);
        const double width = textWidth(tick.label, FontRole::Small);
        if (const auto box = space.claim({{tick.position - width / 2, row.top(), width, row.height()}}))
            drawText(painter, *box, tick.label, {FontRole::Small, canvas.theme.mutedText});
    }
}

} // namespace skewscope
