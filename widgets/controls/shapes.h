#pragma once

#include <QColor>
#include <QRectF>

class QPainter;

// The small shapes that controls and painted panels share.
namespace skewscope {

struct Theme;
struct Tone;
enum class Severity : std::uint8_t;

inline constexpr double cornerRadius = 5;
inline constexpr double pillHeight = 18;

/// A rounded box with a crisp outline. An invalid colour leaves that part out.
void drawBox(QPainter& painter, const QRectF& rect, const QColor& fill, const QColor& outline = {},
             double radius = cornerRadius);
void drawChevron(QPainter& painter, QPointF centre, Qt::ArrowType direction, const QColor& colour);

double pillWidth(const QString& label);
void drawPill(QPainter& painter, QPointF topLeft, const QString& label, const Tone& tone);

const Tone& severityTone(const Theme& theme, Severity severity);

} // namespace skewscope
