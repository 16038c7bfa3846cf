#include "widgets/query/planpainter.h"

#include "model/analysis/volume.h"
#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/report/graph/queryplan.h"
#include "widgets/charts/drawing.h"
#include "widgets/controls/plaintext.h"
#include "widgets/controls/shapes.h"

#include <QPainter>
#include <QPainterPath>
#include <QRegularExpression>

namespace skewscope {
namespace {

using BoxKind = PlanGraph::Box::Kind;

constexpr double leastScaleForText = 0.35;
constexpr double leastScaleForShapes = 0.12;
constexpr double costlyShare = 0.25;
constexpr std::size_t mostWrappedBoxes = 100; ///< a larger graph has boxes of one height, worded as they come in sight
constexpr double titleLineHeight = 16;
constexpr double textPadding = 8;
constexpr double controlWidth = 18;

FontRole titleRole(const PlanGraph::Box& box)
{
    return box.isBeside ? FontRole::SmallStrong : FontRole::Strong;
}

/// Leaves out whole facts from the end. One that is too long even for a line of its own is cut after a word.
QStringList fitted(const QString& text, FontRole role, double width, qsizetype mostLines)
{
    const QString dot = " · ";
    QStringList facts = oneLine(text).split(dot);
    const auto wrapped = [&](qsizetype count) { return wrapLines(facts.first(count).join(dot), role, width); };
    while (facts.size() > 1 && wrapped(facts.size()).size() > mostLines
           && wrapped(facts.size() - 1).size() >= mostLines)
        facts.removeLast();
    QStringList lines = wrapped(facts.size());
    if (lines.size() > mostLines) {
        lines.resize(mostLines);
        QString& last = lines.last();
        for (last = last.trimmed(); textWidth(last + " …", role) > width && last.contains(' ');)
            last.truncate(last.lastIndexOf(' '));
        last += " …";
    }
    static const QRegularExpression looseEnds("^[ ·]+|[ ·]+$");
    return lines.replaceInStrings(looseEnds, QString());
}

QColor shadeOf(const Theme& theme, double share)
{
    return mix(theme.chrome, mix(theme.hot.tint, theme.hot.fill, 0.12), std::min(1.0, share * 1.6));
}

QColor lineColour(const Theme& theme)
{
    return mix(theme.border, theme.mutedText, 0.5);
}

/// The label is on the side that the edge does not bend to.
bool hasLabelAtLeft(const GraphLayout::Edge& edge)
{
    return edge.end.x() > edge.start.x() + 1 && edge.labelY > edge.bendTop;
}

/// It shows on a shaded frame too.
void drawTag(QPainter& painter, const Theme& theme, QPointF topLeft, const Tag& tag)
{
    const Tone& tone = severityTone(theme, tag.severity);
    const QRectF rect(topLeft, QSizeF(pillWidth(tag.label), pillHeight - 2));
    drawBox(painter, rect, tone.tint, tone.fill, rect.height() / 2);
    drawText(painter, rect, tag.label, {FontRole::SmallStrong, tone.text, Qt::AlignHCenter});
}

} // namespace

PlanPainter::PlanPainter(const QueryPlan& plan, PlanGraph graph)
    : m_plan(plan)
    , m_graph(std::move(graph))
{
}

void PlanPainter::layOut(double width)
{
    if (std::exchange(m_width, width) == width)
        return;
    std::vector<double> heights(m_graph.boxes.size(), Lines{{"title"}, {"subtitle"}}.height());
    for (const double boxWidth : {400.0, 360.0, 320.0, 280.0, GraphLayout::leastBoxWidth}) {
        m_boxWidth = boxWidth;
        m_layout = GraphLayout(m_graph, boxWidth, heights);
        if (m_layout.bounds.width() <= width)
            break;
    }
    m_lines.clear();
    if (heights.size() > mostWrappedBoxes)
        return;
    for (int box = 0; box < std::ssize(heights); ++box)
        heights[box] = std::max(heights[box], lines(box).height());
    m_layout = GraphLayout(m_graph, m_boxWidth, heights);
}

double PlanPainter::Lines::height() const
{
    return 8 + titleLineHeight * static_cast<double>(title.size())
        + smallLineHeight * static_cast<double>(subtitle.size());
}

const PlanPainter::Lines& PlanPainter::lines(int box) const
{
    const auto [found, isNew] = m_lines.try_emplace(box);
    if (isNew) {
        const PlanGraph::Box& shown = m_graph.boxes[box];
        const double width = (shown.isBeside ? GraphLayout::besideWidth : m_boxWidth) - 2 * textPadding;
        const qsizetype mostLines = m_graph.boxes.size() <= mostWrappedBoxes ? 2 : 1;
        // A graph that is already too wide keeps its height for the operators.
        const bool hasRoom = m_layout.bounds.width() <= m_width;
        found->second = {fitted(words(box).title, titleRole(shown), width - controlWidth, mostLines),
                         fitted(words(box).subtitle, FontRole::Small, width, hasRoom ? mostLines : 1)};
    }
    return found->second;
}

const BoxWords& PlanPainter::words(int box) const
{
    const auto [found, isNew] = m_words.try_emplace(box);
    if (isNew)
        found->second = wordsOf(m_plan, m_graph, box);
    return found->second;
}

QRectF PlanPainter::openButton(int box) const
{
    const QRectF& rect = m_layout.boxes[box];
    const bool canOpen = m_graph.boxes[box].kind == BoxKind::Operator && !m_graph.boxes[box].folded.empty();
    return canOpen ? QRectF(rect.right() - 28, rect.top() + 3, 25, 17) : QRectF();
}

double PlanPainter::edgeWidth(int box) const
{
    // By the square root, since rows differ by many orders of magnitude.
    constexpr std::int64_t fewestAtFullWidth = 10'000;
    const std::int64_t rows = m_graph.boxes[box].rows;
    const double share = ratioOf(rows, std::max(m_graph.mostRows, fewestAtFullWidth));
    return 1.5 + (rows > 0 ? 13 * std::sqrt(std::min(1.0, share)) : 0);
}

void PlanPainter::paint(QPainter& painter, const Canvas& canvas, double scale, std::optional<int> pickedBox) const
{
    const Theme& theme = canvas.theme;
    const auto count = static_cast<int>(m_graph.boxes.size());
    const bool hasText = scale >= leastScaleForText;
    const bool hasShapes = scale >= leastScaleForShapes;
    const QRectF sight = canvas.rect.adjusted(-200, -20, 20, 20); // labels lie to the right of their edges
    // From afar, each part is a rectangle of a pixel or more.
    const auto fill = [&](const QRectF& rect, const QColor& colour) {
        painter.fillRect(QRectF(rect.topLeft(), rect.size().expandedTo(QSizeF(1, 1) / scale)), colour);
    };
    for (int frame = 0; frame < std::ssize(m_graph.frames); ++frame) {
        if (!sight.intersects(m_layout.frames[frame]))
            continue;
        if (hasShapes)
            paintFrame(painter, theme, frame, hasText);
        else
            fill(m_layout.frames[frame], shadeOf(theme, m_graph.frames[frame].share));
    }
    for (int box = 1; hasShapes && box < count; ++box) {
        const GraphLayout::Edge& edge = m_layout.edges[box];
        if (sight.intersects(QRectF(edge.start, edge.end).normalized().adjusted(-1, -1, 1, 1)))
            paintEdge(painter, {theme, sight}, box, scale);
    }
    for (int box = 0; box < count; ++box) {
        if (!sight.intersects(m_layout.boxes[box].adjusted(0, 0, 0, 40)))
            continue;
        if (!hasShapes) {
            fill(m_layout.boxes[box],
                 m_plan.marks().contains(m_graph.boxes[box].node) ? theme.hot.fill : lineColour(theme));
            continue;
        }
        if (hasText && box > 0 && !m_graph.boxes[box].isBeside)
            paintEdgeLabel(painter, theme, box);
        paintBox(painter, canvas, box, box == pickedBox, hasText);
    }
}

void PlanPainter::paintFrame(QPainter& painter, const Theme& theme, int frame, bool hasText) const
{
    const auto& [stages, share] = m_graph.frames[frame];
    const QRectF& rect = m_layout.frames[frame];
    if (stages.empty())
        return;
    const bool isCostly = share >= costlyShare;
    drawBox(painter, rect, shadeOf(theme, share), isCostly ? mix(theme.hot.tint, theme.hot.fill, 0.6) : theme.border,
            7);
    if (!hasText)
        return;
    const QString name =
        stages.size() == 1 ? "Stage " + formatStageKey(stages.front()) : formatCounted(std::ssize(stages), "stage");
    const QColor ink = isCostly ? theme.hot.text : theme.mutedText;
    const QRectF header(rect.left() + 8, rect.top() + 1, rect.width() - 16, GraphLayout::headerHeight - 1);
    const double room = m_layout.headerWidths[frame] - 16;
    QString label = m_plan.taskMs() > 0 ? name + " · " + formatPercent(share) : name;
    const QString whole = m_plan.isShadedByWallTime() ? " of wall time" : " of task time";
    if (m_plan.taskMs() > 0 && textWidth(label + whole, FontRole::SmallStrong) <= room)
        label += whole;
    drawText(painter, header, label, {FontRole::SmallStrong, ink});
    const StageProfile* stage = stages.size() == 1 ? m_plan.profile().findStage(stages.front()) : nullptr;
    const auto mark = std::ranges::find_if(m_plan.marks(), [&](const auto& each) {
        return each.second.isAboutStage && m_graph.boxes[m_graph.boxOf[each.first]].frame == frame;
    });
    if (mark != m_plan.marks().end()) {
        const Tag& tag = mark->second.tag;
        drawTag(painter, theme, {header.right() - pillWidth(tag.label), header.top() + 2}, tag);
    } else if (stage) {
        const std::int64_t ms = stage->stage->span(m_plan.profile().application->nowMs).durationMs();
        drawText(painter, header, formatDuration(ms) + (stage->stage->isRunning() ? " so far" : ""),
                 {FontRole::Small, ink, Qt::AlignRight});
    }
}

void PlanPainter::paintEdge(QPainter& painter, const Canvas& canvas, int box, double scale) const
{
    const GraphLayout::Edge& edge = m_layout.edges[box];
    QPainterPath path(
        {edge.start.x(), std::clamp(canvas.rect.top(), edge.start.y(), std::max(edge.start.y(), edge.bendTop))});
    if (edge.end.y() == edge.bendBottom) {
        const double radius =
            std::copysign(std::min(30.0, std::abs(edge.end.x() - edge.start.x())), edge.end.x() - edge.start.x());
        path.lineTo(edge.start.x(), edge.bendTop);
        path.quadTo({edge.start.x(), edge.end.y()}, {edge.start.x() + radius, edge.end.y()});
    } else if (edge.start.x() != edge.end.x()) {
        const double middle = (edge.bendTop + edge.bendBottom) / 2;
        path.lineTo(edge.start.x(), edge.bendTop);
        path.cubicTo({edge.start.x(), middle}, {edge.end.x(), middle}, {edge.end.x(), edge.bendBottom});
    }
    path.lineTo(edge.end);
    const QColor colour = m_graph.boxes[box].isMultiplied ? canvas.theme.hot.fill : lineColour(canvas.theme);
    painter.setRenderHint(QPainter::Antialiasing, scale >= leastScaleForText);
    painter.strokePath(path,
                       QPen(colour, std::max(edgeWidth(box), 1 / scale), Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin));
}

void PlanPainter::paintEdgeLabel(QPainter& painter, const Theme& theme, int box) const
{
    const GraphLayout::Edge& edge = m_layout.edges[box];
    const bool isHot = m_graph.boxes[box].isMultiplied;
    const bool isLeft = hasLabelAtLeft(edge);
    const double width = m_layout.boxes[box].width() / 2 + 12;
    const double gap = edgeWidth(box) / 2 + 6;
    drawText(painter, {isLeft ? edge.start.x() - gap - width : edge.start.x() + gap, edge.labelY - 8, width, 16},
             words(box).edge,
             {isHot ? FontRole::SmallStrong : FontRole::Small, isHot ? theme.hot.text : theme.mutedText,
              isLeft ? Qt::AlignRight : Qt::AlignLeft});
}

void PlanPainter::paintBox(QPainter& painter, const Canvas& canvas, int box, bool isPicked, bool hasText) const
{
    const Theme& theme = canvas.theme;
    const PlanGraph::Box& shown = m_graph.boxes[box];
    const QRectF& rect = m_layout.boxes[box];
    const Tag* tag = shown.kind == BoxKind::Operator ? m_plan.tagOf(shown.node) : nullptr;
    const Tone* tone = tag ? &severityTone(theme, tag->severity) : nullptr;
    QPen outline(mix(theme.border, theme.mutedText, 0.25), 1,
                 shown.kind == BoxKind::Reused ? Qt::DashLine : Qt::SolidLine);
    if (isPicked || tone)
        outline = QPen(isPicked ? theme.accent.fill : tone->fill, 2);
    painter.setRenderHint(QPainter::Antialiasing, hasText);
    painter.setPen(outline);
    painter.setBrush(isPicked ? theme.accent.tint : shown.share >= 0.05 ? shadeOf(theme, shown.share) : theme.page);
    painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), cornerRadius, cornerRadius);
    if (!hasText)
        return;

    const Lines& text = lines(box);
    const bool hasControls = canvas.medium == Medium::Screen;
    const QRectF button = hasControls ? openButton(box) : QRectF();
    QRectF rest = rect.adjusted(textPadding, (rect.height() - text.height()) / 2 + 4, -textPadding, 0);
    for (const QString& line : text.title) {
        // The title stays in the middle unless it would touch the control at its right.
        const QRectF row = takeTop(rest, titleLineHeight);
        const bool isShort = !hasControls || textWidth(line, titleRole(shown)) + 2 * controlWidth <= row.width();
        drawText(painter, row.adjusted(0, 0, isShort ? 0 : -controlWidth, 0), line,
                 {titleRole(shown), theme.text, Qt::AlignHCenter});
    }
    for (const QString& line : text.subtitle)
        drawText(painter, takeTop(rest, smallLineHeight), line, {FontRole::Small, theme.mutedText, Qt::AlignHCenter});
    if (hasControls && shown.kind != BoxKind::Operator && shown.kind != BoxKind::Reused)
        drawChevron(painter, rect.topRight() + QPointF(-11, 12), Qt::RightArrow, theme.accent.text);
    if (!button.isNull())
        drawText(painter, button, '+' + QString::number(shown.folded.size()),
                 {FontRole::Small, theme.accent.text, Qt::AlignHCenter});
    if (!tag)
        return;
    const bool isRight = box > 0 && hasLabelAtLeft(m_layout.edges[box]);
    drawTag(painter, theme, {isRight ? rect.right() - 8 - pillWidth(tag->label) : rect.left() + 8, rect.bottom() - 3},
            *tag);
}

} // namespace skewscope
