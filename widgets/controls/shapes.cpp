#include "widgets/controls/shapes.h"

#include "model/diagnosis/finding.h"
#include "widgets/theme.h"

#include <QPainter>

namespace skewscope {

void drawBox(QPainter& painter, const QRectF& rect, const QColor& fill, const QColor& outline, double radius)
{
    const double inset = outline.isValid() ? 0.5 : 0;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(outline.isValid() ? QPen(outline) : QPen(Qt::NoPen));
    painter.setBrush(fill.isValid() ? QBrush(fill) : QBrush());
    painter.drawRoundedRect(rect.adjusted(inset, inset, -inset, -inset), radius, radius);
    painter.restore();
}

void drawChevron(QPainter& painter, QPointF centre, Qt::ArrowType direction, const QColor& colour)
{
    constexpr std::array<QPointF, 3> pointingDown{{{-3, -1.5}, {0, 1.5}, {3, -1.5}}};
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colour, 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.translate(centre);
    if (direction != Qt::DownArrow)
        painter.rotate(direction == Qt::UpArrow ? 180 : (direction == Qt::LeftArrow ? 90 : -90));
    painter.drawPolyline(pointingDown.data(), pointingDown.size());
    painter.restore();
}

double pillWidth(const QString& label)
{
    return std::ceil(QFontMetricsF(themeFont(FontRole::SmallStrong)).horizontalAdvance(label)) + 14;
}

void drawPill(QPainter& painter, QPointF topLeft, const QString& label, const Tone& tone)
{
    const QRectF rect(topLeft, QSizeF(pillWidth(label), pillHeight));
    drawBox(painter, rect, mix(tone.tint, tone.fill, 0.13), {}, pillHeight / 2);
    painter.setFont(themeFont(FontRole::SmallStrong));
    painter.setPen(tone.text);
    painter.drawText(rect, Qt::AlignCenter, label);
}

const Tone& severityTone(const Theme& theme, Severity severity)
{
    if (severity == Severity::Info)
        return theme.neutral;
    return severity == Severity::Critical ? theme.failure : theme.hot;
}

} // namespace skewscope
