#pragma once

#include "widgets/charts/view.h"
#include "widgets/theme.h"

#include <functional>

// What all views draw with. Nothing here or in a view sets a clip, which Qt's SVG output would ignore.
namespace skewscope {

struct TaskTime;

inline constexpr double headerHeight = 24;
inline constexpr double smallLineHeight = 14;

struct TextStyle {
    FontRole role = FontRole::Small;
    QColor colour;
    Qt::Alignment alignment = Qt::AlignLeft;
};

/// Cuts a strip off the top of the rectangle, and gives that strip.
QRectF takeTop(QRectF& rest, double height);

/// Whether it paints the pixmap of a ViewWidget, and so is on the GUI thread.
bool isOnScreen(const QPainter& painter);

double textWidth(const QString& text, FontRole role);
/// One line of plain text, centred vertically and elided to the box.
void drawText(QPainter& painter, const QRectF& box, const QString& text, const TextStyle& style);
/// Wrapped text from the top of the box down, in the lines that fit. Gives the height that it took.
double drawParagraph(QPainter& painter, const QRectF& box, const QString& text, const TextStyle& style);
/// Text on a bar of this colour. Parts that are joined by " · " are shortened from the end until it fits.
void drawCaption(QPainter& painter, const QRectF& box, QString text, const QColor& background,
                 FontRole role = FontRole::SmallStrong);
/// Says in the middle of an empty view why it is empty. What is above the top stays free, for a title.
void drawReason(QPainter& painter, const Canvas& canvas, const QString& reason, double top = 4);
/// Why the state has no tasks to show; empty where it has some.
QString reasonForNoTasks(const ViewState& state);

// Crisp lines of one pixel.
void drawHorizontalLine(QPainter& painter, double left, double right, double y, const QColor& colour);
void drawVerticalLine(QPainter& painter, double x, double top, double bottom, const QColor& colour);
void drawDashedVerticalLine(QPainter& painter, double x, double top, double bottom, const QColor& colour);
void fillRounded(QPainter& painter, const QRectF& rect, double radius, const QColor& colour);

/// Draws a view's title at the top left, with a chevron where it opens a menu, and gives the area that it took.
QRectF drawTitle(QPainter& painter, const Canvas& canvas, const QString& title, bool hasDropDown = false);
/// Likewise a drop-down control at the top right.
QRectF drawDropDown(QPainter& painter, const Canvas& canvas, const QString& text);

/// A sentence in bold and smaller ones below it, at the foot of a chart. Gives the room that is left above them.
QRectF drawFootnote(QPainter& painter, const Canvas& canvas, const QString& lead, const QString& detail,
                    double leastHeight = 0);
double footnoteHeight(const QString& lead, const QString& detail, double width);
/// The background of the current row in a list.
void drawPickedRow(QPainter& painter, const QRectF& rect, const Theme& theme);
/// Divides the rectangle among the phases of the time.
void drawPhaseBar(QPainter& painter, const QRectF& rect, const TaskTime& time, const Theme& theme);

// For what is in use, and for the rest of what is there.
QColor busyColour(const Theme& theme);
QColor idleColour(const Theme& theme);

/// What becomes of a colour outside the selection.
QColor faded(const QColor& colour, const Theme& theme);

struct LegendItem {
    QString label;
    std::function<void(QPainter&, const QRectF&)> drawSwatch;
    double swatchWidth = 9;

    static LegendItem square(const QString& label, const QColor& colour);
    static LegendItem words(const QString& label);
};

double legendWidth(const std::vector<LegendItem>& items);
/// Aligned right. Where the box is too narrow, the first items are left out.
void drawLegend(QPainter& painter, const QRectF& box, std::span<const LegendItem> items, const Theme& theme);

/// Beside the title where it fits, else on a line below. Gives the height that it took below the header.
double drawHeaderLegend(QPainter& painter, const Canvas& canvas, double titleRight,
                        const std::vector<LegendItem>& items);

/// Keeps labels inside an area and off each other.
class LabelSpace {
public:
    explicit LabelSpace(const QRectF& area)
        : m_area(area)
    {
    }

    /// Takes the first candidate that is free once it is moved into the area.
    std::optional<QRectF> claim(std::initializer_list<QRectF> candidates);
    void block(const QRectF& rect) { m_taken.push_back(rect); }

private:
    QRectF m_area;
    std::vector<QRectF> m_taken;
};

} // namespace skewscope
